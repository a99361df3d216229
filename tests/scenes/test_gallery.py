"""Each shipped scene tells its story on every backend that has its features."""

import math
from pathlib import Path

import numpy as np
import pytest

import physplug as pp
from physplug.compare import record
from physplug.formats import shipped_scenes

# What a backend only approximates is declared, and must not spoil a story.
pytestmark = pytest.mark.filterwarnings("ignore::physplug.PhysplugWarning")


def path_of(recording, name):
    return recording.positions[:, recording.column(name)]


def tower(run):
    roof = path_of(run, "roof")
    assert math.dist(roof[run.frame_at(1)], roof[0]) < 0.05, "it stands until it is hit"
    assert roof[-1, 1] < 2.5


def cradle(run):
    # The striker starts 3 (1 - cos 50°) up; four blows of restitution 0.99 keep 96% of that.
    assert path_of(run, "ball[3]")[:, 1].max() == pytest.approx(0.96 * 1.072, rel=0.05)
    assert np.ptp(path_of(run, "ball[1]")[:, 0]) < 0.15


def bridge(run):
    for name in ("barrel", *(f"crate[{i}]" for i in range(6))):
        x, y = path_of(run, name)[-1]
        assert abs(x) < 5, name
        assert -2 < y < 1.5, name


def car(run):
    assert path_of(run, "chassis")[-1, 0] > 26
    assert abs(run.rotations[-1, run.column("chassis")]) < 1
    assert math.dist(*path_of(run, "crate[11]")[[0, -1]]) > 1


def ragdoll(run):
    assert path_of(run, "head")[-1, 1] < -1
    assert math.dist(path_of(run, "head")[-1], path_of(run, "hips")[-1]) < 0.7


def chain_reaction(run):
    assert path_of(run, "ball")[:, 1].max() > 3.5
    assert np.abs(run.angular_velocities[:, run.column("vane")]).max() > 1


def orbits(run):
    for name, radius in (("inner", 2), ("middle", 3.125), ("outer", 4.5)):
        assert np.linalg.norm(path_of(run, name), axis=1) == pytest.approx(radius, rel=0.04)


def floating_boxes(run):
    for name, density in (("cork", 0.25), ("pine", 0.5), ("ice", 0.9)):
        assert path_of(run, name)[-1, 1] == pytest.approx(0.9 * (0.5 - density), abs=0.08), name
    assert path_of(run, "brick")[-1, 1] < -2.4


def platforms(run):
    assert path_of(run, "player")[-1] == pytest.approx((0, 0.75), abs=0.1)


def box_stack(run):
    crown = path_of(run, "box[29]")
    assert math.dist(crown[run.frame_at(0.5)], crown[0]) < 0.05, "it stands until it is hit"
    assert math.dist(crown[-1], crown[0]) > 1
    assert run.positions[-1, 1:, 1].min() > 0.3


def car_3d(run):
    path = path_of(run, "chassis")
    turned = np.unwrap(np.arctan2(path[:, 0], path[:, 2]))
    assert turned[-1] > math.pi / 2
    assert pp.Vec3(0, 1, 0).rotated(run.rotations[-1, run.column("chassis")]).y > 0.8


def top(run):
    axes = np.array([pp.Vec3(0, 1, 0).rotated(q) for q in run.rotations[:, run.column("top")]])
    assert axes[:, 1].min() > math.cos(math.radians(30))
    assert np.ptp(np.unwrap(np.arctan2(axes[:, 0], axes[:, 2]))) > math.pi / 2


def arm(run):
    # The shoulder is 0.77 m up, and the wrist 0.55 m from it at full stretch.
    assert path_of(run, "hand")[:, 2].min() == pytest.approx(0.22, abs=0.05)


FLAT = {
    "tower": (6, tower),
    "cradle": (2.2, cradle),
    "bridge": (5, bridge),
    "car": (6, car),
    "ragdoll": (3, ragdoll),
    "chain-reaction": (6, chain_reaction),
    "orbits": (7, orbits),
    "floating-boxes": (15, floating_boxes),
    "platforms": (1.5, platforms),
}
SOLID = {
    "box-stack": (3, box_stack),
    "ragdoll-3d": (3, ragdoll),
    "car-3d": (5, car_3d),
    "top": (3, top),
    "arm": (1.5, arm),
}


def world_of(name, backend):
    try:
        return pp.system(backend).create_world(pp.load(name))
    except pp.UnsupportedFeatureError as refusal:
        if backend == "builtin":
            raise
        pytest.skip(str(refusal))


@pytest.mark.parametrize("name", FLAT)
@pytest.mark.slow("ode", "physx", "mujoco", "rapier")
def test_a_2d_scene_tells_its_story(backend, name):
    seconds, story = FLAT[name]
    story(record(world_of(name, backend), seconds=seconds, every=4))


@pytest.mark.parametrize("name", SOLID)
@pytest.mark.slow("mujoco")
def test_a_3d_scene_tells_its_story(backend3d, name):
    seconds, story = SOLID[name]
    story(record(world_of(name, backend3d), seconds=seconds, every=4))


def test_with_a_fine_step_every_engine_swings_the_arm_as_mujoco_does(backend3d):
    """The place is MuJoCo's at 10 kHz. At the file's own step, most are centimetres from it."""
    world = pp.system(backend3d).create_world(pp.load("arm"), substeps=8)
    world.run(seconds=0.45)
    assert math.dist(world.actor("hand").position, (0.126, -0.313, 0.335)) < 0.015


@pytest.mark.filterwarnings("error::physplug.PhysplugWarning")
def test_every_shipped_scene_has_a_story_and_is_in_the_manual():
    assert set(shipped_scenes()) == {*FLAT, *SOLID}
    manual = (Path(__file__).parents[2] / "docs" / "pictures.md").read_text(encoding="utf-8")
    for name in shipped_scenes():
        assert pp.load(name).name == name
        assert f"| `{name}` |" in manual
