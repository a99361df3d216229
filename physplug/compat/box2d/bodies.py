"""Bodies and their definitions."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import Any, NamedTuple

import physplug as pp
from physplug.compat.box2d.fixtures import b2Fixture, b2FixtureDef
from physplug.compat.box2d.gaps import Keywords, MissingAttributeError, lacks
from physplug.compat.box2d.shapes import (
    b2ChainShape,
    b2CircleShape,
    b2EdgeShape,
    b2MassData,
    b2PolygonShape,
    b2Shape,
)
from physplug.compat.box2d.vectors import (
    VectorField,
    b2Cross,
    b2MulT,
    b2Rot,
    b2Transform,
    b2Vec2,
    pair,
)
from physplug.compat.box2d.views import ActorView, Position, Velocity, view_of
from physplug.model import checks

b2_staticBody, b2_kinematicBody, b2_dynamicBody = range(3)
_KINDS = {b2_staticBody: "static", b2_kinematicBody: "movable", b2_dynamicBody: "dynamic"}
_USUAL = {"gravity_scale": 1.0, "can_sleep": True, "fixed_rotation": False, "bullet": False}


class b2BodyDef(Keywords):
    type = b2_staticBody
    position = VectorField()
    angle = 0.0
    linearVelocity = VectorField()
    angularVelocity = 0.0
    linearDamping = 0.0
    angularDamping = 0.0
    gravityScale = 1.0
    allowSleep = True
    awake = True
    fixedRotation = False
    bullet = False
    active = True
    userData: Any = None
    fixtures: Any = None
    shapes: Any = None
    shapeFixture: b2FixtureDef | None = None

    def ClearUserData(self) -> None:
        self.userData = None


class b2JointEdge(NamedTuple):
    other: b2Body
    joint: Any


def _kind(body_type: int) -> str:
    if body_type not in _KINDS:
        raise pp.InvalidValueError(f"{body_type!r} is not a type of body.")
    return _KINDS[body_type]


def _listed(some: Any) -> Any:
    return some if isinstance(some, (list, tuple)) else (some,)


def _setting(name: str, convert: type) -> Any:
    """What every body remembers, though only a dynamic actor has it."""

    def put(body: b2Body, value: Any) -> None:
        if body._type == b2_dynamicBody:
            setattr(body._actor, name, convert(value))
        body._settings[name] = convert(value)

    return property(lambda body: body._settings[name], put)


def _damping(index: int) -> Any:
    def put(body: b2Body, damping: float) -> None:
        body._dampings[index] = float(damping)
        body._take_damping()

    return property(lambda body: body._dampings[index], put)


def _mass_field(name: str) -> Any:
    def put(body: b2Body, value: Any) -> None:
        data = body.massData
        setattr(data, name, value)
        body.massData = data

    return property(lambda body: getattr(body.massData, name), put)


def _shape_maker(shape_type: type[b2Shape]) -> Any:
    of_shape, of_fixture = frozenset(dir(shape_type)), frozenset(dir(b2FixtureDef))

    def create(body: b2Body, **values: Any) -> b2Fixture:
        shape, definition = shape_type(), b2FixtureDef()
        for name, value in values.items():
            if name in of_shape:
                setattr(shape, name, value)
            elif name in of_fixture:
                setattr(definition, name, value)
            else:
                raise MissingAttributeError(f"A {shape_type.__name__} has no keyword {name!r}.")
        return body._add_fixture(definition, shape)

    return create


@lacks("Dump next")
class b2Body:
    def __init__(self, world: Any, definition: b2BodyDef) -> None:
        self.world = world
        self.userData = definition.userData
        self._type = definition.type
        position, angle = definition.position, float(definition.angle)
        fixtures: list[b2Fixture] = []
        self._fixtures = fixtures
        if definition.fixtures is not None:
            for each in _listed(definition.fixtures):
                fixtures.append(b2Fixture(self, each, each.shape))
        if definition.shapes is not None:
            for each in _listed(definition.shapes):
                fixtures.append(b2Fixture(self, definition.shapeFixture or b2FixtureDef(), each))
        self._joints: list[Any] = []
        self._own_mass = False
        self._dampings = [float(definition.linearDamping), float(definition.angularDamping)]
        self._settings: dict[str, Any] = {
            "gravity_scale": float(definition.gravityScale),
            "can_sleep": bool(definition.allowSleep),
            "fixed_rotation": bool(definition.fixedRotation),
            "bullet": bool(definition.bullet),
        }
        options: dict[str, Any] = {"position": (position.x, position.y), "rotation": angle}
        if not definition.active:
            options["enabled"] = False
        if self._type != b2_staticBody:
            if "linearVelocity" in vars(definition):
                options["velocity"] = definition.linearVelocity.tuple
            if definition.angularVelocity:
                options["angular_velocity"] = float(definition.angularVelocity)
        if self._type == b2_dynamicBody:
            if self._settings != _USUAL:
                options.update(self._settings)
            if not definition.awake:
                options["sleeping"] = True
        create = getattr(world._world, f"create_{_kind(self._type)}_actor")
        self._actor: Any = create(*map(b2Fixture._description, fixtures), **options)
        self._view = view_of(self._actor, angle)
        for fixture, shape in zip(fixtures, self._actor.shapes, strict=True):
            fixture._bind(shape)
        if any(self._dampings):
            self._take_damping()

    def _take_damping(self) -> None:
        if self._type == b2_dynamicBody:
            # Box2D keeps 1 - c * dt of the speed in a step, where we keep exp(-c * dt).
            dt = self.world._dt
            linear, angular = (-math.log(max(1 - c * dt, 1e-30)) / dt for c in self._dampings)
            self._actor.linear_damping = max(0.0, linear)
            self._actor.angular_damping = max(0.0, angular)

    gravityScale = _setting("gravity_scale", float)
    sleepingAllowed = _setting("can_sleep", bool)
    fixedRotation = _setting("fixed_rotation", bool)
    bullet = _setting("bullet", bool)
    linearDamping = _damping(0)
    angularDamping = _damping(1)

    @property
    def type(self) -> int:
        return self._type

    @type.setter
    def type(self, body_type: int) -> None:
        if body_type == self._type:
            return
        self.world._contacts.end_all(self._fixtures)
        self._actor.change_kind(_kind(body_type))
        self._type = body_type
        if body_type == b2_dynamicBody:
            for name, value in self._settings.items():
                setattr(self._actor, name, value)
            self._take_damping()
            self.ResetMassData()
        self.world._sort(self)

    @property
    def active(self) -> bool:
        return bool(self._actor.enabled)

    @active.setter
    def active(self, active: bool) -> None:
        if not active:
            self.world._contacts.end_all(self._fixtures)
        self._actor.enabled = bool(active)

    def _set_awake(self, awake: bool) -> None:
        may = awake or (self.sleepingAllowed and self.world.GetAllowSleeping())
        if may and self._type == b2_dynamicBody and self._actor.sleeping == bool(awake):
            self._actor.sleeping = not awake
        if not awake:
            self.world._forces.pop(self, None)

    @cached_property
    def _position(self) -> b2Vec2:
        self._actor.position  # noqa: B018  # it raises for a destroyed body
        return Position(self)

    @cached_property
    def _velocity(self) -> b2Vec2:
        self._actor.velocity  # noqa: B018
        return Velocity(self)

    def _set_position(self, position: Any) -> None:
        self.transform = position, self.angle

    def _set_angle(self, angle: float) -> None:
        self.transform = self._actor.position, angle

    def _set_velocity(self, velocity: Any) -> None:
        if self._type != b2_staticBody and pair(velocity) != self._actor.velocity:
            self._actor.velocity = pair(velocity)

    def _set_spin(self, spin: float) -> None:
        if self._type != b2_staticBody and spin != self._actor.angular_velocity:
            self._actor.angular_velocity = float(spin)

    position: Any = property(attrgetter("_position"), _set_position)
    angle: Any = property(attrgetter("_view.angle"), _set_angle)
    linearVelocity: Any = property(attrgetter("_velocity"), _set_velocity)
    angularVelocity: Any = property(attrgetter("_view.angular_velocity"), _set_spin)
    awake: Any = property(attrgetter("_view.awake"), _set_awake)

    @property
    def transform(self) -> Any:
        return b2Transform(self._actor.position, b2Rot(self.angle))

    @transform.setter
    def transform(self, pose: Any) -> None:
        position, angle = (pose.position, pose.angle) if isinstance(pose, b2Transform) else pose
        position, angle = checks.vec2(pair(position), "position"), checks.number(angle, "angle")
        actor, static = self._actor, self._type == b2_staticBody
        if static:
            actor.change_kind("movable")
        try:
            actor._teleport(position, angle)
            self._view.last_angle = angle
        finally:
            if static:
                actor.change_kind("static")

    def _mass(self) -> tuple[float, complex, float]:
        """Mass, its centre, and the inertia about that."""
        if self._type != b2_dynamicBody:
            return 0.0, 0j, 0.0
        actor = self._actor
        return actor.mass, complex(*actor.center_of_mass), actor.inertia

    @property
    def massData(self) -> b2MassData:
        mass, center, inertia = self._mass()
        about_origin = inertia + mass * abs(center) ** 2
        return b2MassData(mass=mass, center=(center.real, center.imag), I=about_origin)

    @massData.setter
    def massData(self, data: b2MassData) -> None:
        if self._type == b2_dynamicBody:
            mass = float(data.mass) if data.mass > 0 else 1.0
            inertia = max(0.0, data.I - mass * data.center.lengthSquared)
            self._actor.set_mass(mass, data.center.tuple, inertia)
            self._own_mass = True

    mass = _mass_field("mass")
    inertia = _mass_field("I")
    localCenter = _mass_field("center")

    def GetMassData(self, data: b2MassData) -> None:
        vars(data).update(vars(self.massData))

    def ResetMassData(self) -> None:
        for fixture in self._fixtures:
            if fixture.density != fixture._weighed_density:
                fixture._take_material(fixture.density, fixture.friction, fixture.restitution)
        if self._own_mass and self._type == b2_dynamicBody:
            self._actor.set_mass()
            self._own_mass = False

    @property
    def worldCenter(self) -> b2Vec2:
        if self._type != b2_dynamicBody:
            return b2Vec2(self._actor.position)
        return self.GetWorldPoint(self._actor.center_of_mass)

    def GetWorldPoint(self, localPoint: Any) -> b2Vec2:
        return self.GetWorldVector(localPoint) + pair(self._actor.position)

    def GetWorldVector(self, localVector: Any) -> b2Vec2:
        return b2Rot(self.angle) * pair(localVector)

    def GetLocalPoint(self, worldPoint: Any) -> b2Vec2:
        return b2MulT(self.transform, worldPoint)

    def GetLocalVector(self, worldVector: Any) -> b2Vec2:
        return b2Rot(-self.angle) * pair(worldVector)

    def GetLinearVelocityFromWorldPoint(self, worldPoint: Any) -> b2Vec2:
        return b2Vec2(self._actor.velocity_at(pair(worldPoint)))

    def GetLinearVelocityFromLocalPoint(self, localPoint: Any) -> b2Vec2:
        return self.GetLinearVelocityFromWorldPoint(self.GetWorldPoint(localPoint))

    def _add_force(self, x: float, y: float, torque: float, wake: bool) -> None:
        """The world keeps the sum, so that it can be cleared, or last for more steps."""
        if self._type != b2_dynamicBody:
            return
        if self._actor.sleeping:
            if not wake:
                return
            self._actor.sleeping = False
        total = self.world._forces.setdefault(self, [0.0, 0.0, 0.0])
        total[0] += x
        total[1] += y
        total[2] += torque

    def ApplyForce(self, force: Any, point: Any, wake: bool) -> None:
        self._add_force(*pair(force), b2Cross(b2Vec2(point) - self.worldCenter, force), wake)

    def ApplyForceToCenter(self, force: Any, wake: bool) -> None:
        self._add_force(*pair(force), 0.0, wake)

    def ApplyTorque(self, torque: float, wake: bool) -> None:
        self._add_force(0.0, 0.0, float(torque), wake)

    def ApplyLinearImpulse(self, impulse: Any, point: Any, wake: bool) -> None:
        if self._type == b2_dynamicBody and (wake or self.awake):
            self._actor.add_impulse(impulse, (0.0, 0.0) if point is None else point)

    def ApplyAngularImpulse(self, impulse: float, wake: bool) -> None:
        if self._type == b2_dynamicBody and (wake or self.awake):
            self._actor.add_angular_impulse(float(impulse))

    def _release(self) -> None:
        """Without its cycles it is freed at once, which is quicker than by the collector."""
        self._view = ActorView(self._actor, 0.0)
        vars(self).pop("_position", None)
        vars(self).pop("_velocity", None)
        for fixture in self._fixtures:
            fixture._shape.user_data = fixture.shape._fixture = None
        self._fixtures.clear()

    def _add_fixture(self, definition: b2FixtureDef, shape: b2Shape | None) -> b2Fixture:
        fixture = b2Fixture(self, definition, shape)
        fixture._bind(self._actor.create_shape(fixture._description()))
        if fixture.density > 0:
            self.ResetMassData()
        self._fixtures.append(fixture)
        return fixture

    def CreateFixture(self, defn: b2FixtureDef | None = None, **values: Any) -> b2Fixture:
        definition = defn or b2FixtureDef(**values)
        return self._add_fixture(definition, definition.shape)

    def CreateFixturesFromShapes(
        self, shapes: Any = None, shapeFixture: b2FixtureDef | None = None
    ) -> Any:
        definition = shapeFixture or b2FixtureDef()
        if isinstance(shapes, list | tuple):
            return [self._add_fixture(definition, shape) for shape in shapes]
        return self._add_fixture(definition, shapes)

    CreateCircleFixture = _shape_maker(b2CircleShape)
    CreatePolygonFixture = _shape_maker(b2PolygonShape)
    CreateEdgeFixture = _shape_maker(b2EdgeShape)
    CreateLoopFixture = CreateChainFixture = _shape_maker(b2ChainShape)

    def CreateEdgeChain(self, edge_list: Any) -> None:
        if len(edge_list) < 2:
            raise pp.InvalidValueError("CreateEdgeChain takes at least 2 vertices.")
        self.CreateFixturesFromShapes([b2EdgeShape(vertices=ends) for ends in pairwise(edge_list)])

    def DestroyFixture(self, fixture: b2Fixture) -> None:
        if fixture not in self._fixtures:
            raise pp.DestroyedError("The fixture is destroyed, or is another body's.")
        self.world._contacts.end_all([fixture])
        fixture._shape.destroy()
        self._fixtures.remove(fixture)
        self.ResetMassData()

    @property
    def fixtures(self) -> list[b2Fixture]:
        return list(self._fixtures)

    @property
    def joints(self) -> list[b2JointEdge]:
        return [b2JointEdge(j.bodyB if j.bodyA is self else j.bodyA, j) for j in self._joints]

    @property
    def contacts(self) -> Any:
        return self.world._contacts.edges_of(self)

    fixtures_gen, joints_gen, contacts_gen = fixtures, joints, contacts

    def __iter__(self) -> Iterator[b2Fixture]:
        return iter(self.fixtures)

    def ClearUserData(self) -> None:
        self.userData = None
