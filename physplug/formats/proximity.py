"""Which 2D shapes are at a point or near each other, without an engine."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from physplug.model import checks
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.description import Vector
from physplug.model.pieces import Convex, Path, pieces_of
from physplug.model.vectors import Vec2

T = TypeVar("T")

# An anchor typed on an edge is on the actor, rounding or not.
_REACH = 1e-6


class Bounds(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


class Grid(Generic[T]):
    """Boxes of any size, each filed in the cells of the finest level that is as wide as it is."""

    def __init__(self) -> None:
        self._levels: dict[int, dict[tuple[int, int], list[tuple[Bounds, T]]]] = {}

    def add(self, bounds: Bounds, item: T) -> None:
        level = _level(bounds)
        cells = self._levels.setdefault(level, defaultdict(list))
        for cell in _cells(bounds, level):
            cells[cell].append((bounds, item))

    def meeting(self, bounds: Bounds) -> Iterator[T]:
        """The items that meet a box, of those about its size or larger. One may come twice."""
        least = _level(bounds)
        left, bottom, right, top = bounds
        for level, cells in self._levels.items():
            if level >= least:
                for cell in _cells(bounds, level):
                    for (x0, y0, x1, y1), item in cells.get(cell, ()):
                        if x0 <= right and left <= x1 and y0 <= top and bottom <= y1:
                            yield item


def _level(bounds: Bounds) -> int:
    return math.frexp(max(bounds.right - bounds.left, bounds.top - bounds.bottom, _REACH))[1]


def _cells(bounds: Bounds, level: int) -> list[tuple[int, int]]:
    left, bottom, right, top = (math.floor(math.ldexp(edge, -level)) for edge in bounds)
    return [(x, y) for x in range(left, right + 1) for y in range(bottom, top + 1)]


def placed_pieces(actor: ActorDef, shape: ShapeDef) -> Iterator[Convex]:
    """The shape in world coordinates, a chain edge by edge."""
    (x, y), angle = actor.position, checks.planar_angle(actor.rotation)
    cos, sin = math.cos(angle), math.sin(angle)
    for piece in pieces_of(shape.geometry):
        for part in piece.edges() if isinstance(piece, Path) else [piece.vertices]:
            points = [Vec2(x + cos * u - sin * v, y + sin * u + cos * v) for u, v in part]
            yield Convex(tuple(points), piece.radius)


def bounds_of(piece: Convex, margin: float = 0.0) -> Bounds:
    xs, ys = zip(*piece.vertices, strict=True)
    reach = piece.radius + margin
    return Bounds(min(xs) - reach, min(ys) - reach, max(xs) + reach, max(ys) + reach)


def penetration(first: Convex, second: Convex) -> float:
    """How far two pieces must move to part. It is negative when they are apart."""
    a, b = first.vertices, second.vertices
    edges = [ring[i] - ring[i - 1] for ring in (a, b) for i in range(len(ring))]
    axes = [(y, -x) for x, y in edges]
    if first.radius or second.radius or min(len(a), len(b)) < 3:
        axes += [q - p for p in a for q in b]
    overlaps = []
    for x, y in axes:
        if length := math.hypot(x, y):
            along_a, along_b = ([x * u + y * v for u, v in ring] for ring in (a, b))
            overlaps.append(min(max(along_a) - min(along_b), max(along_b) - min(along_a)) / length)
    return min(overlaps, default=0.0) + first.radius + second.radius


class ActorFinder:
    """Finds the actors whose solid shapes cover a point."""

    def __init__(self, actors: Sequence[ActorDef]) -> None:
        self._grid = Grid[tuple[int, Convex]]()
        for index, actor in enumerate(actors):
            for shape in actor.shapes:
                if not shape.sensor:
                    for piece in placed_pieces(actor, shape):
                        self._grid.add(bounds_of(piece, _REACH), (index, piece))

    def at(self, point: Vector) -> set[int]:
        dot = Convex((Vec2(*point),), 0.0)
        near = self._grid.meeting(bounds_of(dot))
        return {index for index, piece in near if penetration(piece, dot) >= -_REACH}
