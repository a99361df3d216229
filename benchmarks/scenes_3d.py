"""The 3D benchmark scenes."""

import math
import random
from itertools import product

import numpy as np

import physplug as pp

FRICTION = 0.6


def _actor(*geometries, group=0, **options):
    material = pp.MaterialDef(density=1, friction=FRICTION)
    shapes = [pp.ShapeDef(geometry, material, pp.Filter(group=group)) for geometry in geometries]
    return pp.ActorDef(shapes=shapes, **{"position": (0, 0, 0), "velocity": (0, 0, 0)} | options)


def _scene(actors, joints=()):
    return pp.Scene(gravity=(0, -10, 0), sleep=False, actors=actors, joints=joints)


def _floor():
    return _actor(pp.Box(size=(100, 2, 100)), kind="static", position=(0, -1, 0))


def pyramid(base=18):
    """2,109 unit cubes, each on four others, and 10 cm from those beside it."""
    cube, actors = pp.Box(size=(1, 1, 1)), [_floor()]
    for layer in range(base):
        places = [1.1 * (i - (base - layer - 1) / 2) for i in range(base - layer)]
        actors += [_actor(cube, position=(x, layer + 0.5, z)) for x, z in product(places, places)]
    return _scene(actors)


def hull_pile(side=10, layers=20):
    """2,000 hulls of 16 kinds, with 6 to 21 vertices, fall into a pen."""
    dice = random.Random(1)

    def direction():
        return pp.Vec3(*(dice.gauss(0, 1) for _ in range(3))).normalized()

    def stone(vertices):
        radii = [dice.uniform(0.4, 0.6) for _ in range(3)]
        tips = [pp.Vec3(*axis) * sign for axis in np.eye(3).tolist() for sign in (1, -1)]
        tips += [direction() for _ in range(vertices - 6)]
        return pp.Hull([[r * x for r, x in zip(radii, tip, strict=True)] for tip in tips])

    stones, half = [stone(6 + i) for i in range(16)], 0.65 * side + 1
    walls = [pp.Box(size=(1, 40, 2 * half), offset=(x, 20, 0)) for x in (-half, half)]
    walls += [pp.Box(size=(2 * half, 40, 1), offset=(0, 20, z)) for z in (-half, half)]
    actors = [_floor(), _actor(*walls, kind="static")]
    places = [1.3 * (i - (side - 1) / 2) for i in range(side)]
    for layer, x, z in product(range(layers), places, places):
        turn = pp.Quaternion.from_axis_angle(direction(), dice.uniform(0, math.pi))
        actors.append(_actor(dice.choice(stones), position=(x, 1 + 1.25 * layer, z), rotation=turn))
    return _scene(actors)


def joint_grid(size=60):
    """A level net of 3,600 spheres and 7,021 ball joints swings down from one edge."""
    ball, actors, joints = pp.Sphere(radius=0.4), [], []
    along = pp.Spherical(local_anchors=((0, 0, 0.5), (0, 0, -0.5)))
    across = pp.Spherical(local_anchors=((0.5, 0, 0), (-0.5, 0, 0)))
    for x, z in product(range(size), repeat=2):
        if z:
            joints.append(pp.JointDef(along, len(actors) - 1, len(actors)))
        if x and z:
            joints.append(pp.JointDef(across, len(actors) - size, len(actors)))
        kind = "dynamic" if z else "static"
        actors.append(_actor(ball, group=-1, kind=kind, position=(x, 0, z)))
    return _scene(actors, joints)


def ground_height(x, z):
    return 0.5 * np.sin(0.7 * x) * np.cos(0.5 * z) + 0.15 * np.sin(1.9 * z + x)


def _terrain(cells=80, cell=0.5):
    places = [cell * (i - cells / 2) for i in range(cells + 1)]
    vertices = [(x, float(ground_height(x, z)), z) for x, z in product(places, places)]
    row = cells + 1
    corners = [row * i + j for i, j in product(range(cells), repeat=2)]
    triangles = [t for c in corners for t in ((c, c + 1, c + row + 1), (c, c + row + 1, c + row))]
    return pp.Mesh(vertices=vertices, triangles=triangles)


_UP, _ACROSS = (0, 1, 0), (1, 0, 0)
_SOCKET = pp.Spherical(local_axis=_UP, swing_limit=1.0, limits=(-0.5, 0.5))
_BEND = pp.Revolute(local_axis=_ACROSS, limits=(-0.1, 2.0))
# An upright capsule's radius, height and place, and the limb, joint and height that it hangs from.
_LIMBS = (
    (0.15, 0.34, 0, 1.05, None, None, None),
    (0.15, 0.42, 0, 1.38, 0, _BEND.replace(limits=(-0.4, 0.8)), 1.2),
    (0.11, 0.26, 0, 1.72, 1, _SOCKET, 1.59),
    (0.08, 0.5, -0.1, 0.72, 0, _SOCKET, 0.95),
    (0.06, 0.5, -0.1, 0.27, 3, _BEND, 0.5),
    (0.08, 0.5, 0.1, 0.72, 0, _SOCKET, 0.95),
    (0.06, 0.5, 0.1, 0.27, 5, _BEND, 0.5),
    (0.055, 0.36, -0.24, 1.37, 1, _SOCKET, 1.52),
    (0.05, 0.36, -0.24, 1.06, 7, _BEND, 1.21),
    (0.055, 0.36, 0.24, 1.37, 1, _SOCKET, 1.52),
    (0.05, 0.36, 0.24, 1.06, 9, _BEND, 1.21),
)


def ragdolls(side=10):
    """100 figures of 11 capsules are thrown onto hills of 12,800 triangles."""
    dice, actors, joints = random.Random(1), [_actor(_terrain(), kind="static")], []
    places = [1.5 * (i - (side - 1) / 2) for i in range(side)]
    for x, z in product(places, places):
        first, foot = len(actors), pp.Vec3(x, dice.uniform(1, 3), z)
        thrown = (dice.uniform(-2, 2), 0, dice.uniform(-2, 2))
        for radius, height, aside, up, parent, joint, pivot in _LIMBS:
            if joint:
                _, _, parent_aside, parent_up, *_ = _LIMBS[parent]
                anchors = (aside - parent_aside, pivot - parent_up, 0), (0, pivot - up, 0)
                joint = joint.replace(local_anchors=anchors)
                joints.append(pp.JointDef(joint, first + parent, len(actors)))
            place = foot + pp.Vec3(aside, up, 0)
            actors.append(_actor(pp.Capsule(radius, height), position=place, velocity=thrown))
    return _scene(actors, joints)
