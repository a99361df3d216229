"""Each joint as MuJoCo's degrees of freedom, tendons and equalities.

A joint of the tree gives its child degrees of freedom. One that closes a loop gives them to a
double of its child, which is welded to it. Tendons that span one degree of freedom carry efforts.
"""

import math
from typing import Any, NamedTuple

from physplug.plugin import GROUND, JointSpec, Quaternion, Vec3
from physplug.plugin.emulation.joint_coordinates import X, Y, Z, frames, relative_pose
from physplug_mujoco.bodies import Bodies, principal
from physplug_mujoco.contents import Contents, Joint
from physplug_mujoco.engine import mj, wxyz

_HINGE, _SLIDE, _BALL = mj.mjtJoint.mjJNT_HINGE, mj.mjtJoint.mjJNT_SLIDE, mj.mjtJoint.mjJNT_BALL
_EQUALITY, _OBJECT = mj.mjtEq, mj.mjtObj
_TREE_TYPES = ("prismatic", "wheel", "universal", "revolute", "weld", "spherical")
_NO_LENGTH = 1e-6


class Freedom(NamedTuple):
    kind: Any
    axis: Vec3
    weight: float = 1.0
    """Its share of the joint's spring, damping and armature."""


# MuJoCo's ball has no twist. Ry(a) Rz(b) Ry(a) is any swing, so Rx after it is exactly the twist.
_SWING_AND_TWIST = tuple(Freedom(_HINGE, *each) for each in ((Y, 2), (Z, 1), (Y, 2), (X, 1)))


def freedoms(spec: JointSpec[Any], planar: bool) -> tuple[Freedom, ...]:
    match spec.type:
        case "revolute":
            return (Freedom(_HINGE, X),)
        case "prismatic":
            return (Freedom(_SLIDE, X),)
        case "universal":
            return Freedom(_HINGE, X), Freedom(_HINGE, Y)
        case "wheel":
            return (Freedom(_SLIDE, X), Freedom(_HINGE, Y, 0.0))[0 if spec.spring else 1 :]
        case "spherical":
            return _SWING_AND_TWIST if spec.limits or spec.motor else (Freedom(_BALL, X),)
        case "weld" if spec.spring:
            return (Freedom(_HINGE if planar else _BALL, X),)
    return ()


def efforts_of(spec: JointSpec[Any]) -> frozenset[str]:
    has = {
        "spring": spec.spring or spec.damping,
        "motor": spec.motor,
        "drive": spec.drive,
        "cap": spec.drive and spec.drive.max_speed < math.inf,
        "stop": spec.limits or spec.second_limits or spec.friction,
        "cone": spec.swing_limit is not None,
    }
    return frozenset(kind for kind, given in has.items() if given)


def structure(spec: JointSpec[Any], planar: bool) -> object:
    """What cannot change without a new model, beside its kinds of effort."""
    rod = spec.type == "distance" and (spec.spring is None, spec.length < _NO_LENGTH)
    return freedoms(spec, planar), spec.armature, rod, spec.ground_anchors, spec.hints


def rank(joint: Joint) -> float | None:
    """Loops are cut where a plain equality will do."""
    if joint.spec.type not in _TREE_TYPES or joint.hints.closes:
        return None
    return _TREE_TYPES.index(joint.spec.type) + (not joint.efforts) * len(_TREE_TYPES)


