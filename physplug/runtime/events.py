"""Handlers and hooks, and the delivery of events to them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from msgspec.structs import replace

from physplug.api import events as kinds
from physplug.api.events import Event, Selector
from physplug.api.handle import Subscription
from physplug.model.errors import InvalidValueError
from physplug.runtime.handles import ENDED, LiveNamed, as_actor, own
from physplug.runtime.state.handlers import Handlers
from physplug.runtime.state.interrupts import REFUSALS, finished
from physplug.runtime.state.registry import Registry
from physplug.runtime.state.requirements import Requirements

_Subjects = Sequence[Any]
SOLID = (kinds.ContactBegin, kinds.ContactEnd)
SENSED = (kinds.SensorEnter, kinds.SensorLeave)
BEGINS = (kinds.ContactBegin, kinds.SensorEnter)
_OF_SHAPES = frozenset(SOLID + SENSED)
_MOST_ROUTES = 16384
_ZONE_EVENTS = (kinds.ZoneEnter, kinds.ZoneLeave)


class Handler(Subscription):
    """It is kept by its `anchor`, so that a handle's handlers go when the handle does."""

    FIELDS = ("anchor", "anchor_is_first", "call", "kind", "order", "other")
    __slots__ = (*FIELDS, "events")

    events: Events
    kind: type[Event]
    call: Callable[[Any], object] | None
    anchor: Any
    other: Any
    anchor_is_first: bool
    order: int

    def wants(self, *kinds_of_event: type[Event]) -> bool:
        return covers(self.kind, kinds_of_event)

    def require(self, requirements: Requirements) -> None:
        if self.kind is kinds.PreContact:
            requirements.feature("pre_contact")
        elif self.wants(*SOLID, *SENSED):
            requirements.feature("contact_events")

    def cancel(self) -> None:
        if self.call is not None:
            self.events.unsubscribe(self)

    def __getstate__(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.FIELDS}
        return {"world": self.events.registry.world, **fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.events = state.pop("world")._registry.events
        for name, value in state.items():
            setattr(self, name, value)


class Hook(Subscription):
    def __init__(self, call: Callable[[Any], object], hooks: list[Hook]) -> None:
        if not callable(call):
            raise InvalidValueError(f"A hook must be callable, not {call!r:.60}.")
        self.call: Callable[[Any], object] | None = call
        self._hooks = hooks
        hooks += (self,)

    def cancel(self) -> None:
        if self in self._hooks:
            self.call = None
            self._hooks.remove(self)


class Events:
    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.before: list[Hook] = []
        self.after: list[Hook] = []
        self.by_word: dict[str | None, Handlers] = {}
        """The handlers anchored to a tag or a name, or to anything."""
        self.subscribed = 0
        self.queue: deque[Event] = deque()
        self.current: tuple[Event, Iterator[tuple[Handler, Event]]] | None = None
        """The event that has left the queue, and the calls that are still due for it."""
        self.recording = False
        self.recorded: list[Event] = []
        self.zones_watched = self.ends_watched = False
        self.routes: dict[tuple[Any, ...], Any] = {}
        """What has been worked out about audiences, since the handlers last changed."""
        self._audiences: dict[tuple[Any, ...], object] = {}
        self.plans: dict[tuple[int, int], Any] = {}
        """By two shapes' ids: all that their pre-contact needs, until one of `planned` changes."""
        self.planned: set[Any] = set()

    def subscribe(
        self, kind: type[Event], call: Callable[[Any], object], first: Selector, second: Selector
    ) -> Handler:
        registry = self.registry
        registry.sim.require_unlocked()
        if not (isinstance(kind, type) and issubclass(kind, Event)):
            raise InvalidValueError(
                f"event must be a class such as ContactBegin, not {kind!r:.60}."
            )
        if not callable(call):
            raise InvalidValueError(f"handler must be callable, not {call!r:.60}.")
        first, second = as_actor(first), as_actor(second)
        for selector in (first, second):
            if isinstance(selector, LiveNamed):
                own(registry, selector, type(selector), "A handler's subject")
            elif selector is not None and not isinstance(selector, str):
                raise InvalidValueError(
                    f"A handler is for an actor, shape, joint, zone or tag, not {selector!r:.60}."
                )
        handler = Handler()
        handler.events, handler.kind, handler.call = self, kind, call
        handler.anchor_is_first = _narrowness(first) >= _narrowness(second)
        handler.anchor, handler.other = (first, second)[:: 1 if handler.anchor_is_first else -1]
        handler.order = self.subscribed
        handler.require(registry.sim.requirements)
        registry.sim.journal.change(self.enter, handler)
        return handler

    def enter(self, handler: Handler) -> None:
        self.subscribed = max(self.subscribed, handler.order + 1)
        self.zones_watched = self.zones_watched or handler.wants(*_ZONE_EVENTS)
        self.ends_watched = self.ends_watched or handler.wants(kinds.ContactEnd, kinds.SensorLeave)
        anchor = handler.anchor
        handlers = self._anchored(anchor) or Handlers()
        new_kind = handler.kind not in handlers.by_kind
        self.registry.sim.journal.entries.append((self._remove, handler))
        if isinstance(anchor, LiveNamed):
            anchor._handlers = handlers
        else:
            self.by_word[anchor] = handlers
        self.forget_routes()
        handlers.add(handler)
        if isinstance(handler.other, LiveNamed) and handler.other._handlers is None:
            # That sets it apart from those of the same name and tags.
            handler.other._handlers = Handlers()
            self.registry.contacts.refresh(handler.other)
        if new_kind:
            self.registry.contacts.refresh(anchor)

    def unsubscribe(self, handler: Handler) -> None:
        finished(lambda: self._remove(handler))
        sim, handlers = self.registry.sim, self._anchored(handler.anchor)
        # A handler may cancel itself while the engine runs. Its shapes are then heard a while more.
        if not sim.locked and not (handlers and handler.kind in handlers.by_kind):
            sim.journal.change(self.registry.contacts.refresh, handler.anchor)

    def _remove(self, handler: Handler) -> None:
        handler.call = None
        self.forget_routes()
        if handlers := self._anchored(handler.anchor):
            handlers.remove(handler)
            if not handlers.by_kind:
                self.by_word.pop(handler.anchor, None)

    def _anchored(self, anchor: Any) -> Handlers | None:
        return anchor._handlers if isinstance(anchor, LiveNamed) else self.by_word.get(anchor)

    def all_handlers(self) -> Iterator[Handler]:
        registry = self.registry
        for handlers in self.by_word.values():
            yield from handlers
        tables: Iterable[Any] = (registry.actors, registry.shapes, registry.joints, registry.zones)
        for table in tables:
            for handle in table.values():
                yield from handle._handlers or ()

    def anchored_to(self, subjects: _Subjects) -> Iterator[tuple[Any, Handlers]]:
        """Each of these handles and their words, and None for anything, that has handlers."""
        by_word = self.by_word
        for subject in subjects:
            if handlers := getattr(subject, "_handlers", None):
                yield subject, handlers
        if by_word:
            if None in by_word:
                yield None, by_word[None]
            if len(by_word) > (None in by_word):
                for word in words_of(subjects):
                    if word in by_word:
                        yield word, by_word[word]

    def forget_routes(self) -> None:
        self.routes, self.plans, self.planned = {}, {}, set()

    def forget_audience(self, shape: Any) -> None:
        """The shape has changed or is gone."""
        if shape._audience is shape:
            self.routes = {}
        if shape in self.planned:
            self.plans, self.planned = {}, set()
        shape._audience = None

    def _audience(self, shape: Any) -> Any:
        """The shape itself if a handler names it or its actor, and else a token of their words."""
        its, actor = shape._record.definition, shape._actor._record.definition
        if shape._handlers is None and shape._actor._handlers is None:
            if len(self._audiences) > _MOST_ROUTES:
                self._audiences = {}
            words = its.name, its.tags, actor.name, actor.tags
            audience: Any = self._audiences.setdefault(words, object())
        else:
            audience = shape
        if shape._id != ENDED:
            shape._audience = audience
        return audience

    def _keep(self, key: tuple[Any, ...], answer: Any, *shapes: Any) -> None:
        if len(self.routes) > _MOST_ROUTES:
            self.routes = {}
        if all(shape._id != ENDED or shape not in key for shape in shapes):
            self.routes[key] = answer

    def wants_of(self, shape: Any) -> tuple[bool, bool]:
        """Whether a handler may want a shape's touches, and whether its pre-contacts."""
        if not self.subscribed:
            return False, False
        record, actor = shape._record, shape._actor
        sensor = record.spec.sensor
        key: tuple[Any, ...]
        if shape._handlers is None and actor._handlers is None:
            its, named = record.definition, actor._record.definition
            key = its.name, its.tags, named.name, named.tags, sensor
        else:
            key = self._audience(shape), sensor
        wants: tuple[bool, bool] | None = self.routes.get(key)
        if wants is None:
            watched = hooked = False
            for anchor, handlers in self.anchored_to((shape, shape._actor)):
                heard = SOLID + SENSED if anchor is not None or sensor else SOLID
                watched = watched or any(covers(kind, heard) for kind in handlers.by_kind)
                hooked |= kinds.PreContact in handlers.by_kind
            self._keep(key, wants := (watched, hooked), shape)
        return wants

    def route(self, kind: type[Event], first: Any, second: Any) -> list[tuple[Handler, bool]]:
        """The listeners to an event between two shapes."""
        key = (
            kind,
            first._audience or self._audience(first),
            second._audience or self._audience(second),
        )
        found: list[tuple[Handler, bool]] | None = self.routes.get(key)
        if found is None:
            found = self._listeners(kind, (first, first._actor), (second, second._actor))
            self._keep(key, found, first, second)
        return found

    def _listeners(
        self, happened: type[Event], first: _Subjects, second: _Subjects
    ) -> list[tuple[Handler, bool]]:
        """The handlers for an event in order, each with whether it wants the two swapped."""
        hook = happened is kinds.PreContact
        found: dict[Handler, bool] = {}
        for near, far, near_is_first in ((first, second, True), (second, first, False)):
            for _, handlers in self.anchored_to(near):
                for handler in _selecting(handlers, far):
                    kind = handler.kind
                    if kind is kinds.PreContact if hook else issubclass(happened, kind):
                        swapped = handler.anchor_is_first != near_is_first
                        found[handler] = swapped and found.get(handler, True)
        return sorted(found.items(), key=lambda listener: listener[0].order)

    def deliver(
        self, withdraw: Callable[[Event], None], then: Callable[[Event], None] | None
    ) -> None:
        """Empty the queue. The first error of a handler is raised once all have had their turn.

        After an interrupt, the next call goes on where this one stopped. A begin whose shape an
        earlier handler destroyed is withdrawn.
        """
        errors: list[Exception] = []
        event: Any
        queue = self.queue
        while queue or self.current:
            if self.current:
                event, due = self.current
            else:
                event = queue[0]
                kind = type(event)
                if kind in _OF_SHAPES:
                    first, second = event.first_shape, event.second_shape
                    if (first._id == ENDED or second._id == ENDED) and kind in BEGINS:
                        withdraw(event)
                        del queue[0]
                        continue
                    listeners = self.routes.get((kind, first._audience, second._audience))
                    if listeners is None:
                        listeners = self.route(kind, first, second)
                else:
                    listeners = self._listeners(kind, *_subjects(event))
                if len(listeners) == 1 and then is None and not self.recording:
                    # The usual event, of which nothing is due once its handler has been called.
                    [(handler, swapped)] = listeners
                    event, call = swap(event) if swapped else event, handler.call
                    del queue[0]
                    try:
                        if call is not None:
                            call(event)
                    except Exception as error:
                        errors.append(error)
                    continue
                calls = []
                for handler, swapped in listeners:
                    calls.append((handler, swap(event) if swapped else event))
                due = iter(calls)
                self.current = event, due
                if self.recording:
                    self.recorded += (event,)
                del queue[0]
            for handler, given in due:
                try:
                    if handler.call is not None:
                        handler.call(given)
                except Exception as error:
                    errors.append(error)
            if then is not None:
                try:
                    then(event)
                except REFUSALS as error:
                    errors.append(error)
            self.current = None
        if errors:
            raise errors[0]


@cache
def covers(kind: type[Event], others: tuple[type[Event], ...]) -> bool:
    return any(issubclass(other, kind) for other in others)


def _narrowness(selector: Selector) -> int:
    return 0 if selector is None else 1 if isinstance(selector, str) else 2


def words_of(subjects: _Subjects) -> set[str]:
    words = set()
    for subject in subjects:
        if isinstance(subject, str):
            words.add(subject)
        elif subject is not None:
            named = subject._record.definition
            words.update(named.tags)
            if named.name is not None:
                words.add(named.name)
    return words


def _selecting(handlers: Handlers, subjects: _Subjects) -> Iterable[Handler]:
    """Those whose other selector takes one of these."""
    by_other = handlers.by_other
    if len(by_other) == 1 and None in by_other:
        return by_other[None]
    selectors = {None, *subjects, *words_of(subjects)}
    return [handler for selector in selectors for handler in by_other.get(selector, ())]


def _subjects(event: Any) -> tuple[_Subjects, _Subjects]:
    """What a selector can match on either side of an event."""
    match event:
        case kinds.ZoneEnter() | kinds.ZoneLeave():
            return (event.zone,), (event.actor,)
        case kinds.JointBreak():
            return (event.joint, event.first), (event.joint, event.second)
        case kinds.OutOfBounds():
            return (event.actor,), ()
        case _:
            return (event.name, event.first), (event.second,)


def swap(event: Any) -> Any:
    """A pair of shapes the other way round. Other events have a fixed order."""
    if isinstance(event, kinds.Contact):
        return type(event)(
            event.second,
            event.first,
            event.second_shape,
            event.first_shape,
            event.point,
            -event.normal,
            event.approach_speed,
            event.impulse,
            event.separation,
        )
    if not hasattr(event, "first_shape"):
        return event
    swapped = replace(
        event,
        first=event.second,
        second=event.first,
        first_shape=event.second_shape,
        second_shape=event.first_shape,
    )
    if hasattr(event, "normal"):
        swapped.normal = -event.normal
    return swapped
