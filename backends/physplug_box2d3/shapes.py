"""A shape as the engine's shapes, and the search for those in a box."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyb2d3 as b2

from physplug.plugin import Boundary, Convex, Filter, Path, Piece, ShapeSpec
from physplug_box2d3.bodies import Body

SHORTEST = 0.0051
"""Box2D makes no segment or capsule within its slop of 5 mm."""
_LEAST_SKIN = 5e-4
"""Keeps a chain's two sides apart. A box sunk into one would catch on the other's bends."""

# A query must meet a shape's mask and category, which may both be empty. So each has a spare bit.
_FOUND, _FINDS = 1 << 16, 1 << 17
_EVERY_SHAPE = b2.query_filter(category_bits=_FINDS, mask_bits=_FOUND)
_INERT = b2.make_filter(category_bits=0, mask_bits=0)


class Outline(NamedTuple):
    """All points within `radius` of a convex polygon, a segment or a point."""

    corners: tuple[complex, ...]
    radius: float


class Part:
    """One of the engine's shapes."""

    __slots__ = ("key", "native", "outline", "shape")

    def __init__(self, shape: Shape, native: Any, outline: Outline) -> None:
        self.shape, self.native, self.outline = shape, native, outline
        self.key: int = native.id

    def placed(self) -> Outline:
        origin, turn = self.shape.body.frame()
        corners, radius = self.outline
        return Outline(tuple([origin + turn * corner for corner in corners]), radius)


class Shape:
    def __init__(self, index: int, body: Body, spec: ShapeSpec) -> None:
        self.index, self.body, self.spec = index, body, spec
        self.parts: list[Part] = []
        self.watched = False
        self.placed_at = 0
        """The number of steps taken when it was added or teleported."""

    @property
    def reach(self) -> float:
        center = complex(*self.body.spec.center)
        outlines = (part.outline for part in self.parts)
        return max(abs(c - center) + radius for corners, radius in outlines for c in corners)


class Parts:
    """The engine's shapes that count, by its id."""

    def __init__(self, skin: float, multiply_friction: bool) -> None:
        self._skin = skin
        # Box2D takes the root of a pair's product.
        self._power = 2 if multiply_friction else 1
        self.by_key: dict[int, Part] = {}

    def _friction(self, spec: ShapeSpec) -> float:
        return min(spec.friction, 1e9) ** self._power

    def tune(self, shape: Shape) -> None:
        spec = shape.spec
        for part in shape.parts:
            part.native.friction, part.native.restitution = self._friction(spec), spec.restitution
            part.native.filter = _filter(spec.filter)

    def seek_contacts(self, shape: Shape) -> None:
        """Box2D looks for a shape's new pairs only when it has moved far or has a new filter."""
        for part in shape.parts:
            part.native.filter = _INERT
        self.tune(shape)

    def build(self, shape: Shape) -> None:
        spec = shape.spec
        settings = _settings(self._friction(spec), spec.restitution, spec.filter, spec.sensor)
        made = (each for p in spec.pieces for each in _create(shape, settings, p, self._skin))
        shape.parts = [Part(shape, native, outline) for native, outline in made]
        self.by_key.update((part.key, part) for part in shape.parts)

    def forget(self, shape: Shape) -> None:
        for part in shape.parts:
            del self.by_key[part.key]

    def retire(self, shape: Shape) -> None:
        for part in shape.parts:
            part.native.filter = _INERT
        shape.body.retired += len(shape.parts)
        self.forget(shape)

    def within(self, world: Any, lower: complex, upper: complex) -> list[Part]:
        keys: list[int] = []

        def found(native: Any) -> bool:
            keys.append(native.id)
            return True

        box = b2.aabb((lower.real, lower.imag), (upper.real, upper.imag))
        world._overlap_aabb(box, _EVERY_SHAPE, found)
        return [self.by_key[key] for key in keys if key in self.by_key]

    def near(self, world: Any, outline: Outline, margin: float) -> list[Part]:
        xs, ys = [c.real for c in outline.corners], [c.imag for c in outline.corners]
        grown = (outline.radius + margin) * (1 + 1j)
        return self.within(
            world, complex(min(xs), min(ys)) - grown, complex(max(xs), max(ys)) + grown
        )


def give_extent(body: Body) -> None:
    """A body without shapes would fall asleep however fast it spins."""
    settings = b2.shape_def(filter=_INERT, update_body_mass=False)
    body.native.create_circle_shape(settings, b2.circle(tuple(body.spec.center), 1))
    body.retired += 1


def may_meet(a: Shape, b: Shape) -> bool:
    first, second = a.body, b.body
    if first is second or not (first.pushable or second.pushable):
        return False
    if (a.spec.sensor and b.spec.sensor) or not a.spec.filter.collides_with(b.spec.filter):
        return False
    fewer, more = sorted((first.joints, second.joints), key=len)
    return all(joint.spec.collide for joint in fewer if joint in more)


@lru_cache(maxsize=64)
def _filter(filter_: Filter) -> Any:
    return b2.make_filter(
        category_bits=filter_.category | _FOUND,
        mask_bits=filter_.mask | _FINDS,
        group_index=filter_.group,
    )


@lru_cache(maxsize=64)
def _settings(friction: float, restitution: float, filter_: Filter, sensor: bool) -> Any:
    return b2.shape_def(
        material=b2.surface_material(friction=friction, restitution=restitution),
        filter=_filter(filter_),
        is_sensor=sensor,
        update_body_mass=False,
        enable_sensor_events=True,
        enable_contact_events=True,
        enable_hit_events=True,
    )


