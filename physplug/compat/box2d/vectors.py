"""pybox2d's vectors, transforms and boxes."""

from __future__ import annotations

import builtins
import math
import random
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import Any, Self

import physplug as pp
from physplug.compat.box2d.gaps import Keywords, lacks

Pair = tuple[float, float]

b2_epsilon = 1.192092896e-07


def pair(vector: Any) -> Pair:
    if vector is None:
        return 0.0, 0.0
    try:
        x, y = vector
        return float(x), float(y)
    except (TypeError, ValueError):
        raise pp.InvalidValueError(f"A vector is two numbers, not {vector!r}.") from None


class b2Vec2:
    __slots__ = ("x", "y")

    def __init__(self, x: Any = 0.0, y: Any = None) -> None:
        if y is None:
            x, y = x if hasattr(x, "__len__") else (x, 0.0)
        self.x: float = float(x)
        self.y: float = float(y)

    def __repr__(self) -> str:
        return f"b2Vec2({self.x:g},{self.y:g})"

    def __len__(self) -> int:
        return 2

    def __iter__(self) -> Iterator[float]:
        return iter((self.x, self.y))

    def __getitem__(self, index: int) -> float:
        return (self.x, self.y)[index]

    def __setitem__(self, index: int, value: float) -> None:
        setattr(self, ("x", "y")[index], float(value))

    def __eq__(self, other: object) -> bool:
        try:
            return (self.x, self.y) == pair(other) and other is not None
        except ValueError:
            return False

    def __neg__(self) -> b2Vec2:
        return b2Vec2(-self.x, -self.y)

    def __add__(self, other: Any) -> b2Vec2:
        x, y = other
        return b2Vec2(self.x + x, self.y + y)

    __radd__ = __add__

    def __sub__(self, other: Any) -> b2Vec2:
        x, y = other
        return b2Vec2(self.x - x, self.y - y)

    def __rsub__(self, other: Any) -> b2Vec2:
        return (-self).__add__(other)

    def __mul__(self, factor: float) -> b2Vec2:
        return b2Vec2(self.x * factor, self.y * factor)

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> b2Vec2:
        return b2Vec2(self.x / divisor, self.y / divisor)

    def __iadd__(self, other: Any) -> Self:
        self.Set(*(self + other))
        return self

    def __isub__(self, other: Any) -> Self:
        self.Set(*(self - other))
        return self

    def __imul__(self, factor: float) -> Self:
        self.Set(*(self * factor))
        return self

    def __itruediv__(self, divisor: float) -> Self:
        self.Set(*(self / divisor))
        return self

    def __reduce__(self) -> builtins.tuple[Any, ...]:
        return b2Vec2, (self.x, self.y)

    def copy(self) -> b2Vec2:
        return b2Vec2(self.x, self.y)

    def Set(self, x: float, y: float) -> None:
        self.x, self.y = float(x), float(y)

    def SetZero(self) -> None:
        self.Set(0.0, 0.0)

    def Normalize(self) -> float:
        length = self.length
        if length < b2_epsilon:
            return 0.0
        self.Set(self.x / length, self.y / length)
        return length

    def dot(self, other: Any) -> float:
        return b2Dot(self, other)

    def cross(self, other: Any) -> Any:
        return b2Cross(self, other)

    @property
    def length(self) -> float:
        return math.hypot(self.x, self.y)

    @property
    def lengthSquared(self) -> float:
        return self.x * self.x + self.y * self.y

    @property
    def skew(self) -> b2Vec2:
        return b2Vec2(-self.y, self.x)

    @property
    def valid(self) -> bool:
        return math.isfinite(self.x) and math.isfinite(self.y)

    @property
    def tuple(self) -> Pair:
        return self.x, self.y

    @tuple.setter
    def tuple(self, value: Any) -> None:
        self.Set(*value)


def _component(slot: str) -> property:
    def put(vector: Attached, value: float) -> None:
        setattr(vector, slot, value)
        setattr(vector._owner, vector._attribute, (vector._x, vector._y))

    return property(attrgetter(slot), put)


class Attached(b2Vec2):
    """A copy of an object's vector that writes changes back, as in `body.linearVelocity.x = 1`."""

    __slots__ = ("_attribute", "_owner", "_x", "_y")

    x: Any = _component("_x")
    y: Any = _component("_y")

    def __init__(self, owner: object, attribute: str, value: Any) -> None:
        self._owner, self._attribute = owner, attribute
        self._x, self._y = value

    def __getitem__(self, index: int) -> float:
        return (self._x, self._y)[index]  # type: ignore[no-any-return]

    def Set(self, x: float, y: float) -> None:
        self._x = float(x)
        self.y = float(y)


class VectorField:
    """An attribute that turns what it is given into its own `b2Vec2`."""

    def __init__(self, default: Pair = (0.0, 0.0)) -> None:
        self._default = default

    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    def __get__(self, owner: object, _: object = None) -> b2Vec2:
        if owner is None:
            return b2Vec2(*self._default)
        values = vars(owner)
        if self._name not in values:
            values[self._name] = b2Vec2(*self._default)
        vector: b2Vec2 = values[self._name]
        return vector

    def __set__(self, owner: object, value: Any) -> None:
        vector = vars(owner)[self._name] = object.__new__(b2Vec2)
        vector.x, vector.y = pair(value)


