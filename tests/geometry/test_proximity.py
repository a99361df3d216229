import math

import numpy as np
import pytest
from scipy.optimize import linprog

import physplug as pp
from physplug.geometry.spatial import SpatialSpace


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
