"""Turn what a user passes into clean values, or say what is wrong with it."""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar, cast

from physplug.model.errors import InvalidValueError, suggestion
from physplug.model.vectors import Quaternion, Vec2, Vec3

T = TypeVar("T")

# Engines work in float32, where the square of anything larger overflows.
LARGEST = 1e18

_new = tuple.__new__


def number(value: Any, what: str, largest: float = LARGEST) -> float:
    if type(value) is not float:
        try:
            if isinstance(value, str | bytes):
                raise TypeError
            value = float(value)
        except (TypeError, ValueError, OverflowError):
            raise InvalidValueError(f"{what} must be a number, not {value!r:.60}.") from None
    if -largest <= value <= largest:
        return value  # type: ignore[no-any-return]
    if math.isfinite(value):
        raise InvalidValueError(f"{what} is {value:g}, beyond the limit of {largest:g}.")
    raise InvalidValueError(f"{what} must be finite, not {value}.")


def non_negative(value: Any, what: str, largest: float = LARGEST) -> float:
    if type(value) is float and 0.0 <= value <= largest:
        return value
    checked = number(value, what, largest)
    if checked < 0:
        raise InvalidValueError(f"{what} must be 0 or more, not {checked:g}.")
    return checked


def positive(value: Any, what: str) -> float:
    if type(value) is float and 0.0 < value <= LARGEST:
        return value
    checked = number(value, what)
    if checked <= 0:
        raise InvalidValueError(f"{what} must be more than 0, not {checked:g}.")
    return checked


def fraction(value: Any, what: str) -> float:
    return non_negative(value, what, 1.0)


def effort(value: Any, what: str) -> float:
    """A cap on force or torque. Files say "no cap" with the largest float, so that is let in."""
    return LARGEST if isinstance(value, float) and value > LARGEST else non_negative(value, what)


def integer(value: Any, what: str, lowest: int = 0, highest: int = 2**62) -> int:
    try:
        checked = operator.index(value)
    except TypeError:
        raise InvalidValueError(f"{what} must be a whole number, not {value!r:.60}.") from None
    if checked < lowest:
        raise InvalidValueError(f"{what} must be {lowest} or more, not {checked}.")
    if checked > highest:
        raise InvalidValueError(f"{what} must be {highest} or less, not {checked}.")
    return checked


def sequence(value: Any, what: str, length: int | None = None) -> tuple[Any, ...]:
    try:
        if isinstance(value, str | bytes):
            raise TypeError
        parts = tuple(value)
    except TypeError:
        raise InvalidValueError(f"{what} must be a sequence, not {value!r:.60}.") from None
    if length is not None and len(parts) != length:
        raise InvalidValueError(f"{what} must have {length} items, not {len(parts)}.")
    return parts


def vec2(value: Any, what: str) -> Vec2:
    try:
        x, y = value
        if math.hypot(x, y) <= LARGEST:
            return _new(Vec2, (float(x), float(y)))
    except (TypeError, ValueError, OverflowError):
        pass
    return _new(Vec2, [number(part, what) for part in sequence(value, what, 2)])


def vec3(value: Any, what: str) -> Vec3:
    return _new(Vec3, [number(part, what) for part in sequence(value, what, 3)])


def vector(value: Any, what: str) -> Vec2 | Vec3:
    """A vector of either length."""
    parts = value if type(value) in (Vec2, tuple, list) else sequence(value, what)
    if len(parts) == 2:
        return vec2(parts, what)
    if len(parts) == 3:
        return vec3(parts, what)
    raise InvalidValueError(f"{what} must have 2 or 3 components, not {len(parts)}.")


def direction(value: Any, what: str) -> Vec2 | Vec3:
    """A vector of either length that is not zero. It keeps its length."""
    checked = vector(value, what)
    if checked.length < 1e-12:
        raise InvalidValueError(f"{what} must have a direction, but it is zero.")
    return checked


def quaternion(value: Any, what: str) -> Quaternion:
    parts = [number(part, what) for part in sequence(value, f"{what} (x, y, z, w)", 4)]
    length = math.hypot(*parts)
    if length < 1e-12:
        raise InvalidValueError(f"{what} is a zero quaternion; no rotation is (0, 0, 0, 1).")
    # One that is already unit keeps its bits, so that saving and loading changes nothing.
    return Quaternion(*(parts if abs(length - 1) < 1e-6 else (part / length for part in parts)))


def _is_scalar(value: Any) -> bool:
    return type(value) is float or not hasattr(value, "__len__") or getattr(value, "ndim", 1) == 0


def rotation(value: Any, what: str) -> float | Quaternion:
    """An angle or a quaternion."""
    return number(value, what) if _is_scalar(value) else quaternion(value, what)


def angular(value: Any, what: str) -> float | Vec3:
    """An angular velocity or a torque: a number in 2D and a vector in 3D."""
    return number(value, what) if _is_scalar(value) else vec3(value, what)


def planar_angle(value: float | Sequence[float]) -> float:
    """Narrow a rotation, an angular velocity or an inertia to the number it is in 2D."""
    return number(value, "a 2D rotation")


def interval(value: Any, what: str) -> tuple[float, float]:
    lower, upper = sequence(value, what, 2)
    lower, upper = number(lower, what), number(upper, what)
    if lower > upper:
        raise InvalidValueError(f"{what} must be (lower, upper), but {lower:g} > {upper:g}.")
    return lower, upper


def corners(value: Any, what: str) -> tuple[Vec2 | Vec3, Vec2 | Vec3]:
    """The lower and upper corner of an upright box."""
    lower, upper = (vector(corner, what) for corner in sequence(value, what, 2))
    if len(lower) != len(upper) or any(a > b for a, b in zip(lower, upper, strict=True)):
        raise InvalidValueError(
            f"{what} must be a lower and an upper corner, not {tuple(lower)} and {tuple(upper)}."
        )
    return lower, upper


def instance(value: Any, kind: type[T], what: str) -> T:
    if not isinstance(value, kind):
        raise InvalidValueError(f"{what} must be a {kind.__name__}, not {value!r:.60}.")
    return value


def instances(values: Any, kind: type[T], what: str) -> tuple[T, ...]:
    parts = values if type(values) is tuple else sequence(values, what)
    for part in parts:
        if not isinstance(part, kind):
            instance(part, kind, f"each of {what}")
    return cast("tuple[T, ...]", parts)


def tags(value: str | Iterable[str]) -> tuple[str, ...]:
    """Tags in a fixed order. A lone string is one tag."""
    if isinstance(value, str):
        return (value,)
    return tuple(sorted(set(instances(value, str, "tags"))))


def choice(value: Any, options: Sequence[str], what: str) -> None:
    if not isinstance(value, str) or value not in options:
        raise InvalidValueError(
            f"{what} must be one of {', '.join(options)}, not {value!r:.60}."
            + suggestion(str(value), options)
        )
