"""The built-in affectors, and the zones that bound them."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from physplug.model import checks
from physplug.model.description import Description, Named, Vector
from physplug.model.errors import InvalidValueError
from physplug.model.geometry import Box, Circle, Sphere
from physplug.model.materials import ALL_CATEGORIES
from physplug.model.vectors import ZERO


class AffectorType(Description, frozen=True, tag_field="type"):
    """An affector that a scene file can hold."""


class DirectionalAcceleration(AffectorType, frozen=True, tag="directional"):
    """The same acceleration for every actor, whatever its mass."""

    acceleration: Vector

    def __post_init__(self) -> None:
        self._check(checks.vector, "acceleration")


class SphericalAcceleration(AffectorType, frozen=True, tag="spherical"):
    """An acceleration of constant size. Positive points away from `origin`."""

    origin: Vector
    acceleration: float

    def __post_init__(self) -> None:
        self._check(checks.vector, "origin")
        self._check(checks.number, "acceleration")


class Attraction(AffectorType, frozen=True, tag="attraction"):
    """An acceleration of `strength / distance²` towards `origin`.

    Within `radius` it falls to 0 at the origin, as inside a planet.
    """

    origin: Vector
    strength: float
    radius: float = 0.0

    def __post_init__(self) -> None:
        self._check(checks.vector, "origin")
        self._check(checks.number, "strength")
        self._check(checks.non_negative, "radius")


class Drag(AffectorType, frozen=True, kw_only=True, tag="drag"):
    """A force of `linear * u + quadratic * u²` against the speed `u` relative to `wind`."""

    linear: float = 0.0
    quadratic: float = 0.0
    wind: Vector = ZERO

    def __post_init__(self) -> None:
        self._check(checks.non_negative, "linear", "quadratic")
        self._check(checks.vector, "wind")


class Buoyancy(AffectorType, frozen=True, kw_only=True, tag="buoyancy"):
    """A fluid that lifts by the weight it loses to each actor.

    Its surface is at the height `level`, measured against gravity, or else at the top of its
    zone. `drag` is the rate, per second, at which the displaced mass brings an actor to `flow`.
    """

    density: float
    level: float | None = None
    drag: float = 2.0
    flow: Vector = ZERO

    def __post_init__(self) -> None:
        self._check(checks.non_negative, "density", "drag")
        self._check_given(checks.number, "level")
        self._check(checks.vector, "flow")


class PluginAffector(AffectorType, frozen=True, tag="plugin"):
    """The affector that a plugin registered as `name`, made with `parameters` as keywords."""

    name: str
    parameters: Mapping[str, Any] = {}

    def __post_init__(self) -> None:
        checks.instance(self.name, str, "an affector's name")


AnyAffector: TypeAlias = (
    DirectionalAcceleration | SphericalAcceleration | Attraction | Drag | Buoyancy | PluginAffector
)
Region: TypeAlias = Circle | Sphere | Box


class ZoneDef(Named, frozen=True):
    """Holds the actors whose centre of mass is in any of its regions.

    The regions are placed about `position`, which moves at `velocity`. When the zone follows the
    actor of index `follow`, `position` counts from that actor's origin.
    """

    regions: Sequence[Region]
    position: Vector = ZERO
    velocity: Vector = ZERO
    follow: int | None = None

    def __post_init__(self) -> None:
        self._check_names()
        self._check(checks.sequence, "regions")
        self._check(checks.vector, "position", "velocity")
        self._check_given(checks.integer, "follow")
        if not self.regions or not all(isinstance(region, Region) for region in self.regions):
            raise InvalidValueError(
                "A zone needs one or more regions, each a circle, sphere or box."
            )


class AffectorDef(Description, frozen=True):
    """An affector of a scene, everywhere or in the zone of index `zone`.

    It acts on the dynamic actors that have a shape of a category in `mask`.
    """

    affector: AnyAffector
    zone: int | None = None
    mask: int = ALL_CATEGORIES

    def __post_init__(self) -> None:
        checks.instance(self.affector, AffectorType, "a scene's affector")
        self._check_given(checks.integer, "zone")
        checks.integer(self.mask, "an affector's mask", 0, ALL_CATEGORIES)
