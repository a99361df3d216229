"""The features that each object needs, and the refusal of those that a backend lacks."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from physplug.discovery.registry import declared_backend, declared_backends
from physplug.driver.backend import FEATURES, MIXING_FEATURES, Backend, accepts_all
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.errors import UnsupportedFeatureError, warn
from physplug.model.geometry import Tiles
from physplug.model.joints import AnyJoint, Mouse
from physplug.model.materials import DEFAULT_FILTER
from physplug.model.scene import Scene
from physplug.model.tiles import USUAL_TILES
from physplug.runtime.state.mixing import DoubtfulRule, Member
from physplug.runtime.state.records import label

_GEOMETRY_FEATURES = {
    "box": "polygons",
    "polygon": "polygons",
    "capsule": "capsules",
    "segment": "chains",
    "chain": "chains",
    "tiles": "chains",
    "cylinder": "cylinders",
    "hull": "hulls",
    "plane": "planes",
    "mesh": "meshes",
}
_OF_ACTORS = {
    *_GEOMETRY_FEATURES.values(),
    *("sensors", "filters", "damping", "gravity_scale"),
    *("bullets", "sleep", "contact_events", "one_way", "conveyors"),
}
_ONLY_3D = {"cylinders", "hulls", "planes", "meshes", "spherical_joint", "universal_joint"}


@cache
def _unfaithful(faithful: frozenset[str], dimensions: int) -> set[str]:
    # What is of the other dimension is refused as bad input, before it comes to this.
    return FEATURES.keys() - (_ONLY_3D if dimensions == 2 else {"chains"}) - faithful


class Requirements:
    """Checks what goes into one world against one backend."""

    def __init__(self, backend: Backend, settings: Scene[Any]) -> None:
        backend, dimensions = backend._profiled(settings.backend_options), settings.dimensions
        self._backend, self._dimensions, self._settings = backend, dimensions, settings
        faithful = backend.faithful_features.get(dimensions, frozenset())
        self._doubtful = set(_unfaithful(faithful, dimensions))
        if dimensions not in backend.features:
            able = [each.name for each in declared_backends() if dimensions in each.features]
            self._refuse(f"{backend.name} cannot simulate a {dimensions}D scene.", able)
        self._rules = [
            DoubtfulRule(backend, settings, quantity)
            for quantity, features in MIXING_FEATURES.items()
            if features[getattr(settings, f"{quantity}_mixing")] in self._doubtful
        ]
        self._doubts_actors = not self._doubtful.isdisjoint(_OF_ACTORS)
        self._doubts_joints = any("joint" in feature for feature in self._doubtful)
        self._checks = backend.check is not accepts_all
        self.due = self._checks
        """Whether the world must be judged as a whole before its next step."""
        self.may_tunnel = bool(settings.continuous) and "continuous_collision" in self._doubtful
        """Whether each step must be checked for actors that the backend would not stop."""

    def serves(self, settings: Scene[Any]) -> bool:
        """Whether these settings ask the same of a backend as those that it was made for."""
        names = ("friction_mixing", "restitution_mixing", "continuous")
        return all(getattr(settings, name) == getattr(self._settings, name) for name in names)

    def changed(self) -> None:
        if self._checks or (self._rules and any(rule.suspect for rule in self._rules)):
            self.due = True

    def whole(self, members: Callable[[], Iterable[Member]], scene: Callable[[], Any]) -> None:
        """What no one object can tell. It waits for a step, as a change may take several calls."""
        for rule in self._rules:
            if rule.suspect and rule.feature in self._doubtful:
                self._mixing(rule, members())
        if self._checks and (why := self._backend.check(scene())):
            raise UnsupportedFeatureError(
                f"{self._backend.name} cannot simulate this scene: {why.rstrip('.')}."
            )
        self.due = False

    def _mixing(self, rule: DoubtfulRule, members: Iterable[Member]) -> None:
        backend, pair = self._backend, rule.telling_pair(members)
        if pair is None:
            return
        if backend.supports(rule.feature, self._dimensions):
            self.feature(rule.feature)
            return
        first, second = (
            f"{label('actor', member.actor.name, member.number)} ({value:g})"
            for value, member in pair
        )
        has = ", ".join(backend.rules(rule.quantity, self._dimensions))
        self._refuse(
            f"{backend.name} cannot mix {rule.quantity} by the rule {rule.rule}, which matters "
            f"between {first} and {second}. "
            + (f"Its rules for {rule.quantity}_mixing are: {has}." if has else "It has no rule."),
            self._able(rule.feature),
        )

    def tunnelling(self, actor: str, wall: str, speed: float) -> None:
        feature = "continuous_collision"
        if not self._backend.supports(feature, self._dimensions):
            self._refuse(
                f"{self._backend.name} has no continuous collision, and {actor}, at a speed of "
                f"{speed:.3g}, would pass through {wall} in this step. Take shorter steps, or "
                "allow it with continuous=False.",
                self._able(feature),
            )
        self.feature(feature)
        self.may_tunnel = False

    def _able(self, feature: str) -> list[str]:
        return [b.name for b in declared_backends() if b.supports(feature, self._dimensions)]

    def _refuse(self, message: str, able: list[str]) -> None:
        others = f"These can: {', '.join(able)}." if able else "No installed backend can."
        raise UnsupportedFeatureError(f"{message} {others}")

    def feature(self, feature: str, user: str | None = None) -> None:
        """Refuse a feature that the backend lacks, and warn once of one that it approximates."""
        if feature not in self._doubtful:
            return
        name, support = self._backend.name, self._backend.support(feature, self._dimensions)
        if support.level == "approximate":
            self._doubtful.discard(feature)
            warn(
                f"{name} only approximates {FEATURES[feature]}: {support.note.rstrip('.')}.",
                feature,
            )
            return
        if user and feature.endswith("_joint"):
            what = user
        else:
            what = FEATURES[feature] + (f", which {user} needs" if user else "")
        self._refuse(f"{name} cannot simulate {what}.", self._able(feature))

    def actor(self, actor: ActorDef, shapes: Sequence[ShapeDef], index: int | None = None) -> None:
        if self._doubts_actors:
            for feature in self._needs_of(actor, shapes):
                self.feature(feature, label("actor", actor.name, index))
        for rule in self._rules:
            for shape in shapes:
                rule.note(shape.material)
        if self._checks or self._rules:
            self.changed()

    def cells(self, actor: ActorDef, tiles: Tiles, symbols: Iterable[str]) -> None:
        for feature in _tiles_need(tiles, symbols):
            self.feature(feature, label("actor", actor.name))

    def joint(self, joint: AnyJoint, name: str | None, index: int | None = None) -> None:
        self.retuned_joint(joint, name, index)
        self.due |= self._checks

    def retuned_joint(self, joint: AnyJoint, name: str | None, index: int | None = None) -> None:
        if not (self._doubts_joints or joint._traits.only_3d):
            return
        user = label(f"{joint.type} joint", name, index)
        if self._dimensions == 2 and joint._traits.only_3d:
            raise UnsupportedFeatureError(f"A 2D world cannot hold {user}; use a revolute joint.")
        for feature in _joint_needs(joint):
            if feature in self._doubtful:
                self.feature(feature, user)

    def _needs_of(self, actor: ActorDef, shapes: Iterable[ShapeDef]) -> Iterator[str]:
        if actor.kind == "dynamic":
            wanted = {
                "damping": actor.linear_damping or actor.angular_damping,
                "gravity_scale": actor.gravity_scale != 1,
                "bullets": actor.bullet,
                "sleep": actor.sleeping,
            }
            yield from (feature for feature, needed in wanted.items() if needed)
        if actor.triggers:
            yield "contact_events"
        for shape in shapes:
            geometry = shape.geometry
            if feature := _GEOMETRY_FEATURES.get(str(geometry.__struct_config__.tag)):
                yield "hulls" if getattr(geometry, "convex", None) else feature
                if getattr(geometry, "radius", 0) and feature != "cylinders":
                    yield "capsules"
            if shape.filter != DEFAULT_FILTER:
                yield "filters"
            if shape.sensor:
                yield "sensors"
                continue
            if type(geometry) is Tiles:
                yield from _tiles_need(geometry, geometry.rows)
            if shape.one_way:
                yield "one_way"
            if shape.surface_velocity and any(shape.surface_velocity):
                yield "conveyors"


def _tiles_need(tiles: Tiles, rows: Iterable[str]) -> Iterator[str]:
    used = set().union(*rows)
    for tile in {tile.symbol: tile for tile in (*USUAL_TILES, *tiles.legend)}.values():
        if tile.symbol in used and tile.one_way:
            yield "one_way"
        if tile.symbol in used and tile.surface_velocity:
            yield "conveyors"


def _joint_needs(joint: Any) -> Iterator[str]:
    yield f"{joint.type}_joint"
    limits = getattr(joint, "limits", None) and joint.limits_enabled
    if limits or getattr(joint, "second_limits", None) or getattr(joint, "swing_limit", None):
        yield "joint_limits"
    if getattr(joint, "motor", None) and joint.motor.enabled:
        yield "joint_motors"
    for field in ("armature", "damping", "friction"):
        if getattr(joint, field, 0):
            yield f"joint_{field}"
    drive = getattr(joint, "drive", None)
    if drive and (drive.stiffness or drive.damping or drive.effort):
        yield "joint_drives"
    if joint.break_force or joint.break_torque:
        yield "joint_loads"
    if not isinstance(joint, Mouse):
        if getattr(joint, "spring", None):
            yield "joint_springs"
        if joint.collide:
            yield "jointed_collision"


def require_scene(scene: Scene[Any], backend: Backend) -> Requirements:
    requirements = Requirements(backend, scene)
    for index, actor in enumerate(scene.actors):
        requirements.actor(actor, actor.shapes, index)
    for index, entry in enumerate(scene.joints):
        requirements.joint(entry.joint, entry.name, index)
    requirements.whole(
        lambda: (Member(i, a, a.shapes) for i, a in enumerate(scene.actors)), lambda: scene
    )
    return requirements


def refusals(scene: Scene[Any], backend: Backend | str) -> list[str]:
    """Why a backend cannot run a scene: the first reason, or none."""
    if isinstance(backend, str):
        named = declared_backend(backend)
        if named is None:
            return [f"The backend {backend} does not load."]
        backend = named
    try:
        require_scene(scene, backend)
    except UnsupportedFeatureError as error:
        return [str(error)]
    return []
