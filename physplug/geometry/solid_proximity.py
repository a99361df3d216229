"""Exact rays and overlaps on 3D pieces, so that a query means the same on every engine."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from weakref import WeakKeyDictionary

import numpy as np
from msgspec.structs import replace

from physplug.geometry.box_tree import BoxTree
from physplug.geometry.polyhedra import Floats, Triangles
from physplug.geometry.proximity import sphere_entry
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
from physplug.model.vectors import Vec3

Hit = tuple[float, Vec3]
Support = Callable[[Vec3], Vec3]

_AXES = (Vec3(1.0, 0.0, 0.0), UP, Vec3(0.0, 0.0, 1.0))
_BOX_NORMALS = np.vstack((np.eye(3), -np.eye(3)))
_FAR = 1e9

_trees: WeakKeyDictionary[Triangles, BoxTree] = WeakKeyDictionary()


def _tree_of(form: Triangles) -> BoxTree:
    if (tree := _trees.get(form)) is None:
        tree = _trees[form] = BoxTree(form.corners.min(axis=1), form.corners.max(axis=1))
    return tree


def _core(piece: Solid) -> tuple[Support, float]:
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
            case _:
                return ORIGIN

    def support(towards: Vec3) -> Vec3:
        turned = local(towards.rotated(piece.rotation.inverse()))
        return turned.rotated(piece.rotation) + piece.position

    return support, piece.radius if isinstance(piece, SpherePiece | CapsulePiece) else 0.0


def _farthest(points: Floats, towards: Vec3) -> Vec3:
    return Vec3(*points[(points @ towards).argmax()].tolist())


def bounds(piece: Solid) -> tuple[Vec3, Vec3]:
    if isinstance(piece, PlanePiece):
        return Vec3(-_FAR, -_FAR, -_FAR), Vec3(_FAR, _FAR, _FAR)
    support, radius = _core(piece)
    return (
        Vec3(*(support(-axis).dot(axis) - radius for axis in _AXES)),
        Vec3(*(support(axis).dot(axis) + radius for axis in _AXES)),
    )


def overlap(first: Solid, second: Solid) -> bool:
    if isinstance(second, PlanePiece):
        first, second = second, first
    if isinstance(first, PlanePiece):
        normal = first.normal
        if isinstance(second, PlanePiece):
            opposed = normal.dot(second.normal) < -1 + 1e-12
            return not opposed or normal.dot(second.position - first.position) <= 0
        support, radius = _core(second)
        return normal.dot(support(-normal) - first.position) <= radius
    others = list(_convex_parts(second, first))
    return any(
        _within(a, b, radius_a + radius_b)
        for a, radius_a in _convex_parts(first, second)
        for b, radius_b in others
    )


def _convex_parts(piece: Solid, near: Solid) -> Iterator[tuple[Support, float]]:
    if not isinstance(piece, MeshPiece):
        yield _core(piece)
        return
    back = piece.rotation.inverse()
    position = (near.position - piece.position).rotated(back)
    local = replace(near, position=position, rotation=back * near.rotation)
    close = piece.form.corners[_tree_of(piece.form).in_box(*bounds(local))]
    for triangle in close @ matrix_of(piece.rotation).T + piece.position:
        yield (lambda towards, points=triangle: _farthest(points, towards)), 0.0  # type: ignore[misc]


def _within(first: Support, second: Support, reach: float) -> bool:
    """Gilbert, Johnson and Keerthi: is the nearest point of first - second within reach of 0?"""
    nearest = first(UP) - second(-UP)
    simplex = [nearest]
    for _ in range(64):
        distance = nearest.length
        if distance <= reach + 1e-9:
            return True
        point = first(-nearest) - second(nearest)
        at_least = point.dot(nearest) / distance
        if at_least > reach or distance - at_least < 1e-10:
            return False
        nearest, simplex = _nearest_on(simplex, point)
    return nearest.length <= reach + 1e-6


def _nearest_on(old: Sequence[Vec3], newest: Vec3) -> tuple[Vec3, list[Vec3]]:
    """The point of a simplex nearest to 0, and the face that it is on, which has `newest`."""
    best = newest, [newest]
    for count in range(1, min(len(old), 3) + 1):
        for others in combinations(old, count):
            edges = (np.array(others) - newest).T
            weights = np.linalg.lstsq(edges, -np.array(newest), rcond=1e-12)[0]
            if weights.min() >= -1e-12 and weights.sum() <= 1 + 1e-12:
                point = newest + (edges @ weights).tolist()
                if point.length < best[0].length:
                    best = point, [*others, newest]
    return best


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
