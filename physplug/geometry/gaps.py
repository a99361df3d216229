"""The signed distance between two convex pieces of the plane."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

from physplug.geometry.pieces import Convex
from physplug.model.vectors import Vec2

Separation: TypeAlias = tuple[float, Any, Any, Any]
"""The distance, negative in overlap; a point on each; and the normal from first to second."""

_Points: TypeAlias = Sequence[tuple[float, float]]


def rounded(cores: Separation, first_radius: float, second_radius: float) -> Separation:
    distance, a, b, normal = cores
    a, b = a + normal * first_radius, b - normal * second_radius
    return distance - first_radius - second_radius, a, b, normal


def gap(first: Convex, second: Convex) -> Separation:
    a, b = first.vertices, second.vertices
    ours, theirs = _most_separating(a, b), _most_separating(b, a)
    height, normal = ours if ours[0] >= theirs[0] else (theirs[0], -theirs[1])
    # Pieces that overlap are measured where they would just touch.
    out = normal * (-height if -math.inf < height < 0 else 0.0)
    moved = [vertex + out for vertex in b] if any(out) else b
    one, other = _nearest_vertex(a, moved), _nearest_vertex(moved, a)
    distance, on_a, on_b = one if one[0] <= other[0] else (other[0], other[2], other[1])
    if any(out):
        distance = height
    elif distance > max(height, 0.0) + 1e-14 * (1 + on_a.length):
        normal = (on_b - on_a) / distance
    return rounded((distance, on_a, on_b - out, normal), first.radius, second.radius)


def _most_separating(own: _Points, other: _Points) -> tuple[float, Vec2]:
    """How far the other is outside the face that it is farthest outside, and that face's normal."""
    best = -math.inf, 0.0, 1.0
    ax, ay = own[-1]
    for bx, by in own:
        if length := math.hypot(bx - ax, by - ay):
            nx, ny = (by - ay) / length, (ax - bx) / length
            height = min([nx * (x - ax) + ny * (y - ay) for x, y in other])
            if height > best[0]:
                best = height, nx, ny
        ax, ay = bx, by
    return best[0], Vec2(best[1], best[2])


def _nearest_vertex(own: _Points, other: _Points) -> tuple[float, Vec2, Vec2]:
    """The least distance from an edge of one to a vertex of the other, and the two points."""
    best = math.inf, 0.0, 0.0, 0.0, 0.0
    ax, ay = own[-1]
    for bx, by in own:
        ex, ey = bx - ax, by - ay
        square = ex * ex + ey * ey or 1.0
        for x, y in other:
            along = (ex * (x - ax) + ey * (y - ay)) / square
            along = 0.0 if along < 0 else 1.0 if along > 1 else along
            px, py = ax + along * ex, ay + along * ey
            if (distance := math.hypot(x - px, y - py)) < best[0]:
                best = distance, px, py, x, y
        ax, ay = bx, by
    return best[0], Vec2(best[1], best[2]), Vec2(best[3], best[4])
