"""Each shape as MuJoCo's geoms."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from itertools import count, product
from typing import Any

import numpy as np

from physplug.plugin import (
    BoxPiece,
    CapsulePiece,
    Convex,
    CylinderPiece,
    HullPiece,
    MeshPiece,
    PlanePiece,
    Quaternion,
    SpherePiece,
    Vec3,
)
from physplug_mujoco.contents import Contents, Shape
from physplug_mujoco.engine import check, mj, wxyz
from physplug_mujoco.filters import words_of
from physplug_mujoco.settings import ShapeHints

MARGIN = 2.5e-4
"""Keeps a resting contact from coming and going, in m."""

_GEOM = mj.mjtGeom
_Z_TO_Y = Quaternion.from_axis_angle((1, 0, 0), -math.pi / 2)
_SMALLEST, _FACET = 1e-7, 1e-4


def check_pieces(pieces: tuple[Any, ...]) -> None:
    for piece in pieces:
        match piece:
            case Convex(vertices=vertices, radius=radius):
                check("a position", [part for vertex in vertices for part in vertex])
                check("a size", [radius + np.ptp(vertices, axis=0).max()], _SMALLEST)
                continue
            case BoxPiece():
                check("a size", piece.half_size, _SMALLEST)
            case HullPiece():
                check("a size", np.ptp(piece.form.vertices, axis=0), _SMALLEST)
            case SpherePiece() | CapsulePiece() | CylinderPiece():
                check("a size", [piece.radius, getattr(piece, "half_length", 1.0)], _SMALLEST)
        check("a position", piece.position)


class Geoms:
    """Adds shapes to a model that is being written."""

    def __init__(self, model: Any, contents: Contents) -> None:
        self._model, self._contents = model, contents
        self._meshes: dict[object, str] = {}
        self._numbers = count()
        self._words = words_of(+contents.filters)
        self._sides: dict[str, list[tuple[str, Shape]]] = defaultdict(list)
        """The geoms that are on each side of a <pair>."""

    def add(self, body: Any, origin: Vec3, shape: Shape) -> Iterator[tuple[Any, float]]:
        """Each geom, and by how much it is taken to be rounded."""
        spec, world = shape.spec, self._contents.world
        own, wanted = (0, 0) if spec.sensor else self._words[spec.filter]
        dynamic = self._contents.bodies[shape.body].kind == "dynamic"
        # The geometric mean of two squares is the product.
        friction = min(spec.friction, 1e6) ** (2 if world.friction_mixing == "product" else 1)
        common: dict[str, Any] = {"contype": own * dynamic, "conaffinity": wanted, "mass": 0.0}
        if self._contents.stock:
            common |= {"friction": (friction, 0.005, 0.0001)} | shape.hints.geom
        else:
            slick = not friction and world.friction_mixing != "maximum"
            common |= {"friction": (friction, 0, 0), "condim": 1 if slick else 3}
            common |= {"priority": int(slick), "margin": MARGIN}
        for piece in spec.pieces:
            for form in self._forms(piece, shape.hints):
                geom = body.add_geom(**common, **form | {"pos": Vec3(*form["pos"]) - origin})
                skin = 0.0 if geom.type == _GEOM.mjGEOM_SPHERE else world.skin
                geom.margin += skin
                for side in shape.hints.pairs:
                    geom.name = geom.name or f"geom {next(self._numbers)}"
                    self._sides[side].append((geom.name, shape))
                yield geom, skin

    def add_pairs(self, excluded: Container[tuple[int, int]]) -> None:
        """MuJoCo puts no filter on a pair, so they are applied here."""
        for side, firsts in self._sides.items():
            seconds = self._sides.get(f"{side[:-1]}b", ()) if side.endswith("a") else ()
            for (name, one), (its_name, other) in product(firsts, seconds):
                bodies = min(one.body, other.body), max(one.body, other.body)
                meet = one.spec.filter.collides_with(other.spec.filter) and one.body != other.body
                if meet and bodies not in excluded and not (one.spec.sensor or other.spec.sensor):
                    settings = one.hints.pairs[side]
                    self._model.add_pair(geomname1=name, geomname2=its_name, **settings)

    def _forms(self, piece: Any, hints: ShapeHints) -> Iterable[dict[str, Any]]:
        forms: Iterable[dict[str, Any]]
        match piece:
            case Convex():
                return self._flat(piece)
            case MeshPiece() if hints.height_field:
                forms = [self._height_field(piece, *hints.height_field)]
            case BoxPiece() if hints.height_field:
                return []  # its base, which is a part of MuJoCo's
            case MeshPiece():
                forms = self._facets(piece)
            case HullPiece() if hints.ellipsoid:
                forms = [{"type": _GEOM.mjGEOM_ELLIPSOID, "size": piece.form.vertices.max(axis=0)}]
            case _:
                return [self._solid(piece)]
        return (form | {"pos": piece.position, "quat": wxyz(piece.rotation)} for form in forms)

    def _height_field(self, piece: MeshPiece, *hint: float) -> dict[str, Any]:
        vertices, (rows, columns, depth) = piece.form.vertices, hint
        heights, (x, y, top) = np.zeros((int(rows), int(columns))), abs(vertices).max(axis=0)
        cells = np.rint((vertices[:, 1::-1] / (y, x) + 1) / 2 * (rows - 1, columns - 1))
        np.maximum.at(heights, tuple(cells.T.astype(np.intp)), vertices[:, 2])
        field = self._model.add_hfield(name=f"field {next(self._numbers)}")
        (field.nrow, field.ncol), field.userdata = heights.shape, heights.ravel().tolist()
        field.size = x, y, top or 1.0, depth
        return {"type": _GEOM.mjGEOM_HFIELD, "hfieldname": field.name}

    def _facets(self, piece: MeshPiece) -> Iterator[dict[str, Any]]:
        """A thin prism behind each triangle."""
        corners = piece.form.corners
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        normals *= _FACET / np.linalg.norm(normals, axis=1, keepdims=True)
        for i, prism in enumerate(np.concatenate([corners, corners - normals[:, None]], axis=1)):
            yield self._hull((piece.form, i), prism)

    def _solid(self, piece: Any) -> dict[str, Any]:
        turn = piece.rotation
        match piece:
            case SpherePiece():
                form = {"type": _GEOM.mjGEOM_SPHERE, "size": (piece.radius, 0, 0)}
            case BoxPiece():
                form = {"type": _GEOM.mjGEOM_BOX, "size": piece.half_size}
            case PlanePiece():
                turn, form = turn * _Z_TO_Y, {"type": _GEOM.mjGEOM_PLANE, "size": (0, 0, 1)}
            case CapsulePiece() | CylinderPiece():
                round_ends = isinstance(piece, CapsulePiece)
                kind = _GEOM.mjGEOM_CAPSULE if round_ends else _GEOM.mjGEOM_CYLINDER
                size = piece.radius, piece.half_length, 0
                turn, form = turn * _Z_TO_Y, {"type": kind, "size": size}
            case _:
                form = self._hull(piece.form, piece.form.vertices)
        return form | {"pos": piece.position, "quat": wxyz(turn)}

    def _flat(self, piece: Convex) -> Iterator[dict[str, Any]]:
        points, radius = [Vec3(*vertex, 0.0) for vertex in piece.vertices], piece.radius
        if len(points) == 1:
            yield {"type": _GEOM.mjGEOM_SPHERE, "size": (radius, 0, 0), "pos": points[0]}
            return
        if len(points) > 2:
            yield self._prism(points)
        for i in range(len(points) if len(points) > 2 else 1) if radius else ():
            edge = points[i] - points[i - 1]
            heading = Quaternion.from_axis_angle((0, 0, 1), math.atan2(-edge.x, edge.y))
            yield {
                "type": _GEOM.mjGEOM_CAPSULE,
                "size": (radius, max(edge.length / 2, _SMALLEST), 0),
                "pos": points[i] - edge / 2,
                "quat": wxyz(heading * _Z_TO_Y),
            }

    def _prism(self, points: list[Vec3]) -> dict[str, Any]:
        """So deep that the shortest way out of it is in the plane."""
        middle = sum(points[1:], points[0]) / len(points)
        reaches = [(point - middle).length for point in points]
        depth = 1.25 * max(reaches)
        skew = (points[0] + points[2] - middle * 2).length + max(reaches) - min(reaches)
        if len(points) == 4 and skew < 1e-9 * depth:
            along, across = points[1] - points[0], points[2] - points[1]
            turn = Quaternion.from_axis_angle((0, 0, 1), math.atan2(along.y, along.x))
            size = along.length / 2, across.length / 2, depth
            return {"type": _GEOM.mjGEOM_BOX, "size": size, "pos": middle, "quat": wxyz(turn)}
        corners = tuple(point - middle + (0, 0, z) for z in (-depth, depth) for point in points)
        return self._hull(corners, np.array(corners)) | {"pos": middle}

    def _hull(self, key: object, vertices: Any) -> dict[str, Any]:
        if key not in self._meshes:
            self._meshes[key] = name = f"hull {len(self._meshes)}"
            # The mass is ours, and a volume would be too small for MuJoCo in a thin hull.
            shell = mj.mjtMeshInertia.mjMESH_INERTIA_SHELL
            self._model.add_mesh(name=name, uservert=vertices.ravel(), inertia=shell)
        return {"type": _GEOM.mjGEOM_MESH, "meshname": self._meshes[key]}
