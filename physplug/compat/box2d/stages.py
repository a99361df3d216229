"""The world of ours behind a `b2World`, which is used again once that has emptied it.

Programs for learning make a world for each of many short episodes. A new one costs as much as a
dozen steps, and an old one is freed only by the cycle collector.
"""

from collections import deque
from functools import lru_cache
from typing import Any

import physplug as pp
from physplug.compat.box2d.contacts import ContactTracker
from physplug.compat.box2d.motion import Follower
from physplug.runtime import loading

# Box2D 2.3 rests two polygons 1.5 cm apart.
_SKIN = 0.0075
# How many of Box2D's velocity iterations one of a backend's is worth. Others keep their default.
_WORTH = {"box2d": 1, "builtin": 45}


@lru_cache(maxsize=8)
def _empty_scene(gravity: Any) -> pp.Scene:
    # Joints under light loads stay soft. Gymnasium's walker starts in a pose that Box2D holds
    # open, and from ours its pilot takes a second stride only if they give a little.
    return pp.Scene(gravity=gravity, skin=_SKIN, backend_options={"builtin": {"direct_joints": 0}})


class Stage:
    def __init__(self, system: pp.PhysicsSystem, gravity: Any) -> None:
        self.system = system
        self.world: Any = system.create_world(_empty_scene(gravity))
        self.contacts, self.follower = ContactTracker(self.world), Follower(self.world)

    def renew(self) -> None:
        """An engine's order of solving depends on its past, and a seeded episode must not."""
        loading.start_empty(self.world._core)
        self.contacts.forget_events()

    def tune(self, velocity_iterations: int) -> None:
        """Before a `b2World`'s first step, and whenever it asks for another count."""
        self.contacts.drop_inherited()
        if worth := _WORTH.get(self.system.name):
            count = max(1, int(velocity_iterations) // worth)
            if count != self.world.iterations:
                self.world.iterations = count


_spare: deque[Stage] = deque(maxlen=4)


def stage_for(system: pp.PhysicsSystem, gravity: Any) -> Stage:
    try:
        stage = _spare.pop()
    except IndexError:
        return Stage(system, gravity)
    if stage.system.name != system.name or stage.world.gravity != gravity:
        return Stage(system, gravity)
    stage.renew()
    return stage


def give_back(stage: Stage) -> None:
    """Its `b2World` is gone."""
    is_like_new = not (stage.follower.bodies or stage.world._sim.failed) and stage.world.sleep
    if is_like_new and stage.contacts.disown():
        _spare.append(stage)
