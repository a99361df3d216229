"""What the runtime knows of each object, as frozen records that refer to each other by number.

A handle points at its record, and a change swaps the record. So a snapshot is the records.
`serial` counts creations and is never used again; `id` is the driver's, and is.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any

from msgspec import Struct

from physplug.driver.specs import BodySpec, BodyState, BodyStates, JointSpec, ShapeSpec, hints_of
from physplug.geometry.chunks import Chunks
from physplug.geometry.mass_sums import MassSum
from physplug.geometry.space import Space
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.affectors import ZoneDef
from physplug.model.appearance import Image
from physplug.model.errors import InvalidValueError
from physplug.model.geometry import Tiles
from physplug.model.joints import JointDef
from physplug.model.materials import MaterialDef
from physplug.model.scene import Scene

AnyState = BodyState[Any, Any, Any]

FEW_SHAPES = 16
"""The mass of an actor with more comes from a `MassSum`, which takes longer to start."""


class Record(Struct, frozen=True, gc=False):
    serial: int
    id: int


class MaterialRecord(Record, frozen=True):
    definition: MaterialDef


class ActorRecord(Record, frozen=True):
    definition: ActorDef
    """Its shapes and state are stale: the shapes' records and the driver have them."""
    spec: BodySpec[Any, Any]


class ShapeRecord(Record, frozen=True):
    definition: ShapeDef
    spec: ShapeSpec[Any]
    actor: int
    material: int
    """A serial. A material that only this shape has had bears the shape's own."""
    chunks: Chunks | None = None
    """Of tiles. They have the pieces, and the spec has none."""


class JointRecord(Record, frozen=True):
    definition: JointDef
    """In local terms. `first` and `second` are ids."""
    spec: JointSpec[Any]
    effective_mass: float


class ZoneRecord(Record, frozen=True):
    definition: ZoneDef
    """As at the time `since`. `follow` is an id."""
    since: float


class AffectorRecord(Record, frozen=True, gc=True):
    source: Any
    """A description, or the user's own object. None if a stored snapshot could not hold it."""
    zone: int | None
    mask: int


class Contents(Struct, kw_only=True):
    """All the objects of a world, each kind in creation order."""

    settings: Scene[Any]
    """Without any objects."""
    images: Sequence[tuple[Image, int | None]] = ()
    """Each with its actor's serial."""
    materials: Sequence[MaterialRecord] = ()
    actors: Sequence[ActorRecord] = ()
    shapes: Sequence[ShapeRecord] = ()
    joints: Sequence[JointRecord] = ()
    zones: Sequence[ZoneRecord] = ()
    affectors: Sequence[AffectorRecord] = ()
    states: Iterable[AnyState] = ()
    angles: Mapping[int, float] = {}
    """By joint id."""


class StateRows:
    """Arrays of states, unpacked only if they are looked at."""

    def __init__(self, arrays: BodyStates) -> None:
        self._arrays = arrays

    def __iter__(self) -> Iterator[AnyState]:
        columns = (c.tolist() if c.ndim == 1 else map(tuple, c.tolist()) for c in self._arrays)
        return map(BodyState._make, zip(*columns, strict=True))


def mass_sum(space: Space, shapes: Iterable[ShapeDef]) -> MassSum:
    return reduce(MassSum.plus, map(space.mass_sum, shapes), MassSum())


def body_spec(
    space: Space, actor: ActorDef, shapes: Sequence[ShapeDef] | MassSum
) -> BodySpec[Any, Any]:
    if actor.kind == "dynamic":
        if isinstance(shapes, MassSum):
            mass, center, inertia = space.summed_mass(actor, shapes)
        elif len(shapes) > FEW_SHAPES:
            mass, center, inertia = space.summed_mass(actor, mass_sum(space, shapes))
        else:
            mass, center, inertia = space.mass(actor, shapes)
        if not 1e-30 < mass < 1e30:
            raise InvalidValueError(f"A mass of {mass:g} is beyond what engines can compute with.")
    else:
        mass, center, inertia = 0.0, space.zero, space.no_inertia
    return BodySpec(
        actor.kind,
        mass,
        center,
        inertia,
        actor.linear_damping,
        actor.angular_damping,
        actor.gravity_scale,
        bool(actor.bullet),
        bool(actor.can_sleep),
        bool(actor.enabled),
    )


def start_state(space: Space, actor: ActorDef) -> AnyState:
    position = space.widened(actor.position, "position")
    rotation = space.rotation(actor.rotation, "rotation") if actor.rotation else space.identity
    sleeping = bool(actor.sleeping and actor.can_sleep) and actor.kind == "dynamic"
    if actor.kind == "static":
        return BodyState(position, rotation, space.zero, space.still, False)
    velocity = space.widened(actor.velocity, "velocity")
    spin = actor.angular_velocity
    spin = space.angular(spin, "angular_velocity") if spin else space.still
    # A sleeper has no velocity, so one that was given some is awake.
    sleeping = sleeping and velocity == space.zero and spin == space.still
    return BodyState(position, rotation, velocity, spin, sleeping)


def shape_spec(space: Space, shape: ShapeDef) -> ShapeSpec[Any]:
    material, geometry = shape.material, shape.geometry
    facing, belt = shape.one_way, shape.surface_velocity
    return ShapeSpec(
        () if type(geometry) is Tiles and space.dimensions == 2 else space.pieces(geometry),
        material.friction,
        material.restitution,
        shape.filter,
        bool(shape.sensor),
        hints_of(shape.properties) if shape.properties else (),
        space.vector(facing, "one_way").normalized() if facing else None,
        bool(shape.ignores_one_way),
        space.vector(belt, "surface_velocity") if belt and any(belt) else None,
    )


def label(what: str, name: str | None, index: int | None = None) -> str:
    """How a message refers to an object."""
    if name:
        return f"the {what} {name!r}"
    return f"an unnamed {what}" if index is None else f"the {what} of index {index}"
