"""Each kind of geometry, and actors too fast for it."""

import math

import physplug as pp
from physplug.testing.conformance.case import EXACT, ROUNDING, SOFTNESS, Tolerance, case
from physplug.testing.conformance.rig import Rig

# Starts that put the wall at different points of a step.
_RUN_UPS = (2.0, 2.2, 2.45, 2.7)


@case(SOFTNESS, "polygons", only=2)
def concave_polygon(rig: Rig) -> None:
    """A concave polygon, in either winding, keeps its hollow."""
    cup = [(-2, 0), (2, 0), (2, 2), (1, 2), (1, 1), (-1, 1), (-1, 2), (-2, 2)]
    for vertices in (cup, cup[::-1]):
        rig.start()
        rig.floor()
        holder = rig.dynamic(pp.Polygon(vertices))
        ball = rig.dynamic(rig.ball(), position=(0, 2))
        rig.run(1.5)
        rig.expect("the mass", holder.mass, 6)
        rig.expect("the ball's height in the cup", ball.position.y - holder.position.y, 1.5, 1)


@case(SOFTNESS, "polygons", only=2)
def many_sided_polygon(rig: Rig) -> None:
    """A polygon of 40 sides is solid all round."""
    corners = [pp.Vec2(2, 0).rotated((i + 0.5) * math.tau / 40) for i in range(40)]
    for side in (0, 7, 19, 32):
        out = pp.Vec2(1, 0).rotated(side * math.tau / 40)
        rig.start(out * -10)
        rig.static(pp.Polygon(corners))
        ball = rig.dynamic(rig.ball(), position=out * 2.6)
        rig.run(0.7)
        expected = 2 * math.cos(math.pi / 40) + 0.5
        rig.expect(f"the ball's distance on side {side}", ball.position.length, expected, scale=1)


@case(SOFTNESS, "polygons capsules")
def capsule(rig: Rig) -> None:
    """A capsule rests at half its height when upright, and at its radius once it has toppled."""
    rig.start()
    rig.floor()
    form = pp.Capsule(radius=0.25, height=2)
    upright = rig.dynamic(form, position=(-5, 1.1), fixed_rotation=True)
    toppled = rig.dynamic(form, position=(5, 1), rotation=0.8)
    rig.run(2.5)
    rig.expect("the upright height", upright.position.y, 1, scale=1)
    rig.expect("the toppled height", toppled.position.y, 0.25, scale=1)


@case(SOFTNESS, "polygons capsules", only=2)
def rounded_polygon(rig: Rig) -> None:
    """A radius rounds a box within its size, and grows a polygon all round."""
    rig.start()
    rig.floor()
    options = {"rotation": math.pi / 4, "fixed_rotation": True}
    box = rig.dynamic(rig.box(radius=0.3), position=(-3, 1), **options)
    wedge = rig.dynamic(pp.Polygon([(-1, 0), (1, 0), (0, 1)], radius=0.2), position=(3, 0.5))
    rig.run(1.5)
    rig.expect("the box's height on its corner", box.position.y, 0.2 * math.sqrt(2) + 0.3, 1)
    rig.expect("the polygon's height", wedge.position.y, 0.2, scale=1)


@case(SOFTNESS, "polygons chains", only=2)
def two_sided_edges(rig: Rig) -> None:
    """Segments and chains are solid from both sides."""
    edges = (pp.Segment((-5, 0), (5, 0)), pp.Chain([(-5, 0), (-1, 0), (1, 0), (5, 0)]))
    for edge in edges:
        for side in (1, -1):
            rig.start((0, -10 * side))
            rig.static(edge)
            ball = rig.dynamic(rig.ball(), position=(0, side))
            box = rig.dynamic(rig.box(), position=(3, side))
            rig.run(1)
            where = f"{'above' if side > 0 else 'below'} a {type(edge).__name__.lower()}"
            rig.expect(f"a ball {where}", ball.position.y, side / 2, scale=1)
            rig.expect(f"a box {where}", box.position.y, side / 2, scale=1)


@case(SOFTNESS, "chains capsules", only=2)
def thick_edges(rig: Rig) -> None:
    """Edges with a radius carry each other. Without one they pass through."""
    for radius in (0.1, 0):
        rig.start(continuous=rig.system.supports("continuous_collision"))
        rig.static(pp.Chain([(-5, 0), (0, 0), (5, 0)], radius=radius))
        stick = rig.dynamic(pp.Segment((-1, 0), (1, 0), radius=radius), position=(0.3, 0.5))
        rig.run(1)
        if radius:
            rig.expect("the stick's height", stick.position.y, 0.2, scale=1)
        else:
            rig.confirm("a bare segment falls through a bare chain", stick.position.y < -4)


