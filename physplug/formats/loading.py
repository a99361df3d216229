"""Finding a scene file, telling its format by its content, and reading it."""

import contextlib
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, overload

from physplug.discovery.registry import plugin_formats
from physplug.formats import robots, text, tiled
from physplug.formats.access import Access, admitting, not_admitted, note_input
from physplug.formats.faults import Fault, Remarks
from physplug.formats.native import reader as native
from physplug.formats.native.includes import Include, Includer
from physplug.formats.physix import reader as physix
from physplug.formats.robots.options import Options, current, reading_robots
from physplug.formats.rube import editor, export
from physplug.formats.scene_format import SceneFormat
from physplug.model.description import collector_paused
from physplug.model.errors import FileError, InvalidValueError, PhysplugError, suggestion, warn
from physplug.model.file_names import Folders, is_withheld, path_of, relative_name, with_files
from physplug.model.limits import MAX_NESTING
from physplug.model.scene import Scene
from physplug.model.vectors import Vec2, Vec3

_MOST_WARNINGS = 50
_FIRST_SIGN = re.compile(r"(?:\s++|(?://|#)[^\n]*+|/\*.*?\*/)*+(.?)", re.DOTALL)
_TOML_KEY = re.compile(r"""^[ \t]*+[\w."'$-]++[ \t]*+=""", re.MULTILINE)
_NOT_A_SCENE = "this is not a physplug, R.U.B.E, Physix or Tiled scene"


def shipped_scenes() -> dict[str, Path]:
    """The example scenes that come with physplug, by name."""
    package = Path(__file__).resolve().parents[1]
    folder = package / "scenes" if (package / "scenes").is_dir() else package.parent / "scenes"
    files = sorted(folder.glob("*"))
    return {
        file.stem: file for file in files if file.suffix in (".toml", ".json", ".physix", ".urdf")
    }


@overload
def load(
    path: str | os.PathLike[str],
    *,
    dimensions: Literal[2],
    allow: Folders = (),
    floating: bool = False,
    self_collision: bool = False,
    waive: str | Iterable[str] = (),
    packages: Folders = (),
) -> Scene[Vec2]: ...
@overload
def load(
    path: str | os.PathLike[str],
    *,
    dimensions: Literal[3],
    allow: Folders = (),
    floating: bool = False,
    self_collision: bool = False,
    waive: str | Iterable[str] = (),
    packages: Folders = (),
) -> Scene[Vec3]: ...
@overload
def load(
    path: str | os.PathLike[str],
    *,
    dimensions: int | None = None,
    allow: Folders = (),
    floating: bool = False,
    self_collision: bool = False,
    waive: str | Iterable[str] = (),
    packages: Folders = (),
) -> Scene[Any]: ...
def load(
    path: str | os.PathLike[str],
    *,
    dimensions: int | None = None,
    allow: Folders = (),
    floating: bool = False,
    self_collision: bool = False,
    waive: str | Iterable[str] = (),
    packages: Folders = (),
) -> Scene[Any]:
    """Read a scene file of any format, or the shipped scene of that name.

    With `dimensions`, a scene of the other kind is refused. The files that it names must lie in its
    own folder, its project, or the folder or folders that `allow` admits.

    A URDF's root is fixed unless `floating`, and its links pass through each other unless
    `self_collision`. Its `package://` paths are also looked for in the folders of `packages`.
    A robot that needs what we lack, such as `tendons`, is refused unless `waive` names that.
    """
    if not isinstance(path, str | os.PathLike):
        raise InvalidValueError(f"A scene is loaded from a path, not {path!r:.60}.")
    if dimensions not in (None, 2, 3):
        raise InvalidValueError(f"dimensions must be 2 or 3, not {dimensions!r:.60}.")
    with admitting(allow), reading_robots(floating, self_collision, waive, packages):
        return load_and_list(os.fsdecode(path), dimensions)[0]


def load_and_list(name: str, dimensions: int | None = None) -> tuple[Scene[Any], list[str]]:
    """The scene, and what its file has that was skipped with no warning."""
    remarks = Remarks()
    with collector_paused():
        try:
            scene = _Load().scene(_find(name), remarks)
        except (Fault, InvalidValueError) as fault:
            raise FileError(f"{name}: {fault}") from None
    if dimensions not in (None, scene.dimensions):
        raise FileError(f"{name}: the scene is {scene.dimensions}D, not {dimensions}D.")
    warnings = list(remarks)
    for remark in warnings[:_MOST_WARNINGS]:
        warn(f"{name}: {remark}")
    if len(warnings) > _MOST_WARNINGS:
        warn(f"{name}: {len(warnings) - _MOST_WARNINGS:,} more warnings are not shown.")
    return scene, remarks.skipped


