"""Each part's mean impulse over a step. Chipmunk keeps only the last sub-step's."""

from collections.abc import Iterable

import numpy as np
import pymunk

from physplug_pymunk.records import ConstraintField, read_floats, word_of


class MeanImpulses:
    def __init__(self, parts: Iterable[pymunk.Constraint]) -> None:
        self._rows: dict[pymunk.Constraint, int] = {}
        words: list[list[int]] = []
        for part in parts:
            if type(part) in ConstraintField.IMPULSE:
                self._rows[part] = len(words)
                first = word_of(part._constraint) + ConstraintField.IMPULSE[type(part)]
                words.append([first, first + (type(part) is pymunk.PivotJoint)])
        self._words = np.array(words, np.int64).reshape(-1, 2)
        self.begin_step()

    def begin_step(self) -> None:
        self._sums, self._count = np.zeros(self._words.shape), 0

    def after_solve(self) -> None:
        self._sums += read_floats(self._words)
        self._count += 1

    def of(self, part: pymunk.Constraint) -> tuple[float, float]:
        """A pivot's x and y, or twice the impulse of a part with one axis."""
        if part not in self._rows or not self._count:
            return 0.0, 0.0
        x, y = self._sums[self._rows[part]].tolist()
        return x / self._count, y / self._count
