"""The built-in engine against PhysX, Rapier, MuJoCo and ODE on large 3D scenes.

    python benchmarks/peers_3d.py [SCENE ...] [--peers physx,rapier3d,mujoco,sapien,ode]

The engines take turns of 25 steps, and are timed by the processor. A peer stops once it has had
`--seconds` on a scene, and is compared over the steps that it took.

`physx` runs through its backend, which shares hulls and asks for no contact reports; `sapien` is
PhysX as that package has it, with neither saving. ODE's near callback and hull collider must be
native code, so it runs through its backend too, with its own default of 20 iterations in one step.
"""

import argparse
import time

from catalogue import JOINTED_3D, PILES_3D, print_results
from raw_peers_3d import MuJoCo, Rapier, Sapien

from physplug.bench.race import race
from physplug.bench.runner import WorldRunner

PEERS = {
    "physx": lambda scene: WorldRunner(scene.replace(substeps=1, iterations=4), "physx"),
    "rapier3d": Rapier,
    "mujoco": MuJoCo,
    "sapien": Sapien,
    "ode": lambda scene: WorldRunner(scene.replace(substeps=1, iterations=20), "ode"),
}


def can_run(peer, scene):
    """MuJoCo's joints must be a tree, and SAPIEN's movable actors need a target at each step."""
    if peer == "sapien":
        return all(actor.kind != "movable" for actor in scene.actors)
    return not (peer == "mujoco" and scene.joints)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenes", nargs="*", default=[*PILES_3D, *JOINTED_3D])
    parser.add_argument("--peers", default="physx,sapien,rapier3d,mujoco")
    parser.add_argument("--seconds", type=float, default=3, help="for a peer on a scene")
    options = parser.parse_args()
    results = {}
    for name in options.scenes:
        benchmark = (PILES_3D | JOINTED_3D)[name]
        scene = benchmark.build()
        peers = [peer for peer in options.peers.split(",") if peer and can_run(peer, scene)]
        runners = {"builtin": WorldRunner(scene, "builtin")} | {p: PEERS[p](scene) for p in peers}
        results[name] = race(benchmark, scene, runners, None, time.process_time, options.seconds)
    print_results(results)


if __name__ == "__main__":
    main()
