"""The files that a map names, and the limits on what they add up to."""

import os
import posixpath
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from PIL import Image

from physplug.formats import text
from physplug.formats.access import Access, not_admitted, note_input
from physplug.formats.faults import Fault, Remarks
from physplug.formats.images import read_image
from physplug.formats.tiled.nodes import Node, root_of
from physplug.model.file_names import path_of
from physplug.model.limits import MAX_CELLS, MAX_COPIES


class Files:
    """All names count from the map's folder."""

    def __init__(self, file: Path, access: Access, remarks: Remarks) -> None:
        self.folder, self._access, self.remarks = str(file.absolute().parent), access, remarks
        self.image_size = cache(self._image_size)
        self._cells = self._copies = 0

    def admits(self, name: str) -> bool:
        return self._access.admits(path_of(name, self.folder))

    @contextmanager
    def opened(self, name: str, what: str) -> Iterator[Node]:
        """A fault in the block is said to be in this file."""
        if not self.admits(name):
            raise Fault(f"the {what} {not_admitted(name, self.folder)}")
        path = path_of(name, self.folder)
        note_input(path)
        try:
            if os.path.exists(path) and not os.path.isfile(path):
                raise Fault("this is not a file.")
            root = root_of(text.read_bytes(path))
            with root.reading():
                yield root
        except Fault as fault:
            raise Fault(f"in the {what} {name!r:.200}: {fault}") from None

    def _image_size(self, name: str) -> tuple[int, int]:
        """For the files that do not give it. Zeros if the image is not to be had."""
        if not (self.admits(name) and read_image(name, self.folder, most=0)):
            return 0, 0
        try:
            path = path_of(name, self.folder)
            with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
                return image.size
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            return 0, 0

    def count_cells(self, cells: int) -> None:
        self._cells += cells
        if self._cells > MAX_CELLS:
            raise Fault(f"the map's layers span more cells than the limit of {MAX_CELLS:,}.")

    def count_copies(self, copies: int) -> None:
        self._copies += copies
        if self._copies > MAX_COPIES:
            raise Fault(
                "tiles, templates and classes add more shapes, images and properties than the "
                f"limit of {MAX_COPIES:,}."
            )


def beside(holder: str, name: str) -> str:
    """The name that a file gives, as seen from the map. `holder` is empty for the map itself."""
    name = name.replace("\\", "/")
    if not name or path_of(name, None).anchor:
        return name
    return posixpath.normpath(posixpath.join(posixpath.dirname(holder), name))
