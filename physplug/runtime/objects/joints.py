"""Live joints."""

from __future__ import annotations

from math import inf, pi
from typing import Any

from msgspec.structs import replace

from physplug.api.documentation import documented
from physplug.api.events import JointBreak
from physplug.api.handle import NameOptions
from physplug.api.joint import Joint
from physplug.driver.specs import GROUND, JointLoad, MotorSpec
from physplug.geometry.joint_frames import angle_between
from physplug.geometry.space import Space
from physplug.model.errors import InvalidValueError
from physplug.model.joints import AnyJoint, Distance, Drive, Gear, JointDef, JointType, Motor, Rope
from physplug.model.vectors import wrap_angle
from physplug.runtime.handles import ENDED, LiveNamed, known_options, own
from physplug.runtime.objects.actors import LiveActor
from physplug.runtime.objects.joint_readings import Readings
from physplug.runtime.state import joint_specs
from physplug.runtime.state.joint_specs import End
from physplug.runtime.state.journal import whole
from physplug.runtime.state.records import JointRecord, label
from physplug.runtime.state.registry import Registry

_FIXED = frozenset(
    {
        *("anchor", "anchors", "local_anchors", "ground_anchors", "axis", "local_axis"),
        *("second_axis", "local_second_axis", "reference_angle", "reference_rotation"),
        *("ratio", "collide"),
    }
)


def _setting(name: str) -> Any:
    return property(lambda self: self._field(name), lambda self, to: self.configure(**{name: to}))


