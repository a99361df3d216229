"""An assertion that engines agree."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from physplug.compare import Comparison, compare
from physplug.execution.subject import SubjectLike, backend_names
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
) -> Comparison:
    """Compare a scene across backends, by default those of this run of pytest, as `compare` does.

    It fails with the summary if they disagree, or if one crashes, hangs, blows up or raises. A
    backend that is missing or lacks a feature is passed over, unless `backends` names it; a
    missing one also fails if the project requires it.
    """
    __tracebackhide__ = True
    chosen = selection.running[-1]
    named = [] if backends is None else backend_names(backends)
    comparison = compare(
        scene,
        named or chosen.names(),
        seconds=seconds,
        tolerance=tolerance,
        measures=measures,
        tolerances=tolerances,
        timeout=timeout,
    )
    if comparison.verdict == "disagree" or (comparison.verdict == "chaotic" and not allow_chaos):
        raise AssertionError(str(comparison))
    for name, failure in comparison.failures.items():
        excused = failure.kind == "unsupported" or (
            failure.kind == "missing" and not chosen.requires(name)
        )
        if name in named or not excused:
            raise AssertionError(f"{name} did not run ({failure.kind}).\n{comparison}")
    if len(comparison.engines) == 1:
        warn(comparison.headline)
    return comparison
