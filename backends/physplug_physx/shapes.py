"""A shape's pieces as PhysX's colliders. A 2D piece becomes a solid that straddles the plane."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from physplug.plugin import (
    BoxPiece,
    CapsulePiece,
    Convex,
    CylinderPiece,
    Floats,
    HullPiece,
    InvalidValueError,
    MeshPiece,
    Path,
    PlanePiece,
    Quaternion,
    ShapeSpec,
    SpherePiece,
    Vec2,
)
from physplug_physx.engine import IDENTITY, X_TO_Y, ZERO, Z, check, physx, singles, to_pose
from physplug_physx.filters import Sort

MARGIN = 0.01
"""How far beyond its surface a slow collider looks for contacts."""
_SMALLEST = 1e-6
_BARE_RADIUS = 1e-3
_SHARP_TURN = math.radians(15)
_SIDES = 64
_RING = [(math.cos(i * math.tau / _SIDES), math.sin(i * math.tau / _SIDES)) for i in range(_SIDES)]
_PRISM = np.array([(x, y, z) for x, z in _RING for y in (-1, 1)])


class Collider(NamedTuple):
    native: Any
    skin: float
    reach: float
    """How fast its surface can come nearer to anything, for each rad/s about the body's origin."""


@dataclass(eq=False, slots=True)
class Shape:
    id: int
    body: int
    spec: ShapeSpec[Any]
    sort: Sort
    colliders: list[Collider] = field(default_factory=list)


def sort_of(spec: ShapeSpec[Any]) -> Sort:
    piece = spec.pieces[0] if spec.pieces else None
    edge = isinstance(piece, Path) or (isinstance(piece, Convex) and len(piece.vertices) == 2)
    return Sort(spec.filter, spec.sensor, edge and not getattr(piece, "radius", 0))


def material_of(spec: ShapeSpec[Any], materials: dict[tuple[float, float], Any]) -> Any:
    """One for all the shapes that are alike, as PhysX has room for only 65,535."""
    friction, restitution = key = min(spec.friction, 1e6), min(spec.restitution, 1e6)
    material = materials.get(key)
    if material is None:
        # PhysX clamps a pair's average at 0, so this slides on everything, as it should.
        friction = friction or -1e6
        material = materials[key] = physx.PhysxMaterial(friction, friction, restitution)
    return material


def colliders_of(
    pieces: Sequence[Any], dynamic: bool, skin: float, material: Any
) -> list[Collider]:
    """New colliders, on no body yet. Raises `InvalidValueError` for what PhysX cannot take."""
    maker = _Maker(material, skin)
    try:
        return [
            collider
            for piece in pieces
            for collider in (
                maker.flat(piece, dynamic)
                if isinstance(piece, Convex | Path)
                else maker.solid(piece)
            )
        ]
    except RuntimeError as error:
        raise InvalidValueError(f"physx cannot make this shape: {error}.") from None


def _sizes(*sizes: float) -> tuple[float, ...]:
    check("a size", sizes)
    return tuple(max(size, _SMALLEST) for size in sizes)


