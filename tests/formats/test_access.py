"""A file from someone else reaches only its folder and project, and stored paths can move."""

import base64
import copy
import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest

import physplug as pp
from physplug import render
from physplug.checking import check
from physplug.compare import load_recording, record
from physplug.sweep.job import job_of
from physplug.testing.golden import Golden

MESH = "v -9 0 -9\nv 9 0 -9\nv 0 0 9\nf 1 2 3\n"
PICTURE = b"GIF89a private"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The working directory. It has `private/` with a mesh and a picture, and `game/levels/`."""
    home = tmp_path / "authors-home"
    for folder in ("private", "game/levels", ".git"):
        (home / folder).mkdir(parents=True)
    (home / "private/part.obj").write_text(MESH)
    (home / "private/photo.gif").write_bytes(PICTURE)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))
    monkeypatch.chdir(home)
    return home


def level(mesh=None, image=None):
    data = {"physplug": 1, "images": [{"file": image}]}
    if mesh:
        actor = {"kind": "static", "shapes": [{"type": "mesh", "file": str(mesh)}]}
        data = {"gravity": [0, -9, 0], "actors": [actor]}
    Path("game/levels/a.json").write_text(json.dumps(data))
    return Path("game/levels/a.json").absolute()


def world_of(source):
    return pp.system("builtin").create_world(source)


def stands(source):
    return world_of(source).ray_cast((0, 1, 0), (0, -1, 0)).point == pytest.approx((0, 0, 0))


def shows_the_photo(source):
    render.save(source, "out.svg")
    return base64.b64encode(PICTURE).decode() in Path("out.svg").read_text("utf-8")


@pytest.mark.parametrize(
    "name",
    [
        "../../private/part.obj",
        "..\\..\\private\\part.obj",
        "{home}/private/part.obj",
        "link.obj",
        "door/part.obj",
    ],
)
def test_a_mesh_outside_is_read_once_its_folder_is_admitted(home, name):
    Path("game/levels/link.obj").symlink_to(home / "private/part.obj")
    Path("game/levels/door").symlink_to(home / "private")
    path = level(name.format(home=home))
    for allow in ((), "game", "priv"):
        with pytest.raises(pp.FileError, match=r"a\.json: .*--allow '.*private', or allow="):
            pp.load(path, allow=allow)
    assert stands(pp.load(path, allow="private"))
    assert (bool(check(path).error), check(path, allow=["private"]).error) == (True, None)


@pytest.mark.parametrize("mark", ["pyproject.toml", "physplug.toml", ".git"])
def test_the_nearest_project_is_within_reach(mark):
    shutil.copy("private/part.obj", "game")
    path = level("../part.obj")
    with pytest.raises(pp.FileError, match="outside"):
        pp.load(path)
    Path("game", mark).touch()
    assert stands(pp.load(path))
    Path("game/levels", mark).touch()
    with pytest.raises(pp.FileError, match="outside"):
        pp.load(path)


def test_placed_editor_files_are_held_to_it_too():
    Path("private/b.rube").write_text('{"metaworld": {"metabody": [{"type": "static"}]}}')
    Path("game/a.rube").write_text('{"metaworld": {"metaobject": [{"file": "../private/b.rube"}]}}')
    with pytest.raises(pp.FileError, match="--allow"):
        pp.load("game/a.rube")
    assert len(pp.load("game/a.rube", allow="private").actors) == 1


def stored_snapshot(world, **options):
    world.snapshot().save("game.snapshot")
    return world_of(pp.load_snapshot("game.snapshot", **options))


def stored_recording(world, **options):
    record(world, steps=1).save("run.npz")
    return load_recording("run.npz", **options)


def from_bytes(world, **options):
    return world_of(pp.load_snapshot(world.snapshot().to_bytes(), **options))


@pytest.mark.parametrize("way", [copy.deepcopy, stored_snapshot, stored_recording, from_bytes])
def test_a_picture_outside_stays_unread_wherever_its_world_goes(way):
    world = world_of(pp.load(level(image="../../private/photo.gif")))
    world.step()
    assert job_of(world.to_scene(), {}, 1, None).files == {}
    with pytest.warns(pp.PhysplugWarning, match="--allow"):
        assert not shows_the_photo(way(world))
    if way is not copy.deepcopy:
        assert shows_the_photo(way(world, allow="private"))


def test_saving_a_scene_does_not_admit_its_picture():
    scene = pp.load(level(image="../../private/photo.gif"))
    with pytest.warns(pp.PhysplugWarning, match="--allow"):
        assert pp.save(scene, "mine.toml") != []
    assert not shows_the_photo("mine.toml")
    assert pp.save(scene, "game/b.toml") == []
    assert shows_the_photo(pp.load("game/b.toml", allow="private"))


def test_the_paths_in_a_program_are_its_own(home):
    scene = pp.load(level(image="../../private/photo.gif"))
    assert shows_the_photo(scene.replace(images=[pp.Image(file="../../private/photo.gif")]))


def test_text_that_starts_like_a_bitmap_is_no_picture():
    Path("game/levels/notes.bmp").write_text("BMW service history, and the code of the garage")
    with pytest.warns(pp.PhysplugWarning, match="no such image"):
        render.save(level(image="notes.bmp"), "out.svg")
    assert "base64" not in Path("out.svg").read_text("utf-8")


STORES = {
    "scene": (pp.save, pp.load),
    "snapshot": (lambda world, path: world.snapshot().save(path), pp.load_snapshot),
    "recording": (
        lambda world, path: record(world, steps=1).save(path),
        lambda path, **options: load_recording(path, **options).scene_at(-1),
    ),
}


@pytest.mark.parametrize("name", ["part.obj", "game\\levels\\part.obj", "absolute", "of a file"])
@pytest.mark.parametrize("kind", STORES)
def test_a_stored_file_moves_with_its_folder(home, kind, name):
    mesh = Path(shutil.copy("private/part.obj", "game/levels")).absolute()
    if name == "of a file":
        world = world_of(pp.load(level(mesh)))
    else:
        os.chdir(mesh.parent if name == "part.obj" else home)
        world = world_of(pp.Scene(gravity=(0, -9, 0)))
        world.create_static_actor(pp.Mesh(mesh if name == "absolute" else name))
    os.chdir(home / "private")
    save, load = STORES[kind]
    file = "kept.npz" if kind == "recording" else "kept.json"
    save(copy.deepcopy(world), home / "game" / file)
    path = (home / "game").rename(home / "moved") / file
    assert stands(load(path))
    if kind == "scene":
        content = path.read_bytes()
    else:
        with zipfile.ZipFile(path) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    assert b"authors-home" not in content.replace(b"\0", b"")


@pytest.mark.parametrize("kind", STORES)
def test_a_stored_file_that_points_outside_opens_once_that_is_admitted(kind):
    world = world_of(pp.Scene(gravity=(0, -9, 0)))
    world.create_static_actor(pp.Mesh("private/part.obj"))
    save, load = STORES[kind]
    save(world, path := "game/kept.npz" if kind == "recording" else "game/kept.json")
    with pytest.raises(pp.FileError, match="--allow"):
        load(path)
    assert stands(load(path, allow="private"))


def test_a_mesh_that_is_added_during_a_recording_is_held_to_it_too():
    world = world_of(pp.Scene(gravity=(0, -9, 0), actors=[pp.ActorDef(kind="static")]))
    world.before_step(lambda world: world.actors[0].create_shape(pp.Mesh("private/part.obj")))
    record(world, steps=1).save("game/run.npz")
    with pytest.raises(pp.FileError, match="--allow"):
        load_recording("game/run.npz")
    assert stands(load_recording("game/run.npz", allow="private").scene_at(1))


def test_a_golden_run_may_use_a_mesh_from_anywhere():
    for update in (True, False):
        world = world_of(pp.Scene(gravity=(0, -9, 0)))
        world.create_static_actor(pp.Mesh("private/part.obj"))
        assert len(Golden(Path("game"), "test", update=update)(world, steps=1)) == 2


def test_a_folder_that_no_file_needs_is_not_stored():
    world_of(pp.Scene(folder="private")).snapshot().save("game/a.snapshot")
    with zipfile.ZipFile("game/a.snapshot") as archive:
        assert b"private" not in archive.read("world.json")


def test_a_snapshot_of_version_1_has_its_authors_folder(home):
    world_of(pp.load(level("../../private/part.obj"), allow=home)).snapshot().save("new")
    with zipfile.ZipFile("new") as new, zipfile.ZipFile("game/old", "w") as old:
        data = json.loads(new.read("world.json"))
        first = ("format", "backend", "scene", "ledger", "progress")
        data = {key: data[key] for key in first} | {"version": 1, "engine": None}
        old.writestr("world.json", json.dumps(data | {"folder": str(home / "game/levels")}))
    with pytest.raises(pp.FileError, match="--allow"):
        pp.load_snapshot("game/old")
    assert stands(pp.load_snapshot("game/old", allow="private"))
