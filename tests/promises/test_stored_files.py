"""What a release stored opens in every later one. Never rewrite a file in `stored/`."""

import csv
import json
import pickle
import runpy
import shutil
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import physplug as pp
from physplug.compare import load_recording

HERE = Path(__file__).parent
specimens = SimpleNamespace(**runpy.run_path(str(HERE / "specimens.py")))
FALLEN = specimens.STEPS * 0.01

each_scene = pytest.mark.parametrize("name", specimens.SCENES)


@pytest.fixture(params=sorted((HERE / "stored").iterdir()), ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return Path(shutil.copytree(request.param, tmp_path / "stored"))


@each_scene
@pytest.mark.parametrize("suffix", [".toml", ".json"])
def test_a_scene_opens_whole(stored, name, suffix):
    assert pp.load(stored / f"{name}{suffix}").replace(folder=None) == specimens.SCENES[name]()


@each_scene
@pytest.mark.filterwarnings("ignore:The snapshot")
def test_a_snapshot_goes_on_where_it_stopped(stored, name):
    scene = specimens.SCENES[name]()
    world = pp.system("builtin").create_world(pp.load_snapshot(stored / f"{name}.snapshot"))
    assert world.time == pytest.approx(FALLEN)
    now = world.to_scene()
    assert [(a.name, a.shapes) for a in now.actors] == [(a.name, a.shapes) for a in scene.actors]
    assert [joint.joint.type for joint in now.joints] == [j.joint.type for j in scene.joints]
    assert (now.affectors, len(now.zones)) == (scene.affectors, len(scene.zones))
    world.run(seconds=0.2)
    ball = world.actor("ball")
    assert ball.velocity[:2] == pytest.approx((2, -10 * (FALLEN + 0.2)), abs=1e-3)
    assert ball.position.x == pytest.approx(2 * (FALLEN + 0.2), abs=1e-3)


@each_scene
def test_a_recording_holds_its_run(stored, name):
    recording = load_recording(stored / f"{name}.npz")
    assert list(recording.names) == [actor.name for actor in specimens.SCENES[name]().actors]
    assert recording.times == pytest.approx([0, 0.1, 0.2, 0.3])
    velocities = recording.velocities[:, recording.column("ball")]
    assert velocities[:, 1] == pytest.approx(-10 * recording.times, abs=1e-3)


def test_a_recording_holds_its_changes():
    recording = load_recording(HERE / "stored/2/with-changes.npz")
    first, last = recording.scene_at(1), recording.scene_at(2)
    ball = recording.column("ball")
    assert (first.gravity, last.gravity) == ((0, -10), (0, -1))
    assert last.actors[ball].shapes[:-1] == first.actors[ball].shapes
    assert last.actors[ball].shapes[-1].geometry == pp.Box(size=(3, 1))
    assert last.actors[ball].linear_damping == 0.5
    assert (last.joints[0].name, last.zones[-1].name) == ("renamed", "late")


def test_a_sweep_keeps_its_results_and_does_only_what_is_missing(stored):
    journal = stored / "sweep.csv.journal"
    header, first, second, _ = journal.read_text().splitlines()
    marked = json.dumps(json.loads(first) | {"measures": {"fall": 123.0}})
    journal.write_text(f"{header}\n{marked}\n{second}\n")
    specimens.sweep_into(stored / "sweep.csv", stored / "planar.toml")
    with (stored / "sweep.csv").open() as table:
        falls = [float(row["fall"]) for row in csv.DictReader(table)]
    assert falls == pytest.approx([123, *(0.3 * g for g in specimens.GRAVITIES[1:])], abs=1e-3)


@pytest.mark.filterwarnings("ignore:The snapshot")
def test_a_pickled_world_keeps_its_handles_and_handlers():
    world, ball, player, steel, *handlers = pickle.loads(
        (HERE / "stored/1/game.pickle").read_bytes()
    )
    assert (world.actor("ball"), ball.user_data, ball.shapes[0].material) == (ball, player, steel)
    for handler in handlers:
        handler.cancel()
    world.run(seconds=0.2)
    assert ball.velocity.y == pytest.approx(-10 * 0.3, abs=1e-3)


def newer_scene(folder):
    path = folder / "planar.json"
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | {"physplug": 99, "new": 1}))
    pp.load(path)


def newer_snapshot(folder):
    with zipfile.ZipFile(folder / "planar.snapshot") as archive:
        world = json.loads(archive.read("world.json")) | {"version": 99, "new": 1}
    with zipfile.ZipFile(folder / "planar.snapshot", "w") as archive:
        archive.writestr("world.json", json.dumps(world))
    pp.load_snapshot(folder / "planar.snapshot")


def newer_recording(folder):
    np.savez(folder / "planar.npz", version=99, new=1)
    load_recording(folder / "planar.npz")


def newer_sweep(folder):
    (folder / "sweep.csv.journal").write_text('{"physplug_sweep": 99}\n')
    specimens.sweep_into(folder / "sweep.csv", folder / "planar.toml")


@pytest.mark.parametrize("open_it", [newer_scene, newer_snapshot, newer_recording, newer_sweep])
def test_a_file_from_a_later_release_asks_for_an_upgrade(stored, open_it):
    with pytest.raises(pp.FileError, match=r"(planar|sweep)\..*version (is )?99.*Upgrade"):
        open_it(stored)
