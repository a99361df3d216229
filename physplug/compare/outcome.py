"""Putting together what an inquiry has found."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from physplug.compare.comparison import Comparison
from physplug.compare.findings import EngineReport, Failure, Reading, Reference
from physplug.compare.inquiry import REFINED, Inquiry
from physplug.compare.judging.judgement import Judgement
from physplug.compare.runs.runner import Entry
from physplug.recording.frames import ARRAYS, Indices
from physplug.recording.recording import Recording


def comparison_of(inquiry: Inquiry, name: str, inconclusive: str | None) -> Comparison:
    judgement, actors, readings = inquiry.judgement, inquiry.actors, list(_readings(inquiry))
    odd: set[str | None] = set()
    kinds: list[set[str | None]] = [
        {each.odd_backend for each in found} - {None}
        for found in (actors, readings, inquiry.distributions)
    ]
    for candidates in (*(kind - judgement.excused for kind in kinds), *kinds):
        odd = odd or candidates
    divergences = [each.divergence for each in actors if each.divergence]
    divergence, noise, divergence_actors = judgement.worst_over_time()
    verdict, given = inquiry.verdict, judgement.yardstick.given
    return Comparison(
        name=name,
        verdict="inconclusive" if inconclusive and verdict != "disagree" else verdict,
        inconclusive=inconclusive,
        tolerance=given or (actors[0].tolerance if actors else 0.0),
        tolerance_given=given is not None,
        odd_backend=odd.pop() if len(odd) == 1 else None,
        first_divergence=min(
            divergences, key=lambda each: (not each.real, each.time), default=None
        ),
        actors=actors,
        readings=readings,
        distributions=inquiry.distributions,
        reference=_reference(inquiry),
        no_reference=inquiry.no_reference,
        engines={
            label: _report(entry, inquiry)
            for label, entry in inquiry.entries.items()
            if entry.trials
        },
        failures={
            label: Failure(backend=label, kind=entry.failed.kind, reason=entry.failed.reason)
            for label, entry in inquiry.entries.items()
            if entry.failed and not entry.trials
        },
        times=judgement.times,
        divergence=divergence,
        noise=noise,
        divergence_actors=divergence_actors,
    )


def _reference(inquiry: Inquiry) -> Reference | None:
    if (reference := inquiry.reference) is None:
        return None
    times = reference.recording.times
    frames = np.searchsorted(times, inquiry.judgement.times - 1e-9)
    return replace(reference, recording=_thinned(reference.recording, frames[frames < len(times)]))


def _readings(inquiry: Inquiry) -> Iterator[Reading]:
    meeting = inquiry.meeting if inquiry.reference else None
    for index, reading in enumerate(inquiry.readings.verdicts):
        value, uncertainty = (meeting and meeting.value(index)) or (None, None)
        values = {label: each for label, each in reading.values.items() if label != REFINED}
        yield replace(reading, values=values, reference=value, uncertainty=uncertainty)


def _report(entry: Entry, inquiry: Inquiry) -> EngineReport:
    judgement, label, run = inquiry.judgement, entry.column.label, entry.trials[0]
    frames = judgement.yardstick.frames(run)
    # The first nudged run has the same step, and no listeners to slow it.
    timed = entry.trials[min(1, len(entry.trials) - 1)]
    noise = judgement.noise[label].max(axis=1, initial=0.0)
    warnings: Sequence[str] = [*run.warnings, *entry.warnings, *_instability(label, judgement)]
    return EngineReport(
        backend=label,
        version=entry.version,
        energy_drift=float(run.energy[-1] - run.energy[0]),
        deepest_overlap=run.deepest_overlap,
        worst_joint_error=run.worst_joint_error,
        step_seconds=timed.step_seconds,
        warnings=list(dict.fromkeys(warnings)),
        approximated=run.approximated,
        accuracy=inquiry.accuracies.get(label),
        runs=entry.runs,
        recording=_thinned(run.recording, frames),
        energy=run.energy[frames],
        divergence=judgement.from_the_others(label),
        noise=np.maximum.accumulate(noise),
    )


def _instability(backend: str, judgement: Judgement) -> Iterator[str]:
    """An unstable engine may be too noisy for any difference to count, but its energy tells."""
    runs = {name: its[0] for name, its in judgement.trials.items() if name != REFINED}
    energies = {name: run.energy[judgement.yardstick.frames(run)] for name, run in runs.items()}
    own, run = energies.pop(backend), runs[backend]
    if not energies:
        return
    others = np.array(list(energies.values()))
    gained = own - np.maximum.accumulate(others.max(axis=0))
    scene, mass = run.recording.scene, sum(body.mass for body in run.bodies)
    # What it takes to lift everything by the tolerance, or without gravity a tenth of the energy.
    tolerance = judgement.yardstick.allowed.max(initial=0.0)
    lift = mass * np.linalg.norm(scene.gravity) * tolerance / scene.units_per_meter**2
    if gained.max() > np.ptp(others) + (lift or 0.1 * np.abs(others).max() + 1e-6):
        yield (
            f"It may be unstable here: at {judgement.times[gained.argmax()]:.2f} s it has "
            f"{gained.max():,.4g} J more than any other engine has had. Try more substeps."
        )


def _thinned(recording: Recording, frames: Indices) -> Recording:
    arrays = {array: getattr(recording, array)[frames] for array in ("times", *ARRAYS)}
    return replace(recording, **arrays)
