"""Finding a scene file, telling its format by its content, and reading it."""

import os
import re
from pathlib import Path
from typing import Any, Literal, overload

from physplug.discovery.registry import plugin_formats
from physplug.formats import text
from physplug.formats.faults import Fault, Remarks
from physplug.formats.native import reader as native
from physplug.formats.physix import reader as physix
from physplug.formats.rube import editor, export
from physplug.model.description import collector_paused
from physplug.model.errors import FileError, InvalidValueError, PhysplugError, suggestion, warn
from physplug.model.scene import Scene
from physplug.model.vectors import Vec2, Vec3

_MOST_WARNINGS = 50
_FIRST_SIGN = re.compile(r"(?:\s++|(?://|#)[^\n]*+|/\*.*?\*/)*+(.?)", re.DOTALL)
_TOML_KEY = re.compile(r"""^[ \t]*+[\w."'$-]++[ \t]*+=""", re.MULTILINE)
_NOT_A_SCENE = "this is not a physplug, R.U.B.E or Physix scene"


def shipped_scenes() -> dict[str, Path]:
    """The example scenes that come with physplug, by name."""
    package = Path(__file__).resolve().parents[1]
    folder = package / "scenes" if (package / "scenes").is_dir() else package.parent / "scenes"
    files = sorted(folder.glob("*"))
    return {file.stem: file for file in files if file.suffix in (".toml", ".json", ".physix")}


@overload
def load(path: str | os.PathLike[str], *, dimensions: Literal[2]) -> Scene[Vec2]: ...
@overload
def load(path: str | os.PathLike[str], *, dimensions: Literal[3]) -> Scene[Vec3]: ...
@overload
def load(path: str | os.PathLike[str], *, dimensions: int | None = None) -> Scene[Any]: ...
def load(path: str | os.PathLike[str], *, dimensions: int | None = None) -> Scene[Any]:
    """Read a scene file of any format, or the shipped scene of that name.

    With `dimensions`, a scene of the other kind is refused.
    """
    if not isinstance(path, str | os.PathLike):
        raise InvalidValueError(f"A scene is loaded from a path, not {path!r:.60}.")
    if dimensions not in (None, 2, 3):
        raise InvalidValueError(f"dimensions must be 2 or 3, not {dimensions!r:.60}.")
    name, remarks = os.fsdecode(path), Remarks()
    try:
        file = _find(name)
        with collector_paused():
            scene = _read(file, remarks).replace(folder=str(file.absolute().parent))
    except (Fault, InvalidValueError) as fault:
        raise FileError(f"{name}: {fault}") from None
    if dimensions not in (None, scene.dimensions):
        raise FileError(f"{name}: the scene is {scene.dimensions}D, not {dimensions}D.")
    warnings = list(remarks)
    for remark in warnings[:_MOST_WARNINGS]:
        warn(f"{name}: {remark}")
    if len(warnings) > _MOST_WARNINGS:
        warn(f"{name}: {len(warnings) - _MOST_WARNINGS:,} more warnings are not shown.")
    return scene


def _find(name: str) -> Path:
    if os.path.exists(name) and not os.path.isdir(name):
        return Path(name)
    if re.match(r"[a-zA-Z][\w+.-]+://", name):
        raise Fault("a scene is read from a file, never from a URL. Download it first.")
    shipped = shipped_scenes()
    if name in shipped:
        return shipped[name]
    if re.fullmatch(r"[\w-]*", name) and not os.path.isdir(name):
        hint = suggestion(name, shipped) or f" The shipped scenes are {', '.join(shipped)}."
        raise Fault(f"no such file or shipped scene.{hint if shipped else ''}")
    return Path(name)


def _read(file: Path, remarks: Remarks) -> Scene:
    content = text.read_bytes(file)
    if scene := _read_by_plugin(content, file):
        return scene
    source = text.decode(content, remarks)
    del content
    start = _FIRST_SIGN.match(source)
    sign = start[1] if start else ""
    if not sign:
        raise Fault("the file is empty.")
    if sign == "<":
        return physix.read(source, remarks)
    if sign == "{":
        data = text.parse_json(source)
    elif _TOML_KEY.search(source) or file.suffix.lower() == ".toml":
        data = text.parse_toml(source)
    else:
        raise Fault(f"{_NOT_A_SCENE}: it holds no JSON object, TOML or XML.")
    del source
    if editor.recognizes(data):
        return editor.read(data, file, remarks)
    if native.recognizes(data):
        return native.read(data, str(file.absolute().parent))
    if export.recognizes(data):
        return export.read(data, remarks)
    raise Fault(f"{_NOT_A_SCENE}: it has none of the keys physplug, actors, body and metaworld.")


def _read_by_plugin(content: bytes, file: Path) -> Scene | None:
    for added in plugin_formats():
        if added.read is None or added.recognizes is None:
            continue
        try:
            recognized = added.recognizes(content)
        except Exception as error:
            warn(f"The format {added.name!r} failed to examine {file}: {error!r}")
            continue
        if recognized:
            try:
                scene: Scene = added.read(content, file)
            except FileError:
                raise
            except (ValueError, PhysplugError) as error:
                raise Fault(str(error)) from None
            return scene
    return None
