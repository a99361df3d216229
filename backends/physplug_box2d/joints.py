"""Live joints: making their parts, changing them, and reading their loads."""

import math
from typing import Any

from physplug.plugin import InvalidValueError, JointLoad, JointSpec
from physplug.plugin.emulation.actuation import Rows, steady_speed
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


def set_field(native: Any, kind: str, field: str, value: Any) -> None:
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
        self.by_role: dict[str, Any] = {}
        self.rows = Rows()
        self.dampers_effort = 0.0
        """The drive's share of what the damper gave in the last sub-step."""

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
            if (old.kind, old.fixed, old.role) != (new.kind, new.fixed, new.role):
                break
            for field, value in new.live.items():
                if value != old.live[field]:
                    set_field(native, new.kind, field, value)
            kept += 1
        self.destroy(world, kept)
        self.natives += [self._make(world, part) for part in parts[kept:]]
        self.parts = parts
        self.by_role = {part.role: each for part, each in zip(parts, self.natives, strict=True)}

    def destroy(self, world: Any, kept: int = 0) -> None:
        while len(self.natives) > kept:
            native = self.natives.pop()
            world.DestroyJoint(native)
            del native.this  # Whoever still holds it gets an error, and not freed memory.

    @property
    def awake(self) -> bool:
        return any(body.dynamic and body.native.awake for body in self.bodies)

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
            given = self.dampers_effort if part.role == "damper" else 0.0
            if part.live.get("enableMotor") and part.kind == "prismatic":
                given = 0.0 if part.role == "friction" else native.GetMotorForce(inverse_dt)
            elif part.live.get("enableMotor"):
                given = native.GetMotorTorque(inverse_dt)
                torque += given  # Box2D leaves it out
                given = 0.0 if part.role == "friction" else given
            effort += given
        if self.link.spec.type != "prismatic":
            return JointLoad((x, y), torque - effort, effort)
        axis = self.link.first.native.GetWorldVector(tuple(self.link.spec.axis))
        return JointLoad((x - effort * axis.x, y - effort * axis.y), torque, effort)

    def speed(self) -> float:
        spec, first, second, _ = self.link
        if spec.type == "prismatic":
            return float(self.natives[0].speed)
        return float(second.native.angularVelocity - first.native.angularVelocity)

    def has_slow_motor(self) -> bool:
        """Whether Box2D would take its turning for rest."""
        spec = self.link.spec
        return (
            0 < abs(steady_speed(spec)) < (_SLOW_TRAVEL if spec.type == "prismatic" else _SLOW_TURN)
        )

    def is_turning(self) -> bool:
        driven = any(part.live.get("enableMotor") for part in self.parts)
        return driven and self.speed() / steady_speed(self.link.spec) > 0.5
