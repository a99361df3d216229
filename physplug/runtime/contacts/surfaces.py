"""What is decided about a contact inside the step: by handlers, one-way shapes and conveyors.

The built-in engine has the same rules for the last two, in its `world/surfaces.h`.
"""

from __future__ import annotations

import math
from typing import Any

from physplug.api.events import PreContact
from physplug.driver.specs import ShapeSpec, Surface
from physplug.geometry.solids import PlanePiece
from physplug.model import checks
from physplug.model.errors import InvalidValueError
from physplug.model.materials import MIXING_RULES
from physplug.runtime.contacts.touches import some_direction
from physplug.runtime.events import Events, swap
from physplug.runtime.objects.shapes import LiveShape
from physplug.runtime.queries import Queries

# Cosines between a contact's normal and the way that a one-way shape faces.
_LANDING, _STAYING = 0.5, 0.1
# A rider that is deeper than this in m, and than its last step can have taken it, is passing.
_LANDING_DEPTH, _DEPTH_PER_TRAVEL = 0.03, 1.5
_MOST_PLANS = 100_000
_STILL = PreContact.__struct_defaults__[-1]
_VETO = Surface(False, None, None, 0.0)


class Surfaces:
    def __init__(self, events: Events, queries: Queries) -> None:
        self._events, self._queries = events, queries
        self._sim, self._shapes = events.registry.sim, events.registry.shapes
        self.error: BaseException | None = None
        self._one_way = self._conveyors = False

    def take_driver(self) -> None:
        backend, dimensions = self._sim.backend, self._sim.space.dimensions
        self._one_way = backend.leaves_to_runtime("one_way", dimensions)
        self._conveyors = backend.leaves_to_runtime("conveyors", dimensions)
        self._taken_at = self._step = self._sim.clock.steps
        # The pairs of ids that a one-way shape bears in this step, and bore in the last.
        self._borne: set[tuple[int, int]] = set()
        self._borne_before = self._borne

    def needs_hook(self, spec: ShapeSpec[Any]) -> bool:
        return bool((self._one_way and spec.one_way) or (self._conveyors and spec.surface_velocity))

    def ask(self, a: int, b: int, point: Any, normal: Any) -> Surface | None:
        """Called from inside the engine, so an error waits until the step is over."""
        try:
            sane = self._sim.space.sane_vector
            point, normal = sane(point), sane(some_direction(normal))
            may_pass = self._one_way and point and normal
            if may_pass and not (
                self._bears(a, b, point, normal, 1) and self._bears(b, a, point, normal, -1)
            ):
                return _VETO
            return self.surface(a, b, point, normal)
        except BaseException as error:
            self.error = self.error or error
            return None

    def surface(self, a: int, b: int, point: Any, normal: Any) -> Surface | None:
        """What conveyors and handlers make of a contact. A vector that has blown up is None."""
        if self.error is not None or point is None or normal is None:
            return None
        try:
            plan = self._events.plans.get((a, b))
            if plan is None:
                return self._consult(a, b, point, normal)
            one, two, first, second, swapped, friction, restitution, call = plan
            contact = PreContact(
                one,
                two,
                first,
                second,
                point,
                -normal if swapped else normal,
                friction,
                restitution,
            )
            call(contact)
            is_as_it_was = (
                contact.enabled is True
                and contact.friction is friction
                and contact.restitution is restitution
                and contact.surface_speed is _STILL
            )
            return None if is_as_it_was else self._changed(contact, friction, restitution)
        except BaseException as error:
            self.error = error
            return None

    def _consult(self, a: int, b: int, point: Any, normal: Any) -> Surface | None:
        """The whole way. For the usual pair, which has one handler, it leaves a plan."""
        first, second, events = self._shapes[a], self._shapes[b], self._events
        one, two, settings = self._shapes.spec_of(a), self._shapes.spec_of(b), self._sim.settings
        if one.sensor or two.sensor:
            return None
        is_belt = one.surface_velocity or two.surface_velocity
        speed = normal.cross(_belt(second, two) - _belt(first, one)) if is_belt else 0.0
        if not (listeners := events.route(PreContact, first, second)):
            return Surface(True, None, None, speed) if speed else None
        friction = MIXING_RULES[settings.friction_mixing](one.friction, two.friction)
        restitution = MIXING_RULES[settings.restitution_mixing](one.restitution, two.restitution)
        # The id of a part of tiles may pass to another shape, unheard.
        lasts = first._id == a and second._id == b and len(events.plans) < _MOST_PLANS
        handler, turned = listeners[0]
        if turned:
            first, second, normal = second, first, -normal
        names = first._actor, second._actor, first, second
        if lasts and len(listeners) == 1 and not is_belt:
            events.planned.update((first, second))
            events.plans[a, b] = (*names, turned, friction, restitution, handler.call)
        contact = PreContact(*names, point, normal, friction, restitution, True, speed)
        for handler, swapped in listeners:
            if swapped != turned:
                contact, turned = swap(contact), swapped
            if handler.call is not None:
                handler.call(contact)
        return self._changed(contact, friction, restitution)

    def _changed(self, contact: Any, own_friction: float, own_restitution: float) -> Surface | None:
        friction = checks.non_negative(contact.friction, "A contact's friction")
        restitution = checks.non_negative(contact.restitution, "A contact's restitution")
        speed = checks.number(contact.surface_speed, "A contact's surface_speed")
        if speed and self._sim.space.dimensions == 3:
            raise InvalidValueError("A contact's surface_speed is for 2D worlds.")
        if contact.enabled and (friction, restitution, speed) == (own_friction, own_restitution, 0):
            return None
        return Surface(
            bool(contact.enabled),
            None if friction == own_friction else friction,
            None if restitution == own_restitution else restitution,
            speed,
        )

    def _bears(self, ground: int, rider: int, point: Any, normal: Any, side: int) -> bool:
        shapes, sim = self._shapes, self._sim
        if not (facing := shapes.spec_of(ground).one_way):
            return True
        if shapes.spec_of(rider).ignores_one_way:
            return False
        if self._step != sim.clock.steps:
            self._borne_before = self._borne if self._step + 1 == sim.clock.steps else set()
            self._step, self._borne = sim.clock.steps, set()
        pair, out = (ground, rider), normal * side
        cosine = out.dot(
            sim.space.vector(facing, "one_way").rotated(shapes[ground]._actor.rotation)
        )
        if pair in self._borne or pair in self._borne_before:
            borne = cosine > _STAYING
        else:
            borne = cosine > _LANDING and self._lands(ground, rider, point, out)
        if borne:
            self._borne.add(pair)
        return bool(borne)

    def _lands(self, ground: int, rider: int, point: Any, out: Any) -> bool:
        sim, space, scanner = self._sim, self._sim.space, self._queries.scanner
        own, other = (self._shapes[i]._actor.velocity_at(point) for i in (ground, rider))
        approach, meter = out.dot(own - other), space.units_per_meter
        # A new driver has forgotten who stood where. What is at rest was borne, however deep.
        if 0 < sim.clock.steps == self._taken_at and abs(approach) < 0.01 * meter:
            return True
        margin = (0.1 * meter + abs(approach) * sim.clock.time_step,) * space.dimensions
        dot = space.point_piece(point)
        nearest: list[Any] = []
        for id_ in (ground, rider):
            parts = (
                scanner.placed.parts(id_, point - margin, point + margin)
                or scanner.placed(id_).parts
                or ()
            )
            if len(parts) > 1:
                parts = [min(parts, key=lambda part: space.gap(part, dot)[0])]
            nearest += parts
        if len(nearest) < 2:
            return True
        top = (
            space.farthest(nearest[0], out)
            if not isinstance(nearest[0], PlanePiece)
            else nearest[0].position
        )
        foot, head = space.farthest(nearest[1], -out), space.farthest(nearest[1], out)
        allowed = min(_LANDING_DEPTH * meter, out.dot(head - foot) / 4 or math.inf)
        travel = max(approach, 0.0) * sim.clock.time_step
        return bool(out.dot(top - foot) <= allowed + _DEPTH_PER_TRAVEL * travel)


def _belt(shape: LiveShape, spec: ShapeSpec[Any]) -> Any:
    """The velocity of its surface, in the world's frame."""
    space, own = shape._sim.space, spec.surface_velocity
    return (
        space.vector(own, "surface_velocity").rotated(shape._actor.rotation) if own else space.zero
    )
