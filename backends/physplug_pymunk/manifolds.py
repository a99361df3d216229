"""Chipmunk's contacts as arrays: copied after each sub-step, and made sense of only when asked."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from physplug.plugin import Floats, TouchTuple
from physplug_pymunk.bodies import Pair
from physplug_pymunk.records import (
    ArbiterField,
    BodyField,
    ContactField,
    ShapeField,
    Words,
    read_arbiters,
    read_contacts,
    read_integers,
    read_list,
    words_at,
)
from physplug_pymunk.shapes import ID_SHIFT

_SHAPE, _BODY, _CENTER = ArbiterField.SHAPES, ArbiterField.BODIES, BodyField.CENTER
_POINTERS = np.array([_SHAPE, _SHAPE + 1, _BODY, _BODY, _BODY + 1, _BODY + 1])
_POINTED_AT = np.array([ShapeField.HASH_ID] * 2 + [_CENTER, _CENTER + 1] * 2)
_BOTH_POINTS = np.array([0, ContactField.SIZE])
_HEAD_SIZE, _POINT_SIZE = ArbiterField.NORMAL + 2, ContactField.IMPULSE + 1
_ENDS_AT = 1 + _HEAD_SIZE
_POINTS_AT = _ENDS_AT + len(_POINTERS)

Rows = list[list[int]]
"""The fields of a `Copy` side by side, as bits."""


class Copy(NamedTuple):
    """Some arbiters as they were, a row each."""

    arbiters: Words
    heads: Words
    ends: Words
    """The two shapes' hash ids, and the bits of their bodies' centres."""
    points: Floats
    """The two contacts' records. A single one stands twice."""

    @classmethod
    def of(cls, arbiters: Words) -> "Copy":
        heads = read_arbiters(arbiters)
        ends = read_integers(words_at(heads.take(_POINTERS, axis=1)) + _POINTED_AT)
        return cls(arbiters, heads, ends, read_contacts(point_words(heads)))

    @classmethod
    def joined(cls, copies: Sequence["Copy | Rows"]) -> "Copy":
        if all(isinstance(copy, list) for copy in copies):
            return cls._of_rows([row for copy in copies for row in copy])  # type: ignore[misc]
        parts = [cls._of_rows(copy) if isinstance(copy, list) else copy for copy in copies]
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def _of_rows(cls, rows: Rows) -> "Copy":
        table = np.array(rows, np.int64).reshape(-1, _POINTS_AT + 2 * _POINT_SIZE)
        points = table[:, _POINTS_AT:].view(np.float64).reshape(-1, 2, _POINT_SIZE)
        return cls(table[:, 0], table[:, 1:_ENDS_AT], table[:, _ENDS_AT:_POINTS_AT], points)

    @property
    def slots(self) -> Words:
        """Each one's two shapes, by id + 1."""
        return self.ends[:, :2] >> ID_SHIFT

    def only(self, rows: Words) -> "Copy":
        return Copy(self.arbiters[rows], self.heads[rows], self.ends[rows], self.points[rows])


def rows_of(arbiters: Iterable[int]) -> Rows:
    """What `Copy.of` reads, for so few arbiters that numpy would be slower."""
    rows = []
    for word in arbiters:
        head = read_list(word, _HEAD_SIZE)
        first, second, body, other = ((at >> 3) - 1 for at in head[_SHAPE : _BODY + 2])
        point = (head[ArbiterField.CONTACTS] >> 3) - 1
        rows.append(
            [
                word,
                *head,
                *read_list(first + ShapeField.HASH_ID, 1),
                *read_list(second + ShapeField.HASH_ID, 1),
                *read_list(body + _CENTER, 2),
                *read_list(other + _CENTER, 2),
                *read_list(point, _POINT_SIZE),
                *read_list(
                    point + (head[ArbiterField.COUNT] >> 1 & 1) * ContactField.SIZE, _POINT_SIZE
                ),
            ]
        )
    return rows


def _second_points(heads: Words) -> Words:
    return heads[:, ArbiterField.COUNT, None] >> 1 & 1


def point_words(heads: Words) -> Words:
    offsets: Words = _second_points(heads) * _BOTH_POINTS
    return words_at(heads[:, ArbiterField.CONTACTS, None]) + offsets


def approach_speeds(heads: Words, bounces: Floats) -> Floats:
    """Chipmunk has multiplied each point's speed of parting by the restitution, never 0 here."""
    return -bounces / heads.view(np.float64)[:, ArbiterField.RESTITUTION, None]


class Manifold(NamedTuple):
    """One arbiter over a step. Its points are those of its last sub-step."""

    arbiter: int
    first: int
    second: int
    normal: complex
    approach: float
    points: list[complex]
    gaps: list[float]
    impulses: list[float]
    point_count: int

    def touch(self) -> TouchTuple[Pair]:
        _, first, second, normal, approach, (one, other), gaps, impulses, _ = self
        point = (one.real + other.real) / 2, (one.imag + other.imag) / 2
        return first, second, point, (normal.real, normal.imag), approach, sum(impulses), min(gaps)

    def each_point(self, side: int) -> Iterator[tuple[Pair, Pair, float, float]]:
        impulses = self.impulses if self.point_count == 2 else [sum(self.impulses)]
        normal = side * self.normal.real, side * self.normal.imag
        for point, gap, impulse in zip(self.points, self.gaps, impulses, strict=False):
            yield (point.real, point.imag), normal, gap, impulse


def manifolds(whole: Copy, repeats: int = 1) -> list[Manifold]:
    """From the copies of a step's sub-steps in order, each of which counts `repeats` times."""
    if not len(whole.arbiters):
        return []
    # An arbiter's memory may pass to another pair within a step.
    order = np.lexsort((whole.arbiters, *whole.slots.T))
    whole = whole.only(order)
    keys = np.column_stack([whole.arbiters, whole.slots])
    starts = np.concatenate([[True], (keys[1:] != keys[:-1]).any(axis=1)]).nonzero()[0]
    lasts = np.append(starts[1:], len(keys)) - 1
    with np.errstate(all="ignore"):
        normals = _vectors(whole.heads, ArbiterField.NORMAL)
        impulses = whole.points[..., ContactField.IMPULSE] * repeats
        impulses[:, 1:] *= _second_points(whole.heads)
        speeds = approach_speeds(whole.heads, whole.points[..., ContactField.BOUNCE])
        pushes = np.add.reduceat(normals * impulses.sum(axis=1), starts)
        totals = np.add.reduceat(impulses, starts)
        # Where the normal turns within the step, part of them cancels.
        totals *= np.where(pushes, np.abs(pushes) / totals.sum(axis=1), 0.0)[:, None]
        last = whole.only(lasts)
        first, second = (
            _vectors(last.ends, 2 + at)[:, None] + _vectors(last.points, ContactField.ARMS + at)
            for at in (0, 2)
        )
        columns = (
            last.arbiters,
            *(last.slots.T - 1),
            np.where(pushes, pushes / np.abs(pushes), normals[lasts]),
            np.maximum.reduceat(speeds.max(axis=1), starts),
            (first + second) / 2,
            ((second - first) * normals[lasts, None].conj()).real,
            totals,
            _second_points(last.heads)[:, 0] + 1,
        )
    # Addresses differ from run to run, so the order is that of Chipmunk's finding them.
    found = order[starts].argsort()
    found = found[last.slots[found].all(axis=1)]
    return list(map(Manifold, *(column[found].tolist() for column in columns)))


def _vectors(records: Words | Floats, field: int) -> NDArray[np.complex128]:
    numbers = records.view(np.float64)
    return numbers[..., field] + 1j * numbers[..., field + 1]
