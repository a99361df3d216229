"""What a batch of robots needs beyond its group's own calls: posing, and lasting differences."""

from typing import TypeAlias

import numpy as np

from physplug.batch.loop import LoopedWorlds
from physplug.driver.groups import WorldGroup
from physplug.driver.specs import BodyStates, Flags, Floats, Ids
from physplug.robot import rows
from physplug.robot.linkage import Linkage
from physplug.runtime.objects.drives import FIELDS

Group: TypeAlias = WorldGroup | LoopedWorlds


def pose_joints(
    group: Group,
    linkage: Linkage,
    chosen: Ids,
    given: tuple[Floats | None, Floats | None],
    worlds: Flags,
) -> None:
    """`given` has the chosen joints' positions and speeds. A blown-up world is passed over."""
    states = group.read_bodies(linkage.bodies)
    goals = group.read_joints(linkage.joints, linkage.turning)[:2]
    worlds = worlds & np.isfinite(goals[0] + goals[1]).all(axis=1)
    if not (len(chosen) and worlds.any()):
        return
    columns = [linkage.joints.tolist().index(joint) for joint in chosen.tolist()]
    for goal, wanted in zip(goals, given, strict=True):
        if wanted is not None:
            goal[worlds] += (wanted[worlds] - goal[worlds][:, columns]) @ linkage.gains.T
    marked = rows.in_space(BodyStates._make(part[worlds] for part in states))
    placed = linkage.placed(marked, goals[0][worlds], goals[1][worlds], {})
    for part, new in zip(
        states, placed if states.rotations.ndim == 3 else rows.in_plane(placed), strict=True
    ):
        part[worlds] = new
    hung = slice(linkage.root_count, None)
    p, r, v, w = (np.ascontiguousarray(part[:, hung]) for part in states[:4])
    group.write_bodies(worlds, linkage.bodies[hung], p, r, v, w)
    angles = np.ascontiguousarray(goals[0][:, linkage.turning])
    group.count_turns(worlds, linkage.joints[linkage.turning], angles)


class Variation:
    """One quantity that differs from world to world, kept so that a reset world gets it again."""

    def __init__(self, group: Group, what: str) -> None:
        self._group, self._what = group, what
        self._columns: dict[int, Floats] = {}
        """By id. NaN where a world has the scene's own."""

    def take(self, worlds: Flags, ids: Ids, values: Floats) -> None:
        self._set(worlds, ids, values)
        for id_, column in zip(ids.tolist(), values.T, strict=True):
            self._columns[id_] = np.where(worlds, column, self._columns.get(id_, np.nan))

    def apply(self, worlds: Flags) -> None:
        for id_, column in self._columns.items():
            self._set(worlds & ~np.isnan(column), np.array([id_], np.int32), column[:, None])

    def _set(self, worlds: Flags, ids: Ids, values: Floats) -> None:
        if self._what == "masses":
            self._group.set_masses(worlds, ids, values)
        elif self._what == "friction":
            self._group.set_friction(worlds, ids, values)
        else:
            self._group.command_drives(worlds, ids, FIELDS.index(self._what), values)
