"""A joint's armature, damping and drive, as settings for two rows that engines have.

One is an implicit damper towards a speed, and the other a motor of limited effort. Over a sub-step
h, armature is a damper of `armature / h` towards the speed before it. A drive too stiff to be
explicit is a damper too, until it meets a limit. Otherwise the motor gives its effort.
"""

import math
from typing import NamedTuple

from physplug.driver.specs import DriveSpec, JointSpec, MotorSpec

_UNREACHED = 1e6
_MOST_EXPLICIT = 0.5
"""The share of a joint's speed that an explicit damper may take in a sub-step."""
_IDLE = MotorSpec(0.0, 0.0)


class Damper(NamedTuple):
    """Gives `damping * (speed - u)`, where u is the joint's speed after the sub-step."""

    damping: float = 0.0
    speed: float = 0.0

    def effort(self, speed: float) -> float:
        return self.damping * (self.speed - speed)


class Rows(NamedTuple):
    damper: Damper = Damper()
    motor: MotorSpec = _IDLE
    drives_share: Damper = Damper()

    def drives_effort(self, given: float, speed: float) -> float:
        """Of what the damper has `given`, the part that counts as a motor's and not as a reaction.

        The stiffer part's is found as the rest, since it magnifies the solver's error in `speed`.
        """
        own = self.drives_share.effort(speed)
        if 2 * self.drives_share.damping <= self.damper.damping:
            return own
        return given - (self.damper.effort(speed) - own)


def is_driven(spec: JointSpec) -> bool:
    drive = spec.drive
    return drive is not None and bool(drive.stiffness or drive.damping or drive.effort)


def needs_damper(spec: JointSpec) -> bool:
    return bool(spec.armature or spec.damping or is_driven(spec))


def steady_speed(spec: JointSpec) -> float:
    """The speed that its motor or drive keeps up, at which an engine must not let it sleep."""
    if spec.motor and spec.motor.max_effort:
        return spec.motor.speed
    drive = spec.drive
    return drive.speed if drive and drive.damping and not drive.stiffness else 0.0


def rows_for(
    spec: JointSpec,
    position: float,
    speed: float,
    last_effort: float,
    inverse_mass: float,
    h: float,
) -> Rows:
    """For one sub-step. `last_effort` is what the drive's motor gave in the one before."""
    motor, share = _IDLE, Damper()
    if spec.drive and is_driven(spec):
        motor, share = _drive(spec.drive, position, speed, last_effort, inverse_mass * h, h)
    rotor = spec.armature / h
    damping = spec.damping + rotor + share.damping
    aim = (rotor * speed + share.damping * share.speed) / damping if damping else 0.0
    return Rows(Damper(damping, aim), motor, share)


def _drive(
    drive: DriveSpec, position: float, speed: float, last_effort: float, response: float, h: float
) -> tuple[MotorSpec, Damper]:
    # A damping of h k more is implicit Euler, which only a stiff spring needs.
    damping = drive.damping + h * drive.stiffness * min(h * drive.stiffness * response, 1.0)
    at_rest = drive.effort + drive.stiffness * (drive.position - position)
    at_rest += drive.damping * drive.speed
    wanted = at_rest - damping * speed
    effort = min(max(wanted, drive.min_effort), drive.max_effort)
    side, fastest = math.copysign(1.0, effort), min(drive.max_speed, _UNREACHED)
    if damping * response > _MOST_EXPLICIT:
        content = at_rest / damping
        if effort == wanted and abs(content) <= drive.max_speed:
            return _IDLE, Damper(damping, content)
        if drive.min_effort <= 0 <= drive.max_effort:
            fastest = min(fastest, side * content)
    # At its top speed the motor would brake what something else pushes on.
    beyond = side * speed / drive.max_speed
    if beyond > 1.001 or (beyond > 0.999 and side * last_effort < 0):
        return _IDLE, Damper()
    return MotorSpec(side * fastest, abs(effort)), Damper()
