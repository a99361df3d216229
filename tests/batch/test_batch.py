"""A batch on every backend: `builtin` runs it natively, and the others as a loop."""

import math

import numpy as np
import pytest

import physplug as pp
from physplug.batch import Batch

WORLDS = 3
FLOOR = pp.ActorDef(
    name="floor", kind="static", shapes=[pp.ShapeDef(pp.Box((40, 2)))], position=(0, -1)
)


def ball(name, position, **options):
    return pp.ActorDef(
        name=name, shapes=[pp.ShapeDef(pp.Circle(0.5))], position=position, **options
    )


SCENE = pp.Scene(
    gravity=(0, -10),
    actors=[FLOOR, ball("ball", (0, 9), mass=2), ball("wheel", (5, 5)), ball("vane", (8, 5))],
    joints=[
        pp.JointDef(pp.Revolute(anchor=(5, 5), motor=pp.Motor(0, 50)), None, 2, name="axle"),
        pp.JointDef(pp.Revolute(anchor=(8, 5), spring=pp.Spring(3, 1)), None, 3, name="pivot"),
    ],
)


@pytest.fixture
def batch(backend):
    return Batch(SCENE, WORLDS, backend=backend)


def test_forces_differ_by_world_and_last_one_call(batch):
    batch.add_forces(["ball"], forces=[[(0, 0)], [(4, 0)], [(-8, 20)]])
    batch.step(30)
    batch.step(15)
    expected = [(0, -7.5), (1, -7.5), (-2, -2.5)]
    assert batch.state(["ball"]).velocities[:, 0] == pytest.approx(np.array(expected), abs=1e-3)


def test_motors_and_springs_reach_each_worlds_own_aim(batch):
    batch.set_motors(speeds=[[-2], [0], [9]])
    batch.set_targets(targets=[[0.5], [-1], [0]])
    batch.step(60)
    readings = batch.joints()
    assert readings.speeds[:, 0] == pytest.approx([-2, 0, 9], abs=0.02)
    assert readings.positions[:, 0] == pytest.approx([-2, 0, 9], abs=0.2)
    assert readings.positions[:, 1] == pytest.approx([0.5, -1, 0], abs=0.02)


def test_a_weak_motor_gives_all_its_effort(batch, system):
    batch.set_motors(["axle"], speeds=100, max_efforts=[[0], [0.1], [0.2]])
    batch.step(30)
    inertia = math.pi * 0.5**4 / 2
    readings, efforts = batch.joints(["axle"]), np.array([0, 0.1, 0.2])
    assert readings.speeds[:, 0] == pytest.approx(efforts / inertia / 2, abs=0.02)
    reported = efforts if system.supports("joint_loads") else [math.nan] * WORLDS
    assert readings.motor_efforts[:, 0] == pytest.approx(reported, abs=0.005, nan_ok=True)


def test_reset_puts_back_only_the_marked_worlds_and_drops_their_forces(batch):
    batch.set_motors(speeds=3)
    batch.step(10)
    batch.add_forces(["ball"], forces=(120, 0))
    batch.reset([False, True, False])
    assert batch.state(["ball"]).positions[1, 0] == pytest.approx((0, 9))
    batch.step()
    assert batch.state(["ball"]).velocities[:, 0, 0] == pytest.approx([1, 0, 1], abs=1e-3)
    assert batch.joints(["axle"]).speeds[:, 0] == pytest.approx([3, 0, 3], abs=0.02)


