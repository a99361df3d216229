"""A sweep from start to end: what to run, where, and keeping the results."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from itertools import product
from pathlib import Path
from typing import Any

from physplug.discovery.config import configured_backend
from physplug.execution.subject import SubjectLike, backend_names, resolved
from physplug.execution.worker import usable_cores
from physplug.model import checks
from physplug.model.errors import InvalidValueError
from physplug.model.scene import Scene
from physplug.recording.measures import MeasuresLike, checked_measures
from physplug.sweep import cluster, local
from physplug.sweep.grid import Parameters, Point, points_of
from physplug.sweep.identity import digest, named_files
from physplug.sweep.job import Outcome, Run, job_of
from physplug.sweep.journal import Journal
from physplug.sweep.settings import Settings
from physplug.sweep.table import Table, without_nan, writer_for

_BEFORE, _AFTER = ("run", "backend"), ("status", "message", "engine_version")
_SECONDS_BETWEEN_SAVES = 1.0
_POINTS_CHECKED = 100


def sweep(
    scene: SubjectLike,
    parameters: Parameters,
    *,
    measures: MeasuresLike | None = None,
    backends: str | Iterable[str] | None = None,
    seconds: float | None = None,
    samples: int | None = None,
    seed: int = 0,
    output: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    retry: bool = False,
    workers: int | None = None,
    scheduler: Any = None,
    timeout: float | None = 600.0,
    progress: Callable[[int, int], object] | None = None,
) -> Table:
    """Run a scene at every point of a grid or a sample, on each backend, and tabulate `measures`.

    `scene` is a Scene, its path, or a function `(system, **parameters)` that builds a world. Each
    parameter has a list of values, or a `Uniform` from which `samples` are drawn by `seed`.

    With `output`, a `.csv` or `.parquet` file, results are kept as they come, and a second call
    does only what is missing. `retry` also does the runs that failed, and `overwrite` all.

    Runs go to `workers` local processes, or to the Dask `scheduler` at an address. `timeout` is
    in seconds for each run, and `progress(done, total)` is called after each.
    """
    names = backend_names(configured_backend()[0] if backends is None else backends)
    points = points_of(parameters, samples, seed, len(names))
    for name in parameters.keys() & {*_BEFORE, *_AFTER}:
        raise InvalidValueError(f"A parameter cannot be called {name!r}, as a column is already.")
    subject, _ = resolved(scene, parameters)
    if isinstance(subject, Scene):
        _try_out(subject, points)
        measures = measures or ["energy"]
    named_measures = checked_measures(measures)

    if workers is not None and scheduler is not None:
        raise InvalidValueError("Give workers or a scheduler: a cluster has its own workers.")
    workers = usable_cores() if workers is None else checks.integer(workers, "workers", 1, 4096)
    seconds = None if seconds is None else checks.non_negative(seconds, "seconds")
    timeout = None if timeout is None else checks.positive(timeout, "timeout")
    job = job_of(subject, named_measures, seconds, timeout)
    runs = [
        Run(number, backend, point, seed=index)
        for number, ((index, point), backend) in enumerate(product(enumerate(points), names))
    ]

    done: dict[int, Outcome] = {}
    with ExitStack() as stack:
        keep: Callable[[Outcome], object] = lambda outcome: None  # noqa: E731
        if output is not None:
            identity = {
                "scene": digest((job.scene or subject, job.files)),
                "parameters": digest(points),
                "backends": digest(names),
                "measures": digest(named_measures),
                "seconds": digest(seconds),
            }
            writer_for(output)

            named = named_files(named_measures if job.scene else (subject, named_measures, points))
            journal = Journal(Path(output), identity, overwrite, named)
            stack.enter_context(closing(journal))
            done.update(journal.outcomes)
            keeper = _Keeper(journal, output, lambda: _table(runs, done, named_measures))
            keep = keeper.keep
            stack.callback(lambda: keeper.save() if done else None)

        missing = [
            run
            for run in runs
            if run.number not in done or (retry and done[run.number].status != "ok")
        ]
        if progress:
            progress(len(runs) - len(missing), len(runs))
        coming = (
            local.outcomes(job, missing, workers)
            if scheduler is None or not missing
            else cluster.outcomes(job, missing, scheduler)
        )
        for count, outcome in enumerate(stack.enter_context(closing(coming)), 1):
            done[outcome.run] = outcome
            keep(outcome)
            if progress:
                progress(len(runs) - len(missing) + count, len(runs))
    return _table(runs, done, named_measures)


def _try_out(scene: Scene[Any], points: Sequence[Point]) -> None:
    """Refuse a misspelt parameter or an impossible value now, rather than in a thousand rows."""
    settings = Settings(scene, list(points[0]))
    for name in points[0]:
        values: list[Any] = list(dict.fromkeys(point[name] for point in points))
        if len(values) > _POINTS_CHECKED and all(type(each) in (int, float) for each in values):
            values = [min(values), max(values)]
        for value in values[:_POINTS_CHECKED]:
            settings.applied({name: value})


class _Keeper:
    """Journals each result at once, and writes the table anew as often as is cheap."""

    def __init__(
        self, journal: Journal, path: str | os.PathLike[str], table: Callable[[], Table]
    ) -> None:
        self._journal, self._path, self._table = journal, path, table
        self._next_save = 0.0

    def keep(self, outcome: Outcome) -> None:
        self._journal.add(outcome)
        if time.monotonic() >= self._next_save:
            self.save()

    def save(self) -> None:
        start = time.monotonic()
        self._table().save(self._path)
        now = time.monotonic()
        self._next_save = now + max(_SECONDS_BETWEEN_SAVES, 20 * (now - start))


def _table(runs: Sequence[Run], done: Mapping[int, Outcome], measures: Iterable[str]) -> Table:
    finished = [(run, done[run.number]) for run in runs if run.number in done]
    fixed = [*_BEFORE, *runs[0].point]
    names = dict.fromkeys([*measures, *(name for _, each in finished for name in each.measures)])
    # An actor's position may well be both a parameter and a measure.
    headings = [f"final({name})" if name in (*fixed, *_AFTER) else name for name in names]
    columns = [*fixed, *headings, *_AFTER]
    cells = (
        (
            *(run.number, run.backend, *run.point.values()),
            *(without_nan(outcome.measures.get(name)) for name in names),
            *(outcome.status, outcome.message, outcome.version),
        )
        for run, outcome in finished
    )
    return Table(columns, [dict(zip(columns, row, strict=True)) for row in cells])
