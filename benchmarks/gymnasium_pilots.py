"""Gymnasium's Box2D environments on the real pybox2d and on our backends, in one process."""

import importlib
import sys
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from physplug.compat import box2d

REAL = "pybox2d"
# The time limits that Gymnasium registers.
LANDER_STEPS, WALKER_STEPS = 1000, 1600
_FEET = [8, 13]
_PACKAGE = "gymnasium.envs.box2d"


def _import_afresh() -> ModuleType:
    for name in [name for name in sys.modules if name.startswith(_PACKAGE)]:
        del sys.modules[name]
    return importlib.import_module(_PACKAGE)


@cache
def _both() -> tuple[ModuleType, ModuleType]:
    real = _import_afresh()
    box2d.install()
    return real, _import_afresh()


def environments(engine: str) -> ModuleType:
    """Call it again before each reset, since it also picks the backend of new worlds."""
    real, ours = _both()
    if engine == REAL:
        return real
    box2d.install(engine)
    return ours


def _fly(env: Any, pilot: Callable[[Any], Any], seed: int, limit: int) -> tuple[float, int]:
    observation, _ = env.reset(seed=seed)
    score, steps, over = 0.0, 0, False
    while not over and steps < limit:
        observation, reward, over, _, _ = env.step(pilot(observation))
        score += reward
        steps += 1
    return float(score), steps


def lander_episode(engine: str, seed: int) -> tuple[float, int]:
    """The score and the steps of Gymnasium's own pilot on LunarLander-v3."""
    module = environments(engine).lunar_lander
    env = module.LunarLander()
    return _fly(env, lambda observation: module.heuristic(env, observation), seed, LANDER_STEPS)


def walker_episode(engine: str, seed: int, late: bool = False) -> tuple[float, int]:
    """The same for BipedalWalker-v3. A `late` pilot hears of its feet's contacts a step late."""
    module = environments(engine).bipedal_walker
    pilot = module.BipedalWalkerHeuristics()
    pilot.a = np.zeros(4)
    feet = [1.0, 1.0]

    def hearing_late(observation: np.ndarray) -> Any:
        observation[_FEET], feet[:] = feet, observation[_FEET]
        return pilot.step_heuristic(observation)

    steer = hearing_late if late else pilot.step_heuristic
    return _fly(module.BipedalWalker(), steer, seed, WALKER_STEPS)
