"""A joint's axes and its zero of rotation."""

import math
from typing import Any

from physplug.geometry.space import Space
from physplug.model.errors import InvalidValueError
from physplug.model.joints import AnyJoint, MotorJoint, Revolute, Universal, Wheel, X, Y, Z
from physplug.model.vectors import IDENTITY, Quaternion, Vec2, Vec3

_UNIT_X = {2: Vec2(1.0, 0.0), 3: X}
_ONLY_3D = ("second_axis", "local_second_axis", "reference_rotation", "steering")


def localized_frames(space: Space, joint: Any, first: Any, second: Any) -> dict[str, Any]:
    """The fields that put a joint's axes and zero in local terms, given its actors' rotations."""
    changes: dict[str, Any] = {}
    default = joint._traits.axis
    if space.dimensions == 2:
        only_3d = _ONLY_3D + (("axis", "local_axis") if isinstance(joint, Revolute) else ())
        for field in only_3d:
            if getattr(joint, field, None):
                raise InvalidValueError(f"{type(joint).__name__}: {field} is for 3D worlds.")
        if default and not isinstance(joint, Revolute):
            changes.update(_localized_axis(space, joint, "axis", default[:2], first))
        if getattr(joint, "reference_angle", 0.0) is None:
            changes["reference_angle"] = second - first
        return changes
    if default:
        changes.update(_localized_axis(space, joint, "axis", default, first))
    if isinstance(joint, Wheel | Universal):
        changes.update(_localized_axis(space, joint, "second_axis", Z, first))
        axes = changes["local_axis"].normalized(), changes["local_second_axis"].normalized()
        if abs(axes[0].dot(axes[1])) > 1e-3:
            raise InvalidValueError(
                f"{type(joint).__name__}: axis and second_axis must be at right angles."
            )
    if getattr(joint, "reference_rotation", IDENTITY) is None:
        changes["reference_rotation"] = first.inverse() * second
    return changes


def _localized_axis(
    space: Space, joint: AnyJoint, field: str, default: Any, rotation: Any
) -> dict[str, Any]:
    local = getattr(joint, f"local_{field}")
    if local is None:
        world = space.vector(getattr(joint, field) or default, field)
        local = world.rotated(space.inverse(rotation))
    return {field: None, f"local_{field}": space.vector(local, f"local_{field}")}


def axis_of(space: Space, joint: AnyJoint) -> Any:
    """The unit axis of a localized joint, in the first actor's frame."""
    axis = getattr(joint, "local_axis", None)
    return space.vector(axis, "axis").normalized() if axis else _UNIT_X[space.dimensions]


def frames_of(space: Space, joint: Any) -> tuple[Quaternion, Quaternion] | None:
    """In 3D, a frame in each actor: x is the axis, y the second axis, and at angle 0 they meet."""
    if space.dimensions == 2:
        return None
    x = axis_of(space, joint)
    hint = getattr(joint, "local_second_axis", None) or (Y if abs(x.y) < 0.9 else Z)
    z = x.cross(hint).normalized()
    first = _from_columns(x, z.cross(x), z)
    reference = getattr(joint, "reference_rotation", IDENTITY)
    turn = Quaternion.from_axis_angle(X, -(getattr(joint, "reference_angle", None) or 0.0))
    return first, reference.inverse() * first * turn


def _from_columns(x: Vec3, y: Vec3, z: Vec3) -> Quaternion:
    # Each candidate is the quaternion times four times one of its parts; the largest is exact.
    candidates = (
        (1 + x.x - y.y - z.z, x.y + y.x, z.x + x.z, y.z - z.y),
        (x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z),
        (z.x + x.z, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x),
        (y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z),
    )
    best = max(candidates, key=lambda parts: math.hypot(*parts))
    return Quaternion(*(part / math.hypot(*best) for part in best))


def angle_between(space: Space, joint: Any, first: Any, second: Any) -> float:
    """A localized joint's angle, as far as its actors' rotations tell it."""
    frames = frames_of(space, joint)
    if frames is None:
        if isinstance(joint, MotorJoint):
            return float(second - first)
        turned = hasattr(joint, "reference_angle")
        return float(second - first - joint.reference_angle) if turned else 0.0
    relative = (first * frames[0]).inverse() * second * frames[1]
    if isinstance(joint, Wheel):
        steering_axis = X.rotated(relative.inverse())
        return math.atan2(steering_axis.z, steering_axis.x)
    if isinstance(joint, Universal):
        second_axis = Y.rotated(relative)
        return math.atan2(second_axis.z, second_axis.y)
    # Whole turns of the reference angle are the only place that a 3D scene can keep turns.
    reference = getattr(joint, "reference_angle", None) or 0.0
    twist = 2 * math.atan2(relative.x, relative.w)
    return math.remainder(twist + reference, math.tau) - reference
