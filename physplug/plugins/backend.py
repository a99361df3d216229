"""A backend's declaration: what it is called, what it can do, and how to start it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from physplug.model.errors import suggestion, warn

if TYPE_CHECKING:
    from physplug.runtime.driver import AnyDriver
    from physplug.runtime.specs import WorldSpec

DRIVER_VERSION = 1
"""The version of the Driver's abstract methods. Later abilities come as optional extensions."""

FEATURES: Mapping[str, str] = {
    "polygons": "boxes and polygons",
    "capsules": "capsules and rounded shapes",
    "chains": "segments and chains",
    "cylinders": "cylinders",
    "hulls": "convex hulls",
    "planes": "planes",
    "meshes": "triangle meshes",
    "sensors": "sensors",
    "filters": "collision filters",
    "friction_mixing": "the friction of unlike materials",
    "restitution_mixing": "the restitution of unlike materials",
    "damping": "damping",
    "gravity_scale": "gravity scale",
    "sleep": "sleep",
    "continuous_collision": "fast actors against static ones",
    "bullets": "bullets",
    "contact_events": "contact events",
    "pre_contact": "the pre-contact hook",
    "revolute_joint": "revolute joints",
    "prismatic_joint": "prismatic joints",
    "wheel_joint": "wheel joints",
    "weld_joint": "weld joints",
    "distance_joint": "distance joints",
    "rope_joint": "rope joints",
    "pulley_joint": "pulley joints",
    "gear_joint": "gear joints",
    "friction_joint": "friction joints",
    "motor_joint": "motor joints",
    "mouse_joint": "mouse joints",
    "spherical_joint": "spherical joints",
    "universal_joint": "universal joints",
    "joint_limits": "joint limits",
    "joint_motors": "motors on joints",
    "joint_springs": "springs on joints",
    "joint_loads": "joint forces and breaking",
    "jointed_collision": "collision between jointed actors",
    "threads": "more than one thread",
    "exact_snapshots": "bit-for-bit snapshots",
}
"""Every feature that a backend can declare, with what messages call it."""


@dataclass(frozen=True)
class Support:
    """How a backend has a feature. All but `native` say how or why in `note`.

    An `approximate` feature runs, with a warning in the scenes where it matters.
    """

    level: Literal["native", "emulated", "approximate", "unsupported"]
    note: str = ""


NATIVE = Support("native")
_UNDECLARED = Support("unsupported")


def emulated(how: str) -> Support:
    return Support("emulated", how)


def approximate(how: str) -> Support:
    return Support("approximate", how)


def unsupported(why: str) -> Support:
    return Support("unsupported", why)


@dataclass(frozen=True, kw_only=True)
class Backend:
    """What a plugin's `physplug_backends` hook returns. Making one must import no engine."""

    name: str
    description: str
    features: Mapping[int, Mapping[str, Support]]
    """For each number of dimensions that it runs. A feature left out is unsupported."""
    engine_version: Callable[[], str]
    """Loads the engine. Raises `ImportError` or `OSError` if it is missing."""
    install: str
    """How to get the engine, such as `pip install pymunk`."""
    create_driver: Callable[[WorldSpec[Any]], AnyDriver]
    options: Mapping[str, str] = field(default_factory=dict)
    """The `backend_options` that it takes, each with its meaning."""
    differences: Mapping[str, tuple[float, str]] = field(default_factory=dict)
    """By conformance case: the larger error that the engine's own solver makes, and the cause."""
    driver_version: int = DRIVER_VERSION

    def __post_init__(self) -> None:
        # A warning, as a backend may be written for a later physplug that has more features.
        for feature in {name for some in self.features.values() for name in some} - FEATURES.keys():
            near = suggestion(feature, FEATURES)
            warn(f"The backend {self.name} declares {feature!r}, which is no feature.{near}")

    def support(self, feature: str, dimensions: int = 2) -> Support:
        return self.features.get(dimensions, {}).get(feature, _UNDECLARED)

    @cached_property
    def faithful_features(self) -> Mapping[int, frozenset[str]]:
        """For each number of dimensions, those that are native or emulated."""
        return {
            dimensions: frozenset(
                n for n, how in its.items() if how.level in ("native", "emulated")
            )
            for dimensions, its in self.features.items()
        }

    def supports(self, feature: str, dimensions: int = 2) -> bool:
        return self.support(feature, dimensions).level != "unsupported"
