"""Contacts between convex solids, against their Minkowski difference as Qhull finds it."""

import math
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from pytest import approx
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

import physplug as pp

KINDS = ["box", "hull", "cylinder", "capsule", "sphere"]
DEPTH = 0.01
SIDES = 64
# A prism of that many sides falls short of its cylinder by r (1 - cos(π / 64)), or 0.6 mm. The
# engine also keeps to a face unless an edge is better by 0.5 mm.
SLACK = 0.002


def core(solid, rotation):
    """The points whose hull, grown by the radius, is the solid."""
    match solid:
        case pp.Box():
            points, radius = list(product(*((-side / 2, side / 2) for side in solid.size))), 0
        case pp.Hull() | pp.Mesh():
            points, radius = solid.vertices, 0
        case pp.Cylinder(radius=r, height=height):
            angles = np.linspace(0, math.tau, SIDES, endpoint=False)
            ends = (-height / 2, height / 2)
            points, radius = (
                [(r * math.cos(a), y, r * math.sin(a)) for a in angles for y in ends],
                0,
            )
        case pp.Capsule(radius=radius, height=height):
            points = [(0, sign * (height / 2 - radius), 0) for sign in (-1, 1)]
        case pp.Sphere(radius=radius):
            points = [(0, 0, 0)]
    return Rotation.from_quat(rotation).apply(np.array(points, float)), radius


def meeting(dice, first, second, gap):
    """Where the second's origin goes for the two to be `gap` apart, and the normal there."""
    (a, radius_a), (b, radius_b) = first, second
    difference, radius = (a[:, None] - b).reshape(-1, 3), radius_a + radius_b
    normal = np.array(dice.direction())
    if radius and (len(difference) <= 6 or dice.random() < 0.5):
        return difference[np.argmax(difference @ normal)] + (radius + gap) * normal, normal
    hull = ConvexHull(difference)
    reach = hull.equations[:, :3] @ normal / -(hull.equations @ [*difference.mean(0), 1])
    facet = hull.equations[np.argmax(reach)]
    place = difference.mean(0) + normal / reach.max() + (radius + gap) * facet[:3]
    if not radius and gap < 0:
        # Another facet may be nearer from there, so this comes out to the right depth.
        for _ in range(20):
            facet = hull.equations[np.argmax(hull.equations @ [*place, 1])]
            place += (gap - facet @ [*place, 1]) * facet[:3]
    return place, facet[:3]


def contacts_of(space, solids, rotations, place):
    world = space(gravity=(0, 0, 0))
    world.create_static_actor(solids[0], rotation=rotations[0])
    actor = world.create_dynamic_actor(solids[1], rotation=rotations[1], position=place)
    world.step(1e-6)
    return actor.contacts


def check_pair(space, dice, solids):
    rotations = dice.rotation(), dice.rotation()
    cores = list(map(core, solids, rotations))
    place, _ = meeting(dice, *cores, -DEPTH)
    (contact,) = contacts_of(space, solids, rotations, place)
    assert contact.separation == approx(-DEPTH, abs=SLACK)
    # Where two axes are about as good, either will do, so it is judged by the overlap along it.
    (a, radius_a), (b, radius_b), normal = *cores, -np.array(contact.normal)
    gap = ((b + place) @ normal).min() - (a @ normal).max() - radius_a - radius_b
    # Within 0.8° of a triangle's own normal, the engine takes that.
    snapped = isinstance(solids[0], pp.Mesh) and np.ptp(a @ normal) < 1e-4
    assert gap == approx(-DEPTH, abs=0.014 * 1.6 if snapped else SLACK)
    assert contact.point.dot(normal) == approx((a @ normal).max() + radius_a, abs=DEPTH)
    place, _ = meeting(dice, *cores, 0.005)
    assert not contacts_of(space, solids, rotations, place)


@pytest.mark.parametrize("kinds", [*combinations_with_replacement(KINDS, 2)], ids="-".join)
def test_overlap_is_the_least_that_parts_the_two(space, dice, kinds):
    for _ in range(5 if "cylinder" in kinds else 25):
        check_pair(space, dice, [dice.solid(kind) for kind in dice.sample(kinds, 2)])


