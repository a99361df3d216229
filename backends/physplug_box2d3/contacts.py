"""What touches. Box2D's events tell of changes, and geometry tells how things stand."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyb2d3 as b2

from physplug.plugin import TouchTuple
from physplug_box2d3.bodies import Body, Pair
from physplug_box2d3.gaps import Gap, gap_between
from physplug_box2d3.loads.audit import Audit, Push
from physplug_box2d3.loads.ledger import Key, Ledger, key_of, known_pairs
from physplug_box2d3.shapes import Part, Parts, Shape, may_meet

_TOUCHING = 0.005
_SPECULATIVE = 0.02
"""Box2D begins and ends a contact at this distance."""
_ROUNDING = 1e-3

Touch = TouchTuple[Pair]


class Contacts:
    def __init__(self, parts: Parts, ledger: Ledger) -> None:
        self._parts = parts
        self.world = ledger.world
        self.audit = Audit(ledger, self._around)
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
        self._resting: dict[Key, tuple[object, Push | None]] = {}
        """What sleepers bear, with their poses and the length of the step that it is for."""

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

    def begin_step(self, ledger: Ledger) -> None:
        self.audit = Audit(ledger, self._around)
        if self._stale:
            by_key, self._stale = self._parts.by_key, False
            self._touching = {
                key: touch
                for key, touch in self._touching.items()
                if key[0] in by_key and key[1] in by_key
                if by_key[key[0]].shape.watched or by_key[key[1]].shape.watched
            }
            self._resting = {k: v for k, v in self._resting.items() if by_key.keys() >= set(k)}
            for a, b, gap in self._solid(self._newly_watched):
                if gap.separation < _TOUCHING:
                    self._touching[key_of(a, b)] = _touch(a, b, gap, None)
            self._newly_watched = {}
        self._passing = {}
        self.steps += 1

    def follow(self) -> None:
        """Take in the events of one of the engine's steps."""
        events, touching, passing = self.world.get_contact_events(), self._touching, self._passing
        sensing = self.world.get_sensor_events()
        self.unsure |= bool(sensing.begin_count or sensing.end_count)
        for a, b, _ in self._watched_pairs(events.end_events()):
            touching.pop(key_of(a, b), None)
        for a, b, event in self._watched_pairs(events.begin_events()):
            nearest = min(event.manifold.points(), key=lambda point: point.separation)
            if nearest.separation <= 0:
                where = nearest.point, event.manifold.normal
                touch = _as_told(a, b, *where, 0.0, nearest.separation)
                touching[key_of(a, b)] = passing[key_of(a, b)] = touch
        for a, b, event in self._watched_pairs(events.hit_events()):
            key = key_of(a, b)
            if key in touching and key not in passing:
                gap = touching[key][6]
            else:
                gap = min(gap_between(a.placed(), b.placed()).separation, 0.0)
            touch = _as_told(a, b, event.point, event.normal, event.approach_speed, gap)
            if key not in touching or (key in passing and touch[4] >= passing[key][4]):
                passing[key] = touch
            touching[key] = touch

    def of_watched(self) -> list[Touch]:
        if self.unsure:
            self.unsure = False
            fewer = self.watched if len(self.watched) < len(self.sensors) else self.sensors
            self._sensed = self._overlaps(fewer, only_watched=True)
        touches, by_key = self._touching | self._passing, self._parts.by_key
        for key, touch in self._passing.items():
            if push := self.audit.push(by_key[key[0]], by_key[key[1]]):
                touches[key] = (*touch[:5], push.impulse, touch[6])
        return [*touches.values(), *self._sensed]

    def of_bodies(self, bodies: Iterable[Body]) -> list[Touch]:
        shapes = {shape: None for body in bodies for shape in body.shapes}
        overlaps = self._overlaps(shapes, only_watched=False) if self.sensors else []
        return [*(_touch(*each) for each in self._contacts_of(shapes)), *overlaps]

    def points(self, first: Shape, second: Shape) -> list[tuple[Pair, Pair, float, float]]:
        """The ends of each stretch along which the two face each other."""
        points = []
        for a, b, gap, push in self._contacts_of({first if first.body.pushable else second: None}):
            if {a.shape, b.shape} == {first, second}:
                ends = dict.fromkeys(gap.ends, 0.0)
                for point, impulse in push.shares() if push else ():
                    one, other = gap.ends
                    ends[one if abs(one - point) < abs(other - point) else other] += impulse
                x, y = _touch(a, b, gap, push)[3]
                normal = (x, y) if a.shape is first else (-x, -y)
                points += [((p.real, p.imag), normal, gap.separation, j) for p, j in ends.items()]
        return points

    def _contacts_of(self, shapes: dict[Shape, None]) -> list[tuple[Part, Part, Gap, Push | None]]:
        """Those that touch, or that pushed in the last step."""
        near = {key_of(a, b): (a, b, gap) for a, b, gap in self._solid(shapes)}
        for body in dict.fromkeys(shape.body for shape in shapes):
            for a, b, *_ in self.audit.hits_on(body):
                stayed = all(self._has_stayed(part) for part in (a, b))
                if key_of(a, b) not in near and stayed and (a.shape in shapes or b.shape in shapes):
                    near[key_of(a, b)] = a, b, gap_between(a.placed(), b.placed())
        found = ((a, b, gap, self._push(a, b)) for a, b, gap in near.values())
        return [f for f in found if f[2].separation < _TOUCHING or (f[3] and f[3].impulse)]

    def _has_stayed(self, part: Part) -> bool:
        return self._parts.by_key.get(part.key) is part and part.shape.placed_at != self.steps

    def _push(self, a: Part, b: Part) -> Push | None:
        """Sleepers' are kept, or one question in each step would walk their whole island."""
        audit, key = self.audit, key_of(a, b)
        if not (audit.slept(a.shape.body) and audit.slept(b.shape.body)):
            return audit.push(a, b)
        parts = (a, b) if a.key < b.key else (b, a)
        stance = audit.ledger.dt, *(part.shape.body.frame() for part in parts)
        if key not in self._resting or self._resting[key][0] != stance:
            self._resting[key] = stance, audit.push(a, b)
        return self._resting[key][1]

    def _watched_pairs(self, events: Iterable[Any]) -> Iterator[tuple[Part, Part, Any]]:
        pairs = known_pairs(self._parts, events)
        return (each for each in pairs if each[0].shape.watched or each[1].shape.watched)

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

    def _solid(self, shapes: dict[Shape, None]) -> Iterator[tuple[Part, Part, Gap]]:
        for a, b, gap in self._neighbours(shapes, sensed=False):
            if gap.separation < _SPECULATIVE and not (_is_bare(a) and _is_bare(b)):
                if _is_behind(a, gap.normal) or _is_behind(b, -gap.normal):
                    continue
                yield a, b, gap

    def _around(self, body: Body) -> Iterator[tuple[Part, Part, Gap]]:
        return self._solid(body.shapes)

    def _overlaps(self, shapes: dict[Shape, None], only_watched: bool) -> list[Touch]:
        found = []
        for a, b, gap in self._neighbours(shapes, sensed=True):
            # Box2D may have counted this change a step before the same sums here show it.
            self.unsure |= abs(gap.separation) < _ROUNDING
            if gap.separation <= 0 and (a.shape.watched or b.shape.watched or not only_watched):
                found.append((a.shape.index, b.shape.index, (0.0, 0.0), (0.0, 0.0), 0.0, 0.0, 0.0))
        return found


def _is_bare(part: Part) -> bool:
    return len(part.outline.corners) == 2 and not part.outline.radius


def _is_behind(part: Part, outwards: complex) -> bool:
    """A chain's segment collides only on its right."""
    if not isinstance(part.native, b2.ChainSegmentShape):
        return False
    start, end = part.placed().corners
    return (outwards * (end - start).conjugate()).imag > 0.05 * abs(end - start)


def _as_told(a: Part, b: Part, point: Any, normal: Any, speed: float, gap: float) -> Touch:
    return a.shape.index, b.shape.index, (point.x, point.y), (normal.x, normal.y), speed, 0.0, gap


def _touch(a: Part, b: Part, gap: Gap, push: Push | None) -> Touch:
    point, normal, speed, impulse = (gap.ends[0] + gap.ends[1]) / 2, gap.normal, 0.0, 0.0
    if push:
        normal = push.normal if push.first is a else -push.normal
        speed, impulse = push.speed, push.impulse
    where, direction = (point.real, point.imag), (normal.real, normal.imag)
    return a.shape.index, b.shape.index, where, direction, speed, impulse, gap.separation
