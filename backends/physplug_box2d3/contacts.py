"""What touches. Box2D's events tell of changes, and geometry tells how things stand."""

from collections.abc import Iterable, Iterator
from typing import Any

from physplug.plugin import TouchTuple
from physplug_box2d3.bodies import Body, Pair
from physplug_box2d3.gaps import Gap, gap_between
from physplug_box2d3.impulses import Impulses
from physplug_box2d3.shapes import Part, Parts, Shape, may_meet

_TOUCHING = 0.005
_SPECULATIVE = 0.02
"""Box2D begins and ends a contact at this distance."""
_ROUNDING = 1e-3

Touch = TouchTuple[Pair]
Key = tuple[int, int]
Hit = tuple[Part, Part, complex, complex, float]
"""A contact that pushed: its point, normal and approach speed."""


class Contacts:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self.world: Any = None
        self.steps = 0
        self.watched: dict[Shape, None] = {}
        self.sensors: dict[Shape, None] = {}
        self.unsure = False
        """Whether sensors may overlap something else, though Box2D counts no change."""
        self._newly_watched: dict[Shape, None] = {}
        self._touching: dict[Key, Touch] = {}
        """Of watched shapes, from the first push or overlap until Box2D ends the contact."""
        self._passing: dict[Key, Touch] = {}
        """Those that began in this step."""
        self._sensed: list[Touch] = []
        self._stale = False
        self._last: tuple[dict[Key, Hit], Impulses] | None = None
        self._pieces_of_step, self._piece = 1, (1.0, 1)

    def watch(self, shape: Shape, watched: bool) -> None:
        shape.watched = watched
        for shapes in (self.watched, self._newly_watched):
            if watched:
                shapes[shape] = None
            else:
                shapes.pop(shape, None)
        self.unsure = self._stale = True

    def renew(self, shape: Shape) -> None:
        """The shape has new parts, or is gone."""
        self.unsure = self._stale = True
        shape.placed_at = self.steps

    def begin_step(self, pieces: int, dt: float, substeps: int) -> None:
        """The step is `pieces` of the engine's, each of `dt` and `substeps`."""
        self._pieces_of_step, self._piece, self._last = pieces, (dt, substeps), None
        if self._stale:
            by_key, self._stale = self._parts.by_key, False
            self._touching = {
                key: touch
                for key, touch in self._touching.items()
                if key[0] in by_key and key[1] in by_key
                if by_key[key[0]].shape.watched or by_key[key[1]].shape.watched
            }
            self._touching |= self._solid(self._newly_watched, measured=False)
            self._newly_watched = {}
        self._passing = {}
        self.steps += 1

    def follow(self) -> None:
        """Take in the events of one of the engine's steps."""
        events, touching, passing = self.world.get_contact_events(), self._touching, self._passing
        sensing = self.world.get_sensor_events()
        self.unsure |= bool(sensing.begin_count or sensing.end_count)
        for a, b, _ in self._watched_pairs(events.end_events()):
            touching.pop(_key(a, b), None)
        for a, b, event in self._watched_pairs(events.begin_events()):
            nearest = min(event.manifold.points(), key=lambda point: point.separation)
            if nearest.separation <= 0:
                where = _complex(nearest.point), _complex(event.manifold.normal)
                touch = _touch(a, b, *where, 0.0, 0.0, nearest.separation)
                touching[_key(a, b)] = passing[_key(a, b)] = touch
        impulses = None
        for a, b, event in self._watched_pairs(events.hit_events()):
            key, hit = _key(a, b), _hit(a, b, event)
            if key in touching and key not in passing:
                touching[key] = _touch(*hit, *touching[key][5:])
                continue
            impulses = impulses or Impulses(self.world, *self._piece)
            gap = gap_between(a.placed(), b.placed())
            speed, impulse = passing[key][4:6] if key in passing else (0.0, 0.0)
            impulse += impulses.of(a.shape, b.shape, *hit[2:], gap)
            touch = _touch(*hit[:4], max(speed, hit[4]), impulse, min(gap.separation, 0.0))
            touching[key] = passing[key] = touch

    def of_watched(self) -> list[Touch]:
        if self.unsure:
            self.unsure = False
            fewer = self.watched if len(self.watched) < len(self.sensors) else self.sensors
            self._sensed = self._overlaps(fewer, only_watched=True)
        return [*(self._touching | self._passing).values(), *self._sensed]

    def of_bodies(self, bodies: Iterable[Body]) -> list[Touch]:
        shapes = {shape: None for body in bodies for shape in body.shapes}
        overlaps = self._overlaps(shapes, only_watched=False) if self.sensors else []
        return [*self._solid(shapes, measured=True).values(), *overlaps]

    def _watched_pairs(self, events: Iterable[Any]) -> Iterator[tuple[Part, Part, Any]]:
        return (
            each for each in self._pairs(events) if each[0].shape.watched or each[1].shape.watched
        )

    def _pairs(self, events: Iterable[Any]) -> Iterator[tuple[Part, Part, Any]]:
        find = self._parts.by_key.get
        for event in events:
            first, second = event.shape_a, event.shape_b
            if first is None or second is None:  # destroyed since
                continue
            if (a := find(first.id)) and (b := find(second.id)):
                yield a, b, event

    def _neighbours(
        self, shapes: dict[Shape, None], sensed: bool
    ) -> Iterator[tuple[Part, Part, Gap]]:
        """Each pair once, but for shapes that were put there after the last step."""
        for shape in shapes:
            if not shape.body.spec.enabled or shape.placed_at == self.steps:
                continue
            for part in shape.parts:
                outline = part.placed()
                for other in self._parts.near(self.world, outline, _SPECULATIVE):
                    peer = other.shape
                    seen = peer in shapes and other.key < part.key
                    if seen or peer.placed_at == self.steps:
                        continue
                    if (shape.spec.sensor or peer.spec.sensor) == sensed and may_meet(shape, peer):
                        yield part, other, gap_between(outline, other.placed())

    def _solid(self, shapes: dict[Shape, None], measured: bool) -> dict[Key, Touch]:
        found = {}
        for a, b, gap in self._neighbours(shapes, sensed=False):
            if not gap.separation < _SPECULATIVE or (_is_bare(a) and _is_bare(b)):
                continue
            key, speed, impulse = _key(a, b), 0.0, 0.0
            if measured and (hit := self._last_step()[0].get(key)):
                first, second, point, normal, speed = hit
                impulse = self._pieces_of_step * self._last_step()[1].of(
                    first.shape, second.shape, point, normal, speed, gap
                )
            if impulse or gap.separation < _TOUCHING:
                middle = (gap.ends[0] + gap.ends[1]) / 2
                found[key] = _touch(a, b, middle, gap.normal, speed, impulse, gap.separation)
        return found

    def _last_step(self) -> tuple[dict[Key, Hit], Impulses]:
        if self._last is None:
            pairs = self._pairs(self.world.get_contact_events().hit_events())
            hits = {_key(a, b): _hit(a, b, event) for a, b, event in pairs}
            self._last = hits, Impulses(self.world, *self._piece)
        return self._last

    def _overlaps(self, shapes: dict[Shape, None], only_watched: bool) -> list[Touch]:
        found = []
        for a, b, gap in self._neighbours(shapes, sensed=True):
            # Box2D may have counted this change a step before the same sums here show it.
            self.unsure |= abs(gap.separation) < _ROUNDING
            if gap.separation <= 0 and (a.shape.watched or b.shape.watched or not only_watched):
                found.append(_touch(a, b, 0j, 0j, 0.0, 0.0, 0.0))
        return found


def _is_bare(part: Part) -> bool:
    return len(part.outline.corners) == 2 and not part.outline.radius


def _key(a: Part, b: Part) -> Key:
    return (a.key, b.key) if a.key < b.key else (b.key, a.key)


def _complex(vector: Any) -> complex:
    return complex(vector.x, vector.y)


def _hit(a: Part, b: Part, event: Any) -> Hit:
    return a, b, _complex(event.point), _complex(event.normal), event.approach_speed


def _touch(
    a: Part, b: Part, point: complex, normal: complex, speed: float, impulse: float, gap: float
) -> Touch:
    where, direction = (point.real, point.imag), (normal.real, normal.imag)
    return a.shape.index, b.shape.index, where, direction, speed, impulse, gap
