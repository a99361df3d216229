"""Snapshots in memory, and their stored form.

A stored snapshot is a zip archive. `world.json` is the portable part, versioned and promised for
good. `engine.bin`, if it is there, is for the backend and versions that `world.json` names. It
starts with a checksum of the objects in `world.json`, as an engine must hold exactly those.
"""

from __future__ import annotations

import copy
import io
import os
import weakref
import zipfile
import zlib
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from physplug.api.documentation import documented
from physplug.api.results import Snapshot
from physplug.driver.backend import Backend
from physplug.driver.extensions import ExactSnapshots
from physplug.model.affectors import AffectorType
from physplug.model.errors import FileError, InvalidValueError, PhysplugError, file_error, warn
from physplug.model.file_names import Folders, anchored, with_files
from physplug.model.limits import MAX_FILE_BYTES
from physplug.model.scene import Scene
from physplug.output.files import replacing
from physplug.runtime.affectors.builtin import applier
from physplug.runtime.core import Core
from physplug.runtime.progress import SERIALS, Progress, StoredProgress, distinct
from physplug.runtime.state import scenes
from physplug.runtime.state.records import Contents, StateRows

_FORMAT = "physplug-snapshot"
_VERSION = 2
UNNAMED = "unnamed"
"""Stands for the class of an affector in a snapshot of version 1."""

TABLES = ("materials", "actors", "shapes", "joints", "zones", "affectors")


class EnginePart(NamedTuple):
    made_by: str
    content: bytes


class _Header(msgspec.Struct):
    format: str
    version: int


class _Objects(msgspec.Struct):
    scene: msgspec.Raw
    ledger: msgspec.Raw


class _Portable(_Header, forbid_unknown_fields=True):
    backend: str
    engine: str | None
    folder: str | None
    scene: dict[str, Any]
    ledger: scenes.Ledger
    progress: StoredProgress
    in_file: bool = False
    """Whether `folder` counts from the snapshot's file, and not from the working directory."""
    withheld: list[str] = []
    """The images that were not admitted."""
    affector_classes: dict[int, str] = {}
    """Of the affectors that are code, by serial. Version 1 did not name them."""


@cache
def _our_version() -> str:
    try:
        return metadata.version("physplug")
    except metadata.PackageNotFoundError:
        return "unknown"


def engine_stamp(backend: Backend) -> str:
    """Engine parts are good only where all of this is the same."""
    return f"{backend.name} {backend.engine_version()} with physplug {_our_version()}"


def _seal(text: bytes) -> bytes:
    objects = msgspec.json.decode(text, type=_Objects)
    return zlib.crc32(objects.ledger, zlib.crc32(objects.scene)).to_bytes(4)


def _materials_of(core: Core) -> list[Any]:
    return sorted(core.registry.materials.values(), key=lambda material: material._record.serial)


def contents_now(core: Core) -> Contents:
    core.sim.refuse_inside_engine()
    states = core.sim.read(core.registry.roster()[1])
    return Contents(
        settings=core.sim.settings,
        images=core.registry.images,
        materials=[material._record for material in _materials_of(core)],
        actors=[actor._record for actor in core.registry.actors.values()],
        shapes=[shape._record for shape in core.registry.shapes.values()],
        joints=[joint._record for joint in core.registry.joints.values()],
        zones=[zone._record for zone in core.registry.zones.values()],
        affectors=[affector._record for affector in core.registry.affectors.values()],
        states=StateRows(
            states._replace(rotations=core.sim.space.normalized_rows(states.rotations))
        ),
        angles={i: joint.angle for i, joint in core.registry.joints.items()},
    )


def classes_of(contents: Contents) -> dict[int, str]:
    """The class name of each affector that is code, by serial."""
    return {
        record.serial: type(record.source).__name__
        for record in contents.affectors
        if record.source is not None and not isinstance(record.source, AffectorType)
    }


def warn_of_own_affectors(names: Iterable[str]) -> None:
    for name in names:
        warn(
            f"A scene cannot hold the affector {name}, which is code. "
            "Register it with a plugin and add it as a PluginAffector."
        )


