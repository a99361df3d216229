"""Each part's mean impulse over a step. Chipmunk keeps only the last sub-step's."""

from collections.abc import Iterable

import numpy as np
import pymunk

from physplug.plugin import Floats
from physplug_pymunk.records import ConstraintField, read_floats, scale_floats, word_of


class MeanImpulses:
    def __init__(self, parts: Iterable[pymunk.Constraint]) -> None:
        self._rows: dict[pymunk.Constraint, int] = {}
        words: list[list[int]] = []
        for part in parts:
            if impulse := ConstraintField.IMPULSE.get(type(part)):
                self._rows[part] = len(words)
                record = word_of(part._constraint)
                vector = record + ConstraintField.NORMAL.get(type(part), impulse)
                words.append([record + impulse, vector, vector + (type(part) not in ANGULAR)])
        self._words = np.array(words, np.int64).reshape(-1, 3)
        self.begin_step()

    def begin_step(self) -> None:
        self._substeps: list[Floats] = []

    def scale_last(self, factor: float) -> None:
        """Scale the impulses that the next sub-step starts from."""
        pivots = [row for part, row in self._rows.items() if type(part) is pymunk.PivotJoint]
        scale_floats(np.concatenate([self._words[:, 0], self._words[pivots, 2]]), factor)

    def after_solve(self) -> None:
        self._substeps.append(read_floats(self._words))

    def of(self, part: pymunk.Constraint) -> tuple[complex, float, float]:
        """On the second body: linear, angular, and the signed size of a part with one axis."""
        if part not in self._rows or not self._substeps:
            return 0j, 0.0, 0.0
        rows = [table[self._rows[part]].tolist() for table in self._substeps]
        count = len(rows)
        if type(part) is pymunk.PivotJoint:
            return sum(complex(x, y) for _, x, y in rows) / count, 0.0, 0.0
        size = sum(row[0] for row in rows) / count
        if type(part) in ANGULAR:
            return 0j, size, size
        return sum(complex(x, y) * along for along, x, y in rows) / count, 0.0, size


ANGULAR = (pymunk.GearJoint, pymunk.SimpleMotor, pymunk.DampedRotarySpring)
