"""The one collision callback, for sensors, chains, positive groups and the pre-contact hook."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import pymunk

from physplug.plugin import Surface
from physplug_pymunk.bodies import Body, Pair
from physplug_pymunk.records import Callbacks, Pointer, ffi, lib
from physplug_pymunk.shapes import NEARLY_ZERO, SCREENED, Shape, ShapeTable

Hook = Callable[[int, int, Pair, Pair], Surface | None]


class Screening:
    def __init__(self, space: pymunk.Space, shapes: ShapeTable, callbacks: Callbacks) -> None:
        self._shapes = shapes
        self.hook: Hook | None = None
        self._answers: dict[tuple[Pointer, Pointer], Surface | None] = {}
        self.sensed: dict[tuple[int, int], tuple[Pointer, Pointer]] = {}
        """The shapes that overlapped at some time in the last step, and by which parts."""
        self.overlaps: dict[tuple[int, int], tuple[Pointer, Pointer]] = {}
        """Those that still did at its end, sleepers included."""
        self._index: dict[Body | int, dict[tuple[int, int], None]] | None = None
        """The keys of both by body and by shape, made on demand after a step. Some may be gone."""
        # What pymunk's C function looks for in a handler's user data.
        callback = callbacks.wrap(self._screen)
        self._handle = ffi.new_handle(
            SimpleNamespace(_pre_solve=callback, _space=None, data={"pre_solve": None})
        )
        handler = lib.cpSpaceAddWildcardHandler(space._space, SCREENED)
        handler.userData, handler.preSolveFunc = self._handle, lib.ext_cpCollisionPreSolveFunc

    def begin_step(self) -> None:
        self._answers.clear()
        self.sensed.clear()
        self._index = None

    def end_step(self) -> None:
        # Chipmunk does not test a sleeper against what is static or asleep, so old pairs count.
        if self.sensed or self.overlaps:
            pairs = (self.overlaps | self.sensed).items()
            self.overlaps = {
                ids: parts for ids, parts in pairs if lib.cpShapesCollide(*parts).count
            }

    def _pairs_of(self, owner: Body | int) -> dict[tuple[int, int], None]:
        if self._index is None:
            index: dict[Body | int, dict[tuple[int, int], None]] = {}
            for ids in (*self.overlaps, *self.sensed):
                for shape in ids:
                    index.setdefault(shape, {})[ids] = None
                    index.setdefault(self._shapes.all[shape].body, {})[ids] = None
            self._index = index
        return self._index.get(owner, {})

    def overlaps_of(self, body: Body) -> list[tuple[int, int]]:
        return [ids for ids in self._pairs_of(body) if ids in self.overlaps]

    def forget(self, shape: int) -> None:
        for ids in self._pairs_of(shape):
            self.sensed.pop(ids, None)
            self.overlaps.pop(ids, None)

    def forget_between(self, first: Body, second: Body) -> None:
        fewer, more = sorted((self._pairs_of(first), self._pairs_of(second)), key=len)
        for ids in fewer:
            if ids in more:
                self.overlaps.pop(ids, None)

    def ask(self, first: Shape, second: Shape, point: Pair, normal: Pair) -> Surface | None:
        if self.hook and (first.hooked or second.hooked):
            return self.hook(first.id, second.id, point, normal)
        return None

    def _screen(self, wrapped: Any, space: None, data: None) -> None:
        arbiter = wrapped._arbiter
        pointers, known = (arbiter.a, arbiter.b), self._shapes.parts
        if pointers[0] not in known or pointers[1] not in known:
            return
        (first, a), (second, b) = known[pointers[0]], known[pointers[1]]
        one, other = first.spec, second.spec
        if one.sensor or other.sensor:
            moving = first.body.dynamic or second.body.dynamic
            if moving and one.sensor != other.sensor and one.filter.collides_with(other.filter):
                self.sensed[min(first.id, second.id), max(first.id, second.id)] = pointers
            return
        meet = first.body.dynamic or second.body.dynamic
        if one.filter.group > 0 or other.filter.group > 0:
            meet = meet and one.filter.collides_with(other.filter)
        if meet and a.edge:
            meet = a.edge.smooth(arbiter, True, (second.body, b.core) if b.polygon else None)
        if meet and b.edge:
            meet = b.edge.smooth(arbiter, False, (first.body, a.core) if a.polygon else None)
        arbiter.processCollision = meet
        if meet and (first.hooked or second.hooked):
            normal = (arbiter.n.x, arbiter.n.y)
            if pointers not in self._answers:
                arm, center = arbiter.contacts[0].r1, first.body.center
                point = (center.real + arm.x, center.imag + arm.y)
                self._answers[pointers] = self.ask(first, second, point, normal)
            if surface := self._answers[pointers]:
                _retune(arbiter, surface, normal)


def _retune(arbiter: Pointer, surface: Surface, normal: Pair) -> None:
    arbiter.processCollision = surface.enabled
    if surface.friction is not None:
        arbiter.u = surface.friction or NEARLY_ZERO
    if surface.restitution is not None:
        # The speed of approach is read back by dividing by it.
        arbiter.e = surface.restitution or NEARLY_ZERO
    # Friction brings the second body's relative velocity plus this to zero.
    arbiter.surface_vr = (-surface.speed * normal[1], surface.speed * normal[0])
