"""The distance between two convex shapes, by GJK, and their time of impact."""

from __future__ import annotations

import math
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

from physplug.compat.box2d.gaps import Keywords
from physplug.compat.box2d.shapes import b2_linearSlop, b2Shape
from physplug.compat.box2d.vectors import (
    Pair,
    VectorField,
    b2_epsilon,
    b2AABB,
    b2Dot,
    b2Rot,
    b2Transform,
    b2Vec2,
)

_MOST_ADVANCES = 1000

b2Globals = SimpleNamespace(
    **dict.fromkeys(("b2_gjkCalls", "b2_gjkIters", "b2_gjkMaxIters"), 0),
    **dict.fromkeys(("b2_toiCalls", "b2_toiIters", "b2_toiMaxIters"), 0),
    # Conservative advancement looks for no roots.
    **dict.fromkeys(("b2_toiRootIters", "b2_toiMaxRootIters"), 0),
)
"""What the routines here have counted. The backends' own work is not in it."""


def _count(routine: str, iterations: int) -> None:
    counts = vars(b2Globals)
    counts[f"b2_{routine}Calls"] += 1
    counts[f"b2_{routine}Iters"] += iterations
    counts[f"b2_{routine}MaxIters"] = max(counts[f"b2_{routine}MaxIters"], iterations)


class b2DistanceProxy:
    def __init__(self, shape: b2Shape, index: int = 0) -> None:
        self.Set(shape, index)

    def Set(self, shape: b2Shape, index: int) -> None:
        self.vertices, self._radius = list(shape._child(index)), shape.radius

    def GetSupport(self, direction: Any) -> int:
        return max(range(len(self.vertices)), key=lambda i: b2Dot(self.vertices[i], direction))

    def GetSupportVertex(self, direction: Any) -> b2Vec2:
        return b2Vec2(self.vertices[self.GetSupport(direction)])

    def _placed(self, frame: b2Transform) -> list[complex]:
        return [complex(*point) for point in frame._apply(self.vertices)]


class _TwoProxies(Keywords):
    proxyA: b2DistanceProxy = None  # type: ignore[assignment]
    proxyB: b2DistanceProxy = None  # type: ignore[assignment]


class b2DistanceInput(_TwoProxies):
    transformA: b2Transform = None  # type: ignore[assignment]
    transformB: b2Transform = None  # type: ignore[assignment]
    useRadii = False


class b2DistanceResult(NamedTuple):
    pointA: Pair
    pointB: Pair
    distance: float
    iterations: int


def _dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


def _nearest_to_origin(points: Sequence[complex]) -> list[float]:
    """The weights of one to three points."""
    if len(points) == 3:
        areas = [(points[i - 2].conjugate() * points[i - 1]).imag for i in range(3)]
        if (whole := sum(areas)) and all(area / whole > 0 for area in areas):
            return [area / whole for area in areas]
    best, weights = abs(points[0]), [1.0, 0.0, 0.0]
    for i, j in ((0, 1), (0, 2), (1, 2))[: 2 * len(points) - 3 if len(points) > 1 else 0]:
        side = points[j] - points[i]
        share = min(max(-_dot(points[i], side) / (_dot(side, side) or 1.0), 0.0), 1.0)
        if (distance := abs(points[i] + share * side)) < best:
            best, weights = distance, [0.0, 0.0, 0.0]
            weights[i], weights[j] = 1 - share, share
    return weights[: len(points)]


def _closest(a: Sequence[complex], b: Sequence[complex]) -> tuple[complex, complex, int]:
    """A point on each of two hulls, and how many support points it took."""
    simplex, iterations = [(0, 0)], 0
    while True:
        weights = _nearest_to_origin([b[j] - a[i] for i, j in simplex])
        on_a = sum(weight * a[i] for weight, (i, _) in zip(weights, simplex, strict=True))
        on_b = sum(weight * b[j] for weight, (_, j) in zip(weights, simplex, strict=True))
        kept, gap = [each for each, w in zip(simplex, weights, strict=True) if w], on_b - on_a
        if len(kept) == 3 or not abs(gap) > b2_epsilon or iterations > len(a) * len(b):
            break
        iterations += 1
        support = (
            max(range(len(a)), key=lambda i: _dot(a[i], gap)),
            min(range(len(b)), key=lambda j: _dot(b[j], gap)),
        )
        if support in simplex:
            break
        simplex = [*kept, support]
    _count("gjk", iterations)
    return on_a, on_a if len(kept) == 3 else on_b, iterations


