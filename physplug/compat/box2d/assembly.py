"""Closing new hinges as Box2D does: by position, in the first step, adding no velocity.

Any backend closes them, but each to another of the many poses that fit. Programs that place their
parts loosely, as Gymnasium's do, count on Box2D's.
"""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import physplug as pp
from physplug.compat.box2d.bodies import b2Body
from physplug.compat.box2d.joints import b2RevoluteJoint
from physplug.compat.box2d.shapes import b2_linearSlop

b2_angularSlop = math.radians(2)
_LONGEST_TURN = math.radians(8)
# Light legs lift a heavy hull only a little in each pass.
_LIFTING_PASSES = 400


class _Part:
    """A body's pose, with points as complex numbers."""

    def __init__(self, body: b2Body) -> None:
        mass, self.local_center, inertia = body._mass()
        view = body._view
        self.angle = view.angle
        self.center = self.first_center = complex(view.x, view.y) - self.arm(0j)
        self.inverse_mass = 1 / mass if mass else 0.0
        self.inverse_inertia = 1 / inertia if inertia else 0.0

    def arm(self, local: complex) -> complex:
        return (local - self.local_center) * cmath.rect(1, self.angle)


class _Hinge:
    def __init__(self, joint: b2RevoluteJoint, first: _Part, second: _Part) -> None:
        self.first, self.second = first, second
        given = joint._definition
        one, other = given.localAnchorA, given.localAnchorB
        self.anchors = complex(one.x, one.y), complex(other.x, other.y)
        self.reference = float(given.referenceAngle)
        limited = given.enableLimit and first.inverse_inertia + second.inverse_inertia
        angle = second.angle - first.angle - self.reference
        lower, upper = (given.lowerAngle, given.upperAngle) if limited else (-math.inf, math.inf)
        # Only a limit that is passed at the start of a step counts during it.
        self.lower = lower if angle <= lower else -math.inf
        self.upper = upper if angle >= upper else math.inf

    def close(self) -> bool:
        """Push on the limit and then on the anchors. Returns whether both already held."""
        a, b = self.first, self.second
        ia, ib = a.inverse_inertia, b.inverse_inertia
        angle = b.angle - a.angle - self.reference
        excess = angle - (self.lower if angle < self.lower else min(angle, self.upper))
        if abs(excess) > b2_angularSlop and ia + ib:
            turn = math.copysign(min(abs(excess) - b2_angularSlop, _LONGEST_TURN), excess)
            a.angle += turn * ia / (ia + ib)
            b.angle -= turn * ib / (ia + ib)

        # K p = gap, where K = (mA + mB) 1 + iA tA tA^T + iB tB tB^T, and t is an arm turned left.
        ra, rb = a.arm(self.anchors[0]), b.arm(self.anchors[1])
        gap, m = b.center + rb - a.center - ra, a.inverse_mass + b.inverse_mass
        ax, ay, bx, by = ra.real, ra.imag, rb.real, rb.imag
        xx, yy = m + ia * ay * ay + ib * by * by, m + ia * ax * ax + ib * bx * bx
        xy = -ia * ax * ay - ib * bx * by
        determinant = xx * yy - xy * xy
        if not determinant > 0:
            return True
        push = complex(yy * gap.real - xy * gap.imag, xx * gap.imag - xy * gap.real) / determinant
        a.center += a.inverse_mass * push
        b.center -= b.inverse_mass * push
        a.angle += ia * (ra.conjugate() * push).imag
        b.angle -= ib * (rb.conjugate() * push).imag
        return abs(gap) <= b2_linearSlop and abs(excess) <= 1.001 * b2_angularSlop


class _Stop(NamedTuple):
    """A face of something fixed, which a corner of a part must stay outside."""

    part: _Part
    corner: complex
    normal: complex
    point: complex

    def close(self) -> bool:
        part = self.part
        depth = ((self.point - part.center - part.arm(self.corner)) / self.normal).real
        part.center += max(depth, 0.0) * self.normal
        return depth < b2_linearSlop / 10


def _stops(world: pp.World, body: b2Body, part: _Part) -> list[_Stop]:
    """What a part's corners met on their way. The part goes back to the first impact."""
    start = _Part(body)
    stops, fraction = [], 1.0
    for fixture in body._fixtures:
        for corner in (complex(*point) for point in fixture.shape._points):
            old, new = start.center + start.arm(corner), part.center + part.arm(corner)
            if fixture.sensor or abs(new - old) < b2_linearSlop:
                continue
            for hit in world.ray_cast_all((old.real, old.imag), (new.real, new.imag)):
                if hit.actor.kind != "dynamic" and hit.shape.filter.collides_with(
                    fixture._shape.filter
                ):
                    normal = complex(*hit.normal)
                    surface = complex(*hit.point) + normal * (fixture.shape.radius + b2_linearSlop)
                    stops.append(_Stop(part, corner, normal, surface))
                    fraction = min(fraction, hit.fraction)
                    break
    part.center = start.center + (part.center - start.center) * fraction
    part.angle = start.angle + (part.angle - start.angle) * fraction
    return stops


def _near_anything_fixed(world: pp.World, moved: dict[b2Body, _Part]) -> bool:
    xs: list[float] = []
    ys: list[float] = []
    for body, part in moved.items():
        reach = abs(part.local_center)
        reach += max([0.0, *(fixture.shape._reach() for fixture in body._fixtures)])
        for center in part.center, part.first_center:
            xs += center.real - reach, center.real + reach
            ys += center.imag - reach, center.imag + reach
    own = [body._actor for body in moved]
    return bool(world.shapes_in_box((min(xs), min(ys)), (max(xs), max(ys)), ignore=own))


def _solve(constraints: Sequence[_Hinge | _Stop], passes: int) -> bool:
    """Returns whether any was off."""
    for done in range(passes):
        if not [each for each in constraints if not each.close()]:
            return done > 0
    return passes > 0


def assemble(world: pp.World, joints: Sequence[b2RevoluteJoint], passes: int) -> None:
    parts: dict[b2Body, _Part] = {}
    hinges = []
    # Box2D's lists run from the newest to the oldest.
    for joint in reversed(joints):
        first, second = joint._definition.bodyA, joint._definition.bodyB
        if first.active and second.active:
            for body in first, second:
                if body not in parts:
                    parts[body] = _Part(body)
            hinges.append(_Hinge(joint, parts[first], parts[second]))
    if not _solve(hinges, passes):
        return
    moved = {body: part for body, part in parts.items() if part.inverse_mass}
    if _near_anything_fixed(world, moved):
        # Box2D stops a part at the ground, and ends the step with its hinge open. Ours cannot stay
        # open, so the rest is lifted clear, at the angles that Box2D would show.
        stops = [stop for body, part in moved.items() for stop in _stops(world, body, part)]
        for part in moved.values():
            part.inverse_inertia = 0.0
        _solve([*stops, *hinges], _LIFTING_PASSES if stops else 0)
    for body, part in moved.items():
        origin = part.center + part.arm(0j)
        body.transform = (origin.real, origin.imag), part.angle
