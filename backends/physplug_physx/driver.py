"""The 3D Driver. It keeps PhysX's scene in line with the specs, and runs the sub-steps."""

import math
from collections.abc import Iterable, Iterator
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from msgspec.structs import replace

from physplug.plugin import (
    GROUND,
    BodySpec,
    BodyState,
    BodyStates,
    CountedTime,
    Driver,
    Floats,
    Ids,
    JointLoad,
    JointSpec,
    Quaternion,
    ShapeSpec,
    Touch,
    Triple,
    Vec3,
    WorldSpec,
)
from physplug_physx import bodies, engine, joints, shapes
from physplug_physx.bodies import Body
from physplug_physx.contacts import Contacts, Pair, touches_of
from physplug_physx.engine import LARGEST, STRONGEST, ZERO, check, singles
from physplug_physx.filters import NOTHING, Filters
from physplug_physx.joints import Joint
from physplug_physx.motion import POSITION, ROTATION, SPIN, VELOCITY, Rows, table_of
from physplug_physx.overlaps import Overlaps
from physplug_physx.pace import Pace
from physplug_physx.plan import Plan
from physplug_physx.shapes import Shape
from physplug_physx.sleep import Sleep

_LONGEST_STEP = 1e3
_LOST = Vec3(math.inf, math.inf, math.inf)


