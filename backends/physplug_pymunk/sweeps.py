"""Continuous collision, which Chipmunk lacks.

Before each sub-step, a body that would move more than half its thinnest part's radius is swept.
If it hits something it moves only that far, keeping its velocity, and Chipmunk finds the contact.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np
import pymunk

from physplug.plugin import Floats
from physplug_pymunk.bodies import Body, BodyTable, Pair, grown, length
from physplug_pymunk.records import (
    BodyField,
    Pointer,
    ShapeField,
    Words,
    ffi,
    lib,
    read_floats,
    word_of,
)
from physplug_pymunk.screening import Screening
from physplug_pymunk.shapes import Box, Part, Shape, ShapeTable

_DEPTH = 0.5
"""How far a part may sink in, as a share of its core's radius. Past 1 it could come out behind."""
_MOST_SAMPLES = 48
_MOST_HALVINGS = 12
_MOST_BOX_TESTS = 200_000
_MOTION = np.array([BodyField.VELOCITY, BodyField.VELOCITY + 1, BodyField.SPIN])[:, None]
_CENTER = BodyField.CENTER + np.arange(2)[:, None]
_BOX = ShapeField.BOX + np.arange(4)[:, None]


class _Hit(NamedTuple):
    fraction: float
    point: Pair
    normal: Pair
    """From the swept part to the obstacle."""


class _Motion(NamedTuple):
    """What a body would do in a sub-step, as an obstacle sees it."""

    body: Body
    shift: complex
    turn: float
    distance: float
    """The farthest that any of it goes."""

    def frame(self, fraction: float) -> tuple[complex, complex]:
        """Its origin and rotation on the way."""
        rotation = cmath.rect(1, self.body.angle + self.turn * fraction)
        center = self.body.center + self.shift * fraction
        return center - complex(*self.body.spec.center) * rotation, rotation


