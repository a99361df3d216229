"""Convex hulls and triangle meshes as arrays. One object serves all the shapes that use it."""

from __future__ import annotations

import io
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physplug.model.errors import (
    BackendUnavailableError,
    FileError,
    InvalidValueError,
    file_error,
    warn,
)
from physplug.model.geometry import Mesh

Floats = NDArray[np.float64]

# With no more vertices than this, a hull has fewer than the 255 faces that PhysX takes.
MAX_HULL_VERTICES = 128
_LARGEST_FILE = 2**29


@dataclass(frozen=True, eq=False)
class Triangles:
    """Compared and hashed by identity, so that a driver can keep one copy of each."""

    vertices: Floats
    triangles: NDArray[np.int32]
    """Counter-clockwise from outside. None has zero area."""
    _scaled: dict[float, Any] = field(default_factory=dict, repr=False, kw_only=True)

    @cached_property
    def corners(self) -> Floats:
        return self.vertices[self.triangles]

    def scaled(self, factor: float) -> Any:
        if factor not in self._scaled:
            self._scaled[factor] = self._with_vertices(self.vertices * factor)
        return self._scaled[factor]

    def _with_vertices(self, vertices: Floats) -> Triangles:
        return Triangles(vertices, self.triangles)


@dataclass(frozen=True, eq=False)
class Polyhedron(Triangles):
    """A convex hull."""

    faces: tuple[tuple[int, ...], ...]
    """Each a convex loop, counter-clockwise from outside. No two lie in one plane."""
    normals: Floats
    """Outward, for each face."""

    @cached_property
    def offsets(self) -> Floats:
        """For each face, `normal · point` of its plane."""
        points = self.vertices[[face[0] for face in self.faces]]
        offsets: Floats = np.einsum("ij,ij->i", self.normals, points)
        return offsets

    def _with_vertices(self, vertices: Floats) -> Polyhedron:
        return Polyhedron(vertices, self.triangles, self.faces, self.normals)


def hull_of(points: Floats) -> Polyhedron:
    from scipy.spatial import ConvexHull, QhullError

    size = float(np.ptp(points, axis=0).max()) or 1.0
    middle = points.mean(axis=0)

    def hull(some: Floats) -> Any:
        # Faces within float32 rounding of one plane are merged, as a mesh file's flat sides are.
        return ConvexHull((some - middle) / size, qhull_options="Qt C-2e-7")

    try:
        found = hull(points)
        if len(found.vertices) > MAX_HULL_VERTICES:
            points = _fewer(points[found.vertices], middle, size, hull)
            found = hull(points)
    except QhullError:
        raise InvalidValueError("A hull's vertices lie in one plane, or too nearly so.") from None
    normals, which = np.unique(found.equations, axis=0, return_inverse=True)
    loops = [
        _loop(points, np.unique(found.simplices[which.ravel() == k]), normal[:3])
        for k, normal in enumerate(normals)
    ]
    used = sorted({i for loop in loops for i in loop})
    index = {old: new for new, old in enumerate(used)}
    faces = tuple(tuple(index[i] for i in loop) for loop in loops)
    fans = [(face[0], face[k - 1], face[k]) for face in faces for k in range(2, len(face))]
    return Polyhedron(points[used], np.array(fans, np.int32), faces, normals[:, :3].copy())


def _fewer(points: Floats, middle: Floats, size: float, hull: Any) -> Floats:
    """Grow a hull by the point farthest outside it, up to the limit."""
    unit = (points - middle) / size
    _, _, axes = np.linalg.svd(unit, full_matrices=False)
    directions = np.vstack((axes, np.array([[1, 1, 1], [1, -1, 1], [1, 1, -1], [-1, 1, 1]]) @ axes))
    heights = unit @ directions.T
    chosen = sorted({*heights.argmin(axis=0).tolist(), *heights.argmax(axis=0).tolist()})
    while True:
        planes = hull(points[chosen]).equations
        outside = (unit @ planes[:, :3].T + planes[:, 3]).max(axis=1)
        if len(chosen) >= MAX_HULL_VERTICES:
            break
        chosen.append(int(outside.argmax()))
    if outside.max() > 0.005:
        warn(
            f"A hull of {len(points)} vertices keeps {MAX_HULL_VERTICES}, "
            f"which moves its surface in by up to {outside.max() * size:.3g}."
        )
    return points[chosen]


