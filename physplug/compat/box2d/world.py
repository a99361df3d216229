"""The world, and the callbacks of its queries."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar

import physplug as pp
from physplug.compat.box2d import joint_definitions as defs
from physplug.compat.box2d.assembly import assemble
from physplug.compat.box2d.bodies import (
    b2_dynamicBody,
    b2_kinematicBody,
    b2_staticBody,
    b2Body,
    b2BodyDef,
)
from physplug.compat.box2d.contacts import b2Contact
from physplug.compat.box2d.drawing import b2Draw, draw_world
from physplug.compat.box2d.fixtures import b2Fixture
from physplug.compat.box2d.gaps import Keywords, lacks
from physplug.compat.box2d.joints import JOINT_CLASSES, b2GearJoint, b2Joint, b2RevoluteJoint
from physplug.compat.box2d.stages import give_back, stage_for
from physplug.compat.box2d.vectors import b2AABB, b2Vec2, pair

_MASS_KEYWORDS = ("massData", "localCenter", "inertia", "mass")


class b2QueryCallback(Keywords):
    def ReportFixture(self, fixture: b2Fixture) -> bool:
        """Return False to end the query."""
        raise NotImplementedError


class b2RayCastCallback(Keywords):
    def ReportFixture(
        self, fixture: b2Fixture, point: b2Vec2, normal: b2Vec2, fraction: float
    ) -> float:
        """Return -1 to skip the hit, 0 to end the ray, or the fraction to clip it to."""
        raise NotImplementedError


class b2DestructionListener(Keywords):
    def SayGoodbye(self, doomed: b2Joint | b2Fixture) -> None:
        """Called for each joint and fixture that goes with a destroyed body."""


def _body_maker(body_type: int) -> Any:
    return lambda world, **values: world.CreateBody(**values | {"type": body_type})


def _joint_maker(definition: type[defs.b2JointDef]) -> Any:
    return lambda world, **values: world.CreateJoint(definition(**values))


def _fixed_flag(name: str, usual: bool) -> Any:
    def put(_: object, value: bool) -> None:
        if bool(value) != usual:
            raise pp.UnsupportedFeatureError(
                f"physplug's stand-in for pybox2d keeps b2World.{name} at {usual}."
            )

    return property(lambda _: usual, put)


@lacks("GetFatAABB MoveProxy ShiftOrigin TestOverlap TouchProxy treeBalance treeQuality")
class b2BroadPhase:
    def __init__(self, world: b2World) -> None:
        self._world = world

    proxyCount = property(lambda self: self._world.proxyCount)

    @property
    def treeHeight(self) -> int:
        """That of a balanced tree of the proxies, since backends do not show their own."""
        return max(self._world.proxyCount - 1, 0).bit_length()


def _worlds(name: str) -> Any:
    return property(
        lambda self: getattr(self._world, name), lambda self, new: setattr(self._world, name, new)
    )


@lacks("AddPair Collide Destroy allocator")
class b2ContactManager:
    def __init__(self, world: b2World) -> None:
        self._world, self.broadPhase = world, b2BroadPhase(world)

    contactCount = _worlds("contactCount")
    contactFilter = _worlds("contactFilter")
    contactListener = _worlds("contactListener")
    contactList = property(lambda self: next(iter(self._world.contacts), None))

    def FindNewContacts(self) -> None:
        """Every backend does so before it solves."""


@lacks("Dump GetProfile GetTreeBalance GetTreeQuality ShiftOrigin")
class b2World:
    _installed: ClassVar[pp.PhysicsSystem | None] = None
    """The one that `install` chose."""

    def __init__(self, gravity: Any = (0, -10), doSleep: bool = True, **values: Any) -> None:
        """`doSleep` is ignored, as pybox2d ignores it: call `SetAllowSleeping`."""
        self._system = b2World._installed or pp.system()
        self._stage = stage = stage_for(self._system, pair(gravity))
        self._world: pp.World = stage.world
        self._contacts, self._follower = stage.contacts, stage.follower
        self._bodies, self._moving = stage.follower.bodies, stage.follower.moving
        self._iterations: tuple[int, int] | None = None
        self._joints: dict[b2Joint, None] = {}
        self._changed_joints: dict[b2Joint, None] = {}
        self._new_hinges: list[b2RevoluteJoint] = []
        self._forces: dict[b2Body, list[float]] = {}
        self._dt = self._world.time_step
        self.autoClearForces, self.allowSleeping = True, doSleep
        self.destructionListener: Any = None
        self.renderer: b2Draw | None = None
        self.locked = False
        for name, value in values.items():
            setattr(self, name, value)

    def __del__(self) -> None:
        if "_stage" in vars(self):
            give_back(self._stage)

    warmStarting = _fixed_flag("warmStarting", True)
    continuousPhysics = _fixed_flag("continuousPhysics", True)
    subStepping = _fixed_flag("subStepping", False)

    @property
    def gravity(self) -> b2Vec2:
        return b2Vec2(self._world.gravity)

    @gravity.setter
    def gravity(self, gravity: Any) -> None:
        self._world.gravity = pair(gravity)

    def GetAllowSleeping(self) -> bool:
        return self._world.sleep

    def SetAllowSleeping(self, flag: bool) -> None:
        self._world.sleep = bool(flag)

    @property
    def contactListener(self) -> Any:
        return self._contacts.listener

    @contactListener.setter
    def contactListener(self, listener: Any) -> None:
        self._contacts.set_listener(listener)

    @property
    def contactFilter(self) -> Any:
        return self._contacts.filter

    @contactFilter.setter
    def contactFilter(self, contact_filter: Any) -> None:
        if contact_filter is not None:
            self._contacts.follow_before_solving()
        self._contacts.filter = contact_filter
        for body in self._bodies:
            for fixture in body._fixtures:
                fixture.Refilter()

    @property
    def bodies(self) -> list[b2Body]:
        return list(self._bodies)

    @property
    def joints(self) -> list[b2Joint]:
        return list(self._joints)

    @property
    def contacts(self) -> list[b2Contact]:
        return self._contacts.all()

    bodies_gen, joints_gen, contacts_gen = bodies, joints, contacts
    bodyCount = property(lambda self: len(self._bodies))
    jointCount = property(lambda self: len(self._joints))
    contactCount = property(lambda self: len(self.contacts))

    contactManager = property(b2ContactManager)

    @property
    def proxyCount(self) -> int:
        return sum(f.shape.childCount for b in self._bodies if b.active for f in b._fixtures)

    def GetTreeHeight(self) -> int:
        return b2BroadPhase(self).treeHeight

    def DrawDebugData(self) -> None:
        if self.renderer is not None:
            draw_world(self.renderer, self.bodies, self.joints)

    def __iter__(self) -> Iterator[b2Body]:
        return iter(self.bodies)

    def _sort(self, body: b2Body) -> None:
        self._forces.pop(body, None)
        if body._type == b2_staticBody:
            self._moving.pop(body, None)
        else:
            self._moving[body] = None

    def CreateBody(self, defn: b2BodyDef | None = None, **values: Any) -> b2Body:
        mass = {}
        if not values.keys().isdisjoint(_MASS_KEYWORDS):
            mass = {name: values.pop(name) for name in _MASS_KEYWORDS if name in values}
        definition = defn or b2BodyDef(**values)
        if not self._bodies and self._world.steps:
            self._stage.renew()
        body = b2Body(self, definition)
        self._bodies[body] = None
        self._sort(body)
        for name, value in mass.items():
            setattr(body, name, value)
        return body

    CreateStaticBody = _body_maker(b2_staticBody)
    CreateKinematicBody = _body_maker(b2_kinematicBody)
    CreateDynamicBody = _body_maker(b2_dynamicBody)

    def DestroyBody(self, body: b2Body) -> None:
        if body not in self._bodies:
            raise pp.DestroyedError("The body is destroyed, or is in another world.")
        goodbye = self.destructionListener
        while body._joints:
            joint = body._joints[-1]
            if goodbye is not None:
                goodbye.SayGoodbye(joint)
            self.DestroyJoint(joint)
            # A body often keeps its joint, and such a cycle would keep the world too.
            joint._definition.bodyA = joint._definition.bodyB = None
        self._contacts.end_all(body._fixtures)
        if goodbye is not None:
            for fixture in reversed(body._fixtures):
                goodbye.SayGoodbye(fixture)
        body._actor.destroy()
        body._release()
        for register in self._bodies, self._moving, self._forces:
            register.pop(body, None)

    def CreateJoint(self, defn: Any = None, type: Any = None, **values: Any) -> Any:
        for definition_class, joint_class in JOINT_CLASSES.items():
            if defn is None and type in (definition_class, joint_class):
                defn = definition_class(**values)
            if isinstance(defn, definition_class):
                break
        else:
            raise TypeError("CreateJoint takes a joint's definition, or its type and keywords.")
        ends = ("joint1", "joint2") if joint_class is b2GearJoint else ("bodyA", "bodyB")
        if not all(getattr(defn, end) for end in ends):
            raise pp.InvalidValueError(f"A {joint_class.__name__} needs {' and '.join(ends)}.")
        joint = joint_class(self, defn)
        self._joints[joint] = None
        if isinstance(joint, b2RevoluteJoint) and self._system.name != "box2d":
            self._new_hinges.append(joint)
        joint.bodyA._joints.append(joint)
        joint.bodyB._joints.append(joint)
        return joint

    CreateRevoluteJoint = _joint_maker(defs.b2RevoluteJointDef)
    CreatePrismaticJoint = _joint_maker(defs.b2PrismaticJointDef)
    CreateDistanceJoint = _joint_maker(defs.b2DistanceJointDef)
    CreatePulleyJoint = _joint_maker(defs.b2PulleyJointDef)
    CreateMouseJoint = _joint_maker(defs.b2MouseJointDef)
    CreateGearJoint = _joint_maker(defs.b2GearJointDef)
    CreateWheelJoint = _joint_maker(defs.b2WheelJointDef)
    CreateWeldJoint = _joint_maker(defs.b2WeldJointDef)
    CreateFrictionJoint = _joint_maker(defs.b2FrictionJointDef)
    CreateRopeJoint = _joint_maker(defs.b2RopeJointDef)
    CreateMotorJoint = _joint_maker(defs.b2MotorJointDef)

    def DestroyJoint(self, joint: b2Joint) -> None:
        if joint not in self._joints:
            raise pp.DestroyedError("The joint is destroyed, or is in another world.")
        if joint._joint.alive:  # A gear has gone with either of its joints.
            joint._joint.destroy()
        del self._joints[joint]
        joint.bodyA._joints.remove(joint)
        joint.bodyB._joints.remove(joint)

    def Step(self, timeStep: float, velocityIterations: int, positionIterations: int) -> None:
        if timeStep != self._dt or (velocityIterations, positionIterations) != self._iterations:
            if not float(timeStep):
                self._forces = {} if self.autoClearForces else self._forces
                return
            self._tune(float(timeStep), velocityIterations, positionIterations)
        while self._changed_joints:
            joint, _ = self._changed_joints.popitem()
            if joint._joint.alive:
                joint._pass_on()
        if self._new_hinges:
            hinges, self._new_hinges = self._new_hinges, []
            hinges = [hinge for hinge in hinges if hinge in self._joints]
            assemble(self._world, hinges, positionIterations)
        if self._forces:
            self._pass_on_forces()
        self.locked = True
        try:
            self._world.step(self._dt)
        finally:
            self.locked = False
            # The bodies have moved even if a listener raised.
            touches = self._follower.follow(self._dt)
        contacts = self._contacts
        if touches or contacts.heard or contacts.is_busy:
            contacts.finish_step(touches)

    def _tune(self, dt: float, velocity_iterations: int, position_iterations: int) -> None:
        if not dt > 0:
            raise pp.InvalidValueError(f"A step cannot be {dt:g} s long.")
        if dt != self._dt:
            self._dt = dt
            for body in self._moving:
                if any(body._dampings):
                    body._take_damping()
        if (velocity_iterations, position_iterations) != self._iterations:
            self._iterations = velocity_iterations, position_iterations
            self._stage.tune(velocity_iterations)

    def _pass_on_forces(self) -> None:
        forces = self._forces
        if self.autoClearForces:
            self._forces = {}
        for body, (x, y, torque) in forces.items():
            if x or y:
                body._actor.add_force((x, y))
            if torque:
                body._actor.add_torque(torque)

    def ClearForces(self) -> None:
        self._forces.clear()

    def QueryAABB(self, callback: b2QueryCallback, aabb: b2AABB) -> None:
        corners = aabb.lowerBound.tuple, aabb.upperBound.tuple
        for shape in self._world.shapes_in_box(*corners, sensors=True):
            if shape.alive and not callback.ReportFixture(shape.user_data):
                return

    def RayCast(self, callback: b2RayCastCallback, point1: Any, point2: Any) -> None:
        reach = 1.0
        for hit in self._world.ray_cast_all(pair(point1), pair(point2), sensors=True):
            if hit.fraction > reach:
                return
            answer = callback.ReportFixture(
                hit.shape.user_data, b2Vec2(*hit.point), b2Vec2(*hit.normal), hit.fraction
            )
            if answer == 0:
                return
            if answer > 0:
                reach = answer
