"""Exact rays and overlaps on 2D pieces, so that a query means the same on every engine."""

import math
from collections.abc import Iterator, Sequence

from physplug.geometry.gaps import gap
from physplug.geometry.pieces import Convex, Path, Piece
from physplug.model.vectors import Vec2

Hit = tuple[float, Vec2]

_new = tuple.__new__


def placed(piece: Piece, position: Vec2, rotation: float) -> Piece:
    (px, py), cos, sin = position, math.cos(rotation), math.sin(rotation)
    vertices = tuple(
        [_new(Vec2, (cos * x - sin * y + px, sin * x + cos * y + py)) for x, y in piece.vertices]
    )
    return piece._replace(vertices=vertices)


def bounds(piece: Piece) -> tuple[Vec2, Vec2]:
    xs, ys = zip(*piece.vertices, strict=True)
    margin = piece.radius
    return Vec2(min(xs) - margin, min(ys) - margin), Vec2(max(xs) + margin, max(ys) + margin)


def ray_hit(piece: Piece, start: Vec2, end: Vec2) -> Hit | None:
    """The fraction and normal where a ray enters a piece."""
    ray = end - start
    hits = [hit for part in convex_parts(piece) for hit in _ray_hits(part, start, ray)]
    return min(hits) if hits else None


def overlap(first: Piece, second: Piece) -> bool:
    return any(_meet(a, b) for a in convex_parts(first) for b in convex_parts(second))


def _meet(first: Convex, second: Convex) -> bool:
    (low, high), (other_low, other_high) = bounds(first), bounds(second)
    if max(*(low - other_high), *(other_low - high)) > 0:
        return False
    return gap(first, second)[0] <= 1e-14 * (1 + high.length)


def convex_parts(piece: Piece, near: Piece | None = None) -> list[Convex]:
    if isinstance(piece, Path):
        return [Convex(edge, piece.radius) for edge in piece.edges()]
    return [piece]


def _edges(vertices: Sequence[Vec2]) -> Iterator[tuple[Vec2, Vec2]]:
    return zip(vertices, (*vertices[1:], vertices[0]), strict=True)


def _ray_hits(piece: Convex, start: Vec2, ray: Vec2) -> Iterator[Hit]:
    """Where the ray goes inwards through each shifted edge and each corner's circle."""
    vertices, radius = piece
    (sx, sy), (rx, ry) = start, ray
    for a, b in _edges(vertices):
        ex, ey, x, y = b[0] - a[0], b[1] - a[1], sx - a[0], sy - a[1]
        length = math.hypot(ex, ey) or 1.0
        nx, ny = ey / length, -ex / length
        closing, height = -(nx * rx + ny * ry), nx * x + ny * y - radius
        if 0 <= height <= closing and closing > 0:
            share = height / closing
            along = (ex * (x + rx * share) + ey * (y + ry * share)) / length / length
            # The slack closes the crack between two edges that rounding would open.
            if -1e-9 <= along <= 1 + 1e-9:
                yield share, Vec2(nx, ny)
        if radius:
            fraction = sphere_entry(start - a, ray, radius)
            if fraction is not None:
                yield fraction, (start + ray * fraction - a).normalized()


def sphere_entry(start: Sequence[float], ray: Sequence[float], radius: float) -> float | None:
    """The fraction at which a ray enters a circle or a sphere about the origin."""
    square = sum(r * r for r in ray)
    if square == 0:
        return None
    nearest = -sum(s * r for s, r in zip(start, ray, strict=True)) / square
    depth = radius**2 - sum((s + r * nearest) ** 2 for s, r in zip(start, ray, strict=True))
    if depth < 0:
        return None
    fraction = nearest - math.sqrt(depth / square)
    return fraction if 0 <= fraction <= 1 else None
