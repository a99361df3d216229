"""How an avatar gets about."""

import math

from physplug.model import checks
from physplug.model.description import Description


class AvatarDef(Description, frozen=True, kw_only=True):
    """Makes a dynamic actor an avatar. Up is against gravity."""

    max_slope: float = math.radians(45)
    step_height: float = 0.3
    influence: float = 0.5
    """How much the dynamics push it around, from 0 (not at all) to 1."""

    def __post_init__(self) -> None:
        self._check(checks.non_negative, "max_slope", "step_height")
        self._check(checks.fraction, "influence")
