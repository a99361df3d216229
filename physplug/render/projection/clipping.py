"""Cutting polygons and lines to half-spaces, so that no painter gets a far-off coordinate."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TypeAlias

from physplug.render.projection.marks import Point, Size

Bound: TypeAlias = tuple[Sequence[float], float]
"""The points `p` with `normal · p >= offset`."""

MARGIN = 200.0
"""How far outside the picture marks are cut, so that no stroke shows along the cut."""


def bounds_of(size: Size) -> list[Bound]:
    width, height = size
    return [
        ((1, 0), -MARGIN),
        ((0, 1), -MARGIN),
        ((-1, 0), -width - MARGIN),
        ((0, -1), -height - MARGIN),
    ]


def clip_polygon(points: Sequence[Point], bounds: Iterable[Bound]) -> Sequence[Point]:
    """Sutherland and Hodgman's algorithm."""
    for bound in bounds:
        heights = _heights(points, bound)
        if not heights or min(heights) >= 0:
            continue
        kept: list[Point] = []
        for i, point in enumerate(points):
            if (heights[i - 1] < 0) != (heights[i] < 0):
                kept.append(_crossing(points[i - 1], point, heights[i - 1], heights[i]))
            if heights[i] >= 0:
                kept.append(point)
        points = kept
    return points


def clip_line(points: Sequence[Point], bounds: Sequence[Bound]) -> list[list[Point]]:
    """The runs of a line that are within the bounds."""
    runs: list[list[Point]] = []
    for start, end in pairwise(points):
        for bound in bounds:
            before, after = _heights((start, end), bound)
            if before < 0 and after < 0:
                break
            if before < 0:
                start = _crossing(start, end, before, after)
            elif after < 0:
                end = _crossing(start, end, before, after)
        else:
            if runs and runs[-1][-1] is start:
                runs[-1].append(end)
            else:
                runs.append([start, end])
    return runs


def _heights(points: Sequence[Point], bound: Bound) -> list[float]:
    (a, b, *c), offset = bound
    if c:
        return [a * x + b * y + c[0] * z - offset for x, y, z in points]
    return [a * x + b * y - offset for x, y in points]


def _crossing(start: Point, end: Point, before: float, after: float) -> Point:
    share = before / (before - after)
    return [a + (b - a) * share for a, b in zip(start, end, strict=True)]
