"""The order in which to paint convex parts, so that the nearer hide the farther.

Sorting by distance fails for a box on a wide floor. But two solids that do not overlap have a
plane between them, and the one on the eye's side of it cannot be hidden by the other.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from physplug.render.sketch.parts import Array, Indices

_MOST_PAIRS = 50_000_000


class Boxes(NamedTuple):
    """Turned boxes, each grown by a radius. The columns of an entry of `axes` are its axes."""

    centers: Array
    axes: Array
    halves: Array
    radii: Array


def overlapping(some: Sequence[Array], others: Sequence[Array]) -> tuple[Indices, ...]:
    """The pairs of rectangles that overlap. Each set is given by its lower and upper corners."""
    meets = np.ones((len(some[0]), len(others[0])), dtype=bool)
    for axis in (0, 1):
        meets &= some[0][:, axis, None] < others[1][:, axis]
        meets &= some[1][:, axis, None] > others[0][:, axis]
    return np.nonzero(meets)


def back_to_front(
    boxes: Boxes, rectangles: Sequence[Array], loose: NDArray[np.bool_], eye: Array
) -> list[int]:
    """`loose` parts, the triangles of meshes, are ordered among themselves by distance alone."""
    by_distance: list[int] = np.argsort(-np.linalg.norm(boxes.centers - eye, axis=1)).tolist()
    solid = np.flatnonzero(~loose)
    if len(solid) * len(loose) > _MOST_PAIRS:
        largest = np.argsort(-boxes.halves[solid].sum(axis=1))
        solid = solid[largest[: _MOST_PAIRS // len(loose)]]
    first, second = overlapping([corner[solid] for corner in rectangles], rectangles)
    first = solid[first]
    once = (first < second) | ~np.isin(second, solid)
    first, second = first[once], second[once]
    side = _eye_side(boxes, first, second, eye)
    nearer = np.concatenate([second[side > 0], first[side < 0]])
    farther = np.concatenate([first[side > 0], second[side < 0]])
    rank = np.argsort(by_distance)
    hides: list[list[int]] = [[] for _ in by_distance]
    nearest_first = np.argsort(-rank[farther])
    for near, far in zip(
        nearer[nearest_first].tolist(), farther[nearest_first].tolist(), strict=True
    ):
        hides[near].append(far)
    return _hidden_first(by_distance, hides)


def _eye_side(boxes: Boxes, first: Indices, second: Indices, eye: Array) -> Array:
    """1 where the eye is on the second's side of every plane between two, and -1 on the first's.

    Otherwise neither can hide the other, and ordering them anyway would only close false cycles.
    """
    between = boxes.centers[second] - boxes.centers[first]
    direct = between / np.maximum(np.linalg.norm(between, axis=1, keepdims=True), 1e-300)
    tried = np.concatenate([boxes.axes[first], boxes.axes[second], direct[:, :, None]], axis=2)
    reaches = [
        (boxes.halves[i, None] @ np.abs(boxes.axes[i].transpose(0, 2, 1) @ tried))[:, 0]
        + boxes.radii[i, None]
        for i in (first, second)
    ]
    apart = (between[:, None] @ tried)[:, 0]
    gaps = np.abs(apart) - reaches[0] - reaches[1]
    seen_from = ((eye - boxes.centers[first])[:, None] @ tried)[:, 0] * np.sign(apart)
    past_middle = seen_from - reaches[0] - gaps / 2
    sides = np.sign(past_middle) * (np.abs(past_middle) >= gaps / 2)
    # Resting shapes overlap a little. Of shapes that truly cross, the least overlap decides.
    slack = 0.02 * np.minimum(*reaches).min(axis=1)
    parting = gaps >= (np.minimum(gaps.max(axis=1), 0) - slack)[:, None]
    side: Array = np.trunc((sides * parting).sum(axis=1) / np.maximum(parting.sum(axis=1), 1))
    return side


def _hidden_first(parts: list[int], hides: list[list[int]]) -> list[int]:
    """Each part after those it hides. A cycle is cut where it closes."""
    order: list[int] = []
    met = [False] * len(parts)
    for part in parts:
        stack = [] if met[part] else [part]
        met[part] = True
        while stack:
            waiting = hides[stack[-1]]
            if not waiting:
                order.append(stack.pop())
            elif not met[hidden := waiting.pop()]:
                met[hidden] = True
                stack.append(hidden)
    return order
