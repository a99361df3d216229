import itertools
import statistics

import numpy as np
import pytest

import physplug as pp
from physplug.sweep import LogUniform, Uniform, sweep
from physplug.sweep.grid import parsed_parameters, points_of
from physplug.sweep.settings import Settings


def applied(scene, name, value):
    return Settings(scene, [name]).applied({name: value})


def test_each_sample_meets_every_combination():
    points = points_of({"a": np.arange(2), "b": Uniform(0, 1), "c": ["x", "y"]}, 3, seed=0)
    assert [(point["a"], point["c"]) for point in points] == 3 * [
        (a, c) for a in (0, 1) for c in "xy"
    ]
    assert len({point["b"] for point in points}) == 3


def test_samples_follow_their_seed_and_their_distribution():
    parameters = {"even": Uniform(2, 4), "log": LogUniform(0.01, 100)}
    points = points_of(parameters, 4000, seed=1)
    assert points[:5] == points_of(parameters, 5, seed=1) != points_of(parameters, 5, seed=2)
    even, log = ([point[name] for point in points] for name in parameters)
    assert np.quantile(even, [0, 0.25, 1]) == pytest.approx([2, 2.5, 4], abs=0.05)
    assert np.quantile(np.log10(log), [0, 0.25, 1]) == pytest.approx([-2, -1, 2], abs=0.1)
    assert abs(statistics.correlation(even, log)) < 0.05


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1, 2.5,1/4", [1, 2.5, 0.25]),
        ("0.1:0.4:4", [0.1, 0.2, 0.3, 0.4]),
        ("2:8:3", [2, 5, 8]),
        ("true,False", [True, False]),
        ("[0,1],[2,3]", [[0, 1], [2, 3]]),
        ("uniform(0, 2)", Uniform(0, 2)),
        ("log(1e-3,1)", LogUniform(0.001, 1)),
    ],
)
def test_values_from_the_command_line(text, values):
    assert repr(parsed_parameters([f"a={text}"])) == repr({"a": values})


@pytest.mark.parametrize(
    "text", ["a", "=1", "a=", "a=x", "a=1:2", "a=1/0", "a=log(0,1)", "a=0:1:0"]
)
def test_bad_values_from_the_command_line(text):
    with pytest.raises(pp.InvalidValueError, match=text[:2]):
        parsed_parameters([text])


def test_names_reach_each_part_of_a_scene(slide):
    def frictions(scene):
        return [actor.shapes[0].material.friction for actor in scene.actors]

    assert frictions(applied(slide, "ice.friction", 0.1)) == [0.1, 0.1, 0.5]
    assert frictions(applied(slide, "box.friction", 0.1)) == [0.5, 0.1, 0.5]
    assert applied(slide, "gravity.x", 3).gravity == (3, -10)
    assert applied(slide, "time_step", 0.01).time_step == 0.01
    assert applied(slide, "actors.box.position.x", 7).actors[1].position == (7, 0.25)
    assert applied(slide, "actor[2].velocity.y", 7).actors[2].velocity == (0, 7)
    assert applied(slide, "box.size.y", 2).actors[1].shapes[0].geometry.size == (1, 2)
    assert applied(slide, "axle.motor.speed", 3).joints[0].joint.motor.speed == 3
    assert applied(slide, "axle.limits.high", 1).joints[0].joint.limits == (-9, 1)


def test_a_repeated_name_sets_all_and_an_index_one():
    scene = pp.Scene(actors=[pp.ActorDef(name="a.b"), pp.ActorDef(name="a.b")])
    assert [actor.mass for actor in applied(scene, "a.b.mass", 2).actors] == [2, 2]
    assert [actor.mass for actor in applied(scene, "a.b[1].mass", 2).actors] == [None, 2]


@pytest.mark.parametrize(
    ("parameters", "options", "complaint"),
    [
        ({"ise.friction": [1]}, {}, "Did you mean 'ice'"),
        ({"ice.fricton": [1]}, {}, "Did you mean 'friction'"),
        ({"box.postion.x": [1]}, {}, "Did you mean 'position'"),
        ({"box.position.z": [1]}, {}, "has no z"),
        ({"axle.spring.frequency": [1]}, {}, "spring is not set"),
        ({"ice.friction": [1, -1]}, {}, "ice.friction=-1"),
        ({"ice.friction": Uniform(-1, 1)}, {"samples": 500}, "ice.friction=-0.9"),
        ({"ice.friction": Uniform(0, 1)}, {}, "how many samples"),
        ({"ice.friction": [1]}, {"samples": 3}, "parameter to draw"),
        ({"ice.friction": []}, {}, "no values"),
        ({"ice.friction": 0.5}, {}, "needs a list"),
        ({"ice.friction": [float("nan")]}, {}, "ice.friction"),
        ({"status": [1]}, {}, "a column"),
        ({}, {"measures": "bux.speed"}, "Did you mean 'box'"),
        ({}, {"output": "table.xls"}, ".csv or .parquet"),
        ({}, {"workers": 0}, "workers"),
        ({name: range(1000) for name in "abc"}, {}, "beyond the limit of 1,000,000"),
    ],
)
def test_a_bad_sweep_is_refused(slide, parameters, options, complaint):
    with pytest.raises(pp.PhysplugError, match=complaint):
        sweep(slide, parameters, **options)


@pytest.mark.parametrize(
    ("parameter", "mass", "inertia"),
    [("crate.density", 20, 20 * 5 / 12), ("crate.mass", 10, 10 * 5 / 12)],
)
@pytest.mark.parametrize("fixed", [False, True])
def test_the_masses_of_a_rube_export_follow(tmp_path, parameter, mass, inertia, fixed):
    shapes = [pp.ShapeDef(pp.Box((1, 2), offset=(3, 1)))]
    crate = pp.ActorDef(name="crate", shapes=shapes, fixed_rotation=fixed)
    pp.save(pp.Scene(actors=[crate]), tmp_path / "a.json", format="rube")
    scene = Settings(pp.load(tmp_path / "a.json"), [parameter]).applied({parameter: 10})
    actor = pp.system("builtin").create_world(scene).actor("crate")
    assert actor.mass == pytest.approx(mass)
    assert fixed or actor.inertia == pytest.approx(inertia)


@pytest.mark.parametrize(
    "parameter", ["heavy.density", "floor.density", "floor.mass", "spare.friction"]
)
def test_a_parameter_that_would_change_nothing_is_refused(parameter):
    shapes = [pp.ShapeDef(pp.Circle(1))]
    actors = [
        pp.ActorDef(name="heavy", shapes=shapes, mass=5),
        pp.ActorDef(name="floor", shapes=shapes, kind="static"),
    ]
    with pytest.raises(pp.InvalidValueError, match="would change nothing"):
        Settings(pp.Scene(actors=actors, materials=[pp.MaterialDef(name="spare")]), [parameter])


def test_too_many_runs_are_refused_before_a_value_is_looked_at():
    endless = itertools.count()
    with pytest.raises(pp.InvalidValueError, match="beyond the limit"):
        points_of({"a": [object()] * 1000, "b": endless}, None, 0, backends=2)
    assert next(endless) == 501
