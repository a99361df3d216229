"""The runtime's own state at one moment: all that a continuation needs beside the contents."""

from __future__ import annotations

import copy
from collections import deque
from typing import Any

import numpy as np
from msgspec import Struct

from physplug.runtime.affectors import Memory
from physplug.runtime.clock import Clock
from physplug.runtime.contacts import Pair, Reading
from physplug.runtime.core import Core
from physplug.runtime.forces import Forces, Push
from physplug.runtime.walking import Motion

_Numbers = float | list[float]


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
            clock=copy.copy(core.clock),
            forces=core.forces.copy(),
            pairs=dict(core.contacts.pairs),
            members={id_: zone._members for id_, zone in core.zones.items()},
            field=core.fields.memory,
            avatars={id_: copy.copy(avatar._motion) for id_, avatar in core.avatars.items()},
            queue=tuple(core.events.queue),
        )

    def resume(self, core: Core) -> None:
        core.clock, core.forces = copy.copy(self.clock), self.forces.copy()
        core.contacts.pairs = dict(self.pairs)
        core.fields.memory = self.field
        core.events.queue = deque(self.queue)
        core.framed, core.before_last_step = True, None
        for id_, members in self.members.items():
            core.zones[id_]._members = members
        for id_, motion in self.avatars.items():
            core.avatars[id_]._motion = copy.copy(motion)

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
            field=field and tuple(column.tolist() for column in field),  # type: ignore[arg-type]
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
        for column, known in zip(memory[1:], stored.field[1:], strict=True):
            column[:] = known
    return Progress(
        clock=stored.clock,
        forces=forces,
        pairs={(shapes[p[0]], shapes[p[1]], p[2]): p[3:] for p in stored.pairs},
        members={z: frozenset(actors[a] for a in some) for z, some in stored.members.items()},
        field=memory,
        avatars=stored.avatars,
    )
