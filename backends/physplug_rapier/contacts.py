"""What touches, and the hooks that Rapier calls for what its colliders cannot say."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from physplug.plugin import TouchTuple, Triple, Vec3
from physplug.plugin.emulation.turned_pushes import turned_pushes
from physplug_rapier.engine import parting, rapier
from physplug_rapier.shapes import Shape

_NO_EVENTS = rapier.ActiveEvents.NONE
_TOUCHING, _FARTHEST_REBOUND = 1e-3, 10.0
_SOLVE = rapier.SolverFlags.COMPUTE_IMPULSES

_Pair = tuple[Any, Any]
_Apart = Callable[[int, int], bool]


class _Point(NamedTuple):
    at: Triple
    normal: Triple
    impulse: float
    gap: float


class Hooks:
    """Rapier's world holds this, so it must not hold the world."""

    def __init__(self) -> None:
        self.shapes: dict[Any, Shape] = {}
        """By collider."""
        self.threshold = 0.0
        self.approaches: dict[tuple[Any, Any], float] = {}
        """In this step, by pair of colliders."""

    def filter_contact_pair(self, pair: Any) -> Any:
        one, other = self.shapes[pair.collider1], self.shapes[pair.collider2]
        meet = one.spec.filter.collides_with(other.spec.filter) and not (one.bare and other.bare)
        return _SOLVE if meet else None

    def modify_solver_contacts(self, manifold: Any) -> None:
        contacts = manifold.solver_contacts
        if contacts:
            bodies, normal = manifold.bodies, manifold.normal.to_tuple()
            ends = bodies[manifold.rigid_body1], bodies[manifold.rigid_body2]
            speed = -min([parting(*ends, contact.point.to_tuple(), normal) for contact in contacts])
            if speed < self.threshold:
                manifold.restitution = 0.0
            pair = manifold.collider1, manifold.collider2
            self.approaches[pair] = max(speed, self.approaches.get(pair, speed))


