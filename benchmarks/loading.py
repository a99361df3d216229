"""How long a large R.U.B.E export takes to be ready to step, beside `json.load` of the same file.

    python benchmarks/loading.py [--bodies 10000,100000] [--rounds 3]

Each measurement is processor time in a new process, and the best round counts. In the `alike` file
all bodies share a shape, as when they are pasted. In the `varied` one no two shapes are the same.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def export(count, varied):
    """Boxes on a grid, with the keys and the layout that the editor writes."""
    rng = random.Random(0)

    def body(index):
        x, y = (rng.uniform(0.3, 0.5), rng.uniform(0.3, 0.5)) if varied else (0.5, 0.25)
        fixture = {
            "density": 1,
            "friction": 0.2000000029802322,
            "name": f"fixture{index if varied else 0}",
            "polygon": {"vertices": {"x": [x, x, -x, -x], "y": [-y, y, y, -y]}},
        }
        return {
            "angle": rng.uniform(-1, 1),
            "angularVelocity": 0,
            "awake": True,
            "fixture": [fixture],
            "linearVelocity": 0,
            "massData-I": 4 * x * y * (x * x + y * y) / 3,
            "massData-mass": 4 * x * y,
            "name": f"body{index}",
            "position": {"x": index % 300 * 2 + rng.random() / 9, "y": index // 300 * 2.01},
            "type": 2,
        }

    world = {"gravity": {"x": 0, "y": -10}, "allowSleep": True, "warmStarting": True}
    return json.dumps(world | {"body": [body(i) for i in range(count)]}, indent="\t")


def peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def measure(task, path):
    import physplug as pp

    system = pp.system("builtin")
    system.create_world(pp.load(path.with_name("one.json")))
    memory, start = peak_megabytes(), time.process_time()
    if task == "json":
        with path.open() as stream:
            kept = json.load(stream)
        loaded = time.process_time()
    else:
        scene = pp.load(path)
        loaded = time.process_time()
        kept = system.create_world(scene)
    print(json.dumps([time.process_time() - start, loaded - start, peak_megabytes() - memory]))
    return kept


def in_new_process(*arguments):
    return subprocess.check_output([sys.executable, __file__, *map(str, arguments)])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--bodies", default="10000,100000")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--kinds", default="alike,varied")
    parser.add_argument("--task", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    match options.task:
        # Written in a process of its own too, as children inherit their parent's peak memory.
        case ["write", path, count, kind]:
            Path(path).write_text(export(int(count), kind == "varied"))
            return
        case [task, path]:
            measure(task, Path(path))
            return
    print("file     bodies  json.load   load  ready  ratio  µs/body  kB/body")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "export.json")
        path.with_name("one.json").write_text(export(1, False))
        for kind in options.kinds.split(","):
            for count in map(int, options.bodies.split(",")):
                in_new_process("--task", "write", path, count, kind)
                rounds = [
                    [json.loads(in_new_process("--task", task, path)) for task in ("json", "ours")]
                    for _ in range(options.rounds)
                ]
                (peer, *_), (ready, load, memory) = map(min, zip(*rounds, strict=True))
                print(
                    f"{kind:7}{count:8,}{peer:10.2f}s{load:6.2f}s{ready:6.2f}s{ready / peer:6.1f}×"
                    f"{ready / count * 1e6:9.0f}{memory / count * 1e3:9.1f}"
                )


if __name__ == "__main__":
    main()
