"""Whole jobs on `builtin` with its default settings."""

from itertools import pairwise

import numpy as np
import pytest

import physplug as pp


def new_world(scene):
    # Sleep would hide creep.
    return pp.system("builtin").create_world(scene, sleep=False)


def four_legged():
    """A 10 kg trunk on four legs that bend at hip and knee, with light links."""
    world = pp.system("builtin").create_world(gravity=(0, 0, -9.81), time_step=1 / 240)
    trunk = world.create_dynamic_actor(pp.Box((0.5, 0.2, 0.1)), mass=10)
    bone, foot = (
        pp.Box((0.03, 0.03, 0.16), offset=(0, 0, -0.1)),
        pp.Sphere(0.02, offset=(0, 0, -0.2)),
    )
    for x, y in ((0.2, 0.13), (0.2, -0.13), (-0.2, 0.13), (-0.2, -0.13)):
        thigh = world.create_dynamic_actor(bone, position=(x, y, 0), mass=0.8)
        shin = world.create_dynamic_actor(foot, position=(x, y, -0.2), mass=0.15, friction=1)
        for ends in ((trunk, thigh), (thigh, shin)):
            world.create_joint(
                pp.Revolute(axis=(0, 1, 0), drive=pp.Drive(effort_limits=(-30, 30))), *ends
            )
    return world.to_scene()


def stand(scene, posture, height):
    world = new_world(scene)
    world.create_static_actor(pp.Box((20, 20, 1)), position=(0, 0, -0.5), friction=1)
    robot = pp.Robot(world)
    robot.set_state(positions=posture, root_position=(0, 0, height))
    robot.drive(positions=posture, stiffness=100, damping=2)
    world.run(seconds=4)
    trunk = robot.links[0]
    start = trunk.position
    world.run(seconds=60)
    assert start.z > 0.85 * height
    assert (trunk.position - start).length < 1e-3
    carried = sum((robot.contact_force(link) for link in robot.links), pp.Vec3(0, 0, 0))
    assert carried == pytest.approx((0, 0, 9.81 * sum(link.mass for link in robot.links)), abs=0.2)


def test_a_quadruped_stands_for_a_minute():
    stand(four_legged(), [0.8, -1.6] * 4, 0.3)


def test_a_published_quadruped_does_too(pybullet_file, quietly_loaded):
    stand(quietly_loaded(pybullet_file("a1/a1.urdf"), floating=True), [0, 0.9, -1.8] * 4, 0.29)


def test_a_driven_arm_sags_by_its_load_over_its_stiffness():
    world = pp.system("builtin").create_world(pp.load("arm"))
    robot = pp.Robot(world)
    goal = robot.limits.clip(-1, 1) @ (0.3, 0.7)
    robot.drive(positions=goal, stiffness=300, damping=30)
    world.run(seconds=6)
    torques = robot.gravity_torques()
    assert np.abs(torques).max() > 1
    assert goal - robot.positions == pytest.approx(
        torques / 300, abs=0.02 * np.abs(torques).max() / 300
    )


def test_a_panda_picks_up_a_box_and_holds_it(pybullet_file, quietly_loaded):
    world = new_world(quietly_loaded(pybullet_file("franka_panda/panda.urdf")))
    robot, hand = pp.Robot(world), world.actor("panda_grasptarget")

    def reaching(goal):
        for _ in range(30):
            turn = pp.Quaternion(1, 0, 0, 0) * hand.rotation.inverse()
            error = [*(goal - hand.position), *(2 * np.sign(turn.w) * np.array(turn[:3]))]
            robot.positions += 0.5 * np.linalg.pinv(robot.jacobian(hand)) @ error
        return robot.positions[:7]

    robot.positions = 0, 0, 0, -2, 0, 2, 0.8, 0.04
    down, up = reaching(pp.Vec3(0.5, 0, 0.02)), reaching(pp.Vec3(0.5, 0, 0.25))
    world.create_static_actor(pp.Box((0.5, 0.5, 0.1)), position=(0.6, 0, -0.05))
    box = world.create_dynamic_actor(
        pp.Box((0.04,) * 3), position=(0.5, 0, 0.02), mass=0.3, friction=1
    )
    robot.drive(stiffness=[3000] * 7 + [1000], damping=[200] * 7 + [30])
    way = np.array([(*up, 0.04), (*down, 0.04), (*down, 0), (*up, 0)])
    for start, end in pairwise(way):
        for share in np.linspace(0, 1.3, 320).clip(0, 1):
            robot.drive(positions=start + (end - start) * share**2 * (3 - 2 * share))
            world.step()
    held = box.position
    world.run(seconds=10)
    assert held == pytest.approx((0.5, 0, 0.25), abs=0.01)
    assert (box.position - held).length < 1e-3
