import random

import pytest

import physplug as pp
from physplug.geometry import triangulation
from physplug.geometry.decomposition import convex_parts
from physplug.model.outlines import corners_of, is_convex, signed_area
from physplug.model.vectors import Vec2


def blob(rng):
    """The outline of a tree of cells, cut apart wherever else they touch, and its cells."""
    cells, ring = {(0, 0)}, [(0, 0), (1, 0), (1, 1), (0, 1)]
    for _ in range(rng.randint(5, 120)):
        at = rng.randrange(len(ring))
        (ax, ay), (bx, by) = ring[at - 1], ring[at]
        out = [(ax + by - ay, ay + ax - bx), (bx + by - ay, by + ax - bx)]
        cell = tuple(map(min, zip((ax, ay), (bx, by), *out, strict=True)))
        if cell not in cells:
            cells.add(cell)
            ring[at:at] = out
    return ring, cells


def holds(part, point):
    return all((part[i] - part[i - 1]).cross(point - part[i - 1]) > 0 for i in range(len(part)))


@pytest.mark.parametrize("angle", [0, 0.3])
def test_an_outline_that_touches_itself_is_covered_once(angle):
    rng = random.Random(1)
    for _ in range(100):
        ring, cells = blob(rng)
        parts = convex_parts(corners_of([Vec2(*point).rotated(angle) for point in ring]))
        assert all(map(is_convex, parts))
        assert sum(map(signed_area, parts)) == pytest.approx(len(cells))
        for x, y in rng.sample(sorted(cells), min(len(cells), 5)):
            point = Vec2(x + 0.31416, y + 0.57722).rotated(angle)
            assert sum(holds(part, point) for part in parts) == 1


@pytest.mark.parametrize(
    "points",
    [
        [(2, 1), (3, 0), (1, 3), (1, 0), (2, 0), (1, 3)],
        [(0, 0), (1, 0), (2, 2), (3, 3), (1, 3), (0, 2), (3, 3)],
    ],
    ids=["at a point", "along a line"],
)
def test_two_lobes_may_meet(points):
    outline = corners_of([Vec2(*point) for point in points])
    assert sum(map(signed_area, convex_parts(outline))) == signed_area(outline)


def test_an_outline_that_crosses_at_a_vertex_is_refused(world):
    eight = [(0, 0), (2, 2), (3, 3), (3, 1), (2, 2), (0, 4)]
    with pytest.raises(pp.InvalidValueError, match="crosses itself"):
        world.create_static_actor(pp.Polygon(eight))


@pytest.mark.parametrize("count", [100, 1000])
def test_each_vertex_is_tried_a_few_times(count, monkeypatch):
    tries, is_ear = [], triangulation._Ring.is_ear
    monkeypatch.setattr(triangulation._Ring, "is_ear", lambda *a: tries.append(1) or is_ear(*a))
    bowl = [(0, -1), (count, -1), *((x, (x / count - 0.5) ** 2) for x in range(count, -1, -1))]
    triangles, rest = triangulation.ears_of(bowl)
    assert (len(triangles), rest) == (len(bowl) - 2, [])
    assert len(tries) < 4 * count
