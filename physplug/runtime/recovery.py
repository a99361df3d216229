"""Putting a world in order after an interrupt that could not be held off."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

from physplug.geometry.joint_frames import angle_between
from physplug.model.errors import PhysplugError, SimulationError
from physplug.runtime import loading
from physplug.runtime.core import Core
from physplug.runtime.handles import ENDED
from physplug.runtime.snapshots import TABLES
from physplug.runtime.state import drivers
from physplug.runtime.state.interrupts import finished
from physplug.runtime.state.records import AnyState, Contents


def keep_all(core: Core) -> None:
    """Note all that `undo` would otherwise read from the driver."""
    sim, ids = core.sim, core.registry.roster()[1]
    if not sim.whole:
        sim.journal.keep_bodies(ids, sim.read(ids))
        sim.journal.angles.update({i: joint.angle for i, joint in core.registry.joints.items()})


def undo(core: Core) -> None:
    """Take back what the journal has noted, and go on with a new driver."""
    finished(lambda: _undo(core))
    core.sim.journal.forget()


def _undo(core: Core) -> None:
    sim, registry, journal = core.sim, core.registry, core.sim.journal
    for take_back, *arguments in reversed(journal.entries):
        take_back(*arguments)
    handles = {table: _live(core, table) for table in TABLES}
    records: Any = {table: [handle._record for handle in handles[table]] for table in TABLES}
    contents = Contents(
        settings=sim.settings, images=core.registry.images, states=(), angles={}, **records
    )
    members = [(zone, zone._members) for zone in handles["zones"]]
    appliers = [affector._apply for affector in handles["affectors"]]
    loading.link(registry, contents, handles, appliers, {})
    for zone, inside in members:
        zone._members = inside
    # A state that has blown up is refused, and the interrupt must still be what is raised.
    with suppress(SimulationError):
        try:
            for body in registry.actors.keys() - journal.states().keys():
                journal.keep_body(sim.driver, body)
            states = journal.states()
            contents.states = [states[body] for body in registry.actors]
            contents.angles = {i: _angle(core, j, states) for i, j in registry.joints.items()}
            driver = drivers.filled_driver(sim.backend, contents, sim.space, sim.threads)
        except PhysplugError as error:
            sim.fail(f"it was interrupted, and could not be built again: {error}")
        loading.take_driver(core, driver, loaded=False)


def _live(core: Core, table: str) -> list[Any]:
    noted = [each for each in core.sim.journal.handles if table == f"{each._NOUN}s"]
    handles = {*getattr(core.registry, table).values(), *noted}
    return sorted((h for h in handles if h._id != ENDED), key=lambda h: h._record.serial)


def _angle(core: Core, joint: Any, states: dict[int, AnyState]) -> float:
    """What the poses say, with the whole turns that the old driver has counted."""
    sim, spec, description = core.sim, joint._record.spec, joint._record.definition.joint
    rotations = [
        sim.space.sane_rotation(states[body][1]) if body in states else sim.space.identity
        for body in (spec.first, spec.second)
    ]
    if None in rotations:
        sim.fail(f"the angle of {joint._label()} is no longer finite")
    angle = angle_between(sim.space, description, *rotations)
    if sim.space.dimensions not in description._traits.counted_in:
        return angle
    counted = sim.journal.angles.get(joint._id)
    if counted is None:
        counted = sim.driver.joint_angle(joint._id)
    return angle + math.tau * round((counted - angle) / math.tau)