class Contacts:
    def __init__(self, world: Any) -> None:
        self._world, self.hooks, self._forces = world, Hooks(), rapier.ChannelEventCollector()
        self.events, self._substeps = _NO_EVENTS, 1
        self.begin(0.0)

    def expect(self, substeps: int) -> None:
        """Only events tell the impulses of any sub-step but the last, and they take time."""
        self._substeps = substeps
        events = rapier.ActiveEvents.CONTACT_FORCE_EVENTS if substeps > 1 else _NO_EVENTS
        if events.bits != self.events.bits:
            for handle in self.hooks.shapes:
                self._world.colliders[handle].active_events = events
            self.events, self._world.event_handler = events, self._forces if events.bits else None

    def begin(self, h: float) -> None:
        """Before a step whose sub-steps take `h` seconds."""
        self._forces.clear()
        self._h, self.hooks.approaches = h, {}
        self._impulses: dict[_Pair, float] | None = None
        self._normals: dict[_Pair, Any] = {}
        self._pushes: dict[_Pair, Vec3] = {}
        """The step's impulses, summed as vectors."""
        self._pushed: dict[Any, list[_Pair]] = {}
        """The pairs with an impulse, by collider."""
        self.teleported: set[int] = set()
        """Bodies, since the step."""
        self._hardest: dict[_Pair, tuple[float, list[_Point]]] = {}
        self._overlaps: dict[_Pair, None] = {}

    def note(self, watched: Iterable[Shape]) -> None:
        """After a sub-step. Each pair keeps the points of the one in which it pushed hardest."""
        pairs, overlaps = self._near([handle for shape in watched for handle in shape.handles])
        self._overlaps.update(overlaps)
        for handles, pair in pairs.items():
            push, known = pair.total_impulse_magnitude(), self._hardest.get(handles)
            # A steady contact is not worked out again for a push that is all but the same.
            if (not known or push > 1.1 * known[0]) and (points := self._points(handles, pair)):
                self._hardest[handles] = push, points

    def during(self, apart: _Apart) -> list[TouchTuple[Triple]]:
        found = {handles: points for handles, (_, points) in self._hardest.items()}
        return self._touches(found) + self._sensed(self._overlaps, apart)

    def at_the_end(
        self, colliders: Iterable[Any] | None, apart: _Apart
    ) -> list[TouchTuple[Triple]]:
        """Those of some colliders, or of all. `apart` tells whether a joint parts two bodies."""
        chosen = None if colliders is None else list(colliders)
        pairs, overlaps = self._near(chosen)
        found = {handles: self._points(handles, pair) for handles, pair in pairs.items()}
        pushed: Iterable[_Pair] = self._whole_impulses()
        if chosen is not None:
            pushed = [handles for each in chosen for handles in self._pushed.get(each, ())]
        for handles in pushed:
            if not found.get(handles):
                found[handles] = self._parted(handles)
        return self._touches(found) + self._sensed(overlaps, apart)

    def _near(self, colliders: Iterable[Any] | None) -> tuple[dict[_Pair, Any], dict[_Pair, None]]:
        phase, shapes = self._world.narrow_phase, self.hooks.shapes
        if colliders is None:
            pairs, overlaps = phase.contact_pairs(), phase.intersection_pairs()
        else:
            pairs = [pair for each in colliders for pair in phase.contact_pairs_with(each)]
            overlaps = [pair for each in colliders for pair in phase.intersection_pairs_with(each)]
        active = {(p.collider1, p.collider2): p for p in pairs if p.has_any_active_contact}
        return (
            {(a, b): pair for (a, b), pair in active.items() if a in shapes and b in shapes},
            {(a, b): None for a, b, inside in overlaps if inside and a in shapes and b in shapes},
        )

    def _points(self, handles: _Pair, pair: Any) -> list[_Point]:
        """Rapier finds contacts as a sub-step starts, so their gaps are measured again."""
        first, second = (self._world.colliders[handle] for handle in handles)
        here, there = first.position, second.position
        skins, points = first.contact_skin + second.contact_skin, []
        for manifold in pair.manifolds:
            normal = here.transform_vector(manifold.local_n1.to_tuple()).to_tuple()
            for point in manifold.points:
                start = here.transform_point(point.local_p1.to_tuple())
                across = there.transform_point(point.local_p2.to_tuple()) - start
                gap = across.dot(normal) - skins
                middle = Vec3(*normal) * (first.contact_skin + gap / 2) + start.to_tuple()
                points.append(_Point(middle, normal, point.impulse, gap))
        if not (points and pair.total_impulse_magnitude()):
            return [point for point in points if point.gap <= _TOUCHING]
        reach = max(_TOUCHING, min(point.gap for point in points))
        return [point for point in points if point.gap <= reach or point.impulse]

    def _parted(self, handles: _Pair) -> list[_Point]:
        """Where two shapes that pushed, and are now apart, would meet again."""
        shapes = [self.hooks.shapes.get(handle) for handle in handles]
        if not all(shape and shape.body not in self.teleported for shape in shapes):
            return []
        if handles in self._hardest:
            return self._hardest[handles][1]
        normal, way = self._normals[handles], -1 if shapes[1] and shapes[1].moves else 1
        struck, cast = handles[::-way]
        collider = self._world.colliders[cast]
        only = rapier.QueryFilter(predicate=lambda handle, _: handle == struck)
        options = rapier.ShapeCastOptions(max_time_of_impact=_FARTHEST_REBOUND)
        pose = collider.translation.to_tuple(), collider.rotation.quaternion
        hit = self._world.query_pipeline.cast_shape(
            pose, (normal * way).to_tuple(), collider.shape, options, only
        )
        # One that has flown past the other leaves only its own place to go by.
        at, gap = (hit[1].witness1, hit[1].time_of_impact) if hit else (collider.translation, 0.0)
        return [_Point(at.to_tuple(), normal.to_tuple(), 1.0, gap)]

    def _whole_impulses(self) -> dict[_Pair, float]:
        if self._impulses is None:
            impulses: dict[_Pair, float] = defaultdict(float)
            for event in self._forces.drain_contact_force_events():
                handles = event.collider1, event.collider2
                impulses[handles] += event.total_force_magnitude * self._h
                push = Vec3(*event.total_force.to_tuple()) * self._h
                self._pushes[handles] = push + self._pushes.get(handles, (0.0, 0.0, 0.0))
                self._normals[handles] = event.max_force_direction
            for handles in impulses:
                for handle in handles:
                    self._pushed.setdefault(handle, []).append(handles)
            self._impulses = impulses
        return self._impulses

    def _touches(self, found: dict[_Pair, list[_Point]]) -> list[TouchTuple[Triple]]:
        world, hooks = self._world, self.hooks
        result: list[TouchTuple[Triple]] = []
        for handles, points in found.items():
            if not points:
                continue
            # A pair that is asleep, or that had only one sub-step, has no events.
            shares = sum([point.impulse for point in points])
            total = self._whole_impulses().get(handles, shares * self._substeps)
            first, second = hooks.shapes[handles[0]].id, hooks.shapes[handles[1]].id
            normals = [Vec3(*point.normal) for point in points]
            parts = [point.impulse / shares if shares else 1 / len(points) for point in points]
            pushes = [(normal, total * part) for normal, part in zip(normals, parts, strict=True)]
            if handles in self._pushes:
                pushes = turned_pushes(normals, parts, total, self._pushes[handles])
            for (at, _, _, gap), (normal, impulse) in zip(points, pushes, strict=True):
                if (speed := hooks.approaches.get(handles)) is None:
                    a, b = (world.rigid_bodies[world.colliders[each].parent] for each in handles)
                    speed = -parting(a, b, at, normal)
                result.append((first, second, at, normal, speed, impulse, gap))
        return result

    def _sensed(self, overlaps: Iterable[_Pair], apart: _Apart) -> list[TouchTuple[Triple]]:
        shapes = self.hooks.shapes
        return [
            (one.id, other.id, (0.0, 0.0, 0.0), (0.0, 1.0, 0.0), 0.0, 0.0, 0.0)
            for one, other in ((shapes[a], shapes[b]) for a, b in overlaps)
            if one.spec.sensor != other.spec.sensor
            and one.spec.filter.collides_with(other.spec.filter)
            and not apart(one.body, other.body)
        ]
