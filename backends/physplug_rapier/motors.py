"""Springs, motors, drives and friction as Rapier's one kind of motor."""

import math
from typing import Any, NamedTuple

from physplug_rapier.engine import LARGEST, STRONGEST, bounded

_FLAT_OUT = 1e6
"""A speed that a motor never reaches, so that it gives all of its force."""


class Motor(NamedTuple):
    """Gives `stiffness * (position - q) + damping * (speed - dq/dt)`, up to ± `most`."""

    position: float
    speed: float
    stiffness: float
    damping: float
    most: float = STRONGEST

    def set(self, joint: Any, axis: Any) -> None:
        aims = bounded(self.position, LARGEST), bounded(self.speed, LARGEST)
        joint.set_motor(axis, *aims, min(self.stiffness, STRONGEST), min(self.damping, STRONGEST))
        joint.set_motor_max_force(axis, min(self.most, STRONGEST))

    def from_here(self, q: float, dt: float) -> "Motor":
        """For one step, without the position, which an impulse joint knows only within a turn."""
        if not self.stiffness:
            return self
        gain = self.stiffness * dt + self.damping
        return Motor(0.0, self.stiffness * (self.position - q) / gain, 0.0, gain, self.most)


def running(speed: float, most: float) -> Motor:
    return Motor(0.0, speed, 0.0, STRONGEST, most)


def steady(effort: float) -> Motor:
    return Motor(0.0, math.copysign(_FLAT_OUT, effort), 0.0, STRONGEST, abs(effort))


def pulling(force: float, stiffness: float, damping: float, most: float = STRONGEST) -> Motor:
    """Gives `force - stiffness * q - damping * dq/dt`."""
    if stiffness:
        return Motor(force / stiffness, 0.0, stiffness, damping, most)
    return Motor(0.0, force / damping, 0.0, damping, most) if damping else steady(force)


def depends_on_state(drive: Any) -> bool:
    """Rapier's motors have no top speed, and the same limit both ways."""
    lopsided = drive.min_effort != -drive.max_effort and (drive.stiffness or drive.damping)
    return bool(lopsided or drive.max_speed < math.inf)


def driving(drive: Any, q: float, rate: float, dt: float) -> Motor:
    position, speed, k, c, effort, least, most, cap = drive
    force = effort + k * position + c * speed
    now = force - k * q - c * rate
    given = min(max(now, least), most)
    way = math.copysign(1.0, given)
    # Would it still push, at its top speed or beyond, by the end of the step?
    top = way * max(cap, way * rate)
    if cap < math.inf and way * min(max(force - k * q - (k * dt + c) * top, least), most) > 0:
        return running(way * cap, abs(given) if way * rate < 1.02 * cap else 0.0)
    if not (k or c) or (given != now and not least < 0 < most):
        return steady(given)
    return pulling(force, k, c, most if way > 0 else -least)
