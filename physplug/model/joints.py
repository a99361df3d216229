"""The types of joint.

Angles, travel and speeds are those of the second actor relative to the first. Points and axes
are in world coordinates as the actors stand when the joint is made, unless their name says local.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, TypeAlias, get_args

from msgspec.structs import fields

from physplug.model import checks
from physplug.model.description import Description, Named, Vector
from physplug.model.errors import InvalidValueError
from physplug.model.units import (
    ARMATURE,
    DAMPING,
    EFFORT,
    HELD_ROTATION,
    POSITION,
    SIGNED_EFFORT,
    SPEED,
    SPEED_LIMIT,
    STIFFNESS,
    Angle,
    Force,
    HeldPoint,
    Length,
    Point,
    Torque,
    Unit,
)
from physplug.model.vectors import Vec3

Axis: TypeAlias = Annotated[Vector, Unit(kind="vector")]
LocalAxis: TypeAlias = Annotated[Vector, Unit(kind="vector", frame="first")]
X, Y, Z = Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0)


class Traits(NamedTuple):
    """What a type of joint is beyond its fields. Its units, readings and feature follow."""

    holds: Literal["point", "line", "length", "reach", None] = None
    """What it keeps its anchors to."""
    position: Literal["angle", "travel", "distance"] = "distance"
    """What its limits and its motor are on."""
    axis: Vec3 | None = None
    """The default."""
    counted_in: tuple[int, ...] = ()
    """The dimensions in which a driver counts its angle."""
    only_3d: bool = False

    def slides(self, field: str = "") -> bool:
        """Whether its position, or the record in a field, is on a length and not on an angle."""
        return self.holds != "point" if field == "spring" else self.position == "travel"


class Motor(Description, frozen=True):
    """Drives a joint at `speed`, with a torque or force of at most `max_effort`."""

    speed: Annotated[float, SPEED] = 0.0
    """In rad/s, or on a prismatic joint in m/s."""
    max_effort: Annotated[float, EFFORT] = 1e9
    """In N·m, or on a prismatic joint in N."""
    enabled: bool = True
    """A motor that is off keeps its settings."""

    def __post_init__(self) -> None:
        self._check(checks.number, "speed")
        self._check(checks.effort, "max_effort")


class Drive(Description, frozen=True, kw_only=True):
    """A robot's actuator. With no gains and no effort it does nothing.

    On a joint at q it gives `effort + stiffness * (position - q) + damping * (speed - dq/dt)`.
    """

    position: Annotated[float, POSITION] = 0.0
    """Where it pulls the joint to, in radians or m."""
    speed: Annotated[float, SPEED] = 0.0
    """The speed that it damps the joint towards, in rad/s or m/s."""
    stiffness: Annotated[float, STIFFNESS] = 0.0
    """The proportional gain, in N·m/rad or N/m."""
    damping: Annotated[float, DAMPING] = 0.0
    """The derivative gain, in N·m·s/rad or N·s/m."""
    effort: Annotated[float, SIGNED_EFFORT] = 0.0
    """A torque in N·m, or a force in N, that it adds until this is changed."""
    effort_limits: Annotated[tuple[float, float], SIGNED_EFFORT] | None = None
    """The least and the most that it gives in all, such as (-87, 87)."""
    max_speed: Annotated[float, SPEED_LIMIT] | None = None
    """It never pushes the joint beyond this, in rad/s or m/s. Other forces may."""

    def __post_init__(self) -> None:
        self._check(checks.number, "position", "speed", "effort")
        self._check(checks.non_negative, "stiffness", "damping")
        self._check_given(checks.interval, "effort_limits")
        self._check_given(checks.positive, "max_speed")


class Spring(Description, frozen=True):
    """Either `frequency` in Hz and `damping_ratio`, or `stiffness` and `damping`.

    A frequency is that of the joint's effective mass. A spring of 0 Hz leaves the joint free.
    """

    frequency: float | None = None
    """In Hz."""
    damping_ratio: float = 0.0
    """0 swings for ever, and 1 just does not overshoot."""
    stiffness: Annotated[float, STIFFNESS] | None = None
    """In N/m, or on an angle in N·m/rad."""
    damping: Annotated[float, DAMPING] = 0.0
    """In N·s/m, or on an angle in N·m·s/rad."""

    def __post_init__(self) -> None:
        self._check_given(checks.non_negative, "frequency", "stiffness")
        self._check(checks.non_negative, "damping_ratio", "damping")
        by_frequency = self.frequency is not None or self.damping_ratio != 0
        by_stiffness = self.stiffness is not None or self.damping != 0
        if by_frequency == by_stiffness or (self.frequency is None and self.stiffness is None):
            raise InvalidValueError(
                "Spring: give either frequency and damping_ratio, or stiffness and damping."
            )


def _two_points(value: Any, what: str) -> tuple[Vector, ...]:
    first, second = checks.sequence(value, what, 2)
    return checks.vector(first, what), checks.vector(second, what)


# A field of one name means the same, and is checked the same, in every type of joint.
_FIELD_CHECKS: dict[str, Callable[[Any, str], object]] = {
    "anchor": checks.vector,
    "anchors": _two_points,
    "local_anchors": _two_points,
    "ground_anchors": _two_points,
    "axis": checks.direction,
    "local_axis": checks.direction,
    "second_axis": checks.direction,
    "local_second_axis": checks.direction,
    "reference_rotation": checks.quaternion,
    "second_limits": checks.interval,
    "swing_limit": lambda value, what: checks.non_negative(value, what, math.pi),
    "steering": checks.number,
    "point": checks.vector,
    "offset": checks.vector,
    "limits": checks.interval,
    "motor": lambda value, what: checks.instance(value, Motor, what),
    "spring": lambda value, what: checks.instance(value, Spring, what),
    "drive": lambda value, what: checks.instance(value, Drive, what),
    "armature": checks.non_negative,
    "damping": checks.non_negative,
    "friction": checks.non_negative,
    "target": checks.number,
    "angle": checks.number,
    "reference_angle": checks.number,
    "length": checks.non_negative,
    "ratio": checks.number,
    "max_force": checks.effort,
    "max_torque": checks.effort,
    "correction": checks.fraction,
    "break_force": checks.positive,
    "break_torque": checks.positive,
}


@cache
def _checked_fields(joint_type: type[Description]) -> list[tuple[str, Any, Any]]:
    """Each with its default, which needs no check, and its check."""
    known = (field for field in fields(joint_type) if field.name in _FIELD_CHECKS)
    return [(field.name, field.default, _FIELD_CHECKS[field.name]) for field in known]


def _type_name(class_name: str) -> str:
    return class_name.lower().removesuffix("joint")


class JointType(Description, frozen=True, kw_only=True, tag_field="type", tag=_type_name):
    _traits: ClassVar[Traits] = Traits()

    collide: bool = False
    """Whether the two actors still collide with each other."""
    break_force: Force | None = None
    """It breaks under more than this, in N."""
    break_torque: Torque | None = None
    """It breaks under more than this, in N·m."""

    def __post_init__(self) -> None:
        for field, default, check in _checked_fields(self.__class__):
            if getattr(self, field) is not default:
                self._check(check, field)
        for world, local in _EITHER_FRAME:
            if getattr(self, world, None) is not None and getattr(self, local, None) is not None:
                raise InvalidValueError(f"{self.__class__.__name__}: give {world} or {local}.")

    @property
    def type(self) -> str:
        """The type's name in files and messages, such as `revolute`."""
        return str(self.__struct_config__.tag)


