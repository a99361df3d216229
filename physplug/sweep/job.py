"""All that a machine needs for any run of a sweep, and the running of one."""

from __future__ import annotations

import pickle
import shutil
import tempfile
import warnings
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from physplug.execution.pickling import packed
from physplug.execution.subject import Subject, play
from physplug.execution.worker import RunFailed, Worker, parents_folders
from physplug.model.description import Description
from physplug.model.errors import (
    BackendUnavailableError,
    NotFoundError,
    PhysplugWarning,
    file_error,
)
from physplug.model.scene import Scene
from physplug.recording.measures import Gauges, Measure
from physplug.sweep.grid import Point
from physplug.sweep.settings import Settings

_JOB = "job.pickle"


class Job(NamedTuple):
    scene: Scene[Any] | None
    code: bytes
    """The function, if there is no scene, and the measures."""
    files: Mapping[str, bytes]
    """Those that the scene names, under the names that it now has for them."""
    seconds: float | None
    timeout: float | None


class Run(NamedTuple):
    number: int
    backend: str
    point: Point
    seed: int


class Outcome(NamedTuple):
    run: int
    version: str
    status: str
    message: str
    measures: dict[str, float]


def job_of(
    subject: Subject, measures: Mapping[str, Measure], seconds: float | None, timeout: float | None
) -> Job:
    scene, function = (subject, None) if isinstance(subject, Scene) else (None, subject)
    code = packed((function, measures), [function, *measures.values()])
    if scene is None:
        return Job(None, code, {}, seconds, timeout)
    folder, names, files = Path(scene.folder or ""), dict[str, str](), dict[str, bytes]()

    def carried(name: str) -> str:
        path = folder / name
        if name not in names and path.is_file():
            names[name] = f"{len(names)}{path.suffix}"
            try:
                files[names[name]] = path.read_bytes()
            except OSError as error:
                raise file_error(path, error) from None
        return names.get(name, name)

    return Job(_with_files(scene, carried).replace(folder=None), code, files, seconds, timeout)


def _with_files(thing: Any, renamed: Callable[[str], str]) -> Any:
    """A description with every `file` in it renamed. What has none stays the same object."""
    if isinstance(thing, tuple) and thing and isinstance(thing[0], Description):
        new = tuple(_with_files(each, renamed) for each in thing)
        return thing if all(a is b for a, b in zip(new, thing, strict=True)) else new
    if not isinstance(thing, Description):
        return thing
    changes = {}
    for field in thing.__struct_fields__:
        old = getattr(thing, field)
        value = renamed(str(old)) if field == "file" and old else _with_files(old, renamed)
        if value is not old:
            changes[field] = value
    return thing.replace(**changes) if changes else thing


class Runner:
    """Does a job's runs one after another, in a process of their own."""

    def __init__(self, job: Job) -> None:
        self._job, self._worker = job, Worker()
        self._folder = Path(tempfile.mkdtemp(prefix="physplug-sweep-"))
        for name, content in {**job.files, _JOB: pickle.dumps(job._replace(files={}))}.items():
            (self._folder / name).write_bytes(content)

    def run(self, run: Run, *, again: bool = False) -> Outcome:
        version = ""
        try:
            version = self._worker.version(run.backend)
            measures, warned = self._worker.call(self._job.timeout, _run, self._folder, run)
        except RunFailed as failure:
            # The process may have been ended from outside, or harmed by an earlier run.
            if failure.kind == "crashed" and not again:
                return self.run(run, again=True)
            # These would be the fate of every run.
            if failure.kind == "missing":
                raise BackendUnavailableError(failure.reason) from None
            if self._job.scene is not None and isinstance(failure.original, NotFoundError):
                raise failure.original from None
            return Outcome(run.number, version, failure.kind, failure.reason, {})
        return Outcome(run.number, version, "ok", warned, measures)

    def abort(self) -> None:
        self._worker.abort()

    def close(self) -> None:
        self._worker.close()
        shutil.rmtree(self._folder, ignore_errors=True)


@lru_cache(maxsize=1)
def _opened(folder: Path, names: tuple[str, ...]) -> tuple[Job, Settings | None]:
    parents_folders.add(folder)
    job: Job = pickle.loads((folder / _JOB).read_bytes())
    if job.scene is None:
        return job, None
    return job, Settings(job.scene.replace(folder=str(folder)), names)


def _run(folder: Path, run: Run) -> tuple[dict[str, float], str]:
    job, settings = _opened(folder, tuple(run.point))
    # Unpacked for each run, so that none sees what another left in a closure.
    function, measures = pickle.loads(job.code)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default", PhysplugWarning)
        gauges, returned = play(
            settings.applied(run.point) if settings else function,
            run.backend,
            job.seconds,
            lambda world: Gauges(world, measures),
            parameters=run.point,
            seed=run.seed,
        )
        values = gauges.read(returned)
    ours = (str(each.message) for each in caught if issubclass(each.category, PhysplugWarning))
    return values, " ".join(dict.fromkeys(ours))
