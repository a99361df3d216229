"""Live joints. Each keeps a copy of its definition, from which it describes itself to us."""

from __future__ import annotations

import math
from functools import lru_cache
from operator import attrgetter
from typing import Any, Self

import physplug as pp
from physplug.compat.box2d import joint_definitions as defs
from physplug.compat.box2d.gaps import lacks
from physplug.compat.box2d.shapes import b2_linearSlop
from physplug.compat.box2d.vectors import Attached, b2Vec2, pair


def _setting(field: str, convert: Any = float) -> Any:
    """A field of the definition. Changes are passed on together, before the next step."""

    def get(joint: b2Joint) -> Any:
        return Attached(joint, field, getattr(joint._definition, field))

    def put(joint: b2Joint, value: Any) -> None:
        setattr(joint._definition, field, convert(value))
        joint._world._changed_joints[joint] = None

    return property(get if convert is b2Vec2 else attrgetter(f"_definition.{field}"), put)


def _reading(field: str) -> Any:
    return property(attrgetter(f"_definition.{field}"))


def _vector_reading(field: str) -> Any:
    return property(lambda joint: getattr(joint._definition, field).copy())


@lru_cache(maxsize=256)
def _described(kind: Any, **fields: Any) -> Any:
    """Programs make the same few joints again and again."""
    return kind(**fields)


def _spring(definition: Any) -> pp.Spring:
    return pp.Spring(float(definition.frequencyHz), float(definition.dampingRatio))


def _motor(definition: Any, effort: float) -> pp.Motor | None:
    if not definition.enableMotor:
        return None
    return pp.Motor(float(definition.motorSpeed), max(0.0, float(effort)))


@lacks("Dump ShiftOrigin next")
class b2Joint:
    _portable: Any
    _turns = 0.0

    def __init__(self, world: Any, definition: defs.b2JointDef) -> None:
        self._world = world
        self._definition = defs.copy_of(definition)
        self.userData = definition.userData
        self._passed = self._settings()
        collide = bool(definition.collideConnected)
        fields = {"collide": collide, **self._layout(), **self._passed}
        try:
            description = _described(self._portable, **fields)
        except TypeError:  # such as for a NumPy array, which has no hash
            description = self._portable(**fields)
        self._joint: pp.Joint = world._world.create_joint(description, *self._ends())

    def _ends(self) -> tuple[Any, ...]:
        return self.bodyA._actor, self.bodyB._actor

    def _layout(self) -> dict[str, Any]:
        """The fields of our joint that never change."""
        anchors = self._definition.localAnchorA.tuple, self._definition.localAnchorB.tuple
        return {"local_anchors": anchors}

    def _settings(self) -> dict[str, Any]:
        return {}

    def _count_turns(self, angle: float) -> None:
        """Our joint starts within half a turn of 0, where Box2D's may start at any `angle`."""
        self._turns = math.tau * round((angle - self._joint.angle) / math.tau)
        if self._turns:
            self._pass_on()

    def _pass_on(self) -> None:
        settings = self._settings()
        changes = {name: new for name, new in settings.items() if new != self._passed[name]}
        if changes:
            self._joint.configure(**changes)
            self._passed = settings

    type = _reading("type")
    bodyA = _reading("bodyA")
    bodyB = _reading("bodyB")
    collideConnected = _reading("collideConnected")

    @property
    def anchorA(self) -> b2Vec2:
        return b2Vec2(self._joint.anchors[0])

    @property
    def anchorB(self) -> b2Vec2:
        return b2Vec2(self._joint.anchors[1])

    @property
    def active(self) -> bool:
        return bool(self.bodyA.active and self.bodyB.active)

    def _scale(self, inv_dt: float) -> float:
        return float(inv_dt * self._world._dt)

    def GetReactionForce(self, inv_dt: float) -> b2Vec2:
        return b2Vec2(self._joint.reaction_force) * self._scale(inv_dt)

    def GetReactionTorque(self, inv_dt: float) -> float:
        return self._joint.reaction_torque * self._scale(inv_dt)

    def _motor_effort(self, inv_dt: float) -> float:
        return self._joint.motor_effort * self._scale(inv_dt)

    def getAsType(self) -> Self:
        return self

    def ClearUserData(self) -> None:
        self.userData = None


