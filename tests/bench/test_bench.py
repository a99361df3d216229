"""The benchmark scenes, the measures of quality, and `physplug bench`."""

import json
import math

import numpy as np
import pytest

import physplug as pp
from physplug.bench import quality, scenes
from physplug.bench.quality import Poses
from physplug.bench.race import BENCHMARKS, Benchmark, race
from physplug.bench.report import as_text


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
    text = as_text({"pyramid": results})
    assert "sag 25.00 cm" in text
    assert "blew up by step 50" in text


def test_a_race_stops_timing_a_wreck():
    scene = scenes.large_pyramid(2)
    runner = Sinking(scene)
    results = race(Benchmark(None, 60, (quality.sag,), ruin=0.2), scene, {"soft": runner})
    assert runner.steps == 25
    assert "stopped at step 25" in as_text({"pyramid": results})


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
