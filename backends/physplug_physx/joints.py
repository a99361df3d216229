"""Each type of joint as a few of PhysX's D6 and distance joints, its parts.

SAPIEN can lock a D6 joint's three translations and limit its twist, but not its swing. So an axis
is held by locking a point far along it, on a lever so long that the part passes on only a torque.

The frames here have x along the axis that the joint's angle turns about.
"""

import math
from collections.abc import Callable
from typing import Any

from physplug.plugin import JointSpec, Quaternion, SpringSpec, Vec3, wrap_angle
from physplug_physx.bodies import Body
from physplug_physx.engine import (
    IDENTITY,
    LARGEST,
    STRONGEST,
    X_TO_Y,
    ZERO,
    X,
    Y,
    Z,
    check,
    from_pose,
    physx,
    singles,
    to_pose,
)
from physplug_physx.pace import Pace

_LEVER = 1000.0
_CONE_LEVER = 30.0
_NARROWEST_CONE = _SHORTEST_ROD = 5e-3
_WIDEST_TWIST = 3.0
"""PhysX wraps the twist, so limits are given within this of a centre that follows the angle."""
_RIGID_DRIVE = 1e9
_AT_LIMIT = 0.01

Frames = tuple[Any, Any]


def check_spec(spec: JointSpec[Any]) -> None:
    check("a joint's anchor", (*spec.first_anchor, *spec.second_anchor))
    check("a joint's length or target", (spec.length, spec.target))
    check("a motor's speed", spec.motor[:1] if spec.motor else ())


def _clamp(value: float, largest: float) -> float:
    return max(-largest, min(value, largest))


def _twist(angle: float) -> Any:
    return to_pose(ZERO, Quaternion.from_axis_angle(X, angle))


