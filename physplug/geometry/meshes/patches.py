"""What a mesh file holds beyond its triangles."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from physplug.geometry.polyhedra import Floats
from physplug.model.limits import MAX_MESH_BYTES


class Patch(NamedTuple):
    """Triangles of one colour."""

    corners: Floats
    color: Sequence[float] | None = None
    """Red, green and blue from 0 to 1, if the file gives them."""


def companion(mesh: Path, name: str) -> bytes | None:
    """A file that a mesh names. Only the mesh was admitted, so this must lie in its folder."""
    folder = mesh.resolve().parent
    name = name.replace("\\", "/")
    if name.startswith("/") or "\0" in name:
        return None
    path = (folder / name).resolve()
    if path.is_relative_to(folder) and path.is_file() and path.stat().st_size <= MAX_MESH_BYTES:
        return path.read_bytes()
    return None
