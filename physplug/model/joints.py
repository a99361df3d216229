"""The types of joint.

Angles, travel and speeds are those of the second actor relative to the first. Points and axes
are in world coordinates as the actors stand when the joint is made, unless their name says local.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeAlias

from msgspec.structs import fields

from physplug.model import checks
from physplug.model.description import Description, Named, Vector
from physplug.model.errors import InvalidValueError


class Motor(Description, frozen=True):
    """Drives a joint at `speed`, with a torque or force of at most `max_effort`."""

    speed: float = 0.0
    max_effort: float = 1e9
    enabled: bool = True

    def __post_init__(self) -> None:
        self._check(checks.number, "speed")
        self._check(checks.effort, "max_effort")


class Spring(Description, frozen=True):
    """Either `frequency` in Hz and `damping_ratio`, or `stiffness` and `damping`.

    A frequency is that of the joint's effective mass. A spring of 0 Hz leaves the joint free.
    """

    frequency: float | None = None
    damping_ratio: float = 0.0
    stiffness: float | None = None
    damping: float = 0.0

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
    return tuple(checks.vector(point, what) for point in checks.sequence(value, what, 2))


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
def _optional_fields(joint_type: type[Description]) -> frozenset[str]:
    return frozenset(field.name for field in fields(joint_type) if field.default is None)


def _type_name(class_name: str) -> str:
    return class_name.lower().removesuffix("joint")


class JointType(Description, frozen=True, kw_only=True, tag_field="type", tag=_type_name):
    collide: bool = False
    """Whether the two actors still collide with each other."""
    break_force: float | None = None
    break_torque: float | None = None

    def __post_init__(self) -> None:
        optional = _optional_fields(self.__class__)
        for field in self.__struct_fields__:
            if field in _FIELD_CHECKS and not (field in optional and getattr(self, field) is None):
                self._check(_FIELD_CHECKS[field], field)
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
    anchor: Vector | None = None
    """By default the second actor's origin."""
    local_anchors: tuple[Vector, Vector] | None = None
    """In place of `anchor`: a point in each actor's frame. They may start apart."""


class _BetweenTwoPoints(JointType, frozen=True, kw_only=True):
    anchors: tuple[Vector, Vector] | None = None
    """A point on each actor, by default their origins."""
    local_anchors: tuple[Vector, Vector] | None = None


class _Aligned(_AtOnePoint, frozen=True, kw_only=True):
    reference_rotation: Sequence[float] | None = None
    """3D: the second's rotation in the first's frame at rest; by default as they stand."""


class _OnAxis(_Aligned, frozen=True, kw_only=True):
    axis: Vector | None = None
    """It turns with the first actor."""
    local_axis: Vector | None = None
    motor: Motor | None = None
    spring: Spring | None = None


class _Limited(_OnAxis, frozen=True, kw_only=True):
    limits: tuple[float, float] | None = None
    limits_enabled: bool = True


class _Driven(_Limited, frozen=True, kw_only=True):
    target: float = 0.0
    """The angle or travel that the spring pulls towards."""
    reference_angle: float | None = None
    """The second's rotation less the first's at a joint angle of 0; by default as they stand."""


class Revolute(_Driven, frozen=True, kw_only=True):
    """A hinge. In 3D it turns about `axis`, by default z."""


class Prismatic(_Driven, frozen=True, kw_only=True):
    """A slider along `axis`, by default x."""


class Wheel(_OnAxis, frozen=True, kw_only=True):
    """The second actor spins, driven by `motor`, and rides on `spring` along `axis`, by default y.

    Without a spring the suspension is rigid. In 3D it spins about `second_axis`, by default z,
    and is held at the angle `steering` about `axis`.
    """

    second_axis: Vector | None = None
    local_second_axis: Vector | None = None
    steering: float = 0.0


class Spherical(_Limited, frozen=True, kw_only=True):
    """3D: a ball and socket. `axis`, by default y, stays within a cone of `swing_limit` radians.

    `limits` and `motor` are on the twist about it, and `spring` pulls towards the rest rotation.
    """

    swing_limit: float | None = None


class Universal(_Limited, frozen=True, kw_only=True):
    """3D: turns about the first actor's `axis`, by default x, and the second's `second_axis`, z.

    `limits` and `motor` are on the first angle, and `spring` pulls both towards 0.
    """

    second_axis: Vector | None = None
    local_second_axis: Vector | None = None
    second_limits: tuple[float, float] | None = None


class Weld(_Aligned, frozen=True, kw_only=True):
    """Holds two actors together. A `spring` lets the angle give."""

    spring: Spring | None = None
    reference_angle: float | None = None


class Distance(_BetweenTwoPoints, frozen=True, kw_only=True):
    """A rod, or with `spring` a spring. `length` is by default the anchors' distance."""

    length: float | None = None
    spring: Spring | None = None


class Rope(_BetweenTwoPoints, frozen=True, kw_only=True):
    """Keeps the anchors within `length`, by default their distance."""

    length: float | None = None


class Pulley(_BetweenTwoPoints, frozen=True, kw_only=True):
    """Each anchor hangs from its ground anchor, and `first + ratio * second` stays `length`."""

    ground_anchors: tuple[Vector, Vector]
    ratio: float = 1.0
    length: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check(checks.positive, "ratio")


class Gear(JointType, frozen=True, kw_only=True):
    """Couples two revolute or prismatic joints, so that `first + ratio * second` stays the same."""

    ratio: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ratio == 0:
            raise InvalidValueError("Gear: ratio must not be 0.")


class FrictionJoint(_AtOnePoint, frozen=True, kw_only=True):
    """Resists relative motion up to a force and a torque, like a floor seen from above."""

    max_force: float = 0.0
    max_torque: float = 0.0


class MotorJoint(JointType, frozen=True, kw_only=True):
    """Drives the second actor's origin to `offset` and its rotation to `angle`.

    Both are in the first actor's frame, and by default as they stand. `correction` is the share
    of the error that it tries to close in a step.
    """

    offset: Vector | None = None
    angle: float | None = None
    max_force: float = 1e9
    max_torque: float = 1e9
    correction: float = 0.3


class Mouse(_AtOnePoint, frozen=True, kw_only=True):
    """Pulls one actor's `anchor` towards `point`, which starts there unless given."""

    point: Vector | None = None
    spring: Spring = Spring(frequency=5.0, damping_ratio=0.7)
    max_force: float = 1e9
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
)


class JointDef(Named, frozen=True):
    """A joint of a scene. `first` and `second` index its actors, and None is the world.

    For a `Gear` they index the scene's joints.
    """

    joint: AnyJoint
    first: int | None
    second: int | None

    def __post_init__(self) -> None:
        self._check_names()
        checks.instance(self.joint, JointType, "a joint")
        self._check_given(checks.integer, "first", "second")
        if self.first == self.second:
            raise InvalidValueError(f"A {self.joint.type} joint cannot join something to itself.")
