"""The built-in engine against another checkout of physplug, such as the last release.

    python benchmarks/against_release.py OTHER_CHECKOUT [SCENE or GROUP ...]

The groups are `churning_2d`, `churning_3d`, `lasting`, `box2d` and `small`; by default, the first
three. Each checkout runs this one's scenes in its own `.venv`, and the two take turns on one
thread. The times are of the processor, so that a busy machine matters little.
"""

import pickle
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import physplug as pp
import physplug.bench

ROOT = Path(__file__).resolve().parent.parent
GAME_FRAMES = 40  # count as one step


def awake(name):
    return pp.load(name).replace(sleep=False)


def ten_boxes():
    from physplug.bench.scenes import large_pyramid

    return large_pyramid(base=4)


def serve():
    """Makes the calls that it reads, and answers each with its result and its time."""
    physplug.bench.__path__[:] = [str(ROOT / "physplug" / "bench")]
    from physplug.bench.runner import WorldRunner

    def play(steps):
        actor, world = runner.actors[-1], runner.world
        for _ in range(GAME_FRAMES * steps):
            actor.add_force((0.1, 0))
            world.step()
            _ = actor.position

    build = pickle.load(sys.stdin.buffer)
    runner = WorldRunner(build(), "builtin")
    if build is ten_boxes:
        runner.run = play
    while call := pickle.load(sys.stdin.buffer):
        start = time.process_time()
        result = getattr(runner, call[0])(*call[1:])
        pickle.dump((result, time.process_time() - start), sys.stdout.buffer)
        sys.stdout.flush()


class Checkout:
    """A runner in a process of its own."""

    def __init__(self, root, build):
        command = [root / ".venv/bin/python", __file__, "--serve"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.seconds = 0.0
        self.send(build)
        for method in ("run", "follow", "poses"):
            setattr(self, method, partial(self.call, method))

    def send(self, message):
        pickle.dump(message, self.process.stdin)
        self.process.stdin.flush()

    def call(self, *call):
        self.send(call)
        result, seconds = pickle.load(self.process.stdout)
        self.seconds += seconds
        return result


def compare(benchmark, other):
    from physplug.bench.race import race

    roots = {"this": ROOT, "other": other}
    runners = {name: Checkout(root, benchmark.build) for name, root in roots.items()}

    def clock():
        return sum(runner.seconds for runner in runners.values())

    results = race(benchmark, benchmark.build(), runners, clock=clock)
    for runner in runners.values():
        runner.send(None)
        runner.process.communicate()
    return results


def main(other, *names):
    from catalogue import CHURNING_2D, CHURNING_3D, JOINTED_3D, PILES_3D, print_results

    from physplug.bench.race import BENCHMARKS, BOX2D_BENCHMARKS, Benchmark

    shipped = ("ragdoll", "car", "bridge", "ragdoll-3d", "car-3d")
    small = {name: Benchmark(partial(awake, name), 300, ()) for name in shipped}
    small[f"{GAME_FRAMES}_game_frames"] = Benchmark(ten_boxes, 1000, ())
    known = BENCHMARKS | CHURNING_2D | PILES_3D | JOINTED_3D | small
    groups = {
        "churning_2d": CHURNING_2D,
        "churning_3d": CHURNING_3D,
        "lasting": ("large_pyramid", "many_pyramids", "pyramid_3d"),
        "box2d": BOX2D_BENCHMARKS,
        "small": small,
    }
    names = names or list(groups)[:3]
    lists = [groups[name] for name in names if name in groups]
    for scenes in filter(None, [*lists, [name for name in names if name not in groups]]):
        print_results({name: compare(known[name], Path(other).resolve()) for name in scenes})


if __name__ == "__main__":
    serve() if sys.argv[1] == "--serve" else main(*sys.argv[1:])
