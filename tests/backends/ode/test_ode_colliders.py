import itertools
import random

import numpy as np
import pytest
from pytest import approx

import physplug as pp

SOLIDS = {
    "sphere": pp.Sphere(radius=0.3),
    "capsule": pp.Capsule(radius=0.2, height=0.9),
    "box": pp.Box(size=(0.6, 0.4, 0.5)),
    "cylinder": pp.Cylinder(radius=0.3, height=0.5),
    "hull": pp.Hull([(-0.4, -0.2, -0.3), (0.4, -0.2, -0.2), (0, -0.2, 0.4), (0.1, 0.3, 0)]),
}
HALF_HEIGHTS = {"sphere": 0.3, "capsule": 0.45, "box": 0.2, "cylinder": 0.25, "hull": 0.2}
SLAB = [(x, y, z) for x in (-20, 20) for y in (-1, 0) for z in (-20, 20)]
FLOORS = {
    "box": pp.Box(size=(40, 1, 40), offset=(0, -0.5, 0)),
    "cylinder": pp.Cylinder(radius=20, height=1, offset=(0, -0.5, 0)),
    "hull": pp.Hull(SLAB),
    "plane": pp.Plane(),
    # Wound so that its back faces up, with a corner of four triangles under the origin.
    "mesh": pp.Mesh(
        vertices=[(0, 0, 0), (20, 0, 0), (0, 0, 20), (-20, 0, 0), (0, 0, -20)],
        triangles=[(0, 1, 2), (0, 2, 3), (0, 3, 4), (0, 4, 1)],
    ),
}


@pytest.mark.parametrize(("solid", "floor"), list(itertools.product(SOLIDS, FLOORS)))
def test_every_solid_comes_to_rest_on_every_floor(world3d, solid, floor):
    world3d.create_static_actor(FLOORS[floor])
    actor = world3d.create_dynamic_actor(SOLIDS[solid], position=(0, 1, 0))
    world3d.run(seconds=1.2)
    assert actor.position == approx((0, HALF_HEIGHTS[solid], 0), abs=1e-3)
    assert actor.sleeping


@pytest.mark.parametrize("floor", FLOORS)
def test_a_cylinder_rolls_without_loss(world3d, floor):
    world3d.create_static_actor(FLOORS[floor])
    wheel = world3d.create_dynamic_actor(
        SOLIDS["cylinder"],
        position=(-3, 0.3, 0.1),
        rotation=pp.Quaternion.from_axis_angle((1, 0, 0), np.pi / 2),
        velocity=(3, 0, 0),
        angular_velocity=(0, 0, -10),
    )
    world3d.run(seconds=2)
    assert wheel.position == approx((3, 0.3, 0.1), abs=0.01)


@pytest.mark.parametrize("floor", ["box", "mesh"])
def test_a_mixed_pile_never_gains_energy_or_sinks(world3d, floor):
    world3d.create_static_actor(FLOORS[floor])
    dice = random.Random(1)
    actors = [
        world3d.create_dynamic_actor(
            solid,
            position=(dice.uniform(-0.2, 0.2), 1 + i, dice.uniform(-0.2, 0.2)),
            rotation=pp.Quaternion.from_axis_angle([dice.random() for _ in range(3)], i),
        )
        for i, solid in enumerate(3 * list(SOLIDS.values()))
    ]

    def energy():
        return sum(a.mass * (10 * a.position.y + a.velocity.length**2 / 2) for a in actors)

    start = energy()
    for _ in range(12):
        world3d.run(steps=15)
        assert energy() < start
        assert min(actor.position.y for actor in actors) > 0


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("speed", [0.3, 1.7, 9])
def test_a_box_slides_over_a_floor_of_tiles(make_world, dimensions, speed):
    world = make_world((0, -10, 0)[:dimensions])
    for i in range(-2, 40):
        tile = pp.Box(size=(0.25, 1, 3)[:dimensions])
        world.create_static_actor(tile, position=(i / 4, -0.5, 0)[:dimensions], friction=0)
    box = world.create_dynamic_actor(
        pp.Box(size=(0.4,) * dimensions),
        position=(0, 0.2, 0)[:dimensions],
        velocity=(speed, 0, 0)[:dimensions],
    )
    world.run(seconds=1)
    assert box.velocity == approx((speed, 0, 0)[:dimensions], abs=1e-3)


def test_a_thin_rod_that_spins_very_fast_keeps_its_energy(make_world):
    world = make_world((0, 0, 0))
    rod = pp.Box(size=(1, 0.04, 0.06))
    actor = world.create_dynamic_actor(rod, mass=12, angular_velocity=(900, 40, 30))
    inertia = np.array([0.04**2 + 0.06**2, 1 + 0.06**2, 1 + 0.04**2])

    def energy():
        return inertia @ np.square(actor.angular_velocity.rotated(actor.rotation.inverse()))

    start = energy()
    world.run(seconds=1)
    assert energy() == approx(start, rel=0.01)
