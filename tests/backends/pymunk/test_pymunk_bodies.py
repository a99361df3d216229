import gc
import math
import weakref

import pytest
from pytest import approx

import physplug as pp

BOX = pp.Box(size=(1, 1))


def test_force_damping_and_gravity_scale_act_through_every_sub_step(world):
    damped = world.create_dynamic_actor(
        BOX, velocity=(3, 0), angular_velocity=2, linear_damping=1, angular_damping=3
    )
    floating = world.create_dynamic_actor(BOX, position=(0, 5), gravity_scale=-0.5, mass=2)
    for _ in range(60):
        floating.add_force((4, 0))
        world.step()
    assert (damped.velocity.x, damped.angular_velocity) == approx((3 / math.e, 2 / math.e**3))
    assert floating.velocity == approx((2, 5))


def test_damped_actor_sleeps_on_a_lift_at_rest_and_wakes_when_it_moves(world):
    lift = world.create_movable_actor(BOX)
    crate = world.create_dynamic_actor(BOX, position=(0, 1), linear_damping=1, gravity_scale=2)
    world.run(seconds=1)
    assert crate.sleeping
    lift.velocity = (0, -1)
    world.run(seconds=1)
    assert crate.velocity.y == approx(-1, abs=0.01)


def test_only_an_isolated_sleeper_stays_hanging(world):
    world.create_static_actor(BOX)
    near = world.create_dynamic_actor(BOX, position=(0, 1.1), sleeping=True)
    far = world.create_dynamic_actor(BOX, position=(9, 9), sleeping=True)
    world.run(seconds=0.4)
    assert near.position.y == approx(1, abs=0.005)
    assert far.sleeping
    assert far.position == (9, 9)


def test_one_box_of_a_stack_can_be_told_to_sleep(world):
    world.create_static_actor(BOX)
    stack = [world.create_dynamic_actor(BOX, position=(0, 1 + i)) for i in range(3)]
    for _ in range(20):
        stack[1].sleeping = True
        world.step()
    stack[0].destroy()
    world.run(seconds=2)
    assert stack[2].position.y == approx(2, abs=0.01)


@pytest.mark.parametrize("speed", [1e160, 1e308])
def test_overflow_is_an_error_and_no_crash(world, speed):
    world.create_static_actor(pp.Chain(vertices=[(-5, 0), (0, 0), (5, 0)]))
    actors = [world.create_dynamic_actor(BOX, position=(0, i), restitution=1) for i in range(5)]
    world.create_joint(pp.Pulley(ground_anchors=((0, 9), (1, 9))), *actors[:2])
    world.create_joint(pp.Mouse(), actors[2])
    with pytest.raises(pp.PhysplugError):
        for _ in range(3):
            actors[1].add_impulse((speed, speed), point=(speed, -speed))
            world.run(seconds=2)


def test_space_is_freed_with_its_world(make_world):
    world = make_world()
    world.create_joint(pp.Mouse(), world.create_dynamic_actor(BOX, restitution=1))
    world.on(pp.PreContact, lambda contact, world=world: None)
    world.run(seconds=2)
    space = weakref.ref(world.native)
    del world
    gc.collect()
    gc.collect()
    assert space() is None


def test_space_that_outlives_its_world_still_steps(make_world):
    world = make_world()
    world.create_static_actor(pp.Circle(radius=9), sensor=True)
    body = world.create_dynamic_actor(BOX, restitution=1).native
    world.step()
    space = world.native
    del world
    gc.collect()
    space.step(1 / 60)
    assert body.velocity.y == approx(-20 / 60)
