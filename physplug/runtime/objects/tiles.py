"""Keeping a driver's shapes in step with a live shape of tiles."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from msgspec.structs import replace

from physplug.geometry import chunks
from physplug.geometry.chunks import GONE, Changes
from physplug.geometry.tiles.cells import Cells
from physplug.geometry.tiles.forms import CELL
from physplug.geometry.tiles.pictures import without_cells
from physplug.model.actors import ShapeDef
from physplug.model.errors import InvalidValueError
from physplug.model.geometry import Tiles
from physplug.model.scene import Scene
from physplug.model.tiles import EMPTY
from physplug.runtime.state.interrupts import REFUSALS
from physplug.runtime.state.records import ShapeRecord
from physplug.runtime.state.tiling import all_chunks, chunk_spec


def tiles_of(shape: Any) -> Tiles:
    geometry = shape.geometry
    if type(geometry) is not Tiles:
        kind = type(geometry).__name__
        raise InvalidValueError(f"Only Tiles have cells, and {shape._label()} is a {kind}.")
    return geometry


def cells_of(shape: Any) -> Cells:
    """Where they are in the world now. A static shape keeps them, with what placed them."""
    known, actor = shape._cells, shape._actor
    if known and known[0] is shape._record and known[1] is actor._record:
        cells: Cells = known[2]
        return cells
    cells = Cells(shape._record.definition.geometry, *actor._pose())
    if actor._record.spec.kind == "static":
        shape._cells = shape._record, actor._record, cells
    return cells


def upright(definition: ShapeDef, settings: Scene[Any]) -> ShapeDef:
    return definition._upright(settings.gravity, settings.units_per_meter)


def set_cells(shape: Any, cells: Any) -> None:
    old, record = tiles_of(shape), shape._record
    new = old.with_cells(cells)
    places: Iterable[tuple[int, int]] = ((int(column), int(row)) for column, row in cells)
    changed = [(x, y) for x, y in places if old.rows[y][x] != new.rows[y][x]]
    if not changed:
        return
    if record.spec.sensor:
        changes = chunks.filled(Cells(new), changed)
    else:
        symbols = [new.rows[y][x] for x, y in changed]
        shape._sim.requirements.cells(shape._actor._record.definition, new, symbols)
        changes = chunks.outlined_again(record.chunks, Cells(old), Cells(new), changed)
    _take(shape, replace(record, definition=record.definition._with("geometry", new)), changes)
    if shape._registry.images:
        _erase_pictures(shape, new, [(x, y) for x, y in changed if new.rows[y][x] == EMPTY])


def _erase_pictures(shape: Any, tiles: Any, emptied: list[tuple[int, int]]) -> None:
    registry, serial, images = shape._registry, shape._actor._record.serial, []
    centers = Cells(tiles).placed(
        [((2 * x + 1) * CELL // 2, (2 * y + 1) * CELL // 2) for x, y in emptied]
    )
    for image, actor in registry.images:
        left = without_cells(image, centers, tiles.size) if centers and actor == serial else image
        if left is not None:
            images.append((left, actor))
    shape._sim.journal.keep(registry, "images")
    registry.images = images


def rebuild(shape: Any, record: ShapeRecord) -> None:
    """Make a shape of tiles be this record, whose chunks are still the shape's present ones."""
    old, tiles = shape._record, record.definition.geometry
    if old.chunks is None or type(tiles) is not Tiles:
        raise InvalidValueError(
            "A shape cannot become Tiles or stop being them. Destroy it, and create another."
        )
    changes = dict(old.chunks.items())
    if not changes or (tiles, record.spec.sensor) != (old.definition.geometry, old.spec.sensor):
        changes = dict.fromkeys(changes, GONE) | all_chunks(tiles, record.spec.sensor)
    _take(shape, record, changes)


def add(shape: Any) -> None:
    """Give a new shape its chunks."""
    shape._registry.shapes.tiled[shape] = None
    try:
        rebuild(shape, shape._record)
    except REFUSALS:
        shape._end()
        raise


def remove(shape: Any) -> None:
    _take(shape, shape._record, {key: GONE for key, _ in reversed(shape._record.chunks.items())})
    del shape._registry.shapes.tiled[shape]


def _take(shape: Any, record: ShapeRecord, changes: Changes) -> None:
    """What the driver may refuse comes first, and is taken back if it does."""
    sim, table, before = shape._sim, shape._registry.shapes, shape._record.chunks
    driver = sim.driver
    sim.journal.keep_handle(shape)

    def update(id_: int, spec: Any) -> None:
        driver.update_shape(id_, spec)
        table.update_part(id_, shape, spec)

    def drop(id_: int) -> None:
        driver.remove_shape(id_)
        table.release_part(id_)

    numbered: Changes = {}
    undoings: list[Callable[[], None]] = []
    try:
        for key, chunk in changes.items():
            id_ = before[key].id
            if chunk.pieces:
                spec = chunk_spec(record, key, chunk)
                if not before[key].pieces:
                    id_ = table.next_id()
                    driver.add_shape(id_, record.actor, spec)
                    table.admit_part(shape, spec)
                    undoings.append(partial(drop, id_))
                elif spec != (was := table.spec_of(id_)):
                    update(id_, spec)
                    undoings.append(partial(update, id_, was))
            numbered[key] = chunk._replace(id=id_)
    except REFUSALS:
        for undo in reversed(undoings):
            undo()
        raise
    for key, chunk in changes.items():
        if before[key].pieces and not chunk.pieces:
            drop(before[key].id)
    shape._record = replace(record, chunks=before.changed(numbered))
    for chunk in numbered.values():
        if chunk.pieces:
            shape._registry.contacts.note_part(shape, chunk.id)
