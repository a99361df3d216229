"""Keeps shapes from snagging where a chain's edges meet.

Chipmunk's own `set_neighbors` tests computed points for equality, so it misses some snags, and it
drops good contacts under a slightly tilted box.
"""

from physplug_pymunk.bodies import Body, cross, dot
from physplug_pymunk.records import Pointer, lib

_ROUNDING = 1e-9
_SLIGHT_LEAN = 0.05
"""In radians: a normal this close to a true one is that of a polygon lying on the edge."""
_GENTLE_BEND = 0.85
"""A cosine."""
_DEEP = 3e-3


class Edge:
    """One edge of a chain, in its body's frame. A free end is its own neighbour."""

    __slots__ = ("_after", "_before", "_body", "_direction", "_length", "_radius", "_start")

    def __init__(self, body: Body, points: list[complex], radius: float) -> None:
        before, start, end, after = points
        self._body, self._start, self._radius = body, start, radius
        self._direction, self._length = _unit(end - start), abs(end - start)
        # From here on, x runs along the edge.
        self._before = _unit(before - start) * self._direction.conjugate()
        self._after = _unit(after - end) * self._direction.conjugate()

    def smooth(self, arbiter: Pointer, first: bool, polygon: Body | None) -> bool:
        """Mend a contact whose normal leans over a neighbour. Returns whether it is kept.

        `first` says which of the arbiter's shapes this is; `polygon` owns the other, if it is one.
        """
        frame, raw = self._direction * self._body.rotation, arbiter.n
        sign = 1 if first else -1
        normal = complex(raw.x, raw.y) * frame.conjugate() * sign
        neighbour = self._after if normal.real > 0 else self._before
        if abs(normal.real) < _ROUNDING or dot(normal, neighbour) < _ROUNDING:
            return True
        if polygon is None:
            return False
        true_normal = 1j if normal.imag > 0 else -1j
        if dot(true_normal, neighbour) < 0:
            true_normal = neighbour * (1j if cross(neighbour, normal) > 0 else -1j)
        if abs(normal - true_normal) > _SLIGHT_LEAN:
            gentle = abs(neighbour.real) > _GENTLE_BEND and neighbour.real * normal.real > 0
            return gentle and self._support(arbiter, first, polygon, frame)
        arbiter.n = _pair(true_normal * frame * sign)
        return True

    def _support(self, arbiter: Pointer, first: bool, polygon: Body, frame: complex) -> bool:
        """Hold up the deepest corner: a narrow polygon could else slip between two edges."""
        part, origin = arbiter.b if first else arbiter.a, self._body.world_point(_pair(self._start))
        vertices = (lib.cpPolyShapeGetVert(part, i) for i in range(lib.cpPolyShapeGetCount(part)))
        corners = [(polygon.world_point((v.x, v.y)) - origin) * frame.conjugate() for v in vertices]
        side = 1 if sum(corners).imag > 0 else -1
        corner = min(corners, key=lambda corner: corner.imag * side)
        tip = corner - 1j * side * lib.cpPolyShapeGetRadius(part)
        if not (tip.imag * side < self._radius - _DEEP and 0 <= tip.real <= self._length):
            return False
        own_arm = origin + complex(tip.real, side * self._radius) * frame - self._body.center
        arms = _pair(own_arm), _pair(origin + tip * frame - polygon.center)
        contact = arbiter.contacts[0]
        contact.r1, contact.r2 = arms if first else arms[::-1]
        arbiter.count, arbiter.n = 1, _pair(1j * side * frame * (1 if first else -1))
        return True


def _unit(vector: complex) -> complex:
    return vector / abs(vector) if vector else 0j


def _pair(vector: complex) -> tuple[float, float]:
    return vector.real, vector.imag
