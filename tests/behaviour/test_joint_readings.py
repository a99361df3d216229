"""Reading joints, changing them, and breaking them. The world's gravity is 10 m/s²."""

import math

import pytest
from pytest import approx

import physplug as pp

DOT = pp.Circle(radius=0.1)


def weight(world, mass=1, **options):
    return world.create_dynamic_actor(DOT, mass=mass, inertia=1, **options)


def test_readings_are_the_seconds_relative_to_the_first(system):
    world = system.create_world(gravity=(0, 0))
    a, b = weight(world, angular_velocity=1), weight(world, angular_velocity=5)
    forward, backward = (world.create_joint(pp.Revolute(), *ends) for ends in ((a, b), (b, a)))
    world.run(seconds=4)
    assert (forward.position, forward.speed) == approx((16, 4), rel=0.005)
    assert (backward.position, backward.speed) == approx((-16, -4), rel=0.005)


def test_sliders_axis_turns_with_its_first_actor(world):
    rail = world.create_movable_actor(angular_velocity=math.pi / 2)
    bead = weight(world)
    joint = world.create_joint(pp.Prismatic(motor=pp.Motor(1, max_effort=1e4)), rail, bead)
    world.run(seconds=1)
    one_step = 1.05 * (math.pi / 2) ** 2 * world.time_step  # ω² r dt, as the axis lags by a step
    assert (joint.travel, joint.speed) == approx((1, 1), abs=one_step)
    assert bead.position == approx((0, 1), abs=one_step)


def test_whole_turns_survive_a_teleport_a_change_of_kind_and_a_pause(world):
    wheel = weight(world, angular_velocity=5)
    joint = world.create_joint(pp.Revolute(), wheel)
    world.run(seconds=2)
    angle = joint.angle
    wheel.rotation += 0.5
    wheel.change_kind("static").change_kind("dynamic")
    wheel.enabled = False
    world.step()
    wheel.enabled = True
    wheel.mass = 3
    world.step()
    assert angle == approx(10, rel=0.005)
    assert joint.angle == approx(angle + 0.5, abs=1e-3)


def test_anchors_stay_put_when_the_centre_of_mass_moves(world):
    bob = weight(world, position=(0, -1))
    joint = world.create_joint(pp.Revolute(anchor=(0, 0)), bob)
    world.step()
    bob.set_mass(2, (0, -1), 1)
    world.run(seconds=1)
    assert joint.anchors[1] == approx((0, 0), abs=0.01)
    assert bob.position == approx((0, -1), abs=0.01)


@pytest.mark.requires("joint_limits")
def test_reference_angle_sets_where_limits_count_from(world):
    wheel = weight(world, rotation=1)
    hinge = pp.Revolute(reference_angle=0.25, limits=(0, 1), motor=pp.Motor(1, max_effort=5))
    joint = world.create_joint(hinge, wheel)
    assert joint.angle == approx(0.75, abs=1e-4)
    world.run(seconds=2)
    assert wheel.rotation == approx(1.25, abs=0.04)  # Box2D's slop is 2°


@pytest.mark.requires("joint_loads")
def test_reaction_is_the_centripetal_force(system):
    world = system.create_world(gravity=(0, 0))
    bob = weight(world, 3, position=(2, 0), velocity=(0, 2), angular_velocity=1)
    joint = world.create_joint(pp.Revolute(anchor=(0, 0)), bob)
    world.run(seconds=1)
    assert joint.reaction_force == approx(bob.position * -3, abs=0.03 * 6)


@pytest.mark.requires("joint_loads", "sleep")
def test_load_is_still_read_asleep_and_after_a_step_of_another_length(world):
    joint = world.create_joint(pp.Revolute(anchor=(0, 1)), weight(world, 3))
    for _ in range(20):
        world.step(0.005)
    assert joint.reaction_force == approx((0, 30), abs=0.6)
    world.run(seconds=2)
    assert joint.second.sleeping
    assert joint.reaction_force == approx((0, 30), abs=0.6)


