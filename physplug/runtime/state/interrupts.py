"""Putting Ctrl-C off until a call is over.

Python raises an interrupt on entry to a function, at a loop's end, and after a call into C. So a
run of plain assignments is never cut in two. The runtime relies on that where it says "at once".
"""

import _signal  # type: ignore[import-not-found]  # `signal` wraps it in enums, at twice the cost
import sys
from collections.abc import Callable
from threading import get_ident, main_thread
from typing import Any, TypeVar

from physplug.model.errors import PhysplugError

REFUSALS = (PhysplugError, Warning)
"""What is raised on purpose, at a point where all is in order. Anything else is an interrupt."""

_Result = TypeVar("_Result")


class _Hold:
    """Only the main thread hears of signals, so only it comes here."""

    __slots__ = ("active", "dropped", "firm", "handler", "hook", "pressed")

    def __init__(self) -> None:
        self.handler: Any = None
        self.hook: Any = None
        """The program's own SIGINT handler and `sys.unraisablehook`."""
        self.active = self.pressed = False
        self.firm = 0
        self.dropped: BaseException | None = None


_hold = _Hold()


def _put_off(number: int, frame: Any) -> None:
    # A second press gets out of a call that hangs.
    if _hold.active and (_hold.firm or not _hold.pressed):
        _hold.pressed = True
    else:
        _hold.pressed = False
        if not _hold.active:  # it came just as the handler was to be put back
            _signal.signal(_signal.SIGINT, _hold.handler)
        _hold.handler(number, frame)


def _keep_dropped(unraisable: Any) -> None:
    """Python drops what a finalizer or a C library's callback raises."""
    if isinstance(unraisable.exc_value, KeyboardInterrupt | SystemExit) and _on_main_thread():
        _hold.dropped = unraisable.exc_value
    else:
        _hold.hook(unraisable)


def _on_main_thread() -> bool:
    return get_ident() == main_thread().ident


def held(call: Callable[..., _Result], /, *arguments: Any) -> _Result:
    """Make a call, and only then hear of a Ctrl-C that came during it."""
    if _hold.active or get_ident() != main_thread().ident:
        return call(*arguments)
    hook, handler = sys.unraisablehook, _signal.getsignal(_signal.SIGINT)
    if handler is _put_off:  # left in place by an interrupt of another signal
        handler = _hold.handler
    try:
        _hold.hook, _hold.handler, _hold.active = hook, handler, True
        sys.unraisablehook = _keep_dropped
        if callable(handler):
            _signal.signal(_signal.SIGINT, _put_off)
        return call(*arguments)
    finally:
        _hold.active, sys.unraisablehook = False, hook
        if _signal.getsignal(_signal.SIGINT) is _put_off:
            _signal.signal(_signal.SIGINT, handler)
        if _hold.pressed or _hold.dropped:
            let_through()


def let_through() -> None:
    """Hear of a Ctrl-C now. For a held call that may take long, where it can best be undone."""
    if (_hold.pressed or _hold.dropped) and not _hold.firm and _on_main_thread():
        pressed, dropped = _hold.pressed, _hold.dropped
        _hold.pressed, _hold.dropped = False, None
        if pressed:
            _hold.handler(_signal.SIGINT, sys._getframe())
        if dropped:
            raise dropped


def raise_dropped() -> None:
    """After a call into an engine, in which an interrupt may have ended a callback unseen."""
    if _hold.dropped and _on_main_thread():
        dropped, _hold.dropped = _hold.dropped, None
        raise dropped


def finished(call: Callable[[], object]) -> None:
    """Make a call that may safely be made twice, and see it through whatever interrupts it."""
    held(_to_the_end, call)


def _to_the_end(call: Callable[[], object]) -> None:
    firm = _on_main_thread()
    _hold.firm += firm
    try:
        call()
    except REFUSALS:
        raise
    except BaseException:
        call()
        raise
    finally:
        _hold.firm -= firm
