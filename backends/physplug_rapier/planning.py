"""Which joints become multibodies, and the links of each."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from physplug.plugin import BodySpec, JointSpec, Quaternion, UnsupportedFeatureError, spanning_tree
from physplug.plugin.emulation.joint_coordinates import X, Y, Z, frames
from physplug_rapier.bodies import LEAST_LINK_MOMENT, Body, turns_freely
from physplug_rapier.joints import Joint, free_axes

TREE_TYPES = ("prismatic", "wheel", "revolute", "weld", "spherical")
_MOST_FREEDOMS = 64
"""A multibody's step grows with the cube of its size, so a larger one is left to impulses."""
_SKEW = 1e-5
_IN_PLANE, _IN_SPACE = (0, 1, 2, 5), (0, 1, 2, 3, 4, 5)


class Link(NamedTuple):
    body: Body
    parent: Body | None
    """None for the tree's own fixed root."""
    joint: Joint | None
    """None for a body that is free to go anywhere."""
    axes: tuple[int, ...]
    across: int | None = None
    """The one of those that leads out of a flat mechanism's plane. Along a direction in which
    nothing can move, rounding errors would use up all of a contact's friction."""


def require_fit(
    joints: Mapping[int, Joint],
    chosen: Iterable[int],
    spec_of: Callable[[Body], BodySpec[Any, Any]] = lambda body: body.spec,
    forced: bool = False,
) -> None:
    """Armature and gears exist only in a multibody, so the joints that have them must fit in one.

    It looks at those that are joined to the `chosen`, which with `forced` are about to have them.
    """
    ahead = [i for i in chosen if forced or joints[i].needs_tree]
    seen: set[int] = set()
    groups: dict[Body | None, set[Body | None]] = {}
    while ahead:
        if (i := ahead.pop()) in seen:
            continue
        seen.add(i)
        bodies = joints[i].first, joints[i].second
        specs = [spec_of(body) for body in bodies]
        if not any(spec.mass for spec in specs):
            continue
        ends = [body if spec.mass else None for body, spec in zip(bodies, specs, strict=True)]
        for end in filter(None, ends):
            ahead += [other for other in end.joints if joints[other].needs_tree]
        one, other = sorted((groups.setdefault(end, {end}) for end in ends), key=len)
        if one is other or any(spec.kind == "movable" for spec in specs):
            raise UnsupportedFeatureError(
                "rapier cannot simulate armature or a gear on every joint of a loop, or on a joint "
                "of a movable actor. builtin and mujoco can."
            )
        other |= one
        groups.update(dict.fromkeys(one, other))


def is_rigid(spec: JointSpec[Any]) -> bool:
    """Whether it has a say in which joints are in multibodies."""
    return spec.type in TREE_TYPES or (spec.type == "distance" and not spec.spring)


def _unfit(bodies: Mapping[int, Body], joints: Mapping[int, Joint], planar: bool) -> set[Body]:
    """The bodies of mechanisms that are large, minute or have a loop. A multibody blows up when a
    loop snaps taut, and a loop that lies in a plane locks it."""
    specs = {i: joint.spec for i, joint in joints.items() if is_rigid(joint.spec)}
    forest = spanning_tree({i: body.spec for i, body in bodies.items()}, specs, lambda _: 0)
    tops = {root: root for root in forest.roots}
    sizes: Counter[int] = Counter()
    for joint, parent, child, _ in forest.branches:
        tops[child] = tops[parent] if bodies[parent].spec.mass else child
        sizes[tops[child]] += len(free_axes(specs[joint], planar))
    unfit = {*tops.values()} - {
        top for i, top in tops.items() if np.trace(bodies[i].spec.inertia) > 1e3 * LEAST_LINK_MOMENT
    }
    unfit |= {tops[end] for i in forest.closures for end in (specs[i].first, specs[i].second)}
    # Impulse joints between multibodies give, so one that must have a multibody is one whole.
    unfit -= {tops[branch.child] for branch in forest.branches if joints[branch.joint].needs_tree}
    unfit |= {top for top, size in sizes.items() if size > _MOST_FREEDOMS}
    return {bodies[i] for i, top in tops.items() if top in unfit and bodies[i].spec.mass}


