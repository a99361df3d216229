"""Running a scene on several engines, and judging whether they agree."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from physplug.compare.comparison import Comparison
from physplug.compare.inquiry import Inquiry, Question
from physplug.compare.outcome import comparison_of
from physplug.compare.runs.columns import Column, columns_of
from physplug.compare.runs.runner import Entry, Runner
from physplug.compare.runs.stored import stored_run
from physplug.discovery.registry import declared_backends
from physplug.execution.pickling import packed
from physplug.execution.subject import Subject, SubjectLike, resolved
from physplug.model import checks
from physplug.model.errors import (
    BackendUnavailableError,
    InvalidValueError,
    SimulationError,
    UnsupportedFeatureError,
)
from physplug.model.scene import Scene
from physplug.recording.measures import MeasuresLike, checked_measures
from physplug.recording.recording import Recording


def compare(
    scene: SubjectLike | Recording,
    backends: str | Iterable[str] | None = None,
    *,
    seconds: float | None = None,
    tolerance: float | None = None,
    measures: MeasuresLike | None = None,
    tolerances: Mapping[str, float] | None = None,
    against: Recording | str | os.PathLike[str] | None = None,
    timeout: float | None = 120.0,
    progress: Callable[[int, int], object] | None = None,
    budget: float | None = None,
    reference: bool = False,
) -> Comparison:
    """Run a scene on several backends, by default all, and judge whether they agree.

    `scene` is a Scene, its path, or a function that takes a system and builds a world. It runs
    for `seconds`: by default 5, or for as long as the function itself steps it. A recording, or
    its path, is run again on its own backend and compared with that. A backend may have settings,
    as in `box2d:substeps=8`. A single one is judged against its own limit at short steps.

    `tolerance` is the distance that does not matter. By default it follows each actor's size and
    travel. `measures` are further numbers to compare, and `tolerances` gives any of them a
    tolerance of its own. `against` is an earlier recording, which takes part as one more engine.

    `budget` is the processor time, in seconds, that each engine may spend on finer steps and
    larger ensembles. With `reference`, one is sought even if the engines agree. `timeout` is in
    seconds for each run, and `progress(done, total)` is called after each; `total` may grow.
    """
    contest = Contest.of(scene, backends, seconds, tolerance, measures, tolerances, against, budget)
    with runner_for(timeout, progress) as runner:
        return contest.hold(runner, reference=reference)


def runner_for(timeout: float | None, progress: Callable[[int, int], object] | None) -> Runner:
    return Runner(None if timeout is None else checks.positive(timeout, "timeout"), progress)


class Contest(NamedTuple):
    """The checked arguments of a comparison."""

    name: str
    subject: Subject
    measures: Mapping[str, Any]
    columns: list[Column]
    named: bool
    """Whether the user named the columns, so that each must run."""
    question: Question
    stored: Recording | None

    @staticmethod
    def of(
        scene: SubjectLike | Recording,
        backends: str | Iterable[str] | None,
        seconds: float | None = None,
        tolerance: float | None = None,
        measures: MeasuresLike | None = None,
        tolerances: Mapping[str, float] | None = None,
        against: Recording | str | os.PathLike[str] | None = None,
        budget: float | None = None,
    ) -> Contest:
        subject, stored, name = stored_run(scene, against)
        subject, own_name = resolved(subject)
        seconds = None if seconds is None else checks.non_negative(seconds, "seconds")
        tolerance = None if tolerance is None else checks.positive(tolerance, "tolerance")
        budget = None if budget is None else checks.non_negative(budget, "budget")
        tolerances = {
            reading: checks.non_negative(value, f"the tolerance of {reading!r}")
            for reading, value in (tolerances or {}).items()
        }
        if stored is not None:
            backends = [stored.backend] if backends is None else backends
            seconds = stored.seconds if seconds is None and isinstance(subject, Scene) else seconds
        names = [each.name for each in declared_backends()] if backends is None else backends
        checked = checked_measures(measures)
        pickled = packed((subject, checked), [subject, *checked.values()])
        question = Question(pickled, seconds, tolerance, tolerances, budget)
        columns, named = columns_of(names), backends is not None
        return Contest(name or own_name, subject, checked, columns, named, question, stored)

    def judge(self, runner: Runner, *, ensembles: bool = True) -> tuple[Inquiry, str | None]:
        """The verdict without a reference, and why it is incomplete if it is."""
        inquiry = Inquiry(runner, self.question, self.columns)
        if not inquiry.live:
            raise _none_ran(inquiry.entries)
        if self.stored is not None:
            inquiry.add_recording(self.stored)
        inquiry.judge(ensembles=ensembles, own_limit=self._shortfall(inquiry) is None)
        shortfall = self._shortfall(inquiry)
        if shortfall is None and not inquiry.compared:
            shortfall = f"only {next(iter(inquiry.live))} ran, and no run with a finer step did"
        return inquiry, shortfall

    def hold(self, runner: Runner, *, reference: bool = False) -> Comparison:
        inquiry, shortfall = self.judge(runner)
        if inquiry.compared:
            inquiry.refer(always=reference)
        runner.finish()
        return comparison_of(inquiry, self.name, shortfall)

    def _shortfall(self, inquiry: Inquiry) -> str | None:
        dimensions = next(iter(inquiry.live.values())).trials[0].recording.dimensions
        able = {each.name for each in declared_backends() if dimensions in each.features}
        problems = []
        for label, entry in inquiry.entries.items():
            if entry.failed is None:
                continue
            kind = entry.failed.kind
            if kind not in ("missing", "unsupported"):
                problems.append(f"{label} {'raised an error' if kind == 'error' else kind}")
            elif kind == "missing" and self.named:
                problems.append(f"{label} is not installed")
            elif self.named or (
                kind == "unsupported" and inquiry.alone and entry.column.backend in able
            ):
                problems.append(f"{label} cannot run the scene")
        return ", ".join(problems) or None


def _none_ran(entries: Mapping[str, Entry]) -> BaseException:
    failures = {name: entry.failed for name, entry in entries.items() if entry.failed}
    kinds = {failure.kind for failure in failures.values()}
    for failure in failures.values():
        if failure.kind == "error" and failure.original is not None:
            return failure.original
    message = "No backend ran the scene." + "".join(
        f"\n  {name}: {failure}" for name, failure in failures.items()
    )
    if kinds <= {"missing", "unsupported"}:
        return (UnsupportedFeatureError if "unsupported" in kinds else BackendUnavailableError)(
            message
        )
    return (InvalidValueError if "error" in kinds else SimulationError)(message)
