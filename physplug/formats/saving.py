"""Choosing a format, and writing a scene in it."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from physplug.discovery.registry import plugin_formats
from physplug.formats.access import Access, not_admitted
from physplug.formats.faults import one_of
from physplug.formats.loading import format_of
from physplug.formats.native import layout
from physplug.formats.native.writer import to_data
from physplug.formats.physix import writer as physix
from physplug.formats.relocation import seen_from
from physplug.formats.rube import writer as rube
from physplug.formats.scene_format import SceneFormat
from physplug.model.errors import FileError, InvalidValueError, PhysplugError, suggestion, warn
from physplug.model.file_names import is_withheld, path_of, with_files
from physplug.model.scene import Scene
from physplug.output.files import replacing


class _LiveWorld(Protocol):
    def to_scene(self) -> Scene: ...


def _native(lay_out: Callable[[Any], str]) -> Callable[[Scene], tuple[bytes, list[str]]]:
    return lambda scene: (lay_out(to_data(scene)).encode(), [])


_FORMATS = (
    SceneFormat(name="json", extensions=(".json",), write=_native(layout.as_json)),
    SceneFormat(name="toml", extensions=(".toml",), write=_native(layout.as_toml)),
    SceneFormat(name="physix", extensions=(".physix", ".xml"), write=physix.write),
    SceneFormat(name="rube", write=rube.write),
)


def save(
    scene_or_world: Scene | _LiveWorld,
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    force: bool = False,
) -> list[str]:
    """Write a scene, or a world as it stands. A failure leaves any old file as it was.

    `format` is `json` or `toml` (our own), `physix`, `rube` or a plugin's, and by default goes by
    the path's extension. Returns, and warns of, what the format could not hold.
    A scene file of another format is replaced only with `force`.
    """
    if not isinstance(path, str | os.PathLike) or "\0" in os.fsdecode(path):
        raise InvalidValueError(f"A scene is saved to a path, not {path!r:.60}.")
    name = os.fsdecode(path)
    format_name, write = _writer(name, format)
    if isinstance(scene_or_world, Scene):
        scene = scene_or_world
    elif hasattr(scene_or_world, "to_scene"):
        scene = scene_or_world.to_scene()
    else:
        raise InvalidValueError(f"Only a Scene or a world is saved, not {scene_or_world!r:.60}.")
    if (
        not force
        and os.path.isfile(name)
        and (old := format_of(Path(name))) not in (None, format_name)
    ):
        raise FileError(
            f"{name}: this would replace a scene in the {old} format by one in the {format_name} "
            "format. Choose another name, or give force=True."
        )
    scene, dropped = _seen_from(Path(name).absolute().parent, scene)
    try:
        content, lost = write(scene)
    except UnicodeEncodeError as error:
        text = error.object[max(error.start - 20, 0) : error.end]
        raise FileError(f"{name}: the text {text!a} is not valid Unicode.") from None
    except (ValueError, PhysplugError) as error:
        raise FileError(f"{name}: {error}") from None
    with replacing(name) as stream:
        stream.write(content)
    for loss in lost:
        warn(f"{name}: the {format_name} format cannot hold {loss}.")
    if dropped:
        warn(f"{name}: an image is saved without its path, as {dropped[0]}")
        lost = [*lost, "the paths of images that were not admitted"]
    return lost


def format_for(path: str, name: str | None) -> str:
    """The format that `save` would write."""
    return _writer(path, name)[0]


def _writer(path: str, name: str | None) -> tuple[str, Callable[[Scene], tuple[bytes, list[str]]]]:
    # Ours come last, so that a plugin cannot take their names.
    formats: list[SceneFormat] = [*plugin_formats(), *_FORMATS]
    writers = {each.name: each.write for each in formats if each.write is not None}
    if name is None:
        endings = {e.lower(): f.name for f in formats if f.write is not None for e in f.extensions}
        matches = [ending for ending in endings if path.lower().endswith(ending)]
        if not matches:
            raise InvalidValueError(
                f"{path}: its extension names no format that physplug writes. End it in "
                f"{one_of(endings)}, or name the format (--to): {one_of(writers)}."
            )
        name = endings[max(matches, key=len)]
    elif name == "native":
        name = "toml" if path.lower().endswith(".toml") else "json"
    elif name not in writers:
        hint = suggestion(str(name).lower(), writers)
        raise InvalidValueError(f"The format must be {one_of(writers)}, not {name!r}.{hint}")
    return name, writers[name]


def _seen_from(folder: Path, scene: Scene) -> tuple[Scene, list[str]]:
    """The scene with the names of its files leading to them from another folder."""
    access, renamed, dropped = Access(folder), seen_from(folder, scene.folder), []

    def moved(holder: Any) -> str:
        name = renamed(holder)
        # Saved here, a picture that was not admitted would pass for the user's own.
        if is_withheld(name) and access.admits(path_of(name, str(folder))):
            dropped.append(not_admitted(holder.file, scene.folder))
            return ""
        return name

    return with_files(scene, moved), dropped
