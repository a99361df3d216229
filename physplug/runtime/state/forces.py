"""Forces between the call that adds them and the steps that they act on."""

from __future__ import annotations

from typing import Any

import numpy as np
from msgspec import Struct

from physplug.driver.contract import AnyDriver
from physplug.driver.specs import Floats, Ids


class Push(Struct):
    """Forces and torques that act together, for `duration` once they are banked."""

    singles: list[tuple[int, Any, Any]] = []
    batches: list[tuple[Ids, Floats, Floats]] = []
    duration: float = 0.0

    def copy(self) -> Push:
        return Push(list(self.singles), list(self.batches), self.duration)

    def apply(self, driver: AnyDriver, share: float) -> None:
        for body, force, torque in self.singles:
            driver.apply_force(body, force * share, torque * share)
        for bodies, forces, torques in self.batches:
            driver.apply_forces(bodies, forces * share, torques * share, True)

    def forget(self, body: int) -> None:
        self.singles = [single for single in self.singles if single[0] != body]
        for i, (bodies, forces, torques) in enumerate(self.batches):
            kept = np.flatnonzero(bodies != body)
            self.batches[i] = bodies[kept], forces[kept], torques[kept]
        self.batches = [batch for batch in self.batches if len(batch[0])]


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

    def forget(self, body: int) -> None:
        for push in (self.added, self.carried, *self.banked):
            if push.singles or push.batches:
                push.forget(body)

    def bank(self, duration: float) -> None:
        """A frame starts: what was added is banked for its duration."""
        frame, self.added, self.carried = self.added, self.carried, Push()
        if duration:
            frame.duration = duration
            self.banked.append(frame)

    def carry(self) -> None:
        """A frame ends."""
        self.added, self.carried = Push(), self.added

    def spend(self, driver: AnyDriver, dt: float) -> None:
        """Apply the next `dt` of what is banked, each frame's forces by their share of it."""
        left = dt
        while self.banked and left > 0:
            push = self.banked[0]
            used = min(push.duration, left)
            push.apply(driver, used / dt)
            push.duration -= used
            left -= used
            if push.duration < 1e-9 * dt:
                del self.banked[0]

    def apply_added(self, driver: AnyDriver) -> None:
        added = self.added
        for body, force, torque in added.singles:
            driver.apply_force(body, force, torque)
        added.singles.clear()
        if added.batches:
            added.apply(driver, 1.0)
            added.batches.clear()

    def drop_carry(self) -> None:
        """A plain step follows a frame."""
        self.added.singles += self.carried.singles
        self.added.batches += self.carried.batches
        self.carried = Push()
