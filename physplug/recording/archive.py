"""Recordings as files: `.npz` to read back, and CSV for other tools. Both are written by frame."""

import csv
import io
import json
import os
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from physplug.formats.native import from_data, to_data
from physplug.model.errors import FileError, InvalidValueError, file_error
from physplug.model.scene import Scene
from physplug.output.files import replacing
from physplug.recording.frames import ARRAYS, Frame, distinct_names

_VERSION = 1
_FLAGS = ("sleeping", "alive", "joints_alive")
_CSV_NUMBERS = {
    2: "x y rotation vx vy angular_velocity",
    3: "x y z qx qy qz qw vx vy vz wx wy wz",
}

Frames = Callable[[], Iterable[Frame]]
"""Goes through the frames from the start, each time that it is called."""
Writer = Callable[[Path, Scene[Any], str, int, Frames], None]


def writer_for(path: str | os.PathLike[str]) -> Writer:
    writers: dict[str, Writer] = {".npz": _write_npz, ".csv": _write_csv}
    if (suffix := Path(path).suffix.lower()) not in writers:
        raise FileError(f"{os.fspath(path)}: a recording's name must end in .npz or .csv.")
    return writers[suffix]


def spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{text}" if text.lstrip(" ")[:1] in tuple("=+-@\t\r\n") else text


def _write_csv(path: Path, scene: Scene[Any], backend: str, count: int, frames: Frames) -> None:
    names = [spreadsheet_text(name) for name in distinct_names(scene.actors, "actor")]
    with replacing(path) as stream:
        text = io.TextIOWrapper(stream, "utf-8", errors="backslashreplace", newline="")
        table = csv.writer(text)
        table.writerow(["time", "actor", *_CSV_NUMBERS[scene.dimensions].split(), "sleeping"])
        for frame in frames():
            numbers = np.column_stack(
                [frame.positions, frame.rotations, frame.velocities, frame.angular_velocities]
            )
            rows = zip(frame.columns, numbers.tolist(), frame.sleeping.tolist(), strict=True)
            table.writerows(
                [frame.time, names[column], *row, int(asleep)] for column, row, asleep in rows
            )
        text.detach()


def _shapes(scene: Scene[Any], frames: int) -> dict[str, tuple[int, ...]]:
    flat = (frames, len(scene.actors))
    vectors = (*flat, scene.dimensions)
    planar = scene.dimensions == 2
    return {
        "times": (frames,),
        "positions": vectors,
        "rotations": flat if planar else (*flat, 4),
        "velocities": vectors,
        "angular_velocities": flat if planar else vectors,
        "sleeping": flat,
        "alive": flat,
        "joints_alive": (frames, len(scene.joints)),
    }


def _dtype(array: str) -> str:
    return "|b1" if array in _FLAGS else "<f8"


def _write_npz(path: Path, scene: Scene[Any], backend: str, count: int, frames: Frames) -> None:
    notes = {
        "version": np.array(_VERSION),
        "backend": np.array(backend),
        "names": np.array(distinct_names(scene.actors, "actor"), dtype=str),
        "scene": np.array(json.dumps(to_data(scene)).encode()),
        "folder": np.array(_relative_folder(scene, path)),
    }
    with (
        replacing(path) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, value in notes.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, value, allow_pickle=False)
        for name, shape in _shapes(scene, count).items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                header: Any = {"descr": _dtype(name), "fortran_order": False, "shape": shape}
                npy.write_array_header_1_0(member, header)
                for frame in frames():
                    row = frame.time if name == "times" else frame.row(name, scene)
                    member.write(np.asarray(row, _dtype(name)).tobytes())


def _relative_folder(scene: Scene[Any], path: Path) -> str:
    if scene.folder is None:
        return ""
    try:
        return Path(os.path.relpath(scene.folder, path.absolute().parent)).as_posix()
    except ValueError:  # another drive
        return scene.folder


def read_npz(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The fields of a `Recording`."""
    name = os.fspath(path)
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

    if (version := part("version").item()) != _VERSION:
        raise InvalidValueError(
            f"the recording is of version {version}, and this physplug reads version {_VERSION}. "
            "Upgrade physplug to open it."
        )
    folder = part("folder").item()
    scene = from_data(json.loads(part("scene").item())).replace(
        folder=os.path.normpath(path.absolute().parent / folder) if folder else None
    )
    arrays = {name: part(name) for name in ("times", *ARRAYS)}
    for name, shape in _shapes(scene, max(arrays["times"].size, 1)).items():
        if (arrays[name].shape, arrays[name].dtype) != (shape, _dtype(name)):
            raise InvalidValueError(
                f"{name} holds {arrays[name].dtype} of shape {arrays[name].shape}, "
                f"but the scene needs {np.dtype(_dtype(name))} of shape {shape}."
            )
    for name, values in arrays.items():
        if not np.isfinite(values[arrays["alive"]] if name in ARRAYS[:4] else values).all():
            raise InvalidValueError(f"{name} holds a number that is not finite.")
    return {"scene": scene, "backend": str(part("backend").item()), **arrays}
