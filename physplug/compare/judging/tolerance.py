"""The frames and actors that all runs share, and the distance that does not matter for each.

    tolerance = SIZE_SHARE × size + TRAVEL_SHARE × the way travelled so far + a step's travel

The last term is there because one integrator moves and then accelerates, another does the reverse,
and neither is wrong. It shrinks with the step, so it is no part of `base`, which holds at the
limit. A tolerance that the user gives replaces all three.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce

import numpy as np

from physplug.api.types import Flags, Floats
from physplug.compare.judging.noise import frames_in, islands, widened
from physplug.compare.runs.trial import Nudge, Touch, Trial
from physplug.model.joints import Gear
from physplug.recording.frames import Indices
from physplug.recording.tracks import Roster, Track, chord

SIZE_SHARE = 0.02
TRAVEL_SHARE = 0.01

_SECONDS_HELD = 0.1
_SECONDS_AHEAD = 0.5
_NUDGE_DRIFT = 1 / 8
"""The share of its tolerance that a nudge carries a free actor over the whole run."""
_ROUNDING = 1e-5
"""Of the distance from the origin: what single precision loses over a run."""


class Yardstick:
    """Its arrays have a row for each frame and a column for each actor that moves."""

    def __init__(self, runs: Sequence[Trial], tolerance: float | None) -> None:
        self._runs, self.given = runs, tolerance
        self.ticks: Indices = reduce(np.intersect1d, [run.ticks for run in runs])
        self.times: Floats = runs[0].recording.times[self.frames(runs[0])]
        self.seconds = float(abs(self.times[-1] - self.times[0]))
        self.roster = Roster([(run.recording, run.bodies) for run in runs])
        self.meter = runs[0].recording.scene.units_per_meter
        self._tracks: dict[Trial, Track] = {}
        tracks = [self.track(run) for run in runs]
        sizes = self.sizes = self._sizes()

        # Small things happen sooner, by the root of their size.
        pace = min(np.sqrt(np.median(sizes) / self.meter), 1.0) if len(sizes) else 1.0
        self.held = frames_in(_SECONDS_HELD * pace, self.times)
        self.ahead = frames_in(_SECONDS_AHEAD * pace, self.times)
        step = self.seconds / max(self.ticks[-1], 1)
        self.lateness = step * widened(_usual([track.speeds for track in tracks]), self.held)
        far = np.abs(np.nan_to_num(tracks[0].points[:1, :, :-1])).max(axis=2, initial=0.0)
        travel = _usual([travelled(track) for track in tracks])
        self._natural = SIZE_SHARE * sizes + TRAVEL_SHARE * travel + _ROUNDING * far
        self.base: Floats = self._natural
        # Being a step late leaves its mark: a box that slid a step longer stays further on.
        self.allowed: Floats = self.base + np.maximum.accumulate(self.lateness, axis=0)
        if tolerance is not None:
            self.base = self.allowed = np.full_like(travel, tolerance)

    def frames(self, trial: Trial) -> Indices:
        """A trial's frame for each shared one. One that ended early stays at its last."""
        return np.minimum(np.searchsorted(trial.ticks, self.ticks), len(trial.ticks) - 1)

    def track(self, trial: Trial) -> Track:
        if trial not in self._tracks:
            self._tracks[trial] = self.roster.track(trial.recording, self.frames(trial))
        return self._tracks[trial]

    def distance(self, first: Trial, second: Trial) -> Floats:
        return self.track(first).distance(self.track(second))

    def lasting(self, beyond: Flags) -> Flags:
        """The frames from which something holds for longer than a passing moment."""
        held = min(self.held, len(self.times) // 3)
        inside = np.cumsum(np.pad(~beyond, ((1, 0), (0, 0))), axis=0)
        result = np.zeros(beyond.shape, bool)
        result[: len(result) - held] = inside[held + 1 :] == inside[: -held - 1]
        return result

    def nudge(self, seed: int, strength: float) -> Nudge:
        drift = strength * _NUDGE_DRIFT * np.minimum(self._natural[-1], self.base[-1])
        speeds = (drift / (self.seconds or 1.0)).tolist()
        return Nudge(seed, dict(zip(self.roster.places, speeds, strict=True)), self.seconds)

    @cached_property
    def links(self) -> list[Touch]:
        """Contacts and joints that carry a disturbance: those between two dynamic actors."""
        links = []
        for run in self._runs:
            places = self.roster.places_of(run.recording)
            for first, second, start, end in (*run.touches, *_joint_spans(run)):
                ends = places[first], places[second]
                if all(place >= 0 and self.roster.dynamic[place] for place in ends):
                    links.append(Touch(*ends, start, end))
        return links

    @cached_property
    def islands(self) -> list[Indices]:
        return islands(self.links, self.times, len(self.roster.names))

    def _sizes(self) -> Floats:
        """An actor with no shape is as large as the others, or else a metre."""
        sizes = np.zeros(len(self.roster.names))
        for run in self._runs:
            places = self.roster.places_of(run.recording)
            np.maximum.at(sizes, places[places >= 0], np.array(run.sizes)[places >= 0])
        return np.where(sizes, sizes, np.median(sizes[sizes > 0]) if sizes.any() else self.meter)


def travelled(track: Track) -> Floats:
    """The length of each actor's path up to each frame. A turn counts by the radius of gyration."""
    moves = np.linalg.norm(np.diff(track.points[..., :-1], axis=0), axis=-1)
    turns = track.gyration * chord(track.orientations[1:], track.orientations[:-1])
    return np.cumsum(np.pad(np.hypot(moves, turns), ((1, 0), (0, 0))), axis=0)


def _usual(values: Sequence[Floats]) -> Floats:
    """The lower median, so that an engine that throws an actor far does not excuse itself by it."""
    return np.asarray(np.sort(values, axis=0)[(len(values) - 1) // 2])


def _joint_spans(run: Trial) -> Iterator[Touch]:
    joints, times = run.recording.scene.joints, run.recording.times
    for entry, alive in zip(joints, run.recording.joints_alive.T, strict=True):
        first, second = entry.first, entry.second
        if isinstance(entry.joint, Gear) and first is not None and second is not None:
            first, second = joints[first].second, joints[second].second
        if first is not None and second is not None and alive.any():
            yield Touch(first, second, times[alive].min(), times[alive].max())
