"""Each type of joint as one lasting joint of an engine's, its core, and rules for what that frees.

For engines that take rows of the user's own, as ODE and PhysX do. Their stops and motors share a
row or wrap at half a turn, and their angular springs are not linear. Each rule gets its own row.
"""

from math import inf
from typing import Any, Literal, NamedTuple, TypeAlias

from physplug.driver.specs import JointSpec, SpringSpec
from physplug.model.vectors import Vec3

Core: TypeAlias = Literal["none", "ball", "rod", "slider", "fixed", "hinge", "universal"]
Measure: TypeAlias = Literal[
    "angle", "travel", "distance", "offset", "second_angle", "lean", "swing", "rotation", "spin"
]
Vector: TypeAlias = tuple[float, ...]

_NO_AXIS = (0.0, 0.0)
_UNITS = Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0)
# A rod this short has no direction to speak of.
_SHORTEST_ROD = 5e-3
_NARROWEST_CONE = 5e-3


class Rule(NamedTuple):
    """What to do about one measure of a joint. backends/shims/linkage.hpp defines them."""

    action: Literal["lock", "limit", "spring", "motor", "servo", "rotor", "drive"]
    measure: Measure
    axis: Vector = _NO_AXIS
    """Of a travel, or of a spin."""
    target: float = 0.0
    """For a motor, the speed."""
    lower: float = -inf
    upper: float = inf
    stiffness: float = 0.0
    damping: float = 0.0
    correction: float = 0.0
    max_force: float = inf
    inertia: float = 0.0
    """Of a rotor. The rest are a drive's."""
    speed: float = 0.0
    force: float = 0.0
    min_force: float = -inf
    max_speed: float = inf


Parts: TypeAlias = tuple[Core, list[Rule]]


class Layout(NamedTuple):
    core: Core
    rules: list[Rule]
    first_anchor: Vector
    second_anchor: Vector
    axis: Vector
    second_axis: Vector | None
    reference: Any
    """The second body's rotation in the first's frame, at an angle of 0."""
    length: float


def layout(spec: JointSpec[Any], reference: Any) -> Layout:
    axis, second_axis = spec.axis, None
    if spec.frames is None:
        core, rules = _planar_parts(spec)
    else:
        x, y, z = (unit.rotated(spec.frames[0]) for unit in _UNITS)
        axis, second_axis = x, y if spec.type in ("wheel", "universal") else None
        core, rules = _spatial_parts(spec, y, z)
    anchors = spec.first_anchor, spec.second_anchor
    return Layout(core, rules, *anchors, axis, second_axis, reference, spec.length)


def _planar_parts(spec: JointSpec[Any]) -> Parts:
    match spec.type:
        case "revolute":
            return "ball", _axis_rules(spec, "angle")
        case "wheel":
            sideways = (-spec.axis[1], spec.axis[0])
            if spec.spring is None:
                return "ball", _motor(spec, "angle")
            return "none", [*_suspension(spec, spec.spring, sideways), *_motor(spec, "angle")]
        case _:
            return _common_parts(spec, "angle")


def _spatial_parts(spec: JointSpec[Any], y: Vector, z: Vector) -> Parts:
    match spec.type:
        case "revolute":
            return "hinge", _axis_rules(spec, "angle")
        case "wheel":
            rules = [Rule("lock", "angle", target=spec.steering), *_motor(spec, "second_angle")]
            if spec.spring is None:
                return "universal", rules
            # ODE's hinge-2 pushes each body at its own anchor, which the travel has moved apart.
            return "none", [*_suspension(spec, spec.spring, y, z), Rule("lock", "lean"), *rules]
        case "universal":
            rules = _axis_rules(spec, "angle") + _limit(spec.second_limits, "second_angle")
            return "universal", rules + _spring(spec.spring, "second_angle")
        case "spherical":
            rules = _motor(spec, "angle") + _limit(spec.limits, "angle")
            rules += _spring(spec.spring, "rotation") + _resistance(spec, "rotation")
            if spec.swing_limit is None:
                return "ball", rules
            if spec.swing_limit < _NARROWEST_CONE:
                return "hinge", rules
            return "ball", [*rules, Rule("limit", "swing", upper=spec.swing_limit)]
        case _:
            return _common_parts(spec, "rotation")


