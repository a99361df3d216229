"""Verdicts on single numbers: joints' readings and the user's measures."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations
from statistics import median
from typing import NamedTuple

from physplug.compare.findings import Reading, Verdict
from physplug.compare.judgement import MARGIN, Judgement, odd_one_out
from physplug.compare.trial import Trial
from physplug.model.errors import NotFoundError, suggestion
from physplug.model.joints import JointDef
from physplug.recording.frames import distinct_names
from physplug.recording.tracks import identities


class _Slack(NamedTuple):
    """By how much engines may differ: a share of the value, but at least so much."""

    share: float
    least: float


_MEASURE = _Slack(0.05, 0.02)  # a little over a step of 1/60 s, and a few contact slops
_ANGLE = _Slack(0.05, 0.1)
_EFFORT = _Slack(0.1, 0.01)
_SECONDS_TO_SETTLE = 0.25
"""A joint that chaos reaches sooner than this has had only the jolt of the start to read."""
_SECONDS_RUN = "seconds run"
_POSITIONS = {"revolute": "angle", "wheel": "angle", "prismatic": "travel"}

_Samples = Mapping[str, Sequence[float]]


def readings_of(judgement: Judgement, tolerances: Mapping[str, float]) -> list[Reading]:
    readings = [
        _judged(name, samples, time, tolerances.get(name), slack, judgement.excused)
        for name, samples, time, slack in (*_measures(judgement), *_joints(judgement))
    ]
    names = [reading.name for reading in readings]
    for name in tolerances.keys() - {*names, _SECONDS_RUN}:
        raise NotFoundError(f"tolerances: there is no reading {name!r}.{suggestion(name, names)}")
    return readings


def _apart(first: float, second: float) -> float:
    if math.isnan(first) or math.isnan(second):
        return 0.0 if math.isnan(first) and math.isnan(second) else math.inf
    return 0.0 if first == second else abs(first - second)


def _judged(
    name: str,
    samples: _Samples,
    time: float,
    tolerance: float | None,
    slack: _Slack,
    excused: Collection[str],
) -> Reading:
    """`samples` holds each backend's value, followed by those of its reruns."""
    values = {backend: its[0] for backend, its in samples.items()}
    noise = {backend: max(_apart(its[0], each) for each in its) for backend, its in samples.items()}
    if tolerance is None:
        sizes = [abs(value) for value in values.values() if math.isfinite(value)]
        tolerance = max(slack.least, slack.share * median(sizes or [0.0]))
    gaps = {(a, b): _apart(values[a], values[b]) for a, b in combinations(values, 2)}
    usual = median(noise.values())
    real = [
        (a, b)
        for (a, b), gap in gaps.items()
        if gap > max(tolerance, MARGIN * max(noise[a], noise[b], usual))
    ]
    parted = any(gap > tolerance for gap in gaps.values())
    verdict: Verdict = "disagree" if real else "chaotic" if parted else "agree"
    return Reading(
        name=name,
        verdict=verdict,
        values=values,
        time=time,
        noise=max(noise.values()),
        tolerance=tolerance,
        odd_backend=odd_one_out(real, excused),
    )


def _measures(judgement: Judgement) -> Iterator[tuple[str, _Samples, float, _Slack]]:
    trials, end = judgement.trials, float(judgement.times[-1])
    # A stored recording has no measures.
    live = {backend: its for backend, its in trials.items() if its[0].measures}
    for name in dict.fromkeys(name for its in live.values() for name in its[0].measures):
        samples = {
            backend: [trial.measures.get(name, math.nan) for trial in its]
            for backend, its in live.items()
        }
        yield name, samples, end, _MEASURE
    # A function that steps until something happens may stop earlier on one engine.
    durations = {name: [trial.recording.seconds for trial in its] for name, its in trials.items()}
    if len({round(its[0], 9) for its in durations.values()}) > 1:
        yield _SECONDS_RUN, durations, end, _MEASURE


def _joints(judgement: Judgement) -> Iterator[tuple[str, _Samples, float, _Slack]]:
    """Each joint is read at the last moment before chaos reaches its actors."""
    trials = {name: its for name, its in judgement.trials.items() if its[0].joint_positions.size}
    if not trials:
        return
    first = next(iter(trials.values()))[0]
    joints, places = first.recording.scene.joints, judgement.roster.places_of(first.recording)
    lookup = {
        trial: (
            judgement.frames(trial),
            {key: index for index, key in enumerate(identities(trial.recording.scene.joints))},
        )
        for its in trials.values()
        for trial in its
    }

    def read(trial: Trial, array: str, key: tuple[str | None, int], frame: int) -> float:
        frames, columns = lookup[trial]
        if key not in columns:
            return math.nan
        return float(getattr(trial, array)[frames[frame], columns[key]])

    entry: JointDef
    for entry, name, key in zip(
        joints, distinct_names(joints, "joint"), identities(joints), strict=True
    ):
        if (quantity := _POSITIONS.get(entry.joint.type)) is None:
            continue
        ends = [places[end] for end in (entry.first, entry.second) if end is not None]
        frame = judgement.last_predictable_frame([place for place in ends if place >= 0])
        time, seconds = float(judgement.times[frame]), judgement.times[frame] - judgement.times[0]
        if seconds < _SECONDS_TO_SETTLE and frame < len(judgement.times) - 1:
            continue
        travel = _ANGLE._replace(least=judgement.tolerance)
        effort = _EFFORT
        if quantity == "angle":
            # Moving the two actors' weight by the tolerance changes a torque by this much.
            mass = sum(first.bodies[e].mass for e in (entry.first, entry.second) if e is not None)
            weight = mass * math.hypot(*first.recording.scene.gravity)
            effort = effort._replace(least=max(effort.least, weight * judgement.tolerance))
        for label, array, divisor, slack in (
            (
                f"{name}.{quantity}",
                "joint_positions",
                1.0,
                _ANGLE if quantity == "angle" else travel,
            ),
            (f"mean({name}.motor_effort)", "motor_impulses", float(seconds), effort),
        ):
            samples = {
                backend: [read(trial, array, key, frame) / (divisor or 1) for trial in its]
                for backend, its in trials.items()
            }
            # A joint that has gone, or a load that an engine cannot tell, gives no reading.
            samples = {backend: its for backend, its in samples.items() if not math.isnan(its[0])}
            if samples and seconds:
                if array == "joint_positions":
                    # Being a step late is noise too.
                    for backend, its in samples.items():
                        its.append(read(trials[backend][0], array, key, frame - 1))
                yield label, samples, time, slack
