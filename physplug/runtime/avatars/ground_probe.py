"""What an avatar feels around it: the ground, the walls, and a step that it could climb."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from physplug.driver.specs import ShapeSpec, Surface
from physplug.runtime.avatars.stance import Stance
from physplug.runtime.objects.actors import LiveActor

PASSING_DEPTH = 0.03
"""In m. What is deeper than this in a one-way shape is on its way through."""


class Touch(NamedTuple):
    actor: LiveActor
    point: Any
    normal: Any
    """Towards the avatar."""
    gap: float = 0.0
    impulse: float = 0.0
    part: int | None = None
    """The driver's id for the shape."""
    depth: float = 0.0


def _touches(actor: LiveActor) -> list[Touch]:
    """Point by point: `actor.contacts` has one for each shape, which may be both floor and wall."""
    sim, found = actor._sim, []
    sim.refuse_inside_engine()
    sim.requirements.feature("contact_events")
    for a, b, *point_and_normal, _, impulse, gap in sim.driver.touches(actor._id):
        mine, other = actor._registry.shapes[a], actor._registry.shapes[b]
        if mine._record.spec.sensor or other._record.spec.sensor:
            continue
        point, normal = (sim.space.sane_vector(v) or sim.blew_up(actor) for v in point_and_normal)
        if mine._actor is actor:
            found.append(Touch(other._actor, point, -normal, 0.0, impulse, b, -gap))
        else:
            found.append(Touch(mine._actor, point, normal, 0.0, impulse, a, -gap))
    # An engine's order may depend on what happened before a restore.
    shapes: Any = actor._registry.shapes
    return sorted(found, key=lambda touch: (shapes[touch.part]._record.serial, touch.point))


