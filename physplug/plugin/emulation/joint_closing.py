"""Closes 2D joints that are apart by moving their bodies, so that no velocity is added.

Nonlinear Gauss-Seidel: each error C is removed by a push of -C / (J M⁻¹ Jᵀ) along its gradient J.
"""

import cmath
from collections.abc import Callable, Iterable

from physplug.driver.specs import BodySpec, JointSpec

_Pose = tuple[tuple[float, float], float]

_NOTICED = 5e-3
"""The error, in metres or radians, below which a joint is left to the engine."""
_CLOSED = 1e-4
_LONGEST_PUSH = 0.2
"""Gradients only hold nearby."""
_PASSES = 60


class _Link:
    """A body, with points as complex numbers."""

    def __init__(self, spec: BodySpec, pose: _Pose) -> None:
        position, self.angle = pose
        self.local_center = complex(*spec.center)
        self.center = complex(*position) + self.local_center * cmath.rect(1, self.angle)
        self.start_angle = self.angle
        self.inverse_mass = 1 / spec.mass if spec.mass else 0.0
        self.inverse_inertia = 1 / spec.inertia if spec.mass and spec.inertia else 0.0
        self.moved = False

    def point(self, local: tuple[float, float]) -> complex:
        return self.center + (complex(*local) - self.local_center) * cmath.rect(1, self.angle)

    def push(self, linear: complex, angular: float) -> None:
        self.center += linear * self.inverse_mass
        self.angle += angular * self.inverse_inertia
        self.moved = self.inverse_mass > 0


def close_joints(
    suspects: Iterable[int],
    joint_of: Callable[[int], tuple[JointSpec, float]],
    body_of: Callable[[int], tuple[BodySpec, _Pose]],
    joints_on: Callable[[int], Iterable[int]],
) -> dict[int, _Pose]:
    """The new poses, with whole turns, of the bodies that must move for `suspects` to hold.

    `joint_of` gives a joint's spec and present angle, and `joints_on` the joints that act on a
    body. Springs, motors, pulleys and gears are left alone. Poses must be finite.
    """
    links: dict[int, _Link] = {}
    joints: dict[int, tuple[JointSpec, float]] = {}
    pending, tolerance = dict.fromkeys(suspects), _NOTICED
    for _ in range(_PASSES):
        disturbed: dict[int, None] = {}
        for joint in pending:
            if joint not in joints:
                joints[joint] = joint_of(joint)
            spec, angle = joints[joint]
            ends = (spec.first, spec.second)
            links.update({body: _Link(*body_of(body)) for body in ends if body not in links})
            if _close(spec, angle, links[spec.first], links[spec.second], tolerance):
                disturbed.update({body: None for body in ends if links[body].moved})
        if not disturbed:
            break
        pending, tolerance = {joint: None for b in disturbed for joint in joints_on(b)}, _CLOSED
    origins = {body: link.point((0, 0)) for body, link in links.items() if link.moved}
    return {body: ((at.real, at.imag), links[body].angle) for body, at in origins.items()}


def _close(spec: JointSpec, start_angle: float, a: _Link, b: _Link, tolerance: float) -> bool:
    """Push once on each part of the joint that is off. Returns whether any was."""
    kind, rigid = spec.type, spec.spring is None
    angle = start_angle + (b.angle - b.start_angle) - (a.angle - a.start_angle)
    turn = 0.0
    if kind == "prismatic" or (kind == "weld" and rigid):
        turn = angle
    elif kind == "revolute":
        turn = _excess(angle, spec.limits)
    inverse_inertia = a.inverse_inertia + b.inverse_inertia
    turned = abs(turn) > tolerance and inverse_inertia > 0
    if turned:
        a.push(0j, turn / inverse_inertia)
        b.push(0j, -turn / inverse_inertia)

    first, second = a.point(spec.first_anchor), b.point(spec.second_anchor)
    gap = second - first
    if kind in ("revolute", "weld"):
        error = gap
    elif kind in ("prismatic", "wheel"):
        axis = complex(*spec.axis) * cmath.rect(1, a.angle)
        local = gap / axis
        error, first = complex(_excess(local.real, spec.limits), local.imag) * axis, second
    elif gap and (kind == "rope" or (kind == "distance" and rigid)):
        shortest = 0.0 if kind == "rope" else spec.length
        error = gap / abs(gap) * _excess(abs(gap), (shortest, spec.length))
    else:
        return turned
    if not abs(error) > tolerance or not a.inverse_mass + b.inverse_mass:
        return turned
    _pull(a, b, first - a.center, second - b.center, error)
    return True


def _excess(value: float, limits: tuple[float, float] | None) -> float:
    return value - min(max(value, limits[0]), limits[1]) if limits else 0.0


def _pull(a: _Link, b: _Link, arm_a: complex, arm_b: complex, error: complex) -> None:
    direction = error / abs(error)
    lever_a, lever_b = (arm_a.conjugate() * direction).imag, (arm_b.conjugate() * direction).imag
    inverse_mass = a.inverse_mass + b.inverse_mass
    inverse_mass += a.inverse_inertia * lever_a * lever_a + b.inverse_inertia * lever_b * lever_b
    push = abs(error) / inverse_mass
    turn = push * max(abs(lever_a) * a.inverse_inertia, abs(lever_b) * b.inverse_inertia)
    if turn > _LONGEST_PUSH:
        push *= _LONGEST_PUSH / turn
    a.push(direction * push, lever_a * push)
    b.push(-direction * push, -lever_b * push)
