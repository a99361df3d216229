"""What touches what, the pre-contact hook, and mixing rules and thresholds other than Box2D's."""

from collections.abc import Callable, Generator, Iterable
from functools import partial
from typing import Any, NamedTuple

from physplug.plugin import MIXING_RULES, Surface, TouchTuple, WorldSpec
from physplug_box2d.bodies import Body
from physplug_box2d.engine import address, b2, bounded
from physplug_box2d.manifolds import Manifold, Push, Reading, Shape
from physplug_box2d.motion import Start
from physplug_box2d.queries import Point

Hook = Callable[[int, int, Point, Point], Surface | None]

_ENGINE_THRESHOLD = b2.b2_velocityThreshold
_BOUNCE_PASSES = 4
_NOWHERE = (0.0, 0.0)


class _Bounce(NamedTuple):
    contact: Any
    first: Shape
    second: Shape
    point: Point
    normal: Point
    speed: float
    """At which the two should part."""


def _approach(first: Body, second: Body, point: Point, normal: Point) -> float:
    a = first.native.GetLinearVelocityFromWorldPoint(point)
    b = second.native.GetLinearVelocityFromWorldPoint(point)
    return float((a.x - b.x) * normal[0] + (a.y - b.y) * normal[1])


def _inverse_mass_at(body: Body, point: Point, normal: Point) -> float:
    center = body.native.worldCenter
    arm = (point[0] - center.x) * normal[1] - (point[1] - center.y) * normal[0]
    inverse_mass, inverse_inertia = body.inverse_masses()
    return float(inverse_mass + inverse_inertia * arm * arm)


def reset_surface(contact: Any) -> None:
    contact.ResetFriction()
    contact.ResetRestitution()
    contact.tangentSpeed = 0.0


def _shielded(callback: Callable[..., None], count: int, failures: list[BaseException]) -> Any:
    """An exception that leaves a callback of Box2D's solver aborts the process.

    Python may raise an interrupt on entry to a function, before any `try`, but a generator resumes
    inside its own. `max` is only a way to send it two arguments without entering a function.
    """

    def relay() -> Generator[int, Any, None]:
        contact = None
        while True:
            try:
                while True:
                    given = yield 0
                    if count == 1:
                        callback(given)
                    elif given.__class__ is b2.b2Contact:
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
    return running.send if count == 1 else partial(max, key=running.send)


