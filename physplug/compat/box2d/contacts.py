"""Contacts and their listeners, over our events."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import physplug as pp
from physplug.compat.box2d.bodies import b2Body
from physplug.compat.box2d.collision.manifolds import (
    b2Manifold,
    b2ManifoldPoint,
    b2WorldManifold,
    collide,
)
from physplug.compat.box2d.fixtures import b2Fixture
from physplug.compat.box2d.gaps import Keywords, lacks

_Key = frozenset["b2Fixture"]
_BEGINS = (pp.ContactBegin, pp.SensorEnter)

# Box2D puts the shape that is earlier here first: chain, edge, polygon, circle.
_RANKS = {3: 0, 1: 1, 2: 2, 0: 3}


class b2ContactListener(Keywords):
    def BeginContact(self, contact: b2Contact) -> None: ...

    def EndContact(self, contact: b2Contact) -> None: ...

    def PreSolve(self, contact: b2Contact, oldManifold: b2Manifold) -> None: ...

    def PostSolve(self, contact: b2Contact, impulse: b2ContactImpulse) -> None: ...


class b2ContactFilter(Keywords):
    def ShouldCollide(self, fixtureA: b2Fixture, fixtureB: b2Fixture) -> bool:
        return fixtureA.filterData._portable().collides_with(fixtureB.filterData._portable())


@lacks("tangentImpulses")
class b2ContactImpulse:
    def __init__(self, contact: b2Contact) -> None:
        self._contact = contact

    @property
    def count(self) -> int:
        return self._contact.manifold.pointCount

    @property
    def normalImpulses(self) -> tuple[float, ...]:
        return tuple(point.normalImpulse for point in self._contact.manifold.points)


def _surface_field(name: str, mixed: Any) -> Any:
    """Holds, once set, for as long as the two touch."""

    def put(contact: b2Contact, value: float) -> None:
        contact._surface[name] = float(value)
        contact._tracker.follow_before_solving()

    return property(lambda c: c._surface.get(name, mixed(c.fixtureA, c.fixtureB)), put)


@lacks("Evaluate next")
class b2Contact:
    """Backends have no manifolds of Box2D's kind, so one is made from the shapes if it is read."""

    childIndexB = 0

    def __init__(self, tracker: ContactTracker, event: Any) -> None:
        first: b2Fixture = event.first_shape.user_data
        second: b2Fixture = event.second_shape.user_data
        if _RANKS[second.type] < _RANKS[first.type]:
            first, second = second, first
        self.fixtureA, self.fixtureB = first, second
        self.touching = True
        self.enabled = True
        self._tracker = tracker
        self._event = event
        self._surface: dict[str, float] = {}
        self._manifold: b2Manifold | None = None
        self._last_manifold: b2Manifold | None = None

    friction = _surface_field("friction", lambda a, b: (a.friction * b.friction) ** 0.5)
    restitution = _surface_field("restitution", lambda a, b: max(a.restitution, b.restitution))
    tangentSpeed = _surface_field("surface_speed", lambda a, b: 0.0)

    def ResetFriction(self) -> None:
        self._surface.pop("friction", None)

    def ResetRestitution(self) -> None:
        self._surface.pop("restitution", None)

    def _take(self, event: Any) -> None:
        self._last_manifold = self._manifold or self._last_manifold
        self._event, self._manifold = event, None

    @property
    def childIndexA(self) -> int:
        """A chain's edge that is nearest to where the two touch."""
        shape, point = self.fixtureA.shape, getattr(self._event, "point", None)
        if shape.childCount == 1 or point is None:
            return 0
        return shape._nearest_child(self.fixtureA.body.GetLocalPoint(point))

    @property
    def manifold(self) -> b2Manifold:
        if not (self.touching and hasattr(self._event, "point")):
            return b2Manifold()
        if self._manifold is None:
            a, b = self.fixtureA, self.fixtureB
            placed = a.shape, a.body.transform, b.shape, b.body.transform
            self._manifold = collide(*placed, self.childIndexA, touching=True)
            self._share_impulse(self._manifold.points)
        return self._manifold

    def _share_impulse(self, points: Sequence[b2ManifoldPoint]) -> None:
        event = self._event
        if isinstance(event, pp.PreContact):
            # As in Box2D, a point starts with the impulse that it had.
            old = self._last_manifold.points if self._last_manifold else ()
            impulses = {point.id.key: point.normalImpulse for point in old}
            for point in points:
                point.normalImpulse = impulses.get(point.id.key, 0.0)
            return
        shares = [1.0] * len(points)
        if len(points) == 2 and self._tracker.has_points:
            one, other = self.worldManifold.points
            sums = [0.0, 0.0]
            for each in event.points:
                sums[math.dist(each.point, other) < math.dist(each.point, one)] += each.impulse
            shares = sums if any(sums) else shares
        for point, share in zip(points, shares, strict=True):
            point.normalImpulse = event.impulse * share / sum(shares)

    @property
    def worldManifold(self) -> b2WorldManifold:
        placed, a, b = b2WorldManifold(), self.fixtureA, self.fixtureB
        frames = a.body.transform, a.shape.radius, b.body.transform, b.shape.radius
        placed.Initialize(self.manifold, *frames)
        return placed