def _create(
    shape: Shape, settings: Any, piece: Piece, skin: float
) -> Iterator[tuple[Any, Outline]]:
    spec, body = shape.spec, shape.body.native
    thin_edge = not piece.radius and not spec.sensor
    if isinstance(piece, Path):
        exact = piece.exact if isinstance(piece, Boundary) else ()
        corners = [complex(*vertex) for vertex in exact or piece.vertices]
        two_sided = len(corners) > 2 and not isinstance(piece, Boundary)
        width = max(skin, _LEAST_SKIN) if two_sided else skin
        if thin_edge and (loops := _loops(corners, piece.closed, width)):
            # An open chain whose ghost vertices close it, as Box2D's loops need four vertices.
            lines = [[loop[-1], *loop, *loop[:2]] for loop in loops]
            if isinstance(piece, Boundary):
                # From within, a box that has sunk into the ground would meet the cliff at its end.
                lines = lines[:1] if piece.closed else [_right_side(corners, skin)]
            yield from _chains(body, settings, lines)
        else:
            for edge in piece.edges():
                yield _convex(body, settings, Convex(edge, piece.radius), skin)
    elif thin_edge and skin and len(piece.vertices) == 2:
        # As a capsule it would collide with other edges.
        yield from _create(shape, settings, Path(piece.vertices, 0.0, closed=False), skin)
    else:
        yield _convex(body, settings, piece, skin)


def _convex(body: Any, settings: Any, piece: Convex, skin: float) -> tuple[Any, Outline]:
    geometry, outline = _geometry(piece, skin)
    return body.create_shape(settings, geometry), outline


@lru_cache(maxsize=256)
def _geometry(piece: Convex, skin: float) -> tuple[Any, Outline]:
    radius = piece.radius + (skin if len(piece.vertices) > 1 else 0.0)
    with np.errstate(over="ignore"):
        rounded = np.array(piece.vertices, np.float32).tolist()
    corners = _spaced([complex(*vertex) for vertex in rounded], 1e-6, closed=True)
    if len(corners) > 2 and _area(corners) > 1e-12:
        # Box2D's own hull welds vertices 2 cm apart, and the setter of `points` miscounts them.
        regular = np.exp(1j * np.linspace(0, math.tau, len(corners), endpoint=False))
        hull = b2.compute_hull(regular.astype(np.complex64).view(np.float32).reshape(-1, 2))
        hull.points[:] = [_pair(corner) for corner in corners]
        return b2._pyb2d3._make_polygon(hull, radius), Outline(tuple(corners), radius)
    a, b = max(((a, b) for a in corners for b in corners), key=lambda ends: abs(ends[0] - ends[1]))
    if not abs(b - a) > SHORTEST:
        radius = max(radius, abs(b - a) / 2)
        return b2.circle(_pair((a + b) / 2), radius), Outline(((a + b) / 2,), radius)
    ends = _pair(a), _pair(b)
    return b2.capsule(*ends, radius) if radius else b2.segment(*ends), Outline((a, b), radius)


def _chains(body: Any, settings: Any, lines: list[list[complex]]) -> Iterator[tuple[Any, Outline]]:
    for points in lines:
        chain = b2.chain_def([_pair(point) for point in points], material=settings.material)
        chain.filter = settings.filter
        for i, segment in enumerate(body.create_chain(chain).get_segments()):
            segment.sensor_events_enabled = True
            segment.contact_events_enabled = segment.hit_events_enabled = True
            yield segment, Outline((points[i + 1], points[i + 2]), 0.0)


def _loops(corners: list[complex], closed: bool, skin: float) -> list[list[complex]]:
    """Loops that are solid on their right, and together wrap a path at a distance of `skin`."""
    corners = _spaced(corners, SHORTEST, closed)
    if len(corners) < 2:
        return []
    loops = [corners, corners[::-1]] if closed else [corners + corners[-2:0:-1]]
    return [_widened(loop, skin) for loop in loops] if skin else loops


def _right_side(corners: list[complex], skin: float) -> list[complex]:
    """Of an open path, with ghost vertices that lead straight on."""

    def led_on(line: list[complex]) -> list[complex]:
        return [2 * line[0] - line[1], *line, 2 * line[-1] - line[-2]]

    line = led_on(_spaced(corners, SHORTEST, closed=False))
    if not skin:
        return line
    threes = zip(line, line[1:], line[2:], strict=False)
    return led_on([point for three in threes for point in _mitre(*three, skin)])


def _widened(loop: list[complex], skin: float) -> list[complex]:
    threes = zip([loop[-1], *loop], loop, [*loop[1:], loop[0]], strict=False)
    return [point for three in threes for point in _mitre(*three, skin)]


def _mitre(before: complex, corner: complex, after: complex, skin: float) -> list[complex]:
    into, out = (cmath.rect(skin, cmath.phase(e)) for e in (corner - before, after - corner))
    if (out / into).real > -0.5 or (out / into).imag < -0.2:  # blunt, or a hollow
        return [corner - 1j * (into + out) / (1 + (out / into).real)]
    return [corner + into - 1j * into, corner - out - 1j * out]  # a mitre would be a spike


def _spaced(corners: list[complex], spacing: float, closed: bool) -> list[complex]:
    kept = corners[:1]
    for corner in corners[1:]:
        if abs(corner - kept[-1]) > spacing:
            kept.append(corner)
    if closed and len(kept) > 1 and abs(kept[-1] - kept[0]) <= spacing:
        kept.pop()
    return kept


def _area(corners: list[complex]) -> float:
    spokes = [corner - corners[0] for corner in corners[1:]]
    return sum((a.conjugate() * b).imag for a, b in pairwise(spokes)) / 2


def _pair(point: complex) -> tuple[float, float]:
    return point.real, point.imag
