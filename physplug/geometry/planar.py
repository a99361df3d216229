"""The space of two dimensions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from math import pi
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from physplug.geometry import gaps, proximity
from physplug.geometry.mass import MassProperties, area_properties, mass_of, mass_of_sum, sum_of
from physplug.geometry.mass_sums import MassSum
from physplug.geometry.pieces import Boundary, Convex, Piece, outline_of, pieces_of
from physplug.geometry.space import Space
from physplug.model import checks
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.checks import LARGEST
from physplug.model.geometry import Geometry
from physplug.model.vectors import ZERO, Vec2, wrap_angle

if TYPE_CHECKING:
    from physplug.geometry.space import Floats

_new = tuple.__new__
_ARC_STEP = math.tau / 32
_LOWEST, _LEAST_ANGLE = -LARGEST, -pi


class PlanarSpace(Space):
    dimensions = 2
    zero = ZERO
    identity = still = no_inertia = 0.0

    vector = staticmethod(checks.vec2)
    rotation = angular = staticmethod(checks.number)

    @staticmethod
    def sane_vector(value: Any) -> Vec2 | None:
        x, y = value
        return _new(Vec2, value) if _LOWEST < x < LARGEST and _LOWEST < y < LARGEST else None

    @staticmethod
    def sane_rotation(value: float) -> float | None:
        if _LEAST_ANGLE <= value <= pi:
            return value
        return wrap_angle(value) if _LOWEST < value < LARGEST else None

    @staticmethod
    def sane_angular(value: float) -> float | None:
        return value if _LOWEST < value < LARGEST else None

    def inverse(self, rotation: float) -> float:
        return -rotation

    def spin(self, angular_velocity: float, arm: Vec2) -> Vec2:
        return Vec2(-arm.y, arm.x) * angular_velocity

    def moment(self, pose: tuple[Any, float], center: Vec2, point: Vec2, push: Vec2) -> Any:
        (x, y), angle = pose
        if not abs(x + y + angle) < 3 * LARGEST:
            return None
        (cx, cy), (px, py), (fx, fy) = center, point, push
        cos, sin = math.cos(angle), math.sin(angle)
        return (px - (cos * cx - sin * cy + x)) * fy - (py - (sin * cx + cos * cy + y)) * fx

    def angular_response(self, inertia: float, rotation: float, lever: float) -> float:
        return lever * lever / inertia if inertia else 0.0

    def rotate_rows(self, rotations: Floats, vectors: Floats) -> Floats:
        cos, sin, x, y = np.cos(rotations), np.sin(rotations), vectors[..., 0], vectors[..., 1]
        return np.stack((cos * x - sin * y, sin * x + cos * y), axis=-1)

    def cross_rows(self, first: Floats, second: Floats) -> Floats:
        return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]

    def normalized_rows(self, rotations: Floats) -> Floats:
        wrapped: Floats = rotations - math.tau * np.rint(rotations / math.tau)
        return wrapped

    def blend_rows(self, before: Floats, after: Floats, share: float) -> Floats:
        return self.normalized_rows(before + share * self.normalized_rows(after - before))

    pieces = staticmethod(pieces_of)

    def mass(self, actor: ActorDef, shapes: Sequence[ShapeDef]) -> MassProperties:
        return mass_of(actor, shapes, self.units_per_meter)

    def mass_sum(self, shape: ShapeDef) -> MassSum:
        return sum_of(shape, self.units_per_meter)

    summed_mass = staticmethod(mass_of_sum)

    def surface(self, geometry: Geometry) -> Floats:
        area, center, _ = area_properties(geometry)
        if area == 0:
            return np.empty((0, 2, 2))
        pieces = pieces_of(geometry)
        if isinstance(pieces[0], Convex):
            rings = [_rounded(*outline_of(geometry))]
        else:
            rings = [_rounded(edge, pieces[0].radius) for edge in pieces[0].edges()]
        edges = np.concatenate([np.stack((ring, np.roll(ring, -1, 0)), 1) for ring in rings])
        edges -= center
        # Chords cut a little off each arc, and the area should still be exact.
        enclosed = self.cross_rows(edges[:, 0], edges[:, 1]).sum() / 2
        exact: Floats = edges * math.sqrt(area / enclosed) + center
        return exact

    def point_piece(self, point: Vec2) -> Piece:
        return Convex((point,), 0.0)

    def placed(self, piece: Piece, position: Vec2, rotation: float) -> Piece:
        return proximity.placed(piece, position, rotation)

    def scaled(self, piece: Piece, factor: float) -> Piece:
        vertices = tuple([_new(Vec2, (x * factor, y * factor)) for x, y in piece.vertices])
        if type(piece) is Convex:
            return _new(Convex, (vertices, piece.radius * factor))
        scaled = piece._replace(vertices=vertices, radius=piece.radius * factor)
        if type(piece) is Boundary and piece.exact:
            cast(Boundary, scaled).exact = tuple([vertex * factor for vertex in piece.exact])
        return scaled

    def box_piece(self, lower: Vec2, upper: Vec2) -> Piece:
        corners = lower, Vec2(upper.x, lower.y), upper, Vec2(lower.x, upper.y)
        return Convex(tuple(dict.fromkeys(corners)), 0.0)

    def is_upright_box(self, piece: Piece) -> bool:
        if isinstance(piece, Convex) and len(piece.vertices) == 4 and not piece.radius:
            return all(len(set(axis)) == 2 for axis in zip(*piece.vertices, strict=True))
        return False

    def farthest(self, part: Convex, direction: Vec2) -> Vec2:
        return max(part.vertices, key=direction.dot) + direction * part.radius

    convex_parts = staticmethod(proximity.convex_parts)
    gap = staticmethod(gaps.gap)
    bounds = staticmethod(proximity.bounds)
    overlap = staticmethod(proximity.overlap)
    ray_hit = staticmethod(proximity.ray_hit)


def _rounded(vertices: Sequence[Vec2], radius: float) -> Floats:
    """An outline with an arc of `radius` at each corner."""
    if radius == 0:
        return np.array(vertices)
    points: list[Vec2] = []
    for i, after in enumerate(vertices):
        corner = vertices[i - 1]
        into, out = corner - vertices[(i - 2) % len(vertices)], after - corner
        turn = math.atan2(into.cross(out) + 0.0, into.dot(out)) if len(vertices) > 1 else math.tau
        start = math.atan2(-into.x, into.y)
        count = math.ceil(abs(turn) / _ARC_STEP) or 1
        arc = (Vec2(radius, 0).rotated(start + turn * k / count) for k in range(count + 1))
        points += [corner + spoke for spoke in arc]
    return np.array(points)
