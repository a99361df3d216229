"""Contact events, sensors and the pre-contact hook."""

import math
from typing import Any

import physplug as pp
from physplug.testing.conformance.case import EXACT, ROUNDING, SOLVER, Tolerance, case
from physplug.testing.conformance.experiments.contacts import FRICTION, slider
from physplug.testing.conformance.rig import Actor, G, Rig


def _log(actor: Actor, *kinds: Any) -> list[Any]:
    events: list[Any] = []
    for kind in kinds:
        actor.on(kind, events.append)
    return events


def _kinds(events: list[Any]) -> list[Any]:
    return [type(event) for event in events]


@case(
    Tolerance(0.05, "the point lies anywhere in an overlap of up to a step's travel"),
    "polygons contact_events",
)
def impact_event(rig: Rig) -> None:
    """A bounce reports its point, normal, approach speed and an impulse of (1 + e) m v."""
    for gap in (0.31, 0.335, 0.36):
        rig.start_weightless()
        floor = rig.floor(restitution=0.5)
        ball = rig.dynamic(
            rig.ball(), mass=2, position=(3, 0.5 + gap), velocity=(0, -4), restitution=0.5
        )
        events = _log(floor, pp.ContactBegin, pp.ContactEnd)
        rig.run(0.5)
        rig.confirm("it begins and ends once", _kinds(events) == [pp.ContactBegin, pp.ContactEnd])
        for hit in events[:1]:
            rig.confirm("the floor is first", hit.first is floor and hit.second is ball)
            rig.expect("the point's error", (hit.point - rig.vector(3, 0)).length, 0, scale=1)
            rig.expect("the normal's y", hit.normal.y, 1)
            rig.expect("the approach speed", hit.approach_speed, 4)
            rig.expect("the impulse", hit.impulse, 1.5 * 2 * 4)


@case(SOLVER, "polygons contact_events")
def resting_impulse(rig: Rig) -> None:
    """A resting contact carries m g dt a step, and its normal points away from the first."""
    world = rig.start()
    floor = rig.floor()
    box = rig.dynamic(rig.box(), mass=3, position=(0, 0.5))
    rig.run(1)
    rig.confirm("the box touches the floor", list(box.touching) == [floor])
    rig.expect("the impulse", sum(c.impulse for c in box.contacts), 3 * G * world.time_step)
    for contact in box.contacts:
        rig.expect("the normal's y", contact.normal.y, -1)


@case(Tolerance(0.02, "contacts keep a skin or a slop of up to 2 cm"), "contact_events")
def overlap_reading(rig: Rig) -> None:
    """Two balls that start 20 cm deep in each other report that separation."""
    world = rig.start_weightless()
    ball = rig.dynamic(rig.ball())
    rig.static(rig.ball(), position=(0.8, 0))
    events = _log(ball, pp.ContactBegin)
    world.step(1e-4)
    rig.confirm("they touch", len(events) == 1)
    for contact in events:
        rig.expect("the separation", contact.separation, -0.2, scale=1)


@case(EXACT, "polygons contact_events")
def every_begin_ends(rig: Rig) -> None:
    """A contact begins once and lasts through sleep, and it ends however the two part."""
    partings = {
        "destroyed": lambda ball: ball.destroy(),
        "disabled": lambda ball: setattr(ball, "enabled", False),
        "teleported": lambda ball: setattr(ball, "position", rig.vector(0, 20)),
        "stripped of its shape": lambda ball: ball.shapes[0].destroy(),
    }
    for how, part in partings.items():
        rig.start(sleep=rig.system.supports("sleep", rig.dimensions))
        events = _log(rig.floor(), pp.ContactBegin, pp.ContactEnd)
        ball = rig.dynamic(rig.ball(), position=(0, 0.6))
        rig.run(1.5)
        rig.confirm("a resting ball begins once", _kinds(events) == [pp.ContactBegin])
        part(ball)  # type: ignore[no-untyped-call]
        rig.run(0.1)
        rig.confirm(f"it ends when {how}", _kinds(events) == [pp.ContactBegin, pp.ContactEnd])


