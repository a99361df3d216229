"""The built-in engine against other engines, which are called directly, on large scenes.

    python benchmarks/peers.py [SCENE ...] [--peers pyb2d3,pybox2d,pymunk] [--threads] [--save FILE]

The engines take turns of 25 steps. `--threads` adds `builtin` and pyb2d3 on two threads, and
`--instruction-sets` adds `builtin` on narrower lanes. `--save` merges the results into a JSON file,
which `peers_chart.py` draws.
"""

import argparse
import json
from pathlib import Path

from raw_peers import PEERS, Pyb2d3

from physplug.bench.race import BENCHMARKS, race
from physplug.bench.report import WorldRunner, as_data, as_text


def runners(scene, options):
    made = {"builtin": WorldRunner(scene, "builtin")}
    for name in filter(None, options.instruction_sets.split(",")):
        narrowed = scene.replace(backend_options={"builtin": {"instruction_set": name}})
        made[f"builtin, {name}"] = WorldRunner(narrowed, "builtin")
    made |= {name: PEERS[name](scene) for name in filter(None, options.peers.split(","))}
    if options.threads:
        made["builtin, 2 threads"] = WorldRunner(scene, "builtin", threads=2)
        made["pyb2d3, 2 threads"] = Pyb2d3(scene, threads=2)
    return made


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenes", nargs="*", default=list(BENCHMARKS))
    parser.add_argument("--peers", default=",".join(PEERS))
    parser.add_argument("--instruction-sets", default="", metavar="A,B")
    parser.add_argument("--threads", action="store_true")
    parser.add_argument("--save", type=Path)
    options = parser.parse_args()
    results = {}
    for name in options.scenes:
        scene = BENCHMARKS[name].build()
        results[name] = race(BENCHMARKS[name], scene, runners(scene, options))
        if options.save:
            saved = json.loads(options.save.read_text()) if options.save.exists() else {}
            options.save.write_text(json.dumps(saved | as_data(results), indent=1))
    print(as_text(results))


if __name__ == "__main__":
    main()
