"""One world on Box2D 3."""

import cmath
import math
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from physplug.plugin import (
    BodySpec,
    BodyState,
    BodyStates,
    ContactPoints,
    CountedTime,
    Driver,
    Ids,
    JointLoad,
    JointSpec,
    ShapeSpec,
    SpatialIndex,
    UnsupportedFeatureError,
    WorldSpec,
    wrap_angle,
)
from physplug.plugin.emulation.joint_closing import close_joints
from physplug.plugin.emulation.mean_loads import mean_loads
from physplug_box2d3.bodies import Body, Pair, Roster
from physplug_box2d3.contacts import Contacts, Touch
from physplug_box2d3.couplings import Coupling
from physplug_box2d3.engine import FASTEST_PUSH, Engine, contact_spring
from physplug_box2d3.joints import NO_LOAD, Joint, check_joint
from physplug_box2d3.loads.ledger import Ledger
from physplug_box2d3.natives import guarded
from physplug_box2d3.shapes import Parts, Shape, give_extent, may_meet

_SUBSTEPS = 8
"""With Box2D's usual 4, contacts are so soft that a stack of 20 boxes buckles."""
_WIDEST_TURN = math.pi / 4
"""Box2D slows a body that would turn further in one of its steps."""
_MOST_PIECES = 256
_WAKING_DISTANCE = 0.2
_SPARE_SHAPES = 8

_Member = TypeVar("_Member")


class _Departed(NamedTuple):
    """Stands in for a body that is being made again, in case an interrupt leaves it so."""

    transform: object


