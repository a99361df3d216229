"""What a world reports. In a handler, `first` is what the handler was registered for."""

from __future__ import annotations

from typing import Any, Generic, TypeAlias, TypeVar

from msgspec import Struct

from physplug.api.actor import Actor
from physplug.api.affector import Zone
from physplug.api.handle import NamedHandle
from physplug.api.joint import Joint
from physplug.api.shape import Shape
from physplug.api.types import A, R, V


class Event(Struct):
    """The base of all events. A handler for it gets every one but `PreContact`."""


EventType = TypeVar("EventType", bound=Event)

Selector: TypeAlias = NamedHandle | str | None
"""An actor, shape, joint or zone; a tag or name; or None for any."""


class _ShapePair(Event, Generic[V, R, A]):
    first: Actor[V, R, A]
    """One actor. In a handler, the one that it was registered for."""
    second: Actor[V, R, A]
    """The other actor."""
    first_shape: Shape[V, R, A]
    """The shape of `first`."""
    second_shape: Shape[V, R, A]
    """The shape of `second`."""


class ContactPoint(Struct, Generic[V], frozen=True):
    """One of the points at which two shapes touch."""

    point: V
    """In the world, in m."""
    normal: V
    """A unit vector, from first to second."""
    depth: float
    """How far they overlap here, in m. Negative where they stand a hair apart."""
    impulse: float
    """Along the normal, over the last step, in N·s."""


class Contact(_ShapePair[V, R, A]):
    """Two shapes that touch."""

    point: V
    """Where they touch in the world, in m."""
    normal: V
    """From first to second."""
    approach_speed: float
    """Along the normal, as they met, in m/s."""
    impulse: float
    """Along the normal, over the step, in N·s."""
    separation: float
    """In m. Negative where they overlap."""

    @property
    def points(self) -> list[ContactPoint[V]]:
        """All the points at which the two touch now. If they have parted, this record's own."""
        shapes = self.first_shape, self.second_shape
        now = all(s.alive for s in shapes) and self.first.world.contact_points(*shapes)
        return now or [ContactPoint(self.point, self.normal, -self.separation, self.impulse)]


class ContactBegin(Contact[V, R, A]):
    """Two shapes have started to touch."""


class ContactEnd(Contact[V, R, A]):
    """They have parted, or one is destroyed. The values are those of their last touch."""


class SensorEnter(_ShapePair[V, R, A]):
    """A shape has entered a sensor. The sensor is first, unless the handler asked otherwise."""


class SensorLeave(_ShapePair[V, R, A]):
    """A shape has left a sensor, or one of them is destroyed."""


class PreContact(_ShapePair[V, R, A]):
    """A contact about to be solved. A handler may set the fields below, and change nothing else."""

    point: V
    """Where they touch in the world, in m."""
    normal: V
    """A unit vector, from first to second."""
    friction: float
    """The pair's coefficient of friction."""
    restitution: float
    """The pair's restitution."""
    enabled: bool = True
    """False lets the two pass through each other."""
    surface_speed: float = 0.0
    """2D: friction drags the second along `(normal.y, -normal.x)`: right on a floor, if y is up."""


class ZoneEnter(Event, Generic[V, R, A]):
    """An actor's centre of mass has come into a zone."""

    zone: Zone[V, R, A]
    """The zone that was crossed."""
    actor: Actor[V, R, A]
    """The actor that crossed."""


class ZoneLeave(Event, Generic[V, R, A]):
    """It has left the zone, or one of them is destroyed."""

    zone: Zone[V, R, A]
    """The zone that was crossed."""
    actor: Actor[V, R, A]
    """The actor that crossed."""


class JointBreak(Event, Generic[V, R, A]):
    """A joint passed its `break_force` or `break_torque`, and is destroyed."""

    joint: Joint[V, R, A]
    """The destroyed joint."""
    first: Actor[V, R, A] | None
    """Its first actor. None is the world."""
    second: Actor[V, R, A] | None
    """Its second actor."""
    force: V
    """What it bore as it broke, in N."""
    torque: A
    """What it bore as it broke, in N·m."""


class OutOfBounds(Event, Generic[V, R, A]):
    """An actor left the world's bounds, and is stopped and disabled."""

    actor: Actor[V, R, A]
    """The actor that left."""


class Emitted(Event, Generic[V, R, A]):
    """A `Trigger` of `first` emitted `name`. Handlers can select it by that name."""

    name: str
    """The trigger's `event`."""
    first: Actor[V, R, A]
    """The actor that has the trigger."""
    second: Actor[V, R, A]
    """The actor that set it off."""


AnyPair: TypeAlias = _ShapePair[Any, Any, Any]