class PhysxDriver(Driver[Any, Any, Any, Any, Any], CountedTime):
    def __init__(self, world: WorldSpec[Any], planar: bool = False) -> None:
        check("gravity", world.gravity)
        check("a skin", (world.skin,))
        self._world, self._planar = world, planar
        self._bodies: dict[int, Body] = {}
        self._loose: dict[int, Body] = {}
        """Those that are not fixed, and so have a row in the table."""
        self._shapes: dict[int, Shape] = {}
        self._joints: dict[int, Joint] = {}
        self._forces: dict[int, tuple[Vec3, Vec3]] = {}
        self._materials: Any = WeakValueDictionary()
        self._filters, self._contacts = Filters(), Contacts()
        self._sleep = Sleep(self._bodies, self._loose)
        self._overlaps = Overlaps(self._bodies)
        self._watched_touches: list[Touch[Triple]] = []
        self._plan: Plan | None = None
        self._before: tuple[dict[int, int], Floats] = {}, np.empty((0, 13))
        """The rows and the table from before the last sub-step."""
        self._lost: set[int] = set()
        """Bodies whose state has overflowed. PhysX is never stepped again."""
        self._pace = Pace.of(world, world.time_step)
        self._start_scene(engine.create_scene(world))

    def _start_scene(self, scene: Any) -> None:
        self._scene, self._system = scene, scene.physx_system
        self._scene_gravity = Vec3(*self._world.gravity)
        self._workers = engine.Workers(scene, self._world)

    def _move_to_new_scene(self) -> None:
        scene = engine.create_scene(self._world)
        for body in self._bodies.values():
            self._lift(body)
        self._start_scene(scene)
        for body in self._bodies.values():
            self._place(body)

    def configure(self, world: WorldSpec[Any]) -> None:
        check("gravity", world.gravity)
        old, self._world, self._plan = self._world, world, None
        if (old.threads, old.restitution_threshold) != (world.threads, world.restitution_threshold):
            self._move_to_new_scene()
        for body in self._bodies.values():
            if old.gravity != world.gravity or not world.sleep:
                self._sleep.wake(body)

    def native(self, kind: str, index: int) -> object:
        """SAPIEN's scene or rigid component, or the first of a joint's components."""
        if kind == "world":
            return self._scene
        if kind == "body":
            return self._bodies[index].actor
        return next(iter(self._joints[index].parts.values()), None)

    # Stepping

    def step(self, dt: float) -> None:
        check("a time step", (dt,), _LONGEST_STEP)
        forces, self._forces, self._watched_touches = self._forces, {}, []
        if self._lost:
            return
        if self._workers.lost:
            self._move_to_new_scene()
        plan = self._prepare(dt)
        pushes = [(self._bodies[index], *push) for index, push in forces.items()] + plan.weights
        table = table_of(self._system)
        for _ in range(self._pace.substeps):
            fastest = float(np.abs(table[:, VELOCITY.start :]).max())
            # A joint must turn by less than half a turn between two counts.
            if fastest * dt > 0.5:
                self._count_turns(plan)
            plan.rows.look_ahead(table, fastest, self._pace.substep)
            self._before = plan.rows.of_body, table
            self._run_substep(plan, pushes)
            table = table_of(self._system)
            if not np.abs(table).max() < LARGEST:
                sane = np.abs(table).max(axis=1) < LARGEST
                self._lost = {index for index, row in plan.rows.of_body.items() if not sane[row]}
                if self._lost:
                    return
            if self._contacts.watched:
                self._watched_touches += self._touches(self._contacts.of_watched(self._system), 1)
        self._count_turns(plan)
        if self._sleep.advance(dt) and self._world.sleep:
            self._let_sleep()

    def _prepare(self, dt: float) -> Plan:
        if self._plan is None:
            rows = Rows(self._system, self._loose, self._world.continuous)
            gravities = Vec3(*self._world.gravity), self._scene_gravity
            self._plan = Plan(rows, self._loose.values(), self._joints.values(), *gravities)
        pace = Pace.of(self._world, dt, self._plan.motored)
        self._system.timestep = pace.substep
        if pace != self._pace:
            self._pace = pace
            for body in self._loose.values():
                body.tune(pace)
            for joint in self._joints.values():
                joint.build(pace)
        return self._plan

    def _run_substep(self, plan: Plan, pushes: list[tuple[Body, Vec3, Vec3]]) -> None:
        for body, force, torque in pushes:
            if body.live and not body.actor.is_sleeping:
                body.actor.add_force_torque(singles(force), singles(torque))
        for joint in plan.aimed:
            if not joint.at_rest:
                joint.aim()
        for body in plan.movable:
            if body.state[2:4] != (ZERO, ZERO):
                body.glide(self._pace.substep)
        for body in plan.haunted:
            body.haunt()
        created_asleep, plan.created_asleep = plan.created_asleep, []
        self._sleep.prepare_created_asleep(created_asleep)
        self.advanced += self._pace.substep
        self._system.step()
        self._contacts.stepped()
        for body in self._overlaps.review(self._contacts, self._system, self._pace.substep):
            body.stirred_at = self._sleep.now
        if created_asleep:
            self._sleep.settle_created_asleep(
                created_asleep, self._contacts.links(self._system), self._joined()
            )

    def _count_turns(self, plan: Plan) -> None:
        for joint in plan.counted:
            if not joint.at_rest:
                joint.count_turns()

    def _let_sleep(self) -> None:
        for joint in self._joints.values():
            if joint.driving:
                self._stir(joint)
        if self._sleep.check():
            self._sleep.settle([*self._contacts.links(self._system), *self._joined()])

    def _joined(self) -> Iterator[tuple[int, int]]:
        return ((j.spec.first, j.spec.second) for j in self._joints.values() if j.parts)

    # Bodies

    def add_body(
        self, body: int, spec: BodySpec[Any, Any], state: BodyState[Any, Any, Any]
    ) -> None:
        spec = _in_vectors(spec)
        position, rotation, velocity, spin, sleeping = state
        check("a position or a velocity", (*position, *velocity, *spin))
        sleeping = sleeping and self._world.sleep
        state = BodyState(
            Vec3(*position), Quaternion(*rotation), Vec3(*velocity), Vec3(*spin), sleeping
        )
        added = self._bodies[body] = Body(spec, state)
        # The ground keeps the table from being empty.
        added.stirred_at, added.anchored = self._sleep.now, body == GROUND
        self._sort(body)
        self._place(added)

    def _sort(self, body: int) -> None:
        if self._bodies[body].fixed:
            self._loose.pop(body, None)
        else:
            self._loose[body] = self._bodies[body]

    def update_body(self, body: int, spec: BodySpec[Any, Any]) -> None:
        spec, mine = _in_vectors(spec), self._bodies[body]
        if (spec.kind, spec.enabled) == (mine.spec.kind, mine.spec.enabled):
            mine.spec, self._plan = spec, None
            mine.tune(self._pace)
            if not mine.starts_asleep or not spec.can_sleep:
                self._sleep.wake(mine)
            return
        self._disturb(mine)
        self._lift(mine)
        mine.spec = spec
        self._sort(body)
        if spec.kind == "static":
            mine.set_velocity(ZERO, ZERO)
        self._place(mine)
        self._disturb(mine)

    def remove_body(self, body: int) -> None:
        self._lift(self._bodies.pop(body))
        self._loose.pop(body, None)
        self._forces.pop(body, None)
        self._before[0].pop(body, None)

    def _place(self, body: Body) -> None:
        """Put an enabled body in the scene, with new colliders and joint parts."""
        self._plan = None
        if body.spec.enabled:
            body.enter(self._scene, self._planar)
            body.tune(self._pace)
            self._contacts.welcome(body.actor)
            for shape in body.shapes.values():
                shape.colliders = self._colliders(body, shape.spec)
                self._attach(shape)
            for joint in body.joints:
                self._joints[joint].build(self._pace)

    def _lift(self, body: Body) -> None:
        self._plan = None
        if body.actor:
            for joint in body.joints:
                self._joints[joint].dismantle()
            self._contacts.bury(body.actor, body.leave())
            for shape in body.shapes.values():
                self._contacts.forget(shape)
                shape.colliders = []

    def _disturb(self, body: Body) -> None:
        """Wake a body, and all that may lean on it."""
        self._sleep.wake_near(body)
        self._sleep.wake(body)
        for joint in body.joints:
            self._stir(self._joints[joint])

    def pose(self, body: int) -> tuple[Any, Any]:
        return (_LOST, engine.IDENTITY) if body in self._lost else self._bodies[body].pose()

    def set_pose(self, body: int, position: Any, rotation: Any) -> None:
        check("a position", position)
        mine = self._bodies[body]
        self._disturb(mine)
        mine.set_pose(Vec3(*position), Quaternion(*rotation))
        self._sleep.wake_near(mine)
        self._overlaps.suspect(body)
        for joint in mine.joints:
            self._joints[joint].count_turns()

    def velocity(self, body: int) -> tuple[Any, Any]:
        return (_LOST, ZERO) if body in self._lost else self._bodies[body].velocity()

    def set_velocity(self, body: int, velocity: Any, angular_velocity: Any) -> None:
        check("a velocity", (*velocity, *angular_velocity))
        mine = self._bodies[body]
        mine.set_velocity(Vec3(*velocity), Vec3(*angular_velocity))
        if not any(velocity) and not any(angular_velocity):
            return
        if mine.spec.kind == "movable":
            self._disturb(mine)
        self._sleep.wake(mine)

    def read_bodies(self, bodies: Ids) -> BodyStates:
        if self._plan is None or self._lost:
            return super().read_bodies(bodies)
        indices, rows = bodies.tolist(), self._plan.rows.of_body
        members = [self._bodies[index] for index in indices]
        table = table_of(self._system)[[rows.get(index, 0) for index in indices]]
        table = table.astype(np.float64)
        columns = [table[:, part].copy() for part in (POSITION, ROTATION, VELOCITY, SPIN)]
        for row, body in enumerate(members):
            if not body.live:
                for column, value in zip(columns, body.state[:4], strict=True):
                    column[row] = value
        p, r, v, w = columns
        return BodyStates(p, r, v, w, np.array([body.sleeping for body in members]))

    def is_sleeping(self, body: int) -> bool:
        return self._bodies[body].sleeping

    def set_sleeping(self, body: int, sleeping: bool) -> None:
        mine = self._bodies[body]
        if not sleeping:
            self._sleep.wake(mine)
        elif self._world.sleep and mine.spec.kind == "dynamic" and not mine.sleeping:
            mine.doze()
            self._plan = None
            self._forces.pop(body, None)
            self._sleep.forget_bounds()

    def apply_force(self, body: int, force: Any, torque: Any, wake: bool = True) -> None:
        check("a force", (*force, *torque), STRONGEST)
        if self._rouse(self._bodies[body], wake):
            old = self._forces.get(body, (ZERO, ZERO))
            self._forces[body] = old[0] + force, old[1] + torque

    def apply_impulse(
        self, body: int, impulse: Any, angular_impulse: Any, wake: bool = True
    ) -> None:
        mine = self._bodies[body]
        if mine.spec.kind == "dynamic":
            velocity, spin = mine.after_impulse(Vec3(*impulse), Vec3(*angular_impulse))
            check("a velocity", (*velocity, *spin))
            if self._rouse(mine, wake):
                mine.set_velocity(velocity, spin)

    def _rouse(self, body: Body, wake: bool) -> bool:
        """Returns whether a push reaches the body."""
        if wake:
            self._sleep.wake(body)
        return not body.sleeping

    # Shapes

    def add_shape(self, shape: int, body: int, spec: ShapeSpec[Any]) -> None:
        owner = self._bodies[body]
        self._install(Shape(shape, body, spec, shapes.sort_of(spec), self._colliders(owner, spec)))
        if owner.starts_asleep:
            self._sleep.forget_bounds()
        else:
            self._sleep.wake_near(owner, created_asleep=False)

    def update_shape(self, shape: int, spec: ShapeSpec[Any]) -> None:
        mine = self._shapes[shape]
        body, sort = self._bodies[mine.body], shapes.sort_of(spec)
        if spec.pieces != mine.spec.pieces or spec.sensor != mine.spec.sensor:
            new = Shape(shape, mine.body, spec, sort, self._colliders(body, spec))
            self._filters.take(sort)
            self._retire(mine)
            self._install(new)
            self._filters.release(sort)
            self._sweep_out(body)
        else:
            self._filters.take(sort)
            self._filters.release(mine.sort)
            old_sort, mine.spec, mine.sort = mine.sort, spec, sort
            for collider in mine.colliders:
                collider.native.physical_material = shapes.material_of(spec, self._materials)
            if sort != old_sort:
                self._refilter(mine)
        self._disturb(body)

    def remove_shape(self, shape: int) -> None:
        mine = self._shapes[shape]
        self._retire(mine)
        self._contacts.watched.discard(shape)
        self._sweep_out(self._bodies[mine.body])

    def _colliders(self, body: Body, spec: ShapeSpec[Any]) -> list[shapes.Collider]:
        material = shapes.material_of(spec, self._materials)
        dynamic = body.spec.kind == "dynamic"
        return shapes.colliders_of(spec.pieces, dynamic, self._world.skin, material)

    def _install(self, shape: Shape) -> None:
        self._filters.take(shape.sort)
        body = self._bodies[shape.body]
        self._shapes[shape.id] = body.shapes[shape.id] = shape
        if body.actor:
            self._attach(shape)
        else:
            shape.colliders = []

    def _attach(self, shape: Shape) -> None:
        self._plan = None
        self._refilter(shape)
        self._bodies[shape.body].attach(shape, self._scene, self._planar)
        self._overlaps.suspect(shape.body)
        self._contacts.enrol(shape)

    def _refilter(self, shape: Shape) -> None:
        changed = self._shapes.values() if self._filters.stale else (shape,)
        self._filters.stale = False
        for each in changed:
            for collider in each.colliders:
                collider.native.set_collision_groups(self._filters.words(each.sort))

    def _retire(self, shape: Shape) -> None:
        body = self._bodies[shape.body]
        self._disturb(body)
        del self._shapes[shape.id], body.shapes[shape.id]
        self._filters.release(shape.sort)
        self._contacts.forget(shape)
        for collider in shape.colliders:
            collider.native.set_collision_groups(NOTHING)
        body.retired += shape.colliders

    def _sweep_out(self, body: Body) -> None:
        """Make a body anew once most of its colliders are retired."""
        if len(body.retired) > 16 + 2 * len(body.shapes):
            self._lift(body)
            self._place(body)

    # Joints

    def add_joint(self, joint: int, spec: JointSpec[Any]) -> None:
        joints.check_spec(spec)
        ends = self._anchor(spec.first), self._anchor(spec.second)
        mine = self._joints[joint] = Joint(spec, *ends, self._planar, self._pace)
        mine.build(self._pace)
        self._plan = None
        for body in ends:
            body.joints[joint] = None
            if body.live and not body.starts_asleep:
                self._sleep.wake(body)

    def _anchor(self, index: int) -> Body:
        body = self._bodies[index]
        was_fixed, body.anchored = body.fixed, True
        if was_fixed:
            self._lift(body)
            self._sort(index)
            self._place(body)
        return body

    def update_joint(self, joint: int, spec: JointSpec[Any]) -> None:
        joints.check_spec(spec)
        mine = self._joints[joint]
        before = mine.aimed, mine.spec.motor is None
        mine.update(spec)
        if before != (mine.aimed, spec.motor is None):
            self._plan = None
        self._stir(mine)

    def remove_joint(self, joint: int) -> None:
        mine = self._joints.pop(joint)
        mine.dismantle()
        del mine.first.joints[joint], mine.second.joints[joint]
        self._plan = None
        self._stir(mine)

    def _stir(self, joint: Joint) -> None:
        self._sleep.wake(joint.first)
        self._sleep.wake(joint.second)

    def joint_angle(self, joint: int) -> float:
        return self._joints[joint].angle

    def joint_load(self, joint: int) -> JointLoad[Any, Any]:
        raise AssertionError("joint_loads is not declared, so physplug asks for none.")

    # Contacts

    def watch_shape(self, shape: int, watched: bool) -> None:
        (self._contacts.watched.add if watched else self._contacts.watched.discard)(shape)

    def watched_touches(self) -> Iterable[Touch[Triple]]:
        return self._watched_touches

    def touches(self, body: int | None) -> Iterable[Touch[Triple]]:
        # Only the last sub-step's impulses are known, and they stand for the others.
        return self._touches(self._contacts.of_body(self._system, body), self._pace.substeps)

    def _touches(self, pairs: Iterable[Pair], scale: int) -> list[Touch[Triple]]:
        return [] if self._lost else touches_of(pairs, self._approach, scale)

    def _approach(self, first: int, second: int, point: Vec3, normal: Vec3) -> float:
        return (self._was_moving(first, point) - self._was_moving(second, point)).dot(normal)

    def _was_moving(self, index: int, point: Vec3) -> Vec3:
        (rows, table), body = self._before, self._bodies[index]
        if not body.live or index not in rows:
            return body.velocity_at(point)
        w, x, y, z, *_ = row = table[rows[index]].tolist()
        center = body.spec.center.rotated((x, y, z, w)) + row[POSITION]
        moving: Vec3 = Vec3(*row[SPIN]).cross(point - center) + row[VELOCITY]
        return moving


def _in_vectors(spec: BodySpec[Any, Any]) -> BodySpec[Any, Any]:
    bodies.check_spec(spec)
    return replace(spec, center=Vec3(*spec.center))
