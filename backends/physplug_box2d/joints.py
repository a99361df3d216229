"""Live joints: making their parts, changing them, and reading their loads."""

import math
from typing import Any

from physplug.plugin import InvalidValueError, JointLoad, JointSpec
from physplug_box2d.bodies import Body
from physplug_box2d.engine import LARGEST, b2, check_range
from physplug_box2d.joint_parts import Link, Part, parts_of

_LIMIT_FIELDS = {
    "revolute": ("lowerAngle", "upperAngle"),
    "prismatic": ("lowerTranslation", "upperTranslation"),
}
# Where a joint's setter is not named as its definition's field is. A capital marks a method.
_SETTERS = {
    ("revolute", "enableMotor"): "motorEnabled",
    ("revolute", "enableLimit"): "limitEnabled",
    ("prismatic", "enableMotor"): "motorEnabled",
    ("prismatic", "enableLimit"): "limitEnabled",
    ("wheel", "enableMotor"): "motorEnabled",
    ("wheel", "frequencyHz"): "springFrequencyHz",
    ("wheel", "dampingRatio"): "springDampingRatio",
    ("weld", "frequencyHz"): "SetFrequency",
    ("weld", "dampingRatio"): "SetDampingRatio",
    ("distance", "frequencyHz"): "frequency",
    ("mouse", "frequencyHz"): "frequency",
    ("rope", "maxLength"): "SetMaxLength",
}
# Twice the speeds below which Box2D lets a body sleep, since two bodies may share the motion.
_SLOW_TURN = 2.2 * b2.b2_angularSleepTolerance
_SLOW_TRAVEL = 2.2 * b2.b2_linearSleepTolerance


def _check(spec: JointSpec) -> None:
    check_range("an anchor", *spec.first_anchor, *spec.second_anchor)
    check_range("an anchor", *(x for anchor in spec.ground_anchors or () for x in anchor))
    check_range("a joint setting", spec.length, spec.target, spec.angle, spec.ratio)
    if abs(spec.ratio) < 1 / LARGEST:
        raise InvalidValueError(
            f"box2d works in single precision, and cannot take a ratio of {spec.ratio:g}."
        )


def create_part(world: Any, part: Part, first: Body, second: Body, collide: bool) -> Any:
    definition = getattr(b2, f"b2{part.kind.title()}JointDef")()
    definition.bodyA, definition.bodyB = first.native, second.native
    definition.collideConnected = collide
    fields = part.fixed | part.live
    if "limits" in fields:
        fields.update(zip(_LIMIT_FIELDS[part.kind], fields.pop("limits"), strict=True))
    for field, value in fields.items():
        setattr(definition, field, value)
    return world.CreateJoint(definition)


def _set(native: Any, kind: str, field: str, value: Any) -> None:
    name = _SETTERS.get((kind, field), field)
    if name[0].isupper():
        getattr(native, name)(value)
    else:
        setattr(native, name, value)


def _finite(number: float) -> float:
    # A joint that was never solved multiplies its zero impulse by uninitialised memory.
    return number if math.isfinite(number) else 0.0


class Joint:
    def __init__(self, spec: JointSpec, first: Body, second: Body) -> None:
        _check(spec)
        reference = second.native.angle - first.native.angle - spec.angle
        self.link = Link(spec, first, second, reference)
        self.bodies: tuple[Body, ...] = (first, second)
        """Those whose kind and mass decide on the parts."""
        self.parts: list[Part] = []
        self.natives: list[Any] = []

    def _plan(self) -> list[Part]:
        return parts_of(self.link)

    def _make(self, world: Any, part: Part) -> Any:
        spec, first, second, _ = self.link
        if part.kind != "mouse":
            return create_part(world, part, first, second, spec.collide)
        # A mouse joint grabs the point where its target starts.
        grabbed = second.native.GetWorldPoint(tuple(spec.second_anchor))
        start = part._replace(live=part.live | {"target": grabbed if grabbed.valid else (0, 0)})
        asleep = not second.native.awake
        native = create_part(world, start, first, second, spec.collide)
        native.target = part.live["target"]
        if asleep:
            second.native.awake = False
        return native

    def update(self, spec: JointSpec) -> None:
        """Take effect at `sync`. Until then the load stays that of the last step."""
        _check(spec)
        self.link = self.link._replace(spec=spec)

    def sync(self, world: Any) -> None:
        """Bring the engine's joints in line with the spec, keeping those that can be kept."""
        parts = self._plan()
        kept = 0
        for old, new, native in zip(self.parts, parts, self.natives, strict=False):
            if old.kind != new.kind or old.fixed != new.fixed:
                break
            for field, value in new.live.items():
                if value != old.live[field]:
                    _set(native, new.kind, field, value)
            kept += 1
        self.destroy(world, kept)
        self.natives += [self._make(world, part) for part in parts[kept:]]
        self.parts = parts

    def destroy(self, world: Any, kept: int = 0) -> None:
        while len(self.natives) > kept:
            native = self.natives.pop()
            world.DestroyJoint(native)
            del native.this  # Whoever still holds it gets an error, and not freed memory.

    def angle(self) -> float:
        _, first, second, reference = self.link
        return float(second.native.angle - first.native.angle - reference)

    def load(self, inverse_dt: float) -> JointLoad:
        x = y = torque = effort = 0.0
        for part, native in zip(self.parts, self.natives, strict=True):
            force = native.GetReactionForce(inverse_dt)
            if part.kind == "pulley":  # Box2D gives the first rope's tension, and as a push.
                force *= -self.link.spec.ratio
            x, y = x + _finite(force.x), y + _finite(force.y)
            if part.kind != "wheel":  # A wheel's reaction torque is its motor's.
                torque += _finite(native.GetReactionTorque(inverse_dt))
            if not part.live.get("enableMotor"):
                continue
            if part.kind == "prismatic":
                effort = native.GetMotorForce(inverse_dt)
                push = self.link.first.native.GetWorldVector(part.fixed["localAxisA"])
                x, y = x - effort * push.x, y - effort * push.y
            else:
                effort = native.GetMotorTorque(inverse_dt)
        return JointLoad((x, y), torque, effort)

    def has_slow_motor(self) -> bool:
        """Whether Box2D would take its turning for rest."""
        spec = self.link.spec
        slow = _SLOW_TRAVEL if spec.type == "prismatic" else _SLOW_TURN
        return spec.motor is not None and 0 < abs(spec.motor.speed) < slow

    def is_turning(self) -> bool:
        spec, first, second, _ = self.link
        if spec.motor is None or not (self.parts and self.parts[0].live.get("enableMotor")):
            return False
        if spec.type == "prismatic":
            speed = self.natives[0].speed
        else:
            speed = second.native.angularVelocity - first.native.angularVelocity
        return bool(speed / spec.motor.speed > 0.5)
