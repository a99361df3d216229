"""In a stored file, every path is relative to that file."""

import os
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from physplug.formats.access import Access
from physplug.model.appearance import Image
from physplug.model.file_names import (
    FileName,
    is_withheld,
    names_a_host,
    names_files,
    path_of,
    relative_name,
    with_files,
    withheld,
)
from physplug.model.scene import Scene


def seen_from(folder: str | os.PathLike[str], home: str | None) -> Callable[[Any], str]:
    """Renames the file of a mesh or an image, of a scene in `home`, to count from `folder`."""

    @cache
    def moved(name: str, path: Path) -> str:
        # A name that leads nowhere is left for the game to make sense of.
        if names_a_host(name) or not os.path.isfile(path):
            return name
        stays = not os.path.isabs(name) and path.absolute() == path_of(name, os.fspath(folder))
        return name if stays else relative_name(path, folder)

    def renamed(holder: Any) -> str:
        old: str = holder.file
        new = moved(str(old), path_of(old, home))
        return old if new == old else withheld(new) if is_withheld(old) else new

    return renamed


def stored_folder(scene: Scene[Any], folder: Path) -> tuple[str, Callable[[Any], str]]:
    """For a snapshot or a recording in `folder`: its scene's folder, and the files from there."""
    home = scene.folder
    # The way to a folder elsewhere would only tell of its author's disk.
    if home is None or not (names_files(scene) or Access(folder).admits(Path(home))):
        return "", seen_from(folder, home)
    return relative_name(os.path.realpath(home), folder), seen_from(home, home)


class Arrival:
    """Finds and checks the files of a snapshot or a recording that lies in the folder `place`.

    Unless `in_file`, paths count from the working directory. With no `place` they are trusted.
    """

    def __init__(
        self, stored: str | None, once_withheld: Iterable[str], place: Path | None, *, in_file: bool
    ) -> None:
        self._start = os.path.realpath(place) if place and in_file else None
        self._folder = os.path.normpath(path_of(stored, self._start).absolute()) if stored else None
        self._once_withheld = set(once_withheld)
        self._access = None if place is None else Access(place)

    def scene(self, scene: Scene[Any]) -> Scene[Any]:
        found: Scene[Any] = with_files(scene.replace(folder=self._folder), self.name)
        return found

    def name(self, holder: Any) -> str:
        name = FileName(holder.file)
        name.start = self._start or holder.file.start
        # A picture that was withheld stays so, in whatever folder its world has been stored.
        again = isinstance(holder, Image) and name in self._once_withheld
        if self._access is None:
            return withheld(name) if again else name
        return self._access.checked(holder, name, self._folder, only_if_asked=again)
