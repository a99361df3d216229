"""How a step is divided."""

import math
from typing import Any, NamedTuple

from physplug.plugin import WorldSpec

SUBSTEPS_A_SECOND = 240
DEFAULT_ITERATIONS = 8
MOTOR_ITERATIONS = 32
"""With fewer, a motor on a light link gives a fraction of its effort to a heavy load."""
_MOST_SUBSTEPS = 64
_MOST_ITERATIONS = 255
_SHORTEST_SUBSTEP = 1e-9


class Pace(NamedTuple):
    substeps: int
    substep: float
    iterations: int
    """Each also moves the bodies. One more follows, for velocities alone."""

    @staticmethod
    def of(world: WorldSpec[Any], dt: float, motored: bool = False) -> "Pace":
        usual = min(math.ceil(min(dt, 1.0) * SUBSTEPS_A_SECOND - 1e-6), _MOST_SUBSTEPS)
        count = world.substeps or max(usual, 1)
        default = MOTOR_ITERATIONS if motored else DEFAULT_ITERATIONS
        iterations = min(world.iterations or default, _MOST_ITERATIONS)
        return Pace(count, max(dt / count, _SHORTEST_SUBSTEP), iterations)

    @property
    def damping_share(self) -> float:
        """PhysX lets a damper act in the pass for velocities too, though that takes no time."""
        return self.iterations / (self.iterations + 1)
