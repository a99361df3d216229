"""A shape's pieces as the shim's 3D colliders take them."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import product
from typing import Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

from physplug.plugin import (
    BoxPiece,
    CapsulePiece,
    CylinderPiece,
    HullPiece,
    MeshPiece,
    PlanePiece,
    Quaternion,
    Solid,
    SpherePiece,
    Vec3,
)
from physplug_ode import _shim

# The corners are numbered by their signs along x, y and z, as bits.
_BOX_FACES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))
_BOX_NORMALS = ((-1, 0, 0), (1, 0, 0), (0, -1, 0), (0, 1, 0), (0, 0, -1), (0, 0, 1))

_hulls: WeakKeyDictionary[Any, _shim.Hull] = WeakKeyDictionary()
_meshes: WeakKeyDictionary[Any, _shim.Mesh] = WeakKeyDictionary()


class Part(NamedTuple):
    sort: Literal["sphere", "capsule", "box", "cylinder", "hull", "plane", "mesh"]
    position: Vec3
    rotation: Quaternion
    skin: float
    radius: float = 0.0
    half_length: float = 0.0
    hull: _shim.Hull | None = None
    mesh: _shim.Mesh | None = None


def parts(pieces: Iterable[Solid], skin: float) -> Iterator[Part]:
    for piece in pieces:
        placed = piece.position, piece.rotation
        match piece:
            case SpherePiece():
                yield Part("sphere", *placed, 0.0, piece.radius)
            case CapsulePiece():
                yield Part("capsule", *placed, skin, piece.radius, piece.half_length)
            case CylinderPiece():
                yield Part("cylinder", *placed, skin, piece.radius, piece.half_length)
            case BoxPiece():
                yield Part("box", *placed, skin, hull=_box(piece.half_size))
            case PlanePiece():
                yield Part("plane", *placed, skin)
            case HullPiece(form=form):
                if form not in _hulls:
                    _hulls[form] = _shim.Hull(
                        form.vertices.tolist(), form.faces, form.normals.tolist()
                    )
                yield Part("hull", *placed, skin, hull=_hulls[form])
            case MeshPiece(form=surface):
                if surface not in _meshes:
                    _meshes[surface] = _shim.Mesh(
                        surface.vertices.tolist(), surface.triangles.tolist()
                    )
                yield Part("mesh", *placed, skin, mesh=_meshes[surface])


@lru_cache(maxsize=256)
def _box(half_size: Vec3) -> _shim.Hull:
    corners = list(product(*((-half, half) for half in half_size)))
    return _shim.Hull(corners, _BOX_FACES, _BOX_NORMALS)
