"""What is wrong with a file, and where."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from physplug.model.errors import InvalidValueError

T = TypeVar("T")


class Fault(Exception):
    """A cause, which gathers its place as it rises through the reader."""

    def __init__(self, cause: str, place: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.place = place

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}" if self.place else self.cause


def located(error: Fault | InvalidValueError, place: str) -> Fault:
    """The error, with `place` put before the place it has."""
    if not isinstance(error, Fault):
        return Fault(str(error), place)
    joint = "." if place and error.place and not error.place.startswith("[") else ""
    return Fault(error.cause, place + joint + error.place)


@contextmanager
def at(place: str) -> Iterator[None]:
    try:
        yield
    except (Fault, InvalidValueError) as error:
        raise located(error, place) from None


def each(items: Any, place: str, read: Callable[[Any], T]) -> list[T]:
    """Read the items of a list, naming the one at fault."""
    if not isinstance(items, list | tuple):
        raise Fault(f"expected a list, not {shown(items)}.", place)
    results: list[T] = []
    try:
        for item in items:
            results.append(read(item))
    except (Fault, InvalidValueError) as error:
        raise located(error, f"{place}[{len(results)}]") from None
    return results


def shown(value: Any) -> str:
    """A value of a file, short enough for a message."""
    if isinstance(value, dict):
        return "a table of keys"
    if isinstance(value, list):
        return f"a list of {len(value)}"
    return "null" if value is None else f"{value!r:.60}"


def one_of(words: Iterable[str]) -> str:
    *most, last = words
    return f"{', '.join(most)} or {last}" if most else last


class Remarks:
    """A file's warnings. One that recurs is given once, with its first place and a count."""

    def __init__(self) -> None:
        self._places: dict[str, tuple[str, int]] = {}
        self._skipped: dict[str, tuple[str, int]] = {}

    def add(self, place: str, remark: str) -> None:
        _count(self._places, place, remark)

    def skip(self, place: str, what: str) -> None:
        """Note something that is left out and needs no warning. `check` lists it."""
        _count(self._skipped, place, what)

    def absorb(self, place: str, other: "Remarks") -> None:
        """Take those of a file that this one includes."""
        for remark in other:
            self.add(place, remark)
        for what in other.skipped:
            self.skip(place, what)

    def __iter__(self) -> Iterator[str]:
        return _lines(self._places)

    @property
    def skipped(self) -> list[str]:
        return list(_lines(self._skipped))


def _count(places: dict[str, tuple[str, int]], place: str, remark: str) -> None:
    first, count = places.get(remark, (place, 0))
    places[remark] = first, count + 1


def _lines(places: dict[str, tuple[str, int]]) -> Iterator[str]:
    for remark, (place, count) in places.items():
        more = f" (and {count - 1:,} more)" if count > 1 else ""
        yield f"{place}{more}: {remark}" if place else remark
