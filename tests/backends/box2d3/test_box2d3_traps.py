"""Where pyb2d3, called plainly, would crash or give a wrong answer."""

import gc
import math
import multiprocessing

import pytest
from pytest import approx

import physplug as pp

BALL = pp.Circle(radius=0.5)
BOX = pp.Box(size=(1, 1))


@pytest.fixture
def backend():
    try:
        return pp.system("box2d3").name
    except pp.BackendUnavailableError as error:
        pytest.skip(str(error))


@pytest.fixture
def floor(world):
    return world.create_static_actor(pp.Box(size=(40, 1)), position=(0, -0.5))


def test_one_world_too_many_is_refused_until_another_is_dropped(system):
    worlds = []
    with pytest.raises(pp.InvalidValueError, match="128 worlds"):
        worlds.extend(system.create_world() for _ in range(129))
    with pytest.raises(pp.InvalidValueError, match="128 worlds"):
        worlds[0].restore(worlds[0].snapshot())
    worlds[0].step()
    worlds.pop()
    system.create_world().step()
    worlds.clear()


@pytest.mark.parametrize(
    ("geometry", "height"),
    [
        (pp.Box(size=(0.004, 0.004)), 0.002),
        (pp.Box(size=(1, 0.002)), 0.001),
        (pp.Capsule(radius=0.2, height=0.401), 0.2),
        (pp.Segment((0, 0), (0.002, 0)), 0.001),
    ],
    ids=["speck", "sliver", "stub", "dash"],
)
def test_shape_below_the_engines_slop_keeps_its_size(world, floor, geometry, height):
    actor = world.create_dynamic_actor(geometry, position=(0, height + 0.01))
    world.run(seconds=1)
    assert actor.position.y == approx(height, abs=1e-3)


def test_chain_of_edges_below_the_engines_slop_is_solid(world):
    world.create_static_actor(pp.Chain([(x / 500, 0) for x in range(-300, 300)]))
    ball = world.create_dynamic_actor(BALL, position=(0, 0.6))
    world.run(seconds=0.5)
    assert ball.position.y == approx(0.5, abs=0.005)


def test_rotation_is_not_approximated(world):
    for angle in (0.3, 1.1, -2.9):
        assert world.create_dynamic_actor(BALL, rotation=angle).rotation == approx(angle, abs=1e-6)


def test_removed_shapes_do_not_pile_up_and_the_actor_goes_on(world, floor):
    wheel = world.create_dynamic_actor(BALL, position=(0, 3), angular_velocity=5, mass=1, inertia=1)
    hinge = world.create_joint(pp.Revolute(), wheel)
    for _ in range(120):
        wheel.create_shape(pp.Circle(0.1)).destroy()
        world.step()
    assert wheel.native.shape_count < 12
    assert hinge.angle == approx(10, rel=1e-3)
    assert wheel.position == approx((0, 3), abs=1e-3)


def test_contact_lasts_while_the_engines_body_is_replaced(world, floor):
    box, events = world.create_dynamic_actor(BOX, position=(0, 0.5)), []
    for kind in (pp.ContactBegin, pp.ContactEnd):
        world.on(kind, events.append, box.shapes[0])
    for _ in range(40):
        box.create_shape(pp.Circle(0.1)).destroy()
        world.step()
    assert [type(event) for event in events] == [pp.ContactBegin]


def test_motor_turns_a_wheel_past_the_engines_cap_on_spin(world):
    wheel = world.create_dynamic_actor(BALL)
    hinge = world.create_joint(pp.Revolute(motor=pp.Motor(speed=300, max_effort=1e5)), wheel)
    world.run(seconds=0.5)
    start = hinge.angle
    world.run(seconds=0.5)
    assert (hinge.speed, hinge.angle - start) == approx((300, 150), rel=1e-3)


def test_spin_beyond_what_a_split_step_allows_is_refused(world):
    world.create_dynamic_actor(BALL, angular_velocity=2e4)
    with pytest.raises(pp.UnsupportedFeatureError, match="rad/s"):
        world.step()


