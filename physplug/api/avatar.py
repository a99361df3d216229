"""A player's body."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import Generic

from physplug.api.actor import Actor, DynamicActor
from physplug.api.events import EventType, Selector
from physplug.api.handle import Handle, Subscription
from physplug.api.types import NO_SLOTS, A, R, V, VectorLike


class Avatar(Handle, Generic[V, R, A]):
    """A character controller: it walks, jumps and carries things, by steering a dynamic actor.

    Up is against gravity. A velocity that is set is taken as it is. Forces, impulses and affectors
    count by `influence`. Where a call takes an actor, an avatar stands for its own.
    """

    __slots__ = NO_SLOTS

    max_slope: float
    """The steepest ground that it can stand on, in radians."""
    step_height: float
    """The highest step that it walks up, in m."""
    influence: float
    """How much the dynamics push it around, from 0 (not at all) to 1."""
    acceleration: float | None
    """How fast it takes up a new walking velocity on the ground, in m/s². None is at once."""
    air_acceleration: float | None
    """The same in the air. None is as on the ground."""
    grace_time: float
    """For how long after leaving a ledge it can still jump, in s."""
    jump_buffer: float
    """For how long a jump waits for the ground, in s."""
    jump_speed: float
    """Its upward speed as it jumps, in m/s."""

    @property
    @abstractmethod
    def actor(self) -> DynamicActor[V, R, A]:
        """The dynamic actor that it steers."""

    @property
    @abstractmethod
    def position(self) -> V:
        """Of the actor's origin in the world, in m."""

    @position.setter
    @abstractmethod
    def position(self, position: VectorLike) -> None: ...

    @property
    @abstractmethod
    def velocity(self) -> V:
        """Of the centre of mass, in m/s."""

    @velocity.setter
    @abstractmethod
    def velocity(self, velocity: VectorLike) -> None: ...

    @property
    @abstractmethod
    def ground(self) -> Actor[V, R, A] | None:
        """What it stands on."""

    @property
    @abstractmethod
    def on_ground(self) -> bool:
        """Whether it stands on something, and so can jump."""

    @property
    @abstractmethod
    def ground_normal(self) -> V | None:
        """Out of the ground that it stands on, or None in the air."""

    @property
    @abstractmethod
    def wall_normal(self) -> V | None:
        """Out of the wall that it touches, if any. Ground that is too steep is a wall."""

    @property
    @abstractmethod
    def on_wall(self) -> bool:
        """Whether it touches a wall."""

    @property
    @abstractmethod
    def on_ceiling(self) -> bool:
        """Whether its head touches something, or struck it in the last step."""

    @property
    @abstractmethod
    def carried(self) -> DynamicActor[V, R, A] | None:
        """What it has taken and still holds."""

    @abstractmethod
    def move(self, velocity: VectorLike) -> None:
        """Walk at this velocity, in m/s, until told otherwise. Its upward part is ignored."""

    @abstractmethod
    def jump(self, speed: float | None = None) -> bool:
        """Leave the ground at `speed`, in m/s, and say whether it did.

        It can for `grace_time` after leaving a ledge. Otherwise it jumps as it lands, if that is
        within `jump_buffer`.
        """

    @abstractmethod
    def cut_jump(self, share: float = 0.5) -> None:
        """Keep only this share of a jump's upward speed, as when the key is let go. Once a jump."""

    @abstractmethod
    def drop_through(self) -> bool:
        """Fall through the one-way platform that it stands on, and say whether it does."""

    @abstractmethod
    def take(self, actor: DynamicActor[V, R, A] | None = None) -> DynamicActor[V, R, A] | None:
        """Pick up this actor, or the nearest. Returns it, or None if it cannot be taken."""

    @abstractmethod
    def drop(self) -> DynamicActor[V, R, A] | None:
        """Let go of what it carries, and return that."""

    @abstractmethod
    def throw(self, velocity: VectorLike) -> DynamicActor[V, R, A] | None:
        """Let go of what it carries, at this velocity in m/s relative to itself."""

    @abstractmethod
    def on(
        self, event: type[EventType], handler: Callable[[EventType], object], other: Selector = None
    ) -> Subscription:
        """`world.on` with its actor first."""

    @abstractmethod
    def destroy(self) -> None:
        """Destroy it and its actor."""
