"""What a robot's joints have: armature, damping, dry friction and drives."""

import math
from collections.abc import Iterator
from typing import Any

import physplug as pp
from physplug.testing.conformance.case import SOFTNESS, SOLVER, Tolerance, case
from physplug.testing.conformance.experiments.joints import LOAD
from physplug.testing.conformance.rig import Body, G, Joint, Rig

DECAY = Tolerance(0.02, "a first-order step errs by half the share that decays in it")
BOTH = "revolute_joint prismatic_joint"


def _axes(rig: Rig, **settings: Any) -> Iterator[tuple[Joint, Body]]:
    """A hinge and then a slider, each on a weightless body that resists it with a mass of 2."""
    for kind in (pp.Revolute, pp.Prismatic):
        rig.start_weightless()
        body = rig.weight(2, inertia=2)
        yield rig.join(kind, body, **settings), body


def _push(rig: Rig, joint: Joint, body: Body, effort: float, seconds: float) -> None:
    for _ in range(round(seconds / rig.world.time_step)):
        if joint.type == "prismatic":
            body.add_force(rig.vector(effort, 0))
        else:
            body.add_torque(rig.about_z(effort))
        rig.world.step()


def _launch(rig: Rig, joint: Joint, body: Body, speed: float) -> None:
    if joint.type == "prismatic":
        body.velocity = rig.vector(speed, 0)
    else:
        body.angular_velocity = rig.about_z(speed)


@case(SOLVER, f"{BOTH} joint_armature")
def armature(rig: Rig) -> None:
    """Armature adds to the inertia that a joint moves, and takes no speed away."""
    for joint, body in _axes(rig, armature=3):
        _push(rig, joint, body, 10, 1)
        rig.expect(f"the {joint.type} joint's speed", joint.speed, 10 / (2 + 3))
        _launch(rig, joint, body, -1)
        rig.run(0.5)
        rig.expect("the speed that it was given", joint.speed, -1)


@case(SOLVER, "revolute_joint joint_armature")
def armature_between_bodies(rig: Rig) -> None:
    """Armature resists only the motion of one body against the other."""
    rig.start_weightless()
    stator, rotor = rig.weight(inertia=3), rig.weight(inertia=1)
    joint = rig.join(pp.Revolute, stator, rotor, armature=2)
    _push(rig, joint, rotor, 11, 1)
    # The mass matrix is ((3 + 2, -2), (-2, 1 + 2)).
    rig.expect("the rotor's spin", rig.spin(rotor), 5)
    rig.expect("the stator's spin", rig.spin(stator), 2)


@case(DECAY, f"{BOTH} joint_damping")
def joint_damping(rig: Rig) -> None:
    """A damped joint's speed decays as exp(-damping t / mass)."""
    for joint, body in _axes(rig, damping=2):
        _launch(rig, joint, body, 3)
        rig.run(1)
        rig.expect(f"the {joint.type} joint's speed", joint.speed, 3 / math.e)
        joint.damping = 0
        rig.run(0.5)
        rig.expect("the speed once it has no damping", joint.speed, 3 / math.e)


@case(SOLVER, f"{BOTH} joint_friction")
def joint_friction(rig: Rig) -> None:
    """Dry friction holds a joint against less than itself, and takes that much off more."""
    for joint, body in _axes(rig, friction=4):
        _push(rig, joint, body, 3, 0.5)
        rig.expect(f"the held {joint.type} joint's position", joint.position, 0, scale=1)
        _push(rig, joint, body, -10, 1)
        rig.expect("the speed under a greater effort", joint.speed, -(10 - 4) / 2)


@case(DECAY, "spherical_joint joint_armature joint_damping joint_friction", only=3)
def resisted_ball(rig: Rig) -> None:
    """A ball joint has its armature, damping and dry friction about each axis."""
    for axis in (pp.Vec3(1, 0, 0), pp.Vec3(0, 1, 0), pp.Vec3(0, 0, 1)):
        rig.start_weightless()
        body = rig.weight(inertia=1)
        rig.join(pp.Spherical, body, armature=1, damping=2, friction=1)
        body.angular_velocity = axis * 5
        rig.run(1)
        rig.expect("the spin", body.angular_velocity.dot(axis), 5.5 / math.e - 0.5)


@case(DECAY, "spherical_joint joint_armature joint_damping joint_friction", only=3)
def slanting_ball(rig: Rig) -> None:
    """A spin halfway between two of the second actor's axes meets the dry friction of both."""
    rig.start_weightless()
    body = rig.weight(inertia=1, rotation=math.pi / 4)
    rig.join(pp.Spherical, body, armature=1, damping=2, friction=1)
    body.angular_velocity = pp.Vec3(5, 0, 0)
    rig.run(1)
    rig.expect("the spin", body.angular_velocity.x, (5 + 0.5**0.5) / math.e - 0.5**0.5)


