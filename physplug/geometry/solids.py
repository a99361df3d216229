"""3D geometry as engines take it. Each piece is placed in its actor's frame."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

from msgspec import Struct

from physplug.model import checks
from physplug.model.errors import InvalidValueError
from physplug.model.geometry import Box, Capsule, Cylinder, Geometry, Hull, Mesh, Plane, Sphere
from physplug.model.vectors import IDENTITY, Quaternion, Vec3

if TYPE_CHECKING:
    from physplug.geometry.polyhedra import Polyhedron, Triangles

ORIGIN = Vec3(0.0, 0.0, 0.0)
UP = Vec3(0.0, 1.0, 0.0)

Tensor: TypeAlias = tuple[Vec3, Vec3, Vec3]
"""An inertia, row by row."""


class _Placed(Struct, frozen=True):
    position: Vec3
    """In the body's frame, in m."""
    rotation: Quaternion
    """In the body's frame."""


class SpherePiece(_Placed, frozen=True):
    """A ball about `position`."""

    radius: float
    """In m."""


class CapsulePiece(_Placed, frozen=True):
    """All points within `radius` of the y axis from `-half_length` to `half_length`."""

    radius: float
    """In m."""
    half_length: float
    """In m."""


class CylinderPiece(_Placed, frozen=True):
    """Along y."""

    radius: float
    """In m."""
    half_length: float
    """In m."""


class BoxPiece(_Placed, frozen=True):
    """A box about `position`."""

    half_size: Vec3
    """Half its extent along x, y and z, in m."""


class PlanePiece(_Placed, frozen=True):
    """All of space below y = 0. Never on a dynamic body."""

    @property
    def normal(self) -> Vec3:
        """Points out of the solid side."""
        return UP.rotated(self.rotation)


class HullPiece(_Placed, frozen=True):
    """A convex polyhedron."""

    form: Polyhedron
    """Its vertices and faces. All pieces of one form share this object."""


class MeshPiece(_Placed, frozen=True):
    """A surface that is solid from both sides. Never on a dynamic body."""

    form: Triangles
    """Its vertices and faces. All pieces of one form share this object."""


Solid: TypeAlias = (
    SpherePiece | CapsulePiece | CylinderPiece | BoxPiece | PlanePiece | HullPiece | MeshPiece
)
"""A piece of a 3D shape."""


def solids_of(geometry: Geometry, folder: str | None = None) -> tuple[Solid, ...]:
    if not isinstance(geometry, Mesh):
        return (_solid(geometry),)
    from physplug.geometry.meshes.forms import forms_of

    kind: Any = MeshPiece if geometry.convex is None else HullPiece
    return tuple(kind(*placement_of(geometry), form) for form in forms_of(geometry, folder))


def placement_of(geometry: Geometry) -> tuple[Vec3, Quaternion]:
    offset, rotation = geometry.offset, geometry.rotation
    return (
        checks.vec3(offset, "a 3D offset") if any(offset) else ORIGIN,
        checks.quaternion(rotation, "a 3D rotation") if rotation else IDENTITY,
    )


@lru_cache(maxsize=256)
def _solid(geometry: Geometry) -> Solid:
    match geometry:
        case Sphere():
            return SpherePiece(*placement_of(geometry), geometry.radius)
        case Capsule(radius=radius, height=height):
            if height / 2 - radius <= 1e-9 * radius:
                return SpherePiece(*placement_of(geometry), radius)
            return CapsulePiece(*placement_of(geometry), radius, height / 2 - radius)
        case Cylinder():
            return CylinderPiece(*placement_of(geometry), geometry.radius, geometry.height / 2)
        case Box(size=(x, y, z)):
            if geometry.radius:
                raise InvalidValueError("Box: radius is for 2D worlds.")
            return BoxPiece(*placement_of(geometry), Vec3(x, y, z) / 2)
        case Plane():
            position, rotation = placement_of(geometry)
            return PlanePiece(position, rotation * _from_up(Vec3(*geometry.normal).normalized()))
        case Hull():
            return HullPiece(*placement_of(geometry), _hull(tuple(geometry.vertices)))
        case _:
            raise InvalidValueError(f"{geometry!r:.60} is 2D, but the world has 3D gravity.")


@lru_cache(maxsize=1024)
def _hull(vertices: Any) -> Polyhedron:
    import numpy as np

    from physplug.geometry.polyhedra import hull_of

    return hull_of(np.array(vertices))


def _from_up(normal: Vec3) -> Quaternion:
    if normal.y < -1 + 1e-12:
        return Quaternion(1.0, 0.0, 0.0, 0.0)
    return checks.quaternion((*UP.cross(normal), 1 + normal.y), "normal")
