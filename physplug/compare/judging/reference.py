"""Where each engine's ladder of steps leads, and where the ladders meet.

Each rung halves the step. If the last two halvings moved a result by d₁ and then d₂, what is left
is taken to be at most

    uncertainty = 2 max(d₂, d₁ / 2)

which is twice the error of a first-order method, and holds for any order from 0.6 up.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from physplug.api.types import Flags, Floats
from physplug.compare.judging.judgement import Judgement
from physplug.compare.judging.readings import Readings, apart
from physplug.compare.runs.trial import Trial

_SAFETY = 2.0
_SAFETY_OF_TWO_RUNGS = 3.0
_MEETING = 0.5
"""Of the tolerance: the skins and slops by which limits may differ, and still meet."""
_FLOOR = 0.02
"""Of the tolerance: rounding, which engines may have in common."""
_SHARP = 1 / 3
"""A reference is of use if it is within the tolerance, or this share of the gap in question."""


class Quantities:
    """Actors and readings side by side. Arrays have a row for each frame, and a column for each."""

    def __init__(self, judgement: Judgement, readings: Readings) -> None:
        self.yardstick, self.probes = judgement.yardstick, readings.probes
        self.actors = len(judgement.roster.names)
        self.names = [*judgement.roster.names, *(probe.name for probe in self.probes)]
        frames = np.arange(len(judgement.times))[:, None]
        self._read = frames == np.array([probe.frame for probe in self.probes], int)
        verdicts = np.array([each.verdict for each in readings.verdicts], object)
        tolerances = np.broadcast_to([e.tolerance for e in readings.verdicts], self._read.shape)
        self.base = np.hstack([self.yardstick.base, tolerances])
        self.allowed = np.hstack([self.yardstick.allowed, tolerances])
        self.predictable = np.hstack([judgement.predictable, self._read & (verdicts != "chaotic")])
        self.real = np.hstack([judgement.real, self._read & (verdicts == "disagree")])
        self.parted = np.hstack([judgement.parted, verdicts == "disagree"]).astype(bool)
        self._values: dict[Trial, list[float]] = {}

    def values(self, trial: Trial) -> list[float]:
        if trial not in self._values:
            self._values[trial] = [probe.read(trial) for probe in self.probes]
        return self._values[trial]

    def known(self, trial: Trial) -> Flags:
        """What a run tells of: not what follows its end, nor a reading that it lacks."""
        read = [
            bool(trial.measures) if probe.asked else not math.isnan(value)
            for probe, value in zip(self.probes, self.values(trial), strict=True)
        ]
        reached = (self.yardstick.ticks <= trial.ticks[-1]) | trial.driven
        return np.asarray(reached[:, None] & np.array([True] * self.actors + read, bool))

    def distance(self, first: Trial, second: Trial) -> Floats:
        gaps = list(map(apart, self.values(first), self.values(second)))
        return np.hstack([self.yardstick.distance(first, second), np.where(self._read, gaps, 0.0)])

    def lasting(self, beyond: Flags) -> Flags:
        actors, readings = np.hsplit(beyond, [self.actors])
        return np.hstack([self.yardstick.lasting(actors), readings])


class Limit(NamedTuple):
    """An engine's finest run, and how far from the limit that may be."""

    trial: Trial
    uncertainty: Floats

    @staticmethod
    def of(
        rungs: Sequence[Trial], resampled: tuple[Trial, Trial] | None, quantities: Quantities
    ) -> Limit | None:
        moves = [quantities.distance(*pair) for pair in pairwise(rungs[-3:])]
        if not moves:
            return None
        left = _SAFETY_OF_TWO_RUNGS * moves[0]
        if len(moves) == 2:
            left = _SAFETY * np.maximum(moves[1], moves[0] / 2)
        if resampled:
            left = left + _SAFETY * quantities.distance(*resampled)
        # Two paths that cross are close by chance.
        left = np.maximum.accumulate(left, axis=0)
        return Limit(rungs[-1], np.where(quantities.known(rungs[-1]), left, np.inf))


