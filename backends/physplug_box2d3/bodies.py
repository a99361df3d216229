"""A body, and all that it takes to make the engine's again."""

from __future__ import annotations

import cmath
import math
from typing import Any

import numpy as np
import pyb2d3 as b2

from physplug.plugin import BodySpec, BodyState, BodyStates, Ids

Pair = tuple[float, float]

_TYPES = {
    "static": b2.BodyType.STATIC,
    "movable": b2.BodyType.KINEMATIC,
    "dynamic": b2.BodyType.DYNAMIC,
}


def _rotation(angle: float) -> Any:
    # `Rot(angle)` approximates the sine and cosine to three digits.
    turn = b2.Rot()
    turn.c, turn.s = math.cos(angle), math.sin(angle)
    return turn


class Body:
    """The binding cannot remove a shape, so the engine's body is replaced now and then."""

    native: Any

    def __init__(self, index: int, spec: BodySpec) -> None:
        self.index, self.spec = index, spec
        self.shapes: dict[Any, None] = {}
        self.joints: dict[Any, None] = {}
        self._extent = 1.0
        self.retired = 0
        """How many of the engine's shapes on it no longer count."""
        self.drowsy = False
        """Told to sleep, which it does before the next step."""
        self.held: tuple[Pair, float] = ((0.0, 0.0), 0.0)
        """The velocity while disabled, which the engine forgets."""

    @property
    def moves(self) -> bool:
        return self.spec.enabled and self.spec.kind != "static"

    @property
    def pushable(self) -> bool:
        return self.spec.enabled and self.spec.kind == "dynamic"

    def build(self, world: Any, state: BodyState) -> None:
        spec, settings = self.spec, b2.BodyDef()
        settings.type = _TYPES[spec.kind]
        settings.position, settings.rotation = tuple(state.position), _rotation(state.rotation)
        settings.is_enabled = spec.enabled
        settings.is_awake = not (state.sleeping and spec.kind == "dynamic" and spec.can_sleep)
        self.native = world.create_body_from_def(settings)
        self.built_at = complex(*state.position), cmath.rect(1, state.rotation)
        self.retired, self.drowsy = 0, False
        self.tune()
        moving = spec.kind != "static" and settings.is_awake
        self.set_velocity(*((state.velocity, state.angular_velocity) if moving else ((0, 0), 0)))

    def tune(self) -> None:
        native, spec = self.native, self.spec
        native.gravity_scale, native.bullet = spec.gravity_scale, spec.bullet
        native.enabled_sleep = spec.can_sleep or spec.kind != "dynamic"
        native.linear_damping = native.angular_damping = 0.0
        if spec.kind != "static":
            mass = b2.MassData()
            mass.mass, mass.rotational_inertia = spec.mass, spec.inertia if spec.mass else 0.0
            mass.center = tuple(spec.center)
            native.mass_data = mass

    def damp(self, substep: float) -> None:
        # Box2D divides by 1 + c h in each sub-step.
        self.native.linear_damping, self.native.angular_damping = (
            math.expm1(min(damping * substep, 60)) / substep
            for damping in (self.spec.linear_damping, self.spec.angular_damping)
        )

    def measure(self) -> None:
        """Continuous collision and sleep need the body's extent, which comes only with its mass."""
        native, velocity = self.native, self.velocity()
        native.apply_mass_from_shapes()
        self.tune()
        self.set_velocity(*velocity)
        self._extent = max((shape.reach for shape in self.shapes), default=1.0)
        self.set_sleep_threshold()

    def set_sleep_threshold(self) -> None:
        if not self.moves:
            return
        native, extent = self.native, self._extent
        # Box2D's 5 cm/s would stop a slow platform, a slow motor, and a small body that spins.
        slowest = min(max(extent / 10, 0.01), 0.05) if self.spec.kind == "dynamic" else 0.0
        native.sleep_threshold = min([slowest, *(j.creep(extent) / 4 for j in self.joints)])

    def pose(self) -> tuple[Pair, float]:
        transform = self.native.transform
        position, turn = transform.p, transform.q
        return (position.x, position.y), math.atan2(turn.s, turn.c)

    def place(self, position: Pair, angle: float) -> None:
        self.native.set_transform(tuple(position), _rotation(angle))

    def shift(self, offset: complex, turn: float) -> None:
        """Move the centre of mass, and turn about it."""
        if math.isfinite(turn):
            origin, before = self.frame()
            after = before * cmath.rect(1, turn)
            origin += offset + (before - after) * complex(*self.spec.center)
            self.place((origin.real, origin.imag), cmath.phase(after))

    def frame(self) -> tuple[complex, complex]:
        """The origin and the rotation, as complex numbers."""
        transform = self.native.transform
        position, turn = transform.p, transform.q
        return complex(position.x, position.y), complex(turn.c, turn.s)

    def velocity(self) -> tuple[Pair, float]:
        if not self.spec.enabled:
            return self.held
        velocity = self.native.linear_velocity
        return (velocity.x, velocity.y), self.native.angular_velocity

    def set_velocity(self, velocity: Pair, spin: float) -> None:
        self.drowsy = self.drowsy and not (any(velocity) or spin)
        if self.spec.enabled:
            self.native.linear_velocity, self.native.angular_velocity = tuple(velocity), spin
        else:
            self.held = velocity, spin

    def sleeping(self) -> bool:
        return self.pushable and (self.drowsy or not self.native.awake)

    def state(self) -> BodyState:
        return BodyState(*self.pose(), *self.velocity(), self.sleeping())

    def wake(self) -> None:
        if self.moves:
            self.native.awake, self.drowsy = True, False

    def inverse_masses(self) -> Pair:
        spec = self.spec
        if not self.pushable:
            return 0.0, 0.0
        return 1 / spec.mass, 1 / spec.inertia if spec.inertia else 0.0

    def arm_to(self, point: complex) -> complex:
        origin, turn = self.frame()
        return point - origin - turn * complex(*self.spec.center)


