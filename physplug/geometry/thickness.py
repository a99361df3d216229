"""How deep the middle of a piece lies."""

import numpy as np

from physplug.geometry.pieces import Convex, Path, Piece
from physplug.geometry.solids import (
    BoxPiece,
    CapsulePiece,
    CylinderPiece,
    HullPiece,
    Solid,
    SpherePiece,
)
from physplug.model.vectors import ZERO, Vec2, Vec3


def inner_balls(piece: Piece | Solid) -> list[tuple[Vec2 | Vec3, float]]:
    """The centre and radius of a ball inside the piece, or of one for each edge of a path."""
    match piece:
        case Path():
            return [((a + b) / 2, piece.radius) for a, b in piece.edges()]
        case Convex(vertices, radius):
            middle = sum(vertices, ZERO) / len(vertices)
            edges = zip(vertices, vertices[1:] + vertices[:1], strict=True)
            depths = [(b - a).cross(middle - a) / (b - a).length for a, b in edges if a != b]
            return [(middle, radius + min(depths, default=0.0))]
        case SpherePiece() | CapsulePiece():
            return [(piece.position, piece.radius)]
        case CylinderPiece():
            return [(piece.position, min(piece.radius, piece.half_length))]
        case BoxPiece():
            return [(piece.position, min(piece.half_size))]
        case HullPiece():
            mean = piece.form.vertices.mean(axis=0)
            p, q, r = piece.form.corners.transpose(1, 0, 2)
            normals = np.cross(q - p, r - p)
            heights = ((p - mean) * normals).sum(axis=1) / np.linalg.norm(normals, axis=1)
            center = piece.position + Vec3(*mean.tolist()).rotated(piece.rotation)
            return [(center, float(heights.min()))]
        case _:
            return []  # planes and meshes, which are never on a dynamic body
