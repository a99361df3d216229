"""Filters as SAPIEN's four words: (own bit, bits that it meets, ignore flag, ignore id).

SAPIEN lets a pair collide if either one's second word has the other's bit. So each distinct filter
gets a bit, and only the newer of two has to name the older.
"""

from collections import Counter
from typing import NamedTuple

from physplug.plugin import Filter, InvalidValueError

_BITS = 32
_GROUPS = 0x10000
NOTHING = (0, 0, 0, 0)


class Sort(NamedTuple):
    """All that decides what a shape meets."""

    filter: Filter
    sensor: bool
    bare: bool
    """An edge without a radius."""

    def meets(self, other: "Sort") -> bool:
        if (self.sensor and other.sensor) or (self.bare and other.bare):
            return False
        return self.filter.collides_with(other.filter)

    def ungrouped(self) -> "Sort":
        """Negative groups need no bit, as the last two words hold them."""
        mine = self.filter
        return self._replace(filter=mine.replace(group=0)) if mine.group < 0 else self


class Filters:
    def __init__(self) -> None:
        self._users: Counter[Sort] = Counter()
        self._words: dict[Sort, tuple[int, int]] = {}
        self.stale = False
        """Whether the words of a sort that is in use have changed."""

    def take(self, sort: Sort) -> None:
        sort = sort.ungrouped()
        if sort not in self._words:
            self._enrol(sort)
        self._users[sort] += 1

    def release(self, sort: Sort) -> None:
        self._users[sort.ungrouped()] -= 1

    def words(self, sort: Sort) -> tuple[int, int, int, int]:
        group = sort.filter.group
        return *self._words[sort.ungrouped()], int(group < 0), max(-group, 0) % _GROUPS

    def _enrol(self, sort: Sort) -> None:
        bit = 1 << len(self._words) if len(self._words) < _BITS else self._reclaim()
        self._words[sort] = bit, 0
        met = sum(theirs for other, (theirs, _) in self._words.items() if sort.meets(other))
        self._words[sort] = bit, met

    def _reclaim(self) -> int:
        unused = next((sort for sort in self._words if not self._users[sort]), None)
        if unused is None:
            raise InvalidValueError(
                f"physx takes at most {_BITS} distinct collision filters in a world. "
                "Filters that differ only in a negative group count as one."
            )
        del self._users[unused]
        bit, _ = self._words.pop(unused)
        self._words = {sort: (own, met & ~bit) for sort, (own, met) in self._words.items()}
        self.stale = True
        return bit
