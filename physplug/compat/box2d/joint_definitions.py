"""The definitions of joints, with pybox2d's defaults and its world-space shortcuts."""

from __future__ import annotations

from typing import Any

from physplug.compat.box2d.gaps import Keywords
from physplug.compat.box2d.vectors import VectorField, b2Vec2


class b2JointDef(Keywords):
    type = 0
    bodyA: Any = None
    bodyB: Any = None
    collideConnected = False
    userData: Any = None

    def __init__(self, bodyA: Any = None, bodyB: Any = None, **values: Any) -> None:
        self.bodyA, self.bodyB = bodyA, bodyB
        self._fill(values)
        if bodyA and bodyB:
            self._complete(values)

    def _complete(self, given: dict[str, Any]) -> None:
        """Fill in what follows from the bodies, unless it was `given`."""

    def to_kwargs(self) -> dict[str, Any]:
        shortcuts = ("anchor", "anchorA", "anchorB", "axis")
        names = (name for name in dir(type(self)) if name[0] != "_" and name not in shortcuts)
        return {n: getattr(self, n) for n in names if not callable(getattr(type(self), n))}


class _Anchored(b2JointDef):
    localAnchorA = VectorField()
    localAnchorB = VectorField()


class _AtOnePoint(_Anchored):
    @property
    def anchor(self) -> Any:
        return self.bodyA.GetWorldPoint(self.localAnchorA)

    @anchor.setter
    def anchor(self, point: Any) -> None:
        self.localAnchorA = self.bodyA.GetLocalPoint(point)
        self.localAnchorB = self.bodyB.GetLocalPoint(point)

    def Initialize(self, bodyA: Any, bodyB: Any, anchor: Any, axis: Any = None) -> None:
        self.bodyA, self.bodyB, self.anchor = bodyA, bodyB, anchor
        if axis is not None:
            self._fill({"axis": axis})
        self._complete({})


class _WithReference(_AtOnePoint):
    referenceAngle = 0.0

    def _complete(self, given: dict[str, Any]) -> None:
        if "referenceAngle" not in given:
            self.referenceAngle = self.bodyB.angle - self.bodyA.angle


class _WithAxis(_AtOnePoint):
    localAxisA = VectorField((1.0, 0.0))

    @property
    def axis(self) -> Any:
        return self.bodyA.GetWorldVector(self.localAxisA)

    @axis.setter
    def axis(self, direction: Any) -> None:
        self.localAxisA = self.bodyA.GetLocalVector(direction)


class _BetweenTwoPoints(_Anchored):
    @property
    def anchorA(self) -> Any:
        return self.bodyA.GetWorldPoint(self.localAnchorA)

    @anchorA.setter
    def anchorA(self, point: Any) -> None:
        self.localAnchorA = self.bodyA.GetLocalPoint(point)
        self._measure()

    @property
    def anchorB(self) -> Any:
        return self.bodyB.GetWorldPoint(self.localAnchorB)

    @anchorB.setter
    def anchorB(self, point: Any) -> None:
        self.localAnchorB = self.bodyB.GetLocalPoint(point)
        self._measure()

    def _measure(self) -> None:
        """Take the lengths that follow from the anchors."""


class b2RevoluteJointDef(_WithReference):
    type = 1
    enableLimit = enableMotor = False
    lowerAngle = upperAngle = motorSpeed = maxMotorTorque = 0.0


class b2PrismaticJointDef(_WithReference, _WithAxis):
    type = 2
    enableLimit = enableMotor = False
    lowerTranslation = upperTranslation = motorSpeed = maxMotorForce = 0.0


class b2DistanceJointDef(_BetweenTwoPoints):
    type = 3
    length = 1.0
    frequencyHz = dampingRatio = 0.0

    def _measure(self) -> None:
        if self.bodyA and self.bodyB:
            self.length = (self.anchorB - self.anchorA).length

    def _complete(self, given: dict[str, Any]) -> None:
        if "localAnchorA" in given and "localAnchorB" in given and "length" not in given:
            self._measure()

    def Initialize(self, bodyA: Any, bodyB: Any, anchorA: Any, anchorB: Any) -> None:
        self.bodyA, self.bodyB, self.anchorA, self.anchorB = bodyA, bodyB, anchorA, anchorB


class b2PulleyJointDef(_BetweenTwoPoints):
    type = 4
    collideConnected = True
    localAnchorA = VectorField((-1.0, 0.0))
    localAnchorB = VectorField((1.0, 0.0))
    groundAnchorA = VectorField((-1.0, 1.0))
    groundAnchorB = VectorField((1.0, 1.0))
    lengthA = lengthB = 0.0
    ratio = 1.0

    def _measure(self) -> None:
        if self.bodyA and self.bodyB:
            self.lengthA = (self.anchorA - self.groundAnchorA).length
            self.lengthB = (self.anchorB - self.groundAnchorB).length

    def _complete(self, given: dict[str, Any]) -> None:
        if "anchorA" in given or "anchorB" in given:
            self._measure()
            self.lengthA = given.get("lengthA", self.lengthA)
            self.lengthB = given.get("lengthB", self.lengthB)

    def Initialize(
        self,
        bodyA: Any,
        bodyB: Any,
        groundAnchorA: Any,
        groundAnchorB: Any,
        anchorA: Any,
        anchorB: Any,
        ratio: float,
    ) -> None:
        self.bodyA, self.bodyB, self.ratio = bodyA, bodyB, ratio
        self.groundAnchorA, self.groundAnchorB = groundAnchorA, groundAnchorB
        self.anchorA, self.anchorB = anchorA, anchorB


class b2MouseJointDef(b2JointDef):
    type = 5
    target = VectorField()
    maxForce = 0.0
    frequencyHz = 5.0
    dampingRatio = 0.7


class b2GearJointDef(b2JointDef):
    type = 6
    joint1: Any = None
    joint2: Any = None
    ratio = 1.0


class b2WheelJointDef(_WithAxis):
    type = 7
    enableMotor = False
    motorSpeed = maxMotorTorque = 0.0
    frequencyHz = 2.0
    dampingRatio = 0.7


class b2WeldJointDef(_WithReference):
    type = 8
    frequencyHz = dampingRatio = 0.0


class b2FrictionJointDef(_AtOnePoint):
    type = 9
    maxForce = maxTorque = 0.0


class b2RopeJointDef(_BetweenTwoPoints):
    type = 10
    localAnchorA = VectorField((-1.0, 0.0))
    localAnchorB = VectorField((1.0, 0.0))
    maxLength = 0.0


class b2MotorJointDef(b2JointDef):
    type = 11
    linearOffset = VectorField()
    angularOffset = 0.0
    maxForce = maxTorque = 1.0
    correctionFactor = 0.3

    def _complete(self, given: dict[str, Any]) -> None:
        if not given:
            self.Initialize(self.bodyA, self.bodyB)

    def Initialize(self, bodyA: Any, bodyB: Any) -> None:
        self.bodyA, self.bodyB = bodyA, bodyB
        self.linearOffset = bodyA.GetLocalPoint(bodyB.position)
        self.angularOffset = bodyB.angle - bodyA.angle


def copy_of(definition: b2JointDef) -> Any:
    copy = object.__new__(type(definition))
    copy.__dict__ = values = definition.__dict__.copy()
    for name in [name for name, value in values.items() if type(value) is b2Vec2]:
        values[name] = values[name].copy()
    return copy
