"""The runtime's own state at one moment: all that a continuation needs beside the contents."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple

from physplug.model import checks
from physplug.runtime.affectors.active import Memory
from physplug.runtime.avatars.motion import Motion
from physplug.runtime.contacts.touches import Pair, Reading
from physplug.runtime.core import Core
from physplug.runtime.state.clock import Clock
from physplug.runtime.state.forces import Forces, Push

SERIALS = range(2**62)

_Numbers = float | list[float]


def distinct(numbers: list[int], among: range) -> bool:
    return len(set(numbers)) == len(numbers) and all(number in among for number in numbers)


class _StoredPush(Struct, forbid_unknown_fields=True):
    duration: float
    singles: list[tuple[int, list[float], _Numbers]]
    batches: list[tuple[list[int], list[list[float]], list[_Numbers]]]


class StoredProgress(Struct, forbid_unknown_fields=True):
    """Part of a stored snapshot. Handles are given by id."""

    clock: Clock
    forces: list[_StoredPush]
    """Added, carried, and then the banked."""
    pairs: list[tuple[int, int, bool, list[float], list[float], float, float, float]]
    members: dict[int, list[int]]
    field: tuple[list[int], list[list[float]], list[bool], list[int]] | None
    avatars: dict[int, Motion]

    def check(self, dimensions: int, time_step: float) -> None:
        """Raise a `ValueError` for a value that no run leaves behind."""
        clock = self.clock
        if clock.time_step != time_step or len(self.forces) < 2:
            raise ValueError("its clock or its forces do not fit its scene")
        for name in ("fixed_steps", "other_steps"):
            checks.integer(getattr(clock, name), name)
        for name in ("other_time", "time_scale", "max_elapsed"):
            checks.non_negative(getattr(clock, name), name)
        checks.number(clock.owed, "owed")
        if self.field and not distinct(self.field[0], SERIALS):
            raise ValueError("the actors in its field cannot be told apart")

        vector, angular = (dimensions,), (() if dimensions == 2 else (3,))
        shaped: list[tuple[Any, tuple[int, ...]]] = []
        for push in self.forces:
            checks.non_negative(push.duration, "a force's duration")
            for bodies, forces, torques in push.batches:
                shaped += [(forces, (len(bodies), *vector)), (torques, (len(bodies), *angular))]
        shaped += [(pair[3:5], (2, *vector)) for pair in self.pairs]
        for motion in self.avatars.values():
            if (
                motion.unhindered
                and motion.standing
                and not (any(motion.footing[1:2]) and motion.destination)
            ):
                raise ValueError("an avatar stands on no ground")
            values = (*astuple(motion), motion.edge and motion.edge[1])
            shaped += [(value, vector) for value in values if isinstance(value, list) and value]
        for values, shape in shaped:
            if np.shape(values) != shape and (len(values) or shape[0]):
                raise ValueError(f"{values!s:.40} is not of shape {shape}")


class Progress(Struct):
    clock: Clock
    forces: Forces
    pairs: dict[Pair, Reading]
    members: dict[int, frozenset[Any]]
    field: Memory | None
    avatars: dict[int, Motion]
    queue: tuple[Any, ...] = ()

    @staticmethod
    def of(core: Core) -> Progress:
        return Progress(
            clock=copy.copy(core.sim.clock),
            forces=core.registry.forces.copy(),
            pairs=core.contacts.last_readings(),
            members={id_: zone._members for id_, zone in core.registry.zones.items()},
            field=core.fields.memory,
            avatars={
                id_: copy.copy(avatar._motion) for id_, avatar in core.registry.avatars.items()
            },
            queue=tuple(core.events.queue),
        )

    def resume(self, core: Core) -> None:
        core.sim.clock, core.registry.forces = copy.copy(self.clock), self.forces.copy()
        core.contacts.resume(self.pairs)
        core.fields.memory = self.field
        core.events.queue.clear()  # in place, as a handler may restore while it is being emptied
        core.events.queue += self.queue
        if not core.stepping:
            core.events.current = None
        core.framed, core.registry.interpolation.rows = True, {}
        for id_, members in self.members.items():
            core.registry.zones[id_]._members = members
        for id_, motion in self.avatars.items():
            core.registry.avatars[id_]._motion = copy.copy(motion)

    def stored(self, ids: dict[Any, int]) -> StoredProgress:
        """`ids` has the handles that were alive then. The others are of no use to another world."""
        forces, field = self.forces, self.field
        return StoredProgress(
            clock=self.clock,
            forces=[
                _StoredPush(
                    push.duration,
                    push.singles,
                    [(b.tolist(), f.tolist(), t.tolist()) for b, f, t in push.batches],
                )
                for push in (forces.added, forces.carried, *forces.banked)
            ],
            pairs=[
                (ids[first], ids[second], sensed, *reading)
                for (first, second, sensed), reading in self.pairs.items()
                if first in ids and second in ids
            ],
            members={
                z: sorted(ids[a] for a in some if a in ids) for z, some in self.members.items()
            },
            field=field and tuple(column.tolist() for column in field),
            avatars=self.avatars,
        )


def revived(stored: StoredProgress, space: Any, actors: Any, shapes: Any) -> Progress:
    """`actors` and `shapes` give the handle for an id."""

    def push(stored: _StoredPush) -> Push:
        singles = [
            (body, space.vector(force, "force"), space.angular(torque, "torque"))
            for body, force, torque in stored.singles
        ]
        batches = [(np.array(b, np.int32), np.array(f), np.array(t)) for b, f, t in stored.batches]
        for body in [single[0] for single in singles] + [
            b for batch in stored.batches for b in batch[0]
        ]:
            actors[body]
        return Push(singles, batches, stored.duration)

    forces = Forces()
    forces.added, forces.carried, *forces.banked = map(push, stored.forces)
    memory = None
    if stored.field is not None:
        memory = Memory.blank(np.array(stored.field[0], np.int64), space.dimensions)
        if stored.field[0]:
            _, memory.fields[:], memory.sleeping[:], memory.slow_steps[:] = stored.field
    return Progress(
        clock=stored.clock,
        forces=forces,
        pairs={(shapes[p[0]], shapes[p[1]], p[2]): p[3:] for p in stored.pairs},
        members={z: frozenset(actors[a] for a in some) for z, some in stored.members.items()},
        field=memory,
        avatars=stored.avatars,
    )
