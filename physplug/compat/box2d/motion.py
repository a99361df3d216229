"""What Box2D does to every moving body in a step and we do not: count its turns, cap its speed."""

import math
from collections.abc import Callable
from typing import Any

from physplug.compat.box2d.bodies import b2Body
from physplug.compat.box2d.vectors import b2Rot
from physplug.compat.box2d.views import view_of

b2_maxTranslation = 2.0
b2_maxRotation = math.pi / 2

# An engine that has the cap itself may be over it by a rounding error.
_OVER = 1.00001
_TOO_FAR = _OVER * b2_maxTranslation
# Metres or radians a step. Engines see a slower contact coming.
_FAST = 0.01
# Radians a step that a body may turn without having the spin for it at the step's end.
_TURN_BY_CORRECTIONS = 0.05


class Follower:
    """Looks at each body only when one may be near half a turn from where it was, or too fast."""

    def __init__(self, world: Any) -> None:
        self._world = world
        self.bodies: dict[b2Body, None] = {}
        self.moving: dict[b2Body, None] = {}
        world._sim.on_new_driver = self._take_driver
        self._take_driver()

    def _take_driver(self) -> None:
        world = self._world
        self._unseen_turn = b2_maxRotation if self.bodies else 0.0
        self._top_speeds: Callable[[], Any] = lambda: world.top_speeds
        self._touches: Callable[[None], Any] = lambda _: True
        if world._sim.quick is not None:
            self._top_speeds, self._touches = (
                world._sim.driver.top_speeds,
                world._sim.driver.touches,
            )
        for body in self.bodies:
            body._view = view_of(body._actor, body._view.last_angle)

    def follow(self, dt: float) -> Any:
        """Call after a step. If any may have run into something: the driver's touches, or True."""
        speed, spin = self._top_speeds()
        self._unseen_turn += spin * dt + _TURN_BY_CORRECTIONS
        if self._unseen_turn > b2_maxRotation or speed * dt > _TOO_FAR:
            self._unseen_turn = 0.0
            self._look_at_all(dt)
        return (speed + spin) * dt > _FAST and self._touches(None)

    def _look_at_all(self, dt: float) -> None:
        speed, spin = self._world.top_speeds  # which raises after a blow-up
        top_speed, top_spin = _TOO_FAR / dt, _OVER * b2_maxRotation / dt
        for body in self.moving:
            view = body._view
            spins = spin > top_spin and abs(view.angular_velocity) > top_spin
            if spins:
                view.last_angle += view.angular_velocity * dt
            view.last_angle = view.angle
            if spins or (speed > top_speed and body.linearVelocity.length > top_speed):
                _cap(body, dt)


def _cap(body: b2Body, dt: float) -> None:
    """Slow it, and take back the part of the step that it should not have made."""
    if not body.active:
        return
    velocity, spin = body.linearVelocity.copy(), body.angularVelocity
    capped = velocity * min(1.0, b2_maxTranslation / (velocity.length * dt or 1.0))
    capped_spin = math.copysign(min(abs(spin), b2_maxRotation / dt), spin)
    center = body.worldCenter - (velocity - capped) * dt
    angle = body.angle - (spin - capped_spin) * dt
    body.transform = center - b2Rot(angle) * body.localCenter.tuple, angle
    body.linearVelocity, body.angularVelocity = capped, capped_spin
