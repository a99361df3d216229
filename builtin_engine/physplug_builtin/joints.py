"""physplug's joints in the engine's terms: what is locked, and a drive on what is not."""

from __future__ import annotations

from enum import IntEnum
from math import inf
from typing import TYPE_CHECKING, Any

from physplug.plugin import DriveSpec, JointSpec, MotorSpec, SpringSpec

if TYPE_CHECKING:
    from physplug_builtin._engine import _Coupling, _Drive, _Servo


class Kind(IntEnum):
    """The engine's JointKind in 2D."""

    PIN = 0
    SLIDER = 1
    WHEEL = 2
    DISTANCE = 3
    TETHER = 4
    PULLEY = 5
    GEAR = 6


# Anchors nearer than this have no direction between them to hold a distance along.
_NO_LENGTH = 1e-4


def drive(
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


FREE = drive()


def held_at(value: float, spring: SpringSpec | None, motor: MotorSpec | None = None) -> _Drive:
    return drive(None if spring else (value, value), motor, spring, value)


def parts(spec: JointSpec[Any]) -> tuple[Kind, _Drive, _Drive]:
    """The kind of joint, and its linear and angular drives."""
    match spec.type:
        case "revolute":
            return Kind.PIN, FREE, drive(spec.limits, spec.motor, spec.spring, spec.target)
        case "prismatic":
            return Kind.SLIDER, drive(spec.limits, spec.motor, spec.spring, spec.target), FREE
        case "wheel":
            return Kind.WHEEL, held_at(0.0, spec.spring), drive(motor=spec.motor)
        case "weld":
            return Kind.PIN, FREE, held_at(0.0, spec.spring)
        case "distance" | "rope" if spec.length < _NO_LENGTH and not spec.spring:
            return Kind.PIN, FREE, FREE
        case "distance":
            return Kind.DISTANCE, held_at(spec.length, spec.spring), FREE
        case "rope":
            return Kind.DISTANCE, drive((-inf, spec.length)), FREE
        case "friction" | "motor" | "mouse":
            is_free = spec.spring is not None and spec.spring.stiffness + spec.spring.damping == 0
            pull = MotorSpec(0.0, 0.0 if is_free else spec.max_force)
            correction = 1.0 if spec.type == "mouse" and not spec.spring else spec.correction
            linear = drive(motor=pull, spring=spec.spring, correction=correction)
            angular = drive(motor=MotorSpec(0.0, spec.max_torque), target=spec.target)
            return Kind.TETHER, linear, angular
        case "exclusion":
            return Kind.TETHER, FREE, FREE
        case "pulley":
            return Kind.PULLEY, FREE, FREE
        case "gear":
            return Kind.GEAR, FREE, FREE
        case _:
            raise ValueError(f"A {spec.type} joint is not made of these parts.")


_IDLE = DriveSpec(0.0, 0.0, 0.0, 0.0, 0.0, -inf, inf, inf)


def servo_fields(spec: JointSpec[Any]) -> _Servo | None:
    if spec.drive or spec.armature or spec.damping or spec.friction:
        return spec.armature, spec.damping, spec.friction, *(spec.drive or _IDLE)
    return None


def coupling_fields(spec: JointSpec[Any]) -> _Coupling | None:
    if spec.type not in ("pulley", "gear"):
        return None
    # A gear has no ground anchors, and any two points will do.
    grounds = spec.ground_anchors or (spec.first_anchor, spec.second_anchor)
    return spec.ratio, spec.length, *grounds, *(spec.geared or (-1, -1))
