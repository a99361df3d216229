"""LunarLander's steps per second on our backends, against the real pybox2d.

    python benchmarks/lunar_lander.py [--backends builtin,pymunk] [--episodes 100]

The engines take turns, an episode each, on the same seeds. Resets are always timed. A `loop` is a
program's whole loop: `gymnasium.make`'s environment, and choosing each action. `bare` times only
the environment's own `reset` and `step`, so the engines' share of it is larger.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

import gymnasium
import numpy as np
from gymnasium_pilots import LANDER_STEPS, REAL, environments

Policy = Callable[[ModuleType, Any, Any], int]

POLICIES: dict[str, Policy] = {
    "heuristic": lambda module, env, observation: module.heuristic(env, observation),
    "random": lambda module, env, observation: env.action_space.sample(),
}
EPISODES_A_ROUND = 10


@cache
def _lander(engine: str) -> Any:
    """Kept, so that a reset also clears the last episode away."""
    spec = gymnasium.spec("LunarLander-v3")
    spec.entry_point = environments(engine).lunar_lander.LunarLander
    return gymnasium.make(spec)


def episode(engine: str, policy: Policy, seed: int, bare: bool) -> tuple[int, float]:
    """Its steps and its seconds of CPU time."""
    module, env = environments(engine).lunar_lander, _lander(engine)
    env = env.unwrapped if bare else env
    env.action_space.seed(seed)
    started, choosing = time.thread_time(), 0.0
    observation, _ = env.reset(seed=seed)
    steps, over = 0, False
    while not over and steps < LANDER_STEPS:
        before = time.perf_counter()
        action = policy(module, env, observation)
        choosing += time.perf_counter() - before
        observation, _, over, _, _ = env.step(action)
        steps += 1
    return steps, time.thread_time() - started - (choosing if bare else 0.0)


def rates(engines: list[str], policy: Policy, episodes: int, bare: bool) -> dict[str, list[float]]:
    """Each engine's steps per second in each round."""
    found: dict[str, list[float]] = {engine: [] for engine in engines}
    for first in range(0, episodes, EPISODES_A_ROUND):
        seeds = range(first, first + EPISODES_A_ROUND)
        rounds = np.array([[episode(e, policy, seed, bare) for e in engines] for seed in seeds])
        for engine, (steps, seconds) in zip(engines, rounds.sum(axis=0), strict=True):
            found[engine].append(steps / seconds)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--backends", default="builtin")
    parser.add_argument("--episodes", type=int, default=100)
    arguments = parser.parse_args()
    engines = [REAL, *arguments.backends.split(",")]
    for engine in engines:
        episode(engine, POLICIES["random"], 0, bare=False)
    print(f"timed {'actions':10} {'engine':8} {'steps/s':>8}  ratio to {REAL} (median, range)")
    for timed in ("loop", "bare"):
        for name, policy in POLICIES.items():
            found = rates(engines, policy, arguments.episodes, timed == "bare")
            for engine, own in found.items():
                ratios = np.array(own) / found[REAL]
                print(
                    f"{timed:5} {name:10} {engine:8} {statistics.median(own):8.0f}  "
                    f"{np.median(ratios):.2f} ({ratios.min():.2f} to {ratios.max():.2f})"
                )


if __name__ == "__main__":
    main()
