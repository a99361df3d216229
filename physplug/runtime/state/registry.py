"""The live handles of a world by id, and all else that a handle may touch."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from physplug.api.handle import Subscription
from physplug.api.world import AnyWorld
from physplug.driver.fast_lane import Hit
from physplug.driver.specs import Ids, Surface
from physplug.model.appearance import Image
from physplug.runtime.state.columns import Columns
from physplug.runtime.state.forces import Forces
from physplug.runtime.state.interpolation import Interpolation
from physplug.runtime.state.shape_table import ShapeTable
from physplug.runtime.state.simulation import Simulation
from physplug.runtime.state.tables import Table
from physplug.runtime.state.weak_table import WeakTable


class EventSink(Protocol):
    """What handles ask of `Events`, which is built on them."""

    queue: Any

    def subscribe(
        self, kind: Any, call: Callable[[Any], object], first: Any, second: Any
    ) -> Subscription: ...


class ContactTracker(Protocol):
    """What handles, handlers and avatars ask of `Contacts`, which is built on them."""

    hooked: int

    def refresh(self, subject: object) -> None: ...
    def admit(self, shape: Any) -> None: ...
    def refresh_shape(self, shape: Any) -> None: ...
    def note_part(self, shape: Any, id_: int) -> None: ...
    def roles_changed(self) -> None: ...
    def rewatch(self, flags_unknown: bool) -> None: ...
    def forget(self, shape: Any) -> None: ...
    def present(self, actor: Any) -> list[Any]: ...
    def touching(self, actor: Any) -> list[Any]: ...
    def is_asked(self, first: Any, second: Any) -> bool: ...
    def surface(self, first: int, second: int, point: Any, normal: Any) -> Surface | None: ...


class Prober(Protocol):
    """What avatars ask of `Queries`, which is built on the handles."""

    def feel_first(self, start: Any, end: Any, ignored: Sequence[int]) -> Hit | None: ...
    def feel_cast(
        self, geometry: Any, start: Any, end: Any, rotation: Any, ignored: Sequence[int]
    ) -> Hit | None: ...
    def feel(self, start: Any, end: Any, ignored: Sequence[int]) -> Sequence[Hit]: ...


class Registry:
    """Its tables are never replaced, so a part that needs only one can keep just that."""

    events: EventSink
    contacts: ContactTracker
    queries: Prober

    def __init__(self, world: AnyWorld, sim: Simulation, actors: Table[Any]) -> None:
        self.world, self.sim, self.actors = world, sim, actors
        self.shapes = ShapeTable()
        self.joints: Table[Any] = Table()
        self.zones: Table[Any] = Table()
        self.affectors: Table[Any] = Table()
        # A material without a name lasts as long as a shape or the program holds it.
        self.materials = WeakTable()
        self.named_materials: dict[str, list[Any]] = {}
        self.movers: dict[Any, None] = {}
        """The actors that are not static."""
        self.avatars: dict[int, Any] = {}
        self.breakable: dict[int, Any] = {}
        self.commands: dict[tuple[Any, str], list[float]] = {}
        """Fields of some joints' drives, which the driver has and their records do not yet."""
        self.images: Sequence[tuple[Image, int | None]] = ()
        """Each with its actor's serial."""
        self.serials = 0
        self.forces, self.interpolation = Forces(), Interpolation(sim)
        self.rows_by_kinds: dict[tuple[str, ...], tuple[int, Any, Ids]] = {}
        self._columns: Columns | None = None
        self._roster: tuple[tuple[Any, ...], Ids] | None = None

    def next_serial(self) -> int:
        self.serials += 1
        return self.serials - 1

    def note_kind(self, actor: Any) -> None:
        if actor._record.spec.kind == "static":
            self.movers.pop(actor, None)
        else:
            self.movers[actor] = None

    def actors_changed(self) -> None:
        self._roster = self._columns = None
        self.rows_by_kinds = {}

    def roster(self) -> tuple[tuple[Any, ...], Ids]:
        """All actors, and their ids."""
        if self._roster is None:
            self._roster = tuple(self.actors.values()), np.fromiter(self.actors, np.int32)
        return self._roster

    def columns(self) -> Columns:
        if self._columns is None:
            self._columns = Columns(self.sim.space, self.movers)
        return self._columns
