"""Joints out of the plane."""

import math
from itertools import product

import physplug as pp
from physplug.testing.conformance.case import SOFTNESS, SOLVER, Tolerance, case
from physplug.testing.conformance.experiments.drives import LIMIT
from physplug.testing.conformance.experiments.springs import DECAY, SPRING, STEP, rings_as_set
from physplug.testing.conformance.rig import Body, G, Rig

CIRCLING = Tolerance(0.03, "a first-order step cuts the corner of a circle, and so loses speed")
X, Y, Z = pp.Vec3(1, 0, 0), pp.Vec3(0, 1, 0), pp.Vec3(0, 0, 1)
# Three unit vectors at right angles, none of them along an axis.
U, V, W = pp.Vec3(2, 6, 3) / 7, pp.Vec3(3, 2, -6) / 7, pp.Vec3(-6, 3, -2) / 7


def _twist(rig: Rig, actor: Body, torque: pp.Vec3, seconds: float) -> None:
    hook = rig.world.before_step(lambda _: actor.add_torque(torque))
    rig.run(seconds)
    hook.cancel()


def _turn_about(actor: Body, axis: pp.Vec3) -> float:
    x, y, z, w = actor.rotation
    return math.remainder(2 * math.atan2(axis.dot((x, y, z)), w), math.tau)


def _tilt(actor: Body, axis: pp.Vec3) -> float:
    turned = axis.rotated(actor.rotation)
    return math.atan2(turned.cross(axis).length, turned.dot(axis))


def _azimuth(actor: Body) -> float:
    return math.atan2(-actor.position.z, actor.position.x)


def _conical(rig: Rig, kind: type, **settings: object) -> None:
    rig.start()
    radius, drop = 1.2, 1.6
    rate = math.sqrt(G / drop)
    bob = rig.weight(
        inertia=0.2,
        position=(radius, -drop),
        velocity=Z * -rate * radius,
        angular_velocity=Y * rate,
    )
    rig.join(kind, bob, **settings)
    heights = rig.trace(lambda: bob.position.y, 2)
    rig.expect("the rate of turn", _azimuth(bob) % math.tau / 2, rate)
    rig.expect("the change of height", max(heights) - min(heights), 0, scale=2)


@case(CIRCLING, "distance_joint", only=3)
def conical_pendulum(rig: Rig) -> None:
    """A bob that circles a height h below its pivot does so at sqrt(g / h)."""
    _conical(rig, pp.Distance, local_anchors=((0, 0), (0, 0)))


@case(CIRCLING, "spherical_joint", only=3)
def ball_joint_pendulum(rig: Rig) -> None:
    """A conical pendulum on a ball joint circles at sqrt(g / h)."""
    _conical(rig, pp.Spherical, anchor=(0, 0))


@case(Tolerance(0.05, "gyroscopic torque is stepped to first order"), "spherical_joint", only=3)
def precession(rig: Rig) -> None:
    """A level top precesses at m g l / I ω, and does not fall."""
    rig.start(time_step=1 / 240)
    rate = 1 * G * 0.5 / (1 * 20)
    top = rig.dynamic(
        rig.ball(0.1),
        mass=1,
        inertia=(1, 0.6, 0.6),
        position=(0.5, 0),
        velocity=Z * -rate * 0.5,
        angular_velocity=(20, rate, 0),
    )
    rig.join(pp.Spherical, top, anchor=(0, 0))
    rig.run(4)
    rig.expect("the rate of precession", _azimuth(top) / 4, rate)
    rig.expect("the drop", top.position.y, 0, scale=0.5)


@case(SOLVER, "revolute_joint", only=3)
def tilted_hinge(rig: Rig) -> None:
    """A hinge gives only to the part of a torque that is along its axis."""
    rig.start_weightless()
    door = rig.weight(inertia=2)
    joint = rig.join(pp.Revolute, door, axis=U)
    _twist(rig, door, U * 3 + V * 5, 1)
    rig.expect("the speed", joint.speed, 1.5)
    rig.expect("the angle as read", joint.angle, _turn_about(door, U), scale=1)
    rig.expect("the axis's tilt", _tilt(door, U), 0, scale=1)


@case(SOFTNESS, "weld_joint prismatic_joint", only=3)
def no_twist(rig: Rig) -> None:
    """Welds and sliders give to no torque."""
    for kind, settings in ((pp.Weld, {}), (pp.Prismatic, {"axis": U})):
        rig.start_weightless()
        actor = rig.weight()
        rig.join(kind, actor, **settings)
        _twist(rig, actor, U * 5 + V * 5 - W * 5, 1)
        rig.expect(f"the turn on a {kind.__name__}", max(_tilt(actor, U), _tilt(actor, V)), 0, 1)


