"""Times backends at equal settings, and then at the sub-steps that give them equal quality."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from physplug.bench.race import BENCHMARKS, Benchmark, Result, race
from physplug.bench.runner import WorldRunner
from physplug.discovery.registry import backends as listed_backends
from physplug.model import checks
from physplug.model.errors import InvalidValueError, UnsupportedFeatureError
from physplug.model.scene import Scene
from physplug.runtime.system import system

_DOUBLINGS = 2
# A worst value in a chaotic scene is not repeated more closely than this share, or these metres.
_QUALITY_SHARE, _QUALITY_SLACK = 1.1, 0.001


class Entry(NamedTuple):
    """How one backend did on one scene."""

    at_equal_settings: Result
    substeps: int
    """The fewest tried that reach the first backend's quality, or else the most tried."""
    at_equal_quality: Result | None
    """At those sub-steps, if they reach it."""


Race = Callable[[Mapping[str, int]], dict[str, Result]]
"""Races some backends, each at its own sub-steps."""


def _is_as_good(result: Result, aim: Result) -> bool:
    return not (result.failure or result.ruined) and all(
        result.quality[name] <= _QUALITY_SHARE * worst + _QUALITY_SLACK
        for name, worst in aim.quality.items()
    )


def match_quality(run: Race, backends: Sequence[str], substeps: int) -> dict[str, Entry]:
    """Halves the sub-steps of each backend that is as good as the first, and doubles the rest's."""
    results = run(dict.fromkeys(backends, substeps))
    first, aim = backends[0], results[backends[0]]
    entries = {
        name: Entry(result, substeps, result if _is_as_good(result, aim) else None)
        for name, result in results.items()
    }
    seeking = [name for name in backends[1:] if results[name].steps and entries[first][2]]
    for _ in range(_DOUBLINGS):
        trials = {
            name: count
            for name in seeking
            if (count := entries[name].substeps * (1 if entries[name].at_equal_quality else 4) // 2)
        }
        if not trials:
            break
        results, seeking = run({first: substeps} | trials), []
        for name, count in trials.items():
            was_good, is_good = (
                bool(entries[name].at_equal_quality),
                _is_as_good(results[name], aim),
            )
            if is_good or not was_good:
                match = results[name] if is_good else None
                entries[name] = entries[name]._replace(substeps=count, at_equal_quality=match)
            if is_good == was_good:
                seeking.append(name)
    return entries


def _race_on(benchmark: Benchmark, scene: Scene, threads: int, tell: Callable[[int], None]) -> Race:
    def run(substeps: Mapping[str, int]) -> dict[str, Result]:
        runners, refused = {}, {}
        for name, count in substeps.items():
            team = threads if system(name).supports("threads") else 1
            try:
                runners[name] = WorldRunner(scene.replace(substeps=count), name, team)
            except (UnsupportedFeatureError, InvalidValueError):
                if not runners:
                    raise
                refused[name] = Result(failure="cannot run it")
        results = race(benchmark, scene, runners, tell) | refused
        return {name: results[name] for name in substeps}

    return run


def run_benchmarks(
    names: Sequence[str],
    backends: Sequence[str],
    steps: int | None,
    substeps: int,
    threads: int,
    progress: Callable[[int, int], None],
) -> dict[str, dict[str, Entry]]:
    """No names means all, and no backends all that are installed but `mujoco`."""
    for name in names:
        checks.choice(name, list(BENCHMARKS), "A benchmark")
    chosen = {name: BENCHMARKS[name] for name in names or BENCHMARKS}
    substeps = checks.integer(substeps, "--substeps", 1)
    if steps is not None:
        steps = checks.integer(steps, "--steps", 1)
        chosen = {name: benchmark._replace(steps=steps) for name, benchmark in chosen.items()}
    # MuJoCo solves all of an island at once, which takes it seconds a step in these scenes.
    engines = list(dict.fromkeys(backends)) or [
        each.name for each in listed_backends() if each.available and each.name != "mujoco"
    ]
    for engine in engines:
        system(engine)
    rounds = 1 + _DOUBLINGS if len(engines) > 1 else 1
    total, done = rounds * sum(benchmark.steps for benchmark in chosen.values()), 0

    def count(taken: int) -> None:
        nonlocal done
        done += taken
        progress(done, total)

    entries = {}
    for name, benchmark in chosen.items():
        end = done + rounds * benchmark.steps
        run = _race_on(benchmark, benchmark.build(), threads, count)
        entries[name] = match_quality(run, engines, substeps)
        count(end - done)
    return entries