class b2Rot:
    def __init__(self, angle: float = 0.0) -> None:
        self.c, self.s = math.cos(angle), math.sin(angle)

    @property
    def angle(self) -> float:
        return math.atan2(self.s, self.c)

    @angle.setter
    def angle(self, angle: float) -> None:
        self.c, self.s = math.cos(angle), math.sin(angle)

    def SetIdentity(self) -> None:
        self.angle = 0.0

    def GetXAxis(self) -> b2Vec2:
        return b2Vec2(self.c, self.s)

    def GetYAxis(self) -> b2Vec2:
        return b2Vec2(-self.s, self.c)

    x_axis = property(GetXAxis)
    y_axis = property(GetYAxis)

    def __mul__(self, vector: Any) -> b2Vec2:
        x, y = vector
        return b2Vec2(self.c * x - self.s * y, self.s * x + self.c * y)


class b2Transform:
    position = VectorField()

    def __init__(self, position: Any = None, rotation: b2Rot | None = None) -> None:
        self.position = position
        self.q = rotation or b2Rot()

    @property
    def R(self) -> b2Rot:
        return self.q

    @R.setter
    def R(self, rotation: b2Rot) -> None:
        self.q.angle = rotation.angle

    @property
    def angle(self) -> float:
        return self.q.angle

    @angle.setter
    def angle(self, angle: float) -> None:
        self.q.angle = angle

    def Set(self, position: Any, angle: float) -> None:
        self.position, self.angle = position, angle

    def SetIdentity(self) -> None:
        self.Set(None, 0.0)

    def __mul__(self, point: Any) -> b2Vec2:
        (x, y), q, origin = point, self.q, self.position
        return b2Vec2(q.c * x - q.s * y + origin.x, q.s * x + q.c * y + origin.y)

    def _apply(self, points: Iterable[Pair]) -> list[Pair]:
        c, s, (x0, y0) = self.q.c, self.q.s, self.position
        return [(c * x - s * y + x0, s * x + c * y + y0) for x, y in points]


@lacks("RayCast")
class b2AABB(Keywords):
    lowerBound = VectorField()
    upperBound = VectorField()

    @property
    def center(self) -> b2Vec2:
        return (self.lowerBound + self.upperBound) / 2

    @property
    def extents(self) -> b2Vec2:
        return (self.upperBound - self.lowerBound) / 2

    @property
    def perimeter(self) -> float:
        return 4 * sum(self.extents)

    @property
    def valid(self) -> bool:
        return self.extents.valid and min(self.extents) >= 0

    def overlaps(self, other: b2AABB) -> bool:
        shared = b2Min(self.upperBound, other.upperBound) - b2Max(self.lowerBound, other.lowerBound)
        return bool(min(shared) >= 0)

    def __contains__(self, other: Any) -> bool:
        corners = (other.lowerBound, other.upperBound) if isinstance(other, b2AABB) else (other,)
        return all(b2Clamp(point, self.lowerBound, self.upperBound) == point for point in corners)

    def Combine(self, first: b2AABB, second: b2AABB | None = None) -> None:
        second = second or self
        self.lowerBound = b2Min(first.lowerBound, second.lowerBound)
        self.upperBound = b2Max(first.upperBound, second.upperBound)


def _is_vector(value: Any) -> bool:
    return hasattr(value, "__len__")


def _by_component(function: Callable[..., float], *values: Any) -> Any:
    return b2Vec2(*map(function, *values)) if _is_vector(values[0]) else function(*values)


def b2Abs(value: Any) -> Any:
    return _by_component(abs, value)


def b2Min(a: Any, b: Any) -> Any:
    return _by_component(min, a, b)


def b2Max(a: Any, b: Any) -> Any:
    return _by_component(max, a, b)


def b2Clamp(value: Any, low: Any, high: Any) -> Any:
    return b2Max(low, b2Min(value, high))


def b2Dot(a: Any, b: Any) -> float:
    return float(a[0] * b[0] + a[1] * b[1])


def b2Cross(a: Any, b: Any) -> Any:
    """A number stands for a vector along z."""
    if not _is_vector(a):
        return b2Vec2(-a * b[1], a * b[0])
    if not _is_vector(b):
        return b2Vec2(b * a[1], -b * a[0])
    return float(a[0] * b[1] - a[1] * b[0])


def b2DistanceSquared(a: Any, b: Any) -> float:
    return math.dist(pair(a), pair(b)) ** 2


def b2Mul(frame: Any, vector: Any) -> Any:
    """Takes a rotation, a transform or a matrix."""
    return frame * vector


def b2MulT(frame: Any, vector: Any) -> b2Vec2:
    if isinstance(frame, b2Transform):
        return b2MulT(frame.q, b2Vec2(vector) - frame.position)
    x, y = (frame.x_axis, frame.y_axis) if isinstance(frame, b2Rot) else (frame.ex, frame.ey)
    return b2Vec2(b2Dot(x, vector), b2Dot(y, vector))


def b2Random(low: float = -1.0, high: float = 1.0) -> float:
    return random.uniform(low, high)


def with_turns(rotation: float, near: float) -> float:
    return rotation + math.tau * round((near - rotation) / math.tau)
