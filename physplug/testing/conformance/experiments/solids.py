"""Motion and geometry that exist only in 3D."""

import math
from collections.abc import Callable
from itertools import product
from typing import Any

import physplug as pp
from physplug.testing.conformance.case import EXACT, ROUNDING, SOFTNESS, Tolerance, case
from physplug.testing.conformance.experiments.contacts import FRICTION, HALF_A_STEP, slider
from physplug.testing.conformance.experiments.shapes import shoot
from physplug.testing.conformance.rig import Body, G, Rig

SEAMS = Tolerance(0.01, "a contact that moves to the next triangle starts cold")


def _sheet(slope: float = 0.0, **placing: object) -> pp.Mesh:
    """A square of 800 triangles, 20 m wide, whose height is `slope` times |x|."""
    vertices = [(x, slope * abs(x), z) for x, z in product(range(-10, 11), repeat=2)]
    corners = [21 * i + j for i, j in product(range(20), repeat=2)]
    triangles = [t for c in corners for t in ((c, c + 1, c + 22), (c, c + 22, c + 21))]
    return pp.Mesh(vertices=vertices, triangles=triangles, **placing)  # type: ignore[arg-type]


def _angular_momentum(actor: Body, moments: tuple[float, float, float]) -> pp.Vec3:
    spin = actor.angular_velocity.rotated(actor.rotation.inverse())
    return pp.Vec3(*(i * w for i, w in zip(moments, spin, strict=True))).rotated(actor.rotation)


@case(Tolerance(0.005, "a rotation stepped to first order loses (ω dt)² / 12"), only=3)
def tilted_spin(rig: Rig) -> None:
    """Angular velocity is in the world's frame, and rotation a quaternion (x, y, z, w)."""
    rig.start_weightless()
    # A quarter turn about z takes x to y, and then a third of a turn about (1, 1, 1) takes y to z.
    spin = pp.Vec3(1, 1, 1).normalized() * (math.tau / 3)
    ball = rig.dynamic(rig.ball(), rotation=(0, 0, 0.5**0.5, 0.5**0.5), angular_velocity=spin)
    rig.run(1)
    rig.expect("x's miss of z", (ball.to_world((1, 0, 0)) - (0, 0, 1)).length, 0, scale=1)
    rig.expect("z's miss of x", (ball.to_world((0, 0, 1)) - (1, 0, 0)).length, 0, scale=1)


@case(ROUNDING, only=3)
def inertia_tensor(rig: Rig) -> None:
    """A slanted dumbbell turns more easily about its bar than across it."""
    rig.start_weightless()
    balls = [rig.ball(offset=(end, end, 0)) for end in (-1, 1)]
    actor = rig.dynamic(
        *balls, mass=2, rotation=pp.Quaternion.from_axis_angle((1, 0, 0), math.pi / 2)
    )
    along, across = 2 * 0.4 * 0.5**2, 2 * (0.4 * 0.5**2 + 2)
    actor.add_angular_impulse((0.1, 0, 0))
    rig.expect("the spin about x", actor.angular_velocity.x, 0.05 * (1 / along + 1 / across))
    rig.expect("the spin about z", actor.angular_velocity.z, 0.05 * (1 / along - 1 / across))
    actor.angular_velocity = pp.Vec3(0, 0, 0)
    actor.add_torque((3, 0, 0))
    rig.world.step(1 / 300)
    rig.expect("the spin from a torque", actor.angular_velocity.z, 0.005 * (1 / along - 1 / across))


@case(Tolerance(0.05, "gyroscopic torque is stepped to first order"), "polygons", only=3)
def tumbling_box(rig: Rig) -> None:
    """A tumbling box keeps its angular momentum and its energy, while its spin wanders."""
    rig.start_weightless()
    spin, moments = pp.Vec3(1, 2, 0.5), (13 / 2, 10 / 2, 5 / 2)
    box = rig.dynamic(rig.box(1, 2, 3), angular_velocity=spin)
    start = _angular_momentum(box, moments)
    drift = rig.trace(lambda: (_angular_momentum(box, moments) - start).length, 4)
    rig.confirm("the box turns", abs(box.rotation.w) < 0.999)
    rig.expect("the momentum's greatest drift", max(drift), 0, scale=start.length)
    energy = _angular_momentum(box, moments).dot(box.angular_velocity) / 2
    rig.expect("the energy", energy, start.dot(spin) / 2)


@case(HALF_A_STEP, "polygons", only=3)
def sliding_any_way(rig: Rig) -> None:
    """A box slides straight, and equally far along and across the axes."""
    for degrees in (90, 45, 200):
        way = pp.Vec3(math.cos(math.radians(degrees)), 0, math.sin(math.radians(degrees)))
        rig.start()
        rig.floor()
        box = slider(rig, 0)
        box.velocity = way * 5
        rig.run(1.5)
        rig.expect(f"the distance at {degrees}°", box.position.dot(way), 5**2 / (2 * 0.5 * G))
        rig.expect("the swerve", box.position.cross(way).y, 0, scale=2.5)


