"""What Rapier's own sleep leaves open."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from physplug_rapier.shapes import Shape

_NEAR = 0.2
STALLED = 1e-3
"""A joint with a motor or a drive keeps its bodies awake while it is faster than this."""


def disturbed(world: Any, shapes: Iterable[Shape], sleepers: set[int]) -> set[int]:
    """Those of the bodies that start asleep which have something to hit nearby."""
    solid = [(s, handle) for s in shapes if not s.spec.sensor for handle in s.handles]
    boxes = [world.colliders[handle].compute_aabb() for _, handle in solid]
    lows = np.array([box.mins.to_tuple() for box in boxes]).reshape(-1, 3) - _NEAR
    highs = np.array([box.maxs.to_tuple() for box in boxes]).reshape(-1, 3)
    found = set()
    for i, (shape, _) in enumerate(solid):
        if shape.body in sleepers and shape.body not in found:
            near = ((lows <= highs[i]) & (highs >= lows[i])).all(axis=1).nonzero()[0].tolist()
            others = (solid[k][0] for k in near if solid[k][0].body != shape.body)
            if any(shape.spec.filter.collides_with(other.spec.filter) for other in others):
                found.add(shape.body)
    return found
