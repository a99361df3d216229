"""One pymunk space as a Driver."""

import math
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext

import numpy as np
import pymunk

from physplug.plugin import (
    BodySpec,
    BodyState,
    BodyStates,
    ContactPoints,
    CountedTime,
    Driver,
    Floats,
    Ids,
    JointLoad,
    JointSpec,
    PreContact,
    ShapeSpec,
    SpatialIndex,
    WorldSpec,
)
from physplug_pymunk.bodies import Body, BodyTable, Pair
from physplug_pymunk.contacts import Contacts, Touches
from physplug_pymunk.forces import Forces
from physplug_pymunk.joints.table import JointTable
from physplug_pymunk.records import (
    Callbacks,
    Flags,
    Pointer,
    SpaceField,
    check_layout,
    floats_of,
    lib,
    write_floats,
)
from physplug_pymunk.screening import Hook, Screening
from physplug_pymunk.shapes import SCREENED, Shape, ShapeTable
from physplug_pymunk.sleep import RESTING_SPEED, TIME_TO_SLEEP, Sleep
from physplug_pymunk.surfaces import mix_surfaces
from physplug_pymunk.sweeps import Sweeps

SUBSTEPS = 4
ITERATIONS = 20
"""With 10, a heavy body on light, driven legs never comes to rest."""
SLOP = 1e-3
"""The overlap that is left alone, in metres. Chipmunk's default of 0.1 is meant for pixels."""
OVERLAP_DECAY = 10.0
"""The rest shrinks as exp(-OVERLAP_DECAY * t). Faster, it overshoots and stacks come apart."""
_MOST_SUBSTEPS = 1000
_UNHERALDED = nullcontext()


