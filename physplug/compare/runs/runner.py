"""The processes in which a comparison's runs take place, and the runs that they have made."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Self, TypeVar

from physplug.compare.runs.columns import Column, Settings
from physplug.compare.runs.trial import Run, Trial, run_trial
from physplug.execution.worker import RunFailed, Worker, usable_cores

_Result = TypeVar("_Result")


@dataclass(eq=False)
class Entry:
    """What one column has come back with. With no trials, `failed` says why."""

    column: Column
    version: str = ""
    trials: list[Trial] = field(default_factory=list)
    """The run as it was asked for, and then the nudged ones."""
    rungs: list[tuple[Settings, Trial]] = field(default_factory=list)
    """The runs at ever finer steps."""
    resampled: tuple[Trial, Trial] | None = None
    """Of a ladder of substeps: a rung, and the like run that looks at the world more often."""
    runs: int = 0
    allowance: float = 0.0
    """The processor time that is left of its budget."""
    warnings: list[str] = field(default_factory=list)
    failed: RunFailed | None = None


class Runner:
    """Keeps a process for each column, which serves any number of scenes."""

    def __init__(
        self, timeout: float | None = None, progress: Callable[[int, int], object] | None = None
    ) -> None:
        self._timeout, self._progress = timeout, progress
        self._workers: dict[str, Worker] = {}
        self._pool = ThreadPoolExecutor(usable_cores())
        self._lock = threading.Lock()
        self._done = self._total = 0
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *ending: object) -> None:
        with self._lock:
            self._closed = True
        for worker in self._workers.values():
            worker.abort()
        self._pool.shutdown(cancel_futures=True)
        for worker in self._workers.values():
            worker.close()

    def each(
        self, work: Callable[[Entry], _Result], entries: Iterable[Entry], runs: int = 1
    ) -> list[_Result]:
        """Do some work for each entry, side by side. It is expected to take `runs` for each."""
        entries = list(entries)
        if entries:
            self._report(0, runs * len(entries))
        return list(self._pool.map(work, entries))

    def run(self, pickled: bytes, entry: Entry, run: Run, length: float = 1.0) -> Trial:
        """`length` is how many times as long as a plain run it may take."""
        column = entry.column
        with self._lock:
            if self._closed:
                raise RunFailed("crashed", "It was stopped.")
            worker = self._workers.setdefault(column.label, Worker())
        try:
            entry.version = worker.version(column.backend)
            run = run._replace(settings={**column.settings, **run.settings})
            limit = self._timeout and self._timeout * length
            return worker.call(limit, run_trial, pickled, column.backend, run)
        finally:
            entry.runs += 1
            self._report(1, 0)

    def finish(self) -> None:
        if self._progress:
            self._progress(self._done, self._done)

    def _report(self, done: int, planned: int) -> None:
        with self._lock:
            self._done += done
            self._total = max(self._total, self._done + (planned or 1))
            counts = self._done, self._total
        if self._progress and done:
            self._progress(*counts)
