"""One-way shapes, conveyors, what sensors see, and the points of a contact."""

import math
from typing import Any

import physplug as pp
from physplug.testing.conformance.case import EXACT, SOFTNESS, Tolerance, case
from physplug.testing.conformance.experiments.contacts import FRICTION, slider
from physplug.testing.conformance.rig import Actor, Body, G, Rig


def _ledge(rig: Rig) -> Actor:
    """Its top is at y = 2."""
    return rig.static(rig.box(4, 0.2, 4), position=(0, 1.9), one_way=rig.vector(0, 1))


def _highest(rig: Rig, body: Body, seconds: float) -> float:
    return max(rig.trace(lambda: body.position.y, seconds))


@case(SOFTNESS, "polygons one_way")
def one_way_shape(rig: Rig) -> None:
    """A one-way shape lets a jump through from below, and then bears what lands on it."""
    for shape in (rig.ball(0.25), rig.box(0.5, 0.5, 0.5)):
        rig.start()
        _ledge(rig)
        jumper = rig.dynamic(shape, velocity=(0, 8))
        rig.expect("the jump's height", _highest(rig, jumper, 2), 8**2 / (2 * G), scale=4)
        rig.expect("the final height", jumper.position.y, 2.25, scale=1)
        jumper.shapes[0].ignores_one_way = True
        rig.run(0.15)
        jumper.shapes[0].ignores_one_way = False
        rig.run(0.35)
        rig.expect("the speed of dropping through", jumper.velocity.y, -0.5 * G, scale=G)


@case(SOFTNESS, "polygons one_way")
def one_way_passing(rig: Rig) -> None:
    """What does not clear a one-way shape falls back, and what comes from the side goes through."""
    rig.start()
    _ledge(rig)
    short = rig.dynamic(rig.box(0.5, 0.5, 0.5), velocity=(0, math.sqrt(2 * G * 2.1)))
    start = short.velocity.y
    rig.run(1.2)
    rig.expect("the short jump's speed", short.velocity.y, start - 1.2 * G)
    rig.start_weightless()
    _ledge(rig)
    passer = rig.dynamic(rig.box(0.5, 0.5, 0.5), position=(-3, 2), velocity=(6, 0))
    rig.run(1)
    rig.expect("the passer's error", (passer.position - rig.vector(3, 2)).length, 0, scale=1)


@case(SOFTNESS, "polygons one_way continuous_collision")
def one_way_at_speed(rig: Rig) -> None:
    """However fast, a ball passes a one-way shape from below and is stopped from above."""
    rig.start_weightless()
    _ledge(rig)
    rising = rig.dynamic(rig.ball(0.1), position=(1, -3.3), velocity=(0, 60))
    falling = rig.dynamic(rig.ball(0.1), position=(-1, 7.3), velocity=(0, -60))
    rig.run(0.5)
    rig.expect("the rising ball's travel", rising.position.y + 3.3, 30, scale=60)
    rig.confirm("the falling ball stays above", falling.position.y > 2)


@case(FRICTION, "polygons conveyors", only=2)
def conveyor_shape(rig: Rig) -> None:
    """A conveyor drags a box along at μ g until it keeps up, and a tread drives its own actor."""
    for speed in (3, -3):
        rig.start()
        belt = rig.floor(surface_velocity=(speed, 0))
        box = slider(rig, 0)
        rig.run(0.1)
        gain = rig.rate(lambda box=box: box.velocity.x, 0.4)  # type: ignore[misc]
        rig.expect("the acceleration", gain, math.copysign(0.5 * G, speed))
        rig.run(0.5)
        rig.expect("the final speed", box.velocity.x, speed)
    belt.shapes[0].surface_velocity = None
    box.shapes[0].surface_velocity = (-1, 0)
    rig.run(1.2)
    rig.expect("the speed on its own tread", box.velocity.x, 1)


@case(EXACT, "sensors sensors_see_all contact_events")
def sensors_see_what_moves(rig: Rig) -> None:
    """A sensor sees movable actors and other sensors, but a static one sees nothing static."""
    for sensing in (False, True):
        for make in (rig.movable, rig.dynamic):
            world = rig.start_weightless()
            gate = rig.static(rig.ball(1), sensor=True)
            rig.static(rig.ball(0.2), position=(0, 0.9), sensor=sensing)
            comer = make(rig.ball(), position=(-2, 0), velocity=(4, 0), sensor=sensing)
            seen: list[Any] = []
            for kind in (pp.SensorEnter, pp.SensorLeave):
                world.on(kind, seen.append, gate)
            rig.run(0.5)
            rig.confirm("the sensor touches it", list(gate.touching) == [comer])
            rig.run(0.6)
            told = [(type(event), event.first, event.second) for event in seen]
            expected = [(pp.SensorEnter, gate, comer), (pp.SensorLeave, gate, comer)]
            rig.confirm("it enters and leaves once", told == expected)


@case(
    Tolerance(0.03, "a point lies anywhere in the skin, and the solver stops short"),
    "polygons contact_events contact_points",
)
def contact_points(rig: Rig) -> None:
    """A box rests on its corners, whose impulses balance its weight and that weight's moment."""
    world = rig.start()
    floor = rig.floor()
    box = rig.dynamic(
        rig.box(2, 0.5, 2), mass=3, position=(0, 0.25), center_of_mass=rig.vector(0.5, 0)
    )
    rig.run(1)
    points = world.contact_points(floor.shapes[0], box.shapes[0])
    weight = 3 * G * world.time_step
    rig.expect("the sum of the impulses", sum(p.impulse for p in points), weight)
    rig.expect("their moment", sum(p.impulse * p.point.x for p in points), 0.5 * weight, weight)
    rig.expect("the leftmost point", min((p.point.x for p in points), default=0), -1)
    rig.expect("the rightmost point", max((p.point.x for p in points), default=0), 1)
    for each in points:
        rig.expect("the normal's y", each.normal.y, 1)
        rig.expect("the depth", each.depth, 0, scale=1)
