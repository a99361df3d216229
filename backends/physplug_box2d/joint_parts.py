"""Which of Box2D's joints make up each of ours."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from physplug.plugin import JointSpec, SpringSpec, Vec2
from physplug.plugin.emulation.actuation import is_driven, needs_damper
from physplug_box2d.bodies import Body
from physplug_box2d.engine import LINEAR_SLOP, bounded

# Box2D reads 0 Hz as rigid, so a damper without a spring gets a spring too weak to tell.
_SLOWEST_SPRING = 1e-5
_FASTEST_SPRING = 1e6


class Part(NamedTuple):
    kind: str
    fixed: dict[str, Any]
    """Fields of the definition. To change one, the joint must be made again."""
    live: dict[str, Any]
    """Fields of the definition that the joint has a setter for."""
    role: str = ""
    """`friction`, `drive` or `damper`, for a part that is there for that alone."""


class Link(NamedTuple):
    spec: JointSpec
    first: Body
    second: Body
    reference: float
    """The second body's angle less the first's, at a joint angle of 0."""

    def anchors(self, shift: float = 0.0) -> dict[str, Any]:
        """With the first anchor moved by `shift` along the axis."""
        (x, y), (ax, ay) = self.spec.first_anchor, self.spec.axis
        return {
            "localAnchorA": (x + shift * ax, y + shift * ay),
            "localAnchorB": tuple(self.spec.second_anchor),
        }

    def inverse_inertia(self) -> float:
        return self.first.inverse_masses()[1] + self.second.inverse_masses()[1]

    def inverse_mass(self) -> float:
        return self.first.inverse_masses()[0] + self.second.inverse_masses()[0]

    def inverse_mass_on_axis(self) -> float:
        spec, axis = self.spec, Vec2(*self.spec.axis)
        first_arm = (Vec2(*spec.first_anchor) - self.first.spec.center).cross(axis)
        second_arm = (Vec2(*spec.second_anchor) - self.second.spec.center).cross(
            axis.rotated(-self.reference)
        )
        return (
            self.inverse_mass()
            + self.first.inverse_masses()[1] * first_arm**2
            + self.second.inverse_masses()[1] * second_arm**2
        )


def parts_of(link: Link) -> list[Part]:
    """The first part has the motor."""
    spec, first, second, _ = link
    if not (first.spec.enabled and second.spec.enabled):
        return []
    if first.dynamic or second.dynamic:
        return _PARTS[spec.type](link) + _actuation(link)
    # It can move neither body, but a gear needs the two in one island.
    return [_idle(link)]


def _actuation(link: Link) -> list[Part]:
    """`actuators` sets the last two."""
    spec = link.spec
    if not (spec.friction or needs_damper(spec)):
        return []
    fixed = link.anchors() | {"referenceAngle": link.reference}
    if spec.type == "prismatic":
        axis = {"localAxisA": tuple(spec.axis)}
        motor = Part("prismatic", fixed | axis, {"enableMotor": True})
        damper, effort = Part("wheel", link.anchors() | axis, {}), "maxMotorForce"
    elif link.inverse_inertia():
        motor = Part("revolute", fixed, {"enableMotor": True})
        damper, effort = Part("weld", fixed, {}), "maxMotorTorque"
    else:
        return []
    brake = motor._replace(live=motor.live | {effort: bounded(spec.friction)})
    slack = damper._replace(live={"frequencyHz": _SLOWEST_SPRING, "dampingRatio": 0.0})
    wanted = [
        ("friction", brake, spec.friction),
        ("drive", motor, is_driven(spec)),
        ("damper", slack, needs_damper(spec)),
    ]
    return [part._replace(role=role) for role, part, needed in wanted if needed]


def _idle(link: Link) -> Part:
    return Part("friction", link.anchors(), {"maxForce": 0.0, "maxTorque": 0.0})


def _is_free(spring: SpringSpec) -> bool:
    return not (spring.frequency or spring.stiffness or spring.damping)


def tuned(spring: SpringSpec, inverse_mass: float) -> dict[str, float]:
    """The spring's stiffness and damping, for an engine that scales them by this mass."""
    omega = math.sqrt(spring.stiffness * inverse_mass)
    omega = min(max(omega, _SLOWEST_SPRING), _FASTEST_SPRING)
    ratio = spring.damping * inverse_mass / (2 * omega)
    return {"frequencyHz": omega / math.tau, "dampingRatio": bounded(ratio)}


def _native_spring(spring: SpringSpec, inverse_mass: float) -> dict[str, float]:
    if not _SLOWEST_SPRING < spring.frequency * math.tau < _FASTEST_SPRING:
        return tuned(spring, inverse_mass)
    return {"frequencyHz": spring.frequency, "dampingRatio": bounded(spring.damping_ratio)}


def _motor(spec: JointSpec, effort: str) -> dict[str, Any]:
    speed, max_effort = spec.motor or (0.0, 0.0)
    return {
        "enableMotor": spec.motor is not None,
        "motorSpeed": bounded(speed),
        effort: bounded(max_effort),
    }


def _limits(spec: JointSpec, shift: float = 0.0) -> dict[str, Any]:
    lower, upper = spec.limits or (shift, shift)
    return {
        "enableLimit": spec.limits is not None,
        "limits": (bounded(lower - shift), bounded(upper - shift)),
    }


