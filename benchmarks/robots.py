"""Gymnasium's hopper, ant and humanoid under random efforts, against MuJoCo at the same step.

    python benchmarks/robots.py [threads]

MuJoCo runs with its Euler integrator, which is its fastest, and also as the file asks, by RK4.
One world is driven from Python at each step. The batch is 256 worlds against MuJoCo's `rollout`,
and reads all its joints after each step, as `rollout` records its states.
Each ratio is the median over turns that the two take alternately, each from the start.
"""

import copy
import statistics
import sys
import time
import warnings
from importlib.resources import files

import mujoco
import numpy as np
from mujoco import rollout

import physplug as pp
from physplug.batch import Batch

WORLDS, STEPS, BATCH_STEPS, TURNS = 256, 1000, 200, 5


def race(title, count, ours, *theirs):
    def timed(prepare):
        run = prepare()
        start = time.perf_counter()
        run()
        return 1e6 * (time.perf_counter() - start) / count

    turns = [[timed(each) for each in (ours, *theirs)] for _ in range(TURNS)]
    line = f"{title:28} {statistics.median(turn[0] for turn in turns):5.1f} µs a step"
    for index, name in enumerate(("Euler", "RK4")[: len(theirs)], 1):
        other = statistics.median(turn[index] for turn in turns)
        ratio = statistics.median(turn[index] / turn[0] for turn in turns)
        line += f"; {name} {other:5.1f} µs, {ratio:.2f}× the speed"
    print(line)


def measure(name, threads):
    path = str(files("gymnasium") / "envs" / "mujoco" / "assets" / f"{name}.xml")
    scene, as_filed = pp.load(path), mujoco.MjModel.from_xml_path(path)
    model = copy.copy(as_filed)
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_EULER
    random = np.random.default_rng(0)
    controls = random.uniform(*model.actuator_ctrlrange.T, (WORLDS, STEPS, model.nu))
    robot = pp.Robot(pp.system("builtin").create_world(scene))
    actuators = {model.joint(joint).name: i for i, joint in enumerate(model.actuator_trnid[:, 0])}
    order = [actuators[joint.name] for joint in robot.driven]
    efforts = np.ascontiguousarray((controls * model.actuator_gear[:, 0])[..., order])

    def one_world():
        world = pp.system("builtin").create_world(scene)
        robot = pp.Robot(world)

        def run():
            for each in efforts[0]:
                robot.drive(efforts=each)
                world.step()

        return run

    def one_mujoco(model):
        data = mujoco.MjData(model)

        def run():
            for each in controls[0]:
                data.ctrl = each
                mujoco.mj_step(model, data)

        return run

    race(name, STEPS, one_world, lambda: one_mujoco(model), lambda: one_mujoco(as_filed))

    batch = Batch(scene, WORLDS, backend="builtin", threads=threads)
    by_step = np.ascontiguousarray(efforts.swapaxes(0, 1)[:BATCH_STEPS])
    by_world = np.ascontiguousarray(controls[:, :BATCH_STEPS])
    datas, full = (
        [mujoco.MjData(model) for _ in range(threads)],
        mujoco.mjtState.mjSTATE_FULLPHYSICS,
    )
    start = np.zeros(mujoco.mj_stateSize(model, full))
    mujoco.mj_getState(model, datas[0], start, full)

    def many_worlds():
        batch.reset()

        def run():
            for each in by_step:
                batch.set_drives(efforts=each)
                batch.step()
                batch.joints(driven)

        return run

    driven = [joint.name for joint in robot.joints]
    race(
        f"{WORLDS} of them, threads={threads}",
        WORLDS * BATCH_STEPS,
        many_worlds,
        lambda: lambda: rollout.rollout(model, datas, start, by_world),
    )

    world = pp.system("builtin").create_world(scene)
    robot, widest = pp.Robot(world), 0.0
    for each in efforts[0, :300]:
        robot.drive(efforts=each)
        world.step()
        widest = max(widest, *(joint.error for joint in world.joints))
    print(f"{'widest joint gap':28} {1e3 * widest:.5f} mm")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in ("hopper", "ant", "humanoid"):
        measure(name, int(sys.argv[1]) if len(sys.argv) > 1 else 1)
