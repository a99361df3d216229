"""Where pybox2d, called plainly, would crash, assert or give a wrong answer."""

import gc
import math
import os
import signal
import subprocess
import sys

import pytest

import physplug as pp

STEP = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0), (0, 0), (0, 0.5), (-0.5, 0.5)]


@pytest.fixture
def backend():
    try:
        return pp.system("box2d").name
    except pp.BackendUnavailableError as error:
        pytest.skip(str(error))


def floor(world):
    return world.create_static_actor(pp.Box((20, 1)), position=(0, -0.5))


def disc(world, x, **options):
    return world.create_dynamic_actor(pp.Circle(0.4), position=(x, 0), **options)


@pytest.mark.parametrize(
    "geometry",
    [
        pp.Box((1e-7, 1e-7)),
        pp.Box((2, 1e-9)),
        pp.Polygon([(0, 0), (1, 0), (0.5, 1e-7)]),
        pp.Polygon([(0, 0), (1, 0), (1, 1e-8), (1, 0.1), (0, 0.1)]),
        pp.Capsule(radius=1e-4, height=1e-3),
    ],
)
def test_a_tiny_or_sliver_shape_rests_on_the_floor(world, geometry):
    floor(world)
    speck = world.create_dynamic_actor(geometry, position=(0, 0.5), mass=1, fixed_rotation=True)
    world.run(seconds=1)
    assert 0.005 < speck.position.y < 0.021


@pytest.mark.parametrize("width", [1, 0.1])
def test_box2ds_skin_does_not_add_up_in_a_stack(world, width):
    floor(world)
    step = pp.Polygon([(x * width, y * width) for x, y in STEP])
    for level in range(6):
        geometry = step if level == 5 else pp.Box((width, width))
        top = world.create_dynamic_actor(geometry, position=(0, (level + 0.5) * width))
    world.run(seconds=2)
    # Only the static floor keeps its half of the 1.5 cm.
    assert top.position.y == pytest.approx(5.5 * width, abs=0.0075)


def test_a_gear_that_box2d_would_get_wrong_is_refused(world):
    wheel = disc(world, 0)
    post = world.create_static_actor()
    joints = [world.create_joint(pp.Revolute(), *ends) for ends in ((post, wheel), (wheel, post))]
    with pytest.raises(pp.UnsupportedFeatureError, match="gear"):
        world.create_joint(pp.Gear(), *joints)
    world.step()


def test_a_small_polygon_far_from_its_actors_origin_is_solid(world):
    world.create_static_actor(pp.Box((0.05, 0.05), offset=(3000, 3000)))
    ball = world.create_dynamic_actor(pp.Circle(0.02), position=(3000, 3000.2))
    world.run(seconds=1)
    assert ball.position.y == pytest.approx(3000.05, abs=0.01)


def test_a_chain_of_edges_shorter_than_box2d_takes_is_solid(world):
    world.create_static_actor(pp.Chain([(i / 1000, 0) for i in range(-500, 500)]))
    ball = world.create_dynamic_actor(pp.Circle(0.1), position=(0, 0.5))
    world.run(seconds=1)
    assert ball.position.y == pytest.approx(0.105, abs=0.006)


def test_a_capsule_rests_on_an_edge_at_its_radius(world):
    world.create_static_actor(pp.Segment((-5, 0), (5, 0)))
    log = world.create_dynamic_actor(pp.Capsule(0.3, 2), position=(0, 1), rotation=math.pi / 2)
    world.run(seconds=2)
    assert log.sleeping
    assert log.position.y == pytest.approx(0.305, abs=0.006)


def test_a_box_slides_over_the_joints_of_a_round_chain(world):
    world.create_static_actor(pp.Chain([(x, 0) for x in range(-2, 30)], radius=0.2), friction=0)
    box = world.create_dynamic_actor(pp.Box((1, 1)), position=(0, 0.705), velocity=(1, 0))
    world.run(seconds=10)
    assert box.velocity == pytest.approx((1, 0), abs=1e-3)


