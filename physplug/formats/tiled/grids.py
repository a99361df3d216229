"""A tile layer's data, in any encoding, as an array of global tile ids."""

import base64
import binascii
import zlib
from typing import Any, NamedTuple

import numpy as np
import zstandard
from numpy.typing import NDArray

from physplug.formats.faults import Fault
from physplug.formats.tiled.files import Files
from physplug.formats.tiled.nodes import Cells, Node


class Grid(NamedTuple):
    gids: NDArray[np.uint32]
    column: int = 0
    """Of its first cell. An infinite map's may be any, as may its row."""
    row: int = 0


def grid_of(layer: Node, files: Files, *, infinite: bool) -> Grid:
    parts = []
    for cells in layer.cells():
        holder = cells.holder
        if infinite and holder is layer and not "".join(map(str, cells.payload)).strip():
            continue
        with holder.reading():
            width, height = holder.whole("width"), holder.whole("height")
            files.count_cells(width * height)
            place = holder.whole("x", 0, -(2**31)), holder.whole("y", 0, -(2**31))
            parts.append(Grid(_decoded(cells, width * height).reshape(height, width), *place))
    if len(parts) == 1:
        return parts[0]
    if not (used := [part for part in parts if part.gids.any()]):
        return Grid(np.zeros((0, 0), np.uint32))
    left, top = min(part.column for part in used), min(part.row for part in used)
    width = max(part.column + part.gids.shape[1] for part in used) - left
    height = max(part.row + part.gids.shape[0] for part in used) - top
    files.count_cells(max(width * height - sum(part.gids.size for part in parts), 0))
    gids = np.zeros((height, width), np.uint32)
    for some, column, row in used:
        gids[row - top :, column - left :][: some.shape[0], : some.shape[1]] = some
    return Grid(gids, left, top)


def _decoded(cells: Cells, count: int) -> NDArray[np.uint32]:
    payload: Any = cells.payload
    if isinstance(payload, str) and cells.encoding == "base64":
        content = _unpacked(payload, cells.compression, 4 * count)
        gids: Any = np.frombuffer(content, "<u4", len(content) // 4)
    elif isinstance(payload, list) or cells.encoding == "csv":
        words = payload.replace(",", " ").split() if isinstance(payload, str) else payload
        gids = np.array(words, np.float64)
        if gids.ndim != 1 or not ((gids >= 0) & (gids < 2**32) & (gids == np.floor(gids))).all():
            raise Fault("a tile's id must be a whole number from 0 to 4,294,967,295.")
    else:
        raise Fault(f"the encoding {cells.encoding!r:.60} is not read. Use CSV or Base64.")
    if len(gids) != count:
        found = "more" if len(gids) > count else f"{len(gids):,}"
        raise Fault(f"its size calls for {count:,} tiles, and its data has {found}.")
    return np.asarray(gids, np.uint32)


def _unpacked(payload: str, compression: str, size: int) -> bytes:
    """No more is unpacked than shows that there is too much."""
    try:
        content = base64.b64decode("".join(payload.split()), validate=True)
        match compression:
            case "":
                return content
            case "zlib" | "gzip":
                return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(content, size + 4)
            case "zstd":
                return zstandard.ZstdDecompressor().stream_reader(content).read(size + 4)
    except (binascii.Error, zlib.error, zstandard.ZstdError) as error:
        raise Fault(f"its data is damaged ({error}).") from None
    raise Fault(f"the compression {compression!r:.60} is not read. Use zlib, gzip or Zstandard.")
