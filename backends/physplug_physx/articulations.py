"""Robots as PhysX's articulations, whose joints hold at any ratio of masses and have armature."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from physplug.plugin import BodySpec, Branch, JointSpec, spanning_tree
from physplug_physx.bodies import Body
from physplug_physx.engine import LARGEST, physx, sapien, shim, singles, to_pose
from physplug_physx.joints import Joint
from physplug_physx.pace import Pace

_TYPES = {"revolute": "revolute_unwrapped", "prismatic": "prismatic", "weld": "fixed"}
_HEAVIEST = 5e3
"""In kg. PhysX drops a row on a link that a unit impulse moves by less than 1e-5 m/s."""
_FAR_LIGHTER = 1e3
_LIGHTEST = 3e-5
"""As a share of the heaviest link. A far lighter one is lost in single precision, and blows up."""

Branches = tuple[Branch, ...]


def is_robots(joint: Joint) -> bool:
    """Whether it makes an articulation of the tree that it is in."""
    spec = joint.spec
    light, heavy = sorted((joint.first.spec.mass, joint.second.spec.mass))
    driven = spec.drive or spec.armature or spec.damping or spec.friction
    return spec.type in _TYPES and bool(driven or 0 < light * _FAR_LIGHTER < heavy)


def _on_loops(bodies: Mapping[int, BodySpec[Any, Any]], joints: Mapping[int, Joint]) -> set[int]:
    """These stay D6 joints, as an articulation that is tied to itself can blow up."""
    specs = {index: joint.spec for index, joint in joints.items() if joint.layout.core != "none"}
    tree = spanning_tree(bodies, specs, lambda _: 0)
    above = {branch.child: branch for branch in tree.branches}

    def way_up(body: int) -> set[int]:
        way = set()
        while branch := above.get(body):
            way.add(branch.joint)
            body = branch.parent
        return way

    loops = (way_up(specs[each].first) ^ way_up(specs[each].second) for each in tree.closures)
    return set(tree.closures).union(*loops)


def find(bodies: Mapping[int, Body], joints: Mapping[int, Joint]) -> Iterator[Branches]:
    """The trees that should be articulations. Each has one root, or hangs from one static body."""

    def rank(spec: JointSpec[Any]) -> float | None:
        ends = bodies[spec.first].spec, bodies[spec.second].spec
        fit = all(end.kind == "static" or end.inertia[2][2] > 0 for end in ends)
        plain = not (spec.collide or (spec.type == "weld" and spec.spring))
        return 0 if spec.type in _TYPES and fit and plain else None

    if not any(map(is_robots, joints.values())):
        return
    masses = {index: body.spec for index, body in bodies.items()}
    looped = _on_loops(masses, joints)
    specs = {index: joint.spec for index, joint in joints.items() if index not in looped}
    trees: dict[int, list[Branch]] = {}
    roots: dict[int, int] = {}
    for branch in spanning_tree(masses, specs, rank).branches:
        hangs = bodies[branch.parent].spec.kind == "static"
        root = branch.child if hangs else roots.get(branch.parent, branch.parent)
        roots[branch.child] = root
        trees.setdefault(root, []).append(branch)
    for root, tree in trees.items():
        mass = sum(bodies[link].spec.mass for link in {root, *(b.child for b in tree)})
        if mass < _HEAVIEST and any(is_robots(joints[branch.joint]) for branch in tree):
            yield tuple(tree)


class Articulation:
    def __init__(
        self, branches: Branches, bodies: Mapping[int, Body], joints: Mapping[int, Joint]
    ) -> None:
        self.branches = branches
        self._base = bodies[branches[0].parent]
        self._floats = self._base.spec.kind == "dynamic"
        self.links = [self._base] * self._floats + [bodies[branch.child] for branch in branches]
        self.joints = [joints[branch.joint] for branch in branches]
        self._mount: Any = None
        """The fixed link that stands for a static body."""

    def enter(self, scene: Any, pace: Pace) -> None:
        """Its bodies are out of the scene."""
        root = physx.PhysxArticulationLinkComponent()
        self._native = root.articulation
        self._native.sleep_threshold = 0.0
        made = {self._base.id: root}
        for branch, joint in zip(self.branches, self.joints, strict=True):
            made[branch.child] = physx.PhysxArticulationLinkComponent(made[branch.parent])
            native = made[branch.child].joint
            native.type = _TYPES[joint.spec.type]
            native.friction, native.max_velocity = 0.0, LARGEST
            if joint.spec.type != "weld":
                lower, upper = joint.spec.limits or (-np.inf, np.inf)
                limits = (-upper, -lower) if branch.reversed else (lower, upper)
                native.limit = singles(limits).reshape(1, 2)
                native.armature = singles([joint.spec.armature])
        least_mass = _LIGHTEST * max(link.spec.mass for link in self.links)
        for link in self.links:
            link.become(made[link.id], pace, least_mass)
        for branch, joint in zip(self.branches, self.joints, strict=True):
            native = made[branch.child].joint
            frames = joint.frames()[:: -1 if branch.reversed else 1]
            native.pose_in_parent, native.pose_in_child = frames
            joint.articulate(native, branch.reversed)
        if not self._floats:
            root.joint.type = "fixed"
            self._mount = sapien.Entity()
            self._mount.add_component(root)
            self._mount.pose = to_pose(*self._base.pose())
            scene.add_entity(self._mount)
        for link in self.links:
            scene.add_entity(link.entity)
        for link in self.links:
            link.place()

        by_link = {made[branch.child]: branch for branch in self.branches}
        self._moving = [by_link[native.child_link] for native in self._native.active_joints]
        rows = [(b.joint, link.index) for link, b in by_link.items()]
        self.loads = self._native.get_link_incoming_joint_forces, rows
        """For the shim: what reads the links' loads, and each joint's row in that."""

    def leave(self) -> None:
        if self._mount:
            self._mount.remove_from_scene()

    def follow(self, core: shim.Scene) -> None:
        """Take the joints' positions and speeds from how the links have been set."""
        native = self._native
        asleep = native.root.sleeping
        for link in self.links:
            core.hold(link.id)
        if self._floats:
            native.root_pose = to_pose(*self._base.pose())
            velocity, spin = core.velocity_before_impulses(self._base.id)
            native.root_linear_velocity = singles(velocity)
            native.root_angular_velocity = singles(spin)
        # After the root, as this is what brings the links' velocities up to date.
        rows = [
            np.multiply(core.coordinate(b.joint), -1 if b.reversed else 1) for b in self._moving
        ]
        positions, speeds = np.reshape(rows, (-1, 2)).T
        native.qpos, native.qvel = singles(positions), singles(speeds)
        for link in self.links:
            core.release(link.id)
        if asleep:
            native.root.put_to_sleep()
