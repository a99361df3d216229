"""Splitting a simple polygon into convex parts."""

import math

from physplug.model.errors import InvalidValueError
from physplug.model.outlines import Outline, corners_of, is_convex, is_corner, signed_area, turn

# The most that Box2D 3 and R.U.B.E games take in one convex polygon.
MAX_CONVEX_VERTICES = 8


def convex_parts(outline: Outline) -> list[Outline]:
    """Split a cleaned outline into convex parts of at most `MAX_CONVEX_VERTICES`."""
    if len(outline) <= MAX_CONVEX_VERTICES and is_convex(outline):
        return [outline]
    parts = _merged(outline, _triangles(outline))
    return [corners_of([outline[i] for i in part]) for part in parts]


def _triangles(outline: Outline) -> list[list[int]]:
    from physplug.geometry.triangulation import ears_of

    triangles, _ = ears_of(outline)
    area = sum(turn(*(outline[i] for i in triangle)) for triangle in triangles) / 2
    if not math.isclose(area, signed_area(outline), rel_tol=1e-6):
        raise InvalidValueError("Polygon: its outline crosses itself at a vertex.")
    return [
        [i, j, k]
        for i, j, k in triangles
        if all(
            is_corner(*(outline[n] for n in order)) for order in ((i, j, k), (j, k, i), (k, i, j))
        )
    ]


def _merged(outline: Outline, triangles: list[list[int]]) -> list[list[int]]:
    """Hertel and Mehlhorn: drop each diagonal that convexity can spare, the longest first."""
    parts = dict(enumerate(triangles))
    owner = {(part[i - 1], part[i]): key for key, part in parts.items() for i in range(3)}
    diagonals = [(i, j) for i, j in owner if i < j and (j, i) in owner]
    diagonals.sort(key=lambda ends: -(outline[ends[0]] - outline[ends[1]]).length)
    for i, j in diagonals:
        kept, dropped = owner[i, j], owner[j, i]
        if kept == dropped or len(parts[kept]) + len(parts[dropped]) - 2 > MAX_CONVEX_VERTICES:
            continue
        joined = _starting_at(parts[kept], j)[:-1] + _starting_at(parts[dropped], i)[:-1]
        points = [outline[k] for k in joined]
        if all(turn(points[k - 2], points[k - 1], points[k]) >= 0 for k in range(len(points))):
            parts[kept] = joined
            del parts[dropped]
            owner.update({(joined[k - 1], joined[k]): kept for k in range(len(joined))})
    return list(parts.values())


def _starting_at(ring: list[int], first: int) -> list[int]:
    at = ring.index(first)
    return ring[at:] + ring[:at]
