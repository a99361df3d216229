"""To the driver, a shape of tiles is a shape for each of its chunks. Its own id stays unused."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from physplug.driver.specs import ShapeSpec
from physplug.geometry import chunks
from physplug.geometry.chunks import Changes, Chunk, Chunks, Key
from physplug.geometry.tiles.cells import Cells
from physplug.model.geometry import Tiles
from physplug.runtime.state.records import ShapeRecord

_FINISH = ("friction", "restitution", "surface_velocity")


@lru_cache(maxsize=8)
def all_chunks(tiles: Tiles, sensor: bool) -> Changes:
    return (chunks.filled if sensor else chunks.outlined)(Cells(tiles))


def chunk_spec(record: ShapeRecord, key: Key, chunk: Chunk) -> ShapeSpec[Any]:
    tiles: Any = record.definition.geometry
    (one_way, finish), changes = key[0].surface, {}
    if finish:
        tile = next(tile for tile in tiles.legend if tile.symbol == finish)
        changes = {name: value for name in _FINISH if (value := getattr(tile, name)) is not None}
    if one_way:
        changes["one_way"] = Cells(tiles).up
    return replace(record.spec, pieces=chunk.pieces, **changes)


def driver_shapes(record: ShapeRecord) -> Sequence[tuple[int, ShapeSpec[Any]]]:
    if record.chunks is None:
        return ((record.id, record.spec),)
    return [(chunk.id, chunk_spec(record, key, chunk)) for key, chunk in record.chunks.items()]


def with_chunks(record: ShapeRecord, known: Sequence[int], spare: Iterator[int]) -> ShapeRecord:
    """`known` are the ids that a stored snapshot's engine has for them."""
    tiles: Any = record.definition.geometry
    made = sorted(each for each in all_chunks(tiles, record.spec.sensor).items() if each[1].pieces)
    ids = known if len(known) == len(made) else spare
    numbered = {key: chunk._replace(id=id_) for (key, chunk), id_ in zip(made, ids, strict=False)}
    return replace(record, chunks=Chunks().changed(numbered))