class Joint:
    def __init__(
        self, spec: JointSpec[Any], first: Body, second: Body, planar: bool, pace: Pace
    ) -> None:
        self.first, self.second, self._planar = first, second, planar
        self.angle = self._centre = spec.angle
        self.parts: dict[str, Any] = {}
        self._pace = pace
        self._take(spec)
        self.count_turns()

    def _take(self, spec: JointSpec[Any]) -> None:
        self.spec = spec
        a, b = spec.frames or (IDENTITY, IDENTITY)
        self._turns_about_y = spec.type == "wheel" or (self._planar and spec.type != "revolute")
        if self._turns_about_y:
            a, b = a * Quaternion.from_axis_angle(X, spec.steering) * X_TO_Y, b * X_TO_Y
        self._frames = to_pose(spec.first_anchor, a), to_pose(spec.second_anchor, b)
        self._limits = spec.limits if spec.type in ("revolute", "universal", "spherical") else None
        if spec.type == "prismatic" or (spec.type == "weld" and spec.spring is None):
            self._limits = 0.0, 0.0

    # What the driver calls

    def update(self, spec: JointSpec[Any]) -> None:
        self._take(spec)
        self.build(self._pace)

    def build(self, pace: Pace) -> None:
        """Make or adjust the parts that the spec calls for, and drop the rest."""
        self._pace = pace
        self._spare, self.parts = self.parts, {}
        a, b = self.first, self.second
        if a.actor and b.actor and (a.live or b.live):
            self._build()
        for part in self._spare.values():
            self._drop(part)
        self._spare = {}

    def dismantle(self) -> None:
        for part in self.parts.values():
            self._drop(part)
        self.parts = {}

    @property
    def aimed(self) -> bool:
        """Whether `aim` must be called before each sub-step."""
        return "pull" in self.parts or "spring" in self.parts

    @property
    def counted(self) -> bool:
        return self.spec.type not in ("distance", "rope", "friction", "mouse")

    @property
    def at_rest(self) -> bool:
        return all(
            body.actor.is_sleeping if body.live else body.spec.kind != "movable"
            for body in (self.first, self.second)
        )

    @property
    def driving(self) -> bool:
        """Whether a motor is trying to move it, and has room to."""
        motor, limits = self.spec.motor, self.spec.limits
        if not (motor and motor.speed and motor.max_effort):
            return False
        if limits is None:
            return True
        place = (
            self._relative()[0].dot(self._travel) if self.spec.type == "prismatic" else self.angle
        )
        return place < limits[1] - _AT_LIMIT if motor.speed > 0 else place > limits[0] + _AT_LIMIT

    def count_turns(self) -> None:
        a, b = self._in_world()
        w, x, _, _ = (a.inv() * b).q.tolist()
        twist = 2 * math.atan2(x, w)
        if math.isfinite(twist):
            self.angle += wrap_angle(twist - self.angle)
            if self._limits and self.parts and abs(self.angle - self._centre) > 1:
                self.build(self._pace)

    def aim(self) -> None:
        spec = self.spec
        if spec.type in ("friction", "motor", "mouse"):
            self._aim_pull()
        elif spec.spring:
            self._aim_spring(spec.spring)

    # Parts

    def _part(self, name: str, frames: Frames, kind: Callable[[Any], Any] | None = None) -> Any:
        part = self._spare.pop(name, None)
        if part is None:
            part = (kind or physx.PhysxDriveComponent)(self.second.actor)
            part.parent = self.first.actor
            self.second.entities[0].add_component(part)
        part.pose_in_parent, part.pose_in_child = frames
        self.parts[name] = part
        return part

    def _drop(self, part: Any) -> None:
        # Someone may still hold the part, which must then not keep its bodies from colliding.
        part.parent = None
        self.second.entities[0].remove_component(part)

    @property
    def _travel(self) -> Vec3:
        return Y if self._turns_about_y else X

    def _build(self) -> None:
        spec, (a, b) = self.spec, self._frames
        if spec.type in ("distance", "rope"):
            self._build_rod()
        elif spec.type in ("friction", "motor", "mouse"):
            self._part("pull", self._frames)
            if spec.type != "mouse":
                self._part("turn", self._frames)
        else:
            self._build_core()
            if not self._planar:
                self._hold_axes(a, b)
            if spec.spring and spec.type not in ("prismatic", "wheel"):
                self._part("spring", self._frames)
                if spec.type == "universal":
                    swap = to_pose(ZERO, X_TO_Y)
                    self._part("second spring", (a * swap, b * swap))

    def _build_rod(self) -> None:
        spec = self.spec
        gains = self._gains(spec.spring) if spec.spring else (0.0, 0.0)
        if spec.spring and not any(gains):
            self._part("free", self._frames)
        elif spec.length >= _SHORTEST_ROD:
            rod = self._part("rod", self._frames, physx.PhysxDistanceJointComponent)
            rod.set_limit(0.0 if spec.type == "rope" else spec.length, spec.length, *gains)
        elif spec.spring:
            knot = self._part("knot", self._frames)
            for axis in "xyz":
                getattr(knot, f"set_drive_property_{axis}")(*gains)
        else:
            pin = self._part("pin", self._frames)
            for axis in "xyz":
                getattr(pin, f"set_limit_{axis}")(0.0, 0.0)

    def _build_core(self) -> None:
        """The anchors, the limits of the angle or the travel, the motor, and a travel's spring."""
        spec, (a, b), limits = self.spec, self._frames, self._limits
        slides = spec.type == "prismatic" or (spec.type == "wheel" and spec.spring is not None)
        along = "y" if self._turns_about_y else "x"
        self._centre = self.angle if limits else 0.0
        # A twist that has been limited cannot be freed, so that takes another part.
        core = self._part("limited" if limits else "core", (a, b * _twist(-self._centre)))
        for axis in "yz" if self._planar else "xyz":
            span = (0.0, 0.0)
            if slides and axis == along:
                span = (spec.type == "prismatic" and spec.limits) or (-math.inf, math.inf)
                if spec.limits:
                    span = _clamp(span[0], LARGEST), _clamp(span[1], LARGEST)
            getattr(core, f"set_limit_{axis}")(*span)
        if limits:
            core.set_limit_twist(*(_clamp(each - self._centre, _WIDEST_TWIST) for each in limits))
        if slides and spec.spring:
            spring = self._part("travel spring", self._frames)
            getattr(spring, f"set_drive_property_{along}")(*self._gains(spec.spring))
            spring.drive_target = to_pose(self._travel * spec.target)
        speed, effort = spec.motor or (0.0, 0.0)
        drive = self._velocity_drive(effort) if effort else (0.0, 0.0)
        if spec.type == "prismatic":
            getattr(core, f"set_drive_property_{along}")(*drive)
            _aim_drive(core, self._travel * speed, ZERO)
        else:
            core.set_drive_property_twist(*drive)
            _aim_drive(core, ZERO, X * -speed)

    def _gains(self, spring: SpringSpec) -> tuple[float, float]:
        damping = min(spring.damping, STRONGEST) * self._pace.damping_share
        return min(spring.stiffness, STRONGEST), damping

    def _velocity_drive(self, effort: float) -> tuple[Any, ...]:
        # PhysX's limit is on the impulse.
        return 0.0, _RIGID_DRIVE, min(effort, STRONGEST) * self._pace.substep, "acceleration"

    def _hold_axes(self, a: Any, b: Any) -> None:
        spec = self.spec
        if spec.type == "universal":
            self._part("cross", (a, b * to_pose(Y * _LEVER))).set_limit_x(0.0, 0.0)
            if spec.second_limits:
                lower, upper = (_clamp(each, _WIDEST_TWIST) for each in spec.second_limits)
                swap, middle = to_pose(ZERO, X_TO_Y), (lower + upper) / 2
                stop = self._part("second limits", (a * swap, b * swap * _twist(-middle)))
                stop.set_limit_twist(lower - middle, upper - middle)
            return
        cone = spec.swing_limit if spec.type == "spherical" else 0.0
        if cone is None or cone >= math.pi or (spec.type == "weld" and spec.spring):
            return
        if cone < _NARROWEST_CONE:
            lever = self._part("lever", (a, b * to_pose(X * _LEVER)))
            lever.set_limit_y(0.0, 0.0)
            lever.set_limit_z(0.0, 0.0)
        else:
            tip = to_pose(X * _CONE_LEVER)
            chord = self._part("cone", (a * tip, b * tip), physx.PhysxDistanceJointComponent)
            chord.set_limit(0.0, 2 * _CONE_LEVER * math.sin(cone / 2))

    # Drives that are aimed

    def _in_world(self) -> Frames:
        return self.first.frame() * self._frames[0], self.second.frame() * self._frames[1]

    def _relative(self) -> tuple[Vec3, Quaternion]:
        a, b = self._in_world()
        return from_pose(a.inv() * b)

    def _as_damper(self, spring: SpringSpec) -> tuple[float, float]:
        """An implicit step of a spring is a damper of c + k h that aims at -k x / (c + k h).

        Returns that damping, and the speed for each unit of x. PhysX's own angular springs pull
        with the sine of the angle.
        """
        stiffness = min(spring.stiffness, STRONGEST)
        damping = min(spring.damping, STRONGEST) + stiffness * self._pace.substep
        return damping * self._pace.damping_share, -stiffness / damping if damping else 0.0

    def _aim_spring(self, spring: SpringSpec) -> None:
        damping, rate = self._as_damper(spring)
        part, spec = self.parts["spring"], self.spec
        if not self._planar and spec.type in ("weld", "spherical"):
            *axis, w = self._relative()[1]
            turned = wrap_angle(2 * math.atan2(math.hypot(*axis), w))
            part.set_drive_property_slerp(0.0, damping)
            _aim_drive(part, ZERO, Vec3(*axis).normalized() * (turned * rate))
            return
        self.count_turns()
        errors = {"spring": self.angle - spec.target}
        if spec.type == "universal":
            _, y, _, w = self._relative()[1]
            errors["second spring"] = wrap_angle(2 * math.atan2(y, w))
            # The second axis is fixed in the second body, and a drive's in the first.
            turn = _twist(self.angle) * to_pose(ZERO, X_TO_Y)
            self.parts["second spring"].pose_in_parent = self._frames[0] * turn
        for name, error in errors.items():
            self.parts[name].set_drive_property_twist(0.0, damping)
            _aim_drive(self.parts[name], ZERO, X * -_clamp(error * rate, LARGEST))

    def _aim_pull(self) -> None:
        """PhysX limits each axis alone, so x is turned to where the force is needed."""
        spec, pull = self.spec, self.parts["pull"]
        drive = self._velocity_drive(spec.max_force)
        rate = -(1.0 if spec.type == "mouse" else spec.correction) / self._pace.substep
        if spec.spring:
            damping, rate = self._as_damper(spec.spring)
            drive = 0.0, damping, drive[2]
        (here, _), (there, _) = map(from_pose, self._in_world())
        wanted = (there - here) * rate
        if wanted.length > LARGEST:
            wanted = wanted.normalized() * LARGEST
        lacking = wanted - (self.second.velocity_at(there) - self.first.velocity_at(here))
        aim = Quaternion.from_axis_angle(Z, math.atan2(lacking.y, lacking.x))
        aim *= Quaternion.from_axis_angle(Y, -math.atan2(lacking.z, math.hypot(*lacking[:2])))
        pull.pose_in_parent = to_pose(spec.first_anchor, self.first.pose()[1].inverse() * aim)
        for axis in "xy" if self._planar else "xyz":
            getattr(pull, f"set_drive_property_{axis}")(*drive)
        _aim_drive(pull, wanted.rotated(aim.inverse()), ZERO)
        if turn := self.parts.get("turn"):
            self.count_turns()
            turn.set_drive_property_twist(*self._velocity_drive(spec.max_torque))
            spin = _clamp((self.angle - spec.target) * rate, LARGEST)
            _aim_drive(turn, ZERO, X * -spin)


def _aim_drive(part: Any, velocity: Vec3, spin: Vec3) -> None:
    part.set_drive_velocity_target(singles(velocity), singles(spin))
