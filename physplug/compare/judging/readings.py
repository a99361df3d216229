"""Verdicts on single numbers: joints' readings and the user's measures."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import combinations
from statistics import median
from typing import NamedTuple

from physplug.compare.findings import Reading, Verdict
from physplug.compare.judging.judgement import MARGIN, Judgement, odd_first, odd_one_out
from physplug.compare.runs.trial import Trial
from physplug.model.errors import NotFoundError, suggestion
from physplug.recording.frames import Indices, distinct_names
from physplug.recording.tracks import identities


class _Slack(NamedTuple):
    """By how much engines may differ: a share of the value, but at least so much."""

    share: float
    least: float


_MEASURE = _Slack(0.04, 0.02)  # a little over a step of 1/60 s, and a few contact slops
_ANGLE = _Slack(0.02, 0.1)
_EFFORT = _Slack(0.04, 0.0)
_SECONDS_TO_SETTLE = 0.25
"""A joint that chaos reaches sooner than this has had only the jolt of the start to read."""
_SECONDS_RUN = "seconds run"
_POSITIONS = {"revolute": "angle", "wheel": "angle", "prismatic": "travel"}
_PLACE = re.compile(r"(?:\w+\()?(.+?)\.position(?:\.[xyz])?\)?")


class Probe(NamedTuple):
    """How one number is read from any run."""

    name: str
    read: Callable[[Trial], float]
    frame: int
    slack: _Slack
    asked: bool = False
    """A measure of the user's, for which NaN is a value. Of the others it means no reading."""


class Readings:
    def __init__(self, judgement: Judgement, tolerances: Mapping[str, float]) -> None:
        self._judgement, self._tolerances = judgement, tolerances
        self.probes: list[Probe] = []
        self.verdicts: list[Reading] = []
        for probe in (*_measures(judgement), *_joints(judgement)):
            if samples := self.samples(probe):
                self.probes.append(probe)
                self.verdicts.append(self._judged(probe, samples))
        names = [probe.name for probe in self.probes]
        for name in tolerances.keys() - {*names, _SECONDS_RUN, *_joint_readings(judgement)}:
            near = suggestion(name, names)
            raise NotFoundError(f"tolerances: there is no reading {name!r}.{near}")

    def samples(self, probe: Probe) -> dict[str, list[float]]:
        """Each column's value, followed by those of its nudged runs."""
        return {
            name: [probe.read(trial) for trial in its]
            for name, its in self._judgement.trials.items()
            # A stored recording has no measures.
            if (its[0].measures if probe.asked else not math.isnan(probe.read(its[0])))
        }

    def _judged(self, probe: Probe, samples: Mapping[str, Sequence[float]]) -> Reading:
        values = {name: its[0] for name, its in samples.items()}
        noise = {name: max(apart(its[0], each) for each in its) for name, its in samples.items()}
        sizes = [abs(value) for value in values.values() if math.isfinite(value)]
        tolerance = self._tolerances.get(
            probe.name, max(probe.slack.least, probe.slack.share * median(sizes or [0.0]))
        )
        gaps = {(a, b): apart(values[a], values[b]) for a, b in combinations(values, 2)}
        usual = median(noise.values())
        real = [
            (a, b)
            for (a, b), gap in gaps.items()
            if gap > max(tolerance, MARGIN * max(noise[a], noise[b], usual))
        ]
        parted = any(gap > tolerance for gap in gaps.values())
        verdict: Verdict = "disagree" if real else "chaotic" if parted else "agree"
        odd = odd_one_out(real, self._judgement.excused)
        widest = max(real or gaps, key=gaps.__getitem__, default=None)
        return Reading(
            name=probe.name,
            verdict=verdict,
            values=values,
            time=float(self._judgement.times[probe.frame]),
            noise=max(noise.values()),
            tolerance=tolerance,
            odd_backend=odd,
            backends=widest and odd_first(widest, odd),
            difference=gaps[widest] if widest else 0.0,
        )


def apart(first: float, second: float) -> float:
    if math.isnan(first) or math.isnan(second):
        return 0.0 if math.isnan(first) and math.isnan(second) else math.inf
    return 0.0 if first == second else abs(first - second)


