"""Exact rays and overlaps on 3D pieces, so that a query means the same on every engine."""

import math
from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from physplug.geometry import solid_gaps
from physplug.geometry.box_tree import BoxTree
from physplug.geometry.gaps import Separation, rounded
from physplug.geometry.polyhedra import Floats, Triangles
from physplug.geometry.proximity import sphere_entry
from physplug.geometry.solid_gaps import AXES, Support
from physplug.geometry.solid_mass import matrix_of
from physplug.geometry.solids import (
    ORIGIN,
    UP,
    BoxPiece,
    CapsulePiece,
    CylinderPiece,
    HullPiece,
    MeshPiece,
    PlanePiece,
    Solid,
    SpherePiece,
)
from physplug.model.vectors import IDENTITY, Quaternion, Vec3

Hit = tuple[float, Vec3]

_BOX_NORMALS = np.vstack((np.eye(3), -np.eye(3)))
_FAR = 1e9


class TrianglePiece(Struct, frozen=True):
    """One of a mesh's."""

    position: Vec3
    rotation: Quaternion
    corners: Floats


_trees: WeakKeyDictionary[Triangles, BoxTree] = WeakKeyDictionary()


def _tree_of(form: Triangles) -> BoxTree:
    if (tree := _trees.get(form)) is None:
        tree = _trees[form] = BoxTree(form.corners.min(axis=1), form.corners.max(axis=1))
    return tree


def _core(piece: Solid | TrianglePiece) -> tuple[Support, float]:
    """The farthest point of a piece's core in a direction, and the radius around that core."""

    def local(towards: Vec3) -> Vec3:
        match piece:
            case CapsulePiece():
                return UP * math.copysign(piece.half_length, towards.y)
            case CylinderPiece():
                rim = Vec3(towards.x, 0.0, towards.z).normalized() * piece.radius
                return rim + UP * math.copysign(piece.half_length, towards.y)
            case BoxPiece():
                return Vec3(*map(math.copysign, piece.half_size, towards))
            case HullPiece() | MeshPiece():
                return _farthest(piece.form.vertices, towards)
            case TrianglePiece():
                return _farthest(piece.corners, towards)
            case _:
                return ORIGIN

    def support(towards: Vec3) -> Vec3:
        turned = local(towards.rotated(piece.rotation.inverse()))
        return turned.rotated(piece.rotation) + piece.position

    return support, piece.radius if isinstance(piece, SpherePiece | CapsulePiece) else 0.0


def _farthest(points: Floats, towards: Vec3) -> Vec3:
    return Vec3(*points[(points @ towards).argmax()].tolist())


def bounds(piece: Solid | TrianglePiece) -> tuple[Vec3, Vec3]:
    if isinstance(piece, PlanePiece):
        return Vec3(-_FAR, -_FAR, -_FAR), Vec3(_FAR, _FAR, _FAR)
    if isinstance(piece, SpherePiece | BoxPiece):
        half: Any = (piece.radius,) * 3 if isinstance(piece, SpherePiece) else piece.half_size
        if isinstance(piece, BoxPiece) and piece.rotation != IDENTITY:
            half = (np.abs(matrix_of(piece.rotation)) @ half).tolist()
        return piece.position - half, piece.position + half
    support, radius = _core(piece)
    return (
        Vec3(*(support(-axis).dot(axis) - radius for axis in AXES)),
        Vec3(*(support(axis).dot(axis) + radius for axis in AXES)),
    )


def overlap(first: Solid, second: Solid) -> bool:
    others = convex_parts(second, first)
    return any(_meet(a, b) for a in convex_parts(first, second) for b in others)


def _meet(first: Any, second: Any) -> bool:
    if isinstance(first, PlanePiece) or isinstance(second, PlanePiece):
        return gap(first, second)[0] <= 0
    (a, radius_a), (b, radius_b) = _core(first), _core(second)
    return solid_gaps.distance(a, b) <= radius_a + radius_b + 1e-9


def gap(first: Any, second: Any) -> Separation:
    """Between two convex parts."""
    if isinstance(first, PlanePiece):
        normal = first.normal
        if isinstance(second, PlanePiece):
            opposed = normal.dot(second.normal) < -1 + 1e-12
            lowest = second.position if opposed else second.position - normal * _FAR
        else:
            lowest = farthest(second, -normal)
        height = normal.dot(lowest - first.position)
        return height, lowest - normal * height, lowest, normal
    if isinstance(second, PlanePiece):
        distance, on_second, on_first, normal = gap(second, first)
        return distance, on_first, on_second, -normal
    (a, radius_a), (b, radius_b) = _core(first), _core(second)
    return rounded(solid_gaps.gap(a, b), radius_a, radius_b)


