"""A joint's core as one of PhysX's D6 joints. The shim locks its axes, and adds other rows."""

from typing import Any

from msgspec.structs import replace

from physplug.plugin import JointSpec, Quaternion
from physplug.plugin.emulation.joint_rules import Layout, layout
from physplug_physx import pointers
from physplug_physx.bodies import Body
from physplug_physx.engine import Z, check, physx, shim, to_pose

_CREEP = 1e-4
_STALL = 1e-3
"""In seconds at its speed: a motor that gains less than this between two checks has stalled."""
"""In radians or metres, between two checks for sleep."""


def check_spec(spec: JointSpec[Any]) -> None:
    check("a joint's anchor", (*spec.first_anchor, *spec.second_anchor))
    check("a joint's length or target", (spec.length, spec.target))
    check("a motor's speed", spec.motor[:1] if spec.motor else ())
    check("a drive's position or speed", spec.drive[:2] if spec.drive else ())


class Joint:
    def __init__(
        self, index: int, spec: JointSpec[Any], first: Body, second: Body, core: shim.Scene
    ) -> None:
        self.id, self.spec, self.first, self.second, self._core = index, spec, first, second, core
        self.native: Any = None
        """Its D6 joint, or its link's joint, while it can act."""
        self.articulated = False
        self._position = 0.0
        self._reference: Any
        if spec.frames:
            self._reference = spec.frames[0] * spec.frames[1].inverse()
        else:
            relative = second.pose()[1] * first.pose()[1].inverse()
            self._reference = relative * Quaternion.from_axis_angle(Z, -spec.angle)
        # A 3D wheel spins about its second axis.
        self._angle_axis = int(spec.type == "wheel" and spec.frames is not None)
        angles = (0.0, spec.angle) if self._angle_axis else (spec.angle, 0.0)
        self.layout = self._layout()
        core.add_joint(index, first.id, second.id, spec.collide, angles, self.layout)
        if spec.geared:
            core.make_gear(index, *spec.geared, spec.ratio)
        self._hang_pulley()

    def _layout(self) -> Layout:
        # A link's joint has its armature itself.
        spec = self.spec
        return layout(replace(spec, armature=0.0) if self.articulated else spec, self._reference)

    def _hang_pulley(self) -> None:
        if anchors := self.spec.ground_anchors:
            self._core.make_pulley(self.id, *anchors, self.spec.ratio, self.spec.length)

    def update(self, spec: JointSpec[Any]) -> bool:
        """Returns whether its core has changed, and so must be made anew."""
        old, before, self.spec = self.layout, self.spec, spec
        self.layout = self._layout()
        self._core.update_joint(self.id, self.layout)
        self._hang_pulley()
        built_in = (before.armature, before.limits) != (spec.armature, spec.limits)
        return old.core != self.layout.core or (self.articulated and built_in)

    @property
    def angle(self) -> float:
        return self._core.joint_angle(self.id, self._angle_axis)

    @property
    def is_beyond_tgs(self) -> bool:
        """TGS takes a soft row as many small steps, which cannot stand for armature.

        In an articulation it leaves a loaded drive with some speed, and misreports torques.
        """
        return self.articulated or self.spec.armature > 0

    def is_driven(self) -> bool:
        """Whether its motor or drive is moving it, however slowly."""
        motor, drive = self.spec.motor, self.spec.drive
        if motor and not drive and self.spec.type in ("revolute", "prismatic"):
            gain = self._gain()
            return self._core.is_driving(self.id) and gain * motor.speed > _STALL * motor.speed**2
        if motor or (drive and drive.speed):
            return self._core.is_driving(self.id)
        return bool(drive and (drive.stiffness or drive.effort)) and abs(self._gain()) > _CREEP

    def _gain(self) -> float:
        """Of position, since the last call. Under TGS a loaded joint at rest shows some speed."""
        position, _ = self._core.coordinate(self.id)
        before, self._position = self._position, position
        return position - before

    def frames(self) -> list[Any]:
        return [to_pose(*frame) for frame in self._core.core_frames(self.id)]

    def build(self) -> None:
        a, b = self.first, self.second
        acts = a.actor and b.actor and (a.live or b.live)
        if self.native or not acts or self.spec.type == "exclusion":
            return
        self.native = physx.PhysxDriveComponent(b.actor)
        self.native.parent = a.actor
        self.native.pose_in_parent, self.native.pose_in_child = self.frames()
        self._core.lock(self.id, pointers.behind(self.native))
        b.entity.add_component(self.native)

    def articulate(self, native: Any, reversed_: bool) -> None:
        self.native, self.articulated = native, True
        self._core.articulate(self.id, reversed_, self.spec.armature)
        self.update(self.spec)

    def dismantle(self) -> None:
        self._core.dismantle(self.id)
        native, self.native = self.native, None
        if self.articulated:
            self.articulated = False
            self.update(self.spec)
        elif native:
            # Someone may still hold it, and it must then not hold on to the first body.
            native.parent = None
            self.second.entity.remove_component(native)
