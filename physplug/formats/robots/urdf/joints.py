"""A <joint> as the mounts of its child."""

import math
from typing import Any

from physplug.formats.faults import Fault, at, one_of
from physplug.formats.robots.elements import Element
from physplug.formats.robots.reading import Reading
from physplug.formats.robots.tree import Mount
from physplug.model import checks
from physplug.model.errors import suggestion
from physplug.model.joints import Drive, Prismatic, Revolute, Spherical, Spring, Weld, X, Y, Z
from physplug.model.vectors import Quaternion, Vec3

ON_AXIS = ("revolute", "continuous", "prismatic")
_TYPES = (*ON_AXIS, "fixed", "floating", "planar", "spherical", "ball")
# Beyond this a limit is a way to say that there is none.
_ENDLESS = 1e15


def type_of(joint: Element) -> str:
    kind = joint.text("type").lower()
    if kind not in _TYPES:
        cause = f"its type must be {one_of(_TYPES)}, not {kind!r:.60}.{suggestion(kind, _TYPES)}"
        raise Fault(cause, joint.place)
    return kind


def mounts_of(joint: Element, reading: Reading) -> list[Mount]:
    name, kind = joint.text("name"), type_of(joint)
    if kind == "fixed":
        return [Mount(name, Weld())]
    losses = _losses(joint)
    if kind == "floating":
        if any(losses.values()):
            reading.warn(joint.place, "a floating joint has no damping or friction.")
        return []
    given = joint.first("axis").numbers("xyz", 3, X)
    if kind in ON_AXIS:
        fields = {**losses, **_limits(joint, kind, reading), **_spring(joint)}
        drive = _drive(joint, reading)
    elif kind != "planar":
        fields, given = {**losses, **_cone(joint, reading)}, given if any(given) else X
    with at(joint.place):
        axis = Vec3(*checks.direction(given, "its axis")).normalized()
        if kind in ON_AXIS:
            made = Prismatic if kind == "prismatic" else Revolute
            return [Mount(name, made(drive=Drive(**drive) if drive else None, **fields), axis)]
        if kind != "planar":
            return [Mount(name, Spherical(**fields), axis)]
        if joint.all("limit"):
            reading.skip(joint.place, "the <limit> of a planar joint, which URDF does not define")
        # Named and laid out as by MuJoCo.
        turn = Quaternion.from_axis_angle(
            Z.cross(axis) if Z.cross(axis).length > 1e-9 else X, math.acos(max(min(axis.z, 1), -1))
        )
        return [
            Mount(f"{name}_TX", Prismatic(**losses), X.rotated(turn)),
            Mount(f"{name}_TY", Prismatic(**losses), Y.rotated(turn)),
            Mount(f"{name}_RZ", Revolute(**losses), axis),
        ]


def _losses(joint: Element) -> dict[str, Any]:
    dynamics = joint.first("dynamics")
    return {key: dynamics.number(key, 0.0) for key in ("damping", "friction", "armature")}


def _spring(joint: Element) -> dict[str, Any]:
    dynamics = joint.first("dynamics")
    stiffness, target = (dynamics.number(f"spring_{k}", 0.0) for k in ("stiffness", "reference"))
    with at(dynamics.place):
        return {"spring": Spring(stiffness=stiffness), "target": target} if stiffness else {}


def _limits(joint: Element, kind: str, reading: Reading) -> dict[str, Any]:
    limit = joint.first("limit")
    if kind == "continuous":
        return {}
    if limit.attributes.keys().isdisjoint(("lower", "upper")):
        reading.warn(joint.place, "it gives no lower or upper limit, so it has none.")
        return {}
    lower, upper = limit.number("lower", 0.0), limit.number("upper", 0.0)
    if lower > upper:
        reading.warn(joint.place, "its lower limit is above its upper one, so it has none.")
        return {}
    if lower == upper == limit.number("effort", 0.0) == 0:
        reading.warn(joint.place, "its <limit> is all 0, as exporters leave it, so it has none.")
        return {}
    if lower == upper:
        reading.warn(joint.place, "its limits are equal, so it cannot move.")
    if lower <= -_ENDLESS and upper >= _ENDLESS:
        return {}
    return {"limits": (max(lower, -_ENDLESS), min(upper, _ENDLESS))}


def _drive(joint: Element, reading: Reading) -> dict[str, Any] | None:
    limit, fields = joint.first("limit"), {}
    for key, field in (("effort", "effort_limits"), ("velocity", "max_speed")):
        most: Any = limit.number(key, math.inf)
        if most <= 0:
            # What exporters write when nobody filled it in.
            reading.skip(joint.place, f"a limit of 0 on {key}, which is taken for none")
        elif most < _ENDLESS:
            fields[field] = (-most, most) if key == "effort" else most
    return fields or None


def _cone(joint: Element, reading: Reading) -> dict[str, Any]:
    """Bullet's: `lower` and `upper` are the cone's two half-angles."""
    limit = joint.first("limit")
    one, other, twist = (limit.number(key, -1.0) for key in ("lower", "upper", "twist"))
    if {"effort", "velocity"} & limit.attributes.keys():
        reading.skip(joint.place, "the effort and velocity of a ball joint, which has no drive")
    fields: dict[str, Any] = {"limits": (-twist, twist)} if twist >= 0 else {}
    if one == other >= 0:
        fields["swing_limit"] = min(one, math.pi)
    elif other >= 0:
        reading.lack("ball_limits", joint.place, "a cone that is not round")
    return fields
