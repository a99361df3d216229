"""Begin and end events from a driver that tracks its touches. A pair that lasts costs nothing."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from physplug.api.events import ContactBegin, SensorEnter
from physplug.driver.fast_lane import TouchTracker, Tracked
from physplug.runtime.contacts.touches import NO_READING, Pair, Reading, joined, pair_of, serials
from physplug.runtime.state.registry import Registry

# A begin is listed after the serials of its shapes, which are its place among the others.
_place, _event = itemgetter(0), itemgetter(1)


class Tracking:
    """After an interrupt, each method can be called again for the same step."""

    def __init__(self, tracker: TouchTracker, registry: Registry) -> None:
        self.tracker, self._shapes, self._sim = tracker, registry.shapes, registry.sim
        self.tickets: dict[int, tuple[Pair, int]] = {}
        """Each with the driver's id for the pair's first shape."""
        self.withdrawn: set[Pair] = set()
        """Those that get no end. They have a destroyed shape, so the next step is their last."""
        self._shared: dict[Pair, tuple[int, set[int]]] = {}
        """Of pairs with sensors or tiles, which may have several: the first step and tickets."""
        self.told = -1
        """The last step whose events are in the queue."""

    def start(self) -> None:
        """The events of this step have been worked out in another way."""
        self.tickets.clear()
        self._shared, self.withdrawn = {}, set()
        self.begins(self.tracker.touch_changes(True)[1])

    def begins(self, met: Sequence[Tracked]) -> list[Any]:
        shapes, tickets, begun = self._shapes, self.tickets, []
        others: dict[Pair, Reading] = {}
        for ticket, a, b, point, normal, speed, impulse, gap in met:
            first, second = shapes[a], shapes[b]
            if point is None or normal is None:
                self._sim.blew_up((second if second._actor.kind == "dynamic" else first)._actor)
            one, two = first._record, second._record
            if one.spec.sensor or two.spec.sensor or one.id != a or two.id != b:
                pair = pair_of(first, second)
                tickets[ticket] = pair, a if pair[0] is first else b
                since, own = self._shared.setdefault(pair, (self._sim.clock.steps, set()))
                own.add(ticket)
                if since == self._sim.clock.steps:
                    touch = ticket, a, b, point, normal, speed, impulse, gap
                    reading = _reading(touch, *tickets[ticket])
                    known = not pair[2] and others.get(pair)
                    others[pair] = joined(known, reading) if known else reading
                continue
            if one.serial < two.serial:
                tickets[ticket], place = ((first, second, False), a), (one.serial, two.serial)
            else:
                tickets[ticket], place = ((second, first, False), b), (two.serial, one.serial)
                # If no handler is for the older shape, none can tell that it does not come first.
                if second._watched:
                    first, second, normal = second, first, -normal
            event = ContactBegin(
                first._actor, second._actor, first, second, point, normal, speed, impulse, gap
            )
            begun.append((place, event))
        for (first, second, sensed), (point, normal, *rest) in others.items():
            names = first._actor, second._actor, first, second
            if sensed:
                other: Any = SensorEnter(*names)
            else:
                other = ContactBegin(*names, point, self._sim.space.sane_vector(normal), *rest)
            begun.append((serials((first, second, sensed)), other))
        begun.sort(key=_place)
        return list(map(_event, begun))

    def ends(self) -> dict[Pair, Reading]:
        """With their last readings. A pair that has a new ticket since `begins` goes on."""
        parted, ended = self.tracker.parted_touches(), {}
        spent = {touch[0] for touch in parted}
        for touch in parted:
            pair, first = self.tickets[touch[0]]
            lasts = pair in self._shared and not self._shared[pair][1] <= spent
            if not lasts and pair not in self.withdrawn:
                ended[pair] = _reading(touch, pair, first)
        return ended

    def forget(self, parted: Sequence[int]) -> None:
        tickets, shared = self.tickets, self._shared
        for ticket in parted if shared else ():
            if ticket in tickets and (pair := tickets[ticket][0]) in shared:
                shared[pair][1].discard(ticket)
                if not shared[pair][1]:
                    del shared[pair]
        for ticket in parted:
            tickets.pop(ticket, None)
        if self.withdrawn:
            self.withdrawn = set()

    def pairs(self) -> dict[Pair, Reading]:
        """Those that have had their begin and not their end."""
        pairs = {}
        for touch in self.tracker.tracked_touches():
            if (known := self.tickets.get(touch[0])) and known[0] not in self.withdrawn:
                pairs[known[0]] = _reading(touch, *known)
        return pairs


def _reading(touch: Tracked, pair: Pair, first: int) -> Reading:
    if pair[2]:
        return NO_READING
    return (touch[3], -touch[4], touch[5], touch[6], touch[7]) if touch[1] != first else touch[3:]
