"""The pictures that show a grid's cells, as a Tiled map has them."""

from collections.abc import Iterable
from typing import Any

from physplug.model.appearance import Image
from physplug.model.vectors import Vec2


def without_cells(image: Image, centers: Iterable[Vec2], size: Vec2) -> Image | None:
    """An image less its parts of this size at these places, or None if nothing is left of it."""
    if len(image.corners) != 4:
        return image
    rows: Any = image.mosaic.cells if image.mosaic else ((1,),)
    lower_left, _, upper_right, corner = (Vec2(*each) for each in image.corners)
    across, down = (upper_right - corner) / len(rows[0]), (lower_left - corner) / len(rows)
    area = across.cross(down)
    if not 0.99 < abs(area) / (size.x * size.y) < 1.01:
        return image
    for center in centers:
        arm = center - corner
        column, row = int(arm.cross(down) // area), int(across.cross(arm) // area)
        if 0 <= row < len(rows) and 0 <= column < len(rows[0]):
            if image.mosaic is None or len(rows) == len(rows[0]) == 1:
                return None
            line = (*rows[row][:column], 0, *rows[row][column + 1 :])
            rows = (*rows[:row], line, *rows[row + 1 :])
    if image.mosaic is None or rows is image.mosaic.cells:
        return image
    return image._with("mosaic", image.mosaic._with("cells", rows))
