"""Where the `physplug` command starts, and how each way of ending becomes an exit status."""

import contextlib
import io
import os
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
    sys.exit(status)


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


def main() -> NoReturn:
    warnings.showwarning = _show_warning
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        _leave(_run())
    except errors.PhysplugError as error:
        _leave(next(status for kind, status in _STATUSES if isinstance(error, kind)), str(error))
    except KeyboardInterrupt:
        _leave(_INTERRUPTED)
    except BrokenPipeError:
        _leave(_CLOSED_PIPE)
    except OSError as error:
        _leave(2, f"{error.filename or 'The output'}: {error.strerror or error}.")
    except MemoryError:
        _leave(1, "There is not enough memory.")