@documented
class LiveJoint(LiveNamed[JointRecord], Joint[Any, Any, Any]):
    __slots__ = ("_first", "_gears", "_readings", "_second", "_settled")

    _NOUN = "joint"

    motor = _setting("motor")
    spring = _setting("spring")
    target = _setting("target")
    drive = _setting("drive")
    armature = _setting("armature")
    damping = _setting("damping")
    friction = _setting("friction")
    length = _setting("length")
    point: Any = _setting("point")

    @property
    def _record(self) -> JointRecord:
        if self._registry.commands:
            _settle(self._registry)
        return self._settled

    @_record.setter
    def _record(self, record: JointRecord) -> None:
        if self._registry.commands:
            _settle(self._registry)
        self._settled = record

    def _adopt(self, record: JointRecord) -> None:
        super()._adopt(record)
        self._readings = Readings(self._sim, self._registry.actors)
        self._gears: list[LiveJoint] = []
        self._first: LiveActor | None = None
        self._second: LiveActor | None = None

    def _link(self) -> None:
        registry, entry, spec = self._registry, self._record.definition, self._record.spec
        # A mouse joint is the world's, but goes with the first actor that a file names for it.
        first = (entry.first or GROUND) if spec.type == "mouse" else spec.first
        self._first, self._second = registry.actors.get(first), registry.actors.get(spec.second)
        for actor in filter(None, (self._first, self._second)):
            actor._joints[self] = None
        for geared in spec.geared or ():
            registry.joints[geared]._gears.append(self)
        self._note_breakable()

    def _note_breakable(self) -> None:
        joint = self._record.definition.joint
        if joint.break_force or joint.break_torque:
            self._registry.breakable[self._id] = self
        else:
            self._registry.breakable.pop(self._id, None)

    @property
    def type(self) -> str:
        return self._record.spec.type

    @property
    def description(self) -> AnyJoint:
        return self._live().definition.joint

    @property
    def first(self) -> LiveActor | None:
        self._live()
        return self._first

    @property
    def second(self) -> LiveActor | None:
        self._live()
        return self._second

    def _field(self, name: str) -> Any:
        try:
            return getattr(self.description, name)
        except AttributeError:
            raise _NoSuchSetting(f"A {self.type} joint has no {name}.") from None

    @property
    def limits(self) -> tuple[float, float] | None:
        return self._field("limits") if self._field("limits_enabled") else None

    @limits.setter
    def limits(self, limits: tuple[float, float] | None) -> None:
        self.configure(limits=limits, limits_enabled=True)

    @property
    def motor_speed(self) -> float:
        return float((self.motor or _IDLE).speed)

    @motor_speed.setter
    def motor_speed(self, speed: float) -> None:
        self.motor = Motor(speed, (self.motor or Motor()).max_effort)

    @property
    def max_motor_effort(self) -> float:
        return float((self.motor or _IDLE).max_effort)

    @max_motor_effort.setter
    def max_motor_effort(self, max_effort: float) -> None:
        self.motor = Motor(self.motor_speed, max_effort)

    def configure(self, **changes: Any) -> None:
        sim, record = self._editing(), self._record
        motor = changes.get("motor")
        if len(changes) == 1 and type(motor) is Motor and motor.enabled and record.spec.motor:
            if motor != record.definition.joint.motor:  # type: ignore[union-attr]
                self._drive(motor)
            return
        for name in changes.keys() & _FIXED:
            raise InvalidValueError(f"A joint's {name} cannot change; create a new joint.")
        joint = record.definition.joint.replace(**changes)
        sim.requirements.retuned_joint(joint, self.name)
        ends = self._ends()
        joint = joint_specs.localized(sim.space, joint, *ends)
        mass = record.effective_mass
        if "spring" in changes:
            mass = joint_specs.effective_mass(sim.space, joint, *ends)
        sim.journal.change(self._update, record.definition.replace(joint=joint), mass)

    def _drive(self, motor: Motor) -> None:
        """Controllers set motors at every step, so this skips the checks of all other fields."""
        record = self._record
        spec = replace(record.spec, motor=MotorSpec(motor.speed, motor.max_effort))
        entry = record.definition._with("joint", record.definition.joint._with("motor", motor))
        driven = JointRecord(record.serial, record.id, entry, spec, record.effective_mass)
        self._sim.attempt(self._take_motor, (driven,), "update_joint", (self._id, record.spec))

    def _take_motor(self, record: JointRecord) -> None:
        self._sim.driver.update_joint(self._id, record.spec)
        self._record = record

    def _command(self, changes: dict[str, float]) -> None:
        """Change fields of its drive to values that are known to be good."""
        record = _commanded(self._record, changes)
        if record.spec != self._record.spec:
            self._keep()
            self._sim.driver.update_joint(self._id, record.spec)
            self._record = record

    def _count_turns(self, angle: float) -> None:
        """Its actors were placed at `angle`. A driver takes whole turns only with a new joint."""
        driver, spec = self._sim.driver, self._record.spec
        if spec.type != "revolute" or abs(driver.joint_angle(self._id) - angle) < pi:
            return
        for joint in (*self._gears, self):
            driver.remove_joint(joint._id)
        driver.add_joint(self._id, replace(spec, angle=angle))
        for gear in self._gears:
            driver.add_joint(gear._id, gear._record.spec)

    def _update(self, entry: JointDef, mass: float) -> None:
        sim, old = self._sim, self._record.spec
        spec = joint_specs.joint_spec(sim.space, entry, (old.first, old.second), old.angle, mass)
        self._keep()
        if spec != old:
            sim.driver.update_joint(self._id, spec)
        self._record = replace(self._record, definition=entry, spec=spec, effective_mass=mass)
        self._note_breakable()

    def _keep(self) -> None:
        sim = self._sim
        sim.journal.keep_handle(self)
        if sim.space.dimensions in self._record.definition.joint._traits.counted_in:
            sim.journal.angles.setdefault(self._id, sim.driver.joint_angle(self._id))

    def _ends(self) -> tuple[End, End]:
        spec, actors = self._live().spec, self._registry.actors
        return _end(self._sim.space, actors.get(spec.first)), _end(
            self._sim.space, actors.get(spec.second)
        )

    def _masses_changed(self) -> None:
        if self._record.spec.spring:
            entry = self._record.definition
            mass = joint_specs.effective_mass(self._sim.space, entry.joint, *self._ends())
            self._update(entry, mass)

    @property
    def anchors(self) -> tuple[Any, Any]:
        return self._readings.anchors(self._live().spec)

    @property
    def angle(self) -> float:
        return self._readings.angle(self._live())

    @property
    def travel(self) -> float:
        return self._readings.travel(self._live().spec)

    @property
    def position(self) -> float:
        turns = self._record.definition.joint._traits.position == "angle"
        return self.angle if turns else self.travel

    @property
    def speed(self) -> float:
        return self._readings.speed(self._live().spec)

    @property
    def error(self) -> float:
        return self._readings.error(self._live())

    def _load(self) -> JointLoad[Any, Any]:
        sim = self._sim
        sim.refuse_inside_engine()
        sim.requirements.feature("joint_loads")
        force, torque, effort = sim.driver.joint_load(self._live().id)
        force, torque = sim.space.sane_vector(force), sim.space.sane_angular(torque)
        if force is None or torque is None or effort != effort:
            sim.fail(f"the load on {self._label()} is no longer finite")
        return JointLoad(force, torque, effort)

    @property
    def motor_effort(self) -> float:
        return self._load().motor_effort

    @property
    def reaction_force(self) -> Any:
        return self._load().force

    @property
    def reaction_torque(self) -> Any:
        return self._load().torque

    @property
    def native(self) -> Any:
        return self._sim.driver.native("joint", self._live().id)

    @whole
    def destroy(self) -> None:
        sim = self._editing()
        while self._gears:
            self._gears[-1].destroy()
        self._keep()
        sim.driver.remove_joint(self._id)
        for geared in self._record.spec.geared or ():
            self._registry.joints[geared]._gears.remove(self)
        for actor in filter(None, (self._first, self._second)):
            del actor._joints[self]
        self._registry.breakable.pop(self._id, None)
        self._registry.joints.release(self._id)
        self._id = ENDED

    def _label(self) -> str:
        return label(self._title(), self.name)

    def _title(self) -> str:
        return f"{self.type} joint"


