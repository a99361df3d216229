"""A group of ordinary worlds and a loop over them, for any backend and any scene."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from physplug.driver.groups import WorldGroup
from physplug.driver.specs import BodyStates, Flags, Floats, Ids
from physplug.model.errors import SimulationError, warn


class _Member:
    def __init__(self, world: Any) -> None:
        self.world = world
        self.start = world.snapshot()
        # Handles outlast a joint's breaking, and a restore revives them.
        self._actors, self._joints = dict(world._registry.actors), dict(world._registry.joints)
        self.pushes: list[tuple[Any, Any, Any]] = []

    def actors(self, ids: Ids) -> list[Any]:
        return [self._actors[id_] for id_ in ids.tolist()]

    def whole_joints(self, ids: Ids) -> Iterator[tuple[int, Any]]:
        """Those that have not broken, each with its column."""
        joints = enumerate(self._joints[id_] for id_ in ids.tolist())
        return ((column, joint) for column, joint in joints if joint.alive)


class LoopedWorlds(WorldGroup):
    """A world that blows up is passed over, so that the others go on, and reads as NaN."""

    def __init__(self, worlds: Sequence[Any], threads: int) -> None:
        if threads > 1:
            warn(f"This batch runs as a loop in Python, so threads={threads} has no effect.")
        self._members = [_Member(world) for world in worlds]
        self._space = worlds[0]._sim.space
        self._reads_efforts = worlds[0].supports("joint_loads")

    def step(self, dt: float, count: int) -> None:
        for member in self._members:
            pushes, member.pushes = member.pushes, []
            with suppress(SimulationError):
                for _ in range(count):
                    for actor, force, torque in pushes:
                        actor.add_force(force)
                        actor.add_torque(torque)
                    member.world.step()

    def reset(self, worlds: Flags) -> None:
        for row in np.flatnonzero(worlds):
            self._members[row].world.restore(self._members[row].start)

    def read_bodies(self, bodies: Ids) -> BodyStates:
        space, shape = self._space, (len(self._members), len(bodies))
        likes = (space.zero, space.identity, space.zero, space.still)
        p, r, v, w = (np.full((*shape, *np.shape(like)), np.nan) for like in likes)
        states = BodyStates(p, r, v, w, np.zeros(shape, np.bool_))
        for row, member in enumerate(self._members):
            with suppress(SimulationError):
                state = member.world.state(member.actors(bodies))
                for name, values in states._asdict().items():
                    values[row] = getattr(state, name)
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
        given = zip(
            BodyStates._fields, (positions, rotations, velocities, angular_velocities), strict=False
        )
        changes = {name: values for name, values in given if values is not None}
        for row in np.flatnonzero(worlds):
            member = self._members[row]
            with suppress(SimulationError):
                member.world.set_state(
                    member.actors(bodies), **{name: values[row] for name, values in changes.items()}
                )

    def apply_forces(self, bodies: Ids, forces: Floats, torques: Floats) -> None:
        for member, pushes, turns in zip(self._members, forces, torques, strict=True):
            for actor, force, torque in zip(member.actors(bodies), pushes, turns, strict=True):
                if force.any() or torque.any():
                    member.pushes.append((actor, force.tolist(), torque.tolist()))

    def touching(self, bodies: Ids) -> Flags:
        touching = np.zeros((len(self._members), len(bodies)), np.bool_)
        for row, member in enumerate(self._members):
            with suppress(SimulationError):
                touching[row] = [bool(actor.touching) for actor in member.actors(bodies)]
        return touching

    def read_joints(self, joints: Ids, turning: Flags) -> tuple[Floats, Floats, Floats]:
        readings = np.zeros((3, len(self._members), len(joints)))
        for row, member in enumerate(self._members):
            try:
                for column, joint in member.whole_joints(joints):
                    effort = 0.0
                    if joint._record.spec.motor:
                        effort = joint.motor_effort if self._reads_efforts else np.nan
                    readings[:, row, column] = joint.position, joint.speed, effort
            except SimulationError:
                readings[:, row] = np.nan
        return readings[0], readings[1], readings[2]

    def drive_joints(
        self, joints: Ids, speeds: Floats | None, max_efforts: Floats | None, targets: Floats | None
    ) -> None:
        given = {"motor_speed": speeds, "max_motor_effort": max_efforts, "target": targets}
        for row, member in enumerate(self._members):
            with suppress(SimulationError):
                for column, joint in member.whole_joints(joints):
                    for name, values in given.items():
                        if values is not None:
                            setattr(joint, name, float(values[row, column]))

    def cast_rays(self, starts: Floats, ends: Floats, mask: int) -> Floats:
        fractions = np.ones(starts.shape[:2])
        for row, member in enumerate(self._members):
            with suppress(SimulationError):
                for column, ray in enumerate(
                    zip(starts[row].tolist(), ends[row].tolist(), strict=True)
                ):
                    if hit := member.world.ray_cast(*ray, mask=mask):
                        fractions[row, column] = hit.fraction
        return fractions
