"""The 3D Driver. The shim runs the sub-steps, and this says what each change wakes."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from physplug.plugin import (
    GROUND,
    BodySpec,
    BodyState,
    BodyStates,
    ContactForces,
    ContactPoints,
    CountedTime,
    CountedTwist,
    Driver,
    Ids,
    InvalidValueError,
    JointLoad,
    JointSpec,
    PreContact,
    Quaternion,
    ShapeSpec,
    Surface,
    TouchTuple,
    Vec3,
    WorldSpec,
)
from physplug_physx import articulations, bodies, joints, shapes
from physplug_physx.bodies import Body
from physplug_physx.engine import STRONGEST, check, shim
from physplug_physx.joints import Joint
from physplug_physx.pace import Pace, allows_tgs
from physplug_physx.sleep import Sleep
from physplug_physx.stage import Stage

_LONGEST_STEP = 1e3


class PhysxDriver(
    Driver[Any, Any, Any, Any, Any],
    PreContact[Any],
    ContactPoints[Any],
    ContactForces[Any],
    CountedTime,
    CountedTwist,
):
    def __init__(self, world: WorldSpec[Any], planar: bool = False) -> None:
        check("gravity", world.gravity)
        check("a skin", (world.skin,))
        self._world, self._planar = world, planar
        self._core = shim.Scene(self._planar)
        self._stage = Stage(self._core, world, planar)
        self._core.configure(world)
        self._bodies, self._joints = self._stage.bodies, self._stage.joints
        self._shapes: dict[int, tuple[Body, ShapeSpec[Any]]] = {}
        self._sleep = Sleep(self._bodies, self._stage.loose)
        self._last_step = world.time_step
        self._hook: Callable[[int, int, Any, Any], Surface | None] | None = None
        self._has_hooked = False
        self._lost = False
        """Whether a state has overflowed. PhysX is never stepped again."""

    def configure(self, world: WorldSpec[Any]) -> None:
        check("gravity", world.gravity)
        old, self._world = self._world, world
        self._core.configure(world)
        if old.gravity != world.gravity or not world.sleep:
            for body in self._stage.loose.values():
                self._sleep.wake(body)

    def prepare(self) -> None:
        if self._lost:
            return
        # The hook must be called on the thread that steps.
        threads = 1 if self._has_hooked else self._world.threads
        stage = self._stage
        if stage.workers.lost:
            stage.reopen(threads, stage.temporal)
        stage.regroup()
        wanted = threads, allows_tgs(self._world) and not stage.beyond_tgs
        if wanted != (stage.workers.count, stage.temporal):
            stage.reopen(*wanted)
            stage.regroup()

    def native(self, kind: str, index: int) -> object:
        """SAPIEN's scene, rigid component, D6 component or articulation joint."""
        if kind == "world":
            return self._stage.scene
        return self._bodies[index].actor if kind == "body" else self._joints[index].native

    # Stepping

    def step(self, dt: float) -> None:
        check("a time step", (dt,), _LONGEST_STEP)
        if self._lost:
            return
        self.prepare()
        self._last_step = dt
        stage = self._stage
        pace = Pace.of(self._world, dt, stage.temporal)
        stage.set_pace(pace)
        # Both of these must first see what the bodies touch.
        dozers, reviews, done = stage.take_dozers(), stage.overlaps.is_due(pace.substep), 0
        if dozers or reviews:
            poses = self._sleep.prepare_dozers(dozers)
            self._run(pace, 0, done := 1)
            if self._lost:
                return
            for body in stage.overlaps.review() if reviews else ():
                body.stirred_at = self._sleep.now
        if dozers:
            self._sleep.settle_dozers(poses, self._core.links(), self._joined())
            for body in dozers:
                stage.note_set(body)
            stage.regroup()
        self._run(pace, done, pace.substeps)
        if not self._lost and self._sleep.advance(dt) and self._world.sleep:
            self._let_sleep()

    def _run(self, pace: Pace, first: int, last: int) -> None:
        trees = [tree.loads for tree in self._stage.trees]
        self._stage.overlaps.advance(pace.substep * (last - first))
        hook = self._hook
        self.advanced += pace.substep * (last - first)
        self._lost = not self._core.step(pace.substep, first, last, pace.substeps, hook, trees)

    def _let_sleep(self) -> None:
        for joint in self._joints.values():
            if joint.is_driven():
                self._stir(joint)
        if self._sleep.check():
            self._sleep.settle([*self._core.links(), *self._joined()])

    def _joined(self) -> Iterator[tuple[int, int]]:
        return ((j.spec.first, j.spec.second) for j in self._joints.values() if j.native)

    # Bodies

    def add_body(
        self, body: int, spec: BodySpec[Any, Any], state: BodyState[Any, Any, Any]
    ) -> None:
        bodies.check_spec(spec)
        position, rotation, velocity, spin, sleeping = state
        check("a position or a velocity", (*position, *velocity, *spin))
        self._core.add_body(body, spec, position, rotation, velocity, spin)
        asleep = sleeping and self._world.sleep and spec.kind == "dynamic"
        added = self._bodies[body] = Body(body, spec, self._core, self._planar, asleep)
        added.stirred_at, added.anchored = self._sleep.now, body == GROUND
        self._stage.place(added)

    def update_body(self, body: int, spec: BodySpec[Any, Any]) -> None:
        bodies.check_spec(spec)
        mine = self._bodies[body]
        old = mine.spec
        if (spec.kind, spec.enabled) == (old.kind, old.enabled):
            if (spec.mass, spec.center, spec.inertia) != (old.mass, old.center, old.inertia):
                self._stage.loosen(mine)
            self._core.update_body(body, spec)
            mine.spec = spec
            mine.tune(self._stage.pace)
            if not mine.dozing or not spec.can_sleep:
                self._sleep.wake(mine)
            return
        self._disturb(mine)
        self._stage.lift(mine)
        self._core.update_body(body, spec)
        mine.spec = spec
        if (spec.kind == "dynamic") != (old.kind == "dynamic"):
            # A chain is other colliders on a dynamic body.
            for shape in list(mine.reaches):
                self._install(shape, mine, self._shapes[shape][1])
        self._stage.place(mine)
        self._disturb(mine)

    def remove_body(self, body: int) -> None:
        mine = self._bodies.pop(body)
        self._stage.lift(mine)
        self._stage.loose.pop(body, None)
        self._stage.dozers.pop(mine, None)
        self._core.remove_body(body)

    def _disturb(self, body: Body) -> None:
        """Wake a body, and all that may lean on it."""
        self._sleep.wake_near(body)
        self._sleep.wake(body)
        for joint in body.joints:
            self._stir(self._joints[joint])

    def pose(self, body: int) -> tuple[Any, Any]:
        return self._core.pose(body)

    def set_pose(self, body: int, position: Any, rotation: Any) -> None:
        check("a position", position)
        mine = self._bodies[body]
        self._disturb(mine)
        mine.set_pose(Vec3(*position), Quaternion(*rotation))
        self._stage.note_set(mine)
        self._stage.overlaps.suspect(mine)
        self._sleep.wake_near(mine)

    def velocity(self, body: int) -> tuple[Any, Any]:
        return self._core.velocity(body)

    def set_velocity(self, body: int, velocity: Any, angular_velocity: Any) -> None:
        check("a velocity", (*velocity, *angular_velocity))
        mine = self._bodies[body]
        moves = any(velocity) or any(angular_velocity)
        if not moves and mine.sleeping:
            return
        self._core.set_velocity(body, velocity, angular_velocity)
        self._stage.note_set(mine)
        if moves and mine.spec.kind == "movable":
            self._disturb(mine)
        elif moves:
            self._sleep.wake(mine)

    def read_bodies(self, bodies: Ids) -> BodyStates:
        table = np.empty((len(bodies), 14))
        self._core.read_bodies(bodies, table)
        p, r, v, w, asleep = (part.copy() for part in np.split(table, (3, 7, 10, 13), axis=1))
        sleeping = asleep[:, 0] > 0
        if dozing := [body.id for body in self._stage.dozers if body.dozing]:
            sleeping |= np.isin(bodies, dozing)
        return BodyStates(p, r, v, w, sleeping)

    def is_sleeping(self, body: int) -> bool:
        return self._bodies[body].sleeping

    def set_sleeping(self, body: int, sleeping: bool) -> None:
        mine = self._bodies[body]
        if not sleeping:
            self._sleep.wake(mine)
        elif self._world.sleep and mine.spec.kind == "dynamic" and not mine.sleeping:
            mine.doze()
            self._stage.dozers[mine] = None
            self._stage.note_set(mine)
            self._sleep.forget_bounds()

    def apply_force(self, body: int, force: Any, torque: Any, wake: bool = True) -> None:
        check("a force", (*force, *torque), STRONGEST)
        if self._rouse(self._bodies[body], wake):
            self._core.apply_force(body, force, torque)

    def apply_impulse(
        self, body: int, impulse: Any, angular_impulse: Any, wake: bool = True
    ) -> None:
        mine = self._bodies[body]
        if mine.spec.kind == "dynamic":
            check("a velocity", (self._core.speed_after(body, impulse, angular_impulse),))
            if self._rouse(mine, wake):
                self._core.apply_impulse(body, impulse, angular_impulse)

    def _rouse(self, body: Body, wake: bool) -> bool:
        """Returns whether a push reaches the body."""
        if wake:
            self._sleep.wake(body)
        return not body.sleeping

    # Shapes

    def add_shape(self, shape: int, body: int, spec: ShapeSpec[Any]) -> None:
        owner = self._bodies[body]
        self._install(shape, owner, spec)
        if owner.dozing:
            self._sleep.forget_bounds()
        else:
            self._sleep.wake_near(owner, created_asleep=False)

    def _install(self, shape: int, body: Body, spec: ShapeSpec[Any]) -> None:
        colliders = shapes.colliders_of(spec.pieces, body.spec.kind == "dynamic", self._world.skin)
        try:
            self._core.add_shape(shape, body.id, spec, colliders, shapes.is_bare_edge(spec))
        except ValueError as error:
            raise InvalidValueError(str(error)) from None
        self._shapes[shape] = body, spec
        self._stage.overlaps.suspect(body)
        body.reaches[shape] = max((collider.reach for collider in colliders), default=0.0)

    def update_shape(self, shape: int, spec: ShapeSpec[Any]) -> None:
        body, old = self._shapes[shape]
        self._disturb(body)
        if spec.pieces != old.pieces:
            self._install(shape, body, spec)
            self._sleep.wake_near(body)
            return
        try:
            self._core.update_shape(shape, spec)
        except ValueError as error:
            raise InvalidValueError(str(error)) from None
        self._shapes[shape] = body, spec

    def remove_shape(self, shape: int) -> None:
        body, _ = self._shapes.pop(shape)
        self._disturb(body)
        self._core.remove_shape(shape)
        del body.reaches[shape]

    # Joints

    def add_joint(self, joint: int, spec: JointSpec[Any]) -> None:
        joints.check_spec(spec)
        ends = self._bodies[spec.first], self._bodies[spec.second]
        for body in ends if spec.type != "exclusion" else ():
            self._anchor(body)
        mine = self._joints[joint] = Joint(joint, spec, *ends, self._core)
        mine.build()
        self._stage.changed = True
        for body in ends:
            body.joints[joint] = None
            if len(body.joints) == 1:
                body.tune(self._stage.pace)
            if body.live and not body.dozing:
                self._sleep.wake(body)

    def _anchor(self, body: Body) -> None:
        was_fixed, body.anchored = body.fixed, True
        if was_fixed:
            self._stage.lift(body)
            self._stage.place(body)

    def update_joint(self, joint: int, spec: JointSpec[Any]) -> None:
        joints.check_spec(spec)
        mine = self._joints[joint]
        before = articulations.is_robots(mine), mine.is_beyond_tgs
        if mine.update(spec):
            self._stage.loosen_joint(mine)
            mine.dismantle()
            mine.build()
            self._stage.changed = True
        self._stage.changed |= before != (articulations.is_robots(mine), mine.is_beyond_tgs)
        self._stir(mine)

    def remove_joint(self, joint: int) -> None:
        mine = self._joints[joint]
        self._stage.loosen_joint(mine)
        mine.dismantle()
        del self._joints[joint], mine.first.joints[joint], mine.second.joints[joint]
        self._core.remove_joint(joint)
        self._stage.changed = True
        self._stir(mine)

    def _stir(self, joint: Joint) -> None:
        self._sleep.wake(joint.first)
        self._sleep.wake(joint.second)

    def joint_angle(self, joint: int) -> float:
        return self._joints[joint].angle

    def joint_twist(self, joint: int) -> float:
        return self._joints[joint].angle

    def joint_load(self, joint: int) -> JointLoad[Any, Any]:
        return JointLoad(*self._core.joint_load(joint))

    # Contacts

    def watch_shape(self, shape: int, watched: bool) -> None:
        self._core.watch_shape(shape, watched)

    def watched_touches(self) -> Iterable[TouchTuple[Any]]:
        return self._core.watched_touches()

    def touches(self, body: int | None) -> Iterable[TouchTuple[Any]]:
        return self._core.touches(body)

    def contact_points(self, first: int, second: int) -> Iterable[tuple[Any, Any, float, float]]:
        return self._core.contact_points(first, second)

    def contact_force(self, body: int) -> tuple[float, ...]:
        return tuple(part / self._last_step for part in self._core.contact_impulse(body))

    def set_pre_contact(self, hook: Callable[[int, int, Any, Any], Surface | None] | None) -> None:
        self._hook = hook

    def hook_shape(self, shape: int, hooked: bool) -> None:
        self._has_hooked |= hooked
        self._core.hook_shape(shape, hooked)
