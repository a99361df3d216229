"""The state of every actor in one array, and the look-ahead that it sets for fast ones."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from physplug.plugin import Floats
from physplug_physx.bodies import Body
from physplug_physx.shapes import MARGIN

POSITION, VELOCITY, SPIN = slice(4, 7), slice(7, 10), slice(10, 13)
ROTATION = [1, 2, 3, 0]
"""The columns of a table."""
_FASTEST_CAUGHT = 500.0


def table_of(system: Any) -> Any:
    return np.frombuffer(system.pack(), np.float32).reshape(-1, 13)


class Rows:
    """Which body is in which row of the table. It holds until a body or a shape changes."""

    def __init__(self, system: Any, bodies: dict[int, Body], continuous: bool) -> None:
        owners = {body.actor: (index, body) for index, body in bodies.items() if body.actor}
        rows = [owners.get(actor) for actor in system.rigid_dynamic_components]
        self.of_body = {owner[0]: row for row, owner in enumerate(rows) if owner}
        self.bodies = [owner and owner[1] for owner in rows]
        self._swept = self._column(
            bool(body and body.live and (continuous or body.spec.bullet)) for body in self.bodies
        )
        self._reaches = self._column(body.reach if body else 0.0 for body in self.bodies)
        self._margins = self._column(body.margin if body else MARGIN for body in self.bodies)
        self._lever = 1 + self._reaches.max(initial=0)
        self._widened = bool((self._margins > MARGIN).any())

    @staticmethod
    def _column(values: Iterable[float]) -> Floats:
        return np.fromiter(values, np.float64)

    def look_ahead(self, table: Floats, fastest: float, substep: float) -> None:
        """PhysX stops a pair at the contact that it finds, even across a gap.

        `fastest` is the largest part of any velocity or spin.
        """
        if not self._widened and 2 * fastest * self._lever * substep < MARGIN:
            return
        squares = np.square(table[:, VELOCITY.start :], dtype=np.float64)
        speeds, spins = np.sqrt(squares.reshape(-1, 2, 3).sum(axis=2)).T
        turning = np.minimum(spins * substep, 2) * self._reaches
        paths = (np.minimum(speeds, _FASTEST_CAUGHT) * substep + turning) * self._swept
        # Whole powers of two, so that a margin seldom changes.
        margins = MARGIN * np.exp2(np.ceil(np.log2(np.maximum(paths / MARGIN, 1))))
        for row in np.flatnonzero(margins != self._margins).tolist():
            if body := self.bodies[row]:
                body.look_ahead(float(margins[row]))
        self._margins, self._widened = margins, bool(margins.max() > MARGIN)
