import math
import random

import numpy as np
import pytest

import physplug as pp


def playground(system, scale=1, down=-1):
    """Balls, a box, a slider and gears, in units of `scale` a metre with y times `-down`."""
    world = system.create_world(gravity=(0, 10 * down * scale), units_per_meter=scale)

    def at(x, y):
        return x * scale, -y * down * scale

    world.create_static_actor(pp.Box((30 * scale, scale)), position=at(0, -0.5))
    box = world.create_dynamic_actor(
        pp.Box((scale, scale)), position=at(-8, 0.5), velocity=at(3, 0)
    )
    world.create_dynamic_actor(pp.Circle(0.3 * scale), position=at(0, 2), restitution=0.6)
    bob = world.create_dynamic_actor(pp.Circle(0.2 * scale), position=at(4, 4))
    motor = pp.Motor(speed=-down, max_effort=0.5 * scale**2)
    world.create_joint(pp.Revolute(anchor=at(3, 4), motor=motor), bob)
    slider = world.create_dynamic_actor(pp.Box((scale, scale)), position=at(7, 4))
    limits, spring = (-0.4 * scale, scale), pp.Spring(stiffness=20, damping=1)
    world.create_joint(pp.Prismatic(axis=at(0, 1), limits=limits, spring=spring), slider)
    wind = world.create_zone(pp.Circle(5 * scale), position=at(0, 0))
    world.add_affector(pp.DirectionalAcceleration(at(-1, 0)), zone=wind)
    box.add_force(at(30, 0))
    return world


@pytest.mark.slow("box2d3", "ode", "physx", "mujoco", "rapier")
def test_ragged_frames_end_where_fixed_steps_do(system):
    fixed, ragged = playground(system), playground(system)
    fixed.run(steps=601)
    ragged.step()
    chance, left = random.Random(5), 10.0
    while left > 0:
        frame = min(left, chance.choice((0.001, 0.016, 0.05, 0.2)) * chance.random())
        ragged.step(elapsed=frame)
        left -= frame
    assert ragged.steps == 601
    assert np.array_equal(ragged.state().positions, fixed.state().positions)
    assert np.array_equal(ragged.state().velocities, fixed.state().velocities)


@pytest.mark.parametrize("rate", [30, 60, 144, 240])
def test_a_force_added_every_frame_gives_the_same_speed_at_any_rate(system, rate):
    world = system.create_world(gravity=(0, 0))
    puck = world.create_dynamic_actor(pp.Circle(0.5), mass=2)
    for _ in range(2 * rate):
        puck.add_force((3, 0))
        world.step(elapsed=1 / rate)
    assert puck.velocity.x == pytest.approx(3 / 2 * 2, rel=1e-4)


@pytest.mark.parametrize("rate", [20, 240])
@pytest.mark.parametrize("hook", ["before_step", "after_step"])
def test_a_force_from_a_hook_acts_on_one_fixed_step(system, rate, hook):
    world = system.create_world(gravity=(0, 0))
    puck = world.create_dynamic_actor(pp.Circle(0.5), mass=1)
    getattr(world, hook)(lambda _: puck.add_force((60, 0)))
    for _ in range(rate):
        world.step(elapsed=1 / rate)
    assert puck.velocity.x == pytest.approx(60 if hook == "before_step" else 59, rel=1e-4)


def test_a_force_acts_on_the_first_step_of_a_run(system):
    world = system.create_world(gravity=(0, 0))
    puck = world.create_dynamic_actor(pp.Circle(0.5), mass=1)
    puck.add_force((60, 0))
    world.run(steps=10)
    assert puck.velocity.x == pytest.approx(1, rel=1e-4)


def test_a_stall_takes_no_more_than_the_cap_and_reports_the_rest(world):
    report = world.step(elapsed=5)
    assert (report.steps, report.dropped) == (15, 4.75)
    assert world.step(elapsed=0).steps == 0
    world.max_elapsed = 1
    assert world.step(elapsed=5).steps == 60


def test_time_scale_slows_and_pauses(world):
    world.time_scale = 0.5
    assert world.step(elapsed=0.2).steps == 6
    world.time_scale = 0
    assert world.step(elapsed=0.2).steps == 0
    assert world.time == pytest.approx(0.1)


def test_interpolated_poses_move_evenly_one_step_behind(system):
    world = system.create_world(gravity=(0, 0))
    puck = world.create_dynamic_actor(pp.Circle(0.5), velocity=(3, 0), angular_velocity=20)
    world.step(elapsed=0.02)
    for frame in range(1, 50):
        world.step(elapsed=0.007)
        shown = 0.02 + 0.007 * frame - world.time_step
        position, rotation = puck.interpolated_pose
        assert position.x == pytest.approx(3 * shown, abs=1e-4)
        assert math.remainder(rotation - 20 * shown, math.tau) == pytest.approx(0, abs=0.02)
        state = world.state(interpolated=True)
        assert (*state.positions[0], state.rotations[0]) == pytest.approx((*position, rotation))
    puck.position = (100, 0)
    assert puck.interpolated_pose[0] == pytest.approx((100, 0))


def test_a_scene_in_pixels_moves_as_its_twin_in_metres(system):
    metres, pixels, mirror = playground(system), playground(system, 50, 1), playground(system, 1, 1)
    for world in (metres, pixels, mirror):
        world.run(seconds=1.5)
    assert pixels.state().positions / 50 == pytest.approx(mirror.state().positions, abs=1e-4)
    # An engine is not exactly its own mirror image, as it solves contact points in an order.
    assert pixels.state().positions / (50, -50) == pytest.approx(metres.state().positions, abs=0.01)
    assert [a.mass for a in pixels.actors] == pytest.approx([a.mass for a in metres.actors])
    hit = pixels.ray_cast((600, -500), (600, 500))
    assert (*hit.point, *hit.normal) == pytest.approx((600, 0, 0, -1), abs=1e-3)
    assert pixels.actors[1].contacts[0].point.y == pytest.approx(0, abs=1)


@pytest.mark.requires("joint_loads")
def test_forces_scale_with_the_unit_and_torques_with_its_square(system):
    mirror, pixels = playground(system, 1, 1), playground(system, 50, 1)
    for world in (mirror, pixels):
        world.run(seconds=0.3)
    for small, large in zip(mirror.joints, pixels.joints, strict=True):
        assert large.reaction_force / 50 == pytest.approx(small.reaction_force, abs=0.01)
        assert large.motor_effort / 50**2 == pytest.approx(small.motor_effort, abs=1e-3)


@pytest.mark.requires("gear_joint")
def test_a_rack_and_pinion_keeps_its_ratio_in_pixels(system):
    world = system.create_world(gravity=(0, 0), units_per_meter=40)
    wheel = world.create_dynamic_actor(pp.Circle(20))
    rack = world.create_dynamic_actor(pp.Box((200, 10)), position=(0, 100))
    hinge = world.create_joint(pp.Revolute(motor=pp.Motor(2)), wheel)
    slide = world.create_joint(pp.Prismatic(), rack)
    world.create_joint(pp.Gear(ratio=1 / 20), hinge, slide)
    world.run(seconds=1)
    assert slide.position == pytest.approx(-20 * hinge.position, rel=0.01)
    assert hinge.position == pytest.approx(2, rel=0.05)