class Contacts(b2.b2ContactListener):  # type: ignore[misc]
    """A manifold keeps what the solver did in the last sub-step. All else is noted as it is heard.

    Box2D calls a listener for every contact, so it hears the solver only while `needed`.
    """

    def __init__(self, world: WorldSpec, start: Start) -> None:
        super().__init__()
        self.shapes: dict[int, Shape] = {}
        """By the address of each fixture."""
        self.watched: dict[int, Shape] = {}
        self.hooked: set[int] = set()
        self.bouncy: set[int] = set()
        self.hook: Hook | None = None
        self.threshold: float = _ENGINE_THRESHOLD
        self._friction_of = MIXING_RULES[world.friction_mixing]
        self._restitution_of = MIXING_RULES[world.restitution_mixing]
        self._mixes_friction = world.friction_mixing not in ("geometric_mean", "product")
        self._mixes_restitution = world.restitution_mixing != "maximum"
        self.failures: list[BaseException] = []
        self.PreSolve = _shielded(self._before_solve, 2, self.failures)
        self.PostSolve = _shielded(self._after_solve, 2, self.failures)
        self.EndContact = _shielded(self._after_parting, 1, self.failures)
        self.solved = False
        """Whether the engine's step has come to its continuous collision."""
        self.herald_was = _NOWHERE
        self.begin_step(start, 1, False)

    def needed(self) -> bool:
        return bool(
            self._split
            or self.watched
            or self._mixes_friction
            or (self.hooked and self.hook)
            or (self.bouncy and (self._mixes_restitution or self.threshold != _ENGINE_THRESHOLD))
        )

    def begin_step(self, start: Start, substeps: int, split: bool) -> None:
        """`substeps` is their usual number, and `split` whether this step has more than one."""
        self._start, self._substeps, self._split = start, substeps, split
        # All three by the contact's address.
        self._pushes: dict[int, Push] = {}
        self._met: dict[int, tuple[Any, Shape, Shape, Manifold, float]] = {}
        self._bounces: dict[int, _Bounce] = {}
        self._over: dict[Body, list[Reading]] = {}
        """Contacts that ended within the step."""

    def _pair(self, contact: Any) -> tuple[Shape, Shape] | None:
        """None if a fixture is not ours, but was added through `native`."""
        first = self.shapes.get(address(contact.fixtureA))
        second = self.shapes.get(address(contact.fixtureB))
        return (first, second) if first and second else None

    def _push(self, contact: Any, local: Any, first: Shape, second: Shape, heard: bool) -> Push:
        """Unless all has been `heard`, it starts from what the solver left in the manifold."""
        push = self._pushes.get(key := address(contact))
        if push is None:
            push = self._pushes[key] = Push()
            if local.pointCount and not heard:
                push.note_start(local, first.body, second.body, self._start)
                push.add([point.normalImpulse * self._substeps for point in local.points])
        return push

    def _before_solve(self, contact: Any, old_manifold: Any) -> None:
        if not (pair := self._pair(contact)):
            return
        if self._split or self.solved:
            push = self._push(contact, old_manifold, *pair, self._split)
            world = contact.worldManifold
            normal = world.normal.tuple
            push.normal = complex(*normal)
            if not old_manifold.pointCount or push.speed == -float("inf"):
                points = world.points[: contact.manifold.pointCount]
                speeds = (_approach(pair[0].body, pair[1].body, point, normal) for point in points)
                push.speed = max(push.speed, *speeds)
        self._prepare(contact, *pair)

    def _prepare(self, contact: Any, first: Shape, second: Shape) -> None:
        watched = first.id in self.watched or second.id in self.watched
        hooked = self.hook and (first.id in self.hooked or second.id in self.hooked)
        other_threshold = self.threshold != _ENGINE_THRESHOLD
        bouncy = other_threshold and (first.spec.restitution or second.spec.restitution)
        if hooked or bouncy or self._mixes_friction or self._mixes_restitution:
            one, other = first.spec, second.spec
            contact.friction = bounded(self._friction_of(one.friction, other.friction))
            contact.restitution = bounded(self._restitution_of(one.restitution, other.restitution))
            contact.tangentSpeed = 0.0
        if not (watched or hooked or bouncy):
            return
        manifold = Manifold.of(contact, first.body, second.body)
        point, normal = manifold.middle, manifold.normal
        if hooked and self.hook and (surface := self.hook(first.id, second.id, point, normal)):
            if not surface.enabled:
                contact.enabled = False
                return
            if surface.friction is not None:
                contact.friction = bounded(surface.friction)
            if surface.restitution is not None:
                contact.restitution = bounded(surface.restitution)
            contact.tangentSpeed = bounded(surface.speed)
        speed = max(_approach(first.body, second.body, each, normal) for each in manifold.points)
        key = address(contact)
        if other_threshold and (restitution := contact.restitution):
            if speed <= max(self.threshold, _ENGINE_THRESHOLD):
                contact.restitution = 0.0
            if self.threshold < speed <= _ENGINE_THRESHOLD:
                parting = restitution * speed
                self._bounces[key] = _Bounce(contact, first, second, point, normal, parting)
        if watched:
            known = self._met.get(key, (contact, first, second, manifold, speed))
            self._met[key] = (*known[:4], max(known[4], speed))

    def _after_solve(self, contact: Any, impulse: Any) -> None:
        if (self._split or self.solved) and (push := self._pushes.get(address(contact))):
            push.add(impulse.normalImpulses)

    def _after_parting(self, contact: Any) -> None:
        key, pair = address(contact), self._pair(contact)
        if not pair or not (self._split or self.solved) or any(each.spec.sensor for each in pair):
            return
        # Box2D has only set the count to 0. The first point is still there.
        local = contact.manifold
        count, local.pointCount = local.pointCount, 1
        try:
            reading = self._reading(contact, *pair, self._split)
        finally:
            local.pointCount = count
        del self._pushes[key]
        if self._met.pop(key, None) or any(reading.push.impulses):
            for shape in pair:
                self._over.setdefault(shape.body, []).append(reading)

    def _reading(self, contact: Any, first: Shape, second: Shape, heard: bool = False) -> Reading:
        push = self._push(contact, contact.manifold, first, second, heard)
        if met := self._met.get(address(contact)):
            push.speed = max(push.speed, met[4])
        return Reading(first, second, Manifold.of(contact, first.body, second.body), push)

    def bounce(self) -> None:
        """Part the pairs that met too slowly for Box2D to bounce them."""
        if not self._bounces:
            return
        bounces, self._bounces = self._bounces, {}
        given = dict.fromkeys(bounces, 0.0)
        for _ in range(_BOUNCE_PASSES if len(bounces) > 1 else 1):
            for key, (_, one, other, point, normal, speed) in bounces.items():
                first, second = one.body, other.body
                inverse_mass = sum(
                    _inverse_mass_at(body, point, normal) for body in (first, second)
                )
                missing = speed + _approach(first, second, point, normal)
                impulse = bounded(max(missing / inverse_mass, -given[key]))
                given[key] += impulse
                x, y = impulse * normal[0], impulse * normal[1]
                first.native.ApplyLinearImpulse((-x, -y), point, False)
                second.native.ApplyLinearImpulse((x, y), point, False)
        for key, (contact, one, other, *_) in bounces.items():
            self._push(contact, contact.manifold, one, other, self._split).add([given[key]])

    def of_watched(self, world: Any) -> list[TouchTuple]:
        readings = [each for each in self._ended(self._over) if self._is_watched(*each[:2])]
        for contact, first, second, manifold, speed in self._met.values():
            push = self._push(contact, contact.manifold, first, second, False)
            push.speed = max(push.speed, speed)
            readings.append(Reading(first, second, manifold, push))
        # Sensors and sleeping pairs never reach the listener.
        if 2 * len(self.watched) > world.contactCount:
            contacts = world.contacts
        else:
            bodies = dict.fromkeys(shape.body for shape in self.watched.values())
            contacts = {address(c): c for body in bodies for c in body.contacts()}.values()
        unmet = (contact for contact in contacts if address(contact) not in self._met)
        resting, sensed = self._among(unmet, only_watched=True)
        return [each.touch() for each in readings + resting] + sensed

    def of_body(self, world: Any, body: Body | None) -> tuple[list[Reading], list[TouchTuple]]:
        """The contacts that touch or pushed in the last step, and the sensors' overlaps."""
        solid, sensed = self._among(body.contacts() if body else world.contacts)
        ended = self._ended([body] if body else self._over)
        return solid + [each for each in ended if any(each.push.impulses)], sensed

    def _ended(self, bodies: Iterable[Body]) -> list[Reading]:
        readings = {id(each): each for body in bodies for each in self._over.get(body, ())}
        return [
            reading
            for reading in readings.values()
            if all(
                shape.alive and shape.body in self._over
                for shape in (reading.first, reading.second)
            )
        ]

    def note_teleport(self, body: Body) -> None:
        self._over.pop(body, None)

    def _is_watched(self, first: Shape, second: Shape) -> bool:
        return first.id in self.watched or second.id in self.watched

    def _among(
        self, contacts: Iterable[Any], only_watched: bool = False
    ) -> tuple[list[Reading], list[TouchTuple]]:
        solid: list[Reading] = []
        sensed: list[TouchTuple] = []
        for contact in contacts:
            if not (contact.touching and contact.enabled and (pair := self._pair(contact))):
                continue
            first, second = pair
            if only_watched and not self._is_watched(first, second):
                continue
            if not (first.spec.sensor or second.spec.sensor):
                solid.append(self._reading(contact, first, second))
            elif first.spec.sensor != second.spec.sensor:
                sensed.append((first.id, second.id, _NOWHERE, _NOWHERE, 0.0, 0.0, 0.0))
        return solid, sensed
