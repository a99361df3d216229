"""Armature and drives where they dwarf the bodies."""

import math

import pytest

import physplug as pp

pytestmark = pytest.mark.requires("joint_armature", "joint_drives")


def link(world, x, mass=1):
    return world.create_dynamic_actor(pp.Box((1, 0.1)), position=(x + 0.5, 0), mass=mass)


def test_a_pendulum_swings_as_slowly_as_its_armature_makes_it(world):
    arm = link(world, 0)
    arm.rotation, arm.position = -1.4, pp.Vec2(0.5, 0).rotated(-1.4)
    hinge = world.create_joint(pp.Revolute(anchor=(0, 0), armature=5), arm)
    world.sleep = False
    world.run(seconds=math.pi * math.sqrt((5 + 1 / 3) / 5))
    assert hinge.angle == pytest.approx(-2 * (math.pi / 2 - 1.4), rel=0.03)


@pytest.mark.parametrize("stiffness", [300, 1e5])
@pytest.mark.requires("joint_loads")
def test_an_arm_of_two_links_sags_by_its_loads_over_its_gains(world, stiffness):
    world.sleep = False
    upper, lower = link(world, 0), link(world, 1)
    drive = pp.Drive(stiffness=stiffness, damping=stiffness / 5, effort_limits=(-60, 60))
    shoulder = world.create_joint(pp.Revolute(anchor=(0, 0), drive=drive), upper)
    elbow = world.create_joint(pp.Revolute(anchor=(1, 0), drive=drive), upper, lower)
    world.run(seconds=3)
    assert (shoulder.motor_effort, elbow.motor_effort) == pytest.approx((20, 5), rel=0.03)
    assert shoulder.angle == pytest.approx(-20 / stiffness, abs=2e-3)


@pytest.mark.requires("joint_loads")
def test_a_stiff_drive_gives_way_at_its_limit(world):
    slider = link(world, 0, mass=2)
    drive = pp.Drive(stiffness=1e6, damping=1e4, effort_limits=(-15, 15))
    joint = world.create_joint(pp.Prismatic(axis=(0, 1), drive=drive), slider)
    world.run(seconds=1)
    assert (joint.speed, joint.motor_effort) == pytest.approx((-2.5, 15), rel=0.02)


def test_a_slow_drive_does_not_fall_asleep(world):
    joint = world.create_joint(
        pp.Prismatic(drive=pp.Drive(speed=0.005, damping=1e3)), link(world, 0)
    )
    world.run(seconds=2)
    assert joint.travel == pytest.approx(0.01, rel=0.02)
