"""The file beside a sweep's table that takes each result as it comes, one JSON line each."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from physplug.model.errors import FileError, file_error
from physplug.model.file_names import relative_name
from physplug.sweep.inputs import Inputs, file_digest, folder_digest, variable_digest
from physplug.sweep.job import Outcome

_VERSION = 2
_REMEDY = "Choose another file, or overwrite it (--overwrite)."


def journal_of(table: Path) -> Path:
    return table.with_name(f"{table.name}.journal")


class Journal:
    """Opening it reads what is done already, and refuses what another sweep has left."""

    def __init__(
        self, table: Path, identity: Mapping[str, str], overwrite: bool, named: Iterable[str] = ()
    ) -> None:
        """`named` are files that count as read, as a C library may open them unseen."""
        self._table, self._path = table, journal_of(table)
        self.outcomes: dict[int, Outcome] = {}
        own = {os.path.realpath(path) for path in (table, self._path)}
        self._named = [file for file in named if os.path.realpath(file) not in own]
        self._folder = Path(os.path.realpath(table.parent))
        self._inputs: dict[str, dict[str, Any]] = {field: {} for field in Inputs._fields}
        if table.is_dir():
            raise FileError(f"{table}: Is a directory.")
        if table.exists() and not self._path.exists() and not overwrite:
            raise FileError(f"{table} exists, and no sweep's journal is beside it. {_REMEDY}")
        try:
            self._stream = self._path.open("a+b", buffering=0)
        except OSError as error:
            raise file_error(table, error) from None
        try:
            self._lock()
            self._stream.seek(0)
            # A line that a kill cut short is dropped.
            *lines, torn = self._stream.read().split(b"\n")
            if overwrite or not lines or not self._read(lines, identity):
                self._stream.truncate(0)
                self._append({"physplug_sweep": _VERSION, **identity})
            else:
                self._stream.truncate(self._stream.tell() - len(torn))
        except BaseException:
            self._stream.close()
            raise

    def add(self, outcome: Outcome) -> None:
        record = outcome._asdict()
        inputs = record.pop("inputs")
        if outcome.status == "ok":
            inputs, self._named = inputs._replace(files=(*self._named, *inputs.files)), []

        digests = {
            "files": {
                relative_name(file, self._folder): file_digest(file) for file in inputs.files
            },
            "folders": {
                relative_name(each, self._folder): folder_digest(Path(each), self._table)
                for each in inputs.folders
            },
            "variables": {name: variable_digest(name) for name in inputs.variables},
            "written": dict.fromkeys(relative_name(file, self._folder) for file in inputs.written),
        }
        self._append(record | ({"inputs": digests} if any(inputs) else {}))

    def close(self) -> None:
        with self._stream:
            os.fsync(self._stream.fileno())

    def _lock(self) -> None:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(self._stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise FileError(f"{self._table}: another sweep is writing it now.") from None
            except OSError:
                pass  # a network drive without locks

    def _append(self, record: object) -> None:
        line = json.dumps(record).encode() + b"\n"
        try:
            while line:
                line = line[self._stream.write(line) :]
        except OSError as error:
            raise file_error(self._path, error) from None

    def _read(self, lines: list[bytes], identity: Mapping[str, str]) -> bool:
        """Whether it holds any result."""
        number = 1
        try:
            header = json.loads(lines[0])
            if (version := header["physplug_sweep"]) not in range(1, _VERSION + 1):
                raise FileError(
                    f"{self._path} is of version {version}, and this physplug reads up to "
                    f"{_VERSION}. Upgrade physplug to go on with it."
                )
            other = [part for part, digest in identity.items() if header.get(part) != digest]
            if other and len(lines) > 1:
                raise FileError(
                    f"{self._table} and its journal hold another sweep, which differs in its "
                    f"{' and '.join(other)}. {_REMEDY}"
                )
            for line in lines[1:]:
                number += 1
                record = dict(json.loads(line))
                for field, digests in dict(record.pop("inputs", {})).items():
                    for name, digest in dict(digests).items():
                        # The first digest counts, as the earliest results were made with it.
                        self._inputs[field].setdefault(name, digest)
                outcome = Outcome(**record)
                self.outcomes[int(outcome.run)] = outcome._replace(measures={**outcome.measures})
        except (ValueError, TypeError, KeyError):
            raise FileError(f"{self._path}: line {number} is damaged. {_REMEDY}") from None
        for changed in self._changed_inputs():
            raise FileError(f"{self._table} holds results from before {changed} changed. {_REMEDY}")
        return bool(self.outcomes)

    def _changed_inputs(self) -> Iterator[str]:
        for name, digest in self._inputs["files"].items():
            if name not in self._inputs["written"] and file_digest(self._folder / name) != digest:
                yield f"the file {name}"
        written_in = {(self._folder / name).parent.resolve() for name in self._inputs["written"]}
        for name, digest in self._inputs["folders"].items():
            folder = (self._folder / name).resolve()
            if folder not in written_in and folder_digest(folder, self._table) != digest:
                yield f"the folder {name}"
        for name, digest in self._inputs["variables"].items():
            if variable_digest(name) != digest:
                yield f"the environment variable {name}"