def _fits(joint: Joint, unfit: set[Body], planar: bool) -> bool:
    spec, ends = joint.spec, (joint.first, joint.second)
    if joint.needs_tree:
        return True
    if spec.type not in TREE_TYPES or any(
        end.spec.kind == "movable" or end in unfit for end in ends
    ):
        return False
    if not all(turns_freely(end.spec) for end in ends if end.spec.mass):
        return False
    # A multibody's ball has no angles to limit or pull on.
    has_angles = spec.limits or spec.motor or spec.spring or spec.swing_limit is not None
    is_ball = len(free_axes(spec, planar)) == 3
    return bool(spec.damping or spec.friction or not (is_ball and has_angles))


def plan(bodies: Mapping[int, Body], joints: Mapping[int, Joint], planar: bool) -> list[list[Link]]:
    """The links of each multibody, parents first. Joints that a gear couples share one."""
    gears = [
        [joints[i] for i in j.spec.geared] for j in joints.values() if j.spec.geared and j.acts
    ]
    unfit = _unfit(bodies, joints, planar)
    fit = {i: j.spec for i, j in joints.items() if _fits(j, unfit, planar)}
    forest = spanning_tree({i: body.spec for i, body in bodies.items()}, fit)
    tree_of: dict[Body, list[Link]] = {}
    for branch in forest.branches:
        joint, parent, child = joints[branch.joint], bodies[branch.parent], bodies[branch.child]
        axes = free_axes(joint.spec, planar)
        if branch.reversed and len(axes) == 2:
            continue  # a link slides first and then turns, so a wheel cannot carry its car
        if parent.spec.mass and parent not in tree_of:
            free = (_IN_PLANE, 2) if planar else (_IN_SPACE, None)
            tree_of[parent] = [Link(parent, None, None, *free)]
        tree_of[child] = tree_of.get(parent, [])
        tree_of[child].append(Link(child, parent if parent.spec.mass else None, joint, axes))
    for links in _distinct(tree_of):
        top = links[0]
        if top.joint and (across := _across(top.joint, links, planar)) is not None:
            links[0] = top._replace(axes=tuple(sorted((*top.axes, across))), across=across)
    holders = {link.joint: link.body for links in _distinct(tree_of) for link in links}
    for gear in gears:
        trees = [tree_of[holders[joint]] for joint in gear if joint in holders]
        if len(trees) == 2 and trees[0] is not trees[1]:
            trees[0] += trees[1]
            tree_of.update({link.body: trees[0] for link in trees[1]})
    return _distinct(tree_of)


def _across(top: Joint, links: Sequence[Link], planar: bool) -> int | None:
    """If a link can turn and shift in just one plane, the top joint's slide that best leaves it."""
    if planar:
        return 0 if top.spec.type in ("revolute", "weld") else 1
    above: dict[Body | None, list[tuple[bool, Any]]] = {None: []}
    for body, parent, joint, axes, _ in links:
        own = [(axis >= 3, _axes(joint)[axis % 3]) for axis in axes] if joint else []
        freedoms = above[body] = above[parent] + own
        normal = next((way for turns, way in freedoms if turns), None)
        if normal is None or len(freedoms) < 2:
            continue
        if all(abs(abs(way @ normal) - turns) < _SKEW for turns, way in freedoms):
            return int(abs(_axes(top) @ normal).argmax())
    return None


def _axes(joint: Joint) -> Any:
    """Those of its frame in the world, as rows."""
    frame = Quaternion(*joint.first.pose()[1]) * frames(joint.spec)[0]
    return np.array([axis.rotated(frame) for axis in (X, Y, Z)])


def _distinct(tree_of: dict[Body, list[Link]]) -> list[list[Link]]:
    return list({id(links): links for links in tree_of.values()}.values())