def _loop(points: Floats, members: Any, normal: Floats) -> list[int]:
    arms = points[members] - points[members].mean(axis=0)
    angles = np.arctan2(arms @ np.cross(normal, arms[0]), arms @ arms[0])
    return list(members[np.argsort(angles)].tolist())


def forms_of(mesh: Mesh, folder: str | None) -> tuple[Triangles, ...]:
    """A mesh's exact triangles, or the convex hulls that it asks for."""
    if mesh.file is None:
        exact = _given(tuple(mesh.vertices), tuple(mesh.triangles))
    else:
        path = Path(folder or "", mesh.file.replace("\\", "/"))
        try:
            status = path.stat()
        except OSError as error:
            raise file_error(path, error) from None
        except ValueError:
            raise FileError(f"{mesh.file!r} is not a file's name.") from None
        if not path.is_file() or status.st_size > _LARGEST_FILE:
            raise FileError(f"{path}: a mesh must be a file of at most {_LARGEST_FILE >> 20} MB.")
        exact = _read(path.resolve(), status.st_mtime_ns, status.st_size)
    return _forms(exact if mesh.scale == 1 else exact.scaled(mesh.scale), mesh.convex)


@lru_cache(maxsize=64)
def _forms(exact: Triangles, convex: str | None) -> tuple[Triangles, ...]:
    if convex is None:
        return (exact,)
    if convex == "hull":
        return (hull_of(exact.vertices),)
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


@lru_cache(maxsize=64)
def _given(vertices: Any, triangles: Any) -> Triangles:
    return _welded(np.array(vertices, np.float64)[np.array(triangles)], "Mesh")


@lru_cache(maxsize=64)
def _read(path: Path, modified: int, size: int) -> Triangles:
    import trimesh

    kind = path.suffix.lower().lstrip(".")
    if kind not in ("obj", "stl"):
        raise FileError(f"{path}: a mesh file must end in .obj or .stl.")
    try:
        content = path.read_bytes()
    except OSError as error:
        raise file_error(path, error) from None
    if kind == "obj":
        wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        content = content.decode("utf-16" if wide else "utf-8-sig", "replace").encode()
    try:
        # From memory, so that the file cannot make trimesh open others.
        loaded = trimesh.load(
            io.BytesIO(content), kind, force="mesh", process=False, skip_materials=True
        )
        corners = np.array(loaded.triangles, np.float64).reshape(-1, 3, 3)
    except Exception as error:
        raise FileError(f"{path}: it is not a readable {kind.upper()} file ({error}).") from None
    try:
        return _welded(corners, str(path))
    except InvalidValueError as error:
        raise FileError(str(error)) from None


def _welded(corners: Floats, what: str) -> Triangles:
    """Equal vertices become one, so that an engine can tell which triangles are neighbours."""
    if not (np.abs(corners) < 1e18).all():
        raise InvalidValueError(f"{what}: a vertex is not finite.")
    sides = corners[:, 1:] - corners[:, :1]
    areas = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1)
    corners = corners[areas > 1e-12 * (sides**2).sum(axis=(1, 2))]
    if not len(corners):
        raise InvalidValueError(f"{what}: it has no triangle with any area.")
    vertices, indices = np.unique(corners.reshape(-1, 3) + 0.0, axis=0, return_inverse=True)
    return Triangles(vertices, indices.reshape(-1, 3).astype(np.int32))
