"""3D geometry as faces."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from physplug.geometry.solids import (
    BoxPiece,
    CapsulePiece,
    CylinderPiece,
    HullPiece,
    MeshPiece,
    PlanePiece,
    SpherePiece,
    solids_of,
)
from physplug.geometry.solids import Solid as Piece
from physplug.model.geometry import Geometry
from physplug.model.scene import Scene
from physplug.render.sketch.colors import Paint
from physplug.render.sketch.parts import Array, Figure, Solid, ring, rotation_matrices

_STRIPE = 0.9
_TILES, _HORIZON = 10, 2000


class _Form(NamedTuple):
    vertices: Array
    faces: Sequence[Sequence[int]]
    tints: Sequence[float]
    form: Any
    radius: float = 0.0


class Detail(NamedTuple):
    sides: int = 24
    """Of a round shape, a multiple of 4."""
    tile: float = 1.0
    """The side of a plane's squares."""


def detail_for(scene: Scene[Any]) -> Detail:
    """A crowd gets coarser shapes, as each is small in the picture and all take time."""
    count = sum(len(actor.visuals or actor.shapes) for actor in scene.actors)
    reach = max((math.hypot(*actor.position) for actor in scene.actors), default=0.0)
    tile = 2.0 ** math.ceil(math.log2(reach / 4)) if reach > 1e-3 else scene.units_per_meter
    return Detail(24 if count < 40 else 16 if count < 120 else 12, tile)


def shaded_solids(
    geometry: Geometry, row: int, fill: Paint, folder: str | None, detail: Detail
) -> Iterator[Solid]:
    """A solid for each piece that the engines get."""
    for piece in solids_of(geometry, folder):
        vertices, faces, tints, form, radius = _form_of(piece, detail)
        axes = rotation_matrices(np.array(piece.rotation))
        yield Solid(row, vertices @ axes.T + piece.position, faces, tints, fill, form, axes, radius)


def wires_of(solid: Solid, stroke: Paint) -> list[Figure]:
    """A see-through shape: the edges of an angular one, or some hoops of a round one."""
    if solid.form == "round":
        sides = len(solid.faces[0])
        grid = solid.vertices.reshape(-1, sides, 3)
        wires = [grid[:, side] for side in range(0, sides, sides // 4)]
        wires += [grid[i, [*range(sides), 0]] for i in {(len(grid) - 1) // 2, len(grid) // 2}]
    else:
        edges = {frozenset((f[i - 1], f[i])) for f in solid.faces for i in range(len(f))}
        wires = [solid.vertices[edge] for edge in sorted(map(sorted, edges))]
    return [Figure("line", [(solid.row, p) for p in wire.tolist()], None, stroke) for wire in wires]


@lru_cache(maxsize=256)
def _form_of(piece: Piece, detail: Detail) -> _Form:
    match piece:
        case BoxPiece():
            return _box(np.array(piece.half_size))
        case SpherePiece():
            return _capsule(piece.radius, 0.0, detail.sides)
        case CapsulePiece():
            return _capsule(piece.radius, piece.half_length, detail.sides)
        case CylinderPiece():
            return _cylinder(piece.radius, piece.half_length, detail.sides)
        case PlanePiece():
            return _paving(detail.tile)
        case HullPiece(form=hull):
            return _Form(hull.vertices, hull.faces, [1.0] * len(hull.faces), "angular")
        case MeshPiece(form=mesh):
            # Unlike tints give even a flat mesh something to move against.
            tints = [1 - i * 7 % 5 / 150 for i in range(len(mesh.triangles))]
            return _Form(mesh.vertices, mesh.triangles.tolist(), tints, "mesh")


def _paving(tile: float) -> _Form:
    """A chequer that fades out, and beyond it long tiles that run to the horizon."""
    steps = [-_HORIZON, *range(-_TILES, _TILES + 1), _HORIZON]
    count = len(steps)
    cells = [(i, j) for i in range(count - 1) for j in range(count - 1)]
    starts = [i * count + j for i, j in cells]
    faces = [(start, start + 1, start + count + 1, start + count) for start in starts]
    fading = [max(1 - math.hypot(i - _TILES - 0.5, j - _TILES - 0.5) / _TILES, 0) for i, j in cells]
    tints = [
        1.08 + 0.03 * (-1) ** (i + j) * share**0.5
        for (i, j), share in zip(cells, fading, strict=True)
    ]
    vertices = np.array([(x, 0, z) for x in steps for z in steps]) * tile
    return _Form(vertices, faces, tints, "plane")


def _box(half: Array) -> _Form:
    signs = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    return _Form(signs * half, faces, [1.0] * 6, "angular")


def _capsule(radius: float, half_length: float, sides: int) -> _Form:
    latitudes = [math.pi / 2 * step / (sides // 4 - 0.6) for step in range(sides // 4)]
    top = [(radius * math.cos(a), half_length + radius * math.sin(a)) for a in latitudes]
    bottom = [(reach, -height) for reach, height in reversed(top[0 if half_length else 1 :])]
    return _turned([*bottom, *top], sides, striped=not half_length)._replace(radius=radius)


def _cylinder(radius: float, half_height: float, sides: int) -> _Form:
    hub, rim = 0.45 * radius, radius
    profile = [(hub, -half_height), (rim, -half_height), (rim, half_height), (hub, half_height)]
    return _turned(profile, sides, striped=True)


def _turned(profile: Sequence[tuple[float, float]], sides: int, *, striped: bool) -> _Form:
    """A profile of radii and heights, from the bottom up, turned about y and closed at its ends."""
    vertices = [(x, y, -z) for reach, y in profile for x, z in ring(0, 0, reach, sides)]
    faces: list[Sequence[int]] = [range(sides)[::-1], range(len(vertices))[-sides:]]
    tints = [1.0, 1.0]
    for start in range(0, len(vertices) - sides, sides):
        for side in range(sides):
            here, beside = start + side, start + (side + 1) % sides
            faces.append((here, beside, beside + sides, here + sides))
            tints.append(_STRIPE if striped and side * 4 // sides % 2 else 1.0)
    return _Form(np.array(vertices), [tuple(face) for face in faces], tints, "round")
