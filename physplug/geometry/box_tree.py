"""A bounding volume hierarchy over what never moves, such as a mesh's triangles."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Rows = NDArray[np.intp]

# Wide nodes, as a level costs a few calls of numpy however many boxes it tests.
_BRANCHES = 32
_CHILDREN = np.arange(_BRANCHES)


class BoxTree:
    """Each node holds the next `_BRANCHES` of the level below, in Morton order."""

    def __init__(self, lower: _Floats, upper: _Floats) -> None:
        few = len(lower) <= _BRANCHES**2  # all are then tested at once
        self._order = np.arange(len(lower)) if few else _morton_order(lower + upper)
        # Wider than the slack of any exact test that follows.
        margin = 1e-8 * (1 + np.maximum(np.abs(lower), np.abs(upper)).max(axis=1, keepdims=True))
        lower, upper = (lower - margin)[self._order], (upper + margin)[self._order]
        self._levels = [(lower, upper)]
        while len(lower) > _BRANCHES**2:
            starts = np.arange(0, len(lower), _BRANCHES)
            lower, upper = np.minimum.reduceat(lower, starts), np.maximum.reduceat(upper, starts)
            self._levels.insert(0, (lower, upper))

    def in_box(self, low: Sequence[float], high: Sequence[float]) -> _Rows:
        """The rows whose boxes may meet this one, in rising order."""
        return self._search(lambda lower, upper: ((upper >= low) & (lower <= high)).all(axis=1))

    def along(self, start: Sequence[float], ray: Sequence[float]) -> _Rows:
        """Those that the line from `start` to `start + ray` may cross."""
        # A ray along a slab then meets its two sides very far away.
        inverse = np.array([1 / part if abs(part) > 1e-200 else 1e200 for part in ray])

        def crosses(lower: _Floats, upper: _Floats) -> NDArray[np.bool_]:
            a, b = (lower - start) * inverse, (upper - start) * inverse
            enters, leaves = np.minimum(a, b).max(axis=1), np.maximum(a, b).min(axis=1)
            crossed: NDArray[np.bool_] = np.maximum(enters, 0) <= np.minimum(leaves, 1)
            return crossed

        return self._search(crosses)

    def _search(self, meets: Callable[[_Floats, _Floats], Any]) -> _Rows:
        rows = np.flatnonzero(meets(*self._levels[0]))
        for lower, upper in self._levels[1:]:
            rows = (rows[:, None] * _BRANCHES + _CHILDREN).ravel()
            rows = rows[rows < len(lower)]
            rows = rows[meets(lower[rows], upper[rows])]
        return np.sort(self._order[rows])


def _morton_order(points: _Floats) -> _Rows:
    bits = 20
    points = points - points.min(axis=0)
    cells = (points * ((2**bits - 1) / (points.max() or 1.0))).astype(np.int64)
    codes = np.zeros(len(points), np.int64)
    for bit in reversed(range(bits)):
        for axis in cells.T:
            codes = codes << 1 | axis >> bit & 1
    return np.argsort(codes, kind="stable")
