import random

import pytest

from physplug.plugin import GROUND, BodySpec, JointSpec, MotorSpec, spanning_tree


def body(kind="dynamic", enabled=True):
    return BodySpec(kind, float(kind == "dynamic"), (0, 0), 1.0, enabled=enabled)


def joint(first, second, type="revolute", **settings):
    place = {"first_anchor": (0, 0), "second_anchor": (0, 0), "axis": (1, 0)}
    return JointSpec(type=type, first=first, second=second, **place, **settings)


def test_four_bar_is_cut_at_a_joint_without_a_motor():
    bodies = {GROUND: body("static"), 1: body(), 2: body(), 3: body()}
    joints = [joint(0, 1), joint(1, 2), joint(2, 3), joint(3, 0, motor=MotorSpec(1, 1))]
    tree = spanning_tree(bodies, dict(enumerate(joints)))
    assert tree == ([0], [(0, 0, 1, False), (1, 1, 2, False), (3, 0, 3, True)], [2], [])


def test_free_chain_hangs_from_its_first_body():
    tree = spanning_tree({1: body(), 2: body(), 3: body()}, {0: joint(2, 1), 1: joint(3, 2)})
    assert tree.roots == [GROUND, 3]
    assert not any(branch.reversed for branch in tree.branches)


def test_long_chain_needs_no_recursion():
    bodies = {i: body() for i in range(1, 20_001)}
    assert len(spanning_tree(bodies, {i: joint(i - 1, i) for i in bodies}).branches) == 20_000


@pytest.mark.parametrize("seed", range(20))
def test_any_graph_splits_into_a_forest_that_no_closure_could_extend(seed):
    dice = random.Random(seed)
    kinds = ["dynamic"] * 6 + ["static", "movable"]
    bodies = {0: body("static")} | {
        i: body(dice.choice(kinds), dice.random() < 0.9) for i in range(1, 15)
    }
    types = ["revolute", "weld", "prismatic", "rope"]
    joints = {i: joint(*dice.sample(range(15), 2), dice.choice(types)) for i in range(18)}
    tree = spanning_tree(bodies, joints)
    top = {root: root if bodies[root].kind == "dynamic" else GROUND for root in tree.roots}
    for id_, parent, child, reversed_ in tree.branches:
        assert child not in top
        assert bodies[child].kind == "dynamic"
        assert (joints[id_].first, joints[id_].second) == (parent, child)[:: -1 if reversed_ else 1]
        top[child] = top[parent]
    assert top.keys() == bodies.keys()
    assert sorted([b.joint for b in tree.branches] + tree.closures + tree.idle) == list(joints)
    for closure in map(joints.get, tree.closures):
        assert closure.type == "rope" or top[closure.first] == top[closure.second]
