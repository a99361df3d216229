"""Rays and overlaps: the engine names candidates, and the model's geometry decides."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from physplug.api.results import RayHit
from physplug.api.world import QueryOptions
from physplug.driver.extensions import RayCasts, SpatialIndex
from physplug.geometry.box_tree import BoxTree
from physplug.geometry.pieces import Convex, Path
from physplug.model import checks
from physplug.model.errors import InvalidValueError
from physplug.model.geometry import Box, Geometry
from physplug.model.materials import ALL_CATEGORIES
from physplug.runtime.handles import known_options
from physplug.runtime.objects.actors import LiveActor
from physplug.runtime.objects.shapes import LiveShape
from physplug.runtime.state.shape_table import ShapeTable
from physplug.runtime.state.simulation import Simulation

_LONG_CHAIN = 16


class _Edges(NamedTuple):
    path: Path
    parts: list[Convex]
    tree: BoxTree


def _edges_of(shape: LiveShape) -> _Edges | None:
    """None unless it is a chain so long that a search beats testing every edge."""
    path, *others = shape._record.spec.pieces or (None,)
    if others or not isinstance(path, Path) or len(path.vertices) <= _LONG_CHAIN:
        return None
    edges: _Edges | None = shape._edges
    if edges is None or edges.path is not path:
        parts = [Convex(edge, path.radius) for edge in path.edges()]
        ends = np.array([part.vertices for part in parts])
        tree = BoxTree(ends.min(axis=1) - path.radius, ends.max(axis=1) + path.radius)
        edges = shape._edges = _Edges(path, parts, tree)
    return edges


class Query:
    def __init__(self, sim: Simulation, shapes: ShapeTable, options: dict[str, Any]) -> None:
        self._sim, self._space, self._shapes = sim, sim.space, shapes
        self._mask, self._sensors = ALL_CATEGORIES, False
        self._ignored: Sequence[LiveActor] = ()
        if options:
            known_options(options, QueryOptions.__optional_keys__, "A query")
            self._mask = checks.integer(options.get("mask", self._mask), "mask", 0, ALL_CATEGORIES)
            self._sensors = bool(options.get("sensors"))
            ignored: Any = options.get("ignore") or ()
            single = isinstance(ignored, LiveActor)
            self._ignored = (ignored,) if single else checks.instances(ignored, LiveActor, "ignore")
        sim.refuse_inside_engine()

    def _wanted(self, shape: LiveShape) -> bool:
        spec, actor = shape._record.spec, shape._actor
        return bool(
            spec.filter.category & self._mask
            and (self._sensors or not spec.sensor)
            and actor._record.spec.enabled
            and actor not in self._ignored
        )

    def _candidates(self, ids: Iterable[int] | None) -> list[tuple[LiveShape, Any]]:
        """Each with the pieces of it that are near."""
        shapes = self._shapes
        near: dict[LiveShape, Any] = dict.fromkeys(shapes.tiled, ())
        for id_ in shapes.driver_ids() if ids is None else set(ids):
            near[shapes[id_]] = near.get(shapes[id_], ()) + shapes.spec_of(id_).pieces
        wanted = (each for each in near.items() if self._wanted(each[0]))
        return sorted(wanted, key=lambda each: each[0]._record.serial)

    def _near(self, points: Iterable[Any]) -> Iterable[int] | None:
        index = self._sim.driver.extension(SpatialIndex)
        if index is None:
            return None
        axes = list(zip(*points, strict=True))
        box = tuple(map(min, axes)), tuple(map(max, axes))
        near: Iterable[int] = self._sim.ask(index.shapes_near_box, *box)
        return near

    def rays(self, start: Any, end: Any, nearest: bool) -> list[RayHit[Any, Any, Any]]:
        space, driver = self._space, self._sim.driver
        start, end = space.vector(start, "start"), space.vector(end, "end")
        if start == end:
            return []
        exact = driver.extension(RayCasts)
        found: dict[LiveShape, tuple[float, Any]] = {}
        buried = self._shapes.buried(start) if self._shapes.tiled else ()
        if exact is not None:
            only_first = nearest and not self._ignored and not buried
            hits = self._sim.ask(exact.cast_ray, start, end, self._mask, self._sensors, only_first)
            for id_, fraction, normal in hits:
                shape = self._shapes[id_]
                if self._wanted(shape) and fraction < found.get(shape, (2.0,))[0]:
                    found[shape] = (
                        fraction,
                        space.sane_vector(normal) or self._sim.blew_up(shape._actor),
                    )
        else:
            index = driver.extension(SpatialIndex)
            ids = None if index is None else self._sim.ask(index.shapes_near_ray, start, end)
            for shape, pieces in self._candidates(self._near((start, end)) if ids is None else ids):
                if hit := self._ray_on(shape, pieces, start, end):
                    found[shape] = hit
        for shape in buried:
            found.pop(shape, None)
        ray = end - start
        order = sorted(found.items(), key=lambda item: (item[1][0], item[0]._record.serial))
        return [
            RayHit(
                shape._actor, shape, start + ray * fraction, normal, fraction, ray.length * fraction
            )
            for shape, (fraction, normal) in (order[:1] if nearest else order)
        ]

    def _ray_on(
        self, shape: LiveShape, pieces: Any, start: Any, end: Any
    ) -> tuple[float, Any] | None:
        space, pose = self._space, shape._actor._pose()
        start, end = space.to_local(pose, start), space.to_local(pose, end)
        if edges := _edges_of(shape):
            pieces = tuple(edges.parts[row] for row in edges.tree.along(start, end - start))
        hits = [hit for piece in pieces if (hit := space.ray_hit(piece, start, end))]
        if not hits or any(space.overlap(piece, space.point_piece(start)) for piece in pieces):
            return None
        fraction, normal = min(hits)
        return fraction, normal.rotated(pose[1])

    def _overlapping(self, probes: Sequence[Any]) -> list[Any]:
        space = self._space

        def overlaps(shape: LiveShape, pieces: Any) -> bool:
            if shape in self._shapes.tiled and any(shape._buries(p.vertices[0]) for p in probes):
                return True
            # The probes go to the shape's frame, as the shape may be a large chain or mesh.
            pose = shape._actor._pose()
            origin, turn = space.to_local(pose, space.zero), space.inverse(pose[1])
            local = [space.placed(probe, origin, turn) for probe in probes]
            if edges := _edges_of(shape):
                return any(
                    space.overlap(edges.parts[row], probe)
                    for probe in local
                    for row in edges.tree.in_box(*space.bounds(probe))
                )
            return any(space.overlap(a, b) for a in pieces for b in local)

        corners = [corner for probe in probes for corner in space.bounds(probe)]
        near = self._candidates(self._near(corners)) if corners else ()
        return [shape for shape, pieces in near if overlaps(shape, pieces)]

    def at(self, point: Any) -> list[Any]:
        return self._overlapping([self._space.point_piece(self._space.vector(point, "point"))])

    def in_box(self, lower: Any, upper: Any) -> list[Any]:
        space = self._space
        low, high = (space.vector(c, "a corner") for c in checks.corners((lower, upper), "A box"))
        near = self._near((low, high))
        if near is not None and not self._candidates(near):
            return []
        return self.overlapping(
            Box([max(side, 1e-12) for side in high - low]), (low + high) / 2, None
        )

    def overlapping(self, geometry: Any, position: Any, rotation: Any) -> list[Any]:
        space = self._space
        if not isinstance(geometry, Geometry):
            raise InvalidValueError(f"geometry must be such as a Box, not {geometry!r:.60}.")
        position = space.zero if position is None else space.vector(position, "position")
        rotation = space.identity if rotation is None else space.rotation(rotation, "rotation")
        return self._overlapping(
            [space.placed(p, position, rotation) for p in space.pieces(geometry)]
        )
