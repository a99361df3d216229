"""A backend's declaration: what it is called, what it can do, and how to start it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from physplug.driver.contract import AnyDriver
from physplug.driver.specs import WorldSpec
from physplug.model.errors import InvalidValueError, suggestion, warn
from physplug.model.joints import JOINT_TYPES
from physplug.model.materials import MIXING_RULES, MixingRule
from physplug.model.scene import Scene

DRIVER_VERSION = 1
"""The version of the Driver's abstract methods. Later abilities come as optional extensions."""

MIXING_FEATURES: Mapping[str, Mapping[MixingRule, str]] = {
    quantity: {usual: f"{quantity}_mixing"}
    | {rule: f"{rule}_{quantity}" for rule in MIXING_RULES if rule != usual}
    for quantity in ("friction", "restitution")
    for usual in [getattr(Scene(), f"{quantity}_mixing")]
}
"""For friction and restitution, the feature that each rule is. The default rule comes first."""

FEATURES: Mapping[str, str] = {
    "polygons": "boxes and polygons",
    "capsules": "capsules and rounded shapes",
    "chains": "segments and chains",
    "cylinders": "cylinders",
    "hulls": "convex hulls",
    "planes": "planes",
    "meshes": "triangle meshes",
    "sensors": "sensors",
    "sensors_see_all": "sensors that see movable actors and other sensors",
    "one_way": "one-way shapes",
    "conveyors": "conveyors",
    "filters": "collision filters",
    "friction_mixing": "the friction of unlike materials",
    "restitution_mixing": "the restitution of unlike materials",
    **{
        feature: f"{quantity} mixed by the rule {rule}"
        for quantity, rules in MIXING_FEATURES.items()
        for rule, feature in list(rules.items())[1:]
    },
    "damping": "damping",
    "gravity_scale": "gravity scale",
    "sleep": "sleep",
    "continuous_collision": "continuous collision",
    "bullets": "bullets",
    "contact_events": "contact events",
    "contact_points": "all the points of a contact",
    "contact_forces": "the force of contacts on a link",
    "pre_contact": "the pre-contact hook",
    **{f"{name}_joint": f"{name} joints" for name in JOINT_TYPES},
    "joint_limits": "joint limits",
    "joint_motors": "motors on joints",
    "joint_springs": "springs on joints",
    "joint_armature": "armature on joints",
    "joint_damping": "damping on joints",
    "joint_friction": "dry friction on joints",
    "joint_drives": "drives on joints",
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
    bound: float | None = None
    """If it is approximate, the largest error in the conformance cases that need it."""


NATIVE = Support("native")
"""The engine has the feature itself."""
_UNDECLARED = Support("unsupported")
SUPPLIED = Support("emulated", "by physplug, above the driver")
_SUPPLIED_OVER = {
    "one_way": "pre_contact",
    "conveyors": "pre_contact",
    "sensors_see_all": "sensors",
}
"""What the runtime makes of another feature, for a backend that says nothing of it."""


def emulated(how: str) -> Support:
    """The adapter supplies the feature faithfully, in this way."""
    return Support("emulated", how)


def approximate(how: str, bound: float | None = None) -> Support:
    """The feature runs, but its results differ in this way, by up to `bound`, such as 0.1 for 10%.

    The conformance suite holds it to that. Without a bound it is held to the common tolerance.
    """
    if bound is not None and not 0 < bound < math.inf:
        raise InvalidValueError(f"bound must be positive and finite, not {bound!r}.")
    return Support("approximate", how, bound)


def unsupported(why: str) -> Support:
    """The feature is refused, for this reason."""
    return Support("unsupported", why)


def mixing_rules(
    *,
    friction: Iterable[MixingRule] = (),
    restitution: Iterable[MixingRule] = (),
    support: Support = NATIVE,
) -> dict[str, Support]:
    """The features that declare these rules, to be merged with a backend's others."""
    given = {"friction": friction, "restitution": restitution}
    return {MIXING_FEATURES[of][rule]: support for of, rules in given.items() for rule in rules}


def accepts_all(scene: Scene[Any]) -> None:
    """The `check` of a backend whose features say everything."""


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
    profiles: Sequence[str] = ()
    """Options that a name switches on, as `mujoco:stock` does, wherever a backend is named."""
    profile_features: Mapping[str, Mapping[str, Support]] = field(default_factory=dict)
    """By profile, the features that it has otherwise there."""
    differences: Mapping[str, tuple[float, str]] = field(default_factory=dict)
    """By conformance case: the larger error that the engine's own solver makes, and the cause."""
    check: Callable[[Scene[Any]], str | None] = accepts_all
    """Why it cannot run a scene whose every part it has, or None. It is asked before a world
    starts, and before a step if objects were added or actors changed. It must load no engine."""
    driver_version: int = DRIVER_VERSION
    """The `DRIVER_VERSION` that it is written for."""

    def __post_init__(self) -> None:
        # A warning, as a backend may be written for a later physplug that has more features.
        for feature in {name for some in self.features.values() for name in some} - FEATURES.keys():
            near = suggestion(feature, FEATURES)
            warn(f"The backend {self.name} declares {feature!r}, which is no feature.{near}")

    def _profiled(self, options: Mapping[str, Mapping[str, object]]) -> Backend:
        """With the features of the profiles that its name or a scene's options switch on."""
        engine, _, named = self.name.partition(":")
        features = self.features
        for profile, own in self.profile_features.items():
            if profile == named or options.get(engine, {}).get(profile):
                features = {dimensions: {**some, **own} for dimensions, some in features.items()}
        return self if features is self.features else replace(self, features=features)

    def support(self, feature: str, dimensions: int = 2) -> Support:
        """How it has a feature."""
        if self.leaves_to_runtime(feature, dimensions):
            base = self.support(_SUPPLIED_OVER[feature], dimensions)
            return base if base.level == "approximate" else SUPPLIED
        return self.features.get(dimensions, {}).get(feature, _UNDECLARED)

    def leaves_to_runtime(self, feature: str, dimensions: int) -> bool:
        """Whether physplug supplies a feature that it does not declare, by one that it does."""
        return (
            feature in _SUPPLIED_OVER
            and feature not in self.features.get(dimensions, {})
            and (feature, dimensions) != ("conveyors", 3)
            and self.supports(_SUPPLIED_OVER[feature], dimensions)
        )

    @cached_property
    def faithful_features(self) -> Mapping[int, frozenset[str]]:
        """For each number of dimensions, those that are native or emulated."""
        return {
            dimensions: frozenset(
                n for n in FEATURES if self.support(n, dimensions).level in ("native", "emulated")
            )
            for dimensions in self.features
        }

    def rules(self, quantity: str, dimensions: int = 2) -> list[MixingRule]:
        """The mixing rules that it has for `friction` or `restitution`."""
        features = MIXING_FEATURES[quantity]
        return [rule for rule, feature in features.items() if self.supports(feature, dimensions)]

    def supports(self, feature: str, dimensions: int = 2) -> bool:
        """Whether it has a feature, such as `gear_joint`, in any way."""
        return self.support(feature, dimensions).level != "unsupported"
