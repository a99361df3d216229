"""What goes wrong slowly: creep, sleep, short steps, and spin over many turns."""

import math

import numpy as np
import pytest
from pytest import approx

import physplug as pp


@pytest.mark.parametrize("size", [0.003, 0.3, 30])
@pytest.mark.parametrize("table", ["movable", "hinged"])
def test_a_box_keeps_its_seat_on_a_turntable(builtin, size, table):
    world, spin = builtin.create_world(gravity=(0, -10, 0)), min(math.sqrt(1 / size), 6)
    options = {"position": (0, -size / 2, 0), "angular_velocity": (0, spin, 0), "friction": 0.8}
    if table == "movable":
        disc = world.create_movable_actor(pp.Cylinder(10 * size, size), **options)
    else:
        disc = world.create_dynamic_actor(pp.Cylinder(10 * size, size), **options)
        world.create_joint(pp.Revolute(axis=(0, 1, 0), motor=pp.Motor(spin)), disc)
    box = world.create_dynamic_actor(
        pp.Box((size,) * 3),
        position=(3 * size, size / 2, 0),
        velocity=(0, 0, -3 * size * spin),
        angular_velocity=(0, spin, 0),
        friction=0.8,
    )
    world.run(seconds=5 * math.tau / spin)
    assert (disc.to_local(box.position) - (3 * size, size, 0)).length < 0.02 * size


def test_more_boxes_than_the_direct_solver_takes_keep_their_seats(builtin):
    world, spin = builtin.create_world(gravity=(0, -10, 0)), 0.4
    disc = world.create_movable_actor(
        pp.Cylinder(30, 1), position=(0, -0.5, 0), angular_velocity=(0, spin, 0)
    )
    seats = [pp.Vec3(1.5 * x, 0.5, 1.5 * z) for x in range(-8, 9) for z in range(-8, 9)]
    boxes = [
        world.create_dynamic_actor(
            pp.Box((1, 1, 1)),
            position=seat,
            velocity=(spin * seat.z, 0, -spin * seat.x),
            angular_velocity=(0, spin, 0),
        )
        for seat in seats
    ]
    world.run(seconds=1)
    seats = [disc.to_local(box.position) for box in boxes]
    world.run(seconds=15)
    for box, seat in zip(boxes, seats, strict=True):
        assert (disc.to_local(box.position) - seat).length < 0.01


def test_a_box_keeps_its_seat_in_a_spinning_drum(bench):
    world, at, spin = bench.world(gravity=0), bench.vector, 2
    wall = bench.box(6, 1, 6, offset=at(0, -3.5))
    drum = world.create_movable_actor(wall, angular_velocity=bench.spin(spin), friction=1)
    box = world.create_dynamic_actor(
        bench.box(0.5, 0.5),
        position=at(1, -2.75),
        velocity=at(2.75 * spin, spin),
        angular_velocity=bench.spin(spin),
        friction=1,
    )
    world.run(seconds=15)
    assert (drum.to_local(box.position) - at(1, -2.75)).length < 0.01


@pytest.mark.parametrize("radius", [0.001, 0.5, 50])
def test_a_ball_does_not_sleep_as_it_turns_back_on_a_gentle_slope(bench, radius):
    slope = math.radians(0.5)
    pull = 10 * math.sin(slope) / (1.5 if bench.dimensions == 2 else 1.4)
    world = bench.system.create_world(gravity=bench.vector(math.sin(slope), math.cos(slope)) * -10)
    bench.floor(world, 4 + 10 * radius)
    ball = world.create_dynamic_actor(
        bench.ball(radius),
        position=bench.vector(0, radius),
        velocity=bench.vector(pull),
        angular_velocity=bench.spin(-pull / radius),
    )
    world.run(seconds=3)
    assert ball.velocity.x == approx(-2 * pull, rel=0.05)


@pytest.mark.parametrize("gravity", [0.01, 1])
def test_a_ball_does_not_sleep_as_it_starts_to_fall_in_weak_gravity(bench, gravity):
    world = bench.world(gravity=gravity, sleep=True)
    ball = world.create_dynamic_actor(bench.ball(0.5))
    world.run(seconds=3)
    assert ball.velocity.y == approx(-3 * gravity, rel=0.001)


@pytest.mark.parametrize("size", [0.001, 0.05, 1, 100])
def test_a_resting_stack_sleeps_and_stands_when_woken(bench, size):
    world = bench.world(sleep=True)
    bench.floor(world, 20 * size)
    boxes = [
        world.create_dynamic_actor(bench.box(size, size), position=bench.vector(0, i + 0.5) * size)
        for i in range(10)
    ]
    for _ in range(2):
        world.run(seconds=2)
        assert all(box.sleeping for box in boxes)
        assert boxes[-1].position.y == approx(9.5 * size, rel=0.002)
        boxes[0].sleeping = False


