"""Ropes, rods and cones on the links of a multibody.

There Rapier ignores that axes are coupled, and takes a distance for x alone and a cone for a turn
about y. So before each sub-step the joint's frames are turned to make that true.
"""

import math
from typing import Any

from physplug.plugin import JointSpec, Quaternion, Vec3
from physplug.plugin.emulation.joint_coordinates import Pose, X, Y, Z, frames, relative_pose

_NO_DIRECTION = 1e-9


def along_the_line(spec: JointSpec[Any], first: Pose, second: Pose) -> list[Quaternion]:
    """Frames whose x points from the first anchor to the second."""
    offset, frame = relative_pose(spec, first, second)[0], frames(spec)
    heading = Quaternion.from_axis_angle(Z, math.atan2(offset.y, offset.x))
    climb = Quaternion.from_axis_angle(Y, -math.atan2(offset.z, math.hypot(offset.x, offset.y)))
    return [frame[0] * heading * climb, frame[1]]


def about_the_swing(spec: JointSpec[Any], first: Pose, second: Pose) -> list[Quaternion]:
    """Frames that differ only by the swing, as a turn about y."""
    turn = relative_pose(spec, first, second)[1]
    axis = Vec3(*X).cross(Vec3(*X).rotated(turn))
    if axis.length < _NO_DIRECTION:
        axis = Vec3(*Y)
    return [
        frame * Quaternion.from_axis_angle(X, math.atan2(seen.z, seen.y))
        for frame, seen in zip(frames(spec), (axis, axis.rotated(turn.inverse())), strict=True)
    ]
