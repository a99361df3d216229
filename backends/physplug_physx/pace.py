"""How a step is divided, and which of PhysX's solvers takes it."""

import math
from typing import Any, NamedTuple

from physplug.plugin import InvalidValueError, WorldSpec

SUBSTEPS_A_SECOND = 240
DEFAULT_ITERATIONS = 8
MANY_ITERATIONS = 32
"""PGS needs these, and so does a joint between a light link and a heavy load."""
_LATER_TEMPORAL_PASSES = 3
"""With fewer, a box that lands flat bounces higher than it should."""
_MOST_SUBSTEPS = 64
_MOST_ITERATIONS = 255
_SHORTEST_SUBSTEP = 1e-9


def allows_tgs(world: WorldSpec[Any]) -> bool:
    solver = world.options.get("solver", "auto")
    if solver not in ("auto", "pgs"):
        raise InvalidValueError(
            f"The physx option 'solver' must be 'auto' or 'pgs', not {solver!r}."
        )
    return solver == "auto"


class Pace(NamedTuple):
    substeps: int
    substep: float
    iterations: int
    """Passes for where the bodies go."""
    joint_iterations: int
    """The same for a body with a joint, and so for its island."""
    velocity_iterations: int
    """Passes that follow, to take out the speed with which errors were closed."""
    brevity: float
    """The step's length as a share of the usual one, at most 1."""

    @staticmethod
    def of(world: WorldSpec[Any], dt: float, temporal: bool) -> "Pace":
        usual = min(math.ceil(min(dt, 1.0) * SUBSTEPS_A_SECOND - 1e-6), _MOST_SUBSTEPS)
        count = world.substeps or max(usual, 1)
        many = min(world.iterations or MANY_ITERATIONS, _MOST_ITERATIONS)
        return Pace(
            substeps=count,
            substep=max(dt / count, _SHORTEST_SUBSTEP),
            iterations=DEFAULT_ITERATIONS if temporal and not world.iterations else many,
            joint_iterations=many,
            velocity_iterations=_LATER_TEMPORAL_PASSES if temporal else max(many // 4, 1),
            brevity=min(dt / world.time_step, 1.0),
        )
