"""The states of all bodies, and how far they are from Box2D's speed cap.

The cap is compiled in, at 2 m and a quarter turn in a step, and gives no sign when it acts.
"""

import math
from typing import Any

import numpy as np

from physplug.plugin import BodyStates, Ids
from physplug_box2d import records
from physplug_box2d.bodies import Body
from physplug_box2d.engine import b2
from physplug_box2d.records import ANGLE, CENTER, ORIGIN, SPIN, VELOCITY, Records

_MOTION = slice(VELOCITY, SPIN + 1)
_SQUARED_CAPS = np.array([[1, 0], [1, 0], [0, 1]]) / [b2.b2_maxTranslation**2, b2.b2_maxRotation**2]


class Start:
    """The bodies that move, as they were when a step began."""

    def __init__(self, rows: dict[Body, int], states: Records) -> None:
        self._rows, self.states = rows, states

    def transform(self, body: Body) -> Any:
        if body not in self._rows:
            return body.native.transform
        state, transform = self.states[self._rows[body]].tolist(), b2.b2Transform()
        transform.Set(state[ORIGIN : ORIGIN + 2], state[ANGLE])
        return transform

    def velocity_at(self, body: Body, point: complex) -> complex:
        if body not in self._rows:
            return 0j
        state: list[float] = self.states[self._rows[body]].tolist()
        arm = point - complex(state[CENTER], state[CENTER + 1])
        return complex(state[VELOCITY], state[VELOCITY + 1]) + 1j * state[SPIN] * arm


class Motion:
    def __init__(self) -> None:
        self._words = np.zeros(8, np.int64)
        self._dynamic = np.zeros(8, np.bool_)
        """Both by id."""
        self._moving: dict[Body, None] = {}
        self._rows: dict[Body, int] | None = None
        self._moving_words = self._words[:0]

    def enter(self, index: int, body: Body) -> None:
        if index >= len(self._words):
            self._words = np.resize(self._words, 2 * index)
            self._dynamic = np.resize(self._dynamic, 2 * index)
        self._words[index], self._dynamic[index] = body.word, body.dynamic
        if not body.spec.enabled or body.spec.kind == "static":
            self.leave(body)
        elif body not in self._moving:
            self._moving[body] = self._rows = None

    def leave(self, body: Body) -> None:
        if body in self._moving:
            del self._moving[body]
            self._rows = None

    def now(self) -> Start:
        if self._rows is None:
            self._moving_words = np.array([body.word for body in self._moving], np.int64)
            self._rows = {body: row for row, body in enumerate(self._moving)}
        return Start(self._rows, records.read_records(self._moving_words))

    def haste(self, states: Records) -> float:
        """The top speed or spin, in caps a second. Bodies that have blown up are set aside."""
        if not len(states):
            return 0.0
        with np.errstate(all="ignore"):
            squares = np.square(states[:, _MOTION], dtype=np.float64) @ _SQUARED_CAPS
        top = squares.max()
        if not top < np.inf:
            sound, bodies = np.isfinite(squares).all(axis=1), list(self._moving)
            for row in np.flatnonzero(~sound).tolist():
                bodies[row].blow_up()
            top = squares[sound].max(initial=0.0)
        return math.sqrt(top)

    def go_back(self, start: Start) -> None:
        awake = records.are_awake(self.now().states).tolist()
        for body, state, moved in zip(self._moving, start.states, awake, strict=True):
            if moved:
                # Through pybox2d first, which tells the broad phase.
                body.native.transform = state[ORIGIN : ORIGIN + 2].tolist(), float(state[ANGLE])
                records.write_state(body.word, state)

    def read(self, ids: Ids) -> BodyStates:
        states = records.read_records(self._words[ids])
        columns = slice(ORIGIN, ORIGIN + 2), ANGLE, slice(VELOCITY, SPIN), SPIN
        p, r, v, w = (states[:, column].astype(np.float64) for column in columns)
        return BodyStates(p, r, v, w, self._dynamic[ids] & ~records.are_awake(states))
