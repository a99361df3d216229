"""Whether resident memory stays flat while things come and go, on each backend.

    python benchmarks/memory.py [--backends a,b] [--workloads actors,steps,worlds] [--scale 0.1]

Each run has a process of its own. Growth is counted from a fifth of the way in, by when pools and
caches have filled, to the end. The exit status is 1 if any run grows by more than 2 MB.
"""

import argparse
import gc
import subprocess
import sys
from collections import deque
from collections.abc import Iterator

import psutil

import physplug as pp

FLAT = 2e6
GEOMETRIES = (
    pp.Circle(radius=0.3),
    pp.Box(size=(0.6, 0.5)),
    pp.Polygon([(0, 0), (0.6, 0), (0.6, 0.2), (0.2, 0.2), (0.2, 0.6), (0, 0.6)]),
)
JOINTS = (
    pp.Revolute(motor=pp.Motor(speed=1, max_effort=1), limits=(-1, 1)),
    pp.Distance(spring=pp.Spring(frequency=2, damping_ratio=0.5)),
    pp.Prismatic(limits=(-0.2, 0.2)),
    pp.Weld(),
    pp.Rope(),
)


def listen(world: pp.World) -> list[pp.Subscription]:
    return [world.on(event, lambda _: None) for event in (pp.ContactBegin, pp.ContactEnd)]


def quiet_yard(system: pp.PhysicsSystem, substeps: int | None = None) -> pp.World:
    world = system.create_world(substeps=substeps)
    world.create_static_actor(pp.Box(size=(200, 1)), position=(0, -0.5))
    return world


def yard(system: pp.PhysicsSystem) -> pp.World:
    listen(world := quiet_yard(system))
    return world


def actors(system: pp.PhysicsSystem, count: int) -> Iterator[int]:
    """Actors made 100 at a time, each with its own name and material, and destroyed in contact."""
    world = yard(system)
    for done in range(0, count, 100):
        batch = [
            world.create_dynamic_actor(
                GEOMETRIES[i % 3], position=(i - 50, 0), name=str(done + i), friction=0.3
            )
            for i in range(100)
        ]
        world.step()
        for actor in batch:
            actor.destroy()
        yield done


def steps(system: pp.PhysicsSystem, count: int) -> Iterator[int]:
    """Every 20 steps a jointed pair is dropped, and the oldest of three pairs is taken away.

    Sub-steps and contact handlers are most of an adapter's time, so there is one sub-step, and
    handlers come and go too, for one drop in eleven.
    """
    world, pairs = quiet_yard(system, substeps=1), deque[list[pp.DynamicActor]]()
    for i, done in enumerate(range(0, count, 20)):
        pair = [
            world.create_dynamic_actor(GEOMETRIES[(i + k) % 3], position=(i % 4 * 3 + k, 0.5))
            for k in (0, 1)
        ]
        world.create_joint(JOINTS[i % len(JOINTS)], *pair)
        pairs.append(pair)
        if len(pairs) > 3:
            for actor in pairs.popleft():
                actor.destroy()
        handlers = [] if i % 11 else listen(world)
        world.run(steps=20)
        for handler in handlers:
            handler.cancel()
        yield done


def worlds(system: pp.PhysicsSystem, count: int) -> Iterator[int]:
    """Small worlds, dropped with all that is in them."""
    for done in range(count):
        world = yard(system)
        pair = [world.create_dynamic_actor(GEOMETRIES[k], position=(k, 0.2)) for k in (0, 1)]
        world.create_joint(JOINTS[0], *pair)
        world.step()
        yield done


WORKLOADS = {"actors": (actors, 200_000), "steps": (steps, 1_000_000), "worlds": (worlds, 5_000)}


def resident() -> int:
    gc.collect()
    return psutil.Process().memory_info().rss


def growth(backend: str, workload: str, scale: float) -> int:
    work, count = WORKLOADS[workload]
    count = round(count * scale)
    progress = work(pp.system(backend), count)
    next(done for done in progress if done >= count / 5)
    start = resident()
    # The work stops just short of its end, which would free the world and hide what it held.
    next(done for done in progress if done >= count - 100)
    return resident() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--backends", default=",".join(b.name for b in pp.backends() if b.available)
    )
    parser.add_argument("--workloads", default=",".join(WORKLOADS))
    parser.add_argument("--scale", type=float, default=1.0, help="a share of the full counts")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        print(growth(options.backends, options.workloads, options.scale))
        return 0
    flat = True
    for workload in options.workloads.split(","):
        for backend in options.backends.split(","):
            command = [sys.executable, __file__, "--child", f"--scale={options.scale}"]
            command += [f"--backends={backend}", f"--workloads={workload}"]
            grown = int(subprocess.check_output(command))
            flat &= grown <= FLAT
            count = round(WORKLOADS[workload][1] * options.scale)
            print(f"{backend:8} {count:>9,} {workload:6} {grown / 1e6:+7.2f} MB", flush=True)
    return 0 if flat else 1


if __name__ == "__main__":
    sys.exit(main())
