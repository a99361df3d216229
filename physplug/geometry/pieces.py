"""Geometry as engines take it: rounded convex pieces and paths, in the actor's frame."""

from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from physplug.geometry.decomposition import convex_parts
from physplug.geometry.tiles.cells import Cells
from physplug.model import checks, outlines
from physplug.model.errors import InvalidValueError
from physplug.model.geometry import Box, Capsule, Chain, Circle, Geometry, Polygon, Segment, Tiles
from physplug.model.vectors import ZERO, Vec2

_new = tuple.__new__


class Convex(NamedTuple):
    """All points within `radius` of the hull of 1 to 8 counter-clockwise vertices.

    One vertex makes a circle, and two a capsule or, with no radius, a segment.
    """

    vertices: tuple[Vec2, ...]
    """In the body's frame, in m."""
    radius: float
    """How far it is grown all round, in m."""


class Path(NamedTuple):
    """Two-sided edges that nothing may snag on. No vertex repeats its neighbour."""

    vertices: tuple[Vec2, ...]
    """In the body's frame, in m."""
    radius: float
    """How far it is grown all round, in m."""
    closed: bool
    """Whether the last vertex joins the first."""

    def edges(self) -> list[tuple[Vec2, Vec2]]:
        """The two ends of each edge."""
        ends = self.vertices[1:] + self.vertices[:1] if self.closed else self.vertices[1:]
        return list(zip(self.vertices, ends, strict=False))


class Boundary(Path):
    """A path that has solid ground on its left, so that it need collide only on its right."""

    exact: tuple[Vec2, ...] = ()
    """Where it meets other ground, `vertices` go on under that, so that no end can catch. An
    engine whose ends never catch takes these instead, if there are any."""


Piece: TypeAlias = Convex | Path
"""A piece of a 2D shape."""


@lru_cache(maxsize=256)
def outline_of(geometry: Geometry) -> tuple[tuple[Vec2, ...], float]:
    """The placed vertices of a 2D geometry, unsplit, and the radius around them."""
    vertices: Any
    match geometry:
        case Polygon():
            vertices = geometry.vertices
            if not outlines.is_convex(vertices):
                vertices = outlines.corners_of(vertices)
        case Circle():
            vertices = (ZERO,)
        case Box(size=(_, _)):
            vertices = _corners(geometry)
        case Capsule():
            y = geometry.height / 2 - geometry.radius
            vertices = (Vec2(0.0, -y), Vec2(0.0, y)) if y > 1e-9 * geometry.radius else (ZERO,)
        case Segment():
            vertices = (geometry.start, geometry.end)
        case Chain(vertices=given):
            vertices = [v for i, v in enumerate(given) if i == 0 or v != given[i - 1]]
            if geometry.closed and vertices[0] == vertices[-1]:
                vertices.pop()
        case Tiles():
            return Cells(geometry).frame(), 0.0
        case _:
            raise InvalidValueError(f"{geometry!r:.60} is 3D, but the world has 2D gravity.")
    if geometry.offset != ZERO or geometry.rotation:
        offset = checks.vec2(geometry.offset, "a 2D offset")
        angle = checks.planar_angle(geometry.rotation)
        vertices = [vertex.rotated(angle) + offset for vertex in vertices]
    return tuple(vertices), geometry.radius


def pieces_of(geometry: Geometry) -> tuple[Piece, ...]:
    """Scenery and debris seldom repeat, so what is quicker to make than to look up is not kept."""
    if geometry.offset is ZERO and not geometry.rotation:
        if type(geometry) is Segment:
            return (_new(Convex, ((geometry.start, geometry.end), geometry.radius)),)
        if type(geometry) is Circle:
            return (_new(Convex, ((ZERO,), geometry.radius)),)
        if type(geometry) is Box and len(geometry.size) == 2:
            return (_new(Convex, (_corners(geometry), geometry.radius)),)
    return _pieces_of(geometry)


def _corners(box: Box) -> tuple[Vec2, ...]:
    x, y = box.size[0] / 2 - box.radius, box.size[1] / 2 - box.radius
    return _new(Vec2, (-x, -y)), _new(Vec2, (x, -y)), _new(Vec2, (x, y)), _new(Vec2, (-x, y))


@lru_cache(maxsize=256)
def _pieces_of(geometry: Geometry) -> tuple[Piece, ...]:
    vertices, radius = outline_of(geometry)
    match geometry:
        case Chain():
            return (Path(vertices, radius, geometry.closed),)
        case Tiles():
            cells = Cells(geometry)
            return tuple([Convex(cells.placed(block), 0.0) for block in cells.blocks()])
        case Polygon():
            return tuple([Convex(part, radius) for part in convex_parts(vertices)])
        case _:
            return (Convex(vertices, radius),)
