"""All that a machine needs for any run of a sweep, and the running of one."""

from __future__ import annotations

import pickle
import shutil
import tempfile
import warnings
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from physplug.execution.pickling import packed
from physplug.execution.subject import Subject, play
from physplug.execution.worker import RunFailed, Worker, parents_folders
from physplug.formats.images import read_image
from physplug.geometry.meshes.forms import triangles_in
from physplug.model.appearance import Image
from physplug.model.errors import (
    BackendUnavailableError,
    NotFoundError,
    PhysplugWarning,
    file_error,
)
from physplug.model.file_names import is_withheld, path_of, with_files
from physplug.model.scene import Scene
from physplug.recording.measures import Gauges, Measure
from physplug.runtime.system import system
from physplug.sweep.grid import Point
from physplug.sweep.inputs import Inputs, watcher
from physplug.sweep.settings import Settings

_JOB = "job.pickle"
_SECONDS_TO_LOAD = 600.0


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
    inputs: Inputs = Inputs()
    """What the function has read that no earlier outcome of its process told of."""


def job_of(
    subject: Subject, measures: Mapping[str, Measure], seconds: float | None, timeout: float | None
) -> Job:
    scene, function = (subject, None) if isinstance(subject, Scene) else (None, subject)
    code = packed((function, measures), [function, *measures.values()])
    if scene is None:
        return Job(None, code, {}, seconds, timeout)
    names, files = dict[str, str](), dict[str, bytes]()
    if any(actor.visuals for actor in scene.actors):
        # Nothing is drawn, and a robot's looks are most of its bytes.
        scene = scene.replace(actors=[actor.replace(visuals=()) for actor in scene.actors])

    def carried(holder: Any) -> str:
        """Only what proves to be a mesh or a picture is sent, and only if it was admitted."""
        name: str = holder.file
        if is_withheld(name):
            return name
        path = path_of(name, scene.folder)
        if name not in names and (content := _content(holder, path, scene.folder)):
            names[name] = f"{len(names)}{path.suffix}"
            files[names[name]] = content
        return names.get(name, name)

    return Job(with_files(scene, carried).replace(folder=None), code, files, seconds, timeout)


def _content(holder: Any, path: Path, folder: str | None) -> bytes | None:
    if isinstance(holder, Image):
        image = read_image(holder.file, folder)
        return image[0] if image else None
    triangles_in(path)
    try:
        return path.read_bytes()
    except OSError as error:
        raise file_error(path, error) from None


class Runner:
    """Does a job's runs one after another, in a process of their own."""

    def __init__(self, job: Job) -> None:
        self._job, self._worker = job, Worker()
        self._loaded: set[str] = set()
        self._folder = Path(tempfile.mkdtemp(prefix="physplug-sweep-"))
        for name, content in {**job.files, _JOB: pickle.dumps(job._replace(files={}))}.items():
            (self._folder / name).write_bytes(content)

    def run(self, run: Run, *, again: bool = False) -> Outcome:
        version = ""
        try:
            version = self._worker.version(run.backend)
            if run.backend not in self._loaded:
                self._worker.call(_SECONDS_TO_LOAD, _load, run.backend)
                self._loaded.add(run.backend)
            measures, warned, inputs = self._worker.call(self._job.timeout, _run, self._folder, run)
        except RunFailed as failure:
            self._loaded.clear()
            # The process may have been ended from outside, or harmed by an earlier run.
            if failure.kind == "crashed" and not again:
                return self.run(run, again=True)
            # These would be the fate of every run.
            if failure.kind == "missing":
                raise BackendUnavailableError(failure.reason) from None
            if self._job.scene is not None and isinstance(failure.original, NotFoundError):
                raise failure.original from None
            return Outcome(run.number, version, failure.kind, failure.reason, {})
        return Outcome(run.number, version, "ok", warned, measures, inputs)

    def abort(self) -> None:
        self._worker.abort()

    def close(self) -> None:
        self._worker.close()
        shutil.rmtree(self._folder, ignore_errors=True)


def _load(backend: str) -> None:
    """Importing this module and the engine into a new process is not charged to a run."""
    system(backend)


@lru_cache(maxsize=1)
def _opened(folder: Path, names: tuple[str, ...]) -> tuple[Job, Settings | None]:
    parents_folders.add(folder)
    job: Job = pickle.loads((folder / _JOB).read_bytes())
    if job.scene is None:
        return job, None
    return job, Settings(job.scene.replace(folder=str(folder)), names)


def _run(folder: Path, run: Run) -> tuple[dict[str, float], str, Inputs]:
    job, settings = _opened(folder, tuple(run.point))
    # Unpacked for each run, so that none sees what another left in a closure.
    function, measures = pickle.loads(job.code)
    with warnings.catch_warnings(record=True) as caught, watcher().watching(ignored=folder):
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
    return values, " ".join(dict.fromkeys(ours)), watcher().news()