def differ_at_the_limit(first: Limit, second: Limit, quantities: Quantities) -> Flags:
    distance = quantities.distance(first.trial, second.trial)
    return quantities.lasting(distance > quantities.base + first.uncertainty + second.uncertainty)


class Meeting:
    """For each quantity in each frame, the limit that most engines share.

    It takes two different backends, and more than half of those whose ladders have settled. If only
    one backend takes part, it takes all of that one's columns.
    """

    def __init__(
        self,
        limits: Mapping[str, Limit],
        backends: Mapping[str, str],
        gap: Floats,
        quantities: Quantities,
    ) -> None:
        self.limits, self._quantities = limits, quantities
        names, base = list(limits), quantities.base
        self.own = len(set(backends.values())) == 1
        voters = {name: name if self.own else backends[name] for name in names}
        useful = np.maximum(quantities.allowed, _SHARP * np.maximum.accumulate(gap, axis=0))
        settled = {name: limit.uncertainty <= useful for name, limit in limits.items()}
        meets = {name: {name: settled[name]} for name in names}
        # How far a limit is from the truth if a second engine's uncertainty is the one to trust.
        witnessed = {name: np.full(base.shape, 0.0 if self.own else np.inf) for name in names}
        for pair in combinations(names, 2):
            first, second = (limits[name] for name in pair)
            distance = quantities.distance(first.trial, second.trial)
            near = distance <= first.uncertainty + second.uncertainty + _MEETING * base
            near &= settled[pair[0]] & settled[pair[1]]
            for name, other in (pair, pair[::-1]):
                meets[name][other] = near
                if voters[name] != voters[other]:
                    reach = np.where(near, distance + limits[other].uncertainty, np.inf)
                    np.minimum(witnessed[name], reach, out=witnessed[name])

        def votes(flags: Mapping[str, Flags]) -> Floats:
            by_voter: dict[str, Flags] = {}
            for name, flag in flags.items():
                by_voter[voters[name]] = by_voter.get(voters[name], False) | flag
            return np.asarray(np.sum(list(by_voter.values()), axis=0))

        turnout, uncertainties = votes(settled), []
        for name in names:
            count = votes(meets[name])
            carried = count == turnout if self.own else 2 * count > turnout
            own = np.maximum(limits[name].uncertainty, witnessed[name]) + _FLOOR * base
            uncertainties.append(np.where(carried & settled[name], own, np.inf))
        self.best = np.argmin(uncertainties, axis=0)
        self.uncertainty: Floats = np.min(uncertainties, axis=0)
        met = (self.uncertainty <= useful) | ~quantities.predictable
        self.covered: Flags = np.logical_and.accumulate(met, axis=0) & quantities.predictable
        self.settled = settled
        self._meets = meets

    def error(self, trial: Trial) -> Floats:
        """A run's distance from the reference, or 0 where there is none."""
        error = np.zeros(self.best.shape)
        counted = self.covered & self._quantities.known(trial)
        for index, limit in enumerate(self.limits.values()):
            if (own := counted & (self.best == index)).any():
                error[own] = self._quantities.distance(trial, limit.trial)[own]
        return error

    def value(self, probe: int) -> tuple[float, float] | None:
        """A reading's reference, and its uncertainty."""
        cell = self._quantities.probes[probe].frame, self._quantities.actors + probe
        if not self.covered[cell]:
            return None
        trial = list(self.limits.values())[self.best[cell]].trial
        return self._quantities.values(trial)[probe], float(self.uncertainty[cell])

    def members(self, cell: tuple[int, int]) -> list[str]:
        """The columns whose ladders meet there."""
        meets = self._meets[list(self.limits)[self.best[cell]]]
        return [name for name in self.limits if meets[name][cell]]