def test_each_contact_of_a_stack_carries_the_weight_above_it(world, floor):
    world.sleep = False
    boxes = [world.create_dynamic_actor(BOX, position=(0, y + 0.5)) for y in range(4)]
    world.run(seconds=2)
    impulses = [contact.impulse for contact in world.contacts]
    assert impulses == approx(
        [n * 10 * world.time_step for n in range(len(boxes), 0, -1)], rel=0.01
    )


def test_actor_put_to_sleep_does_not_stop_the_platform_under_it(world):
    lift = world.create_movable_actor(pp.Box(size=(9, 1)), position=(0, -0.5), velocity=(1, 0))
    box = world.create_dynamic_actor(BOX, position=(0, 0.5))
    world.run(seconds=0.5)
    box.sleeping = True
    world.run(seconds=0.5)
    assert lift.position.x == approx(1, rel=1e-3)


def test_native_objects_outlive_their_world_but_not_their_actor(system):
    world = system.create_world()
    kept, doomed = (world.create_dynamic_actor(BALL, position=(x, 0)) for x in (3, 0))
    natives = kept.native, doomed.native, world.create_joint(pp.Revolute(), doomed).native
    doomed.destroy()
    del world, kept, doomed
    gc.collect()
    assert natives[0].position.x == 3
    for use in (lambda: natives[1].position, lambda: setattr(natives[2], "motor_speed", 1)):
        with pytest.raises(pp.StateError):
            use()


def test_threads_change_while_running(world):
    wheel = world.create_dynamic_actor(BALL, angular_velocity=5)
    hinge = world.create_joint(pp.Revolute(), wheel)
    for threads in (2, 1):
        world.threads = threads
        world.run(seconds=1)
    assert hinge.angle == approx(10, rel=1e-3)
    assert wheel.position == approx((0, 0), abs=1e-3)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_threaded_world_steps_in_a_forked_process(system):
    world = system.create_world(gravity=(0, -10), threads=2)
    ball = world.create_dynamic_actor(BALL)
    world.run(seconds=0.5)

    def go_on():
        world.run(seconds=0.5)
        assert math.isclose(ball.velocity.y, -10, rel_tol=1e-3)

    child = multiprocessing.get_context("fork").Process(target=go_on, daemon=True)
    child.start()
    child.join(20)
    assert child.exitcode == 0


def test_rod_that_the_engine_would_shorten_is_refused(world):
    rod = world.create_joint(
        pp.Distance(anchors=((0, 1), (0, 0))), world.create_dynamic_actor(BALL)
    )
    with pytest.raises(pp.InvalidValueError, match="distance joint"):
        rod.length = 2e5
    assert rod.length == 1


def test_impulse_of_a_bounce_is_the_change_of_momentum_wherever_in_the_step_it_falls(system):
    for millimetres in range(0, 50, 3):
        world, events = system.create_world(gravity=(0, 0)), []
        world.create_static_actor(BOX, restitution=0.5)
        world.create_dynamic_actor(
            BALL, mass=2, position=(0, 1.1 + millimetres / 1000), velocity=(0, -1.2)
        )
        world.on(pp.ContactBegin, events.append)
        world.run(seconds=0.2)
        assert [event.impulse for event in events] == approx([1.5 * 2 * 1.2], rel=0.01)


def test_four_times_the_substeps_make_contacts_sixteen_times_as_stiff(system):
    def sag(substeps):
        world = system.create_world(gravity=(0, -10), substeps=substeps, sleep=False)
        world.create_static_actor(BOX, position=(0, -0.5))
        world.create_dynamic_actor(BALL, position=(0, 0.5), mass=1, fixed_rotation=True)
        top = world.create_dynamic_actor(BALL, position=(0, 1.5), mass=100, fixed_rotation=True)
        world.run(seconds=3)
        return 1.5 - top.position.y

    assert sag(8) / sag(32) == pytest.approx(16, rel=0.1)
