"""From a `Mesh` to its arrays. A file is read once, however many shapes and files there are."""

from __future__ import annotations

import stat
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np

from physplug.geometry.meshes import obj, stl
from physplug.geometry.polyhedra import Floats, Triangles, hull_of
from physplug.model.errors import BackendUnavailableError, FileError, InvalidValueError, file_error
from physplug.model.file_names import path_of
from physplug.model.geometry import Mesh
from physplug.model.limits import MAX_MESH_BYTES

_READERS = {".obj": obj.read, ".stl": stl.read}
_SPARE_TRIANGLES = 1_000_000


class _Cache:
    """Keeps all that is in use, and beyond that the latest, up to some 100 MB."""

    def __init__(self) -> None:
        self._in_use: WeakValueDictionary[Hashable, Triangles] = WeakValueDictionary()
        self._latest: OrderedDict[Triangles, int] = OrderedDict()
        self._weight = 0
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], Triangles]) -> Triangles:
        if (form := self._in_use.get(key)) is None:
            form = self._in_use[key] = make()
        with self._lock:
            # Even the smallest takes the room of a few dozen triangles.
            weight = len(form.triangles) + 30
            self._weight += weight - self._latest.pop(form, 0)
            self._latest[form] = weight
            while self._weight > _SPARE_TRIANGLES and len(self._latest) > 1:
                self._weight -= self._latest.popitem(last=False)[1]
        return form


_cache = _Cache()


def forms_of(mesh: Mesh, folder: str | None) -> tuple[Triangles, ...]:
    """A mesh's exact triangles, or the convex hulls that it asks for."""
    exact = _given(mesh) if mesh.file is None else triangles_in(path_of(mesh.file, folder))
    if mesh.scale != 1:
        exact = exact.scaled(mesh.scale)
    if mesh.convex is None:
        return (exact,)
    hulls: tuple[Triangles, ...] = exact.derived(
        mesh.convex, lambda: (hull_of(exact.vertices),) if mesh.convex == "hull" else _parts(exact)
    )
    return hulls


def triangles_in(path: Path) -> Triangles:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_MESH_BYTES:
            raise InvalidValueError(f"a mesh must be a file of at most {MAX_MESH_BYTES >> 20} MiB.")
        if (read := _READERS.get(path.suffix.lower())) is None:
            raise InvalidValueError("a mesh file must end in .obj or .stl.")
        key = path.resolve(), read, status.st_mtime_ns, status.st_size
        return _cache.get(key, lambda: _welded(read(path.read_bytes())))
    except OSError as error:
        raise file_error(path, error) from None
    except InvalidValueError as error:
        raise FileError(f"{path}: {error}") from None
    except ValueError:
        raise FileError(f"{str(path)!r} is not a file's name.") from None


def _given(mesh: Mesh) -> Triangles:
    def make() -> Triangles:
        try:
            return _welded(np.array(mesh.vertices, np.float64)[np.array(mesh.triangles)])
        except InvalidValueError as error:
            raise InvalidValueError(f"Mesh: {error}") from None

    return _cache.get((mesh.vertices, mesh.triangles), make)


def _parts(exact: Triangles) -> tuple[Triangles, ...]:
    try:
        import vhacdx
    except ImportError:
        raise BackendUnavailableError(
            'Splitting a mesh into convex parts needs vhacdx: pip install "physplug[parts]"'
        ) from None
    if np.linalg.matrix_rank(exact.vertices - exact.vertices[0]) < 3:
        raise InvalidValueError("A flat mesh has no convex parts.")
    faces = np.column_stack((np.full(len(exact.triangles), 3), exact.triangles)).astype(np.uint32)
    parts = vhacdx.compute_vhacd(
        exact.vertices, faces.ravel(), maxConvexHulls=16, resolution=100_000, asyncACD=False
    )
    return tuple(hull_of(np.asarray(vertices, np.float64)) for vertices, _ in parts)


def _welded(corners: Floats) -> Triangles:
    """Equal vertices become one, so that an engine can tell which triangles are neighbours."""
    if not (np.abs(corners) < 1e18).all():
        raise InvalidValueError("a vertex is not finite.")
    sides = corners[:, 1:] - corners[:, :1]
    areas = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1)
    corners = corners[areas > 1e-12 * (sides**2).sum(axis=(1, 2))]
    if not len(corners):
        raise InvalidValueError("it has no triangle with any area.")
    vertices, indices = np.unique(corners.reshape(-1, 3) + 0.0, axis=0, return_inverse=True)
    return Triangles(vertices, indices.reshape(-1, 3).astype(np.int32))
