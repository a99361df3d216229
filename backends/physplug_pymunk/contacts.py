"""What is reported of solid contacts. Chipmunk keeps only the last sub-step's, so we copy each."""

from collections.abc import Iterable

import numpy as np
import pymunk

from physplug.plugin import TouchTuple
from physplug_pymunk.bodies import Body, BodyTable, Pair
from physplug_pymunk.manifolds import Copy, Manifold, Rows, manifolds, point_words, rows_of
from physplug_pymunk.records import (
    ArbiterField,
    BodyField,
    ContactField,
    SpaceField,
    array_in,
    read_arbiters,
    read_integers,
    scale_floats,
    word_of,
    words_at,
    words_in,
)
from physplug_pymunk.shapes import ShapeTable

Touches = list[TouchTuple[Pair]]

_FEW = 3


class Contacts:
    def __init__(self, space: pymunk.Space, bodies: BodyTable, shapes: ShapeTable) -> None:
        self._bodies, self._shapes = bodies, shapes
        self._active = array_in(space, SpaceField.ARBITERS)
        self._sleeping_islands = array_in(space, SpaceField.SLEEPING_ISLANDS)
        self.watched: dict[int, None] = {}
        self._sleepers: tuple[object, Touches] = (None, [])
        self._solved: list[Copy | Rows] = []
        self.begin_step(1)

    def watch(self, shape: int, watched: bool) -> None:
        self._shapes.watched[shape + 1] = watched
        if watched:
            self.watched[shape] = None
        else:
            self.watched.pop(shape, None)
        self._sleepers = (None, [])

    def forget(self, shape: int) -> None:
        self._gone.add(shape)

    def note_teleport(self, body: Body) -> None:
        self._gone.update(body.shapes)

    def begin_step(self, substeps: int) -> None:
        self._substeps = substeps
        # Freed all at once, their memory would go back to the system, and be slow to get again.
        self._stale, self._solved = self._solved, []
        self._last: Iterable[int] = ()
        """The arbiters of the last sub-step."""
        self._gone: set[int] = set()
        self._index: tuple[dict[Body, list[Manifold]], set[int]] | None = None

    def scale_impulses(self, factor: float) -> None:
        if self._active.num:
            points = point_words(read_arbiters(words_in(self._active)))
            scale_floats(points + ContactField.IMPULSE, factor)
            scale_floats(points + ContactField.FRICTION, factor)

    def after_solve(self) -> None:
        del self._stale[:1]
        count = self._active.num
        if count > _FEW:
            self._last = words = words_in(self._active)
            self._solved.append(Copy.of(words))
        else:
            self._last = [word_of(self._active.arr[i]) for i in range(count)]
            self._solved += [rows_of(self._last)] if count else []

    def watched_touches(self) -> Touches:
        solved, sleepers = [], self._watched_sleepers()
        if self._solved:
            whole = Copy.joined(self._solved)
            chosen = np.flatnonzero(self._shapes.watched[whole.slots].any(axis=1))
            solved = [each.touch() for each in manifolds(whole.only(chosen))]
        if not (solved and sleepers):
            return solved or sleepers
        counted = {touch[:2] for touch in solved}
        return solved + [touch for touch in sleepers if touch[:2] not in counted]

    def _watched_sleepers(self) -> Touches:
        if not self._sleeping_islands.num:
            return []
        bodies = self._bodies
        roots = read_integers(bodies.words[bodies.simulated] + BodyField.SLEEP_ROOT)
        key = (roots.tobytes(), bodies.revision)
        if key != self._sleepers[0]:
            owners = dict.fromkeys(self._shapes.all[shape].body for shape in self.watched)
            words = _arbiters_of(body for body in owners if body.asleep or not body.dynamic)
            copy = Copy.of(np.array(words, np.int64))
            ends = words_at(copy.heads[:, ArbiterField.BODIES : ArbiterField.BODIES + 2])
            asleep = read_integers(ends + BodyField.SLEEP_ROOT).any(axis=1)
            copy = copy.only(np.flatnonzero(asleep & self._shapes.watched[copy.slots].any(axis=1)))
            self._sleepers = (key, [each.touch() for each in manifolds(copy, self._substeps)])
        return self._sleepers[1]

    def of_bodies(self, bodies: Iterable[Body]) -> list[Manifold]:
        """Those that touched when the last step ended, or pushed during it."""
        by_body, last = self._index = self._index or self._by_body()
        bodies, gone = list(bodies), self._gone
        found = {each[:3]: each for body in bodies for each in by_body.get(body, ())}
        # A sleeper goes on bearing what it bore in its last sub-step.
        if asleep := [word for word in _arbiters_of(bodies) if word not in last]:
            resting = manifolds(Copy.of(np.array(asleep, np.int64)), self._substeps)
            found.update((each[:3], each) for each in resting)
        return [each for each in found.values() if not (each.first in gone or each.second in gone)]

    def _by_body(self) -> tuple[dict[Body, list[Manifold]], set[int]]:
        last = set(map(int, self._last))
        by_body: dict[Body, list[Manifold]] = {}
        for each in manifolds(Copy.joined(self._solved)) if self._solved else ():
            if each.arbiter in last or any(each.impulses):
                for shape in (each.first, each.second):
                    if shape not in self._gone:
                        by_body.setdefault(self._shapes.all[shape].body, []).append(each)
        return by_body, last


def _arbiters_of(bodies: Iterable[Body]) -> list[int]:
    return list(dict.fromkeys(word_of(arbiter) for body in bodies for arbiter in body.arbiters()))
