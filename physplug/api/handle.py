"""What all the live objects of a world share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypedDict

from physplug.api.types import NO_SLOTS
from physplug.model.description import PropertyValue

if TYPE_CHECKING:
    from physplug.api.events import EventType, Selector


class Handle(ABC):
    """An object in a world. It stays the same object through restores and changes of backend."""

    __slots__ = NO_SLOTS

    user_data: Any
    """Yours to use. Snapshots leave it as it is."""

    @property
    @abstractmethod
    def alive(self) -> bool:
        """False once destroyed. Then any use raises, but for reading what identifies it."""


class NameOptions(TypedDict, total=False):
    """What identifies a new object."""

    name: str | None
    """What look-ups, handlers and messages call it. It need not be unique."""
    tags: str | Iterable[str]
    """Words by which searches and handlers select it."""
    properties: Mapping[str, PropertyValue]
    """Custom properties, as an editor stores them."""
    user_data: Any
    """Yours to use."""


class NamedHandle(Handle):
    """An object that can be found again by name, tag or custom property."""

    __slots__ = NO_SLOTS

    name: str | None
    """What look-ups, handlers and messages call it. It need not be unique."""

    @property
    @abstractmethod
    def tags(self) -> frozenset[str]:
        """Words by which searches and handlers select it."""

    @tags.setter
    @abstractmethod
    def tags(self, tags: str | Iterable[str]) -> None: ...

    @property
    @abstractmethod
    def properties(self) -> Mapping[str, Any]:
        """Custom properties, as an editor stores them. To change them, assign a new mapping."""

    @properties.setter
    @abstractmethod
    def properties(self, properties: Mapping[str, PropertyValue]) -> None: ...

    @abstractmethod
    def on(
        self, event: type[EventType], handler: Callable[[EventType], object], other: Selector = None
    ) -> Subscription:
        """`world.on` with this object first."""

    @abstractmethod
    def destroy(self) -> None:
        """Remove it from its world for good, with all that is attached to it."""


class Subscription(ABC):
    """A registered handler or hook."""

    __slots__ = NO_SLOTS

    @abstractmethod
    def cancel(self) -> None:
        """Stop calling it. Cancelling twice is harmless."""
