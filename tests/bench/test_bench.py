"""The benchmark scenes, the measures of quality, and `physplug bench`."""

import json
import math

import numpy as np
import pytest

import physplug as pp
from physplug.bench import quality, scenes
from physplug.bench.contest import Entry, match_quality
from physplug.bench.cues import Drop, Steer
from physplug.bench.depth import depth
from physplug.bench.quality import Poses
from physplug.bench.race import BENCHMARKS, Benchmark, Result, race
from physplug.bench.report import as_text
from physplug.bench.runner import WorldRunner


def poses_of(scene):
    actors = scene.actors
    return Poses(np.array([a.position for a in actors], float), np.zeros(len(actors)))


@pytest.mark.parametrize(
    ("name", "dynamic", "joints"),
    [
        ("large_pyramid", 5050, 0),
        ("many_pyramids", 22_000, 0),
        ("joint_grid", 100 * 100 - 7, 19_800),
        ("tumbler", 45 * 45 + 1, 1),
        ("smash", 120 * 80 + 1, 0),
        ("compounds", 20 * 150, 0),
        ("junkyard", 200 * 40, 0),
        ("rain", 5 * 40 * 5 * 11, 5 * 40 * 5 * 10),
        ("washer", 90 * 90, 0),
    ],
)
def test_scenes_are_the_size_of_box2ds_and_start_flawless(name, dynamic, joints):
    scene = BENCHMARKS[name].build()
    assert sum(actor.kind == "dynamic" for actor in scene.actors) == dynamic
    assert len(scene.joints) == joints
    for measure in BENCHMARKS[name].measures:
        assert measure(scene, poses_of(scene)) == pytest.approx(0, abs=1e-9)


def test_sag_is_the_deepest_drop():
    scene = scenes.large_pyramid(3)
    poses = poses_of(scene)
    poses.positions[[2, 4], 1] += (-0.25, 3)
    assert quality.sag(scene, poses) == pytest.approx(0.25)


def test_joint_gap_follows_turned_anchors():
    scene = scenes.joint_grid(3)
    poses = poses_of(scene)
    poses.rotations[4] = math.pi / 2
    assert quality.joint_gap(scene, poses) == pytest.approx(math.hypot(0.5, 0.5))


def test_overlap_is_a_corners_depth_and_escape_turns_with_the_tumbler():
    scene = scenes.tumbler(2)
    poses = poses_of(scene)
    poses.positions[1:] = (0, 0), (9, 9), (0.25, 0), (12, 0)
    poses.rotations[3] = math.pi / 4
    assert quality.overlap(scene, poses) == pytest.approx(0.125 * math.sqrt(2) - 0.125)
    poses.positions[2] = 9, -9.5
    poses.positions[1] = 9.5, 9
    assert quality.escaped(scene, poses) == 1
    poses.rotations[0] = math.pi / 4
    assert quality.escaped(scene, poses) == 2


@pytest.mark.parametrize(
    ("geometry", "place", "turn", "expected"),
    [
        (pp.Circle(0.5), (0.9, 0), 0, 0.1),
        (pp.Circle(0.5), (0.8, 0.8), 0, 0.5 - 0.3 * math.sqrt(2)),
        (pp.Circle(0.5), (0.9, 0.9), 0, 0),
        (pp.Capsule(0.25, 1), (0.95, 0), math.pi / 2, 0.05),
        (pp.Box((1, 1)), (0, 1.2), math.pi / 4, math.sqrt(0.5) - 0.7),
    ],
)
def test_depth_is_that_of_a_corner_or_a_round_end(geometry, place, turn, expected):
    actors = [pp.ActorDef(shapes=[pp.ShapeDef(each)]) for each in (pp.Box((1, 1)), geometry)]
    poses = Poses(np.array([(0, 0), place], float), np.array([0, turn], float))
    assert depth(pp.Scene(actors=actors), poses) == pytest.approx(expected)


