"""What Chipmunk has no setting for on a body: lasting forces, gravity scale and damping."""

import numpy as np

from physplug.plugin import BodySpec, Floats, Ids
from physplug_pymunk.bodies import Body, BodyTable, Pair
from physplug_pymunk.records import BodyField, Words, read_floats, write_floats

_WRENCH = np.array([BodyField.FORCE, BodyField.FORCE + 1, BodyField.TORQUE])
_MOTION = np.array([BodyField.VELOCITY, BodyField.VELOCITY + 1, BodyField.SPIN])
_INVERSES = np.array([BodyField.INVERSE_MASS, BodyField.INVERSE_MASS, BodyField.INVERSE_INERTIA])


class Forces:
    """Chipmunk clears forces after every sub-step, so they are written again before each."""

    def __init__(self, bodies: BodyTable) -> None:
        self._bodies = bodies
        self.pushed: dict[int, list[float]] = {}
        self._bulk: list[tuple[Ids, Floats]] = []
        self._scaled: dict[int, float] = {}
        """The mass that gravity should pull on beyond a body's own."""
        self.damped: dict[int, tuple[float, float, float]] = {}
        self._columns: tuple[Words, Floats, Words, Floats] | None = None
        self._fields: Words | None = None
        self._wrenches = np.zeros(0)
        self._few: list[tuple[Body, list[float]]] = []

    def track(self, index: int, spec: BodySpec | None) -> None:
        """Take a body's new settings, or forget it."""
        special = index in self._scaled or index in self.damped
        self._scaled.pop(index, None)
        self.damped.pop(index, None)
        if spec is None or spec.kind != "dynamic" or not spec.enabled:
            self.pushed.pop(index, None)
            self._bulk = [(ids[ids != index], rows[ids != index]) for ids, rows in self._bulk]
        else:
            if spec.gravity_scale != 1:
                self._scaled[index] = (spec.gravity_scale - 1) * spec.mass
            if spec.linear_damping or spec.angular_damping:
                self.damped[index] = (
                    spec.linear_damping,
                    spec.linear_damping,
                    spec.angular_damping,
                )
        if special or index in self._scaled or index in self.damped:
            self._columns = None

    def add(self, index: int, force: Pair, torque: float) -> None:
        total = self.pushed.get(index)
        if total is None:
            self.pushed[index] = [force[0], force[1], torque]
        else:
            total[0] += force[0]
            total[1] += force[1]
            total[2] += torque

    def add_many(self, ids: Ids, forces: Floats, torques: Floats) -> None:
        self._bulk.append((ids, np.column_stack([forces, torques])))

    def add_impulses(self, ids: Ids, impulses: Floats, angular: Floats) -> None:
        with np.errstate(all="ignore"):
            ids, rows = _summed(ids, np.column_stack([impulses, angular]))
            words = self._bodies.words[ids][:, None]
            change = rows * read_floats(words + _INVERSES)
            write_floats(words + _MOTION, read_floats(words + _MOTION) + change)

    def begin_step(self, gravity: Pair) -> bool:
        """Take over the forces added so far. Returns whether there is any to apply."""
        if not (self.pushed or self._bulk or self._scaled):
            return False
        pushed, parts, self.pushed, self._bulk = self.pushed, self._bulk, {}, []
        self._few, self._fields = [], None
        if len(pushed) < 8 and not parts and not self._scaled:
            self._few = [(self._bodies.all[index], total) for index, total in pushed.items()]
            return True
        if pushed:
            parts.append((np.array(list(pushed)), np.array(list(pushed.values()))))
        if self._scaled:
            scaled, masses, _, _ = self._settings()
            parts.append((scaled.astype(np.int32), np.outer(masses, (*gravity, 0.0))))
        ids, self._wrenches = _summed(*(np.concatenate(part) for part in zip(*parts, strict=True)))
        self._fields = self._bodies.words[ids][:, None] + _WRENCH
        return True

    def apply(self) -> None:
        for body, total in self._few:
            record = body.record
            record[BodyField.FORCE], record[BodyField.FORCE + 1], record[BodyField.TORQUE] = total
        if self._fields is not None:
            write_floats(self._fields, self._wrenches)

    def end_step(self) -> None:
        """Chipmunk leaves the force on a body that fell asleep."""
        for body, _ in self._few:
            body.clear_force()
        if self._fields is not None:
            write_floats(self._fields, 0.0)
        self._few, self._fields = [], None

    def damp(self, h: float) -> None:
        _, _, fields, rates = self._settings()
        write_floats(fields, read_floats(fields) * np.exp(rates * -h))

    def _settings(self) -> tuple[Words, Floats, Words, Floats]:
        if self._columns is None:
            self._columns = (
                np.array(list(self._scaled), np.int64),
                np.array(list(self._scaled.values())),
                self._bodies.words[list(self.damped)][:, None] + _MOTION,
                np.array(list(self.damped.values())),
            )
        return self._columns


def _summed(ids: Ids, rows: Floats) -> tuple[Ids, Floats]:
    """One row for each id."""
    distinct = np.flatnonzero(np.bincount(ids)).astype(np.int32)
    if len(distinct) == len(ids):
        return ids, rows
    return distinct, np.column_stack([np.bincount(ids, column)[distinct] for column in rows.T])
