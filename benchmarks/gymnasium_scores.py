"""The scores of Gymnasium's own pilots on our backends, beside those on the real pybox2d.

    python benchmarks/gymnasium_scores.py PILOT [--backends builtin,pymunk] [--seeds 100]

PILOT is `lander`, `walker`, or `late-walker`, which hears of its footfalls a step late.
Intervals are 95%, by the normal approximation. That of a gap is paired by seed.
"""

import argparse
import math
from functools import partial

import numpy as np
from gymnasium_pilots import REAL, lander_episode, walker_episode

EPISODES = {
    "lander": lander_episode,
    "walker": walker_episode,
    "late-walker": partial(walker_episode, late=True),
}


def interval(values: np.ndarray) -> str:
    return f"{values.mean():6.1f} ± {1.96 * values.std(ddof=1) / math.sqrt(len(values)):4.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pilot", choices=EPISODES)
    parser.add_argument("--backends", default="builtin,pymunk")
    parser.add_argument("--seeds", type=int, default=100)
    arguments = parser.parse_args()
    episode = EPISODES[arguments.pilot]
    print(f"{'engine':8} {'mean score':>13} {'gap':>14} {'above 200':>10} {'mean steps':>11}")
    real = None
    for engine in REAL, *arguments.backends.split(","):
        scores, steps = np.array([episode(engine, seed) for seed in range(arguments.seeds)]).T
        real = scores if real is None else real
        gap = "" if engine == REAL else interval(scores - real)
        solved = (scores > 200).sum()
        print(
            f"{engine:8} {interval(scores)} {gap:>14} {solved:10} {steps.mean():11.0f}", flush=True
        )


if __name__ == "__main__":
    main()
