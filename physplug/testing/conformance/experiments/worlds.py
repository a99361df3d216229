"""The world as a whole: repeatability, snapshots and blowing up."""

from itertools import pairwise
from typing import Any

import physplug as pp
from physplug.testing.conformance.case import EXACT, ROUNDING, SOFTNESS, Tolerance, case
from physplug.testing.conformance.rig import G, Rig, World


def _pile(rig: Rig, count: int = 30, **options: Any) -> World:
    """Tumbling boxes and balls, which magnify any difference."""
    world = rig.start(**options)
    rig.floor()
    for i in range(count):
        place = (1.2 * (i % 6) + 0.13 * (i // 6 % 3), 0.8 + 1.2 * (i // 6))
        shape = rig.ball(0.4) if i % 3 else rig.box(0.8, 0.6, 0.7)
        rig.dynamic(shape, position=place, rotation=i, velocity=(3 - place[0], 0))
    return world


def _bits(world: World, seconds: float) -> bytes:
    world.run(seconds=seconds)
    state = world.state()
    columns = (state.positions, state.rotations, state.velocities, state.angular_velocities)
    return b"".join(column.tobytes() for column in columns)


@case(EXACT, "polygons")
def repeatability(rig: Rig) -> None:
    """The same calls give the same bits, whatever other worlds do meanwhile."""
    alone = _bits(_pile(rig), 1.5)
    world, other = _pile(rig), _pile(rig, 12)
    for _ in range(90):
        other.step()
        world.step()
    rig.confirm("two runs end the same", _bits(world, 0) == alone)


@case(Tolerance(0.02, "each 1 m layer keeps a skin or a give of up to 2 cm"), "polygons threads")
def threads(rig: Rig) -> None:
    """On several threads a pyramid of 465 boxes stands, and repeats bit for bit."""
    ends = []
    for _ in range(2):
        world = rig.start(threads=3)
        rig.floor()
        for row in range(30):
            for i in range(30 - row):
                top = rig.dynamic(rig.box(), position=(i + row / 2 - 15, row + 0.5))
        ends.append(_bits(world, 0.5))
    rig.expect("the top's height", top.position.y, 29.5)
    rig.confirm("two runs end the same", ends[0] == ends[1])


@case(Tolerance(0.1, "rounding, as a share of the first-order error"), "polygons")
def substeps(rig: Rig) -> None:
    """In n sub-steps a box falls to within g t dt / 2 n of where it should."""
    rig.start(substeps=40)
    box = rig.dynamic(rig.box())
    rig.run(0.5)
    first_order = G * 0.5 * rig.world.time_step / (2 * 40)
    beyond = max(0.0, abs(box.position.y + G * 0.5**2 / 2) - first_order)
    rig.expect("the miss beyond that", beyond, 0, scale=first_order)


@case(Tolerance(0.05, "a soft joint leaves a little for the next step"), "distance_joint")
def iterations(rig: Rig) -> None:
    """With enough iterations, a pull gets to the far end of a row of 20 rods within two steps."""
    world = rig.start_weightless(substeps=1, iterations=1000)
    row = [rig.weight(position=(i, 0)) for i in range(21)]
    for first, second in pairwise(row):
        rig.join(pp.Distance, first, second)
    for _ in range(2):
        row[-1].add_force(rig.vector(63, 0))
        world.step(1 / 60)
    rig.expect("the far end's speed", row[0].velocity.x, 0.1)


@case(SOFTNESS, "polygons")
def skin(rig: Rig) -> None:
    """In a world with a skin, boxes collide as if rounded by it, and balls as they are."""
    rig.start(skin=0.05)
    rig.floor()
    box, ball = (
        rig.dynamic(rig.box(), position=(0, 0.7)),
        rig.dynamic(rig.ball(), position=(3, 0.7)),
    )
    rig.run(1)
    rig.expect("the box's height", box.position.y, 0.6, scale=1)
    rig.expect("the ball's height", ball.position.y, 0.55, scale=1)


@case(ROUNDING)
def snapshot(rig: Rig) -> None:
    """A restored world goes on from where it was."""
    world = rig.start()
    ball = rig.weight(velocity=(3, 0), angular_velocity=1)
    rig.run(0.5)
    saved = world.snapshot()
    rig.run(1)
    ball.destroy()
    world.restore(saved)
    rig.run(0.5)
    rig.expect("the travel", ball.position.x, 3)
    rig.expect("the speed", ball.velocity.y, -G)
    rig.expect("the angle", rig.angle(ball), 1)


@case(EXACT, "polygons exact_snapshots")
def exact_snapshot(rig: Rig) -> None:
    """A pile restored in mid-fall ends on the same bits, in its own world or a new one."""
    world = _pile(rig)
    rig.run(0.8)
    saved = world.snapshot()
    end = _bits(world, 1)
    world.restore(saved)
    rig.confirm("the same world ends the same", _bits(world, 1) == end)
    rig.confirm("a new world ends the same", _bits(rig.system.create_world(saved), 1) == end)


@case(EXACT)
def blow_up(rig: Rig) -> None:
    """A state is finite, or raises an error that names the actor until the world is restored."""
    world = rig.start()
    rocket = rig.weight(1e-3, name="rocket")
    saved = world.snapshot()
    try:
        # Each push is ten times the last, until some number overflows or is refused.
        for power in range(309):
            rocket.add_force(rig.vector(10.0**power, 0))
            world.run(steps=1)
            if not abs(rocket.position.x) + abs(rocket.velocity.x) < float("inf"):
                rig.confirm("no reading is infinite or NaN", False)
                return
    except (pp.InvalidValueError, pp.UnsupportedFeatureError):
        pass
    except pp.SimulationError as error:
        rig.confirm("the error names the actor", "rocket" in str(error))
        rig.confirm("the world is then unusable", _refuses_to_step(world))
    world.restore(saved)
    rig.run(1)
    rig.confirm("the restored world runs", abs(rocket.velocity.y + G) < 0.01)


def _refuses_to_step(world: World) -> bool:
    try:
        world.step()
    except pp.PhysplugError:
        return True
    return False
