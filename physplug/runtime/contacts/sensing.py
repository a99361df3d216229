"""What sensors overlap that a driver does not report: movable actors, and other sensors."""

from collections.abc import Collection
from typing import Any

from physplug.driver.contract import TouchTuple
from physplug.runtime.objects.shapes import LiveShape
from physplug.runtime.queries.scanner import Scanner
from physplug.runtime.state.registry import Registry
from physplug.runtime.state.shape_table import ShapeTable


def seekers(registry: Registry, sensors: Collection[LiveShape]) -> Collection[LiveShape]:
    """Each pair has a sensor and a shape that moves, so the fewer of those seek the others."""
    columns, tiled = registry.columns(), registry.shapes.tiled
    movers = [shape for actor in columns.actors[columns.dynamic :] for shape in actor._shapes]
    if len(sensors) > 1:
        movers += [shape for shape in sensors if shape._actor.kind == "dynamic"]
    return movers if any(shape in sensors for shape in tiled) else min(movers, sensors, key=len)


def unreported(
    scanner: Scanner, shapes: ShapeTable, seeking: Collection[LiveShape], only_watched: bool
) -> list[TouchTuple[Any]]:
    found: list[TouchTuple[Any]] = []
    for shape in seeking:
        zero = shape._sim.space.zero
        for own in shape._ids:
            for other in set(scanner.near(*scanner.placed(own)[:2])):
                wanted = not only_watched or shape._watched or shapes[other]._watched
                if wanted and _is_unreported(shape, shapes[other]):
                    parts = scanner.placed.parts(own, *scanner.placed(other)[:2])
                    if any(scanner.overlaps(other, part) for part in parts):
                        found.append((own, other, zero, zero, 0.0, 0.0, 0.0))
    return found


def _is_unreported(first: LiveShape, second: LiveShape) -> bool:
    a, b = first._actor, second._actor
    kinds, sensors = {a.kind, b.kind}, first._record.spec.sensor + second._record.spec.sensor
    if a is b or kinds == {"static"} or sensors < (2 if "dynamic" in kinds else 1):
        return False
    joined = a._joints.keys() & b._joints.keys()
    return bool(
        a.enabled
        and b.enabled
        and first.filter.collides_with(second.filter)
        and all(joint._record.spec.collide for joint in joined)
    )
