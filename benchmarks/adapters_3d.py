"""What a step of MuJoCo or Rapier costs through physplug, against the engine called directly.

    python benchmarks/adapters_3d.py [--turns 20]

The scenes are 500 boxes in stacks of five, and Gymnasium's humanoid as it collapses and lies. Two
worlds take turns, and a ratio is the median over those turns. Times are of the process's CPU.
"""

import argparse
import statistics
import time
import warnings
from collections.abc import Callable
from importlib.resources import files
from itertools import product
from typing import Any

import mujoco
import rapier3d

import physplug as pp

Step = Callable[[], object]

PLACES = [(2.0 * x, 2.0 * y, 0.5 + z) for x, y, z in product(range(10), range(10), range(5))]
HUMANOID = str(files("gymnasium") / "envs/mujoco/assets/humanoid.xml")
STEPS_A_TURN = {"500 boxes": 2, "humanoid": 30}


def through_physplug(scene: str, backend: str, **options: Any) -> Any:
    system = pp.system(backend)
    if scene == "humanoid":
        humanoid = pp.load(HUMANOID)
        own = {backend: {**humanoid.backend_options.get(backend, {}), **options}}
        return system.create_world(humanoid.replace(backend_options=own, sleep=False))
    world = system.create_world(
        gravity=(0, 0, -9.81), time_step=1 / 240, sleep=False, backend_options={backend: options}
    )
    world.create_static_actor(pp.Plane(normal=(0, 0, 1)))
    world.create_dynamic_actors(pp.Box(size=(1, 1, 1)), positions=PLACES)
    return world


def raw_mujoco(scene: str) -> Step:
    if scene == "humanoid":
        model = mujoco.MjModel.from_xml_path(HUMANOID)
    else:
        box = '<body pos="{} {} {}"><freejoint/><geom type="box" size=".5 .5 .5"/></body>'
        model = mujoco.MjModel.from_xml_string(f"""
            <mujoco><option timestep="{1 / 240}"/><size memory="200M"/>
            <default><geom friction="0.5" density="1"/></default>
            <worldbody><geom type="plane" size="0 0 1"/>{"".join(box.format(*p) for p in PLACES)}
            </worldbody></mujoco>""")
    data = mujoco.MjData(model)
    return lambda: mujoco.mj_step(model, data)


def raw_rapier(scene: str) -> Step:
    """With our settings. The humanoid is Rapier's own copy of ours, without the adapter."""
    ours = through_physplug(scene, "rapier")
    ours.step()
    if scene == "humanoid":
        world = rapier3d.PhysicsWorld.restore(ours.native.snapshot())
    else:
        world = rapier3d.PhysicsWorld(gravity=(0, 0, -9.81))
        world.integration_parameters = ours.native.integration_parameters
        world.add_body(rapier3d.RigidBody.fixed(), [rapier3d.Collider.halfspace((0, 0, 1))])
        for place in PLACES:
            body = rapier3d.RigidBody.dynamic(translation=place, can_sleep=False)
            world.add_body(body, [rapier3d.Collider.cuboid(0.5, 0.5, 0.5)])
    world.set_num_threads(1)
    return world.step


def compare(raw: Step, ours: Step, steps: int, turns: int) -> tuple[float, float]:
    """The engine's microseconds a step, and our time as a multiple of that."""

    def seconds(step: Step) -> float:
        start = time.process_time()
        for _ in range(steps):
            step()
        return (time.process_time() - start) / steps

    raw(), ours()
    times = [(seconds(raw), seconds(ours)) for _ in range(turns)]
    ratio = statistics.median(second / first for first, second in times)
    return 1e6 * statistics.median(first for first, _ in times), ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--turns", type=int, default=20)
    turns = parser.parse_args().turns
    warnings.simplefilter("ignore", pp.PhysplugWarning)
    print("| scene | backend | engine alone, µs | through physplug |\n|---|---|---|---|")
    for scene, steps in STEPS_A_TURN.items():
        stock = {"stock": True} | ({} if scene == "humanoid" else {"timestep": 1 / 240})
        rows = {
            "`mujoco:stock`": (raw_mujoco, "mujoco", stock),
            "`mujoco`, against stock MuJoCo": (raw_mujoco, "mujoco", {}),
            "`rapier`": (raw_rapier, "rapier", {}),
        }
        for title, (raw, backend, options) in rows.items():
            world = through_physplug(scene, backend, **options)
            alone, ratio = compare(raw(scene), world.step, steps, turns)
            print(f"| {scene} | {title} | {alone:,.0f} | {ratio:.2f}× |", flush=True)
    world, part = through_physplug("500 boxes", "rapier"), raw_rapier("500 boxes")
    alone, ratio = compare(lambda: [part() for _ in range(4)], lambda: world.step(1 / 60), 1, turns)
    print(f"| 500 boxes, at 60 Hz | `rapier` | {alone:,.0f} | {ratio:.2f}× |")


if __name__ == "__main__":
    main()
