"""Joints, each put together from Chipmunk's constraints, called parts here."""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pymunk

from physplug.plugin import JointLoad, JointSpec, SpringSpec
from physplug.plugin.emulation.actuation import is_driven, needs_damper
from physplug_pymunk.bodies import Body, Pair, cross, dot, length
from physplug_pymunk.joints.constraints import Coupling, CustomConstraint, Term, Tether
from physplug_pymunk.joints.loads import ANGULAR, MeanImpulses
from physplug_pymunk.records import BodyField, Callbacks

_FAR = 1e6
"""Seen from this far away, distance is travel along a straight axis, to travel² / (2 _FAR).

Chipmunk's own groove joint leaks velocity across the groove when the anchor is off centre.
"""
CORRECTION = 0.2
"""The share of a joint's error that one sub-step removes."""
_LEAST_SLACK, _MOST_SLACK = 2e-4, 1e-2
_SLACK_DECAY = 2.0
_RIGID_ABOVE = 2.0
"""The radians of oscillation in a sub-step above which a spring is taken as rigid."""


class _Plan(NamedTuple):
    """A part as it should be."""

    role: str
    kind: type[pymunk.Constraint]
    settings: dict[str, Any]


_ARGUMENTS: dict[type[pymunk.Constraint], tuple[Any, ...]] = {
    pymunk.PivotJoint: ((0, 0), (0, 0)),
    pymunk.PinJoint: (),
    pymunk.SlideJoint: ((0, 0), (0, 0), 0, 0),
    pymunk.DampedSpring: ((0, 0), (0, 0), 0, 0, 0),
    pymunk.DampedRotarySpring: (0, 0, 0),
    pymunk.GearJoint: (0, 1),
    pymunk.SimpleMotor: (0,),
}


