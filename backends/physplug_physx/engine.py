"""SAPIEN's engine and scenes, and the numbers that its single precision can take."""

import ctypes
import os
import threading
import weakref
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from physplug.plugin import InvalidValueError, Quaternion, Vec3
from physplug_physx import pointers
from physplug_physx.pointers import physx, sapien

# After the check of the platform, as there is no shim for some.
from physplug_physx import _shim as shim  # isort: skip

__all__ = ["physx", "sapien", "shim"]

ZERO = Vec3(0.0, 0.0, 0.0)
Z = Vec3(0.0, 0.0, 1.0)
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
    return f"{pointers.PHYSX}, SAPIEN {pointers.SAPIEN}"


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


def create_system(threads: int, temporal: bool) -> tuple[Any, int]:
    """A system of SAPIEN's, and the address of the scene that it gets in place of its own.

    Only a new scene can have another filter shader. Ours reports no contacts of SAPIEN's shapes.
    """
    # A system takes its settings from a global. Other users of SAPIEN keep theirs.
    with _configuring:
        theirs = physx.get_scene_config()
        try:
            physx.set_scene_config(cpu_workers=threads if threads > 1 else 0)
            system = physx.PhysxCpuSystem()
        finally:
            physx.set_scene_config(theirs)
    address = pointers.system_address(system)
    return system, shim.replace_scene(address, pointers.scene_of_system(address), temporal)


class Workers:
    """A scene's threads, which a fork leaves behind."""

    _all: "weakref.WeakSet[Workers]" = weakref.WeakSet()

    def __init__(self, scene: Any, count: int) -> None:
        self._scene, self.count, self.lost = scene, count, False
        if count > 1:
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
