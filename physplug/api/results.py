"""The values that calls on a world return."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic

from msgspec import Struct

from physplug.api.actor import Actor
from physplug.api.shape import Shape
from physplug.api.types import A, Flags, Floats, R, V
from physplug.model.scene import Scene


class StepReport(Struct, frozen=True):
    """What a call of `World.step` did."""

    steps: int
    """How many fixed steps were taken."""
    dropped: float
    """The seconds of `elapsed` that were given up, so that a stall cannot spiral."""


class State(Struct, Generic[V, R, A], frozen=True, eq=False):
    """A copy of the actors' state, with a row for each of `actors`."""

    actors: Sequence[Actor[V, R, A]]
    """The actor of each row."""
    positions: Floats
    """Of the actors' origins, in m."""
    rotations: Floats
    """Angles in radians, or in 3D quaternions (x, y, z, w)."""
    velocities: Floats
    """Of the centres of mass, in m/s."""
    angular_velocities: Floats
    """In rad/s."""
    sleeping: Flags
    """True where it is asleep."""


class RayHit(Struct, Generic[V, R, A], frozen=True):
    """Where a ray, or a geometry that is cast, first meets a shape."""

    actor: Actor[V, R, A]
    """The actor that was hit."""
    shape: Shape[V, R, A]
    """The shape that was hit."""
    point: V
    """In the world, in m."""
    normal: V
    """A unit vector out of the shape."""
    fraction: float
    """Of the way from the ray's start to its end."""
    distance: float
    """From the ray's start, in m."""


class RayHits(Struct, Generic[V, R, A], frozen=True, eq=False):
    """The nearest hits of many rays, with a row for each ray. One that misses gives its end."""

    hit: Flags
    """True where the ray hit something."""
    shapes: Sequence[Shape[V, R, A] | None]
    """The shapes that were hit, or None."""
    points: Floats
    """In the world, in m."""
    normals: Floats
    """Unit vectors out of the shapes, or zero."""
    fractions: Floats
    """Of the way from each ray's start to its end."""
    distances: Floats
    """From each ray's start, in m."""


class Nearest(Struct, Generic[V, R, A], frozen=True):
    """The place on a shape's surface that is nearest to a point."""

    actor: Actor[V, R, A]
    """The shape's actor."""
    shape: Shape[V, R, A]
    """The nearest shape."""
    point: V
    """On its surface, in the world, in m."""
    normal: V
    """A unit vector out of the shape."""
    distance: float
    """In m. Negative inside the shape."""


class Gap(Struct, Generic[V], frozen=True):
    """Where two shapes are nearest to each other, or overlap most deeply."""

    distance: float
    """In m. Negative where they overlap."""
    first_point: V
    """On the first, in the world, in m."""
    second_point: V
    """On the second, in the world, in m."""
    normal: V
    """A unit vector: the way in which the second would move away from the first."""


class Snapshot(ABC):
    """A world at one moment. It can be restored any number of times, and into other worlds."""

    __slots__ = ()

    @property
    @abstractmethod
    def time(self) -> float:
        """The seconds that had been simulated."""

    @property
    @abstractmethod
    def backend(self) -> str:
        """The backend's name."""

    @property
    @abstractmethod
    def scene(self) -> Scene[Any]:
        """That moment as a scene, which starts at time 0."""

    @property
    @abstractmethod
    def missing_affectors(self) -> tuple[str, ...]:
        """The class names of the affectors written in code, which a stored snapshot cannot hold."""

    @abstractmethod
    def with_affectors(self, *affectors: object) -> Snapshot:
        """A copy that has these for its `missing_affectors`, in order. None goes without one."""

    @abstractmethod
    def to_bytes(self) -> bytes:
        """What `save` writes, with paths from the working directory. `load_snapshot` reads it."""

    @abstractmethod
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it to a file, which `load_snapshot` reads."""
