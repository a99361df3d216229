"""Cameras, and the choice of what they show."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np

from physplug.render.projection.marks import Point, Size
from physplug.render.sketch.parts import Array, Sketch, place

Corners: TypeAlias = Array
"""The lower and the upper corner of a box."""

AZIMUTH, ELEVATION = 30.0, 22.0
FRAMING_FRAMES = 24
FIELD_OF_VIEW = math.radians(30)
SUN = np.array([-0.42, 0.8, 0.43]) / math.hypot(-0.42, 0.8, 0.43)
"""Towards the light, in the axes of `level_axes`."""


@dataclass(frozen=True, eq=False)
class FlatCamera:
    size: Size
    target: Array
    scale: float
    """Pixels for each unit."""
    up: Array

    def project(self, points: Array) -> Array:
        return (points - self.target) * self._stretch + np.divide(self.size, 2)

    def point_at(self, pixel: Point) -> Array:
        point: Array = (pixel - np.divide(self.size, 2)) / self._stretch + self.target
        return point

    def panned(self, pixels: Point) -> Self:
        return replace(self, target=self.target - pixels / self._stretch)

    def zoomed(self, factor: float, about: Point) -> Self:
        scale = min(max(self.scale * factor, 1e-6), 1e8)
        held = self.point_at(about)
        return replace(self, scale=scale, target=held + (self.target - held) * self.scale / scale)

    @property
    def _stretch(self) -> Array:
        return np.array([self.scale, -self.scale * self.up[1]])


@dataclass(frozen=True, eq=False)
class OrbitCamera:
    """Looks at `target` from `distance`. Its angles are in degrees."""

    size: Size
    target: Array
    distance: float
    up: Array
    azimuth: float = AZIMUTH
    elevation: float = ELEVATION

    @cached_property
    def axes(self) -> Array:
        """The rows point to the right, up, and back at the eye."""
        turn, tilt = math.radians(self.azimuth), math.radians(self.elevation)
        right = np.array([math.cos(turn), 0.0, -math.sin(turn)])
        level = math.cos(tilt)
        back = np.array([math.sin(turn) * level, math.sin(tilt), math.cos(turn) * level])
        axes: Array = np.array([right, np.cross(back, right), back]) @ level_axes(self.up)
        return axes

    @property
    def eye(self) -> Array:
        eye: Array = self.target + self.distance * self.axes[2]
        return eye

    @property
    def focal_length(self) -> float:
        return min(self.size) / 2 / math.tan(FIELD_OF_VIEW / 2)

    @property
    def near(self) -> float:
        return self.distance / 50

    def seen(self, points: Array) -> Array:
        """Points as right, down and depth from the eye."""
        seen: Array = (points - self.eye) @ self.axes.T * (1, -1, -1)
        return seen

    def flattened(self, seen: Array) -> Array:
        depths = np.maximum(seen[:, 2:], self.near)
        pixels: Array = seen[:, :2] * self.focal_length / depths + np.divide(self.size, 2)
        return pixels

    def project(self, points: Array) -> Array:
        return self.flattened(self.seen(points))

    def point_at(self, pixel: Point, depth: float | None = None) -> Array:
        x, y = (pixel - np.divide(self.size, 2)) / self.focal_length
        ray = np.array([x, -y, -1.0]) @ self.axes
        point: Array = self.eye + ray * (self.distance if depth is None else depth)
        return point

    def panned(self, pixels: Point) -> Self:
        return replace(self, target=self.point_at((np.divide(self.size, 2) - pixels).tolist()))

    def zoomed(self, factor: float, about: Point) -> Self:
        return replace(self, distance=min(max(self.distance / factor, 1e-4), 1e8))

    def orbited(self, azimuth: float, elevation: float = 0.0) -> Self:
        elevation = min(max(self.elevation + elevation, -89.0), 89.0)
        return replace(self, azimuth=self.azimuth + azimuth, elevation=elevation)


Camera: TypeAlias = FlatCamera | OrbitCamera


def level_axes(up: Array) -> Array:
    """Right-handed axes, as rows, of which the second is `up`."""
    right = np.array([0.0, 0.0, 1.0] if up[0] else [1.0, 0.0, 0.0])
    return np.array([right, up, np.cross(right, up)])


def camera_on(box: Corners, size: Size, up: Array, angles: Point | None = None) -> Camera:
    """A camera that just shows the whole box."""
    middle, extent = box.mean(axis=0), np.maximum(box[1] - box[0], 1e-9)
    if len(up) == 2:
        return FlatCamera(size, middle, float((size / extent).min()), up)
    camera = OrbitCamera(size, middle, 1.0, up, *(angles or (AZIMUTH, ELEVATION)))
    signs = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    corners = (signs * extent / 2) @ camera.axes.T
    depths = np.abs(corners[:, :2]) * camera.focal_length / np.divide(size, 2)
    return replace(camera, distance=float((depths.max(axis=1) + corners[:, 2]).max()))


def framing(sketch: Sketch, run: Array) -> Corners:
    """A box around what happens, from the poses of a run by time and row.

    It leaves out most of a floor that is far wider than the action, and what falls off the world.
    """
    rows, points = sketch.extents
    moving = ~sketch.fixed[rows]
    start = place(run[0], rows, points)
    frames = np.unique(np.linspace(0, len(run) - 1, FRAMING_FRAMES).astype(int))
    reached = np.concatenate([place(run[frame], rows[moving], points[moving]) for frame in frames])
    whole, scenery = _around(start), _around(start[~moving])
    if whole is not None and scenery is not None and _span(scenery) > 0.3 * _span(whole):
        nearby = np.abs(reached - whole.mean(axis=0)).max(axis=1) < 3 * _span(whole)
        reached = reached[nearby & (reached @ sketch.up >= min(whole @ sketch.up))]
    box = _around(np.concatenate([start[moving | np.isin(rows, sketch.bases)], reached]))
    size = float(np.median(np.abs(points[moving]))) if moving.any() else 0.0
    if box is None:
        box = np.outer([-1.0, 1.0], np.ones(sketch.dimensions)) if whole is None else whole
    elif sketch.dimensions == 3:
        box = _with_ground(box, sketch, run[0], scenery, least=6 * size)
    elif scenery is not None:
        box = _with_scenery(box, scenery, least=20 * size)
    margin = (0.05 if sketch.dimensions == 2 else 0.02) * _span(box) or 1.0
    return np.array([box[0] - margin, box[1] + margin])


def _with_scenery(box: Corners, scenery: Corners, least: float) -> Corners:
    """Scenery is shown whole along an axis where it nearly fits, and otherwise cut close."""
    gap = np.maximum(scenery[0] - box[1], box[0] - scenery[1]).max()
    room = max(_span(box), 2 * gap, least)
    near = np.clip(scenery, box[0] - room, box[1] + room)
    cut = (near != scenery).all(axis=0)
    near[:, cut] = np.clip(scenery, box[0] - room / 4, box[1] + room / 4)[:, cut]
    return np.array([np.minimum(box[0], near[0]), np.maximum(box[1], near[1])])


def _with_ground(
    box: Corners, sketch: Sketch, poses: Array, scenery: Corners | None, least: float
) -> Corners:
    """In 3D the scenery shows behind the action anyway, so only its nearest point is added."""
    middle = box.mean(axis=0)
    footings = [] if scenery is None else [np.clip(middle, *scenery)]
    for solid in sketch.solids:
        if solid.form == "plane":
            pins = solid.vertices.mean(axis=0) + np.array([np.zeros(3), solid.axes[:, 1]])
            origin, above = place(poses, np.full(2, solid.row), pins)
            footings.append(middle - (above - origin) * ((middle - origin) @ (above - origin)))
    nearest = sorted(footings, key=lambda point: math.dist(point, middle))[:1]
    room = max(_span(box) / 4, least) * (1 - np.abs(sketch.up))
    grown = _around(np.array([*box, middle - room, middle + room, *nearest]))
    return box if grown is None else grown


def _around(points: Array) -> Corners | None:
    points = points[np.isfinite(points).all(axis=1)]
    return np.array([points.min(axis=0), points.max(axis=0)]) if len(points) else None


def _span(box: Corners) -> float:
    return float((box[1] - box[0]).max())
