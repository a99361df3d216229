"""Taking frames from a live world, whose actors come and go."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from physplug.api.actor import Actor
from physplug.api.joint import Joint
from physplug.api.types import Flags, Floats
from physplug.api.world import AnyWorld
from physplug.model.description import Named
from physplug.model.joints import Gear, JointDef
from physplug.model.scene import Scene
from physplug.recording.changes import Change
from physplug.recording.watch import Watch

AnyActor = Actor[Any, Any, Any]
AnyJointHandle = Joint[Any, Any, Any]
Indices = NDArray[np.intp]

ARRAYS = (
    "positions",
    "rotations",
    "velocities",
    "angular_velocities",
    "sleeping",
    "alive",
    "joints_alive",
    "revisions",
)
STATE = ARRAYS[:5]
# With more cells than this, arrays that are mostly empty are kept as their living rows alone.
_MOST_IDLE_CELLS = 1_000_000


class Frame(NamedTuple):
    """One moment, with a row for each living actor. `columns` says which those are."""

    time: float
    columns: Indices
    joint_columns: Indices
    positions: Floats
    rotations: Floats
    velocities: Floats
    angular_velocities: Floats
    sleeping: Flags
    revision: int = 0
    """How many of the run's changes have been made."""

    @property
    def size(self) -> int:
        return len(self.columns) + len(self.joint_columns)

    def row(self, array: str, scene: Scene[Any]) -> NDArray[Any]:
        """This frame's row of one of a recording's arrays."""
        if array == "revisions":
            return np.array(self.revision)
        if array == "joints_alive":
            count, columns, values = len(scene.joints), self.joint_columns, np.ones(1, bool)
        else:
            count, columns = len(scene.actors), self.columns
            values = np.ones(1, bool) if array == "alive" else getattr(self, array)
        absent = False if values.dtype == bool else np.nan
        row = np.full((count, *values.shape[1:]), absent, values.dtype)
        row[columns] = values
        return row


def is_sparse(scene: Scene[Any], frames: int, rows: int) -> bool:
    """Whether most actors and joints live briefly. `rows` counts the living of all frames."""
    cells = frames * (len(scene.actors) + len(scene.joints))
    return cells - rows > max(_MOST_IDLE_CELLS, 3 * rows)


class Cast:
    """Gives every actor and joint of a world a column, which it keeps when it is destroyed."""

    def __init__(self, world: AnyWorld) -> None:
        self._world = world
        self._start = world.to_scene()
        self._actor_defs = list(self._start.actors)
        self._joint_defs = list(self._start.joints)
        self.actors = {actor: column for column, actor in enumerate(world.actors)}
        self.joints = {joint: column for column, joint in enumerate(world.joints)}
        self._living: tuple[list[AnyActor], list[AnyJointHandle]] = ([], [])
        self._columns = self._joint_columns = np.empty(0, np.intp)
        self._watch = Watch(world, self._start, self.actors, self.joints)
        firsts = zip(
            (*self.actors, *self.joints), (*self._actor_defs, *self._joint_defs), strict=True
        )
        for handle, description in firsts:
            self._watch.introduce(handle, description)
        self.changes: list[Change] = []
        """Those since `forget_changes`."""
        self._forgotten = 0

    @property
    def scene(self) -> Scene[Any]:
        return self._start.replace(actors=self._actor_defs, joints=self._joint_defs)

    def frame(self) -> Frame:
        state = self._world.state()
        self.update()
        self.changes += self._watch.changes()
        return Frame(
            self._world.time,
            self._columns,
            self._joint_columns,
            state.positions,
            state.rotations,
            state.velocities,
            state.angular_velocities,
            state.sleeping,
            self._forgotten + len(self.changes),
        )

    def forget_changes(self) -> None:
        self._forgotten, self.changes = self._forgotten + len(self.changes), []

    def update(self) -> None:
        """Take in what has been created since the last call."""
        actors, joints = living = list(self._world.actors), list(self._world.joints)
        if living == self._living:
            return
        # In such an order that Ctrl-C leaves nothing half entered.
        for actor in actors:
            if actor not in self.actors:
                self._actor_defs[len(self.actors) :] = [actor.description]
                self._watch.introduce(actor, self._actor_defs[-1])
                self.actors[actor] = len(self.actors)
        for index, joint in enumerate(joints):
            if joint not in self.joints:
                self._joint_defs[len(self.joints) :] = [self._described(joints, index)]
                self._watch.introduce(joint, self._joint_defs[-1])
                self.joints[joint] = len(self.joints)
        self._columns = np.array([self.actors[actor] for actor in actors], np.intp)
        self._joint_columns = np.array([self.joints[joint] for joint in joints], np.intp)
        self._living = living

    def _described(self, joints: Sequence[AnyJointHandle], index: int) -> JointDef:
        joint = joints[index]
        description = joint.description
        first: int | None
        second: int | None
        if isinstance(description, Gear):
            # Only a scene tells which joints a gear couples.
            gear: Any = self._world.to_scene().joints[index]
            first, second = (self.joints[joints[end]] for end in (gear.first, gear.second))
        else:
            ends = (joint.first, joint.second)
            first, second = (None if end is None else self.actors[end] for end in ends)
        names: Any = {
            "name": joint.name,
            "tags": sorted(joint.tags),
            "properties": dict(joint.properties),
        }
        return JointDef(description, first, second, **names)


def distinct_names(things: Sequence[Named], noun: str) -> list[str]:
    """A different label for each, which is its name wherever that suffices."""
    places: dict[str | None, list[int]] = {}
    for index, thing in enumerate(things):
        places.setdefault(thing.name or None, []).append(index)
    labels = [""] * len(things)
    taken = {name for name, indices in places.items() if name and len(indices) == 1}
    for name, indices in places.items():
        if name in taken and len(indices) == 1:
            labels[indices[0]] = name
            continue
        for repeat, index in enumerate(indices):
            label = f"{name}[{repeat}]" if name else f"{noun}[{index}]"
            while label in taken:
                label += "'"
            taken.add(label)
            labels[index] = label
    return labels
