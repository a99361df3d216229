"""Solid contacts, all at once: their restitution, and what is reported of them."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pymunk
from numpy.typing import NDArray

from physplug.plugin import Floats, TouchTuple
from physplug_pymunk.bodies import Body, BodyTable, Pair
from physplug_pymunk.records import (
    ArbiterField,
    BodyField,
    ContactField,
    ShapeField,
    SpaceField,
    Words,
    array_in,
    read_floats,
    read_integers,
    word_of,
    words_at,
    words_in,
    write_floats,
)
from physplug_pymunk.shapes import ID_SHIFT, ShapeTable

Touches = list[TouchTuple[Pair]]
Vectors = NDArray[np.complex128]

_TWO = np.arange(2)
_SHAPES = (ArbiterField.SHAPES + _TWO)[:, None]
_LINKS = np.array(
    [ArbiterField.BODIES, ArbiterField.BODIES + 1, ArbiterField.CONTACTS, ArbiterField.COUNT]
)[:, None]


def _vectors(words: Words) -> Vectors:
    return read_floats(words[..., None] + _TWO).view(np.complex128)[..., 0]


def _slots(arbiters: Words) -> Words:
    """A row of first and a row of second shapes, by id + 1."""
    parts = words_at(read_integers(arbiters + _SHAPES))
    return read_integers(parts + ShapeField.HASH_ID) >> ID_SHIFT


class _Manifolds:
    """Some arbiters. Arrays are indexed [body][point][arbiter]; a single point stands twice."""

    def __init__(self, arbiters: Words, slots: Words) -> None:
        self.arbiters, self.slots = arbiters, slots
        links = read_integers(arbiters + _LINKS)
        self.bodies = words_at(links[:2, None])
        self.second_point = (links[3] & 0xFFFFFFFF) - 1
        self.points = words_at(links[2]) + _TWO[:, None] * (self.second_point * ContactField.SIZE)
        self.normals = _vectors(arbiters + ArbiterField.NORMAL)
        self.arms = _vectors(self.points + (ContactField.ARMS + 2 * _TWO)[:, None, None])
        spins = read_floats(self.bodies + BodyField.SPIN)
        velocities = _vectors(self.bodies + BodyField.VELOCITY) + 1j * spins * self.arms
        self.approach: Floats = ((velocities[0] - velocities[1]) * self.normals.conj()).real

    @cached_property
    def surface_points(self) -> Vectors:
        return _vectors(self.bodies + BodyField.CENTER) + self.arms

    def table(self, substeps: int = 1) -> Floats:
        """A column for each arbiter with the fields of a `Touch`. Call it once they are solved."""
        first, second = self.surface_points
        point = (first[0] + first[1] + second[0] + second[1]) / 4
        gaps = ((second - first) * self.normals.conj()).real
        impulses = read_floats(self.points + ContactField.IMPULSE)
        return np.array(
            [
                *(self.slots - 1),
                *(point.real, point.imag, self.normals.real, self.normals.imag),
                np.maximum(*self.approach),
                (impulses[0] + impulses[1] * self.second_point) * substeps,
                np.minimum(*gaps),
            ]
        )


class Contacts:
    def __init__(self, space: pymunk.Space, bodies: BodyTable, shapes: ShapeTable) -> None:
        self._bodies, self._shapes = bodies, shapes
        self._active = array_in(space, SpaceField.ARBITERS)
        self._sleeping_islands = array_in(space, SpaceField.SLEEPING_ISLANDS)
        self.watched: dict[int, None] = {}
        self._solving: _Manifolds | None = None
        self._solved: list[tuple[Words, Floats]] = []
        self._merged: Touches | None = None
        self._by_pair: dict[tuple[int, int], Touches] | None = None
        self._substeps = 1
        self._sleepers: tuple[object, Touches] = (None, [])

    def watch(self, shape: int, watched: bool) -> None:
        self._shapes.watched[shape + 1] = watched
        if watched:
            self.watched[shape] = None
        else:
            self.watched.pop(shape, None)
        self._sleepers = (None, [])

    def begin_step(self, substeps: int) -> None:
        self._solved, self._merged, self._substeps = [], None, substeps
        self._by_pair = None

    def before_solve(self, threshold: float, hooked: bool) -> None:
        """Call between Chipmunk's setting up the contacts and its adding gravity."""
        bouncing = hooked or self._shapes.bouncy
        if not self._active.num or not (bouncing or self.watched):
            return
        arbiters = words_in(self._active)
        slots = _slots(arbiters)
        if bouncing:
            self._bounce(arbiters, slots, threshold)
        if self.watched:
            chosen = np.logical_or(*self._shapes.watched[slots]).nonzero()[0]
            if len(chosen):
                self._solving = _Manifolds(arbiters[chosen], slots[:, chosen])

    def _bounce(self, arbiters: Words, slots: Words, threshold: float) -> None:
        own = read_floats(arbiters + ArbiterField.RESTITUTION)
        restitution = np.where(own, own, np.maximum(*self._shapes.restitutions[slots]))
        chosen = restitution.nonzero()[0]
        if len(chosen):
            manifolds = _Manifolds(arbiters[chosen], slots[:, chosen])
            approach = manifolds.approach
            # The solver aims at a separating speed of -bounce.
            bounce = np.where(approach > threshold, approach * -restitution[chosen], 0.0)
            write_floats(manifolds.points + ContactField.BOUNCE, bounce)

    def after_solve(self) -> None:
        if self._solving:
            self._solved.append((self._solving.arbiters, self._solving.table()))
            self._solving = None

    def watched_touches(self) -> Touches:
        solved, sleepers = self._solved_touches(), self._watched_sleepers()
        if not (solved and sleepers):
            return solved or sleepers
        counted = {touch[:2] for touch in solved}
        return solved + [touch for touch in sleepers if touch[:2] not in counted]

    def _solved_touches(self) -> Touches:
        if self._merged is None:
            with np.errstate(all="ignore"):
                self._merged = _touches(self._whole_step()) if self._solved else []
        return self._merged

    def _whole_step(self) -> Floats:
        """Each pair's first record, with its top speed, its whole impulse and its last gap."""
        arbiters = np.concatenate([arbiters for arbiters, _ in self._solved])
        table = np.concatenate([table for _, table in self._solved], axis=1)
        # An arbiter's memory may pass to another pair within a step.
        order = np.lexsort((arbiters, table[1], table[0]))
        arbiters, table = arbiters[order], table[:, order]
        new = (arbiters[1:] != arbiters[:-1]) | (table[:2, 1:] != table[:2, :-1]).any(axis=0)
        starts = np.concatenate([[True], new]).nonzero()[0]
        merged = table[:, starts]
        merged[6] = np.maximum.reduceat(table[6], starts)
        merged[7] = np.add.reduceat(table[7], starts)
        merged[8] = table[8, np.append(starts[1:], len(arbiters)) - 1]
        # Addresses differ from run to run, so the order is that of Chipmunk's finding them.
        return merged[:, order[starts].argsort()]

    def _watched_sleepers(self) -> Touches:
        if not self._sleeping_islands.num:
            return []
        bodies = self._bodies
        roots = read_integers(bodies.words[bodies.simulated] + BodyField.SLEEP_ROOT)
        key = (roots.tobytes(), bodies.revision)
        if key != self._sleepers[0]:
            owners = dict.fromkeys(self._shapes.all[shape].body for shape in self.watched)
            arbiters = _arbiters_of(body for body in owners if body.asleep or not body.dynamic)
            ends = words_at(read_integers(arbiters + _LINKS[:2]))
            asleep = read_integers(ends + BodyField.SLEEP_ROOT).any(axis=0)
            watched = self._shapes.watched[_slots(arbiters)].any(axis=0)
            self._sleepers = (key, self._present(arbiters[asleep & watched]))
        return self._sleepers[1]

    def touches(self, body: Body | None) -> Touches:
        present = self._present(_arbiters_of([body] if body else self._bodies.all.values()))
        if not self._solved:
            return present
        # For a watched pair the whole step is known, and not only its last sub-step.
        pairs = {touch[:2] for touch in present}
        known = [touch for pair in sorted(pairs) for touch in self._solved_of(pair)]
        pairs -= {touch[:2] for touch in known}
        return known + [touch for touch in present if touch[:2] in pairs]

    def _solved_of(self, pair: tuple[int, int]) -> Touches:
        if self._by_pair is None:
            by_pair: dict[tuple[int, int], Touches] = {}
            for touch in self._solved_touches():
                by_pair.setdefault(touch[:2], []).append(touch)
            self._by_pair = by_pair
        return self._by_pair.get(pair, [])

    def _present(self, arbiters: Words) -> Touches:
        with np.errstate(all="ignore"):
            return _touches(_Manifolds(arbiters, _slots(arbiters)).table(self._substeps))


def _arbiters_of(bodies: Iterable[Body]) -> Words:
    words = dict.fromkeys(word_of(arbiter) for body in bodies for arbiter in body.arbiters())
    return np.array(list(words), np.int64)


def _touches(table: Floats) -> Touches:
    return [
        (int(first), int(second), (x, y), (nx, ny), approach, impulse, gap)
        for first, second, x, y, nx, ny, approach, impulse, gap in table.T.tolist()
        if first >= 0 and second >= 0
    ]
