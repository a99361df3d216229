import doctest
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import physplug as pp
from physplug.model import outlines, vectors
from physplug.model.pieces import pieces_of
from physplug.model.spatial import SpatialSpace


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


def test_hulls_overlap_exactly_when_a_linear_program_finds_a_common_point():
    space, chance, answers = SpatialSpace(1, None), np.random.default_rng(3), []
    for _ in range(60):
        a, b = chance.normal(size=(8, 3)), chance.normal(size=(8, 3)) + chance.normal(size=3) * 1.2
        equal = np.vstack((np.hstack((a.T, -b.T)), np.kron(np.eye(2), np.ones(8))))
        answers.append(linprog(np.zeros(16), A_eq=equal, b_eq=[0, 0, 0, 1, 1]).success)
        assert (
            space.overlap(space.pieces(pp.Hull(a))[0], space.pieces(pp.Hull(b))[0]) == answers[-1]
        )
    assert 10 < sum(answers) < 50


@pytest.mark.parametrize(
    ("geometry", "x", "normal"),
    [
        (pp.Sphere(1), 0.8, (0.8, 0.6, 0)),
        (pp.Capsule(0.5, 1.6), 0.4, (0.8, 0.6, 0)),
        (pp.Cylinder(0.7, 2), 0.7, (1, 0, 0)),
        (
            pp.Cylinder(1, 3, rotation=pp.Quaternion.from_axis_angle((0, 0, 1), math.pi / 2)),
            1.5,
            (1, 0, 0),
        ),
        (pp.Box((3, 2, 1), offset=(1, 0, 0)), 2.5, (1, 0, 0)),
        (pp.Plane((3, 4, 0)), -0.8, (0.6, 0.8, 0)),
        (
            pp.Mesh(vertices=[(1, -2, -2), (1, -2, 2), (1, 3, 0)], triangles=[(0, 1, 2)]),
            1,
            (1, 0, 0),
        ),
    ],
)
def test_a_ray_meets_each_solid_where_geometry_says(geometry, x, normal):
    space = SpatialSpace(1, None)
    (piece,) = space.pieces(geometry)
    fraction, found = space.ray_hit(piece, pp.Vec3(5, 0.6, 0), pp.Vec3(-5, 0.6, 0))
    assert (5 - 10 * fraction, *found) == pytest.approx((x, *normal))
    assert space.ray_hit(piece, pp.Vec3(5, 0.6, 0), pp.Vec3(x + 0.01, 0.6, 0)) is None
    near, far = (
        space.pieces(pp.Sphere(0.1, offset=found * d + (x, 0.6, 0)))[0] for d in (0.099, 0.101)
    )
    assert space.overlap(piece, near) and not space.overlap(piece, far)
