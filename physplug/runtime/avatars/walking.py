"""An avatar's velocity for the next step.

It is a dynamic body, so the engine stops it at walls and lets it shove things. Whatever else the
last step did to the velocity it was given is the dynamics' doing, and `influence` of that is kept.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import methodcaller
from typing import Any, NamedTuple

from msgspec import Struct

from physplug.runtime.avatars.ground_probe import GroundProbe, Touch, level
from physplug.runtime.objects.actors import LiveActor

# How fast a push wears off, per second.
_GROUND_DRAG, _AIR_DRAG = 6.0, 0.5
# As shares of its height: ground this near is stood on, and an upward push of this much a second
# lifts it off.
_NEAR, _LIFT_OFF = 0.02, 0.25
# A change of this share of its height a second, within one step, is a blow and not a wind.
_BLOW = 0.15


class Motion(Struct, forbid_unknown_fields=True):
    """What an avatar remembers between steps. Part of a stored snapshot. Empty is zero."""

    walk: Sequence[float] = ()
    drift: Sequence[float] = ()
    """What is left of pushes, along the ground."""
    base: Sequence[float] = ()
    """The velocity of the ground that it last stood on."""
    expected: Sequence[float] = ()
    destination: Sequence[float] = ()
    """Its velocity and position after the step, had nothing met it. Empty once velocity is set."""
    standing: bool = False
    rising: bool = False
    edge: tuple[int, Sequence[float]] | None = None
    """The id and the point of the step that it is getting over."""
    heading: Sequence[float] = ()
    facing: Sequence[float] = ()
    """It follows `heading`, and is shorter than 1 while it turns round."""
    carried: tuple[int, int] | None = None
    """Serial and id."""


class Gait(NamedTuple):
    step_height: float
    max_load: float
    influence: float


class Walker:
    """One avatar at one moment."""

    def __init__(self, actor: LiveActor, motion: Motion, probe: GroundProbe, gait: Gait) -> None:
        self._actor, self._motion, self._probe, self._gait = actor, motion, probe, gait
        self._sim, self._up = actor._sim, probe.up
        self._height = probe.build.size
        self._walk = level(self._vector(motion.walk), self._up)
        if motion.edge and motion.standing and motion.edge[0] in actor._registry.actors:
            probe.keep_hold(actor._registry.actors[motion.edge[0]], self._vector(motion.edge[1]))

    def _vector(self, stored: Sequence[float]) -> Any:
        return self._sim.space.widened(stored, "an avatar's motion")

    def support(self) -> tuple[Touch | None, bool]:
        """What it stands on, and whether that is the edge of a step that it is climbing."""
        motion, probe = self._motion, self._probe
        near = _NEAR * self._height + 2 * self._sim.settings.skin
        ground = probe.ground(self._walk, max(near, self._gait.step_height * motion.standing))
        if ground and motion.rising:
            leaving = (self._actor.velocity - ground.actor.velocity_at(ground.point)).dot(
                ground.normal
            )
            ground = None if leaving > 1e-3 * self._height else ground
        if ground or motion.standing:
            for wall in probe.walls:
                rests = wall.normal.dot(self._up) > 0.1 and not ground
                meets = wall.normal.dot(self._walk) < -0.1 * self._walk.length
                if (
                    (rests or meets)
                    and self._resists(wall.actor)
                    and probe.is_step(wall, self._gait.step_height)
                ):
                    return wall, True
        return ground, False

    def _resists(self, other: LiveActor) -> bool:
        return other.kind != "dynamic" or other.mass > self._gait.max_load

    def steer(self, dt: float) -> Any:
        """Give the actor its velocity, and return that."""
        actor, motion, up, sim = self._actor, self._motion, self._up, self._sim
        sim.journal.keep_body(sim.driver, actor._id)
        if not motion.expected:
            self._start_over()
        ground, climbing = self.support()
        gravity = actor.world.gravity * actor._record.spec.gravity_scale
        floats = self._floats(gravity * dt)
        pushed, climb = self._take_pushes(dt)
        if floats or pushed.dot(up) > _LIFT_OFF * self._height:
            ground, motion.rising = None, True
        drift = self._vector(motion.drift) * math.exp(
            -dt * (_GROUND_DRAG if ground or not any(up) else _AIR_DRAG)
        )
        drift += level(pushed, up)
        if ground:
            motion.base = self._probe.velocity_of(ground)
        base = self._vector(motion.base)
        walls = [w for w in self._probe.walls if self._resists(w.actor)]
        if ground and climbing:
            walls = [wall for wall in walls if wall.normal.dot(ground.normal) < 0.95]
        wish = self._along(walls, self._walk + drift + level(base, up)) - level(base, up)
        motion.drift = self._along(walls, drift)
        if ground:
            velocity = base + self._over(ground, wish, climbing, dt)
            # It has no friction, so this keeps it from sliding. Its weight still bears down.
            pressing = ground.normal * gravity.dot(ground.normal)
            force = (pressing - gravity) * actor.mass
            sim.push(methodcaller("apply_force", actor._id, force, sim.space.still))
            gravity, motion.rising = pressing, False
        else:
            velocity = self._through_air(walls, level(base, up) + wish, climb + pushed.dot(up))
        sim.driver.set_velocity(actor._id, velocity, sim.space.still)
        motion.standing, motion.expected = ground is not None, velocity + gravity * dt
        motion.destination = actor.position + velocity * dt
        on_edge = ground and (climbing or (motion.edge and ground.normal.dot(up) < 0.99))
        motion.edge = (ground.actor._id, ground.point + base * dt) if ground and on_edge else None
        return velocity

    def _floats(self, fall: Any) -> bool:
        """Whether a force bore all its weight, while the ground had no more than that to bear."""
        motion, up = self._motion, self._up
        borne = any(touch.impulse for touch in self._probe.touches)
        if borne or motion.edge or not (motion.standing and motion.expected):
            return False
        weight, expected = -fall.dot(up), self._vector(motion.expected)
        sinking = (self._vector(motion.base) - expected).dot(up)
        change = self._actor.velocity - expected
        # A crest that it grazed within the step takes away no more than the speed of approach.
        if change.length <= (self._vector(motion.base) - expected).dot(change.normalized()):
            return False
        lift = change.dot(up) * self._gait.influence
        return bool(0.4 * weight < sinking < 1.1 * weight and lift > 1.05 * max(weight, sinking))

    def _start_over(self) -> None:
        """Take a velocity that the program gave it as it is."""
        motion, up, velocity = self._motion, self._up, self._actor.velocity
        base = self._vector(motion.base)
        # As far as it goes the way that it walks and rides, it is not a push on top of those.
        own = self._walk + level(base, up)
        share = min(max(velocity.dot(own) / own.dot(own), 0.0), 1.0) if any(own) else 0.0
        motion.drift, motion.base = level(velocity, up) - own * share, base * share
        motion.rising = (velocity - motion.base).dot(up) > 0

    def _take_pushes(self, dt: float) -> tuple[Any, float]:
        """The share of the dynamics' push that it keeps, and its upward speed without that."""
        actor, motion, up = self._actor, self._motion, self._up
        if not motion.expected:
            return self._sim.space.zero, actor.velocity.dot(up)
        expected, influence = self._vector(motion.expected), self._gait.influence
        change = self._less_stops(actor.velocity - expected, expected)
        if self._was_deflected(expected, change):
            change = self._sim.space.zero
        if influence < 1:
            self._stand_firm(change, 1 - influence, dt)
        # A wall that it ran into may have turned its speed upwards.
        climb = min((actor.velocity - change).dot(up), max(expected.dot(up), 0.0))
        return change * influence, climb

    def _less_stops(self, change: Any, expected: Any) -> Any:
        """Being stopped is no push."""
        actor, touches = self._actor, self._probe.touches
        borne = sum(touch.impulse for touch in touches) / actor.mass
        if self._motion.standing and not borne and change.normalized().dot(self._up) > 0.3:
            # It rolled off an edge or a crest within the step, so that contact is not listed.
            normal = change.normalized()
            closing = (self._vector(self._motion.base) - expected).dot(normal)
            change -= normal * min(max(closing, 0.0), change.length)
        # Unless it has just run into something, it may leave the ground by more than that pushed.
        free = not self._probe.walls and (self._motion.standing or expected.dot(self._up) >= 0)
        leaving = [
            min(
                (actor.velocity - touch.actor.velocity_at(touch.point)).dot(touch.normal),
                change.dot(touch.normal) - borne,
            )
            for touch in touches
        ]
        left = [max(-expected.dot(touch.normal), 0.0) for touch in touches]
        # A few rounds share the change out among slanted contacts.
        for _ in range(4):
            for i, touch in enumerate(touches):
                stopped = change.dot(touch.normal)
                if touch.actor.kind == "dynamic" and not self._probe.is_walkable(touch.normal):
                    stopped = min(max(stopped, 0.0), left[i])
                    left[i] -= stopped
                elif free:
                    stopped -= max(leaving[i], 0.0)
                change -= touch.normal * stopped
        return change

    def _was_deflected(self, expected: Any, unexplained: Any) -> bool:
        """Whether scenery did what the contacts, as they were at the step's end, do not explain.

        Scenery takes only about the speed of approach, and lies where the change came from.
        """
        velocity, base = self._actor.velocity, self._vector(self._motion.base)
        if unexplained.length < 1e-3 * self._height:
            return False
        change = velocity - expected
        if change.length > 1.3 * (base - expected).dot(change.normalized()):
            return False
        if unexplained.length > _BLOW * self._height:
            causes = [unexplained, change]
        elif unexplained.normalized().dot(self._up) < 0.3:
            causes = [unexplained]
        else:
            return False
        near = (actor for cause in causes for actor in self._probe.beside(-cause.normalized()))
        return any(actor.kind != "dynamic" for actor in near)

    def _stand_firm(self, change: Any, firmness: float, dt: float) -> None:
        """Take back that share of how far it was pushed, and stop that much of what pushed it."""
        actor, driver, still = self._actor, self._sim.driver, self._sim.space.still
        expected, moved = (
            self._vector(self._motion.expected),
            actor.position - self._motion.destination,
        )
        direction, most = level(change, self._up).normalized(), change.length * dt
        for wall in self._probe.walls:
            own = expected.dot(wall.normal)
            if wall.actor.kind != "dynamic":
                continue
            if moved.dot(wall.normal) > max(-own, 0.0) * dt:
                # Engines also part overlapping bodies by position, which shows in no velocity.
                direction, most = (
                    level(wall.normal, self._up).normalized(),
                    most + 0.05 * self._height,
                )
            closing = wall.actor.velocity.dot(wall.normal) - max(own, 0.0)
            if closing > 0:
                impulse = wall.normal * (-firmness * closing * wall.actor.mass)
                self._sim.apply_impulse(wall.actor._id, impulse, still)
        back = firmness * min(moved.dot(direction), most)
        if back > 1e-5 * self._height:
            driver.set_pose(actor._id, actor.position - direction * back, actor.rotation)

    def _along(self, walls: Sequence[Touch], velocity: Any) -> Any:
        """A level velocity, less what goes into the walls."""
        for wall in [*walls, *walls]:
            away = level(wall.normal, self._up)
            # A ceiling leans too little to be walked into.
            if away.length > 0.3:
                away = away.normalized()
                closing = (velocity - wall.actor.velocity_at(wall.point)).dot(away)
                velocity -= away * min(closing, 0.0)
        return velocity

    def _over(self, ground: Touch, wish: Any, climbing: bool, dt: float) -> Any:
        """The velocity along the ground that heads as `wish` does, at the same speed."""
        up, normal = self._up, ground.normal
        into = wish.dot(normal)
        along = (wish * max(normal.dot(up), 0.05) - up * into).normalized() * wish.length
        if climbing or (along.dot(up) > 0 and ground.actor.kind != "dynamic"):
            # A round foot leaves an edge at a tangent, unless it is bent round it by v² / r.
            bend = wish.length * dt / (self._probe.build.half_width or self._height)
            along -= normal * (wish.length * min(0.05 + bend, 0.5))
        return along - up * min(ground.gap / dt, wish.length + 0.3 * self._height)

    def _through_air(self, walls: Sequence[Touch], sideways: Any, climb: float) -> Any:
        velocity = sideways + self._up * climb
        for wall in walls:
            # It slides down ground that is too steep, and does not hang on it.
            away, closing = level(wall.normal, self._up), velocity.dot(wall.normal)
            if closing < 0 and climb < 0 and away.length > 0.1:
                velocity -= away * (closing / away.dot(away))
        return velocity
