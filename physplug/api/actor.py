"""Actors: static, then movable, then dynamic."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, Literal, Unpack, overload

from physplug.api.handle import NamedHandle
from physplug.api.shape import MovableShape, Shape, ShapeOptions
from physplug.api.types import NO_SLOTS, A, R, RotationLike, V, VectorLike
from physplug.model.actors import ActorDef, ActorKind, ShapeDef
from physplug.model.appearance import Label
from physplug.model.geometry import AnyGeometry
from physplug.model.triggers import Trigger

if TYPE_CHECKING:
    from physplug.api.events import Contact
    from physplug.api.joint import Joint
    from physplug.api.world import World


class ActorOptions(ShapeOptions, total=False):
    """Names, tags and style are the actor's. The other shape options go to each geometry."""

    position: VectorLike
    """Of the actor's origin in the world, in m."""
    rotation: RotationLike
    """An angle in radians, or in 3D a quaternion (x, y, z, w)."""
    enabled: bool
    """A disabled actor keeps its state, but it and its shapes and joints do nothing."""
    labels: Sequence[Label]
    """Texts that pictures show with it."""
    triggers: Sequence[Trigger]
    """What it does when it touches something."""


class MovableOptions(ActorOptions, total=False):
    """What `create_movable_actor` takes."""

    velocity: VectorLike
    """Of the centre of mass, in m/s."""
    angular_velocity: RotationLike
    """In rad/s: a number in 2D, and in 3D a vector in the world's frame."""


class DynamicOptions(MovableOptions, total=False):
    """What `create_dynamic_actor` takes."""

    mass: float | None
    """In kg. None follows from the shapes and their densities."""
    center_of_mass: VectorLike | None
    """In the actor's frame, in m. None follows from the shapes."""
    inertia: float | Sequence[float] | None
    """In kg·m², about the centre of mass. None follows from the shapes."""
    linear_damping: float
    """In 1/s. Speed decays as `exp(-damping * t)`."""
    angular_damping: float
    """In 1/s. Angular speed decays as `exp(-damping * t)`."""
    gravity_scale: float
    """Multiplies gravity for it alone."""
    fixed_rotation: bool
    """Whether nothing can turn it."""
    bullet: bool
    """Whether continuous collision (CCD) also keeps it from passing through dynamic actors."""
    can_sleep: bool
    """Whether it may fall asleep when at rest."""
    sleeping: bool
    """Whether it is asleep: at rest, and not simulated until something disturbs it."""


class Actor(NamedHandle, Generic[V, R, A]):
    """Any actor; one that is no more than this is static."""

    __slots__ = NO_SLOTS

    enabled: bool
    """A disabled actor keeps its state, but it and its shapes and joints do nothing."""

    @property
    @abstractmethod
    def world(self) -> World[V, R, A]:
        """The world that it is in."""

    @property
    @abstractmethod
    def kind(self) -> ActorKind:
        """`static`, `movable` (a kinematic body) or `dynamic`."""

    @property
    @abstractmethod
    def position(self) -> V:
        """Of the actor's origin in the world, in m."""

    @property
    @abstractmethod
    def rotation(self) -> R:
        """An angle in radians in [-π, π], or in 3D a quaternion."""

    @property
    @abstractmethod
    def velocity(self) -> V:
        """Of the centre of mass, in m/s."""

    @property
    @abstractmethod
    def angular_velocity(self) -> A:
        """In rad/s: a number in 2D, and in 3D a vector in the world's frame."""

    @property
    @abstractmethod
    def interpolated_pose(self) -> tuple[V, R]:
        """Where to draw it after `step(elapsed=...)`: between its last two fixed steps."""

    @property
    @abstractmethod
    def mass(self) -> float:
        """In kg. 0 unless it is dynamic."""

    @property
    @abstractmethod
    def sleeping(self) -> bool:
        """Whether it is asleep: at rest, and not simulated until something disturbs it."""

    @property
    @abstractmethod
    def shapes(self) -> Sequence[Shape[V, R, A]]:
        """Its shapes, in creation order."""

    @property
    @abstractmethod
    def joints(self) -> Sequence[Joint[V, R, A]]:
        """The joints that are attached to it."""

    @property
    @abstractmethod
    def contacts(self) -> Sequence[Contact[V, R, A]]:
        """Its solid contacts after the last step, and its bounces in it, with this actor first."""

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
    ) -> Shape[V, R, A]:
        """Add a shape, placed in the actor's frame. A dynamic actor's mass follows."""

    @abstractmethod
    def to_world(self, local_point: VectorLike) -> V:
        """A point of the actor's frame, in the world's."""

    @abstractmethod
    def to_local(self, world_point: VectorLike) -> V:
        """A point of the world, in the actor's frame."""

    @abstractmethod
    def velocity_at(self, world_point: VectorLike) -> V:
        """The velocity, in m/s, of the actor's matter at a point of the world."""

    @overload
    def change_kind(self, kind: Literal["dynamic"]) -> DynamicActor[V, R, A]: ...
    @overload
    def change_kind(self, kind: Literal["movable"]) -> MovableActor[V, R, A]: ...
    @overload
    def change_kind(self, kind: ActorKind) -> Actor[V, R, A]: ...
    @abstractmethod
    def change_kind(self, kind: ActorKind) -> Actor[V, R, A]:
        """Change in place, keeping shapes and joints. Returns this same object, typed anew."""