class _NoSuchSetting(InvalidValueError, AttributeError):
    """Also an AttributeError, so that `hasattr` and debuggers work."""


_IDLE = Motor(0.0, 0.0)


def _commanded(record: JointRecord, changes: dict[str, float]) -> JointRecord:
    joint: Any = record.definition.joint
    drive = joint.drive or Drive()
    for field, value in changes.items():
        drive = drive._with(field, value)
    entry = record.definition._with("joint", joint._with("drive", drive))
    spec = replace(record.spec, drive=joint_specs.drive_spec(drive))
    return JointRecord(record.serial, record.id, entry, spec, record.effective_mass)


def _settle(registry: Registry) -> None:
    for (chosen, field), values in registry.commands.items():
        for joint, value in zip(chosen.joints, values, strict=True):
            joint._settled = _commanded(joint._settled, {field: value})
    registry.commands.clear()


def _end(space: Space, actor: LiveActor | None) -> End:
    if actor is None:
        return joint_specs.ground_end(space)
    return End(actor._pose(), actor._record.spec)


def create_joint(
    registry: Registry, joint: AnyJoint, first: object, second: object, options: dict[str, Any]
) -> LiveJoint:
    registry.sim.require_unlocked()
    known_options(options, NameOptions.__optional_keys__, "create_joint")
    user_data = options.pop("user_data", None)
    if not isinstance(joint, JointType):
        raise InvalidValueError(
            f"create_joint takes a joint such as Revolute() and then its actors, not {joint!r:.60}."
        )
    ids, actors = (_geared if isinstance(joint, Gear) else _jointed)(registry, joint, first, second)
    registry.sim.requirements.joint(joint, options.get("name"))
    space, ends = (
        registry.sim.space,
        (_end(registry.sim.space, actors[0]), _end(registry.sim.space, actors[1])),
    )
    joint = joint_specs.localized(space, joint, *ends)
    entry = JointDef(joint, ids[0], ids[1], **options)
    # Live rotations are wrapped, so only the angle's direction is known.
    angle = angle_between(space, joint, ends[0].pose[1], ends[1].pose[1])
    rest = getattr(joint, "angle", 0.0)
    if abs(angle - rest) > abs(wrap_angle(angle - rest)):
        angle = rest + wrap_angle(angle - rest)
    mass = joint_specs.effective_mass(space, joint, *ends)
    a, b = (GROUND if actor is None else actor._id for actor in actors)
    live = admit_joint(registry, entry, (a, b), angle, mass)
    live.user_data = user_data
    return live


def admit_joint(
    registry: Registry, entry: JointDef, bodies: tuple[int, int], angle: float, mass: float
) -> LiveJoint:
    """`entry` is localized and checked, and refers to actors or joints by id."""
    spec = joint_specs.joint_spec(registry.sim.space, entry, bodies, angle, mass)
    id_ = registry.joints.next_id()
    registry.sim.journal.touch()
    registry.sim.driver.add_joint(id_, spec)
    live = LiveJoint(registry, JointRecord(registry.next_serial(), id_, entry, spec, mass))
    live._newborn()
    registry.joints.admit(live)
    live._link()
    return live


def break_overloaded(registry: Registry) -> None:
    for joint in sorted(registry.breakable.values(), key=lambda joint: joint._record.serial):
        if joint.alive:
            limits, (force, torque, _) = joint.description, joint._load()
            if abs(force) > (limits.break_force or inf) or abs(torque) > (
                limits.break_torque or inf
            ):
                broken = JointBreak(joint, joint.first, joint.second, force, torque)
                registry.sim.journal.change(_break, registry, broken)


def _break(registry: Registry, event: Any) -> None:
    registry.sim.journal.keep_length(registry.events.queue)
    registry.events.queue.append(event)
    event.joint.destroy()


_Ends = tuple[list[int | None], list[LiveActor | None]]


def _geared(registry: Registry, joint: AnyJoint, first: object, second: object) -> _Ends:
    joints = [own(registry, each, LiveJoint, "Each end of a gear") for each in (first, second)]
    for each in joints:
        if each.type not in ("revolute", "prismatic"):
            raise InvalidValueError(
                f"Only revolute and prismatic joints gear, not {each._label()}."
            )
    return [each._id for each in joints], [each._second for each in joints]


def _jointed(registry: Registry, joint: AnyJoint, first: object, second: object) -> _Ends:
    if second is None:
        first, second = None, first
    actors = [
        None if first is None else own(registry, first, LiveActor, "A joint's first end"),
        own(registry, second, LiveActor, "A joint's end"),
    ]
    if first is not None and joint.type == "mouse":
        raise InvalidValueError("A mouse joint takes one actor.")
    between_points = isinstance(joint, Distance | Rope)
    if first is None and between_points and not (joint.anchors or joint.local_anchors):  # type: ignore[union-attr]
        raise InvalidValueError(f"A {joint.type} joint to the world needs its two anchors.")
    return [None if actor is None else actor._id for actor in actors], actors
