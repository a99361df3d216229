"""What Box2D does to every moving body in a step and we do not: count its turns, cap its speed."""

import math
from collections.abc import Collection

import physplug as pp
from physplug.compat.box2d.bodies import b2Body
from physplug.compat.box2d.vectors import b2Rot, with_turns

b2_maxTranslation = 2.0
b2_maxRotation = math.pi / 2

# An engine that has the cap itself may be over it by a rounding error.
_OVER = 1.00001
_FEWEST_FOR_ARRAYS = 16
# Metres or radians a step. Engines see a slower contact coming.
_FAST = 0.01
# Radians a step that a body may turn without having the spin for it at the step's end.
_TURN_BY_CORRECTIONS = 0.05


class Follower:
    """Looks at each body only when one may be near half a turn from where it was, or too fast."""

    def __init__(self) -> None:
        self.steps = 0
        self._unseen_turn = 0.0

    def follow(self, world: pp.World, bodies: Collection[b2Body], dt: float) -> bool:
        """Call after a step. Returns whether any is fast enough to have run into something."""
        self.steps += 1
        speed, spin = world.top_speeds
        self._unseen_turn += spin * dt + _TURN_BY_CORRECTIONS
        if self._unseen_turn > b2_maxRotation or speed * dt > _OVER * b2_maxTranslation:
            self._unseen_turn = 0.0
            self._look_at_all(world, bodies, dt)
        return (speed + spin) * dt > _FAST

    def _look_at_all(self, world: pp.World, bodies: Collection[b2Body], dt: float) -> None:
        top_speed, top_spin = _OVER * b2_maxTranslation / dt, _OVER * b2_maxRotation / dt
        if len(bodies) < _FEWEST_FOR_ARRAYS:
            rows = [((a := b._actor).rotation, a.velocity, a.angular_velocity) for b in bodies]
        else:
            state = world.state([body._actor for body in bodies])
            columns = state.rotations, state.velocities, state.angular_velocities
            rows = list(zip(*(column.tolist() for column in columns), strict=True))
        for body, (rotation, (x, y), spin) in zip(bodies, rows, strict=True):
            expected = body._angle + spin * dt if abs(spin) > top_spin else body._angle
            body._angle = with_turns(rotation, expected)
            if abs(spin) > top_spin or math.hypot(x, y) > top_speed:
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
