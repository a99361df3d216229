"""What a sweep's function reads as it runs: files, and variables of the environment."""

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


class Inputs(NamedTuple):
    files: tuple[str, ...] = ()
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
        if event not in ("open", "sqlite3.connect") or self._ignored is None:
            return
        if not isinstance(details[0], str | bytes | os.PathLike):
            return
        path = os.path.abspath(os.fsdecode(details[0]))
        if path.startswith(self._ignored) or "-packages" + os.sep in path:
            return
        if "__pycache__" in path:
            with suppress(ValueError):
                self._note("files", importlib.util.source_from_cache(path))
        elif event == "open" and details[2] & (os.O_WRONLY | os.O_TRUNC | os.O_APPEND):
            self._note("written", path)
        else:
            self._note("files", path)

    def _note_variable(self, name: str, frame: FrameType | None) -> None:
        """Libraries read many, such as PATH, that differ from one shell to the next."""
        while frame and frame.f_globals.get("__name__") in ("os", "collections.abc"):
            frame = frame.f_back
        if frame and self._ignored is not None and isinstance(name, str):
            home = frame.f_globals.get("__name__", "")
            module = sys.modules.get(home)
            if not home.startswith("physplug") and (
                module is None or home == "__main__" or is_users(module)
            ):
                self._note("variables", name)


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
