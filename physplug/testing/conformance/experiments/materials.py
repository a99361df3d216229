"""The mixing rules that a world may name, and actors of several materials."""

import math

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


@case(FRICTION, "polygons friction_mixing")
def friction_by_shape(rig: Rig) -> None:
    """Each shape of an actor, static or dynamic, has its own friction."""
    rig.start()
    floor = rig.static()
    for x, friction in ((-15, 0.1), (15, 0.9)):
        floor.create_shape(rig.box(20, 1, 20, offset=(x, -0.5)), friction=friction)
    sledges = []
    for x, angle in ((-20, 0), (10, math.pi)):
        sledge = rig.dynamic(position=(x, 0.2), rotation=angle)
        for y, friction in ((0.1, 0.4), (-0.1, 0.9)):
            sledge.create_shape(rig.box(2, 0.2, offset=(0, y)), friction=friction)
        sledges.append(sledge)
    rig.run(0.5)
    for sledge in sledges:
        sledge.velocity = rig.vector(6, 0)
    rig.run(0.5)
    for sledge, expected in zip(sledges, (0.3, 0.6), strict=True):
        rig.expect("the friction", (6 - sledge.velocity.x) / 0.5 / G, expected)


@case(BOUNCE, "restitution_mixing")
def restitution_by_shape(rig: Rig) -> None:
    """Each shape of an actor, static or dynamic, has its own restitution."""
    for kind, share in ((rig.static, 1), (rig.dynamic, 0.5)):
        for side, e in ((-1, 0.2), (1, 0.8)):
            rig.start_weightless()
            bumper = kind()
            for x, restitution in ((-1, 0.2), (1, 0.8)):
                bumper.create_shape(rig.ball(offset=(x, 0)), restitution=restitution)
            ball = rig.dynamic(
                rig.ball(), position=(2.3 * side, 0), velocity=(-4 * side, 0), density=2
            )
            rig.run(0.3)
            rig.expect(
                f"the change of speed at {e}", ball.velocity.x * side / 4 + 1, share * (1 + e)
            )


# The first of each is the default, which has its case among those of contacts.
for _rule, _feature in list(MIXING_FEATURES["friction"].items())[1:]:
    _add_friction_rule(_rule, _feature)
for _rule, _feature in list(MIXING_FEATURES["restitution"].items())[1:]:
    _add_restitution_rule(_rule, _feature)
