"""The cells of a grid of tiles, and the symbols that stand for them."""

from __future__ import annotations

import textwrap
from collections.abc import Collection, Sequence
from typing import Any

from physplug.model import checks, outlines
from physplug.model.description import Named, Vector
from physplug.model.errors import InvalidValueError
from physplug.model.limits import MAX_CELLS, MAX_TILE_VERTICES
from physplug.model.units import OwnVelocity

EMPTY = "."


class Tile(Named, frozen=True):
    """What a symbol stands for in `Tiles`. Without polygons it is empty."""

    symbol: str
    """One character."""
    polygons: Sequence[Sequence[Vector]] = ()
    """What is solid. (0, 0) is the cell's top left corner, and (1, 1) its bottom right."""
    one_way: bool = False
    """Whether only the polygons' upper edges count, and only from above."""
    friction: float | None = None
    """In place of the shape's own."""
    restitution: float | None = None
    """In place of the shape's own."""
    surface_velocity: OwnVelocity | None = None
    """Makes it a conveyor, whose surface moves so in the actor's frame, in m/s."""

    def __hash__(self) -> int:
        return hash((self.symbol, self.polygons))

    def __post_init__(self) -> None:
        self._check_names()
        self._check_given(checks.non_negative, "friction", "restitution")
        self._check_given(checks.vec2, "surface_velocity")
        if type(self.symbol) is not str or len(self.symbol) != 1 or self.symbol in ". \r\n":
            raise InvalidValueError(
                f"Tile: symbol must be one character, and no dot or space, not {self.symbol!r:.60}."
            )
        self._check(_polygons, "polygons")


def _polygons(value: Any, what: str) -> tuple[outlines.Outline, ...]:
    polygons = tuple(
        tuple(checks.vec2(point, "a vertex") for point in checks.sequence(each, "each polygon"))
        for each in checks.sequence(value, what)
    )
    if sum(map(len, polygons)) > MAX_TILE_VERTICES:
        raise InvalidValueError(f"it has more vertices than the limit of {MAX_TILE_VERTICES}.")
    for polygon in polygons:
        for point in polygon:
            if min(point) < 0 or max(point) > 1:
                raise InvalidValueError(
                    f"the vertex {tuple(point)} is outside the cell, which spans (0, 0) to (1, 1)."
                )
        if not outlines.is_convex(corners := outlines.corners_of(polygon)):
            outlines.refuse_crossing(corners)
    return polygons


_BITS = {0: EMPTY, 1: "#"}
USUAL_TILES = (
    Tile("#", [[(0, 0), (1, 0), (1, 1), (0, 1)]]),
    Tile("/", [[(1, 0), (1, 1), (0, 1)]]),
    Tile("\\", [[(0, 0), (1, 1), (0, 1)]]),
    Tile("F", [[(0, 0), (1, 0), (0, 1)]]),
    Tile("7", [[(0, 0), (1, 0), (1, 1)]]),
    Tile("-", [[(0, 0), (1, 0), (1, 1), (0, 1)]], one_way=True),
)


def checked_legend(value: Any, what: str) -> tuple[Tile, ...]:
    legend, seen = checks.instances(value, Tile, what), set()
    for tile in legend:
        if tile.symbol in seen:
            raise InvalidValueError(f"the {what} has {tile.symbol!r} twice.")
        seen.add(tile.symbol)
    return legend


def symbols_of(legend: Sequence[Tile]) -> frozenset[str]:
    return frozenset((EMPTY, " ", *(tile.symbol for tile in (*USUAL_TILES, *legend))))


def checked_rows(value: Any, symbols: frozenset[str]) -> tuple[str, ...]:
    """Equally long, with a dot for each space."""
    if isinstance(value, str):
        text = textwrap.dedent(value.replace("\r\n", "\n"))
        value = text.removeprefix("\n").removesuffix("\n").split("\n")
    given = checks.sequence(value, "rows")
    width = max((len(row) for row in given if hasattr(row, "__len__")), default=0)
    if width * len(given) > MAX_CELLS:
        raise InvalidValueError(
            f"{width:,} by {len(given):,} cells are beyond the limit of {MAX_CELLS:,}."
        )
    rows = []
    for index, row in enumerate(given):
        row = str(row).rstrip("\r\n") if isinstance(row, str) else _from_bits(row)
        if not (isinstance(row, str) and symbols.issuperset(row)):
            cells = row if isinstance(row, str) else checks.sequence(row, "each row")
            row = "".join([symbol_of(cell, symbols, i, index) for i, cell in enumerate(cells)])
        rows.append(row.replace(" ", EMPTY))
    if not (width := max(map(len, rows), default=0)):
        raise InvalidValueError("rows must hold a cell.")
    return tuple([row.ljust(width, EMPTY) for row in rows])


def _from_bits(row: Any) -> Any:
    """A row of only 0 and 1 as text, in one go. Any other stays as it is."""
    cells = row.tolist() if hasattr(row, "tolist") else row
    try:
        return "".join(map(_BITS.__getitem__, cells)) if type(cells) in (list, tuple) else row
    except (KeyError, TypeError):
        return row


def symbol_of(value: Any, symbols: Collection[str], column: int, row: int) -> str:
    if isinstance(value, str):
        if value in symbols:
            return EMPTY if value == " " else str(value)
    elif not hasattr(value, "__len__") and value in (0, 1):
        return "#" if value else EMPTY
    known = " ".join(sorted(symbols)).strip()
    raise InvalidValueError(
        f"column {column} of row {row} is {value!r:.60}, which is none of {known:.80}, 0 and 1. "
        "A Tile in the legend gives a symbol its meaning."
    )
