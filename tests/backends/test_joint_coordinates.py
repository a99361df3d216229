"""What can go wrong where an engine keeps joint coordinates, and physplug speaks of bodies."""

import math

import pytest
from pytest import approx

import physplug as pp

DOT = pp.Sphere(radius=0.05)
U, V = pp.Vec3(2, 6, 3) / 7, pp.Vec3(3, 2, -6) / 7


@pytest.fixture(params=["mujoco", "rapier"])
def backend(request):
    return request.param


@pytest.fixture
def space(system):
    return system.create_world(gravity=(0, 0, 0), sleep=False)


def weight(world, mass=1, inertia=1, **options):
    return world.create_dynamic_actor(DOT, mass=mass, inertia=inertia, **options)


@pytest.mark.parametrize("kind", [pp.Revolute, pp.Prismatic, pp.Spherical])
def test_a_joint_whose_first_actor_is_the_child_keeps_its_signs(space, kind):
    child = weight(space, position=(1, 2, 3), rotation=pp.Quaternion.from_axis_angle(V, 1))
    start, motor = child.position, pp.Motor(speed=1, max_effort=20)
    base = space.create_static_actor(position=start)
    joint = space.create_joint(kind(axis=U, motor=motor, limits=(-0.2, 0.7)), child, base)
    space.run(seconds=0.5)
    moving = child.velocity if kind is pp.Prismatic else child.angular_velocity
    assert moving == approx(-U, abs=0.01)
    child.mass = 2  # which makes a new model of the poses
    space.run(seconds=0.5)
    assert joint.position == approx(0.7, abs=0.01)


def test_armature_resists_an_impulse(space):
    wheel = weight(space, inertia=2)
    joint = space.create_joint(pp.Revolute(armature=3), wheel)
    wheel.angular_velocity = (0, 0, 1)
    wheel.add_angular_impulse((0, 0, 10))
    space.step()
    assert joint.speed == approx(1 + 10 / (2 + 3), rel=1e-4)


def test_a_blow_on_a_free_tree_keeps_momentum_and_its_centre_flies_straight(space):
    hub = weight(space, 2, center_of_mass=(0.3, 0.1, 0))
    arms = [weight(space, position=axis) for axis in (U, V)]
    space.create_joint(pp.Spherical(anchor=U / 2), hub, arms[0])
    space.create_joint(pp.Revolute(anchor=V / 2, axis=U), arms[1], hub)

    def centre():
        moments = (a.to_world(a.center_of_mass) * a.mass for a in space.actors)
        return sum(moments, pp.Vec3(0, 0, 0)) / 4

    start = centre()
    arms[0].add_impulse((2, 0, -2))
    space.run(seconds=1)
    assert centre() - start == approx((0.5, 0, -0.5), abs=0.005)


def test_moving_a_whole_tree_at_once_keeps_the_turns_of_its_joints(space):
    stator, rotor = weight(space), weight(space, angular_velocity=(0, 0, 8))
    joint = space.create_joint(pp.Revolute(), stator, rotor)
    space.run(seconds=1)
    turned = [pp.Quaternion.from_axis_angle((0, 0, 1), angle) for angle in (3, 3 + 8.5)]
    space.set_state([stator, rotor], rotations=turned, angular_velocities=[(0, 0, 0)] * 2)
    space.step()
    assert joint.angle == approx(8.5, abs=1e-3)


@pytest.mark.parametrize("armature", [0, 0.01])
def test_a_parallelogram_is_driven_whichever_joint_closes_it(space, armature):
    cranks = [weight(space, inertia=0.1, position=(x, -0.5, 0)) for x in (0, 2)]
    bar = weight(space, inertia=0.3, position=(1, -1, 0))
    for crank, x in zip(cranks, (0, 2), strict=True):
        on = {"motor": pp.Motor(1, max_effort=50), "armature": armature}
        space.create_joint(pp.Revolute(anchor=(x, 0, 0), **on), crank)
        space.create_joint(pp.Revolute(anchor=(x, -1, 0), limits=(-0.8, 0.8)), crank, bar)
    space.run(seconds=1.5)
    assert bar.position == approx((1 + math.sin(0.8), -math.cos(0.8), 0), abs=0.01)


def test_a_mimic_finger_follows_and_both_share_the_drive(space):
    hand = weight(space, 5)
    fingers = [weight(space, 0.1, 1e-3, position=(x, 0, 0)) for x in (-0.2, 0.2)]
    leader = space.create_joint(pp.Prismatic(drive=pp.Drive(effort=0.2)), hand, fingers[0])
    follower = space.create_joint(pp.Prismatic(), hand, fingers[1])
    space.create_joint(pp.Gear(ratio=1), follower, leader)
    space.run(seconds=0.3)
    assert (leader.speed, follower.speed) == approx((0.3, -0.3), rel=0.01)


