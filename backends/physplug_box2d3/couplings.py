"""The joints that Box2D 3 lacks, solved between its sub-steps as it solves its own.

Each row holds J v = 0 by an impulse λ along J. The last λ is applied before the engine's sub-step,
so that contacts and joints feel it, and is corrected by -J v / (J M⁻¹ Jᵀ) afterwards. A pulley's or
gear's error is closed by moving the bodies: fed into λ, it would ring against a braked wheel.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from physplug.plugin import JointLoad
from physplug_box2d3.bodies import Body
from physplug_box2d3.joints import Joint

_SHARE = 0.5
"""Of a rigid row's error, closed in a step."""
_NOTICED, _LONGEST_MOVE = 1e-4, 0.2

Term = tuple[Body, complex, float]
"""What a body's velocity and its spin add to J v."""


class Row(NamedTuple):
    terms: list[Term]
    error: float

    def speed(self) -> float:
        total = 0.0
        for body, linear, angular in self.terms:
            (x, y), spin = body.velocity()
            total += linear.real * x + linear.imag * y + angular * spin
        return total

    def response_to(self, other: "Row") -> float:
        total = 0.0
        for body, linear, angular in self.terms:
            mass, inertia = body.inverse_masses()
            for peer, push, twist in other.terms:
                if peer is body:
                    total += mass * (linear.conjugate() * push).real + inertia * angular * twist
        return total

    def push(self, impulse: float) -> None:
        for body, linear, angular in self.terms:
            if body.pushable:
                vector = linear.real * impulse, linear.imag * impulse
                body.native.apply_linear_impulse_to_center(vector, False)
                body.native.apply_angular_impulse(angular * impulse, False)

    def correction(self, closing: float) -> float:
        response = self.response_to(self)
        return -(self.speed() + closing) / response if response > 0 else 0.0


class Coupling:
    """A joint's rows, and the force along each."""

    def __init__(self, joint: Joint, geared: list[Joint]) -> None:
        self._joint, self._geared = joint, geared
        self._rows: list[Row] = []
        self._forces = [0.0] * (1 if joint.spec.type in ("pulley", "gear") else 3)
        self._start = self._gear().error if geared else 0.0

    @property
    def awake(self) -> bool:
        joint = self._joint
        if not joint.acts or not all(each.first.spec.enabled for each in self._geared):
            return False
        return any(body.pushable and body.native.awake for body in (joint.first, joint.second))

    def warm_start(self, substep: float) -> None:
        self._rows = self._rows_now()
        for row, force in zip(self._rows, self._forces, strict=True):
            row.push(force * substep)

    def solve(self, substep: float, step: float) -> None:
        rows = self._rows = self._rows_now()
        spec, old = self._joint.spec, self._forces
        if len(rows) == 1:
            self._set(0, old[0] + rows[0].correction(0.0) / substep, substep)
            return
        rate, (x, y, turn) = spec.correction / step, rows
        torque = old[2] + turn.correction(rate * turn.error) / substep
        self._set(2, _clamped(torque, spec.max_torque), substep)
        xx, xy, yy = x.response_to(x), x.response_to(y), y.response_to(y)
        u, v = (-(row.speed() + rate * row.error) / substep for row in (x, y))
        if (determinant := xx * yy - xy * xy) > 0:
            force = (
                complex(old[0], old[1]) + complex(yy * u - xy * v, xx * v - xy * u) / determinant
            )
            if (size := math.hypot(force.real, force.imag)) > spec.max_force:
                force *= spec.max_force / size
            self._set(0, force.real, substep)
            self._set(1, force.imag, substep)

    def impulses(self, substep: float) -> Iterator[Term]:
        """What it gave each body in the last sub-step."""
        for row, force in zip(self._rows, self._forces, strict=True):
            for body, linear, angular in row.terms:
                yield body, linear * force * substep, angular * force * substep

    def close(self) -> None:
        """After a step."""
        row, *others = self._rows
        if others or not (abs(row.error) > _NOTICED and (response := row.response_to(row)) > 0):
            return
        push = -_clamped(_SHARE * row.error, _LONGEST_MOVE) / response
        for body, linear, angular in row.terms:
            if body.pushable:
                mass, inertia = body.inverse_masses()
                body.shift(linear * push * mass, angular * push * inertia)

    def load(self) -> JointLoad:
        second, force, torque = self._joint.second, 0j, 0.0
        for row, size in zip(self._rows, self._forces, strict=False):
            for body, linear, angular in row.terms:
                if body is second:
                    force, torque = force + linear * size, torque + angular * size
        torque -= _cross(second.arm_to(self._joint.anchors()[1]), force)
        return JointLoad((force.real, force.imag), torque, 0.0)

    def _set(self, index: int, force: float, substep: float) -> None:
        self._rows[index].push((force - self._forces[index]) * substep)
        self._forces[index] = force

    def _rows_now(self) -> list[Row]:
        joint = self._joint
        if self._geared:
            row = self._gear()
            return [Row(row.terms, row.error - self._start)]
        if joint.spec.type == "pulley":
            return [self._pulley()]
        a, b = joint.anchors()
        x, y = (
            Row([_at(joint.first, a, -axis), _at(joint.second, b, axis)], ((b - a) / axis).real)
            for axis in (1 + 0j, 1j)
        )
        turn = _hinge(joint)
        return [x, y, Row(turn.terms, turn.error - joint.spec.target)]

    def _pulley(self) -> Row:
        joint, terms = self._joint, []
        spec, error = joint.spec, -joint.spec.length
        ends = (joint.first, joint.second), joint.anchors(), spec.ground_anchors or ()
        for body, anchor, ground, ratio in zip(*ends, (1.0, spec.ratio), strict=True):
            rope = anchor - complex(*ground)
            length = math.hypot(rope.real, rope.imag)
            terms.append(_at(body, anchor, ratio * rope / length if length > 1e-4 else 0j))
            error += ratio * length
        return Row(terms, error)

    def _gear(self) -> Row:
        a, b = (_hinge(j) if j.spec.type == "revolute" else _slider(j) for j in self._geared)
        ratio = self._joint.spec.ratio
        scaled = [(body, ratio * linear, ratio * angular) for body, linear, angular in b.terms]
        return Row(a.terms + scaled, a.error + ratio * b.error)


def _hinge(joint: Joint) -> Row:
    return Row([(joint.first, 0j, -1.0), (joint.second, 0j, 1.0)], joint.angle())


def _slider(joint: Joint) -> Row:
    (a, b), axis = joint.anchors(), joint.first.frame()[1] * complex(*joint.spec.axis)
    travel = ((b - a) * axis.conjugate()).real
    return Row([_at(joint.first, b, -axis), _at(joint.second, b, axis)], travel)


def _at(body: Body, point: complex, direction: complex) -> Term:
    return body, direction, _cross(body.arm_to(point), direction)


def _cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


def _clamped(value: float, most: float) -> float:
    return min(max(value, -most), most)
