"""Changes to a running world, and the sleep that they must break."""

from collections.abc import Callable

import physplug as pp
from physplug.testing.conformance.case import EXACT, ROUNDING, SOFTNESS, Tolerance, case
from physplug.testing.conformance.experiments.contacts import FRICTION, slider
from physplug.testing.conformance.experiments.drives import LIMIT
from physplug.testing.conformance.rig import Actor, Body, G, Rig


@case(Tolerance(0.2, "engines count the half second from different steps"), "sleep")
def falling_asleep(rig: Rig) -> None:
    """An actor at rest falls asleep after about half a second, unless that is turned off."""
    world = rig.start_weightless(sleep=True)
    still = rig.weight()
    barred = rig.weight(position=(0, 2), can_sleep=False)
    moving = rig.weight(position=(0, 4), velocity=(0.3, 0))
    asleep = rig.trace(lambda: still.sleeping, 2)
    rig.expect("the time awake", asleep.count(False) * world.time_step, 0.5)
    rig.confirm("one that may not sleep stays awake", not barred.sleeping)
    rig.confirm("one that moves stays awake", not moving.sleeping)
    rig.start_weightless(sleep=False)
    still = rig.weight()
    rig.run(2)
    rig.confirm("nothing sleeps in a world without sleep", not still.sleeping)


@case(EXACT, "polygons sleep")
def waking(rig: Rig) -> None:
    """A sleeping stack wakes to a force, a blow, a change of gravity or the loss of its support."""
    up = rig.vector(0, 1)
    causes: dict[str, Callable[[Actor, Body, Body], object]] = {
        "a force": lambda _, low, top: top.add_force(up * 600),
        "an impulse below": lambda _, low, top: low.add_impulse(up * 10),
        "a velocity": lambda _, low, top: setattr(top, "velocity", up * 5),
        "a blow": lambda *_: rig.dynamic(rig.ball(), position=(-1.2, 1.6), velocity=(9, 0)),
        "a change of gravity": lambda *_: setattr(rig.world, "gravity", up * G),
        "the floor's removal": lambda floor, *_: floor.destroy(),
        "the lower box's removal": lambda _, low, top: low.destroy(),
        "the lower box's teleport": lambda _, low, top: setattr(low, "position", up * 30),
    }
    for name, cause in causes.items():
        rig.start(sleep=True)
        floor = rig.floor()
        low, top = (rig.dynamic(rig.box(), position=(0, y)) for y in (0.5, 1.5))
        rig.run(2)
        rig.confirm("the stack falls asleep", low.sleeping and top.sleeping)
        start = top.position
        cause(floor, low, top)
        rig.run(0.3)
        rig.confirm(f"the top box moves after {name}", (top.position - start).length > 0.1)


@case(EXACT, "polygons sleep")
def movable_wakes(rig: Rig) -> None:
    """A platform that starts to move wakes what sleeps on it."""
    for speed in (1, -1):
        rig.start(sleep=True)
        lift = rig.movable(rig.box(4, 1, 4), position=(0, -0.5))
        box = rig.dynamic(rig.box(), position=(0, 0.5))
        rig.run(2)
        lift.velocity = rig.vector(0, speed)
        rig.run(1)
        rig.confirm(f"the box follows at {speed} m/s", abs(box.position.y - 0.5 - speed) < 0.05)


@case(EXACT, "sleep revolute_joint joint_motors")
def motor_keeps_awake(rig: Rig) -> None:
    """A new motor speed wakes a small disc, which then stays awake however slowly it turns."""
    rig.start(sleep=True)
    disc = rig.dynamic(rig.ball(0.1))
    joint = rig.join(pp.Revolute, disc, motor=pp.Motor(speed=0, max_effort=10))
    rig.run(1.5)
    rig.confirm("it sleeps while the motor is still", disc.sleeping)
    joint.motor_speed = 0.02
    rig.run(3)
    rig.confirm("it keeps turning", not disc.sleeping and joint.angle > 0.05)


@case(EXACT, "sleep revolute_joint joint_motors joint_limits")
def stalled_motor_sleeps(rig: Rig) -> None:
    """A motor that is stalled on a limit lets its actor sleep."""
    rig.start(sleep=True)
    leg = rig.weight(position=(0, -0.3), inertia=0.1)
    motor = pp.Motor(speed=0.5, max_effort=20)
    joint = rig.join(pp.Revolute, leg, anchor=(0, 0), limits=(-0.3, 0.3), motor=motor)
    rig.run(3)
    rig.confirm("it gets to the limit", abs(joint.angle - 0.3) < 0.04)
    rig.confirm("it sleeps there", leg.sleeping)


@case(SOFTNESS, "sleep revolute_joint joint_springs")
def target_wakes(rig: Rig) -> None:
    """A spring's new target wakes its actor."""
    rig.start(sleep=True)
    disc = rig.weight()
    joint = rig.join(pp.Revolute, disc, spring=pp.Spring(frequency=3, damping_ratio=1))
    rig.run(1.5)
    rig.confirm("it sleeps at first", disc.sleeping)
    joint.target = 1
    rig.run(1.5)
    rig.expect("the angle", joint.angle, 1)