def test_a_stiff_drive_on_a_light_link_gets_there_at_its_top_speed_and_holds(system):
    world = system.create_world(gravity=(0, -10, 0), sleep=False)
    link = weight(world, 0.1, 1e-5, position=(0.05, 0, 0))
    drive = pp.Drive(position=1, stiffness=1e4, damping=100, effort_limits=(-12, 12), max_speed=2)
    joint = world.create_joint(pp.Revolute(anchor=(0, 0, 0), drive=drive), link)
    speeds = []
    for _ in range(60):
        world.step()
        speeds.append(joint.speed)
    assert speeds[:27] == approx([2] * 27, rel=0.02)
    assert speeds[45:] == approx([0] * 15, abs=1e-3)
    assert joint.angle == approx(1, abs=1e-3)


def test_an_arm_under_drives_sags_as_statics_says(system):
    world = system.create_world(gravity=(0, -10, 0))
    drive, above, joints = pp.Drive(stiffness=2000, damping=100), None, []
    for i in range(4):
        link = weight(world, inertia=0.01, position=(0.3 * i + 0.15, 0, 0))
        hinge = pp.Revolute(anchor=(0.3 * i, 0, 0), drive=drive)
        joints.append(world.create_joint(hinge, above, link))
        above = link
    world.run(seconds=2)
    moments = [10 * 0.15 * n**2 for n in (4, 3, 2, 1)]
    assert [joint.angle for joint in joints] == approx([-m / 2000 for m in moments], rel=0.02)


def test_a_twist_limit_holds_in_any_swing(space):
    arm = weight(space, rotation=pp.Quaternion.from_axis_angle((0, 1, 1), 0.9))
    ball = pp.Spherical(
        local_axis=(1, 0, 0), reference_rotation=(0, 0, 0, 1), limits=(-0.3, 0.3), damping=1
    )
    joint = space.create_joint(ball, arm)
    arm.angular_velocity = pp.Vec3(2, 0, 0).rotated(arm.rotation)
    twists = []
    for _ in range(30):
        space.step()
        twists.append(joint.angle)
    assert max(twists) == approx(0.3, abs=0.02)


def test_a_jointed_pair_slides_as_coulomb_says_in_2d(system):
    world = system.create_world(gravity=(0, -10))
    world.create_static_actor(pp.Box(size=(40, 1)), position=(0, -0.5))
    pair = [world.create_dynamic_actor(pp.Box(size=(1, 0.4)), position=(x, 0.2)) for x in (0, 1.5)]
    world.create_joint(pp.Revolute(anchor=(0.75, 0.2)), *pair)
    world.run(seconds=0.2)
    world.set_state(pair, velocities=(4, 0))
    world.run(seconds=1)
    assert pair[0].position.x == approx(4**2 / (2 * 0.5 * 10), rel=0.02)


def test_a_link_does_not_pass_through_a_thin_wall(space):
    space.create_static_actor(pp.Box(size=(0.02, 9, 9)))
    pair = [weight(space, position=(-2.07, y, 0), velocity=(45, 0, 0)) for y in (0, 0.3)]
    space.create_joint(pp.Revolute(), *pair)
    space.run(seconds=0.2)
    assert all(-0.5 < each.position.x < 0 for each in pair)


def spun_link(world):
    """Free to go anywhere, and yet a link of a tree."""
    link = weight(world, position=U, velocity=V * 2)
    world.create_joint(pp.Revolute(axis=V), link, weight(world, position=U, velocity=V * 2))
    return link


@pytest.mark.parametrize("kind", [pp.Rope, pp.Distance])
def test_a_line_holds_a_link_on_a_circle(space, kind):
    link = spun_link(space)
    space.create_joint(kind(anchors=((0, 0, 0), U), length=1), None, link)
    space.run(seconds=0.5)
    assert link.position == approx(U * math.cos(1) + V * math.sin(1), abs=0.01)


def test_a_spring_pulls_a_link_along_its_line(space):
    link, spring = spun_link(space), pp.Spring(stiffness=16)
    space.create_joint(pp.Distance(anchors=((0, 0, 0), U), length=0.5, spring=spring), None, link)
    space.run(seconds=0.5)  # 16 N/m · 0.5 m = 2 kg · (2 m/s)² / 1 m
    assert link.position == approx(U * math.cos(1) + V * math.sin(1), abs=0.01)


@pytest.mark.parametrize("way", [V, -V, U.cross(V), (V - U.cross(V)).normalized()])
def test_a_cone_stops_a_link_that_swings_any_way(space, way):
    link = weight(space, angular_velocity=way)
    space.create_joint(pp.Spherical(axis=U, swing_limit=0.3), None, link)
    space.create_joint(pp.Revolute(axis=U), link, weight(space, angular_velocity=way))
    space.run(seconds=0.2)
    assert link.angular_velocity == approx(way, abs=0.01)
    space.run(seconds=0.3)
    assert math.acos(U.rotated(link.rotation).dot(U)) == approx(0.3, abs=0.01)


