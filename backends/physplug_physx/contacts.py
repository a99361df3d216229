"""SAPIEN's contacts as touches.

Its list holds bare pointers, and learns of a removal only in the next step. So whatever is removed
is kept alive here until then.
"""

from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any

from physplug.plugin import Touch, Triple, Vec3
from physplug_physx.engine import ZERO
from physplug_physx.shapes import Shape

_SLOP = 1e-3
"""A resting pair may stand this far apart."""
_OVERLAP = 1e-5

Approach = Callable[[int, int, Vec3, Vec3], float]
"""The closing speed of two bodies at a point and along a normal, before the last sub-step."""
Pair = tuple[Shape, Shape, float, Any]
"""Two shapes, the sum of their skins, and SAPIEN's contact."""


class Contacts:
    def __init__(self) -> None:
        self.watched: set[int] = set()
        self._owners: dict[Any, tuple[Shape, float]] = {}
        self._unstepped: set[Any] = set()
        self._remains: list[Any] = []
        self._by_body: tuple[Any, dict[int, list[Any]]] = None, {}
        """A system's contacts, sorted out when first asked for after a step."""

    def enrol(self, shape: Shape) -> None:
        for collider in shape.colliders:
            self._owners[collider.native] = shape, collider.skin

    def forget(self, shape: Shape) -> None:
        for collider in shape.colliders:
            del self._owners[collider.native]

    def welcome(self, actor: Any) -> None:
        self._unstepped.add(actor)

    def bury(self, actor: Any, remains: list[Any]) -> None:
        if actor in self._unstepped:
            self._unstepped.remove(actor)
        else:
            self._remains.append(remains)

    def stepped(self) -> None:
        self._unstepped.clear()
        self._by_body = None, {}
        self._remains.clear()

    def _pairs(self, system: Any) -> Iterator[Pair]:
        yield from self._known(system.get_contacts())

    def _known(self, contacts: Iterable[Any]) -> Iterator[Pair]:
        owners = self._owners
        for contact in contacts:
            a, b = contact.shapes
            if a in owners and b in owners:
                (first, skin), (second, other_skin) = owners[a], owners[b]
                if first.body != second.body:
                    yield first, second, skin + other_skin, contact

    def links(self, system: Any) -> Iterable[tuple[int, int]]:
        """The pairs of bodies that PhysX keeps in one island."""
        return ((first.body, second.body) for first, second, _, _ in self._pairs(system))

    def depths(self, system: Any, bodies: Container[int]) -> dict[int, float]:
        """The deepest solid overlap of each of these bodies that has a contact."""
        deepest: dict[int, float] = {}
        for first, second, skins, contact in self._pairs(system):
            mine = [shape.body for shape in (first, second) if shape.body in bodies]
            if mine and not (first.spec.sensor or second.spec.sensor):
                depth = skins - min((point.separation for point in contact.points), default=1.0)
                deepest.update({body: max(deepest.get(body, 0.0), depth) for body in mine})
        return deepest

    def of_watched(self, system: Any) -> Iterator[Pair]:
        watched = self.watched
        return (p for p in self._pairs(system) if p[0].id in watched or p[1].id in watched)

    def of_body(self, system: Any, body: int | None) -> Iterator[Pair]:
        if body is None:
            yield from self._pairs(system)
            return
        if self._by_body[0] is not system:
            by_body: dict[int, list[Any]] = {}
            for first, second, _, contact in self._pairs(system):
                by_body.setdefault(first.body, []).append(contact)
                by_body.setdefault(second.body, []).append(contact)
            self._by_body = system, by_body
        yield from self._known(self._by_body[1].get(body, ()))


def touches_of(pairs: Iterable[Pair], approach: Approach, scale: float) -> list[Touch[Triple]]:
    """Those of the last sub-step, with their impulses times `scale`."""
    touches: list[Touch[Triple]] = []
    for first, second, skins, contact in pairs:
        points = contact.points
        gap = min((point.separation for point in points), default=1.0) - skins
        if first.spec.sensor or second.spec.sensor:
            if gap < _OVERLAP:
                touches.append(Touch(first.id, second.id, ZERO, ZERO, 0.0, 0.0, 0.0))
            continue
        impulses = [Vec3(*point.impulse.tolist()).length for point in points]
        if gap > _SLOP and not any(impulses):
            continue
        weights = impulses if any(impulses) else [p.separation - skins <= _SLOP for p in points]
        place = normal = ZERO
        for point, weight in zip(points, weights, strict=True):
            if weight:
                place += Vec3(*point.position.tolist()) * weight
                # PhysX's normal points at the first.
                normal -= Vec3(*point.normal.tolist()) * weight
        place, normal = place / (sum(weights) or 1.0), normal.normalized()
        speed = approach(first.body, second.body, place, normal)
        impulse = sum(impulses) * scale
        touches.append(Touch(first.id, second.id, place, normal, speed, impulse, min(gap, 0.0)))
    # SAPIEN's order is that of addresses.
    return sorted(touches)
