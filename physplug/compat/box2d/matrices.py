"""pybox2d's matrices, and its vectors and colours of three numbers."""

from __future__ import annotations

import builtins
import math
import operator
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import physplug as pp
from physplug.compat.box2d.vectors import b2Rot, b2Vec2


class _Linear:
    """Parts that add and scale one by one: numbers, or a matrix's columns."""

    _names: ClassVar[tuple[str, ...]]

    def __init__(self, *parts: Any) -> None:
        raise NotImplementedError

    def _parts(self) -> list[Any]:
        return [getattr(self, name) for name in self._names]

    def _take(self, other: _Linear) -> Self:
        vars(self).update(vars(other))
        return self

    def _with(self, other: Any, combine: Any) -> Self:
        theirs = other._parts() if isinstance(other, _Linear) else other
        return type(self)(*map(combine, self._parts(), theirs))

    def __add__(self, other: Any) -> Self:
        return self._with(other, operator.add)

    def __sub__(self, other: Any) -> Self:
        return self._with(other, operator.sub)

    def __iadd__(self, other: Any) -> Self:
        return self._take(self + other)

    def __isub__(self, other: Any) -> Self:
        return self._take(self - other)

    def copy(self) -> Self:
        return type(self)(*self._parts())

    def SetZero(self) -> None:
        self._take(type(self)(*(part * 0 for part in type(self)()._parts())))


class _Triple(_Linear):
    def __init__(self, *parts: Any) -> None:
        self.Set(*(parts[0] if len(parts) == 1 else parts or (0, 0, 0)))

    def Set(self, *parts: float) -> None:
        if len(parts) != 3:
            raise pp.InvalidValueError(f"A {type(self).__name__} is three numbers, not {parts!r}.")
        vars(self).update(zip(self._names, map(float, parts), strict=True))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({','.join(f'{part:g}' for part in self)})"

    def __len__(self) -> int:
        return 3

    def __iter__(self) -> Iterator[float]:
        return iter(self._parts())

    def __getitem__(self, index: int) -> float:
        return getattr(self, self._names[index])  # type: ignore[no-any-return]

    def __setitem__(self, index: int, value: float) -> None:
        setattr(self, self._names[index], float(value))

    def __eq__(self, other: Any) -> bool:
        return hasattr(other, "__len__") and list(self) == list(other)

    def __mul__(self, factor: float) -> Self:
        return type(self)(*(part * factor for part in self))

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> Self:
        return type(self)(*(part / divisor for part in self))

    def __imul__(self, factor: float) -> Self:
        return self._take(self * factor)

    def __itruediv__(self, divisor: float) -> Self:
        return self._take(self / divisor)


class b2Color(_Triple):
    _names = ("r", "g", "b")
    r: float
    g: float
    b: float

    list = property(builtins.list, lambda self, parts: self.Set(*parts))
    bytes = property(
        lambda self: [int(255 * self.r), int(255 * self.g), int(255 * self.b)],
        lambda self, parts: self.Set(*(part / 255 for part in parts)),
    )


class b2Vec3(_Triple):
    _names = ("x", "y", "z")
    x: float
    y: float
    z: float

    def __neg__(self) -> Self:
        return self * -1

    def dot(self, other: Any) -> float:
        return float(sum(map(operator.mul, self, other)))

    def cross(self, other: Any) -> b2Vec3:
        x, y, z = other
        return b2Vec3(self.y * z - self.z * y, self.z * x - self.x * z, self.x * y - self.y * x)

    length = property(lambda self: math.hypot(*self))
    lengthSquared = property(lambda self: self.dot(self))
    valid = property(lambda self: all(map(math.isfinite, self)))
    tuple = property(builtins.tuple, lambda self, parts: self.Set(*parts))


def _column(name: str, kind: type) -> Any:
    return property(lambda m: vars(m)[name], lambda m, value: vars(m).update({name: kind(value)}))


def _reciprocal(determinant: float) -> float:
    """Box2D solves a singular system as 0."""
    return 1 / determinant if determinant else 0.0


class b2Mat22(_Linear):
    _names = ("ex", "ey")
    ex = col1 = _column("ex", b2Vec2)
    ey = col2 = _column("ey", b2Vec2)

    def __init__(self, *parts: Any) -> None:
        """Two columns, or four numbers row by row. Without any it is the identity."""
        self.set(*((parts[::2], parts[1::2]) if len(parts) == 4 else parts or ((1, 0), (0, 1))))

    def set(self, ex: Any, ey: Any) -> None:
        self.ex, self.ey = ex, ey

    def SetIdentity(self) -> None:
        self.set((1, 0), (0, 1))

    @property
    def angle(self) -> float:
        return math.atan2(self.ex.y, self.ex.x)

    @angle.setter
    def angle(self, angle: float) -> None:
        turn = b2Rot(angle)
        self.set(turn.x_axis, turn.y_axis)

    @property
    def inverse(self) -> b2Mat22:
        (a, c), (b, d) = self.ex, self.ey
        scale = _reciprocal(a * d - b * c)
        return b2Mat22(d * scale, -b * scale, -c * scale, a * scale)

    def Solve(self, b: Any) -> Any:
        return self.inverse * b

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, b2Mat22):
            return b2Mat22(self * other.ex, self * other.ey)
        return self.ex * other[0] + self.ey * other[1]


class b2Mat33(_Linear):
    _names = ("ex", "ey", "ez")
    ex = col1 = _column("ex", b2Vec3)
    ey = col2 = _column("ey", b2Vec3)
    ez = col3 = _column("ez", b2Vec3)

    def __init__(self, *columns: Any) -> None:
        self.ex, self.ey, self.ez = columns or ((1, 0, 0), (0, 1, 0), (0, 0, 1))

    def __mul__(self, vector: Any) -> Any:
        return self.ex * vector[0] + self.ey * vector[1] + self.ez * vector[2]

    def _corner(self) -> b2Mat22:
        return b2Mat22(self.ex.tuple[:2], self.ey.tuple[:2])

    def _inverse_rows(self) -> list[b2Vec3]:
        x, y, z = self._parts()
        scale = _reciprocal(x.dot(y.cross(z)))
        return [y.cross(z) * scale, z.cross(x) * scale, x.cross(y) * scale]

    def Solve33(self, b: Any) -> b2Vec3:
        return b2Vec3(*(row.dot(b) for row in self._inverse_rows()))

    def Solve22(self, b: Any) -> Any:
        return self._corner().Solve(b)

    def GetInverse22(self, into: b2Mat33) -> None:
        inverse = self._corner().inverse
        into._take(b2Mat33((*inverse.ex, 0), (*inverse.ey, 0), (0, 0, 0)))

    def GetSymInverse33(self, into: b2Mat33) -> None:
        into._take(b2Mat33(*self._inverse_rows()))


def b2Mul22(matrix: b2Mat33, vector: Any) -> Any:
    return matrix._corner() * vector
