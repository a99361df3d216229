"""What the adapter builds from PhysX's parts, where the conformance suite does not reach."""

import math
import warnings

import pytest
from pytest import approx

import physplug as pp

BALL = pp.Circle(radius=0.5)
FLOOR = pp.Box(size=(60, 1), offset=(0, -0.5))


def test_only_unlike_materials_are_warned_of(world):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        world.create_static_actor(FLOOR)
        world.create_dynamic_actor(BALL, position=(0, 1))
    with pytest.warns(pp.PhysplugWarning, match="restitution.*average"):
        ball = world.create_dynamic_actor(BALL, position=(5, 0.6), restitution=0.8)
    world.gravity, ball.velocity = (0, 0), (0, -5)
    world.run(seconds=0.2)
    assert ball.velocity.y == approx(5 * 0.4, rel=0.02)


@pytest.mark.filterwarnings("ignore::physplug.PhysplugWarning")
def test_a_friction_of_zero_slides_on_anything(world):
    world.create_static_actor(FLOOR, friction=2)
    box = world.create_dynamic_actor(pp.Box((1, 1)), position=(0, 0.5), velocity=(5, 0), friction=0)
    world.run(seconds=1)
    assert box.velocity.x == approx(5, rel=1e-3)


def test_the_33rd_filter_is_refused_until_another_is_out_of_use(world):
    world.create_static_actor(FLOOR, filter=pp.Filter(mask=1))
    balls = [
        world.create_dynamic_actor(BALL, position=(2 * i - 30, 0.5), filter=pp.Filter(category=i))
        for i in range(1, 32)
    ]
    late = {"position": (-28, 0.5), "filter": pp.Filter(category=64)}
    with pytest.raises(pp.InvalidValueError, match="32 distinct"):
        world.create_dynamic_actor(BALL, **late)
    assert len(world.actors) == 32
    # It takes over the bit of a filter that met the floor and the third ball, and meets neither.
    balls[0].destroy()
    late = {"position": (-24, 1.5), "filter": pp.Filter(category=64, mask=0)}
    ghost = world.create_dynamic_actor(BALL, **late)
    world.run(seconds=1)
    assert ghost.velocity.y == approx(-10, rel=1e-3)
    assert [ball.position.y > 0 for ball in balls[1:29]] == [i % 2 == 1 for i in range(2, 30)]


