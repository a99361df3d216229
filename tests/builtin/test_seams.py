"""Flush pieces of ground act as one, and real steps, ledges and corners still act."""

import math
import random
from itertools import product

import numpy as np
import pytest
from pytest import approx

import physplug as pp

G = 10
ALONG_Z = pp.Quaternion.from_axis_angle((1, 0, 0), math.pi / 2)
ALONG_X = pp.Quaternion.from_axis_angle((0, 0, 1), math.pi / 2)
# Each reaches 0.3 m below its centre.
FIGURES = {
    "box": pp.Box(size=(0.8, 0.6)),
    "circle": pp.Circle(0.3),
    "capsule": pp.Capsule(radius=0.3, height=1.2, rotation=math.pi / 2),
    "trapezium": pp.Polygon([(-0.5, -0.3), (0.5, -0.3), (0.3, 0.3), (-0.3, 0.3)]),
}
SOLIDS = {
    "box": pp.Box(size=(0.8, 0.6, 0.6)),
    "sphere": pp.Sphere(0.3),
    "capsule": pp.Capsule(radius=0.3, height=1.2, rotation=ALONG_Z),
    "sledge": pp.Capsule(radius=0.3, height=1.2, rotation=ALONG_X),
    "roller": pp.Cylinder(radius=0.3, height=0.6, rotation=ALONG_Z),
    "drum": pp.Cylinder(radius=0.3, height=0.6),
    "wedge": pp.Hull([(-0.6, -0.3, -0.5), (0.6, -0.3, -0.5), (0, -0.3, 0.7), (0, 0.3, 0)]),
}
RIDERS = {2: FIGURES, 3: SOLIDS}
EACH_RIDER = [(dimensions, name) for dimensions in RIDERS for name in RIDERS[dimensions]]
CUBE_CORNERS = list(product((-0.5, 0.5), repeat=3))
CUBE_FACES = ((4, 6, 7, 5), (2, 3, 7, 6), (1, 5, 7, 3), (0, 1, 3, 2), (0, 4, 5, 1), (0, 2, 6, 4))
CUBE_MESH = pp.Mesh(
    vertices=CUBE_CORNERS,
    triangles=[each for a, b, c, d in CUBE_FACES for each in ((a, b, c), (a, c, d))],
)
SQUARE_MESH = pp.Mesh(vertices=CUBE_CORNERS, triangles=[(2, 3, 7), (2, 7, 6)])


def create_world(builtin, dimensions, gravity=(0, -G, 0)):
    return builtin.create_world(gravity=gravity[:dimensions], sleep=False)


def lay_tiles(world, dimensions, layout="actors", height=-0.5, rows=(-1, 0, 1, 2), **options):
    """Unit tiles from x = -1.5 to 8.5."""
    rows = rows if dimensions == 3 else (0,)
    places = [(x, height, z)[:dimensions] for x, z in product(range(-1, 9), rows)]
    size = (1,) * dimensions
    if layout == "shapes":
        world.create_static_actor(*[pp.Box(size=size, offset=at) for at in places], **options)
    elif layout == "moving":
        world.create_movable_actor(*[pp.Box(size=size, offset=at) for at in places], **options)
    else:
        tile = {"actors": pp.Box(size=size), "cubes": CUBE_MESH, "sheets": SQUARE_MESH}[layout]
        for at in places:
            world.create_static_actor(tile, position=at, **options)


def assert_glides(world, rider, velocity, distance):
    """With no friction, nothing along the ground can change the velocity."""
    world.run(seconds=0.3)
    speed, height = math.hypot(*velocity), rider.position.y
    rider.velocity = velocity
    for _ in range(round(distance / speed / world.time_step)):
        world.step()
        assert rider.velocity == approx(velocity, abs=0.01)
        assert rider.position.y == approx(height, abs=0.001)


@pytest.mark.parametrize("speed, distance", [(0.5, 1.5), (3, 6), (20, 6)])
@pytest.mark.parametrize("layout", ["actors", "shapes", "moving"])
@pytest.mark.parametrize("dimensions, name", EACH_RIDER)
def test_nothing_snags_on_a_tiled_floor(builtin, dimensions, name, layout, speed, distance):
    world = create_world(builtin, dimensions)
    lay_tiles(world, dimensions, layout, friction=0)
    start = (0, 0.3, 0.2)[:dimensions]
    rider = world.create_dynamic_actor(RIDERS[dimensions][name], position=start, friction=0)
    assert_glides(world, rider, (speed, 0, 0.2 * speed)[:dimensions], distance)


@pytest.mark.parametrize("speed, distance", [(0.5, 1.5), (10, 6)])
@pytest.mark.parametrize("layout", ["cubes", "sheets"])
@pytest.mark.parametrize("name", SOLIDS)
def test_nothing_snags_between_meshes(builtin, name, layout, speed, distance):
    world = create_world(builtin, 3)
    lay_tiles(world, 3, layout, friction=0)
    rider = world.create_dynamic_actor(SOLIDS[name], position=(0, 0.3, 0.2), friction=0)
    assert_glides(world, rider, (speed, 0, 0.2 * speed), distance)


