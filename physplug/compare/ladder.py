"""Refining each engine within its budget, and finding the cheapest setting that is right."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from physplug.api.types import Flags
from physplug.compare.findings import Accuracy, Attempt, Reference
from physplug.compare.judging.reference import Limit, Meeting, Quantities
from physplug.compare.runs.columns import Settings, spelled
from physplug.compare.runs.runner import Entry
from physplug.compare.runs.trial import Run, Trial

Rerun = Callable[[Entry, Run, float], Trial | None]

REFINEMENTS = (2, 4, 8, 16, 32, 64, 128)
# Some backends pick their substeps by the time step, so that halving it alone would change nothing.
_USUAL_SUBSTEPS = 4
_MOST_SUBSTEPS = 10_000
_RESAMPLING = 16
_SETTLED = 0.1
"""Of the tolerance. A ladder this certain need go no further."""
_KEPT_FOR_REMEDIES = 0.25
_NO_BETTER = 0.85
"""A setting that keeps this share of the error, twice on end, is not the one that matters."""


class Ladder:
    """Its runs end where the last of the `wanted` quantities stops being predictable."""

    def __init__(self, rerun: Rerun, quantities: Quantities, wanted: Flags, run: Run) -> None:
        self._rerun, self._run = rerun, run
        times = quantities.yardstick.times
        self._last = int(np.flatnonzero(wanted.any(axis=1)).max(initial=0))
        self._last = min(self._last + quantities.yardstick.held, len(times) - 1)
        self.whole = self._last == len(times) - 1
        if not self.whole:
            self._run = run._replace(seconds=float(times[self._last] - times[0]), measured=False)
        self._yardstick = quantities.yardstick
        self._ended: set[Entry] = set()

    def climb(self, entry: Entry, done: Callable[[], bool], rungs: int = len(REFINEMENTS)) -> None:
        kept = _KEPT_FOR_REMEDIES * entry.allowance
        while len(entry.rungs) < rungs and entry not in self._ended and not done():
            refinement = REFINEMENTS[len(entry.rungs)]
            cost = 2 * (entry.rungs[-1][1].cost if entry.rungs else self._plain_cost(entry))
            if cost > entry.allowance - kept * (len(entry.rungs) >= 2):
                return
            settings = refined(entry.trials[0], refinement)
            if settings is None or not (trial := self._tried(entry, settings, 4 * refinement)):
                self._ended.add(entry)
            else:
                entry.rungs.append((settings, trial))

    def settle(self, entry: Entry, quantities: Quantities, wanted: Flags) -> None:
        def done() -> bool:
            limit = limit_of(entry, quantities)
            if limit is None or len(entry.rungs) < 3:
                return False
            certain = limit.uncertainty <= _SETTLED * quantities.base
            return bool(certain[wanted & quantities.known(limit.trial)].all())

        self.climb(entry, done)
        plain = entry.trials[0]
        if plain.adapts and len(entry.rungs) > 1 and entry.resampled is None:
            # What is polled or applied once a step has an error that no substeps remove.
            scene, rung = plain.recording.scene, entry.rungs[1][1]
            affordable = _RESAMPLING * self._plain_cost(entry) <= entry.allowance
            parts = _RESAMPLING if affordable else REFINEMENTS[1]
            substeps = math.ceil(int(entry.rungs[1][0]["substeps"]) / parts)
            settings = {"time_step": scene.time_step / parts, "substeps": substeps}
            trial = self._tried(entry, settings, 4 * parts)
            if trial and abs(trial.recording.seconds - rung.recording.seconds) <= scene.time_step:
                entry.resampled = rung, trial

    def accuracy(self, entry: Entry, meeting: Meeting, quantities: Quantities) -> Accuracy:
        """An entry's error, and if that is too large, the cheapest setting that was found to do."""
        limit, strict = meeting.limits.get(entry.column.label), np.zeros_like(meeting.covered[0])
        if limit is not None:
            doubt = limit.uncertainty + meeting.uncertainty
            off = quantities.lasting(meeting.error(limit.trial) > quantities.base + doubt)
            outside = _Ruler(meeting, quantities, strict).beyond(entry.trials[0])
            strict = off.any(axis=0) & (outside | quantities.real.any(axis=0))
        ruler = _Ruler(meeting, quantities, strict)
        plain = ruler.worst(entry.trials[0])
        timed = entry.trials[min(1, len(entry.trials) - 1)]

        def attempt(settings: Settings, trial: Trial) -> Attempt:
            worst, spent = ruler.worst(trial), self._spent(trial)
            return Attempt(
                setting=spelled(settings),
                error=worst.error,
                quantity=worst.quantity,
                excess=worst.excess,
                within=worst.within,
                seconds=spent,
                cost=spent / (self._spent(timed) or math.nan),
            )

        attempts = [attempt({}, entry.trials[0]), *(attempt(*rung) for rung in entry.rungs)]
        attempts[0] = replace(attempts[0], seconds=self._spent(timed), cost=1.0)
        model = bool(strict[ruler.beyond(entry.trials[0])].any())
        if not plain.within and not model and entry.rungs:
            for family in _families(entry.trials[0]):
                self._search(entry, family, attempts, attempt)
        cures = [each for each in attempts if each.within and not plain.within]
        return Accuracy(
            error=plain.error,
            quantity=plain.quantity,
            tolerance=plain.tolerance,
            within=plain.within,
            cause="model" if model else "numerical" if cures else None,
            remedy=min(cures, key=lambda each: each.seconds, default=None),
            attempts=attempts,
        )

    def _search(
        self,
        entry: Entry,
        family: Sequence[Settings],
        attempts: list[Attempt],
        attempt: Callable[[Settings, Trial], Attempt],
    ) -> None:
        """Try ever dearer settings, until one does, or a cheaper one is known, or none helps."""
        cost, tried = self._plain_cost(entry), [attempts[0]]
        for settings in family:
            cheapest = min((each.seconds for each in attempts if each.within), default=math.inf)
            if tried[-1].within or tried[-1].seconds > cheapest / 1.5:
                return
            if len(tried) > 3 and tried[-1].excess > _NO_BETTER * tried[-3].excess:
                return
            if known := [each for each in attempts if each.setting == spelled(settings)]:
                tried.append(known[0])
                continue
            if 2 * cost > entry.allowance or not (trial := self._tried(entry, settings, 64)):
                return
            cost = trial.cost
            tried.append(attempt(settings, trial))
            attempts.append(tried[-1])

    def _tried(self, entry: Entry, settings: Settings, length: float) -> Trial | None:
        whole = entry.trials[0].driven
        run = self._run._replace(settings=settings, measured=self._run.measured or whole)
        return self._rerun(entry, run, length)

    def _plain_cost(self, entry: Entry) -> float:
        trial = entry.trials[-1]
        if trial.driven or not trial.spent[-1]:
            return trial.cost
        return trial.cost * self._spent(trial) / float(trial.spent[-1])

    def _spent(self, trial: Trial) -> float:
        return float(trial.spent[self._yardstick.frames(trial)[self._last]])


