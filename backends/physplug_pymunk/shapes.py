"""Shapes: each is one or more of Chipmunk's, called parts here."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pymunk

from physplug.plugin import Boundary, Convex, Filter, Path, Piece, ShapeSpec, WorldSpec
from physplug_pymunk.bodies import Body, BodyTable, Pair, cross, grown
from physplug_pymunk.chains import Edge
from physplug_pymunk.records import Pointer, ffi, lib

Box = tuple[float, float, float, float]

ID_SHIFT = 32
"""A part's hash id holds its shape's id + 1 above this bit, so 0 there is a user's own part."""
SCREENED = 0x70687973
"""The collision type of the parts whose contacts go through a callback."""
NEARLY_ZERO = 1e-100
"""At a friction of exactly 0, Chipmunk goes on applying a contact's last friction impulse."""
UNMIXED = 2.0**-400
"""A pair's friction or restitution until `mix_surfaces` has seen it."""
_FOR_A_PRODUCT = {"geometric_mean": math.sqrt, "product": float}
"""What a shape's friction becomes, for the rules that Chipmunk's multiplying can give."""
_THINNEST = 2e-3
_SLIVER = 1e-4
_NUDGE, _GOLDEN = 1e-9, 0.6180339887498949
"""Chipmunk finds no normal between shapes with the very same centre, so no two have one."""
_ANY = (0, 0xFFFFFFFF, 0xFFFFFFFF)
_RAY_MARGIN = 1e-4


class Part(NamedTuple):
    native: pymunk.Shape
    pointer: Pointer
    core: Pair
    core_radius: float
    """A disc around `core` that lies inside the part."""
    edge: Edge | None = None
    """For an edge that has a neighbour."""

    @property
    def polygon(self) -> bool:
        return isinstance(self.native, pymunk.Poly)


class Shape:
    __slots__ = ("body", "hooked", "id", "parts", "spec")

    def __init__(self, index: int, body: Body, spec: ShapeSpec) -> None:
        self.id, self.body, self.spec = index, body, spec
        self.parts: list[Part] = []
        """Empty while the body is disabled."""
        self.hooked = False

    @property
    def screened(self) -> bool:
        return self.hooked or self.spec.sensor or _group_matters(self.spec.filter)


class ShapeTable:
    """All shapes by id, and the ways to find them by place."""

    def __init__(self, space: pymunk.Space, bodies: BodyTable, world: WorldSpec) -> None:
        self._space, self._bodies, self._skin = space, bodies, world.skin
        self._factor = _FOR_A_PRODUCT.get(world.friction_mixing)
        self.mixes_friction = self._factor is None
        self.all: dict[int, Shape] = {}
        self.parts: dict[Pointer, tuple[Shape, Part]] = {}
        self.frictions, self.restitutions = np.zeros((2, 8))
        self.watched = np.zeros(8, np.bool_)
        """All three by id + 1."""
        self.bouncy: set[int] = set()
        self._unfindable: set[int] = set()
        """Chipmunk's queries pass over a shape with an empty category or mask."""
        self.obstacle_revision = 0

    def enter(self, shape: Shape) -> None:
        if shape.id + 1 >= len(self.watched):
            size = 2 * shape.id + 8
            self.frictions = grown(self.frictions, size)
            self.restitutions = grown(self.restitutions, size)
            self.watched = grown(self.watched, size)
        self.all[shape.id] = shape
        shape.body.shapes[shape.id] = None

    def drop(self, shape: Shape) -> None:
        del self.all[shape.id], shape.body.shapes[shape.id]
        self.watched[shape.id + 1] = False

    def build(self, shape: Shape) -> None:
        spec, body, space = shape.spec, shape.body, self._space
        if not body.spec.enabled:
            return
        for piece in spec.pieces:
            bare = not piece.radius and (isinstance(piece, Path) or len(piece.vertices) == 2)
            for part in _parts(body, piece, self._skin, _NUDGE * (shape.id * _GOLDEN % 1)):
                lib.cpShapeSetFilter(part.pointer, _chipmunk_filter(spec, bare))
                lib.cpShapeSetSensor(part.pointer, spec.sensor)
                count = lib.cpSpaceGetShapeIDCounter(space._space) % (1 << ID_SHIFT)
                lib.cpSpaceSetShapeIDCounter(space._space, (shape.id + 1) << ID_SHIFT | count)
                space._add_shape(part.native)
                lib.cpSpaceSetShapeIDCounter(space._space, count + 1)
                shape.parts.append(part)
                self.parts[part.pointer] = shape, part
        if not (spec.filter.category and spec.filter.mask):
            self._unfindable.add(shape.id)
        self.dress(shape)
        self._changed(body)

    def dress(self, shape: Shape) -> None:
        """Set what can change without new parts."""
        unmixed = math.sqrt(UNMIXED)
        friction = self._factor(shape.spec.friction or NEARLY_ZERO) if self._factor else unmixed
        for part in shape.parts:
            lib.cpShapeSetFriction(part.pointer, friction)
            lib.cpShapeSetElasticity(part.pointer, unmixed)
            lib.cpShapeSetCollisionType(
                part.pointer, SCREENED if shape.screened or part.edge else 0
            )
        self.frictions[shape.id + 1] = shape.spec.friction
        self.restitutions[shape.id + 1] = shape.spec.restitution
        (self.bouncy.add if shape.spec.restitution else self.bouncy.discard)(shape.id)

    def dismantle(self, shape: Shape) -> None:
        for part in shape.parts:
            self._space._remove_shape(part.native)
            part.native.body = None
            del self.parts[part.pointer]
        # pymunk keeps removed shapes until its own `step`, which the driver does not call.
        self._space._removed_shapes.clear()
        shape.parts = []
        self.bouncy.discard(shape.id)
        self._unfindable.discard(shape.id)
        self._changed(shape.body)

    def _changed(self, body: Body) -> None:
        self._bodies.note_change(body.id)
        self.obstacle_revision += not body.dynamic

    def on(self, body: Body) -> list[Shape]:
        return [self.all[index] for index in body.shapes]

    def owner(self, part: Pointer) -> Shape | None:
        return self.parts[part][0] if part in self.parts else None

    def parts_in(self, box: Box) -> list[Pointer]:
        found: list[Pointer] = []
        collect, handle = lib.ext_cpSpaceShapeIteratorFunc, ffi.new_handle(found)
        lib.cpSpaceBBQuery(self._space._space, box, _ANY, collect, handle)
        return found

    def near(self, shape: Shape, margin: float) -> Iterator[Shape]:
        """The shapes of other bodies whose boxes come within `margin`. They may repeat."""
        for part in shape.parts:
            box = lib.cpShapeGetBB(part.pointer)
            reach = (box.l - margin, box.b - margin, box.r + margin, box.t + margin)
            for other in map(self.owner, self.parts_in(reach)):
                if other and other.body is not shape.body:
                    yield other

    def ids_in(self, box: Box) -> list[int]:
        return self._ids(self.parts_in(box))

    def ids_along(self, start: Pair, end: Pair) -> list[int]:
        hits = self._space.segment_query(start, end, _RAY_MARGIN, pymunk.ShapeFilter())
        return self._ids([hit.shape._shape for hit in hits])

    def _ids(self, parts: list[Pointer]) -> list[int]:
        return [*(shape.id for shape in map(self.owner, parts) if shape), *self._unfindable]


