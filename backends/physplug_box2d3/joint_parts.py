"""Each type of joint as a list of Box2D's.

The binding cannot change limits or a spring's target, so a part whose `fixed` settings change is
made again. Springs and a slider's limits are parts of their own. That leaves the rest warm, and
lets their loads be read apart from the motor's.
"""

import math
from typing import Any, NamedTuple

from physplug.plugin import JointSpec, SpringSpec
from physplug_box2d3.shapes import SHORTEST

_SLACK = 1e-6
"""A frequency at which a spring holds nothing. To a weld, 0 means rigid."""
_RIGID = SpringSpec(60.0, 2.0, 0.0, 0.0)
"""How Box2D holds its own joints."""
_WIDEST = 3.0
"""Box2D wraps a joint's angle, so limits must lie within half a turn of its reference."""


class Part(NamedTuple):
    kind: str
    fixed: dict[str, Any]
    live: dict[str, Any]
    brakes: bool = False
    """Its motor is the joint's dry friction."""


class Stance(NamedTuple):
    """How the joint stands. Angles count whole turns."""

    zero: float
    """The bodies' relative angle where the joint's is 0."""
    center: float
    """The joint's angle that Box2D takes for 0 in limits."""
    rest: float
    """The joint's angle that Box2D pulls to. It is the target unless that is too far away."""


LINK = Part("distance", {}, {"spring_enabled": True, "spring_hertz": 0.0})
"""Holds nothing, but its bodies wake together, and it decides whether they collide."""


def parts_of(spec: JointSpec, stance: Stance) -> list[Part]:
    anchors = {
        "local_anchor_a": tuple(spec.first_anchor),
        "local_anchor_b": tuple(spec.second_anchor),
    }
    spring, pin = spec.spring, Part("revolute", anchors, {})
    match spec.type:
        case "revolute":
            fixed = anchors | _hinge_limits(spec, stance)
            hinge = Part("revolute", fixed, _motor(spec, "max_motor_torque"))
            return [hinge, *_torsion(spring, stance)]
        case "weld" if spring:
            return [pin, *_torsion(spring, stance)]
        case "weld":
            return [Part("weld", anchors | _reference(stance.zero), {})]
        case "prismatic":
            fixed = anchors | _reference(stance.zero) | {"local_axis_a": tuple(spec.axis)}
            slider = Part("prismatic", fixed, _motor(spec, "max_motor_force"))
            return [slider, _stops(spec)] if spring or spec.limits else [slider]
        case "wheel" if spring:
            fixed = anchors | {"local_axis_a": tuple(spec.axis)}
            return [Part("wheel", fixed, _spring(spring) | _motor(spec, "max_motor_torque"))]
        case "wheel":
            return [Part("revolute", anchors, _motor(spec, "max_motor_torque"))]
        case "distance" | "rope" if spec.length < SHORTEST:
            return [Part("weld", anchors, _soft_weld(spring, None)) if spring else pin]
        case "distance":
            return [Part("distance", anchors, {"length": spec.length} | _spring(spring))]
        case "rope":
            fixed = anchors | {"enable_limit": True, "max_length": spec.length}
            return [Part("distance", fixed, LINK.live)]
        case _:
            return [LINK]


def resisting_parts(spec: JointSpec, zero: float, inverse_mass: float) -> list[Part]:
    """A joint's dry friction and its damping. `inverse_mass` is what Box2D scales a spring by."""
    parts, slides = [], spec.type == "prismatic"
    fixed = {
        "local_anchor_a": tuple(spec.first_anchor),
        "local_anchor_b": tuple(spec.second_anchor),
    }
    if slides:
        fixed["local_axis_a"] = tuple(spec.axis)
    if spec.friction:
        live = {
            "motor_enabled": True,
            f"max_motor_{'force' if slides else 'torque'}": spec.friction,
        }
        parts.append(Part(spec.type, fixed | (_reference(zero) if slides else {}), live, True))
    if spec.damping:
        damper = SpringSpec(_SLACK, spec.damping * inverse_mass / (2 * math.tau * _SLACK), 0.0, 0.0)
        soft = Part("wheel", fixed, _spring(damper)), Part("weld", {}, _soft_weld(None, damper))
        parts.append(soft[not slides])
    return parts


