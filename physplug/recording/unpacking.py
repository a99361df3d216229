"""Reading a recording's `.npz`, of any version, and checking that its parts fit together."""

import json
import os
import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from physplug.formats.access import note_input
from physplug.formats.native import from_data
from physplug.formats.relocation import Arrival
from physplug.model.errors import FileError, InvalidValueError, file_error
from physplug.model.scene import Scene
from physplug.recording.archive import VERSION, dtype_of, shapes_of
from physplug.recording.changes import Change, Edition
from physplug.recording.frames import STATE, Frame

_KEPT = ("gravity", "actors", "joints")


def read_npz(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The fields of a `Recording`, or its `frames` in place of the arrays."""
    name = os.fspath(path)
    note_input(path)
    try:
        with open(path, "rb") as stream:
            if stream.read(2) != b"PK":
                raise FileError(f"{name}: this is not a recording. Only .npz can be read back.")
            stream.seek(0)
            with np.load(stream, allow_pickle=False) as archive:
                return _read(archive, Path(path))
    except OSError as error:
        raise file_error(path, error) from None
    except InvalidValueError as error:
        raise FileError(f"{name}: {error}") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        ValueError,
        TypeError,
        LookupError,
        OverflowError,
        RuntimeError,
        MemoryError,
        # numpy parses each array's header as Python.
        SyntaxError,
        tokenize.TokenError,
        SystemError,  # numpy's, for text that is not Unicode
    ) as error:
        raise FileError(f"{name}: the recording is damaged ({error}).") from None


def _read(archive: Any, path: Path) -> dict[str, Any]:
    def part(name: str) -> Any:
        if name not in archive:
            raise InvalidValueError(f"this is not a physplug recording: it has no {name!r}.")
        return np.asarray(archive[name])

    if (version := part("version").item()) not in range(1, VERSION + 1):
        raise InvalidValueError(
            f"the recording is of version {version}, and this physplug reads up to {VERSION}. "
            "Upgrade physplug to open it."
        )
    # Version 1 has no changes, and without a folder its paths count from the working directory.
    first, folder = version == 1, str(part("folder").item())
    withheld = [] if first else part("withheld").tolist()
    arrival = Arrival(folder, withheld, path.absolute().parent, in_file=bool(folder) or not first)
    scene = arrival.scene(from_data(json.loads(part("scene").item())))
    lines = [] if first else part("changes").tobytes().splitlines()
    changes = tuple(Change.from_line(line).with_files(arrival.name) for line in lines)

    count = max(part("times").size, 1)
    counts = part("counts") if "counts" in archive else None
    if counts is not None and (
        counts.shape != (count, 2) or counts.dtype != "<i8" or counts.min() < 0
    ):
        raise InvalidValueError("counts must hold two counts for each frame.")
    arrays = {}
    for name, shape in shapes_of(scene, count, counts).items():
        array = arrays[name] = (
            np.zeros(count, "<i8") if first and name == "revisions" else part(name)
        )
        if (array.shape, array.dtype) != (shape, dtype_of(name)):
            raise InvalidValueError(
                f"{name} holds {array.dtype} of shape {array.shape}, "
                f"but the scene needs {np.dtype(dtype_of(name))} of shape {shape}."
            )
    for name, values in arrays.items():
        living = values[arrays["alive"]] if name in STATE and counts is None else values
        if not np.isfinite(living).all():
            raise InvalidValueError(f"{name} holds a number that is not finite.")
    _check_changes(scene, changes, arrays["revisions"])
    fields = {"scene": scene, "backend": str(part("backend").item()), "changes": changes}
    return fields | (arrays if counts is None else {"frames": _frames(scene, arrays, counts)})


def _check_changes(scene: Scene[Any], changes: tuple[Change, ...], revisions: Any) -> None:
    if (np.diff(revisions, prepend=0, append=len(changes)) < 0).any():
        raise InvalidValueError("revisions must count up through its changes.")
    edition = Edition(scene)
    edition.advance(changes, len(changes))
    last = edition.scene
    if [len(getattr(last, part)) for part in _KEPT] != [
        len(getattr(scene, part)) for part in _KEPT
    ]:
        raise InvalidValueError("its changes do not fit its scene.")


def _frames(scene: Scene[Any], arrays: dict[str, Any], counts: Any) -> list[Frame]:
    for name, things in (("columns", scene.actors), ("joint_columns", scene.joints)):
        if not ((arrays[name] >= 0) & (arrays[name] < len(things))).all():
            raise InvalidValueError(f"{name} refers to what the scene lacks.")
    actor_ends, joint_ends = counts.cumsum(axis=0)[:-1].T
    parts: Any = (
        arrays["times"].tolist(),
        np.split(arrays["columns"], actor_ends),
        np.split(arrays["joint_columns"], joint_ends),
        *(np.split(arrays[name], actor_ends) for name in STATE),
        arrays["revisions"].tolist(),
    )
    return list(map(Frame._make, zip(*parts, strict=True)))
