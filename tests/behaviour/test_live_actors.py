"""Changing an actor while the world runs. The world's gravity is 10 m/s²."""

import math

import pytest
from pytest import approx

import physplug as pp

BALL = pp.Circle(radius=0.5)
BOX = pp.Box(size=(1, 1))
SKIN = 0.02  # the most that an engine's skin or slop moves a resting actor


@pytest.fixture
def floor(world):
    return world.create_static_actor(pp.Box(size=(40, 1)), position=(0, -0.5))


def test_mass_follows_the_shapes_as_they_come_move_and_go(world):
    actor = world.create_dynamic_actor(BOX)
    extra = actor.create_shape(pp.Box(size=(1, 1), offset=(2, 0)), density=3)
    assert (actor.mass, *actor.center_of_mass) == approx((4, 1.5, 0))
    extra.offset = (0, 4)
    assert actor.center_of_mass == approx((0, 3))
    extra.geometry = pp.Box(size=(1, 3))
    assert actor.mass == approx(10)
    extra.destroy()
    actor.add_impulse((2, 0), (0, -0.5))
    assert (*actor.position, actor.velocity.x, actor.angular_velocity) == approx((0, 0, 2, 6))


def test_given_mass_stays_when_shapes_change(world):
    actor = world.create_dynamic_actor(BOX, mass=5)
    actor.create_shape(BALL, density=9)
    actor.shapes[0].destroy()
    actor.add_impulse((10, 0))
    assert actor.velocity.x == approx(2)


def test_static_actors_shapes_cannot_be_moved(world, floor):
    with pytest.raises((AttributeError, pp.PhysplugError)):
        floor.shapes[0].offset = (0, 5)
    assert world.ray_cast((0, 9), (0, -9)).point == approx((0, 0), abs=1e-5)


def test_shape_added_to_a_static_actor_is_solid(world, floor):
    ball = world.create_dynamic_actor(BALL, position=(0, 4))
    world.step()
    floor.create_shape(pp.Box(size=(2, 1), offset=(0, 2)))
    world.run(seconds=1.5)
    assert ball.position.y == approx(2.5, abs=SKIN)


def test_material_change_reaches_every_shape_that_has_it(world):
    wood = world.create_material(density=1)
    crates = [world.create_dynamic_actor(BOX, position=(x, 0), material=wood) for x in (0, 2)]
    crates.append(world.create_dynamic_actor(BOX, position=(4, 0)))
    wood.density = 4
    for crate in crates:
        crate.add_impulse((4, 0))
    assert [crate.velocity.x for crate in crates] == approx([1, 1, 4])


@pytest.mark.requires("restitution_mixing", "gravity_scale")
def test_restitution_given_in_mid_fall_counts(world, floor):
    ball = world.create_dynamic_actor(BALL, position=(0, 2), velocity=(0, -5), gravity_scale=0)
    world.run(steps=5)
    floor.shapes[0].material = world.create_material(restitution=0.6)
    world.run(seconds=0.5)
    assert ball.velocity.y == approx(3, rel=0.02)


def test_box_asleep_on_a_slope_slides_once_its_friction_is_gone(world):
    rough = world.create_material(friction=1)
    world.create_static_actor(pp.Box(size=(40, 1)), rotation=-0.3, material=rough)
    place = pp.Vec2(0, 1).rotated(-0.3)
    box = world.create_dynamic_actor(BOX, position=place, rotation=-0.3, material=rough)
    world.run(seconds=2)
    rough.friction = 0
    world.run(seconds=1)
    assert box.velocity.length == approx(10 * math.sin(0.3), rel=0.02)


@pytest.mark.requires("sensors")
def test_floor_turned_into_a_sensor_drops_what_slept_on_it(world, floor):
    ball = world.create_dynamic_actor(BALL, position=(0, 0.5))
    world.run(seconds=1.5)
    floor.shapes[0].sensor = True
    world.run(seconds=1)
    assert ball.velocity.y == approx(-10, rel=0.02)


def test_disabled_floor_drops_its_load_and_carries_again_when_enabled(world, floor):
    first = world.create_dynamic_actor(BALL, position=(0, 0.5))
    world.run(seconds=1.5)
    floor.enabled = False
    world.run(seconds=1)
    floor.enabled = True
    second = world.create_dynamic_actor(BALL, position=(0, 1))
    world.run(seconds=1)
    assert first.velocity.y == approx(-20, rel=0.02)
    assert second.position.y == approx(0.5, abs=SKIN)


def test_joint_rests_while_an_actor_is_disabled_and_holds_again_after(world):
    hook = world.create_static_actor()
    bob = world.create_dynamic_actor(BALL, position=(0, -1))
    world.create_joint(pp.Revolute(anchor=(0, 0)), hook, bob)
    hook.enabled = False
    world.run(seconds=0.5)
    assert bob.velocity.y == approx(-5, rel=1e-3)
    bob.position, bob.velocity, hook.enabled = (0, -1), (0, 0), True
    world.run(seconds=1)
    assert bob.position == approx((0, -1), abs=SKIN)


def test_disabled_actor_can_be_moved_and_reshaped(world, floor):
    actor = world.create_dynamic_actor(BALL, enabled=False)
    actor.position, actor.velocity = (3, 2), (0, -1)
    actor.shapes[0].geometry = pp.Circle(radius=1)
    world.run(steps=10)
    assert (*actor.position, *actor.velocity) == approx((3, 2, 0, -1))
    actor.enabled = True
    world.run(seconds=1)
    assert actor.position == approx((3, 1), abs=SKIN)


