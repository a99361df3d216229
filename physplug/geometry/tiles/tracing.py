"""A grid's outline, as runs of edges that nothing catches on.

The free end of a chain is a seam, wherever it lies flush with other ground. So a straight edge is
never cut, however long, and an outline is cut only in its hollow corners, where each end can go on
into the solid. A run turns only one way, so it has few edges, and a cell bears on only a few runs.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from physplug.geometry.tiles.cells import Cells
from physplug.geometry.tiles.forms import CELL, VOID, Edge, Point, Ring, Surface, exposed

REACH = CELL // 2
"""How far an end goes on into the solid, at most."""
DIP = math.radians(4)
"""So gentle that what slides onto it from the other surface hardly hops."""
_MOST_DIPS = 16


class Run(NamedTuple):
    surface: Surface
    corners: Ring
    """A loop ends where it starts."""
    path: Ring
    """The same, with its ends buried."""
    bounds: tuple[int, int, int, int]
    """Left, top, right and bottom."""


class _Lines:
    """Edges, merged where they line up. Each line counts +1 where one starts, -1 where one ends."""

    def __init__(self) -> None:
        self._ends: dict[tuple[Surface, int, int, int], dict[Point, int]] = defaultdict(dict)

    def add(self, surface: Surface, edges: Iterable[Edge], x: int, y: int, sign: int) -> None:
        for (ax, ay), (bx, by) in edges:
            common = math.gcd(bx - ax, by - ay)
            dx, dy = (bx - ax) // common, (by - ay) // common
            start, end = (ax + x, ay + y), (bx + x, by + y)
            ends = self._ends[surface, dx, dy, dx * start[1] - dy * start[0]]
            if count := ends.pop(start, 0) + sign:
                ends[start] = count
            if count := ends.pop(end, 0) - sign:
                ends[end] = count

    def add_cells(self, cells: Cells, places: Iterable[Point], sign: int = 1) -> None:
        form = cells.form
        for column, row in places:
            own, x, y = form(column, row), column * CELL, row * CELL
            if own.ledges:
                self.add(own.surface, own.ledges, x, y, sign)
            elif own is not VOID:
                beside = form(column - 1, row), form(column + 1, row)
                edges = exposed(own, *beside, form(column, row - 1), form(column, row + 1))
                self.add(own.surface, edges, x, y, sign)

    def runs(self, cells: Cells) -> list[Run]:
        edges: dict[Surface, list[Edge]] = defaultdict(list)
        for (surface, dx, dy, _), ends in self._ends.items():
            depth, start = 0, (0, 0)
            for point in sorted(ends, reverse=(dx, dy) < (0, 0)):
                start = start if depth else point
                depth += ends[point]
                if not depth:
                    edges[surface].append((start, point))
        return [
            Run(surface, corners, _buried(corners, cells, surface), _bounds(corners))
            for surface, some in edges.items()
            for corners in _linked(sorted(some), through_hollows=surface.one_way)
        ]


def traced(cells: Cells) -> list[Run]:
    text = "".join(cells.rows).encode("utf-32-le", "surrogatepass")
    codes = np.frombuffer(text, "<u4").reshape(cells.height, cells.width)
    full = np.pad(np.isin(codes, [ord(s) for s, form in cells.forms.items() if form.full]), 1)
    hidden = np.isin(codes, [ord(s) for s, form in cells.forms.items() if form is VOID])
    hidden |= full[1:-1, 1:-1] & full[:-2, 1:-1] & full[2:, 1:-1] & full[1:-1, :-2] & full[1:-1, 2:]
    rows, columns = np.nonzero(~hidden)
    lines = _Lines()
    lines.add_cells(cells, zip(columns.tolist(), rows.tolist(), strict=True))
    return lines.runs(cells)


def retraced(
    runs: Iterable[Run], before: Cells, after: Cells, changed: Collection[Point]
) -> list[Run]:
    """What becomes of some runs, among which are all that come within `REACH` of a changed cell."""
    lines = _Lines()
    for run in runs:
        lines.add(run.surface, pairwise(run.corners), 0, 0, 1)
    ways = (0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)
    around = {(column + x, row + y) for column, row in changed for x, y in ways}
    lines.add_cells(before, around, -1)
    lines.add_cells(after, around)
    return lines.runs(after)


def _linked(edges: list[Edge], through_hollows: bool) -> Iterator[Ring]:
    """Where two cells touch at a corner, each edge keeps to its own."""
    leaving: dict[Point, list[Edge]] = defaultdict(list)
    for edge in edges:
        leaving[edge[0]].append(edge)
    turns = [(_turn(edge, out), edge, out) for edge in edges for out in leaving.get(edge[1], ())]
    following: dict[Edge, Edge] = {}
    followers = set()
    for turn, edge, out in sorted(turns, reverse=True):
        if (turn > 0 or through_hollows) and edge not in following and out not in followers:
            following[edge] = out
            followers.add(out)

    def run_from(edge: Edge) -> Ring:
        first, corners = edge, list(edge)
        while edge in following and (edge := following.pop(edge)) != first:
            corners.append(edge[1])
        return tuple(corners)

    yield from (run_from(edge) for edge in edges if edge not in followers)
    yield from (run_from(edge) for edge in edges if edge in following)


def _turn(edge: Edge, out: Edge) -> float:
    ((ax, ay), (bx, by)), (cx, cy) = edge, out[1]
    ux, uy, vx, vy = bx - ax, by - ay, cx - bx, cy - by
    return math.atan2(ux * vy - uy * vx, ux * vx + uy * vy)


def _bounds(corners: Ring) -> tuple[int, int, int, int]:
    xs, ys = zip(*corners, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _buried(corners: Ring, cells: Cells, surface: Surface) -> Ring:
    closed = corners[0] == corners[-1]
    around = (corners[-2], *corners) if closed else corners
    threes = zip(around, around[1:], around[2:], strict=False)
    inner = [point for three in threes for point in _corner(*three, cells, surface)]
    if closed:
        return *inner, inner[0]
    first = _ending(corners[1], corners[0], -1, cells)
    return *first[::-1], *inner, *_ending(corners[-2], corners[-1], 1, cells)


def _corner(before: Point, at: Point, after: Point, cells: Cells, surface: Surface) -> Ring:
    """Where a ledge leads onto solid ground, the ground's corner is eased down, out of the way."""
    x, y = at
    for way, top, side in ((-1, after, before), (1, before, after)):
        if surface.one_way or (x - top[0]) * way <= 0 or side[1] <= y:
            continue
        column = (x + way) // CELL
        for row in (y // CELL, (y - 1) // CELL):
            ends = [ledge[way < 0] for ledge in cells.form(column, row).ledges]
            if (x - column * CELL, y - row * CELL) in ends:
                eased = _towards(at, top, REACH), _towards(at, side, REACH * DIP / 2)
                return eased[::way]
    return (at,)


def _towards(start: Point, end: Point, reach: float) -> Point:
    share = min(reach / math.dist(start, end), 0.45)
    x, y = (round(a + share * (b - a)) for a, b in zip(start, end, strict=True))
    return x, y


def _ending(start: Point, end: Point, side: int, cells: Cells) -> Ring:
    """What takes the place of a run's end. `side` is the turn that leads into its own solid.

    In a hollow it goes straight on. Where another surface goes on from it, it dips under that.
    """
    heading = math.atan2(end[1] - start[1], end[0] - start[0])
    u, v, solid = end[0] / CELL, end[1] / CELL, cells.solid_at
    for dips in range(_MOST_DIPS):
        dx, dy = math.cos(heading + side * dips * DIP), math.sin(heading + side * dips * DIP)
        aside, across = 1e-4 * dy, 1e-4 * dx
        if not solid(u + 0.05 * dx - side * aside, v + 0.05 * dy + side * across):
            continue
        for reach in (0.99 * REACH, REACH / 8):
            for share in (reach / CELL, reach / CELL / 2, reach / CELL / 4):
                x, y = u + share * dx, v + share * dy
                if not (solid(x + aside, y - across) and solid(x - aside, y + across)):
                    break
            else:
                beyond = end[0] + round(reach * dx), end[1] + round(reach * dy)
                if not dips:
                    return (beyond,)
                # The first half is gentler still, and it is all that most riders reach.
                angle = heading + side * (dips - 0.7) * DIP
                x, y = reach / 2 * math.cos(angle), reach / 2 * math.sin(angle)
                if solid(u + x / CELL, v + y / CELL):
                    return end, (end[0] + round(x), end[1] + round(y)), beyond
                return end, beyond
    return (end,)
