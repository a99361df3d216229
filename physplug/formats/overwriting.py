"""Whether a file is an earlier output of the kind that is about to replace it."""

import re
import zipfile
from pathlib import Path

from physplug.discovery.registry import plugin_formats
from physplug.formats.images import media_type
from physplug.formats.loading import format_of
from physplug.model.errors import FileError, file_error

_MARKUP = rb"(?:\xef\xbb\xbf)?\s*+(?:<\?.*?\?>\s*+|<!--.*?-->\s*+)*+"
_STARTS = {
    ".html": _MARKUP + rb"<(?:!doctype\s+)?html",
    ".svg": _MARKUP + rb"<(?:!doctype\s+)?svg",
    ".csv": rb"time,actor,x,y,",
    "sweep.csv": rb"run,backend,",
    "sweep.parquet": rb"PAR1",
}
_PICTURES = {"image/png": ".png", "image/gif": ".gif"}


def refuse_other_kind(path: Path, kind: str) -> None:
    """`kind` is the extension of a picture or a recording, or the name of a scene's format."""
    try:
        if not path.is_file() or not path.stat().st_size:
            return
        found = _kind_of(path)
    except OSError as error:
        raise file_error(path, error) from None
    # A format that is only written has no way to know its own files.
    unknowable = any(f.name == kind and not (f.read and f.recognizes) for f in plugin_formats())
    if found != kind and (found or not unknowable):
        raise FileError(
            f"{path}: the output would replace a file of another format. "
            "Choose another name, or give --force."
        )


def _kind_of(path: Path) -> str | None:
    with path.open("rb") as stream:
        start = stream.read(4096)
    for kind, sign in _STARTS.items():
        if re.match(sign, start, re.DOTALL | re.IGNORECASE):
            return kind
    if picture := media_type(start):
        return _PICTURES.get(picture, picture)
    try:
        with zipfile.ZipFile(path) as archive:
            return ".npz" if {"scene.npy", "times.npy"} <= set(archive.namelist()) else "zip"
    except zipfile.BadZipFile:
        return format_of(path)
