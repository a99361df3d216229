"""Forces between the call that adds them and the steps that they act on."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct

from physplug.driver.contract import AnyDriver
from physplug.driver.extensions import WholeCalls
from physplug.driver.specs import Floats, Ids
from physplug.runtime.state.clock import Clock
from physplug.runtime.state.journal import Journal
from physplug.runtime.state.simulation import Simulation


class Push(Struct):
    """Forces and torques that act together, for `duration` once they are banked."""

    singles: list[tuple[int, Any, Any]] = []
    batches: list[tuple[Ids, Floats, Floats]] = []
    duration: float = 0.0
    gone: list[tuple[int, int, int]] = []
    """Bodies to leave out, each of so many singles and batches, since its id may be used again."""

    def copy(self) -> Push:
        return Push(*self._standing(), self.duration)

    def apply(self, driver: AnyDriver, share: float = 1.0) -> None:
        singles, batches = self._standing() if self.gone else (self.singles, self.batches)
        for body, force, torque in singles:
            if share != 1:
                force, torque = force * share, torque * share
            driver.apply_force(body, force, torque)
        for bodies, forces, torques in batches:
            driver.apply_forces(bodies, forces * share, torques * share, True)

    def _standing(self) -> tuple[list[tuple[int, Any, Any]], list[tuple[Ids, Floats, Floats]]]:
        if not self.gone:
            return list(self.singles), list(self.batches)
        until = {body: count for body, count, _ in self.gone}
        singles = [each for i, each in enumerate(self.singles) if i >= until.get(each[0], 0)]
        if not self.batches:
            return singles, []
        gone = np.array(self.gone)
        spent = np.zeros(max(gone[:, 0].max(), *(b[0].max() for b in self.batches)) + 1, np.intp)
        np.maximum.at(spent, gone[:, 0], gone[:, 2])
        batches = [
            (bodies[kept], forces[kept], torques[kept])
            for i, (bodies, forces, torques) in enumerate(self.batches)
            if (kept := spent[bodies] <= i).any()
        ]
        return singles, batches


class Forces:
    def __init__(self) -> None:
        self.added = Push()
        """For the time that the next `step` call covers."""
        self.carried = Push()
        """Added by hooks and handlers of a frame's last step, so for the one step after it."""
        self.banked: list[Push] = []
        """Those of past frames, oldest first. Their durations add up to the time owed."""

    def copy(self) -> Forces:
        twin = Forces()
        twin.added, twin.carried = self.added.copy(), self.carried.copy()
        twin.banked = [push.copy() for push in self.banked]
        return twin

    def forget(self, body: int, journal: Journal | None) -> None:
        for push in (self.added, self.carried, *self.banked):
            if push.singles or push.batches:
                if journal:
                    journal.keep_length(push.gone)
                push.gone.append((body, len(push.singles), len(push.batches)))

    def bank(self, clock: Clock, duration: float) -> None:
        """A frame starts: at once its time is owed, and what was added is banked for it."""
        frame, self.added, self.carried = self.added, self.carried, Push()
        clock.owed += duration
        if duration:
            frame.duration = duration
            self.banked += (frame,)

    def spend(self, sim: Simulation, dt: float) -> None:
        """Apply the next `dt` of what is banked, each frame's forces by their share of it."""
        sim.journal.keep(self, "banked")
        left, self.banked = dt, self.banked.copy()
        while self.banked and left > 0:
            push = self.banked[0]
            used = min(push.duration, left)
            if push.singles or push.batches:
                sim.push(partial(push.apply, share=used / dt))
            sim.journal.keep(push, "duration")
            push.duration -= used
            left -= used
            if push.duration < 1e-9 * dt:
                del self.banked[0]

    def next_step(self, dt: float) -> dict[int, Any]:
        """The force that each pushed body will get in a step of `dt`, by id."""
        totals: dict[int, Any] = {}
        shares, left = [(self.added, 1.0)], dt
        for push in self.banked:
            used = min(push.duration, left)
            shares.append((push, used / dt))
            left -= used
        for push, share in shares:
            singles, batches = push._standing()
            rows = (row for ids, *both in batches for row in zip(ids.tolist(), *both, strict=True))
            for body, force, _ in (*singles, *rows):
                totals[body] = totals.get(body, 0.0) + np.multiply(force, share)
        return totals

    def apply_added(self, sim: Simulation) -> None:
        sim.journal.keep(self, "added")
        added, self.added = self.added, Push()
        sim.push(added.apply)

    def hand_over(self, driver: AnyDriver, whole: WholeCalls) -> None:
        """`apply_added` for singles alone, with no journal: what the engine has taken, it keeps."""
        singles, whole.forces_taken = self.added.singles, 0
        try:
            for body, force, torque in singles:
                driver.apply_force(body, force, torque)
        except BaseException:
            del singles[: whole.forces_taken]
            raise
        del singles[:]

    def drop_carry(self) -> None:
        """A plain step follows a frame."""
        added, carried = self.added.copy(), self.carried.copy()
        joined = Push(added.singles + carried.singles, added.batches + carried.batches)
        self.added, self.carried = joined, Push()