class Joint:
    def __init__(self, spec: JointSpec, first: Body, second: Body, geared: list[Joint]) -> None:
        self.spec, self.first, self.second, self.geared = spec, first, second, geared
        self.reference = second.angle - first.angle - spec.angle
        self.parts: dict[str, pymunk.Constraint] = {}
        self._plans: dict[str, _Plan] = {}
        self._gear_sum = self._geared_sum()[0] if geared else 0.0
        self._h = self._dt = 0.0
        self._slack = self._shift = 0j
        self.damper_effort = 0.0
        """The drive's share of what the damper gave, as a mean over the last step."""
        self._reference_turn = cmath.rect(1, self.reference) if math.isfinite(self.reference) else 1

    @property
    def angle(self) -> float:
        return self.second.angle - self.first.angle - self.reference

    @property
    def active(self) -> bool:
        """Chipmunk cannot solve a constraint that can move nothing."""
        a, b = self.first, self.second
        enabled = all(j.first.spec.enabled and j.second.spec.enabled for j in (self, *self.geared))
        return enabled and (a.dynamic or b.dynamic)

    def update(self, space: pymunk.Space, callbacks: Callbacks, h: float, dt: float) -> bool:
        """Fit the parts to the spec and the bodies. Returns whether any came or went."""
        before = dict(self.parts)
        self._h, self._dt, self._shift = h, dt, self._best_shift()
        plans = {plan.role: plan for plan in self._plan()} if self.active else {}
        for role, old in self._plans.items():
            if role not in plans or plans[role].kind is not old.kind:
                space._remove_constraint(self.parts.pop(role))
        for role, plan in plans.items():
            known = self._plans[role].settings if role in self.parts else {}
            if role not in self.parts:
                self.parts[role] = self._create(plan.kind, callbacks)
                self.parts[role].collide_bodies = self.spec.collide
                space._add_constraint(self.parts[role])
            for name, value in plan.settings.items():
                if known.get(name) != value:
                    setattr(self.parts[role], name, value)
        self._plans = plans
        return self.parts != before

    def rigid_parts(self) -> Iterator[pymunk.Constraint]:
        for role, plan in self._plans.items():
            if "error_bias" in plan.settings and role not in ("motor", "stop"):
                yield self.parts[role]

    @property
    def position(self) -> float:
        return self._coordinate()[0]

    @property
    def speed(self) -> float:
        spec, a, b = self.spec, self.first, self.second
        if spec.type != "prismatic":
            return b.record[BodyField.SPIN] - a.record[BodyField.SPIN]  # type: ignore[no-any-return]
        point = b.world_point(spec.second_anchor)
        return dot(b.velocity_at(point) - a.velocity_at(point), a.turned(spec.axis))

    def play(self) -> tuple[float, float]:
        """The middle between its stops, and how far they are from there."""
        if self.spec.limits is None:
            return 0.0, self.spec.length
        lower, upper = (min(max(limit, -_FAR / 4), _FAR / 4) for limit in self.spec.limits)
        return (lower + upper) / 2, (upper - lower) / 2

    def allow_gap(self) -> bool:
        """Move the first anchor over a small gap, to be closed slowly. Returns whether it moved.

        Chipmunk closes gaps by adding velocity: millimetres in each link whip a taut chain.
        """
        spec, first, was = self.spec, self.first, self._slack
        gap = self.second.world_point(spec.second_anchor) - first.world_point(spec.first_anchor)
        if spec.type == "distance" and not spec.spring and gap:
            gap *= 1 - spec.length / length(gap)
        elif spec.type not in ("revolute", "weld"):
            return False
        small = _LEAST_SLACK < length(gap) < _MOST_SLACK
        self._slack = gap * first.rotation.conjugate() if small else 0j
        return self._slack != was

    def swing_speed(self) -> float:
        """The anchors' relative speed across the line between them."""
        start = self.first.world_point(self.spec.first_anchor)
        end = self.second.world_point(self.spec.second_anchor)
        velocity = self.second.velocity_at(end) - self.first.velocity_at(start)
        return cross(end - start, velocity) / (length(end - start) or 1.0)

    def take_up_slack(self, dt: float) -> bool:
        """Returns whether any is left."""
        self._slack *= math.exp(-_SLACK_DECAY * dt)
        if abs(self._slack) < _LEAST_SLACK:
            self._slack = 0j
        return bool(self._slack)

    def dismantle(self, space: pymunk.Space) -> None:
        for part in self.parts.values():
            space._remove_constraint(part)
        self.parts, self._plans = {}, {}

    def _create(self, kind: Any, callbacks: Callbacks) -> pymunk.Constraint:
        a, b = self.first, self.second
        if kind is Tether:
            return Tether(a, b, callbacks, self.spec)
        if kind is Coupling:
            measure = self._gear_error if self.geared else self._pulley_error
            return Coupling(a, b, callbacks, measure, CORRECTION / self._h)
        return kind(a.native, b.native, *_ARGUMENTS[kind])  # type: ignore[no-any-return]

    def _plan(self) -> Iterator[_Plan]:
        turns = self.first.inverse_inertia + self.second.inverse_inertia > 0
        for plan in _PLANNERS[self.spec.type](self):
            # Between two bodies that cannot turn, an angular constraint gives NaN.
            if turns or plan.kind not in ANGULAR:
                yield plan

    def _anchors(self) -> dict[str, Any]:
        first = complex(*self.spec.first_anchor) + self._slack
        second = complex(*self.spec.second_anchor) + self._shift
        if self._shift:
            first += self._shift * self._reference_turn
        return {"anchor_a": (first.real, first.imag), "anchor_b": (second.real, second.imag)}

    def _best_shift(self) -> complex:
        """With the angle locked, any point will do for an anchor. This is the way to the best.

        At the bodies' centres, weighted by inverse inertia, a push leaves the angle alone, so
        the parts do not undo each other's work. The result is in the second body's frame.
        """
        spec, a, b = self.spec, self.first, self.second
        total = a.inverse_inertia + b.inverse_inertia
        if not (total and (spec.type == "prismatic" or (spec.type == "weld" and not spec.spring))):
            return 0j
        to_first = (complex(*a.spec.center) - complex(*spec.first_anchor)) / self._reference_turn
        to_second = complex(*b.spec.center) - complex(*spec.second_anchor)
        return (to_first * a.inverse_inertia + to_second * b.inverse_inertia) / total

    def _firm(self, role: str, kind: type[pymunk.Constraint], **settings: Any) -> _Plan:
        # The error left after a second. Any less would round to 0, which means all at once.
        left = max((1 - CORRECTION) ** (1 / self._h), 1e-300)
        return _Plan(role, kind, {"error_bias": left, **settings})

    def _far_anchors(self, direction: Pair) -> dict[str, Any]:
        anchors = self._anchors()
        x, y = anchors["anchor_a"]
        return anchors | {"anchor_a": (x - _FAR * direction[0], y - _FAR * direction[1])}

    def _spring(self, spring: SpringSpec, inverse_mass: float) -> dict[str, float] | None:
        """Chipmunk's settings, or None where the spring is too stiff to tell from rigid.

        Its stiffness is explicit, and a damping c acts as an implicit (exp(c h / m) - 1) m / h.
        An implicit damping of h k more is implicit Euler; a stiff spring needs it to be stable.
        """
        h, stiffness = self._h, spring.stiffness
        if math.tau * spring.frequency * h > _RIGID_ABOVE:
            return None
        damping = spring.damping + h * stiffness * min(h * h * stiffness * inverse_mass, 1.0)
        if h * inverse_mass:
            damping = math.log1p(damping * h * inverse_mass) / (h * inverse_mass)
        return {"stiffness": stiffness, "damping": damping}

    def _hold_angle(self, role: str, angle: float, spring: SpringSpec | None = None) -> _Plan:
        inverse_inertia = self.first.inverse_inertia + self.second.inverse_inertia
        phase = self.reference + angle
        if spring and (soft := self._spring(spring, inverse_inertia)):
            return _Plan(role, pymunk.DampedRotarySpring, {"rest_angle": -phase, **soft})
        return self._firm(role, pymunk.GearJoint, phase=phase)

    def _hold_distance(
        self, role: str, anchors: dict[str, Any], distance: float, spring: SpringSpec | None = None
    ) -> _Plan:
        if spring:
            a, b = self.first, self.second
            start, end = a.world_point(anchors["anchor_a"]), b.world_point(anchors["anchor_b"])
            axis = (end - start) / (length(end - start) or 1.0)
            inverse_mass = a.inverse_mass_along(axis, end) + b.inverse_mass_along(axis, end)
            if soft := self._spring(spring, inverse_mass):
                return _Plan(
                    role, pymunk.DampedSpring, {**anchors, "rest_length": distance, **soft}
                )
        if distance == 0:
            return self._firm(role, pymunk.PivotJoint, **anchors)
        return self._firm(role, pymunk.PinJoint, **anchors, distance=distance)

    def _turning_motor(self) -> Iterator[_Plan]:
        if motor := self.spec.motor:
            settings = {"rate": -motor.speed, "max_force": motor.max_effort}
            yield _Plan("motor", pymunk.SimpleMotor, settings)

    def _actuation(
        self,
        motor: type[pymunk.Constraint],
        damper: type[pymunk.Constraint],
        anchors: dict[str, Any],
        still: dict[str, Any],
    ) -> Iterator[_Plan]:
        """`Actuator` sets the last two."""
        if self.spec.friction:
            yield _Plan("friction", motor, anchors | still | {"max_force": self.spec.friction})
        if is_driven(self.spec):
            yield _Plan("drive", motor, anchors)
        if needs_damper(self.spec):
            yield _Plan("damper", damper, anchors)

    def _angular_stop(self) -> Iterator[_Plan]:
        if self.first.inverse_inertia + self.second.inverse_inertia:
            yield _stop({}, -1.0)

    def _revolute(self) -> Iterator[_Plan]:
        spec = self.spec
        if spec.spring:
            yield self._hold_angle("spring", spec.target, spec.spring)
        yield from self._turning_motor()
        yield from self._actuation(pymunk.SimpleMotor, pymunk.DampedRotarySpring, {}, {})
        if spec.limits and spec.limits[0] == spec.limits[1]:
            yield self._hold_angle("limit", spec.limits[0])
        elif spec.limits:
            yield from self._angular_stop()
        yield self._firm("point", pymunk.PivotJoint, **self._anchors())

    def _slider(self) -> Iterator[_Plan]:
        spec = self.spec
        along = self._far_anchors(spec.axis)
        if spec.spring or spec.type == "wheel":
            yield self._hold_distance("spring", along, _FAR + spec.target, spec.spring)
        if spec.type == "wheel":
            yield from self._turning_motor()
        elif motor := spec.motor:
            # It chases a distance that it never reaches, at a capped speed.
            chase = {"distance": _FAR + math.copysign(_FAR / 2, motor.speed), "error_bias": 0.0}
            caps = {"max_bias": abs(motor.speed), "max_force": motor.max_effort}
            yield _Plan("motor", pymunk.PinJoint, along | chase | caps)
        yield from self._actuation(pymunk.PinJoint, pymunk.DampedSpring, along, {"max_bias": 0.0})
        if spec.limits and spec.limits[0] == spec.limits[1]:
            yield self._hold_distance("limit", along, _FAR + spec.limits[0])
        elif spec.limits:
            yield _stop(along, _FAR + self.play()[0])
        yield self._hold_distance("point", self._far_anchors((-spec.axis[1], spec.axis[0])), _FAR)
        if spec.type == "prismatic":
            yield self._hold_angle("angle", 0.0)

    def _weld(self) -> Iterator[_Plan]:
        yield self._hold_angle("angle", 0.0, self.spec.spring)
        yield self._firm("point", pymunk.PivotJoint, **self._anchors())

    def _distance(self) -> Iterator[_Plan]:
        yield self._hold_distance("point", self._anchors(), self.spec.length, self.spec.spring)

    def _rope(self) -> Iterator[_Plan]:
        if self.spec.length == 0:
            yield self._firm("point", pymunk.PivotJoint, **self._anchors())
        else:
            yield _stop(self._anchors(), 0.0)

    def _friction(self) -> Iterator[_Plan]:
        spec = self.spec
        yield _Plan("angle", pymunk.SimpleMotor, {"max_force": spec.max_torque})
        caps = {"max_bias": 0.0, "max_force": spec.max_force}
        yield _Plan("point", pymunk.PivotJoint, self._anchors() | caps)

    def _motor(self) -> Iterator[_Plan]:
        spec = self.spec
        left = {"error_bias": (1 - min(spec.correction, 1.0)) ** (1 / self._dt)}
        angular = {"phase": self.reference + spec.target, "max_force": spec.max_torque}
        yield _Plan("angle", pymunk.GearJoint, left | angular)
        linear = self._anchors() | {"max_force": spec.max_force}
        yield _Plan("point", pymunk.PivotJoint, left | linear)

    def _mouse(self) -> Iterator[_Plan]:
        spec = self.spec
        if spec.spring:
            yield _Plan("point", Tether, {"spec": spec})
        else:
            yield self._firm(
                "point", pymunk.PivotJoint, **self._anchors(), max_force=spec.max_force
            )

    def _exclusion(self) -> Iterator[_Plan]:
        yield _Plan("point", pymunk.PivotJoint, {"max_force": 0.0})

    def _coupling(self) -> Iterator[_Plan]:
        yield _Plan("point", Coupling, {})

    def _pulley_error(self) -> tuple[float, list[Term]]:
        spec = self.spec
        assert spec.ground_anchors is not None
        ends = [(self.first, spec.first_anchor, 1.0), (self.second, spec.second_anchor, spec.ratio)]
        error, terms = -spec.length, []
        for (body, anchor, share), wheel in zip(ends, spec.ground_anchors, strict=True):
            point = body.world_point(anchor)
            rope = point - complex(*wheel)
            gradient = rope * (share / (length(rope) or 1.0))
            error += share * length(rope)
            terms.append((body, gradient, cross(point - body.center, gradient)))
        return error, terms

    def _gear_error(self) -> tuple[float, list[Term]]:
        total, terms = self._geared_sum()
        return total - self._gear_sum, terms

    def _geared_sum(self) -> tuple[float, list[Term]]:
        (first, terms), (second, more) = (joint._coordinate() for joint in self.geared)
        ratio = self.spec.ratio
        scaled = [(body, linear * ratio, angular * ratio) for body, linear, angular in more]
        return first + ratio * second, terms + scaled

    def _coordinate(self) -> tuple[float, list[Term]]:
        a, b, spec = self.first, self.second, self.spec
        if spec.type != "prismatic":
            return self.angle, [(a, 0j, -1.0), (b, 0j, 1.0)]
        axis, point = a.turned(spec.axis), b.world_point(spec.second_anchor)
        levers = cross(point - a.center, axis), cross(point - b.center, axis)
        travel = dot(point - a.world_point(spec.first_anchor), axis)
        return travel, [(a, -axis, -levers[0]), (b, axis, levers[1])]

    def load(self, h: float, means: MeanImpulses) -> JointLoad:
        body = self.second
        force, torque, effort = 0j, 0.0, 0.0
        for role, part in self.parts.items():
            if isinstance(part, CustomConstraint):
                linear, angular = part.mean_impulse
                arm = body.center - body.world_point(self.spec.second_anchor)
            else:
                linear, angular, size = means.of(part)
                arm = self._shift * body.rotation
                if role == "stop" and self.spec.type == "revolute":
                    linear, angular = 0j, math.copysign(size, linear.real)
                elif role in ("motor", "drive"):
                    effort, linear, angular = effort + size, 0j, 0.0
                elif role == "damper":
                    share = self.damper_effort * h
                    effort += share
                    if self.spec.type == "prismatic":
                        linear -= self.first.turned(self.spec.axis) * share
                    else:
                        angular -= share
            force, torque = force + linear, torque + angular + cross(arm, linear)
        return JointLoad((force.real / h, force.imag / h), torque / h, effort / h)


def _stop(anchors: dict[str, Any], middle: float) -> _Plan:
    """A part that is engaged on either side of `middle`, for `Stops` to steer."""
    settings = {"min": middle, "max": middle, "error_bias": 0.0}
    return _Plan("stop", pymunk.SlideJoint, anchors | settings)


_PLANNERS: dict[str, Callable[[Joint], Iterator[_Plan]]] = {
    "revolute": Joint._revolute,
    "prismatic": Joint._slider,
    "wheel": Joint._slider,
    "weld": Joint._weld,
    "distance": Joint._distance,
    "rope": Joint._rope,
    "pulley": Joint._coupling,
    "gear": Joint._coupling,
    "friction": Joint._friction,
    "motor": Joint._motor,
    "mouse": Joint._mouse,
    "exclusion": Joint._exclusion,
}
