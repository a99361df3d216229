"""A joint as the Box2D 2.3 joint that behaves most like it."""

import math
from typing import Any

from physplug.formats.losses import Losses
from physplug.formats.rube.values import Record, point_record
from physplug.geometry.mass import mass_of
from physplug.geometry.placement import Placement
from physplug.model import checks, joints
from physplug.model.errors import InvalidValueError
from physplug.model.joints import Gear, JointDef, Motor, Spring
from physplug.model.scene import Scene
from physplug.model.vectors import Vec2

_HELD = {
    *("collide", "anchor", "anchors", "local_anchors", "ground_anchors", "axis", "local_axis"),
    *("limits", "limits_enabled", "motor", "reference_angle", "length", "ratio", "point"),
    *("offset", "angle", "max_force", "max_torque", "correction"),
}
_WITH_SPRING = {*_HELD, "spring"}


def joint_record(scene: Scene, entry: JointDef, losses: Losses) -> Record:
    """The world is the body after the scene's last."""
    joint = entry.joint
    driven = isinstance(joint, joints.Revolute | joints.Prismatic)
    losses.beyond(_HELD if driven else _WITH_SPRING, joint, f"{joint.type} joint")
    ends = [entry.first, entry.second]
    if isinstance(joint, Gear):
        fields = {"type": "gear", "joint1": ends[0], "joint2": ends[1], "ratio": joint.ratio}
        ends = [scene.joints[end or 0].second for end in ends]
    else:
        fields = _Joint(scene, entry).fields()
    first, second = (len(scene.actors) if end is None else end for end in ends)
    return {"bodyA": first, "bodyB": second, "collideConnected": joint.collide, **fields}