@documented
class WorldSnapshot(Snapshot):
    __slots__ = ("_backend", "contents", "engine", "handles", "missing", "origin", "progress")

    def __init__(
        self,
        backend: str,
        contents: Contents,
        progress: Progress | StoredProgress,
        engine: EnginePart | None,
    ) -> None:
        self._backend, self.contents = backend, contents
        self.progress, self.engine = progress, engine
        self.missing: dict[int, str] = {}
        """As `classes_of`, for the affectors that have no source."""
        self.origin: weakref.ref[Core] | None = None
        self.handles: dict[str, list[Any]] = {}
        """Those of the world it was taken from, record by record, so that they can be revived."""

    @staticmethod
    def of(core: Core) -> WorldSnapshot:
        # Held first, so that no material is collected between the two lists.
        materials = _materials_of(core)
        contents, name = contents_now(core), core.sim.backend.name
        exact = core.sim.driver.extension(ExactSnapshots)
        engine = None if exact is None else EnginePart(engine_stamp(core.sim.backend), exact.save())
        snapshot = WorldSnapshot(name, contents, Progress.of(core), engine)
        snapshot.origin = weakref.ref(core)
        snapshot.handles = {
            table: list(getattr(core.registry, table).values()) for table in TABLES[1:]
        }
        snapshot.handles["materials"] = materials
        return snapshot

    @property
    def time(self) -> float:
        return self.progress.clock.time

    @property
    def backend(self) -> str:
        return self._backend

    @property
    def scene(self) -> Scene[Any]:
        warn_of_own_affectors((self.missing | classes_of(self.contents)).values())
        return scenes.scene_of(self.contents, scenes.space_of(self.contents.settings), self.time)

    @property
    def missing_affectors(self) -> tuple[str, ...]:
        return tuple(self.missing.values())

    def with_affectors(self, *affectors: object) -> WorldSnapshot:
        if len(affectors) != len(self.missing):
            raise InvalidValueError(
                f"with_affectors takes one affector or None for each that is missing "
                f"({', '.join(self.missing.values()) or 'none is'}), and got {len(affectors)}."
            )
        if not affectors:
            return self
        space = scenes.space_of(self.contents.settings)
        for affector in affectors:
            if affector is not None:
                applier(space, affector)
        given = dict(zip(self.missing, affectors, strict=True))
        contents = copy.copy(self.contents)
        contents.affectors = [
            msgspec.structs.replace(record, source=source)
            for record in contents.affectors
            if (source := given.get(record.serial, record.source)) is not None
        ]
        return WorldSnapshot(self._backend, contents, self.progress, self.engine)

    def stored_progress(self) -> StoredProgress:
        if isinstance(self.progress, StoredProgress):
            return self.progress
        ids = {
            handle: record.id
            for table in ("actors", "shapes")
            for handle, record in zip(
                self.handles[table], getattr(self.contents, table), strict=True
            )
        }
        return self.progress.stored(ids)

    def packed(self, place: Path | None = None, *, in_file: bool = False) -> bytes:
        """With paths from the folder `place`. A pickle has none, and keeps them whole."""
        from physplug.formats.access import withheld_names
        from physplug.formats.native import to_data
        from physplug.formats.relocation import stored_folder

        scene, ledger = scenes.stored_form(self.contents)
        folder = scene.folder
        if place is not None:
            folder, renamed = stored_folder(scene, place)
            scene = with_files(scene, renamed)
        elif folder is None:
            scene = with_files(scene, lambda holder: anchored(holder.file))
        made_by = None if self.engine is None else self.engine.made_by
        portable = _Portable(
            _FORMAT,
            _VERSION,
            self._backend,
            made_by,
            folder or None,
            to_data(scene),
            ledger,
            self.stored_progress(),
            in_file,
            withheld_names(scene),
            self.missing | classes_of(self.contents),
        )
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            parts = {"world.json": msgspec.json.encode(portable, enc_hook=float)}
            if self.engine is not None:
                parts["engine.bin"] = _seal(parts["world.json"]) + self.engine.content
            for name, content in parts.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
        return buffer.getvalue()

    def to_bytes(self) -> bytes:
        return self.packed(Path.cwd())

    def save(self, path: str | os.PathLike[str]) -> None:
        content = self.packed(Path(path).absolute().parent, in_file=True)
        with replacing(path) as stream:
            stream.write(content)

    def __reduce__(self) -> tuple[Any, ...]:
        sources = [record.source for record in self.contents.affectors]
        return _unpickled, (self.packed(), sources)

    def __repr__(self) -> str:
        return (
            f"<snapshot of {len(self.contents.actors)} actors on {self.backend} at {self.time:g} s>"
        )