_EITHER_FRAME = (
    ("anchor", "local_anchors"),
    ("anchors", "local_anchors"),
    ("axis", "local_axis"),
    ("second_axis", "local_second_axis"),
)


class _AtOnePoint(JointType, frozen=True, kw_only=True):
    anchor: Point | None = None
    """By default the second actor's origin."""
    local_anchors: Annotated[tuple[Vector, Vector], Unit(1, kind="point", frame="ends")] | None = (
        None
    )
    """In place of `anchor`: a point in each actor's frame. They may start apart."""


class _BetweenTwoPoints(JointType, frozen=True, kw_only=True):
    anchors: tuple[Point, Point] | None = None
    """A point on each actor, by default their origins."""
    local_anchors: Annotated[tuple[Vector, Vector], Unit(1, kind="point", frame="ends")] | None = (
        None
    )
    """In place of `anchors`: a point in each actor's frame, in m."""


class _Aligned(_AtOnePoint, frozen=True, kw_only=True):
    reference_rotation: Annotated[Sequence[float], HELD_ROTATION] | None = None
    """3D: the second's rotation in the first's frame at rest; by default as they stand."""


class _OnAxis(_Aligned, frozen=True, kw_only=True):
    axis: Axis | None = None
    """It turns with the first actor."""
    local_axis: LocalAxis | None = None
    """In place of `axis`: in the first actor's frame."""
    motor: Motor | None = None
    """What drives its position, if anything does."""
    spring: Spring | None = None
    """A spring on what the joint leaves free, or a wheel's suspension."""


