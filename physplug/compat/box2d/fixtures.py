"""Fixtures, their definitions and their filters."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import physplug as pp
from physplug.compat.box2d.gaps import Keywords, lacks
from physplug.compat.box2d.shapes import b2MassData, b2Shape
from physplug.compat.box2d.vectors import b2AABB

_OPEN = (1, 0xFFFF, 0)
_ANY = pp.Circle(1)


@lru_cache(maxsize=256)
def _material(density: float, friction: float, restitution: float) -> pp.MaterialDef:
    return pp.MaterialDef(density=density, friction=friction, restitution=restitution)


@lru_cache(maxsize=256)
def _filter(category: int, mask: int, group: int) -> pp.Filter:
    return pp.Filter(category=int(category), mask=int(mask), group=int(group))


@lru_cache(maxsize=256)
def _shape_def(geometry: Any, material: Any, bits: Any, sensor: bool) -> pp.ShapeDef:
    """An actor of the very same descriptions as an earlier one is quicker to make."""
    return pp.ShapeDef(geometry, _material(*material), _filter(*bits), sensor)


def _bit(index: int) -> Any:
    def put(owner: Any, value: int) -> None:
        owner._bits[index] = value

    return property(lambda owner: owner._bits[index], put)


class b2Filter(Keywords):
    categoryBits = 1
    maskBits = 0xFFFF
    groupIndex = 0

    def _portable(self) -> pp.Filter:
        return _filter(*_bits_of(self))


def _bits_of(given: b2Filter) -> list[int]:
    return [given.categoryBits, given.maskBits, given.groupIndex]


class _OwnedFilter(b2Filter):
    """A view of the bits of a definition or a fixture."""

    categoryBits, maskBits, groupIndex = map(_bit, range(3))

    def __init__(self, bits: list[int], on_change: Callable[[], None] | None = None) -> None:
        vars(self).update(_bits=bits, _on_change=on_change)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if on_change := vars(self)["_on_change"]:
            on_change()


class b2FixtureDef(Keywords):
    shape: b2Shape | None = None
    userData: Any = None
    friction = 0.2
    restitution = 0.0
    density = 0.0
    isSensor = False
    categoryBits, maskBits, groupIndex = map(_bit, range(3))

    def __init__(self, **values: Any) -> None:
        self._bits = list(_OPEN)
        if values:
            self._fill(values)

    @property
    def filter(self) -> b2Filter:
        return _OwnedFilter(self._bits)

    @filter.setter
    def filter(self, bits: b2Filter) -> None:
        self._bits[:] = _bits_of(bits)

    def ClearUserData(self) -> None:
        self.userData = None


@lacks("RayCast Dump next")
class b2Fixture:
    def __init__(self, body: Any, definition: b2FixtureDef, shape: b2Shape | None) -> None:
        if not isinstance(shape, b2Shape):
            raise pp.InvalidValueError(f"A fixture needs a shape, not {shape!r}.")
        self.body = body
        self.userData = definition.userData
        self.density = float(definition.density)
        """A change waits for the body's `ResetMassData`."""
        self.shape = shape._copy(self)
        self._bits = definition._bits.copy()
        self._friction = float(definition.friction)
        self._restitution = float(definition.restitution)
        self._sensor = bool(definition.isSensor)
        self._weighed_density = self.density

    def _description(self) -> pp.ShapeDef:
        material = self._weighed_density, self._friction, self._restitution
        bits, geometry = self._own_bits(), self.shape._geometry()
        if type(geometry) is pp.Segment and hasattr(self.body, "_actor"):  # scenery seldom repeats
            return _shape_def(_ANY, material, bits, self._sensor)._with("geometry", geometry)
        return _shape_def(geometry, material, bits, self._sensor)

    def _bind(self, shape: pp.Shape) -> None:
        self._shape = shape
        shape.user_data = self
        if self._sensor:
            self.body.world._contacts.follow_sensors()

    def _reshape(self) -> None:
        old = self._shape
        self._bind(self.body._actor.create_shape(self._description()))
        old.destroy()

    def _take_material(self, density: float, friction: float, restitution: float) -> None:
        self._shape.material = self.body.world._world.create_material(
            density=density, friction=friction, restitution=restitution
        )
        self._weighed_density, self._friction, self._restitution = density, friction, restitution

    def _own_bits(self) -> tuple[int, ...]:
        # A world's own contact filter takes the place of the bits.
        return _OPEN if self.body.world._contacts.filter else tuple(self._bits)

    @property
    def friction(self) -> float:
        return self._friction

    @friction.setter
    def friction(self, friction: float) -> None:
        self._take_material(self._weighed_density, float(friction), self._restitution)

    @property
    def restitution(self) -> float:
        return self._restitution

    @restitution.setter
    def restitution(self, restitution: float) -> None:
        self._take_material(self._weighed_density, self._friction, float(restitution))

    @property
    def sensor(self) -> bool:
        return self._sensor

    @sensor.setter
    def sensor(self, sensor: bool) -> None:
        self._shape.sensor = self._sensor = bool(sensor)
        if sensor:
            self.body.world._contacts.follow_sensors()

    @property
    def filterData(self) -> b2Filter:
        return _OwnedFilter(self._bits, self.Refilter)

    @filterData.setter
    def filterData(self, bits: b2Filter) -> None:
        self._bits[:] = _bits_of(bits)
        self.Refilter()

    def Refilter(self) -> None:
        self._shape.filter = _filter(*self._own_bits())

    @property
    def type(self) -> int:
        return self.shape.type

    @property
    def massData(self) -> b2MassData:
        return self.shape.getMass(self.density)

    def TestPoint(self, point: Any) -> bool:
        return self.shape.TestPoint(self.body.transform, point)

    def GetAABB(self, childIndex: int = 0) -> b2AABB:
        return self.shape.getAABB(self.body.transform, childIndex)

    def ClearUserData(self) -> None:
        self.userData = None
