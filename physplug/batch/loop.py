"""A group of ordinary worlds and a loop over them, for any backend and any scene."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from physplug.driver.specs import BodyStates, Flags, Floats, Ids
from physplug.model.errors import SimulationError, warn
from physplug.runtime.objects import drives
from physplug.runtime.state.forces import Push


class _Member:
    def __init__(self, world: Any) -> None:
        self.world = world
        self.start = world.snapshot()
        # Handles outlast their objects, and a restore revives them.
        self._actors, self._joints = dict(world._registry.actors), dict(world._registry.joints)
        self.last_poses: dict[Any, tuple[Any, Any]] = {}
        world._core.contacts.last_poses = self.last_poses

    def actors(self, ids: Ids) -> list[Any]:
        return [self._actors[id_] for id_ in ids.tolist()]

    def living(self, ids: Ids) -> tuple[list[int], list[Any]]:
        """The columns of those that no trigger has destroyed, and those actors."""
        actors = self.actors(ids)
        columns = [column for column, actor in enumerate(actors) if actor.alive]
        return columns, [actors[column] for column in columns]

    def step_to(self, goal: int, pushes: list[tuple[Any, Any, Any]]) -> None:
        world = self.world
        while world.steps < goal:
            if pushes:
                # Set and not added, as a step that was undone has left its forces pending.
                singles = [(a._id, *push) for a, *push in pushes if a.alive and a.enabled]
                world._registry.forces.added = Push(singles)
            world.step()

    def whole_joints(self, ids: Ids) -> Iterator[tuple[int, Any]]:
        """Those that have not broken, each with its column."""
        joints = enumerate(self._joints[id_] for id_ in ids.tolist())
        return ((column, joint) for column, joint in joints if joint.alive)


class LoopedWorlds:
    """As a `WorldGroup`. A world that blows up is passed over, and reads as NaN."""

    def __init__(self, worlds: Sequence[Any], threads: int) -> None:
        if threads > 1:
            warn(f"This batch runs as a loop in Python, so threads={threads} has no effect.")
        self._members = [_Member(world) for world in worlds]
        self._space = worlds[0]._sim.space
        self._reads_efforts = worlds[0].supports("joint_loads")

    def steps(self, pushes: list[tuple[Ids, Floats, Floats]], count: int) -> Callable[[], None]:
        """A call that takes every world on by `count` steps, and made again takes what is left."""
        space, plans = self._space, []
        for row, member in enumerate(self._members):
            own = [
                (actor, space.vector(f.tolist(), "forces"), space.angular(t.tolist(), "torques"))
                for bodies, forces, torques in pushes
                for actor, f, t in zip(
                    member.actors(bodies), forces[row], torques[row], strict=True
                )
                if f.any() or t.any()
            ]
            plans.append((member, member.world.steps + count, own))

        def take() -> None:
            for member, goal, own in plans:
                with suppress(SimulationError):
                    member.step_to(goal, own)

        return take

    def alive(self, bodies: Ids) -> Flags:
        rows = [[actor.alive for actor in member.actors(bodies)] for member in self._members]
        return np.array(rows, np.bool_)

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
                columns, actors = member.living(bodies)
                state = member.world.state(actors)
                if len(columns) < len(bodies):
                    for column, actor in enumerate(member.actors(bodies)):
                        if not actor.alive:
                            p[row, column], r[row, column] = member.last_poses[actor]
                            v[row, column] = w[row, column] = 0.0
                chosen = columns if len(columns) < len(bodies) else slice(None)
                for name, values in states._asdict().items():
                    values[row, chosen] = getattr(state, name)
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
                columns, actors = member.living(bodies)
                member.world.set_state(
                    actors, **{name: values[row, columns] for name, values in changes.items()}
                )

    def touching(self, bodies: Ids) -> Flags:
        touching = np.zeros((len(self._members), len(bodies)), np.bool_)
        for row, member in enumerate(self._members):
            with suppress(SimulationError):
                touching[row] = [a.alive and bool(a.touching) for a in member.actors(bodies)]
        return touching

    def read_joints(self, joints: Ids, turning: Flags) -> tuple[Floats, Floats, Floats]:
        readings = np.zeros((3, len(self._members), len(joints)))
        for row, member in enumerate(self._members):
            try:
                for column, joint in member.whole_joints(joints):
                    effort = 0.0
                    if joint._record.spec.motor or joint._record.spec.drive:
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

    def _set_each(
        self, worlds: Flags, values: Floats, change: Callable[[_Member, list[float]], None]
    ) -> None:
        for row in np.flatnonzero(worlds):
            member = self._members[row]
            with suppress(SimulationError):
                member.world._sim.journal.change(change, member, values[row].tolist())

    def command_drives(self, worlds: Flags, joints: Ids, field: int, values: Floats) -> None:
        def command(member: _Member, own: list[float]) -> None:
            for column, joint in member.whole_joints(joints):
                joint._command({drives.FIELDS[field]: own[column]})

        self._set_each(worlds, values, command)

    def count_turns(self, worlds: Flags, joints: Ids, angles: Floats) -> None:
        def count(member: _Member, own: list[float]) -> None:
            for column, joint in member.whole_joints(joints):
                joint._keep()
                joint._count_turns(own[column])

        self._set_each(worlds, angles, count)

    def set_masses(self, worlds: Flags, bodies: Ids, masses: Floats) -> None:
        def weigh(member: _Member, own: list[float]) -> None:
            for column, actor in zip(*member.living(bodies), strict=True):
                spec = actor._record.spec
                inertia = (np.array(spec.inertia) * (own[column] / spec.mass)).tolist()
                actor.set_mass(own[column], spec.center, inertia)

        self._set_each(worlds, masses, weigh)

    def set_friction(self, worlds: Flags, bodies: Ids, friction: Floats) -> None:
        def roughen(member: _Member, own: list[float]) -> None:
            for column, actor in zip(*member.living(bodies), strict=True):
                for shape in actor.shapes:
                    old = shape.material
                    shape.material = member.world.create_material(
                        density=old.density, friction=own[column], restitution=old.restitution
                    )

        self._set_each(worlds, friction, roughen)

    def contact_forces(self, bodies: Ids) -> Floats:
        forces = np.zeros((len(self._members), len(bodies), self._space.dimensions))
        for row, member in enumerate(self._members):
            with suppress(SimulationError):
                for column, actor in zip(*member.living(bodies), strict=True):
                    forces[row, column] = drives.contact_force(member.world._registry, actor)
        return forces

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
