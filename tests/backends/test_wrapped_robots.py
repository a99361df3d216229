"""Robots with links of next to no mass, on the engines that take them as bodies and joints."""

import numpy as np
import pytest

import physplug as pp


@pytest.fixture(params=["ode", "physx"])
def backend(request):
    try:
        return pp.system(request.param).name
    except pp.BackendUnavailableError as error:
        pytest.skip(str(error))


def carrier(world, x):
    return world.create_dynamic_actor(mass=1e-9, inertia=(1e-11,) * 3, position=(x, 0, 0))


def test_a_driven_arm_sags_as_statics_says_across_a_massless_link(system):
    world = system.create_world(gravity=(0, -10, 0), sleep=False)
    upper, hand = (
        world.create_dynamic_actor(mass=mass, inertia=(0.001 * mass,) * 3, position=(x, 0, 0))
        for mass, x in ((3, 0.25), (0.5, 0.6))
    )
    flange, drive = carrier(world, 0.5), pp.Drive(stiffness=1000, damping=50)
    shoulder = world.create_joint(pp.Revolute(anchor=(0, 0, 0), drive=drive), upper)
    wrist = world.create_joint(pp.Revolute(anchor=(0.5, 0, 0), drive=drive), upper, flange)
    world.create_joint(pp.Weld(anchor=(0.5, 0, 0)), flange, hand)
    world.run(seconds=1)
    torques = 3 * 10 * 0.25 + 0.5 * 10 * 0.6, 0.5 * 10 * 0.1
    assert (shoulder.motor_effort, wrist.motor_effort) == pytest.approx(torques, rel=0.02)
    assert hand.position.y == pytest.approx(-(0.6 * torques[0] + 0.1 * torques[1]) / 1000, rel=0.02)
    assert hand.velocity.length < 1e-3


def test_three_hinges_on_one_body_keep_their_limits_under_random_efforts(system):
    world = system.create_world(gravity=(0, -10, 0), time_step=0.003)
    trunk = world.create_dynamic_actor(mass=8, inertia=(0.1, 0.1, 0.1))
    thigh = world.create_dynamic_actor(mass=4, inertia=(0.07, 0.01, 0.07), position=(0, -0.2, 0))
    links, options = [trunk, carrier(world, 0), carrier(world, 0), thigh], {"limits": (-0.4, 0.2)}
    for axis, first, second in zip(np.eye(3), links, links[1:], strict=False):
        hinge = pp.Revolute(anchor=(0, 0, 0), axis=axis, armature=0.01, damping=1, **options)
        world.create_joint(hinge, first, second)
    robot, dice, reached = pp.Robot(world), np.random.default_rng(0), []
    for _ in range(40):
        robot.drive(efforts=dice.uniform(-40, 40, 3))
        world.run(steps=10)
        reached.append(robot.positions)
    assert (np.min(reached), np.max(reached)) == pytest.approx((-0.4, 0.2), abs=0.02)
    fall = (8 * trunk.velocity.y + 4 * thigh.velocity.y) / 12
    assert fall == pytest.approx(-10 * world.time_step * 400, rel=0.02)
