"""The kinematic tree that some joints are part of, as arrays. It serves a world or a batch."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from physplug.driver.specs import GROUND, BodyStates, Floats, JointSpec
from physplug.model.errors import InvalidValueError
from physplug.plugin.joint_tree import Branch, spanning_tree
from physplug.robot import rows
from physplug.runtime.state.registry import Registry

COORDINATES = ("revolute", "prismatic")
_IN_TREE = (*COORDINATES, "weld", "spherical", "universal", "wheel")


def followers(specs: Mapping[int, JointSpec[Any]]) -> set[int]:
    """The joints that mimic another: the first of each gear."""
    return {spec.geared[0] for spec in specs.values() if spec.geared}


class Linkage:
    """`bodies` are its roots and then its other links. A branch is the joint above such a link.

    Arrays of states are in 3D, with a row for each world and a column for each of `bodies`.
    """

    def __init__(self, registry: Registry, chosen: Sequence[int]) -> None:
        specs = {id_: joint._record.spec for id_, joint in registry.joints.items()}
        ends = {end for spec in specs.values() for end in (spec.first, spec.second)} - {GROUND}
        actors = {id_: registry.actors[id_]._record.spec for id_ in sorted(ends)}
        tree = spanning_tree(actors, specs)
        gains = _gains(specs, chosen)
        branches = _moved_by(gains, tree.branches, actors)
        children = [branch.child for branch in branches]
        roots = list(dict.fromkeys(b.parent for b in branches if b.parent not in set(children)))
        idle = gains.keys() - {branch.joint for branch in branches} - {*tree.closures}
        self.idle = registry.joints[min(idle)]._label() if idle else None
        """A chosen joint whose actors are disabled or not dynamic."""

        # The ground has no state to read, so it gets a column of its own at the end.
        self.bodies = np.array([root for root in roots if root != GROUND] + children, np.int32)
        self.floating = [root for root in roots if root != GROUND and actors[root].kind != "static"]
        self.columns = {body: i for i, body in enumerate((*self.bodies.tolist(), GROUND))}
        self.root_count = len(self.bodies) - len(children)
        self._parents = np.array([self.columns[branch.parent] for branch in branches], np.intp)
        self._roots = np.arange(len(self.columns))
        self._below = np.zeros((len(self.columns), len(branches)))
        """1 where a body hangs on a branch."""
        for index, parent in enumerate(self._parents):
            child = self.root_count + index
            self._roots[child], self._below[child] = self._roots[parent], self._below[parent]
            self._below[child, index] = 1

        links = [actors[body] for body in self.bodies.tolist()]
        self._centres = np.array([*(rows.widened(link.center) for link in links), (0, 0, 0)], float)
        self._weights = np.array([*(link.mass * link.gravity_scale for link in links), 0.0])
        own = [specs[branch.joint] for branch in branches]
        self._turns = np.array([spec.type == "revolute" for spec in own], np.bool_)
        self._slides = np.array([spec.type == "prismatic" for spec in own], np.bool_)
        self._moving = np.flatnonzero(self._turns | self._slides)
        self._others = np.flatnonzero(~(self._turns | self._slides))
        self.joints = np.array([branches[i].joint for i in self._moving], np.int32)
        """All its revolute and prismatic joints, which are the columns of positions and speeds."""
        self.turning = self._turns[self._moving]
        self.gains = np.array(
            [gains.get(joint, np.zeros(len(chosen))) for joint in self.joints.tolist()]
        ).reshape(len(self.joints), len(chosen))
        """How far each of `joints` moves with each that was chosen."""
        self._loops: dict[int, str] = {}
        """What is wrong with moving a branch by itself, if it is on a loop."""
        self.looped: dict[int, str] = {}
        """The same by chosen joint."""
        for closure in filter(lambda id_: _holds(specs[id_]), tree.closures):
            cause = f"{registry.joints[closure]._label()} closes a loop"
            first, second = (
                self._below[self.columns.get(end, -1)]
                for end in (specs[closure].first, specs[closure].second)
            )
            on_it = np.flatnonzero(first != second).tolist()
            self._loops |= dict.fromkeys(on_it, cause)
            for joint in gains.keys() & {closure, *(branches[i].joint for i in on_it)}:
                for column in np.flatnonzero(gains[joint]).tolist():
                    name = registry.joints[chosen[column]]._label()
                    self.looped[column] = f"The robot cannot set {name} freely, as {cause}."
        geometry = [_geometry(registry, branch) for branch in branches]
        self._parent_anchors, self._child_anchors, self._axes, self._rests = (
            np.array([each[part] for each in geometry], float).reshape(len(branches), size)
            for part, size in enumerate((3, 3, 3, 4))
        )

    def require_movable(self, columns: Iterable[int] = ()) -> None:
        """`columns` are the chosen joints that are about to be set."""
        if self.idle:
            cause = "whose actors are disabled or not dynamic"
            raise InvalidValueError(f"The robot cannot move {self.idle}, {cause}.")
        for column in self.looped.keys() & columns:
            raise InvalidValueError(self.looped[column])

    def _with_ground(self, states: BodyStates) -> list[Floats]:
        grounds = (0, 0, 0), (0, 0, 0, 1), (0, 0, 0), (0, 0, 0)
        return [
            np.concatenate((part, np.broadcast_to(ground, (len(part), 1, len(ground)))), 1)
            for part, ground in zip(states, grounds, strict=False)
        ]

    def _motions(self, positions: Floats, rotations: Floats) -> tuple[Floats, Floats, Floats]:
        """For each branch: its anchor, and the spin and velocity there of a unit of speed."""
        children = slice(self.root_count, -1)
        axes = rows.rotated(rotations[:, self._parents], self._axes)
        anchors = positions[:, children] + rows.rotated(rotations[:, children], self._child_anchors)
        return anchors, axes * self._turns[:, None], axes * self._slides[:, None]

    def placed(
        self,
        states: BodyStates,
        positions: Floats,
        speeds: Floats,
        given: Mapping[int, Sequence[Floats | None]],
    ) -> BodyStates:
        """The states at these positions and speeds of `joints`.

        Roots stay, and other types of joint keep their turn and its rate. But a body that is
        `given` parts of a state takes them if it is a root, and else only the rotation.
        """
        p, r, v, w = self._with_ground(states)
        first, parents, others = self.root_count, self._parents, self._others
        q, rates = np.zeros((2, len(p), len(parents), 1))
        q[:, self._moving, 0], rates[:, self._moving, 0] = positions, speeds
        half = q * self._turns[:, None] / 2
        turns = rows.product(
            np.concatenate((self._axes * np.sin(half), np.cos(half)), -1), self._rests
        )
        if len(others):
            undo = rows.inverse(r[:, parents[others]])
            turns[:, others] = rows.product(undo, r[:, first + others])
            kept_spins = rows.rotated(undo, w[:, first + others] - w[:, parents[others]])
        fixed = {}
        for body, parts in given.items():
            column = self.columns[body]
            for state, part in zip((p, r, v, w), parts, strict=True):
                if part is not None and column < first:
                    state[:, column] = part
            if parts[1] is not None and column - first in others:
                fixed[column] = parts[1]

        factors = rows.right_factor(turns)
        for index, parent in enumerate(parents.tolist()):
            turned = (r[:, parent, None] @ factors[:, index])[:, 0]
            r[:, first + index] = fixed.get(first + index, turned)
        r /= np.sqrt(np.square(r).sum(-1, keepdims=True))
        reaches = self._parent_anchors + self._axes * (q * self._slides[:, None])
        offsets = rows.rotated(r[:, parents], reaches) - rows.rotated(
            r[:, first:-1], self._child_anchors
        )
        p = p[:, self._roots] + self._below @ offsets

        anchors, spins, slides = self._motions(p, r)
        spins *= rates
        if len(others):
            spins[:, others] = rows.rotated(r[:, parents[others]], kept_spins)
        centres = p + rows.rotated(r, self._centres)
        at_origin = (v + rows.cross(centres, w))[:, self._roots]
        at_origin += self._below @ (slides * rates + rows.cross(anchors, spins))
        w = w[:, self._roots] + self._below @ spins
        v = at_origin + rows.cross(w, centres)
        return BodyStates(p[:, :-1], r[:, :-1], v[:, :-1], w[:, :-1], states.sleeping)

    def jacobian(self, states: BodyStates, body: int, point: Floats) -> Floats:
        """Rows of a point's velocity and then the spin, by chosen joint. `point` is the body's."""
        p, r, _, _ = self._with_ground(states)
        column = self.columns[body]
        for branch, cause in self._loops.items():
            if self._below[column, branch]:
                raise InvalidValueError(f"That link has no Jacobian, as {cause} above it.")
        anchors, spins, slides = self._motions(p, r)
        place = p[:, column] + rows.rotated(r[:, column], point)
        twists = np.concatenate((slides + rows.cross(spins, place[:, None] - anchors), spins), -1)
        moving: Floats = (twists * self._below[column, :, None])[:, self._moving]
        return moving.swapaxes(1, 2) @ self.gains

    def gravity_efforts(self, states: BodyStates, gravity: Floats) -> Floats:
        p, r, _, _ = self._with_ground(states)
        anchors, spins, slides = self._motions(p, r)
        centres = p + rows.rotated(r, self._centres)
        weights = self._below.T @ self._weights
        moments = self._below.T @ (centres * self._weights[:, None]) - anchors * weights[:, None]
        lifts = (rows.cross(spins, moments) + slides * weights[:, None]) @ -gravity
        efforts: Floats = lifts[:, self._moving] @ self.gains
        return efforts


def _gains(specs: Mapping[int, JointSpec[Any]], chosen: Sequence[int]) -> dict[int, Floats]:
    """How far the chosen joints, and those that are geared to them, move with each chosen one."""
    gains = dict(zip(chosen, np.eye(len(chosen)), strict=True))
    gears = [(*spec.geared, spec.ratio) for spec in specs.values() if spec.geared]
    while spread := [gear for gear in gears if (gear[0] in gains) != (gear[1] in gains)]:
        for first, second, ratio in spread:
            if first not in gains:
                gains[first] = -ratio * gains[second]
            elif second not in gains:
                gains[second] = gains[first] / -ratio
    return gains


def _moved_by(
    joints: Mapping[int, Any], branches: list[Branch], actors: Mapping[int, Any]
) -> list[Branch]:
    """The branches of each whole tree that has one of these joints."""
    tops: dict[int, int] = {}
    for _, parent, child, _ in branches:
        is_free = parent != GROUND and actors[parent].kind == "dynamic"
        tops[child] = tops.get(parent, parent if is_free else child)
    wanted = {tops[branch.child] for branch in branches if branch.joint in joints}
    return [branch for branch in branches if tops[branch.child] in wanted]


def _holds(spec: JointSpec[Any]) -> bool:
    return spec.type in _IN_TREE or (spec.type in ("distance", "pulley") and not spec.spring)


def _geometry(registry: Registry, branch: Branch) -> tuple[Any, Any, Any, Any]:
    """The anchors on parent and child, and in the parent's frame the axis and the child at 0."""
    record = registry.joints[branch.joint]._record
    spec = record.spec
    if spec.frames is None:
        half = (getattr(record.definition.joint, "reference_angle", None) or 0.0) / 2
        rest = np.array([0, 0, math.sin(half), math.cos(half)])
        axis = np.array(rows.widened(spec.axis) if spec.type == "prismatic" else (0.0, 0.0, 1.0))
    else:
        rest, axis = np.array(spec.frames[0] * spec.frames[1].inverse()), np.array(spec.axis)
    first, second = rows.widened(spec.first_anchor), rows.widened(spec.second_anchor)
    if not branch.reversed:
        return first, second, axis, rest
    return second, first, -rows.rotated(rows.inverse(rest), axis), rows.inverse(rest)
