import math

import pytest
from pytest import approx

import physplug as pp

BOX = pp.Box(size=(1, 1))


def box(world, position=(0, 0), **options):
    return world.create_dynamic_actor(BOX, position=position, **options)


def test_off_centre_slider_accelerates_along_its_slope_only(world):
    slider = box(world)
    joint = world.create_joint(pp.Prismatic(anchor=(2, 1), axis=(0.6, 0.8)), slider)
    world.run(seconds=1)
    assert slider.velocity == approx((-8 * 0.6, -8 * 0.8), abs=1e-3)
    assert joint.reaction_force == approx((-6 * 0.8, 6 * 0.6), abs=1e-2)
    assert joint.error < 1e-4


@pytest.mark.parametrize("speed", [-1, 0, 2])
def test_lift_motor_carries_the_weight(world, speed):
    lift = box(world, mass=3)
    joint = world.create_joint(pp.Prismatic(axis=(0, 1), motor=pp.Motor(speed, 100)), lift)
    world.run(seconds=0.4)
    assert lift.velocity.y == approx(speed, abs=1e-6)
    assert joint.motor_effort == approx(30)
    assert joint.reaction_force == approx((0, 0), abs=1e-3)


@pytest.mark.parametrize(
    ("joint", "torque", "effort"),
    [
        (pp.Weld(anchor=(0, 0)), 10, 0),
        (pp.Weld(anchor=(0, 0), spring=pp.Spring(stiffness=1000, damping=60)), 10, 0),
        (pp.Revolute(anchor=(0, 0), limits=(0, 1)), 10, 0),
        (pp.Revolute(anchor=(0, 0), motor=pp.Motor(0, 100)), 0, 10),
        (pp.FrictionJoint(anchor=(0, 0), max_force=50, max_torque=50), 10, 0),
        (pp.Prismatic(anchor=(0, 0), axis=(0, 1), limits=(0, 1)), 10, 0),
    ],
)
def test_cantilever_loads_balance_its_weight(world, joint, torque, effort):
    made = world.create_joint(joint, box(world, (1, 0)))
    world.run(seconds=2)
    assert made.reaction_force == approx((0, 10), abs=0.05)
    assert (made.reaction_torque, made.motor_effort) == approx((torque, effort), abs=0.05)


@pytest.mark.parametrize(
    "joint",
    [
        pp.Distance(anchors=((0, 2), (0, 0))),
        pp.Distance(anchors=((0, 2), (0, 0)), spring=pp.Spring(3, 1)),
        pp.Distance(anchors=((0, 0), (0, 0))),
        pp.Rope(anchors=((0, 2), (0, 0))),
        pp.Wheel(spring=pp.Spring(3, 1)),
        pp.Wheel(),
        pp.Mouse(),
        pp.MotorJoint(),
    ],
)
def test_hanging_joint_carries_the_weight(world, joint):
    made = world.create_joint(joint, box(world))
    world.run(seconds=2)
    assert made.reaction_force.y + made.motor_effort == approx(10, abs=0.05)


@pytest.mark.parametrize("frequency", [1, 10, 40, 70, 1000])
def test_spring_of_any_stiffness_sags_by_g_over_omega_squared(world, frequency):
    bob = box(world, can_sleep=False)
    spring = pp.Spring(frequency, 0.5)
    world.create_joint(pp.Distance(anchors=((0, 2), (0, 0)), spring=spring), bob)
    world.run(seconds=4)
    rigid_give = 10 * (world.time_step / 4) ** 2 / 20  # g h² over the solver's passes
    assert bob.position.y == approx(-10 / (math.tau * frequency) ** 2, abs=rigid_give)


def test_pulley_is_an_atwood_machine(world):
    heavy, light = box(world, (-2, 0), mass=3), box(world, (2, 0), mass=1)
    joint = world.create_joint(pp.Pulley(ground_anchors=((-2, 9), (2, 9))), heavy, light)
    world.run(seconds=1)
    assert (heavy.velocity.y, light.velocity.y) == approx((-5, 5))
    assert joint.reaction_force.y == approx(15)


def test_rack_follows_its_pinion(weightless):
    pinion, rack = box(weightless), box(weightless, (0, 3))
    hinge = weightless.create_joint(pp.Revolute(motor=pp.Motor(2)), pinion)
    slide = weightless.create_joint(pp.Prismatic(), rack)
    weightless.create_joint(pp.Gear(ratio=4), hinge, slide)
    weightless.run(seconds=5)
    assert hinge.angle == approx(10, abs=0.02)
    assert slide.travel == approx(-hinge.angle / 4, abs=1e-4)


def test_mouse_pulls_with_its_full_force_and_no_more(weightless):
    dragged = box(weightless)
    weightless.create_joint(pp.Mouse(point=(300, 400), max_force=5), dragged)
    weightless.run(seconds=1)
    assert dragged.velocity == approx((3, 4))


