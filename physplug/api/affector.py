"""Affectors, which push actors on every fixed step, and the zones that bound them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, Protocol, runtime_checkable

from physplug.api.actor import Actor, DynamicActor
from physplug.api.handle import Handle, NamedHandle, Subscription
from physplug.api.types import NO_SLOTS, A, ArrayLike, Floats, R, V, VectorLike
from physplug.model.affectors import AnyAffector, Region

if TYPE_CHECKING:
    from physplug.api.events import EventType, Selector


class Bodies(ABC):
    """The dynamic actors that an affector acts on, as read-only arrays with a row each.

    What is added may be one value for all, or a row each. By default it is given as one change of
    velocity before the step, which keeps orbits true. With `steady` it is held all through the
    step, as gravity is: right for what does not depend on position.
    """

    time: float
    dt: float
    gravity: Floats

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def actors(self) -> Sequence[DynamicActor[Any, Any, Any]]: ...

    @property
    @abstractmethod
    def positions(self) -> Floats:
        """Of the centres of mass."""

    @property
    @abstractmethod
    def rotations(self) -> Floats: ...

    @property
    @abstractmethod
    def velocities(self) -> Floats: ...

    @property
    @abstractmethod
    def angular_velocities(self) -> Floats: ...

    @property
    @abstractmethod
    def masses(self) -> Floats: ...

    @abstractmethod
    def add_acceleration(self, accelerations: ArrayLike, *, steady: bool = False) -> None: ...

    @abstractmethod
    def add_force(self, forces: ArrayLike, *, steady: bool = False) -> None: ...

    @abstractmethod
    def add_torque(self, torques: ArrayLike) -> None: ...


@runtime_checkable
class Affector(Protocol):
    """Any object with this one method."""

    def apply(self, bodies: Bodies, /) -> None: ...


class Zone(NamedHandle, Generic[V, R, A]):
    """Holds the movable and dynamic actors whose centre of mass is in one of its regions."""

    __slots__ = NO_SLOTS

    follow: Actor[V, R, A] | None
    """If that actor is destroyed, the zone stays where it was."""

    @property
    @abstractmethod
    def regions(self) -> Sequence[Region]: ...

    @property
    @abstractmethod
    def position(self) -> V:
        """In the world, or from the origin of the actor that it follows."""

    @position.setter
    @abstractmethod
    def position(self, position: VectorLike) -> None: ...

    @property
    @abstractmethod
    def velocity(self) -> V: ...

    @velocity.setter
    @abstractmethod
    def velocity(self, velocity: VectorLike) -> None: ...

    @property
    @abstractmethod
    def actors(self) -> Sequence[Actor[V, R, A]]:
        """Those in it now."""

    @abstractmethod
    def on(
        self, event: type[EventType], handler: Callable[[EventType], object], other: Selector = None
    ) -> Subscription:
        """`world.on` with this zone first."""


class ActiveAffector(Handle, Generic[V, R, A]):
    """An affector at work in a world. It goes when its zone is destroyed."""

    __slots__ = NO_SLOTS

    affector: Affector | AnyAffector

    @property
    @abstractmethod
    def zone(self) -> Zone[V, R, A] | None: ...

    @abstractmethod
    def destroy(self) -> None: ...
