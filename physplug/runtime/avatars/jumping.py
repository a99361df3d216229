"""Leaving the ground on purpose: by a jump, or down through a one-way platform."""

from typing import Any

from msgspec.structs import replace

from physplug.runtime.avatars.ground_probe import PASSING_DEPTH, Touch, level
from physplug.runtime.avatars.motion import Motion
from physplug.runtime.avatars.stance import Stance
from physplug.runtime.objects.actors import LiveActor


def launch(
    actor: LiveActor, motion: Motion, stance: Stance, ground: Touch | None, speed: float
) -> None:
    """In its grace time it has no ground, and leaves that which it last had."""
    sim, up = actor._sim, stance.up
    base = ground.actor.velocity_at(ground.point) if ground else _base(actor, motion)
    velocity = level(actor.velocity, up) + up * (speed + base.dot(up))
    sim.set_velocity(actor._id, velocity, sim.space.still)
    motion.expected, motion.destination = velocity, actor.position
    motion.standing, motion.rising, motion.jumping = False, True, True
    motion.grace, motion.buffered = 0.0, None


def cut(actor: LiveActor, motion: Motion, stance: Stance, share: float) -> None:
    sim, up, motion.jumping = actor._sim, stance.up, False
    loss = up * (max((actor.velocity - _base(actor, motion)).dot(up), 0.0) * (1 - share))
    sim.set_velocity(actor._id, actor.velocity - loss, sim.space.still)
    if motion.expected:
        motion.expected = -loss + motion.expected


def drop(actor: LiveActor, motion: Motion) -> None:
    motion.standing, motion.edge, motion.grace, motion.buffered = False, None, 0.0, None
    motion.dropped, motion.unhindered = 0.0, False
    _pass_one_way(actor, True)


def go_on_dropping(actor: LiveActor, motion: Motion, stance: Stance, dt: float) -> None:
    """It ignores one-way shapes until it is so deep in this one that it goes on by itself."""
    fall = (_base(actor, motion) - actor.velocity).dot(stance.up) * dt
    depth = (motion.dropped or 0.0) + fall
    deep = 1.5 * PASSING_DEPTH * actor._sim.space.units_per_meter + stance.near + 3 * fall
    over = depth > deep or motion.standing or motion.rising
    motion.dropped = None if over else depth
    _pass_one_way(actor, not over)


def _pass_one_way(actor: LiveActor, passing: bool) -> None:
    """Only in the driver, so that a scene that is saved meanwhile does not pass them for ever."""
    sim = actor._sim
    sim.journal.keep_body(sim.driver, actor._id)
    for shape in actor._shapes:
        record = shape._record
        spec = replace(record.spec, ignores_one_way=passing or record.definition.ignores_one_way)
        # A stored snapshot's engine may have the flag though its records do not.
        if spec != record.spec or not passing:
            sim.journal.keep_handle(shape)
            sim.driver.update_shape(shape._id, spec)
            shape._record = replace(record, spec=spec)


def _base(actor: LiveActor, motion: Motion) -> Any:
    return actor._sim.space.widened(motion.base, "an avatar's motion")