class Link:
    """A joint in one model. Its parts are MuJoCo's specs, which have ids once that is compiled."""

    def __init__(self, joint: Joint, bodies: Bodies) -> None:
        self.joint, self._bodies = joint, bodies
        self.freedoms: tuple[Freedom, ...] = ()
        self.dofs: list[Any] = []
        self.main = -1 if joint.spec.type in ("wheel", "spherical") else 0
        """Which of them has the angle, the limits, the motor and the drive."""
        self.sign = 1
        """-1 if the child is the joint's first body."""
        self.child: Any = None
        self.equality: Any = None
        self.gimbal: Any = None
        self.rope: Any = None
        self.cone: Any = None
        self.springs: list[Any] = []
        self.efforts: dict[str, Any] = {}
        """The tendons, or in the stock profile the actuators, of its motor and drive."""
        self.bearers: list[tuple[Any, int]] = []
        """Its load is the sum of what these bodies get from their parents, with these signs."""
        self.anchor: Any = None
        self.geared: list[tuple[Link, float]] = []

    def add_branch(self, parent: int, child: int) -> None:
        self._hang(parent, child, f"body {child}")
        self._bodies.made[child] = self.child
        if self.joint.hints.massless and self.sign > 0:
            self._bodies.massless.add(child)
        self._finish()

    def add_closure(self, links: dict[int, "Link"]) -> None:
        spec, bodies, planar = self.joint.spec, self._bodies, self._bodies.contents.planar
        pin = spec.type == ("revolute" if planar else "spherical")
        if spec.type == "gear":
            self._gear(links)
        elif spec.type == "distance" and not spec.spring and spec.length < _NO_LENGTH:
            self._hold(_EQUALITY.mjEQ_CONNECT)
        elif spec.type in ("distance", "rope", "pulley"):
            self._span()
        elif spec.type == "weld" and not spec.spring:
            self._hold(_EQUALITY.mjEQ_WELD)
        elif pin and not (self.joint.efforts or spec.armature or self._is_geared()):
            self._hold(_EQUALITY.mjEQ_CONNECT)
        else:
            step = 1 if bodies.contents.bodies[spec.second].kind == "dynamic" else -1
            parent, child = (spec.first, spec.second)[::step]
            self._hang(parent, child, f"double {len(bodies.doubles)}")
            bodies.doubles.append((child, self.child))
            center = bodies.contents.bodies[child].center
            sites = [bodies.add_site(on, child, center) for on in (self.child, bodies.made[child])]
            self.equality = self._equate(_EQUALITY.mjEQ_WELD, _OBJECT.mjOBJ_SITE, *sites)
        self._finish()

    def _is_geared(self) -> bool:
        joints = self._bodies.contents.joints
        gears = self._bodies.contents.joints_on[self.joint.spec.second].values()
        return any(joints[i] is self.joint for gear in gears for i in gear.spec.geared or ())

    def _finish(self) -> None:
        spec, bodies = self.joint.spec, self._bodies
        self.anchor = bodies.add_site(bodies.made[spec.second], spec.second, spec.second_anchor)
        if "cone" in self.joint.efforts:
            # The chord between the tips of the two x axes is 2 sin(swing / 2).
            stub = bodies.add_stub(spec.second)
            ends = zip(self._ends(), (bodies.made[spec.first], stub), strict=True)
            tips = [bodies.add_site(on, b, X.rotated(turn) + at) for (b, at, turn), on in ends]
            self.cone = self._tendon()
            for tip in tips:
                self.cone.wrap_site(tip.name)
            self.bearers.append((stub, -1))

    def _ends(self) -> list[tuple[int, Any, Quaternion]]:
        spec = self.joint.spec
        anchors = spec.first_anchor, spec.second_anchor
        return list(zip((spec.first, spec.second), anchors, frames(spec), strict=True))

    def placement(self) -> tuple[Vec3, Quaternion]:
        """The child in its parent's frame, where the joint's coordinate is MuJoCo's `ref`."""
        (parent, start, first), (child, end, second) = self._ends()[:: self.sign]
        shift = self.sign * self._reference()
        if self.joint.spec.type == "prismatic":
            start = X.rotated(first) * shift + start
        else:
            first = first * Quaternion.from_axis_angle(X, shift)
        turn, origin = first * second.inverse(), self._bodies.origin
        return Vec3(*start) - origin(parent) - (Vec3(*end) - origin(child)).rotated(turn), turn

    def _reference(self) -> float:
        scalar = self.joint.spec.type in ("revolute", "prismatic")
        return float(self.joint.hints.dof.get("ref", 0.0)) if scalar else 0.0

    def _hang(self, parent: int, child: int, name: str) -> None:
        spec, bodies = self.joint.spec, self._bodies
        self.sign = 1 if child == spec.second else -1
        place, turn = self.placement()
        self.child = bodies.made[parent].add_body(name=name, pos=place, quat=wxyz(turn))
        self.bearers.append((self.child, self.sign))
        _, anchor, frame = self._ends()[:: self.sign][1]
        self.freedoms = freedoms(spec, bodies.contents.planar)
        for i, (kind, axis, weight) in enumerate(self.freedoms[:: self.sign]):
            dof = self.child.add_joint(
                name=f"{name} joint {i}",
                type=kind,
                pos=Vec3(*anchor) - bodies.origin(child),
                axis=axis.rotated(frame) * self.sign,
                armature=spec.armature * weight,
                **self.joint.hints.dof | {"ref": self._reference()},
            )
            self.dofs.append(dof)
        self.dofs = self.dofs[:: self.sign]
        if self.freedoms is _SWING_AND_TWIST:
            before, _, after, _ = self.dofs
            self.gimbal = self._equate(_EQUALITY.mjEQ_JOINT, _OBJECT.mjOBJ_JOINT, before, after)
            self.gimbal.data[:2] = 0, 1
            # Four hinges for three turns leave one motion without mass.
            slight = 1e-3 * (principal(bodies.contents.bodies[child])[0].min() or 1.0)
            before.armature = after.armature = before.armature + slight
        self._add_efforts()

    def _add_efforts(self) -> None:
        stock, wanted = self._bodies.contents.stock, self.joint.efforts
        if not self.dofs or self.freedoms[0].kind == _BALL:
            return
        main = self.dofs[self.main]
        if stock:
            for kind in sorted(wanted & {"motor", "drive"}):
                self.efforts[kind] = self._bodies.model.add_actuator(
                    target=main.name,
                    trntype=mj.mjtTrn.mjTRN_JOINT,
                    biastype=mj.mjtBias.mjBIAS_AFFINE,
                )
            return
        self.efforts = {k: self._along(main) for k in sorted(wanted & {"motor", "drive", "cap"})}
        self.springs = [self._along(dof) for dof in self.dofs if "spring" in wanted]

    def _tendon(self) -> Any:
        return self._bodies.model.add_tendon(name=self._bodies.new_name())

    def _along(self, dof: Any) -> Any:
        tendon = self._tendon()
        tendon.wrap_joint(dof.name, 1.0)
        return tendon

    def _equate(self, kind: Any, of: Any, *parts: Any) -> Any:
        names = {f"name{i}": part.name for i, part in enumerate(parts, 1)}
        hints = self.joint.hints.equality
        equality = self._bodies.model.add_equality(type=kind, objtype=of, **names, **hints)
        equality.data[:] = 0
        equality.data[10] = 1  # what a weld's angles count for
        return equality

    def _sites(self) -> list[Any]:
        """At the two anchors. The second is on a stub, which tells the load."""
        bodies, (first, second) = self._bodies, self._ends()
        stub = bodies.add_stub(second[0])
        self.bearers.append((stub, -1))
        return [bodies.add_site(bodies.made[first[0]], *first), bodies.add_site(stub, *second)]

    def _hold(self, kind: Any) -> None:
        self.equality = self._equate(kind, _OBJECT.mjOBJ_SITE, *self._sites())

    def _span(self) -> None:
        spec, bodies = self.joint.spec, self._bodies
        first, second = self._sites()
        self.rope = self._tendon()
        self.rope.wrap_site(first.name)
        if spec.ground_anchors:
            over = [bodies.add_site(bodies.made[GROUND], GROUND, at) for at in spec.ground_anchors]
            self.rope.wrap_site(over[0].name)
            self.rope.wrap_pulley(1 / spec.ratio)
            self.rope.wrap_site(over[1].name)
        self.rope.wrap_site(second.name)
        if spec.type != "rope" and not spec.spring:
            self.equality = self._equate(_EQUALITY.mjEQ_TENDON, _OBJECT.mjOBJ_TENDON, self.rope)

    def _gear(self, links: dict[int, "Link"]) -> None:
        """MuJoCo keeps q₁ - ref₁ = a + b (q₂ - ref₂). A joint that is idle counts as a constant."""
        spec, contents = self.joint.spec, self._bodies.contents
        assert spec.geared is not None
        rest = self.joint.total
        for joint, factor in zip(spec.geared, (1.0, spec.ratio), strict=True):
            if joint in links:
                self.geared.append((links[joint], factor))
                rest -= factor * links[joint]._reference()
            else:
                rest -= factor * contents.coordinate(contents.joints[joint])
        if self.geared:
            dofs = [link.dofs[0] for link, _ in self.geared]
            self.equality = self._equate(_EQUALITY.mjEQ_JOINT, _OBJECT.mjOBJ_JOINT, *dofs)
            self.equality.data[:2] = rest / self.geared[0][1], -spec.ratio * (len(dofs) - 1)

    def coordinates(self, contents: Contents) -> list[float]:
        """MuJoCo's `qpos` for the bodies' poses. What the joint does not allow is left out."""
        spec, angle = self.joint.spec, self.joint.angle
        if spec.type in ("revolute", "weld") and self.freedoms[0].kind == _HINGE:
            return [angle]
        gap, turn = relative_pose(spec, contents.pose(spec.first), contents.pose(spec.second))
        if self.freedoms[0].kind == _BALL:
            frame = self._ends()[:: self.sign][1][2]
            return [*wxyz(frame * (turn if self.sign > 0 else turn.inverse()) * frame.inverse())]
        back = Quaternion.from_axis_angle(X, -angle)
        if spec.type == "universal":
            rest = back * turn
            values = [angle, math.remainder(2 * math.atan2(rest.y, rest.w), math.tau)]
        elif spec.type == "spherical":
            _, y, z, w = turn * back
            y, z, w = (part * math.copysign(1, w) for part in (y, z, w))
            half = math.atan2(y, w)
            values = [half, 2 * math.atan2(z, math.hypot(y, w)), half, angle]
        else:
            values = [gap.x if kind == _SLIDE else angle for kind, _, _ in self.freedoms]
        return values[:: self.sign]


