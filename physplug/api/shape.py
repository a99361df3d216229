"""Shapes and their materials."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Generic

from physplug.api.handle import Handle, NamedHandle, NameOptions
from physplug.api.types import NO_SLOTS, A, R, RotationLike, V, VectorLike
from physplug.model.actors import ShapeDef
from physplug.model.appearance import Style
from physplug.model.geometry import AnyGeometry
from physplug.model.materials import Filter, MaterialDef

if TYPE_CHECKING:
    from physplug.api.actor import Actor


class Material(Handle):
    """A change holds at once for every shape that has the material."""

    __slots__ = NO_SLOTS

    density: float
    """In kg/m², or in 3D kg/m³, whatever the world's units."""
    friction: float
    """A pair has `sqrt(a * b)`, unless the world names another rule."""
    restitution: float
    """A pair has `max(a, b)`, or the world's rule."""

    @property
    @abstractmethod
    def name(self) -> str | None:
        """What `World.material` finds it by."""


class ShapeOptions(NameOptions, total=False):
    """What `create_shape` takes."""

    material: Material | MaterialDef | None
    """A material to share. `density`, `friction` and `restitution` make one for it alone."""
    density: float
    """In kg/m², or in 3D kg/m³, whatever the world's units."""
    friction: float
    """The Coulomb coefficient. A pair has `sqrt(a * b)`, unless the world names another rule."""
    restitution: float
    """From 0 (no bounce) to 1 (no loss). A pair has `max(a, b)`, or the world's rule."""
    filter: Filter
    """Its collision layer, and the layers that it collides with."""
    sensor: bool
    """A sensor pushes nothing, and reports what overlaps it. It weighs nothing by default."""
    style: Style | None
    """How pictures show it."""
    one_way: VectorLike | bool | None
    """Solid only from the side that faces so, in the actor's frame. True is against gravity."""
    ignores_one_way: bool
    """Whether it passes through one-way shapes from their solid side too."""
    surface_velocity: VectorLike | None
    """2D: makes it a conveyor, whose surface moves so in the actor's frame, in m/s."""


class Shape(NamedHandle, Generic[V, R, A]):
    """Part of an actor's form. A static actor's shapes are immovable."""

    __slots__ = NO_SLOTS

    material: Material
    """Its density, friction and restitution."""
    filter: Filter
    """Its collision layer, and the layers that it collides with."""
    sensor: bool
    """A sensor pushes nothing, and reports what overlaps it unless both actors are static."""
    one_way: VectorLike | bool | None
    """Solid only from the side that faces so, in the actor's frame. True is against gravity."""
    ignores_one_way: bool
    """Whether it passes through one-way shapes from their solid side too."""
    surface_velocity: VectorLike | None
    """2D: makes it a conveyor, whose surface moves so in the actor's frame, in m/s."""

    @property
    @abstractmethod
    def actor(self) -> Actor[V, R, A]:
        """The actor that it is part of."""

    @property
    @abstractmethod
    def geometry(self) -> AnyGeometry:
        """Its outline or solid, placed in the actor's frame."""

    @property
    @abstractmethod
    def offset(self) -> V:
        """Its place in the actor's frame, in m."""

    @property
    @abstractmethod
    def rotation(self) -> R:
        """In the actor's frame: an angle in radians, or in 3D a quaternion."""

    @property
    @abstractmethod
    def description(self) -> ShapeDef:
        """The shape as it is now."""

    @abstractmethod
    def cell_at(self, world_point: VectorLike) -> tuple[int, int] | None:
        """Of `Tiles`: the column and row at a point, or None outside the grid."""

    @abstractmethod
    def set_cell(self, column: int, row: int, symbol: str) -> None:
        """Of `Tiles`: change a cell, at a cost that does not follow the size of the map."""

    @abstractmethod
    def set_cells(self, cells: Mapping[tuple[int, int], str]) -> None:
        """Of `Tiles`: give each (column, row) a new symbol, all at once."""


class MovableShape(Shape[V, R, A]):
    """A shape of a movable or dynamic actor."""

    __slots__ = NO_SLOTS

    geometry: AnyGeometry
    """Its outline or solid, placed in the actor's frame."""

    @property
    @abstractmethod
    def offset(self) -> V:
        """Its place in the actor's frame, in m."""

    @offset.setter
    @abstractmethod
    def offset(self, offset: VectorLike) -> None: ...

    @property
    @abstractmethod
    def rotation(self) -> R:
        """In the actor's frame: an angle in radians, or in 3D a quaternion."""

    @rotation.setter
    @abstractmethod
    def rotation(self, rotation: RotationLike) -> None: ...
