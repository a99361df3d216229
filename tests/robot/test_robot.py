"""A robot's arrays, on every backend. The arm is two rods of 1 m and 2 kg, hinged about z."""

import math
import pickle

import numpy as np
import pytest

import physplug as pp


@pytest.fixture
def arm(system, dimensions):
    def vector(x, y):
        return (x, y, 0)[:dimensions]

    def build(floating=False, backwards=True, **settings):
        world = system.create_world(gravity=vector(0, -10))
        rod = pp.Box((1, 0.1, 0.1)[:dimensions], offset=vector(0.5, 0))
        upper = world.create_dynamic_actor(rod, mass=2, name="upper")
        lower = world.create_dynamic_actor(rod, mass=2, position=vector(1, 0), name="lower")
        if not floating:
            world.create_joint(pp.Revolute(**settings), upper, name="shoulder")
        ends = (lower, upper) if backwards else (upper, lower)
        world.create_joint(pp.Revolute(anchor=vector(1, 0), **settings), *ends, name="elbow")
        return world, pp.Robot(world)

    return build


def tip_of(world):
    lower = world.actor("lower")
    return lower.to_world((1, 0, 0)[: len(lower.position)])


@pytest.mark.parametrize("angles", [(0.5, -1), (3, 3), (-7, 10)])
def test_setting_positions_moves_the_links_and_counts_whole_turns(arm, angles):
    world, robot = arm()
    robot.positions = angles
    first, second = angles[0], angles[0] - angles[1]
    expected = math.cos(first) + math.cos(second), math.sin(first) + math.sin(second)
    assert tip_of(world)[:2] == pytest.approx(expected, abs=1e-5)
    assert robot.positions == pytest.approx(angles, abs=1e-5)
    assert [joint.angle for joint in world.joints] == pytest.approx(angles, abs=1e-5)


def test_speeds_give_the_links_what_the_jacobian_says_and_outlast_new_positions(arm, dimensions):
    world, robot = arm()
    robot.speeds = {"shoulder": 2, "elbow": 0.5}
    robot.positions = (0.3, -0.9)
    assert robot.speeds == pytest.approx((2, 0.5), abs=1e-5)
    jacobian = robot.jacobian("lower", (1, 0, 0)[:dimensions])
    sines, cosines = np.sin((0.3, 1.2)), np.cos((0.3, 1.2))
    expected = [[-sines.sum(), sines[1]], [cosines.sum(), -cosines[1]], [1, -1]]
    assert jacobian[[0, 1, -1]] == pytest.approx(np.array(expected), abs=1e-5)
    velocity = world.actor("lower").velocity_at(tip_of(world))
    assert velocity == pytest.approx((jacobian @ (2, 0.5))[:dimensions], abs=1e-4)


@pytest.mark.requires("joint_drives")
def test_gravity_torques_hold_the_arm_still(arm):
    world, robot = arm()
    robot.positions = (0.4, 1)
    lower = 20 * 0.5 * math.cos(-0.6)
    assert robot.gravity_torques() == pytest.approx((30 * math.cos(0.4) + lower, -lower), rel=1e-4)
    robot.drive(efforts=robot.gravity_torques())
    world.run(seconds=0.25)
    assert robot.positions == pytest.approx((0.4, 1), abs=0.01)


def test_a_floating_robot_is_carried_by_its_root(arm, dimensions):
    world, robot = arm(floating=True)
    turn = math.pi / 2 if dimensions == 2 else pp.Quaternion.from_axis_angle((0, 0, 1), math.pi / 2)
    root = robot.links[0]
    robot.set_state(positions=[0.25], root_position=(3, 4, 0)[:dimensions], root_rotation=turn)
    assert root.position[:2] == pytest.approx((3, 4), abs=1e-5)
    assert robot.positions == pytest.approx([0.25], abs=1e-5)
    assert world.joint("elbow").error < 1e-5


