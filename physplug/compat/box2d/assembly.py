"""Closing new hinges as Box2D does: by position, in the first step, adding no velocity.

Any backend closes them, but each to another of the many poses that fit. Programs that place their
parts loosely, as Gymnasium's do, count on Box2D's.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from physplug.compat.box2d.bodies import b2Body
    from physplug.compat.box2d.joints import b2RevoluteJoint

b2_linearSlop = 0.005
b2_angularSlop = math.radians(2)
_LONGEST_TURN = math.radians(8)


class _Part:
    """A body's pose, with points as complex numbers."""

    def __init__(self, body: b2Body) -> None:
        mass, self.local_center, inertia = body._mass()
        self.angle = body.angle
        self.center = complex(*body._actor.position) - self.arm(0j)
        self.inverse_mass = 1 / mass if mass else 0.0
        self.inverse_inertia = 1 / inertia if inertia else 0.0

    def arm(self, local: complex) -> complex:
        return (local - self.local_center) * cmath.rect(1, self.angle)


class _Hinge:
    def __init__(self, joint: b2RevoluteJoint, first: _Part, second: _Part) -> None:
        self.first, self.second = first, second
        self.anchors = complex(*joint.GetLocalAnchorA()), complex(*joint.GetLocalAnchorB())
        self.reference = joint.GetReferenceAngle()
        # Only a limit that is passed at the start of the step counts during it.
        self.lower, self.upper = -math.inf, math.inf
        if joint.limitEnabled and first.inverse_inertia + second.inverse_inertia:
            if joint.angle <= joint.lowerLimit:
                self.lower = joint.lowerLimit
            if joint.angle >= joint.upperLimit:
                self.upper = joint.upperLimit

    def close(self) -> bool:
        """Push on the limit and then on the anchors. Returns whether both already held."""
        a, b = self.first, self.second
        ia, ib = a.inverse_inertia, b.inverse_inertia
        angle = b.angle - a.angle - self.reference
        excess = angle - min(max(angle, self.lower), self.upper)
        if abs(excess) > b2_angularSlop:
            turn = math.copysign(min(abs(excess) - b2_angularSlop, _LONGEST_TURN), excess)
            a.angle += turn * ia / (ia + ib)
            b.angle -= turn * ib / (ia + ib)

        # K p = gap, where K = (mA + mB) 1 + iA tA tA^T + iB tB tB^T, and t is an arm turned left.
        ra, rb = a.arm(self.anchors[0]), b.arm(self.anchors[1])
        gap, m = b.center + rb - a.center - ra, a.inverse_mass + b.inverse_mass
        xx = m + ia * ra.imag**2 + ib * rb.imag**2
        yy = m + ia * ra.real**2 + ib * rb.real**2
        xy = -ia * ra.real * ra.imag - ib * rb.real * rb.imag
        determinant = xx * yy - xy * xy
        if not determinant > 0:
            return True
        push = complex(yy * gap.real - xy * gap.imag, xx * gap.imag - xy * gap.real) / determinant
        a.center += a.inverse_mass * push
        b.center -= b.inverse_mass * push
        a.angle += ia * (ra.conjugate() * push).imag
        b.angle -= ib * (rb.conjugate() * push).imag
        return abs(gap) <= b2_linearSlop and abs(excess) <= 1.001 * b2_angularSlop


def assemble(joints: Sequence[b2RevoluteJoint], passes: int) -> None:
    parts: dict[b2Body, _Part] = {}
    hinges = []
    # Box2D's lists run from the newest to the oldest.
    for joint in reversed(joints):
        if joint.active:
            ends = joint.bodyA, joint.bodyB
            parts.update({body: _Part(body) for body in ends if body not in parts})
            hinges.append(_Hinge(joint, parts[ends[0]], parts[ends[1]]))
    pushed = False
    for _ in range(passes):
        if all([hinge.close() for hinge in hinges]):  # noqa: C419  Each must have its turn.
            break
        pushed = True
    for body, part in parts.items() if pushed else ():
        if part.inverse_mass:
            origin = part.center + part.arm(0j)
            body.transform = (origin.real, origin.imag), part.angle
