"""The handlers that share an anchor, filed so that an event finds its own without a search."""

from collections.abc import Iterator
from typing import Any


class Handlers:
    """Adding or removing one twice does no harm."""

    __slots__ = ("by_kind", "by_other")

    def __init__(self) -> None:
        self.by_kind: dict[Any, dict[Any, None]] = {}
        self.by_other: dict[Any, dict[Any, None]] = {}
        """By what they select on the far side of an event."""

    def add(self, handler: Any) -> None:
        self.by_kind.setdefault(handler.kind, {})[handler] = None
        self.by_other.setdefault(handler.other, {})[handler] = None

    def remove(self, handler: Any) -> None:
        for files, key in ((self.by_kind, handler.kind), (self.by_other, handler.other)):
            files.get(key, {}).pop(handler, None)
            if not files.get(key):
                files.pop(key, None)

    def __iter__(self) -> Iterator[Any]:
        return (handler for handlers in self.by_kind.values() for handler in handlers)
