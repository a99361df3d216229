"""What a shape is made of, and what it collides with."""

import math
from collections.abc import Callable, Mapping
from typing import Literal, TypeAlias

from physplug.model import checks
from physplug.model.description import Description

ALL_CATEGORIES = 0xFFFF

MixingRule: TypeAlias = Literal["geometric_mean", "average", "minimum", "maximum", "product"]
"""How the values of two materials make that of the pair."""

MIXING_RULES: Mapping[MixingRule, Callable[[float, float], float]] = {
    "geometric_mean": lambda a, b: math.sqrt(a * b),
    "average": lambda a, b: (a + b) / 2,
    "minimum": min,
    "maximum": max,
    "product": lambda a, b: a * b,
}
"""Each rule's name, and the function of two values that it is."""


class MaterialDef(Description, frozen=True, kw_only=True):
    """In a scene, shapes whose materials have a name and are equal share one live Material."""

    density: float = 1.0
    """In kg/m², or in 3D kg/m³, whatever the world's units."""
    friction: float = 0.5
    """The Coulomb coefficient. A pair has `sqrt(a * b)`, unless the world names another rule."""
    restitution: float = 0.0
    """From 0 (no bounce) to 1 (no loss). A pair has `max(a, b)`, or the world's rule."""
    name: str | None = None
    """What `World.material` finds it by."""

    def __post_init__(self) -> None:
        self._check(checks.non_negative, "density", "friction", "restitution")
        if self.name is not None:
            checks.instance(self.name, str, "a material's name")


class Filter(Description, frozen=True, kw_only=True):
    """Two shapes collide when each one's `category` meets the other's `mask`.

    A shared positive `group` always collides, and a shared negative one never.
    """

    category: int = 1
    """The collision layers that it is in, as 16 bits."""
    mask: int = ALL_CATEGORIES
    """The collision layers that it collides with, as 16 bits."""
    group: int = 0
    """Overrides the layers between shapes that share it. 0 is no group."""

    def __post_init__(self) -> None:
        self._check(lambda v, what: checks.integer(v, what, 0, ALL_CATEGORIES), "category", "mask")
        self._check(lambda v, what: checks.integer(v, what, -(2**15), 2**15 - 1), "group")

    def collides_with(self, other: "Filter") -> bool:
        """Whether shapes with these two filters collide."""
        if self.group and self.group == other.group:
            return self.group > 0
        return bool(self.category & other.mask and other.category & self.mask)


DEFAULT_MATERIAL = MaterialDef()
SENSOR_MATERIAL = MaterialDef(density=0.0)
"""What a sensor has that is given no material."""
DEFAULT_FILTER = Filter()
