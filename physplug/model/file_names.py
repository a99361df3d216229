"""Where the name of a mesh or an image leads."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeAlias

from physplug.model import checks

Folders: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class FileName(str):
    """A name that keeps what is known of it in whichever scene, world or pickle it ends up."""

    start: str | None = None
    """The working directory in which it was given, if the file was there."""
    withheld: bool = False
    """Whether someone's file gave it, and it leads outside the folders that are admitted."""


def file_name(value: Any, what: str) -> FileName:
    if isinstance(value, FileName):
        return value
    given = os.fspath(value) if isinstance(value, os.PathLike) else value
    name = FileName(checks.instance(given, str, what))
    if not (path := path_of(name, None)).anchor and os.path.isfile(path):
        name.start = os.getcwd()
    return name


def withheld(name: str) -> FileName:
    marked = FileName(name)
    marked.start, marked.withheld = getattr(name, "start", None), True
    return marked


def is_withheld(name: str) -> bool:
    return isinstance(name, FileName) and name.withheld


def names_a_host(name: str) -> bool:
    """Windows goes to the network for so much as a look at such a path."""
    return name.replace("\\", "/").startswith("//")


def path_of(name: str, folder: str | None) -> Path:
    """A backslash parts folders on every system, as editors on Windows write it."""
    start = name.start if isinstance(name, FileName) else None
    return Path(folder or start or "", name.replace("\\", "/"))


def anchored(name: str) -> str:
    """The name that leads to the same file from any working directory."""
    path = path_of(name, None)
    if path == path_of(str(name), None):
        return name
    return withheld(str(path)) if is_withheld(name) else str(path)


def relative_name(path: str | os.PathLike[str], folder: str | os.PathLike[str]) -> str:
    """How a file in `folder` names `path`."""
    # The system takes ".." from where a link leads. The file's own name may be a link that stays.
    given = Path(path)
    real = Path(os.path.realpath(given.parent), given.name)
    try:
        return Path(os.path.relpath(real, os.path.realpath(folder))).as_posix()
    except ValueError:  # nothing relative leads to another drive
        return real.as_posix()


def with_files(scene: Any, renamed: Callable[[Any], str]) -> Any:
    """The scene with each mesh and image that names a file naming `renamed(it)`."""
    if not names_files(scene):
        return scene
    changes = {
        field: new
        for field in ("actors", "images")
        if (new := _all_renamed(getattr(scene, field), renamed)) is not getattr(scene, field)
    }
    return scene.replace(**changes) if changes else scene


def names_files(scene: Any) -> bool:
    geometries = (
        part.geometry
        for actor in scene.actors
        for parts in (actor.shapes, actor.visuals)
        for part in parts
    )
    return bool(scene.images) or any(getattr(geometry, "file", None) for geometry in geometries)


def with_file(thing: Any, renamed: Callable[[Any], str]) -> Any:
    """The same for one description. What does not change stays the same object."""
    if getattr(thing, "file", None):
        name = renamed(thing)
        return thing if name is thing.file else thing.replace(file=name)
    holders = ("geometry", with_file), ("shapes", _all_renamed), ("visuals", _all_renamed)
    for field, change in holders:
        if (old := getattr(thing, field, None)) and (new := change(old, renamed)) is not old:
            thing = thing.replace(**{field: new})
    return thing


def _all_renamed(things: Any, renamed: Callable[[Any], str]) -> Any:
    new = [with_file(thing, renamed) for thing in things]
    return things if all(a is b for a, b in zip(new, things, strict=True)) else new
