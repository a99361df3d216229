"""A warning for Box2D's speed cap, which is compiled in and gives no sign when it acts."""

import math

from physplug.plugin import warn
from physplug_box2d.bodies import Body
from physplug_box2d.engine import b2

PATROL_INTERVAL = 8
_PATROL_SIZE = 8
_AT_CAP = 0.9999
_TRAVEL = _AT_CAP * b2.b2_maxTranslation
_TURN = _AT_CAP * b2.b2_maxRotation


class SpeedCap:
    """To look at every body would cost as much as the step.

    So it looks at those that were pushed, those that are read, and a few others in turn.
    """

    def __init__(self, bodies: dict[int, Body]) -> None:
        self.speed = self.spin = math.inf
        self.hit = False
        self._warned = False
        self._bodies = bodies
        self._round: list[int] = []

    def set_step(self, dt: float) -> None:
        if not self._warned:
            self.speed, self.spin = _TRAVEL / dt, _TURN / dt

    def check(self, body: Body) -> None:
        (x, y), spin = body.velocity()
        if not math.isfinite(x + y + spin):
            body.blow_up()
        elif math.hypot(x, y) > self.speed or abs(spin) > self.spin:
            self.hit = self.hit or body.spec.enabled

    def patrol(self) -> None:
        if not self._round:
            self._round = list(self._bodies)
        for index in self._round[-_PATROL_SIZE:]:
            if (body := self._bodies.get(index)) and body.native.awake:
                self.check(body)
        del self._round[-_PATROL_SIZE:]

    def warn(self) -> None:
        """Once for each world."""
        speed, spin = self.speed / _AT_CAP, self.spin / _AT_CAP
        self.hit, self._warned = False, True
        self.speed = self.spin = math.inf
        warn(
            f"box2d slowed an actor to its speed cap of {speed:.0f} m/s or {spin:.0f} rad/s. "
            "More substeps or a shorter time step raise the cap."
        )
