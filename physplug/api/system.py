"""The physics system: one engine, which makes worlds."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, TypedDict, Unpack, overload

from physplug.api.results import Snapshot
from physplug.api.types import VectorLike
from physplug.api.world import AnyWorld, World, World3D
from physplug.model.description import PropertyValue
from physplug.model.materials import MixingRule
from physplug.model.scene import BackendOption, Scene
from physplug.model.vectors import Vec2, Vec3


class WorldOptions(TypedDict, total=False):
    """`threads` and `record_events` are as on `World`, and the rest as in `Scene`."""

    time_step: float
    """The fixed timestep, in seconds."""
    substeps: int | None
    """How many parts the engine splits a step into. None leaves it to the backend."""
    iterations: int | None
    """The solver's passes in each part. None leaves it to the backend."""
    restitution_threshold: float | None
    """In m/s. Slower approaches do not bounce."""
    friction_mixing: MixingRule
    """How the frictions of two shapes make that of the pair."""
    restitution_mixing: MixingRule
    """How their restitutions do."""
    sleep: bool
    """Whether actors at rest may fall asleep."""
    continuous: bool
    """Whether continuous collision (CCD) keeps fast actors out of static ones."""
    skin: float
    """Polygons and edges collide as if rounded by this much, in m."""
    units_per_meter: float
    """How many units of length, such as pixels, make a metre."""
    bounds: tuple[VectorLike, VectorLike] | None
    """An actor whose origin leaves the box between these corners is frozen."""
    window: tuple[VectorLike, VectorLike] | None
    """The corners of what a picture shows."""
    backend_options: Mapping[str, Mapping[str, BackendOption]]
    """Settings that only one engine has, by backend name."""
    name: str | None
    """What look-ups, handlers and messages call it. It need not be unique."""
    properties: Mapping[str, PropertyValue]
    """Custom properties, as an editor stores them."""
    threads: int
    """How many the engine may use."""
    record_events: bool
    """Whether `World.events` is kept."""


class PhysicsSystem(ABC):
    """One engine, which makes any number of worlds. `physplug.system` gives it."""

    __slots__ = ()

    @property
    @abstractmethod
    def name(self) -> str:
        """What `physplug.system` calls the backend, such as `pymunk`."""

    @property
    @abstractmethod
    def version(self) -> str:
        """The engine's."""

    @abstractmethod
    def supports(self, feature: str, dimensions: int = 2) -> bool:
        """Whether it has a feature, such as `gear_joint`, in any way."""

    @overload
    def create_world(
        self, *, gravity: tuple[float, float] = ..., **options: Unpack[WorldOptions]
    ) -> World: ...
    @overload
    def create_world(
        self, *, gravity: tuple[float, float, float], **options: Unpack[WorldOptions]
    ) -> World3D: ...
    @overload
    def create_world(
        self, scene: Scene[Vec2], *, gravity: VectorLike = ..., **options: Unpack[WorldOptions]
    ) -> World: ...
    @overload
    def create_world(
        self, scene: Scene[Vec3], *, gravity: VectorLike = ..., **options: Unpack[WorldOptions]
    ) -> World3D: ...
    @overload
    def create_world(
        self,
        scene: Scene[Any] | Snapshot | None = None,
        *,
        gravity: VectorLike = ...,
        **options: Unpack[WorldOptions],
    ) -> AnyWorld: ...
    @abstractmethod
    def create_world(
        self,
        scene: Scene[Any] | Snapshot | None = None,
        *,
        gravity: VectorLike | None = None,
        **options: Unpack[WorldOptions],
    ) -> AnyWorld:
        """An empty world, or one that starts from a scene or a snapshot.

        The length of `gravity` picks 2D or 3D. Options override a scene's own.
        """
