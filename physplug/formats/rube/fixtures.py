"""Box2D 2.3 has no rounded or concave shapes, so R.U.B.E builds them from plain ones."""

from physplug.geometry.decomposition import convex_parts
from physplug.geometry.pieces import Path, outline_of
from physplug.model.geometry import AnyGeometry, Chain, Circle, Polygon
from physplug.model.vectors import Vec2


def as_fixtures(geometry: AnyGeometry) -> list[AnyGeometry]:
    """For a radius, a box on each edge and a circle on each vertex. Then the convex parts."""
    outline, radius = outline_of(geometry)
    solid = len(outline) > 2 and not isinstance(geometry, Chain)
    if not solid and not radius:
        return [geometry]
    parts: list[AnyGeometry] = []
    if radius:
        for start, end in Path(outline, radius, getattr(geometry, "closed", solid)).edges():
            along = (end - start).normalized() * radius
            side = Vec2(-along.y, along.x)
            parts.append(Polygon((start - side, end - side, end + side, start + side)))
        parts += [Circle(radius, offset=vertex) for vertex in outline]
    return [*parts, *map(Polygon, convex_parts(outline) if solid else ())]
