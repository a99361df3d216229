"""What the files in `stored/` hold. `python tests/promises/specimens.py FOLDER` writes a new set.

Run that when a format's version goes up, and leave the older sets as they are.
"""

import sys
from pathlib import Path

import physplug as pp
from physplug.compare import Recorder
from physplug.sweep import sweep

STEPS = 30
GRAVITIES = [-10, -5, -2]
SPRING = pp.Spring(frequency=3, damping_ratio=0.5)
MOTOR = pp.Motor(speed=1, max_effort=50)
RUBBER = pp.MaterialDef(density=2, friction=0.9, restitution=0.3, name="rubber")
NAMES = {"tags": ("one", "two"), "properties": {"hits": 3, "note": "é", "on": True}, "path": "a/b"}


def _actor(name, geometry, position, **more):
    return pp.ActorDef(name=name, shapes=[pp.ShapeDef(geometry)], position=position, **more)


def _jointed(joints, geometry, place):
    """An actor for each joint, which holds it to the world. The two actors before are left free."""
    actors = [_actor(f"held {i}", geometry, place(10 + 5 * i)) for i in range(len(joints))]
    return actors, [pp.JointDef(joint, None, 2 + i) for i, joint in enumerate(joints)]


def planar():
    ends = ((0, 22), (0, 0))
    held, joints = _jointed(
        [
            pp.Revolute(limits=(-1, 1), motor=MOTOR, break_force=1e4, collide=True),
            pp.Prismatic(axis=(1, 0), spring=SPRING, target=0.2),
            pp.Wheel(motor=MOTOR, spring=SPRING),
            pp.Weld(spring=SPRING, break_torque=1e4),
            pp.Distance(local_anchors=ends, spring=pp.Spring(stiffness=40, damping=1)),
            pp.Rope(local_anchors=ends, length=40),
            pp.FrictionJoint(max_force=2, max_torque=1),
            pp.MotorJoint(max_force=50, max_torque=50, correction=0.2),
            pp.Mouse(point=(50, 21), max_force=100),
        ],
        pp.Box(size=(1, 0.5)),
        lambda x: (x, 20),
    )
    pulley = pp.Pulley(anchors=((40, 20), (45, 20)), ground_anchors=((40, 25), (45, 25)), ratio=2)
    joints += [
        pp.JointDef(pulley, 8, 9, name="pulley", **NAMES),
        pp.JointDef(pp.Gear(ratio=20), 0, 1),
    ]
    style = pp.Style(fill="#ff8800", stroke="navy", stroke_width=0.02)
    crate = pp.ActorDef(
        name="crate",
        shapes=[
            pp.ShapeDef(pp.Box(size=(1, 1), radius=0.1, rotation=0.2), RUBBER, name="lid", **NAMES),
            pp.ShapeDef(pp.Polygon([(0, 0), (2, 0), (1, 0.5), (0, 2)]), style=style),
            pp.ShapeDef(pp.Capsule(0.2, 1, offset=(-1, 0)), filter=pp.Filter(category=2, group=-1)),
            pp.ShapeDef(pp.Circle(2), pp.MaterialDef(density=1), sensor=True),
        ],
        position=(-20, 5),
        rotation=0.5,
        angular_velocity=1,
        mass=3,
        center_of_mass=(0.1, 0),
        inertia=2,
        linear_damping=0.1,
        angular_damping=0.2,
        gravity_scale=0.5,
        bullet=True,
        can_sleep=False,
        style=style,
        labels=[pp.Label("crate", color="white")],
        triggers=[pp.Trigger("emit", other="ground", event="landed")],
        **NAMES,
    )
    return pp.Scene(
        name="planar",
        gravity=(0, -10),
        time_step=0.01,
        substeps=4,
        restitution_threshold=0.5,
        bounds=((-100, -100), (100, 100)),
        window=((-50, -5), (60, 30)),
        backend_options={"box2d": {"velocity_iterations": 20}},
        category_names=["world", "crates"],
        materials=[RUBBER],
        actors=[
            _actor("ground", pp.Chain([(-60, 1), (-50, 0), (60, 0)]), (0, 0), kind="static"),
            _actor("ball", pp.Circle(0.5), (0, 10), velocity=(2, 0)),
            *held,
            crate,
            _actor("lift", pp.Segment((-1, 0), (1, 0)), (-30, 3), kind="movable", velocity=(0, 1)),
            _actor("hero", pp.Capsule(0.3, 1.8), (-40, 0.9), avatar=pp.AvatarDef(influence=0.2)),
            _actor("spare", pp.Circle(0.5), (-10, 10), enabled=False, fixed_rotation=True),
        ],
        joints=joints,
        zones=[pp.ZoneDef([pp.Box(size=(6, 6)), pp.Circle(4)], follow=11, name="field")],
        affectors=[
            pp.AffectorDef(affector, zone=0, mask=3)
            for affector in (
                pp.DirectionalAcceleration((1, 0)),
                pp.SphericalAcceleration((0, 0), -1),
                pp.Attraction((0, 0), 5, radius=1),
                pp.Drag(linear=0.1, quadratic=0.1, wind=(1, 0)),
                pp.Buoyancy(density=0.5, level=5),
            )
        ],
        labels=[pp.Label("hello", (0, 15), size=1)],
        images=[pp.Image(name="skin", file="crate.png", actor=11, opacity=0.5, flip=True)],
        **NAMES,
    )


