"""The built-in engine against other 2D engines, which are called directly, on large scenes.

    python benchmarks/peers.py [SCENE ...] [--peers pyb2d3,pybox2d,pymunk] [--save FILE]

By default, Box2D's ten scenes. The engines take turns of 25 steps, and are timed by the processor.
`--instruction-sets` adds `builtin` on narrower lanes. `--save` writes the results to a JSON file,
which `peers_chart.py` draws.
"""

import argparse
import json
import math
import time
from pathlib import Path

from catalogue import CHURNING_2D, print_results
from raw_peers import PEERS

from physplug.bench.race import BENCHMARKS, BOX2D_BENCHMARKS, race
from physplug.bench.runner import WorldRunner


def runners(title, scene, options):
    made = {"builtin": WorldRunner(scene, "builtin")}
    for name in filter(None, options.instruction_sets.split(",")):
        narrowed = scene.replace(backend_options={"builtin": {"instruction_set": name}})
        made[f"builtin, {name}"] = WorldRunner(narrowed, "builtin")
    peers = {name: PEERS[name] for name in filter(None, options.peers.split(","))}
    return made | {name: peer(scene) for name, peer in peers.items() if title not in peer.lacks}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenes", nargs="*", default=list(BOX2D_BENCHMARKS))
    parser.add_argument("--peers", default="pyb2d3")
    parser.add_argument("--instruction-sets", default="", metavar="A,B")
    parser.add_argument("--seconds", type=float, default=math.inf, help="for a peer on a scene")
    parser.add_argument("--save", type=Path)
    options = parser.parse_args()
    results = {}
    for name in options.scenes:
        benchmark = (BENCHMARKS | CHURNING_2D)[name]
        scene = benchmark.build()
        results[name] = race(
            benchmark,
            scene,
            runners(name, scene, options),
            None,
            time.process_time,
            options.seconds,
        )
    print_results(results)
    if options.save:
        options.save.write_text(json.dumps(results, default=vars, indent=1))


if __name__ == "__main__":
    main()
