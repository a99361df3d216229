"""Each joint as Rapier's generic joints.

The first holds the bodies together, in a multibody or by impulses. An axis has room for one motor,
so each further one, and a cone, takes an impulse joint that locks nothing.
"""

import math
from collections.abc import Iterable
from typing import Any

from physplug.plugin import JointSpec, Quaternion, Vec3, wrap_angle
from physplug.plugin.emulation.joint_coordinates import frames, nearest_angle, relative_pose
from physplug_rapier import coupled, motors
from physplug_rapier.bodies import Body
from physplug_rapier.engine import LARGEST, STRONGEST, bounded, isometry, parting, rapier
from physplug_rapier.motors import Motor

AXES = tuple(getattr(rapier.JointAxis, f"{kind}_{x}") for kind in ("LIN", "ANG") for x in "XYZ")
SLIDE, TWIST, SPIN = 0, 3, 4
_SLIDES, _TURNS = (0, 1, 2), (3, 4, 5)
HALF_TURN_ABOUT_Z = Quaternion(0.0, 0.0, 1.0, 0.0)
_NO_LENGTH, _SLIGHT_TURN = 1e-6, 1e-4
_FIRM = 2000.0
"""The frequency of a spring that stands in for a rigid row, in rad/s."""
_ALMOST_HALF_A_TURN = 2.8
"""An impulse joint knows its angle only within a turn, so it is given nothing further off."""


def mask(axes: Any) -> Any:
    return rapier.JointAxesMask(sum(1 << axis for axis in axes))


def free_axes(spec: JointSpec[Any], planar: bool) -> tuple[int, ...]:
    match spec.type:
        case "revolute":
            return (TWIST,)
        case "prismatic":
            return (SLIDE,)
        case "wheel":
            return (SLIDE, SPIN) if spec.spring else (SPIN,)
        case "weld":
            return () if not spec.spring else (TWIST,) if planar else _TURNS
        case "spherical":
            return _TURNS
        case "distance" if not spec.spring and spec.length < _NO_LENGTH:
            return _TURNS
    return _SLIDES + _TURNS


