"""Laws that hold in seeded random scenes, from 1 mm to 100 m and with masses 10,000 to 1."""

import math
import random
from itertools import pairwise

import numpy as np
import pytest

import physplug as pp

SIZES = [0.001, 0.01, 0.1, 1, 10, 100]
SEEDS = [*range(6), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(6, 60))]
pytestmark = pytest.mark.parametrize("seed", SEEDS)


class Dice(random.Random):
    """The first seeds take each size in turn, and the others any between."""

    def __init__(self, seed):
        super().__init__(seed)
        self.size = SIZES[seed] if seed < len(SIZES) else 10 ** self.uniform(-3, 2)
        self.ratio = self.choice([1, 100, 10_000, 10_000])
        self.unit = 10 ** self.uniform(-6, 3)

    def masses(self, count):
        """All of them different, or one heavy at the end."""
        if self.random() < 0.5:
            return [self.unit * self.ratio ** self.random() for _ in range(count)]
        return [self.unit] * (count - 1) + [self.unit * self.ratio]

    def steps(self, periods):
        """As many as that many falls through its size take, but a second's at least."""
        return max(60, round(60 * periods * math.sqrt(self.size / 10)))


def add_links(bench, world, dice, ends, parents, origin=(0, 0, 0), damping=0):
    """A rod between each two ends, jointed at the first to its parent or to the world."""
    links, joints, origin = [], [], bench.vector(*origin)
    for (start, end), parent, mass in zip(ends, parents, dice.masses(len(ends)), strict=True):
        way = end - start
        link = world.create_dynamic_actor(
            bench.box(abs(way), dice.size / 8, dice.size / 8),
            position=origin + bench.vector((start + way / 2).real, (start + way / 2).imag),
            rotation=bench.turn(math.atan2(way.imag, way.real)),
            mass=mass,
            filter=pp.Filter(group=-1),
            linear_damping=damping,
        )
        kind = pp.Revolute if bench.dimensions == 2 or dice.random() < 0.5 else pp.Spherical
        anchor = origin + bench.vector(start.real, start.imag)
        above = None if parent is None else links[parent]
        joints.append(world.create_joint(kind(anchor=anchor), above, link))
        links.append(link)
    return links, joints


def add_figure(bench, world, dice, form, count, lean, **options):
    """A chain, a tree or a loop, whose links lean from hanging straight down by up to `lean`."""

    def way(angle):
        return dice.size * complex(math.sin(angle), -math.cos(angle))

    if form == "loop":
        angles = np.linspace(math.pi / 2 - 1, math.pi / 2 + 1, count)
        ends = list(pairwise([0j, *np.cumsum([way(angle) for angle in angles])]))
        parents = [None, *range(count - 1)]
    else:
        ends, parents = [], []
        for i in range(count):
            reach = 1 if form == "chain" else dice.randint(1, 4)
            parents.append(max(i - reach, 0) if i else None)
            start = ends[parents[-1]][1] if i else 0j
            ends.append((start, start + way(dice.uniform(-lean, lean))))
    links, joints = add_links(bench, world, dice, ends, parents, **options)
    if form == "loop":
        far = bench.vector(*options.get("origin", (0,))) + bench.vector(ends[-1][1].real)
        joints.append(world.create_joint(pp.Revolute(anchor=far), links[-1]))
    return links, joints


def add_stack(bench, world, dice, origin=(0, 0, 0)):
    size, origin = dice.size, bench.vector(*origin)
    bench.floor(world, 50 * size, at=origin)
    return [
        world.create_dynamic_actor(
            bench.box(size, size),
            position=origin + bench.vector(*aside(dice, i + 0.5)) * size,
            mass=mass,
        )
        for i, mass in enumerate(dice.masses(20))
    ]


def aside(dice, height):
    return dice.uniform(-0.05, 0.05), height, dice.uniform(-0.05, 0.05)


