"""Handles by serial, each for as long as something else holds it."""

from functools import partial
from typing import Any
from weakref import ref


class WeakTable:
    """`WeakValueDictionary` clears up in a Python callback, where a Ctrl-C would be lost."""

    __slots__ = ("_references",)

    def __init__(self) -> None:
        self._references: dict[int, ref[Any]] = {}

    def __setitem__(self, serial: int, handle: Any) -> None:
        self._references[serial] = ref(handle, partial(self._references.pop, serial))

    def get(self, serial: int) -> Any:
        reference = self._references.get(serial)
        return None if reference is None else reference()

    def living(self) -> dict[int, Any]:
        pairs = ((serial, reference()) for serial, reference in self._references.copy().items())
        return {serial: handle for serial, handle in pairs if handle is not None}

    def values(self) -> list[Any]:
        return list(self.living().values())

    def reset(self, handles: dict[int, Any]) -> None:
        self._references.clear()
        for serial, handle in handles.items():
            self[serial] = handle
