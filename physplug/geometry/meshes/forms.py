"""From a `Mesh` to its arrays. A file is read once, however many shapes and files there are."""

from __future__ import annotations

import stat
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np

from physplug.geometry.meshes import collada, gltf, obj, stl
from physplug.geometry.meshes.patches import Patch
from physplug.geometry.polyhedra import Floats, Triangles, hull_of
from physplug.model.errors import BackendUnavailableError, FileError, InvalidValueError, file_error
from physplug.model.file_names import path_of
from physplug.model.geometry import Mesh
from physplug.model.limits import MAX_MESH_BYTES

_READERS = {".obj": obj.read, ".stl": stl.read}
_PATCH_READERS: dict[str, Callable[[bytes, Path], list[Patch]]] = {
    ".obj": obj.patches,
    ".stl": lambda content, _: [Patch(stl.read(content))],
    ".dae": collada.patches,
    ".gltf": gltf.patches,
    ".glb": gltf.patches,
}
MESH_SUFFIXES = frozenset(_PATCH_READERS)
# A file with more is a drawing's pieces, not a set of convex parts.
_MOST_OBJECTS = 256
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
    path = None if mesh.file is None else path_of(mesh.file, folder)
    exact = _given(mesh) if path is None else triangles_in(path)
    if mesh.stretch is not None:
        exact = _stretched(exact, mesh.stretch)
    if mesh.scale != 1:
        exact = exact.scaled(mesh.scale)
    if mesh.convex is None:
        return (exact,)

    def make() -> tuple[Triangles, ...]:
        if mesh.convex == "parts":
            return _parts(exact)
        if mesh.convex == "objects" and path is not None and (apart := objects_in(path)):
            factors = np.multiply(mesh.stretch or 1.0, mesh.scale)
            return tuple(hull_of(part.vertices * factors) for part in apart)
        return (hull_of(exact.vertices),)

    hulls: tuple[Triangles, ...] = exact.derived(mesh.convex, make)
    return hulls


def triangles_in(path: Path) -> Triangles:
    def read() -> Floats:
        if plain := _READERS.get(path.suffix.lower()):
            return plain(path.read_bytes())
        return np.concatenate([patch.corners for patch in patches_in(path)])

    with _reading(path) as key:
        return _cache.get(key, lambda: _welded(read()))


def patches_in(path: Path) -> list[Patch]:
    """A file's triangles as it has them, by colour."""
    with _reading(path):
        return _PATCH_READERS[path.suffix.lower()](path.read_bytes(), path)


def objects_in(path: Path) -> tuple[Triangles, ...]:
    """The objects of an OBJ file, if it has several and each encloses some space."""

    def read() -> tuple[Triangles, ...]:
        found = obj.objects(path.read_bytes())
        if not 1 < len(found) <= _MOST_OBJECTS or any(map(is_flat, found)):
            return ()
        return tuple(map(_welded, found))

    if path.suffix.lower() != ".obj":
        return ()
    whole = triangles_in(path)
    with _reading(path):
        apart: tuple[Triangles, ...] = whole.derived("each object", read)
        return apart


def is_flat(points: Floats) -> bool:
    points = points.reshape(-1, 3)
    extents = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    return bool(extents[-1] <= 1e-5 * extents[0])


@contextmanager
def _reading(path: Path) -> Iterator[Hashable]:
    """Gives what tells this version of the file from others, and names the file in any error."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_MESH_BYTES:
            raise InvalidValueError(f"a mesh must be a file of at most {MAX_MESH_BYTES >> 20} MiB.")
        if path.suffix.lower() not in MESH_SUFFIXES:
            raise InvalidValueError("a mesh file must end in .obj, .stl, .dae, .gltf or .glb.")
        yield path.resolve(), path.suffix.lower(), status.st_mtime_ns, status.st_size
    except OSError as error:
        raise file_error(path, error) from None
    except InvalidValueError as error:
        raise FileError(f"{path}: {error}") from None
    except ValueError:
        raise FileError(f"{str(path)!r} is not a file's name.") from None


def _stretched(exact: Triangles, factors: Sequence[float]) -> Triangles:
    # A mirror turns the faces inside out.
    triangles = exact.triangles[:, ::-1].copy() if np.prod(factors) < 0 else exact.triangles
    made: Triangles = exact.derived(factors, lambda: Triangles(exact.vertices * factors, triangles))
    return made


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
