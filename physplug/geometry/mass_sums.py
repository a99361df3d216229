"""The moments of many parts, summed in whole numbers.

Such sums are exact. So a part can be added or taken away at a fixed cost, and the result has the
same bits in whatever order that was done.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

_POINT = 256
"""Binary places kept of each number."""


def _whole(value: float) -> int:
    return int(math.ldexp(value, _POINT))


def _added(first: Iterable[int], second: Iterable[int], sign: int) -> tuple[int, ...]:
    return tuple([a + sign * b for a, b in zip_longest(first, second, fillvalue=0)])


class MassSum(NamedTuple):
    """The integrals of 1, r and r rᵀ about the actor's origin."""

    weighed: tuple[int, ...] = ()
    bare: tuple[int, ...] = ()
    """At density 1."""

    @staticmethod
    def of(
        size: float, center: Sequence[float], spread: Iterable[float], density: float
    ) -> MassSum:
        """One part. `size` is its area or volume, and `spread` is r rᵀ about its own centre."""
        m, c, weight = _whole(size), [_whole(x) for x in center], _whole(density)
        shifts = [m * x * y for x in c for y in c]
        second = [(_whole(s) << 2 * _POINT) + h for s, h in zip(spread, shifts, strict=True)]
        moments = (m, *[m * x for x in c], *second)
        return MassSum(tuple([weight * x for x in moments]), tuple([x << _POINT for x in moments]))

    def plus(self, other: MassSum, sign: int = 1) -> MassSum:
        return MassSum(
            _added(self.weighed, other.weighed, sign), _added(self.bare, other.bare, sign)
        )

    def moments(
        self, dimensions: int, weighed: bool
    ) -> tuple[float, list[float], list[float]] | None:
        """The mass, its centre, and r rᵀ about that centre, row by row. None for no mass."""
        m, *rest = (self.weighed if weighed else self.bare) or (0,)
        if not m:
            return None
        first, second = rest[:dimensions], rest[dimensions:]
        shifts = [x * y for x in first for y in first]
        spread = [(s * m - h) / (m << 4 * _POINT) for s, h in zip(second, shifts, strict=True)]
        return m / (1 << 2 * _POINT), [x / (m << _POINT) for x in first], spread