@case(
    Tolerance(0.01, "a contact that moves to the next edge starts cold"), "polygons chains", only=2
)
def no_snag(rig: Rig) -> None:
    """A frictionless box or ball keeps its speed over a chain's inner vertices, either way."""
    for name, shape in (("box", rig.box()), ("ball", rig.ball())):
        for speed in (4, -4):
            rig.start()
            rig.static(pp.Chain([(x / 2, 0) for x in range(-24, 25)]), friction=0)
            actor = rig.dynamic(shape, position=(0.1, 0.5), friction=0)
            rig.run(0.5)
            actor.velocity = rig.vector(speed, 0)
            rig.run(2)
            rig.expect(f"the {name}'s travel", actor.position.x - 0.1, 2 * speed)
            rig.expect(f"the {name}'s speed", actor.velocity.x, speed)
            rig.expect(f"the {name}'s spin", rig.spin(actor), 0, scale=4)


@case(EXACT, "chains continuous_collision", only=2)
def closed_chain(rig: Rig) -> None:
    """A closed chain is a hollow loop, which keeps a fast, bouncing ball inside."""
    rig.start_weightless()
    room = pp.Chain([(-2, -2), (2, -2), (2, 2), (-2, 2)], closed=True)
    rig.static(room, restitution=1, friction=0)
    ball = rig.dynamic(rig.ball(0.1), velocity=(37, 23), restitution=1, friction=0)
    reach = max(rig.trace(lambda: max(map(abs, ball.position)), 3))
    rig.confirm("the ball gets to the walls and stays inside", 1.5 < reach < 2)


def shoot(rig: Rig, wall: object) -> None:
    """Fire small actors at 49 m/s at a wall that stands in the plane x = 0."""
    for name, shape in (("ball", rig.ball(0.05)), ("box", rig.box(0.1, 0.1, 0.1))):
        for side in (1, -1):
            rig.start_weightless()
            rig.static(wall)
            shots = [
                rig.dynamic(shape, position=(side * run_up, 2 * i - 3), velocity=(-49 * side, 0))
                for i, run_up in enumerate(_RUN_UPS)
            ]
            rig.run(0.25)
            stopped = all(0 < shot.position.x * side < 1 for shot in shots)
            rig.confirm(
                f"each {name} from the {'right' if side > 0 else 'left'} is stopped", stopped
            )


@case(EXACT, "polygons continuous_collision")
def no_tunnelling(rig: Rig) -> None:
    """Nothing passes through a static wall 2 cm thick below 50 m/s."""
    shoot(rig, rig.box(0.02, 20, 20))


@case(EXACT, "polygons chains continuous_collision", only=2)
def no_tunnelling_through_edges(rig: Rig) -> None:
    """Nothing passes through a static segment or chain below 50 m/s."""
    shoot(rig, pp.Segment((0, -10), (0, 10)))
    shoot(rig, pp.Chain([(0, y) for y in range(-10, 11, 2)]))


@case(Tolerance(0.02, "pushing out of an overlap leaves a little speed"), "polygons bullets")
def bullet(rig: Rig) -> None:
    """A bullet at 80 m/s hits a thin dynamic plank, and shares its momentum with it."""
    for run_up in _RUN_UPS:
        rig.start_weightless()
        plank = rig.dynamic(rig.box(0.1, 2, 2), mass=9, fixed_rotation=True)
        shot = rig.dynamic(
            rig.ball(0.05), mass=1, position=(-run_up, 0), velocity=(80, 0), bullet=True
        )
        rig.run(0.2)
        rig.expect("the plank's speed", plank.velocity.x, 8)
        rig.confirm("the bullet stays behind the plank", shot.position.x < plank.position.x)


@case(ROUNDING, "polygons")
def queries(rig: Rig) -> None:
    """Rays and overlaps find shapes where geometry puts them, even before a step."""
    world, at = rig.start_weightless(), rig.vector
    ball = rig.dynamic(rig.ball(1), position=(9, 9))
    box = rig.static(rig.box(2, 2), position=(8, 0), rotation=math.pi / 4)
    ball.position = at(4, 0)
    for _ in range(2):
        hits = world.ray_cast_all(at(0, 0.6), at(20, 0.6))
        rig.confirm("a ray hits the ball and then the box", [h.actor for h in hits] == [ball, box])
        for hit, x, up in zip(hits, (3.2, 8.6 - math.sqrt(2)), (0.6, 0.5**0.5), strict=False):
            rig.expect("the distance", hit.distance, x)
            rig.expect("the normal's y", hit.normal.y, up)
        inside = world.ray_cast(at(4, 0), at(20, 0))
        rig.confirm("a ray misses the shape it starts in", inside and inside.actor is box)
        rig.confirm("a point is in the ball", world.shapes_at(at(4.6, 0.6)) == list(ball.shapes))
        rig.confirm("a point by the ball is in nothing", not world.shapes_at(at(4.8, 0.8)))
        probed = world.shapes_overlapping(rig.ball(0.5), at(6.2, 0))
        rig.confirm("a probe overlaps just the box", probed == list(box.shapes))
        world.step()
