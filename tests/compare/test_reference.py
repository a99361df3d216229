"""Who is right. `lagging` has a numerical error, and `sticky` a difference of model."""

import math

import pytest

import physplug as pp
from physplug.compare import compare

AMPLE = 1000
"""A budget that never ends a ladder, so that no result depends on the machine's speed."""


def drop(system):
    world = system.create_world(gravity=(0, -10))
    world.create_dynamic_actor(pp.Circle(0.1), name="ball")
    return world


def test_a_numerical_error_is_measured_and_its_remedy_works(planted):
    options = {"seconds": 1, "budget": AMPLE}
    result = compare(drop, "builtin,lagging", measures=["ball.position.y"], **options)
    assert (result.verdict, result.right) == ("disagree", ["builtin"])
    height = result.reading("ball.position.y")
    assert abs(height.reference + 5) <= height.uncertainty < 0.02
    accuracy = result.engines["lagging"].accuracy
    assert (accuracy.cause, accuracy.quantity) == ("numerical", "ball")
    # A sixth of gravity is lost. The last tenth of a second does not count, and the step adds 1%.
    assert accuracy.error == pytest.approx(5 / 6, rel=0.25)
    assert accuracy.remedy.seconds == min(each.seconds for each in accuracy.attempts if each.within)
    assert f"; {accuracy.remedy.setting} brings it within" in str(result)
    cured = compare(drop, ["builtin", f"lagging:{accuracy.remedy.setting}"], **options)
    assert cured.verdict == "agree", cured
    data = result.to_data()
    assert data["engines"]["lagging"]["accuracy"]["remedy"]["setting"] == accuracy.remedy.setting
    assert data["reference"]["backends"] == ["builtin", "lagging"]


def test_ladders_that_do_not_meet_give_no_reference_and_a_third_engine_decides(planted, stage):
    scene = stage.scene("slider")
    two = compare(scene, "builtin,sticky", seconds=1.5, budget=AMPLE)
    assert (two.verdict, two.reference, two.right) == ("disagree", None, [])
    assert "builtin and sticky differ on slider: a difference of model" in str(two)

    three = compare(scene, "builtin,sticky,faithful", seconds=1.5, budget=AMPLE)
    assert three.reference.backends == ["builtin", "faithful"]
    accuracy = three.engines["sticky"].accuracy
    assert (accuracy.cause, accuracy.remedy) == ("model", None)
    assert accuracy.error == pytest.approx(5**2 / 9.81 * (1 - 1 / 1.2), abs=5 / 240)


def test_two_columns_of_one_backend_do_not_outvote_another(planted, stage):
    result = compare(stage.scene("slider"), "sticky,sticky:substeps=8,builtin", seconds=1.5)
    assert (result.verdict, result.reference) == ("disagree", None)


def test_one_engine_is_judged_against_its_own_limit(planted):
    result = compare(drop, "lagging", seconds=1, budget=AMPLE)
    assert (result.verdict, list(result.engines)) == ("disagree", ["lagging"])
    assert "judged against its own limit" in result.headline
    assert result.reference.own_limit
    assert result.engines["lagging"].accuracy.remedy
    assert "own limit" in result._repr_html_()
    assert compare(drop, "lagging:substeps=64", seconds=1, budget=AMPLE).verdict == "agree"
    assert compare(drop, "builtin", seconds=1, budget=0).verdict == "inconclusive"


def test_an_engine_is_compared_with_itself_at_other_settings(planted):
    columns = ["lagging", "lagging:substeps=32,iterations=4", "lagging:time_step=1/1920"]
    result = compare(drop, ",".join(columns), seconds=1, budget=AMPLE)
    assert (list(result.engines), result.odd_backend) == (columns, "lagging")
    assert sorted(result.right) == columns[1:]
    assert {len(each) for each in result.recordings.values()} == {61}


@pytest.mark.parametrize("way", ["loop", "hook", "force"])
def test_a_function_that_counts_steps_keeps_its_time_step(way):
    def push(system):
        world = system.create_world(gravity=(0, 0))
        ball = world.create_dynamic_actor(pp.Circle(0.1), mass=1, name="ball")
        if way == "hook":
            world.before_step(lambda world: world.steps < 30 and ball.add_impulse((0.1, 0)))
        for _ in range(30 * (way == "loop")):
            ball.add_impulse((0.1, 0))
            world.step()
        if way == "force":
            ball.add_force((180, 0))
        return world

    result = compare(push, "builtin", seconds=1, measures=["ball.speed"], budget=AMPLE)
    assert result.verdict == "agree", result
    assert result.reading("ball.speed").reference == pytest.approx(3, rel=1e-4)


def test_what_is_polled_once_a_step_is_uncertain_by_that_much():
    def timed_fall(system):
        world = drop(system)
        for _ in range(round(1 / world.time_step)):
            world.step()
            if world.actor("ball").position.y < -1:
                break
        return {"time": world.time}

    time = compare(timed_fall, "builtin", tolerances={"time": 0.1}, budget=AMPLE).reading("time")
    assert abs(time.reference - math.sqrt(0.2)) <= time.uncertainty


def test_runs_are_spent_only_where_they_can_change_the_answer(planted, stage):
    counts = []
    scene = stage.scene("pendulum")
    same = compare(scene, "builtin,faithful", seconds=1, progress=lambda *n: counts.append(n))
    assert [engine.runs for engine in same.engines.values()] == [2, 2]
    assert (same.reference, same.distributions, counts[-1]) == (None, (), (4, 4))
    asked = compare(scene, "builtin,faithful", seconds=1, reference=True, budget=AMPLE)
    assert sorted(asked.right) == ["builtin", "faithful"]


@pytest.mark.parametrize(
    ("column", "complaint"),
    [
        ("builtin:substep=8", "Did you mean 'substeps'"),
        ("builtin:substeps=0", "builtin:substeps=0: .*substeps"),
        ("builtin:substeps", "must be given as a number"),
        ("builtin:sleep=3", "true or false"),
        ("builtin,:substeps=2", "must start with a backend"),
        ("builtin:time_step=0.012345", "do not meet the scene's steps"),
    ],
)
def test_a_bad_setting_is_named(column, complaint):
    with pytest.raises(pp.InvalidValueError, match=complaint):
        compare(drop, column, seconds=0.1)
