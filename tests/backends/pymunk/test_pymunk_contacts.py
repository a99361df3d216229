import math
import random
import subprocess
import sys

import pytest
from pytest import approx

import physplug as pp

SHAPES = {
    "disc": pp.Circle(radius=0.02),
    "grain": pp.Box(size=(0.02, 0.02)),
    "plank": pp.Box(size=(1, 0.03)),
    "capsule": pp.Capsule(radius=0.03, height=0.5),
}
RAIL = pp.Chain(vertices=[(0.37 * i - 3, 0) for i in range(100)])


def floor(world, **options):
    return world.create_static_actor(pp.Box(size=(40, 1)), position=(0, -0.5), **options)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rotation", [0, 0.4, math.pi / 2])
@pytest.mark.parametrize("count", [1, 6])
def test_nothing_tunnels_through_a_chain(world, shape, rotation, count):
    world.create_static_actor(RAIL)
    options = {"rotation": rotation, "velocity": (0, -45)}
    shots = [
        world.create_dynamic_actor(SHAPES[shape], position=(1.85 * i + 0.33, 2 + i / 7), **options)
        for i in range(count)
    ]
    world.run(seconds=0.3)
    assert min(shot.position.y for shot in shots) > 0


def test_bullet_gives_its_momentum_to_a_thin_plate(weightless):
    plate = weightless.create_dynamic_actor(pp.Box(size=(0.02, 2)), position=(3, 0), mass=3)
    weightless.create_dynamic_actor(SHAPES["disc"], velocity=(200, 0), mass=1, bullet=True)
    weightless.run(steps=5)
    assert plate.velocity.x == approx(50)


@pytest.mark.parametrize("speed", [0.05, 0.3, 2, 12])
@pytest.mark.parametrize("shape", [pp.Box(size=(1, 1)), pp.Circle(radius=0.5)])
def test_nothing_snags_on_a_chain(world, shape, speed):
    world.create_static_actor(RAIL, friction=0)
    slider = world.create_dynamic_actor(shape, position=(0.1, 1), velocity=(speed, 0))
    world.run(seconds=2.5)
    assert slider.velocity == approx((speed, 0), abs=1e-3)


def test_capsule_comes_to_rest_on_a_segment(world):
    world.create_static_actor(pp.Segment(start=(-5, 0), end=(5, 0)))
    capsule = world.create_dynamic_actor(SHAPES["capsule"], position=(0, 0.5), rotation=1)
    world.run(seconds=4)
    assert capsule.sleeping


@pytest.mark.parametrize(("speed", "rebound"), [(0.9, 0), (5, 4)])
def test_contact_that_already_exists_bounces_above_the_threshold(world, speed, rebound):
    floor(world)
    ball = world.create_dynamic_actor(pp.Circle(radius=0.5), position=(0, 0.5), restitution=0.8)
    world.run(steps=10)
    ball.velocity = (0, -speed)
    world.step()
    assert ball.velocity.y == approx(rebound, abs=10 * world.time_step)


def test_bounce_that_is_over_within_a_step_is_reported(weightless):
    floor(weightless)
    options = {"position": (0, 0.6), "velocity": (0, -30), "restitution": 1, "mass": 2}
    ball = weightless.create_dynamic_actor(pp.Circle(radius=0.5), **options)
    hits = []
    weightless.on(pp.ContactBegin, hits.append, ball)
    weightless.step()
    [hit] = hits
    assert (hit.approach_speed, hit.impulse, *hit.normal) == approx((30, 120, 0, -1))


def test_sleepers_go_on_touching_and_being_sensed(world):
    floor(world)
    world.create_static_actor(pp.Circle(radius=2), sensor=True)
    crate = world.create_dynamic_actor(pp.Box(size=(1, 1)), position=(0, 0.5))
    events = []
    for kind in (pp.ContactBegin, pp.ContactEnd, pp.SensorEnter, pp.SensorLeave):
        world.on(kind, events.append, crate)
    world.run(seconds=2)
    assert crate.sleeping
    crate.add_impulse((0.1, 0))
    world.run(seconds=2)
    assert sorted(type(event).__name__ for event in events) == ["ContactBegin", "SensorEnter"]


