"""3D pieces in the engine's terms. Hulls and meshes are built once, for all worlds."""

from __future__ import annotations

from enum import IntEnum
from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from physplug.plugin import (
    BoxPiece,
    CapsulePiece,
    CylinderPiece,
    HullPiece,
    MeshPiece,
    PlanePiece,
    Solid,
    SpherePiece,
    Vec3,
)
from physplug_builtin._engine import Hull, Mesh

if TYPE_CHECKING:
    from physplug_builtin._engine import _Solid


class _ShapeType(IntEnum):
    """The engine's ShapeType."""

    MESH = 0
    PLANE = 1
    HULL = 2
    CYLINDER = 3
    CAPSULE = 4
    SPHERE = 5


_CUBE_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
_CUBE_FACES = ((4, 6, 7, 5), (2, 3, 7, 6), (1, 5, 7, 3), (0, 1, 3, 2), (0, 4, 5, 1), (0, 2, 6, 4))
_CUBE_NORMALS = np.vstack((np.eye(3), -np.eye(3)))

_hulls: WeakKeyDictionary[Any, Hull] = WeakKeyDictionary()
_meshes: WeakKeyDictionary[Any, Mesh] = WeakKeyDictionary()


@lru_cache(maxsize=256)
def _box(half_size: Vec3) -> Hull:
    return Hull(_CUBE_CORNERS * half_size, _CUBE_FACES, _CUBE_NORMALS)


def solid_fields(piece: Solid) -> _Solid:
    placed = piece.position, piece.rotation
    match piece:
        case BoxPiece():
            return _ShapeType.HULL, *placed, 0.0, 0.0, _box(piece.half_size), None
        case SpherePiece():
            return _ShapeType.SPHERE, *placed, piece.radius, 0.0, None, None
        case CapsulePiece():
            return _ShapeType.CAPSULE, *placed, piece.radius, piece.half_length, None, None
        case CylinderPiece():
            return _ShapeType.CYLINDER, *placed, piece.radius, piece.half_length, None, None
        case PlanePiece():
            return _ShapeType.PLANE, *placed, 0.0, 0.0, None, None
        case HullPiece(form=hull):
            if hull not in _hulls:
                _hulls[hull] = Hull(hull.vertices, hull.faces, hull.normals)
            return _ShapeType.HULL, *placed, 0.0, 0.0, _hulls[hull], None
        case MeshPiece(form=mesh):
            if mesh not in _meshes:
                _meshes[mesh] = Mesh(mesh.vertices, mesh.triangles)
            return _ShapeType.MESH, *placed, 0.0, 0.0, None, _meshes[mesh]
