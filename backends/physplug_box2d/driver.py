"""One pybox2d world behind the Driver interface."""

import math
from collections.abc import Iterable
from typing import Any

from physplug.plugin import (
    BodySpec,
    BodyState,
    BodyStates,
    ContactPoints,
    CountedTime,
    Driver,
    Ids,
    InvalidValueError,
    JointLoad,
    JointSpec,
    PreContact,
    ShapeSpec,
    SimulationError,
    SpatialIndex,
    TouchTuple,
    UnsupportedFeatureError,
    WorldSpec,
    wrap_angle,
)
from physplug.plugin.emulation.actuation import needs_damper
from physplug_box2d import actuators
from physplug_box2d.bodies import Body
from physplug_box2d.contacts import Contacts, Hook, reset_surface
from physplug_box2d.engine import LARGEST, address, b2, bounded, check_range
from physplug_box2d.gears import Gear
from physplug_box2d.herald import Herald
from physplug_box2d.joints import Joint
from physplug_box2d.loads import Loads
from physplug_box2d.manifolds import Shape
from physplug_box2d.motion import Motion, Start
from physplug_box2d.queries import Point, fixtures_near_box, fixtures_near_ray
from physplug_box2d.records import check_layout
from physplug_box2d.shapes import engine_shapes

# Warm starting scales the last impulses by the growth of the step, those of impacts too.
_STEEPEST_WARM_GROWTH = 4.0
_AT_CAP, _MARGIN, _MOST_PIECES = 0.9999, 1.1, 256


def _count(world: WorldSpec, option: str, default: int) -> int:
    value = world.options.get(option, default)
    if isinstance(value, bool) or not isinstance(value, int) or not 0 <= value < 2**31:
        raise InvalidValueError(f"box2d's {option} must be a whole number from 0, not {value!r}.")
    return value


def _flag(world: WorldSpec, option: str, default: bool) -> bool:
    value = world.options.get(option, default)
    if not isinstance(value, bool):
        raise InvalidValueError(f"box2d's {option} must be true or false, not {value!r}.")
    return value


def _take_surface(target: Any, spec: ShapeSpec, world: WorldSpec) -> Any:
    """Set the material of a fixture or its definition, and return the filter for it."""
    friction = bounded(spec.friction)
    if world.friction_mixing == "product":  # Box2D takes the root of the product
        friction = bounded(friction * friction)
    target.friction, target.restitution = friction, bounded(spec.restitution)
    bits = b2.b2Filter()
    bits.categoryBits, bits.maskBits = spec.filter.category, spec.filter.mask
    bits.groupIndex = spec.filter.group
    return bits