@pytest.mark.parametrize("size", [0.02, 1])
@pytest.mark.parametrize("dt", [3e-3, 1e-4, 1e-6, 1e-9])
def test_short_steps_leave_a_stack_and_a_chain_at_rest(bench, size, dt):
    world, at = bench.world(), bench.vector
    bench.floor(world, 20 * size)
    above = None
    for i in range(5):
        world.create_dynamic_actor(bench.box(size, size), position=at(0, i + 0.5) * size)
        link = world.create_dynamic_actor(bench.box(size, size), position=at(3, 7.5 - i) * size)
        world.create_joint(pp.Revolute(anchor=at(3, 8 - i) * size), above, link)
        above = link
    world.run(seconds=2)
    rest = world.state().positions
    for step in range(40):
        world.step(dt if step % 4 < 2 else world.time_step)
        assert np.abs(world.state().positions - rest).max() < 0.001 * size


def test_a_ray_and_a_contact_are_exact_100_km_out(bench):
    world, far = bench.world(), bench.vector(100_000.123, -70_000.456, 1)
    bench.floor(world, 1, at=far)
    ball = world.create_dynamic_actor(bench.ball(0.01), position=far + bench.vector(0.003, 0.01))
    world.run(steps=10)
    top = far + bench.vector(0.003, 0.02)
    hit = world.ray_cast(top + bench.vector(0, 1), top - bench.vector(0, 1))
    assert hit.actor is ball
    assert (hit.point - top).length < 2e-4
    assert (ball.contacts[0].point - far - bench.vector(0.003)).length < 2e-4


@pytest.mark.parametrize("spin", [(60, 3, 1), (5, 30, 20), (1, 100, 2)])
def test_a_free_rod_keeps_its_angular_momentum(builtin, spin):
    world = builtin.create_world(gravity=(0, 0, 0))
    rod = world.create_dynamic_actor(pp.Box((1.5, 0.04, 0.09)), angular_velocity=spin, mass=1)

    def momentum():
        local = np.array(rod.angular_velocity.rotated(rod.rotation.inverse()))
        return pp.Vec3(*np.array(rod.inertia) @ local).rotated(rod.rotation)

    start = momentum()
    world.run(seconds=20)
    # The spin that is read is that of the last sub-step, and so half of one behind.
    assert (momentum() - start).length < (0.01 + math.hypot(*spin) / 240) * start.length


@pytest.mark.parametrize("spin", [80, 400])
def test_a_top_on_a_ball_joint_keeps_its_spin_and_precesses(builtin, spin):
    world = builtin.create_world(gravity=(0, -10, 0), sleep=False)
    lean = pp.Quaternion.from_axis_angle((0, 0, 1), -0.5)
    up = pp.Vec3(0, 1, 0).rotated(lean)
    top = world.create_dynamic_actor(
        pp.Cylinder(0.2, 0.02),
        position=up * 0.05,
        rotation=lean,
        angular_velocity=up * spin,
        mass=1,
    )
    world.create_joint(pp.Spherical(anchor=(0, 0, 0)), top)
    world.run(seconds=4)
    up = pp.Vec3(0, 1, 0).rotated(top.rotation)
    assert top.angular_velocity.dot(up) == approx(spin, rel=0.001)
    assert math.acos(up.y) == approx(0.5, abs=0.01)
    assert math.atan2(-up.z, up.x) == approx(4 * 10 * 0.05 / (0.02 * spin), rel=0.03)


def test_an_arm_on_upright_hinges_stays_as_it_is(builtin):
    world = builtin.create_world(gravity=(0, -10, 0), sleep=False)
    upper = world.create_dynamic_actor(pp.Box((0.1, 0.01, 0.01)), position=(0.05, 0, 0))
    lower = world.create_dynamic_actor(pp.Box((0.01, 0.01, 0.1)), position=(0.1, 0, 0.05))
    world.create_joint(pp.Revolute(anchor=(0, 0, 0), axis=(0, 1, 0)), upper)
    world.create_joint(pp.Revolute(anchor=(0.1, 0, 0), axis=(0, 1, 0)), upper, lower)
    world.run(seconds=2)
    assert [joint.angle for joint in world.joints] == approx([0, 0], abs=0.002)


@pytest.mark.parametrize("joints", [1, 300], ids=["direct", "soft"])
@pytest.mark.parametrize("limit", [math.pi, -14])
def test_a_ball_joint_counts_its_twist_up_to_a_wide_limit(builtin, joints, limit):
    world = builtin.create_world(gravity=(0, 0, 0))
    for i in range(joints):
        body = world.create_dynamic_actor(pp.Box((0.5, 0.4, 0.3)), position=(i, 0, 0), mass=1)
        motor = pp.Motor(math.copysign(20, limit), 5)
        joint = world.create_joint(
            pp.Spherical(limits=(-abs(limit), abs(limit)), motor=motor), body
        )
    world.run(seconds=1.5)
    assert joint.angle == approx(limit, abs=0.02)
    turned = pp.Vec3(1, 0, 0).rotated(body.rotation)
    assert turned == approx((math.cos(limit), 0, -math.sin(limit)), abs=0.02)