class Roster:
    """The bodies that move, read in bulk, and their angles with whole turns."""

    def __init__(self) -> None:
        self.bodies: dict[int, Body] = {}
        self._angles = np.zeros(16)
        self._batch: Any = None
        self._ids = np.zeros(0, np.intp)
        self.rows: dict[Body, int] = {}
        """Each body's in the last batch."""

    def enter(self, body: Body, angle: float) -> None:
        if body.index >= len(self._angles):
            self._angles = np.resize(self._angles, 2 * body.index)
        self.set_angle(body, angle)
        self.leave(body)
        if body.moves:
            self.bodies[body.index], self._batch = body, None

    def leave(self, body: Body) -> None:
        if self.bodies.pop(body.index, None):
            self._batch = None

    def batch(self) -> Any:
        if self._batch is None:
            batch = b2.Bodies()
            for body in self.bodies.values():
                batch.append(body.native)
            self.rows = {body: row for row, body in enumerate(self.bodies.values())}
            self._ids, self._batch = np.fromiter(self.bodies, np.intp, len(self.bodies)), batch
        return self._batch

    def fastest_speed(self) -> float:
        return float(self.batch().get_linear_velocities_magnitude().max()) if self.bodies else 0.0

    def fastest_spin(self) -> float:
        return float(np.abs(self.batch().get_angular_velocities()).max()) if self.bodies else 0.0

    def put_to_sleep(self, sleepers: list[Body]) -> None:
        """Box2D stops their whole islands, but what moves there must go on."""
        batch, bodies = self.batch(), list(self.bodies.values())
        speeds, spins = batch.get_linear_velocities(), batch.get_angular_velocities()
        for body in sleepers:
            body.native.awake = body.drowsy = False
        stopped = np.abs(speeds - batch.get_linear_velocities()).sum(axis=1)
        stopped += np.abs(spins - batch.get_angular_velocities())
        for row in np.flatnonzero(stopped).tolist():
            if stopped[row] > bodies[row].native.sleep_threshold:
                bodies[row].set_velocity(speeds[row].tolist(), float(spins[row]))

    def make_up_turns(self, substep: float, count: int) -> None:
        """Box2D turns a body by atan(ω h) in a sub-step, and so loses 1% at 80 rad/s."""
        turns = self.batch().get_angular_velocities() * substep
        for row in np.flatnonzero((np.abs(turns) > 0.05) & (np.abs(turns) < 1)).tolist():
            body, turn = self.bodies[self._ids[row]], float(turns[row])
            body.shift(0j, count * (turn - math.atan(turn)))

    def angle(self, body: Body) -> float:
        counted = self.counted(body)
        turn = body.pose()[1] - counted
        return counted + (turn + math.pi) % math.tau - math.pi

    def counted(self, body: Body) -> float:
        return float(self._angles[body.index])

    def set_angle(self, body: Body, angle: float) -> None:
        self._angles[body.index] = angle

    def count_turns(self) -> None:
        """Right as long as no body has made half a turn since the last count."""
        if self.bodies:
            turns = self.batch().get_rotations()
            now, counted = np.arctan2(turns[:, 1], turns[:, 0]), self._angles[self._ids]
            self._angles[self._ids] = now + math.tau * np.rint((counted - now) / math.tau)

    def read(self, bodies: dict[int, Body], ids: Ids) -> BodyStates:
        """Bodies that do not move, or that may be asleep, take a call each."""
        batch, rows = self.batch(), np.full(len(self._angles), -1)
        rows[self._ids] = np.arange(len(self._ids))
        rows = rows[ids]
        table = np.zeros((len(self._ids) + 1, 6))
        if self.bodies:
            turns = batch.get_rotations().astype(np.float64)
            table[:-1, :2] = batch.get_positions()
            table[:-1, 2] = np.arctan2(turns[:, 1], turns[:, 0])
            table[:-1, 3:5] = batch.get_linear_velocities()
            table[:-1, 5] = batch.get_angular_velocities()
        table, sleeping = table[rows], np.zeros(len(ids), np.bool_)
        for row in np.flatnonzero(rows < 0).tolist():
            position, angle, velocity, spin, _ = bodies[ids[row]].state()
            table[row] = (*position, angle, *velocity, spin)
        still = np.flatnonzero((rows >= 0) & ~table[:, 3:].any(axis=1))
        sleeping[still] = [bodies[index].sleeping() for index in ids[still].tolist()]
        columns = table[:, :2], table[:, 2], table[:, 3:5], table[:, 5]
        positions, angles, velocities, spins = (column.copy() for column in columns)
        return BodyStates(positions, angles, velocities, spins, sleeping)
