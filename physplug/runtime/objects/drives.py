"""Commanding many joints' drives at once, which a controller does at every step."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from physplug.driver.extensions import ContactForces, JointArrays
from physplug.driver.specs import DriveSpec, Floats, Ids
from physplug.runtime.objects.actors import LiveActor
from physplug.runtime.objects.joints import LiveJoint
from physplug.runtime.state.interrupts import REFUSALS
from physplug.runtime.state.registry import Registry

FIELDS = DriveSpec._fields[:5]
GAINS = ("stiffness", "damping")
Change: TypeAlias = tuple[int, Floats, list[float]]
"""An index in `FIELDS`, and checked values: as an array, and as a list that nobody else holds."""


class JointIds:
    """Some joints, and their ids for as long as all are alive."""

    def __init__(self, joints: Sequence[LiveJoint]) -> None:
        self.joints = tuple(joints)
        self._known: list[int] = []
        self._ids: Ids = np.empty(0, np.int32)

    def ids(self) -> Ids:
        if [joint._id for joint in self.joints] != self._known:
            self._known = [joint._live().id for joint in self.joints]
            self._ids = np.array(self._known, np.int32)
        return self._ids


def command(registry: Registry, chosen: JointIds, changes: list[Change]) -> None:
    sim, ids = registry.sim, chosen.ids()
    if sim.locked:
        sim.refuse_change()
    native = sim.joint_arrays
    if native is None or sim.journal.open:
        sim.requirements.feature("joint_drives")
        sim.journal.change(_command_each, chosen, changes)
        return
    try:
        _command_all(registry, native, chosen, ids, changes)
    except REFUSALS:
        raise
    except BaseException:
        _command_all(registry, native, chosen, ids, changes)
        raise


def _command_all(
    registry: Registry, native: JointArrays, chosen: JointIds, ids: Ids, changes: list[Change]
) -> None:
    """The records take it in only when one of them is read."""
    for field, array, values in changes:
        native.command_drives(ids, field, array)
        key = chosen, FIELDS[field]
        registry.commands.pop(key, None)
        registry.commands[key] = values


def _command_each(chosen: JointIds, changes: list[Change]) -> None:
    columns = {FIELDS[field]: values for field, _, values in changes}
    for row, joint in enumerate(chosen.joints):
        joint._command({name: values[row] for name, values in columns.items()})


def contact_force(registry: Registry, actor: LiveActor) -> Any:
    sim = registry.sim
    sim.refuse_inside_engine()
    sim.requirements.feature("contact_forces")
    native = sim.driver.extension(ContactForces)
    assert native is not None, "a backend that declares contact_forces inherits from ContactForces"
    force = sim.space.sane_vector(native.contact_force(actor._live().id))
    return sim.blew_up(actor) if force is None else force
