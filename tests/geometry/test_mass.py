import itertools
import math

import numpy as np
import pytest
import trimesh

import physplug as pp
from physplug.geometry.mass import area_properties, mass_of
from physplug.geometry.spatial import SpatialSpace

L_SHAPE = [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]


@pytest.mark.parametrize(
    ("geometry", "area", "center", "inertia"),
    [
        (pp.Box((2, 4), offset=(1e5, 1), rotation=1), 8, (1e5, 1), 8 * 20 / 12),
        (pp.Circle(2, offset=(1, 0)), 4 * math.pi, (1, 0), 8 * math.pi),
        (pp.Polygon(L_SHAPE), 3, (5 / 6, 5 / 6), 11 / 6),
        (pp.Polygon(L_SHAPE[::-1]), 3, (5 / 6, 5 / 6), 11 / 6),
        # A square, and two half discs whose centres are 4 / 3π from their flat sides.
        (pp.Capsule(1, 4), 4 + math.pi, (0, 0), 8 / 3 + math.pi * (1.5 + 8 / (3 * math.pi))),
        (pp.Segment((0, 0), (2, 0), 1), 4 + math.pi, (1, 0), 16 / 3 + 1.5 * math.pi),
        (pp.Chain([(0, 0), (1, 0), (2, 0)], radius=1), 4 + math.pi, (1, 0), 16 / 3 + 1.5 * math.pi),
        (pp.Chain(L_SHAPE, closed=True), 0, (0, 0), 0),
    ],
)
def test_area_centre_and_inertia_match_closed_forms(geometry, area, center, inertia):
    found = area_properties(geometry)
    assert (found.mass, *found.center, found.inertia) == pytest.approx(
        (area, *center, inertia), abs=1e-8
    )


def test_shapes_combine_by_the_parallel_axis_rule_and_a_given_mass_scales_inertia():
    shapes = [
        pp.ShapeDef(pp.Box((1, 1), offset=(x, 0)), pp.MaterialDef(density=density))
        for x, density in ((0, 3), (4, 1))
    ]
    mass, center, inertia = mass_of(pp.ActorDef(shapes=shapes))
    assert (mass, *center, inertia) == pytest.approx((4, 1, 0, 4 / 6 + 3 + 9))
    assert mass_of(pp.ActorDef(shapes=shapes, mass=8)).inertia == pytest.approx(2 * inertia)


def test_an_actor_without_mass_weighs_a_kilogram_and_does_not_turn():
    assert mass_of(pp.ActorDef()) == (1, (0, 0), 0)


def solid(*geometries, folder=None):
    shapes = [pp.ShapeDef(geometry) for geometry in geometries]
    mass, center, inertia = SpatialSpace(1, folder).mass(pp.ActorDef(), shapes)
    return mass, center, np.array(inertia)


@pytest.mark.parametrize(
    ("geometry", "mesh"),
    [
        (pp.Sphere, lambda: trimesh.creation.icosphere(5)),
        (pp.Capsule, lambda: trimesh.creation.capsule(2, 1, count=[128, 128])),
        (pp.Cylinder, lambda: trimesh.creation.cylinder(1, 4, sections=256)),
    ],
)
def test_turned_solids_weigh_what_trimesh_says(geometry, mesh):
    turn = pp.Quaternion.from_axis_angle((1, 2, 3), 0.7)
    upright = trimesh.transformations.rotation_matrix(math.pi / 2, (1, 0, 0))
    peer = mesh().apply_transform(trimesh.transformations.rotation_matrix(0.7, (1, 2, 3)) @ upright)
    mass, _, inertia = solid(geometry(*([1] if geometry is pp.Sphere else [1, 4]), rotation=turn))
    assert mass == pytest.approx(peer.volume, rel=2e-3)
    assert inertia == pytest.approx(peer.moment_inertia, rel=2e-3, abs=2e-3)


def test_a_hull_of_random_points_weighs_what_trimesh_says():
    points = np.random.default_rng(1).normal(size=(40, 3)) * (1, 2, 3) + 5
    peer = trimesh.convex.convex_hull(points)
    mass, center, inertia = solid(pp.Hull(points))
    assert (mass, *center) == pytest.approx((peer.volume, *peer.center_mass))
    assert inertia == pytest.approx(peer.moment_inertia)


def test_a_compound_has_the_full_tensor():
    *_, inertia = solid(pp.Sphere(0.5, offset=(1, 1, 0)), pp.Sphere(0.5, offset=(-1, -1, 0)))
    both = 2 * math.pi / 6
    assert inertia == pytest.approx(
        both * (np.array([[1, -1, 0], [-1, 1, 0], [0, 0, 2]]) + 0.1 * np.eye(3))
    )


@pytest.mark.parametrize("kind", ["obj", "stl"])
def test_a_mesh_file_is_read_once_and_must_be_made_convex_to_have_mass(tmp_path, kind):
    trimesh.creation.box((1, 2, 3)).export(tmp_path / f"crate.{kind}")
    assert solid(pp.Mesh(f"crate.{kind}", scale=2, convex="hull"), folder=tmp_path)[
        0
    ] == pytest.approx(48)
    space = SpatialSpace(1, tmp_path)
    first, second = (space.pieces(pp.Mesh(f"crate.{kind}", offset=(x, 0, 0)))[0] for x in (1, 2))
    assert first.form is second.form and len(first.form.vertices) == 8
    with pytest.raises(pp.InvalidValueError, match='convex="hull"'):
        solid(pp.Mesh(f"crate.{kind}"), folder=tmp_path)
    (tmp_path / f"crate.{kind}").write_text("nothing of use")
    with pytest.raises(pp.FileError, match=f"crate.{kind}"):
        space.pieces(pp.Mesh(f"crate.{kind}"))


def test_convex_parts_keep_a_mesh_hollow():
    torus = trimesh.creation.torus(1, 0.3)
    mass, _, _ = solid(pp.Mesh(vertices=torus.vertices, triangles=torus.faces, convex="parts"))
    assert torus.volume * 0.95 < mass < torus.volume * 1.15 < torus.convex_hull.volume


def test_a_flat_hull_is_refused():
    with pytest.raises(pp.InvalidValueError, match="one plane"):
        solid(pp.Hull([(x, y, 0) for x, y in itertools.product((0, 1), repeat=2)]))