@pytest.mark.parametrize("kind", KINDS)
def test_a_lone_triangle_is_met_like_a_flat_hull(space, dice, kind):
    for _ in range(25):
        corners = [pp.Vec3(1, 0, 0), pp.Vec3(0, 0, dice.uniform(0.5, 1)), pp.Vec3(-0.5, 0, -0.5)]
        check_pair(
            space, dice, [pp.Mesh(vertices=corners, triangles=[(0, 1, 2)]), dice.solid(kind)]
        )


RING = [(math.cos(i * math.tau / 24), math.sin(i * math.tau / 24)) for i in range(24)]
SLABS = {
    "box": pp.Box(size=(1, 0.5, 1)),
    "prism": pp.Hull([(x / 2, y, z / 2) for x, z in RING for y in (-0.25, 0.25)]),
    "cylinder": pp.Cylinder(radius=0.5, height=0.5),
}


@pytest.mark.parametrize("slab", SLABS)
def test_a_twisted_uneven_stack_stands_still(space, dice, slab):
    world = space()
    world.create_static_actor(pp.Plane())
    places = [(dice.uniform(-0.05, 0.05), 0.25 + 0.5 * i, 0) for i in range(8)]
    turns = [pp.Quaternion.from_axis_angle((0, 1, 0), dice.uniform(0, 3)) for _ in places]
    for place, turn in zip(places, turns, strict=True):
        world.create_dynamic_actor(SLABS[slab], position=place, rotation=turn)
    world.run(seconds=8)
    state = world.state()
    assert state.positions[1:] == approx(np.array(places), abs=0.01)
    assert np.abs(state.velocities).max() < 1e-3


@pytest.mark.parametrize("kind", ["capsule", "cylinder"])
def test_a_log_lies_level_in_the_groove_between_two_others(space, kind):
    world, along = space(), pp.Quaternion.from_axis_angle((1, 0, 0), math.pi / 2)
    log = (pp.Capsule if kind == "capsule" else pp.Cylinder)(radius=0.5, height=4)
    for x in (-0.6, 0.6):
        world.create_static_actor(log, position=(x, 0, 0), rotation=along)
    top = world.create_dynamic_actor(log, position=(0, 0.85, 0.7), rotation=along)
    world.run(seconds=3)
    assert top.position == approx((0, 0.8, 0.7), abs=0.002)
    assert top.angular_velocity.length < 1e-3


@pytest.mark.parametrize("overhang, falls", [(0.47, False), (0.53, True)])
def test_a_box_tips_off_a_ledge_once_its_centre_is_past_it(space, overhang, falls):
    world = space()
    world.create_static_actor(pp.Box(size=(4, 1, 4)), position=(-2, -0.5, 0))
    box = world.create_dynamic_actor(pp.Box(size=(1, 0.2, 1)), position=(overhang - 0.5, 0.1, 0))
    world.run(seconds=3)
    assert (box.position.y < -1) if falls else box.position.y == approx(0.1, abs=0.002)


@pytest.mark.slow
def test_a_mixed_heap_comes_to_rest(space, dice):
    world = space(sleep=True)
    world.create_static_actor(pp.Plane())
    for x, z in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        world.create_static_actor(pp.Plane(normal=(x, 0, z)), position=(-1.8 * x, 0, -1.8 * z))
    heap = [
        world.create_dynamic_actor(
            dice.solid(KINDS[i % 5]),
            position=(1.6 * (i % 2) - 0.8, 1 + 0.4 * i, 1.6 * (i // 2 % 2) - 0.8),
            rotation=dice.rotation(),
            angular_damping=1,  # or a ball could roll on for good
        )
        for i in range(60)
    ]
    world.run(seconds=15)
    assert all(actor.sleeping for actor in heap)
    # A contact gives in proportion to its load, and the masses here differ thirtyfold.
    assert min(contact.separation for contact in world.contacts) > -0.01
