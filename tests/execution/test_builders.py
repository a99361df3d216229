import math
import random
import subprocess
import sys
import threading

import pytest

import physplug as pp
from physplug.compare import compare


def dropped_ball(system, height=5.2):
    world = system.create_world(gravity=(0, -10))
    world.create_static_actor(pp.Box(size=(20, 1)), position=(0, -0.5), name="floor")
    world.create_dynamic_actor(pp.Circle(radius=0.2), position=(0, height), name="ball")
    return world


def test_measures_by_text_and_by_closure():
    scale = 2
    measures = {
        "landing": "first_contact(ball, floor)",
        "fastest": "max(ball.speed)",
        "highest": "max(ball.position.y)",
        "doubled": lambda world: scale * world.actor("ball").position.y,
        "never": lambda world: None,
    }
    result = compare(lambda system: dropped_ball(system), "builtin", seconds=2, measures=measures)
    values = {reading.name: reading.values["builtin"] for reading in result.readings}
    one_step = 1.01 / 60
    assert values["landing"] == pytest.approx(1, abs=one_step)
    assert values["fastest"] == pytest.approx(10, abs=10 * one_step)
    assert values["highest"] == pytest.approx(5.2)
    assert values["doubled"] == pytest.approx(0.4, abs=0.01)
    assert math.isnan(values["never"])
    assert result.to_data()["readings"][-1]["values"] == {"builtin": None}


def test_a_function_may_drive_the_world_and_return_measures(planted):
    def push_until_it_stops(system):
        world = dropped_ball(system)
        box = world.create_dynamic_actor(pp.Box(size=(1, 1)), position=(2, 0.5), name="box")
        for _ in range(30):
            box.add_force((15, 0))
            world.step()
        print("this must not reach the pipe")
        while box.velocity.x > 0.01:
            world.step()
        return {"stop": world.time}

    result = compare(push_until_it_stops, "builtin,sticky,faithful")
    stop = result.reading("stop")
    assert stop.values["builtin"] == pytest.approx(15 * 0.5 / 5, abs=0.02)
    assert stop.values["sticky"] == pytest.approx(15 * 0.5 / 6, abs=0.02)
    assert stop.odd_backend == result.reading("seconds run").odd_backend == "sticky"
    assert result.actor("ball").verdict == "agree"
    relaxed = compare(push_until_it_stops, "builtin,sticky", tolerances={"stop": 1})
    assert relaxed.reading("stop").verdict == "agree"


def test_actors_that_come_and_go_are_matched_by_name(planted):
    def rain(system):
        world = dropped_ball(system, height=0.2)

        def each_step(world):
            if world.steps == 5 and system.name == "sticky":
                world.actor("ball").destroy()
                world.create_dynamic_actor(pp.Circle(radius=0.1), position=(-5, 0.1), name="extra")
            if world.steps % 20 == 10:
                position = random.uniform(1, 9), 50
                world.create_dynamic_actor(pp.Circle(radius=0.1), position=position, name="drop")

        world.before_step(each_step)
        return world

    result = compare(rain, "builtin,sticky,faithful", seconds=1)
    assert {actor.name: actor.odd_backend for actor in result.actors} == {
        "ball": "sticky",
        "extra": "sticky",
        **{f"drop[{index}]": None for index in range(3)},
    }


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "sizes.py").write_text("RADIUS = 0.5\n")
    (tmp_path / "script.py").write_text(
        "import physplug as pp, sizes\n"
        "from physplug.compare import compare\n"
        "print('started')\n"
        "def build(system):\n"
        "    system.create_world().create_dynamic_actor(pp.Circle(radius=sizes.RADIUS))\n"
        "print(compare(build, 'builtin', seconds=0.1).verdict)\n"
    )
    for way in (["script.py"], ["-c", "import script"]):
        done = subprocess.run([sys.executable, *way], cwd=tmp_path, capture_output=True, text=True)
        assert done.stdout.split() == ["started", "agree"], done.stderr


def test_a_mistake_in_the_function_is_raised_as_itself():
    with pytest.raises(ZeroDivisionError) as raised:
        compare(lambda system: 1 / 0, "builtin")
    assert "test_builders.py" in raised.value.__notes__[0]


def test_when_no_backend_can_run_it_the_reasons_are_raised(planted, stage):
    with pytest.raises(pp.UnsupportedFeatureError, match=r"(?s)jointless.*revolute.*absent"):
        compare(stage.scene("pendulum"), "jointless,absent")


LOCK = threading.Lock()


@pytest.mark.parametrize(
    ("subject", "options", "complaint"),
    [
        (dropped_ball, {"backends": "bultin"}, "Did you mean 'builtin'"),
        (dropped_ball, {"backends": []}, "at least one"),
        (dropped_ball, {"seconds": -1}, "seconds"),
        (dropped_ball, {"tolerance": 0}, "tolerance"),
        (dropped_ball, {"measures": ["ball.positon"]}, "Did you mean 'position'"),
        (dropped_ball, {"measures": ["bal.position"]}, "Did you mean 'ball'"),
        (dropped_ball, {"measures": ["first_contact(flor)"]}, "Did you mean 'floor'"),
        (dropped_ball, {"measures": ["ball.position.z"]}, "has no z"),
        (dropped_ball, {"measures": [len]}, "needs a name"),
        (dropped_ball, {"tolerances": {"x": 1}}, "no reading 'x'"),
        (lambda: None, {}, r"must take \(system\)"),
        (lambda system: pp.system("builtin").create_world(), {}, "the system that it is given"),
        (lambda system: LOCK, {}, "cannot be sent"),
        (42, {}, "Expected a scene"),
    ],
)
def test_bad_input_is_named(subject, options, complaint):
    with pytest.raises(pp.PhysplugError, match=complaint):
        compare(subject, **{"backends": "builtin", "seconds": 0.05, **options})
