"""Collision filters as MuJoCo's `contype` and `conaffinity`.

MuJoCo needs only one of a pair to want the other. So a filter takes a bit as its type, and wants
the bits of those that it collides with. Filters that differ only in a negative group share some
bits: each takes another half of them, and so has one that any other lacks (Sperner's family).
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations, count

from physplug.plugin import Filter

BITS = 31


def _families(filters: Iterable[Filter]) -> list[list[Filter]]:
    families = defaultdict(list)
    for each in filters:
        families[each.category, each.mask, max(each.group, -1)].append(each)
    return list(families.values())


def _width(members: int) -> int:
    return next(bits for bits in count(1) if math.comb(bits, bits // 2) >= members)


def bits_needed(filters: Iterable[Filter]) -> int:
    return sum(_width(len(family)) for family in _families(filters))


def words_of(filters: Iterable[Filter]) -> dict[Filter, tuple[int, int]]:
    """Each one's `contype` and `conaffinity`."""
    families, spans, used = _families(filters), [], 0
    types: dict[Filter, int] = {}
    for family in families:
        bits = [1 << (used + i) for i in range(_width(len(family)))]
        halves = combinations(bits, (len(bits) + 1) // 2)
        types.update(zip(family, map(sum, halves), strict=False))
        spans.append(sum(bits))
        used += len(bits)
    words = {}
    for each, own in types.items():
        wanted = 0
        for family, span in zip(families, spans, strict=True):
            if each.group < 0 and family[0].group < 0:
                twin = family[0].replace(group=each.group)
                if each.collides_with(twin.replace(group=0)):
                    wanted |= span & ~types.get(twin, 0)
            elif each.collides_with(family[0]):
                wanted |= span
        words[each] = own, wanted
    return words