def _common_parts(spec: JointSpec[Any], turning: Measure) -> Parts:
    spring = spec.spring
    match spec.type:
        case "prismatic":
            return "slider", _axis_rules(spec, "travel")
        case "weld":
            return "ball" if spring else "fixed", _spring(spring, turning)
        case "distance" | "rope" if spec.length < _SHORTEST_ROD:
            return "none" if spring else "ball", _spring(spring, "offset")
        case "distance":
            return "none" if spring else "rod", _spring(spring, "distance", target=spec.length)
        case "rope":
            return "none", [Rule("limit", "distance", upper=spec.length)]
        case "friction" | "motor":
            servo = Rule("servo", "offset", correction=spec.correction)
            return "none", [
                servo._replace(max_force=spec.max_force),
                servo._replace(measure=turning, target=spec.target, max_force=spec.max_torque),
            ]
        case "mouse":
            (pull,) = _spring(spring, "offset") or [Rule("servo", "offset", correction=1.0)]
            return "none", [pull._replace(max_force=spec.max_force)]
        case _:
            # An exclusion holds nothing. Pulleys and gears are couplings, which the driver sets up.
            return "none", []


def _axis_rules(spec: JointSpec[Any], measure: Measure) -> list[Rule]:
    spring = _spring(spec.spring, measure, spec.axis, spec.target)
    rules = _motor(spec, measure) + spring + _resistance(spec, measure)
    if drive := spec.drive:
        rules.append(
            Rule(
                "drive",
                measure,
                spec.axis,
                target=drive.position,
                stiffness=drive.stiffness,
                damping=drive.damping,
                speed=drive.speed,
                force=drive.effort,
                min_force=drive.min_effort,
                max_force=drive.max_effort,
                max_speed=drive.max_speed,
            )
        )
    return rules + _limit(spec.limits, measure, spec.axis)


def _resistance(spec: JointSpec[Any], measure: Measure) -> list[Rule]:
    rules = []
    if spec.armature or spec.damping:
        rules.append(Rule("rotor", measure, spec.axis, damping=spec.damping, inertia=spec.armature))
    if spec.friction and measure == "rotation":
        rules += (Rule("servo", "spin", axis, max_force=spec.friction) for axis in _UNITS)
    elif spec.friction:
        rules.append(Rule("servo", measure, spec.axis, max_force=spec.friction))
    return rules


def _suspension(spec: JointSpec[Any], spring: SpringSpec, *sideways: Vector) -> list[Rule]:
    return [Rule("lock", "travel", way) for way in sideways] + _spring(spring, "travel", spec.axis)


def _limit(
    limits: tuple[float, float] | None, measure: Measure, axis: Vector = _NO_AXIS
) -> list[Rule]:
    if limits is None:
        return []
    lower, upper = limits
    return [Rule("lock" if lower == upper else "limit", measure, axis, lower, lower, upper)]


def _motor(spec: JointSpec[Any], measure: Measure) -> list[Rule]:
    if spec.motor is None:
        return []
    lower, upper = spec.limits or (-inf, inf)
    speed, max_effort = spec.motor
    return [Rule("motor", measure, spec.axis, speed, lower, upper, max_force=max_effort)]


def _spring(
    spring: SpringSpec | None, measure: Measure, axis: Vector = _NO_AXIS, target: float = 0.0
) -> list[Rule]:
    if spring is None:
        return []
    return [
        Rule("spring", measure, axis, target, stiffness=spring.stiffness, damping=spring.damping)
    ]
