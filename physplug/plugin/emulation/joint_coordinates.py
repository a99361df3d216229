"""A 3D joint's coordinates, from its bodies' poses, for engines that keep only the coordinates."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

from physplug.driver.specs import JointSpec
from physplug.model.vectors import Quaternion, Vec3, wrap_angle

Pose: TypeAlias = tuple[Sequence[float], Sequence[float]]

X, Y, Z = Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0)


def frames(spec: JointSpec[Any]) -> tuple[Quaternion, Quaternion]:
    """The joint's frame in each body, with a wheel's steering in the first."""
    assert spec.frames is not None
    first, second = spec.frames
    return first * Quaternion.from_axis_angle(X, spec.steering) if spec.steering else first, second


def relative_pose(spec: JointSpec[Any], first: Pose, second: Pose) -> tuple[Vec3, Quaternion]:
    """The second anchor and frame, as seen from the first."""
    a, b = Quaternion(*first[1]), Quaternion(*second[1])
    start, end = frames(spec)
    gap = Vec3(*spec.second_anchor).rotated(b) + second[0]
    gap -= Vec3(*spec.first_anchor).rotated(a) + first[0]
    back = (a * start).inverse()
    return gap.rotated(back), back * b * end


def nearest_angle(spec: JointSpec[Any], first: Pose, second: Pose, near: float) -> float:
    """The joint's angle, with as many whole turns as bring it closest to `near`."""
    turn = relative_pose(spec, first, second)[1]
    if spec.type == "universal":
        _, y, z = Y.rotated(turn)
        angle = math.atan2(z, y)
    else:
        angle = 2 * math.atan2(turn.y if spec.type in ("wheel", "prismatic") else turn.x, turn.w)
    return near + wrap_angle(angle - near) if math.isfinite(angle - near) else math.nan
