"""Limits and motors."""

import math

import physplug as pp
from physplug.testing.conformance.case import SOFTNESS, SOLVER, Tolerance, case
from physplug.testing.conformance.experiments.joints import LOAD
from physplug.testing.conformance.rig import G, Rig

LIMIT = Tolerance(0.04, "a limit keeps a slop of up to 2°, or 0.035 rad")


def _press_against_limits(rig: Rig, limits: tuple[float, float]) -> None:
    world = rig.start_weightless()
    wheel = rig.weight(rotation=1)
    joint = rig.join(pp.Revolute, wheel, limits=limits)
    for limit, torque in zip(limits, (-4, 4), strict=True):
        for _ in range(240):
            wheel.add_torque(rig.about_z(torque))
            world.step()
        rig.expect("the angle", joint.angle, limit, scale=1)
        turned = math.remainder(rig.angle(wheel) - 1 - limit, math.tau)
        rig.expect("the actor's rotation from there", turned, 0, scale=1)


@case(LIMIT, "revolute_joint joint_limits")
def hinge_limits(rig: Rig) -> None:
    """A hinge stops at each limit, counted from how it was made."""
    _press_against_limits(rig, (-0.3, 0.8))


@case(LIMIT, "revolute_joint joint_limits")
def wide_hinge_limits(rig: Rig) -> None:
    """A hinge's limits may lie more than half a turn away."""
    _press_against_limits(rig, (-4, 7))


@case(LIMIT, "revolute_joint joint_limits")
def hinge_made_turned(rig: Rig) -> None:
    """A hinge that is made at an angle counts its limits from its reference."""
    rig.start_weightless()
    wheel = rig.weight(rotation=1, angular_velocity=1)
    at_rest = (
        {"reference_angle": 0.5} if rig.dimensions == 2 else {"reference_rotation": rig.turn(0.5)}
    )
    joint = rig.join(pp.Revolute, wheel, limits=(-1, 0.8), **at_rest)
    rig.expect("the angle at first", joint.angle, 0.5, scale=1)
    rig.run(1)
    rig.expect("the actor's rotation at the limit", rig.angle(wheel), 1.3, scale=1)


@case(SOLVER, "revolute_joint")
def turns_carried_over(rig: Rig) -> None:
    """A hinge keeps its count of whole turns in a world that is built again from a snapshot."""
    world = rig.start_weightless()
    rig.join(pp.Revolute, rig.weight(angular_velocity=8))
    rig.run(1)
    rig.world = rig.rebuilt(world)
    rig.run(0.5)
    rig.expect("the angle", rig.world.joints[0].angle, 12)


@case(SOFTNESS, "prismatic_joint joint_limits")
def slider_limits(rig: Rig) -> None:
    """A slider stops at each limit."""
    for pull, limit in ((-G, -0.5), (G, 1.5)):
        rig.start((0, pull))
        bead = rig.weight(position=(2, 3))
        joint = rig.join(pp.Prismatic, bead, axis=(0, 1), limits=(-0.5, 1.5))
        rig.run(2)
        rig.expect("the travel", joint.travel, limit, scale=1)
        rig.expect("the height", bead.position.y, 3 + limit, scale=1)


@case(
    Tolerance(0.02, "pushing back out of a limit leaves a little speed"),
    "revolute_joint prismatic_joint joint_limits",
)
def dead_limits(rig: Rig) -> None:
    """Nothing bounces off a limit."""
    for kind, start in ((pp.Revolute, "angular_velocity"), (pp.Prismatic, "velocity")):
        rig.start_weightless()
        actor = rig.weight()
        joint = rig.join(kind, actor, limits=(-1, 0.7))
        setattr(actor, start, rig.about_z(10) if kind is pp.Revolute else rig.vector(10, 0))
        rig.run(0.5)
        rig.expect(f"the {joint.type} joint's speed", joint.speed, 0, scale=10)
        rig.confirm("it stays at the limit", abs(joint.position - 0.7) < 0.05)


@case(SOLVER, "revolute_joint joint_motors")
def motor_speed(rig: Rig) -> None:
    """A motor sets the second actor's speed relative to the first, and whole turns count."""
    rig.start_weightless()
    stator, rotor = rig.weight(inertia=3), rig.weight(inertia=1)
    joint = rig.join(pp.Revolute, stator, rotor, motor=pp.Motor(speed=8, max_effort=1e4))
    rig.run(2)
    rig.expect("the rotor's spin", rig.spin(rotor), 6)
    rig.expect("the stator's spin", rig.spin(stator), -2)
    rig.expect("the speed as read", joint.speed, 8)
    rig.expect("the angle", joint.angle, 16)


@case(SOLVER, "revolute_joint joint_motors")
def motor_torque(rig: Rig) -> None:
    """A motor short of its speed gives its full torque, with any length of step."""
    for time_step in (1 / 60, 1 / 200):
        rig.start_weightless(time_step=time_step)
        wheel = rig.weight(inertia=2)
        rig.join(pp.Revolute, wheel, motor=pp.Motor(speed=-50, max_effort=6))
        rig.run(1)
        rig.expect("the spin after 1 s", rig.spin(wheel), -3)


