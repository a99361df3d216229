"""On `builtin` the worlds of a batch share lanes and threads, and that must change nothing."""

import numpy as np
import pytest

import physplug as pp
from physplug.batch import Batch

WORLDS = 21


def assert_same_bits(batch, worlds):
    states = batch.state()
    for row, world in enumerate(worlds):
        alone = world.state()
        for name, values in states._asdict().items():
            assert np.array_equal(values[row], getattr(alone, name)), (row, name)


def geared():
    disc = [pp.ShapeDef(pp.Circle(0.4))]
    wheels = [pp.ActorDef(shapes=disc, position=(x, 0)) for x in (0, 1)]
    joints = [pp.JointDef(pp.Revolute(anchor=(x, 0)), None, x) for x in (0, 1)]
    world = pp.system("builtin").create_world(pp.Scene(actors=wheels, joints=joints))
    world.create_joint(pp.Gear(ratio=2), *world.joints)
    return world.to_scene()


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", ["car", "ragdoll", "cradle", "tower", "geared"])
def test_each_world_runs_bit_for_bit_as_it_would_alone(name, threads):
    scene = geared() if name == "geared" else pp.load(name)
    batch = Batch(scene, WORLDS, backend="builtin", threads=threads)
    assert batch.is_native
    worlds = [pp.system("builtin").create_world(scene) for _ in range(WORLDS)]
    pushed = max(i for i, actor in enumerate(scene.actors) if actor.kind == "dynamic")
    chance = np.random.default_rng(3)
    for _ in range(8):
        # A third are left alone, and may fall asleep.
        forces = chance.uniform(-9, 9, (WORLDS, 1, 2)) * (np.arange(WORLDS) % 3)[:, None, None]
        batch.add_forces([pushed], forces=forces)
        batch.step()
        batch.step(14)
        for world, (force,) in zip(worlds, forces, strict=True):
            if force.any():
                world.actors[pushed].add_force(force)
            world.run(steps=15)
        assert_same_bits(batch, worlds)
        anew = chance.random(WORLDS) < 0.1
        batch.reset(anew)
        for row in np.flatnonzero(anew):
            worlds[row] = pp.system("builtin").create_world(scene)


def test_a_world_that_blows_up_is_named_and_harms_no_other():
    scene = pp.load("car")
    batch, alone = Batch(scene, 4, backend="builtin"), pp.system("builtin").create_world(scene)
    wild = np.arange(4) == 2
    batch.step(2)
    batch.set_state(velocities=1e18, angular_velocities=1e18, where=wild)
    batch.step(70)
    with pytest.raises(pp.SimulationError, match="World 2 of the batch blew up"):
        batch.state()
    batch.reset(wild)
    alone.run(steps=72)
    assert (batch.state().positions[~wild] == alone.state().positions).all()
