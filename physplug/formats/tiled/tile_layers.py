"""A tile layer is one actor. What fits its cell is merged into Tiles, and the rest stands alone."""

import string
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physplug.formats.faults import Fault
from physplug.formats.tiled import physics as words
from physplug.formats.tiled.catalogue import Stamp
from physplug.formats.tiled.forms import Form, Frame
from physplug.formats.tiled.grids import Grid
from physplug.formats.tiled.level import Collider, Layer, Level
from physplug.model.actors import ShapeDef
from physplug.model.appearance import Mosaic
from physplug.model.errors import InvalidValueError
from physplug.model.geometry import Box, Polygon, Tiles
from physplug.model.limits import MAX_TILE_VERTICES
from physplug.model.tiles import EMPTY, USUAL_TILES, Tile
from physplug.model.vectors import Vec2

_SNAP = 1 / 64
"""A vertex that is within this share of a cell of its border was meant to be on it."""
_OF_CELLS = ("friction", "restitution", "one_way", "surface_speed")
_OF_SHAPES = ("sensor", *words.FILTER)


def _symbols() -> Iterator[str]:
    yield from (letter for letter in string.ascii_letters if letter != "F")
    yield from map(chr, range(0x100, 0xD800))
    raise Fault("the layer has too many different tiles.")


def _likeness(tile: Tile) -> Any:
    fields = tile.one_way, tile.friction, tile.restitution, tile.surface_velocity, tile.tags
    return frozenset(map(_ring, tile.polygons)), *fields, repr(sorted(tile.properties.items()))


def _ring(polygon: Any) -> Any:
    return frozenset(map(frozenset, zip(polygon, (*polygon[1:], polygon[0]), strict=True)))


class _Merged:
    """The cells that share a filter, and are all solid or all one class of sensor."""

    def __init__(self, physics: words.Physics, tag: str, count: int) -> None:
        self._physics, self._tag = physics, tag
        self._codes = np.full(count, ord(EMPTY), "<u4")
        self._known = {_likeness(tile): tile.symbol for tile in USUAL_TILES}
        self._legend: list[Tile] = []
        self._spare = _symbols()

    def put(self, index: int, tile: Tile) -> None:
        if (likeness := _likeness(tile)) not in self._known:
            self._known[likeness] = symbol = next(self._spare)
            self._legend.append(tile._with("symbol", symbol))
        self._codes[index] = ord(self._known[likeness])

    def shape(self, indices: NDArray[np.intp], cell: Vec2, corner: Vec2) -> ShapeDef:
        rows = [row.tobytes().decode("utf-32-le") for row in self._codes[indices]]
        tiles = Tiles(rows, cell, self._legend, y_up=False, offset=corner)
        return words.shape_of(tiles, self._physics, tags=self._tag or ())


