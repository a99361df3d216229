"""What all the live objects of a world share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from physplug.api.types import NO_SLOTS
from physplug.model.description import PropertyValue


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
    name: str | None
    tags: str | Iterable[str]
    properties: Mapping[str, PropertyValue]
    user_data: Any


class NamedHandle(Handle):
    __slots__ = NO_SLOTS

    name: str | None

    @property
    @abstractmethod
    def tags(self) -> frozenset[str]: ...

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
    def destroy(self) -> None: ...


class Subscription(ABC):
    """A registered handler or hook."""

    __slots__ = NO_SLOTS

    @abstractmethod
    def cancel(self) -> None:
        """Stop calling it. Cancelling twice is harmless."""
