"""SAPIEN, imported quietly, and the numbers that its single precision can take."""

import ctypes
import os
import re
import threading
import warnings
import weakref
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from physplug.plugin import InvalidValueError, Quaternion, Vec3, WorldSpec

with warnings.catch_warnings():
    # It looks for Vulkan, which only its renderer needs.
    warnings.simplefilter("ignore")
    import sapien
    from sapien import physx

__all__ = ["physx", "sapien"]

ZERO = Vec3(0.0, 0.0, 0.0)
X, Y, Z = Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0)
IDENTITY = Quaternion(0.0, 0.0, 0.0, 1.0)
X_TO_Y = Quaternion(0.5**0.5, 0.5**0.5, 0.0, 0.0)
"""Swaps x and y."""

LARGEST = 1e9
"""PhysX takes up to the fourth power of a length or a speed, and does not check for overflow."""
STRONGEST = 1e25
"""A force, a stiffness or a damping beyond this is as good as infinite."""

# SAPIEN's own scale is for things of 10 cm, and leaves a pair 4 mm apart without friction.
_ENGINE = physx.PhysxEngine(tolerance_length=1.0, tolerance_speed=10.0)
_configuring = threading.Lock()


def version() -> str:
    found = re.search(r"physx-(\d+\.\d+\.\d+)", physx.version())
    return f"{found[1] if found else physx.version()}, SAPIEN {sapien.__version__}"


def check(what: str, values: Iterable[float], largest: float = LARGEST) -> None:
    for value in values:
        if not abs(value) <= largest:
            raise InvalidValueError(f"physx cannot take {what} beyond {largest:g}: {value:g}.")


def singles(values: Sequence[float]) -> Any:
    """SAPIEN takes a tuple too, but reports an interrupt while it converts one as a `TypeError`."""
    return np.array(values, np.float32)


def to_pose(position: Sequence[float] = ZERO, rotation: Sequence[float] = IDENTITY) -> Any:
    x, y, z, w = rotation
    return sapien.Pose(singles(position), singles((w, x, y, z)))


def from_pose(pose: Any) -> tuple[Vec3, Quaternion]:
    w, x, y, z = pose.q.tolist()
    return Vec3(*pose.p.tolist()), Quaternion(x, y, z, w)


def create_scene(world: WorldSpec[Any]) -> Any:
    """A scene takes these settings from a global, once. Other users of SAPIEN keep theirs."""
    with _configuring:
        theirs = physx.get_scene_config()
        try:
            physx.set_scene_config(
                gravity=singles(world.gravity),
                bounce_threshold=min(max(world.restitution_threshold, 1e-6), LARGEST),
                cpu_workers=world.threads if world.threads > 1 else 0,
            )
            return sapien.Scene([physx.PhysxCpuSystem()])
        finally:
            physx.set_scene_config(theirs)


class Workers:
    """A scene's threads, which a fork leaves behind."""

    _all: "weakref.WeakSet[Workers]" = weakref.WeakSet()

    def __init__(self, scene: Any, world: WorldSpec[Any]) -> None:
        self._scene, self.lost = scene, False
        if world.threads > 1:
            self._all.add(self)

    @classmethod
    def _forked(cls) -> None:
        global _configuring
        _configuring = threading.Lock()
        for workers in cls._all:
            workers.lost = True
            # Freeing the scene would wait for its threads, so it is kept, even at exit.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(workers._scene))
        cls._all.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=Workers._forked)
