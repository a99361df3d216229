"""The built-in engine against PhysX, Rapier and ODE on large 3D scenes.

    python benchmarks/peers_3d.py [SCENE ...] [--peers physx,rapier3d,ode] [--steps N] [--threads]

The engines take turns of 25 steps. PhysX and Rapier are called directly. ODE runs through its
backend, as its near callback and its hull collider must be native code, with its own default of
20 iterations in one step.
"""

import argparse

from raw_peers_3d import PhysX, Rapier
from scenes_3d import BENCHMARKS

from physplug.bench.race import race
from physplug.bench.report import WorldRunner, as_text

PEERS = {
    "physx": PhysX,
    "rapier3d": Rapier,
    "ode": lambda scene: WorldRunner(scene.replace(substeps=1, iterations=20), "ode"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenes", nargs="*", default=list(BENCHMARKS))
    parser.add_argument("--peers", default="physx,rapier3d")
    parser.add_argument("--steps", type=int, help="fewer than the scene's own")
    parser.add_argument("--threads", action="store_true", help="add builtin on two threads")
    options = parser.parse_args()
    results = {}
    for name in options.scenes:
        benchmark = BENCHMARKS[name]
        scene = benchmark.build()
        runners = {"builtin": WorldRunner(scene, "builtin")}
        runners |= {peer: PEERS[peer](scene) for peer in filter(None, options.peers.split(","))}
        if options.threads:
            runners["builtin, 2 threads"] = WorldRunner(scene, "builtin", threads=2)
        results[name] = race(
            benchmark._replace(steps=options.steps or benchmark.steps), scene, runners
        )
    print(as_text(results))


if __name__ == "__main__":
    main()
