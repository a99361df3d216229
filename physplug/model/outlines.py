"""Simple polygons: cleaning an outline, and splitting it into convex parts."""

from collections.abc import Sequence

from physplug.model.errors import InvalidValueError
from physplug.model.vectors import Vec2

# The most that Box2D 3 and R.U.B.E games take in one convex polygon.
MAX_CONVEX_VERTICES = 8

Outline = tuple[Vec2, ...]


def _turn(a: Vec2, b: Vec2, c: Vec2) -> float:
    return (b[0] - a[0]) * (c[1] - b[1]) - (b[1] - a[1]) * (c[0] - b[0])


def _is_corner(a: Vec2, b: Vec2, c: Vec2) -> bool:
    ux, uy, vx, vy = b[0] - a[0], b[1] - a[1], c[0] - b[0], c[1] - b[1]
    return abs(ux * vy - uy * vx) > 1e-9 * abs(ux * vx + uy * vy)


def signed_area(vertices: Sequence[Vec2]) -> float:
    """Positive for a counter-clockwise outline."""
    first = vertices[0]
    return sum(_turn(first, vertices[i - 1], vertices[i]) for i in range(2, len(vertices))) / 2


def corners_of(vertices: Sequence[Vec2]) -> Outline:
    """The outline without repeated and collinear vertices, counter-clockwise."""
    kept: list[Vec2] = []
    for vertex in vertices:
        while len(kept) > 1 and not _is_corner(kept[-2], kept[-1], vertex):
            kept.pop()
        if not kept or kept[-1] != vertex:
            kept.append(vertex)
    while len(kept) > 2:
        if not _is_corner(kept[-2], kept[-1], kept[0]):
            kept.pop()
        elif not _is_corner(kept[-1], kept[0], kept[1]):
            kept.pop(0)
        else:
            return tuple(kept if signed_area(kept) > 0 else reversed(kept))
    raise InvalidValueError("Polygon: its vertices lie on one line; use a Segment or a Chain.")


def is_convex(outline: Sequence[Vec2]) -> bool:
    """Whether an outline turns left at every vertex, and goes round once."""
    a, b = outline[-2], outline[-1]
    leftmost_corners = 0
    for c in outline:
        if _turn(a, b, c) <= 0:
            return False
        leftmost_corners += a > b < c
        a, b = b, c
    return leftmost_corners == 1


def refuse_crossing(outline: Outline) -> None:
    """Raise if two edges cross. They may touch, as they do in the cut to a hole."""
    import numpy as np

    starts = np.array(outline)
    ends = np.roll(starts, -1, axis=0)
    order = np.argsort(np.minimum(starts[:, 0], ends[:, 0]))
    starts, ends = starts[order], ends[order]
    edges = ends - starts
    lefts, rights = np.minimum(starts[:, 0], ends[:, 0]), np.maximum(starts[:, 0], ends[:, 0])
    rounding = -((1e-9 * float(np.ptp(starts, axis=0).max()) ** 2) ** 2)
    for i, stop in enumerate(np.searchsorted(lefts, rights, side="right")):
        others = slice(i + 1, stop)
        gaps, along, edge = starts[others] - starts[i], edges[others], edges[i]
        skew = edge[0] * along[:, 1] - edge[1] * along[:, 0]
        side = edge[0] * gaps[:, 1] - edge[1] * gaps[:, 0]
        reach = gaps[:, 0] * along[:, 1] - gaps[:, 1] * along[:, 0]
        crossing = (side * (side + skew) < rounding) & (reach * (reach - skew) < rounding)
        if crossing.any():
            j = int(crossing.argmax())
            x, y = starts[i] + edge * reach[j] / skew[j]
            raise InvalidValueError(f"Polygon: its outline crosses itself at ({x:g}, {y:g}).")


def convex_parts(outline: Outline) -> list[Outline]:
    """Split a cleaned outline into convex parts of at most `MAX_CONVEX_VERTICES`."""
    if len(outline) <= MAX_CONVEX_VERTICES and is_convex(outline):
        return [outline]
    parts = _merged(outline, _triangles(outline))
    return [corners_of([outline[i] for i in part]) for part in parts]


def _triangles(outline: Outline) -> list[list[int]]:
    import mapbox_earcut
    import numpy as np

    ring_ends = np.array([len(outline)], dtype=np.uint32)
    indices = mapbox_earcut.triangulate_float64(np.array(outline), ring_ends)
    triangles = []
    for i, j, k in indices.reshape(-1, 3).tolist():
        a, b, c = outline[i], outline[j], outline[k]
        if _is_corner(a, b, c) and _is_corner(b, c, a) and _is_corner(c, a, b):
            triangles.append([i, j, k] if _turn(a, b, c) > 0 else [k, j, i])
    return triangles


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
        if all(_turn(points[k - 2], points[k - 1], points[k]) >= 0 for k in range(len(points))):
            parts[kept] = joined
            del parts[dropped]
            owner.update({(joined[k - 1], joined[k]): kept for k in range(len(joined))})
    return list(parts.values())


def _starting_at(ring: list[int], first: int) -> list[int]:
    at = ring.index(first)
    return ring[at:] + ring[:at]
