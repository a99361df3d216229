"""What a change has overwritten so far, so that one that is interrupted can be undone."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from physplug.driver.contract import AnyDriver
from physplug.driver.specs import BodyState, BodyStates, Ids
from physplug.runtime.state.interrupts import REFUSALS, held
from physplug.runtime.state.records import AnyState, StateRows

_Result = TypeVar("_Result")
_Method = TypeVar("_Method", bound=Callable[..., Any])

_NOTHING = (lambda: None,)


class Journal:
    """A change notes here what it is about to overwrite, before it touches the driver.

    A driver that was interrupted is in no known state, so it is not asked to undo anything.
    `undo` takes back the runtime's part, and fills a new driver from that.
    """

    undo: Callable[[], None]

    def __init__(self) -> None:
        self.open = False
        self.entries: list[tuple[Any, ...]] = []
        """Each a function and its arguments, which take one thing back."""
        self.handles: list[Any] = []
        """Those that may have left their tables."""
        self._states: list[tuple[Any, Any]] = []
        self.angles: dict[int, float] = {}

    def change(self, call: Callable[..., _Result], /, *arguments: Any) -> _Result:
        """Make a call wholly or not at all. One within another is part of that."""
        if self.open:
            return call(*arguments)
        result: _Result = held(self._transact, call, arguments, {})
        return result

    def _transact(
        self, call: Callable[..., _Result], arguments: tuple[Any, ...], options: dict[str, Any]
    ) -> _Result:
        self.open = True
        try:
            return call(*arguments, **options)
        except REFUSALS:
            raise
        except BaseException:
            if self.entries:
                self.undo()
            raise
        finally:
            self.open = False
            if self.entries:
                self.entries, self.handles, self._states, self.angles = [], [], [], {}

    def forget(self) -> None:
        """What was noted so far stands."""
        self.entries, self.handles, self._states, self.angles = [], [], [], {}

    def touch(self) -> None:
        """The driver is about to change."""
        self.entries.append(_NOTHING)

    def keep(self, owner: object, name: str) -> None:
        self.entries.append((setattr, owner, name, getattr(owner, name)))

    def keep_length(self, items: Any) -> None:
        self.entries.append((_shorten, items, len(items)))

    def keep_handle(self, handle: Any) -> None:
        self.handles += (handle,)
        self.entries += (
            (setattr, handle, "_record", handle._record),
            (setattr, handle, "_id", handle._id),
        )

    def keep_body(self, driver: AnyDriver, body: int) -> None:
        self.entries.append(_NOTHING)
        state = driver.pose(body), driver.velocity(body), driver.is_sleeping(body)
        self._states.append((body, state))

    def keep_awake(self, body: int, pose: Any, velocities: Any) -> None:
        """As `keep_body`, for one that has just been read."""
        self.entries.append(_NOTHING)
        self._states.append((body, (pose, velocities, False)))

    def keep_bodies(self, bodies: Ids, states: BodyStates) -> None:
        self.entries.append(_NOTHING)
        self._states.append((bodies, states))

    def states(self) -> dict[int, AnyState]:
        """The first that was kept of each body."""
        states: dict[int, AnyState] = {}
        for bodies, kept in reversed(self._states):
            if isinstance(kept, BodyStates):
                states.update(zip(bodies.tolist(), StateRows(kept), strict=True))
            else:
                states[bodies] = BodyState._make((*kept[0], *kept[1], kept[2]))
        return states


def _shorten(items: Any, length: int) -> None:
    while len(items) > length:
        items.pop()


def whole(method: _Method) -> _Method:
    """Makes a method of something that has a `_sim` one change."""

    @wraps(method)
    def change(*arguments: Any, **options: Any) -> Any:
        journal = arguments[0]._sim.journal
        if journal.open:
            return method(*arguments, **options)
        return held(journal._transact, method, arguments, options)

    return cast(_Method, change)
