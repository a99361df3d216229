"""Friction, restitution and resting."""

import math

from physplug.testing.conformance.case import SOFTNESS, SOLVER, Tolerance, case
from physplug.testing.conformance.rig import Body, G, Rig

HALF_A_STEP = Tolerance(0.025, "a first-order step is off by v dt / 2, which is 1.7% here")
FRICTION = Tolerance(0.02, "friction is bounded by a normal impulse that is itself iterated")
BOUNCE = Tolerance(0.02, "pushing out of an overlap adds a little to a bounce")


def slider(rig: Rig, speed: float, **options: object) -> Body:
    """A flat box that has settled on the floor, and is then set going."""
    box = rig.dynamic(rig.box(1, 0.4), position=(0, 0.2), **options)
    rig.run(0.5)
    box.velocity = rig.vector(speed, 0)
    return box


def _on_slope(rig: Rig, angle: float, shape: object, friction: float) -> Body:
    """An actor 0.5 m high on a slope that falls to the right."""
    rig.start()
    rig.floor(rotation=-angle, friction=friction)
    place = (0.25 * math.sin(angle), 0.25 * math.cos(angle))
    actor = rig.dynamic(shape, position=place, rotation=-angle, friction=friction)
    rig.run(0.5)
    return actor


def rebound(rig: Rig, speed: float, ball: float, floor: float, **options: object) -> float:
    """The share of its speed with which a weightless ball leaves the floor."""
    rig.start_weightless(**options)
    rig.floor(restitution=floor)
    actor = rig.dynamic(rig.ball(), position=(0, 0.73), velocity=(0, -speed), restitution=ball)
    rig.run(0.6)
    return float(actor.velocity.y / speed)


@case(HALF_A_STEP, "polygons")
def sliding_distance(rig: Rig) -> None:
    """A box of the default material, whose friction is 0.5, slides v² / 2 μ g."""
    rig.start()
    rig.floor()
    box = slider(rig, 5)
    rig.run(1.5)
    rig.expect("the distance", box.position.x, 5**2 / (2 * 0.5 * G))
    box = rig.dynamic(rig.box(1, 0.4), position=(-10, 0.198), velocity=(5, 0))
    rig.run(1.5)
    rig.expect("the distance from a start 2 mm deep", box.position.x + 10, 2.5)


@case(Tolerance(0.005, "soft or iterated friction lets a box creep by millimetres"), "polygons")
def slope_holds(rig: Rig) -> None:
    """A box stays on a slope one degree short of the friction angle."""
    box = _on_slope(rig, math.atan(0.5) - math.radians(1), rig.box(2, 0.5), 0.5)
    rig.run(1)
    start = box.position
    rig.run(2)
    rig.expect("the metres crept in 2 s", (box.position - start).length, 0, scale=1)


@case(Tolerance(0.005, "friction is bounded by an iterated impulse; a share of g"), "polygons")
def slope_slides(rig: Rig) -> None:
    """Past the friction angle a box gains g (sin θ - μ cos θ)."""
    for degrees in (28.5, 40):
        angle = math.radians(degrees)
        box = _on_slope(rig, angle, rig.box(2, 0.5), 0.5)
        gain = rig.rate(lambda box=box: box.velocity.length, 1)  # type: ignore[misc]
        expected = G * (math.sin(angle) - 0.5 * math.cos(angle))
        rig.expect(f"the acceleration at {degrees}°", gain, expected, scale=G)


@case(FRICTION, "polygons")
def rolling(rig: Rig) -> None:
    """A disc rolls downhill at 2/3 of g sin θ, and a sphere at 5/7."""
    ball = _on_slope(rig, 0.3, rig.ball(0.25), 0.8)
    share = 2 / 3 if rig.dimensions == 2 else 5 / 7
    gain = rig.rate(lambda: ball.velocity.length, 1)
    rig.expect("the acceleration", gain, share * G * math.sin(0.3))
    rig.expect("the rim's speed", -rig.spin(ball) * 0.25, ball.velocity.length)


@case(FRICTION, "polygons friction_mixing")
def mixed_frictions(rig: Rig) -> None:
    """The friction of a pair is sqrt(a b)."""
    for a, b in ((0.2, 0.8), (0.9, 0.1), (0.16, 4), (0, 1)):
        rig.start()
        rig.floor(friction=a)
        box = slider(rig, 6, friction=b)
        friction = -rig.rate(lambda box=box: box.velocity.x, 0.5) / G  # type: ignore[misc]
        expected = math.sqrt(a * b)
        rig.expect(f"the friction of {b} on {a}", friction, expected, scale=expected or 0.1)


