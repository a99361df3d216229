"""The pairs that begin and end, from a driver that tracks them. Those that last cost nothing."""

from physplug.driver.finder import TouchTracker, Tracked
from physplug.runtime.contacts.touches import NO_READING, Pair, Reading, joined, pair_of
from physplug.runtime.state.shape_table import ShapeTable


class Tracking:
    """Until `commit`, the changes of a step can be asked for again."""

    def __init__(self, tracker: TouchTracker, shapes: ShapeTable) -> None:
        self._tracker, self._shapes = tracker, shapes
        self.in_step = False
        """Whether the tracker's pairs are the runtime's. If not, the next call starts afresh."""
        self._tickets: dict[int, tuple[Pair, bool]] = {}
        """Each with whether the driver names the two the other way round."""
        self._shared: dict[Pair, set[int]] = {}
        """The tickets of the pairs that may have several, as one is of tiles."""
        self._spent: list[Tracked] = []

    def changes(
        self, before: dict[Pair, Reading]
    ) -> tuple[dict[Pair, Reading], dict[Pair, Reading]]:
        """The pairs of `before` that ended, with their last readings, and those that began."""
        afresh, shapes = not self.in_step, self._shapes
        if afresh:
            self._tickets, self._shared = {}, {}
        parted, met = self._tracker.touch_changes(afresh)
        if not (parted or met or afresh):
            return {}, {}
        tickets, shared = self._tickets, self._shared
        begun: dict[Pair, Reading] = {}
        for touch in met:
            first = shapes[touch[1]]
            pair = pair_of(first, shapes[touch[2]])
            turned = pair[0] is not first
            tickets[touch[0]] = pair, turned
            reading = _reading(touch, pair, turned)
            if shapes.tiled and (pair[0] in shapes.tiled or pair[1] in shapes.tiled):
                shared.setdefault(pair, set()).add(touch[0])
                reading = joined(begun[pair], reading) if pair in begun else reading
            begun[pair] = reading
        ended = {pair: before[pair] for pair in before.keys() - begun.keys()} if afresh else {}
        for touch in parted:
            if known := tickets.get(touch[0]):
                pair = known[0]
                if pair in shared:
                    shared[pair].discard(touch[0])
                if pair in before and pair not in begun and not shared.get(pair):
                    ended[pair] = _reading(touch, *known)
        self._spent = list(parted)
        for pair in begun.keys() & before.keys():
            del begun[pair]
        return ended, begun

    def commit(self) -> None:
        spent, self._spent, self.in_step = self._spent, [], True
        for touch in spent:
            known = self._tickets.pop(touch[0], None)
            if known and self._shared and not self._shared.get(known[0]):
                self._shared.pop(known[0], None)

    def brought_up_to_date(self, pairs: dict[Pair, Reading]) -> dict[Pair, Reading]:
        """The runtime has only the first reading of a pair. These are the last."""
        pairs = dict(pairs)
        for touch in self._tracker.tracked_touches() if self.in_step else ():
            if (known := self._tickets.get(touch[0])) and known[0] in pairs:
                pairs[known[0]] = _reading(touch, *known)
        return pairs


def _reading(touch: Tracked, pair: Pair, turned: bool) -> Reading:
    if pair[2]:
        return NO_READING
    return (touch[3], -touch[4], touch[5], touch[6], touch[7]) if turned else touch[3:]
