"""Small worlds driven from Python: a game's loop, and a batch for reinforcement learning.

    python benchmarks/small_worlds.py

Each ratio is the median over turns that physplug and the raw peer take alternately.
"""

import statistics
import time

import numpy as np
from raw_peers import Pybox2d, Pymunk

import physplug as pp
from physplug.batch import Batch
from physplug.bench import scenes

WORLDS = 256


def compare(title, ours, theirs, calls, turns=31):
    def timed(call):
        start = time.perf_counter()
        for _ in range(calls):
            call()
        return 1e6 * (time.perf_counter() - start) / calls

    pairs = [(timed(ours), timed(theirs)) for _ in range(turns)]
    mine, other = (statistics.median(times) for times in zip(*pairs, strict=True))
    speed = statistics.median(b / a for a, b in pairs)
    print(f"{title}: {mine:.1f} µs against {other:.1f} µs, {speed:.2f}× the speed")


def game_loop():
    """Ten stacked boxes: add a force, step, read a position."""
    scene = scenes.large_pyramid(base=4)
    world, raw = pp.system("builtin").create_world(scene), Pymunk(scene)
    actor, space, body = world.actors[-1], raw.space, raw.bodies[-1]

    def ours():
        actor.add_force((0.1, 0))
        world.step()
        return actor.position

    def theirs():
        body.apply_force_at_local_point((0.1, 0))
        space.step(1 / 60)
        return body.position

    compare("game loop, against pymunk", ours, theirs, calls=1000)


def walker():
    """A hull on two legs of two parts, each with a motor and limits."""

    def part(size, position):
        shape = pp.ShapeDef(pp.Box(size), filter=pp.Filter(group=-1))
        return pp.ActorDef(shapes=[shape], position=position)

    def hinge(first, second, anchor):
        joint = pp.Revolute(
            local_anchors=(anchor, (0, 0.5)), limits=(-0.8, 0.8), motor=pp.Motor(0, 8)
        )
        return pp.JointDef(joint, first, second)

    floor = pp.ActorDef(kind="static", shapes=[pp.ShapeDef(pp.Box((200, 2)))], position=(0, -1))
    actors, joints = [floor, part((2, 0.5), (0, 2))], []
    for x in (-0.5, 0.5):
        joints += [hinge(1, len(actors), (x, 0)), hinge(len(actors), len(actors) + 1, (0, -0.5))]
        actors += [part((0.25, 1), (x, 1.5)), part((0.2, 1), (x, 0.5))]
    return pp.Scene(gravity=(0, -10), actors=actors, joints=joints)


def batch(threads, direct_joints):
    """Set four motors, step, and read the hull's state and each joint's angle and speed."""
    scene, chance = walker(), np.random.default_rng(1)
    scene = scene.replace(backend_options={"builtin": {"direct_joints": direct_joints}})
    worlds = Batch(scene, WORLDS, backend="builtin", threads=threads)
    raws = [Pybox2d(scene) for _ in range(WORLDS)]
    handles = [(raw.world, raw.bodies[1], list(raw.world.joints)) for raw in raws]

    def ours():
        worlds.set_motors(speeds=chance.uniform(-4, 4, (WORLDS, 4)))
        worlds.step()
        hull, joints = worlds.state([1]), worlds.joints()
        columns = (
            hull.positions[:, 0],
            hull.rotations,
            hull.velocities[:, 0],
            hull.angular_velocities,
        )
        return np.hstack([*columns, joints.positions, joints.speeds])

    def theirs():
        rows = []
        for (world, hull, joints), speeds in zip(
            handles, chance.uniform(-4, 4, (WORLDS, 4)).tolist(), strict=True
        ):
            for joint, speed in zip(joints, speeds, strict=True):
                joint.motorSpeed = speed
            world.Step(1 / 60, 8, 3)
            position, velocity = hull.position, hull.linearVelocity
            row = [position.x, position.y, hull.angle, velocity.x, velocity.y, hull.angularVelocity]
            rows.append(row + [joint.angle for joint in joints] + [joint.speed for joint in joints])
        return np.array(rows)

    compare(
        f"{WORLDS} walkers on {threads} thread(s), {direct_joints=}, against a loop over pybox2d",
        ours,
        theirs,
        calls=10,
    )


if __name__ == "__main__":
    game_loop()
    for direct_joints in (256, 0):
        batch(1, direct_joints)
        batch(2, direct_joints)
