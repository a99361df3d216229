"""2D geometry as figures."""

import math
from collections.abc import Sequence

from physplug.geometry.pieces import outline_of
from physplug.geometry.tiles.cells import Cells
from physplug.geometry.tiles.tracing import traced
from physplug.model.geometry import Chain, Geometry, Tiles
from physplug.model.vectors import Vec2
from physplug.render.sketch.colors import Paint, channels
from physplug.render.sketch.parts import Figure

_ARC_STEP = math.radians(12)


def figure_of(
    geometry: Geometry,
    row: int,
    fill: Paint | None,
    stroke: Paint | None,
    width: float | None = None,
    *,
    spoke: bool = False,
) -> Figure:
    """`spoke` marks a circle so that its spin shows."""
    vertices, radius = outline_of(geometry)
    thickness = 1.0 if width is None else width
    if len(vertices) == 1:
        rim = [(row, vertices[0] + (radius, 0.0))] if spoke else []
        return Figure("disc", [(row, vertices[0]), *rim], fill, stroke, thickness, radius)
    if isinstance(geometry, Chain) or (len(vertices) == 2 and not radius):
        if isinstance(geometry, Chain) and geometry.closed:
            vertices = (*vertices, vertices[0])
        color = "terrain" if stroke == "ground-edge" else (radius and fill) or stroke or fill
        pins = [(row, vertex) for vertex in vertices]
        return Figure("line", pins, None, color, 2.0 if width is None else width, radius)
    outline = _grown(vertices, radius) if radius else vertices
    return Figure("area", [(row, vertex) for vertex in outline], fill, stroke, thickness)


def figures_of_tiles(
    tiles: Tiles, row: int, fill: Paint | None, stroke: Paint | None, width: float | None
) -> list[Figure]:
    """The cells are filled, and only their outline is stroked."""
    cells, thickness = Cells(tiles), 1.0 if width is None else width
    # An edge in the fill's own colour hides the hairline between two blocks.
    seam = fill if fill and (fill == "ground" or channels(fill)[3] == 255) else None
    blocks = (cells.placed(block) for block in cells.blocks() if len(block) > 2) if fill else ()
    figures = [Figure("area", [(row, point) for point in block], fill, seam) for block in blocks]
    ledge = "terrain" if stroke == "ground-edge" else stroke or fill
    for run in traced(cells):
        if color := ledge if run.surface.one_way else stroke:
            pins = [(row, point) for point in cells.placed(run.corners)]
            figures.append(Figure("line", pins, None, color, thickness + run.surface.one_way))
    return figures


def _grown(vertices: Sequence[Vec2], radius: float) -> list[Vec2]:
    """The outline at `radius` from a polygon: an arc at each outer corner, a mitre at the rest."""
    if sum(vertices[i - 1].cross(vertex) for i, vertex in enumerate(vertices)) < 0:
        vertices = vertices[::-1]
    outline: list[Vec2] = []
    for i, vertex in enumerate(vertices):
        arriving = (vertex - vertices[i - 1]).normalized()
        leaving = (vertices[(i + 1) % len(vertices)] - vertex).normalized()
        outward = Vec2(arriving.y, -arriving.x) * radius
        turn = math.atan2(arriving.cross(leaving), arriving.dot(leaving))
        if len(vertices) == 2:
            turn = math.pi
        if turn <= 0:
            outline.append(vertex + outward.rotated(turn / 2) / max(math.cos(turn / 2), 0.25))
        else:
            steps = math.ceil(turn / _ARC_STEP)
            outline += [vertex + outward.rotated(turn * k / steps) for k in range(steps + 1)]
    return outline
