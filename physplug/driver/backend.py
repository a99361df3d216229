"""A backend's declaration: what it is called, what it can do, and how to start it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from physplug.driver.contract import AnyDriver
from physplug.driver.specs import WorldSpec
from physplug.model.errors import suggestion, warn
from physplug.model.joints import JOINT_TYPES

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
    **{f"{name}_joint": f"{name} joints" for name in JOINT_TYPES},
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
    """How faithfully it has the feature."""
    note: str = ""
    """How it is emulated or approximated, or why it is missing."""


NATIVE = Support("native")
"""The engine has the feature itself."""
_UNDECLARED = Support("unsupported")


def emulated(how: str) -> Support:
    """The adapter supplies the feature faithfully, in this way."""
    return Support("emulated", how)


def approximate(how: str) -> Support:
    """The feature runs, but its results differ in this way."""
    return Support("approximate", how)


def unsupported(why: str) -> Support:
    """The feature is refused, for this reason."""
    return Support("unsupported", why)


@dataclass(frozen=True, kw_only=True)
class Backend:
    """What a plugin's `physplug_backends` hook returns. Making one must import no engine."""

    name: str
    """What `physplug.system` calls the backend, such as `pymunk`."""
    description: str
    """The engine, in a line."""
    features: Mapping[int, Mapping[str, Support]]
    """For each number of dimensions that it runs. A feature left out is unsupported."""
    engine_version: Callable[[], str]
    """Loads the engine. Raises `ImportError` or `OSError` if it is missing."""
    install: str
    """How to get the engine, such as `pip install pymunk`."""
    create_driver: Callable[[WorldSpec[Any]], AnyDriver]
    """Starts an empty world of the engine."""
    options: Mapping[str, str] = field(default_factory=dict)
    """The `backend_options` that it takes, each with its meaning."""
    differences: Mapping[str, tuple[float, str]] = field(default_factory=dict)
    """By conformance case: the larger error that the engine's own solver makes, and the cause."""
    driver_version: int = DRIVER_VERSION
    """The `DRIVER_VERSION` that it is written for."""

    def __post_init__(self) -> None:
        # A warning, as a backend may be written for a later physplug that has more features.
        for feature in {name for some in self.features.values() for name in some} - FEATURES.keys():
            near = suggestion(feature, FEATURES)
            warn(f"The backend {self.name} declares {feature!r}, which is no feature.{near}")

    def support(self, feature: str, dimensions: int = 2) -> Support:
        """How it has a feature."""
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
        """Whether it has a feature, such as `gear_joint`, in any way."""
        return self.support(feature, dimensions).level != "unsupported"