def farthest(part: Any, direction: Vec3) -> Vec3:
    support, radius = _core(part)
    return support(direction) + direction * radius


def convex_parts(piece: Any, near: Any = None) -> list[Any]:
    """A mesh's triangles, or those that may be in the bounds of another part."""
    if not isinstance(piece, MeshPiece):
        return [piece]
    corners = piece.form.corners
    if near is not None:
        back = piece.rotation.inverse()
        position = (near.position - piece.position).rotated(back)
        local = replace(near, position=position, rotation=back * near.rotation)
        corners = corners[_tree_of(piece.form).in_box(*bounds(local))]
    return [TrianglePiece(piece.position, piece.rotation, each) for each in corners]


def ray_hit(piece: Solid, start: Vec3, end: Vec3) -> Hit | None:
    back = piece.rotation.inverse()
    hits = _local_hits(piece, (start - piece.position).rotated(back), (end - start).rotated(back))
    hit = min(hits, default=None)
    return hit and (hit[0], hit[1].rotated(piece.rotation))


def _local_hits(piece: Solid, start: Vec3, ray: Vec3) -> Iterator[Hit]:
    match piece:
        case SpherePiece():
            yield from _ball_hit(start, ray, piece.radius)
        case CapsulePiece():
            yield from _tube_hit(start, ray, piece.radius, piece.half_length)
            for side in (-1, 1):
                yield from _ball_hit(start - UP * (side * piece.half_length), ray, piece.radius)
        case CylinderPiece():
            yield from _tube_hit(start, ray, piece.radius, piece.half_length)
            slab = _planes_hit(_BOX_NORMALS[1::3], np.full(2, piece.half_length), start, ray)
            for fraction, normal in slab:
                x, _, z = start + ray * fraction
                if math.hypot(x, z) <= piece.radius:
                    yield fraction, normal
        case BoxPiece():
            yield from _planes_hit(_BOX_NORMALS, np.tile(piece.half_size, 2), start, ray)
        case HullPiece():
            yield from _planes_hit(piece.form.normals, piece.form.offsets, start, ray)
        case PlanePiece():
            yield from _planes_hit(np.array([UP]), np.zeros(1), start, ray)
        case MeshPiece():
            close = _tree_of(piece.form).along(start, ray)
            yield from _triangles_hit(piece.form.corners[close], start, ray)


def _ball_hit(start: Vec3, ray: Vec3, radius: float) -> Iterator[Hit]:
    if (fraction := sphere_entry(start, ray, radius)) is not None:
        yield fraction, (start + ray * fraction).normalized()


def _tube_hit(start: Vec3, ray: Vec3, radius: float, half_length: float) -> Iterator[Hit]:
    if (fraction := sphere_entry(start[::2], ray[::2], radius)) is not None:
        x, y, z = start + ray * fraction
        if abs(y) <= half_length:
            yield fraction, Vec3(x, 0.0, z).normalized()


def _planes_hit(normals: Floats, offsets: Floats, start: Vec3, ray: Vec3) -> Iterator[Hit]:
    """A ray is inside a convex solid from its last entry through a plane to its first exit."""
    heights, closing = normals @ start - offsets, -(normals @ ray)
    if ((closing == 0) & (heights > 0)).any() or not (closing > 0).any():
        return
    fractions = heights / np.where(closing == 0, 1.0, closing)
    face = int(np.where(closing > 0, fractions, -np.inf).argmax())
    if 0 <= fractions[face] <= fractions[closing < 0].min(initial=1.0):
        yield float(fractions[face]), Vec3(*normals[face].tolist())


def _triangles_hit(corners: Floats, start: Vec3, ray: Vec3) -> Iterator[Hit]:
    """Möller and Trumbore, on all triangles at once."""
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    normals, arms = np.cross(first, second), np.array(start) - corners[:, 0]
    facing, swept = -(normals @ ray), np.cross(arms, ray)
    with np.errstate(all="ignore"):
        u, v = (second * swept).sum(axis=1) / facing, -(first * swept).sum(axis=1) / facing
        fractions = (arms * normals).sum(axis=1) / facing
        inside = (u >= -1e-9) & (v >= -1e-9) & (u + v <= 1 + 1e-9)
    for i in np.flatnonzero(inside & (fractions >= 0) & (fractions <= 1)):
        yield float(fractions[i]), Vec3(*(normals[i] * np.sign(facing[i])).tolist()).normalized()