class MovableActor(Actor[V, R, A]):
    """A kinematic body: it pushes others when it has a velocity, and setting its pose teleports."""

    __slots__ = NO_SLOTS

    @property
    @abstractmethod
    def position(self) -> V:
        """Of the actor's origin in the world, in m."""

    @position.setter
    @abstractmethod
    def position(self, position: VectorLike) -> None: ...

    @property
    @abstractmethod
    def rotation(self) -> R:
        """An angle in radians in [-π, π], or in 3D a quaternion."""

    @rotation.setter
    @abstractmethod
    def rotation(self, rotation: RotationLike) -> None: ...

    @property
    @abstractmethod
    def velocity(self) -> V:
        """Of the centre of mass, in m/s."""

    @velocity.setter
    @abstractmethod
    def velocity(self, velocity: VectorLike) -> None: ...

    @property
    @abstractmethod
    def angular_velocity(self) -> A:
        """In rad/s: a number in 2D, and in 3D a vector in the world's frame."""

    @angular_velocity.setter
    @abstractmethod
    def angular_velocity(self, angular_velocity: RotationLike) -> None: ...

    @property
    @abstractmethod
    def shapes(self) -> Sequence[MovableShape[V, R, A]]:
        """Its shapes, in creation order."""

    @abstractmethod
    def create_shape(
        self, geometry: AnyGeometry | ShapeDef, **options: Unpack[ShapeOptions]
    ) -> MovableShape[V, R, A]:
        """Add a shape, placed in the actor's frame. A dynamic actor's mass follows."""


class DynamicActor(MovableActor[V, R, A]):
    """Has mass and takes forces."""

    __slots__ = NO_SLOTS

    mass: float
    """In kg, from shapes and density until it is set. Setting it scales the inertia to match."""
    sleeping: bool
    """Whether it is asleep: at rest, and not simulated until something disturbs it."""
    can_sleep: bool
    """Whether it may fall asleep when at rest."""
    linear_damping: float
    """In 1/s. Speed decays as `exp(-damping * t)`."""
    angular_damping: float
    """In 1/s. Angular speed decays as `exp(-damping * t)`."""
    gravity_scale: float
    """Multiplies gravity for it alone."""
    fixed_rotation: bool
    """Whether nothing can turn it."""
    bullet: bool
    """Whether it is also kept from passing through other dynamic actors."""

    @property
    @abstractmethod
    def center_of_mass(self) -> V:
        """In the actor's frame, in m."""

    @property
    @abstractmethod
    def inertia(self) -> Any:
        """In kg·m², about the centre of mass. In 3D, the rows of a tensor in the actor's frame."""

    @abstractmethod
    def set_mass(
        self,
        mass: float | None = None,
        center_of_mass: VectorLike | None = None,
        inertia: float | Sequence[float] | None = None,
    ) -> None:
        """Set all three, in kg, m and kg·m². Whichever is None follows from the shapes again."""

    @abstractmethod
    def add_force(self, force: VectorLike, point: VectorLike | None = None) -> None:
        """Push, in N, at a world point or the centre of mass, for the time of the next `step`."""

    @abstractmethod
    def add_torque(self, torque: RotationLike) -> None:
        """Turn it, in N·m, for the time that the next `step` covers."""

    @abstractmethod
    def add_impulse(self, impulse: VectorLike, point: VectorLike | None = None) -> None:
        """Change its momentum at once, by N·s, at a world point or the centre of mass."""

    @abstractmethod
    def add_angular_impulse(self, impulse: RotationLike) -> None:
        """Change its angular momentum at once, by N·m·s."""
