import math

import pytest

import physplug as pp
from physplug.compare import compare


def slide(size, dimensions=2, sizes_slid=6):
    """A box that stops after so many of its own lengths, at any size."""

    def vector(x, y, z):
        return (x, y, z)[:dimensions]

    world = pp.system("builtin").create_world(gravity=vector(0, -10, 0))
    floor, box = (pp.Box(size=vector(w * size, 0.4 * size, d * size)) for w, d in [(40, 9), (1, 1)])
    world.create_static_actor(floor, position=vector(0, -0.2 * size, 0))
    speed = math.sqrt(2 * 0.5 * 10 * sizes_slid * size)
    world.create_dynamic_actor(
        box, position=vector(0, 0.2 * size, 0), velocity=vector(speed, 0, 0), name="box"
    )
    return world.to_scene(), 1.5 * speed / 5


@pytest.mark.parametrize(("size", "dimensions"), [(0.02, 2), (0.04, 3), (10, 2)])
def test_five_percent_of_friction_shows_at_any_size(planted, size, dimensions):
    scene, seconds = slide(size, dimensions)
    result = compare(scene, "builtin,grippy", seconds=seconds, budget=1000)
    assert result.verdict == "disagree", result
    assert result.actor("box").difference == pytest.approx(6 * size * (1 - 1 / 1.05), rel=0.2)


def test_a_given_tolerance_stands(planted):
    scene, seconds = slide(1)
    gap = 6 * (1 - 1 / 1.05)
    for tolerance, verdict in ((1.1 * gap, "agree"), (0.9 * gap, "disagree")):
        result = compare(scene, "builtin,grippy", seconds=seconds, tolerance=tolerance, budget=0)
        assert (result.verdict, result.tolerance) == (verdict, tolerance)
