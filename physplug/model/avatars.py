"""How an avatar gets about."""

import math
from typing import Annotated

from physplug.model import checks
from physplug.model.description import Description
from physplug.model.units import Angle, Length, Mass, Speed, Unit


class AvatarDef(Description, frozen=True, kw_only=True):
    """Makes a dynamic actor an avatar, which does not turn, sleep, rub or bounce.

    Up is against gravity. What is left as None follows from the actor's height and mass.
    """

    max_slope: Angle = math.radians(45)
    """The steepest ground that it can stand on, in radians."""
    step_height: Length | None = None
    """By default a sixth of its height."""
    influence: float = 0.5
    """How much the dynamics push it around, from 0 (not at all) to 1."""
    jump_speed: Speed | None = None
    """By default enough to rise by 0.6 of its height."""
    reach: Length | None = None
    """How far beyond itself it can take things, by default 0.4 of its height."""
    max_load: Mass | None = None
    """The most mass that it pushes or carries, by default three times its own."""
    grace_time: float = 0.1
    """For how long after it has left a ledge it can still jump, in seconds."""
    jump_buffer: float = 0.1
    """For how long a jump that is asked for in the air waits for the ground, in seconds."""
    acceleration: Annotated[float, Unit(1, -2)] | None = None
    """How fast it takes up a new walking velocity on the ground, in m/s². None is at once."""
    air_acceleration: Annotated[float, Unit(1, -2)] | None = None
    """The same in the air. At 0 it cannot steer there, and None is as on the ground."""

    def __post_init__(self) -> None:
        self._check(lambda value, what: checks.non_negative(value, what, math.pi / 2), "max_slope")
        self._check(checks.fraction, "influence")
        self._check_given(checks.non_negative, "step_height", "jump_speed", "reach", "max_load")
        self._check(checks.non_negative, "grace_time", "jump_buffer")
        self._check_given(checks.non_negative, "acceleration", "air_acceleration")
