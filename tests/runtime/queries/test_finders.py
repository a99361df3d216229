"""The built-in engine's queries and the runtime's share no code, so each is the other's check."""

import random

import numpy as np
import pytest
from pytest import approx

import physplug as pp

ROOM = "tests/geometry/samples/room.obj"


class Scatter:
    """Like worlds of all kinds of shapes. `plain` has no extensions, so the runtime answers."""

    def __init__(self, dimensions, seed):
        self.dice, self.dimensions = random.Random(seed), dimensions
        self.unit = (1, 32)[seed % 2]
        settings = {"gravity": (0,) * dimensions, "units_per_meter": self.unit}
        self.native, self.plain = (
            pp.system(n).create_world(**settings) for n in ("builtin", "faithful")
        )
        for _ in range(25):
            self.add(self.dice.choice(["static", "movable", "dynamic"]), self.geometry())
        if dimensions == 2:
            self.add(
                "static",
                pp.Chain([self.point(1) + pp.Vec2(x * self.unit, 0) for x in range(-12, 12)]),
            )

    def add(self, kind, geometry):
        place = {"position": self.point(), "rotation": self.rotation()}
        for world in (self.native, self.plain):
            getattr(world, f"create_{kind}_actor")(geometry, **place)

    def point(self, reach=4):
        parts = [self.dice.uniform(-reach, reach) * self.unit for _ in range(self.dimensions)]
        return (pp.Vec2 if self.dimensions == 2 else pp.Vec3)(*parts)

    def rotation(self):
        angle = self.dice.choice([0.0, self.dice.uniform(-3, 3)])
        return angle if self.dimensions == 2 else pp.Quaternion.from_axis_angle(self.point(), angle)

    def geometry(self):
        a, b, c = (self.dice.uniform(0.2, 1) * self.unit for _ in range(3))
        if self.dimensions == 2:
            ell = [(0, 0), (2 * a, 0), (2 * a, b), (a, b), (a, 2 * b), (0, 2 * b)]
            kinds = [pp.Circle(a), pp.Box((a, b), radius=min(a, b) / 4), pp.Polygon(ell)]
            kinds.append(pp.Segment((0, 0), (a, b)))
        else:
            kinds = [pp.Sphere(a), pp.Cylinder(a, b), pp.Hull([self.point(1) for _ in range(7)])]
        box = pp.Box((a, b, c)[: self.dimensions])
        return self.dice.choice([*kinds, box, pp.Capsule(a / 2, a + b)])


@pytest.fixture(params=[(2, 0), (2, 1), (3, 2), (3, 3)], ids=str)
def scatter(request, planted):
    return Scatter(*request.param)


def numbers(shapes):
    return [shape.actor.world.actors.index(shape.actor) for shape in shapes]


def test_overlaps_agree(scatter):
    found = 0
    for _ in range(25):
        at, size = scatter.point(), [abs(x) for x in scatter.point(2)]
        probe = scatter.geometry(), at, scatter.rotation()
        for name, given in (("at", [at]), ("in_box", [at, at + size]), ("overlapping", probe)):
            native, plain = (
                getattr(w, f"shapes_{name}")(*given) for w in (scatter.native, scatter.plain)
            )
            assert numbers(native) == numbers(plain)
            found += len(plain)
    assert found > 10


def test_nearest_shapes_agree(scatter):
    for at in [scatter.point(5) for _ in range(15)] + [
        a.position + scatter.point(0.1) for a in scatter.plain.actors[:10]
    ]:
        native, plain = (world.nearest(at) for world in (scatter.native, scatter.plain))
        assert native.distance == approx(plain.distance, abs=3e-4 * scatter.unit)
        for each in (native, plain):
            assert each.point + each.normal * each.distance == approx(at, abs=1e-3 * scatter.unit)


def test_distances_agree(scatter):
    for _ in range(25):
        i, j = scatter.dice.sample(range(len(scatter.plain.actors)), 2)
        native, plain = (
            w.distance(w.actors[i], w.actors[j]) for w in (scatter.native, scatter.plain)
        )
        # The engine finds the way out of an overlap among a few likely ones.
        share = 0.05 if plain.distance < 0 else 0
        assert native.distance == approx(plain.distance, rel=share, abs=1e-4 * scatter.unit)
        for gap in (native, plain):
            across = gap.second_point - gap.first_point
            assert across == approx(gap.normal * gap.distance, abs=1e-4 * scatter.unit)


def test_casts_agree(scatter):
    hits = 0
    for _ in range(20):
        start = scatter.point().normalized() * 20 * scatter.unit
        given = scatter.geometry(), start, scatter.point(2) - start, scatter.rotation()
        native, plain = (world.shape_cast(*given) for world in (scatter.native, scatter.plain))
        assert (native is None) == (plain is None)
        if plain:
            hits += 1
            assert native.fraction == approx(plain.fraction, abs=1e-5)
            assert native.normal == approx(plain.normal, abs=0.02)
    assert hits > 5


def test_the_index_follows_changes(scatter):
    starts, ends = scatter.point(), [actor.position for actor in scatter.plain.actors]
    worlds = scatter.native, scatter.plain
    for _ in range(6):
        for _ in range(20):
            scatter.add("static", pp.Box((0.3 * scatter.unit,) * scatter.dimensions))
        gone, turned, moved = scatter.dice.sample(range(20), 3)
        place = scatter.point()
        for world in worlds:
            actors = world.actors
            actors[gone].destroy()
            actors[turned].change_kind("static")
            actors[moved].change_kind("movable").position = place
        native, plain = (world.ray_cast_many(starts, ends).fractions for world in worlds)
        assert native == approx(plain, abs=1e-4) and np.any(plain < 1)


def test_meshes_agree(planted, request):
    scatter = Scatter(3, 4)
    scatter.add("static", pp.Mesh(str(request.config.rootpath / ROOM)))
    for _ in range(6):
        at, probe, answers = scatter.point(8), scatter.geometry(), []
        for world in (scatter.native, scatter.plain):
            *others, mesh = world.actors
            hit = world.shape_cast(probe, at, mesh.position, ignore=others)
            gap = world.distance(mesh, others[0])
            answers.append(
                (world.nearest(at, ignore=others).distance, hit and hit.fraction, gap.distance)
            )
        assert answers[0] == approx(answers[1], abs=1e-3)
