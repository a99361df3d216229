"""Each shape as MuJoCo's geoms."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from physplug.plugin import (
    BoxPiece,
    CapsulePiece,
    Convex,
    CylinderPiece,
    HullPiece,
    PlanePiece,
    Quaternion,
    SpherePiece,
    Vec3,
)
from physplug_mujoco.contents import Contents, Shape
from physplug_mujoco.engine import check, mj, wxyz

MOST_FILTERS = 31
MARGIN = 2.5e-4
"""Keeps a resting contact from coming and going, in m."""

_GEOM = mj.mjtGeom
_Z_TO_Y = Quaternion.from_axis_angle((1, 0, 0), -math.pi / 2)
_SMALLEST = 1e-7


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
        # MuJoCo needs only one of a pair to want the other, so each distinct filter takes a bit.
        bits = {kind: 1 << i for i, kind in enumerate(+contents.filters)}
        self._words = {
            kind: (bit, sum(theirs for other, theirs in bits.items() if kind.collides_with(other)))
            for kind, bit in bits.items()
        }

    def add(self, body: Any, origin: Vec3, shape: Shape) -> Iterator[tuple[Any, float]]:
        """Each geom, and by how much it is taken to be rounded."""
        spec, world = shape.spec, self._contents.world
        own, wanted = (0, 0) if spec.sensor else self._words[spec.filter]
        dynamic = self._contents.bodies[shape.body].kind == "dynamic"
        # The geometric mean of two squares is the product.
        friction = min(spec.friction, 1e6) ** (2 if world.friction_mixing == "product" else 1)
        common: dict[str, Any] = {"contype": own * dynamic, "conaffinity": wanted, "mass": 0.0}
        if self._contents.stock:
            common |= {"friction": (friction, 0.005, 0.0001)} | shape.hints
        else:
            slick = not friction and world.friction_mixing != "maximum"
            common |= {"friction": (friction, 0, 0), "condim": 1 if slick else 3}
            common |= {"priority": int(slick), "margin": MARGIN}
        for piece in spec.pieces:
            for form in self._flat(piece) if self._contents.planar else [self._solid(piece)]:
                geom = body.add_geom(**common, **form | {"pos": Vec3(*form["pos"]) - origin})
                skin = 0.0 if geom.type == _GEOM.mjGEOM_SPHERE else world.skin
                geom.margin += skin
                yield geom, skin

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
