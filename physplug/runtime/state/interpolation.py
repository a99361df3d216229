"""Poses for drawing: between the last two fixed steps, by the share of a step that is owed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from physplug.driver.specs import BodyStates, Ids
from physplug.runtime.state.simulation import Simulation


class Interpolation:
    def __init__(self, sim: Simulation) -> None:
        self._sim = sim
        self.rows: dict[Any, int] = {}
        """For each actor that has not been teleported since, its row in the earlier states."""

    def remember(self, actors: Sequence[Any], ids: Ids) -> None:
        before, rows = self._sim.read(ids), dict(zip(actors, range(len(actors)), strict=True))
        self._before, self.rows = before, rows

    def _share(self) -> float:
        return min(max(self._sim.clock.owed / self._sim.clock.time_step, 0.0), 1.0)

    def pose(self, actor: object, position: Any, rotation: Any) -> tuple[Any, Any]:
        if actor not in self.rows:
            return position, rotation
        row, share, space, before = self.rows[actor], self._share(), self._sim.space, self._before
        turned = space.blend_rows(before.rotations[row], np.array(rotation), share)
        behind = (position - before.positions[row].tolist()) * (1 - share)
        return position - behind, space.sane_rotation(turned.tolist())

    def move_back(self, actors: Sequence[Any], states: BodyStates) -> None:
        """Change the poses in `states`, in place."""
        if not self.rows:
            return
        old = np.fromiter((self.rows.get(actor, -1) for actor in actors), np.intp, len(actors))
        known, share, before = old >= 0, self._share(), self._before
        old, blend = old[known], self._sim.space.blend_rows
        states.positions[known] -= (states.positions[known] - before.positions[old]) * (1 - share)
        states.rotations[known] = blend(before.rotations[old], states.rotations[known], share)