@case(
    Tolerance(0.04, "overlap is found at a step's start or end: 2 steps, in seconds"),
    "sensors contact_events",
)
def sensor_events(rig: Rig) -> None:
    """A sensor reports when a ball enters and leaves it."""
    world = rig.start_weightless()
    gate = rig.static(rig.ball(1), sensor=True)
    ball = rig.dynamic(rig.ball(), position=(-3.01, 0), velocity=(3, 0))
    events = _log(gate, pp.SensorEnter, pp.SensorLeave)
    counts = rig.trace(lambda: len(events), 2)
    rig.confirm("it enters and leaves once", _kinds(events) == [pp.SensorEnter, pp.SensorLeave])
    rig.confirm("the sensor is first", all(e.first is gate and e.second is ball for e in events))
    for count, name, expected in ((1, "entering", 1.51 / 3), (2, "leaving", 4.51 / 3)):
        time = counts.index(count) * world.time_step if count in counts else math.nan
        rig.expect(f"the time of {name}", time, expected, scale=1)


@case(ROUNDING, "sensors")
def sensor_pushes_nothing(rig: Rig) -> None:
    """A sensor, static or dynamic, neither pushes nor is pushed."""
    rig.start_weightless()
    rig.static(rig.ball(1), sensor=True)
    ghost = rig.dynamic(rig.ball(), position=(3, 0.2), sensor=True)
    ball = rig.dynamic(rig.ball(), position=(-3, 0.1), velocity=(8, 0))
    rig.run(1)
    rig.expect("the ball's travel", ball.position.x, 5)
    rig.expect("the dynamic sensor's speed", ghost.velocity.length, 0, scale=8)


@case(Tolerance(0.02, "contacts keep a skin or a slop of up to 2 cm"), "polygons pre_contact")
def one_way_platform(rig: Rig) -> None:
    """A vetoed contact lets a ball jump up through a platform, which then carries it."""
    rig.start()
    platform = rig.static(rig.box(4, 0.2, 4), position=(0, 1.9))
    ball = rig.dynamic(rig.ball(0.25), velocity=(0, 8))

    def only_from_above(contact: Any) -> None:
        contact.enabled = ball.position.y > 2.1 and ball.velocity.y < 0.5

    platform.on(pp.PreContact, only_from_above)
    rig.confirm("the jump is not slowed", max(rig.trace(lambda: ball.position.y, 2.5)) > 3.1)
    rig.expect("the final height", ball.position.y, 2.25, scale=1)


@case(FRICTION, "polygons pre_contact", only=2)
def conveyor(rig: Rig) -> None:
    """A surface speed drags a box along at μ g until it keeps up, whichever is named first."""
    for belt_first in (True, False):
        rig.start()
        belt = rig.floor()
        box = slider(rig, 0)
        (belt if belt_first else box).on(pp.PreContact, lambda c: setattr(c, "surface_speed", 3))
        rig.run(0.1)
        gain = rig.rate(lambda box=box: box.velocity.x, 0.4)  # type: ignore[misc]
        rig.expect("the acceleration", gain, 0.5 * G)
        rig.run(1)
        rig.expect("the final speed", box.velocity.x, 3)


@case(FRICTION, "polygons pre_contact")
def retuned_contact(rig: Rig) -> None:
    """A hook sets the friction and restitution of one pair, and of no other."""
    rig.start()
    floor = rig.floor()
    plain = rig.dynamic(rig.box(1, 0.4), position=(-20, 0.2))
    box = slider(rig, 6)
    plain.velocity = rig.vector(6, 0)
    floor.on(pp.PreContact, lambda contact: setattr(contact, "friction", 0.2), box)
    rig.run(0.5)
    rig.expect("the retuned friction", (6 - box.velocity.x) / 0.5 / G, 0.2)
    rig.expect("the other's friction", (6 - plain.velocity.x) / 0.5 / G, 0.5)
    rig.start_weightless()
    rig.floor().on(pp.PreContact, lambda contact: setattr(contact, "restitution", 0.8))
    ball = rig.dynamic(rig.ball(), position=(0, 0.73), velocity=(0, -5))
    rig.run(0.5)
    rig.expect("the retuned restitution", ball.velocity.y / 5, 0.8)
