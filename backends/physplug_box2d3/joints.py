"""A joint: the engine's joints that make it up, its angle and its load."""

from __future__ import annotations

import cmath
import math
from typing import Any

import pyb2d3 as b2

from physplug.plugin import InvalidValueError, JointLoad, JointSpec
from physplug_box2d3.bodies import Body, Roster
from physplug_box2d3.joint_parts import (
    LINK,
    Part,
    Stance,
    grounded_part,
    mouse_part,
    parts_of,
    resisting_parts,
)

NO_LOAD: JointLoad = JointLoad((0.0, 0.0), 0.0, 0.0)

_DRIFT = 1.0
"""How far the angle may get from what Box2D takes for 0, before that is moved."""
_FARTHEST_REST = 2.0
_LONGEST_ROD = 1e5


def check_joint(spec: JointSpec) -> None:
    if spec.type == "distance" and spec.length > _LONGEST_ROD:
        raise InvalidValueError(
            f"box2d3 takes a distance joint of up to {_LONGEST_ROD:g} m, not {spec.length:g} m."
        )


class Joint:
    def __init__(
        self, index: int, spec: JointSpec, first: Body, second: Body, roster: Roster
    ) -> None:
        self.index = index
        self.spec, self.first, self.second, self._roster = spec, first, second, roster
        self._zero = roster.angle(second) - roster.angle(first) - spec.angle
        self._stance = Stance(self._zero, spec.angle, spec.angle)
        self._parts: list[Part] = []
        self.natives: list[Any] = []
        self._winding = 0.0
        """The torque of the part of a spring's twist that Box2D does not see."""

    def angle(self) -> float:
        return self._roster.angle(self.second) - self._roster.angle(self.first) - self._zero

    @property
    def last_angle(self) -> float:
        """When the last step ended. Its bodies may be gone."""
        return self._roster.counted(self.second) - self._roster.counted(self.first) - self._zero

    def sleeps(self) -> bool:
        return self.first.sleeping() or self.second.sleeping()

    def as_it_stands(self) -> tuple[JointSpec, JointLoad] | None:
        """With the load of the last sub-step."""
        return (self.spec, self.load()) if self.natives else None

    def anchors(self) -> tuple[complex, complex]:
        (a, turn_a), (b, turn_b) = self.first.frame(), self.second.frame()
        spec = self.spec
        return a + turn_a * complex(*spec.first_anchor), b + turn_b * complex(*spec.second_anchor)

    @property
    def acts(self) -> bool:
        first, second = self.first, self.second
        return first.spec.enabled and second.spec.enabled and (first.pushable or second.pushable)

    @property
    def coupled(self) -> bool:
        """Whether Box2D has no such joint. Its motor joint acts at both bodies' origins."""
        if self.spec.type in ("friction", "motor"):
            return self.first.spec.kind != "static" or any(self.spec.second_anchor)
        return self.spec.type in ("pulley", "gear")

    @property
    def needs_tending(self) -> bool:
        spec = self.spec
        if spec.type in ("revolute", "weld"):
            return spec.spring is not None or self._has_wide_limits()
        return spec.type == "rope" or (spec.type == "motor" and not self.coupled)

    def creep(self, extent: float) -> float:
        """The speed that the motor gives a body of this size."""
        motor = self.spec.motor
        if not (motor and motor.speed and motor.max_effort):
            return math.inf
        return abs(motor.speed) * (1.0 if self.spec.type == "prismatic" else extent)

    def fit(self, world: Any, substeps: int) -> None:
        """Make the engine's joints what the spec asks for, keeping those that can be changed."""
        self._stance = self._stance_now()
        wanted = self._wanted(substeps) if self.acts else []
        old = dict(enumerate(zip(self._parts, self.natives, strict=True)))
        self._parts, self.natives = wanted, []
        for i, part in enumerate(wanted):
            kept = i in old and old[i][0]._replace(live=part.live) == part
            before, native = old.pop(i) if kept else (None, self._create(world, part))
            for name, value in part.live.items():
                if before is None or before.live.get(name) != value:
                    setattr(native, name, value)
            self.natives.append(native)
        for _, native in old.values():
            native.destroy()

    def dismantle(self) -> None:
        for native in self.natives:
            native.destroy()
        self.forget_parts()

    def forget_parts(self) -> None:
        self._parts, self.natives, self._winding = [], [], 0.0

    def tend(self, world: Any, substeps: int) -> None:
        """Before each of the engine's steps."""
        spec = self.spec
        if not (self.natives and (self.first.native.awake or self.second.native.awake)):
            return
        if spec.type == "rope":
            if self._parts[0].kind == "distance":
                # Box2D's rope also keeps its ends 5 mm apart, which would stop a body in passing.
                rope = self.natives[0]
                rope.limit_enabled = rope.current_length > spec.length / 2
            return
        if self._stance_now() != self._stance:
            self.fit(world, substeps)
        twist = self._target() - self._stance.rest
        self._winding = spec.spring.stiffness * twist if spec.spring else 0.0
        if self._winding:
            self.first.native.apply_torque(-self._winding, False)
            self.second.native.apply_torque(self._winding, False)

    def load(self) -> JointLoad:
        force, torque, effort = 0j, self._winding, 0.0
        for part, native in zip(self._parts, self.natives, strict=True):
            vector = native.get_constraint_force()
            pull, twist = complex(vector.x, vector.y), native.get_constraint_torque()
            driven = part.live.get("motor_enabled") and not part.brakes
            if driven and part.kind == "prismatic":
                axis = self.first.frame()[1] * complex(*self.spec.axis)
                effort = (pull * axis.conjugate()).real
                pull -= effort * axis
            elif driven:
                effort = native.motor_torque
                twist -= effort
            force, torque = force + pull, torque + twist
        return JointLoad((force.real, force.imag), torque, effort)

    def _has_wide_limits(self) -> bool:
        limits = self.spec.limits
        return limits is not None and limits[1] - limits[0] > 4.0

    def _target(self) -> float:
        return 0.0 if self.spec.type == "weld" else self.spec.target

    def _stance_now(self) -> Stance:
        spec, (_, center, rest) = self.spec, self._stance
        if spec.type not in ("revolute", "weld", "motor"):
            return self._stance
        angle, target = self.angle(), self._target()
        if not math.isfinite(angle):
            return self._stance
        if spec.limits and not self._has_wide_limits():
            middle = sum(spec.limits) / 2
            center = middle if abs(angle - middle) < 2.5 else angle
        elif abs(angle - center) > _DRIFT:
            center = angle
        if abs(angle - target) < _FARTHEST_REST:
            rest = target
        elif spec.type == "motor":
            rest = angle + math.copysign(_FARTHEST_REST, target - angle)
        elif abs(angle - rest) > _DRIFT:
            rest = angle
        return Stance(self._zero, center, rest)

    def _wanted(self, substeps: int) -> list[Part]:
        spec = self.spec
        if self.coupled:
            return [LINK]
        if spec.type == "mouse":
            return [mouse_part(spec)]
        if spec.type in ("friction", "motor"):
            correction = spec.correction / substeps
            return [grounded_part(spec, self._stance, self.first.frame()[1], correction)]
        parts = parts_of(spec, self._stance)
        if spec.friction or spec.damping:
            parts += resisting_parts(spec, self._zero, self._inverse_mass())
        return parts

    def _inverse_mass(self) -> float:
        """Of a revolute or prismatic joint."""
        (mass_a, inertia_a), (mass_b, inertia_b) = (
            b.inverse_masses() for b in (self.first, self.second)
        )
        if self.spec.type != "prismatic":
            return inertia_a + inertia_b
        spec, axis = self.spec, complex(*self.spec.axis)
        arm_a = (complex(*spec.first_anchor) - complex(*self.first.spec.center)) / axis
        arm_b = (complex(*spec.second_anchor) - complex(*self.second.spec.center)) / axis
        arm_b *= cmath.rect(1, self._zero)
        return mass_a + mass_b + inertia_a * arm_a.imag**2 + inertia_b * arm_b.imag**2

    def _create(self, world: Any, part: Part) -> Any:
        settings = getattr(b2, f"{part.kind}_joint_def")(**part.fixed)
        settings.body_a, settings.body_b = self.first.native, self.second.native
        settings.collide_connected = self.spec.collide
        if part.kind == "mouse":  # it grabs the point that is under its first target
            grabbed = self.anchors()[1]
            settings.target = grabbed.real, grabbed.imag
        return getattr(world, f"_create_{part.kind}_joint")(settings)