def test_released_arrow_keeps_its_identity_and_its_joints(world):
    arrow = world.create_movable_actor(BOX, name="arrow", tags="ammo", user_data=[7], density=2)
    tail = world.create_dynamic_actor(BOX, position=(-2, 0), density=2)
    joint = world.create_joint(pp.Weld(anchor=(-1, 0)), arrow, tail)
    assert not isinstance(arrow, pp.DynamicActor)
    assert arrow.change_kind("dynamic") is arrow is world.actor("arrow", pp.DynamicActor)
    arrow.add_impulse((8, 0))
    world.run(seconds=0.5)
    assert (arrow.tags, arrow.user_data, list(arrow.joints)) == ({"ammo"}, [7], [joint])
    assert tail.velocity == approx((2, -5), rel=0.01)


def test_actor_made_movable_keeps_its_velocity_and_stops_falling(world):
    actor = world.create_dynamic_actor(BALL, velocity=(1, 2), linear_damping=5)
    actor.change_kind("movable")
    world.run(seconds=1)
    assert actor.position == approx((1, 2), rel=1e-4)


def test_rotation_can_be_fixed_and_freed(world):
    actor = world.create_dynamic_actor(BOX)
    for fixed, spin in ((True, 0), (False, 6)):
        actor.fixed_rotation = fixed
        actor.add_angular_impulse(1)
        world.step()
        assert actor.angular_velocity == approx(spin, rel=1e-4)


@pytest.mark.requires("damping", "gravity_scale")
def test_damping_and_gravity_scale_change_in_flight(world):
    actor = world.create_dynamic_actor(BALL)
    world.run(seconds=1)
    actor.gravity_scale, actor.linear_damping = 0, 1
    world.run(seconds=1)
    assert actor.velocity.y == approx(-10 / math.e, rel=0.005)


@pytest.mark.requires("sleep")
def test_actor_put_to_sleep_hangs_until_woken(world):
    born_asleep = world.create_dynamic_actor(BALL, sleeping=True)
    put_to_sleep = world.create_dynamic_actor(BALL, position=(5, 0), velocity=(1, 1))
    put_to_sleep.sleeping = True
    world.run(seconds=1)
    for actor in (born_asleep, put_to_sleep):
        assert (actor.sleeping, actor.position.y, actor.velocity) == (True, 0, (0, 0))
    born_asleep.sleeping = False
    put_to_sleep.can_sleep = False
    world.run(seconds=1)
    assert [born_asleep.velocity.y, put_to_sleep.velocity.y] == approx([-10, -10], rel=1e-3)


def test_teleport_keeps_the_velocity_and_sweeps_nothing(world):
    world.create_static_actor(pp.Box(size=(1, 50)))
    ball = world.create_dynamic_actor(BALL, position=(-3, 0), velocity=(1, 0))
    world.step()
    ball.position = (3, 0)
    world.run(seconds=1)
    assert ball.position.x == approx(4, rel=1e-4)


@pytest.mark.requires("sleep")
def test_faint_lasting_force_keeps_its_actor_awake(system):
    world = system.create_world(gravity=(0, 0))
    ball = world.create_dynamic_actor(pp.Circle(0.5), mass=1)
    for _ in range(120):
        ball.add_force((0.004, 0))
        world.step()
    assert ball.velocity.x == approx(0.008, rel=1e-3)


@pytest.mark.requires("sleep")
def test_slow_platform_never_falls_asleep(world):
    lift = world.create_movable_actor(pp.Box(size=(2, 1)), velocity=(0.004, 0))
    world.run(seconds=2)
    assert lift.position.x == approx(0.008, rel=1e-3)


@pytest.mark.requires("sleep")
def test_actor_that_starts_asleep_wakes_if_another_is_close_by(world):
    near, far = (
        world.create_dynamic_actor(pp.Box(size=(1, 1)), position=(x, 0), sleeping=True)
        for x in (1.1, -2)
    )
    world.create_static_actor(pp.Box(size=(1, 1)))
    world.run(seconds=0.3)
    assert (near.sleeping, far.sleeping) == (False, True)


@pytest.mark.requires("chains", "capsules")
def test_box_slides_over_the_vertices_of_a_thick_chain(world):
    world.create_static_actor(pp.Chain([(x / 2, 0) for x in range(-4, 30)], radius=0.1), friction=0)
    box = world.create_dynamic_actor(pp.Box(size=(1, 1)), position=(0.1, 0.6), friction=0)
    world.run(seconds=0.4)
    box.velocity = (5, 0)
    world.run(seconds=2)
    assert (*box.velocity, box.angular_velocity) == approx((5, 0, 0), abs=0.05)


def test_top_speeds_are_those_of_the_fastest_enabled_actors(system):
    world = system.create_world(gravity=(0, 0))
    assert world.top_speeds == (0, 0)
    ball = pp.Circle(radius=0.1)
    world.create_dynamic_actor(ball, velocity=(3, 4), angular_velocity=1)
    world.create_movable_actor(ball, position=(5, 0), angular_velocity=-7)
    world.create_dynamic_actor(ball, position=(9, 0), velocity=(20, 0), enabled=False)
    world.step()
    assert world.top_speeds == pytest.approx((5, 7), rel=1e-4)


@pytest.mark.requires("sleep")
@pytest.mark.parametrize("moving_already", [True, False])
def test_a_sleeper_goes_along_with_the_movable_actor_that_it_hangs_from(world, moving_already):
    crane = world.create_movable_actor(pp.Box(size=(1, 1)), position=(0, 5))
    load = world.create_dynamic_actor(pp.Box(size=(1, 1)))
    world.create_joint(pp.Weld(), crane, load)
    crane.velocity = (float(moving_already), 0)
    world.run(steps=3)
    load.sleeping = True
    if not moving_already:
        world.run(steps=3)
        crane.velocity = (1, 0)
    world.run(seconds=1)
    assert not load.sleeping
    assert load.position.x == pytest.approx(crane.position.x, abs=0.05)
