"""The Driver. Rapier's bodies hold the state, and a change to a multibody builds the world anew."""

import math
from collections import ChainMap
from collections.abc import Iterable
from typing import Any

import numpy as np
from msgspec.structs import replace

from physplug.plugin import (
    BodySpec,
    BodyState,
    CountedTime,
    Driver,
    Floats,
    Ids,
    JointSpec,
    ShapeSpec,
    SimulationError,
    TouchTuple,
    Triple,
    WorldSpec,
)
from physplug_rapier import planning, sleep, trees
from physplug_rapier.bodies import Body, check_body
from physplug_rapier.contacts import Contacts
from physplug_rapier.engine import STRONGEST, check, forks, isometry, rapier
from physplug_rapier.joints import Joint, free_axes
from physplug_rapier.schedule import Schedule, solver_substeps
from physplug_rapier.shapes import Shape, forms_of, is_bare

_NOWHERE = (math.nan,) * 3
_LOST: BodyState[Any, Any, Any] = BodyState(_NOWHERE, (math.nan,) * 4, _NOWHERE, _NOWHERE)


class RapierDriver(Driver[Any, Any, Any, Any, Any], CountedTime):
    def __init__(self, world: WorldSpec[Any], planar: bool = False) -> None:
        check("gravity", world.gravity)
        self._settings, self._planar = world, planar
        self._bodies: dict[int, Body] = {}
        self._shapes: dict[int, Shape] = {}
        self._joints: dict[int, Joint] = {}
        self._trees: list[trees.Tree] = []
        self._watched: dict[int, Shape] = {}
        self._forces: dict[Body, list[float]] = {}
        self._drowsy: dict[int, bool] = {}
        """The bodies that were put to sleep since the last step, and whether they started so."""
        self._lost: dict[int, BodyState[Any, Any, Any]] = {}
        """The states that Rapier does not have: those that it gave up on, and all in a rebuild."""
        self._stale = False
        """Whether the multibodies are out of date."""
        solver_substeps(world)
        self._schedule = Schedule(world.time_step, world, (), ())
        self._dt = 0.0
        """What the schedule is made for, or 0 while it is out of date."""
        self._start(rapier.PhysicsWorld())
        self._stepped = self._contacts
        """Those of the world that took the last step."""

    # The world

    def _start(self, world: Any) -> None:
        self._world, self._contacts = world, Contacts(world)
        self._pool: tuple[int, int] | None = None
        self._hooks = self._contacts.hooks
        self._ground = world.add_body(rapier.RigidBody.fixed()) if self._planar else None
        world.physics_pipeline.counters.disable()
        self._dt = 0.0

    def configure(self, world: WorldSpec[Any]) -> None:
        check("gravity", world.gravity)
        old, self._settings, self._dt = self._settings, world, 0.0
        if (old.gravity, old.sleep, old.continuous) != (
            world.gravity,
            world.sleep,
            world.continuous,
        ):
            self._drowsy.clear()
            for body in self._bodies.values():
                body.configure(world)
            self._world.wake_up_all()

    def _outdate(self) -> None:
        for tree in self._trees:
            tree.unsettle()
        self._stale = True

    def _rebuild(self) -> None:
        plans = planning.plan(self._bodies, self._joints, self._planar)
        self._lost = states = {i: body.state() for i, body in self._bodies.items()}
        world = rapier.PhysicsWorld()
        for i, body in self._bodies.items():
            body.tree = None
            body.insert(world, states[i])
        for joint in self._joints.values():
            joint.forget()
        self._trees = [trees.Tree(links, world, self._planar) for links in plans]
        self._start(world := trees.completed(world, self._trees, self._joints))
        for body in self._bodies.values():
            body.native = world.rigid_bodies[body.handle]
            body.weigh(world, self._ground)
            body.configure(self._settings)
        for shape in self._shapes.values():
            self._insert(shape)
        for tree in self._trees:
            tree.attach(world)
        for joint in self._joints.values():
            self._tune(joint)
        for tree in self._trees:
            tree.write(world)
        for i, body in self._bodies.items():
            if states[i].sleeping:
                body.native.sleep()
                self._drowsy.setdefault(i, False)
        self._stale, self._lost = False, {}

    def _retime(self, dt: float) -> None:
        self._schedule = Schedule(dt, self._settings, self._bodies.values(), self._joints.values())
        self._schedule.apply(self._world, self._trees)
        self._hooks.threshold = self._settings.restitution_threshold
        self._contacts.expect(self._schedule.count)
        self._dt = dt

    def step(self, dt: float) -> None:
        if self._lost:
            return
        if self._stale:
            self._rebuild()
        world = self._world
        if dt != self._dt:
            self._retime(dt)
        schedule = self._schedule
        if self._pool != (pool := (forks[0], self._settings.threads)):
            world.set_num_threads(pool[1])  # Rapier's shared threads would hang in a forked child
            self._pool = pool
        for tree in self._trees:
            if tree.stirred:
                tree.write(world)
        sleepers = self._sleepers() if self._drowsy else []
        for joint in schedule.towed:
            if (joint.second if joint.first.spec.mass else joint.first).native.is_moving:
                self._wake(joint)
        for joint in schedule.driven:
            speeds = joint.tree.native.generalized_velocity() if joint.tree else [joint.rate()]
            if max(map(abs, speeds)) > sleep.STALLED:
                self._wake(joint)
        for body in schedule.dragged:
            if not body.native.is_sleeping:
                self._push(body, *body.drag(dt))
        forces, self._forces = self._forces, {}
        for body, (x, y, z, p, q, r) in forces.items():
            body.native.add_force((x, y, z), False)
            body.native.add_torque((p, q, r), False)
        self._stepped = self._contacts
        self._contacts.begin(schedule.h)
        for _ in range(schedule.count):
            if not self._lost:
                self._substep(dt / schedule.count)
            while sleepers:
                sleepers.pop().settle()
        for body in forces:
            body.native.reset_forces(False)
            body.native.reset_torques(False)
        for joint in schedule.followed:
            joint.follow(dt / schedule.count if joint.is_aimed else dt)

    def _substep(self, h: float) -> None:
        self._schedule.aim(h)
        for tree in self._trees:
            tree.known = None
        self.advanced += h
        try:
            self._world.step()
        except BaseException as error:
            if type(error).__name__ == "PanicException":  # which the binding does not export
                raise SimulationError(f"Rapier failed: {error}") from None
            raise
        if not self._world.quarantine.is_empty():
            self._give_up()
        elif self._watched:
            self._contacts.note(self._watched.values())

    def _give_up(self) -> None:
        """Rapier would carry on without them."""
        found = set(self._world.quarantine.bodies)
        self._lost = {i: _LOST for i, body in self._bodies.items() if body.handle in found}
        if not self._lost:
            raise SimulationError("Rapier found a collider's place no longer finite")

    def _wake(self, joint: Joint) -> None:
        for i, body in ((joint.spec.first, joint.first), (joint.spec.second, joint.second)):
            if body.spec.mass:
                self._drowsy.pop(i, None)
                body.native.wake_up()

    def _sleepers(self) -> list[Body]:
        """Rapier wakes what has a new joint, so these float through a sub-step and then settle."""
        drowsy, self._drowsy = self._drowsy, {}
        born = {body for body, started_so in drowsy.items() if started_so}
        roused = sleep.disturbed(self._world, self._shapes.values(), born) if born else set()
        for body in roused:
            self._bodies[body].native.wake_up()
        sleepers = [self._bodies[body] for body in drowsy if body not in roused]
        for each in sleepers:
            each.native.gravity_scale = 0.0
        return sleepers

    def native(self, kind: str, index: int) -> object:
        if self._stale and not self._lost:
            self._rebuild()
        if kind == "joint":
            return next(iter(self._joints[index].natives), None)
        return self._world if kind == "world" else self._bodies[index].native

    # Bodies

    def add_body(
        self, body: int, spec: BodySpec[Any, Any], state: BodyState[Any, Any, Any]
    ) -> None:
        check("a position or a speed", (*state.position, *state.velocity, *state.angular_velocity))
        check_body(spec)
        made = Body(spec)
        made.insert(self._world, state)
        self._bodies[body] = made
        self._refresh(made)
        if state.sleeping and spec.mass:
            made.native.sleep()
            self._drowsy[body] = True

    def _refresh(self, body: Body) -> None:
        body.weigh(self._world, self._ground)
        body.configure(self._settings)
        body.damp(self._schedule.h)
        if body.spec.linear_damping or body.spec.angular_damping:
            self._dt = 0.0

    def update_body(self, body: int, spec: BodySpec[Any, Any]) -> None:
        check_body(spec)
        made = self._bodies[body]
        old, (velocity, spin) = made.spec, made.velocity()
        planning.require_fit(self._joints, made.joints, lambda b: spec if b is made else b.spec)
        if made.joints:
            self._outdate()
        made.spec = spec
        self._refresh(made)
        if spec.kind != "static":
            made.native.linvel, made.native.angvel = velocity, spin
        if not spec.mass:
            self._forces.pop(made, None)
            self._drowsy.pop(body, None)
        if (old.kind, old.enabled) != (spec.kind, spec.enabled):
            for shape in made.shapes:
                self.update_shape(shape, self._shapes[shape].spec)
        if body in self._drowsy:
            made.native.sleep()

    def remove_body(self, body: int) -> None:
        made = self._bodies.pop(body)
        self._forces.pop(made, None)
        self._drowsy.pop(body, None)
        if not made.tree:  # which is out of date, as the body's joints are gone
            self._world.remove_body(made.handle)
        if made.spec.linear_damping or made.spec.angular_damping:
            self._dt = 0.0

    def pose(self, body: int) -> Any:
        return self._lost[body][:2] if body in self._lost else self._bodies[body].pose()

    def velocity(self, body: int) -> Any:
        return self._lost[body][2:4] if body in self._lost else self._bodies[body].velocity()

    def set_pose(self, body: int, position: Any, rotation: Any) -> None:
        self._place([(body, position, rotation)])

    def set_poses(self, bodies: Ids, positions: Floats, rotations: Floats) -> None:
        self._place(list(zip(bodies.tolist(), positions.tolist(), rotations.tolist(), strict=True)))

    def _place(self, poses: list[tuple[int, Any, Any]]) -> None:
        for _, position, _ in poses:
            check("a position", position)
        for body, position, rotation in poses:
            made = self._bodies[body]
            if made.tree:
                made.tree.unsettle()
            made.native.position = isometry(position, rotation)
            self._stepped.teleported.add(body)
            self._drowsy.pop(body, None)
        for joint in {joint for body, _, _ in poses for joint in self._bodies[body].joints}:
            self._joints[joint].count_turns()

    def _stirred(self, body: int) -> Body:
        made = self._bodies[body]
        self._drowsy.pop(body, None)
        if made.tree:
            made.tree.stir()
        return made

    def set_velocity(self, body: int, velocity: Any, angular_velocity: Any) -> None:
        check("a speed", (*velocity, *angular_velocity))
        made = self._stirred(body)
        made.native.linvel, made.native.angvel = tuple(velocity), tuple(angular_velocity)
        made.kick = 0.0

    def is_sleeping(self, body: int) -> bool:
        made = self._bodies[body]
        return bool(made.spec.mass and not self._lost and made.native.is_sleeping)

    def set_sleeping(self, body: int, sleeping: bool) -> None:
        made = self._bodies[body]
        if not sleeping:
            self._drowsy.pop(body, None)
            made.native.wake_up()
            return
        self._drowsy.setdefault(body, False)
        if made.tree:
            made.tree.stop()
        for each in [link.body for link in made.tree.links] if made.tree else [made]:
            each.native.sleep()

    def apply_force(self, body: int, force: Any, torque: Any, wake: bool = True) -> None:
        check("a force", (*force, *torque), STRONGEST)
        made = self._bodies[body]
        if wake:
            self._drowsy.pop(body, None)
            made.native.wake_up()
        if not made.native.is_sleeping:
            self._push(made, force, torque)

    def _push(self, body: Body, force: Any, torque: Any) -> None:
        old = self._forces.get(body)
        new = [*force, *torque]
        self._forces[body] = [a + b for a, b in zip(old, new, strict=True)] if old else new

    def apply_impulse(self, body: int, impulse: Any, angular: Any, wake: bool = True) -> None:
        check("an impulse", (*impulse, *angular), STRONGEST)
        if wake or not self._bodies[body].native.is_sleeping:
            made = self._stirred(body)
            before = made.velocity()
            made.native.apply_impulse(tuple(impulse), wake)
            made.native.apply_torque_impulse(tuple(angular), wake)
            if made.joints:
                made.kick = made.kick + np.subtract(made.velocity(), before).ravel()

    # Shapes

    def _new_shape(self, shape: int, body: int, spec: ShapeSpec[Any]) -> Shape:
        old, moves = self._shapes.get(shape), bool(self._bodies[body].spec.mass)
        same = old and (old.spec.pieces, old.spec.sensor, old.moves) == (
            spec.pieces,
            spec.sensor,
            moves,
        )
        forms = old.forms if old and same else forms_of(spec, self._planar, moves)
        return Shape(shape, body, spec, forms, moves, is_bare(spec), shape in self._watched)

    def _insert(self, shape: Shape) -> None:
        body = self._bodies[shape.body]
        shape.insert(self._world, body.handle, self._settings, self._contacts.events)
        self._hooks.shapes.update(dict.fromkeys(shape.handles, shape))
        self._shapes[shape.id] = shape
        self._hook(shape)
        body.shapes.add(shape.id)
        if shape.watched:
            self._watched[shape.id] = shape
        if shape.body in self._drowsy:
            body.native.sleep()

    def _hook(self, shape: Shape) -> None:
        if shape.hooks().bits:  # a world with hooks is slower, even if no collider uses them
            self._world.physics_hooks = self._hooks

    def _take_out(self, shape: Shape) -> None:
        for handle in shape.handles:
            self._world.remove_collider(handle)
            del self._hooks.shapes[handle]
        if self._stepped is not self._contacts:
            hooks = self._stepped.hooks
            hooks.shapes = {h: each for h, each in hooks.shapes.items() if each is not shape}

    def add_shape(self, shape: int, body: int, spec: ShapeSpec[Any]) -> None:
        self._insert(self._new_shape(shape, body, spec))

    def update_shape(self, shape: int, spec: ShapeSpec[Any]) -> None:
        old = self._shapes[shape]
        new = self._new_shape(shape, old.body, spec)
        self._take_out(old)
        self._insert(new)

    def remove_shape(self, shape: int) -> None:
        old = self._shapes.pop(shape)
        self._take_out(old)
        self._bodies[old.body].shapes.discard(shape)
        self._watched.pop(shape, None)

    def watch_shape(self, shape: int, watched: bool) -> None:
        made = self._shapes[shape]
        made.watched = watched
        self._watched.pop(shape, None)
        if watched:
            self._watched[shape] = made
        for handle in made.handles:
            self._world.colliders[handle].active_hooks = made.hooks()
        self._hook(made)

    def watched_touches(self) -> Iterable[TouchTuple[Triple]]:
        return self._stepped.during(self._apart)

    def touches(self, body: int | None) -> Iterable[TouchTuple[Triple]]:
        contacts = self._stepped
        colliders: Iterable[Any] | None = None
        if body is not None and contacts is self._contacts:
            shapes = (self._shapes[shape] for shape in self._bodies[body].shapes)
            colliders = (handle for shape in shapes for handle in shape.handles)
        elif body is not None:
            colliders = (h for h, shape in contacts.hooks.shapes.items() if shape.body == body)
        return contacts.at_the_end(colliders, self._apart)

    def _apart(self, first: int, second: int) -> bool:
        shared = self._bodies[first].joints & self._bodies[second].joints
        return first == second or not all(self._joints[joint].spec.collide for joint in shared)

    # Joints

    def _tune(self, joint: Joint) -> None:
        if joint.acts:
            joint.tune(self._world, self._settings.time_step)
        self._dt = 0.0

    def add_joint(self, joint: int, spec: JointSpec[Any]) -> None:
        check("an anchor", (*spec.first_anchor, *spec.second_anchor))
        made = Joint(spec, self._bodies[spec.first], self._bodies[spec.second], self._planar)
        wanted = [*(spec.geared or ()), *[joint] * bool(spec.armature)]
        planning.require_fit(ChainMap({joint: made}, self._joints), wanted, forced=True)
        if (
            spec.type in planning.TREE_TYPES
            or spec.geared
            or (self._trees and planning.is_rigid(spec))
        ):
            self._outdate()
        if spec.geared:
            first, second = (self._joints[i].position() for i in spec.geared)
            made.total = first + spec.ratio * second
            for i in spec.geared:
                self._joints[i].gears += 1
        self._joints[joint] = made
        made.first.joints.add(joint)
        made.second.joints.add(joint)
        if not self._stale:
            self._tune(made)
        self._rouse(made)

    def _rouse(self, joint: Joint) -> None:
        """Wake its bodies, but not those that are still being given their joints."""
        for i, body in ((joint.spec.first, joint.first), (joint.spec.second, joint.second)):
            if body.spec.mass and not self._drowsy.get(i):
                self._drowsy.pop(i, None)
                body.native.wake_up()

    def update_joint(self, joint: int, spec: JointSpec[Any]) -> None:
        made = self._joints[joint]
        if spec.armature and not made.spec.armature:
            planning.require_fit(self._joints, [joint], forced=True)
        old, made.spec = made.spec, spec
        self._wake(made)
        if self._stale or not made.acts:
            return
        if old.drive and spec.drive and _alike(old, spec):
            made.drive(self._settings.time_step)
        elif self._structure(old) != self._structure(spec):
            made.spec = old
            self._outdate()
            made.spec = spec
        else:
            before = made.work, not (old.drive or old.motor)
            made.tune(self._world, self._settings.time_step)
            if before != (made.work, not (spec.drive or spec.motor)):
                self._dt = 0.0
            if made.tree and (old.damping, old.armature) != (spec.damping, spec.armature):
                made.tree.resist()

    def _structure(self, spec: JointSpec[Any]) -> object:
        """What cannot change in a multibody that is built."""
        if spec.type not in planning.TREE_TYPES:
            return planning.is_rigid(spec)
        return free_axes(spec, self._planar), spec.friction, bool(spec.armature)

    def remove_joint(self, joint: int) -> None:
        made = self._joints[joint]
        if made.tree or made.spec.geared:
            self._outdate()
        made.remove(self._world)
        del self._joints[joint]
        for i in made.spec.geared or ():
            self._joints[i].gears -= 1
        made.first.joints.discard(joint)
        made.second.joints.discard(joint)
        self._wake(made)
        self._dt = 0.0

    def joint_angle(self, joint: int) -> float:
        made = self._joints[joint]
        return float(made.tree.angle(made)) if made.tree and not self._lost else made.angle


def _alike(old: Any, new: Any) -> bool:
    """Whether two joints differ only in what their drives aim for."""
    return bool(
        old.drive[2:4] == new.drive[2:4]
        and old.drive[5:] == new.drive[5:]
        and replace(old, drive=new.drive) == new
    )
