"""A `Finder` for any driver: an index names candidates, and the model's geometry decides."""

import math
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter, le
from typing import Any

from physplug.driver.extensions import RayCasts, SpatialIndex
from physplug.driver.fast_lane import Hit, Near
from physplug.driver.specs import Flags, Floats, Ids
from physplug.model import checks
from physplug.runtime.queries.index import ShapeIndex
from physplug.runtime.queries.placed import Placer, bounds_of
from physplug.runtime.state.registry import Registry

_HORIZON = 1e9
"""In m. A search that has found nothing so far out tries all shapes."""
_LEAST_CLOSING = 1e-3
"""The sine of the flattest angle at which a probe runs into what it touches, and does not slide."""

_Seen = tuple[int, bool, Sequence[int]]


class Scanner:
    """It serves for as long as the driver does. A probe is a sequence of pieces."""

    def __init__(self, registry: Registry) -> None:
        self._registry, self._sim, self._shapes = registry, registry.sim, registry.shapes
        self._space, driver = registry.sim.space, registry.sim.driver
        self._engine_index = driver.extension(SpatialIndex)
        self._engine_rays = driver.extension(RayCasts)
        self._own_index: ShapeIndex | None = None
        self.placed = Placer(registry)

    # Candidates

    @property
    def _index(self) -> ShapeIndex:
        if self._own_index is None:
            self._own_index = ShapeIndex(self._registry, lambda id_: self.placed(id_)[:2])
        return self._own_index

    def near(self, lower: Any, upper: Any) -> Iterable[int]:
        if self._engine_index is None:
            return self._index.in_box(lower, upper)
        near: Iterable[int] = self._sim.ask(self._engine_index.shapes_near_box, lower, upper)
        return near

    def _along(self, start: Any, end: Any) -> Iterable[int]:
        if self._engine_index is None:
            return self._index.along(start, end)
        near = self._sim.ask(self._engine_index.shapes_near_ray, start, end)
        box = tuple(map(min, start, end)), tuple(map(max, start, end))
        return self.near(*box) if near is None else near

    def _seen(
        self, ids: Iterable[int], mask: int, sensors: bool, ignored: Sequence[int]
    ) -> list[int]:
        shapes, seen, unwanted = self._shapes, [], set(ignored)
        for id_ in sorted(set(ids)):
            shape = shapes[id_]
            spec, body = shape._record.spec, shape._actor._record
            wanted = spec.filter.category & mask and (sensors or not spec.sensor)
            if wanted and body.spec.enabled and body.id not in unwanted:
                seen.append(id_)
        return seen

    # Rays

    def ray(self, start: Any, end: Any, *seen: Any) -> Hit | None:
        hits = self._ray_hits(start, end, seen, nearest=True)
        return min(
            hits, key=lambda hit: (hit[3], self._shapes[hit[0]]._record.serial), default=None
        )

    def ray_hits(self, start: Any, end: Any, *seen: Any) -> list[Hit]:
        return self._ray_hits(start, end, seen, nearest=False)

    def _ray_hits(self, start: Any, end: Any, seen: _Seen, nearest: bool) -> list[Hit]:
        space, sim = self._space, self._sim
        start, end = space.vector(start, "start"), space.vector(end, "end")
        if start == end:
            return []
        if self._engine_rays is None:
            ids = self._seen(self._along(start, end), *seen)
            found = [(i, *hit) for i in ids if (hit := self.placed.ray_hit(i, start, end))]
        else:
            cast = self._engine_rays.cast_ray
            given = list(sim.ask(cast, start, end, seen[0], seen[1], nearest and not seen[2]))
            wanted = set(self._seen([hit[0] for hit in given], *seen))
            found = [
                (i, fraction, space.sane_vector(normal) or sim.blew_up(self._shapes[i]._actor))
                for i, fraction, normal in given
                if i in wanted
            ]
        ray = end - start
        return [
            (i, start + ray * share, n, share, ray.length * share, False) for i, share, n in found
        ]

    def rays(
        self,
        starts: Floats,
        ends: Floats,
        mask: int,
        sensors: bool,
        ignored: Sequence[int],
        shapes: Ids,
        fractions: Floats,
        normals: Floats,
        fronts: Flags,
    ) -> None:
        for row, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
            if hit := self.ray(start, end, mask, sensors, ignored):
                shapes[row], _, normals[row], fractions[row], _, fronts[row] = hit

    # Overlaps

    def in_box(self, lower: Any, upper: Any, *seen: Any) -> list[int]:
        space, place, found = self._space, self.placed, []
        low, high = (space.vector(c, "a corner") for c in checks.corners((lower, upper), "A box"))
        box = space.box_piece(low, high)
        for id_ in self._seen(self.near(low, high), *seen):
            placed = place(id_)
            # Upright boxes meet if their bounds do. Anything else does if it is wholly inside.
            first, last = (placed[1], placed[0]) if placed.is_box else placed[:2]
            if (all(map(le, low, first)) and all(map(le, last, high))) or (
                not placed.is_box and self.overlaps(id_, box)
            ):
                found.append(id_)
        return found

    def overlaps(self, id_: int, part: Any) -> bool:
        space = self._space
        return any(
            space.overlap(each, part) for each in self.placed.parts(id_, *space.bounds(part))
        )

    def _parts_of(self, probe: Sequence[Any], position: Any, rotation: Any) -> list[Any]:
        space = self._space
        pieces = [space.placed(piece, position, rotation) for piece in probe]
        return [part for piece in pieces for part in space.convex_parts(piece)]

    def overlapping(self, probe: Any, position: Any, rotation: Any, *seen: Any) -> list[int]:
        found: dict[int, None] = {}
        for part in self._parts_of(probe, self._space.vector(position, "position"), rotation):
            for id_ in self._seen(self.near(*self._space.bounds(part)), *seen):
                if id_ not in found and self.overlaps(id_, part):
                    found[id_] = None
        return list(found)

    # Distances

    def nearest(self, point: Any, within: float, *seen: Any) -> Near | None:
        def candidates(lower: Any, upper: Any) -> Iterable[int]:
            if upper[0] - lower[0] < _HORIZON * self._space.units_per_meter:
                return self._seen(self.near(lower, upper), *seen)
            return self._seen(self._shapes.driver_ids(), *seen)

        dot = self._space.point_piece(self._space.vector(point, "point"))
        return self.nearest_to(dot, candidates, within)

    def between(self, first: int, second: int) -> Near | None:
        best = None
        for part in self.placed.all_parts(first):
            within = math.inf if best is None else best[3]
            best = self.nearest_to(part, lambda *_: (second,), within) or best
        return best

    def nearest_to(
        self, part: Any, candidates: Callable[[Any, Any], Iterable[int]], within: float
    ) -> Near | None:
        """Searches ever wider, until the best so far is nearer than all that is unsearched."""
        space, best = self._space, None
        lower, upper = space.bounds(part)
        reach = space.units_per_meter / 4
        while True:
            reach = min(reach, max(within, 0.0))
            margin = (reach,) * space.dimensions
            box = lower - margin, upper + margin
            others = [
                (_apart(lower, upper, *space.bounds(other)), id_, other)
                for id_ in candidates(*box)
                for other in self.placed.parts(id_, *box)
            ]
            for least, id_, other in sorted(others, key=itemgetter(0, 1)):
                if least > max(within, 0.0):
                    break
                distance, point, _, normal = space.gap(other, part)
                if distance < within or (best is None and distance == within):
                    best, within = (id_, point, normal, distance), distance
            if within <= reach or reach > checks.LARGEST:
                return best
            reach *= 4 if reach < _HORIZON * space.units_per_meter else 1e6

    def cast(self, probe: Any, start: Any, end: Any, rotation: Any, *seen: Any) -> Hit | None:
        space = self._space
        start, end = space.vector(start, "start"), space.vector(end, "end")
        way, pairs = end - start, []
        for part in self._parts_of(probe, start, rotation):
            lower, upper = space.bounds(part)
            hair = (1e-9 * (1 + way.length),) * space.dimensions
            lower, upper = lower - hair, upper + hair
            box = space.box_piece(lower, upper)
            swept = bounds_of(space, (box, space.placed(box, way, space.identity)))
            for id_ in self._seen(self.near(*swept), *seen):
                for other in self.placed.parts(id_, *swept):
                    soonest = _time_to_reach(lower, upper, way, *space.bounds(other))
                    pairs.append((soonest, id_, part, other))
        best, limit = None, 1.0
        for soonest, id_, part, other in sorted(pairs, key=itemgetter(0, 1)):
            if soonest > limit:
                break
            found = self._first_meeting(part, way, other, limit)
            if found and (best is None or found[2] < limit):
                best, limit = (id_, *found, way.length * found[2], False), found[2]
        return best

    def _first_meeting(
        self, part: Any, way: Any, other: Any, limit: float
    ) -> tuple[Any, Any, float] | None:
        """The distance is convex in time, so Newton's method never oversteps."""
        space, time = self._space, 0.0
        hair = 1e-8 * space.units_per_meter + 1e-12 * way.length
        for _ in range(64):
            moved = space.placed(part, way * time, space.identity)
            distance, point, _, normal = space.gap(other, moved)
            closing, touches = -way.dot(normal), distance <= 2 * hair
            if closing <= (_LEAST_CLOSING * way.length if touches else 0.0):
                return None
            # It aims a hair short, where there is still a normal.
            time += max(distance if touches else distance - hair, 0.0) / closing
            if time > limit:
                return None
            if touches:
                return point, normal, time
        return None


def _apart(lower: Any, upper: Any, other_lower: Any, other_upper: Any) -> float:
    sides = zip(lower, upper, other_lower, other_upper, strict=True)
    return math.hypot(*[max(a - d, c - b, 0.0) for a, b, c, d in sides])


def _time_to_reach(lower: Any, upper: Any, way: Any, other_lower: Any, other_upper: Any) -> float:
    enters, leaves = 0.0, 1.0
    for a, b, speed, c, d in zip(lower, upper, way, other_lower, other_upper, strict=True):
        if speed:
            times = (c - b) / speed, (d - a) / speed
            enters, leaves = max(enters, min(times)), min(leaves, max(times))
        elif b < c or d < a:
            return math.inf
    return enters if enters <= leaves else math.inf