@pytest.mark.parametrize(("group", "mask", "lands"), [(3, 0, True), (-3, 1, False), (0, 2, False)])
def test_group_overrides_the_masks(world, group, mask, lands):
    floor(world, filter=pp.Filter(group=group))
    rule = pp.Filter(group=group, mask=mask)
    ball = world.create_dynamic_actor(pp.Circle(radius=0.5), position=(0, 1), filter=rule)
    world.run(seconds=1)
    assert (ball.position.y > 0) == lands
    assert [shape.actor for shape in world.shapes_at(ball.position)] == [ball]


def test_vetoed_contact_does_not_hold_back_a_fast_actor(weightless):
    wall = weightless.create_static_actor(pp.Box(size=(0.1, 4)), position=(2, 0))
    shot = weightless.create_dynamic_actor(SHAPES["disc"], velocity=(40, 0))
    weightless.on(pp.PreContact, lambda contact: setattr(contact, "enabled", False), wall)
    weightless.run(seconds=0.5)
    assert shot.position.x == approx(20)


@pytest.mark.parametrize("shape", ["plank", "capsule"])
@pytest.mark.parametrize("seed", range(15))
def test_thin_tumbling_actor_ends_on_top_of_a_chain(world, shape, seed):
    world.create_static_actor(RAIL)
    draw = random.Random(seed).uniform
    motion = {"velocity": (draw(-9, 9), draw(-49, -5)), "angular_velocity": draw(-20, 20)}
    place = {"position": (draw(15, 16), draw(2, 3)), "rotation": draw(0, math.pi)}
    actor = world.create_dynamic_actor(SHAPES[shape], **motion, **place)
    world.run(seconds=1)
    assert actor.position.y > 0.01


@pytest.mark.parametrize("speed", [0, 7, 50])
def test_hook_that_judges_by_position_sees_a_landing_at_the_surface(world, speed):
    platform = floor(world)
    ball = world.create_dynamic_actor(pp.Circle(radius=0.5), position=(0, 3), velocity=(0, -speed))

    def one_way(contact):
        contact.enabled = ball.position.y > 0.49

    world.on(pp.PreContact, one_way, platform)
    world.run(seconds=2)
    assert ball.position.y == approx(0.5, abs=0.005)


@pytest.mark.parametrize("speed", [5, 40])
@pytest.mark.parametrize("size", [0.1, 1])
def test_actor_driven_at_a_wall_in_every_step_stays_out_of_it(weightless, speed, size):
    floor(weightless, friction=0)
    runner = weightless.create_dynamic_actor(pp.Box(size=(size, size)), position=(0, 1))
    for _ in range(90):
        runner.velocity = (2, -speed)
        weightless.step()
    assert runner.position == approx((3, size / 2), abs=0.01)


def test_no_callback_needs_executable_memory():
    """Hardened systems refuse what `ffi.callback` needs, as this program's stand-in does."""
    program = """
import physplug as pp
from pymunk import _chipmunk_cffi as native

class Hardened:
    def __getattr__(self, name, real=native.ffi):
        if name == "callback":
            raise MemoryError("Cannot allocate write+execute memory")
        return getattr(real, name)

native.ffi = Hardened()
world = pp.system("pymunk").create_world(gravity=(0, -10))
ball = world.create_dynamic_actor(pp.Circle(0.5), restitution=0.5)
world.create_static_actor(pp.Circle(1), sensor=True).on(pp.SensorEnter, lambda _: print("in"))
world.create_joint(pp.Mouse(point=(0, 0)), ball).point = (3, 0)
world.run(seconds=2)
print(round(ball.position.x))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.split() == ["in", "3"], done.stderr
