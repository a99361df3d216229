"""A run as arrays: where every actor was in every frame."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from physplug.api.types import Flags, Floats
from physplug.discovery.renderer import renderer
from physplug.formats.access import admitting
from physplug.model.actors import ActorDef
from physplug.model.affectors import ZoneDef
from physplug.model.errors import NotFoundError, suggestion
from physplug.model.file_names import Folders
from physplug.model.joints import Gear
from physplug.model.scene import Scene
from physplug.recording.archive import Run, writer_for
from physplug.recording.changes import Change, Edition
from physplug.recording.frames import ARRAYS, STATE, Frame, Indices, distinct_names, is_sparse
from physplug.recording.unpacking import read_npz


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Recording:
    """Each array has a row for each frame, and a column for each of `scene.actors`.

    Where an actor is not alive its numbers are NaN. If most live briefly, as bullets do, an array
    is made only when it is asked for.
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
    changes: Sequence[Change] = ()
    """What was changed during the run, such as shapes, motors and gravity. See `scene_at`."""
    revisions: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))
    """For each frame, how many of `changes` had been made."""

    def __post_init__(self) -> None:
        if not self.changes:
            object.__setattr__(self, "revisions", np.zeros(len(self), np.int64))

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name not in ARRAYS or "_frames" not in vars(self):
                raise AttributeError(f"'Recording' object has no attribute {name!r}")
            return vars(self).setdefault(name, _array(name, self.scene, self._frames))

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
        # Kept, so that a loop over the frames goes through them once.
        playhead: _Playhead | None = vars(self).pop("_playhead", None)
        if playhead is None or playhead.index > frame:
            playhead = _Playhead(self.scene)
        while playhead.index < frame:
            playhead.advance(frame_of(self, playhead.index + 1), self.changes)
        scene = playhead.scene(float(self.times[frame] - self.times[0]))
        vars(self)["_playhead"] = playhead
        return scene

    def replay(self) -> Iterator[tuple[float, Scene[Any]]]:
        """The time and the scene of each frame in turn. It needs no engine."""
        for frame, time in enumerate(self.times.tolist()):
            yield time, self.scene_at(frame)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as `.npz`, which `load_recording` reads, or as `.csv`."""

        def frames() -> Iterator[Frame]:
            return (frame_of(self, index) for index in range(len(self)))

        writer_for(path)(Path(path), Run(self.scene, self.backend, frames, lambda: self.changes))

    def _repr_html_(self) -> str:
        return renderer().notebook_html(self)


class _Playhead:
    def __init__(self, scene: Scene[Any]) -> None:
        self.index, self._edition = -1, Edition(scene)
        planar = scene.dimensions == 2
        self._angles = np.array([a.rotation for a in scene.actors], float) if planar else None

    def advance(self, frame: Frame, changes: Sequence[Change]) -> None:
        self.index, self._frame = self.index + 1, frame
        self._edition.advance(changes, frame.revision)
        if self._angles is not None:
            # A joint's limits count whole turns, so the turns since the start are put back.
            turns = np.round((self._angles[frame.columns] - frame.rotations) / math.tau)
            self._angles[frame.columns] = frame.rotations + turns * math.tau

    def scene(self, elapsed: float) -> Scene[Any]:
        scene, frame = self._edition.scene, self._frame
        actors, joints = _renumbered(frame.columns), _renumbered(frame.joint_columns)

        def reconnected(index: int) -> Any:
            entry = scene.joints[index]
            ends = joints if isinstance(entry.joint, Gear) else actors
            return entry.replace(first=ends[entry.first], second=ends[entry.second])

        rows = sorted(enumerate(frame.columns.tolist()), key=lambda pair: pair[1])
        return scene.replace(
            actors=[self._posed(scene.actors[column], row) for row, column in rows],
            joints=[reconnected(index) for index in joints if index is not None],
            zones=[
                zone.replace(follow=actors.get(zone.follow), position=_zone_at(zone, elapsed))
                for zone in scene.zones
            ],
            images=[
                image.replace(actor=actors[image.actor])
                for image in scene.images
                if image.actor in actors
            ],
        )

    def _posed(self, actor: ActorDef, row: int) -> ActorDef:
        frame = self._frame
        rotation = (
            frame.rotations[row] if self._angles is None else self._angles[frame.columns[row]]
        )
        pose = {"position": frame.positions[row].tolist(), "rotation": rotation.tolist()}
        if actor.kind == "static":
            still = all(np.array_equal(getattr(actor, part), now) for part, now in pose.items())
            return actor if still else actor.replace(**pose)
        return actor.replace(
            **pose,
            velocity=frame.velocities[row].tolist(),
            angular_velocity=frame.angular_velocities[row].tolist(),
            sleeping=actor.kind == "dynamic" and bool(frame.sleeping[row]),
        )


def _zone_at(zone: ZoneDef, elapsed: float) -> Any:
    if not any(zone.velocity):
        return zone.position
    start = zone.position if any(zone.position) else 0.0
    return np.add(start, np.multiply(zone.velocity, elapsed)).tolist()


def _renumbered(columns: Indices) -> dict[int | None, int | None]:
    """From an index among all to an index among the living. The world stays None."""
    return {None: None, **{old: new for new, old in enumerate(sorted(columns.tolist()))}}


def _array(name: str, scene: Scene[Any], frames: Sequence[Frame]) -> NDArray[Any]:
    first = frames[0].row(name, scene)
    array = np.empty((len(frames), *first.shape), first.dtype)
    for index, frame in enumerate(frames):
        array[index] = frame.row(name, scene)
    return array


def stacked(
    scene: Scene[Any], backend: str, frames: Sequence[Frame], changes: Sequence[Change] = ()
) -> Recording:
    times = np.array([frame.time for frame in frames])
    given: Any = {"scene": scene, "backend": backend, "times": times, "changes": tuple(changes)}
    if not is_sparse(scene, len(frames), sum(frame.size for frame in frames)):
        return Recording(**given | {name: _array(name, scene, frames) for name in ARRAYS})
    recording = Recording.__new__(Recording)
    vars(recording).update(given, _frames=tuple(frames))
    return recording


def frame_of(recording: Recording, index: int) -> Frame:
    frames: Sequence[Frame] = vars(recording).get("_frames", ())
    if frames:
        return frames[index]
    columns = np.flatnonzero(recording.alive[index])
    state: Any = (getattr(recording, array)[index, columns] for array in STATE)
    joints = np.flatnonzero(recording.joints_alive[index])
    frame = Frame(float(recording.times[index]), columns, joints, *state)
    return frame._replace(revision=int(recording.revisions[index]))


def load_recording(path: str | os.PathLike[str], *, allow: Folders = ()) -> Recording:
    """Read what `Recording.save`, a `Recorder` or `physplug run --record` wrote as `.npz`.

    The files that it names must lie in its own folder, its project, or the folder or folders that
    `allow` admits.
    """
    with admitting(allow):
        fields = read_npz(path)
    return stacked(**fields) if "frames" in fields else Recording(**fields)
