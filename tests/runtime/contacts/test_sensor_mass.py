"""A sensor weighs nothing unless it is given a density, but what was stored keeps its mass."""

import io
import json
import math
import pickle
import zipfile

import pytest
from pytest import approx

import physplug as pp

BOX, AURA = pp.Box(size=(1, 1)), pp.Circle(2)
AREA = 4 * math.pi


def start(scene=None):
    system = pp.system("builtin")
    return system.create_world(gravity=(0, -10)) if scene is None else system.create_world(scene)


@pytest.mark.parametrize(
    ("options", "density"),
    [({}, 0), ({"friction": 0.1}, 0), ({"density": 1}, 1), ({"material": pp.MaterialDef()}, 1)],
)
def test_its_mass_lasts_through_every_way_of_storing(options, density, tmp_path):
    world = start()
    world.create_dynamic_actor(BOX).create_shape(AURA, sensor=True, **options)
    worlds = [world, pickle.loads(pickle.dumps(world))]
    worlds.append(start(pp.load_snapshot(world.snapshot().to_bytes())))
    for name, kind in (("a.json", None), ("a.toml", None), ("b.json", "rube"), ("a.physix", None)):
        pp.save(world.to_scene(), tmp_path / name, format=kind)
        worlds.append(start(pp.load(tmp_path / name)))
    assert [each.actors[0].mass for each in worlds] == approx([1 + density * AREA] * len(worlds))


def test_a_shape_without_a_material_weighs_only_while_it_is_solid():
    actor = start().create_dynamic_actor(BOX)
    aura = actor.create_shape(AURA)
    material = aura.material
    aura.sensor = True
    assert (actor.mass, material.density) == (1, 0)
    aura.sensor = False
    assert (actor.mass, material.density) == approx((1 + AREA, 1))
    material.density = 2
    aura.sensor = True
    assert actor.mass == approx(1 + 2 * AREA)


@pytest.mark.parametrize(
    ("version", "of_actor", "own", "density"),
    [
        (1, None, None, 1),
        (None, None, None, 1),
        (1, {"density": 3}, None, 3),
        (1, None, {"friction": 0}, 1),
        (2, None, None, 0),
        (2, {"density": 3}, None, 0),
        (2, None, {"friction": 0}, 0),
        (2, {"density": 3}, {"density": 1}, 1),
    ],
)
def test_a_scene_means_what_its_version_meant(version, of_actor, own, density, tmp_path):
    def given(**keys):
        return {key: value for key, value in keys.items() if value is not None}

    aura = given(type="circle", radius=2, sensor=True, material=own)
    data = given(
        physplug=version, gravity=[0, -10], actors=[given(material=of_actor, shapes=[aura])]
    )
    (tmp_path / "scene.json").write_text(json.dumps(data))
    assert pp.load(tmp_path / "scene.json").actors[0].shapes[0].material.density == density


@pytest.mark.filterwarnings("ignore:The snapshot")
def test_an_earlier_snapshot_keeps_its_masses():
    world = start()
    world.create_dynamic_actor(BOX).create_shape(AURA, sensor=True)
    with zipfile.ZipFile(io.BytesIO(world.snapshot().to_bytes())) as archive:
        stored = json.loads(archive.read("world.json"))
    assert "material" not in stored["scene"]["actors"][0]["shapes"][1]
    stored["scene"]["physplug"], stored["engine"] = 1, None
    with zipfile.ZipFile(earlier := io.BytesIO(), "w") as archive:
        archive.writestr("world.json", json.dumps(stored))
    assert start(pp.load_snapshot(earlier.getvalue())).actors[0].mass == approx(1 + AREA)