def _measures(judgement: Judgement) -> Iterator[Probe]:
    runs, end = [its[0] for its in judgement.trials.values()], len(judgement.times) - 1
    actors = judgement.roster.names

    def measure(name: str, trial: Trial) -> float:
        return trial.measures.get(name, math.nan)

    for name in dict.fromkeys(name for run in runs for name in run.measures):
        slack = _MEASURE
        if (place := _PLACE.fullmatch(name)) and place[1] in actors:
            # Where an actor is counts as it does for the actor, wherever the origin lies.
            slack = _Slack(0.0, float(judgement.yardstick.allowed[-1, actors.index(place[1])]))
        yield Probe(name, partial(measure, name), end, slack, asked=True)
    # A function that steps until something happens may stop earlier on one engine.
    durations = [run.recording.seconds for run in runs]
    if any(run.driven for run in runs) and max(durations) - min(durations) > 1e-9:
        yield Probe(_SECONDS_RUN, lambda trial: trial.recording.seconds, end, _MEASURE)


def _first_jointed(judgement: Judgement) -> Trial | None:
    return next((its[0] for its in judgement.trials.values() if its[0].joint_positions.size), None)


def _joint_readings(judgement: Judgement) -> Iterator[str]:
    """Their names, with those that chaos has left out."""
    run = _first_jointed(judgement)
    joints = run.recording.scene.joints if run else ()
    for entry, name in zip(joints, distinct_names(joints, "joint"), strict=True):
        if quantity := _POSITIONS.get(entry.joint.type):
            yield from (f"{name}.{quantity}", f"mean({name}.motor_effort)")


def _joints(judgement: Judgement) -> Iterator[Probe]:
    """Each joint is read at the last moment before chaos reaches its actors."""
    if (first := _first_jointed(judgement)) is None:
        return
    yardstick, times, scene = judgement.yardstick, judgement.times, first.recording.scene
    places = judgement.roster.places_of(first.recording)

    @cache
    def lookup(trial: Trial) -> tuple[Indices, dict[tuple[str | None, int], int]]:
        keys = identities(trial.recording.scene.joints) if trial.joint_positions.size else []
        return yardstick.frames(trial), {key: index for index, key in enumerate(keys)}

    def read(array: str, key: tuple[str | None, int], frame: int, by: float, run: Trial) -> float:
        frames, columns = lookup(run)
        if key not in columns or run.ticks[-1] < yardstick.ticks[frame]:
            return math.nan
        return float(getattr(run, array)[frames[frame], columns[key]]) / by

    for entry, name, key in zip(
        scene.joints, distinct_names(scene.joints, "joint"), identities(scene.joints), strict=True
    ):
        ends = [end for end in (entry.first, entry.second) if end is not None]
        if (quantity := _POSITIONS.get(entry.joint.type)) is None:
            continue
        moving = [places[end] for end in ends if places[end] >= 0]
        frame = judgement.last_predictable_frame(moving)
        seconds = float(times[frame] - times[0])
        if not moving or not seconds or (seconds < _SECONDS_TO_SETTLE and frame < len(times) - 1):
            continue
        tolerance = float(yardstick.allowed[frame, moving].max())
        position = partial(read, "joint_positions", key, frame, 1.0)
        late = 2 * abs(position(first) - read("joint_positions", key, frame - 1, 1.0, first))
        least = _ANGLE.least if quantity == "angle" else tolerance
        slack = _ANGLE._replace(least=max(least, late))
        yield Probe(f"{name}.{quantity}", position, frame, slack)

        # What moves the two actors' weight, or over this time their mass, by the tolerance.
        mass = sum(first.bodies[end].mass for end in ends)
        force = mass * (math.hypot(*scene.gravity) + tolerance / seconds**2)
        least = force * (tolerance if quantity == "angle" else 0.01)
        effort = partial(read, "motor_impulses", key, frame, seconds)
        yield Probe(f"mean({name}.motor_effort)", effort, frame, _EFFORT._replace(least=least))
