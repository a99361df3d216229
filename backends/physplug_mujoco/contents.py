"""The world as physplug describes it, from which each model is compiled."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from physplug.plugin import BodySpec, Filter, JointSpec, ShapeSpec, WorldSpec
from physplug.plugin.emulation.joint_coordinates import Pose, nearest_angle, relative_pose
from physplug_mujoco.settings import JointHints, ShapeHints

POSITION, ROTATION, MOTION = slice(0, 3), slice(3, 7), slice(7, 13)
"""The columns of a state. Its motion is the velocity and then the angular velocity."""


class Shape(NamedTuple):
    body: int
    spec: ShapeSpec[Any]
    hints: ShapeHints


@dataclass
class Joint:
    spec: JointSpec[Any]
    angle: float
    hints: JointHints
    efforts: frozenset[str] = frozenset()
    """The kinds of effort that it has ever had. Each keeps its place in the model."""
    total: float = 0.0
    """The sum that a gear keeps."""


@dataclass
class Contents:
    world: WorldSpec[Any]
    planar: bool
    stock: bool
    bodies: dict[int, BodySpec[Any, Any]] = field(default_factory=dict)
    shapes: dict[int, Shape] = field(default_factory=dict)
    joints: dict[int, Joint] = field(default_factory=dict)
    joints_on: dict[int, dict[int, Joint]] = field(default_factory=dict)
    filters: Counter[Filter] = field(default_factory=Counter)
    warned: set[str] = field(default_factory=set)
    # These have a row for each body's id.
    states: Any = field(default_factory=lambda: np.zeros((8, 13)))
    kicks: Any = field(default_factory=lambda: np.zeros((8, 6)))
    """How much of each motion is from impulses since the last step."""
    forces: Any = field(default_factory=lambda: np.zeros((8, 6)))

    def make_room(self, body: int) -> None:
        if body >= len(self.states):
            tables = self.states, self.kicks, self.forces
            self.states, self.kicks, self.forces = [np.pad(t, ((0, body), (0, 0))) for t in tables]

    def pose(self, body: int) -> Pose:
        x, y, z, i, j, k, w = self.states[body, :7].tolist()
        return (x, y, z), (i, j, k, w)

    def coordinate(self, joint: Joint) -> float:
        """Of a hinge or a slider."""
        spec = joint.spec
        if spec.type == "revolute":
            return joint.angle
        return relative_pose(spec, self.pose(spec.first), self.pose(spec.second))[0].x

    def count_turns(self, joints: Iterable[Joint]) -> None:
        """Bring their angles to what the poses say, by the shortest turn."""
        for joint in joints:
            spec = joint.spec
            ends = self.pose(spec.first), self.pose(spec.second)
            joint.angle = nearest_angle(spec, *ends, joint.angle)