class _Anchored(b2Joint):
    def GetLocalAnchorA(self) -> b2Vec2:
        return b2Vec2(self._definition.localAnchorA)

    def GetLocalAnchorB(self) -> b2Vec2:
        return b2Vec2(self._definition.localAnchorB)


class _WithReference(_Anchored):
    def _layout(self) -> dict[str, Any]:
        return super()._layout() | {"reference_angle": self.GetReferenceAngle()}

    def GetReferenceAngle(self) -> float:
        return float(self._definition.referenceAngle)


class _Sliding(_Anchored):
    def _layout(self) -> dict[str, Any]:
        return super()._layout() | {"local_axis": self._definition.localAxisA.tuple}

    def GetLocalAxisA(self) -> b2Vec2:
        return b2Vec2(self._joint.description.local_axis)  # type: ignore[union-attr]

    @property
    def translation(self) -> float:
        return self._joint.travel


class _Driven(b2Joint):
    motorEnabled = _setting("enableMotor", bool)
    motorSpeed = _setting("motorSpeed")

    @property
    def speed(self) -> float:
        return float(self.bodyB.angularVelocity - self.bodyA.angularVelocity)


class _Limited(_Driven, _WithReference):
    limitEnabled = _setting("enableLimit", bool)
    lowerLimit: Any
    upperLimit: Any

    def SetLimits(self, lower: float, upper: float) -> None:
        self.lowerLimit, self.upperLimit = lower, upper

    limits = property(
        lambda self: (self.lowerLimit, self.upperLimit), lambda self, both: self.SetLimits(*both)
    )

    def _drive(self, effort: float) -> dict[str, Any]:
        limits = None
        if self.limitEnabled:
            limits = self.lowerLimit - self._turns, self.upperLimit - self._turns
        return {"limits": limits, "motor": _motor(self._definition, effort)}


class b2RevoluteJoint(_Limited):
    _portable = pp.Revolute
    lowerLimit = _setting("lowerAngle")
    upperLimit = _setting("upperAngle")
    maxMotorTorque = _setting("maxMotorTorque")
    GetMotorTorque = b2Joint._motor_effort

    def __init__(self, world: Any, definition: defs.b2JointDef) -> None:
        super().__init__(world, definition)
        if abs(angle := self.angle) > 3:
            self._count_turns(angle)

    def _settings(self) -> dict[str, Any]:
        return self._drive(self.maxMotorTorque)

    def GetMaxMotorTorque(self) -> float:
        return float(self.maxMotorTorque)

    @property
    def angle(self) -> float:
        d = self._definition
        return float(d.bodyB.angle - d.bodyA.angle - d.referenceAngle)


class b2PrismaticJoint(_Limited, _Sliding):
    _portable = pp.Prismatic
    lowerLimit = _setting("lowerTranslation")
    upperLimit = _setting("upperTranslation")
    maxMotorForce = _setting("maxMotorForce")
    GetMotorForce = b2Joint._motor_effort

    def _settings(self) -> dict[str, Any]:
        return self._drive(self.maxMotorForce)

    @property
    def speed(self) -> float:
        return self._joint.speed

    def GetReactionForce(self, inv_dt: float) -> b2Vec2:
        push = self.bodyA.GetWorldVector(self.GetLocalAxisA()) * self._motor_effort(inv_dt)
        return super().GetReactionForce(inv_dt) + pair(push)


class b2WheelJoint(_Driven, _Sliding):
    _portable = pp.Wheel
    maxMotorTorque = _setting("maxMotorTorque")
    springFrequencyHz = _setting("frequencyHz")
    springDampingRatio = _setting("dampingRatio")
    GetMotorTorque = GetReactionTorque = b2Joint._motor_effort

    def _settings(self) -> dict[str, Any]:
        definition = self._definition
        return {"spring": _spring(definition), "motor": _motor(definition, self.maxMotorTorque)}


class _Springy(b2Joint):
    frequency = _setting("frequencyHz")
    dampingRatio = _setting("dampingRatio")

    def _settings(self) -> dict[str, Any]:
        return {"spring": _spring(self._definition) if self.frequency > 0 else None}


class b2WeldJoint(_Springy, _WithReference):
    _portable = pp.Weld
    GetFrequency, SetFrequency = _Springy.frequency.fget, _Springy.frequency.fset
    GetDampingRatio, SetDampingRatio = _Springy.dampingRatio.fget, _Springy.dampingRatio.fset


class b2DistanceJoint(_Springy, _Anchored):
    _portable = pp.Distance
    length = _setting("length")

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | {"length": self.length}


