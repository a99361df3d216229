import doctest
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import physplug as pp
from physplug.geometry.pieces import pieces_of
from physplug.model import outlines, vectors


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.integers(1, 9), min_size=3, max_size=200), st.booleans())
def test_any_star_splits_into_small_convex_parts_of_the_same_area(radii, clockwise):
    wedge = math.tau / len(radii)
    star = [pp.Vec2(r, 0).rotated(i * wedge) for i, r in enumerate(radii)]
    area = sum(a * b for a, b in zip(radii, np.roll(radii, 1), strict=True)) * math.sin(wedge) / 2
    parts = [piece.vertices for piece in pieces_of(pp.Polygon(star[::-1] if clockwise else star))]
    assert all(3 <= len(part) <= 8 and outlines.is_convex(part) for part in parts)
    assert sum(map(outlines.signed_area, parts)) == pytest.approx(area)


def test_repeated_and_collinear_vertices_are_dropped():
    (piece,) = pieces_of(
        pp.Polygon([(0, 0), (1, 0), (1, 0), (2, 0), (2, 2), (0, 2), (0, 1), (0, 0)])
    )
    assert set(piece.vertices) == {(0, 0), (2, 0), (2, 2), (0, 2)}


@pytest.mark.parametrize(
    ("vertices", "cause"),
    [
        ([(0, 0), (2, 2), (2, 0), (0, 2)], r"crosses itself at \(1, 1\)"),
        ([pp.Vec2(1, 0).rotated(i * 2 * math.tau / 5) for i in range(5)], "crosses itself"),
        ([(0, 0), (1, 1), (3, 3)], "one line"),
        ([(0, 0), (1, 1), (3, math.nan)], "finite"),
    ],
)
def test_a_polygon_without_an_inside_is_refused(vertices, cause):
    with pytest.raises(pp.InvalidValueError, match=cause):
        pp.Polygon(vertices)


def test_vectors_do_arithmetic_and_quaternions_compose():
    assert not doctest.testmod(vectors).failed
    assert (1, 1) - 2 * pp.Vec2(1, 2) == (-1, -3)
    quarter_z, quarter_x = (
        pp.Quaternion.from_axis_angle(a, math.pi / 2) for a in ((0, 0, 1), (1, 0, 0))
    )
    assert pp.Vec3(1, 0, 0).rotated(quarter_x * quarter_z) == pytest.approx((0, 0, 1))
