"""A grid's pieces in small groups, so that changing a cell replaces only a few of them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from physplug.geometry.pieces import Boundary, Convex, Piece
from physplug.geometry.tiles.cells import Cells
from physplug.geometry.tiles.forms import CELL, PLAIN, Point, Surface
from physplug.geometry.tiles.tracing import REACH, Run, retraced, traced

SIDE = 8
"""Of the smallest chunks, in cells."""


class Layer(NamedTuple):
    """A run is filed by its top left corner, among chunks that are as wide and as high as it."""

    surface: Surface
    width: int
    height: int


Key: TypeAlias = tuple[Layer, int, int]
"""With the chunk's row and column."""


class Chunk(NamedTuple):
    runs: tuple[Run, ...]
    pieces: tuple[Piece, ...]
    id: int = -1
    """For its owner to fill in."""


Changes: TypeAlias = dict[Key, Chunk]
"""A chunk without pieces is gone."""

GONE = Chunk((), ())
_OF_BLOCKS = Layer(PLAIN, SIDE * CELL, SIDE * CELL)


class Chunks:
    """Never changed. A new version shares all the rows of chunks that are as they were."""

    __slots__ = ("_layers",)

    def __init__(self) -> None:
        self._layers: dict[Layer, dict[int, dict[int, Chunk]]] = {}

    def __getitem__(self, key: Key) -> Chunk:
        layer, row, column = key
        return self._layers.get(layer, {}).get(row, {}).get(column, GONE)

    def items(self) -> list[tuple[Key, Chunk]]:
        """In an order that does not depend on how they came about."""
        return [
            ((layer, row, column), chunk)
            for layer, rows in sorted(self._layers.items())
            for row, chunks in sorted(rows.items())
            for column, chunk in sorted(chunks.items())
        ]

    def changed(self, changes: Mapping[Key, Chunk]) -> Chunks:
        new = Chunks()
        layers = new._layers = dict(self._layers)
        for layer in {key[0] for key in changes}:
            layers[layer] = dict(layers.get(layer, ()))
        for layer, row in {key[:2] for key in changes}:
            layers[layer][row] = dict(layers[layer].get(row, ()))
        for (layer, row, column), chunk in changes.items():
            if chunk.pieces:
                layers[layer][row][column] = chunk
            else:
                layers[layer][row].pop(column, None)
        return new

    def runs_near(self, column: int, row: int) -> Iterator[Run]:
        left, top = column * CELL - REACH, row * CELL - REACH
        right, bottom = left + CELL + 2 * REACH, top + CELL + 2 * REACH
        for (_, width, height), rows in self._layers.items():
            for y in range(top // height - 1, bottom // height + 1):
                for x in range(left // width - 1, right // width + 1) if y in rows else ():
                    for run in rows[y].get(x, GONE).runs:
                        box = run.bounds
                        if (
                            left <= box[2]
                            and box[0] <= right
                            and top <= box[3]
                            and box[1] <= bottom
                        ):
                            yield run


def outlined(cells: Cells) -> Changes:
    return _filed(Chunks(), cells, set(), set(traced(cells)))


def outlined_again(
    chunks: Chunks, before: Cells, after: Cells, changed: Collection[Point]
) -> Changes:
    old = {run for column, row in changed for run in chunks.runs_near(column, row)}
    new = set(retraced(old, before, after, changed))
    return _filed(chunks, after, old - new, new - old)


def filled(cells: Cells, changed: Iterable[Point] | None = None) -> Changes:
    """Solid pieces, as a sensor needs them, for all the chunks or those of some cells."""
    if changed is None:
        changed = [
            (x, y) for y in range(0, cells.height, SIDE) for x in range(0, cells.width, SIDE)
        ]
    changes = {}
    for y, x in sorted({(row // SIDE, column // SIDE) for column, row in changed}):
        blocks = cells.blocks(range(x * SIDE, (x + 1) * SIDE), range(y * SIDE, (y + 1) * SIDE))
        changes[_OF_BLOCKS, y, x] = Chunk((), tuple([Convex(cells.placed(b), 0.0) for b in blocks]))
    return changes


def _filed(chunks: Chunks, cells: Cells, gone: set[Run], new: set[Run]) -> Changes:
    added: dict[Key, list[Run]] = defaultdict(list, {_key(run): [] for run in gone})
    for run in new:
        added[_key(run)].append(run)
    changes = {}
    for key in sorted(added):
        old = chunks[key]
        pieces = {r: piece for r, piece in zip(old.runs, old.pieces, strict=True) if r not in gone}
        pieces |= {run: _piece(run, cells) for run in added[key]}
        runs = tuple(sorted(pieces))
        changes[key] = Chunk(runs, tuple([pieces[run] for run in runs]))
    return changes


def _key(run: Run) -> Key:
    left, top, right, bottom = run.bounds
    # A rider may be on one ledge while it passes another, so those never share a chunk.
    sides = (
        (right - left, SIDE * CELL),
        (bottom - top, CELL if run.surface.one_way else SIDE * CELL),
    )
    # Sizes go by fours, to keep the layers few.
    width, height = (least << ((side // least).bit_length() + 1 & ~1) for side, least in sides)
    return Layer(run.surface, width, height), top // height, left // width


def _piece(run: Run, cells: Cells) -> Boundary:
    closed = run.path[0] == run.path[-1]
    piece = Boundary(cells.placed(run.path[closed:]), 0.0, closed)
    if run.path != run.corners:
        piece.exact = cells.placed(run.corners[closed:])
    return piece
