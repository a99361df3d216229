"""Joints as a spanning tree and loop closures, for engines that work in joint coordinates."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from physplug.driver.specs import GROUND, BodySpec, JointSpec

# The last are the easiest to hold by a constraint, so a loop is cut at one of those.
_TREE_TYPES = ("prismatic", "wheel", "universal", "revolute", "weld", "spherical")


class Branch(NamedTuple):
    """A joint of the tree."""

    joint: int
    """Its id."""
    parent: int
    """The id of the body that is nearer to the root."""
    child: int
    """The id of the other, which is dynamic."""
    reversed: bool
    """Whether the child is the joint's first body."""


class JointTree(NamedTuple):
    """Each body is a root or the child of one branch. Each joint is in one of the three lists."""

    roots: list[int]
    """The bodies that are not dynamic, and one body of each group that is joined to none such."""
    branches: list[Branch]
    """Depth first: a parent comes before its children."""
    closures: list[int]
    """The joints that close a loop, or that cannot be branches."""
    idle: list[int]
    """The joints that do nothing, as a body is disabled or neither is dynamic."""


def _usual_rank(joint: JointSpec[Any]) -> float | None:
    if joint.type not in _TREE_TYPES:
        return None
    plain = not (joint.motor or joint.limits or joint.spring)
    return _TREE_TYPES.index(joint.type) + plain * len(_TREE_TYPES)


def spanning_tree(
    bodies: Mapping[int, BodySpec[Any, Any]],
    joints: Mapping[int, JointSpec[Any]],
    rank: Callable[[JointSpec[Any]], float | None] = _usual_rank,
) -> JointTree:
    """Split joints, by id, into a forest and the rest.

    A loop is cut at its joint of highest `rank`, and of equals at the last. One whose rank is None
    is never a branch. By default, revolute, prismatic, weld, wheel, universal and spherical joints
    may be, and those with a motor, limits or a spring are cut last.
    """
    # Kruskal's algorithm, with all that is not dynamic as one body.
    leader = {body: body if spec.kind == "dynamic" else GROUND for body, spec in bodies.items()}
    leader[GROUND] = GROUND

    def group(body: int) -> int:
        while leader[body] != body:
            leader[body] = leader[leader[body]]
            body = leader[body]
        return body

    closures, idle, ranks = [], [], {}
    for joint, spec in joints.items():
        ends = [bodies[body] for body in (spec.first, spec.second) if body != GROUND]
        if not (all(end.enabled for end in ends) and any(end.kind == "dynamic" for end in ends)):
            idle.append(joint)
        elif (its := rank(spec)) is None:
            closures.append(joint)
        else:
            ranks[joint] = its
    around: dict[int, list[Branch]] = defaultdict(list)
    seconds = set()
    for joint in sorted(ranks, key=ranks.__getitem__):
        first, second = joints[joint].first, joints[joint].second
        if group(first) == group(second):
            closures.append(joint)
            continue
        leader[group(first)] = group(second)
        around[first].append(Branch(joint, first, second, False))
        around[second].append(Branch(joint, second, first, True))
        seconds.add(second)

    # A free group hangs from a body that is no joint's second, so that few branches are reversed.
    fixed = [body for body in {GROUND: None, **bodies} if _is_fixed(bodies, body)]
    roots, branches, placed = [], [], set()
    for root in (*fixed, *(body for body in bodies if body not in seconds)):
        if root in placed:
            continue
        roots.append(root)
        placed.add(root)
        ahead = sorted(around[root], reverse=True)
        while ahead:
            branch = ahead.pop()
            if branch.child not in placed:
                placed.add(branch.child)
                branches.append(branch)
                ahead += sorted(around[branch.child], reverse=True)
    return JointTree(roots, branches, sorted(closures), idle)


def _is_fixed(bodies: Mapping[int, BodySpec[Any, Any]], body: int) -> bool:
    return body == GROUND or bodies[body].kind != "dynamic"