@pytest.mark.parametrize("speed, distance", [(0.5, 1.5), (10, 6)])
@pytest.mark.parametrize("name", ["box", "sphere", "roller", "drum", "sledge"])
def test_nothing_snags_between_a_tiled_wall_and_floor(builtin, name, speed, distance):
    world = create_world(builtin, 3, gravity=(0, -G, -G / 2))
    lay_tiles(world, 3, rows=(-1, 0), friction=0)
    lay_tiles(world, 3, height=0.5, rows=(-1,), friction=0)
    rider = world.create_dynamic_actor(SOLIDS[name], position=(0, 0.3, -0.2), friction=0)
    assert_glides(world, rider, (speed, 0, 0), distance)


@pytest.mark.parametrize("name", ["box", "circle"])
def test_what_is_pressed_to_a_tiled_wall_falls_freely(builtin, name):
    world = builtin.create_world(gravity=(-3 * G, -G))
    for y in range(-8, 2):
        world.create_static_actor(pp.Box(size=(1, 1)), position=(-0.5, y), friction=0)
    start = (0.4 if name == "box" else 0.3, 0)
    rider = world.create_dynamic_actor(FIGURES[name], position=start, friction=0)
    world.run(seconds=1)
    assert rider.velocity == approx((0, -G), abs=0.01)


@pytest.mark.parametrize(
    "dimensions, name, share", [(2, "circle", 2 / 3), (3, "sphere", 5 / 7), (3, "roller", 2 / 3)]
)
def test_rolling_down_tiles_follows_the_inertia(builtin, dimensions, name, share):
    world = create_world(builtin, dimensions, gravity=(2, -G, 0))
    lay_tiles(world, dimensions)
    start = (0, 0.3, 0.4)[:dimensions]
    rider = world.create_dynamic_actor(RIDERS[dimensions][name], position=start)
    world.run(seconds=3)
    assert rider.velocity == approx((share * 2 * 3, 0, 0)[:dimensions], abs=0.01)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_box_slides_over_open_joints(builtin, dimensions):
    world = create_world(builtin, dimensions)
    for x in range(8):
        tile = pp.Box(size=(0.99, 1, 2)[:dimensions])
        world.create_static_actor(tile, position=(x, -0.5, 0)[:dimensions], friction=0)
    start = (0, 0.3, 0)[:dimensions]
    box = world.create_dynamic_actor(RIDERS[dimensions]["box"], position=start, friction=0)
    assert_glides(world, box, (3, 0, 0)[:dimensions], 6)


def slide_at_step(builtin, dimensions, name, height, speed):
    """The rider, after it has met a tile that stands `height` above the others."""
    world = create_world(builtin, dimensions)
    for x, top in ((0, 0), (2, height)):
        tile = pp.Box(size=(2, 1, 2)[:dimensions])
        world.create_static_actor(tile, position=(x, top - 0.5, 0)[:dimensions], friction=0)
    rider = world.create_dynamic_actor(
        RIDERS[dimensions][name],
        position=(0, 0.3, 0)[:dimensions],
        velocity=(speed, 0, 0)[:dimensions],
        friction=0,
    )
    world.run(seconds=1.5 / speed)
    return rider


@pytest.mark.parametrize("dimensions, name", [(2, "box"), (3, "box"), (3, "drum")])
def test_a_step_of_a_centimetre_stops_what_is_flat(builtin, dimensions, name):
    rider = slide_at_step(builtin, dimensions, name, height=0.01, speed=0.5)
    half_length = 0.4 if name == "box" else 0.3
    assert rider.position.x < 1 - half_length + 0.001


@pytest.mark.parametrize("dimensions, name", [(2, "circle"), (3, "sphere"), (3, "roller")])
def test_a_step_turns_back_what_lacks_the_energy_to_climb_it(builtin, dimensions, name):
    height = 0.02
    rider = slide_at_step(builtin, dimensions, name, height, speed=0.9 * math.sqrt(2 * G * height))
    assert rider.velocity.x < 0


@pytest.mark.parametrize("dimensions, name", [(2, "circle"), (3, "sphere")])
def test_a_ball_slips_off_a_tiled_ledge_at_two_thirds_of_its_radius(builtin, dimensions, name):
    world = create_world(builtin, dimensions)
    lay_tiles(world, dimensions, friction=0)
    start = (8.501, 0.3, 0.5)[:dimensions]
    ball = world.create_dynamic_actor(RIDERS[dimensions][name], position=start, friction=0)
    world.run(seconds=2)
    cosine = 2 / 3
    # The contact's normal is a step old, over which the ball turns by a tenth of a radian.
    assert ball.velocity.x == approx(cosine * math.sqrt(2 * G * 0.3 * (1 - cosine)), rel=0.1)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_corner_of_tiles_holds_the_corner_of_a_box(builtin, dimensions):
    world = create_world(builtin, dimensions, gravity=(G, -G, 0))
    for at in ((-0.5, -0.5, 0), (0.5, -0.5, 0), (0.5, 0.5, 0)):
        world.create_static_actor(pp.Box(size=(1,) * dimensions), position=at[:dimensions])
    rest = math.sqrt(0.5) * 0.5
    spike = [(rest, -rest), (-0.3, 0.2), (-0.2, 0.3)]
    prism = [(x, y, z) for (x, y), z in product(spike, (-0.5, 0.5))]
    start = (-rest, rest, 0)[:dimensions]
    shape = pp.Polygon(spike) if dimensions == 2 else pp.Hull(prism)
    box = world.create_dynamic_actor(shape, position=start, fixed_rotation=True, friction=0)
    world.run(seconds=1)
    assert box.position == approx(start, abs=0.001)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_sensor_hides_no_edge(builtin, dimensions):
    world = create_world(builtin, dimensions)
    tile = pp.Box(size=(1,) * dimensions)
    world.create_static_actor(tile, position=(-0.5, -0.5, 0)[:dimensions], friction=0)
    world.create_static_actor(tile, position=(0.5, -0.5, 0)[:dimensions], sensor=True)
    shape = pp.Circle(0.3) if dimensions == 2 else pp.Sphere(0.3)
    ball = world.create_dynamic_actor(shape, position=(0.1, 0.3, 0)[:dimensions], friction=0)
    world.run(seconds=1)
    assert ball.position.x > 0.3


