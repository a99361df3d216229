"""Manifolds as Box2D describes them: a reference face, and up to two points clipped to it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from physplug.compat.box2d.gaps import Keywords, lacks
from physplug.compat.box2d.shapes import b2_linearSlop, b2Shape
from physplug.compat.box2d.vectors import Pair, VectorField, b2Transform, b2Vec2

b2_maxManifoldPoints = 2
b2_nullState, b2_addState, b2_persistState, b2_removeState = range(4)


class b2ContactFeature(Keywords):
    e_vertex, e_face = range(2)
    indexA = indexB = typeA = typeB = 0


class b2ContactID:
    def __init__(self, indexA: int = 0, indexB: int = 0, typeA: int = 0, typeB: int = 0) -> None:
        self.key = int.from_bytes((indexA, indexB, typeA, typeB), "little")

    @property
    def cf(self) -> b2ContactFeature:
        names = "indexA", "indexB", "typeA", "typeB"
        return b2ContactFeature(**dict(zip(names, self.key.to_bytes(4, "little"), strict=True)))


@lacks("tangentImpulse")
class b2ManifoldPoint:
    def __init__(self, local: complex = 0j, features: Sequence[int] = ()) -> None:
        self.localPoint, self.id = _vector(local), b2ContactID(*features)
        self.normalImpulse = 0.0


class b2Manifold(Keywords):
    e_circles, e_faceA, e_faceB = range(3)
    type_ = e_circles
    localNormal = VectorField()
    localPoint = VectorField()
    points: Sequence[b2ManifoldPoint] = ()

    @property
    def pointCount(self) -> int:
        return len(self.points)


class b2WorldManifold(Keywords):
    normal = VectorField()
    points: tuple[Pair, ...] = ((0.0, 0.0), (0.0, 0.0))

    def Initialize(
        self, manifold: b2Manifold, xfA: Any, radiusA: float, xfB: Any, radiusB: float
    ) -> None:
        """Each point is halfway between the two surfaces. A single one stands twice."""
        if not manifold.points:
            return
        flipped = manifold.type_ == b2Manifold.e_faceB
        (own, other), radii = (xfB, xfA) if flipped else (xfA, xfB), radiusA - radiusB
        base, normal = own * manifold.localPoint, own.q * manifold.localNormal
        cores = [other * point.localPoint for point in manifold.points]
        if manifold.type_ == b2Manifold.e_circles:
            normal = cores[0] - base
            normal = normal if normal.Normalize() else b2Vec2(1, 0)
        heights = [(-radii if flipped else radii) - normal.dot(core - base) for core in cores]
        points = [(core + normal * (h / 2)).tuple for core, h in zip(cores, heights, strict=True)]
        self.normal, self.points = -normal if flipped else normal, (points[0], points[-1])


def b2GetPointStates(old: b2Manifold, new: b2Manifold) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """What became of each old point, and where each new one comes from."""

    def states(own: b2Manifold, other: b2Manifold, unmatched: int) -> tuple[int, ...]:
        keys = [point.id.key for point in other.points]
        found = [b2_persistState if point.id.key in keys else unmatched for point in own.points]
        return (*found, b2_nullState, b2_nullState)[:b2_maxManifoldPoints]

    return states(old, new, b2_removeState), states(new, old, b2_addState)


def _vector(point: complex) -> b2Vec2:
    return b2Vec2(point.real, point.imag)


class _Hull:
    """A shape, or one edge of a chain, in the world."""

    def __init__(self, shape: b2Shape, frame: b2Transform, child: int) -> None:
        self.origin, self.turn = complex(*frame.position), complex(frame.q.c, frame.q.s)
        self.points = [complex(*point) for point in frame._apply(shape._child(child))]
        self.radius = shape.radius

    def local(self, point: complex) -> complex:
        return (point - self.origin) / self.turn

    def side(self, index: int) -> tuple[complex, complex, complex]:
        """Its ends and its normal."""
        start, end = self.points[index], self.points[(index + 1) % len(self.points)]
        return start, end, (end - start) / (abs(end - start) or 1.0) * -1j or 1j

    def most_separating(self, other: _Hull) -> tuple[float, int]:
        sides = map(self.side, range(len(self.points)))
        heights = [min(((p - start) / n).real for p in other.points) for start, _, n in sides]
        return max(heights), heights.index(max(heights))


def collide(
    shapeA: b2Shape, xfA: Any, shapeB: b2Shape, xfB: Any, child: int = 0, touching: bool = False
) -> b2Manifold:
    """If a backend has said that the two are `touching`, there is a point however far they are."""
    a, b = _Hull(shapeA, xfA, child), _Hull(shapeB, xfB, 0)
    reach = a.radius + b.radius
    if len(b.points) == 1:
        return _on_circle(a, b, math.inf if touching else reach)
    return _clipped(a, b, reach, touching)


def _on_circle(a: _Hull, b: _Hull, reach: float) -> b2Manifold:
    [center], nearest = b.points, a.points[0]
    manifold = b2Manifold(localPoint=_vector(a.local(nearest)))
    distance = abs(center - nearest)
    if len(a.points) > 1:
        distance, index = a.most_separating(b)
        start, end, normal = a.side(index)
        along = ((center - start) / (end - start or 1)).real
        nearest = (start + end) / 2
        if not 0 <= along <= 1 and (distance > 0 or len(a.points) == 2):
            nearest = start if along < 0 else end
            distance = abs(center - nearest)
            normal = (center - nearest) / distance
        manifold.type_, manifold.localNormal = b2Manifold.e_faceA, _vector(normal / a.turn)
        manifold.localPoint = _vector(a.local(nearest))
    manifold.points = [b2ManifoldPoint(b.local(center))] if distance <= reach else []
    return manifold


def _clipped(a: _Hull, b: _Hull, reach: float, touching: bool) -> b2Manifold:
    (height, face), (other_height, other_face) = a.most_separating(b), b.most_separating(a)
    if max(height, other_height) > reach and not touching:
        return b2Manifold()
    # A margin keeps the reference face from changing sides in each step.
    flipped = other_height > 0.98 * height + 0.001
    own, other, face = (b, a, other_face) if flipped else (a, b, face)
    start, end, normal = own.side(face)
    incident = min(range(len(other.points)), key=lambda i: (other.side(i)[2] / normal).real)
    on_face, on_vertex = b2ContactFeature.e_face, b2ContactFeature.e_vertex
    indices = incident, (incident + 1) % len(other.points)
    found = [(other.points[i], (face, i, on_face, on_vertex)) for i in indices]
    ends = (start, -1j * normal, face), (end, 1j * normal, (face + 1) % len(own.points))
    for corner, outwards, index in ends:
        over = [((point - corner) / outwards).real - reach for point, _ in found]
        if over[0] * over[1] < 0:
            cut = found[0][0] + (found[1][0] - found[0][0]) * over[0] / (over[0] - over[1])
            found = [found[over[0] > 0], (cut, (index, incident, on_vertex, on_face))]
        elif min(over) > 0 and not touching:
            return b2Manifold()
    heights = [((point - start) / normal).real for point, _ in found]
    if touching:
        reach = max(reach, min(heights) + b2_linearSlop)
    return b2Manifold(
        type_=b2Manifold.e_faceB if flipped else b2Manifold.e_faceA,
        localNormal=_vector(normal / own.turn),
        localPoint=_vector(own.local((start + end) / 2)),
        points=[
            b2ManifoldPoint(other.local(point), (j, i, t, s) if flipped else (i, j, s, t))
            for (point, (i, j, s, t)), height in zip(found, heights, strict=True)
            if height <= reach
        ],
    )


def b2CollidePolygons(manifold: b2Manifold, a: b2Shape, xfA: Any, b: b2Shape, xfB: Any) -> None:
    vars(manifold).clear()
    vars(manifold).update(vars(collide(a, xfA, b, xfB)))


b2CollideCircles = b2CollidePolygonAndCircle = b2CollidePolygons
b2CollideEdgeAndCircle = b2CollideEdgeAndPolygon = b2CollidePolygons
