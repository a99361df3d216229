"""A trace of softness in rigid joints, without which Chipmunk's correction of them can blow up.

It closes an error by adding velocity, which feeds any motion that the solver is slow to converge
on, such as the bending of a welded beam. If a sub-step's n passes remove a share α of a motion,

    s³ + (α + 2 n softness) s² + α s + α correction = 0,

which is stable for every α when 2 n softness >= correction. Each part's target speed is lowered by
softness × its last impulse / its effective mass.
"""

from collections.abc import Iterable

import numpy as np
import pymunk

from physplug_pymunk.joints.joint import CORRECTION, Joint
from physplug_pymunk.records import ConstraintField, read_floats, word_of, write_floats

_MARGIN = 1.3
# Where the effective mass, the impulse and the target speed are, counted from the impulse.
_PIVOT = np.arange(-4, 4)[:, None]
_ONE_AXIS = {pymunk.PinJoint: (-1, 0, 1), pymunk.GearJoint: (-2, 0, -1)}


class Softness:
    def __init__(self, joints: Iterable[Joint]) -> None:
        pivots, others = [], []
        for part in (part for joint in joints for part in joint.rigid_parts()):
            impulse = word_of(part._constraint) + ConstraintField.IMPULSE[type(part)]
            if type(part) is pymunk.PivotJoint:
                pivots.append(impulse)
            else:
                others.append([impulse + offset for offset in _ONE_AXIS[type(part)]])
        self._pivots = np.array(pivots, np.int64) + _PIVOT
        self._others = np.array(others, np.int64).reshape(-1, 3).T.copy()

    def before_solve(self, passes: int) -> None:
        softness = _MARGIN * CORRECTION / (2 * passes)
        if self._pivots.size:
            fields = read_floats(self._pivots)
            xx, xy, _, yy, x, y = fields[:6]
            speeds = np.array([yy * x - xy * y, xx * y - xy * x]) * (softness / (xx * yy - xy * xy))
            write_floats(self._pivots[6:], fields[6:] - speeds)
        if self._others.size:
            mass, impulse, target = read_floats(self._others)
            write_floats(self._others[2], target - softness * impulse / mass)
