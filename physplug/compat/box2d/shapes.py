"""pybox2d's shapes, each of which turns into one geometry of ours."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import starmap
from typing import Any, Self

import physplug as pp
from physplug.compat.box2d.gaps import Keywords, lacks
from physplug.compat.box2d.vectors import (
    Attached,
    Pair,
    VectorField,
    b2_epsilon,
    b2AABB,
    b2Cross,
    b2MulT,
    b2Rot,
    b2Transform,
    b2Vec2,
    pair,
)

b2_maxPolygonVertices = 16
b2_linearSlop, b2_polygonRadius, b2_aabbExtension = 0.005, 0.01, 0.1

# Programs make the same few shapes again and again.
_circle, _polygon = lru_cache(maxsize=256)(pp.Circle), lru_cache(maxsize=256)(pp.Polygon)


class b2AssertException(pp.InvalidValueError, AssertionError):
    """Where Box2D would fail an assertion."""


class b2MassData(Keywords):
    mass = 0.0
    center = VectorField()
    I = 0.0  # noqa: E741
    """About the body's origin."""


@lacks("RayCast")
class b2Shape(Keywords):
    e_circle, e_edge, e_polygon, e_chain, e_typeCount = range(5)
    type: int
    childCount = 1

    _points: Sequence[Pair] = ()
    _radius = b2_polygonRadius
    _fixture: Any = None
    """Set on the copy that a fixture holds."""

    def _geometry(self) -> Any:
        raise NotImplementedError

    def _copy(self, fixture: Any) -> Self:
        copy = object.__new__(type(self))
        copy.__dict__ = {**self.__dict__, "_fixture": fixture}
        return copy

    def _place(self, points: Sequence[Pair]) -> None:
        self._points = points
        if self._fixture is not None:
            self._fixture._reshape()

    @property
    def radius(self) -> float:
        return self._radius

    @radius.setter
    def radius(self, radius: float) -> None:
        self._radius = float(radius)
        self._place(self._points)

    def _rounding(self) -> float:
        """The world's skin has the first centimetre."""
        return self._radius - b2_polygonRadius if self._radius > b2_polygonRadius else 0.0

    def _reach(self) -> float:
        """Of its vertices, from the body's origin."""
        return max(starmap(math.hypot, self._points), default=0.0)

    def getAsType(self) -> Self:
        return self

    def TestPoint(self, transform: b2Transform, point: Any) -> bool:
        return False

    def getAABB(self, transform: b2Transform, childIndex: int = 0) -> b2AABB:
        xs, ys = zip(*(transform * point for point in self._child(childIndex)), strict=True)
        r = 0.0 if self.type == b2Shape.e_chain else self._radius
        return b2AABB(lowerBound=(min(xs) - r, min(ys) - r), upperBound=(max(xs) + r, max(ys) + r))

    def _child(self, index: int) -> Sequence[Pair]:
        return self._points

    def _nearest_child(self, point: b2Vec2) -> int:
        def distance(index: int) -> float:
            start, end = (complex(*each) - complex(*point) for each in self._child(index))
            share = min(max((start / (start - end or 1)).real, 0.0), 1.0)
            return abs(start + (end - start) * share)

        return min(range(self.childCount), key=distance)

    def getMass(self, density: float) -> b2MassData:
        return b2MassData()


class b2CircleShape(b2Shape):
    type = b2Shape.e_circle
    _points: Sequence[Pair] = ((0.0, 0.0),)
    _radius = 0.0

    @property
    def pos(self) -> b2Vec2:
        return Attached(self, "pos", self._points[0])

    @pos.setter
    def pos(self, center: Any) -> None:
        self._place((pair(center),))

    def _geometry(self) -> Any:
        return _circle(self._radius or b2_epsilon, offset=self._points[0])

    def TestPoint(self, transform: b2Transform, point: Any) -> bool:
        return math.dist(transform * self._points[0], point) <= self._radius

    def getMass(self, density: float) -> b2MassData:
        mass = density * math.pi * self._radius**2
        inertia = mass * (self._radius**2 / 2 + self.pos.lengthSquared)
        return b2MassData(mass=mass, center=self.pos, I=inertia)


class _Outline(b2Shape):
    @property
    def vertices(self) -> list[Pair]:
        return list(self._points)

    @vertices.setter
    def vertices(self, vertices: Any) -> None:
        self._take(list(map(pair, vertices)))

    def _take(self, points: list[Pair]) -> None:
        raise NotImplementedError

    @property
    def vertexCount(self) -> int:
        return len(self._points)

    def __iter__(self) -> Iterator[Pair]:
        return iter(self._points)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(vertices: {self.vertices})"


@lru_cache(maxsize=256)
def _hull(points: tuple[Pair, ...]) -> tuple[Pair, ...]:
    """Counter-clockwise from the lowest of the rightmost points, as Box2D orders it."""
    hull: list[Pair] = []
    ordered = sorted(set(points))
    for sweep in ordered, ordered[::-1]:
        side: list[Pair] = []
        for x, y in sweep:
            while len(side) > 1:
                (ax, ay), (bx, by) = side[-2:]
                if (bx - ax) * (y - ay) > (by - ay) * (x - ax):
                    break
                side.pop()
            side.append((x, y))
        hull += side[:-1]
    start = max(range(len(hull)), key=lambda i: (hull[i][0], -hull[i][1]), default=0)
    return (*hull[start:], *hull[:start])


