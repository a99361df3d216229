"""Scenes whose contacts come and go, in both dimensions. Actors are made in a shuffled order.

Each is 2D unless it is given `dimensions=3`. The first actor is the bin, which is open above.
"""

import math
import random
from itertools import product

import physplug as pp


def _shapes(*geometries, friction=0.5, restitution=0.0):
    material = pp.MaterialDef(density=1, friction=friction, restitution=restitution)
    return [pp.ShapeDef(geometry, material) for geometry in geometries]


def _ball(dimensions, radius, **placement):
    return (pp.Circle if dimensions == 2 else pp.Sphere)(radius=radius, **placement)


def _along(axis, amount, dimensions, others=0):
    return tuple(amount if i == axis else others for i in range(dimensions))


def _stone(dice, dimensions, radius):
    if dimensions == 2:
        sides = dice.randint(3, 8)
        turns = [math.tau * (i + dice.uniform(-0.2, 0.2)) / sides for i in range(sides)]
        return pp.Polygon([(radius * math.cos(a), radius * math.sin(a)) for a in turns])
    tips = [pp.Vec3(*_along(axis, sign, 3)) for axis in range(3) for sign in (1, -1)]
    tips += [_direction(dice) for _ in range(dice.randint(2, 10))]
    return pp.Hull([tip * (radius * dice.uniform(0.85, 1)) for tip in tips])


def _direction(dice):
    return pp.Vec3(*(dice.gauss(0, 1) for _ in range(3))).normalized()


def _pour(dimensions, kinds, spacing, columns, count, fixtures=(), floor=0.0):
    """`count` actors start in a loose lattice of `columns` a side, and fall into the bin."""
    dice, width = random.Random(1), spacing * (columns + 2)
    height, thick = 400 * spacing, 4 * spacing
    walls = [
        pp.Box(
            size=_along(1, thick, dimensions, width + 2 * thick),
            offset=_along(1, -thick / 2, dimensions),
        )
    ]
    for axis, side in product(range(0, dimensions, 2), (-1, 1)):
        size, offset = [width] * dimensions, [0] * dimensions
        size[axis], offset[axis] = thick, side * (width + thick) / 2
        size[1], offset[1] = height, height / 2
        walls.append(pp.Box(size=size, offset=offset))
    across = [spacing * (i - (columns - 1) / 2) for i in range(columns)]
    cells = list(product(across, repeat=dimensions - 1))
    actors = []
    for i in range(count):
        layer, cell = divmod(i, len(cells))
        x, *z = (part + spacing * dice.uniform(-0.04, 0.04) for part in cells[cell])
        turn = dice.uniform(0, math.tau)
        actors.append(
            pp.ActorDef(
                shapes=dice.choice(kinds),
                position=(x, floor + spacing * (layer + 1), *z),
                rotation=pp.Quaternion.from_axis_angle(_direction(dice), turn) if z else turn,
                velocity=[spacing * dice.uniform(-2, 2) for _ in range(dimensions)],
            )
        )
    dice.shuffle(actors)
    bin_ = pp.ActorDef(kind="static", shapes=_shapes(*walls), position=(0,) * dimensions)
    gravity = _along(1, -10, dimensions)
    return pp.Scene(gravity=gravity, sleep=False, actors=[bin_, *fixtures, *actors])


def balls(dimensions=2):
    """Lively balls of three sizes."""
    kinds = [_shapes(_ball(dimensions, r), restitution=0.3) for r in (0.2, 0.25, 0.3)]
    return _pour(dimensions, kinds, 0.7, *{2: (80, 4000), 3: (12, 3000)}[dimensions])


def beads(dimensions=2):
    """Slippery beads, 10 cm across."""
    kinds = [_shapes(_ball(dimensions, 0.05), friction=0.1)]
    return _pour(dimensions, kinds, 0.13, *{2: (120, 5000), 3: (15, 4000)}[dimensions])


def boxes(dimensions=2):
    """Boxes of a dozen proportions."""
    dice = random.Random(2)
    sizes = [[dice.uniform(0.3, 0.7) for _ in range(dimensions)] for _ in range(12)]
    kinds = [_shapes(pp.Box(size=size)) for size in sizes]
    return _pour(dimensions, kinds, 1.2, *{2: (60, 4000), 3: (9, 2000)}[dimensions])


def stones(dimensions=2):
    """Polygons or hulls of a dozen kinds."""
    dice = random.Random(3)
    kinds = [_shapes(_stone(dice, dimensions, dice.uniform(0.3, 0.45))) for _ in range(12)]
    return _pour(dimensions, kinds, 1.0, *{2: (70, 4000), 3: (10, 2000)}[dimensions])


def mixer(dimensions=2):
    """A paddle stirs balls, capsules and boxes."""
    kinds = [
        _shapes(_ball(dimensions, 0.3)),
        _shapes(pp.Capsule(radius=0.2, height=0.8)),
        _shapes(pp.Box(size=(0.45,) * dimensions)),
    ]
    if dimensions == 2:
        blades, spin, height = [pp.Box(size=(24, 0.8)), pp.Box(size=(0.8, 24))], 0.6, 14
    else:
        blades, spin, height = [pp.Box(size=(9, 2, 0.5))], (0, 1, 0), 1
    paddle = pp.ActorDef(
        kind="movable",
        shapes=_shapes(*blades),
        position=_along(1, height, dimensions),
        angular_velocity=spin,
    )
    counts = {2: (44, 3000), 3: (11, 2000)}[dimensions]
    return _pour(dimensions, kinds, 0.9, *counts, [paddle], floor=2 * height)


def clusters(dimensions=2):
    """Compounds: dumbbells, crosses and angles."""
    bar, post = (pp.Box(size=_along(axis, 1, dimensions, 0.25)) for axis in (0, 1))
    weights = [_ball(dimensions, 0.22, offset=_along(0, x, dimensions)) for x in (-0.45, 0.45)]
    kinds = [
        _shapes(bar, *weights),
        _shapes(bar, post),
        _shapes(bar, post.replace(offset=_along(0, 0.375, dimensions))),
    ]
    return _pour(dimensions, kinds, 1.5, *{2: (45, 2000), 3: (8, 1000)}[dimensions])


SCENES = balls, beads, boxes, stones, mixer, clusters