class _Limited(_OnAxis, frozen=True, kw_only=True):
    limits: Annotated[tuple[float, float], POSITION] | None = None
    """The lower and upper end of its position: in radians, or on a prismatic joint in m."""
    limits_enabled: bool = True
    """Whether `limits` hold."""


class _Resisted(_Limited, frozen=True, kw_only=True):
    armature: Annotated[float, ARMATURE] = 0.0
    """The inertia of a geared rotor, which resists the joint's acceleration: in kg·m², or kg."""
    damping: Annotated[float, DAMPING] = 0.0
    """Viscous friction, in N·m·s/rad or N·s/m."""
    friction: Annotated[float, EFFORT] = 0.0
    """Dry friction: the torque in N·m, or force in N, that it takes to move the joint."""


class _Driven(_Resisted, frozen=True, kw_only=True):
    drive: Drive | None = None
    """Its actuator, if it has one."""
    target: Annotated[float, POSITION] = 0.0
    """The angle or travel that the spring pulls towards."""
    reference_angle: Annotated[float, HELD_ROTATION] | None = None
    """The second's rotation less the first's at a joint angle of 0; by default as they stand."""


class Revolute(_Driven, frozen=True, kw_only=True):
    """A hinge. In 3D it turns about `axis`, by default z."""

    _traits = Traits("point", "angle", Z, counted_in=(2, 3))


class Prismatic(_Driven, frozen=True, kw_only=True):
    """A slider along `axis`, by default x."""

    _traits = Traits("line", "travel", X, counted_in=(2,))


class Wheel(_OnAxis, frozen=True, kw_only=True):
    """The second actor spins, driven by `motor`, and rides on `spring` along `axis`, by default y.

    Without a spring the suspension is rigid. In 3D it spins about `second_axis`, by default z,
    and is held at the angle `steering` about `axis`.
    """

    _traits = Traits("line", "angle", Y, counted_in=(2, 3))

    second_axis: Axis | None = None
    """3D: at right angles to `axis`."""
    local_second_axis: LocalAxis | None = None
    """In place of `second_axis`: in the first actor's frame."""
    steering: Angle = 0.0
    """3D: the wheel's angle about `axis`, in radians."""


class Spherical(_Resisted, frozen=True, kw_only=True):
    """3D: a ball and socket. `axis`, by default y, stays within a cone of `swing_limit` radians.

    `limits` and `motor` are on the twist about it, and `spring` pulls towards the rest rotation.
    `armature`, `damping` and `friction` act about each of the second actor's three axes.
    """

    _traits = Traits("point", "angle", Y, only_3d=True)

    swing_limit: Angle | None = None
    """Half the cone's opening, in radians."""


class Universal(_Limited, frozen=True, kw_only=True):
    """3D: turns about the first actor's `axis`, by default x, and the second's `second_axis`, z.

    `limits` and `motor` are on the first angle, and `spring` pulls both towards 0.
    """

    _traits = Traits("point", "angle", X, counted_in=(3,), only_3d=True)

    second_axis: Axis | None = None
    """3D: at right angles to `axis`."""
    local_second_axis: LocalAxis | None = None
    """In place of `second_axis`: in the first actor's frame."""
    second_limits: tuple[Angle, Angle] | None = None
    """The lower and upper end of the second angle, in radians."""


class Weld(_Aligned, frozen=True, kw_only=True):
    """Holds two actors together. A `spring` lets the angle give."""

    _traits = Traits("point", counted_in=(2,))

    spring: Spring | None = None
    """Makes it yield. None is rigid."""
    reference_angle: Annotated[float, HELD_ROTATION] | None = None
    """The second's rotation less the first's at rest, in radians; by default as they stand."""


