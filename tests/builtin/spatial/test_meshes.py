import math

import pytest
from pytest import approx

import physplug as pp

ALONG_Z = pp.Quaternion.from_axis_angle((1, 0, 0), math.pi / 2)
# Each reaches 0.3 m below its centre.
SOLIDS = {
    "sphere": pp.Sphere(0.3),
    "capsule": pp.Capsule(radius=0.3, height=1.5, rotation=ALONG_Z),
    "roller": pp.Cylinder(radius=0.3, height=1, rotation=ALONG_Z),
    "drum": pp.Cylinder(radius=0.5, height=0.6),
    "box": pp.Box(size=(1, 0.6, 0.8)),
    "wedge": pp.Hull([(-0.6, -0.3, -0.5), (0.6, -0.3, -0.5), (0, -0.3, 0.7), (0, 0.3, 0)]),
}


@pytest.mark.parametrize("cell", [0.15, 2])
@pytest.mark.parametrize("solid", SOLIDS)
def test_nothing_snags_on_inner_edges(space, sheet, solid, cell):
    world = space()
    world.create_static_actor(sheet(cells=round(12 / cell), cell=cell), friction=0)
    actor = world.create_dynamic_actor(SOLIDS[solid], position=(-4, 0.3, -3), friction=0)
    world.run(seconds=0.2)
    actor.velocity = (4, 0, 3)
    for _ in range(120):
        world.step()
        assert actor.velocity == approx((4, 0, 3), abs=0.01)
        assert actor.position.y == approx(0.3, abs=0.002)


@pytest.mark.parametrize("solid, share", [("capsule", None), ("roller", 2 / 3), ("sphere", 5 / 7)])
def test_rolling_down_a_mesh_follows_the_inertia(space, sheet, solid, share):
    if share is None:  # a tube 0.9 m long and the two halves of a ball
        tube, ball = 0.9, 4 / 3 * 0.3
        share = 1 / (1 + (tube / 2 + 0.4 * ball) / (tube + ball))
    world = space(gravity=(2, -10, 0))
    world.create_static_actor(sheet(cells=40, cell=0.3))
    actor = world.create_dynamic_actor(SOLIDS[solid], position=(-4, 0.3, 0.1))
    world.run(seconds=3)
    assert actor.velocity == approx((share * 2 * 3, 0, 0), abs=0.03)


def test_a_box_is_wedged_in_a_valley_by_both_its_sides(space, sheet):
    world = space()
    world.create_static_actor(sheet(lambda x, z: abs(x)), friction=0)
    turn = pp.Quaternion.from_axis_angle((0, 0, 1), math.pi / 4)
    box = world.create_dynamic_actor(pp.Box(size=(1, 1, 1)), position=(0.1, 1, 0.2), rotation=turn)
    world.run(seconds=2)
    assert box.position == approx((0, 0.5**0.5, 0.2), abs=0.003)


def test_a_ball_in_a_funnel_is_carried_by_all_its_walls(space):
    world, rim = space(), [(-4, 3, -4), (4, 3, -4), (4, 3, 4), (-4, 3, 4)]
    funnel = pp.Mesh(vertices=[*rim, (0, 0, 0)], triangles=[(i, (i + 1) % 4, 4) for i in range(4)])
    world.create_static_actor(funnel, friction=0)
    ball = world.create_dynamic_actor(pp.Sphere(1), position=(0, 1.3, 0), mass=6)
    world.run(seconds=1)
    assert ball.position == approx((0, 1.25, 0), abs=0.002)
    assert ball.velocity.length < 1e-3


def test_a_plank_balances_on_a_ridge(space, sheet):
    world = space()
    world.create_static_actor(sheet(lambda x, z: -abs(x)))
    plank = world.create_dynamic_actor(pp.Box(size=(3, 0.2, 1.2)), position=(0, 0.2, 0.1))
    world.run(seconds=0.5)
    assert plank.position == approx((0, 0.1, 0.1), abs=0.002)


def test_a_plank_leans_on_the_rim_of_a_sheet_that_it_reaches_below(space, sheet):
    world, tilt = space(), math.pi / 6
    world.create_static_actor(sheet(cells=8, cell=0.25), position=(1, 1, 0), friction=2)
    world.create_static_actor(pp.Plane(), friction=2)
    up = pp.Vec3(-math.sin(tilt), math.cos(tilt), 0)
    place = pp.Vec3(0, 1, 0) - pp.Vec3(math.cos(tilt), math.sin(tilt), 0) * 0.5 + up * 0.05
    turn = pp.Quaternion.from_axis_angle((0, 0, 1), tilt)
    plank = world.create_dynamic_actor(pp.Box(size=(3, 0.1, 1)), position=place, rotation=turn)
    world.run(seconds=2)
    assert plank.position == approx(place, abs=0.003)


def test_what_is_thrown_on_rough_ground_stays_above_it_and_gains_no_energy(space, sheet, dice):
    def height(x, z):
        return 0.04 * (x * x + z * z) + 0.2 * math.sin(3 * x) * math.cos(2 * z)

    world = space()
    world.create_static_actor(sheet(height, cells=60, cell=0.4))
    thrown = [
        world.create_dynamic_actor(
            dice.solid(kind),
            position=(dice.uniform(-3, 3), 2, dice.uniform(-3, 3)),
            rotation=dice.rotation(),
            velocity=(0, -8, 0),
            filter=pp.Filter(group=-1),
        )
        for kind in ["box", "hull", "cylinder", "capsule", "sphere"] * 6
    ]
    for _ in range(40):
        world.run(steps=5)
        for actor in thrown:
            x, y, z = actor.to_world(actor.center_of_mass)
            assert y > height(x, z)
            assert 10 * y + actor.velocity.length**2 / 2 < 10 * 2.3 + 8**2 / 2


def test_a_snapshot_holds_a_shared_mesh_once(space, sheet):
    def size(copies):
        world, mesh = space(), sheet(cells=40)
        for i in range(copies):
            world.create_static_actor(mesh, position=(0, i, 0))
        return len(world.native.save())

    assert size(20) < 1.1 * size(1)


@pytest.mark.parametrize("speed", [7, 20, 60])
@pytest.mark.parametrize(
    "solid", [pp.Sphere(0.003), pp.Box((0.005, 0.005, 0.2))], ids=["shot", "nail"]
)
def test_what_lands_on_a_mesh_does_not_slide_on_through_its_wall(builtin, solid, speed):
    world = builtin.create_world(gravity=(0, -10, 0))
    outline = [(-9, 0), (1, 0), (1, 9)]
    vertices = [(x, y, z) for x, y in outline for z in (-9, 9)]
    triangles = [(0, 1, 2), (1, 3, 2), (2, 3, 4), (3, 5, 4)]
    world.create_static_actor(pp.Mesh(vertices=vertices, triangles=triangles), friction=0)
    slider = world.create_dynamic_actor(
        solid, position=(0.85, 0.05, 0), velocity=(speed, -speed, 0), mass=1
    )
    world.run(seconds=0.5)
    assert slider.position.x < 1
