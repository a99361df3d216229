"""Blows, and things that are fast for their size."""

import math
from itertools import product
from random import Random
from typing import Any

import physplug as pp
from physplug.testing.conformance.case import case
from physplug.testing.conformance.hard.marks import EVERY_TRY, UNSEEN, USABLE
from physplug.testing.conformance.rig import G, Rig


def _wrong(rig: Rig, what: str, tries: list[bool]) -> None:
    rig.expect(what, sum(tries), 0, scale=len(tries))


@case(USABLE, "distance_joint", graded=True)
def touching_cradle(rig: Rig) -> None:
    """In Newton's cradle, with balls that touch, the last rises as high as the first fell."""
    rig.start(restitution_threshold=0.1)
    balls = []
    for i, angle in enumerate((-0.9, 0, 0, 0, 0)):
        hook, place = (0.4 * i, 2), (0.4 * i + 2 * math.sin(angle), 2 - 2 * math.cos(angle))
        balls.append(rig.dynamic(rig.ball(0.2), position=place, friction=0, restitution=1))
        rig.join(pp.Distance, balls[-1], anchors=(hook, place))
    fall = balls[0].position.y
    rig.expect("the last ball's rise", max(rig.trace(lambda: balls[-1].position.y, 2)), fall)


@case(USABLE, "polygons", graded=True)
def flat_bounce(rig: Rig) -> None:
    """An elastic box dropped flat, on a floor or a post, comes back to its height without spin."""
    for width in (8, 0.3):
        rig.start()
        rig.static(rig.box(width, 1, width), position=(0, -0.5), restitution=1)
        box = rig.dynamic(rig.box(), position=(0, 3), restitution=1)
        rig.run(0.85)
        spin = box.angular_velocity if rig.dimensions == 2 else box.angular_velocity.length
        rig.expect("its side's speed from spin", spin / 2, 0, scale=math.sqrt(5 * G))
        heights = rig.trace(lambda box=box: box.position.y, 0.9)  # type: ignore[misc]
        rig.expect(f"the height off {width} m", max(heights) - 0.5, 2.5)


def _swing_at_ball(rig: Rig, spin: float, phase: float, hinged: bool) -> bool:
    """Whether a paddle 3 cm thick leaves a ball behind."""
    world = rig.start_weightless()
    angle, blade = -0.8 - spin * world.time_step * phase, rig.box(1, 0.03, 0.4, offset=(0.5, 0))
    motion: dict[str, Any] = {"rotation": angle, "angular_velocity": spin}
    if hinged:
        middle = rig.vector(-math.sin(angle), math.cos(angle)) * (spin / 2)
        paddle = rig.dynamic(blade, mass=20, velocity=middle, **motion)
        rig.join(pp.Revolute, paddle, anchor=(0, 0))
    else:
        rig.movable(blade, **motion)
    ball = rig.dynamic(rig.ball(0.04), position=(0.75, 0), mass=0.1, bullet=hinged)
    world.run(steps=math.ceil((0.8 - angle) / spin / world.time_step))
    return bool(ball.velocity.length < 0.7 * 0.75 * spin or ball.velocity.y < 0)


_SWINGS = tuple(product((12, 35), (0, 0.2, 0.4, 0.6, 0.8)))


@case(EVERY_TRY, "polygons", graded=True)
def flipper(rig: Rig) -> None:
    """A thin movable paddle, at 12 or 35 rad/s, strikes a ball. The share of swings that miss."""
    _wrong(rig, "the misses", [_swing_at_ball(rig, *swing, hinged=False) for swing in _SWINGS])


@case(EVERY_TRY, "polygons revolute_joint bullets", graded=True)
def bat(rig: Rig) -> None:
    """So does a dynamic one on a hinge, if the ball is a bullet. The share that miss."""
    _wrong(rig, "the misses", [_swing_at_ball(rig, *swing, hinged=True) for swing in _SWINGS])


@case(EVERY_TRY, "polygons sensors contact_events", graded=True)
def fast_through_sensor(rig: Rig) -> None:
    """A thin sensor sees each ball that crosses it at 15 or 45 m/s. The share that it misses."""
    world = rig.start_weightless()
    entered: list[Any] = []
    rig.static(rig.box(0.08, 60, 4), sensor=True).on(pp.SensorEnter, entered.append)
    balls = [
        rig.dynamic(
            rig.ball(0.05),
            position=(-1.5 - speed * world.time_step * i / 10, i - speed / 2),
            velocity=(speed, 0),
        )
        for speed, i in product((15, 45), range(10))
    ]
    rig.run(0.3)
    seen = [event.second for event in entered]
    _wrong(rig, "the crossings not seen once", [seen.count(ball) != 1 for ball in balls])


@case(UNSEEN, "polygons", graded=True)
def near_miss(rig: Rig) -> None:
    """A 3 cm ball that passes a corner by 5 mm flies straight. Its change of velocity."""
    for speed in (3, 30):
        world = rig.start_weightless()
        balls = []
        for i in range(8):
            rig.static(rig.box(), position=(4 * i - 0.5, -0.5))
            place = (4 * i + 0.02, 0.6 + speed * world.time_step * i / 8)
            balls.append(rig.dynamic(rig.ball(0.015), position=place, velocity=(0, -speed)))
        world.run(steps=math.ceil(2.2 / speed / world.time_step))
        change = max((ball.velocity - rig.vector(0, -speed)).length for ball in balls)
        rig.expect(f"the greatest change at {speed} m/s", change, 0, scale=speed)


@case(EVERY_TRY, "polygons capsules continuous_collision", only=3, graded=True)
def thin_on_thin(rig: Rig) -> None:
    """Spinning cards and needles at 40 m/s stay above a 2 mm sheet. The share that get through."""
    dice, through = Random(8), []
    for shape in (pp.Box((0.09, 0.002, 0.06)), pp.Capsule(0.002, 0.15)) * 8:
        rig.start()
        rig.static(rig.box(60, 0.002, 60))
        axis, spin = ([dice.uniform(-20, 20) for _ in "xyz"] for _ in range(2))
        thing = rig.dynamic(
            shape,
            mass=0.02,
            position=(2, dice.uniform(0.4, 1.1)),
            rotation=pp.Quaternion.from_axis_angle(axis, dice.uniform(0, math.pi)),
            velocity=(0, -40),
            angular_velocity=spin,
        )
        rig.run(0.25)
        through.append(thing.position.y < -0.1)
    _wrong(rig, "those that get through", through)