@case(FRICTION, "polygons", only=3)
def sliding_into_rolling(rig: Rig) -> None:
    """A sphere that starts by sliding rolls on at 5/7 of its speed."""
    rig.start()
    rig.floor()
    ball = rig.dynamic(rig.ball(), position=(0, 0.5))
    rig.run(0.3)
    ball.velocity = pp.Vec3(3, 0, -4)
    rig.run(1)
    rig.expect("the speed along x", ball.velocity.x, 3 * 5 / 7)
    rig.expect("the speed along z", ball.velocity.z, -4 * 5 / 7)
    rig.expect("the rim's speed", ball.angular_velocity.length * 0.5, 5 * 5 / 7)


@case(SOFTNESS, "polygons", only=3)
def crossed_beams(rig: Rig) -> None:
    """Beams that cross, so that only their edges meet, lie still on each other."""
    rig.start()
    rig.floor()
    for i in range(5):
        turn = pp.Quaternion.from_axis_angle((0, 1, 0), 1.1 * i)
        top = rig.dynamic(rig.box(3, 0.4, 1), position=(0, 0.2 + 0.4 * i), rotation=turn)
    rig.run(4)
    rig.expect("the top's height", top.position.y, 1.8)
    rig.expect("the top's drift", math.hypot(top.position.x, top.position.z), 0, scale=1)


@case(SOFTNESS, "polygons planes", only=3)
def plane(rig: Rig) -> None:
    """A plane carries actors on the side of its normal, however far from its origin."""
    normal, along = pp.Vec3(2, 6, 3) / 7, pp.Vec3(3, -1, 0)
    rig.start(normal * -G)
    rig.static(pp.Plane(normal=normal, offset=normal), position=normal)
    ball = rig.dynamic(rig.ball(), position=normal * 3 + along * 30)
    box = rig.dynamic(rig.box(), position=normal * 3)
    rig.run(2.5)
    rig.expect("the ball's height", ball.position.dot(normal), 2.5, scale=1)
    rig.expect("the box's height", box.position.dot(normal), 2.5, scale=1)


@case(SOFTNESS, "polygons cylinders", only=3)
def cylinder(rig: Rig) -> None:
    """A cylinder stands on its end, and on its side rolls downhill at 2/3 of g sin θ."""
    form = pp.Cylinder(radius=0.5, height=1.4)
    rig.start()
    rig.floor()
    standing = rig.dynamic(form, position=(0, 0.9))
    rig.run(1.5)
    rig.expect("the height on its end", standing.position.y, 0.7, scale=1)
    rig.start((G * math.sin(0.3), -G * math.cos(0.3)))
    rig.floor(friction=0.8)
    turn = pp.Quaternion.from_axis_angle((1, 0, 0), math.pi / 2)
    roller = rig.dynamic(form, position=(0, 0.5), rotation=turn, friction=0.8)
    rig.run(0.5)
    gain = rig.rate(lambda: roller.velocity.x, 1)
    rig.expect("the acceleration", gain, 2 / 3 * G * math.sin(0.3))
    rig.expect("the height on its side", roller.position.y, 0.5, scale=1)


@case(SOFTNESS, "cylinders", only=3)
def cylinder_side(rig: Rig) -> None:
    """A cylinder has its radius all round."""
    for angle in (0.3, 2, 4.4):
        out = pp.Vec3(math.cos(angle), 0, math.sin(angle))
        rig.start(out * -G)
        rig.static(pp.Cylinder(radius=1.2, height=2))
        ball = rig.dynamic(rig.ball(), position=out * 1.8)
        rig.run(0.3)
        rig.expect("the distance of a ball on it", ball.position.length, 1.7, scale=1)


@case(SOFTNESS, "polygons hulls", only=3)
def hull(rig: Rig) -> None:
    """An octahedron falls onto a face, and hulls stack."""
    rig.start()
    rig.floor()
    tips = [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1), (0.1, 0.1, 0.1)]
    turn = pp.Quaternion.from_axis_angle((1, 0, 2), 0.4)
    die = rig.dynamic(pp.Hull(tips), position=(-6, 1.1), rotation=turn)
    ring = [(math.cos(i * math.tau / 6), math.sin(i * math.tau / 6)) for i in range(6)]
    nut = pp.Hull([(x, y, z) for x, z in ring for y in (-0.3, 0.3)])
    for i in range(4):
        turn = pp.Quaternion.from_axis_angle((0, 1, 0), 0.4 * i)
        top = rig.dynamic(nut, position=(0.05 * i, 0.3 + 0.6 * i), rotation=turn)
    rig.run(4)
    rig.expect("the octahedron's mass", die.mass, 4 / 3)
    rig.expect("the octahedron's height", die.position.y, 1 / math.sqrt(3), scale=1)
    rig.expect("the stack's miss", (top.position - (0.15, 2.1, 0)).length, 0, scale=2.1)