def test_cues_steer_and_drop_at_their_steps():
    ball = [pp.ShapeDef(pp.Circle(0.1))]
    actors = [pp.ActorDef(kind="movable"), pp.ActorDef(shapes=ball, position=(9, 0), enabled=False)]
    scene = pp.Scene(gravity=(0, -10), actors=actors)
    cues = {10: Drop(range(1, 2)), 30: Drop(range(1, 2)), 48: Steer(0, (5, 0))}
    runner = WorldRunner(scene, "builtin")
    race(Benchmark(None, 60, (), cue=cues.get), scene, {"builtin": runner})
    assert runner.poses().positions == pytest.approx(np.array([(1, 0), (9, -1.25)]), abs=0.02)


def test_equal_quality_is_sought_by_halving_and_doubling_the_sub_steps():
    sags = {"first": 1, "same": 1, "soft": 4, "limp": 100, "stiff": 0.01}

    def run(substeps):
        return {
            name: Result(count, 25, count / 4, quality={"sag": sags[name] / count**2})
            for name, count in substeps.items()
        }

    text = as_text({"pile": match_quality(run, list(sags), 4)})
    assert [line.split(" cm")[1].strip() for line in text.splitlines()[1:]] == [
        "",
        "1.00× at 4 sub-steps",
        "2.00× at 8 sub-steps",
        "not at 16 sub-steps",
        "0.25× at 1 sub-step",
    ]


def text_of(results):
    return as_text({"pyramid": {name: Entry(each, 4, None) for name, each in results.items()}})


class Sinking:
    """Sinks a centimetre a step until step 25, and then comes back up or blows up."""

    def __init__(self, scene, blows_up=False):
        self.scene, self.blows_up, self.steps = scene, blows_up, 0

    def run(self, steps):
        self.steps += steps
        if self.blows_up and self.steps > 25:
            raise pp.SimulationError("no longer finite")

    def poses(self):
        poses = poses_of(self.scene)
        poses.positions[:, 1] -= 0.01 * (25 - abs(self.steps - 25))
        return poses


def test_a_race_keeps_the_worst_quality_and_outlasts_a_blow_up():
    scene = scenes.large_pyramid(2)
    runners = {"sound": Sinking(scene), "wild": Sinking(scene, blows_up=True)}
    results = race(Benchmark(None, 60, (quality.sag,)), scene, runners)
    assert runners["sound"].steps == 60
    text = text_of(results)
    assert "sag 25.00 cm" in text
    assert "blew up by step 50" in text


def test_a_race_stops_timing_a_wreck():
    scene = scenes.large_pyramid(2)
    runner = Sinking(scene)
    results = race(Benchmark(None, 60, (quality.sag,), ruin=0.2), scene, {"soft": runner})
    assert runner.steps == 25
    assert "stopped at step 25" in text_of(results)


def test_a_runner_that_is_cut_short_is_compared_over_its_own_steps():
    scene = scenes.large_pyramid(2)
    quick, slow = Sinking(scene), Sinking(scene)
    results = race(
        Benchmark(None, 100, ()),
        scene,
        {"quick": quick, "slow": slow},
        clock=lambda: quick.steps**2 + 3 * slow.steps**2,
        most_seconds=2000,
    )
    assert (results["quick"].steps, results["slow"].steps) == (100, 50)
    assert results["slow"].relative_time == pytest.approx(3)


def test_the_command_times_each_backend_and_shows_its_quality(physplug_command):
    done = physplug_command(
        "bench", "mixed", "tumbler", "--backends=builtin", "--steps=3", "--json"
    )
    assert done.returncode == 0, done.stderr
    results = json.loads(done.stdout)
    assert list(results) == ["mixed", "tumbler"]
    tumbler = results["tumbler"]["builtin"]
    assert tumbler["milliseconds_a_step"] > 0
    assert tumbler["quality"] == {"overlap": 0, "escaped": 0}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["tumblr"], "tumbler"), (["--steps=0"], "--steps"), (["--backends=bultin"], "builtin")],
)
def test_the_command_refuses_bad_input(physplug_command, arguments, message):
    done = physplug_command("bench", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
