"""A world's queries: their options, and handles for the ids that a `Finder` gives."""

import math
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from physplug.api.handle import Handle
from physplug.api.results import Gap, Nearest, RayHit, RayHits
from physplug.api.world import QueryOptions
from physplug.driver.fast_lane import Finder, Hit
from physplug.geometry.pieces import Path
from physplug.geometry.solids import MeshPiece, PlanePiece
from physplug.model import checks
from physplug.model.errors import InvalidValueError
from physplug.model.geometry import Geometry, Mesh
from physplug.model.materials import ALL_CATEGORIES
from physplug.runtime.arrays import numbers, rows_of
from physplug.runtime.handles import as_actor, known_options
from physplug.runtime.objects.actors import ACTOR_TYPES, LiveActor, shapes_of
from physplug.runtime.objects.shapes import LiveShape
from physplug.runtime.queries.scanner import Scanner
from physplug.runtime.state.registry import Registry

_Options = dict[str, Any]
_Seen = tuple[int, bool, Sequence[int]]

_ALL_SOLID: _Seen = (ALL_CATEGORIES, False, ())
_MOST_PROBES = 256
_serial = attrgetter("_record.serial")


class Queries:
    """A finder checks vectors itself. Only if it refuses one are they checked here, to say why."""

    scanner: Scanner
    _finder: Finder

    def __init__(self, registry: Registry) -> None:
        self._registry, self._sim, self._shapes = registry, registry.sim, registry.shapes
        self._space = registry.sim.space

    def take_driver(self) -> None:
        """The driver is new, or has loaded a snapshot."""
        self._native = self._sim.lane
        self.scanner, self._shapes.changed = Scanner(self._registry), None
        units = self._space.units_per_meter
        self._finder = self._native.finder(units) if self._native else self.scanner
        self._probes: dict[Geometry, tuple[Finder, Any]] = {}

    def _seen(self, options: _Options) -> _Seen:
        if self._sim.locked:
            self._sim.refuse_inside_engine()
            if self._sim.failed:
                self._sim.refuse_change()
        mask, sensors, ignored = _ALL_SOLID
        for name, value in options.items():
            if name == "ignore":
                if type(value) in ACTOR_TYPES and value._registry is self._registry:
                    ignored = (value._id,)
                elif value is not None:
                    ignored = self._bodies(value)
            elif name == "mask":
                is_good = type(value) is int and 0 <= value <= ALL_CATEGORIES
                mask = value if is_good else checks.integer(value, "mask", 0, ALL_CATEGORIES)
            elif name == "sensors":
                sensors = bool(value)
            else:
                known_options(options, QueryOptions.__optional_keys__, "A query")
        return mask, sensors, ignored

    def _bodies(self, given: Any) -> list[int]:
        single = type(given) not in (list, tuple) and isinstance(given, Handle)
        some = (given,) if single else checks.sequence(given, "ignore")
        some = tuple([each if type(each) in ACTOR_TYPES else as_actor(each) for each in some])
        actors = checks.instances(some, LiveActor, "ignore")
        return sorted(actor._id for actor in actors if actor._registry is self._registry)

    def _ends(self, start: Any, end: Any) -> tuple[Any, Any]:
        return self._space.vector(start, "start"), self._space.vector(end, "end")

    def _buried(self, point: Any, seen: _Seen) -> list[Any]:
        """The tiles that are seen, and in whose solid cells a point lies."""
        mask, sensors, ignored = seen
        return [
            shape
            for shape in self._shapes.buried(self._space.vector(point, "point"))
            if shape.filter.category & mask and (sensors or not shape.sensor)
            if shape._actor.enabled and shape._actor._id not in ignored
        ]

    def _hit(self, hit: Hit) -> RayHit[Any, Any, Any]:
        shape = self._shapes[hit[0]]
        return RayHit(shape._actor, shape, *hit[1:5])

    # Rays

    def ray(
        self, start: Any, end: Any, mask: int, options: _Options
    ) -> RayHit[Any, Any, Any] | None:
        """The mask comes apart, as so many rays have it for their one option."""
        _, sensors, ignored = self._seen(options) if options or self._sim.locked else _ALL_SOLID
        if type(mask) is not int or not 0 <= mask <= ALL_CATEGORIES:
            mask = checks.integer(mask, "mask", 0, ALL_CATEGORIES)
        try:
            hit = self._finder.ray(start, end, mask, sensors, ignored)
        except TypeError:
            start, end = self._ends(start, end)
            hit = self._finder.ray(start, end, mask, sensors, ignored)
        if hit is None:
            return None
        id_, point, normal, fraction, distance, is_on_front = hit
        shapes = self._shapes
        shape = shapes.get(id_)
        if shape is None:
            # It is of tiles, whose outlines have their fronts to the outside.
            shape = shapes.parts[id_][0]
            if not is_on_front and shape._buries(self._space.vector(start, "start")):
                return next(iter(self._ray_hits(start, end, (mask, sensors, ignored))), None)
        return RayHit(shape._actor, shape, point, normal, fraction, distance)

    def ray_hits(self, start: Any, end: Any, options: _Options) -> list[RayHit[Any, Any, Any]]:
        return self._ray_hits(start, end, self._seen(options))

    def feel(self, start: Any, end: Any, ignored: Sequence[int]) -> Sequence[Hit]:
        """The solid shapes along a ray by the driver's ids, which tell one tile from another."""
        hits = self._finder.ray_hits(start, end, ALL_CATEGORIES, False, ignored)
        return sorted(hits, key=lambda hit: (hit[3], _serial(self._shapes[hit[0]]), hit[0]))

    def feel_first(self, start: Any, end: Any, ignored: Sequence[int]) -> Hit | None:
        return self._finder.ray(start, end, ALL_CATEGORIES, False, ignored)

    def _ray_hits(self, start: Any, end: Any, seen: _Seen) -> list[RayHit[Any, Any, Any]]:
        start, end = self._ends(start, end)
        hits = map(self._hit, self._finder.ray_hits(start, end, *seen))
        first: dict[Any, Any] = {}
        for hit in sorted(hits, key=lambda hit: (hit.fraction, _serial(hit.shape))):
            first.setdefault(hit.shape, hit)
        for shape in self._shapes.buried(start) if first and self._shapes.tiled else ():
            first.pop(shape, None)
        return list(first.values())

    def rays(self, starts: Any, ends: Any, options: _Options) -> RayHits[Any, Any, Any]:
        seen, shapes, row = self._seen(options), self._shapes, (self._space.dimensions,)
        given = numbers(starts, "starts"), numbers(ends, "ends")
        count = next((len(a) for a in given if a.ndim > 1 or not a.size), 1)
        starts = np.ascontiguousarray(rows_of(given[0], count, row, "starts"))
        ends = np.ascontiguousarray(rows_of(given[1], count, row, "ends"))
        ids, fractions, normals = (
            np.full(count, -1, np.int32),
            np.ones(count),
            np.zeros(starts.shape),
        )
        fronts = np.ones(count, np.bool_)
        self._finder.rays(starts, ends, *seen, ids, fractions, normals, fronts)
        hit_ids = ids.tolist()
        by_id = {id_: None if id_ < 0 else shapes[id_] for id_ in set(hit_ids)}
        found: list[Any] = list(map(by_id.__getitem__, hit_ids))
        for i in np.flatnonzero(~fronts).tolist() if shapes.tiled else ():
            if found[i] in shapes.tiled and found[i]._buries(starts[i].tolist()):
                hit: Any = next(iter(self._ray_hits(starts[i], ends[i], seen)), None)
                ids[i], found[i] = (hit.shape._id, hit.shape) if hit else (-1, None)
                fractions[i], normals[i] = (hit.fraction, hit.normal) if hit else (1.0, 0.0)
        ways = (ends - starts) * fractions[:, None]
        distances = np.sqrt(np.einsum("ij,ij->i", ways, ways))
        return RayHits(ids >= 0, found, starts + ways, normals, fractions, distances)

    # Overlaps

    def _handles(self, ids: Sequence[int], inside: Any, seen: _Seen) -> list[Any]:
        """`inside` is a point of the probe, which tells if it is wholly within tiles."""
        shapes = self._shapes
        if shapes.tiled:
            return sorted({*map(shapes.__getitem__, ids), *self._buried(inside, seen)}, key=_serial)
        if len(ids) > 1:
            return sorted(map(shapes.__getitem__, ids), key=_serial)
        return [shapes[ids[0]]] if ids else []

    def at(self, point: Any, options: _Options) -> list[Any]:
        seen = self._seen(options) if options or self._sim.locked else _ALL_SOLID
        try:
            ids = self._finder.in_box(point, point, *seen)
        except (TypeError, InvalidValueError):
            point = self._space.vector(point, "point")
            ids = self._finder.in_box(point, point, *seen)
        return self._handles(ids, point, seen)

    def in_box(self, lower: Any, upper: Any, options: _Options) -> list[Any]:
        seen = self._seen(options) if options or self._sim.locked else _ALL_SOLID
        try:
            ids = self._finder.in_box(lower, upper, *seen)
        except TypeError:
            corners = checks.corners((lower, upper), "A box")
            lower, upper = (self._space.vector(corner, "a corner") for corner in corners)
            ids = self._finder.in_box(lower, upper, *seen)
        return self._handles(ids, lower, seen)

    def _probe(self, geometry: Any) -> tuple[Finder, Any]:
        """The finder that can answer for a geometry, and the geometry in its terms."""
        if not isinstance(geometry, Geometry):
            hint = " Pass its geometry." if isinstance(geometry, LiveShape) else ""
            raise InvalidValueError(f"geometry must be such as a Box, not {geometry!r:.60}.{hint}")
        if known := self._probes.get(geometry):
            return known
        space, pieces = self._space, self._space.pieces(geometry)
        factor = 1 / space.units_per_meter
        scaled = pieces if factor == 1 else [space.scaled(piece, factor) for piece in pieces]
        probe = self._native and self._native.probe(scaled)
        found: Any = (self.scanner, pieces) if probe is None else (self._finder, probe)
        if len(self._probes) >= _MOST_PROBES:
            self._probes = {}
        if not isinstance(geometry, Mesh):  # its file may change
            self._probes[geometry] = found
        return found  # type: ignore[no-any-return]

    def overlapping(
        self, geometry: Any, position: Any, rotation: Any, options: _Options
    ) -> list[Any]:
        seen = self._seen(options) if options or self._sim.locked else _ALL_SOLID
        space, (finder, probe) = self._space, self._probe(geometry)
        position = space.zero if position is None else space.vector(position, "position")
        rotation = space.identity if rotation is None else space.rotation(rotation, "rotation")
        inside = None
        if self._shapes.tiled:
            if not (pieces := space.pieces(geometry)):
                return []
            inside = space.to_world((position, rotation), pieces[0].vertices[0])
        return self._handles(finder.overlapping(probe, position, rotation, *seen), inside, seen)

    # Casts and distances

    def cast(
        self, geometry: Any, start: Any, end: Any, rotation: Any, options: _Options
    ) -> RayHit[Any, Any, Any] | None:
        seen, space, (finder, probe) = self._seen(options), self._space, self._probe(geometry)
        rotation = space.identity if rotation is None else space.rotation(rotation, "rotation")
        try:
            hit = finder.cast(probe, start, end, rotation, *seen)
        except TypeError:
            start, end = self._ends(start, end)
            hit = finder.cast(probe, start, end, rotation, *seen)
        for shape in self._sunk_in(geometry, start, rotation, seen) if self._shapes.tiled else ():
            start, end = self._ends(start, end)
            return RayHit(shape._actor, shape, start, (start - end).normalized(), 0.0, 0.0)
        return None if hit is None else self._hit(hit)

    def _sunk_in(self, geometry: Any, start: Any, rotation: Any, seen: _Seen) -> list[Any]:
        """The tiles that hold a probe's middle. From there, their outlines are no guide."""
        space = self._space
        for piece in space.pieces(geometry)[:1]:
            corners = piece.vertices[:1] if isinstance(piece, Path) else piece.vertices
            middle = sum(corners, space.zero) / len(corners)
            return self._buried(
                space.to_world((space.vector(start, "start"), rotation), middle), seen
            )
        return []

    def feel_cast(
        self, geometry: Any, start: Any, end: Any, rotation: Any, ignored: Sequence[int]
    ) -> Hit | None:
        finder, probe = self._probe(geometry)
        return finder.cast(probe, start, end, rotation, ALL_CATEGORIES, False, ignored)

    def nearest(self, point: Any, within: Any, options: _Options) -> Nearest[Any, Any, Any] | None:
        seen, point = self._seen(options), self._space.vector(point, "point")
        if not (within is None or (isinstance(within, float) and within == math.inf)):
            within = checks.non_negative(within, "max_distance")
        if self._shapes.tiled and (buried := self._buried(point, seen)):
            ids, dot = set(buried[0]._ids), self._space.point_piece(point)
            near = self.scanner.nearest_to(
                dot, lambda *box: ids.intersection(self.scanner.near(*box)), math.inf
            )
            near = near and (near[0], near[1], -near[2], -near[3])
        else:
            near = self._finder.nearest(point, math.inf if within is None else within, *seen)
        if near is None:
            return None
        shape = self._shapes[near[0]]
        return Nearest(shape._actor, shape, *near[1:])

    def _ids_of(self, given: Any, what: str) -> list[int]:
        shapes = shapes_of(self._registry, given, what)
        shapes = [shape for shape in shapes if not shape.sensor] or shapes
        ids = [id_ for shape in shapes for id_ in shape._ids if self._shapes.spec_of(id_).pieces]
        if not ids:
            raise InvalidValueError(
                f"{what} is {as_actor(given)._label()}, which has no outline to measure from."
            )
        return ids

    def distance(self, first: Any, second: Any) -> Gap[Any]:
        self._seen({})
        ones, others = self._ids_of(first, "first"), self._ids_of(second, "second")
        gap = min((self._gap(a, b) for a in ones for b in others), key=attrgetter("distance"))
        if gap.distance > 0 and self._shapes.tiled:
            for ids, point in ((ones, gap.second_point), (others, gap.first_point)):
                if any(not set(shape._ids).isdisjoint(ids) for shape in self._shapes.buried(point)):
                    return Gap(-gap.distance, gap.first_point, gap.second_point, -gap.normal)
        return gap

    def _gap(self, first: int, second: int) -> Gap[Any]:
        # A mesh or a chain is searched, and the other is what is searched for.
        if _rank(self._shapes.spec_of(first)) > _rank(self._shapes.spec_of(second)):
            gap = self._gap(second, first)
            return Gap(gap.distance, gap.second_point, gap.first_point, -gap.normal)
        near = self._finder.between(first, second) or self.scanner.between(first, second)
        if near is None:
            self._sim.blew_up(self._shapes[first]._actor)
        _, point, normal, distance = near
        return Gap(distance, point + normal * distance, point, -normal)


def _rank(spec: Any) -> int:
    kinds = {MeshPiece: 2, Path: 2, PlanePiece: 1}
    return max(kinds.get(type(piece), 0) for piece in spec.pieces)
