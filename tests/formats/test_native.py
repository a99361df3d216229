import json
import math
import tomllib
from pathlib import Path

import jsonschema
import pytest

from physplug.formats import load, native, shipped_scenes
from physplug.formats.native import schema
from physplug.model.errors import FileError, InvalidValueError
from physplug.model.joints import Motor
from physplug.model.materials import MaterialDef

SAMPLES = Path(__file__).with_name("samples")
BALL = {"shapes": [{"type": "circle", "radius": 0.5}]}
CUBE = {"shapes": [{"type": "box", "size": [1, 1, 1]}]}


def positions(scene):
    return [pytest.approx(tuple(actor.position), abs=1e-12) for actor in scene.actors]


def ends(scene):
    return [(entry.first, entry.second) for entry in scene.joints]


def test_toml_and_json_say_the_same():
    scene = load(SAMPLES / "cart.toml")
    assert scene == load(SAMPLES / "cart.json")
    assert ends(scene) == [(1, 2), (1, 3)]
    assert scene.joints[0].joint.motor == Motor(-math.pi / 2)
    assert scene.actors[3].shapes[0].material == MaterialDef(density=0.75, name="wood")
    assert scene.affectors[0].zone == 0


def test_a_list_of_repeats_is_a_grid(read):
    repeat = [{"count": 2, "offset": [0, 1]}, {"count": 2, "offset": [3, 0]}]
    scene = read({"actors": [BALL | {"position": [1, 1], "repeat": repeat}]})
    assert positions(scene) == [(1, 1), (4, 1), (1, 2), (4, 2)]


def test_a_turning_repeat_of_a_group_is_a_ring(read):
    spoke = BALL | {"position": [2, 0], "velocity": [0, 1]}
    ring = {"position": [0, 5], "repeat": {"count": 4, "rotation": "90deg"}, "actors": [spoke]}
    scene = read({"actors": [ring]})
    assert positions(scene) == [(2, 5), (0, 7), (-2, 5), (0, 3)]
    assert scene.actors[1].velocity == pytest.approx((-1, 0))


def test_groups_and_repeats_work_in_3d(read):
    quarter_turn = {"axis": [0, 1, 0], "angle": "90deg"}
    group = {
        "position": [0, 1, 0],
        "scale": 2,
        "repeat": {"count": 3, "offset": [0, 1, 0], "rotation": quarter_turn},
        "actors": [CUBE | {"position": [1, 0, 0], "mass": 1}],
    }
    scene = read({"gravity": [0, -9.81, 0], "actors": [group]})
    assert positions(scene) == [(2, 1, 0), (0, 2, -2), (-2, 3, 0)]
    assert scene.actors[2].rotation == pytest.approx((0, 1, 0, 0))
    assert (scene.actors[0].shapes[0].geometry.size, scene.actors[0].mass) == ((2, 2, 2), 8)


def test_3d_joints_find_their_actors_and_turn_with_their_group(read):
    cubes = CUBE | {"repeat": {"count": 2, "offset": [1, 0, 0]}}
    group = {
        "rotation": {"axis": [0, 1, 0], "angle": "90deg"},
        "actors": [cubes],
        "joints": [{"type": "universal", "anchor": [0.5, 0, 0]}],
    }
    (entry,) = read({"gravity": [0, -9.81, 0], "actors": [group]}).joints
    assert (entry.first, entry.second) == (0, 1)
    found = (*entry.joint.anchor, *entry.joint.axis, *entry.joint.second_axis)
    assert found == pytest.approx((0, 0, -0.5, 0, 0, -1, 1, 0, 0))


def test_3d_shapes_are_scaled_once_and_written_exactly(read):
    corners = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]
    shapes = [
        {"type": "sphere", "radius": 1},
        {"type": "cylinder", "radius": 1, "height": 3},
        {"type": "hull", "vertices": corners},
        {"type": "plane", "normal": [0, 0, 1]},
        {"type": "mesh", "vertices": corners, "triangles": [[0, 1, 2]]},
    ]
    group = {"scale": 2, "actors": [{"kind": "static", "shapes": shapes}]}
    scene = read({"gravity": [0, 0, -1], "actors": [group]})
    sphere, cylinder, hull, _, mesh = (shape.geometry for shape in scene.actors[0].shapes)
    assert (sphere.radius, cylinder.height, hull.vertices[1]) == (2, 6, (2, 0, 0))
    assert mesh.vertices[1] * mesh.scale == (2, 0, 0)
    assert read(native.to_data(scene)) == scene


def test_defaults_yield_to_what_is_nearer(read):
    inner = {"defaults": {"bullet": False}, "actors": [BALL, BALL | {"material": {"density": 3}}]}
    defaults = {"bullet": True, "kind": "movable", "material": {"density": 2}}
    scene = read({"defaults": defaults, "actors": [BALL, inner]})
    found = [(a.kind, a.bullet, a.shapes[0].material.density) for a in scene.actors]
    assert found == [("movable", True, 2), ("movable", False, 2), ("movable", False, 3)]


