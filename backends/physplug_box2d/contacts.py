"""What touches what, the pre-contact hook, and restitution thresholds other than Box2D's own."""

from collections.abc import Callable, Generator, Iterable
from functools import partial
from typing import Any, NamedTuple

from physplug.plugin import ShapeSpec, Surface, TouchTuple
from physplug_box2d.bodies import Body
from physplug_box2d.engine import address, b2, bounded
from physplug_box2d.queries import Point

Hook = Callable[[int, int, Point, Point], Surface | None]

_ENGINE_THRESHOLD = b2.b2_velocityThreshold
_BOUNCE_PASSES = 4
_NOWHERE = (0.0, 0.0)


class Shape:
    __slots__ = ("body", "id", "spec")

    def __init__(self, shape: int, body: Body, spec: ShapeSpec) -> None:
        self.id, self.body, self.spec = shape, body, spec


class _Manifold(NamedTuple):
    points: list[Point]
    middle: Point
    normal: Point
    separation: float


class _Bounce(NamedTuple):
    first: Body
    second: Body
    point: Point
    normal: Point
    speed: float
    """At which the two should part."""


def _manifold(contact: Any, first: Body, second: Body) -> _Manifold:
    local, world = contact.manifold, contact.worldManifold
    points = list(world.points[: local.pointCount])
    normal = world.normal
    nx, ny = normal.x, normal.y
    # A point lies halfway between the surfaces, and the manifold has one of them, less its radius.
    if local.type_ == local.e_faceB:
        body, fixture, sign = first, contact.fixtureA, -1.0
    else:
        body, fixture, sign = second, contact.fixtureB, 1.0
    reach = []
    for (x, y), point in zip(points, local.points, strict=True):
        core = body.native.GetWorldPoint(point.localPoint.tuple)
        reach.append(sign * ((core.x - x) * nx + (core.y - y) * ny))
    (x0, y0), (x1, y1) = points[0], points[-1]
    separation = 2 * (min(reach) - fixture.shape.radius)
    return _Manifold(points, ((x0 + x1) / 2, (y0 + y1) / 2), (nx, ny), separation)


def _approach(first: Body, second: Body, point: Point, normal: Point) -> float:
    a = first.native.GetLinearVelocityFromWorldPoint(point)
    b = second.native.GetLinearVelocityFromWorldPoint(point)
    return float((a.x - b.x) * normal[0] + (a.y - b.y) * normal[1])


def _fastest_approach(first: Body, second: Body, manifold: _Manifold) -> float:
    return max(_approach(first, second, point, manifold.normal) for point in manifold.points)


def _inverse_mass_at(body: Body, point: Point, normal: Point) -> float:
    center = body.native.worldCenter
    arm = (point[0] - center.x) * normal[1] - (point[1] - center.y) * normal[0]
    inverse_mass, inverse_inertia = body.inverse_masses()
    return float(inverse_mass + inverse_inertia * arm * arm)


def reset_surface(contact: Any) -> None:
    contact.ResetFriction()
    contact.ResetRestitution()
    contact.tangentSpeed = 0.0


def _shielded(callback: Callable[[Any, Any], None], failures: list[BaseException]) -> Any:
    """An exception that leaves a callback of Box2D's solver aborts the process.

    Python may raise an interrupt on entry to a function, before any `try`, but a generator resumes
    inside its own. `max` is only a way to send it both arguments without entering a function.
    """

    def relay() -> Generator[int, Any, None]:
        contact = None
        while True:
            try:
                while True:
                    given = yield 0
                    if given.__class__ is b2.b2Contact:
                        contact = given
                    elif contact is not None:
                        first, contact = contact, None
                        callback(first, given)
            except GeneratorExit:
                return
            except BaseException as error:
                contact = None
                failures.append(error)

    running = relay()
    next(running)
    if failures:
        raise failures.pop()
    return partial(max, key=running.send)


