"""The benchmark scenes. All but `mixed` have the contents of Box2D's benchmarks of their names."""

import cmath
import math
from collections.abc import Iterator

from physplug.bench.cues import Cue, Drop, Steer
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.geometry import AnyGeometry, Box, Capsule, Chain, Circle, Polygon, Segment
from physplug.model.joints import JointDef, Motor, Revolute, Spring
from physplug.model.materials import Filter, MaterialDef
from physplug.model.scene import Scene

_GRAVITY = (0.0, -10.0)
TUMBLER_SIZE = 20.0


def _shapes(
    *geometries: AnyGeometry,
    density: float = 1.0,
    friction: float = 0.6,
    restitution: float = 0.0,
    group: int = 0,
) -> tuple[ShapeDef, ...]:
    material = MaterialDef(density=density, friction=friction, restitution=restitution)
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


def _polar(radius: float, angle: float) -> tuple[float, float]:
    point = cmath.rect(radius, angle)
    return point.real, point.imag


def _tiled_bin(half_width: int, height: int) -> list[Box]:
    floor = [Box(size=(1.1, 1), offset=(x, 0)) for x in range(-half_width, half_width + 1)]
    sides = (-half_width, half_width)
    return floor + [Box(size=(1, 1.1), offset=(x, y + 1)) for x in sides for y in range(height)]


def compounds(columns: int = 20, rows: int = 150) -> Scene:
    """Pairs of crossed triangles fall up to 340 m into a bin."""
    ground = _shapes(*_tiled_bin(40, 100), Segment((-800, -80), (800, -80)))
    halves = [Polygon([(-side, 0), (side / 2, 1), (0, 2)]) for side in (1, -1)]
    pair = _shapes(*halves, friction=0.5)
    heap = [
        ActorDef(shapes=pair, position=(2 * i + 1 - columns + (-1) ** j / 4, 5.575 + 2.25 * j))
        for i in range(columns)
        for j in range(rows)
    ]
    return Scene(gravity=_GRAVITY, actors=[ActorDef(kind="static", shapes=ground), *heap])


def junkyard(columns: int = 200, rows: int = 40) -> Scene:
    """Pentagons fall into a yard, and a block is pushed through them."""
    golden_turn = math.pi * (math.sqrt(5) - 1)
    angles = sorted(golden_turn * i % math.tau for i in range(5))
    scrap = _shapes(Polygon([_polar(0.25, angle) for angle in angles]))
    pusher = ActorDef(kind="movable", shapes=_shapes(Box(size=(4, 8), offset=(0, 4))))
    actors = [pusher, ActorDef(kind="static", shapes=_shapes(*_tiled_bin(80, 50)))]
    actors += [
        ActorDef(shapes=scrap, position=(0.75 * (i - columns / 2) - (-1) ** j / 10, 15 + j))
        for i in range(columns)
        for j in range(rows)
    ]
    return Scene(gravity=_GRAVITY, actors=actors)


def junkyard_cue(step: int) -> Cue:
    """The pusher follows 60 sin(t / 5)."""
    return Steer(0, (12 * math.cos(step / 300), 0.0))


