"""A joint's position, speed and error, worked out from its bodies so that all engines agree."""

import math
from typing import Any

from physplug.model.joint_frames import angle_between
from physplug.model.vectors import Vec3
from physplug.runtime.core import Core
from physplug.runtime.joint_specs import span
from physplug.runtime.records import JointRecord
from physplug.runtime.specs import JointSpec

TURNING = frozenset({"revolute", "wheel", "universal", "spherical"})
_SLIDING = frozenset({"prismatic", "wheel"})
_COUNTED_BY_DRIVER = {
    2: frozenset({"revolute", "wheel", "prismatic", "weld", "motor"}),
    3: frozenset({"revolute", "wheel", "universal"}),
}


def _pose(core: Core, body: int) -> tuple[Any, Any]:
    actor = core.actors.get(body)
    return (core.space.zero, core.space.identity) if actor is None else actor._pose()


def _spin(core: Core, body: int) -> Any:
    actor = core.actors.get(body)
    return core.space.still if actor is None else actor.angular_velocity


def _velocity_at(core: Core, body: int, point: Any) -> Any:
    actor = core.actors.get(body)
    return core.space.zero if actor is None else actor.velocity_at(point)


def _axis(core: Core, spec: JointSpec[Any]) -> Any:
    return spec.axis.rotated(_pose(core, spec.first)[1])


def anchors(core: Core, spec: JointSpec[Any]) -> tuple[Any, Any]:
    return (
        core.space.to_world(_pose(core, spec.first), spec.first_anchor),
        core.space.to_world(_pose(core, spec.second), spec.second_anchor),
    )


def angle(core: Core, record: JointRecord) -> float:
    spec = record.spec
    if spec.type in _COUNTED_BY_DRIVER[core.space.dimensions]:
        turned = core.driver.joint_angle(record.id)
        if not math.isfinite(turned):
            anchors(core, spec)
            core.fail(f"the angle of a {spec.type} joint is no longer finite")
        return turned
    if spec.type in ("spherical", "prismatic", "weld"):
        rotations = _pose(core, spec.first)[1], _pose(core, spec.second)[1]
        return angle_between(core.space, record.definition.joint, *rotations)
    return 0.0


def travel(core: Core, spec: JointSpec[Any]) -> float:
    first, second = anchors(core, spec)
    gap = second - first
    return float(gap.dot(_axis(core, spec)) if spec.type in _SLIDING else gap.length)


def speed(core: Core, spec: JointSpec[Any]) -> float:
    if spec.type in TURNING:
        spin = _spin(core, spec.second) - _spin(core, spec.first)
        if spec.frames is None:
            return float(spin)
        if spec.type == "wheel":
            axle = Vec3(0.0, 1.0, 0.0).rotated(_pose(core, spec.second)[1] * spec.frames[1])
            return float(spin.dot(axle))
        return float(spin.dot(_axis(core, spec)))
    first, second = anchors(core, spec)
    if spec.type == "prismatic":
        first, direction = second, _axis(core, spec)
    else:
        direction = (second - first).normalized()
    parting = _velocity_at(core, spec.second, second) - _velocity_at(core, spec.first, first)
    return float(parting.dot(direction))


def error(core: Core, record: JointRecord) -> float:
    spec = record.spec
    first, second = anchors(core, spec)
    gap = second - first
    match spec.type:
        case "revolute" | "weld" | "spherical" | "universal":
            return float(gap.length)
        case "prismatic" | "wheel":
            axis = _axis(core, spec)
            slides = spec.type == "prismatic" or spec.spring is not None
            return float((gap - axis * gap.dot(axis)).length if slides else gap.length)
        case "distance" | "pulley" if spec.spring is None:
            return abs(span(core.space, record.definition.joint, first, second) - spec.length)
        case "rope":
            return max(float(gap.length) - spec.length, 0.0)
        case _:
            return 0.0
