"""The arrays that affectors read, and the sum of what they add, for one step."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from physplug.api.affector import Bodies
from physplug.api.types import ArrayLike
from physplug.driver.specs import Floats
from physplug.runtime.arrays import rows_of
from physplug.runtime.state.columns import Columns
from physplug.runtime.state.simulation import Simulation


class Field:
    """Accelerations are summed apart: those `held` through the step, and the `kicks` before it."""

    def __init__(self, sim: Simulation, columns: Columns, dt: float) -> None:
        self.sim, self.columns, self.dt = sim, columns, dt
        self.states = sim.driver.read_bodies(columns.ids)
        """Not yet known to be finite: most affectors need few of the columns."""
        self.held: Floats | None = None
        self.kicks: Floats | None = None
        self.torques: Floats | None = None

    def _checked(self, column: Floats) -> Floats:
        if np.count_nonzero(np.isfinite(column)) < column.size:
            self.sim.read(self.columns.ids)  # names the actor that blew up
        return column

    @cached_property
    def centers(self) -> Floats:
        """In column-major order, like all that is summed here, which numpy does far faster."""
        return self._checked(self.columns.centers(self.states))

    @cached_property
    def rotations(self) -> Floats:
        return self._checked(self.states.rotations)

    @cached_property
    def velocities(self) -> Floats:
        return self._checked(np.asfortranarray(self.states.velocities))

    @cached_property
    def angular_velocities(self) -> Floats:
        return self._checked(self.states.angular_velocities)

    def add(self, sum_name: str, rows: Any, values: Floats) -> None:
        """`values` has a row for each of `rows`, and may be kept, so it must not change."""
        total = getattr(self, sum_name)
        if not isinstance(rows, slice):
            some, values = values, np.zeros((self.columns.dynamic, *values.shape[1:]), order="F")
            values[rows] = some
        setattr(self, sum_name, values if total is None else total + values)


class BodyRows(Bodies):
    """Some rows of a field, by indices, or by a slice of all the dynamic ones."""

    def __init__(self, field: Field, rows: Any) -> None:
        self.field, self.rows = field, rows
        self.time, self.dt = field.sim.clock.time, field.dt
        self.gravity = np.array(field.sim.settings.gravity)

    def __len__(self) -> int:
        return len(self.masses)

    def _mine(self, column: Floats) -> Floats:
        view: Floats = column[self.rows]
        view.flags.writeable = False
        return view

    @property
    def actors(self) -> Sequence[Any]:
        actors = self.field.columns.actors
        return [actors[row] for row in np.arange(len(actors))[self.rows].tolist()]

    @cached_property
    def positions(self) -> Floats:
        return self._mine(self.field.centers)

    @cached_property
    def rotations(self) -> Floats:
        return self._mine(self.field.sim.space.normalized_rows(self.field.rotations))

    @cached_property
    def velocities(self) -> Floats:
        return self._mine(self.field.velocities)

    @cached_property
    def angular_velocities(self) -> Floats:
        return self._mine(self.field.angular_velocities)

    @cached_property
    def masses(self) -> Floats:
        return self._mine(self.field.columns.masses)

    def add_acceleration(self, accelerations: ArrayLike, *, steady: bool = False) -> None:
        shape = self.gravity.shape
        values = rows_of(accelerations, len(self), shape, "An affector's accelerations")
        self.field.add("held" if steady else "kicks", self.rows, np.array(values, order="F"))

    def add_force(self, forces: ArrayLike, *, steady: bool = False) -> None:
        values = rows_of(forces, len(self), self.gravity.shape, "An affector's forces")
        self.add_acceleration(values / self.masses[:, None], steady=steady)

    def add_torque(self, torques: ArrayLike) -> None:
        shape = np.shape(self.field.sim.space.still)
        values = rows_of(torques, len(self), shape, "An affector's torques")
        self.field.add("torques", self.rows, np.array(values, order="F"))