def b2Distance(
    shapeA: Any = None,
    idxA: int = 0,
    shapeB: Any = None,
    idxB: int = 0,
    transformA: Any = None,
    transformB: Any = None,
    useRadii: bool = True,
) -> b2DistanceResult:
    """Takes two shapes, or one `b2DistanceInput`."""
    if isinstance(given := shapeA, b2DistanceInput):
        one, other, useRadii = given.proxyA, given.proxyB, given.useRadii
        transformA, transformB = given.transformA, given.transformB
    else:
        one, other = b2DistanceProxy(shapeA, idxA), b2DistanceProxy(shapeB, idxB)
    a, b, iterations = _closest(one._placed(transformA), other._placed(transformB))
    if useRadii and abs(b - a) > max(one._radius + other._radius, b2_epsilon):
        normal = (b - a) / abs(b - a)
        a, b = a + normal * one._radius, b - normal * other._radius
    elif useRadii:
        a = b = (a + b) / 2
    return b2DistanceResult((a.real, a.imag), (b.real, b.imag), abs(b - a), iterations)


def b2TestOverlap(*arguments: Any) -> bool:
    """Takes two boxes, or `shapeA, indexA, shapeB, indexB, xfA, xfB`."""
    if isinstance(arguments[0], b2AABB):
        return arguments[0].overlaps(arguments[1])
    return b2Distance(*arguments).distance < 10 * b2_epsilon


class b2Sweep(Keywords):
    localCenter = VectorField()
    c0 = VectorField()
    c = VectorField()
    a0 = a = alpha0 = 0.0

    def GetTransform(self, beta: float) -> b2Transform:
        turn = b2Rot(self.a0 + beta * (self.a - self.a0))
        return b2Transform(self.c0 + (self.c - self.c0) * beta - turn * self.localCenter, turn)

    def Advance(self, alpha: float) -> None:
        beta = (alpha - self.alpha0) / (1 - self.alpha0)
        self.c0 += (self.c - self.c0) * beta
        self.a0, self.alpha0 = self.a0 + (self.a - self.a0) * beta, alpha

    def Normalize(self) -> None:
        turns = math.tau * math.floor(self.a0 / math.tau)
        self.a0, self.a = self.a0 - turns, self.a - turns

    def _swing(self, proxy: b2DistanceProxy) -> float:
        """The farthest that turning moves any vertex."""
        return abs(self.a - self.a0) * max(math.dist(v, self.localCenter) for v in proxy.vertices)


class b2TOIInput(_TwoProxies):
    sweepA: b2Sweep = None  # type: ignore[assignment]
    sweepB: b2Sweep = None  # type: ignore[assignment]
    tMax = 0.0


class b2TOIOutput(Keywords):
    e_unknown, e_failed, e_overlapped, e_touching, e_separated = range(5)
    state = e_unknown
    t = 0.0


def b2TimeOfImpact(
    shapeA: Any = None,
    idxA: int = 0,
    shapeB: Any = None,
    idxB: int = 0,
    sweepA: Any = None,
    sweepB: Any = None,
    tMax: float = 0.0,
) -> tuple[int, float]:
    """A `b2TOIOutput` state and a time. Takes two shapes, or one `b2TOIInput`."""
    if isinstance(given := shapeA, b2TOIInput):
        one, other = given.proxyA, given.proxyB
        sweepA, sweepB, tMax = given.sweepA, given.sweepB, given.tMax
    else:
        one, other = b2DistanceProxy(shapeA, idxA), b2DistanceProxy(shapeB, idxB)
    # Box2D's impact is three slops deep, so that the two then make a contact.
    target = max(b2_linearSlop, one._radius + other._radius - 3 * b2_linearSlop)
    closing = complex(*(sweepA.c - sweepA.c0 - sweepB.c + sweepB.c0))
    swing = sweepA._swing(one) + sweepB._swing(other)
    state, t, advances = b2TOIOutput.e_failed, 0.0, 0
    while state == b2TOIOutput.e_failed and advances < _MOST_ADVANCES:
        a, b, _ = _closest(
            one._placed(sweepA.GetTransform(t)), other._placed(sweepB.GetTransform(t))
        )
        if not (distance := abs(b - a)) > b2_epsilon:
            state = b2TOIOutput.e_overlapped
        elif distance < target + b2_linearSlop / (100 if advances else 4):
            state = b2TOIOutput.e_touching
        elif (speed := _dot(closing, b - a) / distance + swing) * (tMax - t) < distance - target:
            state, t = b2TOIOutput.e_separated, tMax
        else:
            t, advances = t + (distance - target) / speed, advances + 1
    _count("toi", advances)
    return state, t
