"""Cameras, and the choice of what they show."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np

from physplug.render.marks import Point, Size
from physplug.render.sketch import Array, Sketch, place

Corners: TypeAlias = Array
"""The lower and the upper corner of a box."""

AZIMUTH, ELEVATION = 30.0, 20.0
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
        return np.array([right, np.cross(back, right), back]) @ level_axes(self.up)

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
        return replace(self, target=self.point_at(np.divide(self.size, 2) - pixels))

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
    whole = _around(start)
    later = [
        place(poses, rows[moving], points[moving])
        for poses in run[np.unique(np.linspace(0, len(run) - 1, 24).astype(int))]
    ]
    reached = np.concatenate(later)
    if whole is None:
        whole = _around(reached)
    if whole is None:
        return np.outer([-1.0, 1.0], np.ones(sketch.dimensions))
    scenery = _around(start[~moving])
    if scenery is not None and _span(scenery) > 0.3 * _span(whole):
        lowest = min(whole @ sketch.up) - 0.02 * _span(whole)
        nearby = np.abs(reached - whole.mean(axis=0)).max(axis=1) < 3 * _span(whole)
        reached = reached[nearby & (reached @ sketch.up >= lowest)]
    box = _around(np.concatenate([start[moving], reached]))
    if box is None:
        box = whole
    elif scenery is not None:
        room = (1.0 if sketch.dimensions == 2 else 0.1) * _span(box)
        near = np.clip(scenery, box[0] - room, box[1] + room)
        # Scenery that does not fit whole is cut closer, but a floor below is always shown.
        cut = (near != scenery).all(axis=0)
        near[:, cut] = np.clip(scenery, box[0] - room / 4, box[1] + room / 4)[:, cut]
        box = np.array([np.minimum(box[0], near[0]), np.maximum(box[1], near[1])])
    margin = (0.05 if sketch.dimensions == 2 else 0.01) * _span(box) or 1.0
    return box + np.array([[-margin], [margin]])


def _around(points: Array) -> Corners | None:
    points = points[np.isfinite(points).all(axis=1)]
    return np.array([points.min(axis=0), points.max(axis=0)]) if len(points) else None


def _span(box: Corners) -> float:
    return float((box[1] - box[0]).max())
