"""Poses for drawing: between the last two fixed steps, by the share of a step that is owed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from physplug.runtime.specs import BodyStates

if TYPE_CHECKING:
    from physplug.runtime.actors import LiveActor
    from physplug.runtime.core import Core


def remember_poses(core: Core) -> None:
    actors, ids = core.roster()
    core.before_last_step = dict(zip(actors, range(len(actors)), strict=True)), core.read(ids)


def _share(core: Core) -> float:
    return min(max(core.clock.owed / core.clock.time_step, 0.0), 1.0)


def interpolated_pose(core: Core, actor: LiveActor) -> tuple[Any, Any]:
    position, rotation = actor._pose()
    if core.before_last_step is None or actor not in core.before_last_step[0]:
        return position, rotation
    rows, before = core.before_last_step
    row, share, space = rows[actor], _share(core), core.space
    turned = space.blend_rows(before.rotations[row], np.array(rotation), share)
    behind = (position - before.positions[row].tolist()) * (1 - share)
    return position - behind, space.sane_rotation(turned.tolist())


def interpolate(core: Core, actors: Sequence[LiveActor], states: BodyStates) -> None:
    """Move the poses in `states` back, in place."""
    if core.before_last_step is None:
        return
    rows, before = core.before_last_step
    old = np.fromiter((rows.get(actor, -1) for actor in actors), np.intp, len(actors))
    known, share = old >= 0, _share(core)
    old = old[known]
    states.positions[known] -= (states.positions[known] - before.positions[old]) * (1 - share)
    rotations = core.space.blend_rows(before.rotations[old], states.rotations[known], share)
    states.rotations[known] = rotations
