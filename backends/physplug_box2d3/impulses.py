"""Contact impulses, which the binding gives out only as lines of its debug drawing.

A line's length T is the sum, over the sub-steps, of the impulse after the pass that pushes overlap
out and of that after the pass that relaxes. Only the second acts, so the impulse is T / 2 at rest,
and between T / 2 and T in an impact, plus the bounce. There the change in the pair's speed tells
the rest. A deep overlap adds to the first pass alone, by an amount that follows from the contact's
softness.
"""

import math
from typing import Any

import pyb2d3 as b2

from physplug_box2d3.engine import FASTEST_PUSH, contact_spring
from physplug_box2d3.gaps import Gap
from physplug_box2d3.shapes import Shape

_REACH = 0.03
"""Box2D keeps points up to 2 cm from touching."""


class _Lines(b2.DebugDrawBase):  # type: ignore[misc]
    def __init__(self, listener: object) -> None:
        super().__init__(listener)
        self.draw_contacts = self.draw_contact_impulses = True


class Impulses:
    """Those of the awake contacts in the engine's last step."""

    def __init__(self, world: Any, dt: float, substeps: int) -> None:
        self._dt, self._substeps = dt, substeps
        self._lines: list[tuple[complex, complex]] = []
        self._rows: dict[complex, list[int]] = {}
        world._draw(_Lines(self))

    def draw_segment(self, start: Any, end: Any, color: int) -> None:
        point = complex(start.x, start.y)
        self._rows.setdefault(point, []).append(len(self._lines))
        self._lines.append((point, complex(end.x, end.y) - point))

    def draw_point(self, *ignored: object) -> None:
        pass

    draw_string = draw_point

    def of(
        self, a: Shape, b: Shape, point: complex, normal: complex, speed: float, gap: Gap
    ) -> float:
        """The impulse of the contact that had a hit at `point`, closing at `speed`."""
        rows = self._rows.get(point)
        if not rows or not normal:
            return 0.0
        row = min(rows, key=lambda row: abs((self._lines[row][1] / normal).imag))
        total = abs(self._lines[row][1])
        # A contact's two points are drawn in a row.
        for other, line in self._lines[row + 1 : row + 2] + self._lines[max(row - 1, 0) : row]:
            if _faces(gap, point, other, normal) and (line / normal).real > 0.999 * abs(line):
                total += abs(line)
                point += (other - point) * abs(line) / total
                break
        bodies, parting, response = (a.body, b.body), 0.0, 0.0
        for body, side in zip(bodies, (-1, 1), strict=True):
            (velocity, spin), (linear, angular) = body.velocity(), body.inverse_masses()
            arm = body.arm_to(point)
            parting += side * ((complex(*velocity) + 1j * spin * arm) / normal).real
            response += linear + angular * (arm / normal).imag ** 2
        if not response:
            return 0.0
        on_static = any(body.spec.kind == "static" for body in bodies)
        pushing_out = self._speeds_out_of(-gap.separation, on_static) / response
        least = (total - pushing_out) / (2 - self._softness(on_static)[1])
        bounce = max(a.spec.restitution, b.spec.restitution) * max(speed, 0.0) / response
        return min(max((speed + parting) / response, least, 0.0), total + bounce)

    def _softness(self, on_static: bool) -> tuple[float, float]:
        """The rate at which overlap shrinks, and the share of its impulse that a pass lets go."""
        h = self._dt / self._substeps
        hertz, damping = contact_spring(h)
        omega = math.tau * hertz * (2 if on_static else 1)
        softness = 1 / (1 + h * omega * (2 * damping + h * omega))
        return h * omega**2 * softness, softness

    def _speeds_out_of(self, depth: float, on_static: bool) -> float:
        """The sum over the sub-steps of the speed at which an overlap shrank to `depth`."""
        rate = self._softness(on_static)[0]
        return self._substeps * min(rate * depth * (1 + rate * self._dt / 2), FASTEST_PUSH)


def _faces(gap: Gap, point: complex, other: complex, normal: complex) -> bool:
    """Whether `other` may be the second point of the contact at `point`."""
    low, high = sorted((end / normal).imag for end in gap.ends)
    offset = (other - point) / normal
    on_the_face = abs(offset.real) < _REACH and low - _REACH < (other / normal).imag < high + _REACH
    return on_the_face and abs(offset.imag) > (high - low) / 2 > 0