class _Maker(NamedTuple):
    material: Any
    skin: float

    def solid(self, piece: Any) -> Iterator[Collider]:
        at, turn = piece.position, piece.rotation
        match piece:
            case SpherePiece():
                yield self._sphere(at, piece.radius)
            case CapsulePiece():
                yield self._capsule(at, turn * X_TO_Y, piece.radius, piece.half_length)
            case CylinderPiece(radius=radius, half_length=half):
                yield self._hull(at, turn, _PRISM, (radius, half, radius))
            case BoxPiece():
                yield self._box(at, turn, piece.half_size)
            case PlanePiece():
                plane = physx.PhysxCollisionShapePlane(self.material)
                yield self._placed(plane, at, turn * X_TO_Y, 0.0)
            case HullPiece():
                yield self._fitted_hull(at, turn, piece.form.vertices)
            case MeshPiece(form=form):
                for side in (form.triangles, form.triangles[:, ::-1]):
                    yield self._sheet(at, turn, form.vertices, side)

    def flat(self, piece: Convex | Path, dynamic: bool) -> Iterator[Collider]:
        vertices, radius = piece.vertices, piece.radius
        check("a size", (part for vertex in vertices for part in vertex))
        if len(vertices) == 1:
            yield self._sphere((*vertices[0], 0.0), radius)
            return
        is_polygon = isinstance(piece, Convex) and len(vertices) > 2
        edges = (piece if isinstance(piece, Path) else Path(vertices, radius, is_polygon)).edges()
        if is_polygon:
            yield self._prism(vertices, edges)
        elif not dynamic and (len(edges) > 1 or not radius):
            yield from self._replace(skin=self.skin + radius)._wall(edges)
            return
        if radius or not is_polygon:
            for start, end in edges:
                middle, half = (*(start + end) / 2, 0.0), (end - start).length / 2
                yield self._capsule(middle, _along(start, end), radius or _BARE_RADIUS, half)

    def _prism(self, vertices: Sequence[Vec2], edges: list[tuple[Vec2, Vec2]]) -> Collider:
        start, end = max(edges, key=lambda edge: (edge[1] - edge[0]).length)
        u = (end - start).normalized()
        v = Vec2(-u.y, u.x)
        points = np.array([(vertex.dot(u), vertex.dot(v)) for vertex in vertices])
        middle, half = (points.max(0) + points.min(0)) / 2, np.ptp(points, axis=0) / 2
        at = (*(u * float(middle[0]) + v * float(middle[1])), 0.0)
        # Deeper than it is wide, so that the shortest way out of an overlap lies in the plane.
        scale = (*half.tolist(), 1.5 * math.hypot(*half))
        unit = (points - middle) / np.maximum(half, 1e-30)
        if len(vertices) == 4 and np.abs(unit).min() > 1 - 1e-6:
            return self._box(at, _along(start, end), scale)
        corners = np.array([(x, y, z) for x, y in unit for z in (-1, 1)])
        return self._hull(at, _along(start, end), corners, scale)

    def _wall(self, edges: list[tuple[Vec2, Vec2]]) -> Iterator[Collider]:
        """A strip of triangles for each side, which faces left."""
        for side in (edges, [(end, start) for start, end in reversed(edges)]):
            for run in _between_hollows(side):
                points = [run[0][0], *(end for _, end in run)]
                corners = np.array([(x, y, z) for x, y in points for z in (-1.0, 1.0)])
                starts = 2 * np.arange(len(run))[:, None, None]
                triangles = (starts + np.array([(0, 3, 2), (0, 1, 3)])).reshape(-1, 3)
                yield self._sheet(ZERO, IDENTITY, corners, triangles)

    def _sphere(self, at: Sequence[float], radius: float) -> Collider:
        native = physx.PhysxCollisionShapeSphere(*_sizes(radius), self.material)
        return self._replace(skin=0.0)._placed(native, at, IDENTITY, 0.0)

    def _capsule(self, at: Sequence[float], turn: Any, radius: float, half: float) -> Collider:
        native = physx.PhysxCollisionShapeCapsule(*_sizes(radius, half), self.material)
        return self._placed(native, at, turn, half)

    def _box(self, at: Sequence[float], turn: Any, half: Sequence[float]) -> Collider:
        native = physx.PhysxCollisionShapeBox(singles(_sizes(*half)), self.material)
        return self._placed(native, at, turn, math.hypot(*half))

    def _hull(self, at: Sequence[float], turn: Any, unit: Floats, scale: Any) -> Collider:
        """PhysX finds a hull with fixed tolerances, so it gets one of unit size, to stretch."""
        native = physx.PhysxCollisionShapeConvexMesh(unit, singles(_sizes(*scale)), self.material)
        return self._placed(native, at, turn, math.hypot(*scale))

    def _fitted_hull(self, at: Any, turn: Quaternion, vertices: Floats) -> Collider:
        middle = (vertices.max(0) + vertices.min(0)) / 2
        size = float(np.abs(vertices - middle).max())
        at = at + type(at)(*middle.tolist()).rotated(turn)
        return self._hull(at, turn, (vertices - middle) / size, (size, size, size))

    def _sheet(self, at: Any, turn: Any, vertices: Floats, triangles: Any) -> Collider:
        """Solid from one side."""
        (size,) = _sizes(float(np.abs(vertices).max()))
        native = physx.PhysxCollisionShapeTriangleMesh(
            vertices.astype(np.float32),
            triangles.astype(np.uint32),
            singles((1, 1, 1)),
            self.material,
        )
        return self._placed(native, at, turn, size)

    def _placed(self, native: Any, at: Sequence[float], turn: Any, reach: float) -> Collider:
        check("an offset", at)
        native.local_pose = to_pose(at, turn)
        native.contact_offset = self.skin + MARGIN
        native.rest_offset = self.skin
        return Collider(native, self.skin, math.hypot(*at) + reach)


def _along(start: Vec2, end: Vec2) -> Quaternion:
    return Quaternion.from_axis_angle(Z, math.atan2(end.y - start.y, end.x - start.x))


def _between_hollows(edges: list[tuple[Vec2, Vec2]]) -> list[list[tuple[Vec2, Vec2]]]:
    """Cut a path where it turns sharply left.

    In one mesh, PhysX lets a pointed polygon that slides down one edge cut into the next. Nothing
    can reach a cut that lies in a hollow, so nothing snags on it.
    """

    def is_hollow(before: tuple[Vec2, Vec2], after: tuple[Vec2, Vec2]) -> bool:
        u, v = before[1] - before[0], after[1] - after[0]
        return math.atan2(u.cross(v), u.dot(v)) > _SHARP_TURN

    runs = [[edges[0]]]
    for before, after in pairwise(edges):
        if is_hollow(before, after):
            runs.append([])
        runs[-1].append(after)
    if len(runs) > 1 and edges[-1][1] == edges[0][0] and not is_hollow(edges[-1], edges[0]):
        runs[0] = runs.pop() + runs[0]
    return runs
