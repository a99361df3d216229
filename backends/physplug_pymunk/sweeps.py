"""Continuous collision, which Chipmunk lacks.

Before each sub-step, a body that would move more than half its thinnest part's radius is swept.
If it hits something it moves only that far, keeping its velocity, and Chipmunk finds the contact.
"""

import math
from typing import NamedTuple

import numpy as np
import pymunk

from physplug.plugin import Floats
from physplug_pymunk.bodies import Body, BodyTable, Pair, length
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
from physplug_pymunk.shapes import Part, Shape, ShapeTable

_DEPTH = 0.5
"""How far a part may sink in, as a share of its core's radius. Past 1 it could come out behind."""
_MOST_SAMPLES = 32
_MOST_BOX_TESTS = 200_000
_VELOCITY = BodyField.VELOCITY + np.arange(2)
_BOX = ShapeField.BOX + np.arange(4)


class _Hit(NamedTuple):
    fraction: float
    point: Pair
    normal: Pair
    """From the swept part to the obstacle."""


class Sweeps:
    def __init__(self, bodies: BodyTable, shapes: ShapeTable, screening: Screening) -> None:
        self._bodies, self._shapes, self._screening = bodies, shapes, screening
        self._revision = self._obstacle_revision = -1
        self._ids = self._fields = self._obstacles = np.zeros(0, np.int64)
        self._safe_moves = np.zeros(0)
        self._reaches: dict[int, float] = {}
        self._info = ffi.new("cpSegmentQueryInfo *")

    def hold_back(self, h: float) -> None:
        bodies = self._bodies
        if self._revision != bodies.revision:
            self._revision, self._reaches = bodies.revision, {}
            self._ids = bodies.simulated.nonzero()[0]
            self._fields = bodies.words[self._ids][:, None] + _VELOCITY
            self._safe_moves = bodies.core_radii[self._ids] * _DEPTH
        moves = np.abs(read_floats(self._fields).view(np.complex128)[:, 0]) * h
        fast = (moves > self._safe_moves).nonzero()[0]
        if len(fast):
            for index in self._in_danger(self._ids[fast], moves[fast], h):
                self._sweep(bodies.all[index], h)

    def _in_danger(self, ids: Words, moves: Floats, h: float) -> list[int]:
        """Leaves out the bodies that are far from every obstacle, where that saves time."""
        everyone: list[int] = ids.tolist()
        if len(ids) < 4:
            return everyone
        if self._obstacle_revision != self._shapes.obstacle_revision:
            self._obstacle_revision = self._shapes.obstacle_revision
            shapes = [shape for shape in self._shapes.all.values() if not shape.body.dynamic]
            words = [word_of(part.pointer) for shape in shapes for part in shape.parts]
            self._obstacles = np.array(words, np.int64)
        if len(ids) * len(self._obstacles) > _MOST_BOX_TESTS:
            return everyone
        left, bottom, right, top = read_floats(self._obstacles + _BOX[:, None])[:, :, None]
        x, y = read_floats(self._bodies.words[ids] + (BodyField.CENTER + np.arange(2))[:, None])
        reach = moves + np.array([self._reaches.get(i) or self._reach(i) for i in everyone])
        near = (x + reach > left) & (x - reach < right) & (y + reach > bottom) & (y - reach < top)
        return ids[near.any(axis=0) | (reach == math.inf)].tolist()  # type: ignore[no-any-return]

    def _reach(self, index: int) -> float:
        """How far from its centre a body can meet an obstacle. For a bullet they are anywhere."""
        body = self._bodies.all[index]
        center = complex(*body.spec.center)
        reaches = [
            length(complex(*vertex) - center) + piece.radius
            for shape in self._shapes.on(body)
            for piece in shape.spec.pieces
            for vertex in piece.vertices
        ]
        self._reaches[index] = math.inf if body.spec.bullet else max(reaches, default=0.0)
        return self._reaches[index]

    def _sweep(self, body: Body, h: float) -> None:
        velocity = body.linear_velocity
        if body.asleep or not math.isfinite(length(velocity)):
            return
        earliest, excess = 1.0, 0j
        for shape in self._shapes.on(body):
            for part in () if shape.spec.sensor else shape.parts:
                for obstacle, other in self._obstacles_of(shape, part, velocity * h):
                    relative = velocity - other.body.linear_velocity
                    hit = self._first_hit(body, part, relative * h, obstacle)
                    if hit and hit.fraction < earliest:
                        surface = self._screening.ask(shape, other, hit.point, hit.normal)
                        if surface is None or surface.enabled:
                            earliest, excess = hit.fraction, relative * (1 - hit.fraction)
        body.record[BodyField.PUSH] -= excess.real
        body.record[BodyField.PUSH + 1] -= excess.imag

    def _obstacles_of(self, shape: Shape, part: Part, move: complex) -> list[tuple[Pointer, Shape]]:
        box, body = lib.cpShapeGetBB(part.pointer), shape.body
        left, right = box.l + min(move.real, 0), box.r + max(move.real, 0)
        bottom, top = box.b + min(move.imag, 0), box.t + max(move.imag, 0)
        return [
            (obstacle, other)
            for obstacle in self._shapes.parts_in((left, bottom, right, top))
            if (other := self._shapes.owner(obstacle))
            and (not other.body.dynamic or body.spec.bullet or other.body.spec.bullet)
            and other.body is not body
            and not other.spec.sensor
            and shape.spec.filter.collides_with(other.spec.filter)
            and lib.cpShapeGetFilter(part.pointer).mask & lib.cpShapeGetFilter(obstacle).categories
            and not body.kept_apart_from(other.body)
        ]

    def _first_hit(self, body: Body, part: Part, move: complex, obstacle: Pointer) -> _Hit | None:
        depth = part.core_radius * _DEPTH
        if not depth < length(move) < math.inf:
            return None
        hit = self._cast_core(body.world_point(part.core), move, part.core_radius, obstacle)
        if isinstance(part.native, pymunk.Circle):
            return hit
        return _march(body, part, move, obstacle, hit.fraction if hit else 1.0) or hit

    def _cast_core(self, at: complex, move: complex, radius: float, onto: Pointer) -> _Hit | None:
        """Cast a disc well inside the part, or a smaller one if the part has sunk in so far."""
        info, end = self._info, at + move
        ends = (at.real, at.imag), (end.real, end.imag)
        for share in (1 - _DEPTH, 0.1, 0.0):
            if not lib.cpShapeSegmentQuery(onto, *ends, radius * share, info):
                return None
            if info.alpha > 0:
                # A centre that reached the surface could be pushed out on either side.
                fraction = info.alpha if share else 0.0
                point, normal = info.point, info.normal
                return _Hit(fraction, (point.x, point.y), (-normal.x, -normal.y))
        return None


def _march(body: Body, part: Part, move: complex, obstacle: Pointer, end: float) -> _Hit | None:
    """Step the part itself along, for what its core would miss."""
    if lib.cpShapesCollide(part.pointer, obstacle).count:
        return None
    depth = part.core_radius * _DEPTH
    samples = math.ceil(min(length(move) * end / depth, _MOST_SAMPLES))
    *rotation, x, y = body.record[BodyField.ROTATION : BodyField.ORIGIN + 2]
    hit = None
    for sample in range(1, samples + 1):
        fraction = end * sample / samples
        place = (*rotation, x + move.real * fraction, y + move.imag * fraction)
        lib.cpShapeUpdate(part.pointer, place)
        found = lib.cpShapesCollide(part.pointer, obstacle)
        if found.count and min(found.points[i].distance for i in range(found.count)) < -depth / 2:
            point, normal = found.points[0].pointB, found.normal
            hit = _Hit(fraction, (point.x, point.y), (normal.x, normal.y))
            break
    lib.cpShapeCacheBB(part.pointer)
    return hit
