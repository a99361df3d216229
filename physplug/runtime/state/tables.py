"""The live handles of one kind, by id and by what they are called."""

import heapq
from collections.abc import Collection, Hashable, Iterable
from typing import Any, Generic, TypeVar

_Handle = TypeVar("_Handle")


class _Index:
    """From each of the `_keys()` that a handle gives, such as its name, to the handles."""

    def __init__(self, handles: Iterable[Any]) -> None:
        self.handles: dict[Hashable, dict[Any, None]] = {}
        self._keys: dict[Any, set[Hashable]] = {}
        for handle in handles:
            self.add(handle)

    def add(self, handle: Any) -> None:
        if keys := set(handle._keys()):
            self._keys[handle] = keys
            for key in keys:
                self.handles.setdefault(key, {})[handle] = None

    def remove(self, handle: Any) -> None:
        for key in self._keys.pop(handle, ()):
            del self.handles[key][handle]
            if not self.handles[key]:
                del self.handles[key]


class Table(dict[int, _Handle], Generic[_Handle]):
    """In creation order. The next id is the lowest free one, so a restored world picks the same."""

    def __init__(self, first_id: int = 0) -> None:
        super().__init__()
        self._first_id = first_id
        self._free: list[int] = []
        self._lent = 0
        """How many ids are in use without a handle of their own."""
        self._index: _Index | None = None
        """Made by the first search, and kept up from then on."""

    def next_id(self) -> int:
        return self._free[0] if self._free else self._first_id + len(self) + self._lent

    def next_ids(self, count: int) -> list[int]:
        """Those that so many handles will get in turn."""
        free, fresh = self._free, self._first_id + len(self) + self._lent
        if count == 1:
            return [free[0] if free else fresh]
        # The least n of a heap lie in its first n levels.
        used = heapq.nsmallest(count, free[: 2 ** min(count, 30)]) if free else ()
        return [*used, *range(fresh + len(free), fresh + count)]

    def admit(self, handle: _Handle) -> None:
        """Enter a handle under `next_id()`."""
        free = self._free
        self[heapq.heappop(free) if free else self._first_id + len(self) + self._lent] = handle
        if self._index:
            self._index.add(handle)

    def release(self, id_: int) -> None:
        handle = self.pop(id_)
        heapq.heappush(self._free, id_)
        if self._index:
            self._index.remove(handle)

    def reset(self, handles: Iterable[tuple[int, _Handle]]) -> None:
        self._index = None
        self.clear()
        self.update(handles)
        self.mend()

    def mend(self) -> None:
        """Work out all else from the handles, as after an `admit` that was cut in two."""
        self._index = None
        taken = self._taken()
        self._free = [i for i in range(self._first_id, max(taken, default=0)) if i not in taken]

    def _taken(self) -> Collection[int]:
        return self.keys()

    def refile(self, handle: _Handle) -> None:
        """Its keys may have changed."""
        if self._index:
            self._index.remove(handle)
            self._index.add(handle)

    def having(self, field: str, value: Hashable) -> list[_Handle]:
        """In creation order."""
        if self._index is None:
            self._index = _Index(self.values())
        found = self._index.handles.get((field, value), ())
        return sorted(found, key=lambda handle: handle._record.serial)