def set_limits(model: Any, link: Link) -> None:
    """Put into a compiled model what both profiles take alike."""
    spec = link.joint.spec
    if spec.type == "wheel" and link.child is not None:
        place, turn = link.placement()
        model.body_pos[link.child.id], model.body_quat[link.child.id] = place, wxyz(turn)
    for dof, freedom in zip(link.dofs, link.freedoms, strict=True):
        start = model.jnt_dofadr[dof.id]
        model.dof_frictionloss[start : start + (3 if freedom.kind == _BALL else 1)] = spec.friction
        limits = spec.limits if dof is link.dofs[link.main] else spec.second_limits
        model.jnt_limited[dof.id], model.jnt_range[dof.id] = bool(limits), limits or 0
    if link.cone is not None:
        swing = math.pi if spec.swing_limit is None else spec.swing_limit
        model.tendon_limited[link.cone.id] = swing < math.pi
        model.tendon_range[link.cone.id] = -1, 2 * math.sin(swing / 2)
    if spec.type == "rope":
        model.tendon_limited[link.rope.id], model.tendon_range[link.rope.id] = 1, (-1, spec.length)
    elif link.rope is not None and link.equality is not None:
        model.eq_data[link.equality.id, 0] = spec.length - model.tendon_length0[link.rope.id]


def set_spring(model: Any, link: Link, implicit: float = 0.0) -> None:
    """As MuJoCo's own springs. `implicit` seconds of their stiffness are added to the damping."""
    spec = link.joint.spec
    stiffness, damping = spec.spring[2:] if spec.spring else (0.0, 0.0)
    damping += spec.damping + implicit * stiffness
    for dof, (kind, _, weight) in zip(link.dofs, link.freedoms, strict=True):
        start = model.jnt_dofadr[dof.id]
        model.jnt_stiffness[dof.id] = weight * stiffness
        model.dof_damping[start : start + (3 if kind == _BALL else 1)] = weight * damping
        if kind != _BALL:
            model.qpos_spring[model.jnt_qposadr[dof.id]] = spec.target
    if link.rope is not None:
        rope = link.rope.id
        model.tendon_stiffness[rope], model.tendon_damping[rope] = stiffness, damping
        model.tendon_lengthspring[rope] = spec.length


def is_ball(link: Link) -> bool:
    return bool(link.freedoms) and link.freedoms[0].kind == _BALL
