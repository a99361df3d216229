"""Constraints that Chipmunk lacks, as classes of its own solver whose methods are in Python."""

import math
from collections.abc import Callable, Sequence

import pymunk

from physplug.plugin import JointSpec
from physplug_pymunk.bodies import Body, cross, dot, length
from physplug_pymunk.records import BodyField, Callbacks, ConstraintField, ffi, lib, pointers_of

Term = tuple[Body, complex, float]
"""How an error grows as one body's centre moves, and as the body turns."""
Measure = Callable[[], tuple[float, Sequence[Term]]]

_VX, _VY, _SPIN = BodyField.VELOCITY, BodyField.VELOCITY + 1, BodyField.SPIN


class CustomConstraint(pymunk.Constraint):
    def __init__(self, first: Body, second: Body, callbacks: Callbacks) -> None:
        origin = (0, 0)
        pivot = lib.cpPivotJointNew2(first.pointer, second.pointer, origin, origin)
        self._init(first.native, second.native, pivot)
        # pymunk has only two C functions of this signature, those of its springs. So one serves
        # for both the warm start and the passes that follow it.
        self._force_func = callbacks.wrap(self._begin)
        self._torque_func = callbacks.wrap(self._go_on)
        self._cold = True
        begin, go_on = lib.ext_cpDampedSpringForceFunc, lib.ext_cpDampedRotarySpringTorqueFunc
        class_field = pointers_of(pivot) + ConstraintField.CLASS
        impulse_getter = pointers_of(class_field[0])[3]
        self._class = ffi.new("void *[]", [begin, go_on, go_on, impulse_getter])
        class_field[0] = self._class
        self._second = second
        self.mean_impulse = 0j, 0.0
        """On the second body, over the last step."""

    def count_impulse(self, substep: int) -> None:
        """Take the last sub-step, counted from 1, into the mean."""
        (linear, angular), (mean, twist) = self.impulse_on(self._second), self.mean_impulse
        self.mean_impulse = mean + (linear - mean) / substep, twist + (angular - twist) / substep

    def _begin(self, constraint: object, h: float) -> None:
        self._cold = True
        self._prepare(constraint, h)

    def _go_on(self, constraint: object, number: float) -> None:
        cold, self._cold = self._cold, False
        if cold:
            self._warm_start()
        else:
            self._solve(constraint, number)

    def _prepare(self, constraint: object, h: float) -> None:
        raise NotImplementedError

    def scale_impulse(self, factor: float) -> None:
        raise NotImplementedError

    def _warm_start(self) -> None:
        raise NotImplementedError

    def _solve(self, constraint: object, h: float) -> None:
        raise NotImplementedError

    def impulse_on(self, body: Body) -> tuple[complex, float]:
        """Linear and angular, about the centre of mass, in the last sub-step."""
        raise NotImplementedError


class Coupling(CustomConstraint):
    """Holds one error, a function of any bodies' poses, at zero: J v = -rate * error."""

    def __init__(
        self, first: Body, second: Body, callbacks: Callbacks, measure: Measure, rate: float
    ) -> None:
        super().__init__(first, second, callbacks)
        self._measure, self._rate = measure, rate
        self._terms: list[Term] = []
        self._mass = self._bias = self._total = 0.0

    def _prepare(self, constraint: object, h: float) -> None:
        error, terms = self._measure()
        merged: dict[Body, tuple[complex, float]] = {}
        for body, linear, angular in terms:
            earlier = merged.get(body, (0j, 0.0))
            merged[body] = (earlier[0] + linear, earlier[1] + angular)
        self._terms = [(body, *gradient) for body, gradient in merged.items()]
        inverse_mass = sum(
            body.inverse_mass * dot(linear, linear) + body.inverse_inertia * angular * angular
            for body, linear, angular in self._terms
        )
        self._mass = 1 / inverse_mass if inverse_mass else 0.0
        self._bias = self._rate * error

    def scale_impulse(self, factor: float) -> None:
        self._total *= factor

    def _warm_start(self) -> None:
        total, self._total = self._total, 0.0
        self._push(total)

    def _solve(self, constraint: object, h: float) -> None:
        speed = self._bias
        for body, linear, angular in self._terms:
            record = body.record
            speed += linear.real * record[_VX] + linear.imag * record[_VY] + angular * record[_SPIN]
        self._push(-self._mass * speed)

    def _push(self, impulse: float) -> None:
        self._total += impulse
        for body, linear, angular in self._terms:
            body.add_impulse(linear.real * impulse, linear.imag * impulse, angular * impulse)

    def impulse_on(self, body: Body) -> tuple[complex, float]:
        for other, linear, angular in self._terms:
            if other is body:
                return linear * self._total, angular * self._total
        return 0j, 0.0


class Tether(CustomConstraint):
    """A spring of limited force between a fixed point and a body, stepped by implicit Euler.

    (K + softness) impulse = -(velocity + h k softness * error), softness = 1 / (h (c + h k)).
    """

    def __init__(self, first: Body, second: Body, callbacks: Callbacks, spec: JointSpec) -> None:
        super().__init__(first, second, callbacks)
        self._ends, self.spec = (first, second), spec
        self._total = self._arm = self._bias = 0j
        self._softness = 0.0

    def _prepare(self, constraint: object, h: float) -> None:
        (ground, body), spec = self._ends, self.spec
        assert spec.spring is not None
        point = body.world_point(spec.second_anchor)
        self._arm = point - body.center
        resistance = h * (spec.spring.damping + h * spec.spring.stiffness)
        self._softness = 1 / resistance if resistance else math.inf
        error = point - ground.world_point(spec.first_anchor)
        self._bias = error * (h * spec.spring.stiffness * self._softness)

    def scale_impulse(self, factor: float) -> None:
        self._total *= factor

    def _warm_start(self) -> None:
        total, self._total = self._total, 0j
        self._reach(total)

    def _solve(self, constraint: object, h: float) -> None:
        body, arm, softness = self._ends[1], self._arm, self._softness
        if softness == math.inf:
            self._reach(0j)
            return
        velocity = body.linear_velocity + 1j * arm * body.record[_SPIN]
        excess = velocity + self._bias + softness * self._total
        # K's axes lie along the arm and across it.
        axis = arm / length(arm) if arm else 1 + 0j
        along = body.inverse_mass + softness
        across = along + body.inverse_inertia * dot(arm, arm)
        total = self._total - axis * complex(
            dot(axis, excess) / along, cross(axis, excess) / across
        )
        most = self.spec.max_force * h
        if length(total) > most:
            # One mass for both axes, or the clamp would turn the force away from the target.
            total = self._total - excess / across
            total *= min(most / (length(total) or 1.0), 1.0)
        self._reach(total)

    def _reach(self, total: complex) -> None:
        change, self._total = total - self._total, total
        self._ends[1].add_impulse(change.real, change.imag, cross(self._arm, change))

    def impulse_on(self, body: Body) -> tuple[complex, float]:
        return self._total, cross(self._arm, self._total)