def test_touches_and_rays_see_what_was_moved(batch):
    batch.set_state(
        ["ball"], positions=[[(0, 0.5)], [(0, 4)], [(99, 99)]], where=[True, True, False]
    )
    fractions = batch.ray_cast([(0, 10), (-3, 10), (-30, 10)], [(0, -10), (-3, -10), (-30, -10)])
    expected = [(0.45, 0.5, 1), (0.275, 0.5, 1), (0.025, 0.5, 1)]
    assert fractions == pytest.approx(np.array(expected), abs=1e-3)
    batch.step(5)
    assert batch.touching(["ball", "wheel"]).tolist() == [[True, False], [False] * 2, [False] * 2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda b: b.state(["bal"]), "no actor 'bal'.*'ball'"),
        (lambda b: b.state([4]), "no actor 4: the scene has 4"),
        (lambda b: b.state([1.0]), "by name or index"),
        (lambda b: b.set_state(["floor"], positions=0), "floor.* is static"),
        (lambda b: b.set_state(velocities=1, positions=math.nan), "positions must be finite"),
        (lambda b: b.add_forces(forces=np.ones((2, 3, 2))), r"shape \(3, 3, 2\)"),
        (lambda b: b.add_forces(torques="much"), "array of numbers"),
        (lambda b: b.set_motors(["pivot"], speeds=1), "pivot.* has no motor"),
        (lambda b: b.set_motors(speeds=1, max_efforts=-1), "not be negative"),
        (lambda b: b.set_targets(["axle"], targets=1), "axle.* has no spring"),
        (lambda b: b.reset([0, 1, 2]), "3 booleans"),
        (lambda b: b.step(-1), "steps"),
        (lambda b: Batch(SCENE, 0), "worlds"),
        (lambda b: Batch("tower", 2), "scene"),
    ],
)
def test_a_bad_call_says_why_and_changes_nothing(call, message):
    batch, twin = (Batch(SCENE, WORLDS, backend="builtin") for _ in range(2))
    with pytest.raises(pp.PhysplugError, match=message):
        call(batch)
    batch.step(), twin.step()
    assert all((a == b).all() for a, b in zip(batch.state(), twin.state(), strict=True))


def test_a_scene_with_an_affector_runs_as_a_loop_and_keeps_it():
    wind = pp.AffectorDef(pp.DirectionalAcceleration((2, 0)))
    with pytest.warns(pp.PhysplugWarning, match="threads=2 has no effect"):
        batch = Batch(SCENE.replace(affectors=[wind]), 2, backend="builtin", threads=2)
    batch.step(30)
    assert not batch.is_native
    assert batch.state(["ball"]).velocities[:, 0, 0] == pytest.approx([1, 1], abs=1e-3)


def test_a_batch_runs_in_three_dimensions(backend3d):
    globe = pp.ActorDef(shapes=[pp.ShapeDef(pp.Sphere(0.5))], position=(0, 0, 0), mass=2)
    batch = Batch(pp.Scene(gravity=(0, -10, 0), actors=[globe]), 2, backend=backend3d)
    batch.add_forces(forces=[[(0, 0, 4)], [(0, 20, 0)]])
    batch.step(30)
    state = batch.state()
    assert state.rotations.shape == (2, 1, 4)
    assert state.velocities[:, 0] == pytest.approx(np.array([(0, -5, 1), (0, 0, 0)]), abs=1e-3)


def test_actor_that_a_trigger_destroys_reads_as_at_rest_until_its_world_is_reset(backend):
    ball = pp.ActorDef(name="ball", shapes=[pp.ShapeDef(pp.Circle(0.2))], position=(0, 2), mass=1)
    pit = pp.ActorDef(
        kind="static",
        shapes=[pp.ShapeDef(pp.Box((2, 2)), sensor=True)],
        triggers=[pp.Trigger(action="destroy", target="other")],
    )
    batch = Batch(pp.Scene(gravity=(0, -10), actors=[ball, pit]), 2, backend=backend)
    batch.set_state(["ball"], positions=[[(0, 2)], [(5, 2)]])
    batch.add_forces(forces=(0, -1))
    batch.step(60)
    assert batch.alive().tolist() == [[False, True], [True, True]]
    state = batch.state(["ball"])
    # It met the sensor at a height of 1.2, going 7 cm a step.
    assert state.positions[0, 0] == pytest.approx((0, 1.2), abs=0.15)
    assert state.velocities[:, 0, 1] == pytest.approx([0, -11], abs=1e-3)
    assert not batch.touching().any()

    batch.set_state(positions=(9, 9))
    batch.add_forces(forces=(1, 0))
    batch.step()
    assert (batch.state(["ball"]).positions[0] == state.positions[0]).all()
    batch.reset(np.array([True, False]))
    assert batch.alive().all()
    assert batch.state(["ball"]).positions[0, 0] == pytest.approx((0, 2))