@pytest.mark.requires("joint_drives")
def test_commands_are_in_descriptions_snapshots_and_pickles(arm):
    world, robot = arm(drive=pp.Drive(effort_limits=(-50, 50)))
    robot.drive(efforts=np.array([1.0, 2.0]), stiffness=7)
    snapshot = world.snapshot()
    robot.drive(efforts={"elbow": -3}, positions=0.5)
    expected = pp.Drive(position=0.5, stiffness=7, effort=-3, effort_limits=(-50, 50))
    assert pickle.loads(pickle.dumps(world)).joint("elbow").drive == expected
    assert world.joint("shoulder").drive.effort == 1
    robot.drive(efforts=np.array([9.0, 9.0]))
    world.restore(snapshot)
    assert world.joint("elbow").drive == expected.replace(position=0, effort=2)


@pytest.mark.requires("gear_joint")
def test_a_mimic_joint_follows_its_leader(arm):
    world, _ = arm(backwards=False)
    world.create_joint(pp.Gear(ratio=2), world.joint("elbow"), world.joint("shoulder"))
    robot = pp.Robot(world)
    assert [joint.name for joint in robot.joints] == ["shoulder"]
    robot.positions = [0.3]
    assert world.joint("elbow").angle == pytest.approx(-0.6, abs=1e-5)
    # The lower rod points at -q, so its centre's height is sin q - sin q / 2.
    assert robot.gravity_torques() == pytest.approx([20 * math.cos(0.3)], rel=1e-4)


@pytest.mark.parametrize("system", [pp.system("builtin")])
class TestRefusals:
    @pytest.mark.parametrize(
        ("call", "message"),
        [
            (lambda robot: robot.drive(efforts=np.array([1, np.nan])), "finite"),
            (lambda robot: robot.drive(efforts=[1, 1], damping=[1, -1]), "0 or more"),
            (lambda robot: robot.drive(efforts=[1, 2, 3]), "shape"),
            (lambda robot: robot.drive(positions={"elbo": 1}), "elbow"),
            (lambda robot: robot.set_state(positions=[1, 1], speeds=[1, math.inf]), "finite"),
            (lambda robot: robot.set_state(positions=[1, 1], root_rotation=1), "roots"),
        ],
    )
    def test_bad_input_changes_nothing(self, arm, call, message):
        world, robot = arm()
        before = world.to_scene()
        with pytest.raises(pp.PhysplugError, match=message):
            call(robot)
        assert world.to_scene() == before

    def test_a_loop_cannot_be_posed(self, arm):
        world, robot = arm()
        world.create_joint(pp.Weld(), world.actor("lower"), name="clamp")
        with pytest.raises(pp.InvalidValueError, match="closes a loop"):
            robot.positions = (1, 1)
        world.joint("clamp").destroy()
        robot.positions = (1, 1)

    def test_a_destroyed_joint_is_named(self, arm):
        world, robot = arm()
        world.joint("elbow").destroy()
        with pytest.raises(pp.DestroyedError, match="elbow"):
            robot.drive(efforts=np.zeros(2))


def test_two_robots_in_one_world_are_told_apart_by_prefix():
    world = pp.system("builtin").create_world(gravity=(0, 0, -9.81))
    for prefix, y in (("left/", 1), ("right/", -1)):
        world.add_scene(pp.load("arm"), position=(0, y, 0), prefix=prefix)
    left, right = pp.Robot(world, prefix="left/"), pp.Robot(world, prefix="right/")
    left.positions = {"waist": math.pi / 2}
    assert right.positions == pytest.approx([0] * 4, abs=1e-6)
    # The hand is 0.55 m out and 0.137 m to the side of the waist's axis.
    assert left.jacobian("hand")[:2, 0] == pytest.approx((-0.55, 0.137), abs=1e-5)
    assert right.jacobian("hand")[:2, 0] == pytest.approx((0.137, 0.55), abs=1e-5)
