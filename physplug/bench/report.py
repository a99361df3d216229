"""Runs the benchmarks on backends, through physplug, and lays out what they show."""

from collections.abc import Callable, Mapping, Sequence
from statistics import geometric_mean
from typing import Any

from physplug.bench.quality import Poses
from physplug.bench.race import BENCHMARKS, Result, race
from physplug.discovery.registry import backends as listed_backends
from physplug.model import checks
from physplug.model.scene import Scene
from physplug.output.tables import table
from physplug.runtime.system import system

Results = Mapping[str, Mapping[str, Result]]
"""By benchmark, and then by engine."""


class WorldRunner:
    def __init__(self, scene: Scene, backend: str, threads: int = 1) -> None:
        self.world = system(backend).create_world(scene, threads=threads)

    def run(self, steps: int) -> None:
        self.world.run(steps=steps)

    def poses(self) -> Poses:
        state = self.world.state()
        return Poses(state.positions, state.rotations)


def run_benchmarks(
    names: Sequence[str],
    backends: Sequence[str],
    steps: int | None,
    threads: int,
    progress: Callable[[int, int], None],
) -> Results:
    """No names means all, and no backends all that are installed."""
    for name in names:
        checks.choice(name, list(BENCHMARKS), "A benchmark")
    chosen = {name: BENCHMARKS[name] for name in names or BENCHMARKS}
    if steps is not None:
        steps = checks.integer(steps, "--steps", 1)
        chosen = {name: benchmark._replace(steps=steps) for name, benchmark in chosen.items()}
    engines = [system(name) for name in backends or _installed()]
    total, done = sum(benchmark.steps for benchmark in chosen.values()), 0

    def count(taken: int) -> None:
        nonlocal done
        done += taken
        progress(done, total)

    results = {}
    for name, benchmark in chosen.items():
        scene = benchmark.build()
        runners = {
            e.name: WorldRunner(scene, e.name, threads if e.supports("threads") else 1)
            for e in engines
        }
        results[name] = race(benchmark, scene, runners, count)
    return results


def _installed() -> list[str]:
    return [info.name for info in listed_backends() if info.available]


def as_data(results: Results) -> dict[str, Any]:
    return {
        name: {engine: vars(result) for engine, result in by_engine.items()}
        for name, by_engine in results.items()
    }


def as_text(results: Results) -> str:
    """Times are also given as multiples of the first engine's."""
    rows = [["scene", "engine", "ms a step", "time", "quality (less is better)"]]
    ratios: dict[str, list[float]] = {}
    for name, by_engine in results.items():
        first = next(iter(by_engine.values()))
        for place, (engine, result) in enumerate(by_engine.items()):
            scene = "" if place else name
            if result.failure:
                rows.append([scene, engine, "", "", result.failure])
                continue
            ratio = result.milliseconds_a_step / first.milliseconds_a_step
            if not first.failure:
                ratios.setdefault(engine, []).append(ratio)
            quality = ", ".join(map(_measure, result.quality.items()))
            if result.ruined:
                quality += f", so stopped at step {result.steps}"
            rows.append(
                [
                    scene,
                    engine,
                    f"{result.milliseconds_a_step:.2f}",
                    "" if first.failure else f"{ratio:.2f}×",
                    quality,
                ]
            )
    whole = {engine: some for engine, some in ratios.items() if len(some) == len(results) > 1}
    for place, (engine, some) in enumerate(whole.items()):
        rows.append(
            ["" if place else "geometric mean", engine, "", f"{geometric_mean(some):.2f}×", ""]
        )
    return table(rows, right=(2, 3))


def _measure(item: tuple[str, float]) -> str:
    name, value = item
    return (
        f"{value:.0f} escaped"
        if name == "escaped"
        else f"{name.replace('_', ' ')} {100 * value:.2f} cm"
    )
