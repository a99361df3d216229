"""Things that should lie still, or slide on undisturbed."""

import math
from itertools import product
from random import Random

import physplug as pp
from physplug.testing.conformance.case import case
from physplug.testing.conformance.hard.marks import UNSEEN, USABLE
from physplug.testing.conformance.rig import G, Rig


@case(UNSEEN, "polygons", graded=True)
def small_stack(rig: Rig) -> None:
    """Twenty 4 cm dice, set down within 1 mm, stand for 3 s. The top's miss, of the height."""
    dice = Random(3)
    rig.start()
    rig.floor()
    for i in range(20):
        place = rig.vector(dice.uniform(-1e-3, 1e-3), 0.04 * (i + 0.5))
        top = rig.dynamic(rig.box(0.04, 0.04, 0.04), position=place, mass=0.06)
    rig.run(3)
    rig.expect("the top's miss", (top.position - place).length, 0, scale=0.8)


@case(UNSEEN, "polygons", graded=True)
def far_from_origin(rig: Rig) -> None:
    """80 km from the origin, a ball drifts at 15 cm/s and five boxes stand."""
    rig.start_weightless()
    ball = rig.weight(position=(8e4, 0), velocity=(0.15, 0))
    rig.run(2)
    rig.expect("the way", ball.position.x - 8e4, 0.3)
    rig.start()
    rig.floor(position=(8e4, 8e4))
    for i in range(5):
        top = rig.dynamic(rig.box(), position=(8e4 + 0.02 * i, 8e4 + i + 0.5))
    rig.run(2)
    rig.expect("the top's height", top.position.y - 8e4, 4.5)


@case(UNSEEN, "polygons", graded=True)
def short_step(rig: Rig) -> None:
    """One step of 0.1 ms, or of 0.1 µs, does not stir a stack. Its jump, of a box's height."""
    for dt in (1e-4, 1e-7):
        world = rig.start()
        rig.floor()
        top = [rig.dynamic(rig.box(), position=(0, i + 0.5)) for i in range(6)][-1]
        rig.run(2)
        rest = top.position.y
        world.step(dt)
        heights = rig.trace(lambda top=top: top.position.y, 1)  # type: ignore[misc]
        rig.expect(f"the jump after {dt:g} s", max(abs(y - rest) for y in heights), 0, scale=1)


@case(UNSEEN, "polygons", graded=True)
def flush_tiles(rig: Rig) -> None:
    """A smooth box keeps its speed over a floor of flush tiles."""
    for speed, upright in product((0.8, 6), (False, True)):
        rig.start()
        for x in range(-1, 14):
            rig.static(rig.box(1, 1, 4), position=(x, -0.5), friction=0)
        box = rig.dynamic(
            rig.box(0.7, 0.7, 0.7), position=(0, 0.36), friction=0, fixed_rotation=upright
        )
        rig.run(0.3)
        box.velocity = rig.vector(speed, 0)
        rig.run(2)
        rig.expect(f"the speed from {speed} m/s", box.velocity.x, speed)


@case(USABLE, "polygons sleep", graded=True)
def awake_at_the_top(rig: Rig) -> None:
    """A ball that rolls up a slope of 0.6° does not fall asleep as it turns back."""
    slope = math.radians(0.6)
    gain = G * math.sin(slope) * (2 / 3 if rig.dimensions == 2 else 5 / 7)
    rig.start((-G * math.sin(slope), -G * math.cos(slope)), sleep=True)
    rig.floor()
    ball = rig.dynamic(
        rig.ball(), position=(0, 0.5), velocity=(2 * gain, 0), angular_velocity=-4 * gain
    )
    rig.run(6)
    rig.expect("the speed back down", -ball.velocity.x, 4 * gain)


def _cube(points: int, roughness: float = 0.0) -> pp.Hull:
    dice, ticks = Random(5), [i / (points - 1) - 0.5 for i in range(points)]
    return pp.Hull([[t + dice.gauss(0, roughness) for t in at] for at in product(ticks, repeat=3)])


@case(UNSEEN, "polygons hulls", only=3, graded=True)
def stacked_hulls(rig: Rig) -> None:
    """A cube given as a hull stays where it is set on another. Its miss, of its size."""
    for points, shift in ((2, 0.3), (5, 0.15)):
        rig.start()
        rig.floor()
        rig.dynamic(_cube(points), position=(0, 0.51))
        top = rig.dynamic(_cube(points), position=(shift, 1.52))
        rig.run(2.5)
        rig.expect("the miss", (top.position - (shift, 1.5, 0)).length, 0, scale=1)


@case(UNSEEN, "polygons hulls", only=3, graded=True)
def rough_hull(rig: Rig) -> None:
    """A scanned cube, rough by 2 µm or 0.2 mm, lies still for 5 s. Its way, of its size."""
    for roughness in (2e-6, 2e-4):
        rig.start()
        rig.floor()
        cube = rig.dynamic(_cube(6, roughness), position=(0, 0.505))
        rig.run(5)
        rig.expect(f"the way at {roughness:g} m", (cube.position - (0, 0.5, 0)).length, 0, scale=1)


@case(UNSEEN, "polygons", only=3, graded=True)
def turntable(rig: Rig) -> None:
    """A box well within its grip stays put on a turntable for 15 s. Its slip, of the radius."""
    rig.start()
    spin = pp.Vec3(0, 1.6, 0)
    table = rig.movable(rig.box(5, 0.2, 5, offset=(0, -0.1)), angular_velocity=spin, friction=0.9)
    box = rig.dynamic(
        rig.box(0.3, 0.3, 0.3),
        position=(1, 0.15),
        velocity=spin.cross((1, 0, 0)),
        angular_velocity=spin,
        friction=0.9,
    )
    rig.run(15)
    rig.expect("the slip", (table.to_local(box.position) - (1, 0.15, 0)).length, 0, scale=1)
