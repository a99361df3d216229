"""Noticing whether a function counts steps, so that a shorter step would change what it does."""

from __future__ import annotations

from typing import Any

from physplug.api.world import AnyWorld
from physplug.runtime.world import LiveWorld


class StepCounting:
    """Single steps, step hooks, forces and reading the time step all depend on its length."""

    def __init__(self) -> None:
        self.noticed = False
        self.read_time_step = False

    def watch(self, world: AnyWorld, own_step: float) -> None:
        """From now on. `own_step` is the time step that the function asked for."""
        counting = self

        class Watched(LiveWorld):
            __slots__ = ()

            @property
            def time_step(self) -> float:
                counting.noticed = counting.read_time_step = True
                return super().time_step

            def step(self, dt: float | None = None, *, elapsed: float | None = None) -> Any:
                counting.noticed = True
                return super().step(dt, elapsed=elapsed)

            def run(self, *, seconds: float | None = None, steps: int | None = None) -> None:
                counting.noticed |= steps is not None
                if isinstance(seconds, float | int) and 0 < seconds < 1e9:
                    # A finer run must end where the plain one does.
                    seconds = round(seconds / own_step) * own_step
                super().run(seconds=seconds, steps=steps)

            def before_step(self, hook: Any) -> Any:
                counting.noticed = True
                return super().before_step(hook)

            def after_step(self, hook: Any) -> Any:
                counting.noticed = True
                return super().after_step(hook)

        world.before_step(self._look_for_forces)
        # Its actors and events hand out the world itself, so a proxy would miss calls.
        world.__class__ = Watched

    def _look_for_forces(self, world: Any) -> None:
        added = world._core.registry.forces.added
        self.noticed |= bool(added.singles or added.batches)
