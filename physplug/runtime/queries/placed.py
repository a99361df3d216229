"""The driver's shapes as convex parts, where they are in the world now."""

from collections.abc import Iterable, Sequence
from itertools import compress
from operator import le
from typing import Any, NamedTuple

import numpy as np

from physplug.geometry.box_tree import BoxTree
from physplug.geometry.pieces import Path
from physplug.geometry.solids import MeshPiece
from physplug.geometry.space import Space
from physplug.runtime.state.registry import Registry

_LONG_CHAIN = 16


class Placed(NamedTuple):
    """A shape in one pose."""

    lower: Any
    upper: Any
    is_box: bool
    """Whether it fills its bounds."""
    parts: Sequence[Any] | None
    """None for a mesh or a long chain, whose parts are searched for."""
    boxes: Sequence[tuple[Any, Any]]
    """The bounds of the parts, if there are several."""
    pose: tuple[Any, Any]
    spec: Any
    record: Any
    """Its actor's. A static actor stays put for as long as its record lasts."""


class _Edges(NamedTuple):
    parts: Sequence[Any]
    tree: BoxTree


def bounds_of(space: Space, pieces: Iterable[Any]) -> tuple[Any, Any]:
    corners = [corner for piece in pieces for corner in space.bounds(piece)]
    if len(corners) == 2:
        return corners[0], corners[1]
    axes = list(zip(*corners, strict=True))
    return space.zero._make(map(min, axes)), space.zero._make(map(max, axes))


def boxes_meet(lower: Any, upper: Any, other_lower: Any, other_upper: Any) -> bool:
    return all(map(le, lower, other_upper)) and all(map(le, other_lower, upper))


def _is_large(piece: Any) -> bool:
    return isinstance(piece, MeshPiece) or (
        isinstance(piece, Path) and len(piece.vertices) > _LONG_CHAIN
    )


class Placer:
    def __init__(self, registry: Registry) -> None:
        self._shapes, self._space = registry.shapes, registry.sim.space
        self._placed: dict[int, Placed] = {}
        self._large: dict[int, tuple[Any, Any, list[_Edges | None]]] = {}
        """For a shape with a large piece: the pieces, a box around them, and each chain's edges."""

    def __call__(self, id_: int) -> Placed:
        shapes, known = self._shapes, self._placed.get(id_)
        actor, spec = shapes[id_]._actor, shapes.spec_of(id_)
        record = actor._record
        if known is not None and known.spec is spec:
            if known.record is record and record.spec.kind == "static":
                return known
            if known.pose == actor._pose():
                return known
        space, pose, parts = self._space, actor._pose(), None
        if any(map(_is_large, spec.pieces)):
            pieces = [space.placed(self._kept(id_)[1], *pose)]
        else:
            pieces = [space.placed(piece, *pose) for piece in spec.pieces]
            parts = [part for piece in pieces for part in space.convex_parts(piece)]
        is_box = parts is not None and len(parts) == 1 and space.is_upright_box(parts[0])
        lower, upper = bounds_of(space, pieces) if pieces else (pose[0], pose[0])
        boxes = list(map(space.bounds, parts)) if parts and len(parts) > 1 else ()
        placed = self._placed[id_] = Placed(lower, upper, is_box, parts, boxes, pose, spec, record)
        return placed

    def _kept(self, id_: int) -> tuple[Any, Any, list[_Edges | None]]:
        space, pieces = self._space, self._shapes.spec_of(id_).pieces
        kept = self._large.get(id_)
        if kept is None or kept[0] is not pieces:
            box = space.box_piece(*bounds_of(space, pieces))
            kept = self._large[id_] = pieces, box, [self._edges_of(piece) for piece in pieces]
        return kept

    def _edges_of(self, piece: Any) -> _Edges | None:
        if not isinstance(piece, Path):
            return None
        parts = self._space.convex_parts(piece)
        ends = np.array([part.vertices for part in parts])
        return _Edges(parts, BoxTree(ends.min(1) - piece.radius, ends.max(1) + piece.radius))

    def parts(self, id_: int, lower: Any, upper: Any) -> Sequence[Any]:
        """At least those that meet a box."""
        space, placed = self._space, self(id_)
        if not boxes_meet(lower, upper, placed.lower, placed.upper):
            return ()
        if placed.parts is not None:
            near = (boxes_meet(lower, upper, *box) for box in placed.boxes)
            return list(compress(placed.parts, near)) if placed.boxes else placed.parts
        pose = placed.pose
        found: list[Any] = []
        back = space.to_local(pose, space.zero), space.inverse(pose[1])
        near = space.placed(space.box_piece(lower, upper), *back)
        for piece, edges in zip(placed.spec.pieces, self._kept(id_)[2], strict=True):
            if edges is None:
                found += space.convex_parts(piece, near)
            else:
                found += [edges.parts[row] for row in edges.tree.in_box(*space.bounds(near))]
        return [space.placed(part, *pose) for part in found]

    def all_parts(self, id_: int) -> Sequence[Any]:
        return self.parts(id_, *self(id_)[:2])

    def ray_hit(self, id_: int, start: Any, end: Any) -> tuple[float, Any] | None:
        space, placed = self._space, self(id_)
        if placed.parts is None:
            pose, pieces = placed.pose, []
            start, end = space.to_local(pose, start), space.to_local(pose, end)
            for piece, edges in zip(placed.spec.pieces, self._kept(id_)[2], strict=True):
                if edges is None:
                    pieces.append(piece)
                else:
                    pieces += [edges.parts[row] for row in edges.tree.along(start, end - start)]
        else:
            hair = (1e-9 * (1 + (end - start).length),) * space.dimensions
            lower, upper = bounds_of(space, map(space.point_piece, (start, end)))
            pieces = list(self.parts(id_, lower - hair, upper + hair))
        hits = [hit for piece in pieces if (hit := space.ray_hit(piece, start, end))]
        if not hits or any(space.overlap(piece, space.point_piece(start)) for piece in pieces):
            return None
        fraction, normal = min(hits)
        return fraction, normal.rotated(placed.pose[1]) if placed.parts is None else normal
