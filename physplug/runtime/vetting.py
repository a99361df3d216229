"""The refusals that come before a step, as they depend on the whole world."""

from typing import Any

import numpy as np

from physplug.runtime.core import Core
from physplug.runtime.snapshots import contents_now
from physplug.runtime.state.columns import squares
from physplug.runtime.state.mixing import Member
from physplug.runtime.state.scenes import scene_of


def judge_whole(core: Core, dt: float) -> None:
    sim, actors = core.sim, core.registry.actors.values()
    sim.requirements.whole(
        lambda: (
            Member(i, actor._record.definition, [s._record.definition for s in actor._shapes])
            for i, actor in enumerate(actors)
        ),
        lambda: scene_of(contents_now(core), sim.space, sim.clock.time),
    )


def refuse_tunnelling(core: Core, dt: float) -> None:
    """For a backend that looks for contacts only where each step leaves the actors."""
    sim, columns = core.sim, core.registry.columns()
    velocities = sim.read(columns.ids[: columns.dynamic]).velocities
    gains = np.outer(columns.gravity_scales, sim.settings.gravity)
    if pushed := core.registry.forces.next_step(dt):
        for row, actor in enumerate(columns.actors[: columns.dynamic]):
            gains[row] += np.divide(pushed.get(actor._id, 0.0), columns.masses[row])
    travels = (velocities + gains * dt) * dt
    # An actor that moves less than its own depth is found in overlap before its middle is inside.
    for row in np.flatnonzero(squares(travels) > columns.depths**2).tolist():
        actor, travel = columns.actors[row], sim.space.vector(travels[row].tolist(), "velocity")
        for shape, center, _ in columns.inner_balls[row]:
            if wall := _passed_wall(core, shape, actor.to_world(center), travel):
                sim.requirements.tunnelling(actor._label(), wall._label(), travel.length / dt)
                return


def _passed_wall(core: Core, shape: Any, start: Any, travel: Any) -> Any:
    """A static actor past whose middle the point would get, and so be pushed out behind it."""
    world, end = core.registry.world, start + travel
    for hit in world.ray_cast_all(start, end):
        if hit.actor.kind == "static" and _stops(hit.shape, shape, hit.normal):
            as_deep_again = end + (end - hit.point)
            return None if hit.shape in world.shapes_at(as_deep_again) else hit.actor
    return None


def _stops(wall: Any, shape: Any, normal: Any) -> bool:
    if wall.one_way is not None:
        faces = normal.dot(wall.actor.to_world(wall.one_way) - wall.actor.position) > 0
        if shape.ignores_one_way or not faces:
            return False
    return bool(shape.filter.collides_with(wall.filter))