@case(SOLVER, f"{BOTH} joint_drives")
def drive_effort(rig: Rig) -> None:
    """A drive gives its effort until that is changed, and no more than its limits."""
    for joint, _ in _axes(rig, drive=pp.Drive(effort=3, effort_limits=(-2, 5))):
        rig.run(1)
        rig.expect(f"the {joint.type} joint's speed", joint.speed, 1.5)
        for effort, given in ((-9, -2), (9, 5)):
            joint.drive = pp.Drive(effort=effort, effort_limits=(-2, 5))
            gain = rig.rate(lambda joint=joint: joint.speed, 0.5)  # type: ignore[misc]
            rig.expect(f"the acceleration when asked for {effort}", gain, given / 2)


@case(SOLVER, f"{BOTH} joint_drives")
def drive_speed(rig: Rig) -> None:
    """Under a load, a drive falls short of its speed by the load over its damping."""
    for joint, body in _axes(rig, drive=pp.Drive(speed=2, damping=20)):
        _push(rig, joint, body, -10, 1)
        rig.expect(f"the {joint.type} joint's speed", joint.speed, 2 - 10 / 20)


@case(SOFTNESS, f"{BOTH} joint_drives")
def drive_position(rig: Rig) -> None:
    """Under a load, a drive falls short of its position by the load over its stiffness."""
    drive = pp.Drive(position=1, stiffness=200, damping=40, effort_limits=(-80, 80))
    for joint, body in _axes(rig, drive=drive):
        rig.run(0.05)
        rig.expect("the speed at the limit of effort", joint.speed, 0.05 * 80 / 2)
        _push(rig, joint, body, -50, 1.5)
        rig.expect(f"the {joint.type} joint's shortfall", 1 - joint.position, 50 / 200)


@case(Tolerance(0.05, "the limit may be seen a step late"), f"{BOTH} joint_drives")
def drive_speed_limit(rig: Rig) -> None:
    """A drive pushes a joint no faster than its limit, and does not brake a faster one."""
    for sign in (1, -1):
        for joint, body in _axes(rig, drive=pp.Drive(effort=10 * sign, max_speed=2)):
            rig.run(0.6)
            rig.expect(f"the {joint.type} joint's speed", joint.speed, 2 * sign)
            _launch(rig, joint, body, 4 * sign)
            rig.run(0.3)
            rig.expect("the speed that it was given", joint.speed, 4 * sign)


@case(LOAD, "revolute_joint joint_drives joint_loads")
def drive_load(rig: Rig) -> None:
    """A drive's effort is read as the motor's, and is no part of the reaction."""
    rig.start()
    arm = rig.weight(2, position=(0.5, 0))
    joint = rig.join(pp.Revolute, arm, anchor=(0, 0), drive=pp.Drive(stiffness=400, damping=50))
    rig.run(1.5)
    rig.expect("the effort", joint.motor_effort, 2 * G * 0.5)
    rig.expect("the reaction's torque", rig.z_part(joint.reaction_torque), 0, scale=10)
    rig.expect("the reaction's force", joint.reaction_force.y, 2 * G)


@case(
    Tolerance(0.03, "friction is that of the last sub-step"),
    "polygons contact_forces joint_drives prismatic_joint",
)
def contact_force(rig: Rig) -> None:
    """The force of contacts on a sliding link is its weight and its friction."""
    rig.start()
    rig.floor()
    carriage = rig.weight(position=(0, 3))
    rig.join(pp.Prismatic, carriage, drive=pp.Drive(speed=1, damping=200))
    foot = rig.dynamic(rig.box(1, 0.2), mass=2, position=(0, 0.1))
    rig.join(pp.Prismatic, carriage, foot, axis=(0, 1))
    rig.run(1)
    force = pp.Robot(rig.world).contact_force(foot)
    rig.expect("the push", force.y, 2 * G)
    rig.expect("the friction", force.x, -0.5 * 2 * G)


@case(SOFTNESS, "exclusion_joint")
def exclusion(rig: Rig) -> None:
    """An exclusion lets two actors pass through each other, and holds nothing."""
    rig.start_weightless()
    wall, ball = rig.dynamic(rig.ball()), rig.dynamic(rig.ball(), position=(-2, 0), velocity=(4, 0))
    joint = rig.join(pp.Exclusion, wall, ball)
    rig.run(1)
    rig.expect("the ball's position", ball.position.x, 2)
    rig.expect("the other's speed", wall.velocity.length, 0, scale=4)
    joint.destroy()
    ball.velocity = rig.vector(-4, 0)
    rig.run(0.5)
    rig.expect("the other's speed once it is destroyed", wall.velocity.x, -2)
