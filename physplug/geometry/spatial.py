"""The space of three dimensions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from msgspec.structs import astuple, replace

from physplug.geometry import solid_mass, solid_proximity
from physplug.geometry.mass_sums import MassSum
from physplug.geometry.polyhedra import Floats, Triangles
from physplug.geometry.solids import ORIGIN, BoxPiece, Solid, SpherePiece, Tensor, solids_of
from physplug.geometry.space import Space
from physplug.model import checks
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.checks import LARGEST
from physplug.model.geometry import Geometry
from physplug.model.vectors import IDENTITY, Quaternion, Vec3

_new = tuple.__new__


class SpatialSpace(Space):
    dimensions = 3
    zero = still = ORIGIN
    identity = IDENTITY
    no_inertia = solid_mass.NO_INERTIA

    vector = angular = staticmethod(checks.vec3)
    rotation = staticmethod(checks.quaternion)

    @staticmethod
    def sane_vector(value: Any) -> Vec3 | None:
        x, y, z = value
        return _new(Vec3, value) if abs(x) + abs(y) + abs(z) < 3 * LARGEST else None

    sane_angular = sane_vector

    @staticmethod
    def sane_rotation(value: Any) -> Quaternion | None:
        return _new(Quaternion, value) if 0.5 < sum(map(abs, value)) < 4 else None

    def inverse(self, rotation: Quaternion) -> Quaternion:
        return rotation.inverse()

    def spin(self, angular_velocity: Vec3, arm: Vec3) -> Vec3:
        return angular_velocity.cross(arm)

    def angular_response(self, inertia: Tensor, rotation: Quaternion, lever: Vec3) -> float:
        x, y, z = inertia
        determinant = x.dot(y.cross(z))
        if determinant == 0:
            return 0.0
        local = lever.rotated(rotation.inverse())
        solved = y.cross(z) * local.x + z.cross(x) * local.y + x.cross(y) * local.z
        return local.dot(solved) / determinant

    def rotate_rows(self, rotations: Floats, vectors: Floats) -> Floats:
        axes = rotations[..., :3]
        twice = 2 * np.cross(axes, vectors)
        turned: Floats = vectors + rotations[..., 3:] * twice + np.cross(axes, twice)
        return turned

    def cross_rows(self, first: Floats, second: Floats) -> Floats:
        return np.cross(first, second)

    def normalized_rows(self, rotations: Floats) -> Floats:
        lengths = np.linalg.norm(rotations, axis=-1, keepdims=True)
        # As in `checks.quaternion`, one that is already unit keeps its bits.
        return np.where(np.abs(lengths - 1) < 1e-6, rotations, rotations / lengths)

    def blend_rows(self, before: Floats, after: Floats, share: float) -> Floats:
        nearer = np.where((before * after).sum(axis=-1, keepdims=True) < 0, -before, before)
        return self.normalized_rows(nearer + share * (after - nearer))

    def pieces(self, geometry: Geometry) -> tuple[Solid, ...]:
        return solids_of(geometry, self.folder)

    def mass(self, actor: ActorDef, shapes: Sequence[ShapeDef]) -> tuple[float, Vec3, Tensor]:
        parts = [
            (piece, shape.material.density / self.units_per_meter**3)
            for shape in shapes
            for piece in self.pieces(shape.geometry)
        ]
        return solid_mass.mass_of_solids(actor, parts)

    def mass_sum(self, shape: ShapeDef) -> MassSum:
        density = shape.material.density / self.units_per_meter**3
        sums = (solid_mass.sum_of(piece, density) for piece in self.pieces(shape.geometry))
        return reduce(MassSum.plus, sums)

    summed_mass = staticmethod(solid_mass.mass_of_sum)

    def surface(self, geometry: Geometry) -> Floats:
        return np.concatenate([solid_mass.surface_of(piece) for piece in self.pieces(geometry)])

    def point_piece(self, point: Vec3) -> Solid:
        return SpherePiece(point, IDENTITY, 0.0)

    def placed(self, piece: Solid, position: Vec3, rotation: Quaternion) -> Solid:
        moved = piece.position.rotated(rotation) + position
        return replace(piece, position=moved, rotation=rotation * piece.rotation)

    def scaled(self, piece: Any, factor: float) -> Any:
        sizes = (
            s.scaled(factor) if isinstance(s, Triangles) else s * factor for s in astuple(piece)[2:]
        )
        return type(piece)(piece.position * factor, piece.rotation, *sizes)

    def box_piece(self, lower: Vec3, upper: Vec3) -> Solid:
        return BoxPiece((lower + upper) / 2, IDENTITY, (upper - lower) / 2)

    def is_upright_box(self, piece: Solid) -> bool:
        return isinstance(piece, BoxPiece) and piece.rotation == IDENTITY

    convex_parts = staticmethod(solid_proximity.convex_parts)
    gap = staticmethod(solid_proximity.gap)
    farthest = staticmethod(solid_proximity.farthest)
    bounds = staticmethod(solid_proximity.bounds)
    overlap = staticmethod(solid_proximity.overlap)
    ray_hit = staticmethod(solid_proximity.ray_hit)