class GroundProbe:
    def __init__(self, actor: LiveActor, stance: Stance, carried: LiveActor | None) -> None:
        self._actor, self._stance, self.up, self._carried = actor, stance, stance.up, carried
        self._shapes = actor._registry.shapes
        self.build = build = stance.build_at(actor.position)
        # A contact that is out of reach is from before a teleport.
        around = 1.2 * (build.half_height + 2 * build.half_width)
        self.touches = [t for t in _touches(actor) if (t.point - build.middle).length <= around]
        if self.touches and self.passes_one_way:
            self.touches = [touch for touch in self.touches if not self.is_one_way(touch)]
        self.snags = self._snags()
        """Where it has caught on a seam in a wall. They are not among the touches."""
        if self.snags:
            self.touches = [touch for touch in self.touches if touch not in self.snags]

    def _snags(self) -> list[Touch]:
        """To an engine, the top of a wall's lower box is a ledge, and the next one's end a roof."""
        (middle, _, half_width), up = self.build, self.up
        margin = max(self._stance.near, 0.02 * self._actor._sim.space.units_per_meter)
        leaning = [(t, level(t.point - middle, up), t.normal.dot(up)) for t in self.touches]
        leaning = [each for each in leaning if abs(each[2]) > 0.02]
        found = []
        for touch, arm, rise in leaning:
            if arm.length < (0.6 if abs(rise) > 0.99 else 0.97) * half_width:
                continue
            if touch.actor.kind == "dynamic" or any(
                arm.dot(other) <= 0 < rise * other_rise for _, other, other_rise in leaning
            ):
                continue
            out, lift = arm.normalized(), up * math.copysign(margin, rise)
            side = touch.point - arm + out * max(half_width, arm.length)
            # A corner may be met from afar, and the touch then lies in the gap.
            beyond = side + out * (margin if abs(rise) > 0.99 else 3 * margin)
            if not self.is_solid(beyond + lift):
                continue
            # Just past the touch, a true floor or slope is in the way before the wall is.
            start = side - out * (half_width / 2) - lift
            wall = self._first_hit(start, beyond - lift)
            if wall and abs(wall.normal.dot(up)) < 0.01 and wall.gap > half_width / 4:
                found += [] if self.is_solid(start) else [touch]
        return found

    def is_floor_seam(self, touch: Touch, sole: Any) -> bool:
        """Whether it is the end of a box whose top is level with a point of its soles."""
        up, near, inwards = self.up, self._stance.near, -level(touch.normal, self.up)
        height = (touch.point - sole).dot(up)
        if inwards.length < 0.02 or abs(height) > near or touch.actor.kind == "dynamic":
            return False
        start = touch.point + inwards.normalized() * (2 * near) + up * (2 * near - height)
        top = self._first_hit(start, start - up * (3 * near))
        flush = top and top.part == touch.part and top.normal.dot(up) > 0.9999 and top.gap > near
        return bool(flush) and not self.is_solid(start)

    def has_seam_at_toes(self, heading: Any) -> bool:
        """For one that stopped it without a touch, as continuous collision does."""
        (middle, half_height, half_width), up, near = self.build, self.up, self._stance.near
        tops = []
        for reach in (half_width - 2 * near, half_width + 2 * near):
            start = middle + heading * reach + up * (2 * near - half_height)
            top = self._first_hit(start, start - up * (4 * near))
            if top is None or top.actor.kind == "dynamic" or top.normal.dot(up) < 0.9999:
                return False
            tops.append(top)
        shapes: Any = self._shapes
        flush = abs(tops[0].gap - tops[1].gap) < near / 2
        return flush and shapes[tops[0].part] is not shapes[tops[1].part]

    def clear_way(self, start: Any, end: Any) -> Any:
        """How far its feet get, if they are lifted over the seams."""
        actor, lift = self._actor, self.up * self._stance.near
        ignored, geometry = sorted(each._id for each in self._ignored), self._stance.feet.geometry
        queries = actor._registry.queries
        hit = queries.feel_cast(geometry, start + lift, end + lift, actor.rotation, ignored)
        return end if hit is None else start + (end - start) * hit[3]

    def wall_beside(self, normal: Any, reach: float, ahead: float) -> tuple[Touch | None, bool]:
        """The wall within `reach` that faces so, and whether it has a seam within `ahead`."""
        middle, half_height, half_width = self.build
        starts = (middle + self.up * (rise * (half_height + ahead)) for rise in (0, -1, 1))
        hits = [self._first_hit(start, start - normal * (half_width + reach)) for start in starts]
        flush = [
            h for h in hits if h and h.actor.kind != "dynamic" and h.normal.dot(normal) > 0.999
        ]
        if hits[0] is None or hits[0] not in flush:
            return None, False
        shapes: Any = self._shapes
        seam = len({shapes[hit.part] for hit in flush}) > 1
        return hits[0]._replace(gap=hits[0].gap - half_width), seam

    def is_solid(self, point: Any) -> bool:
        shapes: Any = self._actor.world.shapes_at(point, ignore=self._ignored)
        return any(self._blocks(s._record.spec) and not s._record.spec.one_way for s in shapes)

    def keep_hold(self, actor: LiveActor, edge: Any) -> None:
        """Count an edge as touched while the foot is near it. Rolling over it breaks contact."""
        middle, half_height, half_width = self.build
        arm = middle - self.up * (half_height - half_width) - edge
        lost = not any(
            t.actor is actor and (t.point - edge).length < half_width / 4 for t in self.touches
        )
        if lost and arm.length < 1.1 * half_width:
            self.touches.append(Touch(actor, edge, arm.normalized()))

    def is_walkable(self, normal: Any) -> bool:
        return bool(normal.dot(self.up) >= self._stance.level_enough)

    @property
    def walls(self) -> list[Touch]:
        return [
            t
            for t in self.touches
            if t.actor is not self._carried and not self.is_walkable(t.normal)
        ]

    def ground(self, heading: Any, within: float) -> Touch | None:
        """What it touches underfoot, or else what is at most `within` below."""
        under = [
            t for t in self.touches if t.actor is not self._carried and self.is_walkable(t.normal)
        ]
        if under:
            # Where two slopes meet, the one that it is walking into counts.
            return min(
                under, key=lambda touch: (touch.normal.dot(heading), -touch.normal.dot(self.up))
            )
        if within <= self._stance.near:
            return self._plumb(within)
        if self._stance.flat_footed:
            return self._sole(within) or self._plumb(within)
        return self._plumb(within) or self._sole(within)

    def _plumb(self, within: float) -> Touch | None:
        middle, half_height, half_width = self.build
        hit = self._first_hit(middle, middle - self.up * (half_height + half_width + within))
        if hit is None or not self.is_walkable(hit.normal):
            return None
        # On a slope, a round foot rests this much above the point that is plumb below it.
        lift = half_width * (1 / max(hit.normal.dot(self.up), 0.1) - 1)
        gap = hit.gap - half_height - lift
        # What is well above its feet, and does not touch it, is something that it passes through.
        if not -0.1 * half_height <= gap <= within:
            return None
        return hit._replace(gap=max(gap, 0.0))

    def _sole(self, within: float) -> Touch | None:
        """No ray from its middle finds the crest under a foot, or the slope under a flat one."""
        actor, lift = self._actor, self._stance.near
        if self._stance.feet is None:
            return None
        start, end = actor.position + self.up * lift, actor.position - self.up * within
        ignored, geometry = sorted(each._id for each in self._ignored), self._stance.feet.geometry
        found = actor._registry.queries.feel_cast(geometry, start, end, actor.rotation, ignored)
        if found is None or not found[4]:
            return None
        id_, point, normal, _, distance, _ = found
        hit = Touch(self._shapes[id_]._actor, point, normal, max(distance - lift, 0.0), 0.0, id_)
        spec = self._shapes.spec_of(id_)
        return (
            hit
            if self.is_walkable(normal) and self._blocks(spec) and self._bears(hit, spec)
            else None
        )

    def velocity_of(self, ground: Touch) -> Any:
        """With the speed of its surface, if it is a conveyor."""
        velocity = ground.actor.velocity_at(ground.point)
        if (surface := self._surface(ground)) and surface.speed:
            velocity += (ground.normal.y * surface.speed, -ground.normal.x * surface.speed)
        return velocity

    def _surface(self, touch: Touch) -> Surface | None:
        """What a conveyor or the pre-contact handlers make of its feet on a shape."""
        sim, contacts = self._actor._sim, self._actor._registry.contacts
        if touch.part is None:
            return None
        belt = self._shapes.spec_of(touch.part).surface_velocity
        if not (belt or contacts.hooked):
            return None
        feet = next((mine for mine in self._actor._shapes if not mine.sensor), None)
        if feet is None or not (belt or feet._hooked or self._shapes[touch.part]._hooked):
            return None
        locked, sim.locked = sim.locked, True
        try:
            return contacts.surface(touch.part, feet._id, touch.point, touch.normal)
        finally:
            sim.locked = locked or sim.failed

    def ceiling(self) -> Touch | None:
        solid = (touch for touch in self.touches if touch.actor is not self._carried)
        return next((touch for touch in solid if self.is_walkable(-touch.normal)), None)

    def wall(self, heading: Any) -> Touch | None:
        """What it touches, or else what is just beside it, as it does not press into a wall."""
        (middle, half_height, half_width), up, near = self.build, self.up, self._stance.near
        # At its soles an engine may report the seam of a floor.
        walls = [
            t for t in self.walls if (t.point - middle).dot(up) > near - half_height or not any(up)
        ]
        for way in (heading, -heading) if any(heading) and not walls else ():
            for rise in (-1, 0, 1):
                start = middle + up * (rise * max(half_height - half_width, 0.0))
                hit = self._first_hit(
                    start, start + way * (half_width + near + self._stance.clearance)
                )
                walls += [hit] if hit and not self.is_walkable(hit.normal) else []
        upright = (touch for touch in walls if not self.is_walkable(-touch.normal))
        return min(upright, key=lambda touch: touch.normal.dot(heading), default=None)

    def is_step(self, wall: Touch, step_height: float) -> bool:
        """Whether a wall ends in walkable ground at most `step_height` above the feet."""
        middle, half_height, _ = self.build
        inwards = -level(wall.normal, self.up).normalized()
        feet = wall.point + inwards * (0.03 * half_height)
        feet += self.up * ((middle - feet).dot(self.up) - half_height)
        above = feet + self.up * (step_height * 1.02)
        # The seam between two tiles can catch a flat foot, and is a step of no height.
        hit = self._first_hit(above, feet - self.up * (0.01 * half_height))
        if hit is None or not self.is_walkable(hit.normal):
            return False
        return not self.is_solid(above)

    def beside(self, direction: Any) -> list[LiveActor]:
        """The actors next to the part of it that faces in a direction. Its feet face sideways."""
        middle, half_height, half_width = self.build
        rise = direction.dot(self.up)
        end = middle + self.up * math.copysign(max(half_height - half_width, 0.0), rise - 0.3)
        place, reach = end + direction * half_width, [0.3 * half_width] * len(middle)
        shapes: Any = self._actor.world.shapes_in_box(
            place - reach, place + reach, ignore=self._ignored
        )
        return [shape._actor for shape in shapes if self._blocks(shape._record.spec)]

    @property
    def _ignored(self) -> list[LiveActor]:
        return list(filter(None, (self._actor, self._carried)))

    def _first_hit(self, start: Any, end: Any) -> Touch | None:
        """With the distance for its gap."""
        ignored = sorted(actor._id for actor in self._ignored)
        for id_, point, normal, _, distance, _ in self._actor._registry.queries.feel(
            start, end, ignored
        ):
            hit = Touch(self._shapes[id_]._actor, point, normal, distance, 0.0, id_)
            if self._blocks(spec := self._shapes.spec_of(id_)) and self._bears(hit, spec):
                return hit
        return None

    def _bears(self, hit: Touch, spec: ShapeSpec[Any]) -> bool:
        if spec.one_way:
            space, (middle, half_height, _) = self._actor._sim.space, self.build
            facing = space.vector(spec.one_way, "one_way").rotated(hit.actor.rotation)
            depth = (hit.point - middle).dot(self.up) + half_height
            if (
                hit.normal.dot(facing) <= 0.5
                or depth > min(PASSING_DEPTH * space.units_per_meter, 0.1 * half_height)
                or self.passes_one_way
            ):
                return False
        surface = self._surface(hit)
        return surface is None or surface.enabled

    @property
    def passes_one_way(self) -> bool:
        specs = (shape._record.spec for shape in self._actor._shapes)
        return all(spec.ignores_one_way for spec in specs if not spec.sensor)

    def is_one_way(self, touch: Touch) -> bool:
        return touch.part is not None and bool(self._shapes.spec_of(touch.part).one_way)

    def _blocks(self, theirs: ShapeSpec[Any]) -> bool:
        specs = (mine._record.spec for mine in self._actor._shapes)
        return any(not spec.sensor and spec.filter.collides_with(theirs.filter) for spec in specs)


def level(vector: Any, up: Any) -> Any:
    """The part of a vector that is at right angles to `up`."""
    return vector - up * vector.dot(up)
