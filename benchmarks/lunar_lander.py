"""LunarLander's steps per second on our backends, against the real pybox2d.

    python benchmarks/lunar_lander.py [--backends builtin,pymunk] [--episodes 60]

The engines take turns, an episode each, on the same seeds. Resets are timed, and choosing an
action is not. The environment has none of Gymnasium's wrappers, which would flatter the ratio.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
from gymnasium_pilots import LANDER_STEPS, REAL, environments

Policy = Callable[[ModuleType, Any, Any, np.random.Generator], int]

POLICIES: dict[str, Policy] = {
    "heuristic": lambda module, env, observation, _: module.heuristic(env, observation),
    "random": lambda module, env, observation, random: int(random.integers(4)),
}
EPISODES_A_ROUND = 5


def episode(engine: str, policy: Policy, seed: int) -> tuple[int, float]:
    """Its steps, and the seconds spent in the environment."""
    module = environments(engine).lunar_lander
    env, random = module.LunarLander(), np.random.default_rng(seed)
    started = time.perf_counter()
    observation, _ = env.reset(seed=seed)
    seconds, steps, over = time.perf_counter() - started, 0, False
    while not over and steps < LANDER_STEPS:
        action = policy(module, env, observation, random)
        started = time.perf_counter()
        observation, _, over, _, _ = env.step(action)
        seconds += time.perf_counter() - started
        steps += 1
    return steps, seconds


def rates(engines: list[str], policy: Policy, episodes: int) -> dict[str, list[float]]:
    """Each engine's steps per second in each round."""
    found: dict[str, list[float]] = {engine: [] for engine in engines}
    for first in range(0, episodes, EPISODES_A_ROUND):
        seeds = range(first, first + EPISODES_A_ROUND)
        rounds = np.array([[episode(engine, policy, seed) for engine in engines] for seed in seeds])
        for engine, (steps, seconds) in zip(engines, rounds.sum(axis=0), strict=True):
            found[engine].append(steps / seconds)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--backends", default="builtin")
    parser.add_argument("--episodes", type=int, default=60)
    arguments = parser.parse_args()
    engines = [REAL, *arguments.backends.split(",")]
    for engine in engines:
        episode(engine, POLICIES["random"], 0)
    print(f"{'actions':10} {'engine':8} {'steps/s':>8}  ratio to {REAL} (median, range)")
    for name, policy in POLICIES.items():
        found = rates(engines, policy, arguments.episodes)
        for engine, own in found.items():
            ratios = np.array(own) / found[REAL]
            print(
                f"{name:10} {engine:8} {statistics.median(own):8.0f}  "
                f"{np.median(ratios):.2f} ({ratios.min():.2f} to {ratios.max():.2f})"
            )


if __name__ == "__main__":
    main()
