"""Fixtures, their definitions and their filters."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import physplug as pp
from physplug.compat.box2d.gaps import Keywords, lacks
from physplug.compat.box2d.shapes import b2MassData, b2Shape
from physplug.compat.box2d.vectors import b2AABB

_OPEN = pp.Filter()


@lru_cache(maxsize=256)
def _material(density: float, friction: float, restitution: float) -> pp.MaterialDef:
    return pp.MaterialDef(density=density, friction=friction, restitution=restitution)


@lru_cache(maxsize=256)
def _filter(category: int, mask: int, group: int) -> pp.Filter:
    return pp.Filter(category=int(category), mask=int(mask), group=int(group))


class b2Filter(Keywords):
    categoryBits = 1
    maskBits = 0xFFFF
    groupIndex = 0
    _fixture: b2Fixture | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if self._fixture:
            self._fixture.Refilter()

    def _copy(self, fixture: b2Fixture | None = None) -> b2Filter:
        copy = object.__new__(b2Filter)
        vars(copy).update(vars(self), _fixture=fixture)
        return copy

    def _portable(self) -> pp.Filter:
        return _filter(self.categoryBits, self.maskBits, self.groupIndex)


def _filter_field(name: str) -> property:
    return property(
        lambda self: getattr(self.filter, name), lambda self, v: setattr(self.filter, name, v)
    )


class b2FixtureDef(Keywords):
    shape: b2Shape | None = None
    userData: Any = None
    friction = 0.2
    restitution = 0.0
    density = 0.0
    isSensor = False
    categoryBits = _filter_field("categoryBits")
    maskBits = _filter_field("maskBits")
    groupIndex = _filter_field("groupIndex")

    def __init__(self, **values: Any) -> None:
        self._filter = object.__new__(b2Filter)
        if values:
            super().__init__(**values)

    @property
    def filter(self) -> b2Filter:
        return self._filter

    @filter.setter
    def filter(self, bits: b2Filter) -> None:
        self._filter = bits._copy()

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
        self.shape = shape._copy()
        self.shape._on_change = self._reshape
        self._filter = definition.filter._copy(self)
        self._friction = float(definition.friction)
        self._restitution = float(definition.restitution)
        self._sensor = bool(definition.isSensor)
        self._weighed_density = self.density

    def _description(self) -> pp.ShapeDef:
        material = _material(self._weighed_density, self._friction, self._restitution)
        return pp.ShapeDef(self.shape._geometry(), material, self._portable_filter(), self._sensor)

    def _bind(self, shape: pp.Shape) -> None:
        self._shape = shape
        shape.user_data = self
        if self._sensor:
            self.body.world._contacts.follow_sensors()

    def _release(self) -> None:
        """Without its cycles it is freed at once, which is quicker than by the collector."""
        self._shape.user_data = self.shape._on_change = vars(self._filter)["_fixture"] = None

    def _reshape(self) -> None:
        old = self._shape
        self._bind(self.body._actor.create_shape(self._description()))
        old.destroy()

    def _take_material(self, density: float, friction: float, restitution: float) -> None:
        self._shape.material = self.body.world._world.create_material(
            density=density, friction=friction, restitution=restitution
        )
        self._weighed_density, self._friction, self._restitution = density, friction, restitution

    def _portable_filter(self) -> pp.Filter:
        # A world's own contact filter takes the place of the bits.
        return _OPEN if self.body.world._contacts.filter else self._filter._portable()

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
        return self._filter

    @filterData.setter
    def filterData(self, bits: b2Filter) -> None:
        self._filter = bits._copy(self)
        self.Refilter()

    def Refilter(self) -> None:
        self._shape.filter = self._portable_filter()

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
