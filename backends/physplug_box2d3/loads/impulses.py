"""First estimates of contact impulses, which the binding gives out only in its debug drawing.

A point's line along the normal is the sum, over the sub-steps, of the impulse after the pass that
pushes overlap out and of that after the pass that relaxes. Only the second acts, so the impulse is
half the line at rest, and up to all of it in a blow. The other is the last sub-step's friction.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pyb2d3 as b2

from physplug_box2d3.loads.ledger import Hit, Ledger, as_complex
from physplug_box2d3.shapes import Part

_REACH = 0.03
"""Box2D keeps points up to 2 cm from touching."""


class Estimate(NamedTuple):
    point: complex
    impulse: float
    friction: complex


class _Lines(b2.DebugDrawBase):  # type: ignore[misc]
    def __init__(self, listener: object) -> None:
        super().__init__(listener)
        self.draw_contacts = self.draw_contact_impulses = self.draw_friction_impulses = True


class Drawing:
    """Of the awake contacts in the engine's last step."""

    draw_point = draw_string = slice  # the quickest way to ignore three arguments

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._ends: list[Any] = []
        ledger.world._draw(_Lines(self))
        self._points = [as_complex(start) for start in self._ends[::4]]
        self._rows: dict[complex, list[int]] = {}
        for row, point in enumerate(self._points):
            self._rows.setdefault(point, []).append(row)

    def draw_segment(self, start: Any, end: Any, color: int) -> None:
        self._ends += start, end

    def _line(self, row: int, which: int = 0) -> complex:
        return as_complex(self._ends[4 * row + 2 * which + 1]) - self._points[row]

    def of(self, hit: Hit) -> Iterator[Estimate]:
        """For each point of a contact that pushed."""
        rows = self._rows.get(hit.point)
        if not rows:
            yield Estimate(hit.point, 0.0, 0j)
            return
        row = max(rows, key=lambda row: _along(self._line(row), hit.normal))
        if len(rows) > 1:
            rows.remove(row)
        yield self._estimate(row)
        # A contact's two points are drawn in a row.
        for other in row + 1, row - 1:
            if 0 <= other < len(self._points) and self._is_second_point(hit, other):
                yield self._estimate(other)
                return

    def _estimate(self, row: int) -> Estimate:
        pieces, substeps = self._ledger.pieces, self._ledger.substeps
        normal, friction = abs(self._line(row)) / 2, self._line(row, 1) * substeps
        return Estimate(self._points[row], normal * pieces, friction * pieces)

    def _is_second_point(self, hit: Hit, row: int) -> bool:
        offset = (self._points[row] - hit.point) / hit.normal
        if abs(offset.real) > _REACH or _along(self._line(row), hit.normal) < 0.99:
            return False
        spans = [self._span(part, hit) for part in (hit.first, hit.second)]
        low, high = max(min(span) for span in spans), min(max(span) for span in spans)
        return low - _REACH < offset.imag < high + _REACH and high > low and offset.imag != 0

    def _span(self, part: Part, hit: Hit) -> list[float]:
        """Its corners across the normal, from the hit's point."""
        origin, turn = self._ledger.frame(part.shape.body, hit.piece)
        return [((origin + turn * c - hit.point) / hit.normal).imag for c in part.outline.corners]


def _along(line: complex, normal: complex) -> float:
    return (line / normal).real / abs(line) if line else 0.0
