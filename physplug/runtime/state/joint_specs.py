"""From a joint as the user describes it to a joint as a driver takes it."""

import math
from typing import Any, NamedTuple

from physplug.driver.specs import (
    GROUND,
    BodySpec,
    DriveSpec,
    JointSpec,
    MotorSpec,
    SpringSpec,
    hints_of,
    settings_of,
)
from physplug.geometry import joint_frames
from physplug.geometry.space import Space
from physplug.model.errors import InvalidValueError
from physplug.model.joints import (
    AnyJoint,
    Distance,
    Drive,
    Exclusion,
    Gear,
    JointDef,
    MotorJoint,
    Mouse,
    Prismatic,
    Pulley,
    Rope,
    Spring,
    Wheel,
)


class End(NamedTuple):
    """One of a joint's bodies as it stands."""

    pose: tuple[Any, Any]
    spec: BodySpec[Any, Any]


def ground_end(space: Space) -> End:
    return End((space.zero, space.identity), BodySpec("static", 0.0, space.zero, space.no_inertia))


def localized(space: Space, joint: AnyJoint, first: End, second: End) -> AnyJoint:
    """The joint with every default filled in, and its points and axes in the actors' frames."""
    a, b = first.pose, second.pose
    changes: dict[str, Any] = {}
    match joint:
        case Gear() | Exclusion():
            return joint
        case MotorJoint():
            offset = space.to_local(a, b[0]) if joint.offset is None else joint.offset
            changes["offset"] = space.vector(offset, "offset")
            changes["angle"] = b[1] - a[1] if joint.angle is None else joint.angle
        case Distance() | Rope() | Pulley():
            local = _local_anchors(space, joint.local_anchors, joint.anchors or (a[0], b[0]), a, b)
            changes.update(anchors=None, local_anchors=local)
            ends = space.to_world(a, local[0]), space.to_world(b, local[1])
            if joint.length is None:
                changes["length"] = span(space, joint, *ends)
        case _:
            anchor = joint.anchor or b[0]
            local = _local_anchors(space, joint.local_anchors, (anchor, anchor), a, b)
            if isinstance(joint, Mouse):
                local = (space.vector(joint.point or local[0], "point"), local[1])
                changes["point"] = local[0]
            changes.update(anchor=None, local_anchors=local)
    changes.update(joint_frames.localized_frames(space, joint, a[1], b[1]))
    for field, value in changes.items():
        if getattr(joint, field) != value:
            return joint.replace(**changes)
    return joint


def _local_anchors(space: Space, local: Any, world: Any, *poses: Any) -> tuple[Any, ...]:
    if local is not None:
        return space.vector(local[0], "local_anchors"), space.vector(local[1], "local_anchors")
    points = (space.vector(point, "a joint's anchor") for point in world)
    return tuple(space.to_local(pose, point) for pose, point in zip(poses, points, strict=True))


def span(space: Space, joint: AnyJoint, first: Any, second: Any) -> float:
    """What a joint's `length` is compared with, given its anchors in the world."""
    if isinstance(joint, Pulley):
        over, under = (space.vector(point, "ground_anchors") for point in joint.ground_anchors)
        return float((first - over).length + joint.ratio * (second - under).length)
    return float((second - first).length)


def effective_mass(space: Space, joint: AnyJoint, first: End, second: End) -> float:
    """The mass, or the inertia, that the joint's spring moves."""
    if getattr(joint, "spring", None) is None:
        return 1.0
    ends = (first, second)
    anchors = [
        space.to_world(end.pose, p) for end, p in zip(ends, _anchors(space, joint), strict=True)
    ]
    axis = joint_frames.axis_of(space, joint).rotated(first.pose[1])
    match joint:
        case Mouse():
            return second.spec.mass or 1.0
        case Distance():
            axis = (anchors[1] - anchors[0]).normalized()
        case Prismatic() | Wheel():
            anchors[0] = anchors[1]
        case _:
            lever = 1.0 if space.dimensions == 2 else axis
            turning = sum(space.angular_response(e.spec.inertia, e.pose[1], lever) for e in ends)
            return 1 / turning if turning else 1.0
    response = 0.0
    for (pose, body), anchor in zip(ends, anchors, strict=True):
        if body.mass:
            lever = (anchor - space.to_world(pose, body.center)).cross(axis)
            response += 1 / body.mass + space.angular_response(body.inertia, pose[1], lever)
    return 1 / response if response else 1.0


def _anchors(space: Space, joint: Any) -> tuple[Any, Any]:
    if isinstance(joint, MotorJoint):
        return space.vector(joint.offset, "offset"), space.zero
    if isinstance(joint, Gear | Exclusion):
        return space.zero, space.zero
    first, second = joint.local_anchors
    return (space.vector(joint.point, "point") if isinstance(joint, Mouse) else first), second


def _spring_spec(spring: Spring, mass: float) -> SpringSpec:
    if spring.frequency is not None:
        omega = math.tau * spring.frequency
        damping = 2 * mass * spring.damping_ratio * omega
        ratio = spring.damping_ratio if omega else 0.0
        return SpringSpec(spring.frequency, ratio, mass * omega**2, damping)
    stiffness = spring.stiffness or 0.0
    if not stiffness and not spring.damping:
        return SpringSpec(0.0, 0.0, 0.0, 0.0)
    # A pure damper has no frequency, so it gets one too low to matter.
    omega = math.sqrt(stiffness / mass) or 1e-3
    ratio = spring.damping / (2 * mass * omega)
    return SpringSpec(omega / math.tau, ratio, stiffness, spring.damping)


def drive_spec(drive: Drive) -> DriveSpec:
    aims = drive.position, drive.speed, drive.stiffness, drive.damping, drive.effort
    limits = drive.effort_limits or (-math.inf, math.inf)
    return DriveSpec(*aims, *limits, drive.max_speed or math.inf)


def joint_spec(
    space: Space, entry: JointDef, bodies: tuple[int, int], angle: float, mass: float
) -> JointSpec[Any]:
    """`entry` is localized, and refers to actors or joints by id."""
    joint: Any = entry.joint
    if bodies[0] == bodies[1]:
        raise InvalidValueError(f"A {joint.type} joint cannot join an actor to itself.")
    if isinstance(joint, Mouse) and bodies[1] == GROUND:
        raise InvalidValueError("A mouse joint needs an actor to pull.")
    first_anchor, second_anchor = _anchors(space, joint)
    settings: dict[str, Any] = {
        name: getattr(joint, name, None) for name in settings_of(joint.type)
    }
    if "limits" in settings and not joint.limits_enabled:
        settings["limits"] = None
    if motor := settings.get("motor"):
        settings["motor"] = MotorSpec(motor.speed, motor.max_effort) if motor.enabled else None
    if spring := settings.get("spring"):
        settings["spring"] = _spring_spec(spring, mass)
    if drive := settings.get("drive"):
        settings["drive"] = drive_spec(drive)
    if isinstance(joint, MotorJoint):
        settings["target"] = joint.angle
    if isinstance(joint, Gear):
        settings["geared"] = entry.first, entry.second
    return JointSpec(
        type=joint.type,
        # An editor names some body as a mouse's first, but the point is in the world.
        first=GROUND if isinstance(joint, Mouse) else bodies[0],
        second=bodies[1],
        first_anchor=first_anchor,
        second_anchor=second_anchor,
        axis=joint_frames.axis_of(space, joint),
        angle=angle,
        collide=bool(joint.collide),
        frames=joint_frames.frames_of(space, joint),
        breakable=bool(joint.break_force or joint.break_torque),
        hints=hints_of(entry.properties),
        **settings,
    )
