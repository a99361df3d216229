"""From the touches that a driver reports to contacts, their begin and end, and the hook."""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from operator import neg
from typing import Any

from physplug.api import events as kinds
from physplug.driver import extensions
from physplug.driver.contract import TouchTuple
from physplug.driver.specs import Surface
from physplug.model import checks
from physplug.model.errors import InvalidValueError
from physplug.model.materials import MIXING_RULES
from physplug.runtime.events import SENSED, SOLID, Events, covers, swap, words_of
from physplug.runtime.objects.actors import LiveActor, LiveDynamicActor
from physplug.runtime.objects.shapes import LiveShape
from physplug.runtime.state.simulation import Simulation
from physplug.runtime.state.tables import Table

# The two shapes, the lower serial or the sensor first, and whether one is a sensor.
Pair = tuple[LiveShape, LiveShape, bool]
# Point, normal, approach speed, impulse and separation.
Reading = tuple[Any, Any, float, float, float]


def _some_direction(normal: Any) -> Any:
    """Engines find no normal where two shapes' cores coincide. Any one is then as good."""
    return normal if any(normal) else (0.0, 1.0, 0.0)[: len(normal)]


class Contacts:
    def __init__(self, sim: Simulation, shapes: Table[LiveShape], events: Events) -> None:
        self._sim, self._shapes, self._events = sim, shapes, events
        self.watched = 0
        self.hooked = 0
        self.pairs: dict[Pair, Reading] = {}
        """Those that have had their begin and not their end."""
        self.hook_error: BaseException | None = None
        self.last_poses: dict[LiveActor, tuple[Any, Any]] | None = None
        """Where triggers destroyed actors, if a batch has asked for that."""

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
        events, actor = self._events, shape._actor
        watched = events.recording or bool(actor._record.definition.triggers)
        hooked = False
        if events.by_word or shape._handlers or actor._handlers:
            for anchor, handlers in events.anchored_to((shape, actor)):
                heard = SOLID + SENSED if anchor is not None or shape._record.spec.sensor else SOLID
                watched = watched or any(covers(kind, heard) for kind in handlers.by_kind)
                hooked |= kinds.PreContact in handlers.by_kind
        if watched != shape._watched:
            for id_ in shape._ids:
                self._sim.driver.watch_shape(id_, watched)
            shape._watched = watched
            self.watched += 1 if watched else -1
        if hooked != shape._hooked:
            for id_ in shape._ids:
                self._pre_contact().hook_shape(id_, hooked)
            self._count_hooked(shape, hooked)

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
        elif self.hooked == 1 and hooked:
            # The collector cannot see into an engine, so a strong reference would never be freed.
            this = weakref.ref(self)
            self._pre_contact().set_pre_contact(lambda *touch: this()._ask(*touch))  # type: ignore[union-attr]

    def forget(self, shape: LiveShape) -> None:
        self.watched -= shape._watched
        if shape._hooked:
            self._count_hooked(shape, False)

    def rewatch(self, flags_unknown: bool) -> None:
        """The driver is new, or has loaded a snapshot and may have any flags."""
        sim = self._sim
        self.watched = self.hooked = 0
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

    def _merged(self, touches: Iterable[TouchTuple[Any]]) -> dict[Pair, Reading]:
        """One reading a pair of shapes: that of its hardest touch, with the sum of impulses."""
        shapes = self._shapes
        pairs: dict[Pair, Reading] = {}
        for a, b, point, normal, speed, impulse, gap in touches:
            first, second = shapes[a], shapes[b]
            one, two = first._record, second._record
            sensed = one.spec.sensor or two.spec.sensor
            if two.spec.sensor or (not sensed and one.serial > two.serial):
                first, second, normal = second, first, tuple(map(neg, normal))
            pair = (first, second, sensed)
            if sensed:
                point, normal, speed, impulse, gap = (), (), 0.0, 0.0, 0.0
            elif (other := pairs.get(pair)) is not None:
                if other[3] >= impulse:
                    point, normal = other[:2]
                speed, impulse, gap = max(speed, other[2]), impulse + other[3], min(gap, other[4])
            pairs[pair] = (point, normal, speed, impulse, gap)
        return pairs

    def _event(self, solid: Any, sensing: Any, pair: Pair, reading: Reading) -> Any:
        first, second, sensed = pair
        if sensed:
            return sensing(first._actor, second._actor, first, second)
        sane = self._sim.space.sane_vector
        point, normal = sane(reading[0]), sane(_some_direction(reading[1]))
        if point is None or normal is None:
            self._sim.blew_up(second._actor if second._actor.kind == "dynamic" else first._actor)
        return solid(first._actor, second._actor, first, second, point, normal, *reading[2:])

    def collect(self) -> None:
        """After a step: queue the ends, then the begins, each in the shapes' creation order."""
        sim, before = self._sim, self.pairs
        touches = sim.driver.watched_touches() if self.watched else ()
        if not touches and not before:
            return
        now, queue = self._merged(touches), self._events.queue
        changes = []
        if before.keys() != now.keys():
            for pair in sorted(before.keys() - now.keys(), key=_serials):
                changes.append(self._event(kinds.ContactEnd, kinds.SensorLeave, pair, before[pair]))
            for pair in sorted(now.keys() - before.keys(), key=_serials):
                changes.append(self._event(kinds.ContactBegin, kinds.SensorEnter, pair, now[pair]))
        self.pairs = now
        queue += changes

    def still_stands(self, event: Any) -> bool:
        """A begin whose shape an earlier handler destroyed is withdrawn, and gets no end."""
        if not isinstance(event, kinds.ContactBegin | kinds.SensorEnter):
            return True
        if event.first_shape.alive and event.second_shape.alive:
            return True
        pair: Any = (event.first_shape, event.second_shape, isinstance(event, kinds.SensorEnter))
        self.pairs.pop(pair, None)
        return False

    def _pairs_of(self, actor: LiveActor | None) -> list[tuple[Pair, Reading]]:
        sim = self._sim
        if sim.in_engine:
            sim.refuse_inside_engine()
        if not self.watched:
            sim.requirements.feature("contact_events")
        touches = sim.ask(sim.driver.touches, None if actor is None else actor._id)
        if not touches:
            return []
        return sorted(self._merged(touches).items(), key=lambda item: _serials(item[0]))

    def present(self, actor: LiveActor | None) -> list[kinds.Contact[Any, Any, Any]]:
        contacts: list[kinds.Contact[Any, Any, Any]] = []
        for pair, reading in self._pairs_of(actor):
            if not pair[2]:
                contact = self._event(kinds.Contact, None, pair, reading)
                contacts.append(swap(contact) if contact.second is actor else contact)
        return contacts

    def touching(self, actor: LiveActor) -> list[LiveActor]:
        actors = (shape._actor for pair, _ in self._pairs_of(actor) for shape in pair[:2])
        return [other for other in dict.fromkeys(actors) if other is not actor]

    # Triggers

    def pull_triggers(self, event: Any) -> None:
        actors: Any = (event.first, event.second) if isinstance(event, SOLID + SENSED) else ()
        if actors and (
            actors[0]._record.definition.triggers or actors[1]._record.definition.triggers
        ):
            self._sim.journal.change(self._pull_triggers, event)

    def _pull_triggers(self, event: Any) -> None:
        journal = self._sim.journal
        journal.keep(self._events, "current")
        journal.keep_length(self._events.queue)
        self._events.current = None
        when = "begin" if isinstance(event, kinds.ContactBegin | kinds.SensorEnter) else "end"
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

    # The hook

    def _ask(self, a: int, b: int, point: Any, normal: Any) -> Surface | None:
        """Called from inside the engine, so an error waits until the step is over."""
        if self.hook_error is not None:
            return None
        try:
            return self.surface(self._shapes[a], self._shapes[b], point, normal)
        except BaseException as error:
            self.hook_error = error
            return None

    def surface(
        self, first: LiveShape, second: LiveShape, point: Any, normal: Any
    ) -> Surface | None:
        space, one, two = self._sim.space, first._record.spec, second._record.spec
        point, normal = space.sane_vector(point), space.sane_vector(_some_direction(normal))
        if one.sensor or two.sensor or point is None or normal is None:
            return None
        settings = self._sim.settings
        mixed = (
            MIXING_RULES[settings.friction_mixing](one.friction, two.friction),
            MIXING_RULES[settings.restitution_mixing](one.restitution, two.restitution),
        )
        contact = kinds.PreContact(
            first._actor, second._actor, first, second, point, normal, *mixed
        )
        turned = False
        for handler, swapped in self._events.listeners(contact):
            if swapped != turned:
                contact, turned = swap(contact), swapped
            if handler.call is not None:
                handler.call(contact)
        friction = checks.non_negative(contact.friction, "A contact's friction")
        restitution = checks.non_negative(contact.restitution, "A contact's restitution")
        speed = checks.number(contact.surface_speed, "A contact's surface_speed")
        if speed and space.dimensions == 3:
            raise InvalidValueError("A contact's surface_speed is for 2D worlds.")
        if contact.enabled and (friction, restitution, speed) == (*mixed, 0.0):
            return None
        return Surface(
            bool(contact.enabled),
            None if friction == mixed[0] else friction,
            None if restitution == mixed[1] else restitution,
            speed,
        )


def _serials(pair: Pair) -> tuple[int, int]:
    return pair[0]._record.serial, pair[1]._record.serial
