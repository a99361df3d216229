"""Rays, points and overlaps."""

import math

import pytest
from pytest import approx

import physplug as pp

BALL = pp.Circle(radius=0.5)
BOX = pp.Box(size=(1, 1))
ELL = pp.Polygon([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)])


def actors(shapes):
    return [shape.actor for shape in shapes]


@pytest.mark.requires("capsules", "chains")
@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(
    ("geometry", "x", "normal"),
    [
        (BALL, 0.4, (0.8, 0.6)),
        (BOX, 0.5, (1, 0)),
        (pp.Box(size=(1, 0.6), radius=0.2, offset=(0, 0.08)), 0.46, (0.8, 0.6)),
        (pp.Capsule(radius=0.25, height=0.8), 0.2, (0.8, 0.6)),
        (pp.Segment((0, -1), (0, 1)), 0, (1, 0)),
        (pp.Segment((0, -1), (0, 1), radius=0.1), 0.1, (1, 0)),
        (pp.Chain([(-1, 0), (0, 1), (1, 0)]), 0.7, (0.5**0.5, 0.5**0.5)),
    ],
    ids=["circle", "box", "rounded", "capsule", "segment", "thick", "chain"],
)
def test_ray_meets_each_geometry_on_its_surface(world, geometry, x, normal, side):
    actor = world.create_static_actor(geometry, position=(10, 0))
    [hit] = world.ray_cast_all((10 + 4 * side, 0.3), (10 - 4 * side, 0.3))
    assert (hit.actor, hit.shape) == (actor, actor.shapes[0])
    assert hit.point == approx((10 + x * side, 0.3), abs=1e-4)
    assert hit.normal == approx((normal[0] * side, normal[1]), abs=1e-4)
    assert (hit.distance, hit.fraction) == approx((4 - x, (4 - x) / 8), abs=1e-4)


def test_ray_finds_the_nearest_and_stops_at_its_end(world):
    far, near, _ = (world.create_dynamic_actor(BALL, position=(x, 0)) for x in (6, 3, 9))
    assert world.ray_cast((0, 0), (8, 0)).actor is near
    assert [hit.actor for hit in world.ray_cast_all((0, 0), (8, 0))] == [near, far]
    assert world.ray_cast((0, 0), (2.4, 0)) is None


def test_concave_shape_is_one_shape_with_a_hollow(world):
    ell = world.create_static_actor(ELL)
    assert actors(world.shapes_at((0.5, 0.5))) == [ell]
    assert actors(world.shapes_in_box((-1, -1), (3, 3))) == [ell]
    assert not world.shapes_at((1.3, 1.3))
    assert world.ray_cast((1.5, 3), (1.5, -1)).point == approx((1.5, 1))
    for start, end in (((0.2, 1.8), (1.2, 0.2)), ((1.8, 0.2), (0.2, 1.2))):
        assert world.ray_cast(start, end) is None  # it crosses only the seams inside


def test_overlaps_go_by_the_shape_and_not_its_bounds(world):
    diamond = world.create_dynamic_actor(BOX, rotation=math.pi / 4)
    assert not world.shapes_in_box((0.4, 0.4), (1, 1))
    assert actors(world.shapes_in_box((0.3, 0.3), (1, 1))) == [diamond]
    plank = pp.Box(size=(4, 0.1))
    assert not world.shapes_overlapping(plank, (1, 1), -math.pi / 4)
    assert actors(world.shapes_overlapping(plank, (1, 1), math.pi / 4)) == [diamond]


QUERIES = {
    "ray": lambda world, **o: [h.actor for h in [world.ray_cast((-5, 0), (5, 0), **o)] if h],
    "rays": lambda world, **o: [hit.actor for hit in world.ray_cast_all((-5, 0), (5, 0), **o)],
    "point": lambda world, **o: actors(world.shapes_at((0.1, 0), **o)),
    "box": lambda world, **o: actors(world.shapes_in_box((-1, -1), (1, 1), **o)),
    "shape": lambda world, **o: actors(world.shapes_overlapping(BALL, (0.2, 0), **o)),
}


@pytest.mark.requires("filters", "sensors")
@pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)
def test_filters_pick_what_a_query_sees(world, query):
    loner = world.create_static_actor(BALL, filter=pp.Filter(category=0x8000, mask=0))
    sensor = world.create_static_actor(pp.Circle(1), sensor=True, filter=pp.Filter(category=2))
    assert query(world) == query(world, mask=0x8000) == [loner]
    assert query(world, mask=2) == query(world, ignore=loner) == []
    assert query(world, mask=2, sensors=True) == [sensor]
    assert query(world, sensors=True, ignore=[sensor]) == [loner]


@pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)
def test_queries_see_each_change_at_once(world, query):
    actor = world.create_movable_actor(BALL, position=(0, 30), velocity=(0, -30))
    assert query(world) == []
    world.run(seconds=1)
    assert query(world) == [actor]
    for name, away, back in (("position", (0, 9), (0, 0)), ("enabled", False, True)):
        setattr(actor, name, away)
        assert query(world) == []
        setattr(actor, name, back)
        assert query(world) == [actor]
    actor.shapes[0].offset = (0, 9)
    assert query(world) == []
    world.set_state([actor], positions=[(0, -9)])
    assert query(world) == [actor]
    actor.destroy()
    assert query(world) == []
