"""What the runtime's handles share."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, ClassVar, Generic, TypeVar

from msgspec.structs import replace

from physplug.api.avatar import Avatar
from physplug.api.documentation import documented
from physplug.api.events import Selector
from physplug.api.handle import Handle, NamedHandle, Subscription
from physplug.model.description import PropertyValue
from physplug.model.errors import DestroyedError, InvalidValueError, suggestion
from physplug.runtime.state.handlers import Handlers
from physplug.runtime.state.journal import whole
from physplug.runtime.state.records import Record, label
from physplug.runtime.state.registry import Registry
from physplug.runtime.state.simulation import Simulation
from physplug.runtime.state.tables import Table

ENDED = -1

_Record = TypeVar("_Record", bound=Record)
_Handle = TypeVar("_Handle", bound="LiveHandle[Any]")


@documented
class LiveHandle(Handle, Generic[_Record]):
    __slots__ = ("__weakref__", "_id", "_record", "_registry", "_sim", "user_data")

    _NOUN: ClassVar[str]

    def __init__(self, registry: Registry, record: _Record) -> None:
        self._registry, self._sim = registry, registry.sim
        self.user_data = None
        self._adopt(record)

    def _adopt(self, record: _Record) -> None:
        """Live as this record says, linked to nothing yet."""
        self._record = record
        self._id = record.id

    @property
    def alive(self) -> bool:
        return self._id != ENDED

    @property
    def _table(self) -> Table[Any]:
        table: Table[Any] = getattr(self._registry, f"{self._NOUN}s")
        return table

    def _keys(self) -> Iterator[tuple[str, Hashable]]:
        """What `Table.having` finds it by."""
        return iter(())

    def _newborn(self) -> None:
        """It ends if the change that made it is undone."""
        self._sim.journal.entries.append((setattr, self, "_id", ENDED))

    def _label(self) -> str:
        return f"an {self._NOUN}"

    def _destroyed(self) -> DestroyedError:
        text = self._label()
        return DestroyedError(f"{text[0].upper()}{text[1:]} has been destroyed.")

    def _live(self) -> _Record:
        if self._id == ENDED:
            raise self._destroyed()
        return self._record

    def _editing(self) -> Simulation:
        if self._id == ENDED:
            raise self._destroyed()
        if self._sim.locked:
            self._sim.refuse_change()
        return self._sim

    def __reduce__(self) -> tuple[Any, ...]:
        # The world is pickled once, and its handles are looked up in the copy.
        world = self._registry.world
        if self.alive:
            return _in_copy, (world, self._NOUN, self._id)
        return (
            _ended_in_copy,
            (world, type(self), self._record),
            (None, {"user_data": self.user_data}),
        )


def _in_copy(world: Any, noun: str, id_: int) -> Any:
    return getattr(world._registry, f"{noun}s")[id_]


def _ended_in_copy(world: Any, kind: type[_Handle], record: Record) -> _Handle:
    handle = kind(world._registry, record)
    handle._id = ENDED
    return handle


@documented
class LiveNamed(LiveHandle[_Record], NamedHandle):
    # Its record has a `Named` definition.
    __slots__ = ("_handlers",)

    def __init__(self, registry: Registry, record: _Record) -> None:
        # Here and in `_adopt`, a call through super() would double what an actor's handles cost.
        self._registry, self._sim = registry, registry.sim
        self._handlers: Handlers | None = None
        self.user_data = None
        self._adopt(record)

    @property
    def _named(self) -> Any:
        return self._record.definition  # type: ignore[attr-defined]

    def _keys(self) -> Iterator[tuple[str, Hashable]]:
        named = self._named
        if named.name is not None:
            yield "name", named.name
        for tag in named.tags:
            yield "tag", tag

    @whole
    def _rename(self, **changes: Any) -> None:
        sim, definition = self._editing(), self._named.replace(**changes)
        sim.journal.keep_handle(self)
        self._record = replace(self._record, definition=definition)
        self._table.refile(self)
        self._registry.contacts.refresh(self)

    @property
    def name(self) -> str | None:
        name: str | None = self._named.name
        return name

    @name.setter
    def name(self, name: str | None) -> None:
        self._rename(name=name)

    @property
    def tags(self) -> frozenset[str]:
        return frozenset(self._named.tags)

    @tags.setter
    def tags(self, tags: str | Iterable[str]) -> None:
        self._rename(tags=tags)

    @property
    def properties(self) -> Mapping[str, Any]:
        return MappingProxyType(self._named.properties)

    @properties.setter
    def properties(self, properties: Mapping[str, PropertyValue]) -> None:
        self._rename(properties=properties)

    def on(
        self, event: type[Any], handler: Callable[[Any], object], other: Selector = None
    ) -> Subscription:
        return self._registry.events.subscribe(event, handler, self, other)

    def _label(self) -> str:
        return label(self._NOUN, self.name)

    def __repr__(self) -> str:
        name = f" {self.name!r}" if self.name else ""
        return f"<{'' if self.alive else 'destroyed '}{self._title()}{name}>"

    def _title(self) -> str:
        return self._NOUN


def as_actor(given: Any) -> Any:
    """An avatar stands for its actor. Anything else stays as it is."""
    return given.actor if isinstance(given, Avatar) else given


def own(registry: Registry, handle: object, kind: type[_Handle], what: str) -> _Handle:
    """An argument that must be a live handle of this world."""
    if not isinstance(handle, kind):
        handle = as_actor(handle) if kind._NOUN == "actor" else handle
    if not isinstance(handle, kind):
        article = "an" if kind._NOUN[0] in "aeiou" else "a"
        raise InvalidValueError(f"{what} must be {article} {kind._NOUN}, not {handle!r:.60}.")
    if handle._registry is not registry:
        raise InvalidValueError(f"{what} is {handle._label()} of another world.")
    handle._live()
    return handle


def known_options(options: Mapping[str, Any], allowed: frozenset[str], call: str) -> None:
    for name in options.keys() - allowed:
        hint = suggestion(name, allowed) or f" Its options are: {', '.join(sorted(allowed))}."
        raise InvalidValueError(f"{call} has no option {name!r}.{hint}")


def setting(name: str, source: Callable[[Any], Any], change: str = "_change") -> Any:
    """A property that reads a field of `source(owner)`, and sets it through a method."""

    def write(owner: Any, value: Any) -> None:
        getattr(owner, change)(**{name: value})

    return property(lambda owner: getattr(source(owner), name), write)


def definition_field(name: str, change: str = "_change") -> Any:
    return setting(name, lambda handle: handle._live().definition, change)
