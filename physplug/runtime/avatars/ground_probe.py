"""What an avatar feels around it: the ground, the walls, and a step that it could climb."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, cast

from physplug.driver.specs import Surface
from physplug.runtime.objects.actors import LiveActor


class Build(NamedTuple):
    """An avatar's extent about the middle of its shapes."""

    middle: Any
    half_height: float
    half_width: float

    @property
    def size(self) -> float:
        """Its height, or its width where there is no up."""
        return 2 * (self.half_height or self.half_width)


class Touch(NamedTuple):
    actor: LiveActor
    point: Any
    normal: Any
    """Towards the avatar."""
    gap: float = 0.0
    impulse: float = 0.0
    shape: Any = None


def build_of(actor: LiveActor, up: Any) -> Build:
    space, pose = actor._sim.space, actor._pose()
    solid = [shape._record.spec for shape in actor._shapes if not shape._record.spec.sensor]
    pieces = [space.placed(piece, *pose) for spec in solid for piece in spec.pieces]
    axes = list(
        zip(*([c for piece in pieces for c in space.bounds(piece)] or [pose[0]]), strict=True)
    )
    lower, upper = (space.vector([pick(axis) for axis in axes], "bounds") for pick in (min, max))
    half = (upper - lower) / 2
    height = sum(abs(u) * h for u, h in zip(up, half, strict=True))
    width = max(h * math.sqrt(max(1 - u * u, 0.0)) for u, h in zip(up, half, strict=True))
    return Build(lower + half, height, width)


def _touches(actor: LiveActor) -> list[Touch]:
    """Point by point: `actor.contacts` has one for each shape, which may be both floor and wall."""
    sim, found = actor._sim, []
    sim.refuse_inside_engine()
    sim.requirements.feature("contact_events")
    for a, b, *point_and_normal, _, impulse, _ in sim.driver.touches(actor._id):
        mine, other = actor._registry.shapes[a], actor._registry.shapes[b]
        if mine._record.spec.sensor or other._record.spec.sensor:
            continue
        point, normal = (sim.space.sane_vector(v) or sim.blew_up(actor) for v in point_and_normal)
        if mine._actor is actor:
            found.append(Touch(other._actor, point, -normal, 0.0, impulse, other))
        else:
            found.append(Touch(mine._actor, point, normal, 0.0, impulse, mine))
    # An engine's order may depend on what happened before a restore.
    return sorted(found, key=lambda touch: (touch.shape._record.serial, touch.point))


class GroundProbe:
    def __init__(
        self, actor: LiveActor, up: Any, max_slope: float, carried: LiveActor | None
    ) -> None:
        self._actor, self.up, self._carried = actor, up, carried
        self._level_enough = math.cos(max_slope) - 1e-4
        self.build = build = build_of(actor, up)
        # A contact that is out of reach is from before a teleport.
        around = 1.2 * (build.half_height + 2 * build.half_width)
        self.touches = [t for t in _touches(actor) if (t.point - build.middle).length <= around]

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
        return bool(normal.dot(self.up) >= self._level_enough)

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
        middle, half_height, half_width = self.build
        hit = self._first_hit(middle, middle - self.up * (half_height + half_width + within))
        if hit is None or not self.is_walkable(hit.normal):
            return None
        # On a slope, a round foot rests this much above the point that is plumb below it.
        lift = half_width * (1 / max(hit.normal.dot(self.up), 0.1) - 1)
        gap = hit.distance - half_height - lift
        # What is well above its feet, and does not touch it, is something that it passes through.
        if not -0.1 * half_height <= gap <= within:
            return None
        return Touch(hit.actor, hit.point, hit.normal, max(gap, 0.0), 0.0, hit.shape)

    def velocity_of(self, ground: Touch) -> Any:
        """With the speed of its surface, if it is a conveyor."""
        velocity = ground.actor.velocity_at(ground.point)
        if (surface := self._surface(ground.shape, ground.point, ground.normal)) and surface.speed:
            velocity += (ground.normal.y * surface.speed, -ground.normal.x * surface.speed)
        return velocity

    def _surface(self, shape: Any, point: Any, normal: Any) -> Surface | None:
        """What the pre-contact handlers make of its feet on a shape."""
        sim = self._actor._sim
        if not self._actor._registry.contacts.hooked or shape is None:
            return None
        feet = next((mine for mine in self._actor._shapes if not mine.sensor), None)
        if feet is None or not (feet._hooked or shape._hooked):
            return None
        locked, sim.locked = sim.locked, True
        try:
            return self._actor._registry.contacts.surface(shape, feet, point, normal)
        finally:
            sim.locked = locked or sim.failed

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
        return not any(map(self._blocks, self._actor.world.shapes_at(above, ignore=self._ignored)))

    def beside(self, direction: Any) -> list[LiveActor]:
        """The actors next to the part of it that faces in a direction. Its feet face sideways."""
        middle, half_height, half_width = self.build
        rise = direction.dot(self.up)
        end = middle + self.up * math.copysign(max(half_height - half_width, 0.0), rise - 0.3)
        place, reach = end + direction * half_width, [0.3 * half_width] * len(middle)
        shapes = self._actor.world.shapes_in_box(place - reach, place + reach, ignore=self._ignored)
        return [cast(LiveActor, shape.actor) for shape in shapes if self._blocks(shape)]

    @property
    def _ignored(self) -> list[LiveActor]:
        return list(filter(None, (self._actor, self._carried)))

    def _first_hit(self, start: Any, end: Any) -> Any:
        hits = self._actor.world.ray_cast_all(start, end, ignore=self._ignored)
        return next((hit for hit in hits if self._blocks(hit.shape) and self._bears(hit)), None)

    def _bears(self, hit: Any) -> bool:
        surface = self._surface(hit.shape, hit.point, hit.normal)
        return surface is None or surface.enabled

    def _blocks(self, shape: Any) -> bool:
        theirs = shape._record.spec.filter
        return any(mine._record.spec.filter.collides_with(theirs) for mine in self._actor._shapes)


def level(vector: Any, up: Any) -> Any:
    """The part of a vector that is at right angles to `up`."""
    return vector - up * vector.dot(up)
