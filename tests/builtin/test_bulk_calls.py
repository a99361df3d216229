"""Arrays in and out of the engine, and what its own object does with bad ones."""

import numpy as np
import pytest

import physplug as pp

COUNT = 37  # fills no whole number of lanes


@pytest.fixture
def swarm(builtin):
    world = builtin.create_world(gravity=(0, 0))
    places = np.outer(np.arange(COUNT), (3, 0))
    world.create_dynamic_actors(pp.Box((1, 2)), positions=places)
    return world


def test_what_is_written_in_bulk_is_read_singly_and_in_bulk(swarm):
    p, v = np.random.default_rng(1).uniform(-99, 99, (2, COUNT, 2)).astype(np.float32)
    r, w = np.random.default_rng(2).uniform(-3, 3, (2, COUNT)).astype(np.float32)
    swarm.set_state(positions=p, rotations=r, velocities=v[::-1], angular_velocities=w)
    state = swarm.state()
    assert state.positions == pytest.approx(p, abs=1e-5)
    assert state.rotations == pytest.approx(r)
    assert (state.velocities == v[::-1]).all()
    assert (state.angular_velocities == w).all()
    assert [tuple(a.position) for a in swarm.actors] == list(map(tuple, state.positions))


def test_forces_in_bulk_follow_newton(swarm):
    forces, torques = np.outer(np.arange(COUNT), (1, -2)), np.arange(COUNT) / 10
    swarm.add_forces(forces, torques)
    swarm.step()
    mass, inertia, state = 2, 2 * (1 + 4) / 12, swarm.state()
    assert state.velocities == pytest.approx(forces / mass * swarm.time_step, rel=1e-5)
    assert state.angular_velocities == pytest.approx(torques / inertia * swarm.time_step, rel=1e-5)


@pytest.mark.parametrize("call", ["set_poses", "set_velocities"])
@pytest.mark.parametrize(
    ("ids", "rows", "message"),
    [([1, 10**6], 2, "no body 1000000"), ([1, -1], 2, "no body -1"), ([1, 2], 3, "differ")],
)
def test_the_engine_refuses_a_bad_array_whole(swarm, state_hash, call, ids, rows, message):
    before = state_hash(swarm)
    with pytest.raises(pp.InvalidValueError, match=message):
        getattr(swarm.native, call)(np.array(ids, np.int32), np.ones((rows, 2)), np.ones(rows))
    assert state_hash(swarm) == before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda saved: saved[:8], "cut short"),
        (lambda saved: saved[:-9], "damaged"),
        (lambda saved: saved[:99] + bytes([saved[99] ^ 1]) + saved[100:], "damaged"),
    ],
)
def test_the_engine_refuses_a_spoilt_snapshot(swarm, state_hash, spoil, message):
    before = state_hash(swarm)
    with pytest.raises(pp.InvalidValueError, match=message):
        swarm.native.load(spoil(swarm.native.save()))
    assert state_hash(swarm) == before


def test_the_engine_refuses_a_snapshot_of_another_layout(builtin, swarm):
    with pytest.raises(pp.InvalidValueError, match="another version"):
        swarm.native.load(builtin.create_world(gravity=(0, 0, 0)).native.save())