@case(LIMIT, "spherical_joint joint_limits", only=3)
def ball_joint_limits(rig: Rig) -> None:
    """A ball joint swings within a round cone, and twists within its limits."""
    for about in (V, W, (V - W).normalized()):
        rig.start_weightless()
        arm = rig.weight()
        rig.join(pp.Spherical, arm, axis=U, swing_limit=0.6, limits=(-0.3, 0.9))
        _twist(rig, arm, about * 3, 2)
        rig.expect("the swing", _tilt(arm, U), 0.6, scale=1)
    for torque, limit in ((-3, -0.3), (3, 0.9)):
        rig.start_weightless()
        arm = rig.weight()
        joint = rig.join(pp.Spherical, arm, axis=U, swing_limit=0.6, limits=(-0.3, 0.9))
        _twist(rig, arm, U * torque, 2)
        rig.expect("the twist", _turn_about(arm, U), limit, scale=1)
        rig.expect("the twist as read", joint.angle, limit, scale=1)


@case(SOLVER, "spherical_joint universal_joint joint_motors", only=3)
def socket_motors(rig: Rig) -> None:
    """The motor of a ball or universal joint turns it about its axis."""
    for kind, settings in ((pp.Spherical, {}), (pp.Universal, {"second_axis": V})):
        rig.start_weightless()
        actor = rig.weight(inertia=2)
        rig.join(kind, actor, axis=U, motor=pp.Motor(speed=2, max_effort=6), **settings)
        rig.run(0.5)
        rig.expect(f"a {kind.__name__}'s speed at full torque", actor.angular_velocity.dot(U), 1.5)
        rig.run(1.5)
        rig.expect("the final spin's miss", (actor.angular_velocity - U * 2).length, 0, scale=2)


@case(DECAY, "spherical_joint joint_springs", only=3)
def ball_joint_spring(rig: Rig) -> None:
    """A ball joint's spring rings about the rest rotation, in swing and in twist."""
    for axis in (U, V):
        rig.start_weightless(time_step=STEP)
        actor = rig.weight(inertia=3, angular_velocity=axis * 0.5)
        rig.join(pp.Spherical, actor, axis=U, spring=SPRING)
        rings_as_set(rig, lambda a=actor, axis=axis: _turn_about(a, axis))  # type: ignore[misc]


@case(SOLVER, "universal_joint", only=3)
def universal_joint(rig: Rig) -> None:
    """A universal joint turns freely about its two axes, and not about the third."""
    for axis, expected in ((U, 1), (V, 1), (W, 0)):
        rig.start_weightless()
        actor = rig.weight(inertia=2)
        rig.join(pp.Universal, actor, axis=U, second_axis=V)
        _twist(rig, actor, axis * 2, 1)
        miss = (actor.angular_velocity - axis * expected).length
        rig.expect("the spin's miss", miss, 0, scale=1)


@case(LIMIT, "universal_joint joint_limits", only=3)
def universal_limits(rig: Rig) -> None:
    """Each angle of a universal joint stops at its own limits."""
    for axis, torque, limit in ((U, -3, -0.2), (U, 3, 0.7), (V, -3, -0.9), (V, 3, 0.4)):
        rig.start_weightless()
        actor = rig.weight()
        limits = {"limits": (-0.2, 0.7), "second_limits": (-0.9, 0.4)}
        rig.join(pp.Universal, actor, axis=U, second_axis=V, **limits)
        _twist(rig, actor, axis * torque, 2)
        rig.expect("the angle", _turn_about(actor, axis), limit, scale=1)


@case(SOFTNESS, "wheel_joint joint_motors", only=3)
def steering(rig: Rig) -> None:
    """A steered wheel spins about its turned axle."""
    rig.start_weightless()
    wheel = rig.weight()
    joint = rig.join(pp.Wheel, wheel, motor=pp.Motor(speed=3, max_effort=100))
    joint.configure(steering=0.5)
    rig.run(2)
    axle = pp.Vec3(math.sin(0.5), 0, math.cos(0.5))
    rig.expect("the axle's miss", (Z.rotated(wheel.rotation) - axle).length, 0, scale=1)
    rig.expect("the spin's miss", (wheel.angular_velocity - axle * 3).length, 0, scale=3)


@case(SOFTNESS, "polygons wheel_joint joint_motors joint_springs", only=3)
def four_wheeled_car(rig: Rig) -> None:
    """A car on sprung, driven wheels goes straight at ω r, and each spring sinks by its load."""
    rig.start()
    rig.floor()
    body = rig.dynamic(rig.box(3, 0.4, 1.5), mass=20, position=(0, 1))
    spring, motor = pp.Spring(stiffness=500, damping=60), pp.Motor(speed=-6, max_effort=10)
    for x, z in product((-1, 1), repeat=2):
        wheel = rig.dynamic(rig.ball(0.4), mass=2, position=(x, 0.4, z))
        axle = rig.join(pp.Wheel, body, wheel, spring=spring, motor=motor)
    rig.run(4)
    rig.expect("the speed", body.velocity.x, 6 * 0.4)
    rig.expect("the swerve", body.position.z, 0, scale=9)
    rig.expect("the spring's travel", axle.travel, 5 * G / 500, scale=0.5)
