"""Candidates for queries, from Box2D's tree of boxes."""

from typing import Any

from physplug_box2d.engine import b2, bounded

Point = tuple[float, float]


class _Collector(b2.b2QueryCallback):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.fixtures: list[Any] = []

    def ReportFixture(self, fixture: Any) -> bool:
        self.fixtures.append(fixture)
        return True


def fixtures_near_box(world: Any, lower: Point, upper: Point) -> list[Any]:
    box, found = b2.b2AABB(), _Collector()
    box.lowerBound, box.upperBound = tuple(map(bounded, lower)), tuple(map(bounded, upper))
    world.QueryAABB(found, box)
    return found.fixtures


def fixtures_near_ray(world: Any, start: Point, end: Point) -> list[Any]:
    """Box2D's own rays would do, but they can slip between two edges."""
    (x0, y0), (x1, y1) = start, end
    dx, dy = x1 - x0, y1 - y0

    def on_the_line(fixture: Any) -> bool:
        if fixture.type == b2.b2Shape.e_chain:
            return True
        box = fixture.GetAABB(0)
        center, extents = box.center, box.extents
        off = abs(dx * (center.y - y0) - dy * (center.x - x0))
        margin = b2.b2_aabbExtension
        return bool(off <= abs(dx) * (extents.y + margin) + abs(dy) * (extents.x + margin))

    near = fixtures_near_box(world, (min(x0, x1), min(y0, y1)), (max(x0, x1), max(y0, y1)))
    return [fixture for fixture in near if on_the_line(fixture)]
