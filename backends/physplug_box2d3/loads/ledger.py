"""What is noted of every step, in a few bulk reads, in case its loads are asked for."""

import cmath
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from physplug.plugin import BodySpec, JointLoad, JointSpec
from physplug_box2d3.bodies import Body, Roster
from physplug_box2d3.joints import Joint
from physplug_box2d3.shapes import Part, Parts

Key = tuple[int, int]


class Hit(NamedTuple):
    """A contact that pushed in one of the engine's steps."""

    first: Part
    second: Part
    point: complex
    normal: complex
    speed: float
    """Of approach, before that step."""
    piece: int


def key_of(a: Part, b: Part) -> Key:
    return (a.key, b.key) if a.key < b.key else (b.key, a.key)


def as_complex(vector: Any) -> complex:
    return complex(vector.x, vector.y)


def known_pairs(parts: Parts, events: Iterable[Any]) -> Iterator[tuple[Part, Part, Any]]:
    find = parts.by_key.get
    for event in events:
        first, second = event.shape_a, event.shape_b
        if first is None or second is None:  # destroyed since
            continue
        if (a := find(first.id)) and (b := find(second.id)):
            yield a, b, event


class Ledger:
    """A step is `pieces` of the engine's, of `substeps` each."""

    def __init__(self, world: Any, roster: Roster, parts: Parts, dt: float) -> None:
        self.world, self.dt, self._parts = world, dt, parts
        self.pieces = self.substeps = 1
        self._batch, self.rows = roster.batch(), roster.rows
        self._gravity = as_complex(world.gravity)
        self._before = self._after = self._velocities()
        self._poses: list[tuple[Any, Any]] = []
        self._events: list[Iterable[Any]] = []
        self._hits: list[Hit] | None = None
        self._given: dict[Body, tuple[complex, float]] = {}
        self.specs: dict[Body, BodySpec] = {}
        """Of the bodies that have changed since."""
        self.joints: dict[Joint, tuple[JointSpec, JointLoad] | None] = {}
        """Of the joints that have, each with its last sub-step's load. None for a new one."""
        self.means: dict[Joint, JointLoad] = {}
        """Of the joints that were read after every sub-step."""

    def _velocities(self) -> tuple[Any, Any]:
        if not self.rows:
            return (), ()
        return self._batch.get_linear_velocities(), self._batch.get_angular_velocities()

    def fastest_spin(self) -> float:
        return float(abs(self._before[1]).max()) if self.rows else 0.0

    def begin_piece(self) -> None:
        if self._poses:  # the engine is about to overwrite them
            self._events.append(list(self.world.get_contact_events().hit_events()))
        if self.rows:
            self._poses.append((self._batch.get_positions(), self._batch.get_rotations()))

    def give(self, body: Body, linear: complex, angular: float) -> None:
        """Note an impulse that is neither a contact's nor that of one of the engine's joints."""
        earlier = self._given.get(body, (0j, 0.0))
        self._given[body] = earlier[0] + linear, earlier[1] + angular

    def end(self) -> None:
        self._after = self._velocities()

    def hits(self) -> list[Hit]:
        """Call it before a shape goes, as the engine's events then no longer name it."""
        if self._hits is None:
            last = self.world.get_contact_events().hit_events() if self._poses else ()
            self._hits = [
                Hit(a, b, as_complex(hit.point), as_complex(hit.normal), hit.approach_speed, piece)
                for piece, events in enumerate([*self._events, last])
                for a, b, hit in known_pairs(self._parts, events)
            ]
        return self._hits

    def spec(self, body: Body) -> BodySpec:
        return self.specs.get(body, body.spec)

    def mass(self, body: Body) -> float:
        """0 if nothing could move it."""
        return self.spec(body).mass if body in self.rows else 0.0

    def frame(self, body: Body, piece: int) -> tuple[complex, complex]:
        """Its origin and rotation when that piece began."""
        if body not in self.rows:
            return body.built_at
        row, (origins, turns) = self.rows[body], self._poses[piece]
        return complex(*origins[row].tolist()), complex(*turns[row].tolist())

    def center(self, body: Body, piece: int) -> complex:
        origin, turn = self.frame(body, piece)
        return origin + turn * complex(*self.spec(body).center)

    def motion(self, body: Body) -> tuple[complex, float, complex, float]:
        """Its velocity and spin before the step, and after it."""
        if body not in self.rows:
            return 0j, 0.0, 0j, 0.0
        row, (v0, w0), (v1, w1) = self.rows[body], self._before, self._after
        return complex(*v0[row].tolist()), w0.item(row), complex(*v1[row].tolist()), w1.item(row)

    def midway(self, body: Body) -> tuple[complex, complex]:
        """Its centre of mass and its rotation."""
        v0, w0, v1, w1 = self.motion(body)
        turn = self.frame(body, 0)[1] * cmath.rect(1, (w0 + w1) * self.dt / 4)
        return self.center(body, 0) + (v0 + v1) * self.dt / 4, turn

    def change(self, body: Body) -> tuple[complex, float, float]:
        """The momentum that contacts and joints gave it, and its radius of gyration."""
        spec, (v0, w0, v1, w1) = self.spec(body), self.motion(body)
        linear, angular = self._given.get(body, (0j, 0.0))
        drag = math.tanh(spec.linear_damping * self.dt / 2)
        gain = v1 - v0 + drag * (v0 + v1) - self._gravity * spec.gravity_scale * self.dt
        spin = w1 - w0 + math.tanh(spec.angular_damping * self.dt / 2) * (w0 + w1)
        gyration = math.sqrt(spec.inertia / spec.mass)
        return spec.mass * gain - linear, spec.inertia * spin - angular, gyration