class Sweeps:
    def __init__(
        self, bodies: BodyTable, shapes: ShapeTable, screening: Screening, slop: float
    ) -> None:
        self._bodies, self._shapes, self._screening, self._slop = bodies, shapes, screening, slop
        self._shallow = 2 * slop
        self._obstacle_revision = -1
        self._ids = self._fields = self._obstacles = np.zeros(0, np.int64)
        self._safe_moves, self._swings, self._reaches = np.zeros((3, 0))
        """By body: a move that needs no sweep; the reach of its corners, and of its surface."""
        self._simulated = self._safe_moves, self._swings
        self._info = ffi.new("cpSegmentQueryInfo *")

    def hold_back(self, h: float) -> None:
        if self._bodies.reshaped:
            self._measure()
        safe_moves, swings = self._simulated
        vx, vy, spin = read_floats(self._fields)
        moves = (np.sqrt(vx * vx + vy * vy) + np.abs(spin) * swings) * h
        if self._screening.hook:
            safe_moves = np.minimum(safe_moves, self._shallow)
        fast = (moves > safe_moves).nonzero()[0]
        if len(fast):
            for index in self._in_danger(self._ids[fast], moves[fast]):
                self._sweep(self._bodies.all[index], h)

    def _measure(self) -> None:
        bodies = self._bodies
        if len(self._swings) < len(bodies.words):
            columns = self._safe_moves, self._swings, self._reaches
            self._safe_moves, self._swings, self._reaches = (
                grown(column, len(bodies.words)) for column in columns
            )
        for index in bodies.reshaped:
            if bodies.simulated[index]:
                self._measure_body(bodies.all[index])
        bodies.reshaped.clear()
        self._ids = bodies.simulated.nonzero()[0]
        self._fields = bodies.words[self._ids] + _MOTION
        self._simulated = self._safe_moves[self._ids], self._swings[self._ids]

    def _measure_body(self, body: Body) -> None:
        solid = [shape for shape in self._shapes.on(body) if not shape.spec.sensor]
        thinnest = min((p.core_radius for shape in solid for p in shape.parts), default=math.inf)
        pieces = [piece for shape in solid for piece in shape.spec.pieces]
        center = complex(*body.spec.center)
        swing = max((length(complex(*v) - center) for p in pieces for v in p.vertices), default=0)
        reach = swing + max((piece.radius for piece in pieces), default=0)
        self._safe_moves[body.id], self._swings[body.id] = thinnest * _DEPTH, swing
        # A bullet's obstacles are anywhere.
        self._reaches[body.id] = math.inf if body.spec.bullet else reach

    def _in_danger(self, ids: Words, moves: Floats) -> list[int]:
        """Leaves out the bodies that are far from every obstacle, where that saves time."""
        if len(ids) > 3 and self._obstacle_revision != self._shapes.obstacle_revision:
            self._obstacle_revision = self._shapes.obstacle_revision
            shapes = [shape for shape in self._shapes.all.values() if not shape.body.dynamic]
            words = [word_of(part.pointer) for shape in shapes for part in shape.parts]
            self._obstacles = np.array(words, np.int64)
        if len(ids) > 3 and len(ids) * len(self._obstacles) <= _MOST_BOX_TESTS:
            left, bottom, right, top = read_floats(self._obstacles + _BOX)[:, :, None]
            x, y = read_floats(self._bodies.words[ids] + _CENTER)
            reach = moves + self._reaches[ids]
            near = (x + reach > left) & (x - reach < right)
            near &= (y + reach > bottom) & (y - reach < top)
            ids = ids[near.any(axis=0) | (reach == math.inf)]
        return ids.tolist()  # type: ignore[no-any-return]

    def _sweep(self, body: Body, h: float) -> None:
        velocity, spin = body.linear_velocity + body.push, body.record[BodyField.SPIN]
        swing = abs(spin) * h * float(self._swings[body.id])
        if body.asleep or not math.isfinite(length(velocity) + swing + body.angle + spin * h):
            return
        earliest, excess = 1.0, 0j
        for shape in self._shapes.on(body):
            for part in () if shape.spec.sensor else shape.parts:
                box = _swept_box(part, velocity * h, swing)
                for obstacle, other in self._obstacles_in(box, shape, part):
                    relative = velocity - other.body.linear_velocity
                    motion = _Motion(body, relative * h, spin * h, length(relative) * h + swing)
                    hit = self._first_hit(motion, part, obstacle, shape.hooked or other.hooked)
                    if hit and hit.fraction < earliest:
                        surface = self._screening.ask(shape, other, hit.point, hit.normal)
                        if surface is None or surface.enabled:
                            earliest, excess = hit.fraction, relative * (1 - hit.fraction)
        body.push -= excess
        body.record[BodyField.PUSH_SPIN] -= spin * (1 - earliest)

    def _obstacles_in(self, box: Box, shape: Shape, part: Part) -> list[tuple[Pointer, Shape]]:
        body = shape.body
        return [
            (obstacle, other)
            for obstacle in self._shapes.parts_in(box)
            if (other := self._shapes.owner(obstacle))
            and (not other.body.dynamic or body.spec.bullet or other.body.spec.bullet)
            and other.body is not body
            and not other.spec.sensor
            and shape.spec.filter.collides_with(other.spec.filter)
            and lib.cpShapeGetFilter(part.pointer).mask & lib.cpShapeGetFilter(obstacle).categories
            and not body.kept_apart_from(other.body)
        ]

    def _first_hit(
        self, motion: _Motion, part: Part, obstacle: Pointer, hooked: bool
    ) -> _Hit | None:
        """A hook may judge by where a body is, so a hooked pair never starts out deep."""
        fast = motion.distance > part.core_radius * _DEPTH
        if not (fast or hooked) or not math.isfinite(motion.distance):
            return None
        start = lib.cpShapesCollide(part.pointer, obstacle)
        hit = self._cast_core(motion, part, obstacle) if fast else None
        if fast and not isinstance(part.native, pymunk.Circle):
            end = hit.fraction if hit else 1.0
            hit = self._march(motion, part, obstacle, _depth(start), end) or hit
        if not start.count:
            if hooked and not hit:
                hit = _hit_at(motion, part, obstacle, 1.0, self._shallow)
            hit = hit and self._surface(motion, part, obstacle, hit)
        lib.cpShapeCacheBB(part.pointer)
        return hit

    def _surface(self, motion: _Motion, part: Part, obstacle: Pointer, hit: _Hit) -> _Hit:
        """Go back by halves to where the two have only just met."""
        clear = 0.0
        for _ in range(_MOST_HALVINGS):
            if (hit.fraction - clear) * motion.distance < self._slop:
                break
            middle = (clear + hit.fraction) / 2
            if earlier := _hit_at(motion, part, obstacle, middle, self._slop / 4):
                hit = earlier
            else:
                clear = middle
        return hit

    def _cast_core(self, motion: _Motion, part: Part, obstacle: Pointer) -> _Hit | None:
        """Cast a disc well inside the part, or a smaller one if the part has sunk in so far."""
        origin, rotation = motion.frame(1.0)
        start, end = motion.body.world_point(part.core), origin + complex(*part.core) * rotation
        ends, info = ((start.real, start.imag), (end.real, end.imag)), self._info
        for share in (1 - _DEPTH, 0.1, 0.0):
            if not lib.cpShapeSegmentQuery(obstacle, *ends, part.core_radius * share, info):
                return None
            if info.alpha > 0:
                # A centre that reached the surface could be pushed out on either side.
                fraction = info.alpha if share else 0.0
                point, normal = info.point, info.normal
                return _Hit(fraction, (point.x, point.y), (-normal.x, -normal.y))
        return None

    def _march(
        self, motion: _Motion, part: Part, obstacle: Pointer, depth: float, end: float
    ) -> _Hit | None:
        """Step the part itself along, for what its core would miss."""
        stride = part.core_radius * _DEPTH
        allowed = depth + max(stride / 2, self._slop)
        samples = math.ceil(min(motion.distance * end / stride, _MOST_SAMPLES))
        for sample in range(1, samples + 1):
            if hit := _hit_at(motion, part, obstacle, end * sample / samples, allowed):
                return hit
        return None


def _hit_at(
    motion: _Motion, part: Part, obstacle: Pointer, fraction: float, allowed: float
) -> _Hit | None:
    """This leaves the part there."""
    origin, rotation = motion.frame(fraction)
    cos, sin = rotation.real, rotation.imag
    lib.cpShapeUpdate(part.pointer, (cos, sin, -sin, cos, origin.real, origin.imag))
    found = lib.cpShapesCollide(part.pointer, obstacle)
    if not (found.count and _depth(found) > allowed):
        return None
    point, normal = found.points[0].pointB, found.normal
    return _Hit(fraction, (point.x, point.y), (normal.x, normal.y))


def _swept_box(part: Part, shift: complex, swing: float) -> Box:
    box = lib.cpShapeGetBB(part.pointer)
    left, right = box.l + min(shift.real, 0) - swing, box.r + max(shift.real, 0) + swing
    return left, box.b + min(shift.imag, 0) - swing, right, box.t + max(shift.imag, 0) + swing


def _depth(contacts: Pointer) -> float:
    return max((-contacts.points[i].distance for i in range(contacts.count)), default=0.0)
