"""Times engines on one scene, in turns, so that a busy machine slows them all alike."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from physplug.bench import quality, scenes
from physplug.bench.cues import Cue
from physplug.bench.depth import depth
from physplug.bench.quality import Poses
from physplug.bench.runner import Runner
from physplug.model.errors import SimulationError
from physplug.model.scene import Scene

_STEPS_A_TURN = 25

Measure = Callable[[Scene, Poses], float]


class Benchmark(NamedTuple):
    build: Callable[[], Scene]
    steps: int
    measures: tuple[Measure, ...]
    ruin: float = math.inf
    """An engine stops once a measure passes this: a wreck can take pymunk seconds a step."""
    cue: Callable[[int], Cue | None] | None = None
    """What is done before each step. It is not timed."""


BOX2D_BENCHMARKS = {
    "compounds": Benchmark(scenes.compounds, 500, (depth,)),
    "joint_grid": Benchmark(scenes.joint_grid, 500, (quality.joint_gap,), ruin=5.0),
    "junkyard": Benchmark(scenes.junkyard, 800, (depth,), cue=scenes.junkyard_cue),
    "large_pyramid": Benchmark(scenes.large_pyramid, 500, (quality.sag,)),
    "many_pyramids": Benchmark(scenes.many_pyramids, 200, (quality.sag,)),
    "rain": Benchmark(scenes.rain, 1000, (quality.joint_gap,), ruin=5.0, cue=scenes.rain_cue),
    "smash": Benchmark(scenes.smash, 300, (quality.overlap,)),
    "spinner": Benchmark(scenes.spinner, 500, (depth,)),
    "tumbler": Benchmark(scenes.tumbler, 750, (quality.overlap, quality.escaped)),
    "washer": Benchmark(scenes.washer, 500, (depth,)),
}
BENCHMARKS = BOX2D_BENCHMARKS | {"mixed": Benchmark(scenes.mixed, 400, (quality.joint_gap,))}


@dataclass
class Result:
    milliseconds_a_step: float = 0.0
    steps: int = 0
    """How many were timed."""
    relative_time: float | None = None
    """As a multiple of the first runner's, over the same steps."""
    ruined: bool = False
    quality: dict[str, float] = field(default_factory=dict)
    """The worst value of each measure, which is taken after every turn."""
    failure: str | None = None


def _take_turn(
    runner: Runner, benchmark: Benchmark, steps: range, clock: Callable[[], float]
) -> float:
    """Returns the seconds that its steps took."""
    cues = {step: cue for step in steps if benchmark.cue and (cue := benchmark.cue(step))}
    starts, seconds = sorted({steps.start, *cues}), 0.0
    for first, end in zip(starts, [*starts[1:], steps.stop], strict=True):
        if first in cues:
            runner.follow(cues[first])
        start = clock()
        runner.run(end - first)
        seconds += clock() - start
    return seconds


def race(
    benchmark: Benchmark,
    scene: Scene,
    runners: Mapping[str, Runner],
    progress: Callable[[int], None] | None = None,
    clock: Callable[[], float] = time.perf_counter,
    most_seconds: float = math.inf,
) -> dict[str, Result]:
    """Run the benchmark's steps on each runner. `progress` hears how many steps each turn took.

    A runner other than the first takes no more turns once it has had `most_seconds`.
    """
    results = {name: Result() for name in runners}
    seconds, first = dict.fromkeys(runners, 0.0), next(iter(runners))
    for done in range(0, benchmark.steps, _STEPS_A_TURN):
        steps = range(done, min(done + _STEPS_A_TURN, benchmark.steps))
        for name, runner in runners.items():
            result = results[name]
            if result.failure or result.ruined or (name != first and seconds[name] > most_seconds):
                continue
            try:
                seconds[name] += _take_turn(runner, benchmark, steps, clock)
            except SimulationError:
                result.failure = f"blew up by step {steps.stop}"
                continue
            result.steps, result.milliseconds_a_step = steps.stop, 1000 * seconds[name] / steps.stop
            if results[first].steps == steps.stop and seconds[first] > 0:
                result.relative_time = seconds[name] / seconds[first]
            poses = runner.poses()
            for measure in benchmark.measures:
                worst = result.quality.get(measure.__name__, 0.0)
                result.quality[measure.__name__] = max(measure(scene, poses), worst)
            result.ruined = any(value > benchmark.ruin for value in result.quality.values())
        if progress:
            progress(len(steps))
    return results