class b2MouseJoint(_Springy):
    _portable = pp.Mouse
    target = _setting("target", b2Vec2)
    maxForce = _setting("maxForce")

    def _ends(self) -> tuple[Any, ...]:
        return (self.bodyB._actor,)

    def _layout(self) -> dict[str, Any]:
        return {"anchor": self.target.tuple}

    def _settings(self) -> dict[str, Any]:
        spring = _spring(self._definition)
        return {"point": self.target.tuple, "spring": spring, "max_force": self.maxForce}


class b2RopeJoint(_Anchored):
    _portable = pp.Rope
    maxLength = _setting("maxLength")
    SetMaxLength = maxLength.fset

    @property
    def limitState(self) -> int:
        """Box2D's `e_atUpperLimit` if it is taut, and else `e_inactiveLimit`."""
        return 2 if math.dist(self.anchorA, self.anchorB) > self.maxLength - b2_linearSlop else 0

    def _settings(self) -> dict[str, Any]:
        return {"length": self.maxLength}


class b2PulleyJoint(b2Joint):
    _portable = pp.Pulley
    groundAnchorA = _vector_reading("groundAnchorA")
    groundAnchorB = _vector_reading("groundAnchorB")
    length1 = lengthA = _reading("lengthA")
    length2 = lengthB = _reading("lengthB")
    ratio = _reading("ratio")

    def _layout(self) -> dict[str, Any]:
        return super()._layout() | {
            "ground_anchors": (self.groundAnchorA.tuple, self.groundAnchorB.tuple),
            "ratio": self.ratio,
            "length": self.lengthA + self.ratio * self.lengthB,
        }

    def GetCurrentLengthA(self) -> float:
        return math.dist(self.anchorA, self.groundAnchorA)

    def GetCurrentLengthB(self) -> float:
        return math.dist(self.anchorB, self.groundAnchorB)


class b2GearJoint(b2Joint):
    _portable = pp.Gear
    ratio = _reading("ratio")

    def __init__(self, world: Any, definition: Any) -> None:
        definition = defs.copy_of(definition)
        definition.bodyA, definition.bodyB = definition.joint1.bodyB, definition.joint2.bodyB
        super().__init__(world, definition)

    def _ends(self) -> tuple[Any, ...]:
        return self.GetJoint1()._joint, self.GetJoint2()._joint

    def _layout(self) -> dict[str, Any]:
        return {"ratio": self.ratio}

    def GetJoint1(self) -> Any:
        return self._definition.joint1

    def GetJoint2(self) -> Any:
        return self._definition.joint2


class _Capped(b2Joint):
    maxForce = _setting("maxForce")
    maxTorque = _setting("maxTorque")

    def _settings(self) -> dict[str, Any]:
        return {"max_force": self.maxForce, "max_torque": self.maxTorque}


class b2FrictionJoint(_Capped, _Anchored):
    _portable = pp.FrictionJoint


class b2MotorJoint(_Capped):
    _portable = pp.MotorJoint
    linearOffset = _setting("linearOffset", b2Vec2)
    angularOffset = _setting("angularOffset")

    def __init__(self, world: Any, definition: defs.b2JointDef) -> None:
        super().__init__(world, definition)
        self._count_turns(self.bodyB.angle - self.bodyA.angle)

    def _layout(self) -> dict[str, Any]:
        return {"correction": self._definition.correctionFactor}

    def _settings(self) -> dict[str, Any]:
        goal = {"offset": self.linearOffset.tuple, "angle": self.angularOffset - self._turns}
        return super()._settings() | goal


JOINT_CLASSES: dict[type[defs.b2JointDef], type[b2Joint]] = {
    defs.b2RevoluteJointDef: b2RevoluteJoint,
    defs.b2PrismaticJointDef: b2PrismaticJoint,
    defs.b2DistanceJointDef: b2DistanceJoint,
    defs.b2PulleyJointDef: b2PulleyJoint,
    defs.b2MouseJointDef: b2MouseJoint,
    defs.b2GearJointDef: b2GearJoint,
    defs.b2WheelJointDef: b2WheelJoint,
    defs.b2WeldJointDef: b2WeldJoint,
    defs.b2FrictionJointDef: b2FrictionJoint,
    defs.b2RopeJointDef: b2RopeJoint,
    defs.b2MotorJointDef: b2MotorJoint,
}