def spinner(count: int = 6076) -> Scene:
    """A bar 40 m long turns at 5 rad/s through capsules, circles and squares in a round bowl."""
    rim = [_polar(40, -math.tau * i / 360) for i in range(360)]
    bowl = _shapes(Chain(rim, closed=True), friction=0.1)
    bar = _shapes(Box(size=(1.2, 40.4), radius=0.2), friction=0)
    actors = [
        ActorDef(shapes=bar, position=(0, 12), can_sleep=False),
        ActorDef(kind="static", shapes=bowl, position=(0, 32)),
    ]
    kinds = [
        _shapes(geometry, density=0.25, friction=0.1, restitution=0.1)
        for geometry in (
            Capsule(radius=0.25, height=1, rotation=math.pi / 2),
            Circle(radius=0.35),
            Box(size=(0.7, 0.7)),
        )
    ]
    actors += [
        ActorDef(shapes=kinds[i % 3], position=(i % 92 / 2 - 23, 2 + i // 92 / 2))
        for i in range(count)
    ]
    axle = Revolute(local_anchors=((0, -20), (0, 0)), motor=Motor(5, 1e30))
    return Scene(gravity=_GRAVITY, actors=actors, joints=[JointDef(axle, 1, 0)])


def washer(size: int = 90) -> Scene:
    """Small squares in a turning drum that has four fins."""

    def sector(inner: float, outer: float, first: float, last: float) -> Polygon:
        corners = (inner, first), (outer, first), (outer, last), (inner, last)
        return Polygon([_polar(radius, math.radians(angle)) for radius, angle in corners])

    wall = [sector(16, 18, angle - 1, angle + 11) for angle in range(0, 360, 10)]
    fins = [sector(14, 16, angle, angle + 10) for angle in range(0, 360, 90)]
    drum = ActorDef(
        kind="movable",
        shapes=_shapes(*wall, *fins),
        velocity=(0.001, -0.002),
        angular_velocity=math.radians(25),
    )
    box, places = _shapes(Box(size=(0.2, 0.2))), [0.21 * i - 0.11 * size for i in range(size)]
    load = [ActorDef(shapes=box, position=(x, y)) for y in places for x in places]
    return Scene(gravity=_GRAVITY, actors=[drum, *load])


# An upright capsule's radius, spine and height above the feet; its parent, the height of their
# joint, the joint's limits in half turns, and its friction in N m.
_BONES = [
    (0.095, 0.04, 0.95, 0, 0.0, (0.0, 0.0), 0.0),
    (0.09, 0.27, 1.2, 0, 1.0, (-0.25, 0.0), 0.025),
    (0.075, 0.077, 1.475, 1, 1.4, (-0.3, 0.1), 0.0125),
    *[(0.06, 0.25, 0.775, 0, 0.9, (-0.05, 0.4), 0.05)] * 2,
    *[(0.035, 0.25, 1.225, 1, 1.35, (-0.1, 0.8), 0.025)] * 2,
    *[(0.03, 0.25, 0.975, arm, 1.1, (-0.2, 0.3), 0.005) for arm in (5, 6)],
    *[(0.045, 0.28, 0.46, thigh, 0.625, (-0.5, -0.02), 0.025) for thigh in (3, 4)],
]
_FLOORS, _FIGURES_A_GROUP, _RAIN_COLUMNS = 5, 5, 40
_BONES_A_COLUMN = _FLOORS * _FIGURES_A_GROUP * len(_BONES)


def _figure_shapes(group: int) -> list[tuple[ShapeDef, ...]]:
    sole = Polygon([(-0.03, -0.17), (0.11, -0.17), (0.11, -0.145), (-0.03, -0.125)], radius=0.015)
    foot = ShapeDef(sole, MaterialDef(density=1, friction=0.05), Filter(category=2, mask=1))
    flesh, own = MaterialDef(density=1, friction=0.2), Filter(category=2, mask=3, group=group)
    bones = [ShapeDef(Capsule(r, spine + 2 * r), flesh, own) for r, spine, *_ in _BONES]
    return [(bone,) for bone in bones[:-2]] + [(shin, foot) for shin in bones[-2:]]


def rain(columns: int = _RAIN_COLUMNS) -> Scene:
    """Figures of 11 bones wait, disabled, 40 m above five tiled floors, until their cue."""
    figures = [_figure_shapes(-1 - i) for i in range(_FIGURES_A_GROUP)]
    hinges = [
        Revolute(
            local_anchors=((0, pivot - _BONES[parent][2]), (0, pivot - height)),
            limits=(math.pi * lower, math.pi * upper),
            motor=Motor(0, friction),
            spring=Spring(5, 0.5),
        )
        for _, _, height, parent, pivot, (lower, upper), friction in _BONES
    ]
    actors: list[ActorDef] = []
    joints = []
    for column in range(columns):
        for floor in range(_FLOORS):
            for i, shapes in enumerate(figures):
                hip, x = len(actors), 6.25 * (column + 0.5) - 125 + i / 2
                for bone, (_, _, height, parent, *_) in enumerate(_BONES):
                    if bone:
                        joints.append(JointDef(hinges[bone], hip + parent, len(actors)))
                    place = x, 40 + 45 * floor + height
                    actors.append(ActorDef(shapes=shapes[bone], position=place, enabled=False))
    tiles = [
        Box(size=(0.5, 0.5), offset=(i / 2 - 125, 45 * floor))
        for floor in range(_FLOORS)
        for i in range(501)
    ]
    actors.append(ActorDef(kind="static", shapes=_shapes(*tiles)))
    return Scene(gravity=_GRAVITY, actors=actors, joints=joints)


def rain_cue(step: int) -> Cue | None:
    """Every eighth step drops the next column of figures, round and round."""
    first = step // 8 % _RAIN_COLUMNS * _BONES_A_COLUMN
    return None if step % 8 else Drop(range(first, first + _BONES_A_COLUMN))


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
