"""Box2D 2.3 has no rounded shapes, so R.U.B.E builds them from plain ones."""

from physplug.model.geometry import AnyGeometry, Chain, Circle, Polygon
from physplug.model.pieces import Path, outline_of
from physplug.model.vectors import Vec2


def unrounded(geometry: AnyGeometry) -> list[AnyGeometry]:
    """A box along each edge, a circle on each vertex, and whatever the outline encloses."""
    outline, radius = outline_of(geometry)
    if not radius:
        return [geometry]
    solid = len(outline) > 2 and not isinstance(geometry, Chain)
    parts: list[AnyGeometry] = []
    for start, end in Path(outline, radius, solid or getattr(geometry, "closed", False)).edges():
        along = (end - start).normalized() * radius
        side = Vec2(-along.y, along.x)
        parts.append(Polygon((start - side, end - side, end + side, start + side)))
    parts += [Circle(radius, offset=vertex) for vertex in outline]
    return [*parts, Polygon(outline)] if solid else parts
