"""Making one scene a part of another, as `World.add_scene` and a file's `include` do."""

import itertools
import math
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from physplug.geometry.placement import Placement
from physplug.model import checks
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.affectors import AffectorDef, Buoyancy, ZoneDef
from physplug.model.errors import InvalidValueError
from physplug.model.file_names import is_withheld, names_a_host, path_of, with_files, withheld
from physplug.model.joints import Distance, JointDef, Pulley, Rope
from physplug.model.keyframes import Keyframe
from physplug.model.materials import MIXING_RULES
from physplug.model.scene import Scene

LOWEST_GROUP = -(2**15)
"""Groups that we choose count from the far ends, as a program's own count from 0."""


def placement_in(host: Scene[Any], position: Any, rotation: Any) -> Placement:
    still = Placement.identity(host.dimensions)
    vector = checks.vec2 if host.dimensions == 2 else checks.vec3
    origin = still.origin if position is None else vector(position, "position")
    turn = 0.0 if rotation is None else checks.rotation(rotation, "rotation")
    return still.inner(origin, turn)


def as_part(
    scene: Scene[Any], host: Scene[Any], placement: Placement, prefix: str, groups: Iterable[int]
) -> Scene[Any]:
    """The scene placed and renamed, with its files' paths absolute and its groups not among these.

    Only the settings of `host` count.
    """
    if scene.dimensions != host.dimensions:
        raise InvalidValueError(
            f"A {scene.dimensions}D scene cannot be a part of a {host.dimensions}D one."
        )
    if scene.units_per_meter != host.units_per_meter:
        raise InvalidValueError(
            f"The scene has {scene.units_per_meter:g} units to the metre, and what it is added to "
            f"has {host.units_per_meter:g}."
            + " Convert it with in_pixels."
            * (host.dimensions == 2)
        )
    if not placement.is_identity:
        scene = _placed(scene, placement, host)
    if checks.instance(prefix, str, "prefix"):
        scene = _prefixed(scene, prefix)
    if host.sleep and not scene.sleep:
        awake = (a.replace(can_sleep=False) if a.kind == "dynamic" else a for a in scene.actors)
        scene = scene.replace(actors=awake)
    return _with_absolute_files(_regrouped(scene, groups))


def groups_of(actors: Iterable[ActorDef]) -> Iterator[int]:
    return (shape.filter.group for actor in actors for shape in actor.shapes)


def misfits(scene: Scene[Any], host: Scene[Any], placement: Placement) -> Iterator[str]:
    """The host's settings that make the scene behave otherwise than by itself."""
    downs = (scene.gravity, placement.direction(scene.gravity))
    if any(scene.gravity) and any(host.gravity) and all(_apart(g, host.gravity) for g in downs):
        own, other = (", ".join(f"{part:zg}" for part in s.gravity) for s in (scene, host))
        yield (
            f"it is made for the gravity ({own}), and now has ({other}). "
            "Change that, or give it a rotation that turns it upright."
        )
    if scene.skin != host.skin:
        yield f"it is made for a skin of {scene.skin:g}, and now has {host.skin:g}."
    for quantity in ("friction", "restitution"):
        own, other = (getattr(each, f"{quantity}_mixing") for each in (scene, host))
        if own != other and _mixing_matters(scene, quantity, own, other):
            yield (
                f"it is made for {quantity}_mixing={own!r}, and now has {other!r}, "
                f"which changes the {quantity} between some of its shapes."
            )


def _apart(one: Any, other: Any) -> bool:
    return bool(one.normalized().dot(other.normalized()) < math.cos(math.pi / 4))


def _mixing_matters(scene: Scene[Any], quantity: str, *rules: Any) -> bool:
    kinds = {
        (shape.filter, getattr(shape.material, quantity), actor.kind == "dynamic")
        for actor in scene.actors
        for shape in actor.shapes
    }
    return any(
        not math.isclose(*(MIXING_RULES[rule](a, b) for rule in rules))
        for (one, a, moves), (other, b, _) in itertools.product(kinds, kinds)
        if moves and one.collides_with(other)
    )