def test_a_hundred_negative_groups_take_one_filter(world):
    world.create_static_actor(pp.Box(size=(400, 1), offset=(0, -0.5)))
    twins = [
        world.create_dynamic_actor(BALL, position=(2 * i, 0.5), filter=pp.Filter(group=-1 - i))
        for i in range(100)
        for _ in range(2)
    ]
    world.run(seconds=0.3)
    for i, ball in enumerate(twins):
        assert ball.position == approx((2 * (i // 2), 0.5), abs=0.01)


def test_a_pile_made_with_overlaps_does_not_burst(world):
    world.create_static_actor(FLOOR)
    pile = [world.create_dynamic_actor(BALL, position=(0.98 * i, 0.5)) for i in range(20)]
    world.run(seconds=0.1)
    # Each of the 19 overlaps is undone at 0.2 m/s, and the two ends share the sum.
    assert max(ball.velocity.length for ball in pile) < 19 * 0.2 / 2


def test_an_actor_made_deep_in_the_floor_soon_comes_out(world):
    world.create_static_actor(FLOOR)
    box = world.create_dynamic_actor(pp.Box((1, 1)), position=(0, 0.1))
    world.run(seconds=1)
    assert box.position.y == approx(0.5, abs=0.01)


def test_an_actor_outlives_many_changes_of_its_shapes_with_its_joint_and_speed(world):
    world.gravity = (0, 0)
    wheel = world.create_dynamic_actor(BALL, mass=1, inertia=1, angular_velocity=6)
    hinge = world.create_joint(pp.Revolute(), wheel)
    for _ in range(120):
        wheel.create_shape(BALL, density=0).destroy()
        world.step()
    assert hinge.angle == approx(12, rel=1e-3)
    assert len(wheel.native.collision_shapes) < 25


def test_turns_are_counted_beyond_half_a_turn_a_step(world):
    wheel = world.create_dynamic_actor(BALL, angular_velocity=300)
    hinge = world.create_joint(pp.Revolute(), wheel)
    world.run(seconds=0.5)
    assert hinge.angle == approx(150, rel=0.01)


def test_a_hinge_spring_is_linear_over_whole_turns(world):
    world.gravity = (0, 0)
    wheel = world.create_dynamic_actor(BALL, inertia=0.1)
    hinge = world.create_joint(pp.Revolute(spring=pp.Spring(stiffness=5, damping=1.5)), wheel)
    world.before_step(lambda _: wheel.add_torque(40))
    world.run(seconds=3)
    assert hinge.angle == approx(8, rel=0.01)


def test_an_actor_under_a_lasting_force_falls_asleep(world):
    world.create_static_actor(FLOOR)
    boxes = [
        world.create_dynamic_actor(pp.Box((1, 1)), position=(0, y), gravity_scale=2)
        for y in (0.5, 1.5)
    ]
    world.run(seconds=1)
    assert all(box.sleeping for box in boxes)


def test_a_ball_rolls_on_a_thick_chain_at_its_own_radius(world):
    world.gravity = (3, -10)
    world.create_static_actor(pp.Chain([(x, 0) for x in range(-2, 12)], radius=0.2))
    ball = world.create_dynamic_actor(BALL, position=(0, 0.7))
    world.run(seconds=2)
    assert ball.velocity.x == approx(2 / 3 * 3 * 2, rel=0.02)
    assert ball.position.y == approx(0.7, abs=0.01)


def test_flat_actors_stay_exactly_in_the_plane(world):
    world.create_static_actor(pp.Chain([(-4, 4), (-1, 0), (1, 0), (4, 4)]))
    forms = [BALL, pp.Capsule(0.2, 1), pp.Polygon([(0, 0), (1, 0), (0, 0.6)]), pp.Box((1, 0.4))]
    pile = [
        world.create_dynamic_actor(forms[i % 4], position=(0.1 * i, 1 + 0.3 * i), rotation=i)
        for i in range(12)
    ]
    world.run(seconds=4)
    for actor in pile:
        pose = actor.native.entity_pose
        assert (pose.p[2], *pose.q[1:3]) == approx((0, 0, 0), abs=1e-6)
        assert actor.position.y > -0.1


def test_wedges_do_not_slide_through_the_hollow_corner_of_a_chain(world):
    world.create_static_actor(pp.Chain([(-4, 4), (-1, 0), (1, 0), (4, 4)]))
    wedge, alone = pp.Polygon([(0, 0), (1, 0), (0, 0.6)]), pp.Filter(group=-1)
    for i in range(50):
        world.create_dynamic_actor(wedge, position=(i / 10 - 2.5, 4.5), rotation=i, filter=alone)
    world.run(seconds=3)
    assert world.state().positions[:, 1].min() > -0.01


def test_a_heavy_door_does_not_sag_on_its_hinge(world3d):
    door = world3d.create_dynamic_actor(pp.Box((2, 1, 0.1)), position=(1, 0, 0), mass=500)
    hinge = world3d.create_joint(pp.Revolute(anchor=(0, 0, 0), axis=(0, 1, 0)), door)
    door.add_angular_impulse((0, 500 * (4.01 / 12 + 1), 0))
    world3d.run(seconds=3)
    assert door.position == approx((math.cos(3), 0, -math.sin(3)), abs=0.03)
    assert hinge.angle == approx(3, rel=0.01)


@pytest.mark.parametrize(
    ("joint", "words"),
    [
        (pp.Revolute(collide=True), "collision between jointed actors"),
        (pp.Revolute(break_force=5), "joint forces and breaking"),
        (pp.Pulley(ground_anchors=((0, 3), (2, 3))), "pulley joint"),
    ],
)
def test_what_the_binding_lacks_is_refused_by_name(world, joint, words):
    actors = [world.create_dynamic_actor(BALL, position=(x, 0)) for x in (0, 2)]
    with pytest.raises(pp.UnsupportedFeatureError, match=f"physx.*{words}.*builtin"):
        world.create_joint(joint, *actors)
