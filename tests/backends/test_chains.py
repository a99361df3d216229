"""Chains are solid from both sides, and a box on one side must not feel the other."""

import pytest

import physplug as pp


@pytest.fixture(params=["pymunk", "box2d", "box2d3"])
def backend(request):
    try:
        return pp.system(request.param).name
    except pp.BackendUnavailableError as error:
        pytest.skip(str(error))


def sliding_box(world, side, size, end):
    world.create_static_actor(
        pp.Chain([(-9 * side, 0), (0, 0), (end[0] * side, end[1])]), friction=0
    )
    start = -side * (size[0] / 2 + 1), size[1] / 2 + 0.3
    box = world.create_dynamic_actor(pp.Box(size), position=start, fixed_rotation=True)
    world.run(seconds=0.6)
    box.velocity = (3 * side, 0)
    world.run(seconds=0.6)
    return box


@pytest.mark.parametrize("end", [(0, -5), (2, -5)])
@pytest.mark.parametrize("size", [(1, 1), (2, 0.3)])
@pytest.mark.parametrize("side", [1, -1])
def test_a_box_slides_out_over_a_cliff(world, side, size, end):
    assert sliding_box(world, side, size, end).velocity.x == pytest.approx(3 * side, rel=0.01)


@pytest.mark.parametrize("side", [1, -1])
def test_a_box_stops_at_a_wall(world, side):
    box = sliding_box(world, side, (1, 1), (0, 5))
    assert box.position == pytest.approx((-0.5 * side, 0.5), abs=0.015)