class Box2D3Driver(Driver, SpatialIndex, ContactPoints[Pair], CountedTime):
    def __init__(self, world: WorldSpec) -> None:
        self._engine = Engine(world.threads)
        self._world, self._spec = self._engine.world, world
        self._bodies: dict[int, Body] = {}
        self._shapes: dict[int, Shape] = {}
        self._joints: dict[int, Joint] = {}
        self._roster, self._parts = Roster(), Parts(world.skin, world.friction_mixing == "product")
        self._ledger = Ledger(self._world, self._roster, self._parts, world.time_step)
        self._contacts = Contacts(self._parts, self._ledger)
        self._couplings: dict[Joint, Coupling] = {}
        self._tended: dict[Joint, None] = {}
        self._breakable: dict[int, None] = {}
        self._damped: dict[Body, None] = {}
        self._slept: dict[Joint, JointLoad] = {}
        """The loads of joints that fell asleep at another length of sub-step."""
        self._substeps, self._substep = _SUBSTEPS, 0.0
        # What waits for the next step:
        self._changed: dict[Body, None] = {}
        self._roused: dict[Body, None] = {}
        self._dozing: dict[Body, None] = {}
        self._forces: dict[Body, tuple[float, float, float]] = {}
        self._maybe_apart: dict[int, None] = {}
        self._drowsy: dict[Body, None] = {}
        self.configure(world)

    # The world

    def configure(self, world: WorldSpec) -> None:
        if world.threads != self._engine.threads:
            self._move_to(Engine(world.threads))
        native = self._world
        if world.gravity != self._spec.gravity:
            native.sleeping_enabled = False  # wakes all
        self._spec = world
        native.gravity = tuple(world.gravity)
        native.restitution_threshold = world.restitution_threshold
        native.sleeping_enabled, native.continuous_enabled = world.sleep, world.continuous
        # Box2D makes one pass in each sub-step, so more passes are more sub-steps.
        passes = world.iterations or 1
        substeps = world.substeps * passes if world.substeps else max(_SUBSTEPS, passes)
        if substeps != self._substeps:
            self._substeps = substeps
            for joint in self._joints.values():
                self._fit(joint)

    def _move_to(self, engine: Engine) -> None:
        states = [(b, b.state(), self._roster.angle(b)) for b in self._bodies.values()]
        self._ledger.hits()
        for joint in self._joints.values():
            self._keep_load(joint)
            joint.forget_parts()
        self._engine = engine
        self._world = self._ledger.world = engine.world
        self._contacts.world, self._substep = engine.world, 0.0
        self._parts.by_key.clear()
        for body, state, angle in states:
            self._build(body, state, angle)
        for joint in self._joints.values():
            self._fit(joint)

    def step(self, dt: float) -> None:
        if self._engine.lost_its_threads():
            self._move_to(Engine(self._spec.threads))
            self.configure(self._spec)
        if self._changed or self._maybe_apart or self._dozing:
            self._settle()
        if self._drowsy:
            self._roster.put_to_sleep([body for body in self._drowsy if body.drowsy])
            self._drowsy = {}
        couplings = [each for each in self._couplings.values() if each.awake]
        ledger = Ledger(self._world, self._roster, self._parts, dt)
        for_spin = self._pieces_for_spin(ledger.fastest_spin(), dt)
        # Python gets in between sub-steps only if each is a step of the engine's.
        pieces = max(for_spin, self._substeps if couplings or self._breakable else 1)
        substeps = math.ceil(self._substeps / pieces)
        piece = dt / pieces
        if piece / substeps != self._substep:
            self._keep_sleeping_loads()
            self._substep = piece / substeps
            self._world.set_contact_tuning(*contact_spring(self._substep), FASTEST_PUSH)
            for body in self._damped:
                body.damp(self._substep)
        world, contacts = self._world, self._contacts
        self._ledger, ledger.pieces, ledger.substeps = ledger, pieces, substeps
        contacts.begin_step(ledger)
        for body, (x, y, torque) in self._forces.items():
            ledger.give(body, complex(x, y) * dt, torque * dt)
        metered = [*self._breakable, *(joint.index for joint in self._couplings)]
        # Only a step in which a body may not sleep restarts its half second.
        for body in self._roused:
            body.native.enabled_sleep = False
        loads = []
        for _ in range(pieces):
            for body, (x, y, torque) in self._forces.items():
                body.native.apply_force_to_center((x, y), False)
                body.native.apply_torque(torque, False)
            for joint in self._tended:
                joint.tend(world, self._substeps)
            for coupling in couplings:
                coupling.warm_start(piece)
            ledger.begin_piece()
            self.advanced += piece
            world.step(piece, substeps)
            if for_spin > 1:
                self._roster.make_up_turns(self._substep, substeps)
            if self._joints:
                self._roster.count_turns()
            couplings = [each for each in couplings if each.awake]
            for coupling in couplings:
                coupling.solve(piece, dt)
                for impulse in coupling.impulses(piece):
                    ledger.give(*impulse)
            if contacts.watched:
                contacts.follow()
            if self._slept:
                self._slept = {joint: its for joint, its in self._slept.items() if joint.sleeps()}
            if metered:
                loads.append({i: self._load(self._joints[i]) for i in metered})
        ledger.end()
        for coupling in couplings:
            coupling.close()
        for body in self._roused:
            body.native.enabled_sleep = body.spec.can_sleep
        self._roused, self._forces = {}, {}
        if loads:
            ledger.means = {self._joints[i]: load for i, load in mean_loads(loads).items()}

    def _pieces_for_spin(self, spin: float, dt: float) -> int:
        """The binding cannot lift the cap on spin, so a step with a fast body is split."""
        needed = 1.1 * spin * dt / _WIDEST_TURN
        if not needed > 1:
            return 1
        if _MOST_PIECES < needed < math.inf:
            raise UnsupportedFeatureError(
                f"box2d3 cannot simulate a spin of {spin:.0f} rad/s, but only up to "
                f"{spin * _MOST_PIECES / needed:.0f}. A shorter time step raises that."
            )
        # A power of two mostly keeps the length of a sub-step, which warm starting relies on.
        return 1 << math.ceil(math.log2(min(needed, _MOST_PIECES)))

    def _settle(self) -> None:
        if self._maybe_apart:
            self._close_joints()
        for body in self._changed:
            if body.moves:
                if not body.shapes and not body.retired:
                    give_extent(body)
                body.measure()
                if body in self._damped and self._substep:
                    body.damp(self._substep)
            if body.pushable and self._is_concentric(body):
                body.shift(cmath.rect(1e-4 + 1e-6 * abs(body.frame()[0]), body.index), 0.0)
        for body in self._dozing:
            if body.sleeping() and any(True for s in body.shapes for _ in self._around(s)):
                body.wake()
        self._changed, self._dozing = {}, {}

    def _is_concentric(self, body: Body) -> bool:
        """Box2D finds no direction in which to part two circles on the same spot."""
        for part in (part for shape in body.shapes for part in shape.parts):
            if len(part.outline.corners) == 1:
                [center] = part.placed().corners
                for other in self._parts.within(self._world, center, center):
                    if may_meet(part.shape, other.shape) and other.placed().corners == (center,):
                        return not (part.shape.spec.sensor or other.shape.spec.sensor)
        return False

    def _close_joints(self) -> None:
        """Box2D would close a wide gap so fast that the cap on spin turns it into a kick."""
        bodies, joints, roster = self._bodies, self._joints, self._roster
        suspects, self._maybe_apart = [i for i in self._maybe_apart if joints[i].acts], {}
        try:
            poses = close_joints(
                suspects,
                lambda index: (joints[index].spec, joints[index].angle()),
                lambda index: (
                    bodies[index].spec,
                    (self.pose(index)[0], roster.angle(bodies[index])),
                ),
                lambda index: [joint.index for joint in bodies[index].joints if joint.acts],
            )
        except (ArithmeticError, ValueError):
            return  # Poses that are not finite, which the runtime reports.
        for index, (position, angle) in poses.items():
            self._move(bodies[index], position, angle)

    def native(self, kind: str, index: int) -> object:
        if kind == "joint":
            native = next(iter(self._joints[index].natives), None)
        else:
            native = self._world if kind == "world" else self._bodies[index].native
        return None if native is None else guarded(native, self._engine)

    # Bodies

    def add_body(self, body: int, spec: BodySpec, state: BodyState) -> None:
        record = self._bodies[body] = Body(body, spec)
        self._build(record, state._replace(sleeping=state.sleeping and self._spec.sleep), None)
        if state.sleeping:
            self._dozing[record] = None

    def _build(self, body: Body, state: BodyState, angle: float | None) -> None:
        body.build(self._world, state)
        self._roster.enter(body, body.pose()[1] if angle is None else angle)
        for shape in body.shapes:
            self._parts.build(shape)
            self._contacts.renew(shape)
        self._note_change(body)

    def _rebuild(self, body: Body, spec: BodySpec) -> None:
        state, angle = body.state()._replace(sleeping=False), self._roster.angle(body)
        self._ledger.hits()
        self._wake_around(body.shapes)
        for joint in body.joints:
            self._keep_load(joint)
            joint.dismantle()
        for shape in body.shapes:
            self._parts.forget(shape)
        old, body.native = body.native, _Departed(body.native.transform)
        old.destroy()
        body.spec = spec
        if not body.pushable:
            self._forces.pop(body, None)
            self._roused.pop(body, None)
        self._build(body, state, angle)
        for joint in body.joints:
            self._fit(joint)
            self._maybe_apart[joint.index] = None

    def _note_change(self, body: Body) -> None:
        self._changed[body] = None
        damped = bool(body.spec.linear_damping or body.spec.angular_damping)
        _include(self._damped, body, damped and body.pushable)

    def update_body(self, body: int, spec: BodySpec) -> None:
        record = self._bodies[body]
        self._ledger.specs.setdefault(record, record.spec)
        if (spec.kind, spec.enabled) != (record.spec.kind, record.spec.enabled):
            self._rebuild(record, spec)
            return
        record.spec = spec
        record.tune()
        self._note_change(record)
        for joint in record.joints:
            if joint.spec.damping:
                self._fit(joint)
        if record not in self._dozing:
            self._rouse(record)

    def remove_body(self, body: int) -> None:
        record = self._bodies.pop(body)
        record.native.destroy()
        self._roster.leave(record)
        for waiting in (self._changed, self._roused, self._dozing, self._drowsy, self._damped):
            waiting.pop(record, None)
        self._forces.pop(record, None)

    def pose(self, body: int) -> tuple[Pair, float]:
        return self._bodies[body].pose()

    def set_pose(self, body: int, position: Pair, rotation: float) -> None:
        record = self._bodies[body]
        angle = self._roster.angle(record)
        self._move(
            record,
            position,
            angle + wrap_angle(rotation - angle) if math.isfinite(angle) else rotation,
        )
        self._maybe_apart.update({joint.index: None for joint in record.joints})

    def _move(self, body: Body, position: Pair, angle: float) -> None:
        body.place(position, angle)
        self._roster.set_angle(body, angle)
        self._rouse(body)
        for shape in body.shapes:
            shape.placed_at = self._contacts.steps
        for joint in body.joints:
            if joint.spec.limits:
                self._fit(joint)

    def velocity(self, body: int) -> tuple[Pair, float]:
        return self._bodies[body].velocity()

    def set_velocity(self, body: int, velocity: Pair, angular_velocity: float) -> None:
        self._bodies[body].set_velocity(velocity, angular_velocity)

    def read_bodies(self, bodies: Ids) -> BodyStates:
        if 20 * len(bodies) < len(self._bodies):
            return super().read_bodies(bodies)
        return self._roster.read(self._bodies, bodies)

    def top_speeds(self) -> Pair:
        return self._roster.fastest_speed(), self._roster.fastest_spin()

    def is_sleeping(self, body: int) -> bool:
        return self._bodies[body].sleeping()

    def set_sleeping(self, body: int, sleeping: bool) -> None:
        record = self._bodies[body]
        if not sleeping:
            self._rouse(record)
        elif record.pushable and record.spec.can_sleep and self._spec.sleep:
            self._roused.pop(record, None)
            self._forces.pop(record, None)
            record.set_velocity((0.0, 0.0), 0.0)
            record.drowsy, self._drowsy[record] = True, None

    def _rouse(self, body: Body) -> None:
        body.wake()
        if body.pushable:
            self._roused[body] = None

    def apply_force(self, body: int, force: Pair, torque: float, wake: bool = True) -> None:
        record = self._bodies[body]
        if wake:
            self._rouse(record)
        if record.pushable and not record.sleeping():
            x, y, twist = self._forces.get(record, (0.0, 0.0, 0.0))
            self._forces[record] = x + force[0], y + force[1], twist + torque

    def apply_impulse(
        self, body: int, impulse: Pair, angular_impulse: float, wake: bool = True
    ) -> None:
        record = self._bodies[body]
        if wake:
            self._rouse(record)
        if record.drowsy:
            return
        if record.spec.enabled:
            record.native.apply_linear_impulse_to_center(tuple(impulse), False)
            record.native.apply_angular_impulse(angular_impulse, False)
        else:
            ((x, y), spin), spec = record.held, record.spec
            spin += angular_impulse / spec.inertia if spec.inertia else 0.0
            record.held = (x + impulse[0] / spec.mass, y + impulse[1] / spec.mass), spin

    # Shapes

    def add_shape(self, shape: int, body: int, spec: ShapeSpec) -> None:
        record = self._shapes[shape] = Shape(shape, self._bodies[body], spec)
        self._attach(record)

    def _attach(self, shape: Shape) -> None:
        body = shape.body
        if body.retired > _SPARE_SHAPES and body.retired > sum(len(s.parts) for s in body.shapes):
            self._rebuild(body, body.spec)
        self._parts.build(shape)
        body.shapes[shape] = None
        self._contacts.renew(shape)
        _include(self._contacts.sensors, shape, shape.spec.sensor)
        self._changed[body] = None
        if body not in self._dozing:
            self._disturb(shape)

    def _detach(self, shape: Shape) -> None:
        self._ledger.hits()
        self._parts.retire(shape)
        del shape.body.shapes[shape]
        self._contacts.renew(shape)
        self._contacts.sensors.pop(shape, None)
        self._changed[shape.body] = None

    def update_shape(self, shape: int, spec: ShapeSpec) -> None:
        record = self._shapes[shape]
        if (spec.pieces, spec.sensor) != (record.spec.pieces, record.spec.sensor):
            self._detach(record)
            record.spec = spec
            self._attach(record)
        else:
            record.spec = spec
            self._parts.tune(record)
            self._contacts.unsure = True
            self._disturb(record)

    def remove_shape(self, shape: int) -> None:
        record = self._shapes.pop(shape)
        self._contacts.watch(record, False)
        self._detach(record)

    def _disturb(self, shape: Shape) -> None:
        if shape.body.moves:
            shape.body.wake()
        elif self._contacts.steps:
            self._wake_around([shape])

    def _wake_around(self, shapes: Iterable[Shape]) -> None:
        for shape in shapes:
            for other in self._around(shape):
                other.body.wake()

    def _around(self, shape: Shape) -> Iterable[Shape]:
        for part in shape.parts:
            for other in self._parts.near(self._world, part.placed(), _WAKING_DISTANCE / 2):
                if may_meet(shape, other.shape):
                    yield other.shape

    def shapes_near_box(self, lower: Pair, upper: Pair) -> Iterable[int]:
        parts = self._parts.within(self._world, complex(*lower), complex(*upper))
        return [part.shape.index for part in parts]

    # Joints

    def add_joint(self, joint: int, spec: JointSpec) -> None:
        check_joint(spec)
        ends = self._bodies[spec.first], self._bodies[spec.second]
        for body in ends:  # turns are counted only while there are joints
            self._roster.set_angle(body, self._roster.angle(body))
        record = self._joints[joint] = Joint(joint, spec, *ends, self._roster)
        self._maybe_apart[joint] = None
        _include(self._breakable, joint, spec.breakable)
        self._ledger.joints[record] = None
        self._fit(record)
        for body in ends:
            body.joints[record] = self._changed[body] = None
            if body not in self._dozing:
                body.wake()
        self._contacts.unsure = True

    def _fit(self, joint: Joint) -> None:
        self._keep_load(joint)
        joint.fit(self._world, self._substeps)
        _include(self._tended, joint, joint.needs_tending)
        if not joint.coupled:
            self._couplings.pop(joint, None)
        elif joint not in self._couplings:
            geared = [self._joints[index] for index in joint.spec.geared or ()]
            self._couplings[joint] = Coupling(joint, geared)

    def update_joint(self, joint: int, spec: JointSpec) -> None:
        check_joint(spec)
        record = self._joints[joint]
        self._keep_load(record)
        _include(self._breakable, joint, spec.breakable)
        if spec.limits != record.spec.limits:
            self._maybe_apart[joint] = None
        new_motor, record.spec = spec.motor != record.spec.motor, spec
        self._fit(record)
        for body in (record.first, record.second):
            self._rouse(body)
            if new_motor:
                body.set_sleep_threshold()

    def remove_joint(self, joint: int) -> None:
        record = self._joints.pop(joint)
        self._keep_load(record)
        record.dismantle()
        for joints in (self._couplings, self._tended, self._slept):
            joints.pop(record, None)
        self._maybe_apart.pop(joint, None)
        self._breakable.pop(joint, None)
        for body in (record.first, record.second):
            del body.joints[record]
            self._changed[body] = None
        if record.first.shapes and not record.spec.collide:
            for shape in record.second.shapes:
                self._parts.seek_contacts(shape)
        self._contacts.unsure = True

    def joint_angle(self, joint: int) -> float:
        return self._joints[joint].angle()

    def _keep_load(self, joint: Joint) -> None:
        """Until the next step, as a part that is made again starts from nothing."""
        if joint not in self._ledger.joints:
            self._ledger.joints[joint] = joint.as_it_stands()

    def _keep_sleeping_loads(self) -> None:
        """Box2D divides a joint's last impulse by the present sub-step."""
        for index, joint in self._joints.items():
            if joint not in self._slept and joint.sleeps():
                self._slept[joint] = self.joint_load(index)

    def _load(self, joint: Joint) -> JointLoad:
        if not joint.acts:
            return NO_LOAD
        return self._slept.get(joint) or self._couplings.get(joint, joint).load()

    def joint_load(self, joint: int) -> JointLoad:
        record, ledger, audit = self._joints[joint], self._ledger, self._contacts.audit
        if known := ledger.means.get(record) or self._slept.get(record):
            return known
        then = ledger.joints[record] if record in ledger.joints else record.as_it_stands()
        if then is None:
            return NO_LOAD
        asleep = audit.slept(record.first) and audit.slept(record.second)
        return (None if asleep else audit.load(record)) or then[1]

    # Contacts

    def watch_shape(self, shape: int, watched: bool) -> None:
        self._contacts.watch(self._shapes[shape], watched)

    def watched_touches(self) -> Iterable[Touch]:
        return self._contacts.of_watched()

    def contact_points(self, first: int, second: int) -> list[tuple[Pair, Pair, float, float]]:
        return self._contacts.points(self._shapes[first], self._shapes[second])

    def touches(self, body: int | None) -> Iterable[Touch]:
        return self._contacts.of_bodies(
            self._bodies.values() if body is None else [self._bodies[body]]
        )


def _include(members: dict[_Member, None], member: _Member, included: bool) -> None:
    if included:
        members[member] = None
    else:
        members.pop(member, None)
