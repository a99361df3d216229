"""The records that exports and editor files share: the world, bodies, fixtures and images."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from physplug.formats.faults import Fault, Remarks, at, shown
from physplug.formats.rube import values
from physplug.formats.rube.values import NAME_KEYS, Keys, Record, flag, integer, number, vector
from physplug.model import outlines
from physplug.model.actors import ActorDef, ActorKind, ShapeDef
from physplug.model.appearance import WHITE, Image
from physplug.model.description import Vector
from physplug.model.errors import InvalidValueError
from physplug.model.geometry import AnyGeometry, Polygon, Segment
from physplug.model.materials import ALL_CATEGORIES, Filter, MaterialDef
from physplug.model.scene import Scene
from physplug.model.vectors import Vec2

# Box2D 2.3 rests polygons 1.5 cm apart, and these scenes are built for that.
SKIN = 0.0075
# Keys of our own, which games pass over: another skin, and the body that stands for the world.
SKIN_KEY = "physplug-skin"
WORLD_BODY_KEY = "physplug-world"

# By R.U.B.E's key: the box2d backend's option, and its default.
BOX2D_OPTIONS: dict[str, tuple[str, int | bool]] = {
    "velocityIterations": ("velocity_iterations", 8),
    "positionIterations": ("position_iterations", 3),
    "warmStarting": ("warm_starting", True),
    "subStepping": ("sub_stepping", False),
}
WORLD_KEYS = (
    f"{NAME_KEYS} gravity allowSleep autoClearForces continuousPhysics stepsPerSecond "
    f"collisionbitplanes {SKIN_KEY} {' '.join(BOX2D_OPTIONS)}"
)
BODY_KEYS = Keys(
    NAME_KEYS,
    WORLD_BODY_KEY,
    "id type position angle linearVelocity angularVelocity linearDamping angularDamping",
    "gravityScale bullet allowSleep sleepingAllowed awake active fixedRotation fixture",
    "massData-mass massData-center massData-I",
)
FIXTURE_KEYS = (
    f"{NAME_KEYS} id density friction restitution sensor "
    "filter-categoryBits filter-maskBits filter-groupIndex"
)
IMAGE_KEYS = Keys(
    NAME_KEYS,
    "id body file center angle scale aspectScale flip opacity renderOrder colorTint filter",
    "corners glVertexPointer glTexCoordPointer glDrawElements",
)
_KINDS: dict[str, ActorKind] = {
    "0": "static",
    "1": "movable",
    "2": "dynamic",
    "static": "static",
    "kinematic": "movable",
    "dynamic": "dynamic",
}


def world(record: Record, place: str, remarks: Remarks) -> Scene:
    """A scene with the world's settings, and nothing in it."""
    options = {}
    for key, (option, default) in BOX2D_OPTIONS.items():
        value = flag(record, key) if isinstance(default, bool) else integer(record, key, default)
        if value != default:
            options[option] = value
    rate = number(record, "stepsPerSecond", 60.0)
    if rate <= 0:
        raise Fault(f"it must be more than 0, not {rate:g}.", "stepsPerSecond")
    return Scene(
        gravity=vector(record, "gravity"),
        time_step=1 / rate,
        sleep=flag(record, "allowSleep"),
        continuous=flag(record, "continuousPhysics"),
        skin=number(record, SKIN_KEY, SKIN),
        backend_options={"box2d": options} if options else {},
        category_names=plane_names(record),
        **values.names(record, place, remarks),
    )


def plane_names(record: Record) -> list[str]:
    with at("collisionbitplanes"):
        planes = values.table(record.get("collisionbitplanes") or {})
        return values.items(planes, "names", lambda name: values.string({"": name}, ""))


def actor(record: Record, shapes: Sequence[ShapeDef], place: str, remarks: Remarks) -> ActorDef:
    given = record.get("type", 0)
    kind = _KINDS.get(str(given).strip().lower().removesuffix(".0"))
    if kind is None:
        cause = f"expected 0 (static), 1 (kinematic) or 2 (dynamic), not {shown(given)}."
        raise Fault(cause, "type")
    # What is left out keeps the model's default, which needs no check.
    fields = values.names(record, place, remarks)
    for key, field in _BODY_NUMBERS:
        if record.get(key, 0) != 0:
            fields[field] = number(record, key)
    if "gravityScale" in record:
        fields["gravity_scale"] = number(record, "gravityScale", 1.0)
    if kind == "dynamic":
        _add_mass(fields, record, place, remarks)
    sleep_key = "sleepingAllowed" if "sleepingAllowed" in record else "allowSleep"
    return ActorDef(
        kind=kind,
        shapes=tuple(shapes),
        position=vector(record, "position"),
        velocity=vector(record, "linearVelocity"),
        fixed_rotation=flag(record, "fixedRotation"),
        bullet=flag(record, "bullet"),
        can_sleep=flag(record, sleep_key, True),
        sleeping=not flag(record, "awake") and kind != "static",
        enabled=flag(record, "active", True),
        **fields,
    )