@case(SOFTNESS, "polygons meshes", only=3)
def mesh_surface(rig: Rig) -> None:
    """A mesh keeps its hollows, and is solid from both sides."""
    rig.start()
    rig.static(_sheet(slope=0.75))
    ball = rig.dynamic(rig.ball(), position=(0, 1, 0.3))
    rig.run(1)
    rig.expect("a ball's height in a valley", ball.position.y, 0.5 * 1.25, scale=1)
    for side in (1, -1):
        rig.start((0, -G * side))
        rig.static(_sheet())
        ball = rig.dynamic(rig.ball(), position=(0.3, side, 0.1))
        box = rig.dynamic(rig.box(), position=(3.3, side, 0.1))
        rig.run(1)
        rig.expect(f"a ball's height on side {side}", ball.position.y, side / 2, scale=1)
        rig.expect(f"a box's height on side {side}", box.position.y, side / 2, scale=1)


def _add_placed(feature: str, kind: Callable[..., Any], top: float, **size: Any) -> None:
    """`top` is how far the solid reaches along its own y, and it is less along x."""

    def experiment(rig: Rig) -> None:
        rig.start((-G, 0))
        rig.static(kind(offset=(2, 3, 4), rotation=rig.turn(-math.pi / 2), **size))
        ball = rig.dynamic(rig.ball(), position=(2.6 + top, 3, 4))
        rig.run(0.4)
        rig.expect("the miss of a ball on it", (ball.position - (2.5 + top, 3, 4)).length, 0, 1)

    name = kind.__name__.lower()
    experiment.__name__ = f"placed_{name}"
    experiment.__doc__ = f"A {name} lies where its offset and rotation put it in its actor."
    case(SOFTNESS, feature, only=3)(experiment)


_add_placed("polygons", pp.Box, 1.5, size=(1, 3, 1))
_add_placed("capsules", pp.Capsule, 1.5, radius=0.7, height=3)
_add_placed("cylinders", pp.Cylinder, 1.5, radius=0.7, height=3)
_add_placed("hulls", pp.Hull, 1.5, vertices=list(product((-0.5, 0.5), (-1.5, 1.5), (-0.5, 0.5))))
_add_placed("planes", pp.Plane, 0)
_add_placed(
    "meshes", pp.Mesh, 1, vertices=[(-2, 1, -1), (0, 1, 2), (2, 1, -1)], triangles=[(0, 1, 2)]
)


@case(SEAMS, "meshes", only=3)
def rolling_over_mesh(rig: Rig) -> None:
    """A sphere rolls over a flat mesh without a bump."""
    rig.start()
    rig.static(_sheet())
    ball = rig.dynamic(rig.ball(), position=(-6, 0.5, -4))
    rig.run(0.3)
    ball.velocity, ball.angular_velocity = pp.Vec3(4, 0, 3), pp.Vec3(6, 0, -8)
    bumps = rig.trace(lambda: abs(ball.velocity.y), 2.5)
    rig.expect("the greatest vertical speed", max(bumps), 0, scale=5)
    rig.expect("the change of velocity", (ball.velocity - (4, 0, 3)).length, 0, scale=5)


@case(SEAMS, "polygons meshes", only=3)
def sliding_over_mesh(rig: Rig) -> None:
    """A frictionless box does not snag on a mesh's inner edges."""
    rig.start()
    rig.static(_sheet(), friction=0)
    box = rig.dynamic(rig.box(), position=(-6.2, 0.5, -4.1), friction=0)
    rig.run(0.3)
    box.velocity = pp.Vec3(4, 0, 3)
    rig.run(2.5)
    rig.expect("the change of velocity", (box.velocity - (4, 0, 3)).length, 0, scale=5)
    rig.expect("the spin", box.angular_velocity.length, 0, scale=5)


@case(SOFTNESS, "meshes", only=3)
def movable_mesh(rig: Rig) -> None:
    """A movable mesh lifts what lies on it."""
    rig.start()
    rig.movable(_sheet(), velocity=(0, 1))
    ball = rig.dynamic(rig.ball(), position=(0.3, 0.5, 0.1))
    rig.run(1)
    rig.expect("the ball's height", ball.position.y, 1.5, scale=1)


@case(EXACT, "polygons meshes continuous_collision", only=3)
def no_tunnelling_through_mesh(rig: Rig) -> None:
    """Nothing passes through a static mesh below 50 m/s."""
    shoot(rig, _sheet(rotation=rig.turn(math.pi / 2), offset=(0, 0.3, 0.4)))
