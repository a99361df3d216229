"""The two things that a 2D avatar mostly does: walk on even scenery, and fly freely.

Its velocity tells that nothing else has met it, so no engine is asked for contacts. The next
velocity is that of `walking`, in plain numbers.
"""

import math
from operator import methodcaller
from typing import Any, cast

from physplug.driver.fast_lane import Hit
from physplug.runtime.avatars.motion import AIR_DRAG, GROUND_DRAG, LEVEL, Motion, bend
from physplug.runtime.avatars.stance import Stance
from physplug.runtime.objects.actors import LiveActor

_NONE = (0.0, 0.0)


def plain_support(
    actor: LiveActor, motion: Motion, stance: Stance, position: Any, velocity: Any
) -> tuple[bool, LiveActor | None]:
    """Whether it is in one of the two states, and then what it stands on."""
    if not (motion.unhindered and motion.expected and stance.upright):
        return False, None
    (vx, vy), (ex, ey), noise = velocity, motion.expected, stance.noise
    if not motion.standing:
        return abs(vx - ex) < noise > abs(vy - ey), None
    nx, ny = motion.footing
    if not (abs(vx * nx + vy * ny) < noise > abs((vx - ex) * ny - (vy - ey) * nx)):
        return False, None
    # Continuous collision may stop it short, and leave its velocity as it was.
    if (
        abs(ny * (position[0] - motion.destination[0]) - nx * (position[1] - motion.destination[1]))
        > stance.near
    ):
        return False, None
    registry, hit = actor._registry, _underfoot(actor, stance, position, abs(nx / ny))
    if hit is None or hit[4] < stance.half_height - stance.near:
        return False, None
    shape, spec, (hx, hy) = registry.shapes[hit[0]], registry.shapes.spec_of(hit[0]), hit[2]
    feet, ground = stance.feet, shape._actor
    plain = (
        abs(hx * ny - hy * nx) < 1e-3
        and ground._record.spec.kind == "static"
        and not (spec.surface_velocity or (spec.one_way and feet._record.spec.ignores_one_way))
        and spec.filter.collides_with(feet._record.spec.filter)
        and not ((shape._hooked or feet._hooked) and registry.contacts.is_asked(shape, feet))
    )
    return plain, ground


def _underfoot(actor: LiveActor, stance: Stance, position: Any, slope: float) -> Hit | None:
    """A game asks for the ground before each step, so the step finds the ray already cast."""
    shapes, moment = actor._registry.shapes, (actor._sim.clock.steps, position, slope)
    if stance.last_ray[0] == moment:
        _, hit, shape, record = stance.last_ray
        if shape._record is record and shape.alive and shape._actor._record.spec.enabled:
            return cast(Hit, hit)
    x, y = position[0] + stance.offset[0], position[1] + stance.offset[1]
    furthest = stance.half_height + stance.half_width * slope + stance.near
    hit = actor._registry.queries.feel_first((x, y), (x, y - stance.up[1] * furthest), (actor._id,))
    if hit is not None:
        stance.last_ray = moment, hit, shapes[hit[0]], shapes[hit[0]]._record
    return hit


def stride(
    actor: LiveActor, motion: Motion, stance: Stance, position: Any, velocity: Any, dt: float
) -> Any:
    """Give an avatar that has plain support its velocity, and return that."""
    sim, standing, influence = actor._sim, motion.standing, stance.settings.influence
    (vx, vy), (ex, ey), (gx, gy) = velocity, motion.expected, stance.gravity
    drift = (motion.drift or _NONE)[0] * math.exp(-dt * (GROUND_DRAG if standing else AIR_DRAG))
    pace, acceleration = (motion.walk or _NONE)[0], stance.accelerations[standing]
    if acceleration is not None:
        old = (motion.pace or _NONE)[0]
        pace = min(max(pace, old - acceleration * dt), old + acceleration * dt)
    if standing:
        (nx, ny), up = motion.footing, stance.up[1]
        drift += ((vx - ex) * ny - (vy - ey) * nx) * ny * influence
        speed = pace + drift
        vx, vy = speed * ny * up, -speed * nx * up
        if nx:
            inwards = bend(abs(speed), stance, dt) if vy * up > LEVEL * abs(speed) else 0.0
            vx, vy = vx - nx * inwards, vy - ny * inwards
            pressing, mass = gy * ny, actor._record.spec.mass
            force = pressing * nx * mass, (pressing * ny - gy) * mass
            sim.push(methodcaller("apply_force", actor._id, force, 0.0))
            gx, gy = pressing * nx, pressing * ny
    else:
        drift += (vx - ex) * influence
        vx, vy = (motion.base or _NONE)[0] + pace + drift, ey + (vy - ey) * influence
    sim.driver.set_velocity(actor._id, (vx, vy), 0.0)
    motion.pace, motion.drift = (pace, 0.0), (drift, 0.0)
    motion.expected = vx + gx * dt, vy + gy * dt
    motion.destination = position[0] + vx * dt, position[1] + vy * dt
    return vx, vy