def spatial():
    corners, faces = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)], [(0, 2, 1), (0, 1, 3)]
    held, joints = _jointed(
        [
            pp.Spherical(swing_limit=0.5, limits=(-1, 1)),
            pp.Universal(second_limits=(-1, 1)),
            pp.Revolute(axis=(1, 0, 0), motor=MOTOR),
            pp.Wheel(spring=SPRING, steering=0.1),
        ],
        pp.Box(size=(1, 0.5, 2)),
        lambda x: (x, 20, 0),
    )
    return pp.Scene(
        gravity=(0, -10, 0),
        time_step=0.01,
        actors=[
            _actor("ground", pp.Plane(), (0, 0, 0), kind="static"),
            _actor("ball", pp.Sphere(0.5), (0, 10, 0), velocity=(2, 0, 0)),
            *held,
            _actor("can", pp.Cylinder(0.3, 1), (-5, 5, 0), rotation=(0.5, 0.5, 0.5, 0.5)),
            _actor("gem", pp.Hull(corners), (-10, 5, 0), angular_velocity=(1, 2, 3)),
            _actor("roof", pp.Mesh(vertices=corners, triangles=faces), (-15, 0, 0), kind="static"),
        ],
        joints=joints,
    )


SCENES = {"planar": planar, "spatial": spatial}


def sweep_into(table, scene_file):
    parameters = {"gravity.y": GRAVITIES}
    return sweep(
        scene_file,
        parameters,
        measures={"fall": "ball.velocity.y"},
        backends=["builtin"],
        seconds=0.3,
        workers=1,
        output=table,
    )


def record_changes(path):
    world = pp.system("builtin").create_world(planar())
    with Recorder(world, path, every=10):
        world.run(steps=10)
        world.gravity = (0, -1)
        world.actor("ball").create_shape(pp.Box(size=(3, 1)))
        world.actor("ball").linear_damping = 0.5
        world.joints[0].name = "renamed"
        world.create_zone(pp.Circle(1), name="late")
        world.run(steps=10)


def write(folder):
    folder.mkdir(parents=True)
    for name, scene in SCENES.items():
        pp.save(scene(), folder / f"{name}.toml")
        pp.save(scene(), folder / f"{name}.json")
        world = pp.system("builtin").create_world(scene())
        with Recorder(world, folder / f"{name}.npz", every=10):
            world.run(steps=STEPS)
        world.snapshot().save(folder / f"{name}.snapshot")
    record_changes(folder / "with-changes.npz")
    sweep_into(folder / "sweep.csv", folder / "planar.toml")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
