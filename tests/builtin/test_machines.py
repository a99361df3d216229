"""Joints and contacts under loads far beyond their own bodies' weight."""

import math
from itertools import pairwise

import numpy as np
import pytest
from pytest import approx

import physplug as pp


def hang_chain(bench, world, load, x=0, links=20, length=0.5):
    above = None
    for i in range(links):
        link = world.create_dynamic_actor(
            bench.box(length / 5, length),
            position=bench.vector(x, -length * (i + 0.5)),
            mass=load if i == links - 1 else 1,
        )
        world.create_joint(pp.Revolute(anchor=bench.vector(x, -length * i)), above, link)
        above = link
    return link


def widest_gap(world, steps):
    widest = 0
    for _ in range(steps):
        world.step()
        widest = max(widest, *(joint.error for joint in world.joints))
    return widest


@pytest.mark.parametrize("load", [1000, 10_000])
def test_a_loaded_chain_keeps_its_length_and_swings_as_a_pendulum(bench, load):
    world = bench.world()
    weight = hang_chain(bench, world, load)
    weight.velocity = bench.vector(0.5)
    world.run(seconds=math.pi / 2 * math.sqrt(9.75 / 10))
    assert weight.position.length == approx(9.75, abs=0.01)
    assert weight.position.x == approx(0.5 * math.sqrt(9.75 / 10), rel=0.02)
    assert world.joints[0].reaction_force.length == approx(10 * (load + 19), rel=0.01)


def test_loaded_chains_keep_their_length_in_a_crowd_of_joints(bench):
    world = bench.world()
    weights = [hang_chain(bench, world, 1000 if i == 7 else 1, x=i) for i in range(16)]
    world.run(seconds=1)
    assert weights[7].position.y == approx(-9.75, abs=0.001)


