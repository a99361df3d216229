"""Debug drawing: the calls that `DrawDebugData` makes, in Box2D's order and colours."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from physplug.compat.box2d.bodies import b2_kinematicBody, b2_staticBody, b2Body
from physplug.compat.box2d.gaps import Keywords
from physplug.compat.box2d.joints import b2DistanceJoint, b2Joint, b2MouseJoint, b2PulleyJoint
from physplug.compat.box2d.matrices import b2Color
from physplug.compat.box2d.shapes import b2_aabbExtension, b2Shape
from physplug.compat.box2d.vectors import Pair, VectorField, b2Transform, b2Vec2

_BITS = {
    "drawShapes": 1,
    "drawJoints": 2,
    "drawAABBs": 4,
    "drawPairs": 8,
    "drawCOMs": 16,
    "convertVertices": 0x1000,
}


class b2Draw(Keywords):
    e_shapeBit, e_jointBit, e_aabbBit, e_pairBit, e_centerOfMassBit = list(_BITS.values())[:5]
    _bits = 0

    @property
    def flags(self) -> dict[str, bool]:
        return {name: bool(self._bits & bit) for name, bit in _BITS.items()}

    @flags.setter
    def flags(self, flags: Mapping[str, bool]) -> None:
        self._bits = sum(bit for name, bit in _BITS.items() if flags.get(name))

    def AppendFlags(self, bits: int) -> None:
        self._bits |= bits

    def ClearFlags(self, bits: int) -> None:
        self._bits &= ~bits

    def _point(self, point: Pair) -> Any:
        return b2Vec2(*point)

    def _outline(self, points: list[Pair]) -> Any:
        return tuple(points)

    def _unwritten(self, *_: Any) -> None:
        raise NotImplementedError(f"{type(self).__name__} lacks one of b2Draw's Draw methods.")

    DrawPolygon = DrawSolidPolygon = DrawCircle = DrawSolidCircle = _unwritten
    DrawSegment = DrawTransform = _unwritten


class b2DrawExtended(b2Draw):
    """Gets its points in pixels, and with the flag `convertVertices` its polygons too."""

    convertVertices = flipX = flipY = False
    zoom = 1.0
    center = VectorField()
    offset = VectorField()
    screenSize = VectorField()

    def _pixels(self, points: list[Pair]) -> tuple[tuple[int, int], ...]:
        zoom, (left, bottom), (width, height) = self.zoom, self.offset, self.screenSize
        x0, right = (int(width), -1) if self.flipX else (0, 1)
        y0, up = (int(height), -1) if self.flipY else (0, 1)
        return tuple(
            [
                (x0 + right * int(x * zoom - left), y0 + up * int(y * zoom - bottom))
                for x, y in points
            ]
        )

    def to_screen(self, point: Any) -> tuple[int, int]:
        return self._pixels([point])[0]

    _point = to_screen

    def _outline(self, points: list[Pair]) -> Any:
        return self._pixels(points) if self._bits & _BITS["convertVertices"] else tuple(points)


def draw_world(pen: b2Draw, bodies: list[b2Body], joints: list[b2Joint]) -> None:
    """Box2D's lists run from the newest to the oldest."""
    flags, bodies = pen.flags, bodies[::-1]
    for body in bodies if flags["drawShapes"] else ():
        frame, color = body.transform, _color(body)
        for fixture in reversed(body._fixtures):
            _draw_shape(pen, fixture.shape, frame, color)
    for joint in reversed(joints) if flags["drawJoints"] else ():
        for start, end in _lines(joint):
            pen.DrawSegment(pen._point(start), pen._point(end), b2Color(0.5, 0.8, 0.8))
    for body in bodies if flags["drawAABBs"] else ():
        for fixture in reversed(body._fixtures) if body.active else ():
            for child in range(fixture.shape.childCount):
                box, margin = fixture.GetAABB(child), (b2_aabbExtension, b2_aabbExtension)
                (left, bottom), (right, top) = box.lowerBound - margin, box.upperBound + margin
                corners = [(left, bottom), (right, bottom), (right, top), (left, top)]
                pen.DrawPolygon(pen._outline(corners), b2Color(0.9, 0.3, 0.9))
    for body in bodies if flags["drawCOMs"] else ():
        pen.DrawTransform(b2Transform(body.worldCenter, body.transform.q))


def _color(body: b2Body) -> b2Color:
    if not body.active:
        return b2Color(0.5, 0.5, 0.3)
    if body.type == b2_staticBody:
        return b2Color(0.5, 0.9, 0.5)
    if body.type == b2_kinematicBody:
        return b2Color(0.5, 0.5, 0.9)
    return b2Color(0.9, 0.7, 0.7) if body.awake else b2Color(0.6, 0.6, 0.6)


def _draw_shape(pen: b2Draw, shape: b2Shape, frame: b2Transform, color: b2Color) -> None:
    points = frame._apply(shape._points)
    if shape.type == b2Shape.e_polygon:
        pen.DrawSolidPolygon(pen._outline(points), color)
    elif shape.type == b2Shape.e_circle:
        pen.DrawSolidCircle(pen._point(points[0]), shape.radius, frame.q.x_axis, color)
    else:
        for start, end in pairwise(points):
            pen.DrawSegment(pen._point(start), pen._point(end), color)
            if shape.type == b2Shape.e_chain:
                pen.DrawCircle(pen._point(start), 0.05, color)


def _lines(joint: b2Joint) -> list[tuple[Any, Any]]:
    if isinstance(joint, b2MouseJoint):
        return []
    a, b = joint.anchorA, joint.anchorB
    if isinstance(joint, b2DistanceJoint):
        return [(a, b)]
    if isinstance(joint, b2PulleyJoint):
        wheels = joint.groundAnchorA, joint.groundAnchorB
        return [(wheels[0], a), (wheels[1], b), wheels]
    return [(joint.bodyA.position, a), (a, b), (joint.bodyB.position, b)]
