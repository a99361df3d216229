"""From the runs of several engines to a verdict on each actor.

A difference is real when, for a tenth of a second on end,

    distance > max(tolerance + lateness, MARGIN × noise)

Lateness is the way that the actor travels in a step and a half: one integrator moves and then
accelerates, another the reverse, and neither is wrong.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np

from physplug.api.types import Flags, Floats
from physplug.compare.causes import Causes
from physplug.compare.findings import SEVERITY, ActorVerdict, Divergence
from physplug.compare.noise import frames_in, islands, unpredictability, widened
from physplug.compare.trial import RERUNS, Touch, Trial
from physplug.model.joints import Gear
from physplug.recording.frames import Indices
from physplug.recording.tracks import Roster, Track

MARGIN = 4.0
"""A third of the step removes 2/3 of a first-order error, and two engines may err opposite ways:
that makes 3 times the noise seen. The rest is headroom."""

_STEPS_LATE = 1.5
_SECONDS_HELD = 0.1

Pair = tuple[str, str]


class _Gap(NamedTuple):
    """Two engines, with a row for each frame and a column for each actor."""

    distance: Floats
    band: Floats
    real: Flags


def odd_one_out(pairs: Collection[Pair], excused: Collection[str]) -> str | None:
    """The backend that is in most of the pairs that differ, if no other comes near.

    One that is `excused` has said that it would differ, and must not hide another that does.
    """
    others = [pair for pair in pairs if not any(backend in excused for backend in pair)]
    return _in_most(others) or _in_most(pairs)


def _in_most(pairs: Collection[Pair]) -> str | None:
    counts = Counter(backend for pair in pairs for backend in pair).most_common(2)
    if counts and counts[0][1] > max(counts[1][1], len(pairs) / 2):
        return counts[0][0]
    return None


class Judgement:
    """`trials` holds each backend's run, followed by its reruns."""

    def __init__(self, trials: Mapping[str, Sequence[Trial]], tolerance: float) -> None:
        self.trials, self.tolerance = trials, tolerance
        runs = [its[0] for its in trials.values()]
        self.excused = {name for name, its in trials.items() if its[0].approximated}
        self._ticks: Indices = reduce(np.intersect1d, [run.ticks for run in runs])
        self.times: Floats = runs[0].recording.times[self.frames(runs[0])]
        self.roster = Roster([(run.recording, run.bodies) for run in runs])
        self._causes = {name: Causes(its[0], self.roster) for name, its in trials.items()}
        self._tracks = {name: self._track(its[0]) for name, its in trials.items()}

        # The median, so that an engine that throws an actor far does not excuse itself by it.
        speeds = np.median([track.speeds for track in self._tracks.values()], axis=0)
        step = abs(self.times[-1] - self.times[0]) / max(self._ticks[-1], 1)
        self._held = frames_in(_SECONDS_HELD, self.times)
        self._lateness = _STEPS_LATE * step * widened(speeds, self._held)

        linked = islands(self._links(runs), self.times, len(self.roster.names))
        self.noise: dict[str, Floats] = {}
        for name in trials:
            spread = self._spread(name)
            # Noise that is mere lateness passes: a ball is back on its path by the top of a bounce.
            lasting = unpredictability(np.maximum(spread - self._lateness, 0), linked, self.times)
            self.noise[name] = np.maximum(widened(spread, self._held), lasting)
        # Chaos belongs to the scene, so what most engines show of it counts for all.
        self._usual_noise = np.median(list(self.noise.values()), axis=0)
        self._gaps = {pair: self._gap(*pair) for pair in combinations(trials, 2)}

    def frames(self, trial: Trial) -> Indices:
        """A trial's frame for each shared one. One that ended early stays at its last."""
        return np.minimum(np.searchsorted(trial.ticks, self._ticks), len(trial.ticks) - 1)

    def pair_noise(self, first: str, second: str) -> Floats:
        return np.asarray(
            np.max([self.noise[first], self.noise[second], self._usual_noise], axis=0)
        )

    def last_predictable_frame(self, places: Sequence[int]) -> int:
        """Until when the reruns keep these actors within the tolerance."""
        allowed = self.tolerance + self._lateness[:, places]
        lost = np.zeros(len(self.times), bool)
        for noise in self.noise.values():
            lost |= (noise[:, places] > allowed).any(axis=1)
        return max(int(lost.argmax()) - 1, 0) if lost.any() else len(lost) - 1

    def _track(self, trial: Trial) -> Track:
        return self.roster.track(trial.recording, self.frames(trial))

    def _spread(self, backend: str) -> Floats:
        spread: Floats = np.zeros_like(self._lateness)
        for rerun in self.trials[backend][1:]:
            np.maximum(spread, self._tracks[backend].distance(self._track(rerun)), out=spread)
        return spread

    def _links(self, runs: Iterable[Trial]) -> Iterator[Touch]:
        """Contacts and joints that carry a disturbance: those between two dynamic actors."""
        for run in runs:
            places = self.roster.places_of(run.recording)
            for first, second, start, end in (*run.touches, *_joint_spans(run)):
                ends = places[first], places[second]
                if all(place >= 0 and self.roster.dynamic[place] for place in ends):
                    yield Touch(*ends, start, end)

    def _gap(self, first: str, second: str) -> _Gap:
        distance = self._tracks[first].distance(self._tracks[second])
        band = np.maximum(self.tolerance + self._lateness, MARGIN * self.pair_noise(first, second))
        held = min(self._held, len(self.times) // 3)
        inside = np.cumsum(np.pad(distance <= band, ((1, 0), (0, 0))), axis=0)
        real = np.zeros(distance.shape, bool)
        real[: len(real) - held] = inside[held + 1 :] == inside[: -held - 1]
        return _Gap(distance, band, real)

    def actors(self) -> list[ActorVerdict]:
        # Being a step late leaves its mark: a box that slid a step longer stays further on.
        allowed = self.tolerance + np.maximum.accumulate(self._lateness, axis=0)
        noise = np.max([each.max(axis=0) for each in self.noise.values()], axis=0)
        # First-order error, which a finer step removes, is no sign of chaos.
        allowed = allowed * np.where(self._converges(allowed), RERUNS[-1].refinement, 1)
        verdicts = [
            self._actor(place, allowed[:, place], float(noise[place]))
            for place in range(len(self.roster.names))
        ]
        return sorted(verdicts, key=lambda each: (-SEVERITY[each.verdict], -each.difference))

    def _converges(self, allowed: Floats) -> Flags:
        """For each actor, whether nudges die away and the engines meet at the finest step."""
        calm = np.ones(len(self.roster.names), bool)
        finest = []
        for backend, (_, *reruns) in self.trials.items():
            if len(reruns) < len(RERUNS):
                return ~calm
            finest.append(self._track(reruns[-1]))
            for rerun, variation in zip(reruns, RERUNS, strict=True):
                if variation.refinement == 1:
                    moved = self._tracks[backend].distance(self._track(rerun))
                    calm &= (moved <= allowed).all(axis=0)
        for first, second in combinations(finest, 2):
            calm &= (first.distance(second) <= allowed).all(axis=0)
        return calm

    def _actor(self, place: int, allowed: Floats, noise: float) -> ActorVerdict:
        name = self.roster.names[place]
        distances = {pair: gap.distance[:, place] for pair, gap in self._gaps.items()}
        difference = float(max((each.max() for each in distances.values()), default=0.0))
        real = _first_frames({pair: gap.real[:, place] for pair, gap in self._gaps.items()})
        parted = real or _first_frames({pair: each > allowed for pair, each in distances.items()})
        if not parted or (not real and MARGIN * noise <= self.tolerance):
            # What is neither real nor explained by noise was over in less than the time held.
            return ActorVerdict(name=name, verdict="agree", difference=difference, noise=noise)

        odd = odd_one_out(real, self.excused)
        pair = min((each for each in parted if odd is None or odd in each), key=parted.__getitem__)
        together = np.flatnonzero(distances[pair][: parted[pair]] <= self.tolerance)
        time = float(self.times[together[-1] + 1 if len(together) else 0])
        backends = pair[::-1] if pair[1] == odd else pair
        causes = [self._causes[backend].before(place, time) for backend in backends]
        return ActorVerdict(
            name=name,
            verdict="disagree" if real else "chaotic",
            difference=difference,
            noise=noise,
            odd_backend=odd,
            divergence=Divergence(
                time=time,
                actor=name,
                backends=backends,
                cause=max(causes).text,
                real=bool(real),
            ),
        )

    def from_the_others(self, backend: str) -> Floats:
        """In each frame, the median distance from the other engines of the worst actor."""
        distances = [gap.distance for pair, gap in self._gaps.items() if backend in pair]
        if not distances:
            return np.zeros(len(self.times))
        return np.asarray(np.median(distances, axis=0).max(axis=1, initial=0.0))

    def worst_over_time(self) -> tuple[Floats, Floats, list[str]]:
        """In each frame the largest distance, its band and its actor: a real one, if any is."""
        rows = np.arange(len(self.times))
        distance = np.zeros(len(rows))
        band = np.maximum(MARGIN * self._usual_noise.max(axis=1, initial=0.0), self.tolerance)
        names = np.full(len(rows), "", object)
        any_real = any(gap.real.any() for gap in self._gaps.values())
        for gap in self._gaps.values() if self.roster.names else ():
            shown = np.where(gap.real.any(axis=0) | (not any_real), gap.distance, -1.0)
            places = shown.argmax(axis=1)
            worse = shown[rows, places] >= distance
            distance[worse], band[worse] = shown[rows, places][worse], gap.band[rows, places][worse]
            names[worse] = np.array(self.roster.names, object)[places[worse]]
        return distance, band, list(names)


def _first_frames(flags: Mapping[Pair, Flags]) -> dict[Pair, int]:
    return {pair: int(each.argmax()) for pair, each in flags.items() if each.any()}


def _joint_spans(run: Trial) -> Iterator[Touch]:
    joints, times = run.recording.scene.joints, run.recording.times
    for entry, alive in zip(joints, run.recording.joints_alive.T, strict=True):
        first, second = entry.first, entry.second
        if isinstance(entry.joint, Gear) and first is not None and second is not None:
            first, second = joints[first].second, joints[second].second
        if first is not None and second is not None and alive.any():
            yield Touch(first, second, times[alive].min(), times[alive].max())
