"""From the runs of several engines to a verdict on each actor.

A difference is real when, for more than a moment,

    distance > max(tolerance, MARGIN × noise)

Noise is what nudges do. What a finer step does is numerical error, and excuses nothing.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from physplug.api.types import Flags, Floats
from physplug.compare.findings import SEVERITY, ActorVerdict, Divergence
from physplug.compare.judging.causes import Causes
from physplug.compare.judging.noise import unpredictability, widened
from physplug.compare.judging.tolerance import Yardstick
from physplug.compare.runs.trial import Trial

MARGIN = 4.0
ENSEMBLE = 6
"""With this many runs on each of two engines, an actor that all of them spare is calm."""

Pair = tuple[str, str]


class Gap(NamedTuple):
    """Two engines, with a row for each frame and a column for each actor."""

    distance: Floats
    tolerance: Floats
    noise: Floats
    real: Flags
    doubtful: Flags
    """Where only the length of the step excuses the distance."""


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


def odd_first(pair: Pair, odd: str | None) -> Pair:
    return (pair[1], pair[0]) if pair[1] == odd else pair


class Judgement:
    """`trials` holds each column's run, followed by its nudged ones.

    `strict` has, for some pairs, the actors on which they differ even at the limit of short steps.
    """

    def __init__(
        self,
        yardstick: Yardstick,
        trials: Mapping[str, Sequence[Trial]],
        strict: Mapping[Pair, Flags],
    ) -> None:
        self.yardstick, self.trials, self._strict = yardstick, trials, strict
        self.times, self.roster = yardstick.times, yardstick.roster
        self.excused = {name for name, its in trials.items() if its[0].approximated}
        self._causes = {name: Causes(its[0], self.roster) for name, its in trials.items()}
        self.noise: dict[str, Floats] = {}
        self._own_noise: dict[str, Floats] = {}
        for name, (run, *reruns) in trials.items():
            spread = np.zeros_like(yardstick.base)
            for rerun in reruns:
                np.maximum(spread, yardstick.distance(run, rerun), out=spread)
            # Noise that is mere lateness passes: a ball is back on its path by the top of a bounce.
            lasting = np.maximum(spread - yardstick.lateness, 0)
            passing = widened(spread, yardstick.held)
            linked = yardstick.islands if lasting.any() else None
            self.noise[name], self._own_noise[name] = (
                np.maximum(passing, unpredictability(lasting, links, yardstick.ahead))
                for links in (linked, None)
            )
        # Chaos belongs to the scene, so what most engines show of it counts for all.
        nudged = [name for name, its in trials.items() if len(its) > 1] or list(trials)
        self._usual_noise, self._usual_own_noise = (
            np.median([noise[name] for name in nudged], axis=0)
            for noise in (self.noise, self._own_noise)
        )
        self.gaps = {pair: self._gap(pair) for pair in combinations(trials, 2)}
        self.real: Flags = np.zeros(yardstick.base.shape, bool)
        for gap in self.gaps.values():
            self.real |= gap.real
        self.calm: Flags = MARGIN * self._usual_noise <= yardstick.allowed
        """Where a nudge leaves an actor well within its tolerance."""

    @property
    def predictable(self) -> Flags:
        """Each actor's frames up to the last in which it is calm or a difference is real."""
        real = widened(self.real.astype(float), self.yardstick.held) > 0
        return np.asarray(np.logical_or.accumulate((self.calm | real)[::-1], axis=0)[::-1])

    @property
    def parted(self) -> Flags:
        """For each actor, whether two engines have it further apart than the limit allows."""
        parted = np.zeros(len(self.roster.names), bool)
        for gap in self.gaps.values():
            parted |= self.yardstick.lasting(gap.distance > self.yardstick.base).any(axis=0)
        return parted

    def last_predictable_frame(self, places: Sequence[int]) -> int:
        """Until when the reruns keep these actors within the tolerance."""
        lost = np.zeros(len(self.times), bool)
        for noise in self.noise.values():
            lost |= (MARGIN * noise[:, places] > self.yardstick.allowed[:, places]).any(axis=1)
        return max(int(lost.argmax()) - 1, 0) if lost.any() else len(lost) - 1

    def _gap(self, pair: Pair) -> Gap:
        yardstick, (first, second) = self.yardstick, (self.trials[name] for name in pair)
        noise, usual = self.noise, self._usual_noise
        if min(len(first), len(second)) >= ENSEMBLE:
            noise, usual = self._own_noise, self._usual_own_noise
        noisy = MARGIN * np.max([noise[pair[0]], noise[pair[1]], usual], axis=0)
        distance = yardstick.distance(first[0], second[0])
        tolerance = np.where(self._strict.get(pair, False), yardstick.base, yardstick.allowed)
        real = yardstick.lasting(distance > np.maximum(tolerance, noisy))
        doubtful = yardstick.lasting(distance > np.maximum(yardstick.base, noisy))
        return Gap(distance, tolerance, noisy / MARGIN, real, doubtful & ~real.any(axis=0))

    def actors(self) -> list[ActorVerdict]:
        noise = np.max([each.max(axis=0) for each in self.noise.values()], axis=0)
        beyond = {
            pair: self.yardstick.lasting(gap.distance > gap.tolerance)
            for pair, gap in self.gaps.items()
        }
        verdicts = [
            self._actor(place, beyond, float(noise[place]))
            for place in range(len(self.roster.names))
        ]
        return sorted(verdicts, key=lambda each: (-SEVERITY[each.verdict], -each.figures[1]))

    def _actor(self, place: int, beyond: Mapping[Pair, Flags], noise: float) -> ActorVerdict:
        name = self.roster.names[place]
        distances = {pair: gap.distance[:, place] for pair, gap in self.gaps.items()}
        real = _first_frames({pair: gap.real[:, place] for pair, gap in self.gaps.items()})
        parted = real or _first_frames({pair: each[:, place] for pair, each in beyond.items()})
        odd = odd_one_out(real, self.excused)
        if not parted:
            widest = max(distances, key=lambda pair: distances[pair].max(), default=None)
            return ActorVerdict(
                name=name,
                verdict="agree",
                difference=float(distances[widest].max()) if widest else 0.0,
                noise=noise,
                tolerance=float(self.yardstick.allowed[-1, place]),
                backends=widest,
            )
        pair = min((each for each in parted if odd is None or odd in each), key=parted.__getitem__)
        gap, backends = self.gaps[pair], odd_first(pair, odd)
        time = float(self.times[parted[pair]])
        # The cause is sought where the paths began to part, and not where the gap grew large.
        together = distances[pair][: parted[pair]] <= self.yardstick.base[: parted[pair], place]
        began = float(self.times[np.flatnonzero(together).max(initial=-1) + 1])
        causes = [self._causes[backend].before(place, began) for backend in backends]
        counted = (gap.real if real else beyond[pair])[:, place]
        frame = int(np.where(counted, distances[pair], -1).argmax())
        widest = max(distances, key=lambda pair: distances[pair].max())
        return ActorVerdict(
            name=name,
            verdict="disagree" if real else "chaotic",
            difference=float(distances[widest].max()),
            noise=noise,
            tolerance=float(gap.tolerance[frame, place]),
            backends=odd_first(widest, odd),
            odd_backend=odd,
            divergence=Divergence(
                time=time,
                actor=name,
                backends=backends,
                cause=max(causes).text,
                real=bool(real),
                distance=float(distances[pair][frame]),
                tolerance=float(gap.tolerance[frame, place]),
                noise=float(gap.noise[frame, place]),
                peak_time=float(self.times[frame]),
            ),
        )

    def from_the_others(self, backend: str) -> Floats:
        """In each frame, the median distance from the other engines of the worst actor."""
        distances = [gap.distance for pair, gap in self.gaps.items() if backend in pair]
        if not distances:
            return np.zeros(len(self.times))
        return np.asarray(np.median(distances, axis=0).max(axis=1, initial=0.0))

    def worst_over_time(self) -> tuple[Floats, Floats, list[str]]:
        """In each frame the largest distance, its band and its actor: a real one, if any is."""
        rows = np.arange(len(self.times))
        distance = np.zeros(len(rows))
        band = self.yardstick.allowed.max(axis=1, initial=0.0)
        names = np.full(len(rows), "", object)
        any_real = self.real.any()
        for gap in self.gaps.values() if self.roster.names else ():
            shown = np.where(gap.real.any(axis=0) | (not any_real), gap.distance, -1.0)
            places = shown.argmax(axis=1)
            worse = shown[rows, places] >= distance
            own_band = np.maximum(gap.tolerance[rows, places], MARGIN * gap.noise[rows, places])
            distance[worse], band[worse] = shown[rows, places][worse], own_band[worse]
            names[worse] = np.array(self.roster.names, object)[places[worse]]
        return distance, band, list(names)


def _first_frames(flags: Mapping[Pair, Flags]) -> dict[Pair, int]:
    return {pair: int(each.argmax()) for pair, each in flags.items() if each.any()}
