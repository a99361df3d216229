"""Casts, distances and many rays, against closed forms."""

import math

import numpy as np
import pytest
from pytest import approx

import physplug as pp

BOX = pp.Box(size=(2, 2))
CUBE = pp.Box(size=(2, 2, 2))


def near(expected):
    return approx(expected, abs=2e-5)


@pytest.mark.requires("polygons")
def test_a_cast_stops_where_the_surfaces_meet(world):
    far, box = (world.create_static_actor(BOX, position=(x, 0)) for x in (9, 5))
    hit = world.shape_cast(pp.Circle(0.5), (0, 1.3), (10, 1.3))  # on the corner, at 3:4
    assert (hit.actor, hit.shape) == (box, box.shapes[0])
    assert (hit.distance, hit.fraction) == near((3.6, 0.36))
    assert (*hit.point, *hit.normal) == near((4, 1, -0.8, 0.6))
    diamond = world.shape_cast(BOX, (0, 0), (10, 0), math.pi / 4, ignore=box)
    assert diamond.actor is far and diamond.distance == near(8 - 2**0.5)
    assert world.shape_cast(pp.Circle(0.5), (0, 1.51), (10, 1.51)) is None
    assert world.shape_cast(BOX, (0, 0), (2.9, 0)) is None


@pytest.mark.requires("polygons")
@pytest.mark.parametrize("height", [2, 1.99])
def test_a_cast_from_a_touch_hits_only_if_it_goes_further_in(world, height):
    world.create_static_actor(pp.Box(size=(20, 2)))
    down = world.shape_cast(BOX, (0, height), (1, 0))
    assert (down.fraction, *down.normal) == near((0, 0, 1))
    for end in ((5, height), (0, 5), (0, height)):
        assert world.shape_cast(BOX, (0, height), end) is None


@pytest.mark.requires("polygons")
def test_nearest_has_a_sign_and_a_limit(world):
    assert world.nearest((0, 0)) is None
    box = world.create_dynamic_actor(BOX, position=(500, 0))
    world.create_static_actor(pp.Circle(1), position=(-600, 0))
    for point, distance, on, normal in (
        ((0, 0), 499, (499, 0), (-1, 0)),
        ((504, 5), 5, (501, 1), (0.6, 0.8)),
        ((500.2, 0.75), -0.25, (500.2, 1), (0, 1)),
    ):
        found = world.nearest(point)
        assert found.actor is box
        assert (found.distance, *found.point, *found.normal) == approx(
            (distance, *on, *normal), abs=1e-4
        )
    assert world.nearest((504, 5), 4.9) is None
    assert world.nearest((504, 5), max_distance=5.1).actor is box
    assert world.nearest((504, 5), ignore=box).distance == approx(math.hypot(1104, 5) - 1)


@pytest.mark.requires("polygons", "sensors")
@pytest.mark.parametrize("x", [4, 1.3])
def test_distance_between_shapes_and_actors(world, x):
    box = world.create_static_actor(BOX)
    ball = world.create_dynamic_actor(pp.Circle(0.5), position=(x, 0.25))
    ball.create_shape(pp.Circle(9), sensor=True)
    gap, back = world.distance(box, ball), world.distance(ball.shapes[0], box.shapes[0])
    assert (gap.distance, back.distance) == near((x - 1.5, x - 1.5))
    assert (*gap.first_point, *gap.second_point, *gap.normal) == near(
        (1, 0.25, x - 0.5, 0.25, 1, 0)
    )
    assert (*back.second_point, *back.normal) == near((1, 0.25, -1, 0))


def test_many_rays_are_each_as_one_alone(world):
    ball = world.create_static_actor(pp.Circle(1), position=(5, 0))
    hits = world.ray_cast_many([(0, 0), (0, 0.6), (0, 2)], [(8, 0), (8, 0.6), (8, 2)])
    assert hits.hit.tolist() == [True, True, False]
    assert hits.shapes == [ball.shapes[0], ball.shapes[0], None]
    assert hits.distances == near([4, 4.2, 8]) and hits.fractions == near([0.5, 0.525, 1])
    assert hits.points == near(np.array([(4, 0), (4.2, 0.6), (8, 2)]))
    assert hits.normals == near(np.array([(-1, 0), (-0.8, 0.6), (0, 0)]))
    assert world.ray_cast_many((0, 0), [(8, 0), (0, 8), (0, 0)]).hit.tolist() == [
        True,
        False,
        False,
    ]
    assert world.ray_cast_many([], []).points.shape == (0, 2)


