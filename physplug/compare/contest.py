"""Running a scene on several engines, and putting the findings together."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from physplug.compare.comparison import Comparison
from physplug.compare.findings import SEVERITY, EngineReport, Failure
from physplug.compare.judgement import Judgement
from physplug.compare.readings import readings_of
from physplug.compare.stored import stored_run, trial_of
from physplug.compare.trial import DEFAULT_TOLERANCE, PLAIN, RERUNS, Trial, run_trial
from physplug.discovery.registry import declared_backends
from physplug.execution.pickling import packed
from physplug.execution.subject import SubjectLike, backend_names, resolved
from physplug.execution.worker import RunFailed, Worker, usable_cores
from physplug.model import checks
from physplug.model.errors import (
    BackendUnavailableError,
    InvalidValueError,
    SimulationError,
    UnsupportedFeatureError,
)
from physplug.model.scene import Scene
from physplug.recording.frames import ARRAYS, Indices
from physplug.recording.measures import MeasuresLike, checked_measures
from physplug.recording.recording import Recording

_RECORDED = "recorded"


@dataclass
class _Entry:
    """What one backend came back with. With no trials, `failed` says why."""

    version: str = ""
    trials: list[Trial] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failed: RunFailed | None = None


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
) -> Comparison:
    """Run a scene on several backends, by default all, and judge whether they agree.

    `scene` is a Scene, its path, or a function that takes a system and builds a world. It runs
    for `seconds`: by default 5, or for as long as the function itself steps it. A recording, or
    its path, is run again on its own backend and compared with that.

    `tolerance` is the distance that does not matter, by default 5 cm. `measures` are further
    numbers to compare, and `tolerances` gives any of them a tolerance of its own. `against` is
    an earlier recording, which takes part as one more engine. `timeout` is in seconds for each
    run, and `progress(done, total)` is called after each.
    """
    subject, stored, name = stored_run(scene, against)
    subject, own_name = resolved(subject)
    seconds = None if seconds is None else checks.non_negative(seconds, "seconds")
    tolerance = None if tolerance is None else checks.positive(tolerance, "tolerance")
    timeout = None if timeout is None else checks.positive(timeout, "timeout")
    tolerances = {
        reading: checks.non_negative(value, f"the tolerance of {reading!r}")
        for reading, value in (tolerances or {}).items()
    }
    if stored is not None:
        backends = [stored.backend] if backends is None else backends
        seconds = stored.seconds if seconds is None and isinstance(subject, Scene) else seconds
    names = [each.name for each in declared_backends()] if backends is None else backends
    named_measures = checked_measures(measures)
    pickled = packed((subject, named_measures), [subject, *named_measures.values()])

    entries = _run_all(pickled, backend_names(names), seconds, tolerance, timeout, progress)
    if all(entry.failed for entry in entries.values()):
        raise _none_ran(entries)
    if stored is not None:
        live = next(entry.trials[0] for entry in entries.values() if entry.trials)
        entries = {_RECORDED: _Entry(stored.backend, [trial_of(stored, live)]), **entries}
    return _judged(name or own_name, entries, tolerance, tolerances)


def _run_all(
    pickled: bytes,
    backends: Sequence[str],
    seconds: float | None,
    tolerance: float | None,
    timeout: float | None,
    progress: Callable[[int, int], object] | None,
) -> dict[str, _Entry]:
    workers = {backend: Worker() for backend in backends}
    variations = (PLAIN, *RERUNS)
    done = dict.fromkeys(backends, 0)

    def advance(backend: str, runs: int) -> None:
        done[backend] = runs
        if progress:
            progress(sum(done.values()), len(variations) * len(backends))

    def run(backend: str) -> _Entry:
        entry, worker = _Entry(), workers[backend]
        for variation in variations:
            try:
                entry.version = worker.version(backend)
                limit = timeout and timeout * variation.refinement
                arguments = pickled, backend, variation, seconds, tolerance
                entry.trials.append(worker.call(limit, run_trial, *arguments))
            except RunFailed as failure:
                if variation == PLAIN:
                    entry.failed = failure
                    break
                entry.warnings.append(f"A rerun failed, so its noise may be understated. {failure}")
            advance(backend, done[backend] + 1)
        worker.close()
        advance(backend, len(variations))
        return entry

    pool = ThreadPoolExecutor(usable_cores())
    try:
        return dict(zip(backends, pool.map(run, backends), strict=True))
    finally:
        for worker in workers.values():
            worker.abort()
        pool.shutdown(cancel_futures=True)


def _none_ran(entries: Mapping[str, _Entry]) -> BaseException:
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


def _judged(
    name: str,
    entries: Mapping[str, _Entry],
    tolerance: float | None,
    tolerances: Mapping[str, float],
) -> Comparison:
    trials = {backend: entry.trials for backend, entry in entries.items() if entry.trials}
    meter = next(iter(trials.values()))[0].recording.scene.units_per_meter
    judgement = Judgement(trials, tolerance or DEFAULT_TOLERANCE * meter)
    actors, readings = judgement.actors(), readings_of(judgement, tolerances)
    asked = {measure for its in trials.values() for measure in its[0].measures}
    verdicts = [each.verdict for each in actors]
    # Noise in a reading that nobody asked for does not make calm motion chaotic.
    verdicts += [
        each.verdict for each in readings if each.name in asked or each.verdict == "disagree"
    ]
    on_actors = {each.odd_backend for each in actors} - {None}
    on_readings = {each.odd_backend for each in readings} - {None}
    excused = judgement.excused
    odd = on_actors - excused or on_readings - excused or on_actors or on_readings
    odd_backend = odd.pop() if len(odd) == 1 else None
    divergences = [each.divergence for each in actors if each.divergence]
    divergence, noise, divergence_actors = judgement.worst_over_time()
    return Comparison(
        name=name,
        verdict=max(verdicts, key=SEVERITY.__getitem__, default="agree"),
        tolerance=judgement.tolerance,
        odd_backend=odd_backend,
        first_divergence=min(
            divergences, key=lambda each: (not each.real, each.time), default=None
        ),
        actors=actors,
        readings=readings,
        engines={backend: _report(backend, entries[backend], judgement) for backend in trials},
        failures={
            backend: Failure(backend=backend, kind=entry.failed.kind, reason=entry.failed.reason)
            for backend, entry in entries.items()
            if entry.failed
        },
        times=judgement.times,
        divergence=divergence,
        noise=noise,
        divergence_actors=divergence_actors,
    )


def _report(backend: str, entry: _Entry, judgement: Judgement) -> EngineReport:
    run = entry.trials[0]
    frames = judgement.frames(run)
    # The first rerun has the same step, and no listeners to slow it.
    timed = entry.trials[1] if len(entry.trials) > 1 and not entry.warnings else run
    noise = judgement.noise[backend].max(axis=1, initial=0.0)
    return EngineReport(
        backend=backend,
        version=entry.version,
        energy_drift=float(run.energy[-1] - run.energy[0]),
        deepest_overlap=run.deepest_overlap,
        worst_joint_error=run.worst_joint_error,
        step_seconds=timed.step_seconds,
        warnings=list(
            dict.fromkeys([*run.warnings, *entry.warnings, *_instability(backend, judgement)])
        ),
        approximated=run.approximated,
        recording=_thinned(run.recording, frames),
        energy=run.energy[frames],
        divergence=judgement.from_the_others(backend),
        noise=np.maximum.accumulate(noise),
    )


def _instability(backend: str, judgement: Judgement) -> Iterator[str]:
    """An unstable engine is too noisy for any difference to count, but its energy tells."""
    runs = {name: its[0] for name, its in judgement.trials.items()}
    energies = {name: run.energy[judgement.frames(run)] for name, run in runs.items()}
    own, run = energies.pop(backend), runs[backend]
    if not energies:
        return
    others = np.array(list(energies.values()))
    gained = own - np.maximum.accumulate(others.max(axis=0))
    scene, mass = run.recording.scene, sum(body.mass for body in run.bodies)
    # What it takes to lift everything by the tolerance, or without gravity a tenth of the energy.
    lift = mass * np.linalg.norm(scene.gravity) * judgement.tolerance / scene.units_per_meter**2
    if gained.max() > np.ptp(others) + (lift or 0.1 * np.abs(others).max() + 1e-6):
        yield (
            f"It may be unstable here: at {judgement.times[gained.argmax()]:.2f} s it has "
            f"{gained.max():,.4g} J more than any other engine has had. Try more substeps."
        )


def _thinned(recording: Recording, frames: Indices) -> Recording:
    arrays = {array: getattr(recording, array)[frames] for array in ("times", *ARRAYS)}
    return replace(recording, **arrays)
