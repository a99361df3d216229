"""A backend without continuous collision refuses what it would get wrong, and nothing else."""

import dataclasses

import pytest
from msgspec.structs import replace

import physplug as pp
from physplug.discovery.registry import ready_backend
from physplug.plugin import approximate, unsupported

BUILTIN, _ = ready_backend("builtin")
SLIVER = [(x, y, z) for x in (-0.01, 0.01) for y in (-1, 1) for z in (-1, 1)]


def discrete(support=None):
    lacking = {"continuous_collision": support or unsupported("none")}
    return pp.system(
        dataclasses.replace(
            BUILTIN,
            name="discrete",
            features={n: its | lacking for n, its in BUILTIN.features.items()},
            create_driver=lambda world: BUILTIN.create_driver(replace(world, continuous=False)),
        )
    )


def shot_at(wall, shape, dimensions=2, system=None, unit=1, world_options=(), **options):
    rest = (0,) * (dimensions - 1)
    world = (system or discrete()).create_world(
        gravity=(0, *rest), units_per_meter=unit, **dict(world_options)
    )
    world.create_static_actor(wall, position=(3.1 * unit, *rest), name="wall")
    shot = world.create_dynamic_actor(shape, velocity=(45 * unit, *rest), name="shot", **options)
    return world, shot


def test_it_is_refused_when_asked_for():
    with pytest.raises(pp.UnsupportedFeatureError, match="which continuous=True needs"):
        discrete().create_world(continuous=True)


@pytest.mark.parametrize(
    ("wall", "shape", "dimensions", "unit"),
    [
        (pp.Box((0.02, 9)), pp.Circle(0.01), 2, 1),
        (pp.Box((2, 900)), pp.Circle(1), 2, 100),
        (pp.Segment((0, -9), (0, 9)), pp.Box((0.02, 3)), 2, 1),
        (pp.Box((0.02, 9)), pp.Chain([(0, -1), (0, 0), (0, 1)]), 2, 1),
        (pp.Box((0.02, 9, 9)), pp.Sphere(0.01), 3, 1),
        (pp.Box((0.02, 9, 9)), pp.Hull(SLIVER), 3, 1),
    ],
)
def test_step_that_would_tunnel_is_refused_and_not_taken(wall, shape, dimensions, unit):
    world, shot = shot_at(wall, shape, dimensions, unit=unit)
    with pytest.raises(pp.UnsupportedFeatureError, match=r"'shot'.*through the actor 'wall'"):
        world.run(seconds=0.5)
    assert (world.steps, shot.position.x) == (4, pytest.approx(3 * unit))
    for _ in range(200):
        world.step(1e-4)
    assert shot.position.x < 3.1 * unit


@pytest.mark.parametrize("step", [{}, {"elapsed": 1 / 60}])
@pytest.mark.parametrize("bulk", [False, True])
def test_force_that_would_shoot_an_actor_through_counts(step, bulk):
    world, shot = shot_at(pp.Box((0.02, 9)), pp.Circle(0.01), mass=1)
    shot.velocity = (0, 0)
    world.add_forces([(3e4, 0)], actors=[shot]) if bulk else shot.add_force((3e4, 0))
    with pytest.raises(pp.UnsupportedFeatureError, match="wall"):
        world.step(**step)


def test_fast_actor_that_a_thick_wall_stops_is_not_refused():
    world, shot = shot_at(pp.Box((9, 9), offset=(4.5, 0)), pp.Circle(0.01))
    world.run(seconds=1)
    assert shot.position.x < 3.1


@pytest.mark.parametrize(
    "options",
    [
        {"world_options": {"continuous": False}},
        {"filter": pp.Filter(mask=2)},
        {"sensor": True},
        {"position": (0, 5)},
    ],
)
def test_actor_that_may_pass_does(options):
    world, shot = shot_at(pp.Box((0.02, 9)), pp.Circle(0.01), **options)
    world.run(seconds=1)
    assert shot.position.x == pytest.approx(45)


def test_one_way_wall_counts_only_from_its_solid_side():
    world, shot = shot_at(pp.Box((0.02, 9)), pp.Circle(0.01))
    world.actor("wall").shapes[0].one_way = (1, 0)
    world.run(seconds=0.2)
    shot.velocity = (-45, 0)
    with pytest.raises(pp.UnsupportedFeatureError, match="wall"):
        world.run(seconds=0.2)


def test_approximation_warns_once_instead():
    system = discrete(approximate("it looks at times", 0.5))
    world, _ = shot_at(pp.Box((0.02, 9)), pp.Circle(0.01), system=system)
    with pytest.warns(pp.PhysplugWarning, match="it looks at times") as warned:
        world.run(seconds=1)
    assert len(warned) == 1
