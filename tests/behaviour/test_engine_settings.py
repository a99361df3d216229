"""Solver settings, the way out to the engine's own objects, and refusals."""

import pytest
from pytest import approx

import physplug as pp

BALL = pp.Circle(radius=0.5)
BOX = pp.Box(size=(1, 1))


@pytest.mark.parametrize("live", [False, True])
def test_substeps_divide_the_error_of_a_fall(system, live):
    for substeps in (1, 10):
        world = system.create_world(gravity=(0, -10), substeps=None if live else substeps)
        ball = world.create_dynamic_actor(BALL)
        if live:
            world.substeps = substeps
        world.run(seconds=1)
        first_order = 10 * world.time_step / substeps / 2
        assert abs(ball.position.y + 5) == approx(first_order, rel=0.05)


def test_force_acts_through_all_substeps(system):
    world = system.create_world(gravity=(0, 0), substeps=7)
    ball = world.create_dynamic_actor(BALL, mass=2)
    ball.add_force((120, 0))
    world.run(steps=3)
    assert ball.velocity.x == approx(1, rel=1e-4)


def test_more_iterations_carry_a_blow_further_along_a_chain(system):
    def far_end_speed(iterations):
        world = system.create_world(gravity=(0, 0), substeps=1)
        world.iterations = iterations
        links = [world.create_dynamic_actor(BALL, position=(2 * i, 0), mass=1) for i in range(10)]
        for i in range(9):
            world.create_joint(pp.Distance(), links[i], links[i + 1])
        links[-1].add_impulse((10, 0))
        world.step()
        return links[0].velocity.x

    # Rigid rods would share the blow at once, at 1 m/s each. A direct solver needs no passes.
    assert abs(far_end_speed(200) - 1) < max(abs(far_end_speed(1) - 1) / 2, 1e-3)


def test_restitution_threshold_changes_while_running(system):
    world = system.create_world(gravity=(0, 0))
    world.create_static_actor(BOX, restitution=1)
    ball = world.create_dynamic_actor(BALL, position=(0, 1.5), velocity=(0, -3), restitution=1)
    world.step()
    world.restitution_threshold = 4
    world.run(seconds=0.5)
    assert ball.velocity.y == approx(0, abs=0.3)


@pytest.mark.requires("sleep")
def test_turning_sleep_off_wakes_everything(world):
    ball = world.create_dynamic_actor(BALL, sleeping=True)
    world.step()
    world.sleep = False
    world.run(seconds=1)
    assert ball.velocity.y == approx(-10, rel=1e-3)


def test_skin_holds_boxes_apart_by_twice_its_depth(system):
    world = system.create_world(gravity=(0, -10), skin=0.1)
    world.create_static_actor(pp.Box(size=(10, 1)), position=(0, -0.5))
    box = world.create_dynamic_actor(BOX, position=(-2, 1))
    ball = world.create_dynamic_actor(BALL, position=(2, 1))
    world.run(seconds=1)
    assert (box.position.y, ball.position.y) == approx((0.7, 0.6), abs=0.02)
    assert box.mass == approx(1)


def test_native_objects_are_the_engines_own_and_one_for_each(world):
    first, second = (world.create_dynamic_actor(BALL, position=(x, 0)) for x in (0, 2))
    joint = world.create_joint(pp.Revolute(), first, second)
    for native in (world.native, first.native, joint.native):
        assert native is not None
        assert not type(native).__module__.startswith("physplug.")
    assert first.native != second.native


NATIVE_LAUNCHES = {
    "pymunk": lambda body: setattr(body, "velocity", (3, 0)),
    "box2d": lambda body: setattr(body, "linearVelocity", (3, 0)),
    "box2d3": lambda body: setattr(body, "linear_velocity", (3, 0)),
    "physx": lambda body: setattr(body, "linear_velocity", (3, 0, 0)),
}


def test_change_made_to_the_native_body_shows_in_the_actor(system):
    if system.name not in NATIVE_LAUNCHES:
        pytest.skip(f"this test does not know how to launch a body of {system.name}")
    world = system.create_world(gravity=(0, 0))
    ball = world.create_dynamic_actor(BALL)
    NATIVE_LAUNCHES[system.name](ball.native)
    world.run(seconds=1)
    assert ball.position == approx((3, 0), abs=1e-4)


def gear(world):
    wheels = [world.create_dynamic_actor(BALL, position=(x, 0)) for x in (0, 2)]
    hinges = [world.create_joint(pp.Revolute(), wheel) for wheel in wheels]
    world.create_joint(pp.Gear(), *hinges)


def pulley(world):
    loads = [world.create_dynamic_actor(BALL, position=(x, 0)) for x in (0, 2)]
    world.create_joint(pp.Pulley(ground_anchors=((0, 3), (2, 3))), *loads)


USES = {
    "gear_joint": gear,
    "pulley_joint": pulley,
    "chains": lambda world: world.create_static_actor(pp.Segment((0, 0), (1, 0))),
    "sensors": lambda world: world.create_static_actor(BALL, sensor=True),
    "bullets": lambda world: world.create_dynamic_actor(BALL, bullet=True),
    "pre_contact": lambda world: world.on(pp.PreContact, print),
}


@pytest.mark.filterwarnings("ignore::physplug.PhysplugWarning")
@pytest.mark.parametrize("feature", USES)
def test_feature_works_or_is_refused_naming_a_backend_that_has_it(world, feature):
    if world.supports(feature):
        USES[feature](world)
    else:
        with pytest.raises(pp.UnsupportedFeatureError, match=f"{world.backend}.*builtin"):
            USES[feature](world)
    world.step()
    assert world.steps == 1