def test_a_loaded_chain_keeps_its_length_against_a_large_pile(bench):
    """The pile is the soft solver's, so the chain changes solver as it arrives."""
    world = bench.world()
    bench.floor(world, 100, at=(0, -10.2))
    for i in range(600):
        place = bench.vector(0.5 + 0.5 * (i // 4), -9.95 + 0.5 * (i % 4))
        world.create_dynamic_actor(bench.box(0.5, 0.5), position=place, mass=1)
    weight = hang_chain(bench, world, 1000)
    weight.velocity = bench.vector(2)
    assert widest_gap(world, 60) < 0.005
    assert weight.velocity.length < 2


def test_a_load_on_light_ropes_hangs_at_their_length(bench):
    world, above = bench.world(), None
    for i in range(10):
        bead = world.create_dynamic_actor(
            bench.ball(0.05), position=bench.vector(0, -i - 1), mass=5000 if i == 9 else 0.5
        )
        ends = bench.vector(0, -i), bench.vector(0, -i - 1)
        world.create_joint(pp.Rope(anchors=ends), above, bead)
        above = bead
    bead.velocity = bench.vector(1)
    world.run(seconds=math.pi / 2)
    assert bead.position.length == approx(10, abs=0.002)
    assert bead.position.x == approx(1, rel=0.03)


def test_an_arm_on_springs_sags_as_statics_says(bench):
    world, link, masses, stiffness = bench.world(), None, [0.1] * 4 + [10], 4000
    for i, mass in enumerate(masses):
        parent = link
        place = bench.vector(0.2 * i + 0.1)
        link = world.create_dynamic_actor(bench.box(0.2, 0.05, 0.05), position=place, mass=mass)
        spring = pp.Spring(stiffness=stiffness, damping=200)
        world.create_joint(pp.Revolute(anchor=bench.vector(0.2 * i), spring=spring), parent, link)
    world.run(seconds=3)
    torques = [sum(2 * m * (k + 0.5) for k, m in enumerate(masses[i:])) for i in range(5)]
    sag = sum(torque / stiffness * 0.2 * (4.5 - i) for i, torque in enumerate(torques))
    assert -link.position.y == approx(sag, rel=0.01)


def test_a_limit_holds_a_light_link_against_a_great_torque(bench):
    world = bench.world(gravity=0)
    link = world.create_dynamic_actor(bench.box(0.1, 0.6), position=bench.vector(0, 0.3), mass=0.05)
    hinge = world.create_joint(pp.Revolute(anchor=bench.vector(0), limits=(-0.3, 0.3)), link)
    for step in range(60):
        link.add_torque(bench.spin(200 if step // 6 % 2 else -200))
        world.step()
        assert abs(hinge.angle) < 0.301
        assert hinge.error < 1e-4
    assert hinge.angle == approx(0.3, abs=0.001)


def test_light_fingers_lift_what_they_squeeze(bench):
    world, at = bench.world(), bench.vector
    bench.floor(world, 2)
    hand = world.create_dynamic_actor(bench.box(0.1, 0.02), position=at(0, 0.1), mass=1)
    lift = world.create_joint(pp.Prismatic(axis=at(0, 1), motor=pp.Motor(0, 500)), hand)
    grips = []
    for side in (-1, 1):
        finger = world.create_dynamic_actor(
            bench.box(0.01, 0.06, 0.02), position=at(0.035 * side, 0.04), mass=0.02
        )
        slide = pp.Prismatic(axis=at(-side), motor=pp.Motor(0.1, 100))
        grips.append(world.create_joint(slide, hand, finger))
    box = world.create_dynamic_actor(bench.box(0.04, 0.04), position=at(0, 0.02), mass=0.1)
    world.run(seconds=0.3)
    lift.motor_speed = 0.2
    assert widest_gap(world, 60) < 0.01 * 0.06
    assert box.position.y == approx(0.22, abs=0.001)
    assert [grip.travel for grip in grips] == approx([0.01, 0.01], abs=1e-4)
    assert grips[0].motor_effort == approx(100, rel=0.01)


def test_a_plank_bridge_catches_a_heavy_crate(bench):
    world, at = bench.world(), bench.vector
    pins = [complex(0.5 * i - 5, 0.02 * (i - 10) ** 2) for i in range(21)]
    planks = [
        world.create_dynamic_actor(
            bench.box(abs(b - a), 0.1, 2),
            position=at((a + b).real / 2, (a + b).imag / 2),
            rotation=bench.turn(np.angle(b - a)),
            mass=1,
        )
        for a, b in pairwise(pins)
    ]
    for pin, ends in zip(pins, pairwise([None, *planks, world.create_static_actor()]), strict=True):
        world.create_joint(pp.Revolute(anchor=at(pin.real, pin.imag)), *ends)
    crate = world.create_dynamic_actor(bench.box(1, 1), position=at(0, 4), mass=1000)
    assert widest_gap(world, 180) < 0.01 * 0.5
    # The planks can at most straighten into a V.
    half = sum(abs(b - a) for a, b in pairwise(pins)) / 2
    assert 2 - math.sqrt(half**2 - 25) + 0.5 < crate.position.y < 1
    assert crate.velocity.length < 0.5


def test_a_car_on_springs_crosses_bumps_at_its_wheels_speed(bench):
    world, at = bench.world(), bench.vector
    bench.floor(world, 200, friction=1)
    for x in range(6, 20, 3):
        world.create_static_actor(bench.box(0.2, 0.2, 4), position=at(x), rotation=bench.turn(0.8))
    body = world.create_dynamic_actor(bench.box(3, 0.4, 1.2), position=at(0, 0.9), mass=1200)
    for x in (-1.2, 1.2):
        for z in (-0.8, 0.8)[: bench.dimensions - 1]:
            wheel = world.create_dynamic_actor(
                bench.ball(0.4), position=at(x, 0.4, z), mass=10, friction=1
            )
            spring, motor = pp.Spring(stiffness=60_000, damping=4000), pp.Motor(-15, 1500)
            world.create_joint(pp.Wheel(spring=spring, motor=motor), body, wheel)
    assert widest_gap(world, 420) < 0.01 * 0.8
    assert body.position.x > 25
    assert body.velocity.x == approx(15 * 0.4, rel=0.02)


def test_a_tracked_vehicle_goes_at_its_tracks_speed(bench):
    world, at, count, radius = bench.world(), bench.vector, 28, 0.4
    bench.floor(world, 100, friction=1)
    # A stadium of pins, of which seven links go round each end.
    # A tight one would jam, as its links are chords.
    length, height = 2 * (radius + 0.04) * math.tan(math.pi / 14), radius + 0.06
    angles = [0] * 7 + [math.pi / 7 * i for i in range(7)]
    ways = [length * np.exp(1j * (angle + turn)) for turn in (0, math.pi) for angle in angles]
    pins = np.cumsum([complex(-4 * length, 0.03), *ways])
    track = [
        world.create_dynamic_actor(
            bench.box(length, 0.06, 1.5),
            position=at((a + b).real / 2, (a + b).imag / 2),
            rotation=bench.turn(np.angle(b - a)),
            mass=2,
            friction=1,
        )
        for a, b in pairwise(pins)
    ]
    for i in range(count):
        world.create_joint(
            pp.Revolute(anchor=at(pins[i].real, pins[i].imag)), track[i - 1], track[i]
        )
    hull = world.create_dynamic_actor(bench.box(1, 0.2), position=at(0, height), mass=1000)
    for x in (-3.5 * length, 3.5 * length):
        solid = pp.Circle(radius) if bench.dimensions == 2 else pp.Cylinder(radius, 1)
        lying = (
            0 if bench.dimensions == 2 else pp.Quaternion.from_axis_angle((1, 0, 0), math.pi / 2)
        )
        wheel = world.create_dynamic_actor(
            solid, position=at(x, height), rotation=lying, mass=20, friction=1
        )
        world.create_joint(pp.Revolute(anchor=at(x, height), motor=pp.Motor(-3, 3000)), hull, wheel)
    assert widest_gap(world, 60) < 0.01 * length
    start = hull.position.x
    assert widest_gap(world, 120) < 0.01 * length
    # The wheels roll on the track that lies on the ground, or drive it by its pins.
    assert 0.95 * 3 * radius < (hull.position.x - start) / 2 < 1.05 * 3 * (radius + 0.04)


@pytest.mark.parametrize("speed", [8, 30])
def test_a_ragdoll_thrown_at_a_wall_holds_together(bench, speed):
    world, at = bench.world(), bench.vector
    bench.floor(world, 100)
    world.create_static_actor(bench.box(0.1, 20, 20), position=at(4))

    def limb(x, y, height, mass, parent=None):
        part = world.create_dynamic_actor(
            pp.Capsule(0.05, height),
            position=at(x, y),
            velocity=at(speed + 2 * (y - 2), 1, 3 * x),
            mass=mass,
            filter=pp.Filter(group=-1),
        )
        if parent:
            kind = pp.Spherical if bench.dimensions == 3 and mass > 1 else pp.Revolute
            joint = kind(anchor=at(x, y + height / 2), limits=(-1.5, 1.5))
            world.create_joint(joint, parent, part)
        return part

    trunk = limb(0, 2, 0.7, 40)
    for x, top in ((-0.2, 2.3), (0.2, 2.3), (-0.1, 1.65), (0.1, 1.65)):
        limb(x, top - 0.6, 0.4, 0.5, limb(x, top - 0.2, 0.4, 3, trunk))
    assert widest_gap(world, 120) < 0.01 * 0.4
    assert all(actor.position.x < 3.95 and actor.position.y > 0.04 for actor in world.actors[2:])


def test_a_misfitting_loop_stays_at_rest(bench):
    world, at = bench.world(), bench.vector
    bar = world.create_dynamic_actor(bench.box(1, 0.1, 0.1), position=at(0.5), mass=1)
    for on_world, on_bar in ((0, -0.5), (1.005, 0.5)):
        world.create_joint(pp.Revolute(local_anchors=(at(on_world), at(on_bar))), bar)
    world.run(seconds=2)
    assert bar.velocity.length < 1e-4
    assert [joint.error for joint in world.joints] == approx([0.0025, 0.0025], abs=1e-4)
    assert sum(joint.reaction_force.y for joint in world.joints) == approx(10, rel=0.01)


def test_a_stack_does_not_jump_as_its_load_moves_it_between_solvers(bench):
    world = bench.world()
    bench.floor(world, 20)
    boxes = [
        world.create_dynamic_actor(bench.box(1, 1), position=bench.vector(0, i + 0.5), mass=1)
        for i in range(4)
    ]
    for step in range(240):
        boxes[-1].add_force(bench.vector(0, -3000 * math.sin(math.pi * step / 120) ** 2))
        world.step()
        assert 3.4 < boxes[-1].position.y < 3.501
        assert step < 5 or boxes[-1].velocity.y < 0.05
    assert boxes[-1].position.y == approx(3.5, abs=0.003)


def test_a_chain_in_pixels_keeps_its_length(builtin):
    world, above = builtin.create_world(gravity=(0, 981), units_per_meter=100), None
    for i in range(20):
        mass = 1000 if i == 19 else 1
        link = world.create_dynamic_actor(pp.Box((2, 10)), position=(400, 10 * i + 5), mass=mass)
        world.create_joint(pp.Revolute(anchor=(400, 10 * i)), above, link)
        above = link
    world.run(seconds=1)
    assert link.position.y == approx(195, abs=0.02)


@pytest.mark.parametrize("size", [0.001, 1, 100])
@pytest.mark.parametrize("aside, height", [(0.1, 6), (0.3, 8), (0.2, 4.2)])
def test_light_boxes_stop_a_heavy_one_that_falls_on_them(bench, size, aside, height):
    world = bench.world()
    bench.floor(world, 50 * size)
    for place, mass in (((0, 0.5), 1), ((0, 1.5), 1), ((0, 2.5), 1), ((aside, height), 10_000)):
        position = bench.vector(*place) * size
        box = world.create_dynamic_actor(bench.box(size, size), position=position, mass=mass)
    world.run(seconds=1 + math.sqrt(size))
    assert box.position / size == approx(bench.vector(aside, 3.5), abs=0.03)


@pytest.mark.parametrize("length", [0.01, 0.05, 100])
def test_a_pendulum_keeps_its_energy_for_ten_swings(bench, length):
    world = bench.world()
    bob = world.create_dynamic_actor(bench.ball(length / 10), position=bench.vector(length))
    world.create_joint(pp.Revolute(anchor=bench.vector(0)), bob)
    world.run(seconds=10 * 2.35 * math.sqrt(length))
    assert bench.energy(world, [bob]) == approx(0, abs=0.05 * bob.mass * 10 * length)


def test_a_wall_stalls_a_motor_with_no_bound_on_its_effort(bench):
    world = bench.world(gravity=0)
    world.create_static_actor(bench.box(1, 4, 4), position=bench.vector(1.5))
    ram = world.create_dynamic_actor(bench.box(1, 1))
    world.create_joint(pp.Prismatic(motor=pp.Motor(speed=1)), ram)
    world.run(seconds=2)
    assert ram.position.x == approx(0.5, abs=0.001)
    assert ram.velocity.x == approx(0, abs=0.005)


def test_jointed_bodies_fall_on_the_exact_parabola(bench):
    world = bench.world()
    ends = [world.create_dynamic_actor(bench.ball(0.2), position=bench.vector(x)) for x in (0, 1)]
    world.create_joint(pp.Weld(), *ends)
    world.run(seconds=2)
    assert [end.position.y for end in ends] == approx([-20, -20], abs=0.001)
