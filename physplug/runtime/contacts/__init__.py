"""Which shapes the driver reports on, and the events and contacts that follow from its reports."""

from __future__ import annotations

import weakref
from collections.abc import Collection, Iterable
from typing import Any

from physplug.api import events as kinds
from physplug.driver import extensions
from physplug.driver.contract import TouchTuple
from physplug.driver.specs import Surface
from physplug.model.errors import InvalidValueError
from physplug.runtime.contacts import sensing
from physplug.runtime.contacts.surfaces import Surfaces
from physplug.runtime.contacts.touches import Pair, Reading, merged, serials, some_direction
from physplug.runtime.contacts.tracking import Tracking
from physplug.runtime.events import BEGINS, SENSED, SOLID, Events, swap, words_of
from physplug.runtime.objects.actors import LiveActor, LiveDynamicActor, shapes_of
from physplug.runtime.objects.shapes import LiveShape
from physplug.runtime.queries import Queries
from physplug.runtime.state.interrupts import held

_TOUCHES = SOLID + SENSED


class Contacts:
    def __init__(self, events: Events, queries: Queries) -> None:
        self._registry, self._events, self._queries = events.registry, events, queries
        self._sim, self._shapes = events.registry.sim, events.registry.shapes
        self.watched = 0
        self.hooked = 0
        self.pairs: dict[Pair, Reading] = {}
        """Those that have had their begin and not their end, unless the driver is tracking them."""
        self.tracked: Collection[int] = ()
        """If it is, their tickets."""
        self.has_triggers = False
        self.surfaces = Surfaces(events, queries)
        self.last_poses: dict[LiveActor, tuple[Any, Any]] | None = None
        """Where triggers destroyed actors, if a batch has asked for that."""
        self.tracking: Tracking | None = None
        self._sensors: dict[LiveShape, None] = {}
        self._supplies_sensing = False

    # Which shapes the driver reports

    def refresh(self, subject: object) -> None:
        """Tell the driver about the shapes whose listeners may have changed; None means all."""
        if isinstance(subject, LiveShape):
            shapes: Iterable[LiveShape] = (subject,) if subject.alive else ()
        elif isinstance(subject, LiveActor):
            shapes = subject._shapes if subject.alive else ()
        elif isinstance(subject, str):
            shapes, actors = [], self._events.registry.actors
            for field in ("name", "tag"):
                shapes += self._shapes.having(field, subject)
                shapes += [s for actor in actors.having(field, subject) for s in actor._shapes]
        elif subject is None:
            shapes = self._shapes.values()
        else:
            return
        self._sim.journal.touch()
        for shape in shapes:
            self.refresh_shape(shape)

    def refresh_shape(self, shape: LiveShape) -> None:
        events, spec = self._events, shape._record.spec
        events.forget_audience(shape)
        watched, hooked = events.wants_of(shape)
        if shape._actor._record.definition.triggers:
            watched = self.has_triggers = True
        watched = watched or events.recording
        if spec.sensor:
            self._sensors[shape] = None
        elif self._sensors:
            self._sensors.pop(shape, None)
        if self._shapes.tiled and shape in self._shapes.tiled:
            specs = map(self._shapes.spec_of, shape._ids)
            hooked = hooked or any(map(self.surfaces.needs_hook, specs))
        elif spec.one_way or spec.surface_velocity:
            hooked = hooked or self.surfaces.needs_hook(spec)
        if watched != shape._watched:
            for id_ in shape._ids:
                self._sim.driver.watch_shape(id_, watched)
            shape._watched = watched
            self.watched += 1 if watched else -1
        if hooked != shape._hooked:
            for id_ in shape._ids:
                self._pre_contact().hook_shape(id_, hooked)
            self._count_hooked(shape, hooked)

    def admit(self, shape: LiveShape) -> None:
        """`refresh_shape`, with a short cut for the usual new shape."""
        record, events = shape._record, self._events
        spec, triggers = record.spec, shape._actor._record.definition.triggers
        if spec.sensor or spec.one_way or spec.surface_velocity or triggers:
            self.refresh_shape(shape)
        elif events.subscribed or events.recording:
            watched, hooked = events.wants_of(shape)
            if hooked:
                self.refresh_shape(shape)
            elif watched or events.recording:
                self._sim.driver.watch_shape(record.id, True)
                shape._watched = True
                self.watched += 1

    def note_part(self, shape: LiveShape, id_: int) -> None:
        """A shape has a further id in the driver, or one whose spec has changed."""
        if shape._watched:
            self._sim.driver.watch_shape(id_, True)
        if shape._hooked:
            self._pre_contact().hook_shape(id_, True)
        elif self.surfaces.needs_hook(self._shapes.spec_of(id_)):
            self.refresh_shape(shape)

    def roles_changed(self) -> None:
        """A shape has become a sensor or stopped being one, so its pairs are others now."""
        self.resume(self.last_readings())

    def resume(self, pairs: dict[Pair, Reading]) -> None:
        """Go on from these. A driver that tracks touches takes over again after the next step."""
        self.pairs, self.tracked, self.tracking = dict(pairs), (), None

    def _pre_contact(self) -> extensions.PreContact[Any]:
        extension = self._sim.driver.extension(extensions.PreContact)
        if extension is None:
            raise InvalidValueError(
                f"{self._sim.backend.name} declares pre_contact, but its driver lacks PreContact."
            )
        return extension

    def _count_hooked(self, shape: LiveShape, hooked: bool) -> None:
        shape._hooked = hooked
        self.hooked += 1 if hooked else -1
        if self.hooked == 0:
            self._pre_contact().set_pre_contact(None)
        elif self.hooked == 1 and hooked and self._sim.lane:
            self._sim.lane.set_quick_pre_contact(
                self.surfaces.surface, self._sim.space.units_per_meter
            )
        elif self.hooked == 1 and hooked:
            # The collector cannot see into an engine, so a strong reference would never be freed.
            surfaces = weakref.proxy(self.surfaces)
            self._pre_contact().set_pre_contact(lambda a, b, p, n: surfaces.ask(a, b, p, n))

    def forget(self, shape: LiveShape) -> None:
        if shape._audience is not None or self._events.planned:
            self._events.forget_audience(shape)
        if self._sensors:
            self._sensors.pop(shape, None)
        self.watched -= shape._watched
        if shape._hooked:
            self._count_hooked(shape, False)

    def rewatch(self, flags_unknown: bool) -> None:
        """The driver is new, or has loaded a snapshot and may have any flags."""
        sim = self._sim
        self.watched = self.hooked = 0
        self.surfaces.take_driver()
        self._sensors = {}
        self.resume(self.last_readings())
        self._supplies_sensing = sim.backend.leaves_to_runtime(
            "sensors_see_all", sim.space.dimensions
        )
        self._events.forget_routes()
        stale = flags_unknown and bool(
            self._events.subscribed or self._events.recording or self.pairs
        )
        hooks = sim.driver.extension(extensions.PreContact) if stale else None
        if hooks:
            hooks.set_pre_contact(None)
        for shape in self._shapes.values():
            shape._watched = shape._hooked = False
            for id_ in shape._ids if stale else ():
                sim.driver.watch_shape(id_, False)
                if hooks:
                    hooks.hook_shape(id_, False)
            self.refresh_shape(shape)

    # Touches

    def _event(self, solid: Any, sensing: Any, pair: Pair, reading: Reading) -> Any:
        first, second, sensed = pair
        if sensed:
            return sensing(first._actor, second._actor, first, second)
        sane = self._sim.space.sane_vector
        point, normal, speed, impulse, gap = reading
        point, normal = sane(point), sane(normal if any(normal) else some_direction(normal))
        if point is None or normal is None:
            self._sim.blew_up(second._actor if second._actor.kind == "dynamic" else first._actor)
        return solid(first._actor, second._actor, first, second, point, normal, speed, impulse, gap)

    def _unreported(self, actor: LiveActor | None) -> list[TouchTuple[Any]]:
        """Those of one actor, or all that are watched."""
        if not (self._supplies_sensing and self._sensors):
            return []
        seeking: Collection[LiveShape]
        if actor is None or actor.kind == "static":
            seeking = sensing.seekers(self._registry, self._sensors)
            if (
                actor is not None
                and seeking
                and self._shapes.tiled.keys().isdisjoint(actor._shapes)
            ):
                seeking = actor._shapes
        else:
            seeking = [shape for shape in actor._shapes if shape.sensor or actor.kind == "movable"]
        return sensing.unreported(self._queries.scanner, self._shapes, seeking, actor is None)

    def _is_heard(self, pair: Pair) -> bool:
        """Whether anything would come of its end."""
        first, second, sensed = pair
        return bool(
            self._events.route(kinds.SensorLeave if sensed else kinds.ContactEnd, first, second)
            or self._events.recording
            or first._actor._record.definition.triggers
            or second._actor._record.definition.triggers
        )

    def _ends(self, ended: dict[Pair, Reading]) -> list[Any]:
        pairs = sorted(filter(self._is_heard, ended), key=serials)
        return [self._event(kinds.ContactEnd, kinds.SensorLeave, p, ended[p]) for p in pairs]

    def collect(self) -> None:
        """After a step: queue the ends, then the begins, each in the shapes' creation order."""
        if self.tracking:
            self._collect_tracked(self.tracking)
            return
        sim, before, queue = self._sim, self.pairs, self._events.queue
        touches = sim.driver.watched_touches() if self.watched else ()
        now = merged(self._shapes, [*touches, *self._unreported(None)])
        changes = []
        if before.keys() != now.keys():
            changes = self._ends({pair: before[pair] for pair in before.keys() - now.keys()})
            for pair in sorted(now.keys() - before.keys(), key=serials):
                changes.append(self._event(kinds.ContactBegin, kinds.SensorEnter, pair, now[pair]))
        self.pairs = now
        queue += changes
        if sim.lane and not self._supplies_sensing:
            tracking = Tracking(sim.lane.touch_tracker(sim.space.units_per_meter), self._registry)
            tracking.start()
            tracking.told = sim.clock.steps
            self.pairs, self.tracked, self.tracking = {}, tracking.tickets, tracking

    def _collect_tracked(self, tracking: Tracking) -> None:
        parted, met = tracking.tracker.touch_changes(False)
        if not (parted or met):
            return
        events, step = self._events, self._sim.clock.steps
        if tracking.told != step:
            changes = tracking.begins(met)
            if parted and (events.ends_watched or events.recording or self.has_triggers):
                changes[:0] = self._ends(tracking.ends())
            tracking.told = step
            events.queue += changes
        tracking.forget(parted)

    def last_readings(self) -> dict[Pair, Reading]:
        return self.tracking.pairs() if self.tracking else dict(self.pairs)

    def withdraw(self, begin: Any) -> None:
        """It gets no end."""
        pair: Any = begin.first_shape, begin.second_shape, isinstance(begin, kinds.SensorEnter)
        if not pair[2] and serials(pair) > serials(pair)[::-1]:
            pair = pair[1], pair[0], False
        self.pairs.pop(pair, None)
        if self.tracking:
            self.tracking.withdrawn.add(pair)

    def _touches_of(self, actor: LiveActor | None) -> Iterable[TouchTuple[Any]]:
        sim = self._sim
        if sim.in_engine:
            sim.refuse_inside_engine()
        if not self.watched:
            sim.requirements.feature("contact_events")
        body = None if actor is None else actor._id
        return sim.driver.touches(body) if sim.whole else held(sim.driver.touches, body)

    def present(self, actor: LiveActor | None) -> list[kinds.Contact[Any, Any, Any]]:
        contacts: list[kinds.Contact[Any, Any, Any]] = []
        if not (touches := self._touches_of(actor)):
            return contacts
        pairs = merged(self._shapes, touches)
        for pair in sorted(pairs, key=serials):
            if not pair[2]:
                contact = self._event(kinds.Contact, None, pair, pairs[pair])
                contacts.append(swap(contact) if contact.second is actor else contact)
        return contacts

    def touching(self, actor: LiveActor) -> list[LiveActor]:
        touches = [*self._touches_of(actor), *self._unreported(actor)]
        pairs = sorted(merged(self._shapes, touches), key=serials)
        actors = [(first._actor, second._actor) for first, second, _ in pairs]
        return list(dict.fromkeys(b if a is actor else a for a, b in actors if actor in (a, b)))

    def points(self, first: Any, second: Any) -> list[kinds.ContactPoint[Any]]:
        sim, shapes = self._sim, self._shapes
        ones = shapes_of(self._registry, first, "first")
        others = shapes_of(self._registry, second, "second")
        sim.requirements.feature("contact_points")
        ones, others = ([shape for shape in some if not shape.sensor] for some in (ones, others))
        if not (ones and others):
            return []
        mover = (others if ones[0]._actor.kind == "static" else ones)[0]._actor
        found: dict[tuple[int, int], list[Any]] = {}
        for a, b, point, normal, _, impulse, gap in self._touches_of(mover):
            if shapes[a] in ones and shapes[b] in others:
                found.setdefault((a, b), []).append((point, normal, gap, impulse))
            elif shapes[b] in ones and shapes[a] in others:
                found.setdefault((b, a), []).append((point, [-x for x in normal], gap, impulse))
        if extension := sim.driver.extension(extensions.ContactPoints):
            found = {
                ids: list(sim.ask(extension.contact_points, *ids)) or found[ids] for ids in found
            }
        sane = sim.space.sane_vector
        points = [
            kinds.ContactPoint(
                sane(point) or sim.blew_up(mover),
                sane(some_direction(normal)) or sim.blew_up(mover),
                -gap,
                impulse,
            )
            for some in found.values()
            for point, normal, gap, impulse in some
        ]
        return sorted(points, key=lambda each: each.point)

    def is_asked(self, first: LiveShape, second: LiveShape) -> bool:
        """Whether a pre-contact handler hears of a pair."""
        return bool(self._events.route(kinds.PreContact, first, second))

    def surface(self, first: int, second: int, point: Any, normal: Any) -> Surface | None:
        """What conveyors and handlers would make of a contact, outside the engine's step."""
        surfaces, sane = self.surfaces, self._sim.space.sane_vector
        found = surfaces.surface(first, second, sane(point), sane(some_direction(normal)))
        error, surfaces.error = surfaces.error, None
        if error is not None:
            raise error
        return found

    # Triggers

    def pull_triggers(self, event: Any) -> None:
        if type(event) in _TOUCHES and (
            event.first._record.definition.triggers or event.second._record.definition.triggers
        ):
            self._sim.journal.change(self._pull_triggers, event)

    def _pull_triggers(self, event: Any) -> None:
        journal = self._sim.journal
        journal.keep(self._events, "current")
        journal.keep_length(self._events.queue)
        self._events.current = None
        when = "begin" if isinstance(event, BEGINS) else "end"
        sides: Any = ((event.first, event.second_shape), (event.second, event.first_shape))
        for actor, shape in sides:
            for trigger in actor._record.definition.triggers:
                other = shape._actor
                if trigger.when != when or trigger.other not in (None, *words_of((shape, other))):
                    continue
                target = actor if trigger.target == "self" else other
                if trigger.action == "emit":
                    self._events.queue.append(kinds.Emitted(trigger.event, actor, other))
                elif trigger.action == "destroy" and target.alive:
                    if self.last_poses is not None:
                        self.last_poses[target] = target._pose()
                    target.destroy()
                elif target.alive and isinstance(target, LiveDynamicActor):
                    target.add_impulse(trigger.impulse)
