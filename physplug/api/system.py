"""The physics system: one engine, which makes worlds."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, TypedDict, Unpack, overload

from physplug.api.results import Snapshot
from physplug.api.types import VectorLike
from physplug.api.world import AnyWorld, World, World3D
from physplug.model.description import PropertyValue
from physplug.model.scene import BackendOption, Scene
from physplug.model.vectors import Vec2, Vec3


class WorldOptions(TypedDict, total=False):
    """`threads` and `record_events` are as on `World`, and the rest as in `Scene`."""

    time_step: float
    substeps: int | None
    iterations: int | None
    restitution_threshold: float | None
    sleep: bool
    continuous: bool
    skin: float
    units_per_meter: float
    bounds: tuple[VectorLike, VectorLike] | None
    window: tuple[VectorLike, VectorLike] | None
    backend_options: Mapping[str, Mapping[str, BackendOption]]
    name: str | None
    properties: Mapping[str, PropertyValue]
    threads: int
    record_events: bool


class PhysicsSystem(ABC):
    """One engine, which makes any number of worlds. `physplug.system` gives it."""

    __slots__ = ()

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def version(self) -> str:
        """The engine's."""

    @abstractmethod
    def supports(self, feature: str, dimensions: int = 2) -> bool: ...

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
