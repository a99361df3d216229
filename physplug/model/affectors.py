"""The built-in affectors, and the zones that bound them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypeAlias

from physplug.model import checks
from physplug.model.description import Description, Named, Vector
from physplug.model.errors import InvalidValueError
from physplug.model.geometry import Box, Circle, Sphere
from physplug.model.materials import ALL_CATEGORIES
from physplug.model.units import ACCELERATION, HeldPoint, Length, Point, Unit, Velocity
from physplug.model.vectors import ZERO


class AffectorType(Description, frozen=True, tag_field="type"):
    """An affector that a scene file can hold."""


class DirectionalAcceleration(AffectorType, frozen=True, tag="directional"):
    """The same acceleration for every actor, whatever its mass."""

    acceleration: Annotated[Vector, ACCELERATION]
    """In m/s²."""

    def __post_init__(self) -> None:
        self._check(checks.vector, "acceleration")


class SphericalAcceleration(AffectorType, frozen=True, tag="spherical"):
    """An acceleration of constant size. Positive points away from `origin`."""

    origin: Point
    """Its centre in the world, in m."""
    acceleration: Annotated[float, Unit(1, -2)]
    """In m/s²."""

    def __post_init__(self) -> None:
        self._check(checks.vector, "origin")
        self._check(checks.number, "acceleration")


class Attraction(AffectorType, frozen=True, tag="attraction"):
    """An acceleration of `strength / distance²` towards `origin`.

    Within `radius` it falls to 0 at the origin, as inside a planet.
    """

    origin: Point
    """Its centre in the world, in m."""
    strength: Annotated[float, Unit(3, -2)]
    """In m³/s²: the acceleration at 1 m. Negative repels."""
    radius: Length = 0.0
    """In m."""

    def __post_init__(self) -> None:
        self._check(checks.vector, "origin")
        self._check(checks.number, "strength")
        self._check(checks.non_negative, "radius")


class Drag(AffectorType, frozen=True, kw_only=True, tag="drag"):
    """A force of `linear * u + quadratic * u²` against the speed `u` relative to `wind`."""

    linear: float = 0.0
    """In kg/s."""
    quadratic: Annotated[float, Unit(-1, mass=1)] = 0.0
    """In kg/m."""
    wind: Velocity = ZERO
    """The air's velocity, in m/s."""

    def __post_init__(self) -> None:
        self._check(checks.non_negative, "linear", "quadratic")
        self._check(checks.vector, "wind")


class Buoyancy(AffectorType, frozen=True, kw_only=True, tag="buoyancy"):
    """A fluid that lifts by the weight it loses to each actor.

    Its surface is at the height `level`, measured against gravity, or else at the top of its
    zone. `drag` is the rate, per second, at which the displaced mass brings an actor to `flow`.
    """

    density: float
    """In kg/m², or in 3D kg/m³, whatever the world's units."""
    level: Length | None = None
    """The height of the surface, in m."""
    drag: float = 2.0
    """In 1/s."""
    flow: Velocity = ZERO
    """The fluid's velocity, in m/s."""

    def __post_init__(self) -> None:
        self._check(checks.non_negative, "density", "drag")
        self._check_given(checks.number, "level")
        self._check(checks.vector, "flow")


class PluginAffector(AffectorType, frozen=True, tag="plugin"):
    """The affector that a plugin registered as `name`, made with `parameters` as keywords."""

    name: str
    """What its plugin registered it as."""
    parameters: Mapping[str, Any] = {}
    """The keywords that its class is called with."""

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
    """The circles, spheres and boxes that it covers, placed about its position."""
    position: HeldPoint = ZERO
    """In m: in the world, or from the origin of the actor that it follows."""
    velocity: Velocity = ZERO
    """How fast it drifts, in m/s."""
    follow: int | None = None
    """The index of the actor that it moves with."""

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
    """What acts."""
    zone: int | None = None
    """The index of its zone. None is everywhere."""
    mask: int = ALL_CATEGORIES
    """The collision categories that it acts on, as bits."""

    def __post_init__(self) -> None:
        checks.instance(self.affector, AffectorType, "a scene's affector")
        self._check_given(checks.integer, "zone")
        checks.integer(self.mask, "an affector's mask", 0, ALL_CATEGORIES)
