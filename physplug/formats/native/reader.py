"""Reads our format.

A table holds the fields of a description. A shape, a joint and an affector share their table with
what they wrap, references may be names, and `actors` may hold groups and repeats.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from physplug.formats.assembly import (
    Assembly,
    Group,
    ImagePlan,
    JointPlan,
    Member,
    Names,
    Reference,
    Relative,
    Repeat,
    Unnamed,
    refuse_copies,
    refuse_nesting,
    size_of,
)
from physplug.formats.faults import Fault, at, each, shown
from physplug.formats.native.descriptions import (
    VERSION,
    build,
    choices_for,
    chosen,
    converted,
    fields_of,
    refuse_unknown,
    table,
)
from physplug.formats.native.includes import Included, Includer, members_of, with_rest_of
from physplug.model import checks
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.affectors import AffectorDef, ZoneDef
from physplug.model.appearance import Image, Label, Visual
from physplug.model.description import Description, Named, Rotation, Vector
from physplug.model.errors import suggestion
from physplug.model.geometry import (
    Chain,
    Circle,
    Cylinder,
    Hull,
    Mesh,
    Plane,
    Polygon,
    Segment,
    Sphere,
    Tiles,
)
from physplug.model.joints import JointDef
from physplug.model.materials import MaterialDef
from physplug.model.scene import Scene
from physplug.model.vectors import ZERO

T = TypeVar("T")
Table: TypeAlias = dict[str, Any]

_LISTS = ("materials", "actors", "joints", "zones", "affectors", "labels", "images")
_NO_FIELDS = ("physplug", "$schema", "defaults", "include")
_SCENE_KEYS = [*_NO_FIELDS, *(k for k in fields_of(Scene) if k != "folder")]
GROUP_LISTS = ("actors", "joints", "labels", "images")
SHAPE_DEFAULTS = ("material", "filter", "sensor")
ACTOR_DEFAULTS = [k for k in fields_of(ActorDef) if k not in ("position", "rotation")]


class GroupFrame(Description, frozen=True):
    """Where a group's members are placed. `flip` mirrors them left to right, in 2D."""

    position: Vector = ZERO
    rotation: Rotation = 0.0
    scale: float = 1.0
    flip: bool = False

    def __post_init__(self) -> None:
        self._check(checks.vector, "position")
        self._check(checks.rotation, "rotation")
        self._check(checks.positive, "scale")


class Repetition(Description, frozen=True):
    """`count` copies, each moved, turned and scaled from the one before."""

    count: int
    offset: Vector = ZERO
    rotation: Rotation = 0.0
    scale: float = 1.0

    def __post_init__(self) -> None:
        self._check(checks.integer, "count")
        self._check(checks.vector, "offset")
        self._check(checks.rotation, "rotation")
        self._check(checks.positive, "scale")


def recognizes(data: Table) -> bool:
    signs = any(key.lower() in ("physplug", "actors", "include") for key in data)
    return signs or (isinstance(data.get("gravity"), list) and "body" not in data)


def read(data: Any, folder: str | None = None, includer: Includer | None = None) -> Scene:
    version = table(data).get("physplug", 1)
    known = {text: n for n in range(1, VERSION + 1) for text in (str(n), f"{n}.0")}
    if str(version) not in known:
        raise Fault(
            f"the format's version is {shown(version)}, and this physplug reads up to {VERSION}. "
            "Upgrade physplug to open it.",
            "physplug",
        )
    refuse_unknown(data, _SCENE_KEYS)
    included = Included(data.get("include", []), includer)
    settings = included.settings() | _without(data, *_NO_FIELDS, *_LISTS)
    scene = build(Scene, settings | {"folder": folder})
    materials = _materials(data.get("materials", ()))
    reader = _Members(materials, scene.dimensions, known[str(version)])
    members = reader.members(data, "", {}, 0)
    # After its own, so that indices in the file count as they would without them.
    others = list(included.parts(scene, reader.groups))
    members += [member for other in others for member in members_of(other)]
    parts = Assembly(Group("", members), scene)
    zones = each(data.get("zones", ()), "zones", lambda zone: _zone(zone, parts))
    zone_names = Names("zone", [zone.name for zone in zones])
    scene = scene.replace(
        materials=materials,
        actors=parts.actors,
        joints=parts.joints,
        labels=parts.labels,
        images=parts.images,
        zones=zones,
        affectors=each(data.get("affectors", ()), "affectors", lambda a: _affector(a, zone_names)),
    )
    return with_rest_of(scene, others) if others else scene


def _without(data: Table, *keys: str) -> Table:
    return {key: value for key, value in data.items() if key not in keys}


def _materials(given: Any) -> list[MaterialDef]:
    if not isinstance(given, dict):
        return each(given, "materials", lambda material: build(MaterialDef, material))
    materials = []
    for name, material in given.items():
        with at(f"materials.{name}"):
            materials.append(build(MaterialDef, {**table(material), "name": name}))
    return materials


