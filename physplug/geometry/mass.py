"""Mass, centre and inertia, computed once so that every engine gets the same numbers."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from physplug.geometry.mass_sums import MassSum
from physplug.geometry.pieces import outline_of
from physplug.model import checks
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.errors import InvalidValueError
from physplug.model.geometry import Box, Chain, Circle, Geometry, Tiles
from physplug.model.vectors import ZERO, Vec2

_new = tuple.__new__


class MassProperties(NamedTuple):
    """`center` is in the actor's frame, and `inertia` is about it. 0 means no turning."""

    mass: float
    center: Vec2
    inertia: float


MASSLESS = MassProperties(0.0, ZERO, 0.0)


def mass_of(
    actor: ActorDef, shapes: Iterable[ShapeDef] | None = None, units_per_meter: float = 1.0
) -> MassProperties:
    """What the actor weighs when it is dynamic: from its shapes, unless it says otherwise."""
    parts = [
        (area_properties(shape.geometry), shape.material.density / units_per_meter**2)
        for shape in (actor.shapes if shapes is None else shapes)
    ]
    return _as_given(actor, _combined(parts), lambda: _combined([(a, 1.0) for a, _ in parts]))


def sum_of(shape: ShapeDef, units_per_meter: float) -> MassSum:
    area, center, inertia = area_properties(shape.geometry)
    # Only the trace of r rᵀ counts in the plane.
    spread = (inertia, 0.0, 0.0, 0.0)
    return MassSum.of(area, center, spread, shape.material.density / units_per_meter**2)


def mass_of_sum(actor: ActorDef, total: MassSum) -> MassProperties:
    def combined(weighed: bool) -> MassProperties:
        if (moments := total.moments(2, weighed)) is None:
            return MASSLESS
        mass, center, spread = moments
        return MassProperties(mass, Vec2(*center), spread[0] + spread[3])

    return _as_given(actor, combined(True), lambda: combined(False))


def _as_given(
    actor: ActorDef, weighed: MassProperties, bare: Callable[[], MassProperties]
) -> MassProperties:
    mass, center, inertia = weighed
    if actor.mass is not None:
        if mass == 0:
            mass, center, inertia = bare()
        mass, inertia = actor.mass, inertia * actor.mass / mass if mass else 0.0
    if actor.center_of_mass is not None:
        center = checks.vec2(actor.center_of_mass, "center_of_mass")
    if actor.inertia is not None:
        inertia = checks.planar_angle(actor.inertia)
    return MassProperties(mass or 1.0, center, 0.0 if actor.fixed_rotation else inertia)


def _combined(parts: Sequence[tuple[MassProperties, float]]) -> MassProperties:
    if len(parts) == 1:
        (area, center, inertia), density = parts[0]
        return MassProperties(area * density, center, inertia * density) if density else MASSLESS
    mass = sum(part.mass * density for part, density in parts)
    if mass == 0:
        return MASSLESS
    center = sum((part.center * (part.mass * density / mass) for part, density in parts), ZERO)
    inertia = sum(
        density * (part.inertia + part.mass * (part.center - center).length ** 2)
        for part, density in parts
    )
    return MassProperties(mass, center, inertia)


def area_properties(geometry: Geometry) -> MassProperties:
    """The mass properties of a 2D geometry at density 1."""
    if geometry.offset is ZERO and not geometry.rotation:
        if type(geometry) is Circle:
            area = math.pi * geometry.radius**2
            return _new(MassProperties, (area, ZERO, area * geometry.radius**2 / 2))
        if type(geometry) is Box and not geometry.radius and len(geometry.size) == 2:
            width, height = geometry.size
            area = width * height
            return _new(MassProperties, (area, ZERO, area * (width**2 + height**2) / 12))
    return _integrated(geometry)


@lru_cache(maxsize=256)
def _integrated(geometry: Geometry) -> MassProperties:
    if isinstance(geometry, Tiles):
        raise InvalidValueError("Tiles are for a static or movable actor, not a dynamic one.")
    vertices, radius = outline_of(geometry)
    if len(vertices) == 1:
        area = math.pi * radius**2
        return MassProperties(area, vertices[0], area * radius**2 / 2)
    if isinstance(geometry, Chain):
        if radius == 0:
            return MASSLESS
        line = vertices + vertices[:1] if geometry.closed else vertices
        vertices = line + line[-2:0:-1]  # there and back encloses nothing
    # Moments are taken about a vertex, as a far origin would cancel their digits.
    origin = vertices[0]
    points = [vertex - origin for vertex in vertices]
    area, x, y, second = _polygon_moments(points)
    if radius:
        area, x, y, second = map(sum, zip((area, x, y, second), *_rim(points, radius), strict=True))
    if area <= 0:
        return MASSLESS
    center = Vec2(x / area, y / area)
    return MassProperties(area, origin + center, max(second - area * center.dot(center), 0.0))


_Moments = tuple[float, float, float, float]


def _polygon_moments(points: Sequence[Vec2]) -> _Moments:
    """The integrals of 1, x, y and x² + y², summed over a fan of triangles."""
    area = x = y = second = 0.0
    ax, ay = points[-1]
    for bx, by in points:
        cross = ax * by - ay * bx
        area += cross
        x += cross * (ax + bx)
        y += cross * (ay + by)
        second += cross * (ax * ax + ax * bx + bx * bx + ay * ay + ay * by + by * by)
        ax, ay = bx, by
    return area / 2, x / 6, y / 6, second / 12


def _rim(points: Sequence[Vec2], radius: float) -> Iterable[_Moments]:
    """A strip along each edge and a sector at each corner, negative where the corner is hollow."""
    for i, after in enumerate(points):
        before, corner = points[i - 2], points[i - 1]
        into, out = (corner - before).normalized(), (after - corner).normalized()
        normal_in, normal_out = Vec2(into.y, -into.x), Vec2(out.y, -out.x)
        rim = normal_out * radius
        yield _polygon_moments([corner, corner + rim, after + rim, after])
        angle = math.atan2(into.cross(out) + 0.0, into.dot(out))  # a U-turn is +π, never -π
        area = angle * radius**2 / 2
        lever = Vec2(normal_out.y - normal_in.y, normal_in.x - normal_out.x) * (radius**3 / 3)
        x, y = corner * area + lever
        yield area, x, y, area * (radius**2 / 2 + corner.dot(corner)) + 2 * corner.dot(lever)
