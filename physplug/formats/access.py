"""Which files a scene, a snapshot or a recording may name.

It may come from anyone, so its files must lie in its own folder or its project, unless the caller
admits more. Paths that a program gives are never checked.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from physplug.model.appearance import Image
from physplug.model.errors import FileError, InvalidValueError
from physplug.model.file_names import (
    Folders,
    is_withheld,
    names_a_host,
    path_of,
    with_files,
    withheld,
)
from physplug.model.scene import Scene

_PROJECT_MARKS = ("pyproject.toml", "physplug.toml", ".git")


class _Terms(NamedTuple):
    admitted: tuple[Path, ...] = ()
    outputs: tuple[Path, ...] = ()


_terms: ContextVar[_Terms] = ContextVar("terms", default=_Terms())  # noqa: B039


@contextmanager
def admitting(folders: Folders, *, outputs: Iterable[Path] = ()) -> Iterator[None]:
    """What is loaded in the block may also name files in `folders`, and must not use `outputs`."""
    admitted, outer = real_folders(folders, "allow"), _terms.get()
    token = _terms.set(_Terms((*outer.admitted, *admitted), (*outer.outputs, *outputs)))
    try:
        yield
    finally:
        _terms.reset(token)


def real_folders(folders: Folders, what: str) -> list[Path]:
    given: Any = [folders] if isinstance(folders, str | os.PathLike) else folders
    try:
        return [Path(os.path.realpath(folder)) for folder in given]
    except (TypeError, ValueError):
        raise InvalidValueError(
            f"{what} must be a folder or several, not {folders!r:.60}."
        ) from None


def note_input(path: str | os.PathLike[str]) -> None:
    for output in _terms.get().outputs:
        if os.path.isfile(path) and os.path.isfile(output) and os.path.samefile(path, output):
            raise FileError(
                f"{output}: the output would replace an input of this command. "
                "Choose another name, or give --force."
            )


def folders_above(folder: Path) -> Iterator[Path]:
    """The folder and its parents, short of the home folder and what holds that."""
    home = Path(os.path.realpath(os.path.expanduser("~")))
    return takewhile(lambda each: not home.is_relative_to(each), (folder, *folder.parents))


def project_of(folder: Path, marks: Iterable[str] = _PROJECT_MARKS) -> Path | None:
    for each in folders_above(folder):
        if any(os.path.lexists(each / mark) for mark in marks):
            return each
    return None


def not_admitted(name: str, folder: str | None) -> str:
    """Why a file is not read, and the remedy."""
    path = path_of(name, folder)
    where = str((path if names_a_host(str(path)) else Path(os.path.realpath(path))).parent)
    return (
        f"{name!r} lies outside the scene's folder and project. To admit its folder, "
        f"give --allow {where!r}, or allow={where!r} where the file is loaded."
    )


class Access:
    """What one file may name."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder = Path(os.path.realpath(folder))
        self._admitted = _terms.get().admitted
        self._verdicts: dict[tuple[str, str | None, bool], bool] = {}

    @cached_property
    def _own(self) -> set[Path]:
        """Its project, and the robot's package that it is in."""
        projects = project_of(self._folder), project_of(self._folder, ["package.xml"])
        return {project or self._folder for project in projects}

    def admit(self, folder: Path) -> None:
        """Count a real path as part of its project."""
        self._own.add(folder)

    def vouch_for(self, name: str, folder: str) -> None:
        """For a file that an included scene names, and that was checked as that one's."""
        self._verdicts[name, folder, False] = True

    def admits(self, path: Path, *, only_if_asked: bool = False) -> bool:
        roots = self._admitted if only_if_asked else (*self._own, *self._admitted)
        if names_a_host(str(path)) and not any(map(path.is_relative_to, roots)):
            return False
        try:
            return any(map(Path(os.path.realpath(path)).is_relative_to, roots))
        except ValueError:
            raise InvalidValueError(f"{str(path)!r:.200} is not a file's name.") from None

    def checked(
        self, holder: Any, name: str, folder: str | None, *, only_if_asked: bool = False
    ) -> str:
        """A mesh that is out of reach is refused, and such a picture is marked not to be read."""
        key = name, folder, only_if_asked
        if key not in self._verdicts:
            path = path_of(name, folder)
            self._verdicts[key] = self.admits(path, only_if_asked=only_if_asked)
            if self._verdicts[key]:
                note_input(path)
        if self._verdicts[key]:
            return name
        if isinstance(holder, Image):
            return withheld(name)
        raise InvalidValueError(f"the mesh {not_admitted(name, folder)}")

    def scene(self, scene: Scene[Any]) -> Scene[Any]:
        checked: Scene[Any] = with_files(scene, lambda it: self.checked(it, it.file, scene.folder))
        return checked


def withheld_names(scene: Scene[Any]) -> list[str]:
    return sorted({str(image.file) for image in scene.images if is_withheld(image.file)})