@case(LOAD, "revolute_joint joint_motors joint_loads")
def motor_stall(rig: Rig) -> None:
    """A motor holds an arm that it is strong enough for. Its effort is no part of the reaction."""
    rig.start()
    arm = rig.weight(2, position=(0.5, 0))
    joint = rig.join(pp.Revolute, arm, anchor=(0, 0), motor=pp.Motor(speed=0, max_effort=12))
    rig.run(1)
    rig.expect("the angle", joint.angle, 0, scale=1)
    rig.expect("the effort", joint.motor_effort, 2 * G * 0.5)
    rig.expect("the reaction's torque", rig.z_part(joint.reaction_torque), 0, scale=10)
    rig.expect("the reaction's force", joint.reaction_force.y, 2 * G)
    joint.max_motor_effort = 7
    gain = rig.rate(lambda: joint.speed, 0.2)
    rig.expect("the acceleration once it is too weak", gain, (7 - 10) / (1 + 2 * 0.5**2))
    rig.expect("the effort then", joint.motor_effort, 7)


@case(LOAD, "revolute_joint joint_motors joint_limits joint_loads")
def motor_against_limit(rig: Rig) -> None:
    """A motor stalled on a limit gives its full torque, and the limit takes all of it."""
    rig.start_weightless()
    motor = pp.Motor(speed=1, max_effort=5)
    joint = rig.join(pp.Revolute, rig.weight(), limits=(-0.5, 0.5), motor=motor)
    rig.run(2)
    rig.expect("the speed", joint.speed, 0, scale=1)
    rig.expect("the effort", joint.motor_effort, 5)
    rig.expect("the reaction's torque", rig.z_part(joint.reaction_torque), -5)


@case(SOLVER, "prismatic_joint joint_motors")
def slider_motor(rig: Rig) -> None:
    """A slider's motor lifts a load at its speed, or if too weak slows its fall."""
    for effort, expected in ((50, 1.5), (14, -3)):
        rig.start()
        load = rig.weight(2)
        rig.join(pp.Prismatic, load, axis=(0, 1), motor=pp.Motor(speed=1.5, max_effort=effort))
        rig.run(1)
        rig.expect(f"the speed with {effort} N", load.velocity.y, expected)


@case(LOAD, "prismatic_joint joint_motors joint_loads")
def slider_effort(rig: Rig) -> None:
    """A lift's motor reports the weight that it carries, and the reaction leaves that out."""
    rig.start()
    joint = rig.join(pp.Prismatic, rig.weight(2), axis=(0, 1), motor=pp.Motor(1, max_effort=100))
    rig.run(1)
    rig.expect("the effort", joint.motor_effort, 2 * G)
    rig.expect("the reaction", joint.reaction_force.length, 0, scale=2 * G)


@case(SOFTNESS, "wheel_joint joint_motors")
def rigid_wheel(rig: Rig) -> None:
    """A wheel without a spring stays in place, and its motor turns it."""
    rig.start((3, -G))
    wheel = rig.weight()
    joint = rig.join(pp.Wheel, wheel, motor=pp.Motor(speed=-5, max_effort=1e4))
    rig.run(2)
    rig.expect("the distance moved", wheel.position.length, 0, scale=1)
    rig.expect("the spin", rig.spin(wheel), -5)
    rig.expect("the angle", joint.angle, -10)


@case(SOFTNESS, "polygons wheel_joint joint_motors joint_springs", only=2)
def car(rig: Rig) -> None:
    """A car on sprung, driven wheels goes at ω r, and each spring sinks by its load over k."""
    rig.start()
    rig.floor()
    body = rig.dynamic(rig.box(3, 0.4), mass=10, position=(0, 1))
    spring, motor = pp.Spring(stiffness=500, damping=60), pp.Motor(speed=-6, max_effort=10)
    for x in (-1, 1):
        wheel = rig.dynamic(rig.ball(0.4), mass=2, position=(x, 0.4))
        axle = rig.join(pp.Wheel, body, wheel, spring=spring, motor=motor)
    rig.run(4)
    rig.expect("the speed", body.velocity.x, 6 * 0.4)
    rig.expect("the spring's travel", axle.travel, 5 * G / 500, scale=0.5)


@case(SOLVER, "motor_joint")
def motor_joint(rig: Rig) -> None:
    """A motor joint brings an actor to a pose in the first's frame, within its force."""
    rig.start_weightless()
    base, actor = rig.static(position=(1, 0), rotation=math.pi / 2), rig.weight(position=(1, 1))
    settings = {"max_force": 2000, "max_torque": 2000}
    rig.join(pp.MotorJoint, base, actor, offset=(2, 1), angle=-1, **settings)
    rig.run(2)
    rig.expect("the distance from its goal", (actor.position - rig.vector(0, 2)).length, 0, scale=1)
    rig.expect("the angle", rig.angle(actor), math.pi / 2 - 1, scale=1)
    rig.start_weightless()
    actor = rig.weight(2, inertia=4)
    rig.join(pp.MotorJoint, actor, offset=(30, 40), angle=2, max_force=5, max_torque=2)
    rig.run(1)
    rig.expect("the speed at full force", actor.velocity.length, 2.5)
    rig.expect("the spin at full torque", rig.spin(actor), 0.5)


@case(SOLVER, "mouse_joint")
def mouse_joint(rig: Rig) -> None:
    """A mouse joint brings an actor to its point, within its force."""
    rig.start_weightless()
    actor = rig.weight(2, position=(1, 1))
    joint = rig.join(pp.Mouse, actor)
    joint.point = rig.vector(2, 3)
    rig.run(1.5)
    rig.expect(
        "the distance from the point", (actor.position - rig.vector(2, 3)).length, 0, scale=1
    )
    rig.start_weightless()
    actor = rig.weight(2)
    rig.join(pp.Mouse, actor, point=(30, 40), max_force=5)
    rig.run(1)
    rig.expect("the speed at full force", actor.velocity.length, 2.5)
