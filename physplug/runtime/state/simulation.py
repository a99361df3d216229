"""A world's engine: its driver, settings and clock, and whether it may be changed now."""

from collections.abc import Callable, Mapping
from typing import Any, NoReturn

import numpy as np

from physplug.driver.backend import Backend
from physplug.driver.contract import AnyDriver
from physplug.driver.extensions import CountedTime, JointArrays, WholeCalls
from physplug.driver.fast_lane import FastLane, Shortcuts
from physplug.driver.specs import BodyStates, Ids
from physplug.model.checks import LARGEST
from physplug.model.errors import SimulationError, StateError
from physplug.model.scene import Scene
from physplug.runtime.state.clock import Clock
from physplug.runtime.state.interrupts import REFUSALS, held
from physplug.runtime.state.journal import Journal
from physplug.runtime.state.requirements import Requirements
from physplug.runtime.state.scenes import space_of


class _FailedDriver:
    """Takes a driver's place after a blow-up, so that no other call pays for a check."""

    def __init__(self, message: str) -> None:
        self.message = message

    def __getattr__(self, name: str) -> NoReturn:
        raise SimulationError(self.message)


class Simulation:
    driver: AnyDriver
    """Absent until something is loaded, as are the next two."""
    counter: CountedTime
    whole: WholeCalls | None
    joint_arrays: JointArrays | None = None

    def __init__(
        self,
        backend: Backend,
        settings: Scene[Any],
        threads: int,
        requirements: Requirements,
        actors: Mapping[int, Any],
    ) -> None:
        """`actors` serves only to name the one that blew up."""
        self.backend, self.settings, self.threads, self._actors = backend, settings, threads, actors
        self.requirements = requirements
        self.space = space_of(settings)
        self.clock = Clock(settings.time_step)
        self.in_engine = self.failed = False
        self.locked = False
        """While the engine or an affector is at work, or after a blow-up, nothing may change."""
        self.lane: FastLane | None = None
        self.quick: Shortcuts | None = None
        """Both are None for a driver that has no such extension, and after a blow-up."""
        self.on_new_driver: Callable[[], None] | None = None
        """For one who keeps a part of `quick`. It is also called after a blow-up."""
        self.teleports = 0
        """Counts what moves a body other than a step."""
        self.journal = Journal()
        self.pushes: list[Callable[[AnyDriver], object]] = []
        """What put forces on the step under way, in case it must be finished on a new driver."""

    def take(self, driver: AnyDriver) -> None:
        counter, whole = driver.extension(CountedTime), driver.extension(WholeCalls)
        # A wrapper that only passes calls on does not share the counters.
        counter = counter if isinstance(counter, CountedTime) else CountedTime()
        whole = whole if isinstance(whole, WholeCalls) else None
        lane = driver.extension(FastLane)
        lane = lane if whole and isinstance(lane, FastLane) else None
        quick = lane.shortcuts(self.space.units_per_meter) if lane else None
        self.driver, self.counter, self.whole = driver, counter, whole
        self.lane, self.quick = lane, quick
        self.joint_arrays = driver.extension(JointArrays)
        self.locked = self.failed = False
        if self.on_new_driver:
            self.on_new_driver()

    def set_velocity(self, body: int, velocity: Any, angular_velocity: Any) -> None:
        """This and the next are as `write`, without the journal, as games call them so often."""
        if self.journal.open:
            self.write(self.driver.set_velocity, body, velocity, angular_velocity)
        elif self.whole:
            self.driver.set_velocity(body, velocity, angular_velocity)
        else:
            values = body, velocity, angular_velocity
            self.attempt(self.driver.set_velocity, values, "set_velocity", values)

    def apply_impulse(self, body: int, impulse: Any, angular_impulse: Any) -> None:
        if self.journal.open:
            self.write(self.driver.apply_impulse, body, impulse, angular_impulse)
        elif self.whole:
            self.driver.apply_impulse(body, impulse, angular_impulse)
        else:
            values, before = (body, impulse, angular_impulse), (body, *self.driver.velocity(body))
            self.attempt(self.driver.apply_impulse, values, "set_velocity", before)

    def attempt(self, call: Callable[..., object], values: Any, remedy: str, given: Any) -> None:
        """If `call` is cut short, a driver in good order gets its method `remedy` called."""
        if self.whole:
            self._attempt(call, values, remedy, given)
        else:
            held(self._attempt, call, values, remedy, given)

    def _attempt(self, call: Callable[..., object], values: Any, remedy: str, given: Any) -> None:
        try:
            call(*values)
        except REFUSALS:
            raise
        except BaseException:
            if not self.whole:
                self.journal.undo()
            getattr(self.driver, remedy)(*given)
            raise

    def write(self, call: Callable[..., object], body: int, *values: Any) -> None:
        """Make any call of the driver's that changes one body's state, wholly or not at all."""
        if self.whole and not self.journal.open:
            call(body, *values)
        else:
            self.journal.change(self._write, call, body, values)

    def _write(self, call: Callable[..., object], body: int, values: tuple[Any, ...]) -> None:
        self.journal.keep_body(self.driver, body)
        call(body, *values)

    def ask(self, question: Callable[..., Any], *arguments: Any) -> Any:
        """For a driver's searches, whose callbacks would swallow an interrupt."""
        return question(*arguments) if self.whole else held(question, *arguments)

    def push(self, apply: Callable[[AnyDriver], object]) -> None:
        """Put forces on the step under way."""
        self.journal.touch()
        self.pushes.append(apply)
        apply(self.driver)

    def require_unlocked(self) -> None:
        if self.locked:
            self.refuse_change()

    def refuse_change(self) -> NoReturn:
        if isinstance(self.driver, _FailedDriver):
            raise SimulationError(self.driver.message)
        raise StateError(
            "The world cannot change while it is being stepped, as from a pre-contact handler, "
            "an affector or another thread. Do this from an event handler or a step hook."
        )

    def refuse_inside_engine(self) -> None:
        """For reads that an engine cannot answer in the middle of its step."""
        if self.in_engine:
            raise StateError("Only poses and velocities can be read while the engine is stepping.")

    def fail(self, cause: str) -> NoReturn:
        message = (
            f"The simulation blew up on {self.backend.name} by {self.clock.time:g} s: "
            f"{cause.rstrip('.')}. The world is unusable until a snapshot is restored."
        )
        self.driver = _FailedDriver(message)  # type: ignore[assignment]
        self.lane = self.quick = None
        self.joint_arrays = None
        self.locked = self.failed = True
        if self.on_new_driver:
            self.on_new_driver()
        raise SimulationError(message) from None

    def blew_up(self, actor: Any) -> NoReturn:
        self.fail(f"the state of {actor._label()} is no longer finite")

    def read(self, bodies: Ids) -> BodyStates:
        """The bodies' states, known to be finite."""
        if not len(bodies):
            space = self.space
            parts = (space.zero, space.identity, space.zero, space.still)
            p, r, v, w = (np.empty((0, *np.shape(part))) for part in parts)
            return BodyStates(p, r, v, w, np.empty(0, np.bool_))
        states = self.driver.read_bodies(bodies)
        for column in states[:4]:
            if not np.abs(column).max() < LARGEST:
                sane = (np.abs(column) < LARGEST).reshape(len(bodies), -1).all(axis=1)
                self.blew_up(self._actors[int(bodies[sane.argmin()])])
        return states
