import json
from pathlib import Path

import pytest

import physplug as pp
from physplug.formats import SceneFormat, load, loading, save, saving
from physplug.model.actors import ActorDef
from physplug.model.appearance import Image
from physplug.model.errors import FileError, InvalidValueError, PhysplugWarning
from physplug.model.scene import Scene

SAMPLES = Path(__file__).with_name("samples")


def test_a_live_world_is_saved_as_it_stands(tmp_path):
    world = pp.system("builtin").create_world(gravity=(0, 0))
    world.create_dynamic_actor(pp.Circle(radius=1), velocity=(2, 0), name="puck")
    world.run(seconds=1)
    assert save(world, tmp_path / "now.toml") == []
    (puck,) = load(tmp_path / "now.toml").actors
    assert (puck.name, *puck.position) == pytest.approx(("puck", 2, 0), abs=1e-4)


def test_what_the_target_cannot_hold_is_listed_and_warned_of(tmp_path):
    with pytest.warns(PhysplugWarning, match="the rube format cannot hold") as caught:
        lost = save(load(SAMPLES / "cart.physix"), tmp_path / "game.json", format="rube")
    assert len(caught) == len(lost)
    assert set(lost) == {
        *("the bounds of the scene", "the window of the scene", "the style of 1 shape"),
        *("the labels of 1 actor", "the triggers of 1 actor"),
    }


@pytest.mark.filterwarnings("ignore:.*cannot hold")
def test_a_rube_file_has_what_a_game_needs(tmp_path):
    save(load(SAMPLES / "cart.physix"), tmp_path / "game.json", format="rube")
    data = json.loads((tmp_path / "game.json").read_bytes())
    cart = data["body"][1]
    # The concave cart is 2 by 0.5, less a notch of 0.25, at density 2.5.
    assert (cart["awake"], cart["massData-mass"]) == (True, pytest.approx(1.875))
    assert len(cart["fixture"]) > 1
    assert data["body"][data["joint"][2]["bodyA"]]["type"] == 0


@pytest.mark.parametrize("format", ["rube", "physix"])
def test_a_refused_save_leaves_the_old_file(write, format):
    path = write("old")
    with pytest.raises(FileError, match="is a 2D format, and the scene is 3D"):
        save(Scene(gravity=(0, 0, -1)), path, format=format)
    with pytest.raises(FileError, match="not valid Unicode"):
        save(Scene(name="\ud800"), path, format=format)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_the_format_must_be_known(tmp_path):
    with pytest.raises(InvalidValueError, match="its extension names no format"):
        save(Scene(), tmp_path / "scene.txt")
    with pytest.raises(InvalidValueError, match="Did you mean 'physix'"):
        save(Scene(), tmp_path / "scene", format="physics")
    with pytest.raises(FileError, match="No such file"):
        save(Scene(), tmp_path / "gone" / "scene.json")


def test_files_that_a_scene_names_are_still_found_from_another_folder(write, tmp_path):
    folder = write(b"", "art/egg.png").parent
    scene = Scene(images=[Image(file="egg.png"), Image(file="gone.png")], folder=str(folder))
    save(scene, tmp_path / "scene.json")
    assert [i.file for i in load(tmp_path / "scene.json").images] == ["art/egg.png", "gone.png"]


def test_a_plugin_adds_a_format(monkeypatch, tmp_path, refusal):
    tally = SceneFormat(
        name="tally",
        extensions=(".tally",),
        recognizes=lambda content: content.startswith(b"tally "),
        read=lambda content, path: Scene(actors=[ActorDef()] * int(content[6:])),
        write=lambda scene: (b"tally %d" % len(scene.actors), []),
    )
    for module in (loading, saving):
        monkeypatch.setattr(module, "plugin_formats", lambda: [tally])
    save(load(SAMPLES / "cart.toml"), tmp_path / "cart.tally")
    assert len(load(tmp_path / "cart.tally").actors) == 4
    assert "invalid literal" in refusal("tally many")
