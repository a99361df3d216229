"""How fast overlaps are undone.

PhysX's temporal solver leaves much of that speed in the bodies, summed along a pile, so a pile that
is made with overlaps bursts. But a low speed cannot hold up a heavy load. So a body that was just
put in place is eased out at a speed that suits its depth, and every other is pushed out firmly.
"""

from physplug_physx.bodies import Body
from physplug_physx.engine import shim

_GENTLE, _FIRM = 0.2, 3.0
_NOTICED = 2e-3
_BETWEEN_REVIEWS = 0.1
_PATIENCE = 2.0


class Overlaps:
    def __init__(self, core: shim.Scene) -> None:
        self._core = core
        self._suspects: dict[Body, float] = {}
        """With the time at which each was put in place."""
        self._now = self._due = 0.0

    def suspect(self, body: Body) -> None:
        if body.live:
            body.push_out_at(_GENTLE)
            self._suspects[body] = self._due = self._now

    def is_due(self, substep: float) -> bool:
        """Whether to `review` after one sub-step."""
        return bool(self._suspects) and self._now + substep >= self._due

    def advance(self, time: float) -> None:
        self._now += time

    def review(self) -> list[Body]:
        """Release the suspects that are clear, and return the rest."""
        self._due = self._now + _BETWEEN_REVIEWS
        for body, since in list(self._suspects.items()):
            depth = self._core.depth(body.id) if body.live else 0.0
            speed = min(max(depth / _BETWEEN_REVIEWS / 2, _GENTLE), _FIRM)
            if depth < _NOTICED or self._now - since > _PATIENCE:
                del self._suspects[body]
                speed = _FIRM
            if body.live:
                body.push_out_at(speed)
        return list(self._suspects)
