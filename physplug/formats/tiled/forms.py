"""An object's form, wherever a tile's flips and scale put it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from physplug.model.geometry import AnyGeometry, Box, Capsule, Chain, Circle, Polygon
from physplug.model.vectors import ZERO, Vec2

_SIDES = 24
"""Of an ellipse."""


class Frame(NamedTuple):
    """Takes (x, y) to `origin + x * across + y * down`."""

    origin: Vec2 = ZERO
    across: Vec2 = Vec2(1.0, 0.0)
    down: Vec2 = Vec2(0.0, 1.0)

    @staticmethod
    def turned(origin: Vec2, angle: float) -> Frame:
        return Frame(origin, Vec2(1.0, 0.0).rotated(angle), Vec2(0.0, 1.0).rotated(angle))

    def point(self, x: float, y: float) -> Vec2:
        return self.origin + self.across * x + self.down * y

    def inner(self, frame: Frame) -> Frame:
        axes = (self.across * x + self.down * y for x, y in frame[1:])
        return Frame(self.point(*frame.origin), *axes)

    def corners(self, size: Vec2) -> list[Vec2]:
        """Of a picture, from its lower left on."""
        return [self.point(*p) for p in ((0, size.y), size, (size.x, 0), ZERO)]


class Form(NamedTuple):
    kind: str
    """rectangle, ellipse, capsule, polygon or polyline."""
    size: Vec2
    points: Sequence[Vec2] = ()

    def outline(self, frame: Frame) -> list[Vec2]:
        (width, height), points = self.size, self.points
        if self.kind == "rectangle":
            points = Frame().corners(self.size)
        elif self.kind in ("ellipse", "capsule"):
            x, y = self.size / 2 if self.kind == "ellipse" else (min(self.size) / 2,) * 2
            centers = [(width - x, height - y), (x, height - y), (x, y), (width - x, y)]
            points = [
                Vec2(left + x * math.cos(angle), top + y * math.sin(angle))
                for quarter, (left, top) in enumerate(centers)
                for step in range(_SIDES // 4 + (self.kind == "capsule"))
                for angle in [math.tau * (quarter / 4 + step / _SIDES)]
            ]
        return [frame.point(*point) for point in points]

    def geometry(self, frame: Frame) -> AnyGeometry:
        if self.kind == "polyline":
            points = self.outline(frame)
            return Chain(points, closed=len(set(points)) > 2 and points[0] == points[-1])
        _, across, down = frame
        width, height = self.size.x * across.length, self.size.y * down.length
        center, angle = frame.point(*self.size / 2), math.atan2(across.y, across.x)
        if abs(across.dot(down)) <= 1e-9 * across.length * down.length:
            if self.kind == "rectangle":
                return Box((width, height), offset=center, rotation=math.remainder(angle, math.pi))
            if self.kind == "ellipse" and math.isclose(width, height):
                return Circle(width / 2, offset=center)
            if self.kind == "capsule" and math.isclose(across.length, down.length):
                turn = math.remainder(angle + (width > height) * math.pi / 2, math.pi)
                short, long = sorted((width, height))
                return Capsule(short / 2, long, offset=center, rotation=turn)
        return Polygon(self.outline(frame))
