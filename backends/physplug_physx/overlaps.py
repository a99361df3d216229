"""How fast overlaps are undone.

PhysX leaves much of that speed in the bodies, summed along a pile, so a pile that is made with
overlaps bursts. But a low speed cannot hold up a heavy load. So a body that was just put in place
is eased out at a speed that suits its depth, and every other is pushed out firmly.
"""

from typing import Any

from physplug_physx.bodies import Body
from physplug_physx.contacts import Contacts

_GENTLE, _FIRM = 0.2, 3.0
_NOTICED = 2e-3
_BETWEEN_REVIEWS = 0.1
_PATIENCE = 2.0


class Overlaps:
    def __init__(self, bodies: dict[int, Body]) -> None:
        self._bodies = bodies
        self._suspects: dict[int, float] = {}
        """With the time at which each was put in place."""
        self._now = self._due = 0.0

    def suspect(self, body: int) -> None:
        if self._bodies[body].live:
            self._bodies[body].actor.max_depenetration_velocity = _GENTLE
            self._suspects[body] = self._due = self._now

    def review(self, contacts: Contacts, system: Any, substep: float) -> list[Body]:
        """After a sub-step, release the suspects that are clear, and return the rest."""
        self._now += substep
        if not self._suspects or self._now < self._due:
            return []
        self._due = self._now + _BETWEEN_REVIEWS
        depths = contacts.depths(system, self._suspects)
        for index, since in list(self._suspects.items()):
            body, depth = self._bodies.get(index), depths.get(index, 0.0)
            speed = min(max(depth / _BETWEEN_REVIEWS / 2, _GENTLE), _FIRM)
            if depth < _NOTICED or self._now - since > _PATIENCE:
                del self._suspects[index]
                speed = _FIRM
            if body and body.live:
                body.actor.max_depenetration_velocity = speed
        return [self._bodies[index] for index in self._suspects]
