"""Single blows, against their closed forms."""

import math
import random

import numpy as np
import pytest

import physplug as pp


@pytest.mark.parametrize(("friction", "sideways"), [(2.0, 0), (0.1, 0), (0.3, 6), (0.3, -6)])
def test_a_corner_sticks_or_slides_in_a_blow(builtin, friction, sideways):
    world = builtin.create_world(gravity=(0, 0), substeps=1, time_step=1e-3)
    material = world.create_material(friction=friction)
    world.create_static_actor(pp.Box((20, 1)), position=(0, -0.5), material=material)
    corner = complex(0.5, -0.25) * complex(math.cos(0.4), -math.sin(0.4))
    box = world.create_dynamic_actor(
        pp.Box((1, 0.5)),
        position=(0, -corner.imag),
        rotation=-0.4,
        velocity=(sideways, -4),
        material=material,
    )
    world.step()

    # For each kilogram: the corner's velocity changes by `response @ impulse`.
    lever, inertia = np.array([-corner.imag, corner.real]), (1 + 0.25) / 12
    response = np.eye(2) + np.outer(lever, lever) / inertia
    impulse = np.linalg.solve(response, (-sideways, 4))
    if abs(impulse[0]) > friction * impulse[1]:
        edge_of_cone = np.array([math.copysign(friction, impulse[0]), 1])
        impulse = edge_of_cone * 4 / (response @ edge_of_cone)[1]
    assert tuple(box.velocity) == pytest.approx(impulse + np.array((sideways, -4)), abs=0.02)
    assert box.angular_velocity == pytest.approx(lever @ impulse / inertia, rel=0.01)


@pytest.mark.parametrize("target_speed", [0, -60, 15])
@pytest.mark.parametrize("start", [-2.3, -2.8])
def test_a_bullet_stops_at_another_in_its_line(builtin, target_speed, start):
    world = builtin.create_world(gravity=(0, 0))
    shot, target = (
        world.create_dynamic_actor(
            pp.Circle(0.05), position=(x, 0), velocity=(speed, 0), bullet=True
        )
        for x, speed in ((start, 60), (0, target_speed))
    )
    world.run(steps=10)
    assert shot.position.x < target.position.x
    assert [shot.velocity.x, target.velocity.x] == pytest.approx(
        [30 + target_speed / 2] * 2, abs=0.5
    )


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize(("side", "seeds"), [(15, 1), (7, 12)])
def test_impulses_in_a_crowd_are_each_bodys_change_of_momentum(builtin, dimensions, side, seeds):
    """The soft solver takes the large crowd. In the small, the direct one retries some blows."""
    assert sum(balanced_blows(builtin, dimensions, side, seed) for seed in range(seeds)) > 200


def balanced_blows(builtin, dimensions, side, seed):
    dice = random.Random(seed)
    world = builtin.create_world(gravity=(0,) * dimensions)
    shapes = pp.Box((0.6, 0.3, 0.4)[:dimensions]), (pp.Circle, pp.Sphere)[dimensions - 2](0.25)
    crowd = [
        world.create_dynamic_actor(
            shapes[i % 2],
            position=(*divmod(i, side), 0)[:dimensions],
            velocity=(dice.uniform(-6, 6), dice.uniform(-6, 6), 0)[:dimensions],
            mass=1,
            friction=0,
            restitution=dice.choice([0, 0.7]),
        )
        for i in range(side**2)
    ]
    blows = 0
    for _ in range(15):
        before = [body.velocity for body in crowd]
        world.step()
        for body, velocity in zip(crowd, before, strict=True):
            gain = body.velocity - velocity
            miss = sum((contact.normal * contact.impulse for contact in body.contacts), gain)
            assert miss.length < 0.05 * max(gain.length, 1)
            blows += gain.length > 1
    return blows


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize(
    ("speed", "restitution"), [(0.4, 0), (0.8, 0.5), (3, 0), (3, 0.5), (40, 1)]
)
def test_a_polled_contact_has_the_speed_from_before_the_blow(
    builtin, dimensions, speed, restitution
):
    world = builtin.create_world(gravity=(0, 0, 0)[:dimensions])
    ball = pp.Circle(0.5) if dimensions == 2 else pp.Sphere(0.5)
    world.create_dynamic_actor(ball, position=(1.1, 0, 0)[:dimensions], restitution=restitution)
    cue = world.create_dynamic_actor(ball, velocity=(speed, 0, 0)[:dimensions])
    while cue.velocity.x > 0.999 * speed:
        world.step()
    for _ in range(2):
        [contact] = cue.contacts
        assert contact.impulse > 0 and contact.approach_speed == pytest.approx(speed, rel=1e-3)
        world.restore(world.snapshot())


