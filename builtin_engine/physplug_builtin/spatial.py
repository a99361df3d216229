"""The Driver of the 3D engine."""

from __future__ import annotations

from enum import IntEnum
from math import inf
from typing import TYPE_CHECKING, Any

from physplug.plugin import CountedTwist, JointSpec, WorldSpec
from physplug_builtin._engine import World3
from physplug_builtin.driver import EngineDriver
from physplug_builtin.joints import FREE, Kind, coupling_fields, drive, held_at, parts
from physplug_builtin.solids import solid_fields

if TYPE_CHECKING:
    from physplug_builtin._engine import _Coupling, _Drive, _SpatialJoint


class _Kind(IntEnum):
    """The engine's JointKind in 3D."""

    BALL = 0
    SOCKET = 1
    HINGE = 2
    UNIVERSAL = 3
    SLIDER = 4
    WHEEL = 5
    DISTANCE = 6
    TETHER = 7
    PULLEY = 8
    GEAR = 9


# A cone this narrow has no direction to push in, so the joint is a hinge.
_NO_SWING = 5e-3


def _joint_parts(spec: JointSpec[Any]) -> tuple[_Kind, tuple[_Drive, _Drive, _Drive, _Drive]]:
    """The kind of joint, and its linear, angular, second and rest drives."""
    match spec.type:
        case "spherical" if spec.swing_limit is not None and spec.swing_limit < _NO_SWING:
            return _Kind.HINGE, (FREE, drive(spec.limits, spec.motor, spec.spring), FREE, FREE)
        case "spherical":
            swing = FREE if spec.swing_limit is None else drive((-inf, spec.swing_limit))
            drives = FREE, drive(spec.limits, spec.motor), swing, drive(spring=spec.spring)
            return _Kind.BALL if drives == (FREE,) * 4 else _Kind.SOCKET, drives
        case "universal":
            first = drive(spec.limits, spec.motor, spec.spring)
            return _Kind.UNIVERSAL, (
                FREE,
                first,
                drive(spec.second_limits, None, spec.spring),
                FREE,
            )
        case "weld" if spec.spring:
            return _Kind.SOCKET, (FREE, FREE, FREE, held_at(0.0, spec.spring))
    kind, linear, angular = parts(spec)
    if kind == Kind.PIN:
        turns = spec.type in ("revolute", "weld")
        return _Kind.HINGE if turns else _Kind.BALL, (linear, angular, FREE, FREE)
    return _Kind[kind.name], (linear, angular, FREE, FREE)


def _joint_fields(spec: JointSpec[Any]) -> tuple[_SpatialJoint, _Coupling | None]:
    assert spec.frames is not None
    kind, drives = _joint_parts(spec)
    ends = spec.first, spec.second, spec.first_anchor, spec.second_anchor
    flags = spec.collide, spec.type != "exclusion"
    joint = kind.value, *ends, *spec.frames, spec.angle, spec.steering, *flags, drives
    return joint, coupling_fields(spec)


class SpatialDriver(EngineDriver, CountedTwist):
    _piece_fields = staticmethod(solid_fields)
    _joint_fields = staticmethod(_joint_fields)
    _row_shapes = (3,), (4,), (3,), (3,)

    def __init__(self, world: WorldSpec[Any]) -> None:
        super().__init__(World3(), world)

    def joint_twist(self, joint: int) -> float:
        return self._world.joint_angle(joint)
