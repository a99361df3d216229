"""One cell's form. Its coordinates are whole numbers, so that edges meet and line up exactly.

x runs along a row and y down a column. An edge (dx, dy) has the solid on the side (-dy, dx).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

from physplug.geometry.decomposition import convex_parts
from physplug.model.outlines import corners_of
from physplug.model.tiles import EMPTY, USUAL_TILES, Tile
from physplug.model.vectors import Vec2

CELL = 15 << 16
"""A cell's side. Halves, thirds and fifths of it are whole."""

Point: TypeAlias = tuple[int, int]
Edge: TypeAlias = tuple[Point, Point]
Ring: TypeAlias = tuple[Point, ...]


class Surface(NamedTuple):
    """Edges are merged only with their like."""

    one_way: bool = False
    finish: str = ""
    """The first symbol in the legend with its friction, restitution and velocity, if it has any."""


PLAIN = Surface()


@dataclass(frozen=True, eq=False, slots=True)
class Form:
    blocks: tuple[Ring, ...] = ()
    """Convex parts."""
    edges: tuple[Edge, ...] = ()
    """Around all that is solid."""
    ledges: tuple[Edge, ...] = ()
    """One-way edges."""
    full: bool = False
    surface: Surface = PLAIN

    def holds(self, x: float, y: float) -> bool:
        return self.full or any(_holds(block, x, y) for block in self.blocks)


VOID = Form()


@lru_cache(maxsize=64)
def forms_of(legend: tuple[Tile, ...]) -> dict[str, Form]:
    forms, finishes = {EMPTY: VOID}, {(None, None, None): ""}
    for tile in (*USUAL_TILES, *legend):
        finish: Any = tile.friction, tile.restitution, tile.surface_velocity
        surface = Surface(bool(tile.one_way), finishes.setdefault(finish, tile.symbol))
        forms[tile.symbol] = _form(tile.polygons, surface)
    return forms


@lru_cache(maxsize=1024)
def _form(polygons: Any, surface: Surface) -> Form:
    rings = (_fine(part) for each in polygons for part in convex_parts(corners_of(each)))
    blocks = tuple(ring for ring in rings if len(ring) > 2 and _area(sides_of(ring)) > 0)
    edges = tuple(sorted(set(_boundary(blocks))))
    if not blocks:
        return VOID
    if surface.one_way:
        return Form(ledges=tuple((a, b) for a, b in edges if b[0] > a[0]), surface=surface)
    return Form(blocks, edges, full=_area(edges) == 2 * CELL**2, surface=surface)


def _fine(polygon: Sequence[Vec2]) -> Ring:
    return tuple(dict.fromkeys((round(x * CELL), round(y * CELL)) for x, y in polygon))


def sides_of(ring: Ring) -> list[Edge]:
    return list(zip(ring, (*ring[1:], ring[0]), strict=True))


def _area(edges: Sequence[Edge]) -> int:
    """Twice what they enclose."""
    return sum(ax * by - ay * bx for (ax, ay), (bx, by) in edges)


def _holds(block: Ring, x: float, y: float) -> bool:
    ax, ay = block[-1]
    for bx, by in block:
        if (bx - ax) * (y - ay) < (by - ay) * (x - ax):
            return False
        ax, ay = bx, by
    return True


def _boundary(blocks: Sequence[Ring]) -> Iterator[Edge]:
    """Of their union: the sides, cut where others meet them, less what has solid outside it."""
    sides = [side for block in blocks for side in sides_of(block)]
    for a, b in sides:
        dx, dy = b[0] - a[0], b[1] - a[1]
        cuts = sorted({a, b, *(p for side in sides for p in _crossing((a, b), side))})
        cuts.sort(key=lambda point: point[0] * dx + point[1] * dy)
        # Far enough out to clear what rounding a crossing has shifted.
        out = 2 / max(abs(dx), abs(dy))
        for p, q in pairwise(cuts):
            x, y = (p[0] + q[0]) / 2 + out * dy, (p[1] + q[1]) / 2 - out * dx
            if not any(_holds(block, x, y) for block in blocks):
                yield p, q


def _crossing(first: Edge, second: Edge) -> Iterator[Point]:
    ((ax, ay), (bx, by)), ((cx, cy), (dx, dy)) = first, second
    ux, uy, vx, vy = bx - ax, by - ay, dx - cx, dy - cy
    if skew := ux * vy - uy * vx:
        along, other = (cx - ax) * vy - (cy - ay) * vx, (cx - ax) * uy - (cy - ay) * ux
        if 0 < along / skew < 1 and 0 <= other / skew <= 1:
            # As one quotient, so that both edges get the same point.
            yield round((ax * skew + ux * along) / skew), round((ay * skew + uy * along) / skew)


@lru_cache(maxsize=4096)
def exposed(form: Form, left: Form, right: Form, above: Form, below: Form) -> tuple[Edge, ...]:
    """A cell's edges, less what its neighbours cover."""
    edges: list[Edge] = []
    for a, b in form.edges:
        for axis, side, beyond in ((0, 0, left), (0, CELL, right), (1, 0, above), (1, CELL, below)):
            if a[axis] == b[axis] == side:
                edges += _uncovered((a, b), axis, beyond)
                break
        else:
            edges.append((a, b))
    return tuple(edges)


def _uncovered(edge: Edge, axis: int, neighbour: Form) -> Iterator[Edge]:
    side, along = edge[0][axis], 1 - axis
    covers = [
        sorted((a[along], b[along]))
        for a, b in neighbour.edges
        if a[axis] == b[axis] == CELL - side
    ]
    start, end = edge[0][along], edge[1][along]
    inner = (t for cover in covers for t in cover if min(start, end) < t < max(start, end))
    for p, q in pairwise(sorted({start, end, *inner}, reverse=end < start)):
        if not any(low <= min(p, q) and max(p, q) <= high for low, high in covers):
            yield ((p, side), (q, side)) if axis else ((side, p), (side, q))