def _unwrapped(data: Table, holder: type[Description], field: str) -> tuple[Any, Table]:
    """What `holder` wraps in `field`, and the keys of the table that are the holder's own."""
    own = fields_of(holder)
    outer = {key: value for key, value in data.items() if key in own and key != field}
    inner = {key: value for key, value in data.items() if key not in outer}
    kind = chosen(inner, choices_for(holder, field))
    return build(kind, inner, [key for key in own if key != field]), outer


def _reference(data: Table, key: str) -> Reference:
    value = data.get(key)
    if value is None or isinstance(value, str):
        return value
    if type(value) is float and value.is_integer():
        value = int(value)
    if type(value) is not int:
        raise Fault(f"expected a name or an index, not {shown(value)}.", key)
    return Relative(value) if value < 0 else value


def _zone(given: Any, parts: Assembly) -> ZoneDef:
    reference = _reference(table(given), "follow")
    with at("follow"):
        follow = parts.actor_names.index(reference)
    return build(ZoneDef, {**given, "follow": follow})


def _affector(given: Any, zones: Names) -> AffectorDef:
    affector, outer = _unwrapped(table(given), AffectorDef, "affector")
    reference = _reference(outer, "zone")
    with at("zone"):
        zone = zones.index(reference)
    return build(AffectorDef, {**outer, "affector": affector, "zone": zone})


