"""Choosing a format, and writing a scene in it."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from physplug.discovery.registry import plugin_formats
from physplug.formats.faults import one_of
from physplug.formats.native import layout
from physplug.formats.native.writer import to_data
from physplug.formats.physix import writer as physix
from physplug.formats.rube import writer as rube
from physplug.formats.scene_format import SceneFormat
from physplug.model.errors import FileError, InvalidValueError, PhysplugError, suggestion, warn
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
    scene_or_world: Scene | _LiveWorld, path: str | os.PathLike[str], *, format: str | None = None
) -> list[str]:
    """Write a scene, or a world as it stands. A failure leaves any old file as it was.

    `format` is `json` or `toml` (our own), `physix`, `rube` or a plugin's, and by default goes by
    the path's extension. Returns, and warns of, what the format could not hold.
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
    try:
        content, lost = write(_seen_from(Path(name).absolute().parent, scene))
    except UnicodeEncodeError as error:
        text = error.object[max(error.start - 20, 0) : error.end]
        raise FileError(f"{name}: the text {text!a} is not valid Unicode.") from None
    except (ValueError, PhysplugError) as error:
        raise FileError(f"{name}: {error}") from None
    with replacing(name) as stream:
        stream.write(content)
    for loss in lost:
        warn(f"{name}: the {format_name} format cannot hold {loss}.")
    return lost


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


def _seen_from(folder: Path, scene: Scene) -> Scene:
    """The scene with the names of its files leading to them from another folder."""
    home = Path(scene.folder or ".").absolute()
    if home == folder:
        return scene

    def moved(holder: Any) -> Any:
        # A name that leads nowhere is left for the game to make sense of.
        if os.path.isabs(holder.file) or not os.path.isfile(home / holder.file):
            return holder
        try:
            name = os.path.relpath(os.path.realpath(home / holder.file), os.path.realpath(folder))
        except ValueError:  # on another drive
            name = str(home / holder.file)
        return holder.replace(file=Path(name).as_posix())

    def names_file(shape: Any) -> bool:
        return bool(getattr(shape.geometry, "file", None))

    actors = [
        actor.replace(
            shapes=[
                shape.replace(geometry=moved(shape.geometry)) if names_file(shape) else shape
                for shape in actor.shapes
            ]
        )
        if any(map(names_file, actor.shapes))
        else actor
        for actor in scene.actors
    ]
    return scene.replace(actors=actors, images=[moved(image) for image in scene.images])
