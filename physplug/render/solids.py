"""3D geometry as faces."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from physplug.model.geometry import Geometry
from physplug.render.colors import Paint
from physplug.render.poses import pose
from physplug.render.sketch import Array, Figure, Solid, ring, rotation_matrices

_SIDES = 20
_STRIPE = 0.9
_PLANE_REACH = 1000.0


class _Form(NamedTuple):
    vertices: Array
    faces: Sequence[Sequence[int]]
    tints: Sequence[float]
    form: Any
    radius: float = 0.0


def solid_of(geometry: Geometry, row: int, fill: Paint) -> Solid:
    vertices, faces, tints, form, radius = _form_of(geometry)
    at = pose(geometry.offset, geometry.rotation, 3)
    axes = rotation_matrices(at[3:])
    return Solid(row, vertices @ axes.T + at[:3], faces, tints, fill, form, axes, radius)


def wires_of(geometry: Geometry, row: int, stroke: Paint) -> list[Figure]:
    """A see-through shape: the edges of an angular one, or some hoops of a round one."""
    solid = solid_of(geometry, row, stroke)
    if solid.form == "round":
        grid = solid.vertices.reshape(-1, _SIDES, 3)
        wires = [grid[:, side] for side in range(0, _SIDES, _SIDES // 4)]
        wires += [grid[i, [*range(_SIDES), 0]] for i in {(len(grid) - 1) // 2, len(grid) // 2}]
    else:
        edges = {frozenset((f[i - 1], f[i])) for f in solid.faces for i in range(len(f))}
        wires = [solid.vertices[sorted(edge)] for edge in sorted(edges, key=sorted)]
    return [Figure("line", [(row, p) for p in wire.tolist()], None, stroke) for wire in wires]


@lru_cache(maxsize=256)
def _form_of(geometry: Any) -> _Form:
    match geometry.__struct_config__.tag:
        case "box":
            return _box(np.array(geometry.size) / 2)
        case "sphere":
            return _capsule(geometry.radius, 0.0)
        case "capsule":
            return _capsule(geometry.radius, geometry.height / 2 - geometry.radius)
        case "cylinder":
            return _cylinder(geometry.radius, geometry.height / 2)
    raise NotImplementedError(geometry)


def _box(half: Array) -> _Form:
    signs = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    return _Form(signs * half, faces, [1.0] * 6, "angular")


def _capsule(radius: float, half_length: float) -> _Form:
    latitudes = [math.pi / 2 * step / 5.2 for step in range(6)]
    top = [(radius * math.cos(a), half_length + radius * math.sin(a)) for a in latitudes]
    bottom = [(reach, -height) for reach, height in reversed(top[0 if half_length else 1 :])]
    return _turned([*bottom, *top], striped=not half_length)._replace(radius=radius)


def _cylinder(radius: float, half_height: float) -> _Form:
    hub, rim = 0.45 * radius, radius
    profile = [(hub, -half_height), (rim, -half_height), (rim, half_height), (hub, half_height)]
    return _turned(profile, striped=True)


def _turned(profile: Sequence[tuple[float, float]], *, striped: bool) -> _Form:
    """A profile of radii and heights, from the bottom up, turned about y and closed at its ends."""
    vertices = [(x, y, -z) for reach, y in profile for x, z in ring(0, 0, reach, _SIDES)]
    faces: list[Sequence[int]] = [range(_SIDES)[::-1], range(len(vertices))[-_SIDES:]]
    tints = [1.0, 1.0]
    for start in range(0, len(vertices) - _SIDES, _SIDES):
        for side in range(_SIDES):
            here, beside = start + side, start + (side + 1) % _SIDES
            faces.append((here, beside, beside + _SIDES, here + _SIDES))
            tints.append(_STRIPE if striped and side * 4 // _SIDES % 2 else 1.0)
    return _Form(np.array(vertices), [tuple(face) for face in faces], tints, "round")
