"""The refusals that come before a step, as they depend on the whole world."""

from physplug.runtime.core import Core
from physplug.runtime.snapshots import contents_now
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