def test_a_weld_holds_an_actor_that_cannot_turn(world):
    held = disc(world, 1, fixed_rotation=True)
    world.create_joint(pp.Weld(anchor=(0, 0)), held)
    world.run(seconds=1)
    assert held.position == pytest.approx((1, 0), abs=1e-3)


def test_a_slider_locked_away_from_zero_stays_there(world):
    slider = disc(world, 0)
    joint = world.create_joint(pp.Prismatic(limits=(0.5, 0.5)), slider)
    world.run(seconds=1)
    assert joint.travel == pytest.approx(0.5, abs=0.005)


def test_a_wheel_on_a_free_axis_falls_freely(world):
    wheel = disc(world, 0)
    world.create_joint(pp.Wheel(spring=pp.Spring(frequency=0)), wheel)
    world.run(seconds=1)
    assert wheel.velocity == pytest.approx((0, -10), abs=1e-3)


def test_a_planet_gear_keeps_its_ratio_to_its_carrier(world):
    world.gravity = (0, 0)
    carrier, planet = disc(world, 0), disc(world, 1)
    driven = world.create_joint(pp.Revolute(motor=pp.Motor(1)), carrier)
    carried = world.create_joint(pp.Revolute(), carrier, planet)
    world.create_joint(pp.Gear(ratio=0.5), driven, carried)
    world.run(seconds=2)
    assert (driven.speed, carried.speed) == pytest.approx((1, -2), abs=0.01)


def test_a_gear_takes_a_joint_whose_second_actor_is_static_or_movable(world):
    wheels = [disc(world, x) for x in (0, 2)]
    crank = world.create_movable_actor(position=(6, 0), angular_velocity=1)
    joints = [
        world.create_joint(pp.Revolute(anchor=(0, 0)), wheels[0], world.create_static_actor()),
        world.create_joint(pp.Revolute(), wheels[1]),
        world.create_joint(pp.Revolute(), crank),
    ]
    world.create_joint(pp.Gear(ratio=2), joints[0], joints[1])
    world.create_joint(pp.Gear(ratio=3), joints[1], joints[2])
    world.run(seconds=1)
    assert [joint.speed for joint in joints] == pytest.approx([6, -3, 1], abs=0.01)


def test_a_gear_is_idle_while_the_base_of_one_joint_is_disabled(world):
    world.gravity = (0, 0)
    base, first, second = disc(world, -2), disc(world, 0), disc(world, 2, angular_velocity=1)
    joints = (
        world.create_joint(pp.Revolute(), base, first),
        world.create_joint(pp.Revolute(), second),
    )
    world.create_joint(pp.Gear(), *joints)
    base.enabled = False
    world.run(seconds=1)
    assert (first.angular_velocity, second.angular_velocity) == (0, 1)


def test_a_slow_platform_keeps_moving(world):
    platform = world.create_movable_actor(pp.Box((1, 1)), velocity=(0.001, 0))
    world.run(seconds=2)
    assert platform.position.x == pytest.approx(0.002, rel=1e-3)


@pytest.mark.parametrize(
    ("threshold", "speed", "rebound"), [(0.1, 0.5, 0.4), (0.6, 0.5, 0), (3, 2, 0), (3, 4, 3.2)]
)
def test_any_restitution_threshold_holds(system, threshold, speed, rebound):
    world = system.create_world(gravity=(0, 0), restitution_threshold=threshold)
    floor(world)
    ball = world.create_dynamic_actor(
        pp.Circle(0.1), position=(0, 0.3), velocity=(0, -speed), restitution=0.8
    )
    world.run(seconds=0.6)
    assert ball.velocity.y == pytest.approx(rebound, abs=1e-3)


def test_a_fall_goes_on_past_the_engines_speed_cap(world):
    world.gravity = (0, -100)
    stone = disc(world, 0)
    world.run(seconds=3)
    assert stone.velocity.y == pytest.approx(-300, rel=1e-4)


