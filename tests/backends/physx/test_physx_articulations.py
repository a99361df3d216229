"""A robot is one of PhysX's articulations, yet its links must act as any other actors."""

import math

import pytest
from pytest import approx

import physplug as pp

Z = (0, 0, 1)


@pytest.fixture
def space(system):
    return system.create_world(gravity=(0, 0, 0))


def rod(world, x, **options):
    return world.create_dynamic_actor(
        mass=1, inertia=(0.1, 0.1, 0.1), position=(x, 0, 0), **options
    )


def hinge(world, x, *ends, **options):
    options = options or {"drive": pp.Drive()}
    return world.create_joint(pp.Revolute(anchor=(x, 0, 0), axis=Z, **options), *ends)


def is_link(actor):
    return type(actor.native).__name__ == "PhysxArticulationLinkComponent"


@pytest.mark.parametrize("push", ["impulse", "velocity"])
def test_a_push_on_one_link_of_a_free_robot_keeps_momentum(space, push):
    first, second = rod(space, 0.5), rod(space, 1.5)
    hinge(space, 1, first, second)
    space.step()
    assert is_link(first) and is_link(second)
    if push == "impulse":
        second.add_impulse((0, 0.2, 0))
    else:
        second.velocity = (0, 0.2, 0)
    assert second.velocity == approx((0, 0.2, 0), abs=1e-6)
    space.run(steps=3)
    assert first.velocity + second.velocity == approx((0, 0.2, 0), abs=2e-3)
    spin = sum(a.position.cross(a.velocity).z + 0.1 * a.angular_velocity.z for a in (first, second))
    assert spin == approx(1.5 * 0.2, rel=0.01)


@pytest.mark.parametrize("reversed_", [False, True])
def test_a_link_that_is_set_about_its_hinge_stays_there_and_the_hinge_bears_it(system, reversed_):
    world = system.create_world(gravity=(0, -10, 0))
    base, arm = world.create_static_actor(), rod(world, 0.5)
    joint = hinge(world, 0, *((arm, base) if reversed_ else (base, arm)), armature=0.2, friction=20)
    world.step()
    assert is_link(arm)
    arm.position = (0.5 * math.cos(1), 0.5 * math.sin(1), 0)
    arm.rotation = pp.Quaternion.from_axis_angle(Z, 1)
    world.run(steps=10)
    sign = -1 if reversed_ else 1
    assert joint.angle == approx(sign, abs=1e-3)
    assert joint.reaction_force == approx((0, sign * 10, 0), abs=0.1)
    assert joint.reaction_torque == approx((0, 0, sign * 5 * math.cos(1)), abs=0.05)


def test_a_robot_that_loses_a_joint_goes_on_in_two_parts(space):
    links = [rod(space, x + 0.5, velocity=(0, 2, 0)) for x in range(3)]
    joints = [hinge(space, x + 1, links[x], links[x + 1]) for x in range(2)]
    space.run(steps=5)
    joints[1].destroy()
    space.run(steps=5)
    assert [is_link(link) for link in links] == [True, True, False]
    for x, link in enumerate(links):
        assert link.position == approx((x + 0.5, 2 * space.time, 0), abs=1e-4)


def test_the_joints_of_a_loop_are_no_part_of_an_articulation(system):
    world = system.create_world(gravity=(0, -10, 0))
    planks = [rod(world, x + 0.5) for x in range(8)]
    for x in range(9):
        hinge(world, x, *planks[max(x - 1, 0) : x + 1])
    world.run(seconds=1)
    assert not any(map(is_link, planks))
    assert planks[4].position == approx((4.5, 0, 0), abs=0.1)


@pytest.mark.parametrize("reversed_", [False, True])
def test_a_drive_that_pushes_into_a_limit_gives_its_effort_and_the_limit_bears_it(space, reversed_):
    ends = space.create_static_actor(), rod(space, 0.5)
    drive = pp.Drive(position=1, stiffness=40, damping=5)
    joint = hinge(space, 0, *ends[:: -1 if reversed_ else 1], drive=drive, limits=(-0.1, 0.25))
    space.run(seconds=0.4)
    assert joint.angle == approx(0.25, abs=1e-3)
    assert joint.motor_effort == approx(40 * 0.75, rel=0.01)
    assert joint.reaction_torque.z == approx(-40 * 0.75, rel=0.01)


def test_a_ball_joint_on_a_link_reports_its_load(system):
    world = system.create_world(gravity=(0, -10, 0))
    arm, load = rod(world, 0.5), rod(world, 1.5)
    shoulder = hinge(world, 0, arm, friction=100)
    wrist = world.create_joint(pp.Spherical(anchor=(1, 0, 0), friction=100), arm, load)
    world.run(steps=10)
    assert is_link(arm) and not is_link(load)
    assert wrist.reaction_force == approx((0, 10, 0), abs=0.2)
    assert wrist.reaction_torque == approx((0, 0, 5), abs=0.1)
    assert shoulder.reaction_torque == approx((0, 0, 20), abs=0.4)


def test_a_robot_falls_asleep_and_its_drive_wakes_it(system):
    world = system.create_world(gravity=(0, -10, 0))
    arm = rod(world, 0.5)
    joint = hinge(world, 0, arm, drive=pp.Drive(stiffness=500, damping=30))
    world.run(seconds=2)
    assert arm.sleeping
    joint.drive = joint.drive.replace(position=math.pi / 2)
    world.run(seconds=1)
    assert joint.angle == approx(math.pi / 2, abs=2e-3)


def test_a_gear_on_a_light_carrier_is_refused_by_name(space):
    carrier = space.create_dynamic_actor(mass=0.01, inertia=(1e-4,) * 3)
    pins = [
        space.create_joint(pp.Revolute(anchor=(x, 0, 0), axis=Z), carrier, rod(space, x))
        for x in (-1, 1)
    ]
    space.create_joint(pp.Gear(ratio=2), *pins)
    with pytest.raises(pp.UnsupportedFeatureError, match=r"gear.*lighter"):
        space.step()
