"""The mixing rules that a world may name, and actors of several materials."""

from physplug.driver.backend import MIXING_FEATURES
from physplug.testing.conformance.case import case
from physplug.testing.conformance.experiments.contacts import BOUNCE, FRICTION, rebound, slider
from physplug.testing.conformance.rig import G, Rig

# Each pair of values, and what each rule makes of it.
_PAIRS = ((0.2, 0.8), (0.9, 0.4), (0.6, 0.6))
_MIXED = {
    "geometric_mean": (0.4, 0.6, 0.6),
    "average": (0.5, 0.65, 0.6),
    "minimum": (0.2, 0.4, 0.6),
    "maximum": (0.8, 0.9, 0.6),
    "product": (0.16, 0.36, 0.36),
}


def _add_friction_rule(rule: str, feature: str) -> None:
    def experiment(rig: Rig) -> None:
        for (a, b), expected in zip(_PAIRS, _MIXED[rule], strict=True):
            rig.start(friction_mixing=rule)
            rig.floor(friction=a)
            box = slider(rig, 6, friction=b)
            friction = -rig.rate(lambda box=box: box.velocity.x, 0.4) / G  # type: ignore[misc]
            rig.expect(f"the friction of {b} on {a}", friction, expected)

    experiment.__name__ = feature
    experiment.__doc__ = f"In a world that names the rule {rule}, a pair's friction follows it."
    case(FRICTION, f"polygons {feature}")(experiment)


def _add_restitution_rule(rule: str, feature: str) -> None:
    def experiment(rig: Rig) -> None:
        for (a, b), expected in zip(_PAIRS, _MIXED[rule], strict=True):
            share = rebound(rig, 5, a, b, restitution_mixing=rule)
            rig.expect(f"the rebound of {a} on {b}", share, expected, scale=1)

    experiment.__name__ = feature
    experiment.__doc__ = f"In a world that names the rule {rule}, a pair's restitution follows it."
    case(BOUNCE, f"polygons {feature}")(experiment)


# The first of each is the default, which has its case among those of contacts.
for _rule, _feature in list(MIXING_FEATURES["friction"].items())[1:]:
    _add_friction_rule(_rule, _feature)
for _rule, _feature in list(MIXING_FEATURES["restitution"].items())[1:]:
    _add_restitution_rule(_rule, _feature)
