import numpy as np
import pytest

import physplug as pp

SCALE, ORIGIN = 40, (300, 200)
DRIVE = pp.Drive(
    position=0.3, speed=0.2, stiffness=9, damping=1, effort=1, effort_limits=(-1, 3), max_speed=0.8
)
SOFT = pp.Spring(stiffness=6, damping=0.4)
MOTOR = pp.Motor(speed=0.8, max_effort=3)
HINGE = pp.Revolute(anchor=(0.5, 2), motor=MOTOR)


def on_screen(points):
    return np.asarray(points) * (SCALE, -SCALE) + ORIGIN


def assert_moves_alike(scene, seconds=1):
    worlds = [pp.system().create_world(s) for s in (scene, pp.in_pixels(scene, SCALE, ORIGIN))]
    for world in worlds:
        world.run(seconds=seconds)
    metres, pixels = (world.state() for world in worlds)
    # The engine rounds to 32 bits, and about another origin.
    assert pixels.positions == pytest.approx(on_screen(metres.positions), abs=0.2)
    assert pixels.rotations == pytest.approx(-metres.rotations, abs=0.005)
    assert [a.mass for a in pixels.actors] == pytest.approx([a.mass for a in metres.actors])
    assert len(worlds[0].joints) == len(worlds[1].joints)


def pair(**more):
    box, wedge = pp.Box((1, 0.4), offset=(0.1, 0.2), rotation=0.3), [(0, 0), (1, 0), (0, 0.6)]
    actors = [
        pp.ActorDef(shapes=[pp.ShapeDef(box)], position=(1, 2), rotation=0.4, velocity=(1, 2)),
        pp.ActorDef(shapes=[pp.ShapeDef(pp.Polygon(wedge))], position=(3, 3), angular_velocity=2),
    ]
    actors[0] = actors[0].replace(mass=0.7, inertia=0.2, center_of_mass=(0.1, 0.1))
    return pp.Scene(gravity=(1, -4), actors=actors, **more)


@pytest.mark.parametrize("first", [None, 0])
@pytest.mark.parametrize(
    "joint",
    [
        HINGE,
        pp.Revolute(anchor=(2, 3), limits=(-0.1, 0.6), reference_angle=-0.1),
        pp.Revolute(anchor=(2, 3), spring=SOFT, target=0.5),
        pp.Revolute(anchor=(2, 3), break_force=40),
        pp.Prismatic(axis=(1, 2), limits=(-0.1, 0.5), motor=MOTOR),
        pp.Prismatic(local_axis=(1, 2), spring=SOFT, target=0.5),
        pp.Revolute(anchor=(2, 3), armature=0.2, damping=0.1, friction=0.05, drive=DRIVE),
        pp.Prismatic(axis=(1, 2), armature=0.2, damping=0.1, friction=0.05, drive=DRIVE),
        pp.Wheel(spring=SOFT, motor=MOTOR.replace(max_effort=0.02)),
        pp.Weld(anchor=(2, 3), spring=SOFT),
        pp.Distance(local_anchors=((0.5, 1), (0.1, 0.2)), length=2, spring=SOFT),
        pp.Rope(anchors=((2, 4), (3, 3.2)), length=1.4),
        pp.FrictionJoint(max_force=0.5, max_torque=0.02),
        pp.MotorJoint(offset=(2, 3), angle=1, max_force=2, max_torque=0.05),
    ],
    ids=lambda joint: joint.type,
)
def test_a_joint_works_as_in_metres(joint, first):
    assert_moves_alike(pair(joints=[pp.JointDef(joint, first, 1)]))


@pytest.mark.parametrize(
    "joints",
    [
        [(pp.Mouse(point=(2, 4), max_force=2), None, 1)],
        [(pp.Pulley(ground_anchors=((1, 6), (3, 6)), ratio=2), 0, 1)],
        [(HINGE, None, 0), (pp.Prismatic(axis=(0, 1)), None, 1), (pp.Gear(ratio=2), 0, 1)],
    ],
    ids=["mouse", "pulley", "gear"],
)
def test_other_joints_work_as_in_metres(joints):
    assert_moves_alike(pair(joints=[pp.JointDef(*joint) for joint in joints]))


@pytest.mark.parametrize(
    "affector",
    [
        pp.DirectionalAcceleration((1, 3)),
        pp.SphericalAcceleration((0, 1), 3),
        pp.Attraction((0, 1), 20, radius=2),
        pp.Drag(linear=0.2, quadratic=0.3, wind=(1, 3)),
        pp.Buoyancy(density=2, level=2, flow=(1, 1)),
    ],
    ids=lambda affector: type(affector).__name__,
)
def test_an_affector_in_a_zone_works_as_in_metres(affector):
    zone = pp.ZoneDef([pp.Box((8, 4), offset=(0, 1))], position=(1, 1), velocity=(0, 0.2))
    assert_moves_alike(pair(zones=[zone], affectors=[pp.AffectorDef(affector, zone=0)]))


def test_a_rube_level_starts_where_the_screen_has_it(shared):
    scene = pp.load(shared / "scenes/rube/images1.json")
    pixels = pp.in_pixels(scene, SCALE, ORIGIN)
    worlds = [pp.system().create_world(each) for each in (scene, pixels)]

    def corners(scene, world):
        return [
            corner if image.actor is None else world.actors[image.actor].to_world(corner)
            for image in scene.images
            for corner in image.corners
        ]

    assert corners(scene, worlds[0])
    expected = on_screen(corners(scene, worlds[0]))
    assert np.array(corners(pixels, worlds[1])) == pytest.approx(expected, abs=0.01)


def test_a_scene_that_has_y_down_keeps_it():
    scene = pp.in_pixels(pair(window=((0, 0), (4, 3))), SCALE)
    assert (scene.gravity, scene.window) == ((40, 160), ((0, -120), (160, 0)))
    assert pp.in_pixels(scene, 2 * SCALE).gravity == (80, 320)


def test_a_3d_scene_is_refused():
    with pytest.raises(pp.InvalidValueError, match="2D"):
        pp.in_pixels(pp.Scene(gravity=(0, -10, 0)), SCALE)