class _Load:
    """A file, and all that it includes."""

    def __init__(self) -> None:
        self._open: list[str] = []
        self._included: dict[tuple[str, Options], Scene[Any]] = {}

    def scene(self, file: Path, remarks: Remarks) -> Scene[Any]:
        note_input(file)
        folder = file.absolute().parent
        access = Access(folder)

        def adopted(holder: Any) -> str:
            name: str = holder.file
            if not is_withheld(name):
                access.vouch_for(name := relative_name(name, folder), str(folder))
            return name

        includer = Includer(
            lambda entry: self._include(entry, folder, access, remarks),
            lambda part: with_files(part, adopted),
            remarks.add,
        )
        self._open.append(os.path.realpath(file))
        scene = _read(file, access, remarks, includer).replace(folder=str(folder))
        self._open.pop()
        return access.scene(scene)

    def _include(
        self, entry: Include, folder: Path, access: Access, remarks: Remarks
    ) -> Scene[Any]:
        file, shipped = path_of(entry.file, str(folder)), shipped_scenes().get(entry.file)
        if shipped and not os.path.lexists(file):
            file = shipped
        elif not access.admits(file):
            raise Fault(f"the scene {not_admitted(entry.file, str(folder))}")
        if (real := os.path.realpath(file)) in self._open:
            raise Fault(f"{entry.file!r:.200} includes itself.")
        if len(self._open) > MAX_NESTING:
            raise Fault(f"files are included beyond the limit of {MAX_NESTING} levels.")
        if os.path.exists(real) and not os.path.isfile(real):
            raise Fault(f"{entry.file!r:.200} is not a file.")
        with reading_robots(entry.floating, entry.self_collision, entry.waive, included=True):
            if (key := (real, current())) not in self._included:
                own = Remarks()
                try:
                    self._included[key] = self.scene(Path(real), own)
                except (Fault, InvalidValueError) as fault:
                    raise Fault(f"{entry.file}: {fault}") from None
                remarks.absorb(entry.file, own)
        return self._included[key]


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


def _read(file: Path, access: Access, remarks: Remarks, includer: Includer) -> Scene:
    content = text.read_bytes(file)
    if scene := _read_by_plugin(content, file):
        return scene
    name, data = _parsed(content, file)
    del content
    robots.note_idle_options(name, remarks)
    match name:
        case "urdf" | "mjcf":
            return robots.read(name, data, file, access, remarks)
        case "tiled":
            return tiled.read(data, file, access, remarks)
        case "physix":
            return physix.read(data, remarks)
        case "rube editor":
            return editor.read(data, file, remarks)
        case "rube":
            return export.read(data, remarks)
    return native.read(data, str(file.absolute().parent), includer)


def format_of(file: Path) -> str | None:
    """The name of the format that a file is in, if it is a scene."""
    with contextlib.suppress(Fault):
        content = text.read_bytes(file)
        if added := _plugin_for(content, file):
            return added.name
        # As we write them, so that saving over a large scene need not parse it.
        for name, start in (("json", b'{\n  "physplug": '), ("toml", b"physplug = ")):
            if content.startswith(start):
                return name
        return _parsed(content, file)[0]
    return None


def _parsed(content: bytes, file: Path) -> tuple[str, Any]:
    """The format's name, and what its reader takes."""
    if robot := robots.format_of(content):
        return robot, content
    if tiled.is_xml_map(content):
        return "tiled", content
    # XML may declare an encoding, which is its parser's business.
    if content.lstrip().startswith(b"<"):
        return "physix", physix.world_element(content)
    source = text.decode(content)
    start = _FIRST_SIGN.match(source)
    sign = start[1] if start else ""
    if not sign:
        raise Fault("the file is empty.")
    if sign == "<":
        return "physix", physix.world_element(content)
    if sign == "{":
        notation, data = "json", text.parse_json(source)
    elif _TOML_KEY.search(source) or file.suffix.lower() == ".toml":
        notation, data = "toml", text.parse_toml(source)
    else:
        raise Fault(f"{_NOT_A_SCENE}: it holds no JSON object, TOML or XML.")
    for name, reader in (("rube editor", editor), (notation, native), ("rube", export)):
        if reader.recognizes(data):
            return name, data
    if tiled.is_json_map(data):
        return "tiled", data
    raise Fault(
        f"{_NOT_A_SCENE}: it has none of the keys physplug, actors, body, metaworld and layers."
    )


def _read_by_plugin(content: bytes, file: Path) -> Scene | None:
    added = _plugin_for(content, file)
    if added is None or added.read is None:
        return None
    try:
        return added.read(content, file)
    except FileError:
        raise
    except (ValueError, PhysplugError) as error:
        raise Fault(str(error)) from None


def _plugin_for(content: bytes, file: Path) -> SceneFormat | None:
    formats: Sequence[SceneFormat] = plugin_formats()
    for added in formats:
        try:
            if added.read and added.recognizes and added.recognizes(content):
                return added
        except Exception as error:
            warn(f"The format {added.name!r} failed to examine {file}: {error!r}")
    return None
