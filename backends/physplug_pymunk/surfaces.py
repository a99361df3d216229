"""A pair's friction and restitution, where Chipmunk's product of the two is not the world's rule.

Shapes then get values whose product is `UNMIXED`, which is replaced in each contact before it is
solved. What the pre-contact hook has set is left alone.
"""

from collections.abc import Callable, Mapping

import numpy as np
import pymunk

from physplug.plugin import Floats, WorldSpec
from physplug_pymunk.manifolds import approach_speeds, point_words
from physplug_pymunk.records import (
    ArbiterField,
    ContactField,
    ShapeField,
    SpaceField,
    array_in,
    read_arbiters,
    read_floats,
    read_integers,
    words_at,
    words_in,
    write_floats,
)
from physplug_pymunk.shapes import ID_SHIFT, NEARLY_ZERO, UNMIXED, ShapeTable

_RULES: Mapping[str, Callable[[Floats, Floats], Floats]] = {
    "geometric_mean": lambda a, b: np.sqrt(a * b),
    "average": lambda a, b: (a + b) / 2,
    "minimum": np.minimum,
    "maximum": np.maximum,
    "product": np.multiply,
}


def mix_surfaces(space: pymunk.Space, shapes: ShapeTable, world: WorldSpec) -> None:
    """Call between Chipmunk's setting up the contacts and its solving them."""
    active = array_in(space, SpaceField.ARBITERS)
    if not active.num:
        return
    arbiters = words_in(active)
    heads = read_arbiters(arbiters)
    parts = words_at(heads[:, ArbiterField.SHAPES : ArbiterField.SHAPES + 2].T)
    slots = read_integers(parts + ShapeField.HASH_ID) >> ID_SHIFT

    def mixed(field: int, rule: str, by_slot: Floats) -> Floats:
        own = heads.view(np.float64)[:, field]
        return np.where(own == UNMIXED, _RULES[rule](*by_slot[slots]), own)

    if shapes.mixes_friction:
        friction = mixed(ArbiterField.FRICTION, world.friction_mixing, shapes.frictions)
        write_floats(arbiters + ArbiterField.FRICTION, np.maximum(friction, NEARLY_ZERO))
    restitution = mixed(ArbiterField.RESTITUTION, world.restitution_mixing, shapes.restitutions)
    chosen = ((restitution > NEARLY_ZERO) & slots.all(axis=0)).nonzero()[0]
    if len(chosen):
        heads, restitution = heads[chosen], restitution[chosen, None]
        bounces = point_words(heads) + ContactField.BOUNCE
        speeds = approach_speeds(heads, read_floats(bounces))
        fast = speeds > world.restitution_threshold
        # The solver aims at a parting speed of -bounce. The faster point's still tells its speed.
        write_floats(bounces, speeds * -np.where(fast, restitution, UNMIXED))
        divisor = np.where(fast.any(axis=1), restitution[:, 0], UNMIXED)
        write_floats(arbiters[chosen] + ArbiterField.RESTITUTION, divisor)