@case(FRICTION, "polygons")
def skid_on_landing(rig: Rig) -> None:
    """A flat box that lands at a slant loses μ times its downward speed."""
    for height in (0.41, 0.435, 0.46):
        rig.start_weightless()
        rig.floor()
        box = rig.dynamic(rig.box(2, 0.4), position=(0, height), velocity=(5, -4))
        rig.run(0.3)
        rig.expect("the speed along the floor", box.velocity.x, 5 - 0.5 * 4)


@case(BOUNCE, "polygons")
def restitution(rig: Rig) -> None:
    """A ball leaves a floor of its own material at e times its speed."""
    for e in (0.3, 0.7, 1):
        rig.expect(f"the rebound at {e}", rebound(rig, 5, e, e), e, scale=1)


@case(BOUNCE, "polygons restitution_mixing")
def mixed_restitutions(rig: Rig) -> None:
    """The restitution of a pair is max(a, b)."""
    for a, b in ((0.3, 0.7), (0.7, 0.3), (0, 0.5), (1, 0.2)):
        rig.expect(f"the rebound of {a} on {b}", rebound(rig, 5, a, b), max(a, b), scale=1)


@case(
    Tolerance(0.05, "the bounce comes up to a step early or late, and the flight is first-order"),
    "polygons restitution_mixing",
)
def rebound_height(rig: Rig) -> None:
    """A ball of restitution 0.8, dropped on a floor of 0, comes back to 0.64 of its height."""
    rig.start()
    rig.floor()
    ball = rig.dynamic(rig.ball(0.2), position=(0, 2.2), restitution=0.8)
    rig.run(0.8)
    rig.expect("the height", max(rig.trace(lambda: ball.position.y, 0.7)) - 0.2, 0.8**2 * 2)


@case(SOFTNESS, "polygons")
def dead_landing(rig: Rig) -> None:
    """The default material does not bounce."""
    rig.start()
    rig.floor()
    ball = rig.dynamic(rig.ball(), position=(0, 2.5))
    rig.run(0.7)
    rig.expect("the height it comes back to", max(rig.trace(lambda: ball.position.y, 1)), 0.5, 1)


@case(Tolerance(0.1, "pushing out of an overlap leaves a little speed"), "polygons")
def restitution_threshold(rig: Rig) -> None:
    """Nothing bounces below the threshold, which by default is 1 m/s."""
    rig.expect("the rebound at 0.8 m/s", rebound(rig, 0.8, 1, 1), 0, scale=1)
    rig.expect("the rebound at 1.3 m/s", rebound(rig, 1.3, 1, 1), 1)
    for speed, threshold, expected in ((2.5, 3, 0), (0.6, 0.3, 1)):
        share = rebound(rig, speed, 1, 1, restitution_threshold=threshold)
        rig.expect(f"the rebound at {speed} m/s, from {threshold} up", share, expected, scale=1)


@case(BOUNCE)
def head_on_collision(rig: Rig) -> None:
    """Two balls keep their momentum, and part at e times the speed that they met at."""
    for e in (0, 0.5, 1):
        rig.start_weightless()
        light = rig.dynamic(rig.ball(), mass=1, velocity=(3, 0), restitution=e)
        heavy = rig.dynamic(rig.ball(), mass=3, position=(1.9, 0), velocity=(-2, 0), restitution=e)
        rig.run(0.5)
        rig.expect(f"the light ball's speed at {e}", light.velocity.x, -0.75 - 3.75 * e, scale=5)
        rig.expect(f"the heavy ball's speed at {e}", heavy.velocity.x, -0.75 + 1.25 * e, scale=5)


@case(BOUNCE)
def cradle(rig: Rig) -> None:
    """A blow passes along a row of elastic balls 3 cm apart, and only the last moves off."""
    for speed in (1.5, 2.3):
        rig.start_weightless(time_step=1 / 240)
        row = [rig.dynamic(rig.ball(), position=(1.03 * i, 0), restitution=1) for i in range(5)]
        row[0].velocity = rig.vector(speed, 0)
        rig.run(0.3)
        rig.expect("the last ball's speed", row[-1].velocity.x, speed)
        rig.expect("the fastest of the rest", max(b.velocity.length for b in row[:-1]), 0, speed)