class Box2DDriver(Driver, SpatialIndex, PreContact, ContactPoints[Point], CountedTime):
    def __init__(self, world: WorldSpec) -> None:
        check_layout()
        self._world = b2.b2World()
        self._world.autoClearForces = False
        self._world.subStepping = _flag(world, "sub_stepping", False)
        self._world.warmStarting = self._warm_starting = _flag(world, "warm_starting", True)
        self._spec = world
        self._bodies: dict[int, Body] = {}
        self._shapes: dict[int, Shape] = {}
        self._joints: dict[int, Joint] = {}
        self._motion = Motion()
        self._contacts = Contacts(world, self._motion.now())
        self._herald = Herald(self._world, self._contacts)
        self._steps = 0
        self._dt = world.time_step
        """Of the last sub-step."""
        self._new_pairs = False
        self._placed: dict[Body, None] = {}
        """Those moved or given a shape since the last step."""
        self._damped: set[Body] = set()
        self._pushed: set[Body] = set()
        """Kept from sleep for one step: to wake an awake body does not restart its timer."""
        self._stale_joints: dict[int, Joint] = {}
        self._slow_motors: dict[int, Joint] = {}
        self._actuated: dict[int, Joint] = {}
        self._loads = Loads(self._joints)
        self.configure(world)
        self._set_dt(world.time_step / self._substeps)

    def configure(self, world: WorldSpec) -> None:
        check_range("a gravity", *world.gravity)
        counts = _count(world, "velocity_iterations", 8), _count(world, "position_iterations", 3)
        if world.iterations is not None:
            check_range("an iteration count", world.iterations)
            passes = min(world.iterations, 2**31 - 1)
            counts = passes, max(3, math.ceil(passes / 3))
        self._iterations = counts
        self._substeps = world.substeps or 1
        self._world.gravity = tuple(world.gravity)
        self._world.continuousPhysics = world.continuous
        self._world.SetAllowSleeping(world.sleep)
        # A sleeping contact's impulse is that of one sub-step.
        if (world.gravity, world.substeps) != (self._spec.gravity, self._spec.substeps):
            for body in self._bodies.values():
                body.native.awake = True
        if world.restitution_threshold != self._contacts.threshold:
            self._contacts.threshold = world.restitution_threshold
            self._reset_surfaces(self._world.contacts)
        self._spec = world

    def _set_dt(self, dt: float) -> None:
        check_range("a step", dt)
        self._dt = dt
        for body in self._damped:
            body.set_damping(dt)

    def step(self, dt: float) -> None:
        if self._stale_joints:
            self._sync_joints()
        if self._new_pairs:
            self._find_new_pairs()
        start = self._motion.now()
        count = self._count_for(self._motion.haste(start.states) * dt)
        while not self._advance(start, dt / count, count):
            self._motion.go_back(start)
            self.advanced = 0.0
            self._find_new_pairs()
            count = self._count_for(2 * count / _MARGIN)
        self._world.ClearForces()
        self._steps += 1
        self._loads.end_step()
        self._after_step()

    def _count_for(self, caps: float) -> int:
        """The number of sub-steps in which a body moves that many times Box2D's cap."""
        pieces = _MARGIN * caps / self._substeps
        if pieces <= 1:
            return self._substeps
        if pieces > _MOST_PIECES:
            most = _MOST_PIECES * self._substeps / (_MARGIN * self._spec.time_step)
            raise UnsupportedFeatureError(
                f"box2d cannot simulate an actor beyond {most * b2.b2_maxTranslation:.0f} m/s or "
                f"{most * b2.b2_maxRotation:.0f} rad/s. More substeps raise that."
            )
        # A power of two mostly keeps the length of a sub-step, which warm starting relies on.
        return self._substeps << math.ceil(math.log2(pieces) - 1e-9)

    def _find_new_pairs(self) -> None:
        """Box2D would find those of a moved body only after the step."""
        self._world.contactManager.FindNewContacts()
        for index, body in enumerate(self._placed):
            if body.dynamic and body.has_circle:
                body.leave_shared_centre(direction=index)
        self._placed.clear()
        self._new_pairs = False

    def _place(self, body: Body) -> None:
        self._placed[body] = None
        self._new_pairs = True

    def _advance(self, start: Start, dt: float, count: int) -> bool:
        """Returns False, perhaps halfway, if Box2D has slowed a body to its cap."""
        world, contacts, motion = self._world, self._contacts, self._motion
        cold = dt > _STEEPEST_WARM_GROWTH * self._dt
        if count > 1 or dt != self._dt:
            self._loads.keep_sleepers(self._dt)
        if dt != self._dt:
            self._set_dt(dt)
        contacts.begin_step(start, self._substeps, count > 1)
        self._loads.begin_step()
        listening = contacts.needed()
        for substep in range(count):
            for joint in self._actuated.values():
                actuators.before_solve(joint, dt)
            try:
                if cold and not substep:
                    world.warmStarting = False
                self._herald.step(dt, self._iterations, listening, self)
            except AssertionError as error:
                # A world that was left in mid-step asserts again as it is freed, which is fatal.
                world.thisown = False
                raise SimulationError(f"Box2D gave up, failing its check that {error}.") from None
            finally:
                if cold:
                    world.warmStarting = self._warm_starting
            for joint in self._actuated.values():
                actuators.after_solve(joint, dt)
            contacts.bounce()
            if motion.haste(motion.now().states) * dt > _AT_CAP:
                return False
            if count > 1:
                self._loads.after_substep(dt)
        return True

    def _after_step(self) -> None:
        if self._pushed:
            for body in self._pushed:
                body.allow_sleep()
            self._pushed.clear()
        for joint in self._slow_motors.values():
            if joint.is_turning():
                self._push_joined(joint)
        if self._contacts.failures:
            raise self._contacts.failures.pop()

    def _push(self, body: Body) -> None:
        if body not in self._pushed:
            self._pushed.add(body)
            body.native.sleepingAllowed = False

    def _push_joined(self, joint: Joint) -> None:
        for body in joint.bodies:
            if body.dynamic:
                self._push(body)

    def _wake(self, body: Body) -> None:
        """Unless it is still being built, and may have started asleep."""
        if body.born != self._steps:
            body.wake_with_neighbours()

    def add_body(self, body: int, spec: BodySpec, state: BodyState) -> None:
        added = self._bodies[body] = Body(self._world, spec, state, self._steps)
        if spec.linear_damping or spec.angular_damping:
            self._damped.add(added)
            added.set_damping(self._dt)
        self._motion.enter(body, added)

    def update_body(self, body: int, spec: BodySpec) -> None:
        changed = self._bodies[body]
        was_dynamic = changed.dynamic
        changed.update(spec)
        if changed.dynamic != was_dynamic:
            for shape in [self._shapes[index] for index in changed.shapes]:
                self._reshape(shape, shape.spec)
        changed.set_damping(self._dt)
        self._motion.enter(body, changed)
        if spec.linear_damping or spec.angular_damping:
            self._damped.add(changed)
        else:
            self._damped.discard(changed)
        self._stale_joints.update({joint: self._joints[joint] for joint in changed.joints})
        self._place(changed)

    def remove_body(self, body: int) -> None:
        removed = self._bodies.pop(body)
        self._motion.leave(removed)
        self._damped.discard(removed)
        self._placed.pop(removed, None)
        self._pushed.discard(removed)
        self._world.DestroyBody(removed.native)
        del removed.native.this  # Whoever still holds it gets an error, and not freed memory.

    def pose(self, body: int) -> tuple[Point, float]:
        native = self._bodies[body].native
        position = native.position
        return (position.x, position.y), native.angle

    def set_pose(self, body: int, position: Point, rotation: float) -> None:
        check_range("a position", *position)
        moved = self._bodies[body]
        angle = moved.native.angle
        if math.isfinite(angle):
            rotation = angle + wrap_angle(rotation - angle)
        moved.native.transform = (tuple(position), rotation)
        moved.wake_with_neighbours()
        self._contacts.note_teleport(moved)
        self._place(moved)

    def velocity(self, body: int) -> tuple[Point, float]:
        return self._bodies[body].velocity()

    def set_velocity(self, body: int, velocity: Point, angular_velocity: float) -> None:
        changed = self._bodies[body]
        x, y = velocity
        check_range("a velocity", x, y, angular_velocity)
        changed.set_velocity(velocity, angular_velocity)
        if changed.dynamic or x or y or angular_velocity:
            self._push(changed)

    def is_sleeping(self, body: int) -> bool:
        asked = self._bodies[body]
        return asked.dynamic and not asked.native.awake

    def set_sleeping(self, body: int, sleeping: bool) -> None:
        changed = self._bodies[body]
        if not changed.dynamic:
            return
        if sleeping:
            self._pushed.discard(changed)
            changed.allow_sleep()
            changed.native.awake = False
        else:
            self._push(changed)

    def apply_force(self, body: int, force: Point, torque: float, wake: bool = True) -> None:
        if native := self._taking(body, force, torque, wake):
            native.ApplyForceToCenter(tuple(force), wake)
            if torque:
                native.ApplyTorque(torque, wake)

    def _taking(self, body: int, linear: Point, angular: float, wake: bool) -> Any:
        """The engine's body for a push, or None if the push has blown it up."""
        pushed = self._bodies[body]
        if abs(linear[0]) + abs(linear[1]) + abs(angular) < LARGEST:
            if wake:
                self._push(pushed)
            return pushed.native
        pushed.blow_up()
        return None

    def apply_impulse(
        self, body: int, impulse: Point, angular_impulse: float, wake: bool = True
    ) -> None:
        if native := self._taking(body, impulse, angular_impulse, wake):
            native.ApplyLinearImpulse(tuple(impulse), native.worldCenter.tuple, wake)
            if angular_impulse:
                native.ApplyAngularImpulse(angular_impulse, wake)

    def read_bodies(self, bodies: Ids) -> BodyStates:
        return self._motion.read(bodies)

    def _attach(self, shape: Shape, templates: list[Any]) -> None:
        body, spec = shape.body, shape.spec
        definition = b2.b2FixtureDef()
        definition.filter = _take_surface(definition, spec, self._spec)
        definition.isSensor = spec.sensor
        fixtures = body.shapes[shape.id] = []
        for template in templates:
            definition.shape = template
            fixtures.append(body.native.CreateFixture(definition))
            self._contacts.shapes[address(fixtures[-1])] = shape
        if any(len(piece.vertices) == 1 for piece in spec.pieces):
            body.has_circle = True
            self._place(body)
        if spec.sensor and self._steps and body.spec.enabled and not body.dynamic:
            self._wake_under(fixtures)

    def _wake_under(self, fixtures: list[Any]) -> None:
        """Box2D tests a sensor only against what is awake."""
        for fixture in fixtures:
            for child in range(fixture.shape.childCount):
                box = fixture.GetAABB(child)
                for shape in self.shapes_near_box(box.lowerBound.tuple, box.upperBound.tuple):
                    self._shapes[shape].body.native.awake = True

    def _detach(self, shape: Shape) -> None:
        fixtures = shape.body.shapes.pop(shape.id)
        for fixture in fixtures:
            del self._contacts.shapes[address(fixture)]
        shape.body.destroy_fixtures(fixtures)

    def _note_restitution(self, shape: Shape) -> None:
        if shape.spec.restitution:
            self._contacts.bouncy.add(shape.id)
        else:
            self._contacts.bouncy.discard(shape.id)

    def add_shape(self, shape: int, body: int, spec: ShapeSpec) -> None:
        templates = engine_shapes(spec, self._spec.skin, self._bodies[body].dynamic)
        added = self._shapes[shape] = Shape(shape, self._bodies[body], spec)
        self._attach(added, templates)
        self._note_restitution(added)
        if added.body.dynamic:
            self._wake(added.body)

    def update_shape(self, shape: int, spec: ShapeSpec) -> None:
        changed = self._shapes[shape]
        old, body = changed.spec, changed.body
        if spec.pieces != old.pieces or spec.sensor != old.sensor:
            self._reshape(changed, spec)
        else:
            changed.spec = spec
            for fixture in body.shapes[shape]:
                bits = _take_surface(fixture, spec, self._spec)
                if spec.filter != old.filter:
                    fixture.filterData = bits
                    self._new_pairs = True
            if spec.sensor and spec.filter != old.filter and body.spec.enabled:
                self._wake_under(body.shapes[shape])
            self._reset_surfaces(body.contacts())
        self._note_restitution(changed)
        body.wake_with_neighbours()

    def _reshape(self, shape: Shape, spec: ShapeSpec) -> None:
        templates = engine_shapes(spec, self._spec.skin, shape.body.dynamic)
        self._detach(shape)
        shape.spec = spec
        self._attach(shape, templates)

    def _reset_surfaces(self, contacts: Iterable[Any]) -> None:
        for contact in contacts:
            reset_surface(contact)

    def remove_shape(self, shape: int) -> None:
        removed = self._shapes.pop(shape)
        removed.alive = False
        self._contacts.watched.pop(shape, None)
        self._contacts.hooked.discard(shape)
        self._contacts.bouncy.discard(shape)
        self._detach(removed)
        removed.body.native.awake = True

    def add_joint(self, joint: int, spec: JointSpec) -> None:
        added: Joint
        if spec.geared is None:
            added = Joint(spec, self._bodies[spec.first], self._bodies[spec.second])
        else:
            added = Gear(spec, self._joints[spec.geared[0]], self._joints[spec.geared[1]])
        added.sync(self._world)
        self._joints[joint] = added
        for body in added.bodies:
            body.joints[joint] = None
            if body.dynamic:
                self._wake(body)
        self._sort_joint(joint, added)

    def _sort_joint(self, index: int, joint: Joint) -> None:
        slow, actuated = joint.has_slow_motor(), needs_damper(joint.link.spec)
        for joints, belongs in ((self._slow_motors, slow), (self._actuated, actuated)):
            if belongs:
                joints[index] = joint
            else:
                joints.pop(index, None)

    def update_joint(self, joint: int, spec: JointSpec) -> None:
        changed = self._joints[joint]
        changed.update(spec)
        self._stale_joints[joint] = changed
        self._push_joined(changed)
        self._sort_joint(joint, changed)

    def _sync_joints(self) -> None:
        for joint in self._stale_joints.values():
            joint.sync(self._world)
        self._stale_joints.clear()

    def remove_joint(self, joint: int) -> None:
        removed = self._joints.pop(joint)
        for joints in (self._stale_joints, self._slow_motors, self._actuated):
            joints.pop(joint, None)
        self._loads.forget(joint)
        removed.destroy(self._world)
        for body in removed.bodies:
            body.joints.pop(joint, None)
        if not removed.link.spec.collide:
            # Box2D looks for the pair again only once one of the two has moved far enough.
            smaller = min(removed.link.first, removed.link.second, key=lambda b: len(b.shapes))
            for fixtures in smaller.shapes.values():
                for fixture in fixtures:
                    fixture.Refilter()
            self._new_pairs = True

    def joint_angle(self, joint: int) -> float:
        return self._joints[joint].angle()

    def joint_load(self, joint: int) -> JointLoad:
        return self._loads.of(joint, self._dt)

    def watch_shape(self, shape: int, watched: bool) -> None:
        if watched:
            self._contacts.watched[shape] = self._shapes[shape]
        else:
            self._contacts.watched.pop(shape, None)

    def watched_touches(self) -> list[TouchTuple]:
        return self._contacts.of_watched(self._world)

    def touches(self, body: int | None) -> list[TouchTuple]:
        owner = None if body is None else self._bodies[body]
        solid, sensed = self._contacts.of_body(self._world, owner)
        return [each.touch() for each in solid] + sensed

    def contact_points(self, first: int, second: int) -> list[tuple[Point, Point, float, float]]:
        one, other = self._shapes[first], self._shapes[second]
        solid, _ = self._contacts.of_body(self._world, one.body if one.body.dynamic else other.body)
        return [
            point
            for each in solid
            if {each.first, each.second} == {one, other}
            for point in each.points(1 if each.first is one else -1)
        ]

    def set_pre_contact(self, hook: Hook | None) -> None:
        self._contacts.hook = hook
        if hook is None:
            self._reset_surfaces(self._world.contacts)

    def hook_shape(self, shape: int, hooked: bool) -> None:
        if hooked:
            self._contacts.hooked.add(shape)
        elif shape in self._contacts.hooked:
            self._contacts.hooked.remove(shape)
            self._reset_surfaces(self._shapes[shape].body.contacts())

    def shapes_near_box(self, lower: Point, upper: Point) -> list[int]:
        return self._shapes_of(fixtures_near_box(self._world, lower, upper))

    def shapes_near_ray(self, start: Point, end: Point) -> list[int]:
        return self._shapes_of(fixtures_near_ray(self._world, start, end))

    def _shapes_of(self, fixtures: list[Any]) -> list[int]:
        shapes = self._contacts.shapes
        return [shapes[key].id for key in map(address, fixtures) if key in shapes]

    def native(self, kind: str, index: int) -> object:
        if kind == "world":
            return self._world
        if kind == "body":
            native = self._bodies[index].native
        else:
            self._sync_joints()
            native = next(iter(self._joints[index].natives), None)
        if native is not None:
            native._keeps_alive = self._world
        return native
