"""A 3D level from files, used as a program would use it."""

import copy
import math
import pickle

import pytest
import trimesh
from pytest import approx

import physplug as pp

pytestmark = pytest.mark.filterwarnings("ignore::physplug.PhysplugWarning")

BALL = pp.Sphere(radius=0.25)
LEVEL = """
physplug = 1
gravity = [0, -10, 0]

[[actors]]
name = "ground"
kind = "static"
shapes = [{ type = "mesh", file = "models/ground.KIND", scale = 2 }]

[[actors]]
name = "crate"
position = [0, 1, 0]
shapes = [{ type = "mesh", file = "models/crate.KIND", convex = "hull" }]
"""


@pytest.fixture
def level(tmp_path, request):
    """A crate of 1 × 0.5 × 1 m over a slab 20 m wide, whose top is at 0."""
    kind = getattr(request, "param", "obj")
    (tmp_path / "models").mkdir()
    ground = trimesh.creation.box(bounds=((-5, -1, -5), (5, 0, 5))).subdivide().subdivide()
    ground.export(tmp_path / f"models/ground.{kind}")
    trimesh.creation.box((1, 0.5, 1)).export(tmp_path / f"models/crate.{kind}")
    (tmp_path / "level.toml").write_text(LEVEL.replace("KIND", kind))
    return tmp_path / "level.toml"


@pytest.fixture
def world(backend3d, level):
    if not pp.system(backend3d).supports("meshes", 3):
        pytest.skip(f"{backend3d} lacks meshes")
    world = pp.system(backend3d).create_world(pp.load(level))
    world.run(seconds=1.5)
    return world


@pytest.mark.parametrize("level", ["obj", "stl"], indirect=True)
def test_meshes_are_found_beside_the_scene_and_carry_each_other(world):
    crate = world.actor("crate")
    assert crate.mass == approx(0.5)
    assert crate.position == approx((0, 0.25, 0), abs=0.02)
    assert crate.touching == [world.actor("ground")]


def test_queries_find_meshes_and_hulls(world):
    ground, crate = world.actors
    hits = world.ray_cast_all((0.2, 5, 0.1), (0.2, -1, 0.1))
    assert [hit.actor for hit in hits] == [crate, ground]
    assert [hit.distance for hit in hits] == approx([4.5, 5], abs=0.02)
    assert hits[1].normal == approx((0, 1, 0))
    assert world.shapes_at((0.4, 0.3, 0.4)) == list(crate.shapes)
    assert world.shapes_in_box((3, -0.1, 3), (4, 1, 4)) == list(ground.shapes)
    assert world.shapes_in_box((3, 0.1, 3), (4, 1, 4)) == []
    assert world.shapes_overlapping(BALL, (0.7, 0.4, 0)) == list(crate.shapes)
    assert world.shapes_overlapping(BALL, (0.7, 0.4, 0.7)) == []


def test_a_sensor_and_a_zone_both_see_a_ball_roll_through(world):
    gate = world.create_static_actor(pp.Box((1, 2, 2)), position=(3, 1, 4), sensor=True)
    world.create_zone(pp.Sphere(radius=1), position=(6, 0.25, 4))
    world.create_dynamic_actor(
        BALL, position=(0, 0.25, 4), velocity=(4, 0, 0), angular_velocity=(0, 0, -16)
    )
    times = []
    gate.on(pp.SensorEnter, lambda _: times.append(world.time - 1.5))
    gate.on(pp.SensorLeave, lambda _: times.append(world.time - 1.5))
    world.on(pp.ZoneEnter, lambda _: times.append(world.time - 1.5))
    world.on(pp.ZoneLeave, lambda _: times.append(world.time - 1.5))
    world.run(seconds=2)
    assert times == approx([2.25 / 4, 3.75 / 4, 5 / 4, 7 / 4], abs=2.5 * world.time_step)


def test_an_avatar_walks_over_a_mesh_and_carries_a_crate_off(world):
    player = world.create_avatar(position=(-4, 0.91, 0.1), mass=70)
    player.move((3, 0, 0))
    for _ in range(90):
        world.step()
        assert player.on_ground
        if player.take():
            break
    player.move((0, 0, 3))
    world.run(seconds=2)
    assert player.carried is world.actor("crate")
    assert player.velocity == approx((0, 0, 3), abs=0.1)
    assert math.dist(player.carried.position, player.position) < 2


@pytest.mark.parametrize(
    "clone",
    [
        copy.deepcopy,
        lambda world: pickle.loads(pickle.dumps(world)),
        lambda world: pp.system(world.backend).create_world(world.snapshot()),
    ],
    ids=["deep copy", "pickle", "snapshot"],
)
def test_a_copy_slides_on_as_coulomb_says(world, clone):
    world.actor("crate").velocity = (3, 0, 4)
    world.run(seconds=0.5)
    twin = clone(world)
    twin.run(seconds=1)
    assert twin.actor("crate").position == approx((1.5, 0.25, 2), abs=0.05)


def test_a_swing_and_a_slide_go_on_through_every_3d_backend(world):
    able = [each.name for each in pp.backends() if each.available and 3 in each.dimensions]
    able = [name for name in able if pp.system(name).supports("meshes", 3)]
    crate = world.actor("crate")
    crate.velocity = (3, 0, 4)
    bob = world.create_dynamic_actor(BALL, position=(0.2, 3, -5))
    hinge = world.create_joint(pp.Revolute(anchor=(0, 5, -5)), bob)
    arm, start = math.hypot(0.2, 2), world.time
    half_period = math.pi * math.sqrt((arm**2 + 0.4 * 0.25**2) / (10 * arm))
    while world.time - start < half_period:
        world.switch_backend(able[world.steps // 10 % len(able)])
        world.run(steps=5)
    assert hinge.angle == approx(-2 * math.atan(0.1), abs=0.005)
    assert crate.position == approx((1.5, 0.25, 2), abs=0.05)


def test_a_2d_engine_exits_with_3_and_names_the_3d_ones(level, physplug_command):
    backends = [each for each in pp.backends() if each.available]
    flat = [each.name for each in backends if 3 not in each.dimensions]
    if not flat:
        pytest.skip("every installed engine runs 3D worlds")
    done = physplug_command("run", level, "--backend", flat[0])
    assert done.returncode == 3
    assert all(each.name in done.stderr for each in backends if 3 in each.dimensions)
