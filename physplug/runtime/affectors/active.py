"""Live affectors, and how their sum reaches the engine before each step."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from physplug.api.affector import ActiveAffector
from physplug.api.documentation import documented
from physplug.driver.specs import Flags, Floats
from physplug.model import checks
from physplug.model.materials import ALL_CATEGORIES
from physplug.runtime.affectors.builtin import Apply, applier
from physplug.runtime.affectors.buoyancy import Fluid
from physplug.runtime.affectors.field import BodyRows, Field
from physplug.runtime.handles import ENDED, LiveHandle, own
from physplug.runtime.objects.zones import LiveZone
from physplug.runtime.state.columns import Columns, squares
from physplug.runtime.state.journal import whole
from physplug.runtime.state.records import AffectorRecord
from physplug.runtime.state.registry import Registry
from physplug.runtime.state.simulation import Simulation
from physplug.runtime.state.tables import Table

# In m/s²: the change of field that wakes a sleeper. One that has only just fallen asleep gets
# more, since losing its last trace of velocity changes the drag on it.
_WAKES = 1e-3
_WAKES_DROWSY = 0.25
# Steps slower than two kicks that mean rest. A free body that turns round takes at most five.
_AT_REST = 6


@documented
class LiveAffector(LiveHandle[AffectorRecord], ActiveAffector[Any, Any, Any]):
    __slots__ = ("_apply",)

    _NOUN = "affector"
    _apply: Apply

    @property
    def affector(self) -> Any:
        return self._live().source

    @affector.setter
    def affector(self, source: Any) -> None:
        apply = applier(self._editing().space, source)
        self._record, self._apply = replace(self._record, source=source), apply

    def _keys(self) -> Iterator[tuple[str, Hashable]]:
        yield "zone", self._record.zone

    @property
    def zone(self) -> LiveZone | None:
        zone = self._live().zone
        return None if zone is None else self._registry.zones[zone]

    @whole
    def destroy(self) -> None:
        self._editing().journal.keep_handle(self)
        self._registry.affectors.release(self._id)
        self._id = ENDED

    def __repr__(self) -> str:
        return f"<{'' if self.alive else 'destroyed '}affector {self._record.source!r}>"

    def _act(self, field: Field) -> None:
        columns, zone, mask = field.columns, self.zone, self._record.mask
        if isinstance(self._apply, Fluid):
            chosen = self._apply.select(field, zone)
        else:
            chosen = None if zone is None else zone._holds(field.centers)
        if mask != ALL_CATEGORIES:
            matching = (columns.categories & mask) != 0
            chosen = matching if chosen is None else chosen & matching
        if chosen is None or chosen[: columns.dynamic].all():
            self._apply(BodyRows(field, slice(columns.dynamic)))
        elif len(rows := np.flatnonzero(chosen[: columns.dynamic])):
            self._apply(BodyRows(field, rows))


def add_affector(registry: Registry, source: object, zone: object, mask: int) -> LiveAffector:
    registry.sim.require_unlocked()
    apply = applier(registry.sim.space, source)
    zone_id = None if zone is None else own(registry, zone, LiveZone, "zone")._id
    mask = checks.integer(mask, "mask", 0, ALL_CATEGORIES)
    record = AffectorRecord(
        registry.next_serial(), registry.affectors.next_id(), source, zone_id, mask
    )
    affector = LiveAffector(registry, record)
    affector._apply = apply
    affector._newborn()
    registry.affectors.admit(affector)
    return affector


class Memory(NamedTuple):
    """The field on each dynamic actor in the last step, or as it fell asleep. Never changed."""

    serials: Any
    fields: Floats
    sleeping: Flags
    slow_steps: Any

    @staticmethod
    def blank(serials: Any, dimensions: int) -> Memory:
        """A newcomer has slept in no field."""
        n = len(serials)
        fields = np.zeros((n, dimensions), order="F")
        return Memory(serials, fields, np.ones(n, np.bool_), np.zeros(n, np.int8))

    def aligned(self, serials: Any) -> Memory:
        """With a row for each of `serials`."""
        if serials is self.serials:
            return self
        memory = Memory.blank(serials, self.fields.shape[1])
        _, new, old = np.intersect1d(serials, self.serials, assume_unique=True, return_indices=True)
        for column, known in zip(memory[1:], self[1:], strict=True):
            column[new] = known[old]
        return memory


def _scaled_rows(rows: Floats, factors: Floats) -> Floats:
    """In row-major order, for the driver. numpy is slow to walk such short rows."""
    scaled = np.empty(rows.shape)
    for axis in range(rows.shape[1]):
        np.multiply(rows[:, axis], factors, out=scaled[:, axis])
    return scaled


class Affectors:
    def __init__(self, sim: Simulation, affectors: Table[LiveAffector]) -> None:
        self._sim, self._affectors = sim, affectors
        self.memory: Memory | None = None
        """Kept for one step after the last affector has gone, to wake what it held."""

    def apply(self, columns: Columns, dt: float) -> None:
        sim = self._sim
        if not columns.dynamic:
            self.memory = None
            return
        field = Field(sim, columns, dt)
        sim.locked = True
        try:
            for affector in self._affectors.values():
                affector._act(field)
        finally:
            sim.locked = sim.failed
        sim.journal.keep(self, "memory")
        sim.journal.keep_bodies(columns.ids, field.states)
        n, d = columns.dynamic, sim.space.dimensions
        masses, ids = columns.masses[:n], columns.ids[:n]
        parts = [part for part in (field.held, field.kicks) if part is not None] or [
            np.zeros((n, d))
        ]
        if field.torques is not None:
            parts.append((field.torques.T / masses).T.reshape(n, -1))
        total = sum(parts[1:], parts[0])
        before = (self.memory or Memory.blank(np.empty(0, np.int64), d)).aligned(columns.serials)
        memory = self._wake(field, total, before)

        held, kicks = field.held, field.kicks
        if kicks is not None:
            # Kicks keep orbits true but would rattle a resting stack, so at rest they are held.
            slow = squares(field.velocities[:n]) <= squares(kicks) * (2 * dt) ** 2
            memory = memory._replace(slow_steps=np.minimum(before.slow_steps + 1, _AT_REST) * slow)
            resting = memory.slow_steps == _AT_REST
            if resting.any():
                held = kicks * resting[:, None] + (0.0 if held is None else held)
                kicks = kicks * ~resting[:, None]
            impulses = _scaled_rows(kicks, masses * dt)
            sim.driver.apply_impulses(ids, impulses, columns.no_torques, False)
        self.memory = memory if self._affectors else None
        if held is not None or field.torques is not None:
            forces = np.zeros((n, d)) if held is None else _scaled_rows(held, masses)
            torques = (
                columns.no_torques if field.torques is None else np.ascontiguousarray(field.torques)
            )
            sim.push(methodcaller("apply_forces", ids, forces, torques, False))

    def _wake(self, field: Field, total: Floats, before: Memory) -> Memory:
        """Wake the sleepers whose field has changed, and return what to remember."""
        sleeping = field.states.sleeping[: len(total)]
        if sleeping.any():
            sim = self._sim
            allowed = np.where(before.sleeping, _WAKES, _WAKES_DROWSY) * sim.space.units_per_meter
            woken = sleeping & (squares(total - before.fields) > allowed**2)
            for body in field.columns.ids[: len(total)][woken].tolist():
                sim.driver.set_sleeping(body, False)
            sleeping = sleeping & ~woken
            total = np.where((sleeping & before.sleeping)[:, None], before.fields, total)
        return before._replace(fields=total, sleeping=sleeping)