@case(Tolerance(0.02, "bodies are pushed apart without a matching change of speed"), "polygons")
def glancing_collision(rig: Rig) -> None:
    """A rough, glancing blow keeps momentum and angular momentum, and adds no energy."""
    rig.start_weightless()
    options = {"restitution": 0.4, "inertia": 0.5}
    ball = rig.dynamic(rig.ball(), mass=2, position=(-2, 1), velocity=(4, 0), **options)
    box = rig.dynamic(rig.box(1, 2), mass=3, position=(0, 0.3), rotation=0.2, **options)
    rig.run(1)
    momentum = ball.velocity * 2 + box.velocity * 3
    angular = sum(
        each.mass * rig.z_part(each.position.cross(each.velocity)) + 0.5 * rig.spin(each)
        for each in (ball, box)
    )
    energy = sum(b.mass * b.velocity.length**2 + 0.5 * rig.spin(b) ** 2 for b in (ball, box)) / 2
    rig.confirm("the box is struck", box.velocity.length > 0.5)
    rig.expect("the momentum along", momentum.x, 8)
    rig.expect("the momentum across", momentum.y, 0, scale=8)
    rig.expect("the angular momentum", angular, -8)
    rig.confirm("energy is lost", energy < 16)


@case(SOFTNESS, "polygons")
def resting_height(rig: Rig) -> None:
    """Balls and boxes come to rest on the floor, not in it or above it."""
    rig.start()
    rig.floor()
    ball = rig.dynamic(rig.ball(), position=(-2, 1))
    box = rig.dynamic(rig.box(), position=(2, 1), rotation=0.1)
    rig.run(2)
    for name, actor in (("ball", ball), ("box", box)):
        rig.expect(f"the {name}'s height", actor.position.y, 0.5, scale=1)
        rig.expect(f"the {name}'s vertical speed", actor.velocity.y, 0, scale=1)


@case(Tolerance(0.02, "each 1 m layer keeps a skin or a give of up to 2 cm"), "polygons")
def stack(rig: Rig) -> None:
    """A slightly uneven stack of 20 boxes stands for 10 s without sleep."""
    rig.start()
    rig.floor()
    boxes = [rig.dynamic(rig.box(), position=(0.01 * (i % 2), i + 0.5)) for i in range(20)]
    top = boxes[-1]
    rig.expect("the top's greatest sway", max(rig.trace(lambda: abs(top.position.x), 10)), 0, 20)
    rig.expect("the top's height", top.position.y, 19.5)


@case(Tolerance(0.05, "a contact's give grows with its load over the lighter mass"), "polygons")
def mass_ratio(rig: Rig) -> None:
    """A 1 m box carries one 100 times as heavy."""
    rig.start()
    rig.floor()
    light = rig.dynamic(rig.box(), position=(0, 0.5))
    heavy = rig.dynamic(rig.box(), position=(0.05, 1.5), density=100)
    rig.run(4)
    rig.expect("the heavy box's height", heavy.position.y, 1.5, scale=1)
    rig.expect("the heavy box's place", heavy.position.x, 0.05, scale=1)
    rig.expect("the light box's place", light.position.x, 0, scale=1)


@case(SOLVER, "polygons")
def movable_carries(rig: Rig) -> None:
    """A movable platform lifts a box and drags it along, and is not slowed by it."""
    rig.start()
    lift = rig.movable(rig.box(8, 1, 4), position=(0, -0.5), velocity=(1, 0.5))
    box = rig.dynamic(rig.box(), position=(0, 0.5), density=100)
    rig.run(2)
    rig.expect("the box's speed along", box.velocity.x, 1)
    rig.expect("the box's speed up", box.velocity.y, 0.5, scale=1)
    rig.expect("the platform's height", lift.position.y, 0.5)


@case(HALF_A_STEP, "polygons")
def pixel_units(rig: Rig) -> None:
    """A world in pixels moves as it would in metres."""
    rig.start((0, -100 * G), units_per_meter=100)
    rig.static(rig.box(6000, 100, 6000), position=(0, -50))
    box = rig.dynamic(rig.box(100, 40, 100), position=(0, 20))
    rig.run(0.5)
    box.velocity = rig.vector(500, 0)
    rig.run(1.5)
    rig.expect("the mass", box.mass, 0.4)
    rig.expect("the distance slid", box.position.x, 250)
    rig.expect("the height", box.position.y, 20, scale=100)
