"""Which runs a comparison makes. Each stage runs only what can still change the answer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from physplug.api.types import Flags
from physplug.compare.findings import SEVERITY, Accuracy, Distribution, Reference, Verdict
from physplug.compare.judging.ensemble import STAGES, Ensemble
from physplug.compare.judging.judgement import ENSEMBLE, Judgement, Pair
from physplug.compare.judging.readings import Readings
from physplug.compare.judging.reference import Meeting, Quantities, differ_at_the_limit
from physplug.compare.judging.tolerance import Yardstick
from physplug.compare.ladder import REFINEMENTS, Ladder, limit_of, reference_of, refined
from physplug.compare.runs.columns import Column
from physplug.compare.runs.runner import Entry, Runner
from physplug.compare.runs.stored import trial_of
from physplug.compare.runs.trial import Run, Trial
from physplug.execution.worker import RunFailed
from physplug.recording.recording import Recording

RECORDED, REFINED = "recorded", "refined"

_FEW_RUNS = 4
"""On each engine, to tell a difference from noise."""
_WIDER_NUDGE = 4.0
"""A large ensemble would tell apart even two starts that are a nudge apart, so it spreads wider."""
_SHARED_BUDGET = 8.0
_RUNS_OF_BUDGET = 7.0
"""By default an engine gets its share of the first, in seconds, or the time of this many runs."""


class Question(NamedTuple):
    pickled: bytes
    """The subject and the measures."""
    seconds: float | None = None
    tolerance: float | None = None
    tolerances: Mapping[str, float] = {}
    budget: float | None = None


class Inquiry:
    """Makes each column's plain run at once, and the others when `judge` and `refer` need them."""

    judgement: Judgement
    readings: Readings

    def __init__(self, runner: Runner, question: Question, columns: Sequence[Column]) -> None:
        self._runner, self._question = runner, question
        self._run = Run(seconds=question.seconds)
        self.entries = {column.label: Entry(column) for column in columns}
        runner.each(self._run_plainly, self.entries.values(), 2)
        self.live = {label: entry for label, entry in self.entries.items() if entry.trials}
        self._others: dict[str, list[Trial]] = {}
        self._strict: dict[Pair, Flags] = {}
        self._ladder: Ladder | None = None
        self.distributions: Sequence[Distribution] = ()
        self.meeting: Meeting | None = None
        self.reference: Reference | None = None
        self.no_reference: str | None = None
        self.accuracies: dict[str, Accuracy] = {}

    def add_recording(self, recording: Recording) -> None:
        trial = trial_of(recording, next(iter(self.live.values())).trials[0])
        entry = Entry(Column(RECORDED, RECORDED, {}), recording.backend, [trial])
        self.entries = {RECORDED: entry, **self.entries}

    @property
    def alone(self) -> bool:
        return sum(bool(entry.trials) for entry in self.entries.values()) == 1

    @property
    def compared(self) -> bool:
        """Whether there were two things to compare."""
        return len(self.judgement.trials) > 1

    @property
    def verdict(self) -> Verdict:
        verdicts = [each.verdict for each in self.actors]
        verdicts += [each.verdict for each in self.distributions]
        # Noise in a reading that nobody asked for does not make calm motion chaotic.
        verdicts += [
            reading.verdict
            for probe, reading in zip(self.readings.probes, self.readings.verdicts, strict=True)
            if probe.asked or reading.verdict == "disagree"
        ]
        return max(verdicts, key=SEVERITY.__getitem__, default="agree")

    def judge(self, *, ensembles: bool = True, own_limit: bool = True) -> None:
        """Find the verdict. With `own_limit`, a lone engine is held against its finest run."""
        runs = [entry.trials[0] for entry in self.entries.values() if entry.trials]
        self._yardstick = Yardstick(runs, self._question.tolerance)
        self._nudge(self.live.values(), 2)
        for entry in self.live.values():
            usual = max(_SHARED_BUDGET / len(self.live), _RUNS_OF_BUDGET * entry.trials[-1].cost)
            entry.allowance = usual if self._question.budget is None else self._question.budget
        if self.alone and own_limit:
            self._refine_alone()
        if self.judgement.parted.any() or self.verdict != "agree":
            self._nudge(self.live.values(), _FEW_RUNS)
        if self.verdict == "disagree" and not (self.judgement.real & self.judgement.calm).any():
            # So near to chaos, a few runs may have stayed together by luck.
            self._nudge(self.live.values(), ENSEMBLE)
        if self.verdict != "disagree":
            self._look_at_the_limit()
        if self.verdict == "chaotic" and ensembles:
            self._compare_ensembles()

    def refer(self, *, always: bool = False) -> None:
        """Find the reference, and how far each engine is from it."""
        quantities = Quantities(self.judgement, self.readings)
        everything = always or self.alone
        if not everything and not quantities.real.any():
            if self.verdict == "disagree":
                self.no_reference = "the engines differ only after chaos has set in"
            return
        wanted = quantities.predictable & (everything | quantities.real.any(axis=0))
        ladder = self._ladder_for(quantities, everything)
        self._runner.each(lambda e: ladder.settle(e, quantities, wanted), self.live.values(), 4)
        plain = next(iter(self.live.values())).trials[0]
        resampled = all(entry.resampled for entry in self.live.values() if entry.rungs)
        if plain.counts_steps and plain.recording.scene.affectors and not resampled:
            self.no_reference = (
                "affectors act once a step, and the step of a function that counts its steps "
                "cannot be shortened"
            )
            return
        limits = {label: limit_of(entry, quantities) for label, entry in self.live.items()}
        backends = {label: entry.column.backend for label, entry in self.live.items()}
        if found := {label: limit for label, limit in limits.items() if limit}:
            gap = np.zeros(wanted.shape)
            for first, second in self.judgement.gaps:
                one, other = (self.judgement.trials[label][0] for label in (first, second))
                known = quantities.known(one) & quantities.known(other)
                apart = np.nan_to_num(quantities.distance(one, other), posinf=0.0)
                np.maximum(gap, apart * known, out=gap)
            meeting = self.meeting = Meeting(found, backends, gap, quantities)
            self.reference = reference_of(meeting, quantities, wanted, self.live)
        if self.reference is None:
            self.no_reference = self._why_not(quantities, wanted)
            return
        ran = [entry for entry in self.entries.values() if entry.trials]
        accuracies = self._runner.each(lambda e: ladder.accuracy(e, meeting, quantities), ran)
        self.accuracies = {e.column.label: a for e, a in zip(ran, accuracies, strict=True)}

    def _why_not(self, quantities: Quantities, wanted: Flags) -> str:
        limits = self.meeting.limits if self.meeting else {}
        asked = quantities.real if quantities.real.any() else wanted
        for first, second in self.judgement.gaps:
            if first in limits and second in limits:
                differ = differ_at_the_limit(limits[first], limits[second], quantities)
                if (differ & asked).any():
                    name = quantities.names[int((differ & asked).any(axis=0).argmax())]
                    return (
                        f"the ladders do not meet. However short the step, {first} and {second} "
                        f"differ on {name}: a difference of model"
                    )
        if any(len(entry.rungs) < 3 for entry in self.live.values()):
            return "the budget ended before the ladders met"
        return "the ladders do not meet, as the results keep moving while the step shrinks"

    def _run_plainly(self, entry: Entry) -> None:
        try:
            run = self._run._replace(detailed=True)
            entry.trials.append(self._runner.run(self._question.pickled, entry, run))
        except RunFailed as failure:
            entry.failed = failure

    def _rerun(self, entry: Entry, run: Run, length: float = 1.0) -> Trial | None:
        if entry.trials[0].driven:
            run = run._replace(seconds=self._question.seconds)
        try:
            trial = self._runner.run(self._question.pickled, entry, run, length)
        except RunFailed as failure:
            kind = "A nudged run" if run.nudge else "A run with finer settings"
            entry.warnings.append(f"{kind} failed. {failure}")
            if run.nudge and failure.kind in ("crashed", "blew up"):
                entry.failed = failure
            return None
        entry.allowance -= trial.cost
        return trial

    def _nudge(self, entries: Iterable[Entry], runs: int, *, within_budget: bool = False) -> None:
        """Bring each entry to so many runs, and judge again."""
        places = {entry: place for place, entry in enumerate(self.entries.values())}

        def work(entry: Entry) -> None:
            allowance = entry.allowance
            self._add_nudged(entry, entry.trials, runs, {}, places[entry])
            entry.allowance = entry.allowance if within_budget else allowance

        short = [entry for entry in entries if len(entry.trials) < runs]
        if short:
            self._runner.each(work, short, runs - min(len(entry.trials) for entry in short))
            self._judge_again()

    def _add_nudged(
        self, entry: Entry, trials: list[Trial], runs: int, settings: Mapping[str, float], dice: int
    ) -> None:
        for index in range(len(trials), runs):
            # Each column has dice of its own, as the tests take the samples to be independent.
            strength = 1.0 if index < ENSEMBLE else _WIDER_NUDGE
            nudge = self._yardstick.nudge(dice * STAGES[-1] + index, strength)
            trial = self._rerun(entry, self._run._replace(settings=settings, nudge=nudge), 4)
            if trial is None:
                return
            trials.append(trial)

    def _judge_again(self) -> None:
        trials = {label: entry.trials for label, entry in self.entries.items() if entry.trials}
        self.judgement = Judgement(self._yardstick, trials | self._others, self._strict)
        self.readings = Readings(self.judgement, self._question.tolerances)
        self.actors = self.judgement.actors()

    def _ladder_for(self, quantities: Quantities, everything: bool) -> Ladder:
        if self._ladder is None:
            wanted = quantities.predictable & quantities.parted
            if quantities.real.any():
                wanted &= quantities.real.any(axis=0)
            wanted = np.ones_like(wanted) if everything else wanted
            self._ladder = Ladder(self._rerun, quantities, wanted, self._run)
        elif everything and not self._ladder.whole:
            for entry in self.live.values():
                entry.rungs.clear()
            self._ladder = None
            return self._ladder_for(quantities, everything)
        return self._ladder

    def _refine_alone(self) -> None:
        [entry] = self.live.values()
        quantities = Quantities(self.judgement, self.readings)
        ladder = self._ladder_for(quantities, True)
        self._runner.each(
            lambda e: ladder.settle(e, quantities, quantities.predictable), [entry], 4
        )
        if entry.rungs:
            self._others[REFINED] = [entry.rungs[-1][1]]
            self._judge_again()

    def _look_at_the_limit(self) -> None:
        """A gap that a step's travel would explain is real if a shorter step leaves it there."""
        doubts = {
            pair: gap.doubtful
            for pair, gap in self.judgement.gaps.items()
            if gap.doubtful.any() and all(label in self.live for label in pair)
        }
        if not doubts:
            return
        quantities = Quantities(self.judgement, self.readings)
        ladder, yardstick = self._ladder_for(quantities, False), self._yardstick
        for rungs in range(1, len(REFINEMENTS) + 1):
            entries = {self.live[label] for pair in doubts for label in pair}
            self._runner.each(lambda e, n=rungs: ladder.climb(e, lambda: False, n), entries)  # type: ignore[misc]
            for pair, doubtful in list(doubts.items()):
                first, second = (self.live[label] for label in pair)
                if not first.rungs or not second.rungs:
                    del doubts[pair]
                    continue
                distance = yardstick.distance(first.rungs[-1][1], second.rungs[-1][1])
                doubtful = doubtful & yardstick.lasting(distance > yardstick.base)
                one, other = limit_of(first, quantities), limit_of(second, quantities)
                if one and other:
                    differ = differ_at_the_limit(one, other, quantities)[:, : quantities.actors]
                    if (strict := np.asarray((differ & doubtful).any(axis=0))).any():
                        self._strict[pair] = strict
                if not doubtful.any() or max(len(first.rungs), len(second.rungs)) < rungs:
                    del doubts[pair]
            if self._strict:
                self._judge_again()
            if self._strict or not doubts:
                return

    def _compare_ensembles(self) -> None:
        suspects = list(self.live.values())
        finer: list[Trial] = []
        for entry in suspects if len(suspects) == 2 and self._question.budget is None else ():
            entry.allowance *= 2
        for stage in STAGES:
            sizes = dict.fromkeys(suspects, stage)
            if stage > ENSEMBLE:
                sizes = {entry: min(stage, self._affordable(entry)) for entry in suspects}
            able = [e for e in suspects if stage == ENSEMBLE or sizes[e] >= 1.25 * len(e.trials)]
            if not able:
                for entry in suspects:
                    entry.warnings.append(
                        f"The budget ended at {len(entry.trials)} runs. "
                        "More might show a difference within the chaos."
                    )
                return
            runs = min(sizes[entry] for entry in able)
            self._nudge(able, runs, within_budget=stage > ENSEMBLE)
            trials = {label: entry.trials for label, entry in self.live.items()}
            if self.alone:
                settings = refined(able[0].trials[0], 2) or {}
                self._add_nudged(able[0], finer, runs, settings, len(self.entries))  # type: ignore[arg-type]
                trials[REFINED] = finer
            chaotic = {each.name for each in self.actors if each.verdict == "chaotic"}
            flags = np.array([name in chaotic for name in self._yardstick.roster.names], bool)
            ensemble = Ensemble(self._yardstick, trials, flags, self.readings)
            self.distributions = ensemble.distributions
            suspects = [self.live[label] for label in self.live if label in ensemble.suspects]
            if self.verdict == "disagree" or not suspects:
                return

    def _affordable(self, entry: Entry) -> int:
        """The size that its ensemble can grow to. A lone engine's runs each have a finer twin."""
        cost = entry.trials[-1].cost * (3 if self.alone else 1)
        return len(entry.trials) + int(entry.allowance / max(cost, 1e-4))