class _Joint:
    def __init__(self, scene: Scene, entry: JointDef) -> None:
        self._scene = scene
        self._entry = entry
        self._frames = first, second = _frame(scene, entry.first), _frame(scene, entry.second)
        joint: Any = entry.joint
        if local := getattr(joint, "local_anchors", None):
            self._anchors = local
            self._points = first.point(local[0]), second.point(local[1])
            return
        if hasattr(joint, "anchors"):
            self._points = joint.anchors or (first.origin, second.origin)
        else:
            self._points = (getattr(joint, "anchor", None) or second.origin,) * 2
        self._anchors = [
            (point - frame.origin).rotated(-frame.rotation)
            for frame, point in zip(self._frames, self._points, strict=True)
        ]

    def fields(self) -> Record:
        joint = self._entry.joint
        first, second = self._points
        record = dict(zip(("anchorA", "anchorB"), map(point_record, self._anchors), strict=True))
        match joint:
            case joints.Revolute():
                rest = self._hinge(joint.reference_angle, joint.motor) | _limits(joint)
            case joints.Prismatic():
                rest = _limits(joint) | _motor(joint.motor, "maxMotorForce")
                rest["localAxisA"] = point_record(self._axis(joint))
                rest["refAngle"] = self._angle(joint.reference_angle)
            case joints.Wheel(spring=Spring() as spring):
                axis = self._axis(joint)
                frequency, ratio = self._tuning(spring, self._frames[0].direction(axis))
                rest = _motor(joint.motor, "maxMotorTorque") | {
                    "localAxisA": point_record(axis),
                    "springFrequency": frequency,
                    "springDampingRatio": ratio,
                }
            case joints.Wheel():
                rest = self._hinge(None, joint.motor)
            # To Box2D a spring of 0 Hz is rigid, and to us it is free.
            case joints.Weld() if _is_slack(joint.spring):
                rest = self._hinge(joint.reference_angle, None)
            case joints.Distance() if _is_slack(joint.spring):
                rest = {"type": "rope", "maxLength": 1e9}
            case joints.Weld():
                rest = {"refAngle": self._angle(joint.reference_angle)}
                rest |= self._spring(joint.spring, None)
            case joints.Distance():
                rest = {"length": _or(joint.length, (second - first).length)}
                rest |= self._spring(joint.spring, second - first)
            case joints.Rope():
                rest = {"maxLength": _or(joint.length, (second - first).length)}
            case joints.Pulley():
                rest = self._pulley(joint)
            case joints.FrictionJoint():
                rest = {"maxForce": joint.max_force, "maxTorque": joint.max_torque}
            case joints.Exclusion():
                rest = {"type": "friction", "maxForce": 0.0, "maxTorque": 0.0}
            case joints.MotorJoint():
                offset = point_record(joint.offset or self._anchors[0])
                rest = {
                    "anchorA": offset,  # where loaders before editor 1.7 look
                    "linearOffset": offset,
                    "refAngle": self._angle(joint.angle),
                    "maxForce": joint.max_force,
                    "maxTorque": joint.max_torque,
                    "correctionFactor": joint.correction,
                }
            case joints.Mouse():
                rest = self._spring(joint.spring, Vec2(0.0, 0.0)) | {
                    "target": point_record(joint.point or first),
                    "anchorB": point_record(second),
                    "maxForce": joint.max_force,
                }
            case _:
                raise InvalidValueError(f"R.U.B.E has nothing like a {joint.type} joint.")
        return {"type": joint.type, **record, **rest}

    def _hinge(self, reference_angle: float | None, motor: Motor | None) -> Record:
        hinge = {"type": "revolute", "refAngle": self._angle(reference_angle)}
        return hinge | _motor(motor, "maxMotorTorque")

    def _angle(self, given: float | None) -> float:
        return _or(given, self._frames[1].rotation - self._frames[0].rotation)

    def _axis(self, joint: joints.Prismatic | joints.Wheel) -> Vec2:
        if joint.local_axis is not None:
            axis = checks.vec2(joint.local_axis, "local_axis")
        else:
            usual: Any = joint._traits.axis
            axis = checks.vec2(joint.axis or usual[:2], "axis").rotated(-self._frames[0].rotation)
        # Box2D's wheel joint takes the axis as it comes.
        return axis if abs(axis.length - 1) < 1e-6 else axis.normalized()

    def _pulley(self, joint: joints.Pulley) -> Record:
        ropes = zip(self._points, joint.ground_anchors, strict=True)
        first, second = ((point - ground).length for point, ground in ropes)
        share = _or(joint.length, 0.0) / (first + joint.ratio * second or 1.0) or 1.0
        return {
            "groundAnchorA": point_record(joint.ground_anchors[0]),
            "groundAnchorB": point_record(joint.ground_anchors[1]),
            "lengthA": first * share,
            "lengthB": second * share,
            "ratio": joint.ratio,
        }

    def _spring(self, spring: Spring | None, along: Vec2 | None) -> Record:
        frequency, ratio = self._tuning(spring, along) if spring else (0.0, 0.0)
        return {"frequency": frequency, "dampingRatio": ratio}

    def _tuning(self, spring: Spring, along: Vec2 | None) -> tuple[float, float]:
        """Frequency and damping ratio, of a spring along a direction or else on the angle."""
        if spring.stiffness is None or _is_slack(spring):
            return spring.frequency or 0.0, spring.damping_ratio
        # k = m ω² and c = 2 m ζ ω, where 1/m is the sum of both actors' ease of moving.
        ease = sum(map(self._ease, (0, 1), (along, along)))
        # A pure damper has no frequency, so it gets one too low to matter.
        omega = math.sqrt(spring.stiffness * ease) or 1e-3
        return omega / math.tau, spring.damping * ease / (2 * omega)

    def _ease(self, side: int, along: Vec2 | None) -> float:
        index = (self._entry.first, self._entry.second)[side]
        if index is None or self._scene.actors[index].kind != "dynamic":
            return 0.0
        mass, center, inertia = mass_of(self._scene.actors[index])
        turning = inertia and 1 / inertia
        if along is None:
            return turning
        point = self._points[1 if isinstance(self._entry.joint, joints.Wheel) else side]
        lever: float = (point - self._frames[side].point(center)).cross(along.normalized())
        return 1 / mass + turning * lever**2


def _frame(scene: Scene, index: int | None) -> Placement:
    if index is None:
        return Placement.identity(2)
    return Placement(scene.actors[index].position, scene.actors[index].rotation)


def _or(given: float | None, otherwise: float) -> float:
    return otherwise if given is None else given


def _is_slack(spring: Spring | None) -> bool:
    return spring is not None and not (spring.frequency or spring.stiffness or spring.damping)


def _motor(motor: Motor | None, effort_key: str) -> Record:
    motor = motor or Motor(0.0, 0.0, enabled=False)
    return {"enableMotor": motor.enabled, "motorSpeed": motor.speed, effort_key: motor.max_effort}


def _limits(joint: Any) -> Record:
    lower, upper = joint.limits or (0.0, 0.0)
    enabled = joint.limits is not None and joint.limits_enabled
    return {"enableLimit": enabled, "lowerLimit": lower, "upperLimit": upper}