@pytest.mark.requires("polygons", "planes")
def test_the_same_in_space(world3d):
    world = world3d
    ground = world.create_static_actor(pp.Plane(), position=(0, -10, 0))
    cube = world.create_dynamic_actor(CUBE, position=(5, 0, 0))
    hit = world.shape_cast(pp.Sphere(0.5), (0, 1.3, 0), (10, 1.3, 0))
    assert hit.actor is cube and (hit.distance, *hit.normal) == near((3.6, -0.8, 0.6, 0))
    hit = world.shape_cast(CUBE, (0, 0, 0), (0, -20, 0))
    assert hit.actor is ground and hit.distance == near(9)
    corner = world.nearest((7, 3, 3))
    assert (corner.distance, *corner.point) == near((3, 6, 1, 1))
    inside = world.nearest((5.1, 0.2, -0.7))
    assert (inside.distance, *inside.point, *inside.normal) == near((-0.3, 5.1, 0.2, -1, 0, 0, -1))
    gap = world.distance(ground, cube)
    assert (gap.distance, *gap.normal) == near((9, 0, 1, 0))
    assert world.ray_cast_many((5, 5, 0), [(5, -5, 0), (5, 9, 0)]).distances == near([4, 4])


@pytest.mark.requires("chains")
def test_tiles_count_as_solid_inside(backend):
    world = pp.system(backend).create_world(gravity=(0, 900), units_per_meter=32)
    level = world.create_static_actor(pp.Tiles(["    ", "####", "####", "####"], 32))
    assert world.nearest((60, 20)).distance == approx(12, abs=1e-3)
    inside = world.nearest((60, 44))
    assert (inside.distance, *inside.normal) == approx((-12, 0, -1), abs=1e-3)
    assert world.shape_cast(pp.Circle(8), (60, 0), (60, 100)).distance == approx(24, abs=1e-3)
    hits = world.ray_cast_many([(60, 0), (60, 50)], (60, 300))
    assert hits.shapes == [level.shapes[0], None]


@pytest.mark.parametrize("y_up", [False, True])
@pytest.mark.parametrize("flip", [False, True])
def test_rays_miss_tiles_that_they_start_in_whichever_way_those_are_laid(flip, y_up):
    world = pp.system("builtin").create_world(gravity=(0, -10))
    tiles = pp.Tiles(["#####", "#   #", "#   #", "#####"], 1, flip=flip, y_up=y_up)
    world.create_static_actor(tiles)
    signs = np.array([-1 if flip else 1, -1 if y_up else 1])
    for start, hits in (((0.5, 2), False), ((2.5, 2), True), ((-1, 2), True), ((2, 0.5), False)):
        ends = signs * (start + np.array([(9, 0.1), (9, -0.2), (6, 2)]))
        assert world.ray_cast_many(signs * start, ends).hit.tolist() == [hits] * 3
        assert [bool(world.ray_cast(signs * start, end)) for end in ends] == [hits] * 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda w: w.ray_cast((0, math.nan), (1, 1)), "start must be finite"),
        (lambda w: w.ray_cast((0, 0), (1, 1, 1)), "end must have 2"),
        (lambda w: w.shapes_at("here"), "point must be"),
        (lambda w: w.shapes_in_box((1, 1), (0, 0)), "lower and an upper"),
        (lambda w: w.ray_cast_many([(0, 0)] * 2, [(1, 1)] * 3), "ends must have the shape"),
        (lambda w: w.ray_cast_many([(0, math.inf)], (1, 1)), "starts must be finite"),
        (lambda w: w.shape_cast("box", (0, 0), (1, 1)), "geometry must be"),
        (lambda w: w.shape_cast(CUBE, (0, 0), (1, 1)), "is 3D"),
        (lambda w: w.nearest((0, 0), -1), "max_distance must be 0 or more"),
        (lambda w: w.nearest((0, 0), sensor=True), "Did you mean 'sensors'"),
        (lambda w: w.distance(w.create_static_actor(), None), "no outline"),
        (lambda w: w.contact_points(None, None), "first must be a shape"),
    ],
)
def test_bad_questions_are_refused_by_name(world, call, message):
    with pytest.raises(pp.InvalidValueError, match=message):
        call(world)