def _unpickled(packed: bytes, sources: list[Any]) -> WorldSnapshot:
    snapshot = unpacked(packed)
    pairs = zip(snapshot.contents.affectors, sources, strict=True)
    snapshot.contents.affectors = [msgspec.structs.replace(r, source=s) for r, s in pairs]
    absent = {record.serial for record in snapshot.contents.affectors if record.source is None}
    snapshot.missing = {s: name for s, name in snapshot.missing.items() if s in absent}
    return snapshot


def load_snapshot(source: str | os.PathLike[str] | bytes, *, allow: Folders = ()) -> WorldSnapshot:
    """Read a snapshot from a file, or from what `Snapshot.to_bytes` gave.

    The files that it names must lie in its own folder, its project, or the folder or folders that
    `allow` admits. The folder of bytes is the working directory.
    """
    from physplug.formats.access import admitting

    if isinstance(source, bytes | bytearray | memoryview):
        where, content, place = "The snapshot", bytes(source), Path.cwd()
    else:
        where, place = os.fspath(source), Path(source).absolute().parent
        try:
            content = Path(source).read_bytes()
        except OSError as error:
            raise file_error(source, error) from None
    with admitting(allow):
        return _checked(where, content, place)


def _checked(where: str, content: bytes, place: Path) -> WorldSnapshot:
    try:
        return unpacked(content, place)
    except PhysplugError as error:
        raise FileError(f"{where}: {error}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        raise FileError(f"{where}: it is no snapshot, or it is damaged ({error}).") from None
    except (msgspec.DecodeError, ValueError, LookupError) as error:
        raise FileError(f"{where}: its content is damaged ({error}).") from None


def _engine_part(made_by: str, content: bytes, text: bytes) -> EnginePart | None:
    seal, rest = content[:4], content[4:]
    # A tool that only laid the text out anew has changed nothing.
    if seal == _seal(text) or seal == _seal(msgspec.json.encode(msgspec.json.decode(text))):
        return EnginePart(made_by, rest)
    warn("The snapshot was edited after it was stored, so its run will not go on bit for bit.")
    return None


def unpacked(content: bytes, place: Path | None = None) -> WorldSnapshot:
    """`place` is its folder. A pickle has none, and is trusted, as it can run code anyway."""
    from physplug.formats.native import from_data
    from physplug.formats.relocation import Arrival

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if any(part.file_size > MAX_FILE_BYTES for part in archive.infolist()):
            raise FileError(f"a part is over the limit of {MAX_FILE_BYTES >> 30} GiB.")
        text = archive.read("world.json")
        header = msgspec.json.decode(text, type=_Header)
        if header.format != _FORMAT:
            raise FileError("it is not a physplug snapshot.")
        if header.version > _VERSION:
            raise FileError(
                f"it has snapshot version {header.version}, and this physplug reads up to "
                f"{_VERSION}. Upgrade physplug to open it."
            )
        portable = msgspec.json.decode(text, type=_Portable)
        sealed = archive.read("engine.bin") if portable.engine else b""
    arrival = Arrival(portable.folder, portable.withheld, place, in_file=portable.in_file)
    scene = arrival.scene(from_data(portable.scene))
    portable.progress.check(scene.dimensions, scene.time_step)
    contents = scenes.contents_of(scene, scenes.space_of(scene), portable.ledger)
    for table in TABLES[1:]:
        records = getattr(contents, table)
        ids, serials = [r.id for r in records], [r.serial for r in records]
        if table == "shapes":
            ids += [chunk.id for r in records if r.chunks for _, chunk in r.chunks.items()]
        if not (distinct(ids, range(table == "actors", 2**24)) and distinct(serials, SERIALS)):
            raise FileError(f"the ids of its {table} are damaged.")
    engine = _engine_part(portable.engine, sealed, text) if portable.engine else None
    snapshot = WorldSnapshot(portable.backend, contents, portable.progress, engine)
    snapshot.missing = {
        record.serial: portable.affector_classes.get(record.serial, UNNAMED)
        for record in contents.affectors
        if record.source is None
    }
    return snapshot
