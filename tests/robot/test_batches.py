"""Batches of robots, and the Gymnasium environment on top of them."""

import math

import numpy as np
import pytest

import physplug as pp
from physplug.batch import Batch

WORLDS = 3


@pytest.fixture
def bench(dimensions):
    """A wheel of inertia 2 on a driven hinge, and a box of 1 kg that slides on a floor at 3 m/s."""
    world = pp.system("builtin").create_world(gravity=(0, -10, 0)[:dimensions], sleep=False)

    def vector(x, y):
        return (x, y, 0)[:dimensions]

    world.create_static_actor(
        pp.Box((40, 1, 40)[:dimensions]), position=vector(0, -0.5), friction=0.4
    )
    cube = pp.Box((1, 0.2, 1)[:dimensions])
    world.create_dynamic_actor(
        cube, position=vector(0, 0.1), velocity=vector(3, 0), mass=1, friction=0.4, name="box"
    )
    wheel = world.create_dynamic_actor(cube, position=vector(0, 5), mass=1, inertia=2, name="wheel")
    world.create_joint(pp.Revolute(drive=pp.Drive(effort_limits=(-4, 4))), wheel, name="axle")
    return world.to_scene()


@pytest.mark.requires("joint_drives")
def test_efforts_and_masses_differ_by_world_and_masses_outlast_a_reset(bench, backend):
    batch = Batch(bench, WORLDS, backend=backend)
    batch.set_masses(["wheel"], masses=2, where=[False, False, True])
    batch.reset()
    batch.set_drives(efforts=[[1], [9], [9]])
    batch.step(30)
    assert batch.joints().speeds[:, 0] == pytest.approx([0.25, 1, 0.5], rel=0.01)


def test_friction_differs_by_world(bench, backend):
    batch = Batch(bench, WORLDS, backend=backend)
    batch.set_friction(["box"], friction=[[0.1], [0.4], [0.9]])
    batch.reset([True, True, False])
    batch.step(15)
    braking = 10 * np.sqrt(0.4 * np.array([0.1, 0.4, 0.9]))
    assert batch.state(["box"]).velocities[:, 0, 0] == pytest.approx(3 - braking / 4, abs=0.06)


@pytest.mark.requires("contact_forces")
def test_contact_forces_are_weight_and_friction(bench, backend):
    batch = Batch(bench, WORLDS, backend=backend)
    batch.step(15)
    assert batch.contact_forces(["box"])[0, 0, :2] == pytest.approx((-4, 10), rel=0.03)


@pytest.mark.requires("joint_drives")
def test_gains_differ_by_world_and_outlast_a_reset(bench, backend):
    batch = Batch(bench, WORLDS, backend=backend)
    batch.set_gains(damping=[[1], [2], [3]])
    batch.reset()
    batch.set_drives(speeds=1)
    batch.step(60)
    assert batch.joints().speeds[:, 0] == pytest.approx(1 - np.exp([-0.5, -1, -1.5]), rel=0.02)


def test_a_reset_sets_the_joints_of_the_marked_worlds(bench, backend):
    batch = Batch(bench, WORLDS, backend=backend)
    batch.set_joints(positions=1)
    batch.reset([True, False, True], positions=[[0.5], [9], [-8]], speeds=2)
    readings = batch.joints()
    assert readings.positions[:, 0] == pytest.approx([0.5, 1, -8], abs=1e-5)
    assert readings.speeds[:, 0] == pytest.approx([2, 0, 2], abs=1e-5)
    turn = batch.state(["wheel"]).rotations[0, 0]
    assert turn == pytest.approx(
        (0, 0, math.sin(0.25), math.cos(0.25)) if turn.ndim else 0.5, abs=1e-5
    )


@pytest.mark.parametrize("threads", [1, 2])
def test_each_robot_runs_bit_for_bit_as_it_would_alone(gymnasium_file, quietly_loaded, threads):
    scene = quietly_loaded(gymnasium_file("ant"))
    batch, world = (
        Batch(scene, 5, backend="builtin", threads=threads),
        pp.system("builtin").create_world(scene),
    )
    assert batch.is_native
    robot = pp.Robot(world)
    for efforts in np.random.default_rng(0).uniform(-150, 150, (40, 5, 8)):
        batch.set_drives(efforts=efforts)
        batch.step(3)
        robot.drive(efforts=efforts[4])
        world.run(steps=3)
    assert np.array_equal(batch.state().positions[4], world.state().positions)


@pytest.fixture
def spinning(bench):
    pytest.importorskip("gymnasium")
    from physplug.batch.environment import RobotEnv

    class Spinning(RobotEnv):
        def rewards(self, actions):
            return self.joints.speeds[:, 0]

        def terminations(self):
            return self.joints.speeds[:, 0] > 1.5

    return Spinning(
        bench, WORLDS, steps_per_action=30, max_episode_steps=3, noise=0, backend="builtin"
    )


@pytest.mark.parametrize("system", [pp.system("builtin")])
def test_episodes_end_and_start_again_at_the_next_step(spinning):
    import gymnasium

    env = gymnasium.wrappers.vector.RecordEpisodeStatistics(spinning)
    observations, _ = env.reset(seed=1)
    assert observations in env.observation_space
    with pytest.raises(pp.InvalidValueError, match="actions"):
        env.step(np.full((3, 1), np.nan))
    steps = [env.step(np.array([[5], [0.25], [-1]], np.float32)) for _ in range(4)]
    _, rewards, terminated, truncated, infos = zip(*steps, strict=True)
    # An action of 1 is 4 N·m, which adds 1 rad/s in half a second.
    expected = [[1, 0.25, -1], [2, 0.5, -2], [0, 0.75, -3], [1, 0, 0]]
    assert np.array(rewards) == pytest.approx(np.array(expected), abs=1e-4)
    assert np.argwhere(terminated).tolist() == [[1, 0]]
    assert np.argwhere(truncated).tolist() == [[2, 1], [2, 2]]
    assert infos[2]["episode"]["r"][1:] == pytest.approx([1.5, -6], abs=1e-4)


@pytest.mark.parametrize("system", [pp.system("builtin")])
def test_an_environment_refuses_a_step_before_a_reset_and_actions_of_another_shape(spinning):
    with pytest.raises(pp.StateError, match="reset"):
        spinning.step(np.zeros((WORLDS, 1)))
    spinning.reset()
    with pytest.raises(pp.InvalidValueError, match="shape"):
        spinning.step(np.zeros(WORLDS))
