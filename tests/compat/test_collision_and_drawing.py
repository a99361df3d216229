"""Routines that need no backend, debug drawing and manifolds, each beside the real pybox2d."""

import math
import random

import numpy as np
import pytest

SINGLE = 1e-4
"""pybox2d computes in single precision."""


@pytest.fixture
def alike(real, install):
    """Runs a program, which returns rows of numbers, on both with the same dice."""

    def alike(program, tolerance=SINGLE):
        theirs, ours = (program(b2, random.Random(5)) for b2 in (real, install("builtin")))
        assert len(ours) == len(theirs)
        for index, (our_row, their_row) in enumerate(zip(ours, theirs, strict=True)):
            assert our_row == pytest.approx(their_row, abs=tolerance), f"row {index}"
        return theirs

    return alike


def numbers(dice, count, size=1.0):
    return [dice.uniform(-size, size) for _ in range(count)]


def frame(b2, dice, size):
    made = b2.b2Transform()
    made.Set(numbers(dice, 2, size), dice.uniform(-3, 3))
    return made


def shape(b2, dice, kind):
    if kind == "Circle":
        return b2.b2CircleShape(radius=dice.uniform(0.2, 1), pos=numbers(dice, 2, 0.3))
    if kind == "Edge":
        return b2.b2EdgeShape(vertices=[(-1, dice.random()), (1, dice.random())])
    count = dice.randint(3, 7)
    angles = [(i + dice.random() / 2) * math.tau / count for i in range(count)]
    return b2.b2PolygonShape(vertices=[(math.cos(a), 0.7 * math.sin(a)) for a in angles])


def any_two(b2, dice):
    return [shape(b2, dice, dice.choice(["Circle", "Edge", "Polygon"])) for _ in range(2)]


def test_matrices_and_vectors(alike):
    def program(b2, dice):
        u, v = (b2.b2Vec3(*numbers(dice, 3)) for _ in range(2))
        small = b2.b2Mat22(*numbers(dice, 4))
        large, flat = b2.b2Mat33((2, 1, 0.5), (1, 3, -1), (0.5, -1, 4)), b2.b2Mat33()
        symmetric, point = b2.b2Mat33(), b2.b2Vec2(0.3, -0.8)
        inverse, square = small.inverse, small * small  # or pybox2d frees them under a column
        large.GetInverse22(flat)
        large.GetSymInverse33(symmetric)
        return [
            [*u.cross(v), u.dot(v), u.length, *(-u), *(u / 2 - v)],
            [*small.col1, *inverse.col2, small.angle, *small.Solve(point)],
            [*b2.b2Mul(small, point), *b2.b2MulT(small, point), *square.col2],
            [*large.Solve33(u), *large.Solve22(point), *(large * v), *b2.b2Mul22(large, point)],
            [*flat.col1, *flat.col3, *symmetric.col2],
            [*b2.b2Mat22((1, 2), (2, 4)).Solve(point)],
        ]

    alike(program)


@pytest.mark.parametrize("radii", [True, False])
def test_distances(alike, radii):
    def program(b2, dice):
        rows = []
        for _ in range(200):
            (a, b), xa, xb = any_two(b2, dice), frame(b2, dice, 2), frame(b2, dice, 2)
            found = b2.b2Distance(a, 0, b, 0, xa, xb, radii)
            points = (*found.pointA, *found.pointB) if found.distance > SINGLE else ()
            rows.append([found.distance, b2.b2TestOverlap(a, 0, b, 0, xa, xb), *points])
        return rows

    assert 20 < sum(row[1] for row in alike(program)) < 180


def test_times_of_impact(alike):
    def program(b2, dice):
        rows = []
        for _ in range(100):
            a, b = any_two(b2, dice)
            still = b2.b2Sweep(c0=(0, 0), c=(0, 0), a0=1, a=1, localCenter=(0, 0), alpha0=0)
            ends = {"c0": (dice.uniform(-6, 0), 1), "c": (4, dice.uniform(-2, 7))}
            moving = b2.b2Sweep(**ends, a0=0, a=dice.uniform(-1, 1), localCenter=(0.1, 0), alpha0=0)
            rows.append(b2.b2TimeOfImpact(a, 0, b, 0, still, moving, 1.0))
        return rows

    # Box2D stops within 1.25 mm, which takes longer where the two only graze.
    assert {state for state, _ in alike(program, tolerance=2e-3)} == {2, 3, 4}