@pytest.mark.parametrize("speed", [130, 400, 20_000])
def test_a_shell_keeps_its_speed_and_its_spin(system, speed):
    world = system.create_world(gravity=(0, 0))
    shell = disc(world, 0, velocity=(speed, 0), angular_velocity=speed)
    world.run(seconds=0.1)
    assert (shell.position.x, shell.angular_velocity) == pytest.approx(
        (speed / 10, speed), rel=1e-3
    )


def test_a_step_in_which_a_force_or_a_blow_reaches_the_cap_is_taken_again(system):
    world = system.create_world(gravity=(0, 0))
    shell = disc(world, -50, mass=1)
    shell.add_force((0, 500 / world.time_step))
    world.step()
    assert shell.velocity.y == pytest.approx(500, rel=1e-4)
    shell.destroy()
    disc(world, 0, mass=1e4, velocity=(100, 0), restitution=1)
    struck = disc(world, 0.79, mass=1)
    world.step()
    assert struck.velocity.x == pytest.approx(200, rel=1e-3)


def test_a_speed_beyond_any_split_of_the_step_is_refused(world):
    shell = disc(world, 0, velocity=(1e5, 0))
    with pytest.raises(pp.UnsupportedFeatureError, match="m/s"):
        world.step()
    assert (world.steps, shell.position.x, shell.velocity.x) == (0, 0, 1e5)


def test_an_impact_in_a_very_short_step_is_not_repeated_in_the_next(world):
    floor(world)
    boxes = [world.create_dynamic_actor(pp.Box((1, 1)), position=(0, y + 0.51)) for y in range(3)]
    boxes[-1].velocity = (0, -0.9)
    world.step(dt=1e-7)
    world.step()
    assert max(abs(box.velocity) for box in boxes) < 0.9


@pytest.mark.parametrize("options", [{"iterations": 20}, {"substeps": 2}])
def test_a_stack_of_twenty_stands_with_more_passes(system, options):
    world = system.create_world(gravity=(0, -10), sleep=False, **options)
    floor(world)
    for level in range(20):
        top = world.create_dynamic_actor(pp.Box((1, 1)), position=(level % 2 / 100, level + 0.5))
    world.run(seconds=20)
    assert abs(top.position.x) < 0.05


def test_a_files_counts_are_used_unless_iterations_is_given(system):
    def fall(**settings):
        options = {"box2d": {"velocity_iterations": 0, "position_iterations": 0}}
        world = system.create_world(gravity=(0, -10), backend_options=options, **settings)
        hung = disc(world, 0)
        world.create_joint(pp.Weld(), hung)
        world.run(seconds=1)
        return -hung.velocity.y

    assert (fall(), fall(iterations=8)) == pytest.approx((10, 0), abs=1e-3)


def test_flags_reach_the_engine_and_bad_options_are_refused(system):
    options = {"warm_starting": False, "sub_stepping": True}
    native = system.create_world(backend_options={"box2d": options}).native
    assert (native.warmStarting, native.subStepping) == (False, True)
    with pytest.raises(pp.InvalidValueError, match="velocity_iterations"):
        system.create_world(backend_options={"box2d": {"velocity_iterations": -1}})


def test_a_native_body_outlives_its_world_but_not_its_actor(system):
    world = system.create_world()
    doomed = disc(world, 5)
    kept, gone = disc(world, 3).native, doomed.native
    doomed.destroy()
    del world, doomed
    gc.collect()
    assert kept.position.x == 3
    with pytest.raises(TypeError):
        gone.position  # noqa: B018


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_among_contact_callbacks_leaves_the_world_usable(backend):
    program = f"""
import os, signal, threading, physplug as pp
signal.signal(signal.SIGINT, signal.default_int_handler)
world = pp.system("box2d").create_world(sleep=False, record_events=True)
world.create_static_actor(pp.Box((200, 1)))
world.create_dynamic_actors(pp.Box((1, 1)), positions=[(i, 1) for i in range(-50, 50)])
for _ in range(10):
    try:
        threading.Timer(0.02, os.kill, (os.getpid(), {int(signal.SIGINT)})).start()
        world.run(seconds=1e6)
    except KeyboardInterrupt:
        world.step()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert done.returncode == 0, done.stderr