class Distance(_BetweenTwoPoints, frozen=True, kw_only=True):
    """A rod, or with `spring` a spring. `length` is by default the anchors' distance."""

    _traits = Traits("length")

    length: Length | None = None
    """In m. None is as the actors stand."""
    spring: Spring | None = None
    """Makes it yield. None is rigid."""


class Rope(_BetweenTwoPoints, frozen=True, kw_only=True):
    """Keeps the anchors within `length`, by default their distance."""

    _traits = Traits("reach")

    length: Length | None = None
    """In m. None is as the actors stand."""


class Pulley(_BetweenTwoPoints, frozen=True, kw_only=True):
    """Each anchor hangs from its ground anchor, and `first + ratio * second` stays `length`."""

    _traits = Traits("length")

    ground_anchors: tuple[Point, Point]
    """The two points of the world that the rope runs over, in m."""
    ratio: float = 1.0
    """What the second counts for, against the first."""
    length: Length | None = None
    """In m. None is as the actors stand."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check(checks.positive, "ratio")


class Gear(JointType, frozen=True, kw_only=True):
    """Couples two revolute or prismatic joints, so that `first + ratio * second` stays the same."""

    ratio: float = 1.0
    """What the second counts for, against the first."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ratio == 0:
            raise InvalidValueError("Gear: ratio must not be 0.")


class Exclusion(JointType, frozen=True, kw_only=True):
    """Holds nothing, and only keeps its two actors from colliding."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.collide:
            raise InvalidValueError("Exclusion: collide must be false, or it would do nothing.")


class FrictionJoint(_AtOnePoint, frozen=True, kw_only=True):
    """Resists relative motion up to a force and a torque, like a floor seen from above."""

    max_force: Force = 0.0
    """The most force that it uses, in N."""
    max_torque: Torque = 0.0
    """The most torque that it uses, in N·m."""


class MotorJoint(JointType, frozen=True, kw_only=True):
    """Drives the second actor's origin to `offset` and its rotation to `angle`.

    Both are in the first actor's frame, and by default as they stand. `correction` is the share
    of the error that it tries to close in a step.
    """

    _traits = Traits(counted_in=(2,))

    offset: HeldPoint | None = None
    """In the first actor's frame, in m."""
    angle: Annotated[float, HELD_ROTATION] | None = None
    """Relative to the first actor, in radians."""
    max_force: Force = 1e9
    """The most force that it uses, in N."""
    max_torque: Torque = 1e9
    """The most torque that it uses, in N·m."""
    correction: float = 0.3
    """The share of the error to close in a step, from 0 to 1."""


class Mouse(_AtOnePoint, frozen=True, kw_only=True):
    """Pulls one actor's `anchor` towards `point`, which starts there unless given."""

    point: Point | None = None
    """Where a mouse joint pulls to in the world, in m."""
    spring: Spring = Spring(frequency=5.0, damping_ratio=0.7)
    """How it pulls."""
    max_force: Force = 1e9
    """The most force that it uses, in N."""
    collide: bool = True


AnyJoint: TypeAlias = (
    Revolute
    | Prismatic
    | Wheel
    | Weld
    | Distance
    | Rope
    | Pulley
    | Gear
    | FrictionJoint
    | MotorJoint
    | Mouse
    | Spherical
    | Universal
    | Exclusion
)


JOINT_TYPES: dict[str, type[JointType]] = {_type_name(t.__name__): t for t in get_args(AnyJoint)}


class JointDef(Named, frozen=True):
    """A joint of a scene. `first` and `second` index its actors, and None is the world.

    For a `Gear` they index the scene's joints.
    """

    joint: AnyJoint
    """Its type and settings."""
    first: int | None
    """An actor's index, or for a gear a joint's. None is the world."""
    second: int | None
    """An actor's index, or for a gear a joint's. None is the world."""

    def __post_init__(self) -> None:
        self._check_names()
        checks.instance(self.joint, JointType, "a joint")
        self._check_given(checks.integer, "first", "second")
        if self.first == self.second:
            raise InvalidValueError(f"A {self.joint.type} joint cannot join something to itself.")
