"""A benchmark's scene, loaded in an engine."""

from typing import Any, Protocol

from physplug.bench.cues import Cue, Steer
from physplug.bench.quality import Poses
from physplug.model.scene import Scene
from physplug.runtime.system import system


class Runner(Protocol):
    def run(self, steps: int) -> None: ...

    def follow(self, cue: Cue) -> None: ...

    def poses(self) -> Poses: ...


class WorldRunner:
    """Through physplug."""

    def __init__(self, scene: Scene, backend: str, threads: int = 1) -> None:
        self.scene, self.world = scene, system(backend).create_world(scene, threads=threads)
        self.actors: list[Any] = list(self.world.actors)

    def run(self, steps: int) -> None:
        self.world.run(steps=steps)

    def follow(self, cue: Cue) -> None:
        if isinstance(cue, Steer):
            self.actors[cue.actor].velocity = cue.velocity
            return
        for row in cue.actors:
            actor, start = self.actors[row], self.scene.actors[row]
            actor.position, actor.rotation = start.position, start.rotation
            actor.enabled, actor.velocity, actor.angular_velocity = True, (0, 0), 0

    def poses(self) -> Poses:
        state = self.world.state(self.actors)
        return Poses(state.positions, state.rotations)
