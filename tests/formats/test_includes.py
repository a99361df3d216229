"""Scene files that include others."""

import math

import pytest

import physplug as pp
from physplug.formats import native, save

BOX = '[[actors]]\nname = "{}"\nshapes = [{{ type = "box", size = [1, 1, 1] }}]\n'
TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


@pytest.fixture
def load(tmp_path):
    def written(text, **others):
        for name, content in {"scene/main.toml": text, **others}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content)
        return pp.load(tmp_path / "scene/main.toml")

    return written


def test_two_robots_and_what_one_holds(load, tmp_path):
    scene = load(
        """include = [
            { file = "arm", prefix = "left/" },
            { file = "arm", prefix = "right/", position = [2, 0, 0], rotation = "180deg" },
        ]
        joints = [{ type = "weld", first = "right/hand", second = 0 }]
        """
        + BOX.format("load")
    )
    assert (scene.gravity, scene.time_step) == ((0, 0, -9.81), 1 / 240)
    world = pp.system("builtin").create_world(scene)
    assert world.actor("right/hand").position == pytest.approx((1.45, 0.137, 0.77), abs=1e-6)
    assert [(j.first.name, j.second.name) for j in world.actor("load").joints] == [
        ("right/hand", "load")
    ]
    assert world.joint("right/elbow").first.name == "right/upper_arm"
    left, right = (world.actor(f"{side}/hand").shapes[0].filter for side in ("left", "right"))
    assert left.collides_with(right)
    assert not right.collides_with(world.actor("right/base").shapes[0].filter)
    save(scene, tmp_path / "scene/flat.toml")
    assert pp.load(tmp_path / "scene/flat.toml") == scene


@pytest.mark.parametrize("name", ["chain-reaction", "floating-boxes", "car", "car-3d"])
def test_a_file_that_only_includes_another_has_all_of_it(load, name):
    scene, alone = load(f'include = "{name}"'), pp.load(name)
    for field in ("joints", "zones", "affectors", "labels", "materials", "gravity"):
        assert getattr(scene, field) == getattr(alone, field)
    assert [a.position for a in scene.actors] == [a.position for a in alone.actors]
    pp.system("builtin").create_world(scene).step()


def test_a_nested_part_keeps_its_meshes_and_adds_up_its_places(load):
    rock = (
        'gravity = [0, 0, -1]\n[[actors]]\nname = "rock"\n'
        'kind = "static"\nshapes = [{ type = "mesh", file = "m.obj" }]'
    )
    files = {
        "scene/a/inner.toml": (
            'include = { file = "b/rock.toml", position = [1, 0, 0], prefix = "b." }'
        ),
        "scene/a/b/rock.toml": rock,
        "scene/a/b/m.obj": TETRAHEDRON,
    }
    scene = load('include = { file = "a/inner.toml", rotation = "90deg", prefix = "a." }', **files)
    (actor,) = scene.actors
    assert (actor.name, actor.shapes[0].geometry.file) == ("a.b.rock", "a/b/m.obj")
    assert math.dist(actor.position, (0, 1, 0)) < 1e-12


def test_a_part_that_is_made_for_other_settings_says_so(load):
    with pytest.warns(pp.PhysplugWarning, match=r"include\[0\]: it is made for the gravity"):
        load('gravity = [0, -10, 0]\ninclude = "arm"')


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('include = "../outside.toml"', r"include\[0\]: the scene '../outside.toml' lies outside"),
        ('include = "thief.toml"', "thief.toml: the mesh '../m.obj' lies outside"),
        ('include = "main.toml"', "'main.toml' includes itself"),
        ('include = "gone.toml"', "gone.toml: No such file"),
        ('include = "."', "is not a file"),
        ('include = ["arm", "tower"]', r"include\[1\]: A 2D scene cannot be a part of a 3D one"),
        ('include = { file = "arm", postion = [0, 0, 0] }', "Did you mean 'position'"),
        ('include = { file = "arm", position = [0, 0] }', "position must have 3 items"),
    ],
)
def test_a_fault_has_its_place_and_cause(load, text, cause):
    thief = 'gravity = [0, 0, 0]\nactors = [{ shapes = [{ type = "mesh", file = "../m.obj" }] }]'
    with pytest.raises(pp.FileError, match=cause):
        load(
            text, **{"outside.toml": "actors = []", "m.obj": TETRAHEDRON, "scene/thief.toml": thief}
        )


def test_files_that_multiply_each_other_meet_a_limit(load):
    files = {f"scene/{i}.toml": f"include = {[f'{i + 1}.toml'] * 500}" for i in range(5)}
    with pytest.raises(pp.FileError, match="more than the limit"):
        load('include = "0.toml"', **files, **{"scene/5.toml": "actors = [{}]"})


def test_a_snapshots_scene_cannot_include():
    with pytest.raises(pp.InvalidValueError, match="only a scene file can include"):
        native.from_data({"include": "arm"})
