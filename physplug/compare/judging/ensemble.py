"""Past the onset of chaos: whether engines differ in what many nudged runs have in common.

Each statistic of each pile is compared between each two engines by Welch's t test. The ensemble
grows in stages, and Bonferroni's bound shares FALSE_ALARMS among all stages, statistics and pairs.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from physplug.api.types import Flags, Floats
from physplug.compare.findings import Distribution
from physplug.compare.judging.judgement import ENSEMBLE, Pair, odd_first, odd_one_out
from physplug.compare.judging.noise import components
from physplug.compare.judging.readings import Readings
from physplug.compare.judging.tolerance import TRAVEL_SHARE, Yardstick, travelled
from physplug.compare.runs.trial import Trial
from physplug.recording.frames import Indices
from physplug.recording.tracks import chord

FALSE_ALARMS = 0.005
STAGES = (ENSEMBLE, 12, 24, 48)
"""The runs on each engine at which the tests are made."""

_MOST_PILES = 3
_SUSPICIOUS = 1.5
"""A p-value under this, over the number of runs, is worth the next stage. The first stage is too
small to rule out any difference that exceeds the tolerance."""
_SHARE = 0.02
_EARTH = 9.81
_AT_REST = 0.95
"""The share of its whole travel that a pile has behind it."""


class _Statistic(NamedTuple):
    name: str
    unit: str
    samples: Mapping[str, Floats]
    tolerance: float


class Ensemble:
    def __init__(
        self,
        yardstick: Yardstick,
        trials: Mapping[str, Sequence[Trial]],
        chaotic: Flags,
        readings: Readings,
    ) -> None:
        self._yardstick = yardstick
        self._trials = {name: its for name, its in trials.items() if len(its) >= ENSEMBLE}
        self._doubts: dict[Pair, float] = {}
        self.distributions: list[Distribution] = []
        if len(self._trials) < 2:
            return
        statistics = [
            *(each for pile in self._piles(chaotic) for each in self._of_pile(*pile)),
            *self._of_measures(readings),
        ]
        tests = len(statistics) * math.comb(len(self._trials), 2) * len(STAGES)
        self.distributions = sorted(
            (self._judged(each, tests) for each in statistics),
            key=lambda each: (each.verdict != "disagree", each.p_value),
        )

    @property
    def suspects(self) -> set[str]:
        """The columns that more runs are likeliest to tell apart. Two pairs can name an odd one."""
        pairs = sorted(self._doubts, key=self._doubts.__getitem__)[:2]
        return {name for pair in pairs for name in pair}

    def _piles(self, chaotic: Flags) -> Iterator[tuple[str, Indices]]:
        """Chaotic actors that ever touch are one pile. The smaller piles count as one."""
        names = self._yardstick.roster.names
        edges = np.array([link[:2] for link in self._yardstick.links], np.intp).reshape(-1, 2)
        labels = components(edges, len(names))
        piles = [np.flatnonzero(labels == label) for label in np.unique(labels[chaotic])]
        piles.sort(key=len, reverse=True)
        if len(piles) > _MOST_PILES:
            piles[_MOST_PILES - 1 :] = [np.concatenate(piles[_MOST_PILES - 1 :])]
        for pile in piles:
            yield names[pile[0]] + "'s pile" * (len(pile) > 1), pile

    def _of_pile(self, name: str, pile: Indices) -> Iterator[_Statistic]:
        yardstick = self._yardstick
        values = {
            column: np.array([self._figures(trial, pile) for trial in its])
            for column, its in self._trials.items()
        }
        usual = np.abs(np.median(np.concatenate(list(values.values())), axis=0))
        # A mean over many actors is far more exact than any one, so travel counts for less.
        start, end = (float(np.median(yardstick.base[frame, pile])) for frame in (0, -1))
        length = start + (end - start) / math.sqrt(len(pile))
        step = yardstick.seconds / max(yardstick.ticks[-1], 1)
        for index, (what, unit, tolerance) in enumerate(
            [
                ("height", "length", length),
                ("spread", "length", length),
                ("sideways shift", "length", length),
                ("travel", "length", max(end, TRAVEL_SHARE * usual[3])),
                ("turning", "rad", max(_SHARE * usual[4], 0.05)),
                ("energy of motion", "J", 2 * _SHARE * usual[5]),
                ("rolling share", "", max(_SHARE * usual[6] / 2, 0.002)),
                ("time to rest", "s", max(_SHARE * usual[7], 2 * step)),
            ]
        ):
            samples = {column: its[:, index] for column, its in values.items()}
            yield _Statistic(f"{what} of {name}", unit, samples, float(tolerance))

    def _figures(self, trial: Trial, pile: Indices) -> list[float]:
        yardstick, scene = self._yardstick, trial.recording.scene
        track, times = yardstick.track(trial), yardstick.times
        gravity = np.array(scene.gravity)
        up = -gravity / np.linalg.norm(gravity) if gravity.any() else np.eye(len(gravity))[1]
        first, last = track.points[0, pile, :-1], track.points[-1, pile, :-1]
        level, moved = (each - np.outer(each @ up, up) for each in (last, last - first))
        travel = travelled(track)[:, pile].mean(axis=1)
        turns = chord(track.orientations[1:, pile], track.orientations[:-1, pile])
        places = yardstick.roster.places_of(trial.recording)
        masses = np.zeros(len(yardstick.roster.names))
        masses[places[places >= 0]] = np.array([body.mass for body in trial.bodies])[places >= 0]
        return [
            (last @ up).mean(),
            # The median, as a few that roll far away would drown the rest.
            float(np.median(np.linalg.norm(level - np.median(level, axis=0), axis=1))),
            float(np.linalg.norm(moved.mean(axis=0))),
            travel[-1],
            turns.sum(axis=0).mean(),
            (track.speeds[:, pile] ** 2 @ masses[pile]).mean() / 2 / yardstick.meter**2,
            self._rolling(track.points[:, pile, :-1], turns, pile, gravity),
            np.interp(_AT_REST * travel[-1], travel, times - times[0]),
        ]

    def _rolling(self, points: Floats, turns: Floats, pile: Indices, gravity: Floats) -> float:
        """The share of sideways motion that comes with turning, which is what friction decides."""
        yardstick, sizes = self._yardstick, self._yardstick.sizes[pile]
        moves, pull = np.diff(points, axis=0), float(np.linalg.norm(gravity))
        sideways = np.linalg.norm(
            moves - (moves @ gravity)[..., None] * gravity / (pull**2 or 1), axis=2
        )
        # What is faster than a short fall is flying or rolling free, and counts no more for that.
        speeds = np.sqrt((pull or _EARTH * yardstick.meter) * sizes) / 2
        brisk = np.outer(np.abs(np.diff(yardstick.times)), speeds)
        shares = turns * sizes / (turns * sizes + sideways + brisk / 10)
        weights = np.minimum(sideways, brisk)
        return float((shares * weights).sum() / (weights.sum() or 1))

    def _of_measures(self, readings: Readings) -> Iterator[_Statistic]:
        for probe, reading in zip(readings.probes, readings.verdicts, strict=True):
            if not probe.asked:
                continue
            samples = {
                name: np.array([probe.read(trial) for trial in its])
                for name, its in self._trials.items()
            }
            if all(np.isfinite(its).all() for its in samples.values()):
                yield _Statistic(probe.name, "", samples, reading.tolerance)
            else:
                shares = {name: np.isfinite(its).astype(float) for name, its in samples.items()}
                yield _Statistic(f"share of runs with {probe.name}", "", shares, _SHARE)

    def _judged(self, statistic: _Statistic, tests: int) -> Distribution:
        samples = statistic.samples
        means = {name: float(its.mean()) for name, its in samples.items()}
        chances: dict[Pair, float] = {
            (a, b): _welch(samples[a], samples[b]) for a, b in combinations(samples, 2)
        }
        large = [(a, b) for a, b in chances if abs(means[a] - means[b]) > statistic.tolerance]
        real = [pair for pair in large if chances[pair] * tests < FALSE_ALARMS]
        for pair in large:
            runs = min(len(samples[name]) for name in pair)
            if runs == ENSEMBLE or chances[pair] * runs < _SUSPICIOUS:
                self._doubts[pair] = min(chances[pair], self._doubts.get(pair, 1.0))
        odd = odd_one_out(real, [name for name, its in self._trials.items() if its[0].approximated])
        pair = min(large or chances, key=chances.__getitem__)
        return Distribution(
            name=statistic.name,
            verdict="disagree" if real else "agree",
            unit=statistic.unit,
            means=means,
            deviations={name: float(its.std(ddof=1)) for name, its in samples.items()},
            runs={name: len(its) for name, its in samples.items()},
            tolerance=statistic.tolerance,
            p_value=min(chances[pair] * tests, 1.0),
            backends=odd_first(pair, odd),
            odd_backend=odd,
        )


def _welch(first: Floats, second: Floats) -> float:
    """The chance that samples of one mean have their means this far apart."""
    from scipy.special import stdtr  # scipy.stats takes longer to import than most runs take

    a, b = (float(each.var(ddof=1)) / len(each) for each in (first, second))
    apart = abs(float(first.mean() - second.mean()))
    if not a + b:
        return 0.0 if apart else 1.0
    share = a / (a + b)
    freedom = 1 / (share**2 / (len(first) - 1) + (1 - share) ** 2 / (len(second) - 1))
    return 2 * float(stdtr(freedom, -apart / math.sqrt(a + b)))
