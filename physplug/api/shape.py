"""Shapes and their materials."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Generic

from physplug.api.handle import Handle, NamedHandle, NameOptions, Subscription
from physplug.api.types import NO_SLOTS, A, R, RotationLike, V, VectorLike
from physplug.model.actors import ShapeDef
from physplug.model.appearance import Style
from physplug.model.geometry import AnyGeometry
from physplug.model.materials import Filter, MaterialDef

if TYPE_CHECKING:
    from physplug.api.actor import Actor
    from physplug.api.events import EventType, Selector


class Material(Handle):
    """A change holds at once for every shape that has the material."""

    __slots__ = NO_SLOTS

    density: float
    friction: float
    """A pair has `sqrt(a * b)`."""
    restitution: float
    """A pair has `max(a, b)`."""

    @property
    @abstractmethod
    def name(self) -> str | None: ...


class ShapeOptions(NameOptions, total=False):
    material: Material | MaterialDef | None
    density: float
    friction: float
    restitution: float
    """These three make a material for this shape alone."""
    filter: Filter
    sensor: bool
    style: Style | None


class Shape(NamedHandle, Generic[V, R, A]):
    """Part of an actor's form. A static actor's shapes are immovable."""

    __slots__ = NO_SLOTS

    material: Material
    filter: Filter
    sensor: bool
    """A sensor pushes nothing, and reports what overlaps it if either actor is dynamic."""

    @property
    @abstractmethod
    def actor(self) -> Actor[V, R, A]: ...

    @property
    @abstractmethod
    def geometry(self) -> AnyGeometry: ...

    @property
    @abstractmethod
    def offset(self) -> V:
        """Its place in the actor's frame."""

    @property
    @abstractmethod
    def rotation(self) -> R: ...

    @property
    @abstractmethod
    def description(self) -> ShapeDef: ...

    @abstractmethod
    def on(
        self, event: type[EventType], handler: Callable[[EventType], object], other: Selector = None
    ) -> Subscription:
        """`world.on` with this shape first."""


class MovableShape(Shape[V, R, A]):
    """A shape of a movable or dynamic actor."""

    __slots__ = NO_SLOTS

    geometry: AnyGeometry

    @property
    @abstractmethod
    def offset(self) -> V: ...

    @offset.setter
    @abstractmethod
    def offset(self, offset: VectorLike) -> None: ...

    @property
    @abstractmethod
    def rotation(self) -> R: ...

    @rotation.setter
    @abstractmethod
    def rotation(self, rotation: RotationLike) -> None: ...
