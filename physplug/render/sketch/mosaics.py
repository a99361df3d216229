"""Putting a mosaic's picture together, so that painters get an image like any other."""

import io
import math
from functools import lru_cache

import numpy as np
from PIL import Image

from physplug.model.appearance import Mosaic

_MOST_PIXELS, _LONGEST_SIDE = 2**24, 16_000
"""A larger map's tiles are shrunk. Browsers draw no longer image."""
_FLIPS = (
    (1, Image.Transpose.TRANSPOSE),
    (2, Image.Transpose.FLIP_TOP_BOTTOM),
    (4, Image.Transpose.FLIP_LEFT_RIGHT),
)


@lru_cache(maxsize=8)
def _sheet(content: bytes, transparent: tuple[int, ...] | None) -> Image.Image | None:
    try:
        pixels = np.array(Image.open(io.BytesIO(content)).convert("RGBA"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    if transparent:
        pixels[(pixels[..., :3] == transparent[:3]).all(axis=2)] = 0
    return Image.fromarray(pixels)


@lru_cache(maxsize=256)
def assembled(content: bytes, mosaic: Mosaic) -> bytes | None:
    """As a PNG, or None if the file is damaged."""
    if (sheet := _sheet(content, mosaic.transparent)) is None:
        return None
    cells = np.array(mosaic.cells)
    rows, columns = cells.shape
    width, height = (
        min(max(region[2 + axis] for region in mosaic.regions), sheet.size[axis]) for axis in (0, 1)
    )
    shrink = min(
        math.sqrt(_MOST_PIXELS / (max(cells.size, len(mosaic.regions)) * width * height)),
        _LONGEST_SIDE / max(columns * width, rows * height),
        1.0,
    )
    width, height = max(int(width * shrink), 1), max(int(height * shrink), 1)
    parts = np.zeros((len(mosaic.regions) + 1, height, width, 4), np.uint8)
    for index, (left, top, across, down, *flips) in enumerate(mosaic.regions, 1):
        part = sheet.crop(
            (left, top, left + min(across, sheet.width), top + min(down, sheet.height))
        )
        for bit, flip in _FLIPS:
            part = part.transpose(flip) if sum(flips) & bit else part
        parts[index] = np.asarray(part.resize((width, height), Image.Resampling.BOX))
    pixels = parts[cells].swapaxes(1, 2).reshape(rows * height, columns * width, 4)
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "PNG", compress_level=3)
    return stream.getvalue()
