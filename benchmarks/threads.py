"""What a second thread gains the built-in engine. It needs two idle cores.

python benchmarks/threads.py [SCENE ...]
"""

import sys

from catalogue import CHURNING_2D, CHURNING_3D, PILES_3D, print_results

from physplug.bench.race import BENCHMARKS, race
from physplug.bench.runner import WorldRunner


def main(names):
    results = {}
    for name in names or ("large_pyramid", "many_pyramids", *CHURNING_2D, *CHURNING_3D):
        benchmark = (BENCHMARKS | CHURNING_2D | PILES_3D)[name]._replace(measures=())
        scene = benchmark.build()
        teams = {"two threads": 2, "one thread": 1}
        runners = {label: WorldRunner(scene, "builtin", size) for label, size in teams.items()}
        results[name] = race(benchmark, scene, runners)
    print_results(results)


if __name__ == "__main__":
    main(sys.argv[1:])
