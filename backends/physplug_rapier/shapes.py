"""Each shape as Rapier's colliders."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from physplug.plugin import (
    Boundary,
    BoxPiece,
    CapsulePiece,
    Convex,
    CylinderPiece,
    HullPiece,
    InvalidValueError,
    Path,
    PlanePiece,
    ShapeSpec,
    SpherePiece,
    Vec3,
    WorldSpec,
)
from physplug_rapier.engine import LARGEST, check, isometry, rapier

_FORM, _RULE, _HOOKS = rapier.SharedShape, rapier.CoefficientCombineRule, rapier.ActiveHooks
_RULES = {
    "geometric_mean": _RULE.GEOMETRIC_MEAN,
    "average": _RULE.AVERAGE,
    "minimum": _RULE.MIN,
    "maximum": _RULE.MAX,
    "product": _RULE.MULTIPLY,
}
_FRIENDS = 1 << 16
"""A layer above the 16 of a filter, which brings shapes of a positive group before the hook."""
_SMALLEST, _HAIR = 1e-7, 1e-5


class Form(NamedTuple):
    shape: Any
    place: Any = isometry((0, 0, 0))
    skin: float = 0.0


def _surface(vertices: Any, triangles: Any, two_sided: bool = True) -> Any:
    kinds = rapier.TriMeshFlags
    flags = kinds.FIX_INTERNAL_EDGES_TWO_SIDED if two_sided else kinds.FIX_INTERNAL_EDGES
    return _FORM.trimesh(np.asarray(vertices, np.float32), np.asarray(triangles, np.uint32), flags)


def _solid(piece: Any) -> Any:
    check("a position", piece.position)
    match piece:
        case PlanePiece():
            return _FORM.halfspace((0, 1, 0))
        case BoxPiece():
            check("a size", piece.half_size, least=_SMALLEST)
            return _FORM.cuboid(*piece.half_size)
        case SpherePiece():
            check("a size", [piece.radius], least=_SMALLEST)
            return _FORM.ball(piece.radius)
        case CapsulePiece() | CylinderPiece():
            check("a size", [piece.radius, piece.half_length], least=_SMALLEST)
            make = _FORM.capsule_y if isinstance(piece, CapsulePiece) else _FORM.cylinder
            return make(piece.half_length, piece.radius)
    form = piece.form
    check("a size", [abs(form.vertices).max()])
    if isinstance(piece, HullPiece):
        return _FORM.convex_hull(form.vertices.astype(np.float32))
    return _surface(form.vertices, form.triangles)


def _feet(piece: Any) -> Iterator[Any]:
    """Rapier rests a hull on four neighbouring corners of a face, and so it rocks on a face that
    has more. Each large one gets a pyramid inside the hull, on four corners that lie far apart."""
    if isinstance(piece, HullPiece):
        vertices = piece.form.vertices
        size = np.ptp(vertices, axis=0).max()
        for face in (face for face in piece.form.faces if len(face) > 4):
            base = vertices[[face[round(i * len(face) / 4)] for i in range(4)]]
            if np.linalg.norm(np.cross(base[2] - base[0], base[3] - base[1])) > size**2 / 50:
                yield _FORM.convex_hull(np.array([*base, vertices.mean(axis=0)], np.float32))


def _prism(points: list[Vec3], radius: float) -> tuple[Any, Any]:
    """So deep that the shortest way out of it is in the plane."""
    middle = sum(points[1:], points[0]) / len(points)
    reaches = [(point - middle).length for point in points]
    depth = 1.25 * max(reaches)
    skew = (points[0] + points[2] - middle * 2).length + max(reaches) - min(reaches)
    if len(points) == 4 and skew < 1e-9 * depth:
        along, across = points[1] - points[0], points[2] - points[1]
        half = math.atan2(along.y, along.x) / 2
        size = along.length / 2, across.length / 2, depth
        form = _FORM.round_cuboid(*size, radius) if radius else _FORM.cuboid(*size)
        return form, isometry(middle, (0, 0, math.sin(half), math.cos(half)))
    corners = np.array(
        [p - middle + (0, 0, z) for z in (-depth, depth) for p in points], np.float32
    )
    form = _FORM.round_convex_hull(corners, radius) if radius else _FORM.convex_hull(corners)
    return form, isometry(middle)


def _flat(piece: Convex | Path, solid_wall: bool) -> list[Form]:
    points, radius = [Vec3(*vertex, 0.0) for vertex in piece.vertices], piece.radius
    check("a position", [part for point in points for part in point])
    check("a size", [radius + np.ptp(piece.vertices, axis=0).max()], least=_SMALLEST)
    if len(points) == 1:
        return [Form(_FORM.ball(radius), isometry(points[0]))]
    if isinstance(piece, Convex) and len(points) > 2:
        return [Form(*_prism(points, radius))]
    ring = [*range(len(points)), *[0] * (isinstance(piece, Path) and piece.closed)]
    if not solid_wall or (radius and len(points) == 2):
        edges = ((tuple(points[a]), tuple(points[b])) for a, b in pairwise(ring))
        return [Form(_FORM.capsule(*edge, radius)) for edge in edges]
    if len(points) == 2:
        # A mesh would not see a disc whose centre is right on it.
        along = points[1] - points[0]
        out = Vec3(-along.y, along.x, 0.0).normalized() * _HAIR
        return [
            Form(*_prism([points[0] - out, points[1] - out, points[1] + out, points[0] + out], 0))
        ]
    # Only a mesh keeps things from snagging on its inner edges.
    corners = [(x, y, z) for x, y, _ in points for z in (-1, 1)]
    quads = ((2 * a, 2 * b, 2 * b + 1, 2 * a + 1) for a, b in pairwise(ring))
    triangles = [each for quad in quads for each in (quad[:3], (*quad[2:], quad[0]))]
    return [Form(_surface(corners, triangles, not isinstance(piece, Boundary)), skin=radius)]


def forms_of(spec: ShapeSpec[Any], planar: bool, moves: bool) -> list[Form]:
    try:
        if planar:
            return [form for p in spec.pieces for form in _flat(p, not (moves or spec.sensor))]
        return [
            Form(shape, isometry(piece.position, piece.rotation))
            for piece in spec.pieces
            for shape in (_solid(piece), *(_feet(piece) if moves else ()))
        ]
    except InvalidValueError:
        raise
    except (rapier.RapierError, ValueError) as error:
        raise InvalidValueError(f"rapier cannot take this shape: {error}") from None


def is_bare(spec: ShapeSpec[Any]) -> bool:
    """Whether it is made of edges without a radius."""
    piece = spec.pieces[0] if spec.pieces else None
    edges = isinstance(piece, Path) or (isinstance(piece, Convex) and len(piece.vertices) == 2)
    return edges and not spec.pieces[0].radius


@dataclass(eq=False)
class Shape:
    id: int
    body: int
    spec: ShapeSpec[Any]
    forms: list[Form]
    moves: bool
    """Whether its body is dynamic."""
    bare: bool
    watched: bool = False
    handles: list[Any] = field(default_factory=list)

    def insert(self, world: Any, body: Any, settings: WorldSpec[Any], events: Any) -> None:
        spec, its = self.spec, self.spec.filter
        extra = _FRIENDS * (its.group > 0)
        layers = (rapier.Group(bits | extra) for bits in (its.category, its.mask))
        common = {
            "density": 0.0,
            "friction": min(spec.friction, LARGEST),
            "restitution": min(spec.restitution, LARGEST),
            "friction_combine_rule": _RULES[settings.friction_mixing],
            "restitution_combine_rule": _RULES[settings.restitution_mixing],
            "sensor": spec.sensor,
            "collision_groups": rapier.InteractionGroups(*layers),
            "active_hooks": self.hooks(),
            "active_events": events,
        }
        self.handles = []
        for form, place, skin in self.forms:
            skin += 0.0 if spec.sensor or form.as_ball() else settings.skin
            builder = rapier.Collider.new(form, **common).position(place).contact_skin(skin)
            self.handles.append(world.add_collider(builder, body))

    def hooks(self) -> Any:
        """A hook runs in Python, so only the shapes that need one have it."""
        hooks = _HOOKS.NONE
        if self.spec.filter.group or (self.bare and self.moves):
            hooks |= _HOOKS.FILTER_CONTACT_PAIRS
        if self.spec.restitution or self.watched:
            hooks |= _HOOKS.MODIFY_SOLVER_CONTACTS
        return hooks
