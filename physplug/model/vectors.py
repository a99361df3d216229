"""Immutable vectors and quaternions. They are tuples, so they unpack, hash and compare as such."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

_new = tuple.__new__
_NO_PRODUCT = "A vector is multiplied by a number. For two vectors, use dot or cross."


class Vec2(NamedTuple):
    """A vector in the plane.

    >>> Vec2(1, 2) * 2 + (1, 0)
    Vec2(x=3, y=4)
    """

    x: float
    """Its component along that axis."""
    y: float
    """Its component along that axis."""

    def __add__(self, other: Sequence[float]) -> Vec2:  # type: ignore[override]
        x, y = other
        return _new(Vec2, (self[0] + x, self[1] + y))

    def __radd__(self, other: Sequence[float]) -> Vec2:
        return self + other

    def __sub__(self, other: Sequence[float]) -> Vec2:
        x, y = other
        return _new(Vec2, (self[0] - x, self[1] - y))

    def __rsub__(self, other: Sequence[float]) -> Vec2:
        return -self + other

    def __mul__(self, factor: float) -> Vec2:  # type: ignore[override]
        if isinstance(factor, tuple):
            raise TypeError(_NO_PRODUCT)
        return _new(Vec2, (self[0] * factor, self[1] * factor))

    def __rmul__(self, factor: float) -> Vec2:  # type: ignore[override]
        return self * factor

    def __truediv__(self, divisor: float) -> Vec2:
        return _new(Vec2, (self[0] / divisor, self[1] / divisor))

    def __neg__(self) -> Vec2:
        return _new(Vec2, (-self[0], -self[1]))

    def __abs__(self) -> float:
        return math.hypot(*self)

    @property
    def length(self) -> float:
        """Its Euclidean length."""
        return math.hypot(*self)

    def dot(self, other: Sequence[float]) -> float:
        """The dot product."""
        x, y = other
        return self[0] * x + self[1] * y

    def cross(self, other: Sequence[float]) -> float:
        """The z component of the cross product."""
        x, y = other
        return self[0] * y - self[1] * x

    def normalized(self) -> Vec2:
        """This direction at length 1. A zero vector stays zero."""
        return self / (self.length or 1.0)

    def rotated(self, angle: float) -> Vec2:
        """Turned by `angle` radians, from x towards y."""
        cos, sin = math.cos(angle), math.sin(angle)
        return _new(Vec2, (cos * self[0] - sin * self[1], sin * self[0] + cos * self[1]))


class Vec3(NamedTuple):
    """A vector in space."""

    x: float
    """Its component along that axis."""
    y: float
    """Its component along that axis."""
    z: float
    """Its component along that axis."""

    def __add__(self, other: Sequence[float]) -> Vec3:  # type: ignore[override]
        x, y, z = other
        return _new(Vec3, (self[0] + x, self[1] + y, self[2] + z))

    def __radd__(self, other: Sequence[float]) -> Vec3:
        return self + other

    def __sub__(self, other: Sequence[float]) -> Vec3:
        x, y, z = other
        return _new(Vec3, (self[0] - x, self[1] - y, self[2] - z))

    def __rsub__(self, other: Sequence[float]) -> Vec3:
        return -self + other

    def __mul__(self, factor: float) -> Vec3:  # type: ignore[override]
        if isinstance(factor, tuple):
            raise TypeError(_NO_PRODUCT)
        return _new(Vec3, (self[0] * factor, self[1] * factor, self[2] * factor))

    def __rmul__(self, factor: float) -> Vec3:  # type: ignore[override]
        return self * factor

    def __truediv__(self, divisor: float) -> Vec3:
        return _new(Vec3, (self[0] / divisor, self[1] / divisor, self[2] / divisor))

    def __neg__(self) -> Vec3:
        return _new(Vec3, (-self[0], -self[1], -self[2]))

    def __abs__(self) -> float:
        return math.hypot(*self)

    @property
    def length(self) -> float:
        """Its Euclidean length."""
        return math.hypot(*self)

    def dot(self, other: Sequence[float]) -> float:
        """The dot product."""
        x, y, z = other
        return self[0] * x + self[1] * y + self[2] * z

    def cross(self, other: Sequence[float]) -> Vec3:
        """The cross product."""
        (a, b, c), (x, y, z) = self, other
        return _new(Vec3, (b * z - c * y, c * x - a * z, a * y - b * x))

    def normalized(self) -> Vec3:
        """This direction at length 1. A zero vector stays zero."""
        return self / (self.length or 1.0)

    def rotated(self, rotation: Sequence[float]) -> Vec3:
        """Turned by a unit quaternion (x, y, z, w)."""
        x, y, z, w = rotation
        axis = Vec3(x, y, z)
        twice = axis.cross(self) * 2.0
        return self + twice * w + axis.cross(twice)


class Quaternion(NamedTuple):
    """A rotation in space. `a * b` turns by `b` first."""

    x: float
    """The axis's component, times the sine of half the angle."""
    y: float
    """The axis's component, times the sine of half the angle."""
    z: float
    """The axis's component, times the sine of half the angle."""
    w: float
    """The cosine of half the angle."""

    @staticmethod
    def from_axis_angle(axis: Sequence[float], angle: float) -> Quaternion:
        """The right-handed turn of `angle` radians about `axis`."""
        x, y, z = Vec3(*axis).normalized() * math.sin(angle / 2)
        return Quaternion(x, y, z, math.cos(angle / 2))

    def __mul__(self, other: Sequence[float]) -> Quaternion:  # type: ignore[override]
        (a, b, c, d), (x, y, z, w) = self, other
        return Quaternion(
            d * x + a * w + b * z - c * y,
            d * y - a * z + b * w + c * x,
            d * z + a * y - b * x + c * w,
            d * w - a * x - b * y - c * z,
        )

    def inverse(self) -> Quaternion:
        """The turn that undoes this one."""
        return Quaternion(-self.x, -self.y, -self.z, self.w)


ZERO = Vec2(0.0, 0.0)
IDENTITY = Quaternion(0.0, 0.0, 0.0, 1.0)


def wrap_angle(angle: float) -> float:
    """The same direction, as an angle in [-π, π]."""
    return math.remainder(angle, math.tau)
