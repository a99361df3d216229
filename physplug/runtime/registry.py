"""The live handles of a world, by id."""

from __future__ import annotations

import heapq
from collections.abc import Iterable
from typing import Generic, TypeVar

_Handle = TypeVar("_Handle")


class Table(dict[int, _Handle], Generic[_Handle]):
    """In creation order. The next id is the lowest free one, so a restored world picks the same."""

    def __init__(self, first_id: int = 0) -> None:
        super().__init__()
        self._first_id = first_id
        self._free: list[int] = []

    def next_id(self) -> int:
        return self._free[0] if self._free else self._first_id + len(self)

    def admit(self, handle: _Handle) -> None:
        """Enter a handle under `next_id()`."""
        self[heapq.heappop(self._free) if self._free else self._first_id + len(self)] = handle

    def release(self, id_: int) -> None:
        del self[id_]
        heapq.heappush(self._free, id_)

    def reset(self, handles: Iterable[tuple[int, _Handle]]) -> None:
        self.clear()
        self.update(handles)
        self._free = [i for i in range(self._first_id, max(self, default=0)) if i not in self]
