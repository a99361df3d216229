from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

import physplug as pp


def momentum(actor, moments):
    spin = actor.angular_velocity.rotated(actor.rotation.inverse())
    return pp.Vec3(*np.multiply(moments, spin).tolist()).rotated(actor.rotation)


def test_a_spin_about_the_middle_axis_flips_and_keeps_its_momentum_for_a_minute(space):
    world, moments = space(gravity=(0, 0, 0)), (1, 2, 2.5)
    actor = world.create_dynamic_actor(mass=1, inertia=moments, angular_velocity=(0.01, 5, 0))
    start, lowest = momentum(actor, moments), 1
    for _ in range(120):
        world.run(seconds=0.5)
        lowest = min(lowest, pp.Vec3(0, 1, 0).rotated(actor.rotation).y)
        # Spin and rotation are half a sub-step apart, which is 1% of a radian.
        assert momentum(actor, moments) == approx(start, abs=0.02 * start.length)
    assert lowest < -0.99


def test_a_needle_that_spins_too_fast_for_the_step_gains_no_energy(space):
    world, moments, spin = space(gravity=(0, 0, 0)), (1, 0.001, 1), pp.Vec3(30, 3000, 0)
    actor = world.create_dynamic_actor(mass=1, inertia=moments, angular_velocity=spin)
    start = momentum(actor, moments).dot(spin)
    world.run(seconds=5)
    assert momentum(actor, moments).dot(actor.angular_velocity) == approx(start, rel=0.01)


def test_friction_stops_a_spinning_plate_as_if_it_stood_on_its_corners(space):
    world = space()
    world.create_static_actor(pp.Plane())
    plate = world.create_dynamic_actor(pp.Box(size=(1, 0.1, 1)), position=(0, 0.05, 0))
    world.run(seconds=0.2)
    plate.angular_velocity = (0, 8, 0)
    world.run(seconds=0.25)
    assert plate.angular_velocity.y == approx(8 - 0.25 * 0.5 * 10 * 0.5**0.5 / (1 / 6), rel=0.02)


@pytest.mark.parametrize(("friction", "sideways"), [(2, 0), (0.2, 12), (0.2, -12)])
def test_a_corner_sticks_or_slides_in_a_blow(space, friction, sideways):
    world = space(gravity=(0, 0, 0), substeps=1, time_step=1e-3)
    world.create_static_actor(pp.Plane(), friction=friction)
    turn = pp.Quaternion.from_axis_angle((1, 0, 2), 0.5)
    corner = min(
        (pp.Vec3(*p).rotated(turn) for p in product((-0.5, 0.5), repeat=3)), key=lambda p: p.y
    )
    start = np.array((sideways, -4, sideways / 2))
    cube = world.create_dynamic_actor(
        pp.Box((1, 1, 1)),
        position=(0, -corner.y, 0),
        rotation=turn,
        velocity=start,
        friction=friction,
    )
    world.step()

    # The corner's velocity changes by `response @ impulse`, as the mass is 1 and the inertia 1/6.
    response = np.eye(3) + 6 * (corner.dot(corner) * np.eye(3) - np.outer(corner, corner))
    impulse = np.linalg.solve(response, -start)
    if np.hypot(*impulse[::2]) > friction * impulse[1]:
        impulse = np.zeros(3)
        for _ in range(20):  # to the edge of the cone that is against the slip left at the end
            slip = (start + response @ impulse) * (1, 0, 1)
            edge = (0, 1, 0) - friction * slip / np.linalg.norm(slip)
            impulse = edge * 4 / (response @ edge)[1]
    assert tuple(cube.velocity) == approx(start + impulse, abs=0.05)


def test_a_long_box_slides_straight_at_a_slant(space):
    world = space()
    world.create_static_actor(pp.Plane())
    box = world.create_dynamic_actor(pp.Box(size=(3, 0.4, 0.5)), position=(0, 0.2, 0))
    world.run(seconds=0.2)
    box.velocity = (3, 0, 4)
    world.run(seconds=1.5)
    assert box.position == approx((1.5, 0.2, 2), abs=0.02)


