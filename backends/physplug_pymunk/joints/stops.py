"""Joint limits and ropes that stop dead.

Chipmunk's act only once they are overrun, and the way back stays as a bounce. Here each is a slide
joint that is always engaged, and is told in every sub-step how fast it may close: gap / h.
"""

from collections.abc import Iterable

import numpy as np

from physplug_pymunk.joints.joint import CORRECTION, Joint
from physplug_pymunk.records import BodyField, SlideField, read_floats, word_of, write_floats

_RETURN_SPEED = 0.3
"""The top speed, in m/s or rad/s, of the way back from an overrun."""
_LONG_ARM = 1e9
"""With an arm this long and a normal this many times shorter than 1, only the angle is held."""


class Stops:
    """The stops of some joints, as their specs now have them."""

    def __init__(self, joints: Iterable[Joint]) -> None:
        stopped = [joint for joint in joints if "stop" in joint.parts]
        hinges = [joint for joint in stopped if joint.spec.type == "revolute"]
        others = [joint for joint in stopped if joint.spec.type != "revolute"]
        words = np.array([word_of(j.parts["stop"]._constraint) for j in hinges + others], np.int64)
        self._hinges, self._biases = len(hinges), words + SlideField.BIAS
        self._ropes = [(i, j) for i, j in enumerate(hinges + others) if j.spec.type == "rope"]
        self._floors = np.full(len(words), -_RETURN_SPEED)
        self._plays = np.array([joint.play()[1] for joint in hinges + others])
        self._middles = np.array([joint.reference + joint.play()[0] for joint in hinges])
        ends = [[word_of(j.first.pointer), word_of(j.second.pointer)] for j in hinges]
        self._angles = np.array(ends, np.int64).reshape(-1, 2).T + BodyField.ANGLE
        inertias = [1 / (j.first.inverse_inertia + j.second.inverse_inertia) for j in hinges]
        fields = (SlideField.NORMAL, SlideField.NORMAL + 1, SlideField.MASS, *SlideField.ARMS_Y)
        self._fields = words[: len(hinges)] + np.array(fields)[:, None]
        self._values = np.zeros(self._fields.shape)
        self._values[2], self._values[3:] = inertias, -_LONG_ARM

    def pace_ropes(self, h: float) -> None:
        """A whirling rope lengthens at v² h / (2 length), which its correction must outrun."""
        for index, rope in self._ropes:
            if not (rope.first.asleep or rope.second.asleep):
                swing = rope.swing_speed()
                self._floors[index] = -_RETURN_SPEED - swing * swing * h / rope.spec.length

    def before_solve(self, h: float) -> None:
        if not len(self._biases):
            return
        # Chipmunk has left -(distance from the middle) / h here.
        speeds = read_floats(self._biases)
        if self._hinges:
            first, second = read_floats(self._angles)
            offsets = second - first - self._middles
            speeds[: self._hinges] = np.abs(offsets) * (-1 / h)
            self._values[0] = np.copysign(1 / _LONG_ARM, offsets)
            write_floats(self._fields, self._values)
        speeds += self._plays / h
        write_floats(
            self._biases, np.maximum(np.maximum(speeds, speeds * CORRECTION), self._floors)
        )
