"""A Box2D body, with the mass and damping that its spec asks for."""

import math
from collections.abc import Iterator
from typing import Any

from physplug.plugin import BodySpec, BodyState, InvalidValueError
from physplug_box2d.engine import LARGEST, b2, bounded, check_range
from physplug_box2d.records import word_of

_TYPES = {"static": b2.b2_staticBody, "movable": b2.b2_kinematicBody, "dynamic": b2.b2_dynamicBody}


def _check(spec: BodySpec) -> None:
    check_range("a mass", spec.mass)
    check_range("a centre of mass", *spec.center)
    check_range("a gravity scale", spec.gravity_scale)
    check_range("an inertia", spec.inertia + spec.mass * math.hypot(*spec.center) ** 2)
    if 0 < spec.mass < 1 / LARGEST:
        raise InvalidValueError(
            f"box2d works in single precision, and cannot take a mass of {spec.mass:g}."
        )


class Body:
    __slots__ = ("born", "dynamic", "has_circle", "joints", "native", "shapes", "spec", "word")

    def __init__(self, world: Any, spec: BodySpec, state: BodyState, born: int) -> None:
        _check(spec)
        check_range("a position", *state.position)
        check_range("a velocity", *state.velocity, state.angular_velocity)
        self.spec = spec
        self.dynamic = spec.kind == "dynamic"
        self.born = born
        """How many steps the world had taken."""
        self.shapes: dict[int, list[Any]] = {}
        """The fixtures of each shape."""
        self.has_circle = False
        self.joints: dict[int, None] = {}

        asleep = state.sleeping and self.dynamic
        definition = b2.b2BodyDef()
        definition.type = _TYPES[spec.kind]
        definition.position = tuple(state.position)
        definition.angle = state.rotation
        definition.awake = not asleep
        definition.active = spec.enabled
        self.native = world.CreateBody(definition)
        self.word = word_of(self.native)
        self._take_settings()
        if not asleep:
            self.set_velocity(state.velocity, state.angular_velocity)

    def update(self, spec: BodySpec) -> None:
        _check(spec)
        native = self.native
        velocity = self.velocity()
        self.spec, self.dynamic = spec, spec.kind == "dynamic"
        native.type = _TYPES[spec.kind]
        native.active = spec.enabled
        self._take_settings()
        self.set_velocity(*velocity)
        self.wake_with_neighbours()

    def _take_settings(self) -> None:
        self.native.gravityScale = self.spec.gravity_scale
        self.native.bullet = self.spec.bullet
        self.allow_sleep()
        self._set_mass()

    def _set_mass(self) -> None:
        if not self.dynamic:
            return
        spec = self.spec
        x, y = spec.center
        data = b2.b2MassData()
        data.mass = spec.mass
        data.center = (x, y)
        # Box2D takes the inertia about the origin, and aborts if rounding leaves none over.
        shift = spec.mass * (x * x + y * y)
        data.I = shift + max(spec.inertia, 1e-6 * shift, 1 / LARGEST) if spec.inertia else 0.0
        self.native.massData = data

    def set_damping(self, dt: float) -> None:
        # Box2D keeps 1 - c * dt of the speed in a step, and we want exp(-c * dt).
        self.native.linearDamping = bounded(-math.expm1(-self.spec.linear_damping * dt) / dt)
        self.native.angularDamping = bounded(-math.expm1(-self.spec.angular_damping * dt) / dt)

    def allow_sleep(self) -> None:
        if self.dynamic:
            self.native.sleepingAllowed = self.spec.can_sleep
        else:
            # Asleep, a slowly moving platform would stop.
            (x, y), spin = self.velocity()
            self.native.sleepingAllowed = not (x or y or spin)

    def velocity(self) -> tuple[tuple[float, float], float]:
        velocity = self.native.linearVelocity
        return (velocity.x, velocity.y), self.native.angularVelocity

    def set_velocity(self, velocity: tuple[float, float], angular_velocity: float) -> None:
        self.native.linearVelocity = tuple(velocity)
        self.native.angularVelocity = angular_velocity
        if not self.dynamic:
            self.allow_sleep()

    def blow_up(self) -> None:
        """Leave it for the runtime to find, but out of a step: it would pair with every body."""
        self.native.active = False
        self.native.transform = ((math.inf, math.inf), math.nan)
        self.set_velocity((math.inf, math.inf), math.inf)

    def destroy_fixtures(self, fixtures: list[Any]) -> None:
        # Each removal recomputes the mass from the fixtures, and the velocity with it.
        velocity = self.velocity()
        for fixture in reversed(fixtures):
            self.native.DestroyFixture(fixture)
        self._set_mass()
        self.set_velocity(*velocity)

    def contacts(self) -> Iterator[Any]:
        for edge in self.native.contacts:
            yield edge.contact

    def leave_shared_centre(self, direction: float) -> None:
        """Box2D finds no way to part two circles of one centre, so move a hair off it."""
        for contact in self.contacts():
            pair = contact.fixtureA, contact.fixtureB
            if any(fixture.type != b2.b2Shape.e_circle or fixture.sensor for fixture in pair):
                continue
            first, second = (
                fixture.body.GetWorldPoint(fixture.shape.pos.tuple) for fixture in pair
            )
            if (first - second).length < b2.b2_epsilon:
                hair = 1e-6 * max(10.0, first.length)
                x, y = self.native.position.tuple
                self.native.position = (
                    x + hair * math.cos(direction),
                    y + hair * math.sin(direction),
                )
                return

    def wake_with_neighbours(self) -> None:
        self.native.awake = True
        if not self.dynamic or not self.spec.enabled:
            for edge in (*self.native.contacts, *self.native.joints):
                edge.other.awake = True

    def inverse_masses(self) -> tuple[float, float]:
        """Of mass and of inertia."""
        spec = self.spec
        if not self.dynamic:
            return 0.0, 0.0
        return 1 / spec.mass, 1 / spec.inertia if spec.inertia else 0.0
