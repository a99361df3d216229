"""One-way shapes and conveyors, beyond their conformance cases."""

import math
import pickle

import pytest
from pytest import approx

import physplug as pp

LEDGE, CRATE = pp.Box(size=(4, 0.2)), pp.Box(size=(0.5, 0.5))


@pytest.mark.requires("one_way", "conveyors", "chains")
@pytest.mark.parametrize(
    "ledge",
    [
        pp.Box(size=(400, 8), offset=(0, 4)),
        pp.Segment((-200, 0), (200, 0)),
        pp.Tiles(["-" * 12], 32, offset=(-192, 0)),
    ],
    ids=["box", "segment", "tiles"],
)
def test_in_pixels_with_y_down(backend, ledge):
    world = pp.system(backend).create_world(gravity=(0, 900), units_per_meter=32)
    world.create_static_actor(ledge, one_way=True, surface_velocity=(40, 0))
    crate = world.create_dynamic_actor(pp.Box(size=(20, 20)), position=(0, 60), velocity=(0, -500))
    world.run(seconds=2)
    assert (crate.position.y, *crate.velocity) == approx((-10, 40, 0), abs=0.7)


@pytest.mark.requires("one_way")
def test_it_faces_the_way_that_its_actor_is_turned(world):
    world.gravity = (0, -10)
    world.create_static_actor(LEDGE, rotation=math.pi, one_way=(0, 1))
    world.create_static_actor(LEDGE, position=(0, -2), rotation=math.pi, one_way=True)
    crate = world.create_dynamic_actor(CRATE, position=(0, 1))
    world.run(seconds=2)
    assert crate.position.y == approx(-1.65, abs=0.02)


@pytest.mark.requires("one_way", "contact_events")
def test_passing_through_is_no_contact_and_asks_no_handler(world):
    ledge = world.create_static_actor(LEDGE, one_way=(0, 1))
    crate = world.create_dynamic_actor(CRATE, position=(0, -1), velocity=(0, 3), gravity_scale=0)
    heard = []
    for kind in (pp.ContactBegin, pp.PreContact):
        ledge.on(kind, heard.append)
    while crate.position.y < 0.3:
        world.step()
        assert not heard and not crate.touching


@pytest.mark.requires("one_way", "sleep")
def test_what_sleeps_on_it_stays_through_a_switch_and_wakes_to_drop(world, backend):
    world.gravity = (0, -10)
    world.create_static_actor(LEDGE, one_way=True)
    crate = world.create_dynamic_actor(CRATE, position=(0, 2))
    world.run(seconds=2)
    world.switch_backend("builtin")
    world.run(seconds=1)
    world.switch_backend(backend)
    world.run(seconds=2)
    assert crate.position.y == approx(0.35, abs=0.02)
    crate.shapes[0].ignores_one_way = True
    world.run(seconds=0.5)
    assert crate.position.y < -0.5


@pytest.mark.requires("conveyors", "pre_contact")
def test_a_handler_starts_from_the_conveyors_speed(world):
    world.gravity = (0, -10)
    belt = world.create_static_actor(pp.Box(size=(40, 0.2)), surface_velocity=(1, 0))
    crate = world.create_dynamic_actor(CRATE, position=(0, 0.35))
    crate.on(pp.PreContact, lambda c: setattr(c, "surface_speed", 2 * c.surface_speed), belt)
    world.run(seconds=1)
    assert crate.velocity.x == approx(2, abs=0.02)


def test_a_box_slides_from_a_ledge_onto_flush_ground():
    for speed in (0.5, 1, 2, 4):
        world = pp.system("builtin").create_world(gravity=(0, -40))
        world.create_static_actor(LEDGE, one_way=True)
        world.create_static_actor(LEDGE, position=(4, 0))
        crate = world.create_dynamic_actor(
            CRATE, position=(1.5, 0.35), velocity=(speed, 0), friction=0
        )
        world.run(seconds=1)
        assert crate.velocity == approx((speed, 0), abs=0.01)


def test_scenes_hold_them_and_other_formats_do_not_drop_them_silently(tmp_path):
    shape = pp.ShapeDef(LEDGE, one_way=(0, 1), ignores_one_way=True, surface_velocity=(2, 1))
    scene = pp.Scene(gravity=(0, -10), actors=[pp.ActorDef(kind="static", shapes=[shape])])
    pp.save(scene, tmp_path / "scene.toml")
    assert pp.load(tmp_path / "scene.toml").actors == scene.actors
    world = pickle.loads(pickle.dumps(pp.system("builtin").create_world(scene)))
    assert world.actors[0].shapes[0].description == shape
    [scaled] = pp.in_pixels(scene, 10).actors[0].shapes
    assert (scaled.one_way, scaled.surface_velocity) == ((0, -1), (20, -10))
    for kind in ("rube", "physix"):
        with pytest.warns(pp.PhysplugWarning) as warned:
            pp.save(scene, tmp_path / kind, format=kind)
        for field in ("the one way", "the ignores one way", "the surface velocity"):
            assert any(field in str(each.message) for each in warned)


def test_refusals():
    flat = pp.system("builtin").create_world(gravity=(0, 0))
    with pytest.raises(pp.InvalidValueError, match="this world has none"):
        flat.create_static_actor(LEDGE, one_way=True)
    with pytest.raises(pp.InvalidValueError, match="one_way must have a direction"):
        flat.create_static_actor(LEDGE, one_way=(0, 0))
    solid = pp.system("builtin").create_world(gravity=(0, -10, 0))
    with pytest.raises(pp.UnsupportedFeatureError, match="conveyors"):
        solid.create_static_actor(pp.Sphere(1), surface_velocity=(1, 0, 0))
    assert not flat.actors and not solid.actors


@pytest.mark.requires("pre_contact")
def test_a_handler_hears_of_each_change_to_a_pair_that_lasts(world):
    world.gravity, world.sleep, heard = (0, -10), False, []
    floor = world.create_static_actor(LEDGE, friction=1)

    def drop(friction):
        return world.create_dynamic_actor(
            CRATE, position=(0, 0.35), friction=friction, tags="crate"
        )

    def last_heard():
        heard.clear()
        world.run(steps=3)
        return heard and (heard[-1].first, round(heard[-1].friction, 6), round(heard[-1].normal.y))

    subscription = world.on(pp.PreContact, heard.append, "crate")
    crate = drop(0.25)
    assert last_heard() == (crate, 0.5, -1)
    floor.shapes[0].material.friction = 4
    assert last_heard() == (crate, 1, -1)
    crate.destroy()
    crate = drop(1)  # which gets the same ids
    assert last_heard() == (crate, 2, -1)
    floor.tags, crate.tags = "crate", ()
    assert last_heard() == (floor, 2, 1)
    floor.on(pp.PreContact, lambda contact: None)
    subscription.cancel()
    assert not last_heard()
