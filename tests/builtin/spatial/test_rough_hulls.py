"""A hull whose sides are nearly flat rests as a box does, and one that is nearly round rolls."""

import math
from functools import cache
from itertools import product

import numpy as np
import pytest
from pytest import approx

import physplug as pp


@cache
def rough_box(noise, seed=0, size=(1, 1, 1)):
    grid = np.array(list(product(np.linspace(-0.5, 0.5, 5), repeat=3))) * size
    return pp.Hull((grid + np.random.default_rng(seed).normal(0, noise, grid.shape)).tolist())


def lay_floor(world, kind, sheet):
    match kind:
        case "plane":
            world.create_static_actor(pp.Plane())
        case "mesh":
            world.create_static_actor(sheet(cell=0.3))
        case "box":
            world.create_static_actor(pp.Box(size=(4, 1, 4)), position=(0, -0.5, 0))
        case "rough":
            world.create_static_actor(rough_box(1e-3, 9, (4, 1, 4)), position=(0, -0.5, 0))


@pytest.mark.parametrize("size", [(1, 1, 1), (1, 0.1, 0.8)])
@pytest.mark.parametrize("noise", [1e-6, 1e-4, 1e-3])
@pytest.mark.parametrize("floor", ["plane", "mesh", "box", "rough"])
def test_a_rough_box_lies_still(space, sheet, floor, noise, size):
    world = space()
    lay_floor(world, floor, sheet)
    box = world.create_dynamic_actor(
        rough_box(noise, 0, size), position=(0, size[1] / 2 + 0.005, 0)
    )
    world.run(seconds=1)
    settled = box.position
    world.run(seconds=3)
    # Three deviations of the noise on each surface.
    assert settled == approx((0, size[1] / 2, 0), abs=0.006)
    assert box.position == approx(settled, abs=1e-4)
    assert box.angular_velocity.length < 1e-3


@pytest.mark.parametrize("noise", [1e-6, 1e-3])
def test_a_stack_of_rough_boxes_stands_and_sleeps(space, sheet, noise):
    world = space(sleep=True)
    lay_floor(world, "box", sheet)
    boxes = [
        world.create_dynamic_actor(
            rough_box(noise, level),
            position=(0, 0.505 + 1.005 * level, 0),
            rotation=pp.Quaternion.from_axis_angle((0, 1, 0), 0.3 * level),
        )
        for level in range(5)
    ]
    world.run(seconds=4)
    assert all(box.sleeping for box in boxes)
    assert boxes[-1].position == approx((0, 4.5, 0), abs=5 * 0.006)


@pytest.mark.parametrize("seed", range(4))
def test_a_tumbled_rough_box_comes_to_rest_on_a_side(space, sheet, dice, seed):
    world = space(sleep=True)
    lay_floor(world, "plane", sheet)
    dice.seed(seed)
    box = world.create_dynamic_actor(
        rough_box(1e-3, seed), position=(0, 1.2, 0), rotation=dice.rotation()
    )
    world.run(seconds=5)
    assert box.sleeping
    assert box.position.y == approx(0.5, abs=0.003)


def test_a_finely_faceted_wheel_rolls_down_a_slope_just_past_its_tipping_angle(space):
    sides = 64
    angles = [(i + 0.5) * math.tau / sides for i in range(sides)]
    corners = [(0.5 * math.sin(a), 0.5 * math.cos(a), z) for a, z in product(angles, (-0.5, 0.5))]
    world = space(gravity=(10 * 1.3 * math.tan(math.pi / sides), -10, 0))
    world.create_static_actor(pp.Plane())
    wheel = world.create_dynamic_actor(
        pp.Hull(corners), position=(0, 0.5 * math.cos(math.pi / sides), 0)
    )
    world.run(seconds=4)
    assert wheel.position.x > 0.5 * math.pi / 2  # a quarter turn
