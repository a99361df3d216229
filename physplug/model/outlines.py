"""Simple polygons: cleaning an outline, and checking it."""

from collections.abc import Sequence

from physplug.model.errors import InvalidValueError
from physplug.model.vectors import Vec2

Outline = tuple[Vec2, ...]


def turn(a: Vec2, b: Vec2, c: Vec2) -> float:
    return (b[0] - a[0]) * (c[1] - b[1]) - (b[1] - a[1]) * (c[0] - b[0])


def is_corner(a: Vec2, b: Vec2, c: Vec2) -> bool:
    ux, uy, vx, vy = b[0] - a[0], b[1] - a[1], c[0] - b[0], c[1] - b[1]
    return abs(ux * vy - uy * vx) > 1e-9 * abs(ux * vx + uy * vy)


def signed_area(vertices: Sequence[Vec2]) -> float:
    """Positive for a counter-clockwise outline."""
    first = vertices[0]
    return sum(turn(first, vertices[i - 1], vertices[i]) for i in range(2, len(vertices))) / 2


def corners_of(vertices: Sequence[Vec2]) -> Outline:
    """The outline without repeated and collinear vertices, counter-clockwise."""
    kept: list[Vec2] = []
    for vertex in vertices:
        while len(kept) > 1 and not is_corner(kept[-2], kept[-1], vertex):
            kept.pop()
        if not kept or kept[-1] != vertex:
            kept.append(vertex)
    while len(kept) > 2:
        if not is_corner(kept[-2], kept[-1], kept[0]):
            kept.pop()
        elif not is_corner(kept[-1], kept[0], kept[1]):
            kept.pop(0)
        else:
            return tuple(kept if signed_area(kept) > 0 else reversed(kept))
    raise InvalidValueError("Polygon: its vertices lie on one line; use a Segment or a Chain.")


def is_convex(outline: Sequence[Vec2]) -> bool:
    """Whether an outline turns left at every vertex, and goes round once."""
    a, b = outline[-2], outline[-1]
    leftmost_corners = 0
    for c in outline:
        if turn(a, b, c) <= 0:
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