def mouse_part(spec: JointSpec) -> Part:
    spring = spec.spring or _RIGID
    live = {
        "target": tuple(spec.first_anchor),
        "max_force": spec.max_force,
        "spring_hertz": spring.frequency or _SLACK,
        "spring_damping_ratio": spring.damping_ratio,
    }
    return Part("mouse", {}, live)


def grounded_part(spec: JointSpec, stance: Stance, turn: complex, correction: float) -> Part:
    """A motor or friction joint on a static first body. Box2D's offset does not turn with it."""
    offset = turn * complex(*spec.first_anchor)
    live = {
        "linear_offset": (offset.real, offset.imag),
        "max_force": spec.max_force,
        "max_torque": spec.max_torque,
        "correction_factor": correction,
    }
    return Part("motor", {"angular_offset": _wrapped(stance.zero + stance.rest)}, live)


def _wrapped(angle: float) -> float:
    return (angle + math.pi) % math.tau - math.pi


def _reference(angle: float) -> dict[str, Any]:
    return {"reference_angle": _wrapped(angle)}


def _hinge_limits(spec: JointSpec, stance: Stance) -> dict[str, Any]:
    if not spec.limits:
        return {}
    lower, upper = (limit - stance.center for limit in spec.limits)
    if lower < -_WIDEST and upper > _WIDEST:
        return {}
    # A limit that is out of reach must not act, even on an angle that has just wrapped.
    lower = -2 * _WIDEST if lower < -_WIDEST else min(lower, _WIDEST / 2)
    upper = 2 * _WIDEST if upper > _WIDEST else max(upper, -_WIDEST / 2)
    limits = {"enable_limit": True, "lower_angle": lower, "upper_angle": upper}
    return limits | _reference(stance.zero + stance.center)


def _motor(spec: JointSpec, effort: str) -> dict[str, Any]:
    speed, most = spec.motor or (0.0, 0.0)
    return {"motor_enabled": spec.motor is not None, "motor_speed": speed, effort: most}


def _spring(spring: SpringSpec | None) -> dict[str, Any]:
    frequency, ratio = spring[:2] if spring else (0.0, 0.0)
    return {
        "spring_enabled": spring is not None,
        "spring_hertz": frequency or _SLACK,
        "spring_damping_ratio": ratio,
    }


def _soft_weld(linear: SpringSpec | None, angular: SpringSpec | None) -> dict[str, Any]:
    live = {}
    for name, spring in (("linear", linear), ("angular", angular)):
        live[f"{name}_hertz"] = (spring and spring.frequency) or _SLACK
        live[f"{name}_damping_ratio"] = spring.damping_ratio if spring else 0.0
    return live


def _torsion(spring: SpringSpec | None, stance: Stance) -> list[Part]:
    fixed = _reference(stance.zero + stance.rest)
    return [Part("weld", fixed, _soft_weld(None, spring))] if spring else []


def _stops(spec: JointSpec) -> Part:
    """A slider's spring and limits. A wheel's spring rests at its anchor, so that is shifted."""
    rest = spec.target if spec.spring else 0.0
    anchor = complex(*spec.first_anchor) + rest * complex(*spec.axis)
    lower, upper = spec.limits or (0.0, 0.0)
    fixed = {
        "local_anchor_a": (anchor.real, anchor.imag),
        "local_anchor_b": tuple(spec.second_anchor),
        "local_axis_a": tuple(spec.axis),
        "enable_limit": spec.limits is not None,
        "lower_translation": lower - rest,
        "upper_translation": upper - rest,
    }
    return Part("wheel", fixed, _spring(spec.spring))
