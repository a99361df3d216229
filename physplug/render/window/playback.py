"""What the window plays: a world that runs, or a recording."""

import math
from pathlib import Path
from typing import Any

import numpy as np

import physplug
from physplug.api.actor import DynamicActor
from physplug.api.world import AnyWorld
from physplug.model.errors import BackendUnavailableError, PhysplugError, UnsupportedFeatureError
from physplug.render.film import Film, Shot
from physplug.render.live import Tracker
from physplug.render.projection.compose import Moment
from physplug.render.sketch.parts import Array, Sketch


class Replay:
    def __init__(self, film: Film) -> None:
        self._film, self._time = film, float(film.times[0])
        self.scene, self.shot = film.scene, Shot.of([film])

    @property
    def label(self) -> str:
        return f"{self._film.label}, recorded"

    @property
    def sketch(self) -> Sketch:
        return self._film.sketch

    def moment(self) -> Moment:
        return self._film.moment(self._time)

    def drift_at(self, moment: Moment) -> Array:
        return self.shot.drift(self._film, moment.time)

    def advance(self, elapsed: float) -> None:
        ended = self._time >= self._film.times[-1]
        self._time = float(self._film.times[0] if ended else self._time + elapsed)

    def step(self, frames: int = 1) -> None:
        times = self._film.times
        frame = np.abs(times - self._time).argmin() + frames
        self._time = float(times[np.clip(frame, 0, len(times) - 1)])

    def restart(self) -> None:
        self._time = float(self._film.times[0])


class Run:
    def __init__(self, world: AnyWorld, file: Path | None = None) -> None:
        self._file, self._stamp = file, _stamp(file)
        self._begin(world)

    def _begin(self, world: AnyWorld) -> None:
        self.world, self._start, self._tracker = world, world.snapshot(), Tracker(world)
        self.drag: MouseDrag | None = None
        self.scene, self.shot = self._tracker.scene, self._tracker.shot
        self._moment = self._tracker.moment(world)

    @property
    def label(self) -> str:
        return self.world.backend

    @property
    def sketch(self) -> Sketch:
        return self._tracker.sketch

    def moment(self) -> Moment:
        """After a blow-up, the last that could be read."""
        try:
            self._moment = self._tracker.moment(self.world)
        except physplug.SimulationError:
            self.release()
        return self._moment

    def drift_at(self, moment: Moment) -> Array:
        return self._tracker.drift_at(moment)

    def advance(self, elapsed: float) -> None:
        self.world.step(elapsed=elapsed)
        self.world.state()

    def step(self, frames: int = 1) -> None:
        if frames > 0:
            self.world.run(steps=frames)

    def restart(self) -> None:
        self.release()
        self.world.restore(self._start)

    def release(self) -> None:
        if self.drag is not None:
            self.drag.hook.cancel()
        self.drag = None

    def switch_backend(self, direction: int) -> list[str]:
        """Go on with the next backend that can, and return the names passed over."""
        names = [info.name for info in physplug.backends()]
        here, passed = names.index(self.world.backend.partition(":")[0]), []
        for offset in range(1, len(names)):
            name = names[(here + direction * offset) % len(names)]
            try:
                self.world.switch_backend(name)
            except (BackendUnavailableError, UnsupportedFeatureError):
                passed.append(name)
            else:
                return passed
        raise PhysplugError("No other installed engine can run this scene.")

    def reload_if_changed(self) -> bool:
        """A file that no longer loads raises, once, and leaves the world running."""
        stamp = _stamp(self._file)
        if self._file is None or stamp is None or stamp == self._stamp:
            return False
        self._stamp = stamp
        self._begin(physplug.system(self.world.backend).create_world(physplug.load(self._file)))
        return True


def _stamp(file: Path | None) -> tuple[int, int] | None:
    try:
        return (file.stat().st_mtime_ns, file.stat().st_size) if file else None
    except OSError:
        return None


class MouseDrag:
    """Pulls a point of an actor towards `goal` by a damped spring, which every backend can do."""

    def __init__(self, actor: DynamicActor[Any, Any, Any], point: Array) -> None:
        self.actor, self.goal = actor, point
        self._local = actor.to_local(point)
        self.hook = actor.world.before_step(self._pull)

    @property
    def point(self) -> Array:
        return np.array(self.actor.to_world(self._local))

    def carry(self) -> None:
        """Move the actor there at once, for when time stands still."""
        self.actor.position = self.actor.position + (self.goal - self.point)

    def _pull(self, world: AnyWorld) -> None:
        actor = self.actor
        if not actor.alive:
            return
        # The spring is tuned to the least mass that the point can show, and so is stable.
        arm = math.dist(self._local, actor.center_of_mass)
        inertia = np.linalg.eigvalsh(np.atleast_2d(actor.inertia)).min()
        mass = 1 / (1 / actor.mass + (arm**2 / inertia if inertia > 0 else 0.0))
        rate, point = min(25.0, 0.4 / world.time_step), self.point
        velocity = np.array(actor.velocity_at(point))
        actor.add_force(mass * rate * (rate * (self.goal - point) - 1.6 * velocity), point)
        actor.angular_velocity = actor.angular_velocity * math.exp(-3 * world.time_step)