@lacks("set_vertex")
class b2PolygonShape(_Outline):
    type = b2Shape.e_polygon

    def _take(self, points: list[Pair]) -> None:
        hull = _hull(tuple(points))
        if points and (len(hull) < 3 or len(points) > b2_maxPolygonVertices):
            raise b2AssertException(
                f"b2PolygonShape takes 3 to {b2_maxPolygonVertices} vertices that enclose an area, "
                f"not {points}."
            )
        self._place(hull)

    def SetAsBox(self, hx: float, hy: float, center: Any = None, angle: float = 0.0) -> None:
        x, y = float(hx), float(hy)
        corners = [(-x, -y), (x, -y), (x, y), (-x, y)]
        if center is not None:
            frame = b2Transform(center, b2Rot(angle))
            corners = [(frame * corner).tuple for corner in corners]
        self._place(corners)

    box = property(None, lambda self, arguments: self.SetAsBox(*arguments))

    def _sides(self) -> Iterator[tuple[b2Vec2, b2Vec2]]:
        corners = [b2Vec2(*point) for point in self._points]
        return zip(corners, corners[1:] + corners[:1], strict=True)

    @property
    def normals(self) -> list[Pair]:
        return [(b2Cross(b - a, 1.0) / (b - a).length).tuple for a, b in self._sides()]

    @property
    def centroid(self) -> b2Vec2:
        return self.getMass(1.0).center

    def Validate(self) -> bool:
        return len(self._points) > 2

    valid = property(Validate)

    def _geometry(self) -> Any:
        return _polygon(tuple(self._points), self._rounding())

    def TestPoint(self, transform: b2Transform, point: Any) -> bool:
        local = b2MulT(transform, point)
        return all(b2Cross(b - a, local - a) >= 0 for a, b in self._sides())

    def getMass(self, density: float) -> b2MassData:
        area, moment, inertia = 0.0, b2Vec2(), 0.0
        for a, b in self._sides():
            triangle = b2Cross(a, b) / 2
            area += triangle
            moment += (a + b) * (triangle / 3)
            inertia += (a.dot(a) + a.dot(b) + b.dot(b)) * triangle / 6
        return b2MassData(mass=density * area, center=moment / (area or 1), I=density * inertia)


class b2EdgeShape(_Outline):
    """It takes its neighbours' vertices, and makes no use of them."""

    type = b2Shape.e_edge
    _points: Sequence[Pair] = ((0.0, 0.0), (0.0, 0.0))
    vertex0 = VectorField()
    vertex3 = VectorField()
    hasVertex0 = hasVertex3 = False

    def _take(self, points: list[Pair]) -> None:
        if not 2 <= len(points) <= 4:
            raise pp.InvalidValueError(f"b2EdgeShape takes 2 to 4 vertices, not {len(points)}.")
        self.hasVertex0, self.hasVertex3 = len(points) > 2, len(points) > 3
        if self.hasVertex3:
            self.vertex3 = points.pop()
        if self.hasVertex0:
            self.vertex0 = points.pop(0)
        self._place(points)

    @property
    def vertex1(self) -> b2Vec2:
        return Attached(self, "vertex1", self._points[0])

    @vertex1.setter
    def vertex1(self, vertex: Any) -> None:
        self._place((pair(vertex), self._points[1]))

    @property
    def vertex2(self) -> b2Vec2:
        return Attached(self, "vertex2", self._points[1])

    @vertex2.setter
    def vertex2(self, vertex: Any) -> None:
        self._place((self._points[0], pair(vertex)))

    @property
    def all_vertices(self) -> list[Pair]:
        return [self.vertex0.tuple, *self._points, self.vertex3.tuple]

    def _geometry(self) -> Any:
        return pp.Segment(self._points[0], self._points[1], self._rounding())


@lacks("CreateChain CreateLoop SetNextVertex SetPrevVertex")
class b2ChainShape(_Outline):
    """`vertices` makes a loop, which repeats its first vertex last."""

    type = b2Shape.e_chain

    def _take(self, points: list[Pair]) -> None:
        self.vertices_chain = points + points[:1]

    vertices_loop = _Outline.vertices

    @property
    def vertices_chain(self) -> list[Pair]:
        return self.vertices

    @vertices_chain.setter
    def vertices_chain(self, vertices: Any) -> None:
        if len(vertices) < 2:
            raise pp.InvalidValueError("b2ChainShape takes at least 2 vertices.")
        self.childCount = len(vertices) - 1
        self._place([pair(vertex) for vertex in vertices])

    def _child(self, index: int) -> Sequence[Pair]:
        return self._points[index], self._points[index + 1]

    def getChildEdge(self, index: int) -> b2EdgeShape:
        return b2EdgeShape(vertices=self._child(index))

    @property
    def edges(self) -> list[b2EdgeShape]:
        return [self.getChildEdge(index) for index in range(self.childCount)]

    def _geometry(self) -> Any:
        closed = len(self._points) > 3 and self._points[0] == self._points[-1]
        return pp.Chain(self._points, closed, self._rounding())


b2LoopShape = b2ChainShape