@case(FRICTION, "polygons friction_mixing")
def material_changed(rig: Rig) -> None:
    """A material's new friction holds at once for a contact that exists."""
    world = rig.start()
    ice = world.create_material(friction=0.8)
    rig.floor(material=ice)
    box = slider(rig, 8, material=ice)
    rig.run(0.2)
    ice.friction = 0.2
    rig.expect("the friction", -rig.rate(lambda: box.velocity.x, 1) / G, 0.2)


@case(SOFTNESS, "polygons")
def shapes_changed(rig: Rig) -> None:
    """An actor rests on whatever shapes it has now."""
    rig.start()
    rig.floor()
    actor = rig.dynamic(rig.box(), position=(0, 3), fixed_rotation=True)
    leg = actor.create_shape(rig.ball(offset=(0, -2)))
    rig.run(1)
    rig.expect("the height on a new shape", actor.position.y, 2.5, scale=1)
    leg.offset = rig.vector(0, -1)
    rig.run(1.5)
    rig.expect("the height once that is moved", actor.position.y, 1.5, scale=1)
    leg.destroy()
    rig.run(1.5)
    rig.expect("the height once it is gone", actor.position.y, 0.5, scale=1)


@case(ROUNDING)
def mass_changed(rig: Rig) -> None:
    """A new mass and centre leave the pose and the velocity as they were."""
    rig.start_weightless()
    actor = rig.weight(position=(1, 2), rotation=0.5, velocity=(1, 0), angular_velocity=2)
    actor.set_mass(4, rig.vector(1, 1), 2)
    rig.expect("the origin's shift", (actor.position - rig.vector(1, 2)).length, 0, scale=1)
    actor.add_impulse(rig.vector(4, 0))
    actor.add_angular_impulse(rig.about_z(-4))
    rig.run(1)
    rig.expect("the origin's x", actor.position.x, 3)
    rig.expect("the angle", rig.angle(actor), 0.5)


@case(SOFTNESS, "polygons")
def kind_changed(rig: Rig) -> None:
    """An actor falls once it is dynamic, stops once it is static, and then carries others."""
    rig.start()
    arrow = rig.movable(rig.box(4, 1, 4), velocity=(2, 0))
    rig.run(0.5)
    arrow.change_kind("dynamic")
    rig.run(0.5)
    rig.expect("the speed kept", arrow.velocity.x, 2)
    rig.expect("the speed gained", arrow.velocity.y, -G / 2)
    arrow.change_kind("static")
    place = arrow.position
    ball = rig.dynamic(rig.ball(), position=place + rig.vector(0, 1.2))
    rig.run(1)
    rig.expect("the distance moved while static", (arrow.position - place).length, 0, scale=1)
    rig.expect("the height of a ball on it", ball.position.y - place.y, 1)


@case(ROUNDING)
def disabled(rig: Rig) -> None:
    """A disabled actor keeps its state and touches nothing, and goes on when enabled."""
    rig.start()
    actor = rig.dynamic(rig.ball(), velocity=(2, 0))
    actor.enabled = False
    passer = rig.dynamic(rig.ball(), position=(0.2, 1.5))
    rig.run(1)
    rig.expect("the distance moved", actor.position.length, 0, scale=1)
    rig.expect("the speed of a ball that fell through it", passer.velocity.y, -G)
    actor.enabled = True
    rig.run(0.5)
    rig.expect("the travel afterwards", actor.position.x, 1)
    rig.expect("the speed gained afterwards", actor.velocity.y, -G / 2)


@case(LIMIT, "revolute_joint joint_motors joint_limits")
def hinge_changed(rig: Rig) -> None:
    """A hinge's motor and limits can be added, changed and removed while it runs."""
    rig.start_weightless()
    joint = rig.join(pp.Revolute, rig.weight())
    joint.motor, joint.limits = pp.Motor(speed=2, max_effort=50), (-0.5, 0.5)
    rig.run(1)
    rig.expect("the angle at a new limit", joint.angle, 0.5, scale=1)
    joint.limits = (-1, 1.5)
    rig.run(1)
    rig.expect("the angle at a moved limit", joint.angle, 1.5, scale=1)
    joint.limits, joint.motor_speed = None, -3
    rig.run(2)
    rig.expect("the reversed speed", joint.speed, -3)
    joint.motor = None
    joint.second.angular_velocity = rig.about_z(1)  # type: ignore[union-attr,misc]
    rig.run(0.5)
    rig.expect("the speed with no motor", joint.speed, 1)


@case(SOFTNESS, "distance_joint rope_joint")
def length_changed(rig: Rig) -> None:
    """A rod or a rope can be let out and hauled in."""
    for kind in (pp.Distance, pp.Rope):
        rig.start()
        bob = rig.weight(position=(0, -2))
        joint = rig.join(kind, bob, anchors=((0, 0), (0, -2)))
        for length in (2.3, 2.1):
            joint.length = length
            rig.run(1.5)
            rig.expect(f"the {joint.type} joint's length", -bob.position.y, length, scale=1)
