"""Bodies: their state, their kind and their sleep."""

import math
from collections.abc import Iterator

import numpy as np
import pymunk

from physplug.plugin import BodySpec, BodyState, BodyStates, Floats, Ids, wrap_angle
from physplug_pymunk.records import (
    BodyField,
    Flags,
    Pointer,
    Words,
    ffi,
    floats_of,
    lib,
    pointers_of,
    read_floats,
    read_integers,
    word_of,
    write_floats,
)

Pair = tuple[float, float]

_X, _Y = BodyField.ORIGIN, BodyField.ORIGIN + 1
_VX, _VY = BodyField.VELOCITY, BodyField.VELOCITY + 1
_ANGLE, _SPIN = BodyField.ANGLE, BodyField.SPIN
_STATE = np.array([_X, _Y, _ANGLE, _VX, _VY, _SPIN])


class Body:
    __slots__ = ("id", "joints", "links", "native", "pointer", "record", "shapes", "spec")

    def __init__(self, index: int, spec: BodySpec, state: BodyState) -> None:
        self.id = index
        self.spec = spec
        self.native = pymunk.Body(1, 1)
        self.pointer: Pointer = self.native._body
        self.record = floats_of(self.pointer)
        self.links = pointers_of(self.pointer)
        # Dictionaries for their order, which makes runs repeat.
        self.shapes: dict[int, None] = {}
        self.joints: dict[int, bool] = {}
        """Whether each lets its bodies collide."""
        self.place(state.position, state.rotation)
        self.set_velocity(state.velocity, state.angular_velocity)
        self.take(spec)

    @property
    def dynamic(self) -> bool:
        return self.spec.kind == "dynamic"

    @property
    def asleep(self) -> bool:
        return bool(self.links[BodyField.SLEEP_ROOT])

    @property
    def angle(self) -> float:
        """Whole turns included."""
        return self.record[_ANGLE]  # type: ignore[no-any-return]

    @property
    def center(self) -> complex:
        return self._vector(BodyField.CENTER)

    @property
    def linear_velocity(self) -> complex:
        return self._vector(BodyField.VELOCITY)

    @property
    def rotation(self) -> complex:
        return self._vector(BodyField.ROTATION)

    @property
    def push(self) -> complex:
        return self._vector(BodyField.PUSH)

    @push.setter
    def push(self, push: complex) -> None:
        self.record[BodyField.PUSH], self.record[BodyField.PUSH + 1] = push.real, push.imag

    def _vector(self, field: int) -> complex:
        return complex(self.record[field], self.record[field + 1])

    def turned(self, local: Pair) -> complex:
        return complex(*local) * self.rotation

    def world_point(self, local: Pair) -> complex:
        return self._vector(BodyField.ORIGIN) + self.turned(local)

    def velocity_at(self, point: complex) -> complex:
        spin: float = self.record[_SPIN]
        return self.linear_velocity + 1j * spin * (point - self.center)

    def inverse_mass_along(self, direction: complex, point: complex) -> float:
        lever = cross(point - self.center, direction)
        return self.inverse_mass + self.inverse_inertia * lever * lever

    @property
    def inverse_mass(self) -> float:
        return self.record[BodyField.INVERSE_MASS]  # type: ignore[no-any-return]

    @property
    def inverse_inertia(self) -> float:
        return self.record[BodyField.INVERSE_INERTIA]  # type: ignore[no-any-return]

    def pose(self) -> tuple[Pair, float]:
        record = self.record
        return (record[_X], record[_Y]), record[_ANGLE]

    def velocity(self) -> tuple[Pair, float]:
        if self.asleep:
            return (0.0, 0.0), 0.0
        record = self.record
        return (record[_VX], record[_VY]), record[_SPIN]

    def set_velocity(self, velocity: Pair, spin: float) -> None:
        record = self.record
        record[_VX], record[_VY] = velocity
        record[_SPIN] = spin

    def add_impulse(self, x: float, y: float, angular: float) -> None:
        record = self.record
        inverse_mass = record[BodyField.INVERSE_MASS]
        record[_VX] += x * inverse_mass
        record[_VY] += y * inverse_mass
        record[_SPIN] += angular * record[BodyField.INVERSE_INERTIA]

    def place(self, position: Pair, angle: float) -> None:
        lib.cpBodySetAngle(self.pointer, angle)
        lib.cpBodySetPosition(self.pointer, tuple(position))
        self._cancel_push()

    def nearest_angle(self, rotation: float) -> float:
        angle = self.angle
        return angle + wrap_angle(rotation - angle) if math.isfinite(angle) else rotation

    def stop(self) -> None:
        self.set_velocity((0.0, 0.0), 0.0)
        self._cancel_push()

    def _cancel_push(self) -> None:
        self.record[BodyField.PUSH : BodyField.PUSH_SPIN + 1] = (0.0, 0.0, 0.0)

    def take(self, spec: BodySpec) -> None:
        """Set the kind and the mass, keeping pose and velocity. Nothing it touches may sleep."""
        (position, angle), (velocity, spin) = self.pose(), self.velocity()
        self.spec, pointer = spec, self.pointer
        # Nothing sleeps on a kinematic body of Chipmunk's, so a movable one at rest is static.
        if spec.kind == "dynamic":
            lib.cpBodySetType(pointer, lib.CP_BODY_TYPE_DYNAMIC)
            lib.cpBodySetMass(pointer, spec.mass)
            lib.cpBodySetMoment(pointer, spec.inertia or math.inf)
        elif spec.kind == "movable" and (any(velocity) or spin):
            lib.cpBodySetType(pointer, lib.CP_BODY_TYPE_KINEMATIC)
        else:
            lib.cpBodySetType(pointer, lib.CP_BODY_TYPE_STATIC)
            velocity, spin = (0.0, 0.0), 0.0
        if spec.kind != "dynamic":
            self.clear_force()
        lib.cpBodySetCenterOfGravity(pointer, tuple(spec.center))
        self.place(position, angle)
        self.set_velocity(velocity, spin)

    def clear_force(self) -> None:
        record = self.record
        record[BodyField.FORCE] = record[BodyField.FORCE + 1] = record[BodyField.TORQUE] = 0.0

    def kept_apart_from(self, other: "Body") -> bool:
        """Whether a joint between them stops their colliding."""
        return any(joint in other.joints and not collide for joint, collide in self.joints.items())

    def stay_out(self, gone: set[Pointer]) -> None:
        """Chipmunk moves before it solves, so keep a new velocity from driving into contacts."""
        push = self.push
        for arbiter in self.arbiters():
            if arbiter.body_a in gone or arbiter.body_b in gone:
                continue
            point = arbiter.contacts[0]
            closing = _speed_at(arbiter.body_a, point.r1) - _speed_at(arbiter.body_b, point.r2)
            inward = 1 if arbiter.body_a == self.pointer else -1
            normal = complex(arbiter.n.x, arbiter.n.y) * inward
            push -= normal * max(dot(closing * inward + push, normal), 0.0)
        self.push = push

    def arbiters(self) -> Iterator[Pointer]:
        """Its solid contacts as of the last step, asleep or not."""
        arbiter = ffi.cast("cpArbiter *", self.links[BodyField.ARBITERS])
        while arbiter:
            yield arbiter
            arbiter = (
                arbiter.thread_a if arbiter.body_a == self.pointer else arbiter.thread_b
            ).next


