"""Everything physplug raises or warns of."""

import os
import sys
import warnings
from collections.abc import Iterable


class PhysplugError(Exception):
    """The base of every error of ours."""


class InvalidValueError(PhysplugError, ValueError):
    """A call was refused for one of its values, and changed nothing."""


class NotFoundError(PhysplugError, LookupError):
    """No object, or more than one, has the name asked for."""


class FileError(PhysplugError):
    """A file cannot be read or written. The message gives file, place and cause."""


class StateError(PhysplugError, RuntimeError):
    """The call is not possible now, such as a step from within a step."""


class DestroyedError(StateError):
    """The object has been destroyed."""


class BackendUnavailableError(PhysplugError):
    """The backend's engine is not installed. The message says how to get it."""


class UnsupportedFeatureError(PhysplugError):
    """The backend lacks a feature. The message names the backends that have it."""


class SimulationError(PhysplugError):
    """The simulation blew up. The world is unusable until a snapshot is restored."""


class PhysplugWarning(UserWarning):
    """Something was ignored or approximated, and results may differ for it."""

    approximated: str | None = None
    """The feature that the backend only approximates, if that is the cause."""


def warn(message: str, approximated: str | None = None) -> None:
    """Issue a `PhysplugWarning` at the nearest line of the user's own code."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("physplug"):
        frame, level = frame.f_back, level + 1
    warning = PhysplugWarning(message)
    warning.approximated = approximated
    warnings.warn(warning, stacklevel=level)


def suggestion(word: str, known: Iterable[str]) -> str:
    """` Did you mean 'x'?` for the nearest known word, or nothing."""
    import difflib

    near = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {near[0]!r}?" if near else ""


def missing_extra(job: str, library: str, extra: str) -> BackendUnavailableError:
    return BackendUnavailableError(f'{job} needs {library}: pip install "physplug[{extra}]"')


def file_error(path: str | os.PathLike[str], error: OSError) -> FileError:
    """The system's complaint about a file, as an error of ours."""
    return FileError(f"{os.fspath(path)}: {error.strerror or error}.")
