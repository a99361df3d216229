"""A field's unit, declared once, in its annotation.

Changing units, placing a group, scaling a driver and reading degrees all follow from it.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias, get_args, get_type_hints


class Unit(NamedTuple):
    """Powers of length, time and mass, and what a turn or a mirror does to the value."""

    length: int = 0
    time: int = 0
    mass: int = 0
    kind: Literal["size", "angle", "turn", "rotation", "vector", "point", "box", "flat"] = "size"
    """A mirror keeps an `angle`, and reverses a `turn`. A `box` is a lower and an upper corner,
    and `flat` is the numbers of 2D points in one row."""
    frame: Literal["world", "own", "first", "ends"] = "world"
    """`first` is the actor that it is on, or else the world. `ends` is one for each of a pair."""
    sliding: int = 0
    """More powers of length where a joint, or its spring, slides. It is then no angle."""


# On a joint's position: in radians where it turns, and a length where it slides.
POSITION, SPEED = Unit(kind="turn", sliding=1), Unit(time=-1, kind="turn", sliding=1)
EFFORT, SPEED_LIMIT = Unit(2, -2, 1, sliding=-1), Unit(time=-1, sliding=1)
SIGNED_EFFORT, ARMATURE = EFFORT._replace(kind="turn"), Unit(2, mass=1, sliding=-2)
STIFFNESS, DAMPING = Unit(2, -2, 1, sliding=-2), Unit(2, -1, 1, sliding=-2)

POINT, OWN_POINT = Unit(1, kind="point"), Unit(1, kind="point", frame="own")
HELD_POINT, HELD_ROTATION = POINT._replace(frame="first"), Unit(kind="rotation", frame="first")
VELOCITY, ACCELERATION = Unit(1, -1, kind="vector"), Unit(1, -2, kind="vector")
INERTIA = Unit(2, mass=1)

Length: TypeAlias = Annotated[float, Unit(1)]
Speed: TypeAlias = Annotated[float, Unit(1, -1)]
Mass: TypeAlias = Annotated[float, Unit(mass=1)]
Force: TypeAlias = Annotated[float, Unit(1, -2, 1)]
Torque: TypeAlias = Annotated[float, Unit(2, -2, 1)]
Angle: TypeAlias = Annotated[float, Unit(kind="angle")]
Point: TypeAlias = Annotated[Sequence[float], POINT]
OwnPoint: TypeAlias = Annotated[Sequence[float], OWN_POINT]
HeldPoint: TypeAlias = Annotated[Sequence[float], HELD_POINT]
Velocity: TypeAlias = Annotated[Sequence[float], VELOCITY]
OwnVelocity: TypeAlias = Annotated[Sequence[float], VELOCITY._replace(frame="own")]
OwnDirection: TypeAlias = Annotated[Sequence[float], Unit(kind="vector", frame="own")]


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    for part in get_args(annotation):
        yield from _parts(part)


@cache
def units_of(record: type) -> dict[str, Unit | None]:
    """The fields that have a unit, and with None those that hold records which have some."""
    found: dict[str, Unit | None] = {}
    for name, annotation in get_type_hints(record, include_extras=True).items():
        for part in _parts(annotation):
            if isinstance(part, Unit):
                found[name] = part
            elif isinstance(part, type) and units_of(part):
                found.setdefault(name, None)
    return found


def times(value: Any, factor: float) -> Any:
    """A number, a vector, a tensor or a pair of them, scaled."""
    if isinstance(value, tuple):
        parts = [part * factor if type(part) is float else times(part, factor) for part in value]
        return tuple.__new__(type(value), parts)
    return value * factor
