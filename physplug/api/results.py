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
    steps: int
    """How many fixed steps were taken."""
    dropped: float
    """The seconds of `elapsed` that were given up, so that a stall cannot spiral."""


class State(Struct, Generic[V, R, A], frozen=True, eq=False):
    """A copy of the actors' state, with a row for each of `actors`."""

    actors: Sequence[Actor[V, R, A]]
    positions: Floats
    rotations: Floats
    velocities: Floats
    angular_velocities: Floats
    sleeping: Flags


class RayHit(Struct, Generic[V, R, A], frozen=True):
    actor: Actor[V, R, A]
    shape: Shape[V, R, A]
    point: V
    normal: V
    fraction: float
    """Of the way from the ray's start to its end."""
    distance: float


class Snapshot(ABC):
    """A world at one moment. It can be restored any number of times, and into other worlds."""

    __slots__ = ()

    @property
    @abstractmethod
    def time(self) -> float: ...

    @property
    @abstractmethod
    def backend(self) -> str: ...

    @property
    @abstractmethod
    def scene(self) -> Scene[Any]: ...

    @abstractmethod
    def to_bytes(self) -> bytes: ...

    @abstractmethod
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it to a file, which `load_snapshot` reads."""
