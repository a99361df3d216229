"""When bodies sleep, and which a change wakes.

PhysX's own timer starts again at every force, so nothing under an affector would ever sleep.
PhysX still wakes a sleeping island when something runs into it.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from physplug.plugin import Quaternion, Vec3
from physplug_physx.bodies import Body
from physplug_physx.engine import ZERO

_REST_TIME = 0.5
_REST_SPEED = 0.02
_NOISE = 0.5
"""A pile that stands still shows speeds well below this, so rest is judged by poses."""
_BETWEEN_CHECKS = 0.1
_NEAR = 0.05
_WAKING_DISTANCE = 0.2

Links = Iterable[tuple[int, int]]
Pose = tuple[Vec3, Quaternion]


def islands(bodies: dict[int, Body], links: Links) -> Iterable[list[Body]]:
    roots = {index: index for index, body in bodies.items() if body.live}

    def root_of(index: int) -> int:
        while roots[index] != index:
            roots[index] = roots[roots[index]]
            index = roots[index]
        return index

    for a, b in links:
        if a in roots and b in roots:
            roots[root_of(a)] = root_of(b)
    members: dict[int, list[Body]] = {}
    for index in roots:
        members.setdefault(root_of(index), []).append(bodies[index])
    return members.values()


class Sleep:
    def __init__(self, bodies: dict[int, Body], loose: dict[int, Body]) -> None:
        self._bodies, self._loose = bodies, loose
        self.now = self._checked_at = 0.0
        self._sleepers: tuple[list[Body], Any] | None = None
        """With their bounds, as they were when first asked for in this step."""

    def wake(self, body: Body) -> None:
        body.wake(self.now)

    def forget_bounds(self) -> None:
        self._sleepers = None

    def wake_near(self, body: Body, created_asleep: bool = True) -> None:
        if self._sleepers is None:
            asleep = [(b, b.bounds()) for b in self._loose.values() if b.live and b.sleeping]
            asleep = [each for each in asleep if each[1]]
            self._sleepers = [b for b, _ in asleep], np.array([box for _, box in asleep])
        sleepers, boxes = self._sleepers
        if sleepers and (corners := body.bounds()):
            box = np.array(corners)
            near = (boxes[:, 0] < box[1] + _NEAR) & (boxes[:, 1] > box[0] - _NEAR)
            for row in np.flatnonzero(near.all(axis=1)).tolist():
                if sleepers[row].live and (created_asleep or not sleepers[row].dozing):
                    self.wake(sleepers[row])

    def advance(self, dt: float) -> bool:
        """Returns whether it is time to `check`."""
        self.now += dt
        self._sleepers = None
        return self.now - self._checked_at > _BETWEEN_CHECKS - 1e-9

    def check(self) -> bool:
        """Note the bodies that move. Returns whether any other has been awake for long enough."""
        allowed, drowsy = _REST_SPEED * (self.now - self._checked_at), False
        self._checked_at = self.now
        for body in self._loose.values():
            if not body.live:
                continue
            if body.sleeping or not body.spec.can_sleep:
                body.stirred_at = self.now
                continue
            lever, (velocity, spin) = max(body.reach, 0.5), body.velocity()
            (before, turn_before), body.checked_pose = body.checked_pose, body.pose()
            position, turn = body.checked_pose
            turned = 2 * math.hypot(*(turn * turn_before.inverse())[:3])
            moved = (position - before).length + turned * lever
            if moved > allowed or velocity.length + spin.length * lever > _NOISE:
                body.stirred_at = self.now
            drowsy = drowsy or self._rested(body)
        return drowsy

    def _rested(self, body: Body) -> bool:
        return self.now - body.stirred_at > _REST_TIME - 1e-9

    def _wake_carried(self, links: Links) -> None:
        for a, b in links:
            for one, other in ((a, b), (b, a)):
                carrier = self._bodies[one]
                if carrier.spec.kind == "movable" and carrier.velocity() != (ZERO, ZERO):
                    self.wake(self._bodies[other])

    def settle(self, links: list[tuple[int, int]]) -> None:
        self._wake_carried(links)
        for island in islands(self._loose, links):
            if all(map(self._rested, island)):
                for body in island:
                    body.sleep()

    @staticmethod
    def prepare_dozers(dozers: Iterable[Body]) -> dict[Body, Pose]:
        for body in dozers:
            if body.born_asleep:
                body.look_around(_WAKING_DISTANCE)
        return {body: body.pose() for body in dozers}

    def settle_dozers(self, dozers: dict[Body, Pose], near: Links, joined: Links) -> None:
        """After their one sub-step awake, put back those that nothing disturbs."""
        near = list(near)
        crowded = {self._bodies[index] for pair in near for index in pair}
        for body in dozers:
            if body.born_asleep:
                body.born_asleep = False
                body.look_around(0)
                if body in crowded:
                    self.wake(body)
        links = [*near, *joined]
        self._wake_carried(links)
        for island in islands(self._loose, links):
            undisturbed = all(body.sleeping for body in island)
            for body in island:
                if body.dozing and undisturbed:
                    body.set_pose(*dozers[body])
                    body.doze()
                elif body.dozing:
                    self.wake(body)
            for body in island if undisturbed else ():
                body.sleep()