def test_joint_that_starts_apart_closes_without_a_kick(weightless):
    hull, leg = box(weightless, mass=5), box(weightless, (1.5, 0.3), rotation=1)
    hinge = pp.Revolute(local_anchors=((0.5, 0), (-0.5, 0)), limits=(-0.2, 0.2), reference_angle=0)
    joint = weightless.create_joint(hinge, hull, leg)
    weightless.step()
    assert joint.error < 1e-3
    assert joint.angle < 0.201
    assert math.hypot(*leg.velocity) < 0.01
    assert hull.position * 5 + leg.position == approx((1.5, 0.3))


def test_weld_holds_actors_that_cannot_turn(world):
    upper, lower = box(world, fixed_rotation=True), box(world, (2, 0), fixed_rotation=True)
    world.create_joint(pp.Weld(), upper)
    world.create_joint(pp.Weld(), upper, lower)
    world.run(seconds=1)
    assert lower.position == approx((2, 0), abs=1e-3)


def test_joint_waits_for_a_dynamic_actor(world):
    bob = world.create_movable_actor(BOX, position=(0, -1))
    world.create_joint(pp.Revolute(anchor=(0, 0)), bob)
    world.run(steps=5)
    bob = bob.change_kind("dynamic")
    world.run(seconds=1)
    assert bob.position == approx((0, -1), abs=1e-3)


def test_welded_beam_comes_to_rest(world):
    link = None
    for i in range(8):
        last, link = link, world.create_dynamic_actor(pp.Box(size=(0.5, 0.1)), position=(i / 2, 0))
        world.create_joint(pp.Weld(anchor=(i / 2 - 0.25, 0)), last, link)
    world.run(seconds=20)
    assert link.sleeping
    assert link.position.y == approx(0, abs=0.05 * 4)


def test_whirling_rope_keeps_its_length(weightless):
    stone = box(weightless, (1, 0), velocity=(0, 20))
    weightless.create_joint(pp.Rope(anchors=((0, 0), (1, 0))), stone)
    weightless.run(seconds=3)
    assert stone.position.length == approx(1, abs=0.02)


def test_small_gaps_in_a_chain_close_without_whipping_it(weightless):
    planks = [box(weightless, (2 * i + 1, 0)) for i in range(10)]
    for i, (left, right) in enumerate(zip([None, *planks], planks, strict=False)):
        anchors = ((0.996 if i else 0, 0), (-1, 0))
        weightless.create_joint(pp.Revolute(local_anchors=anchors), left, right)
    weightless.step()
    assert planks[-1].velocity.length < 0.1
    weightless.run(seconds=3)
    assert max(joint.error for joint in weightless.joints) < 1e-4


@pytest.mark.parametrize("kind", [pp.Weld, pp.Prismatic])
def test_anchor_far_from_a_small_actor_holds_it(world, kind):
    bead = world.create_dynamic_actor(pp.Circle(radius=0.05), position=(50, 0), rotation=1, mass=1)
    joint = world.create_joint(kind(anchor=(0, 3)), bead)
    world.run(seconds=1)
    assert bead.position == approx((50, 0), abs=1e-3)
    assert joint.reaction_torque == approx(500, rel=1e-3)


@pytest.mark.parametrize(
    ("joint", "motion"),
    [
        (pp.Revolute(limits=(-0.5, 1)), {"angular_velocity": 11}),
        (pp.Prismatic(limits=(-0.5, 1)), {"velocity": (11, 0)}),
        (pp.Rope(anchors=((0, 0), (0, 0)), length=1), {"velocity": (11, 0)}),
    ],
)
def test_limit_stops_dead(weightless, joint, motion):
    actor = box(weightless, **motion)
    weightless.create_joint(joint, actor)
    weightless.run(seconds=0.4)
    assert actor.position.x + actor.rotation == approx(1)
    assert (*actor.velocity, actor.angular_velocity) == approx((0, 0, 0), abs=1e-6)


def test_only_a_stalled_motor_lets_its_actor_sleep(weightless):
    stalled, slow = box(weightless), box(weightless, (3, 0))
    weightless.create_joint(pp.Revolute(limits=(0, 0.1), motor=pp.Motor(1, 5)), stalled)
    weightless.create_joint(pp.Revolute(motor=pp.Motor(0.001, 5)), slow)
    weightless.run(seconds=2)
    assert (stalled.sleeping, slow.sleeping) == (True, False)


def test_brake_holds_a_long_arm_without_creeping(world):
    arm = box(world, (2, 0), can_sleep=False)
    world.create_joint(pp.Revolute(anchor=(0, 0), motor=pp.Motor(0, 100)), arm)
    world.run(seconds=2)
    assert arm.angular_velocity == approx(0, abs=1e-9)
