"""3D solids as lit faces with their shadows, from back to front."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from physplug.render.projection.camera import SUN, OrbitCamera, level_axes
from physplug.render.projection.clipping import MARGIN, Bound, bounds_of, clip_polygon
from physplug.render.projection.marks import Area, Point
from physplug.render.projection.occlusion import Boxes, back_to_front, overlapping
from physplug.render.sketch.colors import Rgba, Theme
from physplug.render.sketch.parts import (
    Array,
    Indices,
    Sketch,
    Solid,
    place,
    ring,
    rotation_matrices,
)

AMBIENT, SKY, DIRECT = 0.66, 0.1, 0.3
"""A face's brightness is `AMBIENT + SKY * n·up + DIRECT * max(0, n·sun)`."""
_MOST_CASTERS = 400
_MOST_LARGE = 80
# In pixels. Shadows on smaller faces cost much, and show little.
_LEAST_RECEIVER = 8
_COMPASS = np.array(ring(0, 0, 1, 256))


class _Surfaces:
    """All of a sketch's solids in flat arrays.

    They are put in order as convex parts: a whole solid, or one triangle of a mesh.
    """

    def __init__(self, sketch: Sketch) -> None:
        solids = sketch.solids
        self.vertices = np.concatenate([solid.vertices for solid in solids])
        self.starts = np.cumsum([0, *(len(solid.vertices) for solid in solids)])
        rows = np.array([solid.row for solid in solids])
        self.vertex_rows = np.repeat(rows, np.diff(self.starts))
        self.faces = [
            [start + index for index in face]
            for solid, start in zip(solids, self.starts.tolist(), strict=False)
            for face in solid.faces
        ]
        self.corners = np.concatenate(self.faces)
        self.face_starts = np.cumsum([0, *map(len, self.faces)])[:-1]
        self.triangles = np.array([(f[0], f[len(f) // 3], f[2 * len(f) // 3]) for f in self.faces])
        self.face_solids = np.repeat(np.arange(len(solids)), [len(solid.faces) for solid in solids])
        self.tints = np.concatenate([solid.tints for solid in solids])
        self.forms = np.array([solid.form for solid in solids])[self.face_solids]
        self.fixed = sketch.fixed[rows][self.face_solids]
        self.casters = [
            i for i, s in enumerate(solids) if not sketch.fixed[s.row] and s.form != "plane"
        ]
        opens_part = (self.forms == "mesh") | (np.diff(self.face_solids, prepend=-1) > 0)
        self.part_starts = np.append(np.flatnonzero(opens_part), len(self.faces))
        self.part_rows = rows[self.face_solids[opens_part]]
        boxes = [_boxes_around(solid) for solid in solids]
        self.boxes = Boxes(*(np.concatenate(column) for column in zip(*boxes, strict=True)))
        self.loose = _small_triangles(self.boxes, self.forms[opens_part] == "mesh")


_surfaces: WeakKeyDictionary[Sketch, _Surfaces] = WeakKeyDictionary()


def _small_triangles(boxes: Boxes, triangles: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Distance puts like triangles in order, but not a table's top and what stands on it."""
    if not triangles.any():
        return triangles
    sizes = np.hypot(boxes.halves[:, 0], boxes.halves[:, 1]) * triangles
    largest = np.argsort(-sizes, kind="stable")[:_MOST_LARGE]
    small = triangles.copy()
    small[largest[sizes[largest] > 6 * np.quantile(sizes[triangles], 0.25)]] = False
    return small


def _boxes_around(solid: Solid) -> Boxes:
    if solid.form == "mesh":
        points = solid.vertices[np.array(solid.faces)]
        along, normals = _unit(points[:, 1] - points[:, 0]), _normals(points)
        axes = np.stack([along, np.cross(normals, along), normals], axis=2)
    else:
        points, axes = solid.vertices[None], solid.axes[None]
    local = points @ axes
    lower, upper = local.min(axis=1), local.max(axis=1)
    centers = np.einsum("nij,nj->ni", axes, (lower + upper) / 2)
    halves = np.maximum((upper - lower) / 2 - solid.radius, 0.0)
    return Boxes(centers, axes, halves, np.full(len(centers), solid.radius))


def _unit(vectors: Array) -> Array:
    unit: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)
    return unit


def _normals(triangles: Array) -> Array:
    return _unit(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))


def shaded(sketch: Sketch, poses: Array, camera: OrbitCamera, theme: Theme) -> Iterator[Area]:
    if not sketch.solids:
        return
    if sketch not in _surfaces:
        _surfaces[sketch] = _Surfaces(sketch)
    surfaces = _surfaces[sketch]
    points = place(poses, surfaces.vertex_rows, surfaces.vertices)
    normals, anchors = _normals(points[surfaces.triangles]), points[surfaces.triangles[:, 0]]
    facing = np.einsum("ij,ij->i", normals, camera.eye - anchors)
    normals[(facing < 0) & (surfaces.forms == "mesh")] *= -1
    seen = camera.seen(points)
    pixels = camera.flattened(seen)

    # For each face: its rectangle on the screen, and whether it shows and needs cutting.
    spread = np.column_stack([pixels, seen[:, 2]])[surfaces.corners]
    lower = np.minimum.reduceat(spread, surfaces.face_starts)
    upper = np.maximum.reduceat(spread, surfaces.face_starts)
    behind = lower[:, 2] < camera.near
    lower[behind, :2], upper[behind, :2] = -np.inf, np.inf
    shown = (facing > 0) | ((facing < 0) & (surfaces.forms == "mesh"))
    shown &= (upper > (0, 0, camera.near)).all(axis=1) & (lower[:, :2] < camera.size).all(axis=1)
    whole = np.maximum(-lower[:, :2], upper[:, :2] - camera.size).max(axis=1) < MARGIN

    sun = SUN @ level_axes(sketch.up)
    ambient = AMBIENT + SKY * normals @ sketch.up
    light = (ambient + DIRECT * np.maximum(normals @ sun, 0)) * surfaces.tints
    colors = np.array([theme(solid.fill) for solid in sketch.solids])[surfaces.face_solids]
    fills, shades = _lit(colors, light), _lit(colors, ambient * surfaces.tints)
    edges = _lit(colors, light * np.where(surfaces.forms == "angular", 0.74, 1.0))
    sizable = (surfaces.forms != "mesh") | ((upper - lower)[:, :2].max(axis=1) > _LEAST_RECEIVER)
    receivers = np.flatnonzero(shown & sizable & surfaces.fixed & (normals @ sun > 0.2))
    shadows = _shadows(surfaces, points, normals, receivers, sun)

    listed, is_shown, is_whole = pixels.tolist(), shown.tolist(), whole.tolist()
    starts = surfaces.part_starts.tolist()
    for part in _order(surfaces, poses, shown, lower[:, :2], upper[:, :2], camera):
        faces = [face for face in range(starts[part], starts[part + 1]) if is_shown[face]]
        for face in faces:
            corners = surfaces.faces[face]
            outline = (
                [listed[i] for i in corners] if is_whole[face] else _cut(seen[corners], camera)
            )
            if len(outline) > 2:
                # Even a face without edges is stroked, so that no seam shows beside it.
                yield Area(outline, fills[face], edges[face], 0.75)
        for face in faces:
            for shadow in shadows.get(face, ()):
                if len(outline := _cut(camera.seen(shadow), camera)) > 2:
                    yield Area(outline, shades[face], shades[face], 0.5)


def _lit(colors: Array, brightness: Array) -> list[Rgba]:
    lit = colors.copy()
    lit[:, :3] = np.minimum(colors[:, :3] * np.nan_to_num(brightness)[:, None], 255)
    return list(zip(*lit.T.tolist(), strict=True))


def _cut(seen: Array, camera: OrbitCamera) -> Sequence[Point]:
    ahead = np.array(clip_polygon(seen.tolist(), [((0, 0, 1), camera.near)])).reshape(-1, 3)
    return clip_polygon(camera.flattened(ahead).tolist(), bounds_of(camera.size))


def _order(
    surfaces: _Surfaces, poses: Array, shown: Array, lower: Array, upper: Array, camera: OrbitCamera
) -> list[int]:
    starts = surfaces.part_starts[:-1]
    parts = np.flatnonzero(np.logical_or.reduceat(shown, starts))
    rows = surfaces.part_rows[parts]
    centers, axes, halves, radii = (column[parts] for column in surfaces.boxes)
    turned = rotation_matrices(poses[rows, 3:]) @ axes
    boxes = Boxes(place(poses, rows, centers), turned, halves, radii)
    corners = np.minimum.reduceat(lower, starts)[parts], np.maximum.reduceat(upper, starts)[parts]
    order: list[int] = parts[
        back_to_front(boxes, corners, surfaces.loose[parts], camera.eye)
    ].tolist()
    return order


def _shadows(
    surfaces: _Surfaces, points: Array, normals: Array, receivers: Indices, sun: Array
) -> dict[int, list[Array]]:
    """By face of the scenery: the outlines of moving solids, as the sun sees them, laid on it."""
    shadows: dict[int, list[Array]] = defaultdict(list)
    if not len(receivers) or not 0 < len(surfaces.casters) <= _MOST_CASTERS:
        return shadows
    across = np.cross(sun, np.eye(3)[np.argmin(np.abs(sun))])
    across /= math.hypot(*across)
    plane = np.array([across, np.cross(sun, across)])
    flat = points @ plane.T
    casters, starts = np.array(surfaces.casters), surfaces.starts
    cast = [ufunc.reduceat(flat, starts[:-1])[casters] for ufunc in (np.minimum, np.maximum)]
    received = [
        ufunc.reduceat(flat[surfaces.corners], surfaces.face_starts)[receivers]
        for ufunc in (np.minimum, np.maximum)
    ]
    outlines: dict[int, list[Point]] = {}
    for i, j in zip(*overlapping(cast, received), strict=True):
        caster, face = int(casters[i]), int(receivers[j])
        own = slice(starts[caster], starts[caster + 1])
        corners, normal = surfaces.faces[face], normals[face]
        if (points[own].mean(axis=0) - points[corners[0]]) @ normal <= 0:
            continue
        if caster not in outlines:
            outlines[caster] = _outline(flat[own])
        outline = clip_polygon(outlines[caster], _sides(flat[corners].tolist()))
        if len(outline) > 2:
            laid = np.array(outline) @ plane
            heights = (points[corners[0]] - laid) @ normal / (sun @ normal)
            shadows[face].append(laid + np.outer(heights, sun))
    return shadows


def _sides(corners: Sequence[Point]) -> list[Bound]:
    edges = list(zip(corners, [*corners[1:], corners[0]], strict=True))
    sign = math.copysign(1, sum(a[0] * b[1] - a[1] * b[0] for a, b in edges))
    normals = [(sign * (a[1] - b[1]), sign * (b[0] - a[0])) for a, b in edges]
    return [(n, n[0] * a[0] + n[1] * a[1]) for n, a in zip(normals, corners, strict=True)]


def _outline(points: Array) -> list[Point]:
    """Near enough the convex hull: the outermost point in each direction, in turn."""
    compass = _COMPASS[::8] if len(points) > 64 else _COMPASS
    outermost = np.argmax(points @ compass.T, axis=0)
    outline: list[Point] = points[outermost[outermost != np.roll(outermost, 1)]].tolist()
    return outline
