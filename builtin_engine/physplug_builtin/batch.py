"""Copies of a world, which the engine steps across threads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from physplug.plugin import BodyStates, Floats, Ids, WorldGroup
from physplug_builtin._engine import Batch2, Batch3, World2

Flags = NDArray[np.bool_]


class EngineGroup(WorldGroup):
    def __init__(
        self, world: Any, row_shapes: tuple[tuple[int, ...], ...], count: int, threads: int
    ) -> None:
        self._batch = (Batch2 if isinstance(world, World2) else Batch3)(world, count, threads)
        self._row_shapes, self._count = row_shapes, count
        # With no Python in between, an interrupt comes only once such a call is done.
        for name in ("step", "apply_forces"):
            setattr(self, name, getattr(self._batch, name))

    def step(self, dt: float, count: int) -> None:
        self._batch.step(dt, count)

    def reset(self, worlds: Flags) -> None:
        self._batch.reset(worlds)

    def read_bodies(self, bodies: Ids) -> BodyStates:
        shape = self._count, len(bodies)
        p, r, v, w = (np.empty((*shape, *row)) for row in self._row_shapes)
        states = BodyStates(p, r, v, w, np.empty(shape, np.bool_))
        self._batch.read_bodies(bodies, *states)
        return states

    def write_bodies(
        self,
        worlds: Flags,
        bodies: Ids,
        positions: Floats | None,
        rotations: Floats | None,
        velocities: Floats | None,
        angular_velocities: Floats | None,
    ) -> None:
        self._batch.write_bodies(
            worlds, bodies, positions, rotations, velocities, angular_velocities
        )

    def apply_forces(self, bodies: Ids, forces: Floats, torques: Floats) -> None:
        self._batch.apply_forces(bodies, forces, torques)

    def touching(self, bodies: Ids) -> Flags:
        touching = np.empty((self._count, len(bodies)), np.bool_)
        self._batch.touching(bodies, touching)
        return touching

    def read_joints(self, joints: Ids, turning: Flags) -> tuple[Floats, Floats, Floats]:
        positions, speeds, efforts = np.empty((3, self._count, len(joints)))
        self._batch.read_joints(joints, turning, positions, speeds, efforts)
        return positions, speeds, efforts

    def drive_joints(
        self, joints: Ids, speeds: Floats | None, max_efforts: Floats | None, targets: Floats | None
    ) -> None:
        self._batch.drive_joints(joints, speeds, max_efforts, targets)

    def command_drives(self, worlds: Flags, joints: Ids, field: int, values: Floats) -> None:
        self._batch.command_drives(worlds, joints, field, values)

    def count_turns(self, worlds: Flags, joints: Ids, angles: Floats) -> None:
        self._batch.count_turns(worlds, joints, angles)

    def set_masses(self, worlds: Flags, bodies: Ids, masses: Floats) -> None:
        self._batch.set_masses(worlds, bodies, masses)

    def set_friction(self, worlds: Flags, bodies: Ids, friction: Floats) -> None:
        self._batch.set_friction(worlds, bodies, friction)

    def contact_forces(self, bodies: Ids) -> Floats:
        forces = np.empty((self._count, len(bodies), *self._row_shapes[0]))
        self._batch.contact_forces(bodies, forces)
        return forces

    def cast_rays(self, starts: Floats, ends: Floats, mask: int) -> Floats:
        fractions = np.empty(starts.shape[:2])
        self._batch.cast_rays(starts, ends, mask, fractions)
        return fractions
