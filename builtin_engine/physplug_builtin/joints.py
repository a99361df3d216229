"""physplug's joints in the engine's terms: what is locked, and a drive on what is not."""

from __future__ import annotations

from enum import IntEnum
from math import inf
from typing import TYPE_CHECKING

from physplug.plugin import JointSpec, MotorSpec, SpringSpec

if TYPE_CHECKING:
    from physplug_builtin._engine import _Coupling, _Drive, _Joint


class _Kind(IntEnum):
    """The engine's JointKind."""

    PIN = 0
    SLIDER = 1
    WHEEL = 2
    DISTANCE = 3
    TETHER = 4
    PULLEY = 5
    GEAR = 6


# Anchors nearer than this have no direction between them to hold a distance along.
_NO_LENGTH = 1e-4


def _drive(
    limits: tuple[float, float] | None = None,
    motor: MotorSpec | None = None,
    spring: SpringSpec | None = None,
    target: float = 0.0,
    correction: float = 0.0,
) -> _Drive:
    lower, upper = limits or (-inf, inf)
    speed, max_effort = motor or (0.0, 0.0)
    stiffness, damping = (spring.stiffness, spring.damping) if spring else (0.0, 0.0)
    return lower, upper, speed, max_effort, stiffness, damping, target, correction


_FREE = _drive()


def _held_at(value: float, spring: SpringSpec | None, motor: MotorSpec | None = None) -> _Drive:
    return _drive(None if spring else (value, value), motor, spring, value)


def _parts(spec: JointSpec) -> tuple[_Kind, _Drive, _Drive]:
    """The kind of joint, and its linear and angular drives."""
    match spec.type:
        case "revolute":
            return _Kind.PIN, _FREE, _drive(spec.limits, spec.motor, spec.spring, spec.target)
        case "prismatic":
            return _Kind.SLIDER, _drive(spec.limits, spec.motor, spec.spring, spec.target), _FREE
        case "wheel":
            return _Kind.WHEEL, _held_at(0.0, spec.spring), _drive(motor=spec.motor)
        case "weld":
            return _Kind.PIN, _FREE, _held_at(0.0, spec.spring)
        case "distance" | "rope" if spec.length < _NO_LENGTH and not spec.spring:
            return _Kind.PIN, _FREE, _FREE
        case "distance":
            return _Kind.DISTANCE, _held_at(spec.length, spec.spring), _FREE
        case "rope":
            return _Kind.DISTANCE, _drive((-inf, spec.length)), _FREE
        case "friction" | "motor" | "mouse":
            is_free = spec.spring is not None and spec.spring.stiffness + spec.spring.damping == 0
            pull = MotorSpec(0.0, 0.0 if is_free else spec.max_force)
            correction = 1.0 if spec.type == "mouse" and not spec.spring else spec.correction
            linear = _drive(motor=pull, spring=spec.spring, correction=correction)
            angular = _drive(motor=MotorSpec(0.0, spec.max_torque), target=spec.target)
            return _Kind.TETHER, linear, angular
        case "pulley":
            return _Kind.PULLEY, _FREE, _FREE
        case "gear":
            return _Kind.GEAR, _FREE, _FREE


def joint_fields(spec: JointSpec) -> tuple[_Joint, _Coupling | None]:
    kind, linear, angular = _parts(spec)
    ends = spec.first, spec.second, spec.first_anchor, spec.second_anchor
    joint = (kind.value, *ends, spec.axis, spec.angle, spec.collide, linear, angular)
    if kind < _Kind.PULLEY:
        return joint, None
    grounds = spec.ground_anchors or ((0.0, 0.0), (0.0, 0.0))
    return joint, (spec.ratio, spec.length, *grounds, *(spec.geared or (-1, -1)))
