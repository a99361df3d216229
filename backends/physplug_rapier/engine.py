"""Rapier, and the numbers that its single precision can take.

Vectors go to the binding as tuples. It drops an interrupt that comes while it converts its own.
"""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import rapier3d

from physplug.plugin import InvalidValueError

rapier: Any = rapier3d
"""Its stubs want tuples of a known length."""

LARGEST = 1e9
"""Rapier takes up to the fourth power of a length or a speed."""
STRONGEST = 1e25
"""A force, a stiffness or a damping beyond this is as good as infinite."""

forks = [0]
"""How many forks lie behind this process. Each leaves a world's threads behind."""


def _forked() -> None:
    forks[0] += 1


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forked)


def check(what: str, values: Iterable[float], largest: float = LARGEST, least: float = 0.0) -> None:
    for value in values:
        if not abs(value) <= largest:
            raise InvalidValueError(f"rapier cannot take {what} beyond {largest:g}: {value:g}.")
        if abs(value) < least:
            raise InvalidValueError(f"rapier cannot take {what} below {least:g}: {value:g}.")


def bounded(value: float, largest: float = STRONGEST) -> float:
    return min(max(value, -largest), largest)


def isometry(position: Sequence[float], rotation: Sequence[float] = (0, 0, 0, 1)) -> Any:
    return rapier.Isometry3(tuple(position), rapier.Rotation3.from_tuple(tuple(rotation)))


def parting(first: Any, second: Any, point: Sequence[float], way: Sequence[float]) -> float:
    """How fast the second body moves away from the first, at a point."""
    return float(second.velocity_at_point(point).dot(way) - first.velocity_at_point(point).dot(way))
