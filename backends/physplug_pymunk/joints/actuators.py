"""Sets a joint's damper and its drive's motor in each sub-step, once Chipmunk has prepared them."""

from physplug.plugin.emulation.actuation import Rows, rows_for
from physplug_pymunk.joints.joint import Joint
from physplug_pymunk.records import ConstraintField, DamperField, MotorField, floats_of


class Actuator:
    def __init__(self, joint: Joint) -> None:
        self._joint, self._rows, self._h = joint, Rows(), 1.0
        damper, motor = joint.parts["damper"], joint.parts.get("drive")
        self._damper, self._fields = floats_of(damper._constraint), DamperField.OF[type(damper)]
        self._motor = motor and floats_of(motor._constraint)
        self._impulse = ConstraintField.IMPULSE[type(motor)] if motor else 0
        self._given = ConstraintField.IMPULSE[type(damper)]
        self._slides = joint.spec.type == "prismatic"

    def before_solve(self, h: float) -> None:
        joint, damper, motor = self._joint, self._damper, self._motor
        if joint.first.asleep or joint.second.asleep:
            return
        aim, share, mass = self._fields
        last_effort = motor[self._impulse] if motor else 0.0
        rows = rows_for(joint.spec, joint.position, joint.speed, last_effort, 1 / damper[mass], h)
        self._rows, self._h, resistance = rows, h, h * rows.damper.damping
        damper[share] = resistance / (damper[mass] + resistance)
        # Chipmunk's angular speeds are the first body's less the second's.
        side = 1 if self._slides else -1
        damper[aim] = side * rows.damper.speed
        if motor:
            motor[MotorField.MAX_FORCE] = rows.motor.max_effort
            motor[MotorField.PIN_BIAS if self._slides else MotorField.RATE] = (
                side * rows.motor.speed
            )

    def after_solve(self, substep: int) -> None:
        joint = self._joint
        if not (joint.first.asleep or joint.second.asleep):
            effort = self._rows.drives_effort(self._damper[self._given] / self._h, joint.speed)
            joint.damper_effort += (effort - joint.damper_effort) / substep
