"""Runs that are ready to draw, and how the camera treats them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from physplug.model.errors import NotFoundError, suggestion
from physplug.model.scene import Scene
from physplug.recording.frames import distinct_names
from physplug.recording.recording import Recording
from physplug.recording.reshaping import with_changing_shapes
from physplug.render.projection.camera import (
    AZIMUTH,
    ELEVATION,
    Camera,
    Corners,
    OrbitCamera,
    camera_on,
    framing,
)
from physplug.render.projection.compose import TRAIL_SECONDS, Moment
from physplug.render.projection.marks import Size
from physplug.render.sketch.parts import Array, Sketch
from physplug.render.sketch.poses import padded, poses_of, starting_poses
from physplug.render.sketch.sketching import sketch_of

FOLLOW_PROPERTY = "camera_follows"


@dataclass(frozen=True, eq=False)
class Film:
    label: str
    scene: Scene[Any]
    sketch: Sketch
    times: Array
    poses: Array
    """By time and row."""

    @classmethod
    def of_scene(cls, scene: Scene[Any], label: str = "", time: float = 0.0) -> Self:
        return cls(label, scene, sketch_of(scene), np.array([time]), starting_poses(scene))

    @classmethod
    def of_recording(cls, recording: Recording) -> Self:
        times = recording.times
        lives = {}
        for index in np.flatnonzero(~recording.joints_alive.all(axis=0)).tolist():
            frames = np.flatnonzero(recording.joints_alive[:, index])
            ends = np.append(times, math.inf)
            lives[index] = (ends[frames[0]], ends[frames[-1] + 1]) if len(frames) else (0.0, 0.0)
        scene, positions, rotations = with_changing_shapes(recording)
        poses = poses_of(positions, rotations, scene.zones, times - times[0])
        return cls(recording.backend, scene, sketch_of(scene, lives), times, poses)

    def cut(self, seconds: float | None) -> Self:
        if seconds is None:
            return self
        end = int(np.abs(self.times - self.times[0] - seconds).argmin()) + 1
        return replace(self, times=self.times[:end], poses=self.poses[:end])

    def moment(self, time: float) -> Moment:
        frame = int(np.abs(self.times - time).argmin())
        lately = self.poses[np.searchsorted(self.times, time - TRAIL_SECONDS) : frame + 1]
        paths = [lately[:, row, : self.sketch.dimensions] for row, _ in self.sketch.trails]
        return Moment(float(self.times[frame]), self.poses[frame], paths)


@dataclass(frozen=True, eq=False)
class Shot:
    """What the camera shows. When it follows an actor, `box` moves as that does from `start`."""

    box: Corners
    up: Array
    follow: int | None = None
    start: Array | None = None
    angles: Sequence[float] = (AZIMUTH, ELEVATION)
    orbit: float = 0.0
    """Degrees a second."""

    @classmethod
    def of(cls, films: Sequence[Film], follow: str | None = None) -> Self:
        scene, sketch, poses = films[0].scene, films[0].sketch, films[0].poses
        row = _followed(scene, follow)
        start = None if row is None else _first_place(poses[:, row, : sketch.dimensions])
        if start is not None and (scene.window is None or row != _followed(scene, None)):
            rows, points = sketch.extents
            own = np.linalg.norm(points[rows == row], axis=1)
            reach = 4 * own.max() if len(own) else 5.0 * scene.units_per_meter
            box = np.array([start - reach, start + reach])
        elif scene.window is not None:
            box = np.array([padded(corner, sketch.dimensions) for corner in scene.window])
        else:
            boxes = [framing(film.sketch, film.poses) for film in films]
            box = np.array([np.min(boxes, axis=(0, 1)), np.max(boxes, axis=(0, 1))])
        return cls(box, sketch.up, None if start is None else row, start)

    @property
    def aspect(self) -> float:
        """The width over the height of a picture that suits it."""
        width, height = np.maximum(self.box[1] - self.box[0], 1e-9)[:2]
        return 1.6 if len(self.up) == 3 else float(np.clip(width / height, 1.0, 8.0))

    def camera(self, size: Size, film: Film, time: float) -> Camera:
        camera = camera_on(self.box, size, self.up, self.angles)
        if isinstance(camera, OrbitCamera):
            camera = camera.orbited(self.orbit * (time - film.times[0]))
        return replace(camera, target=camera.target + self.drift(film, time))

    def drift(self, film: Film, time: float) -> Array:
        """How far the followed actor has come, or had when it was last there."""
        if self.follow is not None and self.start is not None and self.follow < len(film.poses[0]):
            frame = int(np.abs(film.times - time).argmin())
            latest = _first_place(film.poses[frame::-1, self.follow, : len(self.up)])
            if latest is not None:
                return latest - self.start
        return np.zeros(len(self.up))


def _first_place(path: Array) -> Array | None:
    present = np.flatnonzero(np.isfinite(path[:, 0]))
    return path[present[0]] if len(present) else None


def _followed(scene: Scene[Any], name: str | None) -> int | None:
    wanted = scene.properties.get(FOLLOW_PROPERTY) if name is None else name
    if not isinstance(wanted, str):
        return None
    names = distinct_names(scene.actors, "actor")
    for known in (names, [actor.name for actor in scene.actors]):
        if wanted in known:
            return known.index(wanted)
    if name is None:
        return None
    raise NotFoundError(f"There is no actor {name!r} to follow.{suggestion(name, names)}")
