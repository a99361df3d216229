"""Affectors, which push actors on every fixed step, and the zones that bound them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, Protocol, runtime_checkable

from physplug.api.actor import Actor, DynamicActor
from physplug.api.handle import Handle, NamedHandle
from physplug.api.types import NO_SLOTS, A, ArrayLike, Floats, R, V, VectorLike
from physplug.model.affectors import AnyAffector, Region

if TYPE_CHECKING:
    pass


class Bodies(ABC):
    """The dynamic actors that an affector acts on, as read-only arrays with a row each.

    What is added may be one value for all, or a row each. By default it is given as one change of
    velocity before the step, which keeps orbits true. With `steady` it is held all through the
    step, as gravity is: right for what does not depend on position.
    """

    time: float
    """The seconds simulated before this step."""
    dt: float
    """The length of this step, in seconds."""
    gravity: Floats
    """The world's gravity, in m/s²."""

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def actors(self) -> Sequence[DynamicActor[Any, Any, Any]]:
        """The actor of each row."""

    @property
    @abstractmethod
    def positions(self) -> Floats:
        """Of the centres of mass, in m."""

    @property
    @abstractmethod
    def rotations(self) -> Floats:
        """Angles in radians, or in 3D quaternions (x, y, z, w)."""

    @property
    @abstractmethod
    def velocities(self) -> Floats:
        """Of the centres of mass, in m/s."""

    @property
    @abstractmethod
    def angular_velocities(self) -> Floats:
        """In rad/s."""

    @property
    @abstractmethod
    def masses(self) -> Floats:
        """In kg."""

    @abstractmethod
    def add_acceleration(self, accelerations: ArrayLike, *, steady: bool = False) -> None:
        """Accelerate them, in m/s², whatever their masses."""

    @abstractmethod
    def add_force(self, forces: ArrayLike, *, steady: bool = False) -> None:
        """Push their centres of mass, in N."""

    @abstractmethod
    def add_torque(self, torques: ArrayLike) -> None:
        """Turn them, in N·m, all through the step."""


@runtime_checkable
class Affector(Protocol):
    """Any object with this one method."""

    def apply(self, bodies: Bodies, /) -> None:
        """Add this step's accelerations, forces and torques to `bodies`."""


class Zone(NamedHandle, Generic[V, R, A]):
    """Holds the movable and dynamic actors whose centre of mass is in one of its regions."""

    __slots__ = NO_SLOTS

    follow: Actor[V, R, A] | None
    """If that actor is destroyed, the zone stays where it was."""

    @property
    @abstractmethod
    def regions(self) -> Sequence[Region]:
        """The circles, spheres and boxes that it covers, placed about its position."""

    @property
    @abstractmethod
    def position(self) -> V:
        """In m: in the world, or from the origin of the actor that it follows."""

    @position.setter
    @abstractmethod
    def position(self, position: VectorLike) -> None: ...

    @property
    @abstractmethod
    def velocity(self) -> V:
        """How fast it drifts, in m/s."""

    @velocity.setter
    @abstractmethod
    def velocity(self, velocity: VectorLike) -> None: ...

    @property
    @abstractmethod
    def actors(self) -> Sequence[Actor[V, R, A]]:
        """Those in it now."""


class ActiveAffector(Handle, Generic[V, R, A]):
    """An affector at work in a world. It goes when its zone is destroyed."""

    __slots__ = NO_SLOTS

    affector: Affector | AnyAffector
    """What acts. Assign another to swap it."""

    @property
    @abstractmethod
    def zone(self) -> Zone[V, R, A] | None:
        """Where it acts. None is everywhere."""

    @abstractmethod
    def destroy(self) -> None:
        """Stop it for good. Its zone stays."""
