"""Running cases on a backend, and judging them by its declaration."""

import math
import traceback
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal, TypeAlias

import physplug as pp
from physplug.driver.backend import Backend
from physplug.model.errors import suggestion
from physplug.model.scene import BackendOption
from physplug.testing.conformance.case import Case
from physplug.testing.conformance.entrant import Entrant
from physplug.testing.conformance.experiments import CASES
from physplug.testing.conformance.hard import HARD_CASES
from physplug.testing.conformance.rig import Reading, Rig

Status: TypeAlias = Literal["passed", "differs", "approximate", "missed", "skipped", "failed"]


@dataclass(frozen=True)
class Result:
    """How a backend did in a case. `error` is that of the worst reading, if it got to the end.

    Past the tolerance it `differs` if within what the backend documents, and is `approximate` if
    within the bound of a feature declared so. It is `skipped` only for an undeclared feature.
    A graded case past its tolerance is `missed`, which is no failure.
    """

    backend: str
    """The backend's name, with any settings after it."""
    case: Case
    """The case that was run."""
    status: Status
    """How it went."""
    error: float | None = None
    """That of the worst reading."""
    note: str = ""
    """Why it did not simply pass."""
    readings: tuple[Reading, ...] = ()
    """All that was measured."""

    @property
    def ok(self) -> bool:
        """Whether it did not fail."""
        return self.status != "failed"


def cases(*patterns: str, dimensions: int | None = None, hard: bool = False) -> list[Case]:
    """The cases that match a pattern, or all. A pattern is a name, a feature or a glob.

    With `hard` they are the graded scenes, which no backend has to get right.
    """
    if dimensions not in (None, 2, 3):
        raise pp.InvalidValueError(f"dimensions must be 2 or 3, not {dimensions!r}.")
    pool = [
        each for each in (HARD_CASES if hard else CASES) if dimensions in (None, each.dimensions)
    ]
    pool.sort(key=lambda each: each.dimensions)
    for pattern in patterns:
        if not any(_matches(each, pattern) for each in pool):
            hint = suggestion(pattern, (each.name for each in pool))
            raise pp.InvalidValueError(f"No conformance case matches {pattern!r}.{hint}")
    return [each for each in pool if not patterns or any(_matches(each, p) for p in patterns)]


def _matches(case: Case, pattern: str) -> bool:
    return pattern in case.needs or fnmatchcase(case.name, pattern)


def run(
    backend: str | Backend,
    selection: Iterable[Case] | None = None,
    settings: Mapping[str, BackendOption] | None = None,
) -> list[Result]:
    """Run some cases, or all, on a backend. Those of dimensions that it lacks are left out.

    `settings` are the backend's options, `substeps` and `iterations`. A name may carry them too,
    as in `box2d:substeps=8` or `mujoco:stock`.
    """
    return list(results(backend, cases() if selection is None else selection, settings))


def results(
    backend: str | Backend,
    selection: Iterable[Case],
    settings: Mapping[str, BackendOption] | None = None,
) -> Iterator[Result]:
    entrant = Entrant(backend, settings or {})
    names = [each.name for each in CASES]
    for name in entrant.backend.differences.keys() - names:
        raise pp.InvalidValueError(
            f"{entrant.backend.name} documents a difference in {name!r}, which is no conformance "
            f"case.{suggestion(name, names)}"
        )
    for case in selection:
        if case.dimensions in entrant.backend.features:
            yield _result(entrant, case)


def _result(entrant: Entrant, case: Case) -> Result:
    backend, name = entrant.backend, entrant.label
    lacking = [need for need in case.needs if not backend.supports(need, case.dimensions)]
    if lacking:
        return Result(name, case, "skipped", note=f"needs {', '.join(lacking)}")
    rig = Rig(entrant.system, case.dimensions, entrant.world_options)
    try:
        with warnings.catch_warnings(action="ignore", category=pp.PhysplugWarning):
            case.experiment(rig)
    except Exception as error:
        if case.graded and isinstance(error, pp.UnsupportedFeatureError):
            return Result(name, case, "skipped", note=str(error))
        if case.graded and isinstance(error, pp.SimulationError):
            return Result(name, case, "missed", math.inf, str(error), tuple(rig.readings))
        place = traceback.extract_tb(error.__traceback__)[-1]
        note = f"{type(error).__name__}: {error} ({place.filename}:{place.lineno})"
        return Result(name, case, "failed", None, note, tuple(rig.readings))
    if not rig.readings:
        return Result(name, case, "failed", note="nothing was measured")
    worst = max(rig.readings, key=lambda reading: reading.error)
    status, note = _verdict(backend, case, worst)
    return Result(name, case, status, worst.error, note, tuple(rig.readings))


def _verdict(backend: Backend, case: Case, worst: Reading) -> tuple[Status, str]:
    if worst.error <= case.tolerance:
        return "passed", ""
    if case.graded:
        return "missed", str(worst)
    allowed, cause = backend.differences.get(case.name, (0.0, ""))
    # A size without an end holds nothing. So none excuses a plain no, whose error is infinite.
    if cause and worst.error <= allowed < math.inf:
        return "differs", cause
    note = str(worst)
    for need in case.needs:
        support = backend.support(need, case.dimensions)
        if support.level != "approximate":
            continue
        if support.bound is None:
            note += f"; {need} is declared approximate, but without a bound"
        elif worst.error <= support.bound:
            return "approximate", support.note
        else:
            note += f"; that is beyond the bound of {need}, {100 * support.bound:g}%"
    return "failed", note