def refined(plain: Trial, refinement: int) -> Settings | None:
    """A scene gets a shorter time step. A function that counts steps gets more substeps."""
    scene = plain.recording.scene
    substeps = scene.substeps or _USUAL_SUBSTEPS
    if not plain.counts_steps:
        return {"time_step": scene.time_step / refinement, "substeps": substeps}
    substeps *= refinement
    return {"substeps": substeps} if substeps <= _MOST_SUBSTEPS else None


def _families(plain: Trial) -> Iterator[list[Settings]]:
    """The settings that a user might try, each kind from the cheapest up."""
    scene = plain.recording.scene
    yield [{"substeps": n} for n in (2, 4, 8, 16, 32, 64, 128, 256) if n > (scene.substeps or 1)]
    if not plain.counts_steps:
        yield [{"time_step": scene.time_step / refinement} for refinement in REFINEMENTS]
    yield [{"iterations": n} for n in (16, 32, 64, 128) if n > (scene.iterations or 1)]


def limit_of(entry: Entry, quantities: Quantities) -> Limit | None:
    return Limit.of([trial for _, trial in entry.rungs], entry.resampled, quantities)


class _Worst(NamedTuple):
    error: float
    quantity: str
    tolerance: float
    excess: float
    within: bool


class _Ruler:
    """Measures runs against the reference. The step excuses nothing in `strict` quantities."""

    def __init__(self, meeting: Meeting, quantities: Quantities, strict: Flags) -> None:
        self._meeting, self._quantities = meeting, quantities
        self._tolerance = np.where(strict, quantities.base, quantities.allowed)

    def beyond(self, trial: Trial) -> Flags:
        outside = self._meeting.error(trial) > self._tolerance
        return np.asarray(self._quantities.lasting(outside).any(axis=0))

    def worst(self, trial: Trial) -> _Worst:
        """The largest error of the quantity that is furthest out, an actor before a reading."""
        quantities, error = self._quantities, self._meeting.error(trial)
        outside = quantities.lasting(error > self._tolerance)
        counted = outside if outside.any() else self._meeting.covered & (error <= self._tolerance)
        shares = np.where(counted, error / np.maximum(self._tolerance, 1e-300), -1.0)
        actors = counted[:, : quantities.actors].any()
        column = int(shares[:, : quantities.actors if actors else None].max(axis=0).argmax())
        cell = int(np.where(counted[:, column], error[:, column], -1.0).argmax()), column
        return _Worst(
            float(error[cell]),
            quantities.names[column],
            float(self._tolerance[cell]),
            max(float(shares.max()), 0.0),
            not outside.any(),
        )


def reference_of(
    meeting: Meeting, quantities: Quantities, wanted: Flags, entries: Mapping[str, Entry]
) -> Reference | None:
    """None unless it covers something that is in question."""
    asked = quantities.real if quantities.real.any() else wanted
    decided = asked & meeting.covered
    if not quantities.real.any():
        # Where nothing is in dispute, the first frames alone would be no answer.
        decided &= (decided == asked).all(axis=0)
    if not decided.any():
        return None
    actors = decided[:, : quantities.actors].any()
    shown = decided[:, : quantities.actors if actors else None]
    doubt = np.where(shown, meeting.uncertainty[:, : shown.shape[1]], -1.0)
    frame, column = map(int, np.unravel_index(doubt.argmax(), doubt.shape))
    finest = list(meeting.limits)[meeting.best[frame, column]]
    names = np.array(quantities.names, object)
    return Reference(
        backends=meeting.members((frame, column)),
        own_limit=meeting.own,
        uncertainty=float(doubt[frame, column]),
        quantity=names[column],
        until=float(quantities.yardstick.times[np.flatnonzero(decided.any(axis=1))[-1]]),
        covered=list(names[decided.any(axis=0)]),
        uncovered=list(names[asked.any(axis=0) & ~decided.any(axis=0)]),
        setting=f"{entries[finest].column.backend}:{spelled(entries[finest].rungs[-1][0])}",
        recording=meeting.limits[finest].trial.recording,
    )
