"""Exact rays and overlaps on 2D pieces, so that a query means the same on every engine."""

import math
from collections.abc import Iterator, Sequence

from physplug.geometry.pieces import Convex, Path, Piece
from physplug.model.vectors import Vec2

Hit = tuple[float, Vec2]


def placed(piece: Piece, position: Vec2, rotation: float) -> Piece:
    vertices = tuple(vertex.rotated(rotation) + position for vertex in piece.vertices)
    return piece._replace(vertices=vertices)


def bounds(piece: Piece) -> tuple[Vec2, Vec2]:
    xs, ys = zip(*piece.vertices, strict=True)
    margin = piece.radius
    return Vec2(min(xs) - margin, min(ys) - margin), Vec2(max(xs) + margin, max(ys) + margin)


def ray_hit(piece: Piece, start: Vec2, end: Vec2) -> Hit | None:
    """The fraction and normal where a ray enters a piece."""
    ray = end - start
    hits = [hit for part in _convex_parts(piece) for hit in _ray_hits(part, start, ray)]
    return min(hits) if hits else None


def overlap(first: Piece, second: Piece) -> bool:
    reach = first.radius + second.radius
    for a in _convex_parts(first):
        xs, ys = zip(*a.vertices, strict=True)
        left, right, bottom, top = min(xs), max(xs), min(ys), max(ys)
        for b in _convex_parts(second):
            xs, ys = zip(*b.vertices, strict=True)
            gap = max(left - max(xs), min(xs) - right, bottom - max(ys), min(ys) - top)
            if gap <= reach and _distance(a.vertices, b.vertices) <= reach:
                return True
    return False


def _convex_parts(piece: Piece) -> list[Convex]:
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


def _distance(first: Sequence[Vec2], second: Sequence[Vec2]) -> float:
    if _holds(first, second[0]) or _holds(second, first[0]):
        return 0.0
    nearest = math.inf
    for a, b in _edges(first):
        for c, d in _edges(second):
            if _straddles(a, b, c, d) and _straddles(c, d, a, b):
                return 0.0
            nearest = min(nearest, _from_edge(a, c, d), _from_edge(c, a, b))
    return nearest


def _holds(polygon: Sequence[Vec2], point: Vec2) -> bool:
    return len(polygon) > 2 and all((b - a).cross(point - a) >= 0 for a, b in _edges(polygon))


def _straddles(a: Vec2, b: Vec2, c: Vec2, d: Vec2) -> bool:
    return (b - a).cross(c - a) * (b - a).cross(d - a) < 0


def _from_edge(point: Vec2, a: Vec2, b: Vec2) -> float:
    edge = b - a
    along = edge.dot(point - a) / (edge.dot(edge) or 1.0)
    return (a + edge * min(max(along, 0.0), 1.0) - point).length
