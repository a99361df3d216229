"""Recordings as files: `.npz` to read back, and CSV for other tools. Both are written by frame."""

import csv
import io
import json
import os
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib import format as npy

from physplug.formats.access import withheld_names
from physplug.formats.native import to_data
from physplug.formats.relocation import stored_folder
from physplug.model.errors import FileError
from physplug.model.file_names import with_files
from physplug.model.scene import Scene
from physplug.output.files import replacing
from physplug.recording.changes import Change
from physplug.recording.frames import Frame, distinct_names, is_sparse

VERSION = 2

_FLAGS = ("sleeping", "alive", "joints_alive")
_WHOLE = ("revisions", "columns", "joint_columns")
_CSV_NUMBERS = {
    2: "x y rotation vx vy angular_velocity",
    3: "x y z qx qy qz qw vx vy vz wx wy wz",
}


class Run(NamedTuple):
    """`frames` and `changes` go through them from the start, each time that they are called."""

    scene: Scene[Any]
    backend: str
    frames: Callable[[], Iterable[Frame]]
    changes: Callable[[], Iterable[Change]]


Writer = Callable[[Path, Run], None]


def writer_for(path: str | os.PathLike[str]) -> Writer:
    writers: dict[str, Writer] = {".npz": _write_npz, ".csv": _write_csv}
    if (suffix := Path(path).suffix.lower()) not in writers:
        raise FileError(f"{os.fspath(path)}: a recording's name must end in .npz or .csv.")
    return writers[suffix]


def spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{text}" if text.lstrip(" ")[:1] in tuple("=+-@\t\r\n") else text


def _write_csv(path: Path, run: Run) -> None:
    scene = run.scene
    names = [spreadsheet_text(name) for name in distinct_names(scene.actors, "actor")]
    with replacing(path) as stream:
        text = io.TextIOWrapper(stream, "utf-8", errors="backslashreplace", newline="")
        table = csv.writer(text)
        table.writerow(["time", "actor", *_CSV_NUMBERS[scene.dimensions].split(), "sleeping"])
        for frame in run.frames():
            numbers = np.column_stack(
                [frame.positions, frame.rotations, frame.velocities, frame.angular_velocities]
            )
            rows = zip(frame.columns, numbers.tolist(), frame.sleeping.tolist(), strict=True)
            table.writerows(
                [frame.time, names[column], *row, int(asleep)] for column, row, asleep in rows
            )
        text.detach()


def shapes_of(scene: Scene[Any], frames: int, counts: Any = None) -> dict[str, tuple[int, ...]]:
    """With `counts` of each frame's actors and joints, the arrays hold only the living."""
    flat: tuple[int, ...]
    who: dict[str, tuple[int, ...]]
    if counts is None:
        flat = (frames, len(scene.actors))
        who = {"alive": flat, "joints_alive": (frames, len(scene.joints))}
    else:
        flat = (int(counts[:, 0].sum()),)
        who = {"columns": flat, "joint_columns": (int(counts[:, 1].sum()),)}
    vectors = (*flat, scene.dimensions)
    planar = scene.dimensions == 2
    return {
        "times": (frames,),
        "positions": vectors,
        "rotations": flat if planar else (*flat, 4),
        "velocities": vectors,
        "angular_velocities": flat if planar else vectors,
        "sleeping": flat,
        "revisions": (frames,),
        **who,
    }


def dtype_of(array: str) -> str:
    return "|b1" if array in _FLAGS else "<i8" if array in _WHOLE else "<f8"


def _write_npz(path: Path, run: Run) -> None:
    folder, renamed = stored_folder(run.scene, path.absolute().parent)
    scene = with_files(run.scene, renamed)
    sizes = np.array([(len(f.columns), len(f.joint_columns)) for f in run.frames()], "<i8")
    sparse = is_sparse(scene, len(sizes), int(sizes.sum()))
    notes = {
        "version": np.array(VERSION),
        "backend": np.array(run.backend),
        "names": np.array(distinct_names(scene.actors, "actor"), dtype=str),
        "scene": np.array(json.dumps(to_data(scene)).encode()),
        "folder": np.array(folder),
        "withheld": np.array(withheld_names(scene), dtype=str),
        **({"counts": sizes} if sparse else {}),
    }

    def lines() -> Iterator[bytes]:
        return (change.with_files(renamed).to_line() for change in run.changes())

    with (
        replacing(path) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, value in notes.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, value, allow_pickle=False)
        for name, shape in shapes_of(scene, len(sizes), sizes if sparse else None).items():
            with _array(archive, name, dtype_of(name), shape) as member:
                for frame in run.frames():
                    member.write(
                        np.asarray(_row(frame, name, scene, sparse), dtype_of(name)).tobytes()
                    )
        with _array(archive, "changes", "|u1", (sum(map(len, lines())),)) as member:
            member.writelines(lines())


@contextmanager
def _array(
    archive: zipfile.ZipFile, name: str, dtype: str, shape: tuple[int, ...]
) -> Iterator[IO[bytes]]:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        header: Any = {"descr": dtype, "fortran_order": False, "shape": shape}
        npy.write_array_header_1_0(member, header)
        yield member


def _row(frame: Frame, name: str, scene: Scene[Any], sparse: bool) -> Any:
    if name == "times":
        return frame.time
    return getattr(frame, name) if sparse and name != "revisions" else frame.row(name, scene)
