"""Comparisons and recordings in three dimensions."""

import math

import numpy as np
import pytest

import physplug as pp
from physplug.compare import compare, first_difference, load_recording, record


def calm_motion(system):
    world = system.create_world(gravity=(0, -9.81, 0))
    world.create_static_actor(pp.Box(size=(40, 1, 40)), position=(0, -0.5, 0))
    ball = pp.Sphere(radius=0.25)
    world.create_dynamic_actor(ball, position=(30, 0, 0), velocity=(3, 9, 4), name="shot")
    world.create_dynamic_actor(ball, position=(0, 0.25, 0), velocity=(2, 0, 0), name="roller")
    bob = world.create_dynamic_actor(ball, position=(0.6, 3, 5), name="bob")
    world.create_joint(pp.Revolute(anchor=(0, 5, 5), axis=(0, 0, 1)), bob, name="hinge")
    return world


def test_a_projectile_a_rolling_sphere_and_a_pendulum_agree():
    able = [each.name for each in pp.backends() if each.available and 3 in each.dimensions]
    if len(able) < 2:
        pytest.skip("it takes two engines that run 3D worlds")
    result = compare(calm_motion, able, seconds=3)
    assert (result.verdict, list(result.engines)) == ("agree", able), result


def test_a_turn_counts_by_the_radius_of_gyration(backend3d):
    def spinning(speed):
        def build(system):
            world = system.create_world(gravity=(0, 0, 0))
            world.create_dynamic_actor(pp.Sphere(radius=1), angular_velocity=(speed, 0, 0), mass=5)
            return world

        return build

    stored = record(spinning(1)(pp.system(backend3d)), seconds=1)
    result = compare(spinning(2), backend3d, seconds=1, against=stored)
    assert result.verdict == "disagree"
    assert result.actors[0].difference == pytest.approx(0.4**0.5 * 2 * math.sin(0.5), rel=0.01)
    energies = [engine.energy[-1] for engine in result.engines.values()]
    assert energies == pytest.approx([0.4 * 5 / 2, 0.4 * 5 * 4 / 2], rel=0.01)


def test_energy_turns_the_inertia_with_the_actor(backend3d):
    def rod(system):
        world = system.create_world(gravity=(0, 0, 0))
        upright = pp.Quaternion.from_axis_angle((0, 0, 1), math.pi / 2)
        box = pp.Box(size=(4, 1, 1))
        world.create_dynamic_actor(box, rotation=upright, angular_velocity=(0, 3, 0), mass=6)
        return world

    energy = compare(rod, backend3d, seconds=0).engines[backend3d].energy
    assert energy[0] == pytest.approx(6 * (1 + 1) / 12 * 3**2 / 2, rel=1e-4)


def test_a_recording_survives_its_file_and_can_be_resumed(backend3d, tmp_path):
    system = pp.system(backend3d)
    recording = record(calm_motion(system), seconds=0.5)
    recording.save(tmp_path / "run.npz")
    recording.save(tmp_path / "run.csv")
    loaded = load_recording(tmp_path / "run.npz")
    assert first_difference(recording, loaded, tolerance=0) is None
    resumed = system.create_world(loaded.scene_at(-1))
    np.testing.assert_allclose(resumed.state().positions, recording.positions[-1], atol=1e-5)
    assert {line.count(",") for line in (tmp_path / "run.csv").read_text().splitlines()} == {15}