@pytest.mark.parametrize("form", ["chain", "tree", "loop"])
def test_no_joint_at_rest_is_open_by_a_thousandth_of_a_link(bench, seed, form):
    dice, world = Dice(seed), bench.world()
    count = dice.choice([3, 20, 100])
    damping = math.sqrt(10 / (dice.size * count))
    _, joints = add_figure(bench, world, dice, form, count, lean=0.02, damping=damping)
    world.run(steps=60)
    for _ in range(4):
        world.run(steps=7)
        assert max(joint.error for joint in joints) < 0.001 * dice.size


def test_a_stack_of_twenty_stands(bench, seed):
    dice, world = Dice(seed), bench.world()
    boxes = add_stack(bench, world, dice)
    start = world.state(boxes).positions
    world.run(steps=max(240, dice.steps(10)))
    assert np.abs(world.state(boxes).positions - start).max() < 0.1 * dice.size


def assert_gains_nothing(bench, world, actors, lowest, steps):
    start = bench.energy(world, actors)
    for _ in range(steps // 3):
        world.run(steps=3)
        assert bench.energy(world, actors) - start < 0.01 * (start - lowest)


@pytest.mark.parametrize("form", ["chain", "tree", "loop"])
def test_a_swinging_figure_gains_no_energy(bench, seed, form):
    dice, world = Dice(seed), bench.world()
    count = dice.choice([3, 8, 20]) if form == "loop" else dice.choice([1, 2, 5, 20])
    links, joints = add_figure(bench, world, dice, form, count, lean=2)
    if form == "loop":
        # Its lowest rest is found by damping it, in a copy.
        resting = bench.system.create_world(world.to_scene())
        for actor in resting.actors:
            actor.linear_damping = math.sqrt(10 / (dice.size * count))
        resting.run(steps=dice.steps(3 * math.sqrt(count)))
        lowest = bench.energy(resting, resting.actors)
        links[0].velocity = bench.vector(0.3 * math.sqrt(10 * dice.size))
    else:
        depth = {None: 0}
        for joint in joints:
            depth[joint.second] = depth[joint.first] + dice.size
        lowest = -sum(10 * link.mass * (depth[link] - dice.size / 2) for link in links)
    assert_gains_nothing(bench, world, links, lowest, dice.steps(8))


def test_falling_things_gain_no_energy(bench, seed):
    dice = Dice(seed)
    size, count = dice.size, dice.randint(2, 8)
    world = bench.world(restitution_threshold=0.3 * math.sqrt(size))
    bench.floor(world, 2000 * size, friction=dice.random())
    actors = [
        world.create_dynamic_actor(
            dice.choice([bench.ball(size / 2), bench.box(size, size)]),
            position=bench.vector(*aside(dice, 1 + 2 * i)) * size,
            rotation=bench.turn(dice.choice([0, dice.random()])),
            mass=mass,
            friction=dice.random(),
            restitution=dice.choice([0, 0, 0.5, 1]),
        )
        for i, mass in enumerate(dice.masses(count))
    ]
    lowest = sum(10 * actor.mass * size / 2 for actor in actors)
    assert_gains_nothing(bench, world, actors, lowest, dice.steps(15))


def test_a_scene_moved_100_km_behaves_as_at_the_origin(bench, seed):
    def run(origin):
        dice, world = Dice(seed), bench.world()
        size, origin = dice.size, bench.vector(*origin)
        boxes = add_stack(bench, world, dice, origin)
        hook = origin + bench.vector(10, 10) * size
        links, _ = add_figure(bench, world, dice, "chain", 3, lean=0.1, origin=hook)
        slider = world.create_dynamic_actor(
            bench.box(size, size),
            position=origin + bench.vector(-5, 0.5) * size,
            velocity=bench.vector(-math.sqrt(10 * size)),
        )
        drifter = world.create_dynamic_actor(
            bench.ball(size),
            position=origin + bench.vector(0, 50) * size,
            velocity=bench.vector(0.01 * size),
            gravity_scale=0,
        )
        world.run(steps=60)
        return (world.state([*boxes, *links, slider, drifter]).positions - origin) / size

    assert np.abs(run((70_000.3, -50_000.7, 51_000.1)) - run((0, 0, 0))).max() < 0.005
