"""The signed distance between two convex sets of space, each known by its support function."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple, TypeAlias

from physplug.geometry.gaps import Separation
from physplug.model.vectors import Vec3

Support: TypeAlias = Callable[[Vec3], Vec3]
"""Gives a set's farthest point in a direction."""

AXES = (Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0))
_MOST_ROUNDS = 100


class _Corner(NamedTuple):
    between: Vec3
    """From the point on the first to that on the second."""
    on_first: Vec3


def distance(first: Support, second: Support) -> float:
    """0 if they meet."""
    return _nearest(first, second).between.length


def gap(first: Support, second: Support) -> Separation:
    between, point = _nearest(first, second)
    if apart := between.length:
        return apart, point, point + between, between / apart
    depth, normal = _way_out(lambda way: first(way) - second(-way))
    # Just beyond the way out, the nearest point is the deepest.
    out = normal * (1.001 * depth)
    point = _nearest(first, lambda way: second(way) + out).on_first
    return -depth, point, point - normal * depth, normal


def _nearest(first: Support, second: Support) -> _Corner:
    """Gilbert, Johnson and Keerthi, 1988."""

    def corner(way: Vec3) -> _Corner:
        point = first(way)
        return _Corner(second(-way) - point, point)

    nearest = corner(AXES[1])
    simplex, rounding = [nearest], 1e-12 * (nearest.between.length + nearest.on_first.length)
    for _ in range(_MOST_ROUNDS):
        apart = nearest.between.length
        if apart <= rounding or len(simplex) == 4:
            return _Corner(Vec3(0.0, 0.0, 0.0), nearest.on_first)
        newest = corner(nearest.between)
        if apart - newest.between.dot(nearest.between) / apart <= 1e-10 * apart:
            break
        found, face = min(_projections(simplex, newest), key=lambda each: each[0].between.length)
        if found.between.length >= apart:
            break
        nearest, simplex = found, face
    return nearest


def _projections(
    old: Sequence[_Corner], newest: _Corner
) -> Iterator[tuple[_Corner, list[_Corner]]]:
    """Of the origin, on each face with the newest corner that it falls within."""
    for count in range(len(old) + 1):
        for others in combinations(old, count):
            if found := _projection(newest, others):
                yield found, [*others, newest]


def _projection(newest: _Corner, others: Sequence[_Corner]) -> _Corner | None:
    """By Gram and Schmidt, which thin faces do not upset."""
    rest, point = newest
    axes: list[Vec3] = []
    shares, weights = [], []
    for other in others:
        edge = axis = other.between - newest.between
        row = []
        for earlier in axes:
            row.append(axis.dot(earlier) / earlier.dot(earlier))
            axis -= earlier * row[-1]
        if not axis.length > 1e-11 * edge.length:
            return None
        axes.append(axis)
        shares.append(row)
        weights.append(-rest.dot(axis) / axis.dot(axis))
        rest += axis * weights[-1]
    for i in reversed(range(len(others))):
        weights[i] -= sum(shares[j][i] * weights[j] for j in range(i + 1, len(others)))
        if weights[i] < 0:
            return None
        point += (others[i].on_first - newest.on_first) * weights[i]
    return _Corner(rest, point) if sum(weights) <= 1 else None


def _way_out(support: Support) -> tuple[float, Vec3]:
    """The depth of the origin in a set, and the way to its surface, by a polytope that expands."""
    ends = [support(axis * side) for axis in AXES for side in (1, -1)]
    a, b = max(combinations(ends, 2), key=lambda pair: (pair[1] - pair[0]).length)
    along, size = (b - a).normalized(), (b - a).length
    if not size:
        return 0.0, AXES[1]
    across = max((along.cross(axis) for axis in AXES), key=lambda way: way.length).normalized()
    ways = (across, -across, along.cross(across), across.cross(along))
    c = max(map(support, ways), key=lambda point: along.cross(point - a).length)
    if along.cross(c - a).length <= 1e-10 * size:
        return 0.0, across
    up = along.cross(c - a).normalized()
    d = max(support(up), support(-up), key=lambda point: abs(up.dot(point - a)))
    if abs(up.dot(d - a)) <= 1e-10 * size:
        return 0.0, up
    if up.dot(d - a) > 0:
        b, c = c, b
    faces = [_face(a, b, c), _face(a, d, b), _face(b, d, c), _face(c, d, a)]
    best = float("inf"), up
    for _ in range(_MOST_ROUNDS):
        height, normal, _ = min(faces)
        newest = support(normal)
        best = min(best, (max(newest.dot(normal), 0.0), normal))
        if best[0] - height <= 1e-8 * size:
            break
        seen = [face for face in faces if face[1].dot(newest) - face[0] > 1e-12 * size]
        edges = {(points[i - 1], points[i]) for *_, points in seen for i in range(3)}
        faces = [face for face in faces if face not in seen]
        faces += [_face(p, q, newest) for p, q in sorted(edges) if (q, p) not in edges]
    return best


def _face(a: Vec3, b: Vec3, c: Vec3) -> tuple[float, Vec3, tuple[Vec3, Vec3, Vec3]]:
    normal = (b - a).cross(c - a).normalized()
    return normal.dot(a) if any(normal) else float("inf"), normal, (a, b, c)
