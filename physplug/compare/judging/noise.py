"""An engine's own noise: how far an actor's path moves when it is nudged.

A few reruns understate chaos in three ways, and `unpredictability` makes up for each. Paths that
have parted may cross again by chance, so noise never shrinks. Chaos reaches an actor a little
earlier in one run than in another, so noise counts ahead of time. And an actor that these reruns
happened to spare is no more predictable than what it touches, so noise spreads by contact.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from physplug.api.types import Floats
from physplug.compare.runs.trial import Touch
from physplug.recording.frames import Indices


def frames_in(seconds: float, times: Floats) -> int:
    span = abs(times[-1] - times[0])
    return min(int(np.ceil(seconds * (len(times) - 1) / span - 1e-6)), len(times)) if span else 0


def widened(values: Floats, frames: int) -> Floats:
    """The largest value within some frames of each frame."""
    result, reach = values.copy(), 0
    while reach < frames:
        shift = min(reach + 1, frames - reach)
        before = result.copy()
        np.maximum(result[shift:], before[:-shift], out=result[shift:])
        np.maximum(result[:-shift], before[shift:], out=result[:-shift])
        reach += shift
    return result


def islands(links: Iterable[Touch], times: Floats, count: int) -> list[Indices]:
    """For each frame, a label for each actor that it shares with all those linked to it then."""
    table = np.array(list(links), float).reshape(-1, 4)
    ends = table[:, :2].astype(np.intp)
    labels: list[Indices] = []
    previous = None
    for since, now in zip([times[0], *times[:-1]], times, strict=True):
        active = (table[:, 2] <= now) & (table[:, 3] >= since)
        same = previous is not None and np.array_equal(active, previous)
        labels.append(labels[-1] if same else components(ends[active], count))
        previous = active
    return labels


def components(edges: Indices, count: int) -> Indices:
    roots = np.arange(count)
    while len(edges := edges[roots[edges[:, 0]] != roots[edges[:, 1]]]):
        pairs = roots[edges]
        np.minimum.at(roots, pairs.max(axis=1), pairs.min(axis=1))
        while not np.array_equal(roots, further := roots[roots]):
            roots = further
    return roots


def unpredictability(spread: Floats, linked: Sequence[Indices] | None, ahead: int) -> Floats:
    """From how far the reruns are off in each frame, how far other reruns might well be."""
    result = np.maximum.accumulate(spread, axis=0)
    carried = np.zeros(spread.shape[1])
    for frame, labels in enumerate(linked or ()):
        worst = np.zeros_like(carried)
        np.maximum.at(worst, labels, np.maximum(carried, spread[frame]))
        result[frame] = carried = worst[labels]
    return result[np.minimum(np.arange(len(spread)) + ahead, len(spread) - 1)]
