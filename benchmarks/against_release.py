"""The built-in engine against another checkout of physplug, such as the last release.

    python benchmarks/against_release.py OTHER_CHECKOUT [SCENE ...]

Each runs in its own `.venv`, and the two take turns of 25 steps on one thread. The
times are of the processor, so that a busy machine matters little.
"""

import json
import subprocess
import sys
import time
from pathlib import Path


def benchmarks():
    import scenes_3d

    import physplug as pp
    from physplug.bench import race, scenes

    game = race.Benchmark(lambda: scenes.large_pyramid(base=4), 50_000, ())
    solid = {f"{name}_3d": each for name, each in scenes_3d.BENCHMARKS.items()}
    jointed = {
        name: race.Benchmark(lambda name=name: pp.load(name).replace(sleep=False), 300, ())
        for name in ("ragdoll", "car", "bridge", "ragdoll-3d", "car-3d")
    }
    return race.BENCHMARKS | solid | jointed | {"game_loop": game}


def serve(name):
    """For each line read, takes a turn and prints its time and quality."""
    import physplug as pp
    from physplug.bench.quality import Poses

    benchmark = benchmarks()[name]
    scene = benchmark.build()
    world = pp.system("builtin").create_world(scene)
    actors, steps = world.actors, 1000 if name == "game_loop" else 25
    print(benchmark.steps // steps, steps, flush=True)
    for _ in sys.stdin:
        start = time.process_time()
        if name == "game_loop":
            for _ in range(steps):
                actors[-1].add_force((0.1, 0))
                world.step()
                _ = actors[-1].position
        else:
            world.run(steps=steps)
        seconds, state = time.process_time() - start, world.state(actors)
        poses = Poses(state.positions, state.rotations)
        quality = {measure.__name__: measure(scene, poses) for measure in benchmark.measures}
        print(json.dumps([seconds, quality]), flush=True)


def race(name, checkouts):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    servers = [
        subprocess.Popen([root / ".venv/bin/python", __file__, "--serve", name, root], **pipes)
        for root in checkouts
    ]
    for server in servers:
        turns, steps = map(int, server.stdout.readline().split())
    times, worst = [0, 0], [{}, {}]
    for _ in range(turns):
        for i, server in enumerate(servers):
            server.stdin.write("\n")
            seconds, quality = json.loads(server.stdout.readline())
            times[i] += 1000 * seconds / (turns * steps)
            worst[i] = {key: max(value, worst[i].get(key, 0)) for key, value in quality.items()}
    for server in servers:
        server.communicate()
    measures = "".join(
        f"; {key} {worst[0][key]:.3g} against {worst[1][key]:.3g}" for key in worst[0]
    )
    print(f"{name}: {times[0]:.3g} ms against {times[1]:.3g}, {times[0] / times[1]:.2f}×{measures}")


if __name__ == "__main__":
    if sys.argv[1] == "--serve":
        sys.path.insert(0, f"{sys.argv[3]}/benchmarks")
        serve(sys.argv[2])
    else:
        for each in sys.argv[2:] or benchmarks():
            race(each, [Path(__file__).resolve().parent.parent, Path(sys.argv[1]).resolve()])
