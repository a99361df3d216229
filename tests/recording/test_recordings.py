import csv
import errno
import tempfile
import tracemalloc
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest

import physplug as pp
from physplug.compare import Recorder, compare, first_difference, load_recording, record


def eventful_world():
    """A ball that is destroyed at step 10, and a pendulum that is made at step 20."""
    world = pp.system("builtin").create_world(gravity=(0, -10))
    ball = world.create_dynamic_actor(pp.Circle(radius=0.2), velocity=(1, 0), name="=ball")
    world.create_static_actor(pp.Box(size=(1, 1)), position=(9, 9))

    def script(world):
        if world.steps == 10:
            ball.destroy()
        if world.steps == 20:
            bob = world.create_dynamic_actor(pp.Circle(radius=0.1), position=(5, 0), name="bob")
            world.create_joint(pp.Revolute(anchor=(4, 0)), bob, name="pivot")

    world.before_step(script)
    return world


def test_a_recording_follows_a_throw(world):
    world.create_dynamic_actor(pp.Circle(radius=0.2), velocity=(2, 0), name="ball")
    recording = record(world, seconds=1, every=25)
    assert recording.times * 60 == pytest.approx([0, 25, 50, 60])
    x, y = recording.positions[:, recording.column("ball")].T
    assert x == pytest.approx(2 * recording.times, abs=1e-4)
    assert y == pytest.approx(world.gravity.y / 2 * recording.times**2, abs=10 * world.time_step)


def test_actors_and_joints_keep_their_columns_as_they_come_and_go():
    recording = record(eventful_world(), steps=30)
    assert recording.names == ["=ball", "actor[1]", "bob"]
    assert recording.alive.sum(axis=0).tolist() == [11, 31, 10]
    assert recording.joints_alive.sum(axis=0).tolist() == [10]
    assert (np.isnan(recording.rotations) == ~recording.alive).all()
    scenes = [scene for _, scene in recording.replay()]
    assert [actor.name for actor in scenes[-1].actors] == [None, "bob"]
    assert [(joint.first, joint.second) for joint in scenes[-1].joints] == [(None, 1)]


def test_a_world_goes_on_from_any_frame_with_its_whole_turns():
    system = pp.system("builtin")
    world = system.create_world(gravity=(0, 0))
    wheel = world.create_dynamic_actor(pp.Circle(radius=1), angular_velocity=10)
    world.create_joint(pp.Revolute(), wheel, name="axle")
    resumed = system.create_world(record(world, seconds=2).scene_at(60))
    assert resumed.joint("axle").angle == pytest.approx(10, rel=0.01)


def test_a_recorder_writes_what_record_holds(tmp_path):
    world = eventful_world()
    with Recorder(world, tmp_path / "run.npz"):
        world.run(steps=30)
    world.run(steps=5)
    expected, loaded = record(eventful_world(), steps=30), load_recording(tmp_path / "run.npz")
    expected.save(tmp_path / "saved.npz")
    for recording in (loaded, load_recording(tmp_path / "saved.npz")):
        assert (recording.scene, recording.backend) == (expected.scene, "builtin")
        for array in ("times", "positions", "rotations", "velocities", "alive", "joints_alive"):
            np.testing.assert_array_equal(getattr(recording, array), getattr(expected, array))


