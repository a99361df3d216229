"""Falling asleep, and what must break it."""

from collections.abc import Callable

import physplug as pp
from physplug.testing.conformance.case import EXACT, SOFTNESS, Tolerance, case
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


@case(EXACT, "sleep")
def put_to_sleep(rig: Rig) -> None:
    """An actor that starts asleep, or is put to sleep, hangs in the air until it is woken."""
    world = rig.start(sleep=True)
    born, put = rig.weight(sleeping=True), rig.weight(position=(5, 0), velocity=(1, 0))
    rig.run(0.2)
    put.sleeping = True
    place = put.position
    rig.run(0.5)
    rig.confirm("one that starts asleep stays", born.sleeping and born.position.length < 1e-6)
    rig.confirm("one put to sleep stays", put.sleeping and (put.position - place).length < 1e-6)
    rig.confirm("it has no velocity", put.velocity.length == 0)
    rig.confirm("the arrays say so", world.state().sleeping.all())
    born.sleeping = put.sleeping = False
    rig.run(0.5)
    rig.confirm("both fall once woken", all(abs(a.velocity.y + G / 2) < 0.1 for a in (born, put)))


@case(SOFTNESS, "polygons sleep")
def sleeping_pile(rig: Rig) -> None:
    """A pile falls asleep where it rests, and a blow on one pile leaves another asleep."""
    rig.start(sleep=True)
    rig.floor()
    near, far = ([rig.dynamic(rig.box(), position=(x, y)) for y in (0.6, 1.7)] for x in (0, 9))
    rig.run(2.5)
    rig.confirm("both piles sleep", all(box.sleeping for box in near + far))
    rig.expect("the top's height", near[1].position.y, 1.5)
    near[1].add_impulse(rig.vector(0, 3))
    rig.run(0.1)
    rig.confirm("the struck box is awake", not near[1].sleeping)
    rig.confirm("the other pile sleeps on", all(box.sleeping for box in far))


@case(EXACT, "sleep")
def sleep_turned_off(rig: Rig) -> None:
    """Turning sleep off, for the world or for one actor, wakes what sleeps."""
    world = rig.start_weightless(sleep=True)
    one, other = rig.weight(), rig.weight(position=(5, 0))
    rig.run(1)
    one.can_sleep = False
    rig.run(1)
    rig.confirm("only the actor that may not sleep is awake", other.sleeping and not one.sleeping)
    world.sleep = False
    rig.run(0.1)
    rig.confirm("both are awake in a world without sleep", not other.sleeping)