class PymunkDriver(Driver, SpatialIndex[Pair], PreContact[Pair], ContactPoints[Pair], CountedTime):
    def __init__(self, world: WorldSpec) -> None:
        check_layout()
        self._world = world
        self._space = space = pymunk.Space()
        # With Box2D's skin, this is Box2D's slop.
        space.collision_slop = min(max(SLOP, world.skin * 2 / 3), 5 * SLOP)
        space.collision_bias = math.exp(-OVERLAP_DECAY)
        # A contact that comes back keeps its old impulse, which Chipmunk counts but does not apply.
        space.collision_persistence = 1
        space.idle_speed_threshold = RESTING_SPEED
        self._callbacks = Callbacks()
        self._bodies = BodyTable()
        self._shapes = ShapeTable(space, self._bodies, world)
        self._joints = JointTable(space, self._bodies, self._callbacks)
        self._kicked: dict[int, Body] = {}
        self._teleported: set[int] = set()
        self._forces = Forces(self._bodies)
        self._screening = Screening(space, self._shapes, self._callbacks)
        self._contacts = Contacts(space, self._bodies, self._shapes)
        self._sweeps = Sweeps(self._bodies, self._shapes, self._screening, space.collision_slop)
        self._sleep = Sleep(space, self._bodies, self._shapes, self._joints)
        # Chipmunk updates this body's velocity first: the one call between contacts and solver.
        self._herald = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
        space.add(self._herald)
        weakref.finalize(self, _release, space).atexit = False
        self.configure(world)
        self._last_h = self._h

    def configure(self, world: WorldSpec) -> None:
        # A sleeping contact's impulse is that of one sub-step.
        resampled = world.substeps != self._world.substeps
        self._world, space = world, self._space
        self._substeps = world.substeps or SUBSTEPS
        self._h = world.time_step / self._substeps
        space.iterations = self._iterations = min(world.iterations or ITERATIONS, 2**31 - 1)
        if tuple(world.gravity) != space.gravity or resampled or not world.sleep:
            for body in self._bodies.all.values():
                self._bodies.wake(body)
            space.gravity = (world.gravity[0], world.gravity[1])
        space.sleep_time_threshold = TIME_TO_SLEEP if world.sleep else math.inf
        self._joints.set_step(self._h, world.time_step)

    def step(self, dt: float) -> None:
        world, forces, contacts = self._world, self._forces, self._contacts
        # Springs and joints are tuned to the usual sub-step, so none is longer.
        count = max(math.ceil(min(dt / self._h, _MOST_SUBSTEPS) - 1e-6), self._substeps)
        h = dt / count
        jointed = bool(self._joints.all)
        if jointed:
            self._joints.begin_step(dt, self._move)
        if h != self._last_h:
            self._change_substep(h)
        if self._kicked or self._teleported:
            self._answer_kicks()
        self._start = self._bodies.checkpoint()
        self._sleep.begin_step(world.sleep)
        self._screening.begin_step()
        contacts.begin_step(count)
        busy = self._mixes or forces.damped or jointed
        space, raised = self._space._space, self._callbacks.raised
        with np.errstate(all="ignore"), self._heralded() if busy else _UNHERALDED:
            pushing = forces.begin_step(world.gravity)
            for substep in range(1, count + 1):
                if pushing:
                    forces.apply()
                if world.continuous:
                    self._sweeps.hold_back(h)
                self.advanced += h
                lib.cpSpaceStep(space, h)
                contacts.after_solve()
                if jointed:
                    self._joints.after_solve(substep)
        if pushing:
            forces.end_step()
        self._screening.end_step()
        if raised:
            error = raised[0]
            raised.clear()
            raise error

    def _change_substep(self, h: float) -> None:
        """Chipmunk would apply its last impulses scaled to the new length, but count them in full.

        A contact could then pull, and its reading would be of a blow that is over.
        """
        self._contacts.scale_impulses(h / self._last_h)
        if self._joints.all:
            self._joints.scale_impulses(h / self._last_h)
        self._last_h = floats_of(self._space._space)[SpaceField.LAST_STEP] = h

    def rewind(self) -> None:
        # A sub-step whose callback was cut short has solved its joints with stale targets.
        write_floats(*self._start)
        self.advanced = 0.0

    @contextmanager
    def _heralded(self) -> Iterator[None]:
        """Only for a step, as a space that held the driver would keep it from being collected."""
        try:
            self._herald.velocity_func = self._callbacks.wrap(self._before_solve)
            yield
        finally:
            self._herald.velocity_func = pymunk.Body.update_velocity

    def _answer_kicks(self) -> None:
        # A teleported body's contacts are those of its old place.
        gone = {self._bodies.all[i].pointer for i in self._teleported if i in self._bodies.all}
        for body in self._kicked.values():
            if body.dynamic:
                body.stay_out(gone)
        self._kicked.clear()
        self._teleported.clear()

    @property
    def _mixes(self) -> bool:
        return bool(self._shapes.bouncy or self._shapes.mixes_friction or self._screening.hook)

    def _before_solve(self, herald: Pointer, gravity: Pointer, damping: float, h: float) -> None:
        if self._mixes:
            mix_surfaces(self._space, self._shapes, self._world)
        if self._forces.damped:
            self._forces.damp(h)
        if self._joints.all:
            self._joints.before_solve(h, self._iterations)

    def add_body(self, body: int, spec: BodySpec, state: BodyState) -> None:
        added = Body(body, spec, state)
        if spec.enabled:
            self._space.add(added.native)
        self._track(added)
        if state.sleeping and added.dynamic:
            self.set_sleeping(body, True)
            self._sleep.hanging[body] = added

    def _track(self, body: Body) -> None:
        self._bodies.enter(body)
        self._forces.track(body.id, body.spec)
        if body.spec.can_sleep:
            self._sleep.restless.pop(body.id, None)
        else:
            self._sleep.restless[body.id] = body

    def update_body(self, body: int, spec: BodySpec) -> None:
        changed = self._bodies.all[body]
        old = changed.spec
        new_role = (old.kind, old.enabled) != (spec.kind, spec.enabled)
        shapes = self._shapes.on(changed) if new_role else []
        # Shapes bring a new mass, and a body that starts asleep stays so while it gets them.
        if new_role or body not in self._sleep.hanging or changed.asleep:
            self._sleep.wake_with_neighbours(changed)
        if new_role:
            for shape in shapes:
                self._dismantle(shape)
            self._joints.detach(changed)
            if old.enabled:
                self._space.remove(changed.native)
        changed.take(spec)
        self._track(changed)
        if new_role:
            if spec.enabled:
                self._space.add(changed.native)
            for shape in shapes:
                self._build(shape)
        self._joints.attach(changed)

    def remove_body(self, body: int) -> None:
        removed = self._bodies.all[body]
        if removed.spec.enabled:
            self._space.remove(removed.native)
        self._bodies.drop(body)
        self._kicked.pop(body, None)
        self._forces.track(body, None)
        self._sleep.restless.pop(body, None)
        self._sleep.hanging.pop(body, None)

    def pose(self, body: int) -> tuple[Pair, float]:
        return self._bodies.all[body].pose()

    def set_pose(self, body: int, position: Pair, rotation: float) -> None:
        moved = self._bodies.all[body]
        self._move(moved, position, moved.nearest_angle(rotation))
        self._joints.suspect(moved)

    def _move(self, body: Body, position: Pair, angle: float) -> None:
        self._sleep.wake_with_neighbours(body)
        self._teleported.add(body.id)
        self._contacts.note_teleport(body)
        body.place(position, angle)
        if body.spec.enabled:
            lib.cpSpaceReindexShapesForBody(self._space._space, body.pointer)
        if not body.dynamic:
            for shape in self._shapes.on(body):
                self._sleep.wake_near(shape)

    def velocity(self, body: int) -> tuple[Pair, float]:
        return self._bodies.all[body].velocity()

    def set_velocity(self, body: int, velocity: Pair, angular_velocity: float) -> None:
        changed = self._bodies.all[body]
        if changed.dynamic:
            self._bodies.wake(changed)
            changed.set_velocity(velocity, angular_velocity)
            self._kicked[body] = changed
        elif (tuple(velocity), angular_velocity) != changed.velocity():
            self._sleep.wake_with_neighbours(changed)
            changed.set_velocity(velocity, angular_velocity)
            changed.take(changed.spec)

    def is_sleeping(self, body: int) -> bool:
        return self._bodies.is_sleeping(body)

    def set_sleeping(self, body: int, sleeping: bool) -> None:
        changed = self._bodies.all[body]
        if not sleeping:
            self._bodies.wake(changed)
        elif changed.dynamic and not changed.asleep:
            changed.stop()
            self._forces.pushed.pop(body, None)
            self._bodies.drowsy[body] = None

    def _takes_push(self, body: int, wake: bool) -> bool:
        bodies = self._bodies
        if wake:
            bodies.wake(bodies.all[body])
        return wake or not bodies.is_sleeping(body)

    def _take_push(self, ids: Ids, wake: bool) -> Flags:
        if wake:
            self._bodies.wake_many(ids)
        return ~self._bodies.sleeping(ids)

    def apply_force(self, body: int, force: Pair, torque: float, wake: bool = True) -> None:
        if self._takes_push(body, wake):
            self._forces.add(body, force, torque)

    def apply_impulse(
        self, body: int, impulse: Pair, angular_impulse: float, wake: bool = True
    ) -> None:
        if self._takes_push(body, wake):
            kicked = self._kicked[body] = self._bodies.all[body]
            kicked.add_impulse(impulse[0], impulse[1], angular_impulse)

    def apply_forces(self, bodies: Ids, forces: Floats, torques: Floats, wake: bool) -> None:
        taken = self._take_push(bodies, wake)
        self._forces.add_many(bodies[taken], forces[taken], torques[taken])

    def apply_impulses(self, bodies: Ids, impulses: Floats, angular: Floats, wake: bool) -> None:
        taken = self._take_push(bodies, wake)
        self._forces.add_impulses(bodies[taken], impulses[taken], angular[taken])

    def read_bodies(self, bodies: Ids) -> BodyStates:
        return self._bodies.read(bodies)

    def add_shape(self, shape: int, body: int, spec: ShapeSpec) -> None:
        added = Shape(shape, self._bodies.all[body], spec)
        self._shapes.enter(added)
        self._build(added)

    def _build(self, shape: Shape) -> None:
        self._shapes.build(shape)
        if not shape.body.dynamic:
            self._sleep.wake_near(shape)

    def _dismantle(self, shape: Shape) -> None:
        self._screening.forget(shape.id)
        self._contacts.forget(shape.id)
        self._shapes.dismantle(shape)

    def update_shape(self, shape: int, spec: ShapeSpec) -> None:
        changed = self._shapes.all[shape]
        old, changed.spec = changed.spec, spec
        self._sleep.wake_with_neighbours(changed.body)
        if (old.pieces, old.filter, old.sensor) == (spec.pieces, spec.filter, spec.sensor):
            self._shapes.dress(changed)
        else:
            self._dismantle(changed)
            self._build(changed)

    def remove_shape(self, shape: int) -> None:
        removed = self._shapes.all[shape]
        self._dismantle(removed)
        self._contacts.watch(shape, False)
        self._shapes.drop(removed)

    def add_joint(self, joint: int, spec: JointSpec) -> None:
        added = self._joints.add(joint, spec)
        if not spec.collide:
            self._screening.forget_between(added.first, added.second)

    def update_joint(self, joint: int, spec: JointSpec) -> None:
        self._joints.change(joint, spec)

    def remove_joint(self, joint: int) -> None:
        self._joints.remove(joint)

    def joint_angle(self, joint: int) -> float:
        return self._joints.all[joint].angle

    def joint_load(self, joint: int) -> JointLoad:
        return self._joints.all[joint].load(self._last_h, self._joints.means)

    def watch_shape(self, shape: int, watched: bool) -> None:
        self._contacts.watch(shape, watched)

    def watched_touches(self) -> Touches:
        watched, screening = self._contacts.watched, self._screening
        if not watched:
            return []
        pairs = screening.overlaps | screening.sensed
        sensed = _overlaps(pair for pair in pairs if pair[0] in watched or pair[1] in watched)
        return self._contacts.watched_touches() + sensed

    def touches(self, body: int | None) -> Touches:
        owner = None if body is None else self._bodies.all[body]
        sensed = self._screening.overlaps if owner is None else self._screening.overlaps_of(owner)
        solid = self._contacts.of_bodies([owner] if owner else self._bodies.all.values())
        return [each.touch() for each in solid] + _overlaps(sensed)

    def contact_points(self, first: int, second: int) -> list[tuple[Pair, Pair, float, float]]:
        one, other = self._shapes.all[first].body, self._shapes.all[second].body
        return [
            point
            for each in self._contacts.of_bodies([one if one.dynamic else other])
            if {each.first, each.second} == {first, second}
            for point in each.each_point(1 if each.first == first else -1)
        ]

    def set_pre_contact(self, hook: Hook | None) -> None:
        self._screening.hook = hook

    def hook_shape(self, shape: int, hooked: bool) -> None:
        self._shapes.all[shape].hooked = hooked
        self._shapes.dress(self._shapes.all[shape])

    def shapes_near_box(self, lower: Pair, upper: Pair) -> list[int]:
        return self._shapes.ids_in((lower[0], lower[1], upper[0], upper[1]))

    def shapes_near_ray(self, start: Pair, end: Pair) -> list[int]:
        return self._shapes.ids_along((start[0], start[1]), (end[0], end[1]))

    def native(self, kind: str, index: int) -> object:
        if kind == "joint":
            return dict(self._joints.all[index].parts)
        return self._bodies.all[index].native if kind == "body" else self._space


def _overlaps(pairs: Iterable[tuple[int, int]]) -> Touches:
    return [(first, second, (0.0, 0.0), (0.0, 1.0), 0.0, 0.0, 0.0) for first, second in pairs]


def _release(space: pymunk.Space) -> None:
    """Leave a space that calls no freed callback, and that pymunk can free in any order."""
    handler = lib.cpSpaceAddWildcardHandler(space._space, SCREENED)
    handler.preSolveFunc = handler.postSolveFunc
    for body in space.bodies:
        lib.cpBodyActivate(body._body)
