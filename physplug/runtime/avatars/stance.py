"""What follows from an avatar's shapes, its settings and gravity, and so seldom changes."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from physplug.model.avatars import AvatarDef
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


def build_of(actor: LiveActor, up: Any, position: Any = None) -> Build:
    """Where it is, or as if it were at `position`."""
    space = actor._sim.space
    pose = actor.position if position is None else position, actor.rotation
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


class Stance:
    def __init__(self, actor: LiveActor) -> None:
        sim, record = actor._sim, actor._record
        sim.requirements.feature("contact_events")
        self._rotation = sim.driver.pose(actor._id)[1]
        self._made_of = [record, sim.settings, *(shape._record for shape in actor._shapes)]
        self.settings = given = record.definition.avatar or AvatarDef()
        gravity = actor.world.gravity
        self.up, self.gravity = -gravity.normalized(), gravity * record.spec.gravity_scale
        build = build_of(actor, self.up, sim.space.zero)
        (self.offset, self.half_height, self.half_width), self.height = build, build.size
        self.level_enough = math.cos(given.max_slope) - 1e-4
        self.near = 0.02 * self.height + 2 * sim.settings.skin
        """Ground that is this near is stood on, and a wall is touched."""
        self.clearance = min(0.025 * sim.space.units_per_meter, self.near) + 2 * sim.settings.skin
        """From this far, no engine makes a contact."""
        self.step_height = self.height / 6 if given.step_height is None else given.step_height
        self.max_load = 3 * record.spec.mass if given.max_load is None else given.max_load
        self.reach = 0.4 * self.height if given.reach is None else given.reach
        usual = math.sqrt(1.2 * gravity.length * self.height)
        self.jump_speed = usual if given.jump_speed is None else given.jump_speed
        on_ground, in_air = given.acceleration, given.air_acceleration
        self.accelerations = on_ground if in_air is None else in_air, on_ground
        """By whether it stands."""
        self.noise = 1e-3 * self.height
        """A change of velocity that is less than this is the engine's own."""
        self.feet: Any = next((s for s in actor._shapes if not s._record.spec.sensor), None)
        pieces = self.feet._record.spec.pieces if self.feet else ()
        self.flat_footed = any(getattr(p, "radius", math.inf) < self.half_width / 2 for p in pieces)
        self.steepest = min(math.tan(given.max_slope), 2.0)
        self.last_ray: Any = (None,)
        self.upright = len(gravity) == 2 and gravity[0] == 0 != gravity[1] and self.feet is not None

    def holds(self, actor: LiveActor, rotation: Any) -> bool:
        made_of = [actor._record, actor._sim.settings]
        for shape in actor._shapes:
            made_of.append(shape._record)
        return made_of == self._made_of and rotation == self._rotation

    def build_at(self, position: Any) -> Build:
        return Build(position + self.offset, self.half_height, self.half_width)