def _group_matters(rule: Filter) -> bool:
    """Two shapes whose masks take everything collide anyway."""
    return rule.group > 0 and not (rule.category and rule.mask == 0xFFFF)


def _chipmunk_filter(spec: ShapeSpec, bare_edge: bool) -> tuple[int, int, int]:
    """Chipmunk's groups only repel, so a positive group passes here and a callback decides.

    Edges with no radius are in the upper 16 categories, which they leave out of their own masks.
    """
    category, mask, group = spec.filter.category, spec.filter.mask, spec.filter.group
    if _group_matters(spec.filter):
        category = mask = 0xFFFF
    repelling = max(-group, 0)
    if bare_edge and not spec.sensor:
        return repelling, category << 16, mask
    return repelling, category, mask | mask << 16


def _parts(owner: Body, piece: Piece, skin: float, nudge: float) -> Iterator[Part]:
    body = owner.native
    vertices, radius = [(x, y) for x, y in piece.vertices], piece.radius + skin
    native: pymunk.Shape
    if isinstance(piece, Path):
        count = len(vertices)
        for i in range(count if piece.closed else count - 1):
            start, end = vertices[i], vertices[(i + 1) % count]
            before = vertices[i - 1] if piece.closed or i else start
            after = vertices[(i + 2) % count] if piece.closed or i + 2 < count else end
            native = pymunk.Segment(body, start, end, radius)
            points = [complex(*point) for point in (before, start, end, after)]
            edge = Edge(owner, points, radius, isinstance(piece, Boundary)) if count > 2 else None
            yield Part(native, native._shape, start, max(radius, _THINNEST), edge)
        return
    if len(vertices) > 1:
        vertices = [(x + nudge, y) for x, y in vertices]
    if len(vertices) == 1:
        native = pymunk.Circle(body, piece.radius, vertices[0])
    elif len(vertices) == 2 and piece.radius:
        # Two segments meet at one point unless exactly parallel, so such a capsule rocks for ever.
        native = pymunk.Poly(
            body, _sliver(vertices[0], vertices[1], _SLIVER * radius), None, (1 - _SLIVER) * radius
        )
    elif len(vertices) == 2:
        native = pymunk.Segment(body, vertices[0], vertices[1], radius)
    else:
        native = pymunk.Poly(body, vertices, radius=radius)
    yield Part(native, native._shape, *_core(piece, skin))


def _sliver(start: Pair, end: Pair, margin: float) -> list[Pair]:
    a, b = complex(*start), complex(*end)
    along = (b - a) * (margin / (abs(b - a) or 1.0))
    corners = (
        a - along * (1 + 1j),
        b + along * (1 - 1j),
        b + along * (1 + 1j),
        a - along * (1 - 1j),
    )
    return [(corner.real, corner.imag) for corner in corners]


@lru_cache(maxsize=256)
def _core(piece: Convex, skin: float) -> tuple[Pair, float]:
    points = [complex(*vertex) for vertex in piece.vertices]
    middle = sum(points) / len(points)
    if len(points) == 1:
        return (middle.real, middle.imag), piece.radius
    edges = zip(points, points[1:] + points[:1], strict=True)
    depth = min(abs(cross(b - a, middle - a)) / (abs(b - a) or 1.0) for a, b in edges)
    return (middle.real, middle.imag), max(depth + piece.radius + skin, _THINNEST)
