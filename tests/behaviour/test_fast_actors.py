"""Nothing leaves a closed room below 50 m/s, whatever its shape, aim and spin."""

import math
import random

import pytest

import physplug as pp

pytestmark = [
    pytest.mark.requires("continuous_collision"),
    pytest.mark.filterwarnings("ignore:.*speed cap"),
]

ALONE = pp.Filter(group=-1)
CORNERS = [(-3, -3), (3, -3), (3, 3), (-3, 3)]
ROOMS = {
    "boxes": [
        pp.Box(size=(6.02, 0.02), offset=pp.Vec2(0, 3).rotated(angle), rotation=angle)
        for angle in (0, math.pi / 2, math.pi, -math.pi / 2)
    ],
    "segments": [pp.Segment(CORNERS[i - 1], CORNERS[i]) for i in range(4)],
    "chain": [pp.Chain(CORNERS, closed=True)],
}
SHOTS = {
    "ball": [pp.Circle(radius=0.05)],
    "box": [pp.Box(size=(0.1, 0.1))],
    "rod": [pp.Box(size=(1, 0.05))],
    "capsule": [pp.Capsule(radius=0.04, height=0.5)],
    "dumbbell": [pp.Circle(radius=0.06, offset=(x, 0)) for x in (-0.05, 0.05)],
}
CUBE = [(x, y, z) for x in (-3, 3) for y in (-3, 3) for z in (-3, 3)]
QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
ROOMS_3D = {
    "boxes": [
        pp.Box(
            size=[0.02 if i == axis else 6.02 for i in range(3)],
            offset=[side if i == axis else 0 for i in range(3)],
        )
        for axis in range(3)
        for side in (-3, 3)
    ],
    "mesh": [pp.Mesh(vertices=CUBE, triangles=[t for q in QUADS for t in (q[:3], (*q[2:], q[0]))])],
}
SHOTS_3D = {
    "ball": [pp.Sphere(radius=0.05)],
    "box": [pp.Box(size=(0.1, 0.1, 0.1))],
    "rod": [pp.Box(size=(1, 0.05, 0.05))],
    "capsule": [pp.Capsule(radius=0.04, height=0.5)],
}


def escapes(world, room, shot):
    world.create_static_actor(*room, restitution=0.5)
    dice, vector = random.Random(1), type(world.gravity)

    def anywhere():
        return vector(*(dice.uniform(-1, 1) for _ in world.gravity))

    actors = [
        world.create_dynamic_actor(
            *shot,
            position=anywhere() * 2,
            velocity=anywhere().normalized() * dice.uniform(20, 48),
            angular_velocity=anywhere() * 10 if world.dimensions == 3 else dice.uniform(-15, 15),
            restitution=0.5,
            filter=ALONE,
        )
        for _ in range(40)
    ]
    world.run(seconds=0.75)
    return [i for i, actor in enumerate(actors) if max(map(abs, actor.position)) > 3.01]


@pytest.mark.requires("chains", "capsules")
@pytest.mark.parametrize("shot", SHOTS)
@pytest.mark.parametrize("room", ROOMS)
@pytest.mark.slow("rapier")
def test_nothing_escapes_a_room(world, room, shot):
    assert escapes(world, ROOMS[room], SHOTS[shot]) == []


@pytest.mark.requires("meshes", "capsules")
@pytest.mark.parametrize("shot", SHOTS_3D)
@pytest.mark.parametrize("room", ROOMS_3D)
def test_nothing_escapes_a_3d_room(world3d, room, shot):
    assert escapes(world3d, ROOMS_3D[room], SHOTS_3D[shot]) == []
