"""Copies of a 2D world, which the engine steps across threads."""

import numpy as np
from numpy.typing import NDArray

from physplug.plugin import BodyStates, Floats, Ids, WorldGroup
from physplug_builtin._engine import Batch2, World2

Flags = NDArray[np.bool_]


class PlanarGroup(WorldGroup):
    def __init__(self, world: World2, count: int, threads: int) -> None:
        self._batch = Batch2(world, count, threads)
        self._count = count
        # With no Python in between, an interrupt comes only once such a call is done.
        for name in ("step", "apply_forces"):
            setattr(self, name, getattr(self._batch, name))

    def step(self, dt: float, count: int) -> None:
        self._batch.step(dt, count)

    def reset(self, worlds: Flags) -> None:
        self._batch.reset(worlds)

    def read_bodies(self, bodies: Ids) -> BodyStates:
        shape = self._count, len(bodies)
        p, v = np.empty((2, *shape, 2))
        r, w = np.empty((2, *shape))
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

    def cast_rays(self, starts: Floats, ends: Floats, mask: int) -> Floats:
        fractions = np.empty(starts.shape[:2])
        self._batch.cast_rays(starts, ends, mask, fractions)
        return fractions
