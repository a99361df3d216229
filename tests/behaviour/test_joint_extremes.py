"""Joints in the places where engines' own ones go wrong. The world's gravity is 10 m/s²."""

import math

import pytest
from pytest import approx

import physplug as pp

DOT = pp.Circle(radius=0.1)


@pytest.fixture
def weightless(system):
    return system.create_world(gravity=(0, 0))


def weight(world, mass=1, **options):
    return world.create_dynamic_actor(DOT, mass=mass, inertia=1, **options)


@pytest.mark.requires("joint_springs")
@pytest.mark.parametrize("target", [8, -11])
def test_spring_winds_through_whole_turns(weightless, target):
    hinge = pp.Revolute(spring=pp.Spring(frequency=0.25), target=target)
    joint = weightless.create_joint(hinge, weight(weightless))
    weightless.run(seconds=1)  # a quarter of a period; an implicit step loses ω² dt / 2 = 2%
    assert (joint.angle, joint.speed) == approx((target, target * math.pi / 2), rel=0.03)


@pytest.mark.requires("joint_springs", "joint_limits")
@pytest.mark.parametrize("kind", [pp.Revolute, pp.Prismatic])
def test_limit_stops_a_spring_short_of_its_target(weightless, kind):
    spring = pp.Spring(frequency=0.5, damping_ratio=1)
    joint = weightless.create_joint(
        kind(spring=spring, target=5, limits=(0, 1)), weight(weightless)
    )
    weightless.run(seconds=2)
    assert joint.position == approx(1, abs=0.04)


@pytest.mark.requires("joint_limits", "joint_motors")
def test_limits_set_many_turns_away_bring_the_hinge_back(weightless):
    joint = weightless.create_joint(pp.Revolute(), weight(weightless, angular_velocity=10))
    weightless.run(seconds=1)
    joint.configure(limits=(-0.5, 0.5), motor=pp.Motor(speed=-5, max_effort=1000))
    weightless.run(seconds=4)
    assert joint.angle == approx(-0.5, abs=0.04)


@pytest.mark.requires("rope_joint")
def test_actor_falls_freely_past_the_anchor_of_its_rope(world):
    bob = weight(world, position=(0, 1))
    world.create_joint(pp.Rope(anchors=((0, 0), (0, 1)), length=3), bob)
    world.run(seconds=0.8)
    assert bob.velocity.y == approx(-8, rel=1e-3)


@pytest.mark.requires("joint_springs")
def test_spring_of_no_length_pulls_from_any_side(world):
    bob = weight(world, position=(1, 0))
    spring = pp.Spring(frequency=1, damping_ratio=1)
    world.create_joint(pp.Distance(anchors=((0, 0), (1, 0)), length=0, spring=spring), bob)
    world.sleep = False
    world.run(seconds=1 / 4)
    assert bob.position.x == approx((1 + math.pi / 2) * math.exp(-math.pi / 2), abs=0.05)


@pytest.mark.requires("friction_joint")
def test_friction_joint_off_centre_acts_as_a_pin_when_strong(weightless):
    puck = weight(weightless, velocity=(0, 2))
    weightless.create_joint(pp.FrictionJoint(anchor=(-1, 0), max_force=1e4), puck)
    weightless.run(seconds=0.5)
    # The angular momentum about the anchor, m v r = 2, stays, and the inertia there is 2.
    assert puck.angular_velocity == approx(1, rel=0.02)
    assert puck.to_world((-1, 0)) == approx((-1, 0), abs=0.02)


@pytest.mark.requires("friction_joint")
def test_friction_joint_between_free_actors_keeps_their_momentum(weightless):
    first, second = weight(weightless, 1, velocity=(4, 0)), weight(weightless, 3)
    joint = weightless.create_joint(pp.FrictionJoint(max_force=3), first, second)
    weightless.run(seconds=0.5)
    assert (first.velocity.x, second.velocity.x) == approx((2.5, 0.5), rel=0.01)
    if weightless.supports("joint_loads"):
        assert joint.reaction_force == approx((3, 0), abs=0.06)


@pytest.mark.requires("motor_joint")
def test_motor_joints_goal_turns_with_its_first_actor(weightless):
    base, actor = weightless.create_movable_actor(angular_velocity=1), weight(weightless)
    motor = pp.MotorJoint(offset=(2, 0), max_force=1e4, max_torque=1e4)
    weightless.create_joint(motor, base, actor)
    weightless.run(seconds=1)
    base.angular_velocity = 0
    weightless.run(seconds=0.5)
    assert (*actor.position, actor.rotation) == approx(
        (2 * math.cos(1), 2 * math.sin(1), 1), abs=0.02
    )


@pytest.mark.requires("gear_joint", "joint_motors", "joint_loads")
@pytest.mark.parametrize("ratio", [4, 0.25])
@pytest.mark.parametrize(
    ("kind", "load"),
    [(pp.Revolute(anchor=(2, 0)), (0, 0, 10)), (pp.Prismatic(axis=(0, 1)), (0, 20, 0))],
    ids=["arm", "rack"],
)
def test_motor_holds_a_load_through_a_gear(world, kind, load, ratio):
    world.sleep = False
    drive = world.create_joint(pp.Revolute(motor=pp.Motor(0, max_effort=200)), weight(world))
    driven = world.create_joint(kind, weight(world, 2, position=(2.5, 0)))
    gear = world.create_joint(pp.Gear(ratio=ratio), drive, driven)
    world.run(seconds=2)
    assert driven.position == approx(0, abs=0.02)
    assert drive.motor_effort == approx(-sum(load) / ratio, rel=0.02)
    assert (*gear.reaction_force, gear.reaction_torque) == approx(load, abs=0.4)


@pytest.mark.requires("pulley_joint", "joint_loads", "sleep")
def test_pulley_rests_on_its_heavier_load_and_wakes_with_it(world):
    world.create_static_actor(pp.Box(size=(1, 1)), position=(-1, -0.6))
    heavy, light = weight(world, 3, position=(-1, 0)), weight(world, 2, position=(1, 0))
    pulley = world.create_joint(pp.Pulley(ground_anchors=((-1, 5), (1, 5))), heavy, light)
    world.run(seconds=2)
    assert light.sleeping
    assert pulley.reaction_force == approx((0, 20), abs=0.4)
    heavy.mass = 1
    world.run(seconds=0.5)
    assert light.velocity.y == approx(-10 / 3 * 0.5, rel=0.03)