def _hinge(link: Link) -> Part:
    fixed = link.anchors() | {"referenceAngle": link.reference}
    return Part("revolute", fixed, _motor(link.spec, "maxMotorTorque") | _limits(link.spec))


def _soft_weld(link: Link, spring: SpringSpec, target: float) -> Part:
    fixed = link.anchors() | {"referenceAngle": link.reference + target}
    return Part("weld", fixed, tuned(spring, link.inverse_inertia()))


def _revolute(link: Link) -> list[Part]:
    spring = link.spec.spring
    if spring is None or _is_free(spring) or not link.inverse_inertia():
        return [_hinge(link)]
    return [_hinge(link), _soft_weld(link, spring, link.spec.target)]


def _prismatic(link: Link) -> list[Part]:
    spec = link.spec
    axis = {"localAxisA": tuple(spec.axis)}
    # Between limits this close, Box2D holds the travel at 0 whatever they are.
    locked = spec.limits and spec.limits[1] - spec.limits[0] < 2.01 * LINEAR_SLOP
    shift = bounded(sum(spec.limits) / 2) if spec.limits and locked else 0.0
    fixed = link.anchors(shift) | axis | {"referenceAngle": link.reference}
    parts = [Part("prismatic", fixed, _motor(spec, "maxMotorForce") | _limits(spec, shift))]
    if spec.spring is not None and not _is_free(spec.spring):
        spring = tuned(spec.spring, link.inverse_mass_on_axis())
        parts.append(Part("wheel", link.anchors(spec.target) | axis, spring))
    return parts


def _wheel(link: Link) -> list[Part]:
    spec = link.spec
    if spec.spring is None:
        return [_hinge(link)]
    # Even a free axis gets a faint spring: at 0 Hz Box2D reads uninitialised memory.
    spring = _native_spring(spec.spring, link.inverse_mass_on_axis())
    fixed = link.anchors() | {"localAxisA": tuple(spec.axis)}
    return [Part("wheel", fixed, spring | _motor(spec, "maxMotorTorque"))]


def _weld(link: Link) -> list[Part]:
    spring = link.spec.spring
    # Box2D's weld holds nothing if neither body can turn: its mass matrix is singular.
    if not link.inverse_inertia() or (spring is not None and _is_free(spring)):
        return [_hinge(link)]
    fixed = link.anchors() | {"referenceAngle": link.reference}
    if spring is None:
        return [Part("weld", fixed, {"frequencyHz": 0.0, "dampingRatio": 0.0})]
    return [_soft_weld(link, spring, 0.0)]


def _distance(link: Link) -> list[Part]:
    spec = link.spec
    if spec.spring is None:
        if spec.length < LINEAR_SLOP:
            # So short a rod has no direction.
            return [_hinge(link)]
        spring = {"frequencyHz": 0.0, "dampingRatio": 0.0}
    elif _is_free(spec.spring):
        # It holds nothing, but still keeps the two from colliding.
        return [_idle(link)]
    else:
        spring = _native_spring(spec.spring, link.inverse_mass())
    return [Part("distance", link.anchors(), spring | {"length": spec.length})]


def _rope(link: Link) -> list[Part]:
    if link.spec.length < LINEAR_SLOP:
        return [_hinge(link)]
    return [Part("rope", link.anchors(), {"maxLength": link.spec.length})]


def _pulley(link: Link) -> list[Part]:
    spec = link.spec
    assert spec.ground_anchors is not None
    fixed = link.anchors() | {
        "groundAnchorA": tuple(spec.ground_anchors[0]),
        "groundAnchorB": tuple(spec.ground_anchors[1]),
        "ratio": spec.ratio,
        "lengthA": spec.length,
        "lengthB": 0.0,
    }
    return [Part("pulley", fixed, {})]


def _efforts(spec: JointSpec) -> dict[str, Any]:
    return {"maxForce": bounded(spec.max_force), "maxTorque": bounded(spec.max_torque)}


def _friction(link: Link) -> list[Part]:
    return [Part("friction", link.anchors(), _efforts(link.spec))]


def _motor_joint(link: Link) -> list[Part]:
    spec = link.spec
    goal = {"linearOffset": tuple(spec.first_anchor), "angularOffset": link.reference + spec.target}
    return [Part("motor", {"correctionFactor": spec.correction}, goal | _efforts(spec))]


def _mouse(link: Link) -> list[Part]:
    spec, inverse_mass = link.spec, link.inverse_mass()
    if spec.spring is None:
        spring = {"frequencyHz": _FASTEST_SPRING / math.tau, "dampingRatio": 0.0}
    elif _is_free(spec.spring):
        return []
    else:
        spring = _native_spring(spec.spring, inverse_mass)
    # Box2D aborts unless damping + dt * stiffness exceeds 1.2e-7.
    least = 2e-7 * inverse_mass / (2 * math.tau * spring["frequencyHz"])
    spring["dampingRatio"] = max(spring["dampingRatio"], least)
    pull = {"target": tuple(spec.first_anchor), "maxForce": bounded(spec.max_force)}
    return [Part("mouse", {}, spring | pull)]


_PARTS: dict[str, Callable[[Link], list[Part]]] = {
    "revolute": _revolute,
    "prismatic": _prismatic,
    "wheel": _wheel,
    "weld": _weld,
    "distance": _distance,
    "rope": _rope,
    "pulley": _pulley,
    "friction": _friction,
    "motor": _motor_joint,
    "mouse": _mouse,
    "exclusion": lambda link: [_idle(link)],
}
