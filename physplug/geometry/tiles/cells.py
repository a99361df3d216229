"""Where a grid's cells are, and what they hold."""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from physplug.geometry.tiles.forms import CELL, VOID, Form, Point, Ring, forms_of
from physplug.model import checks
from physplug.model.geometry import Tiles
from physplug.model.vectors import ZERO, Vec2


class Cells:
    """A grid in its actor's frame or, given the actor's pose, in the world."""

    __slots__ = ("_across", "_down", "_inverse", "_origin", "forms", "height", "rows", "width")

    def __init__(self, tiles: Tiles, position: Vec2 = ZERO, rotation: float = 0.0) -> None:
        self.rows, self.forms = tiles.rows, forms_of(tiles.legend)
        self.width, self.height = len(tiles.rows[0]), len(tiles.rows)
        size: Any = tiles.size
        angle = rotation + checks.planar_angle(tiles.rotation)
        self._origin = position + checks.vec2(tiles.offset, "a 2D offset").rotated(rotation)
        self._across = across = Vec2(-size.x if tiles.flip else size.x, 0.0).rotated(angle)
        self._down = down = Vec2(0.0, -size.y if tiles.y_up else size.y).rotated(angle)
        self._inverse = (*self._origin, *(across / size.x / size.x), *(down / size.y / size.y))

    @property
    def up(self) -> Vec2:
        return -self._down.normalized()

    def placed(self, points: Iterable[Point]) -> tuple[Vec2, ...]:
        """Points of the grid. A ring comes out counter-clockwise."""
        (ox, oy), (ax, ay), (dx, dy) = self._origin, self._across, self._down
        shares = ((x / CELL, y / CELL) for x, y in points)
        placed = tuple([Vec2(ox + u * ax + v * dx, oy + u * ay + v * dy) for u, v in shares])
        return placed if ax * dy > ay * dx else placed[::-1]

    def frame(self) -> tuple[Vec2, ...]:
        right, bottom = self.width * CELL, self.height * CELL
        return self.placed([(0, 0), (right, 0), (right, bottom), (0, bottom)])

    def cell_at(self, point: Any) -> tuple[int, int] | None:
        ox, oy, ax, ay, dx, dy = self._inverse
        x, y = point[0] - ox, point[1] - oy
        u, v = x * ax + y * ay, x * dx + y * dy
        return (int(u), int(v)) if 0 <= u < self.width and 0 <= v < self.height else None

    def holds(self, point: Any) -> bool:
        ox, oy, ax, ay, dx, dy = self._inverse
        x, y = point[0] - ox, point[1] - oy
        return self.solid_at(x * ax + y * ay, x * dx + y * dy)

    def solid_at(self, u: float, v: float) -> bool:
        """At a column and a row, with their fractions."""
        if 0 <= u < self.width and 0 <= v < self.height:
            form = self.forms[self.rows[math.floor(v)][math.floor(u)]]
            return form is not VOID and form.holds(u % 1 * CELL, v % 1 * CELL)
        return False

    def form(self, column: int, row: int) -> Form:
        inside = 0 <= column < self.width and 0 <= row < self.height
        return self.forms[self.rows[row][column]] if inside else VOID

    def blocks(self, columns: range | None = None, rows: range | None = None) -> Iterator[Ring]:
        """Convex parts that fill the cells, with full ones merged. A ledge has just two points."""
        columns, rows = columns or range(self.width), rows or range(self.height)
        growing: dict[tuple[int, int], int] = {}
        """The top of each rectangle that reaches this row, by its left and right."""
        for row, symbols in enumerate([*self.rows[rows.start : rows.stop], ""], rows.start):
            spans, right = {}, columns.start
            for form, same in groupby(symbols[right : columns.stop], self.forms.__getitem__):
                left, right = right, right + len(list(same))
                if form.full:
                    spans[left, right] = growing.pop((left, right), row)
                elif form is not VOID:
                    for column in range(left, right):
                        for ring in (*form.blocks, *form.ledges):
                            yield tuple([(x + column * CELL, y + row * CELL) for x, y in ring])
            for (left, right), top in growing.items():
                corners = (left, top), (right, top), (right, row), (left, row)
                yield tuple([(x * CELL, y * CELL) for x, y in corners])
            growing = spans
