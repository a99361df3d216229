"""What Box2D does to every moving body in a step and we do not: count its turns, cap its speed."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import TYPE_CHECKING

import physplug as pp

if TYPE_CHECKING:
    from physplug.compat.box2d.bodies import b2Body

b2_maxTranslation = 2.0
b2_maxRotation = math.pi / 2

# An engine that has the cap itself may be over it by a rounding error.
_OVER = 1.00001
_FEWEST_FOR_ARRAYS = 16


def follow(world: pp.World, bodies: Collection[b2Body], dt: float) -> None:
    top_speed, top_spin = _OVER * b2_maxTranslation / dt, _OVER * b2_maxRotation / dt
    rows = None
    if len(bodies) >= _FEWEST_FOR_ARRAYS:
        state = world.state([body._actor for body in bodies])
        columns = state.rotations, state.velocities, state.angular_velocities
        rows = zip(*(column.tolist() for column in columns), strict=True)
    for body in bodies:
        if rows is None:
            actor = body._actor
            rotation, (x, y), spin = actor.rotation, actor.velocity, actor.angular_velocity
        else:
            rotation, (x, y), spin = next(rows)
        body._position = None
        spinning = not -top_spin <= spin <= top_spin
        lost = (body._angle + spin * dt if spinning else body._angle) - rotation
        body._angle = (
            rotation if -3.0 < lost < 3.0 else rotation + math.tau * round(lost / math.tau)
        )
        if spinning or x * x + y * y > top_speed * top_speed:
            _cap(body, dt)


def _cap(body: b2Body, dt: float) -> None:
    """Slow it, and take back the part of the step that it should not have made."""
    if not body.active:
        return
    velocity, spin = body.linearVelocity.copy(), body.angularVelocity
    capped = velocity * min(1.0, b2_maxTranslation / (velocity.length * dt or 1.0))
    capped_spin = math.copysign(min(abs(spin), b2_maxRotation / dt), spin)
    center = body.worldCenter - (velocity - capped) * dt
    body._angle -= (spin - capped_spin) * dt
    body.position = center - body.GetWorldVector(body.localCenter)
    body.linearVelocity, body.angularVelocity = capped, capped_spin