class _OldManifold(b2Manifold):
    """A contact's last manifold. If no one read that, its points count as having lasted."""

    def __init__(self, contact: b2Contact) -> None:
        self._contact = contact

    def __getattribute__(self, name: str) -> Any:
        contact = object.__getattribute__(self, "_contact")
        return getattr(contact._last_manifold or contact.manifold, name)


class b2ContactEdge(NamedTuple):
    other: b2Body
    contact: b2Contact


def _key(event: Any) -> _Key:
    return frozenset((event.first_shape.user_data, event.second_shape.user_data))


def _overrides(listener: object, method: str) -> bool:
    own = getattr(listener, method, None)
    return bool(own) and getattr(own, "__func__", own) is not getattr(b2ContactListener, method)


class ContactTracker:
    """Subscribes to an event only once something asks for it."""

    def __init__(self, world: pp.World) -> None:
        self._world = world
        self._followed: dict[type, pp.Subscription] = {}
        self._touching: dict[_Key, b2Contact] = {}
        self._by_fixture: dict[b2Fixture, dict[_Key, None]] = {}
        self._unsolved: dict[_Key, b2Contact] = {}
        """Those that `PreSolve` saw in this step, before they began."""
        self._early: dict[_Key, None] = {}
        """Those that began ahead of our event, and end unless it follows in the next step."""
        self.heard: list[Any] = []
        """The step's events, held until the world has counted the bodies' turns."""
        self._begins: deque[Any] = deque()
        self._ends: deque[Any] = deque()
        """Those that the listener has yet to hear of."""
        self.is_busy = False
        """Whether `finish_step` has work even after a step in which nothing happened."""
        self.listener: Any = None
        self.filter: Any = None
        self.pre_solves = self.post_solves = False
        self._is_inherited = False
        """Whether it follows events only for the listener of an earlier `b2World`."""

    def disown(self) -> bool:
        """Make ready for another `b2World`, if that can be done."""
        self.listener = self.filter = None
        self.pre_solves = self.post_solves = False
        self._is_inherited = True
        return self._followed.keys() <= {pp.ContactBegin, pp.ContactEnd}

    def drop_inherited(self) -> None:
        if self._is_inherited:
            self._is_inherited = False
            for kind in self._followed.keys() & {pp.ContactBegin, pp.ContactEnd}:
                self._followed.pop(kind).cancel()

    def forget_events(self) -> None:
        for events in self.heard, self._begins, self._ends, self._early, self._unsolved:
            events.clear()

    @property
    def has_points(self) -> bool:
        return self._world.supports("contact_points")

    def _follow(self, event: type[Any], handler: Any) -> None:
        if event not in self._followed:
            self._followed[event] = self._world.on(event, handler)

    def follow_sensors(self) -> None:
        self._follow(pp.SensorEnter, self.heard.append)
        self._follow(pp.SensorLeave, self.heard.append)

    def follow_before_solving(self) -> None:
        self._follow(pp.PreContact, self._pre_solve)

    def set_listener(self, listener: Any) -> None:
        self.listener = listener
        self.pre_solves = _overrides(listener, "PreSolve")
        self.post_solves = _overrides(listener, "PostSolve")
        if listener is not None:
            self._is_inherited = False
            self._follow(pp.ContactBegin, self.heard.append)
            self._follow(pp.ContactEnd, self.heard.append)
        if self.pre_solves:
            self.follow_before_solving()
        self.is_busy = True

    def _contact(self, event: Any) -> b2Contact:
        key = _key(event)
        contact = self._touching.get(key) or self._unsolved.get(key) or b2Contact(self, event)
        if contact._event is not event:
            contact._take(event)
        return contact

    def _begin(self, event: Any) -> None:
        # An earlier call of this step may have destroyed one of the two.
        if not (event.first_shape.alive and event.second_shape.alive):
            return
        key, contact = _key(event), self._contact(event)
        # Box2D's sensors, too, need one dynamic body of the two.
        if isinstance(event, pp.SensorEnter) and (
            "dynamic" not in (event.first.kind, event.second.kind) or self._filters_out(contact)
        ):
            return
        if key in self._touching:
            self._early.pop(key, None)
            # Its shape was replaced or made a sensor, and the old one's end is not to follow.
            for end in [end for end in self._ends if _key(end) == key]:
                self._ends.remove(end)
            return
        self._touching[key] = contact
        for fixture in key:
            self._by_fixture.setdefault(fixture, {})[key] = None
        if self.listener is not None:
            self.listener.BeginContact(contact)

    def _begin_early(self, event: Any) -> None:
        """Box2D tells of an impact in the step that makes it; an engine may wait until it pushes.

        A walking robot that hears of its footfalls a step late falls over.
        """
        if not (event.first_shape.alive and event.second_shape.alive):
            return
        key = _key(event)
        if key in self._touching:
            return
        swept = any(each.body.bullet or each.body._actor.kind != "dynamic" for each in key)
        if swept and not self._filters_out(self._contact(event)):
            self._early[key] = None
            self._begin(event)

    def _filters_out(self, contact: b2Contact) -> bool:
        return bool(self.filter) and not self.filter.ShouldCollide(
            contact.fixtureA, contact.fixtureB
        )

    def _part(self, key: _Key) -> None:
        self._early.pop(key, None)
        contact = self._touching.pop(key, None)
        if contact is None:
            return
        for fixture in key:
            del self._by_fixture[fixture][key]
            if not self._by_fixture[fixture]:
                del self._by_fixture[fixture]
        contact.touching = False
        if self.listener is not None:
            self.listener.EndContact(contact)

    def end_all(self, fixtures: Iterable[b2Fixture]) -> None:
        """Box2D ends a dying fixture's contacts at once, while it can still be read."""
        for fixture in list(fixtures) if self._by_fixture else ():
            for key in list(self._by_fixture.get(fixture, ())):
                self._part(key)

    def _pre_solve(self, event: Any) -> None:
        contact = self._contact(event)
        if self._filters_out(contact):
            event.enabled = False
            return
        contact.enabled = True
        if self.pre_solves:
            old = _key(event) in self._touching
            self._unsolved[_key(event)] = contact
            self.listener.PreSolve(contact, _OldManifold(contact) if old else b2Manifold())
        event.enabled = bool(contact.enabled)
        for name, value in contact._surface.items():
            setattr(event, name, value)

    def finish_step(self, touches: Any) -> None:
        """`touches` is what `Follower.follow` gave."""
        self.is_busy = True  # which stays so if the listener raises
        for event in self.heard:
            (self._begins if type(event) in _BEGINS else self._ends).append(event)
        self.heard.clear()
        solved = self._solved() if self.post_solves else ()
        # Box2D updates its newest contacts first, so a foot meets one edge and then leaves another.
        while self._begins:
            self._begin(self._begins.popleft())
        while self._ends:
            self._part(_key(self._ends.popleft()))
        while self._early:
            self._part(self._early.popitem()[0])
        if touches and self.listener is not None and (touches is True or self._has_news(touches)):
            for event in self._world.contacts:
                self._begin_early(event)
        if self._unsolved:
            self._unsolved.clear()
        for event in solved:
            pair = event.first, event.second
            if not (self.post_solves and event.first_shape.alive and event.second_shape.alive):
                continue
            if any(actor.kind == "dynamic" and not actor.sleeping for actor in pair):
                contact = self._contact(event)
                self.listener.PostSolve(contact, b2ContactImpulse(contact))
        self.is_busy = self.pre_solves or self.post_solves or bool(self._early)

    def _has_news(self, touches: Iterable[Any]) -> bool:
        """Whether the driver has a pair that has not begun. It is quicker than `contacts`."""
        shapes = self._world._registry.shapes  # type: ignore[attr-defined]
        for touch in touches:
            first, second = shapes.get(touch[0]), shapes.get(touch[1])
            if (
                first
                and second
                and frozenset((first.user_data, second.user_data)) in self._touching
            ):
                continue
            return True
        return False

    def _solved(self) -> Iterable[Any]:
        # A bounce that is already over is known by its begin alone.
        begun = [event for event in self._begins if isinstance(event, pp.ContactBegin)]
        return {_key(event): event for event in (*self._world.contacts, *begun)}.values()

    def _overlaps(self, keys: Iterable[_Key]) -> list[b2Contact]:
        return [self._touching[key] for key in keys if any(fixture.sensor for fixture in key)]

    def all(self) -> list[b2Contact]:
        return [*map(self._contact, self._world.contacts), *self._overlaps(self._touching)]

    def edges_of(self, body: b2Body) -> list[b2ContactEdge]:
        keys = (key for fixture in body._fixtures for key in self._by_fixture.get(fixture, ()))
        return [
            b2ContactEdge((c.fixtureB if c.fixtureA.body is body else c.fixtureA).body, c)
            for c in (*map(self._contact, body._actor.contacts), *self._overlaps(keys))
        ]
