"""What a sweep's function reads as it runs: files, folders, and variables of the environment."""

from __future__ import annotations

import hashlib
import importlib.util
import os
import sys
import zoneinfo
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

from physplug.execution.pickling import is_users

_EVENTS = frozenset(("open", "sqlite3.connect", "os.listdir", "os.scandir"))
_GO_BETWEENS = ("os", "collections", "pathlib", "glob")


class Inputs(NamedTuple):
    files: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    """Those that it lists."""
    variables: tuple[str, ...] = ()
    written: tuple[str, ...] = ()
    """Files that it writes, such as a log or a cache, which so are none of its inputs."""


def file_digest(path: str | os.PathLike[str]) -> str | None:
    try:
        if not os.path.isfile(path):
            return None
        with open(path, "rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return None


def folder_digest(path: Path, table: Path) -> str | None:
    """Of the names in it, but for hidden ones and those that the sweep and Python put there."""
    try:
        names = sorted(os.listdir(path))
    except OSError:
        return None
    kept = [name for name in names if not name.startswith((".", "__pycache__", table.name))]
    return hashlib.sha256(os.fsencode("/".join(kept))).hexdigest()


def variable_digest(name: str) -> str | None:
    value = os.environ.get(name)
    return None if value is None else hashlib.sha256(os.fsencode(value)).hexdigest()


class Watcher:
    """For a worker's process only, as an audit hook stays for good."""

    def __init__(self) -> None:
        self._ignored: tuple[str, ...] | None = None
        self._seen: set[tuple[str, str]] = set()
        self._new: dict[str, list[str]] = {field: [] for field in Inputs._fields}
        sys.addaudithook(self._audit)
        note = self._note_variable

        class Environment(type(os.environ)):  # type: ignore[misc]
            def __getitem__(self, name: str) -> Any:
                note(name, sys._getframe(1))
                return super().__getitem__(name)

        os.environ.__class__ = Environment

    @contextmanager
    def watching(self, ignored: Path) -> Iterator[None]:
        system = (os.path.dirname(os.__file__), "/proc", "/sys", "/dev", "/etc", *zoneinfo.TZPATH)
        self._ignored = tuple(os.path.join(folder, "") for folder in (str(ignored), *system))
        try:
            yield
        finally:
            self._ignored = None

    def news(self) -> Inputs:
        new, self._new = self._new, {field: [] for field in Inputs._fields}
        new["files"] = [file for file in new["files"] if not _is_ours(file)]
        return Inputs(*map(tuple, new.values()))

    def _note(self, field: str, name: str) -> None:
        if (field, name) not in self._seen:
            self._seen.add((field, name))
            self._new[field].append(name)

    def _audit(self, event: str, details: tuple[Any, ...]) -> None:
        if event not in _EVENTS or self._ignored is None:
            return
        given = "." if details[0] is None else details[0]
        if not isinstance(given, str | bytes | os.PathLike):
            return
        path = os.path.abspath(os.fsdecode(given))
        if path.startswith(self._ignored) or "-packages" + os.sep in path:
            return
        if event.startswith("os."):
            if _is_users_call(sys._getframe(1)):
                self._note("folders", path)
        elif "__pycache__" in path:
            with suppress(ValueError):
                self._note("files", importlib.util.source_from_cache(path))
        elif event == "open" and details[2] & (os.O_WRONLY | os.O_TRUNC | os.O_APPEND):
            self._note("written", path)
        else:
            self._note("files", path)

    def _note_variable(self, name: str, frame: FrameType | None) -> None:
        if self._ignored is not None and isinstance(name, str) and _is_users_call(frame):
            self._note("variables", name)


def _is_users_call(frame: FrameType | None) -> bool:
    """Libraries look at much, such as PATH, that differs from one shell to the next."""
    while frame:
        home = frame.f_globals.get("__name__", "")
        if home.partition(".")[0] not in _GO_BETWEENS:
            module = sys.modules.get(home)
            ours = home.startswith(("physplug", "importlib", "_frozen"))
            return not ours and (module is None or home == "__main__" or is_users(module))
        frame = frame.f_back
    return False


def _is_ours(file: str) -> bool:
    """In a clone, physplug and its backends lie outside the installed packages."""
    folders = (
        folder
        for name, module in list(sys.modules.items())
        if name.startswith("physplug") and "." not in name
        for folder in getattr(module, "__path__", ())
    )
    return any(map(Path(file).is_relative_to, folders)) or ".dist-info" in file


@cache
def watcher() -> Watcher:
    return Watcher()
