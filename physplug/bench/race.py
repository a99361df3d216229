"""Times engines on one scene, in turns, so that a busy machine slows them all alike."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from physplug.bench import quality, scenes
from physplug.bench.quality import Poses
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


BENCHMARKS = {
    "large_pyramid": Benchmark(scenes.large_pyramid, 500, (quality.sag,)),
    "many_pyramids": Benchmark(scenes.many_pyramids, 200, (quality.sag,)),
    "joint_grid": Benchmark(scenes.joint_grid, 500, (quality.joint_gap,), ruin=5.0),
    "tumbler": Benchmark(scenes.tumbler, 750, (quality.overlap, quality.escaped)),
    "smash": Benchmark(scenes.smash, 300, (quality.overlap,)),
    "mixed": Benchmark(scenes.mixed, 400, (quality.joint_gap,)),
}


class Runner(Protocol):
    """A scene loaded in some engine."""

    def run(self, steps: int) -> None: ...

    def poses(self) -> Poses: ...


@dataclass
class Result:
    milliseconds_a_step: float = 0.0
    steps: int = 0
    """How many were timed."""
    ruined: bool = False
    quality: dict[str, float] = field(default_factory=dict)
    """The worst value of each measure, which is taken after every turn."""
    failure: str | None = None


def race(
    benchmark: Benchmark,
    scene: Scene,
    runners: Mapping[str, Runner],
    progress: Callable[[int], None] | None = None,
) -> dict[str, Result]:
    """Run the benchmark's steps on each runner. `progress` hears how many steps each turn took."""
    results = {name: Result() for name in runners}
    for done in range(0, benchmark.steps, _STEPS_A_TURN):
        steps = min(_STEPS_A_TURN, benchmark.steps - done)
        for name, runner in runners.items():
            result, start = results[name], time.perf_counter()
            if result.failure or result.ruined:
                continue
            try:
                runner.run(steps)
            except SimulationError:
                result.failure = f"blew up by step {done + steps}"
                continue
            before = result.milliseconds_a_step * done
            result.steps = done + steps
            result.milliseconds_a_step = (
                before + 1000 * (time.perf_counter() - start)
            ) / result.steps
            poses = runner.poses()
            for measure in benchmark.measures:
                worst = result.quality.get(measure.__name__, 0.0)
                result.quality[measure.__name__] = max(measure(scene, poses), worst)
            result.ruined = any(value > benchmark.ruin for value in result.quality.values())
        if progress:
            progress(steps)
    return results