@pytest.mark.parametrize(
    ("routine", "kinds"),
    [
        ("Polygons", ("Polygon", "Polygon")),
        ("Circles", ("Circle", "Circle")),
        ("PolygonAndCircle", ("Polygon", "Circle")),
        ("EdgeAndCircle", ("Edge", "Circle")),
    ],
)
def test_manifolds(alike, routine, kinds):
    def program(b2, dice):
        rows = []
        for _ in range(200):
            a, b = (shape(b2, dice, kind) for kind in kinds)
            xa, xb, local = frame(b2, dice, 0.1), frame(b2, dice, 1.7), b2.b2Manifold()
            getattr(b2, f"b2Collide{routine}")(local, a, xa, b, xb)
            rows.append([local.pointCount])
            if local.pointCount:
                world = b2.b2WorldManifold()
                world.Initialize(local, xa, a.radius, xb, b.radius)
                rows[-1] += [*world.normal, *np.ravel(world.points[: local.pointCount])]
                if routine == "Polygons":
                    rows[-1] += [local.type_, *local.localNormal, *local.localPoint]
                    rows[-1] += [x for p in local.points for x in (*p.localPoint, p.id.key)]
        return rows

    assert 20 < sum(row[0] > 0 for row in alike(program)) < 180


@pytest.mark.requires("pre_contact", "contact_points")
def test_a_crate_on_a_chain_has_two_lasting_points_that_share_its_weight(both):
    def program(b2):
        states, seen = [], []

        class Listener(b2.b2ContactListener):
            def PreSolve(self, contact, old):
                states.append(b2.b2GetPointStates(old, contact.manifold))

            def PostSolve(self, contact, impulse):
                points = sorted(zip(contact.worldManifold.points, impulse.normalImpulses))  # noqa: B905
                seen[:] = (
                    contact.childIndexA,
                    impulse.count,
                    *(x for p, j in points for x in (*p, j)),
                )

        world = b2.b2World(contactListener=Listener())
        world.CreateStaticBody().CreateChainFixture(vertices_chain=[(-9, 0), (-3, 0), (3, 0)])
        crate = world.CreateDynamicBody(position=(0, 0.515))
        crate.CreatePolygonFixture(box=(1, 0.5), density=3)
        crate.localCenter = (0.5, 0)
        for _ in range(25):
            world.Step(1 / 60, 8, 3)
        return states[0], states[-1], seen

    theirs, ours = both(program)
    assert ours[:2] == theirs[:2] == (((0, 0), (1, 1)), ((2, 2), (2, 2)))
    assert ours[2] == pytest.approx(theirs[2], abs=0.02)


@pytest.mark.parametrize("base", ["b2Draw", "b2DrawExtended"])
def test_debug_drawing_makes_the_same_calls(alike, base):
    methods = ["Polygon", "SolidPolygon", "Circle", "SolidCircle", "Segment", "Transform"]

    def program(b2, dice):
        calls = []

        def recorder(index):
            def draw(self, *arguments):
                if isinstance(arguments[0], b2.b2Transform):
                    arguments = arguments[0].position, arguments[0].angle
                flat = (np.ravel(list(x) if hasattr(x, "__len__") else x) for x in arguments)
                calls.append([index, *np.concatenate(list(flat))])

            return draw

        named = {f"Draw{name}": recorder(i) for i, name in enumerate(methods)}
        pen = type("Pen", (getattr(b2, base),), named)()
        if base == "b2DrawExtended":
            pen.zoom, pen.offset, pen.screenSize, pen.flipY = 7.3, (-50.2, 3.1), (640, 480), True
        names = "drawShapes drawJoints drawAABBs drawCOMs convertVertices"
        pen.flags = dict.fromkeys(names.split(), True)
        world = b2.b2World(renderer=pen)
        ground = world.CreateStaticBody(shapes=shape(b2, dice, "Edge"))
        ground.CreateChainFixture(vertices_chain=[(1, 0), (2, 1), (4, 0.5)])
        made = [
            create(position=numbers(dice, 2, 9), angle=1, shapes=shape(b2, dice, kind), **options)
            for create, kind, options in (
                (world.CreateDynamicBody, "Polygon", {}),
                (world.CreateDynamicBody, "Circle", {"awake": False}),
                (world.CreateKinematicBody, "Polygon", {}),
                (world.CreateDynamicBody, "Circle", {"active": False}),
            )
        ]
        ends = {"bodyA": made[0], "bodyB": ground, "anchorA": (1, 2), "anchorB": (3, 1)}
        world.CreateRevoluteJoint(bodyA=ground, bodyB=made[0], anchor=(2, 2))
        world.CreateDistanceJoint(**ends)
        world.CreatePulleyJoint(**ends, groundAnchorA=(0, 9), groundAnchorB=(2, 9))
        world.DrawDebugData()
        manager = world.contactManager
        return [*calls, [manager.broadPhase.proxyCount, world.proxyCount, manager.contactCount]]

    assert {row[0] for row in alike(program)[:-1]} == set(range(6))
