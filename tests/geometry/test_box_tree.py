import numpy as np
import pytest

from physplug.geometry.box_tree import BoxTree


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("count", [1, 1025, 40_000])
def test_a_search_finds_what_testing_every_box_does(dimensions, count):
    chance = np.random.default_rng(count)
    lower = chance.uniform(-9, 9, (count, dimensions))
    upper = lower + chance.uniform(0, 1, (count, dimensions))
    tree = BoxTree(lower, upper)
    for row in chance.integers(count, size=10):
        low, high = upper[row] - 0.5, upper[row] + 1
        inside = np.flatnonzero(((upper >= low) & (lower <= high)).all(axis=1))
        assert tree.in_box(low, high).tolist() == inside.tolist()
        # A ray along an axis is a flat box, and a slanted one meets at least what its points do.
        straight = np.eye(dimensions)[0] * 3
        assert tree.along(low, straight).tolist() == tree.in_box(low, low + straight).tolist()
        met = {i for share in np.linspace(0, 1, 9) for i in tree.in_box(*[low + 1.5 * share] * 2)}
        assert met <= set(tree.along(low, high - low)) <= set(inside)
