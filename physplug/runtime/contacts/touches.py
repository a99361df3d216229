"""From the touches that a driver reports to one reading for each pair of shapes."""

import math
from collections.abc import Iterable
from operator import neg
from typing import Any

from physplug.driver.contract import TouchTuple
from physplug.runtime.objects.shapes import LiveShape
from physplug.runtime.state.shape_table import ShapeTable

# The two shapes, the lower serial or the one sensor first, and whether either is a sensor.
Pair = tuple[LiveShape, LiveShape, bool]
# Point, normal, approach speed, impulse and separation.
Reading = tuple[Any, Any, float, float, float]

NO_READING: Reading = ((), (), 0.0, 0.0, 0.0)


def some_direction(normal: Any) -> Any:
    """Engines find no normal where two shapes' cores coincide. Any one is then as good."""
    return normal if any(normal) else (0.0, 1.0, 0.0)[: len(normal)]


def serials(pair: Pair) -> tuple[int, int]:
    return pair[0]._record.serial, pair[1]._record.serial


def pair_of(first: LiveShape, second: LiveShape) -> Pair:
    one, two = first._record, second._record
    sensor, other = one.spec.sensor, two.spec.sensor
    if one.serial > two.serial if sensor == other else other:
        return second, first, sensor or other
    return first, second, sensor or other


def joined(one: Reading, other: Reading) -> Reading:
    """At the point of the harder touch. Impulses add as vectors, which gives the normal too."""
    point, normal = (other if other[3] > one[3] else one)[:2]
    total = [a * one[3] + b * other[3] for a, b in zip(one[1], other[1], strict=True)]
    if impulse := math.hypot(*total):
        normal = tuple([part / impulse for part in total])
    return point, normal, max(one[2], other[2]), impulse, min(one[4], other[4])


def merged(shapes: ShapeTable, touches: Iterable[TouchTuple[Any]]) -> dict[Pair, Reading]:
    pairs: dict[Pair, Reading] = {}
    for a, b, point, normal, speed, impulse, gap in touches:
        first = shapes[a]
        pair = pair_of(first, shapes[b])
        if pair[2]:
            pairs[pair] = NO_READING
        else:
            normal = normal if pair[0] is first else tuple(map(neg, normal))
            reading = point, normal, speed, impulse, gap
            pairs[pair] = joined(pairs[pair], reading) if pair in pairs else reading
    return pairs
