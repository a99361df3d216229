"""An avatar's velocity for the next step.

It is a dynamic body, so the engine stops it at walls and lets it shove things. Whatever else the
last step did to the velocity it was given is the dynamics' doing, and `influence` of that is kept.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import methodcaller
from typing import Any

from physplug.runtime.avatars.ground_probe import PASSING_DEPTH, GroundProbe, Touch, level
from physplug.runtime.avatars.motion import AIR_DRAG, GROUND_DRAG, LEVEL, Motion, bend
from physplug.runtime.avatars.stance import Stance
from physplug.runtime.objects.actors import LiveActor

# An upward push of this share of its height a second lifts it off.
_LIFT_OFF = 0.25
# A change of this share of its height a second, within one step, is a blow and not a wind.
_BLOW = 0.15


class Walker:
    """One avatar at one moment."""

    def __init__(
        self, actor: LiveActor, motion: Motion, probe: GroundProbe, stance: Stance
    ) -> None:
        self._actor, self._motion, self._probe, self._stance = actor, motion, probe, stance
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
        if motion.expected and not motion.standing:
            change = self._actor.velocity - motion.expected
            if change.length < self._stance.noise or (probe.snags and not probe.touches):
                return None, False
        # Past a crest, the ground falls away for the two steps that it may take to feel that.
        fall = 2 * self._walk.length * self._sim.clock.time_step * self._stance.steepest
        within = self._stance.near
        if motion.standing:
            within = max(self._stance.step_height, within + fall)
        ground = probe.ground(self._walk, within)
        if ground and motion.rising:
            leaving = (self._actor.velocity - ground.actor.velocity_at(ground.point)).dot(
                ground.normal
            )
            ground = None if leaving > self._stance.noise else ground
        if ground or motion.standing:
            for wall in probe.walls:
                rests = wall.normal.dot(self._up) > 0.1 and not ground
                meets = wall.normal.dot(self._walk) < -0.1 * self._walk.length
                if (
                    (rests or meets)
                    and self._resists(wall.actor)
                    and probe.is_step(wall, self._stance.step_height)
                ):
                    return wall, True
        return ground, False

    def _resists(self, other: LiveActor) -> bool:
        return other.kind != "dynamic" or other.mass > self._stance.max_load

    def steer(self, dt: float) -> Any:
        """Give the actor its velocity, and return that."""
        actor, motion, up, sim = self._actor, self._motion, self._up, self._sim
        sim.journal.keep_body(sim.driver, actor._id)
        if not motion.expected:
            self._start_over()
        elif motion.standing and self._stance.flat_footed:
            self._glide(dt)
        ground, climbing = self.support()
        if self._probe.snags and not ground and motion.expected:
            self._slip_past()
        gravity = self._stance.gravity
        floats = self._floats(gravity * dt)
        pushed, climb = self._take_pushes(dt)
        if floats or pushed.dot(up) > _LIFT_OFF * self._height:
            ground, motion.rising = None, True
        drift = self._vector(motion.drift) * math.exp(
            -dt * (GROUND_DRAG if ground or not any(up) else AIR_DRAG)
        )
        drift += level(pushed, up)
        if ground and not motion.standing:
            self._land(ground)
        if ground:
            motion.base = self._probe.velocity_of(ground)
        base = self._vector(motion.base)
        walls = [w for w in self._probe.walls if self._resists(w.actor)]
        if not ground:
            walls += self._keep_clear(walls, dt)
        elif motion.beside:
            motion.beside = ()
        if ground and climbing:
            walls = [wall for wall in walls if wall.normal.dot(ground.normal) < 0.95]
        pace, ride = self._paced(ground is not None, dt), level(base, up)
        wish = self._along(walls, pace + drift + ride) - ride
        motion.pace = self._along(walls, pace + ride) - ride if walls else pace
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
        motion.footing = ground.normal if ground else ()
        hindered = climbing or motion.edge or motion.beside or self._probe.walls
        moving = ground and (ground.gap or any(base) or ground.normal.dot(up) < 0.1)
        motion.unhindered = self._stance.upright and not (hindered or moving)
        return velocity

    def _land(self, ground: Touch) -> None:
        """Once it has stopped, a one-way shape would take it for passing through at this depth."""
        actor, allowed = self._actor, PASSING_DEPTH / 3 * self._sim.space.units_per_meter
        if ground.depth > allowed and self._probe.is_one_way(ground):
            place = actor.position + ground.normal * ground.depth
            self._sim.driver.set_pose(actor._id, place, actor.rotation)

    def _paced(self, standing: bool, dt: float) -> Any:
        acceleration = self._stance.accelerations[standing]
        if acceleration is None:
            return self._walk
        pace = level(self._vector(self._motion.pace), self._up)
        change = self._walk - pace
        return pace + change.normalized() * min(change.length, acceleration * dt)

    def _glide(self, dt: float) -> None:
        """Give back the way and the speed that a seam in a level floor took from a flat foot."""
        actor, motion, up, probe = self._actor, self._motion, self._up, self._probe
        aim, expected = self._vector(motion.destination), self._vector(motion.expected)
        sole = aim + self._stance.offset - up * self._stance.half_height
        seams = [touch for touch in probe.touches if probe.is_floor_seam(touch, sole)]
        lost, heading = aim - actor.position, level(expected, up).normalized()
        # Any further, and it was put there.
        if lost.length > 2 * expected.length * dt:
            return
        # A push that throws it back is no seam's doing.
        stopped = (
            lost.dot(heading) > self._stance.near
            and actor.velocity.dot(heading) >= -self._stance.noise
        )
        if not (seams or (stopped and probe.has_seam_at_toes(heading))):
            return
        probe.touches = [touch for touch in probe.touches if touch not in seams]
        if not probe.walls:
            start = actor.position + up * (aim - actor.position).dot(up)
            self._sim.driver.set_pose(actor._id, probe.clear_way(start, aim), actor.rotation)
            velocity = level(expected, up) + up * up.dot(self._vector(motion.base))
            self._sim.driver.set_velocity(actor._id, velocity, self._sim.space.still)
            probe.build, motion.expected = self._stance.build_at(actor.position), velocity

    def _slip_past(self) -> None:
        """Give back the way and the speed that a seam in a wall took from it."""
        actor, motion, up, probe = self._actor, self._motion, self._up, self._probe
        if any(abs(touch.normal.dot(up)) > 0.3 for touch in probe.touches):
            return
        most, driver = 0.1 * self._height, self._sim.driver
        lost = min(max((self._vector(motion.destination) - actor.position).dot(up), -most), most)
        driver.set_pose(actor._id, actor.position + up * lost, actor.rotation)
        driver.set_velocity(actor._id, self._vector(motion.expected), self._sim.space.still)

    def _keep_clear(self, walls: Sequence[Touch], dt: float) -> list[Touch]:
        """In the air it stays a hair off a wall of separate boxes, whose seams would catch it."""
        actor, motion, up = self._actor, self._motion, self._up
        upright = (wall.normal for wall in walls if any(up) and abs(wall.normal.dot(up)) < 0.01)
        normal, motion.beside = next(upright, None) or self._vector(motion.beside), ()
        if not any(normal):
            return []
        clearance = self._stance.clearance
        ahead = 2 * abs(actor.velocity.dot(up)) * dt + clearance
        wall, seam = self._probe.wall_beside(normal, 2 * clearance, ahead)
        if wall is None:
            return []
        motion.beside = wall.normal
        if seam and wall.gap < 0.9 * clearance:
            place = actor.position + normal * (clearance - wall.gap)
            self._sim.driver.set_pose(actor._id, place, actor.rotation)
        return [wall] if seam else []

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
        lift = change.dot(up) * self._stance.settings.influence
        return bool(0.4 * weight < sinking < 1.1 * weight and lift > 1.05 * max(weight, sinking))

    def _start_over(self) -> None:
        """Take a velocity that the program gave it as it is."""
        motion, up, velocity = self._motion, self._up, self._actor.velocity
        base = self._vector(motion.base)
        # As far as it goes the way that it walks and rides, it is not a push on top of those.
        instant = self._stance.accelerations[motion.standing] is None
        pace = self._walk if instant else level(self._vector(motion.pace), up)
        own = pace + level(base, up)
        share = min(max(velocity.dot(own) / own.dot(own), 0.0), 1.0) if any(own) else 0.0
        motion.drift, motion.base = level(velocity, up) - own * share, base * share
        motion.pace = pace * share
        motion.rising = (velocity - motion.base).dot(up) > 0

    def _take_pushes(self, dt: float) -> tuple[Any, float]:
        """The share of the dynamics' push that it keeps, and its upward speed without that."""
        actor, motion, up = self._actor, self._motion, self._up
        if not motion.expected:
            return self._sim.space.zero, actor.velocity.dot(up)
        expected, influence = self._vector(motion.expected), self._stance.settings.influence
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
        if unexplained.length < self._stance.noise:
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
        if climbing or (along.dot(up) > LEVEL * wish.length and ground.actor.kind != "dynamic"):
            along -= normal * bend(wish.length, self._stance, dt)
        return along - up * min(ground.gap / dt, wish.length + 0.3 * self._height)

    def _through_air(self, walls: Sequence[Touch], sideways: Any, climb: float) -> Any:
        velocity = sideways + self._up * climb
        for wall in walls:
            # It slides down ground that is too steep, and does not hang on it.
            away, closing = level(wall.normal, self._up), velocity.dot(wall.normal)
            if closing < 0 and climb < 0 and away.length > 0.1:
                velocity -= away * (closing / away.dot(away))
        return velocity