_BODY_NUMBERS = (
    ("angle", "rotation"),
    ("angularVelocity", "angular_velocity"),
    ("linearDamping", "linear_damping"),
    ("angularDamping", "angular_damping"),
)


def _add_mass(fields: Record, record: Record, place: str, remarks: Remarks) -> None:
    mass, about_origin = number(record, "massData-mass"), number(record, "massData-I")
    if mass == 0 and about_origin == 0:
        return
    center = vector(record, "massData-center")
    fields["mass"] = mass = mass or 1.0
    fields["center_of_mass"] = center
    inertia = about_origin - mass * center.dot(center)
    if inertia > 0 or about_origin == 0:
        fields["inertia"] = max(inertia, 0.0)
    elif not flag(record, "fixedRotation"):
        remarks.add(
            place,
            "massData-I is about the body's origin, and too small for its mass and centre, "
            "so the shapes' inertia was used.",
        )


def shapes(
    record: Record, geometries: Sequence[AnyGeometry], place: str, remarks: Remarks
) -> list[ShapeDef]:
    """A fixture's shapes."""
    material = _material(
        number(record, "density"), number(record, "friction"), number(record, "restitution")
    )
    collision_filter = _filter(
        integer(record, "filter-categoryBits", 1),
        integer(record, "filter-maskBits", ALL_CATEGORIES),
        integer(record, "filter-groupIndex"),
    )
    sensor, names = flag(record, "sensor"), values.names(record, place, remarks)
    return [ShapeDef(each, material, collision_filter, sensor, **names) for each in geometries]


@lru_cache(maxsize=256)
def _material(density: float, friction: float, restitution: float) -> MaterialDef:
    return MaterialDef(density=density, friction=friction, restitution=restitution)


@lru_cache(maxsize=256)
def _filter(category: int, mask: int, group: int) -> Filter:
    # Box2D keeps the low 16 bits, of a mask of -1 or of the editor's 32 planes alike.
    return Filter(category=category & ALL_CATEGORIES, mask=mask & ALL_CATEGORIES, group=group)


def polygon(
    vertices: tuple[Vector, ...], radius: float, place: str, remarks: Remarks
) -> Polygon | Segment:
    if len(vertices) == 2:
        return Segment(*vertices, radius)
    try:
        return _polygon(vertices, radius)
    except InvalidValueError:
        if len(set(vertices)) < 2 or not _is_sliver(vertices):
            raise
    remarks.add(place, "the polygon has no area, so it was read as an edge.")
    return Segment(min(map(tuple, vertices)), max(map(tuple, vertices)), radius)


@lru_cache(maxsize=256)
def _polygon(vertices: tuple[Vector, ...], radius: float) -> Polygon:
    return Polygon(vertices, radius)


def _is_sliver(vertices: Sequence[Vector]) -> bool:
    try:
        outlines.corners_of([Vec2(*vertex) for vertex in vertices])
    except (InvalidValueError, OverflowError):
        return True
    return False


def image(record: Record, place: str, remarks: Remarks) -> Image:
    """An image, not yet on its body."""
    indices: Any = values.items(record, "glDrawElements", lambda index: integer({"": index}, ""))
    return Image(
        file=values.string(record, "file"),
        center=vector(record, "center"),
        rotation=number(record, "angle"),
        scale=number(record, "scale"),
        aspect_scale=number(record, "aspectScale", 1.0),
        flip=flag(record, "flip"),
        opacity=number(record, "opacity"),
        render_order=number(record, "renderOrder"),
        tint=values.color(record, "colorTint") if record.get("colorTint") else WHITE,
        filter="linear" if integer(record, "filter") else "nearest",
        corners=values.points(record, "corners"),
        gl_vertices=values.numbers(record, "glVertexPointer"),
        gl_texture_coordinates=values.numbers(record, "glTexCoordPointer"),
        gl_indices=indices,
        **values.names(record, place, remarks),
    )
