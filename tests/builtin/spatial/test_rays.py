"""The engine's rays against the model's, which a backend without its own uses."""

import pytest
from pytest import approx

import physplug as pp
from physplug.geometry.solids import solids_of
from physplug.geometry.spatial import SpatialSpace


@pytest.mark.parametrize("kind", ["box", "hull", "cylinder", "capsule", "sphere", "plane", "mesh"])
def test_rays_hit_where_the_model_says(space, dice, sheet, kind):
    special = {"plane": pp.Plane(), "mesh": sheet(lambda x, z: x * z, cells=4, cell=0.3)}
    solid = (special.get(kind) or dice.solid(kind)).replace(
        offset=(0.1, 0, 0.05), rotation=dice.rotation()
    )
    world, model, (piece,), hits = space(), SpatialSpace(1, None), solids_of(solid), 0
    actor = world.create_static_actor(solid, position=(3, 2, 1), rotation=dice.rotation())
    for _ in range(200):
        start, end = dice.direction() * dice.uniform(0, 2), dice.direction() * 0.5
        inside = model.overlap(piece, model.point_piece(start))
        expected = None if inside else model.ray_hit(piece, start, end)
        hit = world.ray_cast(actor.to_world(start), actor.to_world(end))
        assert (hit is None) == (expected is None)
        if hit:
            hits += 1
            assert hit.fraction == approx(expected[0], abs=1e-4)
            assert hit.normal == approx(expected[1].rotated(actor.rotation), abs=1e-3)
    assert 20 < hits < 180


def test_no_ray_slips_between_triangles(space, sheet):
    world = space()
    world.create_static_actor(sheet(lambda x, z: 0.3 * x, cell=0.1))
    for i in range(-9, 10):
        for z in (i / 10, 0.3, 0.337):
            hit = world.ray_cast((i / 10, 100, z), (i / 10, -100, z))
            assert hit.point == approx((i / 10, 0.03 * i, z), abs=1e-4)
