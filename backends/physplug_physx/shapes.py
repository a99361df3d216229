"""A shape's pieces as PhysX's colliders. A 2D piece becomes a solid that straddles the plane."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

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
    Vec3,
)
from physplug_physx import pointers
from physplug_physx.engine import IDENTITY, X_TO_Y, ZERO, Z, check, physx, shim, singles

_SMALLEST = 1e-6
_BARE_RADIUS = 1e-3
_SHARP_TURN = math.radians(15)
_WIDEST_MESH = 100.0
"""PhysX complains of a triangle with a side of 500 m, so a wider mesh is shrunk and scaled."""
_SIDES = 64
_RING = [(math.cos(i * math.tau / _SIDES), math.sin(i * math.tau / _SIDES)) for i in range(_SIDES)]
_PRISM = tuple((x, y, z) for x, z in _RING for y in (-1.0, 1.0))

Sort = Literal["sphere", "plane", "capsule", "box", "cylinder", "hull", "mesh"]


class Collider(NamedTuple):
    sort: Sort
    position: Sequence[float]
    rotation: Sequence[float]
    size: Sequence[float]
    """A radius and a half length, three half sizes, or the scale of its form."""
    half: Sequence[float]
    """Of a box about its origin that holds it."""
    skin: float
    form: shim.Form | None

    @property
    def reach(self) -> float:
        """How fast its surface can come nearer to anything, for each rad/s of its body."""
        return math.hypot(*self.position) + (self.sort != "sphere") * math.hypot(*self.half)


_forms: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


def is_bare_edge(spec: ShapeSpec[Any]) -> bool:
    piece = spec.pieces[0] if spec.pieces else None
    edge = isinstance(piece, Path) or (isinstance(piece, Convex) and len(piece.vertices) == 2)
    return edge and not getattr(piece, "radius", 0)


def colliders_of(pieces: Sequence[Any], dynamic: bool, skin: float) -> list[Collider]:
    """Raises `InvalidValueError` for what PhysX cannot take."""
    maker = _Maker(skin)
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


def _cooked(shape: Any, faces: Sequence[Sequence[float]] = ()) -> shim.Form:
    holder = physx.PhysxRigidStaticComponent()
    holder.attach(shape)
    return shim.form_of(holder, pointers.behind(holder), faces)


def _cooked_hull(unit: Any, faces: Sequence[Sequence[float]] = ()) -> shim.Form:
    """PhysX finds a hull with fixed tolerances, so it gets one of unit size, to stretch."""
    material = physx.get_default_material()
    hull = physx.PhysxCollisionShapeConvexMesh(singles(unit), singles((1, 1, 1)), material)
    return _cooked(hull, faces)


@lru_cache(maxsize=256)
def _shared_prism(corners: tuple[tuple[float, ...], ...]) -> shim.Form:
    return _cooked_hull(corners)


def _cooked_sheet(vertices: Floats, triangles: Any) -> tuple[shim.Form, float]:
    """Solid from one side. Also returns the scale to use it at."""
    check("a size", (float(np.abs(vertices).max()),))
    scale = max(1.0, float(np.ptp(vertices, axis=0).max()) / _WIDEST_MESH)
    mesh = physx.PhysxCollisionShapeTriangleMesh(
        (vertices / scale).astype(np.float32),
        triangles.astype(np.uint32),
        singles((1, 1, 1)),
        physx.get_default_material(),
    )
    return _cooked(mesh), scale


def _sizes(*sizes: float) -> tuple[float, ...]:
    check("a size", sizes)
    return tuple(max(size, _SMALLEST) for size in sizes)


class _Maker(NamedTuple):
    skin: float

    def solid(self, piece: Any) -> Iterator[Collider]:
        at, turn = piece.position, piece.rotation
        match piece:
            case SpherePiece():
                yield self._sphere(at, piece.radius)
            case CapsulePiece():
                yield self._capsule(at, turn * X_TO_Y, piece.radius, piece.half_length)
            case CylinderPiece(radius=radius, half_length=half):
                size = _sizes(radius, half, radius)
                yield self._placed("cylinder", at, turn, size, size, _shared_prism(_PRISM))
            case BoxPiece():
                yield self._box(at, turn, piece.half_size)
            case PlanePiece():
                yield self._placed("plane", at, turn * X_TO_Y, ZERO, ZERO)
            case HullPiece():
                yield self._hull(at, turn, piece.form)
            case MeshPiece(form=form):
                if form not in _forms:
                    sides = form.triangles, form.triangles[:, ::-1]
                    _forms[form] = [_cooked_sheet(form.vertices, side) for side in sides]
                for side in _forms[form]:
                    yield self._sheet(at, turn, form.vertices, *side)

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
        corners = tuple((x, y, z) for x, y in unit.round(9).tolist() for z in (-1.0, 1.0))
        size = _sizes(*scale)
        return self._placed("hull", at, _along(start, end), size, size, _shared_prism(corners))

    def _wall(self, edges: list[tuple[Vec2, Vec2]]) -> Iterator[Collider]:
        """A strip of triangles for each side, which faces left."""
        for side in (edges, [(end, start) for start, end in reversed(edges)]):
            for run in _between_hollows(side):
                points = [run[0][0], *(end for _, end in run)]
                corners = np.array([(x, y, z) for x, y in points for z in (-1.0, 1.0)])
                starts = 2 * np.arange(len(run))[:, None, None]
                triangles = (starts + np.array([(0, 3, 2), (0, 1, 3)])).reshape(-1, 3)
                yield self._sheet(ZERO, IDENTITY, corners, *_cooked_sheet(corners, triangles))

    def _sphere(self, at: Sequence[float], radius: float) -> Collider:
        size = _sizes(radius, radius, radius)
        return self._replace(skin=0.0)._placed("sphere", at, IDENTITY, size, size)

    def _capsule(self, at: Sequence[float], turn: Any, radius: float, half: float) -> Collider:
        radius, half = _sizes(radius, half)
        return self._placed("capsule", at, turn, (radius, half, 0), (half + radius, radius, radius))

    def _box(self, at: Sequence[float], turn: Any, half: Sequence[float]) -> Collider:
        return self._placed("box", at, turn, _sizes(*half), _sizes(*half))

    def _hull(self, at: Any, turn: Quaternion, form: Any) -> Collider:
        if form not in _forms:
            vertices = form.vertices
            middle, half = (vertices.max(0) + vertices.min(0)) / 2, np.ptp(vertices, axis=0) / 2
            unit = (vertices - middle) / half.max()
            faces = np.column_stack([form.normals, (unit @ form.normals.T).max(axis=0)])
            cooked = _cooked_hull(unit, faces.tolist())
            _forms[form] = cooked, Vec3(*middle.tolist()), half.tolist()
        cooked, middle, half = _forms[form]
        size = _sizes(max(half)) * 3
        return self._placed("hull", at + middle.rotated(turn), turn, size, half, cooked)

    def _sheet(
        self, at: Any, turn: Any, vertices: Floats, form: shim.Form, scale: float
    ) -> Collider:
        half = np.abs(vertices).max(axis=0).tolist()
        return self._placed("mesh", at, turn, (scale, scale, scale), half, form)

    def _placed(
        self,
        sort: Sort,
        at: Sequence[float],
        turn: Any,
        size: Sequence[float],
        half: Sequence[float],
        form: shim.Form | None = None,
    ) -> Collider:
        check("an offset", at)
        return Collider(sort, at, turn, size, half, self.skin, form)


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
