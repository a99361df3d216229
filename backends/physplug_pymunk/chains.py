"""Keeps shapes from snagging where a chain's edges meet.

Chipmunk's own `set_neighbors` tests computed points for equality, so it misses some snags, and it
drops good contacts under a slightly tilted box.
"""

from collections.abc import Iterator

from physplug_pymunk.bodies import Body, Pair, cross, dot
from physplug_pymunk.records import Pointer, lib

_ROUNDING = 1e-9
_SLIGHT_LEAN = 0.05
"""In radians: a normal this close to a true one is that of a polygon lying on the edge."""
_GENTLE_BEND = 0.85
"""A cosine."""
_DEEP = 3e-3


class Edge:
    """One edge of a chain, in its body's frame. A free end is its own neighbour."""

    __slots__ = (
        "_after",
        "_before",
        "_body",
        "_direction",
        "_length",
        "_one_sided",
        "_radius",
        "_start",
    )

    def __init__(self, body: Body, points: list[complex], radius: float, one_sided: bool) -> None:
        self._one_sided = one_sided
        before, start, end, after = points
        self._body, self._start, self._radius = body, start, radius
        self._direction, self._length = _unit(end - start), abs(end - start)
        # From here on, x runs along the edge.
        self._before = _unit(before - start) * self._direction.conjugate()
        self._after = _unit(after - end) * self._direction.conjugate()

    def smooth(self, arbiter: Pointer, first: bool, polygon: tuple[Body, Pair] | None) -> bool:
        """Mend a contact whose normal leans over a neighbour. Returns whether it is kept.

        `first` says which of the arbiter's shapes this is. If the other is a polygon, `polygon` is
        its body and a point well inside it.
        """
        frame, raw = self._direction * self._body.rotation, arbiter.n
        sign = 1 if first else -1
        normal = complex(raw.x, raw.y) * frame.conjugate() * sign
        if self._one_sided and normal.imag > _SLIGHT_LEAN:
            return False
        neighbour = self._after if normal.real > 0 else self._before
        if abs(normal.real) < _ROUNDING or dot(normal, neighbour) < _ROUNDING:
            return polygon is None or not self._is_round_a_bend(normal, frame, *polygon)
        if polygon is None:
            return False
        true_normal = 1j if normal.imag > 0 else -1j
        if dot(true_normal, neighbour) < 0:
            true_normal = neighbour * (1j if cross(neighbour, normal) > 0 else -1j)
        body, core = polygon
        origin = self._body.world_point(_pair(self._start))
        inside = (body.world_point(core) - origin) * frame.conjugate()
        vertex = self._length if normal.real > 0 else 0.0
        if abs(normal - true_normal) < _SLIGHT_LEAN and dot(inside - vertex, true_normal) > 0:
            arbiter.n = _pair(true_normal * frame * sign)
            return True
        if abs(neighbour.real) < _GENTLE_BEND or neighbour.real * normal.real < 0:
            return False
        # A polygon that has sunk in could slip through between edges that each drop their contact.
        part, up = arbiter.b if first else arbiter.a, 1j if inside.imag > 0 else -1j
        vertices = (lib.cpPolyShapeGetVert(part, i) for i in range(lib.cpPolyShapeGetCount(part)))
        corners = [(body.world_point((v.x, v.y)) - origin) * frame.conjugate() for v in vertices]
        lowest = min(_within(corners, self._length), key=lambda p: dot(p, up), default=None)
        if lowest is None:
            return False
        tip = lowest - up * lib.cpPolyShapeGetRadius(part)
        if dot(tip, up) > -_DEEP:
            return False
        own_arm = origin + (tip.real + up * self._radius) * frame - self._body.center
        arms = _pair(own_arm), _pair(origin + tip * frame - body.center)
        contact = arbiter.contacts[0]
        contact.r1, contact.r2 = arms if first else arms[::-1]
        arbiter.count, arbiter.n = 1, _pair(up * frame * sign)
        return True

    def _is_round_a_bend(self, normal: complex, frame: complex, body: Body, core: Pair) -> bool:
        """Whether a polygon that has sunk into a neighbour from outside meets this from inside."""
        for vertex, neighbour, inwards in (0, self._before, 1), (self._length, self._after, -1):
            if dot(normal, neighbour) > _SLIGHT_LEAN:
                origin = self._body.world_point(_pair(self._start))
                inside = (body.world_point(core) - origin) * frame.conjugate() - vertex
                if cross(neighbour, inside) * cross(neighbour, inwards) < 0:
                    return True
        return False


def _within(corners: list[complex], end: float) -> Iterator[complex]:
    """The corners of what lies of a polygon between x = 0 and x = `end`."""
    for a, b in zip(corners, corners[1:] + corners[:1], strict=True):
        if 0 <= a.real <= end:
            yield a
        for x in (0.0, end):
            if (a.real < x) != (b.real < x):
                yield a + (b - a) * ((x - a.real) / (b.real - a.real))


def _unit(vector: complex) -> complex:
    return vector / abs(vector) if vector else 0j


def _pair(vector: complex) -> tuple[float, float]:
    return vector.real, vector.imag
