"""A run as arrays: where every actor was in every frame."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from physplug.api.types import Flags, Floats
from physplug.discovery.renderer import renderer
from physplug.model.errors import NotFoundError, suggestion
from physplug.model.joints import Gear
from physplug.model.scene import Scene
from physplug.recording.archive import read_npz, writer_for
from physplug.recording.frames import ARRAYS, Frame, distinct_names


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Recording:
    """Each array has a row for each frame, and a column for each of `scene.actors`.

    Where an actor is not alive its numbers are NaN.
    """

    scene: Scene[Any]
    """Every actor and joint that lived during the run, each as it was first seen."""
    backend: str
    """The backend's name."""
    times: Floats
    """Of each frame, in simulated seconds."""
    positions: Floats
    """Of the actors' origins, in m."""
    rotations: Floats
    """Angles, or in 3D quaternions."""
    velocities: Floats
    """Of the centres of mass, in m/s."""
    angular_velocities: Floats
    """In rad/s."""
    sleeping: Flags
    """True where it is asleep."""
    alive: Flags
    """True where the actor exists."""
    joints_alive: Flags
    """A column for each of `scene.joints`."""

    def __len__(self) -> int:
        return len(self.times)

    def __repr__(self) -> str:
        return (
            f"<Recording of {len(self.scene.actors)} actors on {self.backend}: "
            f"{len(self)} frames, {self.seconds:g} s>"
        )

    @property
    def dimensions(self) -> int:
        """2 or 3."""
        return self.scene.dimensions

    @property
    def seconds(self) -> float:
        """The simulated time that it covers."""
        return float(self.times[-1] - self.times[0])

    @property
    def names(self) -> list[str]:
        """Each column's name: `ball`, `brick[2]` for a repeated one, `actor[7]` for none."""
        return distinct_names(self.scene.actors, "actor")

    def column(self, name: str) -> int:
        """The column of the actor that `names` calls so."""
        names = self.names
        if name not in names:
            raise NotFoundError(f"The recording has no actor {name!r}.{suggestion(name, names)}")
        return names.index(name)

    def frame_at(self, time: float) -> int:
        """The frame nearest to a time."""
        return int(np.abs(self.times - time).argmin())

    def scene_at(self, frame: int) -> Scene[Any]:
        """The world as it was in one frame. Any backend can go on from it."""
        frame = range(len(self))[frame]
        scene = self.scene
        actors = _renumbered(self.alive[frame])
        joints = _renumbered(self.joints_alive[frame])

        def reconnected(index: int) -> Any:
            entry = scene.joints[index]
            ends = joints if isinstance(entry.joint, Gear) else actors
            return entry.replace(first=ends[entry.first], second=ends[entry.second])

        return scene.replace(
            actors=[self._posed(frame, column) for column in actors if column is not None],
            joints=[reconnected(index) for index in joints if index is not None],
            zones=[
                zone.replace(follow=actors.get(zone.follow), position=self._zone_at(frame, zone))
                for zone in scene.zones
            ],
            images=[
                image.replace(actor=actors[image.actor])
                for image in scene.images
                if image.actor in actors
            ],
        )

    def replay(self) -> Iterator[tuple[float, Scene[Any]]]:
        """The time and the scene of each frame in turn. It needs no engine."""
        for frame, time in enumerate(self.times.tolist()):
            yield time, self.scene_at(frame)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as `.npz`, which `load_recording` reads, or as `.csv`."""
        writer_for(path)(Path(path), self.scene, self.backend, len(self), lambda: frames_of(self))

    def _repr_html_(self) -> str:
        return renderer().notebook_html(self)

    def _posed(self, frame: int, column: int) -> Any:
        actor = self.scene.actors[column]
        if actor.kind == "static" and np.array_equal(actor.position, self.positions[frame, column]):
            return actor
        rotation = self.rotations[frame, column]
        if self.dimensions == 2:
            # A joint's limits count whole turns, so the turns since the start are put back.
            seen = self.rotations[: frame + 1, column][self.alive[: frame + 1, column]]
            rotation = np.unwrap(np.append(actor.rotation, seen))[-1]
        return actor.replace(
            position=self.positions[frame, column].tolist(),
            rotation=rotation.tolist(),
            velocity=self.velocities[frame, column].tolist(),
            angular_velocity=self.angular_velocities[frame, column].tolist(),
            sleeping=actor.kind == "dynamic" and bool(self.sleeping[frame, column]),
        )

    def _zone_at(self, frame: int, zone: Any) -> Any:
        if not any(zone.velocity):
            return zone.position
        start = zone.position if any(zone.position) else 0.0
        return np.add(start, np.multiply(zone.velocity, self.times[frame] - self.times[0])).tolist()


def _renumbered(alive: Flags) -> dict[int | None, int | None]:
    """From an index among all to an index among the living. The world stays None."""
    return {None: None, **{old: new for new, old in enumerate(np.flatnonzero(alive).tolist())}}


def stacked(scene: Scene[Any], backend: str, frames: Sequence[Frame]) -> Recording:
    return Recording(
        scene=scene,
        backend=backend,
        times=np.array([frame.time for frame in frames]),
        **{array: np.stack([frame.row(array, scene) for frame in frames]) for array in ARRAYS},
    )


def frames_of(recording: Recording) -> Iterator[Frame]:
    for index, time in enumerate(recording.times.tolist()):
        columns = np.flatnonzero(recording.alive[index])
        state = (getattr(recording, array)[index, columns] for array in Frame._fields[3:])
        yield Frame(time, columns, np.flatnonzero(recording.joints_alive[index]), *state)


def load_recording(path: str | os.PathLike[str]) -> Recording:
    """Read what `Recording.save`, a `Recorder` or `physplug run --record` wrote as `.npz`."""
    return Recording(**read_npz(path))