class Contacts(b2.b2ContactListener):  # type: ignore[misc]
    """Box2D calls a listener for every contact, so it is attached only while `needed`."""

    def __init__(self) -> None:
        super().__init__()
        self.shapes: dict[int, Shape] = {}
        """By the address of each fixture."""
        self.watched: dict[int, Shape] = {}
        self.hooked: set[int] = set()
        self.bouncy: set[int] = set()
        self.hook: Hook | None = None
        self.threshold: float = _ENGINE_THRESHOLD
        self.failures: list[BaseException] = []
        self.PreSolve = _shielded(self._before_solve, self.failures)
        self.PostSolve = _shielded(self._after_solve, self.failures)
        # Both by the contact's address.
        self._met: dict[int, list[Any]] = {}
        self._bounces: dict[int, _Bounce] = {}

    def needed(self) -> bool:
        return bool(
            self.watched
            or (self.hooked and self.hook)
            or (self.bouncy and self.threshold != _ENGINE_THRESHOLD)
        )

    def begin_step(self) -> None:
        self._met.clear()

    def _pair(self, contact: Any) -> tuple[Shape, Shape] | None:
        """None if a fixture is not ours, but was added through `native`."""
        first = self.shapes.get(address(contact.fixtureA))
        second = self.shapes.get(address(contact.fixtureB))
        return (first, second) if first and second else None

    def _before_solve(self, contact: Any, _old_manifold: Any) -> None:
        if pair := self._pair(contact):
            self._prepare(contact, *pair)

    def _prepare(self, contact: Any, first: Shape, second: Shape) -> None:
        watched = first.id in self.watched or second.id in self.watched
        hooked = self.hook and (first.id in self.hooked or second.id in self.hooked)
        other_threshold = self.threshold != _ENGINE_THRESHOLD
        bouncy = other_threshold and (first.spec.restitution or second.spec.restitution)
        if not (watched or hooked or bouncy):
            return
        manifold = _manifold(contact, first.body, second.body)
        _, point, normal, separation = manifold
        if hooked or bouncy:
            reset_surface(contact)
        if hooked and self.hook and (surface := self.hook(first.id, second.id, point, normal)):
            if not surface.enabled:
                contact.enabled = False
                return
            if surface.friction is not None:
                contact.friction = bounded(surface.friction)
            if surface.restitution is not None:
                contact.restitution = bounded(surface.restitution)
            contact.tangentSpeed = bounded(surface.speed)
        speed = _fastest_approach(first.body, second.body, manifold)
        if other_threshold and (restitution := contact.restitution):
            if speed <= max(self.threshold, _ENGINE_THRESHOLD):
                contact.restitution = 0.0
            if self.threshold < speed <= _ENGINE_THRESHOLD:
                bounce = _Bounce(first.body, second.body, point, normal, restitution * speed)
                self._bounces[address(contact)] = bounce
        if watched:
            touch = [first.id, second.id, point, normal, speed, 0.0, separation]
            known = self._met.setdefault(address(contact), touch)
            known[4] = max(known[4], speed)

    def _after_solve(self, contact: Any, impulse: Any) -> None:
        if self._met and (touch := self._met.get(address(contact))):
            touch[5] += sum(impulse.normalImpulses)

    def bounce(self) -> None:
        """Part the pairs that met too slowly for Box2D to bounce them."""
        if not self._bounces:
            return
        bounces, self._bounces = self._bounces, {}
        given = dict.fromkeys(bounces, 0.0)
        for _ in range(_BOUNCE_PASSES if len(bounces) > 1 else 1):
            for key, (first, second, point, normal, speed) in bounces.items():
                inverse_mass = sum(
                    _inverse_mass_at(body, point, normal) for body in (first, second)
                )
                missing = speed + _approach(first, second, point, normal)
                impulse = bounded(max(missing / inverse_mass, -given[key]))
                given[key] += impulse
                x, y = impulse * normal[0], impulse * normal[1]
                first.native.ApplyLinearImpulse((-x, -y), point, False)
                second.native.ApplyLinearImpulse((x, y), point, False)
        for key in given.keys() & self._met.keys():
            self._met[key][5] += given[key]

    def of_watched(self, world: Any, substeps: int) -> list[TouchTuple]:
        touches: list[Any] = [tuple(touch) for touch in self._met.values()]
        # Sensors and sleeping pairs never reach the listener.
        if 2 * len(self.watched) > world.contactCount:
            contacts = world.contacts
        else:
            bodies = dict.fromkeys(shape.body for shape in self.watched.values())
            contacts = {address(c): c for body in bodies for c in body.contacts()}.values()
        unmet = (contact for contact in contacts if address(contact) not in self._met)
        return touches + self.among(unmet, substeps, only_watched=True)

    def among(
        self, contacts: Iterable[Any], substeps: int, only_watched: bool = False
    ) -> list[TouchTuple]:
        touches: list[TouchTuple] = []
        for contact in contacts:
            if not (contact.touching and contact.enabled and (pair := self._pair(contact))):
                continue
            first, second = pair
            if only_watched and first.id not in self.watched and second.id not in self.watched:
                continue
            if first.spec.sensor or second.spec.sensor:
                if first.spec.sensor != second.spec.sensor:
                    touches.append((first.id, second.id, _NOWHERE, _NOWHERE, 0.0, 0.0, 0.0))
                continue
            manifold = _manifold(contact, first.body, second.body)
            if met := self._met.get(address(contact)):
                speed, impulse = met[4:6]
            else:
                speed = _fastest_approach(first.body, second.body, manifold)
                impulse = substeps * sum(point.normalImpulse for point in contact.manifold.points)
            _, point, normal, separation = manifold
            touches.append((first.id, second.id, point, normal, speed, impulse, separation))
        return touches
