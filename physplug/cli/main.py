"""Where the `physplug` command starts, and how each way of ending becomes an exit status."""

import contextlib
import io
import os
import signal
import sys
import warnings
from typing import Any, NoReturn

from physplug.model import errors

_STATUSES = (
    (errors.SimulationError, 1),
    (errors.BackendUnavailableError, 3),
    (errors.UnsupportedFeatureError, 3),
    (errors.PhysplugError, 2),
)
_INTERRUPTED, _CLOSED_PIPE = 130, 141
_Ending = tuple[int, str | None]


def _tell(message: str) -> None:
    # With standard error closed or full, the exit status must still be the right one.
    with contextlib.suppress(OSError):
        print(message, file=sys.stderr)


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    _tell(f"warning: {message}")


def _leave(status: int, message: str | None = None) -> NoReturn:
    if message:
        _tell(message)
    for stream in filter(None, (sys.__stdout__, sys.__stderr__)):
        try:
            stream.flush()
        except OSError:
            # Python would try the flush again at exit, and print a traceback.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    # After Ctrl-C inside an `eval`, CPython dies by the signal at exit, unless another has run.
    eval("None")
    sys.exit(status)


class _Interruption:
    """Remembers Ctrl-C, which an import in progress may turn into any other error."""

    happened = False

    def __call__(self, *details: object) -> NoReturn:
        self.happened = True
        raise KeyboardInterrupt


def _run() -> int:
    # Imported here, so that Ctrl-C during start-up is caught too.
    from physplug.cli.application import application

    try:
        application()(prog_name="physplug")
    except SystemExit as ending:
        # Typer gives a closed pipe status 1, which here means that engines disagree.
        if isinstance(ending.__context__, BrokenPipeError):
            return _CLOSED_PIPE
        if sys.stdout:
            sys.stdout.flush()
        return int(ending.code or 0)
    return 0


def _ending(error: BaseException) -> _Ending | None:
    """The exit status and message for an error, unless it is a fault of ours."""
    match error:
        case errors.PhysplugError():
            return next(status for kind, status in _STATUSES if isinstance(error, kind)), str(error)
        case KeyboardInterrupt():
            return _INTERRUPTED, None
        case BrokenPipeError():
            return _CLOSED_PIPE, None
        case OSError():
            return 2, f"{error.filename or 'The output'}: {error.strerror or error}."
        case MemoryError():
            return 1, "There is not enough memory."
    return None


def main() -> NoReturn:
    interruption = _Interruption()
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interruption)
    warnings.showwarning = _show_warning
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    ending: _Ending | None
    try:
        ending = _run(), None
    except (Exception, KeyboardInterrupt) as error:
        ending = (_INTERRUPTED, None) if interruption.happened else _ending(error)
        if ending is None:
            raise
        # A note says where the work so far was kept.
        ending = ending[0], "\n".join(filter(None, [ending[1], *getattr(error, "__notes__", ())]))
    # All that is left is to tidy up, which a second Ctrl-C may cut short without a word.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _leave(*ending)