@pytest.mark.parametrize("floor", ["plane", "box", "mesh"])
def test_a_fast_ball_lands_at_the_floor_and_rolls_off_at_five_sevenths(space, sheet, floor):
    floors = {"plane": pp.Plane(), "box": pp.Box((9, 1, 9), offset=(0, -0.5, 0)), "mesh": sheet()}
    world, landings = space(gravity=(0, 0, 0)), []
    world.create_static_actor(floors[floor])
    ball = world.create_dynamic_actor(pp.Sphere(0.2), position=(-1, 1.2, 0), velocity=(7, -14, 0))
    world.on(pp.ContactBegin, landings.append)
    world.run(seconds=0.2)
    assert ball.velocity == approx((5, 0, 0), abs=0.1)
    assert ball.position.y == approx(0.2, abs=0.005)
    assert landings[0].approach_speed == approx(14)
    assert landings[0].point == approx((-0.5, 0, 0), abs=0.06)


@pytest.mark.parametrize("kind", ["sphere", "box", "cylinder"])
def test_a_fast_solid_passes_a_corner_by_a_hair(space, kind):
    solids = {
        "sphere": pp.Sphere(0.2),
        "box": pp.Box((0.4,) * 3),
        "cylinder": pp.Cylinder(0.2, 0.4),
    }
    for start in np.linspace(-3, -3.5, 11):
        world = space(gravity=(0, 0, 0))
        world.create_static_actor(pp.Box(size=(1, 1, 1)), position=(0, -0.5, 0))
        actor = world.create_dynamic_actor(
            solids[kind], position=(start, 0.21, 0), velocity=(30, 0, 0)
        )
        world.run(seconds=0.2)
        assert actor.velocity == approx((30, 0, 0), abs=1e-3)


def test_a_jointed_pair_lands_without_coming_apart(space, sheet):
    world = space()
    world.create_static_actor(sheet())
    limb = pp.Capsule(radius=0.05, height=0.5)
    pair = [
        world.create_dynamic_actor(limb, position=(0, y, 0), velocity=(0, -12, 0)) for y in (2, 2.5)
    ]
    joint = world.create_joint(pp.Spherical(anchor=(0, 2.25, 0)), *pair)
    for _ in range(30):
        world.step()
        assert joint.error < 12 / 240  # the travel of a sub-step, where a step's is four times that


def test_a_fast_wheel_on_a_hinge_carries_its_weight_level(space):
    world = space()
    wheel = world.create_dynamic_actor(pp.Cylinder(0.3, 0.1), position=(0, 0.5, 0), mass=2)
    world.gravity = (10, 0, 0)
    joint = world.create_joint(
        pp.Revolute(anchor=(0, 0, 0), axis=(0, 1, 0), motor=pp.Motor(300)), wheel
    )
    world.run(seconds=2)
    assert joint.angle == approx(600, rel=0.005)
    assert wheel.position == approx((0, 0.5, 0), abs=0.002)
    assert joint.reaction_torque == approx((0, 0, 2 * 10 * 0.5), abs=0.2)


def test_a_pyramid_of_2109_boxes_stands_for_ten_seconds(space):
    world, places = space(), []
    world.create_static_actor(pp.Plane())
    for layer in range(18):
        row = [1.1 * (i - (17 - layer) / 2) for i in range(18 - layer)]
        places += [(x, layer + 0.5, z) for x, z in product(row, row)]
    for place in places:
        world.create_dynamic_actor(pp.Box(size=(1, 1, 1)), position=place)
    world.run(seconds=2)
    settled = world.state().positions
    world.run(seconds=8)
    # Contacts start with no force, and the pyramid spreads a little while they take up the weight.
    assert np.abs(settled[1:] - places).max() < 0.03
    assert np.abs(world.state().positions - settled).max() < 0.001


@pytest.mark.parametrize("count", [1, 300], ids=["alone", "too many for the direct solver"])
def test_sticks_that_tumble_and_bounce_gain_no_energy(builtin, count):
    random = np.random.default_rng(count)
    world = builtin.create_world(gravity=(0, 0, 0), sleep=False)
    options = {"friction": 1, "restitution": 0.5}
    for side in (-1, 1):
        world.create_static_actor(pp.Box((9999, 2, 9999)), position=(0, 2 * side, 0), **options)
    sticks = [
        world.create_dynamic_actor(
            pp.Box((1, 0.04, 0.04)),
            position=(0, 0, 0),
            velocity=(10, 15, 0),
            angular_velocity=(300, *random.uniform(-50, 50, 2)),
            mass=1,
            filter=pp.Filter(group=-1),
            **options,
        )
        for _ in range(count)
    ]

    def energies():
        state = world.state(sticks)
        spins = Rotation.from_quat(state.rotations).inv().apply(state.angular_velocities)
        return (state.velocities**2).sum(axis=1) + spins**2 @ np.diag(sticks[0].inertia)

    before = energies()
    for _ in range(40):
        world.step()
        assert (energies() / before).max() < 1.05
