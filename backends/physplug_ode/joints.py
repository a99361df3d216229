"""Each type of joint as one lasting ODE joint, its core, and rules for what that leaves free.

ODE's own stops and motors share one row, so a motor at a stop is guessed at, a stop acts only
once it is passed, and none lies beyond half a turn. Each rule here gets a row of its own.
"""

from math import inf
from typing import Any, Literal, NamedTuple, TypeAlias

from physplug.plugin import JointSpec, SpringSpec

Core: TypeAlias = Literal["none", "ball", "rod", "slider", "fixed"]
Measure: TypeAlias = Literal["angle", "travel", "distance", "offset"]
Vector: TypeAlias = tuple[float, ...]

_Z = (0.0, 0.0, 1.0)
# A rod this short has no direction to speak of.
_SHORTEST_ROD = 5e-3


class Rule(NamedTuple):
    """What to do about one measure of a joint. `offset` is the vector between the anchors."""

    action: Literal["lock", "limit", "spring", "motor", "servo"]
    measure: Measure
    axis: Vector = _Z
    target: float = 0.0
    """For a motor, the speed."""
    lower: float = -inf
    upper: float = inf
    stiffness: float = 0.0
    damping: float = 0.0
    correction: float = 0.0
    max_force: float = inf


class Layout(NamedTuple):
    core: Core
    rules: list[Rule]
    first_anchor: Vector
    second_anchor: Vector
    axis: Vector
    reference: Any
    """The second body's rotation in the first's frame, at an angle of 0."""
    length: float


def layout(spec: JointSpec, reference: float) -> Layout:
    axis = _Z if spec.type == "revolute" else spec.axis
    core, rules = _parts(spec, axis)
    return Layout(core, rules, spec.first_anchor, spec.second_anchor, axis, reference, spec.length)


def _parts(spec: JointSpec, axis: Vector) -> tuple[Core, list[Rule]]:
    spring = spec.spring
    match spec.type:
        case "revolute":
            return "ball", _drive(spec, "angle", axis)
        case "prismatic":
            return "slider", _drive(spec, "travel", axis)
        case "wheel":
            motor = _motor(spec, "angle", _Z)
            if spring is None:
                return "ball", motor
            sideways = Rule("lock", "travel", (-axis[1], axis[0]))
            return "none", [sideways, _spring(spring, "travel", axis), *motor]
        case "weld":
            return ("ball", [_spring(spring, "angle")]) if spring else ("fixed", [])
        case "distance" if spec.length < _SHORTEST_ROD:
            return ("none", [_spring(spring, "offset")]) if spring else ("ball", [])
        case "distance":
            if spring is None:
                return "rod", []
            return "none", [_spring(spring, "distance", target=spec.length)]
        case "rope" if spec.length < _SHORTEST_ROD:
            return "ball", []
        case "rope":
            return "none", [Rule("limit", "distance", upper=spec.length)]
        case "friction" | "motor":
            correction = spec.correction if spec.type == "motor" else 0.0
            return "none", [
                Rule("servo", "offset", correction=correction, max_force=spec.max_force),
                Rule(
                    "servo",
                    "angle",
                    _Z,
                    spec.target,
                    correction=correction,
                    max_force=spec.max_torque,
                ),
            ]
        case "mouse":
            pull = _spring(spring, "offset") if spring else Rule("servo", "offset", correction=1.0)
            return "none", [pull._replace(max_force=spec.max_force)]
        case "pulley" | "gear":
            return "none", []


def _drive(spec: JointSpec, measure: Measure, axis: Vector) -> list[Rule]:
    rules = _motor(spec, measure, axis)
    if spec.spring:
        rules.append(_spring(spec.spring, measure, axis, spec.target))
    if spec.limits:
        lower, upper = spec.limits
        rules.append(
            Rule("lock" if lower == upper else "limit", measure, axis, lower, lower, upper)
        )
    return rules


def _motor(spec: JointSpec, measure: Measure, axis: Vector) -> list[Rule]:
    if spec.motor is None:
        return []
    lower, upper = spec.limits or (-inf, inf)
    speed, max_effort = spec.motor
    return [Rule("motor", measure, axis, speed, lower, upper, max_force=max_effort)]


def _spring(spring: SpringSpec, measure: Measure, axis: Vector = _Z, target: float = 0.0) -> Rule:
    return Rule("spring", measure, axis, target, stiffness=spring.stiffness, damping=spring.damping)
