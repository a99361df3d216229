"""An assertion that engines agree."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from physplug.compare import Comparison
from physplug.compare.contest import Contest, runner_for
from physplug.execution.subject import SubjectLike
from physplug.model.errors import warn
from physplug.recording.measures import MeasuresLike
from physplug.testing import selection


def assert_backends_agree(
    scene: SubjectLike,
    backends: str | Iterable[str] | None = None,
    *,
    seconds: float | None = None,
    tolerance: float | None = None,
    measures: MeasuresLike | None = None,
    tolerances: Mapping[str, float] | None = None,
    allow_chaos: bool = True,
    timeout: float | None = 120.0,
    budget: float | None = None,
) -> Comparison:
    """Compare a scene across backends, by default those of this run of pytest, as `compare` does.

    It fails with the summary if the verdict is `disagree` or `inconclusive`. A backend that is
    missing or lacks a feature is passed over, unless `backends` or `--backend` names it; a missing
    one also fails if the project requires it.
    """
    __tracebackhide__ = True
    chosen = selection.running[-1]
    columns = chosen.names() if backends is None else backends
    contest = Contest.of(scene, columns, seconds, tolerance, measures, tolerances, budget=budget)
    with runner_for(timeout, None) as runner:
        comparison = contest._replace(named=backends is not None).hold(runner)
    dimensions = next(iter(comparison.recordings.values())).dimensions
    chosen.used.update((each.backend, dimensions) for each in comparison.recordings.values())
    for name, failure in comparison.failures.items():
        if failure.kind == "unsupported":
            excused = name not in chosen.chosen or name not in chosen.names(dimensions)
        else:
            excused = failure.kind == "missing" and not chosen.requires(name)
        if backends is not None or not excused:
            raise AssertionError(f"{name} did not run ({failure.kind}).\n{comparison}")
    if comparison.verdict not in ("agree", "chaotic" if allow_chaos else "agree"):
        raise AssertionError(str(comparison))
    if len(comparison.engines) == 1:
        warn(comparison.headline)
    return comparison