@pytest.mark.parametrize(
    ("heading", "last"), [(0, pp.Revolute), (0.7, pp.Revolute), (0.7, pp.Weld)]
)
def test_a_mechanism_that_moves_in_one_plane_has_all_its_friction(world3d, heading, last):
    """A ball on two slides and a hinge, as a hopper's foot is. Sliding, it slows at μ g."""
    along = pp.Vec3(math.cos(heading), 0, math.sin(heading))
    world3d.create_static_actor(pp.Plane((0, 1, 0)), position=(0, -0.05, 0), friction=0.5)
    bare = {"mass": 1e-3, "inertia": 1e-3, "velocity": along * 3}
    carriers = [world3d.create_dynamic_actor(**bare) for _ in range(2)]
    ball = weight(world3d, velocity=along * 3, friction=0.5)
    world3d.create_joint(pp.Prismatic(axis=along), None, carriers[0])
    world3d.create_joint(pp.Prismatic(axis=(0, 1, 0)), *carriers)
    ankle = pp.Weld() if last is pp.Weld else pp.Revolute(axis=along.cross((0, 1, 0)))
    world3d.create_joint(ankle, carriers[1], ball)
    world3d.run(seconds=0.4)
    assert ball.velocity == approx(along * (3 + 0.5 * world3d.gravity.y * 0.4), abs=0.03)


def test_a_mechanism_that_moves_in_one_plane_cannot_be_pushed_out_of_it(system):
    world = system.create_world(gravity=U * 10)
    inner, outer = weight(world, position=V), weight(world, position=V * 2, velocity=U)
    world.create_joint(pp.Revolute(anchor=(0, 0, 0), axis=U), None, inner)
    world.create_joint(pp.Revolute(anchor=V, axis=U), inner, outer)
    world.run(seconds=1)
    assert outer.position == approx(V * 2, abs=1e-4)


def test_a_link_of_next_to_no_mass_moves_by_its_armature(space):
    carrier, speck = weight(space, 1e-17, 1e-20), weight(space, 1e-8, 1e-14)
    space.create_joint(pp.Prismatic(axis=U, armature=1), None, carrier)
    pushed = pp.Prismatic(axis=V, armature=1, drive=pp.Drive(effort=1))
    slide = space.create_joint(pushed, carrier, speck)
    space.run(seconds=0.5)
    assert slide.speed == approx(0.5, rel=0.01)


def test_a_minute_wheel_keeps_its_own_inertia(space):
    hinge = space.create_joint(
        pp.Revolute(drive=pp.Drive(effort=1e-14)), None, weight(space, 1e-6, 1e-14)
    )
    space.run(seconds=0.5)
    assert hinge.speed == approx(0.5, rel=0.01)


def test_an_arm_stays_whole_under_a_gripper_with_a_loop(world3d):
    """Only the gripper's joints have armature, and the arm hangs by a light flange."""
    flange, arm = weight(world3d, 1e-9, 1e-9), weight(world3d, 5, position=(0, -1, 0))
    world3d.create_joint(pp.Revolute(), None, flange)
    world3d.create_joint(pp.Weld(), flange, arm)
    fingers = [weight(world3d, position=(x, -2, 0)) for x in (-0.1, 0.1)]
    for finger in fingers:
        world3d.create_joint(pp.Revolute(anchor=(0, -1, 0), armature=0.01), arm, finger)
    world3d.create_joint(pp.Spherical(anchor=(0, -2, 0)), *fingers)
    world3d.run(seconds=0.5)
    assert arm.position == approx((0, -1, 0), abs=1e-4)


def test_a_rope_holds_a_link_on_a_circle_in_2d(system):
    world = system.create_world(gravity=(0, 0))
    start = {"position": (0.6, 0.8), "velocity": (-1.6, 1.2)}
    link, wheel = (world.create_dynamic_actor(pp.Circle(0.1), **start) for _ in range(2))
    world.create_joint(pp.Revolute(), link, wheel)
    world.create_joint(pp.Rope(anchors=((0, 0), (0.6, 0.8)), length=1), None, link)
    world.run(seconds=0.5)
    assert link.position == approx(pp.Vec2(0.6, 0.8).rotated(1), abs=0.01)


@pytest.mark.parametrize("kind", [pp.Spherical, pp.Weld, pp.Revolute])
def test_a_spring_that_turns_a_link_has_its_stiffness(space, kind):
    """The hinge's drive gives nothing, but it may take the place of the spring."""
    link, settings = weight(space), {"spring": pp.Spring(stiffness=100, damping=20)}
    if kind is pp.Revolute:
        settings |= {"axis": U, "drive": pp.Drive(damping=1, effort_limits=(-1, 1))}
    space.create_joint(kind(**settings), None, link)
    space.create_joint(pp.Revolute(axis=V), link, weight(space, inertia=0.1))
    for _ in range(60):
        link.add_torque(U * 20)
        space.step()
    assert 2 * math.acos(link.rotation.w) == approx(0.2, rel=0.01)
