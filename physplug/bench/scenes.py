"""The benchmark scenes. The first five follow Box2D's benchmarks of the same names."""

import math
from collections.abc import Iterator

from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.geometry import AnyGeometry, Box, Capsule, Circle, Polygon, Segment
from physplug.model.joints import JointDef, Motor, Revolute
from physplug.model.materials import Filter, MaterialDef
from physplug.model.scene import Scene

_GRAVITY = (0.0, -10.0)
TUMBLER_SIZE = 20.0


def _shapes(*geometries: AnyGeometry, density: float = 1.0, group: int = 0) -> tuple[ShapeDef, ...]:
    material = MaterialDef(density=density, friction=0.6)
    return tuple(ShapeDef(geometry, material, Filter(group=group)) for geometry in geometries)


def _pyramid(base: int, left: float, floor: float) -> Iterator[ActorDef]:
    box = _shapes(Box(size=(1, 1)))
    for row in range(base):
        for column in range(base - row):
            yield ActorDef(shapes=box, position=(left + column + (row + 1) / 2, floor + row + 0.5))


def large_pyramid(base: int = 100) -> Scene:
    ground = ActorDef(kind="static", shapes=_shapes(Box(size=(2 * base, 2))), position=(0, -1))
    return Scene(gravity=_GRAVITY, sleep=False, actors=[ground, *_pyramid(base, -base / 2, 0)])


def many_pyramids(rows: int = 20, columns: int = 20) -> Scene:
    width, floors = 12 * columns, [12.0 * row for row in range(rows)]
    shelves = _shapes(*(Segment((-width, y), (width, y)) for y in floors))
    actors = [ActorDef(kind="static", shapes=shelves)]
    for floor in floors:
        for column in range(columns):
            actors += _pyramid(10, 12 * column - width / 2, floor)
    return Scene(gravity=_GRAVITY, sleep=False, actors=actors)


def joint_grid(size: int = 100) -> Scene:
    disc = _shapes(Circle(radius=0.4), group=-1)
    below = Revolute(local_anchors=((0, -0.5), (0, 0.5)))
    beside = Revolute(local_anchors=((0.5, 0), (-0.5, 0)))
    actors: list[ActorDef] = []
    joints = []
    for column in range(size):
        for row in range(size):
            if row:
                joints.append(JointDef(below, len(actors) - 1, len(actors)))
            if column:
                joints.append(JointDef(beside, len(actors) - size, len(actors)))
            fixed = row == 0 and abs(column - size // 2) <= 3
            actors.append(
                ActorDef(
                    kind="static" if fixed else "dynamic", shapes=disc, position=(column, -row)
                )
            )
    return Scene(gravity=_GRAVITY, sleep=False, actors=actors, joints=joints)


def tumbler(size: int = 45) -> Scene:
    half = TUMBLER_SIZE / 2
    walls = [Box(size=(1, TUMBLER_SIZE), offset=(x, 0)) for x in (-half, half)]
    walls += [Box(size=(TUMBLER_SIZE, 1), offset=(0, y)) for y in (-half, half)]
    box, places = _shapes(Box(size=(0.25, 0.25))), [0.4 * (i - size / 2) for i in range(size)]
    actors = [ActorDef(shapes=_shapes(*walls, density=50))]
    actors += [ActorDef(shapes=box, position=(x, y)) for y in places for x in places]
    axle = Revolute(local_anchors=((0, 0), (0, 0)), motor=Motor(math.radians(25), 1e8))
    return Scene(gravity=_GRAVITY, sleep=False, actors=actors, joints=[JointDef(axle, None, 0)])


def smash(columns: int = 120, rows: int = 80) -> Scene:
    ram = ActorDef(shapes=_shapes(Box(size=(8, 8)), density=8), position=(-20, 0), velocity=(40, 0))
    box = _shapes(Box(size=(0.4, 0.4)))
    wall = [
        ActorDef(shapes=box, position=(30 + 0.4 * column, 0.4 * (row - rows / 2)), sleeping=True)
        for column in range(columns)
        for row in range(rows)
    ]
    return Scene(gravity=(0, 0), actors=[ram, *wall])


# A limb's radius, length and place; its parent, the height of their joint, and the joint's play.
_LIMBS = [
    (0.16, 0.8, (0.0, 0.0), 0, 0.0, 0.0),
    (0.12, 0.3, (0.0, 0.5), 0, 0.38, 0.5),
    *[(0.06, 0.6, (x, 0.05), 0, 0.3, 2.0) for x in (-0.2, 0.2)],
    *[(0.08, 0.5, (x, -0.55), 0, -0.35, 1.0) for x in (-0.09, 0.09)],
    *[(0.07, 0.5, (x, -0.95), thigh, -0.75, 1.0) for x, thigh in ((-0.09, 4), (0.09, 5))],
]


def _add_ragdoll(actors: list[ActorDef], joints: list[JointDef], x: float, y: float) -> None:
    torso = len(actors)
    for radius, length, (dx, dy), parent, height, play in _LIMBS:
        if len(actors) > torso:
            px, py = _LIMBS[parent][2]
            anchors = ((dx - px, height - py), (0.0, height - dy))
            hinge = Revolute(local_anchors=anchors, limits=(-play, play))
            joints.append(JointDef(hinge, torso + parent, len(actors)))
        limb = _shapes(Capsule(radius=radius, height=length), group=-torso)
        actors.append(ActorDef(shapes=limb, position=(x + dx, y + dy)))


def mixed(columns: int = 60, rows: int = 20) -> Scene:
    """Circles, capsules, polygons and ragdolls rain into a bin."""
    half = 0.5 * columns + 1
    walls = [Box(size=(2, 8 * rows), offset=(x, 4 * rows)) for x in (-half - 1, half + 1)]
    floor = Box(size=(2 * half + 4, 2), offset=(0, -1))
    actors = [ActorDef(kind="static", shapes=_shapes(floor, *walls))]
    joints: list[JointDef] = []
    kinds = [_shapes(Circle(radius=0.3)), _shapes(Capsule(radius=0.18, height=0.8))]
    for sides in (3, 4, 6):
        turns = [math.tau * i / sides for i in range(sides)]
        kinds.append(_shapes(Polygon([(0.4 * math.cos(a), 0.4 * math.sin(a)) for a in turns])))
    for row in range(rows):
        for column in range(columns):
            x, y, n = column - columns / 2 + 0.3 * (row % 3), 2 + 2 * row, column + 2 * row
            if n % 7 == 0:
                _add_ragdoll(actors, joints, x, y)
            else:
                actors.append(ActorDef(shapes=kinds[n % 5], position=(x, y), rotation=n % 3))
    return Scene(gravity=_GRAVITY, sleep=False, actors=actors, joints=joints)
