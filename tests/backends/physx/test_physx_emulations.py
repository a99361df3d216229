"""What the adapter builds from PhysX's parts, where the conformance suite does not reach."""

import math
import threading
from itertools import product

import pytest
from pytest import approx

import physplug as pp

BALL = pp.Circle(radius=0.5)
FLOOR = pp.Box(size=(60, 1), offset=(0, -0.5))


def test_a_world_takes_any_number_of_filters(world):
    world.create_static_actor(pp.Box(size=(400, 1), offset=(0, -0.5)), filter=pp.Filter(mask=1))
    balls = [
        world.create_dynamic_actor(BALL, position=(2 * i, 0.5), filter=pp.Filter(category=i))
        for i in range(1, 80)
    ]
    world.run(seconds=0.5)
    assert [ball.position.y > 0 for ball in balls] == [i % 2 == 1 for i in range(1, 80)]


@pytest.mark.parametrize("solver", ["auto", "pgs"])
@pytest.mark.parametrize("speed", [5, 30, 120])
def test_a_fast_rough_blow_has_friction_and_restitution_at_any_phase(system, solver, speed):
    for phase, restitution in product(range(5), (0, 0.6)):
        world = system.create_world(
            gravity=(0, 0, 0), backend_options={"physx": {"solver": solver}}
        )
        world.create_static_actor(pp.Box((900, 1, 9), offset=(0, -0.5, 0)), friction=1)
        ball = world.create_dynamic_actor(
            pp.Sphere(0.1),
            position=(0, 0.1 + speed * (1.03 + phase / 5) / 240, 0),
            velocity=(speed / 2, -speed, 0),
            friction=1,
            restitution=restitution,
        )
        world.run(steps=2)
        # It leaves rolling, with the angular momentum that it had about the point of the blow.
        lost = speed / 2 - ball.velocity.x
        assert lost == approx(2 / 7 * speed / 2, rel=0.05)
        assert ball.velocity.y == approx(restitution * speed, abs=0.02 * speed)


_SLAB = [(x, y, z) for x in (-5, 40) for y in (-1, 0) for z in (-5, 5)]


@pytest.mark.parametrize(
    "floor", [pp.Plane(), pp.Box((80, 1, 9), offset=(0, -0.5, 0)), pp.Hull(_SLAB)], ids=type
)
def test_a_cylinder_rolls_without_slowing_or_bumping(world3d, floor):
    world3d.create_static_actor(floor)
    roller = world3d.create_dynamic_actor(
        pp.Cylinder(radius=0.5, height=1),
        position=(0, 0.5, 0),
        rotation=pp.Quaternion.from_axis_angle((1, 0, 0), math.pi / 2),
        velocity=(5, 0, 0),
        angular_velocity=(0, 0, -10),
    )
    for _ in range(300):
        world3d.step()
        assert roller.position.y == approx(0.5, abs=2e-3)
    assert roller.velocity.x == approx(5, rel=0.02)


def test_a_very_long_edge_holds_and_is_not_complained_of(world, capfd):
    world.create_static_actor(pp.Chain([(-900, 0), (900, 0), (900, 5)]))
    ball = world.create_dynamic_actor(BALL, position=(700, 1))
    world.run(seconds=1)
    assert ball.position.y == approx(0.5, abs=0.01)
    assert capfd.readouterr() == ("", "")


def test_a_hook_is_called_on_the_stepping_thread_of_a_world_with_threads(system):
    world, callers = system.create_world(gravity=(0, -10), threads=2), set()
    floor = world.create_static_actor(FLOOR)
    world.create_dynamic_actor(BALL, position=(0, 0.5))
    world.step()
    floor.on(pp.PreContact, lambda _: callers.add(threading.get_ident()))
    world.run(steps=3)
    assert callers == {threading.get_ident()}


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


def test_a_flat_tower_of_dice_stands_as_none_can_tip_out_of_the_plane(world):
    world.create_static_actor(FLOOR)
    for i in range(20):
        top = world.create_dynamic_actor(
            pp.Box((0.04, 0.04)), position=(1e-3 * math.sin(i * i), 0.04 * i + 0.02), mass=0.06
        )
    world.run(seconds=2)
    assert top.position == approx((0, 0.78), abs=0.01)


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
