"""A contact's geometry, and what it has pushed with over a step."""

import math
from typing import Any, NamedTuple

from physplug.plugin import ShapeSpec, TouchTuple
from physplug_box2d.bodies import Body
from physplug_box2d.engine import b2
from physplug_box2d.motion import Start
from physplug_box2d.queries import Point


class Shape:
    __slots__ = ("alive", "body", "id", "spec")

    def __init__(self, shape: int, body: Body, spec: ShapeSpec) -> None:
        self.id, self.body, self.spec, self.alive = shape, body, spec, True


class Manifold(NamedTuple):
    points: list[Point]
    normal: Point
    separations: list[float]

    @classmethod
    def of(cls, contact: Any, first: Body, second: Body) -> "Manifold":
        local, world = contact.manifold, contact.worldManifold
        points = list(world.points[: local.pointCount])
        normal = world.normal
        nx, ny = normal.x, normal.y
        # A point is halfway between the surfaces. The manifold has one of them, less its radius.
        if local.type_ == local.e_faceB:
            body, radius, sign = first, contact.fixtureA.shape.radius, -1.0
        else:
            body, radius, sign = second, contact.fixtureB.shape.radius, 1.0
        separations = []
        for (x, y), point in zip(points, local.points, strict=True):
            core = body.native.GetWorldPoint(point.localPoint.tuple)
            separations.append(2 * (sign * ((core.x - x) * nx + (core.y - y) * ny) - radius))
        return cls(points, (nx, ny), separations)

    @property
    def middle(self) -> Point:
        (x0, y0), (x1, y1) = self.points[0], self.points[-1]
        return (x0 + x1) / 2, (y0 + y1) / 2


class Push:
    """One contact's impulses in a step."""

    __slots__ = ("impulses", "normal", "speed", "sum")

    def __init__(self) -> None:
        self.impulses = [0.0, 0.0]
        """By point."""
        self.sum = self.normal = 0j
        """Their vector sum, and the normal that the solver is about to use."""
        self.speed = -float("inf")

    def add(self, impulses: tuple[float, ...] | list[float]) -> None:
        for index, impulse in enumerate(impulses):
            self.impulses[index] += impulse
            self.sum += self.normal * impulse

    def along_sum(self) -> list[float]:
        """By point, less what cancels as the normal turns within the step."""
        total = sum(self.impulses)
        share = math.hypot(self.sum.real, self.sum.imag) / total if self.sum and total else 1.0
        return [impulse * share for impulse in self.impulses]

    def note_start(self, local: Any, first: Body, second: Body, start: Start) -> None:
        """Take the normal and the speed of approach that a manifold had when the step began."""
        world = b2.b2WorldManifold()
        world.Initialize(local, start.transform(first), 0.0, start.transform(second), 0.0)
        self.normal = complex(*world.normal.tuple)
        for point in (complex(*each) for each in world.points[: local.pointCount]):
            closing = start.velocity_at(first, point) - start.velocity_at(second, point)
            self.speed = max(self.speed, (closing * self.normal.conjugate()).real)


class Reading(NamedTuple):
    first: Shape
    second: Shape
    manifold: Manifold
    push: Push

    @property
    def normal(self) -> Point:
        """That of the whole step's push, as the two may have moved on since."""
        total = self.push.sum
        size = (total.real * total.real + total.imag * total.imag) ** 0.5
        return (total.real / size, total.imag / size) if size else self.manifold.normal

    def touch(self) -> TouchTuple:
        first, second, manifold, push = self
        measures = push.speed, sum(push.along_sum()), min(manifold.separations)
        return first.id, second.id, manifold.middle, self.normal, *measures

    def points(self, side: int) -> list[tuple[Point, Point, float, float]]:
        points, _, separations = self.manifold
        impulses = self.push.along_sum()
        impulses = impulses if len(points) == 2 else [sum(impulses)]
        x, y = self.normal
        return list(
            zip(points, [(side * x, side * y)] * len(points), separations, impulses, strict=True)
        )
