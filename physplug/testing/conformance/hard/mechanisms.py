"""Joints under loads that are large for their links."""

import math

import physplug as pp
from physplug.testing.conformance.case import case
from physplug.testing.conformance.hard.marks import UNSEEN, USABLE
from physplug.testing.conformance.rig import G, Rig


@case(UNSEEN, "revolute_joint", graded=True)
def heavy_chain(rig: Rig) -> None:
    """A swaying chain of 16 links keeps its length under a load of 1,000 links."""
    rig.start()
    above = None
    for i in range(16):
        link = rig.weight(1, inertia=0.02, position=(0, -0.5 * i - 0.25))
        rig.join(pp.Revolute, above, link, anchor=(0, -0.5 * i))
        above = link
    load = rig.weight(1000, inertia=50, position=(0, -8), velocity=(0.8, 0))
    rig.join(pp.Revolute, above, load, anchor=(0, -8))
    rig.expect("the greatest length", max(rig.trace(lambda: load.position.length, 3)), 8)


@case(USABLE, "revolute_joint joint_limits", graded=True)
def fast_into_limit(rig: Rig) -> None:
    """A wheel at 80 rad/s stops dead at a limit near or past half a turn. Its miss, of 1 rad."""
    for limit in (3.12, 5, 17):
        rig.start_weightless()
        joint = rig.join(pp.Revolute, rig.weight(angular_velocity=80), limits=(-limit, limit))
        angles = rig.trace(lambda joint=joint: joint.angle, 0.8)  # type: ignore[misc]
        rig.expect("the greatest angle", max(angles), limit, scale=1)
        rig.expect("the last angle", angles[-1], limit, scale=1)


@case(USABLE, "spherical_joint universal_joint joint_limits joint_motors", only=3, graded=True)
def wide_twist(rig: Rig) -> None:
    """A motor twists a ball or universal joint to a limit past half a turn. Its miss, of 1 rad."""
    for kind in (pp.Spherical, pp.Universal):
        for limit, speed in ((4.5, 5), (-11, -25)):
            world = rig.start_weightless()
            body = rig.weight(inertia=0.03)
            limits = (-abs(limit), abs(limit))
            rig.join(kind, body, axis=(1, 0, 0), limits=limits, motor=pp.Motor(speed, 4))
            turned = 0.0
            for _ in range(100):
                before = body.rotation
                world.step()
                x, _, _, w = body.rotation * before.inverse()
                turned += math.remainder(2 * math.atan2(x, w), math.tau)
            rig.expect(f"a {kind.__name__}'s twist", turned, limit, scale=1)


@case(USABLE, "revolute_joint joint_limits", graded=True)
def slammed_limit(rig: Rig) -> None:
    """A 50 g shin stays in its limits under ±100 N·m. Its overshoot, of 1 rad, or its gap."""
    world = rig.start_weightless(time_step=0.01)
    shin = rig.weight(0.05, inertia=0.002, position=(0, 0.3))
    joint = rig.join(pp.Revolute, shin, anchor=(0, 0), limits=(-0.4, 0.4))
    widest = gap = 0.0
    for i in range(120):
        shin.add_torque(rig.about_z(100 * (-1) ** (i // 12)))
        world.step()
        widest, gap = max(widest, abs(joint.angle)), max(gap, joint.error)
    rig.expect("the widest angle", widest, 0.4, scale=1)
    rig.expect("the widest gap", gap, 0, scale=0.6)


@case(USABLE, "revolute_joint joint_springs", only=3, graded=True)
def arm_sag(rig: Rig) -> None:
    """A level arm of light links on stiff springs, holding 8 kg, sags as statics says."""
    rig.start(time_step=1 / 240)
    length, stiffness, masses = 0.18, 4000, (0.15,) * 5 + (8,)
    spring, link, sag = pp.Spring(stiffness=stiffness, damping=150), None, 0.0
    for i, mass in enumerate(masses):
        parent = link
        link = rig.weight(mass, inertia=mass * 0.003, position=(length * (i + 0.5), 0))
        axis = ((0, 0, 1), (0, 1, 0), (1, 0, 0))[i % 3]
        rig.join(pp.Revolute, parent, link, anchor=(length * i, 0), axis=axis, spring=spring)
        if axis[2]:
            moment = sum(m * G * length * (k + 0.5) for k, m in enumerate(masses[i:]))
            sag += moment / stiffness * length * (len(masses) - 0.5 - i)
    rig.run(1.5)
    sags = rig.trace(lambda: -rig.world.actors[-1].position.y, 0.5)
    rig.expect("the least sag", min(sags), sag)
    rig.expect("the greatest sag", max(sags), sag)


@case(UNSEEN, "revolute_joint", only=3, graded=True)
def arm_at_rest(rig: Rig) -> None:
    """A small bent arm on upright hinges does not move by itself. Its elbow's turn, of 1 rad."""
    rig.start(time_step=0.01)
    upper = rig.dynamic(mass=0.05, inertia=(4e-6, 6e-5, 6e-5), position=(0.06, 0, 0))
    lower = rig.dynamic(mass=0.05, inertia=(6e-5, 6e-5, 4e-6), position=(0.12, 0, 0.06))
    rig.join(pp.Revolute, upper, anchor=(0, 0, 0), axis=(0, 1, 0))
    elbow = rig.join(pp.Revolute, upper, lower, anchor=(0.12, 0, 0), axis=(0, 1, 0))
    rig.expect("the greatest turn", max(rig.trace(lambda: abs(elbow.angle), 2)), 0, scale=1)


@case(USABLE, "polygons prismatic_joint joint_motors", graded=True)
def grasp(rig: Rig) -> None:
    """25 g fingers grip a 5 cm cube with 60 N and lift it. Its slip or their dent, of its size."""
    rig.start()
    rig.floor(friction=0.8)
    hand = rig.dynamic(mass=0.8, inertia=1e-3, position=(0, 0.1))
    lift = rig.join(pp.Prismatic, hand, axis=(0, 1), motor=pp.Motor(0, 400))
    fingers = []
    for side in (-1, 1):
        form, place = rig.box(0.01, 0.05, 0.03), (0.04 * side, 0.035)
        fingers.append(rig.dynamic(form, mass=0.025, position=place, friction=0.8))
        rig.join(pp.Prismatic, hand, fingers[-1], axis=(-side, 0), motor=pp.Motor(0.05, 60))
    cube = rig.dynamic(rig.box(0.05, 0.05, 0.05), mass=0.08, position=(0, 0.025), friction=0.8)
    rig.run(0.5)
    lift.motor_speed = 0.25
    rig.run(1)
    lift.motor_speed = 0
    rig.run(1.5)
    rig.expect("the cube's height", cube.position.y, 0.275, scale=0.05)
    rig.expect("the grip's width", fingers[1].position.x - fingers[0].position.x, 0.06, 0.05)
