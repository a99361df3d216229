"""MuJoCo, imported so that it writes no log file, and conversions to and from its forms."""

from collections.abc import Sequence
from typing import Any

import mujoco as mj
import numpy as np

from physplug.plugin import Floats, InvalidValueError, Vec3

__all__ = ["mj"]

ZERO = Vec3(0.0, 0.0, 0.0)
LARGEST = float(mj.mjMAXVAL)
"""MuJoCo gives up on a coordinate, a speed or an acceleration beyond this."""
STRONGEST = 1e15
"""An effort beyond this is as good as infinite."""

_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])

_log = mj.MjLogConfig.get()
_log.logto_file = False  # or MUJOCO_LOG.TXT appears in the working directory
_log.set()


def check(what: str, values: Sequence[float], least: float = 0.0) -> None:
    for value in values:
        if not abs(value) < LARGEST:
            raise InvalidValueError(f"mujoco cannot take {what} beyond {LARGEST:g}: {value:g}.")
        if abs(value) < least:
            raise InvalidValueError(f"mujoco cannot take {what} below {least:g}: {value:g}.")


def wxyz(rotation: Sequence[float]) -> tuple[float, float, float, float]:
    x, y, z, w = rotation
    return w, x, y, z


def cross(a: Floats, b: Floats) -> Any:
    """Row by row. `np.cross` takes five times as long on a few rows."""
    return a.take(_NEXT, 1) * b.take(_LAST, 1) - a.take(_LAST, 1) * b.take(_NEXT, 1)


def rotated(vectors: Floats, rotations: Floats) -> Any:
    twice = 2 * cross(rotations, vectors)
    return vectors + rotations[:, 3:] * twice + cross(rotations, twice)


def indices(values: Any) -> Any:
    return np.array(list(values), np.intp)