@pytest.mark.requires("joint_loads", "joint_springs", "joint_limits")
@pytest.mark.parametrize(
    "kind",
    [
        pp.Distance(anchors=((0, 1), (0, 0)), spring=pp.Spring(2, damping_ratio=1)),
        pp.Prismatic(axis=(0, 1), spring=pp.Spring(2, damping_ratio=1)),
        pp.Prismatic(axis=(0, 1), limits=(-0.1, 0.1)),
        pp.Wheel(spring=pp.Spring(2, damping_ratio=1)),
        pp.Wheel(),
        pp.FrictionJoint(max_force=50),
        pp.MotorJoint(),
        pp.Mouse(),
    ],
    ids=lambda kind: kind.type,
)
def test_every_joint_reports_the_weight_it_carries(system, kind):
    if not system.supports(f"{kind.type}_joint"):
        pytest.skip(f"{system.name} lacks {kind.type}_joint")
    world = system.create_world(gravity=(0, -10), sleep=False)
    joint = world.create_joint(kind, weight(world, 3))
    world.run(seconds=2)
    assert joint.reaction_force == approx((0, 30), abs=0.6)


@pytest.mark.requires("joint_springs")
@pytest.mark.parametrize("kind", [pp.Distance(anchors=((0, 1), (0, 0))), pp.Wheel()], ids=type)
def test_spring_can_be_added_changed_and_removed(world, kind):
    bob = weight(world, 2)
    joint = world.create_joint(kind, bob)
    for stiffness in (100, 50, None):
        joint.spring = stiffness and pp.Spring(stiffness=stiffness, damping=20)
        world.run(seconds=3)
        assert bob.position.y == approx(-20 / stiffness if stiffness else 0, abs=0.02)


@pytest.mark.requires("joint_springs")
def test_spring_keeps_its_frequency_when_the_mass_changes(world):
    bob = weight(world)
    world.create_joint(pp.Prismatic(axis=(0, 1), spring=pp.Spring(1, damping_ratio=1)), bob)
    bob.mass = 20
    world.run(seconds=3)
    assert bob.position.y == approx(-10 / math.tau**2, abs=0.02)


@pytest.mark.requires("motor_joint")
def test_motor_joint_follows_a_goal_that_moves_on_every_step(world):
    actor = weight(world)
    joint = world.create_joint(pp.MotorJoint(max_force=1e4, max_torque=1e4), actor)
    for step in range(240):
        share = min(step / 180, 1)
        joint.configure(offset=(2 * share, share), angle=8 * share)
        world.step()
    assert (*actor.position, joint.angle) == approx((2, 1, 8), abs=0.02)


@pytest.mark.requires("rope_joint")
def test_setting_that_the_joint_lacks_is_refused(world):
    rope = world.create_joint(pp.Rope(anchors=((0, 1), (0, 0))), weight(world))
    with pytest.raises(pp.PhysplugError, match="rope"):
        rope.motor_speed = 1


@pytest.mark.requires("joint_loads")
def test_only_the_overloaded_joint_breaks_and_says_why(world):
    upper, lower = weight(world, 1, position=(0, -1)), weight(world, 2, position=(0, -2))
    top = world.create_joint(pp.Revolute(anchor=(0, 0), break_force=45), upper)
    link = world.create_joint(pp.Revolute(anchor=(0, -1.5), break_force=45), upper, lower)
    breaks = []
    world.on(pp.JointBreak, breaks.append)
    world.run(seconds=1)
    assert not breaks
    top.configure(break_force=25)
    world.run(seconds=0.5)
    [event] = breaks
    assert (event.joint, event.first, event.second) == (top, None, upper)
    assert event.force == approx((0, 30), abs=0.6)
    assert (top.alive, link.alive) == (False, True)
    assert lower.velocity.y == approx(-5, abs=0.2)  # it is carried for the step that breaks it


@pytest.mark.requires("joint_loads")
@pytest.mark.parametrize(("strength", "holds"), [(8, False), (16, True)])
def test_weld_breaks_by_torque(world, strength, holds):
    weld = pp.Weld(anchor=(0, 0), break_torque=strength)
    joint = world.create_joint(weld, weight(world, position=(1, 0)))
    world.run(seconds=1)
    assert joint.alive == holds