def test_csv_has_a_row_for_each_living_actor_and_no_formula(tmp_path):
    record(eventful_world(), steps=30).save(tmp_path / "run.csv")
    with open(tmp_path / "run.csv", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert len(rows) == 11 + 31 + 10
    last = [row for row in rows if row["actor"] == "'=ball"][-1]
    assert float(last["x"]) == pytest.approx(float(last["time"])) == pytest.approx(10 / 60)


@pytest.mark.parametrize("suffix", ["npz", "csv"])
def test_memory_does_not_grow_with_the_run(tmp_path, suffix):
    def peak(steps):
        world = pp.system("builtin").create_world()
        world.create_dynamic_actors(pp.Circle(radius=0.1), positions=[(x, 0) for x in range(50)])
        tracemalloc.start()
        try:
            with Recorder(world, tmp_path / f"run.{suffix}"):
                world.run(steps=steps)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    held_in_memory = 400 * 50 * 6 * 8
    assert peak(420) - peak(20) < held_in_memory / 4


@pytest.mark.parametrize("ending", [ConnectionError, KeyboardInterrupt, SystemExit])
def test_a_run_that_fails_keeps_its_frames_and_the_older_file(tmp_path, ending):
    for steps, name in enumerate(["run.npz", "run.partial.npz", "run.partial2.npz"], 1):
        world = eventful_world()
        with pytest.raises(ending) as caught, Recorder(world, tmp_path / "run.npz"):
            world.run(steps=steps)
            raise ending
        assert caught.value.__notes__ == [
            f"The {steps + 1} frames so far are in {tmp_path / name}."
        ]
    kept = {path.name: len(load_recording(path)) for path in tmp_path.iterdir()}
    assert kept == {"run.npz": 2, "run.partial.npz": 3, "run.partial2.npz": 4}


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_frames_outlive_a_failure_while_the_file_is_written(tmp_path, failure):
    world = eventful_world()
    with (
        mock.patch("os.fsync", side_effect=[failure, None]),
        pytest.raises((KeyboardInterrupt, pp.FileError)),
        Recorder(world, tmp_path / "run.npz"),
    ):
        world.run(steps=30)
    assert len(load_recording(tmp_path / "run.npz")) == 31


def test_a_full_disk_is_named_and_the_frames_go_to_another(tmp_path, monkeypatch):
    (tmp_path / "other").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "other"))
    full = OSError(errno.ENOSPC, "No space left")
    world = eventful_world()
    with (
        mock.patch("os.fsync", side_effect=[full, full, None]),
        pytest.raises(pp.FileError, match=r"run\.npz: No space left"),
        Recorder(world, tmp_path / "run.npz"),
    ):
        world.run(steps=30)
    assert len(load_recording(tmp_path / "other/run.npz")) == 31


def test_an_interrupt_of_record_carries_the_frames_so_far():
    def interrupt(world):
        if world.steps == 7:
            raise KeyboardInterrupt

    world = eventful_world()
    world.before_step(interrupt)
    with pytest.raises(KeyboardInterrupt) as caught:
        record(world, steps=30)
    assert len(caught.value.recording) == 8


@pytest.mark.parametrize("name", ["run.txt", "nowhere/run.npz"])
def test_a_bad_path_is_refused_before_the_run(tmp_path, name):
    with pytest.raises(pp.FileError, match=name), Recorder(eventful_world(), tmp_path / name):
        pytest.fail("it went ahead")


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"version": 3}, "version 3"),
        ({"revisions": np.arange(6)}, "revisions must count up"),
        ({"positions": np.zeros((3, 3, 2))}, "positions holds"),
        ({"times": np.full(6, np.nan)}, "not finite"),
        ({"scene": b"{"}, "damaged"),
        ({"scene": np.array({}, object)}, "damaged"),
        ({"alive": None}, "has no 'alive'"),
    ],
)
def test_a_bad_recording_is_refused(tmp_path, changes, complaint):
    path = tmp_path / "run.npz"
    record(eventful_world(), steps=5).save(path)
    with np.load(path) as archive:
        arrays = {**archive, **changes}
    np.savez(path, **{name: each for name, each in arrays.items() if each is not None})
    with pytest.raises(pp.FileError, match=f"run.npz: .*{complaint}"):
        load_recording(path)


def test_a_recording_cut_short_anywhere_is_refused(tmp_path):
    path = tmp_path / "run.npz"
    record(eventful_world(), steps=5).save(path)
    content = path.read_bytes()
    for length in range(0, len(content) - 30, 97):
        path.write_bytes(content[:length])
        with pytest.raises(pp.FileError):
            load_recording(path)


def test_first_difference_says_who_and_when():
    recording = record(eventful_world(), steps=30)
    assert first_difference(recording, recording, tolerance=0) is None
    positions, rotations = recording.positions.copy(), recording.rotations.copy()
    positions[24:, 2, 0] += 0.01
    rotations[6, 0] += 0.1
    moved = replace(recording, positions=positions)
    assert first_difference(recording, moved).startswith("at 0.400 s, 'bob' is 0.01 m off")
    assert first_difference(recording, moved, tolerance=0.02) is None
    assert "turned 0.1 rad" in first_difference(recording, replace(recording, rotations=rotations))
    assert "no actor 'bob'" in first_difference(recording, record(eventful_world(), steps=5))
    assert "32 frames" in first_difference(recording, record(eventful_world(), steps=31))


def test_a_recording_is_compared_with_a_later_run(planted, stage, tmp_path):
    record(pp.system("builtin").create_world(stage.scene("slider")), seconds=2, every=3).save(
        tmp_path / "before.npz"
    )
    same = compare(tmp_path / "before.npz")
    assert (same.verdict, list(same.engines)) == ("agree", ["recorded", "builtin"])
    assert same.engines["recorded"].energy == pytest.approx(same.engines["builtin"].energy)
    changed = compare(stage.scene(), "sticky", against=tmp_path / "before.npz")
    assert changed.actor("slider").verdict == "disagree"