@pytest.mark.parametrize("joined", [{"first": -2, "second": -1}, {}])
def test_links_of_a_chain_join_by_counting_back_or_at_the_anchor(read, joined):
    link = {
        "position": [1, 0],
        "repeat": {"count": 3, "offset": [1, 0]},
        "actors": [BALL],
        "joints": [{"type": "revolute", "anchor": [-0.5, 0], **joined}],
    }
    scene = read({"actors": [BALL, link]})
    assert ends(scene) == [(0, 1), (1, 2), (2, 3)]
    assert scene.joints[2].joint.anchor == (2.5, 0)


def test_a_turned_group_turns_the_default_axis_and_what_is_fixed_to_the_world(read):
    slider = {"type": "prismatic", "second": -1, "local_anchors": [[1, 0], [0, 0]]}
    group = {"position": [5, 0], "rotation": 1.0, "actors": [BALL]}
    (entry,) = read({"actors": [group | {"joints": [slider | {"reference_angle": 0}]}]}).joints
    assert entry.joint.axis == pytest.approx((math.cos(1), math.sin(1)))
    assert entry.joint.local_anchors[0] == pytest.approx((5 + math.cos(1), math.sin(1)))
    assert entry.joint.reference_angle == 1


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"gravty": [0, 1]}, "unknown key 'gravty'. Did you mean 'gravity'?"),
        (
            {"actors": [{"postion": [0, 1]}]},
            "actors[0]: unknown key 'postion'. Did you mean 'position'?",
        ),
        (
            {"actors": [{"shapes": [{"type": "circle", "radius": 1, "sensr": True}]}]},
            "actors[0].shapes[0]: unknown key 'sensr'. Did you mean 'sensor'?",
        ),
        (
            {"actors": [BALL], "joints": [{"type": "wheel", "second": 0, "motor": {"sped": 1}}]},
            "joints[0].motor: unknown key 'sped'. Did you mean 'speed'?",
        ),
        ({"actors": [{"shapes": [{"type": "cirle"}]}]}, "Did you mean 'circle'?"),
        ({"actors": [{"shapes": [{"type": "circle"}]}]}, "shapes[0]: the key 'radius' is missing."),
        ({"actors": [{"kind": "statik"}]}, "actors[0].kind: expected static, movable or dynamic"),
        ({"actors": [{"mass": "heavy"}]}, "actors[0].mass: expected a number, not 'heavy'."),
        ({"actors": [{"mass": -1}]}, "actors[0]: ActorDef: mass must be more than 0"),
        ({"actors": [BALL | {"material": "oak"}]}, "no material is named 'oak'"),
        ({"actors": [{"position": [1, 2, 3]}]}, "actors[0].position: it does not fit a 2D scene"),
        ({"gravity": [0, 0, 1], "actors": [BALL]}, "shapes[0].type: it does not fit a 3D scene"),
        ({"actors": [{"style": {"fill": "gren"}}]}, "Did you mean 'green'?"),
        ({"joints": [{"type": "rope", "second": "bob"}]}, "joints[0]: no actor is named 'bob'."),
        ({"joints": [{"type": "rope", "second": 3}]}, "there is no actor 3, as the scene has 0"),
        ({"joints": [{"type": "weld", "anchor": [1, 2]}]}, "no actor lies at the anchor (1, 2)"),
        ({"physplug": 3}, "physplug: the format's version is 3, and this physplug reads up to 2."),
    ],
)
def test_a_fault_is_named_with_its_place(refusal, data, message):
    assert message in refusal({"physplug": 1} | data)


def test_data_that_is_no_scene_is_an_error_of_ours():
    with pytest.raises(InvalidValueError, match="expected a table"):
        native.from_data([])


def test_dimensions_are_checked():
    assert load(SAMPLES / "cart.toml", dimensions=2).folder == str(SAMPLES)
    with pytest.raises(FileError, match="the scene is 2D, not 3D"):
        load(SAMPLES / "cart.toml", dimensions=3)


def test_shipped_scenes_load_by_name():
    assert shipped_scenes()
    for name, file in shipped_scenes().items():
        assert load(name) == load(file)


def test_the_shipped_schema_is_that_of_the_model():
    shipped = json.loads(schema.SCHEMA_FILE.read_text())
    assert shipped == schema.schema(), "Run: python -m physplug.formats.native.schema"


def test_the_schema_takes_written_scenes_and_no_misspelt_one():
    validator = jsonschema.Draft202012Validator(schema.schema())
    validator.check_schema(validator.schema)
    for file in (SAMPLES / "cart.toml", *shipped_scenes().values()):
        if file.suffix == ".toml":
            validator.validate(tomllib.loads(file.read_text(encoding="utf-8")))
    validator.validate(native.to_data(load(SAMPLES / "cart.physix")))
    assert not validator.is_valid({"actors": [{"shapes": [{"type": "circle", "radios": 1}]}]})
