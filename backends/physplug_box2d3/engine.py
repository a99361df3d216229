"""One of Box2D's 128 worlds, its threads, and the softness of its contacts."""

import ctypes
import gc
import math
import os
import weakref
from typing import Any

import pyb2d3 as b2

from physplug.plugin import InvalidValueError

FASTEST_PUSH = 3.0
"""Box2D's own limit on the speed at which overlap is pushed out."""

_MOST_WORLDS = 128
_MOST_THREADS = 64


def contact_spring(substep: float) -> tuple[float, float]:
    """The frequency and damping ratio of contacts: Box2D's own at sub-steps of 1/240 s."""
    hertz = 1 / (8 * substep)
    # Overlap shrinks at a rate of π hertz / ratio. Faster, a tall stack is thrown into the air.
    return hertz, 10 * max(hertz / 30, 1.0) * min(max(hertz / 30, 1.0), 2.0)


class Engine:
    def __init__(self, threads: int) -> None:
        settings = b2.world_def(
            maximum_linear_speed=math.inf,
            # So that every contact that pushes is a hit. The setter would clamp this at 0.
            hit_event_threshold=-math.inf,
        )
        pool = b2.ThreadPool(min(threads, _MOST_THREADS)) if threads > 1 else None
        if pool is not None:
            settings._install_thread_pool(pool)
        # `b2.World` goes on with the null id of a full table, and crashes.
        index = b2.create_world_id(settings)
        if not index:
            gc.collect()
            index = b2.create_world_id(settings)
        if not index:
            raise InvalidValueError(
                f"box2d3 holds at most {_MOST_WORLDS} worlds in a process, and all are in use. "
                "Drop some, or use the builtin backend."
            )
        self.world = b2.WorldView(index)
        self.threads = threads
        self._process = os.getpid()
        weakref.finalize(self, _destroy, self.world, pool, self._process)

    def lost_its_threads(self) -> bool:
        return self.threads > 1 and self._process != os.getpid()


def _destroy(world: Any, pool: Any, process: int) -> None:
    world.destroy()
    if pool is not None and process != os.getpid():
        # Freeing it would join threads that a fork left behind, so it is kept, even at exit.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(pool))
