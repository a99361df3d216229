"""Ear clipping. It is our own, as results must not change with the version of a library.

An ear is a convex corner whose triangle holds no other vertex. The one with the shortest cut goes
first, which keeps the triangles plump and the search local.
"""

import heapq
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np


def ears_of(outline: Sequence[Sequence[float]]) -> tuple[list[list[int]], list[int]]:
    """A counter-clockwise outline's triangles, and the ring that is left if it overlaps itself.

    Edges may touch, as they do in the cut to a hole.
    """
    ring = _Ring(outline)
    triangles = []
    while len(ring.after) > 2:
        size = len(ring.after)
        queue = sorted(ring.rank(vertex) for vertex in ring.after)
        while queue and len(ring.after) > 2:
            rank = heapq.heappop(queue)
            b = rank[1]
            if b not in ring.after or rank != ring.rank(b):
                continue
            a, c = ring.before[b], ring.after[b]
            if not ring.is_spike(b):
                if not ring.is_ear(b):
                    continue
                triangles.append([a, b, c])
            ring.remove(b)
            heapq.heappush(queue, ring.rank(a))
            heapq.heappush(queue, ring.rank(c))
        if len(ring.after) == size:
            return triangles, sorted(ring.after)
    return triangles, []


class _Ring:
    def __init__(self, outline: Sequence[Sequence[float]]) -> None:
        count = len(outline)
        self._points = [(point[0], point[1]) for point in outline]
        self.before = {i: (i - 1) % count for i in range(count)}
        self.after = {i: (i + 1) % count for i in range(count)}
        # Sorted along the outline's longer side, so that a triangle need only look at a slice.
        points = np.array(self._points, np.float64)
        self._axis = int(np.ptp(points, axis=0).argmax())
        self._order = np.argsort(points[:, self._axis], kind="stable")
        self._slots = np.argsort(self._order).tolist()
        self._sorted = points[self._order]
        self._keys = self._sorted[:, self._axis].tolist()
        # If any vertex is in an ear's way, one that is not convex is.
        self._blocks = np.array([not self._is_convex(i) for i in self._order.tolist()])

    def _arms(self, b: int) -> tuple[float, float]:
        """The cross and dot products of the edges into and out of a vertex."""
        (ax, ay), (bx, by), (cx, cy) = self._corner(b)
        ux, uy, vx, vy = bx - ax, by - ay, cx - bx, cy - by
        return ux * vy - uy * vx, ux * vx + uy * vy

    def _corner(self, b: int) -> list[tuple[float, float]]:
        return [self._points[self.before[b]], self._points[b], self._points[self.after[b]]]

    def _is_convex(self, b: int) -> bool:
        cross, dot = self._arms(b)
        return cross > 1e-12 * abs(dot)

    def is_spike(self, b: int) -> bool:
        """Whether the outline stays or doubles back here, and so encloses nothing."""
        cross, dot = self._arms(b)
        return abs(cross) <= -1e-12 * dot

    def rank(self, b: int) -> tuple[float, int]:
        (ax, ay), _, (cx, cy) = self._corner(b)
        return -1.0 if self.is_spike(b) else (cx - ax) * (cx - ax) + (cy - ay) * (cy - ay), b

    def is_ear(self, b: int) -> bool:
        if not self._is_convex(b):
            return False
        corner = self._corner(b)
        along = [point[self._axis] for point in corner]
        start, stop = bisect_left(self._keys, min(along)), bisect_right(self._keys, max(along))
        slots = start + np.flatnonzero(self._blocks[start:stop])
        for (px, py), (qx, qy) in zip(corner, (*corner[1:], corner[0]), strict=True):
            if not len(slots):
                return True
            x, y = self._sorted[slots].T
            ex, ey = qx - px, qy - py
            slots = slots[ex * (y - py) - ey * (x - px) >= -1e-12 * (ex * ex + ey * ey)]
        return not any(self._is_in_the_way(other, corner) for other in self._order[slots].tolist())

    def _is_in_the_way(self, other: int, corner: list[tuple[float, float]]) -> bool:
        """Where the outline touches itself, a corner's twin counts only by where its edges go."""
        before, point, after = self._corner(other)
        if point not in corner:
            return True
        at = corner.index(point)
        onward, back = corner[at - 2], corner[at - 1]
        if any(_side(point, onward, end) > 0 > _side(point, back, end) for end in (before, after)):
            return True
        return at == 1 and _same_way(point, before, onward) and _same_way(point, after, back)

    def remove(self, b: int) -> None:
        a, c = self.before.pop(b), self.after.pop(b)
        self.after[a], self.before[c] = c, a
        self._blocks[self._slots[b]] = False
        for neighbour in (a, c):
            self._blocks[self._slots[neighbour]] = not self._is_convex(neighbour)


def _side(start: Sequence[float], one: Sequence[float], other: Sequence[float]) -> int:
    """1 if `other` is to the left of the line from `start` through `one`, and -1 to its right."""
    ux, uy, vx, vy = one[0] - start[0], one[1] - start[1], other[0] - start[0], other[1] - start[1]
    cross, rounding = ux * vy - uy * vx, 1e-12 * abs(ux * vx + uy * vy)
    return (cross > rounding) - (cross < -rounding)


def _same_way(start: Sequence[float], one: Sequence[float], other: Sequence[float]) -> bool:
    ahead = sum((one[i] - start[i]) * (other[i] - start[i]) for i in (0, 1)) > 0
    return ahead and not _side(start, one, other)