class Joint:
    def __init__(self, spec: JointSpec[Any], first: Body, second: Body, planar: bool) -> None:
        self.spec, self.first, self.second, self.planar = spec, first, second, planar
        self.angle = spec.angle
        self.axis = {"prismatic": SLIDE, "wheel": SPIN}.get(spec.type, TWIST)
        """The one with the limits, the motor and the drive."""
        self.turns = spec.type in ("revolute", "wheel") or (planar and spec.type == "weld")
        self.total = 0.0
        """The sum that a gear keeps."""
        self.gears = 0
        """How many couple it."""
        self.forget()

    def forget(self) -> None:
        self.tree: Any = None
        self.dof = 0
        """Where its axis is among its tree's coordinates."""
        self.reversed = False
        self.freed: tuple[int, ...] = ()
        """The axes of its link in a tree."""
        self.held: int | None = None
        """The one of those that it does not really have, which a limit holds shut."""
        self.hinged: tuple[Any, Any] = None, None
        """In a tree: its frame in the parent, and the child's centre of mass from its anchor."""
        self.natives: list[Any] = []
        self.handles: list[Any] = []
        """Of the impulse joints among them."""
        self._brake: Any = None
        """The handle of a ball's dry friction."""
        self.is_aimed = False
        """Whether its motors or limits are set anew for each step."""
        self.is_servo = False
        """Whether it has a motor, or a drive with gains."""
        self.needs_turning = False
        """Whether it has coupled axes and is on a link of a multibody."""
        self._turned: list[Quaternion] = []
        self._views: list[Any] = []
        self._motors: list[Motor] = []
        self._exact = 0
        """How many of those motors know the angle with its whole turns."""
        self._frames: list[Any] = []

    @property
    def needs_tree(self) -> bool:
        return bool(self.gears or self.spec.armature)

    @property
    def is_hinge(self) -> bool:
        """Whether its angle is one of its tree's coordinates."""
        return self.turns and self.axis in self.freed

    @property
    def _on_links(self) -> bool:
        """There an impulse joint has no coupled axes, and takes sin(θ / 2) for its angle."""
        return bool(self.first.tree or self.second.tree)

    @property
    def work(self) -> object:
        """Which of a step's lists it is on."""
        return self.is_aimed, self.is_servo, self.needs_turning

    @property
    def acts(self) -> bool:
        a, b = self.first.spec, self.second.spec
        return a.enabled and b.enabled and bool(a.mass or b.mass)

    # Readings

    def count_turns(self) -> None:
        if self.turns or self.spec.type == "prismatic":
            self.angle = nearest_angle(self.spec, self.first.pose(), self.second.pose(), self.angle)

    def follow(self, dt: float) -> None:
        """`count_turns` after a step, for a joint that turns outside any tree."""
        start = self.first.native.rotation * self._frames[0]
        x, y, _, w = (start.inverse() * self.second.native.rotation * self._frames[1]).quaternion
        near = self.angle + self.rate() * dt if dt else self.angle
        missing = 2 * math.atan2(y if self.axis == SPIN else x, w) - near
        self.angle = near + wrap_angle(missing) if math.isfinite(missing) else math.nan

    def position(self) -> float:
        if self.axis != SLIDE:
            if not self.tree and self._frames:
                self.follow(0.0)
            return self.angle
        return relative_pose(self.spec, self.first.pose(), self.second.pose())[0].x

    def rate(self) -> float:
        a, b = self.first.native, self.second.native
        axis = (a.rotation * self._frames[0]).transform_vector(
            (0, 1, 0) if self.axis == SPIN else (1, 0, 0)
        )
        if self.axis != SLIDE:
            return float(axis.dot(b.angvel.to_tuple()) - axis.dot(a.angvel.to_tuple()))
        point = b.position.transform_point(self.spec.second_anchor).to_tuple()
        return parting(a, b, point, axis.to_tuple())

    # Settings

    def _generic(self, first: bool) -> Any:
        spec = self.spec
        locked = {*range(6)} - {*free_axes(spec, self.planar)} if first else set()
        ends = list(zip((spec.first_anchor, spec.second_anchor), frames(spec), strict=True))
        if first and self.tree:
            locked -= {*self.freed}
            if self.reversed:
                # Seen from the child, the same coordinates run along axes that point backwards.
                ends = [(anchor, frame * HALF_TURN_ABOUT_Z) for anchor, frame in ends[::-1]]
            parent = self.second if self.reversed else self.first
            if not parent.spec.mass:
                # The tree hangs from a body at the origin.
                (anchor, frame), (position, rotation) = ends[0], parent.pose()
                ends[0] = Vec3(*anchor).rotated(rotation) + position, Quaternion(*rotation) * frame
            child = self.first if self.reversed else self.second
            arm = Vec3(*child.spec.center) - ends[1][0]
            self.hinged = rapier.Rotation3.from_tuple(tuple(ends[0][1])), arm
        elif self.planar:
            # A row that nothing can move along would only magnify rounding errors.
            locked &= {1, 2, 3} if spec.type in ("revolute", "weld") else {0, 2, 4}
        sprung = locked if first and self._closes_trees() else set()
        joint = rapier.GenericJoint(mask(locked - sprung))
        joint.local_frame1, joint.local_frame2 = (isometry(*end) for end in ends)
        joint.contacts_enabled = spec.collide
        self._hold(joint, sprung - {*_TURNS} if self.turns else sprung)
        return joint

    def _closes_trees(self) -> bool:
        """Such a joint holds by stiff springs. A rigid row that the trees cannot move along would
        magnify rounding errors until it locked them."""
        ends = (self.first, self.second)
        held = all(end.tree or not end.spec.mass for end in ends)
        return held and not (self.tree or self.planar or self.spec.type in ("wheel", "distance"))

    def _hold(self, joint: Any, axes: Iterable[int]) -> None:
        mass = self.first.spec.mass + self.second.spec.mass
        for axis in axes:
            joint.set_motor_model(AXES[axis], rapier.MotorModel.FORCE_BASED)
            motors.pulling(0.0, mass * _FIRM**2, 2 * mass * _FIRM).set(joint, AXES[axis])

    def _lever(self) -> Any:
        """Keeps a sprung hinge's axis, by a second point along it."""
        joint = self._generic(first=False)
        along = isometry((1, 0, 0))
        joint.local_frame1, joint.local_frame2 = (
            joint.local_frame1 * along,
            joint.local_frame2 * along,
        )
        self._hold(joint, (1, 2))
        return joint

    def shell(self) -> Any:
        """The first generic joint, as yet without limits or motors."""
        return self._generic(first=True)

    def _main_motors(self, dt: float) -> list[Motor]:
        spec, found = self.spec, []
        if spec.drive:
            found.append(self._drive_motor(dt))
        if spec.spring and spec.type in ("revolute", "prismatic") and not self._drive_has_spring():
            found.append(self._spring(spec.target))
        if spec.motor:
            found.append(motors.running(*spec.motor))
        return found

    def _drive_has_spring(self) -> bool:
        """A drive that cannot run into a limit shares its motor with the spring."""
        spring, drive = self.spec.spring, self.spec.drive
        if not (spring and spring.stiffness and drive) or motors.depends_on_state(drive):
            return False
        return not (drive.stiffness or drive.damping) or drive.max_effort == math.inf

    def _drive_motor(self, dt: float, q: float = 0.0, rate: float = 0.0) -> Motor:
        spec: Any = self.spec
        if not self._drive_has_spring():
            return motors.driving(spec.drive, q, rate, dt)
        position, speed, k, c, effort, least, most, _ = spec.drive
        force = min(max(effort + k * position + c * speed, least), most)
        force += spec.spring.stiffness * spec.target
        return motors.pulling(force, k + spec.spring.stiffness, c + spec.spring.damping)

    def _spring(self, target: float = 0.0) -> Motor:
        assert self.spec.spring is not None
        _, _, stiffness, damping = self.spec.spring
        return motors.pulling(stiffness * target, stiffness, damping)

    def _all_motors(self, dt: float) -> dict[int, list[Motor]]:
        spec = self.spec
        if spec.type == "distance":
            rod = Motor(spec.length, 0.0, STRONGEST, 0.0)
            pinned = free_axes(spec, self.planar) == _TURNS
            return {} if pinned else {SLIDE: [self._spring(spec.length) if spec.spring else rod]}
        found: dict[int, list[Motor]] = {axis: [] for axis in free_axes(spec, self.planar)}
        found[self.axis] = self._main_motors(dt)
        for axis, its in found.items():
            if spec.spring and (
                axis == SLIDE if spec.type == "wheel" else spec.type in ("weld", "spherical")
            ):
                spring = self._spring()
                if self._on_links and axis in _TURNS and not self.turns:
                    spring = spring._replace(stiffness=2 * spring.stiffness)
                its.append(spring)
            if spec.damping and not self.tree:
                its.append(motors.pulling(0.0, 0.0, spec.damping))
            if spec.friction and not self.tree and spec.type != "spherical":
                its.append(motors.running(0.0, spec.friction))
        return found

    def tune(self, world: Any, dt: float) -> None:
        spec = self.spec
        self._frames = [rapier.Rotation3.from_tuple(tuple(frame)) for frame in frames(spec)]
        by_axis = self._all_motors(dt)
        # A multibody's ball has no angles to limit or pull on.
        skip = int(bool(self.tree) and free_axes(spec, self.planar) == _TURNS)
        needed = max([*map(len, by_axis.values()), int(bool(spec.limits))]) + skip
        made = [self._generic(first=i == 0) for i in range(max(needed, 1))]
        for axis, its in by_axis.items():
            for joint, motor in zip(made[skip:], its, strict=False):
                joint.set_motor_model(AXES[axis], rapier.MotorModel.FORCE_BASED)
                motor.set(joint, AXES[axis])
        if spec.limits:
            made[skip].set_limits(AXES[self.axis], *(bounded(end, LARGEST) for end in spec.limits))
        if self.held is not None:
            made[0].set_limits(AXES[self.held], 0.0, 0.0)
        on_links = self._on_links
        is_line = spec.type in ("distance", "rope") and free_axes(spec, self.planar) != _TURNS
        self.needs_turning = on_links and (is_line or spec.swing_limit is not None)
        if is_line and not on_links:
            made[0].coupled_axes = mask(_SLIDES)
        if spec.type == "rope":
            made[0].set_limits(AXES[SLIDE], -LARGEST * on_links, min(spec.length, LARGEST))
        if self.turns and self._closes_trees():
            made.append(self._lever())
        if spec.swing_limit is not None:
            made.append(self._generic(first=False))
            made[-1].coupled_axes = mask(() if on_links else (4, 5))
            made[-1].set_limits(AXES[4], -spec.swing_limit * on_links, spec.swing_limit)
        if self.tree and len(made) == 1 and not (self.first.spec.mass and self.second.spec.mass):
            # The tree hangs from a body of its own, so this is what keeps the two from colliding.
            made.append(self._generic(first=False))
        self._install(world, made)
        self._set_brake(world)
        self._aims: dict[int, object] = {}
        self._turned = []
        self._motors = by_axis.get(self.axis, []) if spec.type != "spherical" else []
        self._exact = 1 if self.tree else 0
        winding = self.turns and (
            any(motor.stiffness for motor in self._motors[self._exact :])
            or (spec.limits and not self.tree)
        )
        stateful = spec.drive and (
            motors.depends_on_state(spec.drive) or (self.turns and not self.tree)
        )
        self.is_aimed = bool(winding or stateful)
        self.is_servo = bool(spec.motor or (spec.drive and any(spec.drive[2:4])))

    def _install(self, world: Any, made: list[Any]) -> None:
        while len(self.natives) > len(made):
            self.natives.pop()
            world.impulse_joints.remove(self.handles.pop())
        for native, joint in zip(self.natives, made, strict=False):
            native.data = joint
        for joint in made[len(self.natives) :]:
            handle = world.impulse_joints.insert(self.first.handle, self.second.handle, joint)
            self.handles.append(handle)
            self.natives.append(world.impulse_joints[handle])
        self._views = [native.data for native in self.natives]

    def _set_brake(self, world: Any) -> None:
        """A motor acts about the axes of its joint's first body, so this joint is back to front."""
        self._drop_brake(world)
        if self.spec.type == "spherical" and self.spec.friction:
            brake = rapier.GenericJoint(mask(()))
            brake.contacts_enabled = self.spec.collide
            for axis in _TURNS:
                brake.set_motor_model(AXES[axis], rapier.MotorModel.FORCE_BASED)
                motors.running(0.0, self.spec.friction).set(brake, AXES[axis])
            self._brake = world.impulse_joints.insert(self.second.handle, self.first.handle, brake)

    def _drop_brake(self, world: Any) -> None:
        if self._brake is not None:
            world.impulse_joints.remove(self._brake)
            self._brake = None

    def drive(self, dt: float) -> None:
        """Take a new drive in place of one that had the same limits and gains."""
        if not self.is_aimed:
            self._drive_motor(dt).set(self._views[0], AXES[self.axis])

    def aim(self, q: float, rate: float, dt: float) -> None:
        spec, axis = self.spec, AXES[self.axis]
        for i, (view, motor) in enumerate(zip(self._views, self._motors, strict=False)):
            if spec.drive and not i:
                motor = self._drive_motor(dt, q, rate)
            elif not (self.turns and motor.stiffness and i >= self._exact):
                continue
            within_a_turn = max(abs(q), abs(motor.position - q)) < _ALMOST_HALF_A_TURN
            if self.turns and i >= self._exact and (self._on_links or not within_a_turn):
                motor = motor.from_here(q, dt)
            # Any setting wakes the joint's bodies.
            if self._aims.get(i) != motor:
                self._aims[i] = motor
                motor.set(view, axis)
        if spec.limits and self.turns and not self.tree:
            ends = spec.limits
            if max(abs(end - q) for end in ends) > _ALMOST_HALF_A_TURN:
                middle = round(q)
                ends = (
                    middle + bounded(ends[0] - middle, 2),
                    middle + bounded(ends[1] - middle, 2),
                )
            if self._aims.get(-1) != ends:
                self._aims[-1] = ends
                self._views[0].set_limits(axis, *ends)

    def turn(self) -> None:
        spec, is_cone = self.spec, self.spec.swing_limit is not None
        frames_for = coupled.about_the_swing if is_cone else coupled.along_the_line
        turned = frames_for(spec, self.first.pose(), self.second.pose())
        # Any setting wakes the joint's bodies.
        if not self._turned or max(map(math.dist, turned, self._turned)) > _SLIGHT_TURN:
            self._turned, view = turned, self._views[-is_cone]
            view.local_frame1 = isometry(spec.first_anchor, turned[0])
            view.local_frame2 = isometry(spec.second_anchor, turned[1])

    def remove(self, world: Any) -> None:
        for handle in self.handles:
            world.impulse_joints.remove(handle)
        self._drop_brake(world)
        self.handles, self.natives = [], []
