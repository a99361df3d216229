import math

import numpy as np
import pytest
from pytest import approx

import physplug as pp

BOX = pp.Box(size=(1, 1))


def floor(world, **options):
    world.create_static_actor(pp.Box(size=(60, 1)), position=(0, -0.5), **options)


def pyramid(world, base):
    floor(world)
    places = [(i + row / 2, row + 0.5) for row in range(base) for i in range(base - row)]
    for place in places:
        world.create_dynamic_actor(BOX, position=place)
    return np.array(places)


def test_an_unknown_stepper_is_refused_by_name(make_world):
    with pytest.raises(pp.InvalidValueError, match="'fast'"):
        make_world(stepper="fast")


def test_a_pyramid_stands_and_falls_asleep(make_world, stepper):
    world = make_world(stepper=stepper)
    places = pyramid(world, 5)
    world.run(seconds=2)
    assert world.state().positions[1:] == approx(places, abs=2e-3)
    assert world.state().sleeping[1:].all()


@pytest.mark.parametrize(("friction", "slips"), [(0.39, True), (0.43, False)])
def test_a_ladder_slips_just_when_statics_says(make_world, stepper, friction, slips):
    # At 45°, with one friction at both ends, it needs tan(22.5°) = 0.414.
    world = make_world(stepper=stepper)
    floor(world, friction=friction)
    world.create_static_actor(pp.Box(size=(1, 20)), position=(-0.5, 0), friction=friction)
    rod = pp.Capsule(radius=0.01, height=2 * math.sqrt(2) + 0.02)
    ladder = world.create_dynamic_actor(
        rod, position=(1.01, 1.01), rotation=math.pi / 4, friction=friction
    )
    world.run(seconds=0.7)
    assert (ladder.position.x > 1.011) == slips


def test_the_iterative_stepper_lets_no_load_creep(make_world):
    world = make_world(stepper="iterative", sleep=False)
    floor(world)
    world.create_dynamic_actor(BOX, position=(0, 0.5), mass=1)
    load = world.create_dynamic_actor(BOX, position=(0, 1.5), mass=100)
    world.run(seconds=10)
    assert load.position == approx((0, 1.5), abs=5e-3)


def test_other_worlds_do_not_change_the_order_of_rows(make_world):
    def final_state(between_steps):
        world = make_world(stepper="iterative")
        pyramid(world, 4)
        world.actors[-1].velocity = (3, -5)
        for _ in range(40):
            world.step()
            between_steps()
        return world.state().positions

    other = make_world(stepper="iterative", sleep=False)
    pyramid(other, 3)
    assert np.array_equal(final_state(lambda: None), final_state(other.step))


def test_a_stack_made_overlapping_rises_without_being_thrown(make_world, stepper):
    world = make_world(stepper=stepper)
    floor(world)
    boxes = [world.create_dynamic_actor(BOX, position=(0, 0.45 + 0.95 * i)) for i in range(8)]
    highest = 0
    for _ in range(60):
        world.step()
        highest = max(highest, boxes[-1].position.y)
    assert highest == approx(7.5, abs=0.01)


def test_a_light_gear_drives_a_heavy_one(make_world, stepper):
    world = make_world((0, 0), stepper)
    wheel = pp.Circle(radius=1)
    light = world.create_dynamic_actor(wheel, mass=0.01)
    heavy = world.create_dynamic_actor(wheel, position=(3, 0), mass=10)
    driven = world.create_joint(pp.Revolute(motor=pp.Motor(speed=4)), light)
    world.create_joint(pp.Gear(ratio=2), driven, world.create_joint(pp.Revolute(), heavy))
    world.run(seconds=1)
    assert (heavy.angular_velocity, heavy.rotation) == approx((-2, -2), abs=0.01)


@pytest.mark.parametrize("mass", [1e-3, 1, 1e4])
def test_a_door_of_any_mass_hangs_on_two_hinges(world3d, mass):
    door = world3d.create_dynamic_actor(pp.Box(size=(1, 2, 0.1)), position=(0.5, 0, 0), mass=mass)
    hinges = [
        world3d.create_joint(pp.Revolute(anchor=(0, y, 0), axis=(0, 1, 0)), door) for y in (-1, 1)
    ]
    door.angular_velocity, door.velocity = (0, 1, 0), (0, 0, -0.5)
    world3d.run(seconds=1)
    assert door.position == approx((0.5 * math.cos(1), 0, -0.5 * math.sin(1)), abs=2e-3)
    assert sum(hinge.reaction_force.y for hinge in hinges) == approx(10 * mass, rel=1e-3)