@pytest.mark.parametrize("seed", range(4))
def test_a_jammed_body_that_joins_a_crowd_is_not_shot_out(bench, seed):
    """The vice's forces are vast while it is solved exactly, and the crowd then ends that."""
    dice, world = random.Random(seed), bench.world(gravity=0)
    world.create_static_actor(bench.box(1, 3), position=bench.vector(-1, 0))
    jaw = world.create_movable_actor(bench.box(1, 3), position=bench.vector(1.3, 0))
    held = world.create_dynamic_actor(
        bench.box(1, 1), position=bench.vector(0, dice.uniform(-0.5, 0.5)), mass=1
    )
    jaw.velocity, jaw.angular_velocity = bench.vector(-5, 0), bench.spin(dice.uniform(0.1, 0.5))
    world.run(steps=5)
    jaw.velocity = bench.vector(0, 0)
    for i in range(600):
        place = held.position + bench.vector(0, 0.6 + 0.2 * i)
        world.create_dynamic_actor(bench.ball(0.1), position=place, mass=1)
    world.run(steps=3)
    assert np.linalg.norm(world.state().velocities, axis=1).max() < 5


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("floor_first", [False, True])
def test_an_upright_capsule_stands_on_one_point(builtin, dimensions, floor_first):
    world = builtin.create_world(gravity=(0, -10, 0)[:dimensions])
    makers = [
        lambda: world.create_static_actor(pp.Box((20, 1, 20)[:dimensions])),
        lambda: world.create_dynamic_actor(
            pp.Capsule(0.3, 1.8), position=(1, 1.5, 0)[:dimensions], fixed_rotation=True, mass=6
        ),
    ]
    actors = [make() for make in makers[:: 1 if floor_first else -1]]
    world.run(seconds=0.4)
    [point] = world.contact_points(*actors)
    assert (point.point.y, point.impulse) == pytest.approx((0.5, 1), abs=0.01)


@pytest.mark.parametrize("seed", range(2))
def test_a_heap_of_lively_jointed_sticks_gains_no_energy(builtin, seed):
    """The heap is too large for the direct solver, which takes each pair beside the soft one."""
    dice, world = random.Random(seed), builtin.create_world(gravity=(0, -10), sleep=False)
    for size, place in ((12, 2), (0, -1)), ((2, 99), (-4, 49)), ((2, 99), (4, 49)):
        world.create_static_actor(pp.Box(size), position=place)
    sticks = [
        world.create_dynamic_actor(
            pp.Box((1, 0.12)),
            position=(1.4 * (i % 4) - 2.1, 1 + 1.1 * (i // 4)),
            rotation=dice.uniform(0, 7),
            velocity=(0, -10),
            mass=300 ** dice.random(),
            restitution=0.6,
        )
        for i in range(120)
    ]
    for a, b in zip(sticks[::2], sticks[1::2], strict=True):
        world.create_joint(pp.Revolute(anchor=(a.position + b.position) / 2), a, b)
    masses, inertias = np.array([(stick.mass, stick.inertia) for stick in sticks]).T
    energies = []
    for _ in range(150):
        world.step()
        state = world.state(sticks)
        specific = (state.velocities**2).sum(axis=1) / 2 + 10 * state.positions[:, 1]
        energies.append(masses @ specific + inertias @ state.angular_velocities**2 / 2)
    assert max(energies[10:]) < energies[0]


@pytest.mark.parametrize("friction", [0, 0.4, 1.2])
@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_lively_stick_gains_no_energy_from_a_floor(builtin, dimensions, friction):
    dice = random.Random(1)

    def vector(*parts):
        return parts[:dimensions]

    def scatter(spread):
        return dice.gauss(0, spread) if dimensions == 2 else [dice.gauss(0, spread) for _ in "xyz"]

    def energy(stick):
        spin = stick.angular_velocity
        if dimensions == 3:
            spin = spin.rotated(stick.rotation.inverse())
        turning = np.dot(spin, np.dot(stick.inertia, spin))
        return (stick.mass * stick.velocity.length**2 + turning) / 2

    for _ in range(150):
        world = builtin.create_world(gravity=vector(0, 0, 0))
        surface = {"friction": friction, "restitution": 0.9}
        world.create_static_actor(pp.Box(vector(20, 1, 20)), position=vector(0, -0.5, 0), **surface)
        stick = world.create_dynamic_actor(
            pp.Box(vector(0.5, 0.03, 0.08)),
            position=vector(0, dice.uniform(0.3, 0.4), 0),
            rotation=dice.uniform(0, 7) if dimensions == 2 else [*scatter(1), dice.gauss(0, 1)],
            velocity=vector(dice.gauss(0, 3), -6, 0),
            angular_velocity=scatter(20),
            **surface,
        )
        before, momentum = energy(stick), stick.mass * stick.velocity.y
        for _ in range(8):
            world.step()
            momentum += sum(contact.impulse for contact in stick.contacts)
        assert energy(stick) < 1.05 * before
        assert stick.mass * stick.velocity.y == pytest.approx(momentum, abs=0.3 * stick.mass)
