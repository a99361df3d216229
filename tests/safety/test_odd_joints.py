"""Joints between things that cannot move, or that ask for the impossible."""

import math

import pytest

import physplug as pp

BALL = pp.Circle(radius=0.2)
SPRING = pp.Spring(frequency=2, damping_ratio=0.5)
MOTOR = pp.Motor(speed=1, max_effort=10)
JOINTS = [
    pp.Revolute(limits=(-1, 1), motor=MOTOR, spring=SPRING),
    pp.Prismatic(limits=(-1, 1), motor=MOTOR, spring=SPRING),
    pp.Wheel(motor=MOTOR, spring=SPRING),
    pp.Weld(),
    pp.Distance(),
    pp.Distance(spring=SPRING),
    pp.Rope(),
    pp.Pulley(ground_anchors=((0, 0), (1, 3))),
    pp.FrictionJoint(max_force=1, max_torque=1),
    pp.MotorJoint(),
]


@pytest.fixture(params=JOINTS, ids=lambda joint: joint.type)
def kind(request, world):
    if not world.supports(f"{request.param.type}_joint"):
        pytest.skip(f"{world.backend} lacks {request.param.type}_joint")
    if getattr(request.param, "spring", None) and not world.supports("joint_springs"):
        return request.param.replace(spring=None)
    return request.param


def readings(joint):
    yield from (joint.angle, joint.travel, joint.speed, joint.error)
    if joint.second.world.supports("joint_loads"):
        yield from (*joint.reaction_force, joint.reaction_torque, joint.motor_effort)


def test_actor_cannot_be_jointed_to_itself(world, kind):
    actor = world.create_dynamic_actor(BALL)
    with pytest.raises(pp.InvalidValueError, match="itself"):
        world.create_joint(kind, actor, actor)
    assert not world.joints


def test_joint_between_static_actors_waits_until_one_is_dynamic(world, kind):
    first, second = (world.create_static_actor(BALL, position=(0, y)) for y in (0.5, -1))
    joint = world.create_joint(kind, first, second)
    world.run(steps=5)
    assert second.position == (0, -1)
    assert all(map(math.isfinite, readings(joint)))
    second.change_kind("dynamic")
    world.run(seconds=1)
    free_fall = -1 - 10 / 2
    assert second.position.y > free_fall + 1 or kind.type == "friction"
    assert all(map(math.isfinite, readings(joint)))


@pytest.mark.parametrize("oddity", ["same spot", "no inertia", "no shapes", "movable", "disabled"])
def test_joint_between_odd_actors_stays_finite(world, kind, oddity):
    shapes = () if oddity == "no shapes" else (BALL,)
    first, second = (
        world.create_dynamic_actor(*shapes, position=(x, 0), fixed_rotation=oddity == "no inertia")
        for x in (0, 0 if oddity == "same spot" else 1)
    )
    joint = world.create_joint(kind, first, second)
    if oddity == "movable":
        first.change_kind("movable").velocity = (1, 0)
        second.change_kind("movable")
    first.enabled = oddity != "disabled"
    world.run(seconds=0.5)
    assert all(map(math.isfinite, readings(joint)))
    assert max(first.velocity.length, second.velocity.length) < 20


def test_joints_that_contradict_each_other_stay_bounded(world):
    actor = world.create_dynamic_actor(BALL)
    for x in (-1, 1):
        world.create_joint(pp.Revolute(local_anchors=((x, 0), (0, 0))), actor)
    world.run(seconds=2)
    assert actor.position.length < 1.5