class _Members:
    def __init__(self, materials: Sequence[MaterialDef], dimensions: int, version: int) -> None:
        self._version = version
        self._materials = {m.name: m for m in materials if m.name is not None}
        self._dimensions = dimensions
        self._copies = 0
        self.groups: set[int] = set()
        """The collision groups of the shapes so far."""

    def members(self, data: Table, place: str, outer_defaults: Table, depth: int) -> list[Member]:
        refuse_nesting(depth)
        with at("defaults"):
            defaults = outer_defaults | self._defaults(table(data.get("defaults", {})))
            self._count_copies(defaults, data.get("actors"))

        def listed(key: str, read_one: Callable[[Table, str], T]) -> list[T]:
            prefix, count = f"{place}.{key}" if place else key, iter(range(2**62))
            return each(
                data.get(key, ()), key, lambda x: read_one(table(x), f"{prefix}[{next(count)}]")
            )

        return [
            *listed("actors", lambda item, where: self._member(item, where, defaults, depth)),
            *listed("joints", self._joint),
            *listed("labels", lambda item, _: self._fitting(build(Label, item), "position")),
            *listed("images", _image),
        ]

    def _count_copies(self, defaults: Table, actors: Any) -> None:
        """What the defaults list is made anew for each actor that lists none of its own."""
        for key in ("shapes", "visuals", "labels", "triggers"):
            if key in defaults and isinstance(actors, list):
                each_takes = size_of(self._actor({key: defaults[key]}, {})) - 1
                takers = sum(isinstance(actor, dict) and key not in actor for actor in actors)
                self._copies += each_takes * takers
                refuse_copies(self._copies)

    def _defaults(self, given: Table) -> Table:
        refuse_unknown(given, [*ACTOR_DEFAULTS, *SHAPE_DEFAULTS])
        # Tried here, so that a fault is reported where it was written.
        self._actor({key: given[key] for key in given if key in ACTOR_DEFAULTS}, {})
        shared = {key: given[key] for key in given if key in SHAPE_DEFAULTS}
        if shared:
            self._shape({"type": "box", "size": (1, 1, 1)[: self._dimensions]}, shared)
        return given

    def _member(self, data: Table, place: str, defaults: Table, depth: int) -> Member:
        if "actors" not in data and "repeat" not in data and "joints" not in data:
            return self._actor(data, defaults)
        repeats = self._repeats(data.get("repeat", []))
        if "actors" not in data and "joints" not in data:
            actor = self._actor(_without(data, "repeat"), defaults)
            # The copies turn about their own origins.
            return Group(place, [actor.replace(position=ZERO)], actor.position, repeats=repeats)
        taken = ("repeat", "defaults", *GROUP_LISTS)
        frame = build(GroupFrame, _without(data, *taken), taken)
        self._fitting(frame, "position", "rotation")
        if frame.flip and self._dimensions == 3:
            raise Fault("only a 2D group can be flipped.", "flip")
        members = self.members(data, place, defaults, depth + 1)
        return Group(
            place, members, frame.position, frame.rotation, frame.scale, frame.flip, repeats
        )

    def _repeats(self, given: Any) -> list[Repeat]:
        def one(item: Any) -> Repeat:
            step = self._fitting(build(Repetition, item), "offset", "rotation")
            return Repeat(step.count, step.offset, step.rotation, step.scale)

        if isinstance(given, list):
            return each(given, "repeat", one)
        with at("repeat"):
            return [one(given)]

    def _actor(self, data: Table, defaults: Table) -> ActorDef:
        shared = {}
        if defaults:
            data = {key: defaults[key] for key in defaults if key not in SHAPE_DEFAULTS} | data
            shared = {key: defaults[key] for key in defaults if key in SHAPE_DEFAULTS}
        if not data.keys().isdisjoint(SHAPE_DEFAULTS):
            shared |= {key: data[key] for key in data if key in SHAPE_DEFAULTS}
            data = _without(data, *SHAPE_DEFAULTS)
        shapes = each(data.get("shapes", ()), "shapes", lambda s: self._shape(table(s), shared))
        if "visuals" in data:
            visuals = each(data["visuals"], "visuals", lambda v: self._visual(table(v)))
            data = data | {"visuals": visuals}
        actor = build(ActorDef, {**data, "shapes": shapes}, ("repeat", "actors", *SHAPE_DEFAULTS))
        for trigger in actor.triggers:
            self._fitting(trigger, "impulse")
        for label in actor.labels:
            self._fitting(label, "position")
        return self._fitting(actor, *_ACTOR_VECTORS)

    def _shape(self, data: Table, shared: Table) -> ShapeDef:
        geometry, outer = self._geometry(shared | data, ShapeDef)
        name = outer.get("material")
        if isinstance(name, str):
            if name not in self._materials:
                hint = suggestion(name, self._materials)
                raise Fault(f"no material is named {name!r:.60}.{hint}", "material")
            outer["material"] = self._materials[name]
        outer["geometry"] = geometry
        shape = self._fitting(build(ShapeDef, outer), "one_way", "surface_velocity")
        self.groups.add(shape.filter.group)
        if not shape.sensor:
            return shape
        # An actor's material is a sensor's own only if the actor is what makes it a sensor.
        own = (data if "sensor" in data else shared | data).get("material")
        return self._weighed(shape, own, "material" in outer)

    def _weighed(self, sensor: ShapeDef, own: Any, has_material: bool) -> ShapeDef:
        """In version 1 a sensor weighs like any shape. Since then it needs a density of its own."""
        if self._version == 1:
            return sensor if has_material else sensor.replace(material=MaterialDef())
        if not has_material or isinstance(own, str) or "density" in (own or ()):
            return sensor
        return sensor.replace(material=sensor.material.replace(density=0.0, name=None))

    def _visual(self, data: Table) -> Visual:
        geometry, outer = self._geometry(data, Visual)
        return build(Visual, outer | {"geometry": geometry})

    def _geometry(self, data: Table, holder: type[Description]) -> tuple[Any, Table]:
        geometry, outer = _unwrapped(data, holder, "geometry")
        self._fitting(geometry, "offset", "rotation", "size")
        if isinstance(geometry, _SPATIAL if self._dimensions == 2 else _PLANAR):
            raise self._misfit("type")
        return geometry, outer

    def _joint(self, data: Table, place: str) -> JointPlan:
        joint, outer = _unwrapped(data, JointDef, "joint")
        self._fitting(joint, *_JOINT_VECTORS)
        first, second = _reference(outer, "first"), _reference(outer, "second")
        if first is None and second is None:
            first = second = Unnamed.AT_ANCHOR
        names = {}
        for key, value in _without(outer, "first", "second").items():
            with at(key):
                names[key] = converted(key, value, fields_of(Named)[key].type)
        return JointPlan(place, joint, first, second, names)

    def _fitting(self, description: T, *fields: str) -> T:
        """Refuse a vector or a rotation of the other number of dimensions."""
        for field in fields:
            value = getattr(description, field, None)
            if isinstance(value, tuple) and not self._fits(field, value):
                raise self._misfit(field)
        return description

    def _misfit(self, key: str) -> Fault:
        count = self._dimensions
        return Fault(f"it does not fit a {count}D scene (gravity has {count} parts).", key)

    def _fits(self, field: str, value: tuple[Any, ...]) -> bool:
        if field in ("rotation", "angular_velocity", "inertia", "reference_rotation"):
            return self._dimensions == 3
        if isinstance(value[0], tuple):
            return all(self._fits("", point) for point in value)
        return len(value) == self._dimensions or value == ZERO


_PLANAR = Circle | Polygon | Segment | Chain | Tiles
_SPATIAL = Sphere | Cylinder | Hull | Plane | Mesh
_ACTOR_VECTORS = (
    "position",
    "rotation",
    "velocity",
    "angular_velocity",
    "center_of_mass",
    "inertia",
)
_JOINT_VECTORS = (
    *("anchor", "anchors", "local_anchors", "ground_anchors"),
    *(
        "axis",
        "local_axis",
        "second_axis",
        "local_second_axis",
        "point",
        "offset",
        "reference_rotation",
    ),
)


def _image(data: Mapping[str, Any], place: str) -> ImagePlan:
    given = dict(data)
    return ImagePlan(place, build(Image, _without(given, "actor")), _reference(given, "actor"))
