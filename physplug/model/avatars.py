"""How an avatar gets about."""

import math

from physplug.model import checks
from physplug.model.description import Description
from physplug.model.units import Angle, Length, Mass, Speed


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

    def __post_init__(self) -> None:
        self._check(lambda value, what: checks.non_negative(value, what, math.pi / 2), "max_slope")
        self._check(checks.fraction, "influence")
        self._check_given(checks.non_negative, "step_height", "jump_speed", "reach", "max_load")
