"""The live shapes, by the ids that the driver has for them."""

import heapq
from collections.abc import Collection, Iterable
from typing import Any

from physplug.driver.specs import ShapeSpec
from physplug.runtime.state.tables import Table
from physplug.runtime.state.tiling import driver_shapes


class ShapeTable(Table[Any]):
    """A shape of tiles is several of the driver's. Each of their ids gives its one handle."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: dict[int, tuple[Any, ShapeSpec[Any]]] = {}
        self.tiled: dict[Any, None] = {}
        self.changed: set[int] | None = None
        """The ids that an index has yet to hear of, if there is one."""

    def __missing__(self, id_: int) -> Any:
        return self.parts[id_][0]

    def spec_of(self, id_: int) -> ShapeSpec[Any]:
        spec: ShapeSpec[Any] = self.parts[id_][1] if id_ in self.parts else self[id_]._record.spec
        return spec

    def buried(self, point: Any) -> list[Any]:
        """The tiles in whose solid cells a point lies. The driver has only their outlines."""
        return [shape for shape in self.tiled if shape._buries(point)]

    def note(self, id_: int) -> None:
        """A shape of the driver's has come, gone or changed."""
        if self.changed is not None:
            self.changed.add(id_)

    def driver_ids(self) -> list[int]:
        return [*(id_ for id_, shape in self.items() if shape not in self.tiled), *self.parts]

    def admit_part(self, shape: Any, spec: ShapeSpec[Any]) -> None:
        """Enter it under `next_id()`."""
        id_ = heapq.heappop(self._free) if self._free else self.next_id()
        self._lent += 1
        self.update_part(id_, shape, spec)

    def update_part(self, id_: int, shape: Any, spec: ShapeSpec[Any]) -> None:
        self.parts[id_] = shape, spec
        self.note(id_)

    def release_part(self, id_: int) -> None:
        del self.parts[id_]
        heapq.heappush(self._free, id_)
        self._lent -= 1
        self.note(id_)

    def reset(self, handles: Iterable[tuple[int, Any]]) -> None:
        super().reset(handles)
        self.tiled.clear()
        self.tiled.update((s, None) for s in self.values() if s._record.chunks is not None)
        self.parts.clear()
        for shape in self.tiled:
            self.parts.update((id_, (shape, spec)) for id_, spec in driver_shapes(shape._record))
        self._lent = len(self.parts)
        self.mend()

    def _taken(self) -> Collection[int]:
        return self.keys() | self.parts.keys()