def test_a_low_kerb_stops_a_box_that_fits_between_two_others(builtin):
    world = create_world(builtin, 3)
    world.create_static_actor(pp.Plane(), friction=0)
    world.create_static_actor(pp.Box(size=(1, 0.05, 3)), position=(1.5, 0.025, 0), friction=0)
    for z in (-0.8, 0.8):
        world.create_static_actor(pp.Box(size=(2, 0.05, 1)), position=(0, 0.025, z), friction=0)
    box = world.create_dynamic_actor(
        SOLIDS["box"], position=(0, 0.3, 0), velocity=(0.5, 0, 0), friction=0, fixed_rotation=True
    )
    world.run(seconds=2)
    assert box.position.x == approx(1 - 0.4, abs=0.001)


@pytest.mark.parametrize("tile", [pp.Box(size=(1, 1, 1)), CUBE_MESH], ids=["boxes", "meshes"])
def test_a_spike_does_not_wedge_under_a_tiled_wall(builtin, tile):
    world = create_world(builtin, 3, gravity=(G / 2, -G, 0))
    for at in ((-0.5, -0.5, 0), (0.5, -0.5, 0), (0.5, 0.5, 0)):
        world.create_static_actor(tile, position=at, friction=0)
    chisel = pp.Hull([(0, 0, 0), (-0.8, 0, -0.2), (-0.8, 0, 0.2), (-0.8, 0.25, 0)])
    spike = world.create_dynamic_actor(chisel, position=(-0.05, 0, 0), friction=0)
    world.run(seconds=2)
    assert (spike.position.x, spike.position.y) == approx((0, 0), abs=0.005)


@pytest.mark.parametrize("seed", range(12))
def test_a_ball_stays_on_a_hill_that_is_cut_into_slivers(builtin, seed):
    dice = random.Random(seed)
    phase, height = dice.uniform(0, math.tau), dice.uniform(0.3, 1)
    top = np.array([(x, height * math.sin(x / 2 + phase) - x / 4) for x in range(40)])
    world = create_world(builtin, 2)
    world.create_static_actor(pp.Polygon([(39, -20), *map(tuple, top[::-1]), (0, -20)]))
    radius = dice.uniform(0.2, 0.8)
    ball = world.create_dynamic_actor(
        pp.Circle(radius),
        position=top[2] + (0, 1.3 * radius),
    )
    edges, nearest = np.diff(top, axis=0), []
    while len(nearest) < 900 and 1 < ball.position.x < 37:
        ball.velocity = (2, ball.velocity.y)
        world.step()
        ways = np.array(ball.position) - top[:-1]
        shares = ((ways * edges).sum(axis=1) / (edges**2).sum(axis=1)).clip(0, 1)
        nearest.append(np.linalg.norm(ways - shares[:, None] * edges, axis=1).min())
    assert min(nearest) == approx(radius, abs=0.01)


@pytest.mark.parametrize("speed", [1, 3, 6])
@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_corner_that_lands_on_a_seam_is_held_as_by_one_floor(builtin, dimensions, speed):
    def lowest(is_tiled, x, turn):
        world = create_world(builtin, dimensions)
        if is_tiled:
            lay_tiles(world, dimensions, rows=(0,))
        else:
            world.create_static_actor(
                pp.Box((9, 1, 9)[:dimensions]), position=(0, -0.5, 0)[:dimensions]
            )
        box = world.create_dynamic_actor(
            pp.Box((0.8,) * dimensions),
            position=(x, 0.7, 0)[:dimensions],
            rotation=turn if dimensions == 2 else pp.Quaternion.from_axis_angle((0.1, 0, 1), turn),
            velocity=(0, -speed, 0)[:dimensions],
            fixed_rotation=True,
        )
        world.run(seconds=1)
        return box.position.y

    for x, turn in product((0.48, 0.495, 0.5, 0.51), (0.76, 0.785, 0.8)):
        assert lowest(True, x, turn) == approx(lowest(False, x, turn), abs=0.002)