def _placed(scene: Scene[Any], placement: Placement, host: Scene[Any]) -> Scene[Any]:
    turning = Placement(Placement.identity(scene.dimensions).origin, placement.rotation)

    def anchored(entry: JointDef) -> JointDef:
        """With the world's origin spelt out where it is an anchor, so that it can be moved."""
        joint, ends = entry.joint, (entry.first, entry.second)
        if not isinstance(joint, Distance | Rope | Pulley) or None not in ends:
            return entry
        if joint.anchors or joint.local_anchors:
            return entry
        origins = [turning.origin if i is None else scene.actors[i].position for i in ends]
        return entry.replace(joint=joint.replace(anchors=origins))

    def zone(old: ZoneDef) -> ZoneDef:
        # A zone has no rotation, not even that of an actor that it follows.
        regions = [
            r.replace(offset=turning.point(r.offset), rotation=turning.turned(r.rotation))
            for r in old.regions
        ]
        position = (placement if old.follow is None else turning).point(old.position)
        return placement.placed(old).replace(regions=regions, position=position)

    def affector(old: AffectorDef) -> AffectorDef:
        new = placement.placed(old)
        if isinstance(fluid := new.affector, Buoyancy) and fluid.level is not None:
            down: Any = host.gravity
            level = fluid.level - down.normalized().dot(placement.origin)
            return new.replace(affector=fluid.replace(level=level))
        return new

    plain = ("actors", "labels", "images", "keyframes")
    return scene.replace(
        **{field: [placement.placed(each) for each in getattr(scene, field)] for field in plain},
        joints=[placement.placed(anchored(entry)) for entry in scene.joints],
        zones=[zone(each) for each in scene.zones],
        affectors=[affector(each) for each in scene.affectors],
    )


def _prefixed(scene: Scene[Any], prefix: str) -> Scene[Any]:
    things = [thing for actor in scene.actors for thing in (actor, *actor.shapes)]
    names = {thing.name for thing in things} - {None}
    tags = {tag for thing in things for tag in thing.tags}

    def named(thing: Any, **changes: Any) -> Any:
        if thing.name is not None:
            changes["name"] = prefix + thing.name
        return thing.replace(**changes) if changes else thing

    def actor(old: ActorDef) -> Any:
        # A trigger that waits for a tag, or for what is not in the scene, goes on doing so.
        triggers = [
            t.replace(other=f"{prefix}{t.other}") if t.other in names and t.other not in tags else t
            for t in old.triggers
        ]
        shapes = [named(shape, material=named(shape.material)) for shape in old.shapes]
        return named(old, shapes=shapes, triggers=triggers)

    def joint(old: JointDef) -> Any:
        own = {k: f"{prefix}{v}" for k, v in old.properties.items() if k in _ACTUATORS}
        return named(old, properties={**old.properties, **own})

    def keyframe(old: Keyframe) -> Any:
        by_joint = {
            field: {prefix + name: value for name, value in getattr(old, field).items()}
            for field in ("positions", "speeds", "controls")
        }
        return named(old, poses=[p.replace(actor=prefix + p.actor) for p in old.poses], **by_joint)

    renamers: dict[str, Callable[[Any], Any]] = {"actors": actor, "joints": joint}
    renamers |= {"keyframes": keyframe, "materials": named, "zones": named, "images": named}
    return scene.replace(**{key: [*map(new, getattr(scene, key))] for key, new in renamers.items()})


_ACTUATORS = ("actuator", "actuator_2")


def _regrouped(scene: Scene[Any], others: Iterable[int]) -> Scene[Any]:
    """A group is the scene's own, so two copies of one robot collide with each other."""
    own = set(groups_of(scene.actors)) - {0}
    taken = set(others) if own else set()
    if not (clashing := sorted(own & taken)):
        return scene
    taken |= own
    negative = (group for group in range(LOWEST_GROUP, 0) if group not in taken)
    positive = (group for group in range(-LOWEST_GROUP - 1, 0, -1) if group not in taken)
    new = {group: next(negative if group < 0 else positive, 0) for group in clashing}
    if 0 in new.values():
        raise InvalidValueError("No collision group is left for the scene's own.")

    def shape(old: ShapeDef) -> ShapeDef:
        group = new.get(old.filter.group)
        return old.replace(filter=old.filter.replace(group=group)) if group else old

    return scene.replace(actors=[a.replace(shapes=[*map(shape, a.shapes)]) for a in scene.actors])


def _with_absolute_files(scene: Scene[Any]) -> Scene[Any]:
    def absolute(holder: Any) -> str:
        old: str = holder.file
        if names_a_host(old):
            return old
        new = os.fspath(path_of(old, scene.folder).absolute())
        return withheld(new) if is_withheld(old) else new

    found: Scene[Any] = with_files(scene, absolute)
    return found
