"""Actors: static, then movable, then dynamic."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, Literal, Unpack, overload

from physplug.api.handle import NamedHandle, Subscription
from physplug.api.shape import MovableShape, Shape, ShapeOptions
from physplug.api.types import NO_SLOTS, A, R, RotationLike, V, VectorLike
from physplug.model.actors import ActorDef, ActorKind, ShapeDef
from physplug.model.appearance import Label
from physplug.model.geometry import AnyGeometry
from physplug.model.triggers import Trigger

if TYPE_CHECKING:
    from physplug.api.events import Contact, EventType, Selector
    from physplug.api.joint import Joint
    from physplug.api.world import World


class ActorOptions(ShapeOptions, total=False):
    """Names, tags and style are the actor's. The other shape options go to each geometry."""

    position: VectorLike
    rotation: RotationLike
    enabled: bool
    labels: Sequence[Label]
    triggers: Sequence[Trigger]


class MovableOptions(ActorOptions, total=False):
    velocity: VectorLike
    angular_velocity: RotationLike


class DynamicOptions(MovableOptions, total=False):
    mass: float | None
    center_of_mass: VectorLike | None
    inertia: float | Sequence[float] | None
    linear_damping: float
    angular_damping: float
    gravity_scale: float
    fixed_rotation: bool
    bullet: bool
    can_sleep: bool
    sleeping: bool


class Actor(NamedHandle, Generic[V, R, A]):
    """Any actor; one that is no more than this is static."""

    __slots__ = NO_SLOTS

    enabled: bool
    """A disabled actor keeps its state, but it and its shapes and joints do nothing."""

    @property
    @abstractmethod
    def world(self) -> World[V, R, A]: ...

    @property
    @abstractmethod
    def kind(self) -> ActorKind: ...

    @property
    @abstractmethod
    def position(self) -> V:
        """Of the actor's origin."""

    @property
    @abstractmethod
    def rotation(self) -> R:
        """An angle in [-π, π], or in 3D a quaternion."""

    @property
    @abstractmethod
    def velocity(self) -> V:
        """Of the centre of mass."""

    @property
    @abstractmethod
    def angular_velocity(self) -> A: ...

    @property
    @abstractmethod
    def interpolated_pose(self) -> tuple[V, R]:
        """Where to draw it after `step(elapsed=...)`: between its last two fixed steps."""

    @property
    @abstractmethod
    def mass(self) -> float:
        """0 unless it is dynamic."""

    @property
    @abstractmethod
    def sleeping(self) -> bool: ...

    @property
    @abstractmethod
    def shapes(self) -> Sequence[Shape[V, R, A]]: ...

    @property
    @abstractmethod
    def joints(self) -> Sequence[Joint[V, R, A]]: ...

    @property
    @abstractmethod
    def contacts(self) -> Sequence[Contact[V, R, A]]:
        """Its solid contacts after the last step, with this actor first."""

    @property
    @abstractmethod
    def touching(self) -> Sequence[Actor[V, R, A]]:
        """The actors that it touches, or overlaps as or with a sensor."""

    @property
    @abstractmethod
    def description(self) -> ActorDef:
        """The actor as it is now."""

    @property
    @abstractmethod
    def native(self) -> Any:
        """The engine's own body, in SI units. Restoring or switching backend may replace it."""

    @abstractmethod
    def create_shape(
        self, geometry: AnyGeometry | ShapeDef, **options: Unpack[ShapeOptions]
    ) -> Shape[V, R, A]: ...

    @abstractmethod
    def to_world(self, local_point: VectorLike) -> V: ...

    @abstractmethod
    def to_local(self, world_point: VectorLike) -> V: ...

    @abstractmethod
    def velocity_at(self, world_point: VectorLike) -> V: ...

    @overload
    def change_kind(self, kind: Literal["dynamic"]) -> DynamicActor[V, R, A]: ...
    @overload
    def change_kind(self, kind: Literal["movable"]) -> MovableActor[V, R, A]: ...
    @overload
    def change_kind(self, kind: ActorKind) -> Actor[V, R, A]: ...
    @abstractmethod
    def change_kind(self, kind: ActorKind) -> Actor[V, R, A]:
        """Change in place, keeping shapes and joints. Returns this same object, typed anew."""

    @abstractmethod
    def on(
        self, event: type[EventType], handler: Callable[[EventType], object], other: Selector = None
    ) -> Subscription:
        """`world.on` with this actor first."""


class MovableActor(Actor[V, R, A]):
    """Moved by the program. It pushes others when it has a velocity; setting its pose teleports."""

    __slots__ = NO_SLOTS

    @property
    @abstractmethod
    def position(self) -> V: ...

    @position.setter
    @abstractmethod
    def position(self, position: VectorLike) -> None: ...

    @property
    @abstractmethod
    def rotation(self) -> R: ...

    @rotation.setter
    @abstractmethod
    def rotation(self, rotation: RotationLike) -> None: ...

    @property
    @abstractmethod
    def velocity(self) -> V: ...

    @velocity.setter
    @abstractmethod
    def velocity(self, velocity: VectorLike) -> None: ...

    @property
    @abstractmethod
    def angular_velocity(self) -> A: ...

    @angular_velocity.setter
    @abstractmethod
    def angular_velocity(self, angular_velocity: RotationLike) -> None: ...

    @property
    @abstractmethod
    def shapes(self) -> Sequence[MovableShape[V, R, A]]: ...

    @abstractmethod
    def create_shape(
        self, geometry: AnyGeometry | ShapeDef, **options: Unpack[ShapeOptions]
    ) -> MovableShape[V, R, A]: ...


class DynamicActor(MovableActor[V, R, A]):
    """Has mass and takes forces."""

    __slots__ = NO_SLOTS

    mass: float
    """From shapes and density until it is set. Setting it scales the inertia to match."""
    sleeping: bool
    can_sleep: bool
    linear_damping: float
    angular_damping: float
    """Speed decays as `exp(-damping * t)`."""
    gravity_scale: float
    fixed_rotation: bool
    bullet: bool
    """Whether it is also kept from passing through other dynamic actors."""

    @property
    @abstractmethod
    def center_of_mass(self) -> V:
        """In the actor's frame."""

    @property
    @abstractmethod
    def inertia(self) -> Any:
        """About the centre of mass. In 3D, the rows of a tensor in the actor's frame."""

    @abstractmethod
    def set_mass(
        self,
        mass: float | None = None,
        center_of_mass: VectorLike | None = None,
        inertia: float | Sequence[float] | None = None,
    ) -> None:
        """Set all three. Whichever is None follows from the shapes again."""

    @abstractmethod
    def add_force(self, force: VectorLike, point: VectorLike | None = None) -> None:
        """Push at a world point, or the centre of mass, for the time the next `step` covers."""

    @abstractmethod
    def add_torque(self, torque: RotationLike) -> None: ...

    @abstractmethod
    def add_impulse(self, impulse: VectorLike, point: VectorLike | None = None) -> None:
        """Change its momentum at once."""

    @abstractmethod
    def add_angular_impulse(self, impulse: RotationLike) -> None: ...