class TileLayer:
    def __init__(self, level: Level, layer: Layer, grid: Grid, place: str) -> None:
        self._level, self._layer, self._place = level, layer, place
        gids, inverse = np.unique(grid.gids, return_inverse=True)
        self._indices = inverse.reshape(grid.gids.shape)
        """For each cell, its place among the next."""
        self._stamps = [level.tilesets.stamp(gid) if gid else None for gid in gids.tolist()]
        self._corner = Vec2(grid.column * level.cell.x, grid.row * level.cell.y)
        self._merged: dict[Any, _Merged] = {}

    def add(self, order: str) -> None:
        level, layer = self._level, self._layer
        if layer.physics.get("kind") == "dynamic":
            raise Fault("a tile layer cannot be dynamic. Its bodyType may be static or kinematic.")
        if self._stamps and words.asks_for_a_body(layer.physics, {}):
            self._merged_for(layer.physics, "")
        alone = {
            index: shapes
            for index, stamp in enumerate(self._stamps)
            if stamp and (shapes := self._sort_out(index, stamp))
        }
        shapes = [m.shape(self._indices, level.cell, self._corner) for m in self._merged.values()]
        for index, corner in self._cells({i: len(shapes) for i, shapes in alone.items()}, order):
            for shape in alone[index]:
                moved = shape.geometry._with("offset", corner + shape.geometry.offset)
                shapes.append(shape._with("geometry", moved))
        level.actors.append(layer.actor(kind=layer.physics.get("kind", "static"), shapes=shapes))
        if layer.visible:
            self._draw(order)

    def _cells(self, weights: dict[int, int], order: str) -> Iterator[tuple[int, Vec2]]:
        """Each cell that has one of some tiles, and its corner. Each makes `weight` things."""
        counts = np.zeros(len(self._stamps), np.intp)
        counts[list(weights)] = list(weights.values())
        made = counts[self._indices]
        self._level.files.count_copies(int(made.sum()))
        rows, columns = np.nonzero(made)
        ranks = np.lexsort(
            (-columns if "left" in order else columns, -rows if "up" in order else rows)
        )
        width, height = self._level.cell
        for row, column in zip(rows[ranks].tolist(), columns[ranks].tolist(), strict=True):
            yield int(self._indices[row, column]), self._corner + Vec2(column * width, row * height)

    def _frame(self, stamp: Stamp) -> Frame:
        """From a tile's pixels to its cell's."""
        cell = self._level.cell
        room = cell if stamp.tile.tileset.parsed.tile_render_size == "grid" else stamp.tile.size
        return Frame(Vec2(0.0, cell.y)).inner(stamp.frame(room))

    def _merged_for(self, physics: words.Physics, kind: str) -> _Merged:
        shared = words.picked(physics, _OF_SHAPES)
        probe = words.shape_of(Box((1, 1)), shared)
        key = probe.filter, probe.sensor, kind if probe.sensor else ""
        if key not in self._merged:
            self._level.files.count_cells(self._indices.size * bool(self._merged))
            material = words.picked(self._layer.physics, words.MATERIAL)
            self._merged[key] = _Merged(shared | material, key[2], len(self._stamps))
        return self._merged[key]

    def _sort_out(self, index: int, stamp: Stamp) -> list[ShapeDef]:
        """Enter a tile in the merged shapes, and return those that stand alone in its cell."""
        level, tile, of_layer = self._level, stamp.tile, self._layer.physics
        own, others = words.parted(level.catalogue.properties.defaults(tile.kind) | tile.properties)
        level.files.count_copies(len(others))
        physics = tile.tileset.physics | of_layer | own
        colliders = level.colliders(tile, self._frame(stamp))
        if of_layer.get("solid") is False or physics.get("solid") is False:
            colliders = []
        elif not colliders and (words.asks_for_a_body(physics, own) or physics.get("sensor")):
            colliders = [Collider(Form("rectangle", level.cell), Frame(), {}, {})]
        cells: dict[_Merged, tuple[words.Physics, list[list[Vec2]]]] = {}
        alone = []
        for each in colliders:
            mixed = physics | each.physics
            geometry = level.geometry(each.form, each.frame, self._place)
            named = any(each.names.values())
            fits = isinstance(geometry, Box | Polygon) and not (named and mixed.get("sensor"))
            if fits and (polygon := self._in_cell(each)):
                surface = {
                    k: v for k, v in words.picked(mixed, _OF_CELLS).items() if v is not False
                }
                known, polygons = cells.setdefault(
                    self._merged_for(mixed, tile.kind), (surface, [])
                )
                if known == surface and sum(map(len, [*polygons, polygon])) <= MAX_TILE_VERTICES:
                    polygons.append(polygon)
                    others = each.names.get("properties", {}) | others
                    continue
            tags = [tag for tag in (tile.kind, each.names.get("tags")) if tag]
            names: Any = each.names | {
                "tags": tags,
                "properties": others | each.names.get("properties", {}),
            }
            alone.append(words.shape_of(geometry, mixed, **names))
        if not cells and (others or tile.kind):
            cells[self._merged_for(physics | {"sensor": False}, "")] = {}, []
        for merged, (surface, polygons) in cells.items():
            merged.put(
                index, self._tile(polygons, surface, tags=tile.kind or (), properties=others)
            )
        return alone

    def _tile(self, polygons: list[list[Vec2]], surface: words.Physics, **names: Any) -> Tile:
        speed = surface.get("surface_speed")
        for name in ("friction", "restitution"):
            if name in surface and surface[name] != self._layer.physics.get(name):
                names[name] = surface[name]
        one_way, velocity = surface.get("one_way", False), (speed, 0.0) if speed else None
        return Tile("?", polygons, one_way, surface_velocity=velocity, **names)

    def _in_cell(self, collider: Collider) -> list[Vec2] | None:
        """Its outline in shares of the cell, if it is within that."""
        width, height = self._level.cell
        outline = collider.form.outline(collider.frame)
        points = [Vec2(_snapped(x / width), _snapped(y / height)) for x, y in outline]
        try:
            Tile("?", [points])
        except InvalidValueError:
            return None
        return points

    def _draw(self, order: str) -> None:
        """The tiles of a sheet that just fill their cells are one picture."""
        level, cell = self._level, self._level.cell
        sheets: dict[Any, dict[int, Stamp]] = {}
        loose = {}
        for index, stamp in enumerate(self._stamps):
            if stamp and stamp.tile.image:
                square = cell.x == cell.y or not stamp.flips & 1
                if stamp.tile.tileset.sheet and stamp.tile.size == cell and square:
                    sheets.setdefault(stamp.tile.tileset, {})[index] = stamp
                else:
                    loose[index] = stamp.tile, self._frame(stamp)
        for tileset, stamps in sheets.items():
            numbers = np.zeros(len(self._stamps), np.intp)
            numbers[list(stamps)] = range(1, len(stamps) + 1)
            cells = numbers[self._indices]
            rows, columns = (np.flatnonzero(cells.any(axis=axis)).tolist() for axis in (1, 0))
            cells = cells[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
            level.files.count_cells(cells.size * (tileset is not next(iter(sheets))))
            regions = [(*(stamp.tile.region or ()), stamp.flips) for stamp in stamps.values()]
            corner = self._corner + tileset.offset + (columns[0] * cell.x, rows[0] * cell.y)
            corners = Frame(corner).corners(Vec2(cells.shape[1] * cell.x, len(cells) * cell.y))
            mosaic = Mosaic(regions, cells.tolist(), tileset.transparent)
            level.draw(self._layer, tileset.sheet, corners, mosaic)
        for index, corner in self._cells(dict.fromkeys(loose, 1), order):
            level.draw_tile(self._layer, loose[index][0], Frame(corner).inner(loose[index][1]))


def _snapped(share: float) -> float:
    return 0.0 if abs(share) <= _SNAP else 1.0 if abs(share - 1) <= _SNAP else round(share, 9)
