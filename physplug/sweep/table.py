"""A sweep's results."""

from __future__ import annotations

import csv
import io
import json
import math
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, BinaryIO

from physplug.model.errors import BackendUnavailableError, FileError, NotFoundError, suggestion
from physplug.output.files import replacing
from physplug.recording.archive import spreadsheet_text


@dataclass(frozen=True, repr=False)
class Table:
    """A row for each run, in order. A measure that has no value is None.

    `pandas.DataFrame(table.rows)` makes a data frame of it.
    """

    columns: Sequence[str]
    """The names of the columns, in order."""
    rows: Sequence[dict[str, Any]]
    """For each run, its values by column."""

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.rows)

    def __getitem__(self, column: str) -> list[Any]:
        if column not in self.columns:
            near = suggestion(str(column), self.columns)
            raise NotFoundError(f"The table has no column {column!r}.{near}")
        return [row[column] for row in self.rows]

    def __repr__(self) -> str:
        tally = ", ".join(f"{count} {status}" for status, count in Counter(self["status"]).items())
        return f"{len(self)} runs: {tally}"

    def to_csv(self) -> str:
        """The table as the text of a CSV file."""
        text = io.StringIO()
        table = csv.writer(text, lineterminator="\n")
        table.writerow(map(_cell, self.columns))
        table.writerows([_cell(row[column]) for column in self.columns] for row in self.rows)
        return text.getvalue()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as `.csv` or `.parquet`."""
        write = writer_for(path)
        with replacing(path) as stream:
            write(self, stream)


def without_nan(value: float | None) -> float | None:
    return None if value is None or math.isnan(value) else value


def _cell(value: object) -> object:
    if isinstance(value, tuple):
        return json.dumps(value)
    return spreadsheet_text(value) if isinstance(value, str) else value


def writer_for(path: str | os.PathLike[str]) -> Callable[[Table, BinaryIO], object]:
    match Path(path).suffix.lower():
        case ".csv":
            return lambda table, stream: stream.write(table.to_csv().encode(errors="replace"))
        case ".parquet" if find_spec("pyarrow"):
            return _write_parquet
        case ".parquet":
            raise BackendUnavailableError('Parquet needs pyarrow: pip install "physplug[parquet]"')
    raise FileError(f"{os.fspath(path)}: a table's name must end in .csv or .parquet.")


def _write_parquet(table: Table, stream: BinaryIO) -> None:
    import pyarrow
    import pyarrow.parquet

    def column(values: list[Any]) -> Any:
        if all(value is None for value in values):
            return pyarrow.array(values, pyarrow.float64())
        try:
            return pyarrow.array(values)
        except (pyarrow.ArrowException, OverflowError):  # values of several types
            return pyarrow.array([None if value is None else str(value) for value in values])

    columns = {name: column(table[name]) for name in table.columns}
    pyarrow.parquet.write_table(pyarrow.table(columns), stream)
