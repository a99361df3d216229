import json

import pytest

from physplug.checking import check
from physplug.checking.pitfalls import pitfalls
from physplug.formats.native import from_data


def box(x, y=0, size=1, **more):
    return {"position": [x, y], "shapes": [{"type": "box", "size": [size, size]}], **more}


def ball(x, y=0, **more):
    return {"position": [x, y], "shapes": [{"type": "circle", "radius": 0.5}], **more}


def joined(kind, actors=None, **fields):
    joint = {"type": kind, "first": 0, "second": 1, **fields}
    return {"actors": actors or [box(0), box(2)], "joints": [joint]}


ON_A_PLANE = {
    "gravity": [0, -10, 0],
    "actors": [
        {"kind": "static", "shapes": [{"type": "plane"}]},
        {"position": [7, 0.2, 0], "shapes": [{"type": "sphere", "radius": 0.5}]},
    ],
}
ORIGINS = {"local_anchors": [[0, 0], [0, 0]]}


@pytest.mark.parametrize(
    ("data", "warning"),
    [
        ({"actors": [box(0, size=32)]}, "the sizes look like pixels"),
        ({"gravity": [0, 900]}, "the units look like pixels"),
        ({"actors": [box(0), box(0.6, name="b")]}, "actor 0 and actor 1 ('b') overlap by 0.4 m"),
        ({"actors": [ball(0), box(0, -4.9, 10, kind="static")]}, "overlap by 0.6 m"),
        ({"actors": [box(0), box(2, mass=5000)]}, "actor 1 is 5,000 times as heavy as actor 0"),
        (joined("rope", [box(0), box(2, mass=200)]), "200 times as heavy"),
        (joined("revolute", **ORIGINS), "revolute joint 0 is stretched by 2 m"),
        (joined("distance", length=1.5), "stretched by 0.5 m"),
        (joined("rope", length=1), "stretched by 1 m"),
        (joined("prismatic", limits=[0, 0.5], **ORIGINS), "stretched by 1.5 m"),
        (joined("wheel", **ORIGINS), "stretched by 2 m"),
        ({"bounds": [[0, 0], [1, 1]], "actors": [box(5)]}, "starts outside the bounds"),
        (ON_A_PLANE, "overlap by 0.3 m"),
        ({"images": [{"file": "gone.png"}]}, "no such image file: 'gone.png'"),
        ({"actors": [box(0, rotation=45)]}, 'looks like degrees. Write it as "45deg"'),
        (joined("revolute", limits=[-30, 30]), 'Write it as "-30deg"'),
        (
            {**ON_A_PLANE, "gravity": [0, 0, -10], "actors": ON_A_PLANE["actors"][:1]},
            "normal = [0, 0, 1]",
        ),
        ({"actors": [box(0, name="floor"), box(0, 2)]}, 'Give it kind = "static"'),
        (
            {"actors": [box(0, name="ball", triggers=[{"action": "destroy", "other": "bal"}])]},
            "Did you mean 'ball'",
        ),
        ({"backend_options": {"bultin": {}}}, "no backend. Did you mean 'builtin'"),
    ],
)
def test_what_usually_goes_wrong_is_warned_of(data, warning):
    (found,) = pitfalls(from_data(data))
    assert warning in found


@pytest.mark.parametrize(
    "data",
    [
        {"actors": [box(0, size=32)], "units_per_meter": 32, "gravity": [0, 314]},
        {"actors": [box(0), box(1), box(0, -50.5, 100, kind="static")]},
        {"actors": [ball(0), ball(0.72, 0.72)]},
        {"actors": [box(0), box(0, sensor=True), box(0, filter={"mask": 0})]},
        {"actors": [box(0, kind="static"), box(0, kind="movable"), box(0, enabled=False)]},
        joined("revolute", [box(0), box(0.1)]),
        joined("distance", length=1, spring={"frequency": 2}),
        joined("rope", length=3),
        joined("prismatic", **ORIGINS),
    ],
)
def test_a_sound_scene_has_no_warning(data):
    assert pitfalls(from_data(data)) == []


def test_many_of_a_kind_are_summed_up():
    found = pitfalls(from_data({"actors": [box(0, repeat={"count": 5})]}))
    assert len(found) == 5
    assert found[-1].endswith("There are at least 5 more like it.")


@pytest.mark.parametrize(
    ("actor", "advice"),
    [
        (box(0, friction=0.9), "material = { friction = ... }"),
        (box(0, static=True), 'kind = "static"'),
        (box(0, gravity=[0, -1]), "above the first [table]"),
        ({"type": "circle"}, "It goes in a shape"),
        ({"shapes": [{"type": "circle", "radius": 1, "position": [0, 1]}]}, "that is offset"),
        ({"shapes": [{"type": "circle", "radius": 1, "mass": 1}]}, "It goes in the actor"),
        ({"shapes": [{"type": "box", "width": 1}]}, "size = [width, height]"),
    ],
)
def test_a_key_in_the_wrong_place_is_shown_its_own(tmp_path, actor, advice):
    (tmp_path / "scene").write_text(json.dumps({"actors": [actor]}))
    assert advice in check(tmp_path / "scene").error


def test_a_backend_cannot_run_a_scene_with_an_option_that_it_lacks(tmp_path):
    (tmp_path / "scene").write_text("physplug = 1\nbackend_options = { builtin = { erpp = 1 } }")
    (reason,) = check(tmp_path / "scene").backends["builtin"]
    assert "no option 'erpp'" in reason