class BodyTable:
    """All bodies by id, with the columns that passes over all of them need."""

    def __init__(self) -> None:
        self.all: dict[int, Body] = {}
        self.words: Words = np.zeros(0, np.int64)
        self.simulated = np.zeros(0, np.bool_)
        """Dynamic and enabled."""
        self._moving = np.zeros(0, np.bool_)
        self._fields: Words | None = None
        self.reshaped: set[int] = set()
        """Added, removed or changed in form since the sweeps last looked."""
        self.drowsy: dict[int, None] = {}
        """Told to sleep. Chipmunk does so in the next step, if their whole island is at rest."""
        self.revision = 0

    def enter(self, body: Body) -> None:
        if body.id >= len(self.words):
            size = 2 * body.id + 8
            self.words, self.simulated = grown(self.words, size), grown(self.simulated, size)
            self._moving = grown(self._moving, size)
        self._moving[body.id], self._fields = body.spec.kind != "static", None
        self.all[body.id] = body
        self.words[body.id] = word_of(body.pointer)
        self.simulated[body.id] = body.dynamic and body.spec.enabled
        self.note_change(body.id)

    def drop(self, index: int) -> None:
        del self.all[index]
        self.drowsy.pop(index, None)
        self.simulated[index] = self._moving[index] = False
        self._fields = None
        self.note_change(index)

    def checkpoint(self) -> tuple[Words, Floats]:
        """Where the states of all that can move are, and what they are now."""
        if self._fields is None:
            self._fields = self.words[self._moving][:, None] + _STATE
        return self._fields, read_floats(self._fields)

    def note_change(self, index: int) -> None:
        self.reshaped.add(index)
        self.revision += 1

    def wake(self, body: Body) -> None:
        lib.cpBodyActivate(body.pointer)
        if self.drowsy:
            self.drowsy.pop(body.id, None)

    def wake_many(self, ids: Ids) -> None:
        for index in ids[self.sleeping(ids)].tolist():
            self.wake(self.all[index])
        write_floats(self.words[ids[self.simulated[ids]]] + BodyField.IDLE_TIME, 0.0)

    def is_sleeping(self, index: int) -> bool:
        return self.all[index].asleep or index in self.drowsy

    def sleeping(self, ids: Ids | Words) -> Flags:
        flags: Flags = read_integers(self.words[ids] + BodyField.SLEEP_ROOT) != 0
        return flags | np.isin(ids, list(self.drowsy)) if self.drowsy else flags

    def read(self, ids: Ids) -> BodyStates:
        rows, sleeping = read_floats(self.words[ids][:, None] + _STATE), self.sleeping(ids)
        rows[sleeping, 3:] = 0.0
        positions, velocities = rows[:, :2].copy(), rows[:, 3:5].copy()
        return BodyStates(positions, rows[:, 2].copy(), velocities, rows[:, 5].copy(), sleeping)


def _speed_at(body: Pointer, arm: Pointer) -> complex:
    record = floats_of(body)
    return complex(record[_VX] - record[_SPIN] * arm.y, record[_VY] + record[_SPIN] * arm.x)


def cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


def length(vector: complex) -> float:
    """Unlike `abs`, this overflows to infinity without raising."""
    return math.hypot(vector.real, vector.imag)


def grown(column: Pointer, size: int) -> Pointer:
    return np.concatenate([column, np.zeros(size - len(column), column.dtype)])
