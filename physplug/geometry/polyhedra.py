"""Convex hulls and triangle meshes as arrays. One object serves all the shapes that use it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physplug.model.errors import (
    InvalidValueError,
    warn,
)

Floats = NDArray[np.float64]

# With no more vertices than this, a hull has fewer than the 255 faces that PhysX takes.
MAX_HULL_VERTICES = 128


@dataclass(frozen=True, eq=False)
class Triangles:
    """Compared and hashed by identity, so that a driver can keep one copy of each."""

    vertices: Floats
    triangles: NDArray[np.int32]
    """Counter-clockwise from outside. None has zero area."""
    _derived: dict[object, Any] = field(default_factory=dict, repr=False, kw_only=True)

    @cached_property
    def corners(self) -> Floats:
        return self.vertices[self.triangles]

    def scaled(self, factor: float) -> Any:
        return self.derived(factor, lambda: self._with_vertices(self.vertices * factor))

    def derived(self, key: object, make: Callable[[], Any]) -> Any:
        """A form, or a tuple of them, that is made once and keeps this one alive."""
        if key not in self._derived:
            made = make()
            for form in made if isinstance(made, tuple) else (made,):
                form._derived["source"] = self
            self._derived[key] = made
        return self._derived[key]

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
    members: list[set[int]] = [set() for _ in normals]
    for face, corners in zip(which.ravel().tolist(), found.simplices.tolist(), strict=True):
        members[face].update(corners)
    loops = [_loop(points, sorted(members[k]), normal[:3]) for k, normal in enumerate(normals)]
    used = sorted({i for loop in loops for i in loop})
    index = {old: new for new, old in enumerate(used)}
    faces = tuple(tuple(index[i] for i in loop) for loop in loops)
    fans = [(face[0], face[k - 1], face[k]) for face in faces for k in range(2, len(face))]
    return Polyhedron(points[used], np.array(fans, np.int32), faces, normals[:, :3].copy())


def _fewer(points: Floats, middle: Floats, size: float, hull: Any) -> Floats:
    """Grow a hull by the points farthest outside it, up to the limit."""
    unit = (points - middle) / size
    _, _, axes = np.linalg.svd(unit, full_matrices=False)
    directions = np.vstack((axes, np.array([[1, 1, 1], [1, -1, 1], [1, 1, -1], [-1, 1, 1]]) @ axes))
    heights = unit @ directions.T
    chosen = sorted({*heights.argmin(axis=0).tolist(), *heights.argmax(axis=0).tolist()})
    while True:
        planes = hull(points[chosen]).equations
        heights = planes[:, :3] @ unit.T + planes[:, 3:]
        outside, farthest = heights.max(axis=1), heights.argmax(axis=1)
        if len(chosen) >= MAX_HULL_VERTICES or outside.max() < 1e-9:
            break
        # Several a round, if they are nearly as far out and replace different faces.
        waiting = outside > 0.7 * outside.max()
        while waiting.any() and len(chosen) < MAX_HULL_VERTICES:
            chosen.append(int(farthest[(outside * waiting).argmax()]))
            waiting &= heights[:, chosen[-1]] <= 0
    if outside.max() > 0.005:
        # In whole percents, so that a robot's many hulls give one warning or two.
        warn(
            f"A hull keeps {MAX_HULL_VERTICES} of its vertices, which moves its surface in by up "
            f"to {np.ceil(100 * outside.max()):.0f}% of its size."
        )
    return points[chosen]


def _loop(points: Floats, members: list[int], normal: Floats) -> list[int]:
    arms = (corners := points[members]) - corners.sum(axis=0) / len(members)
    (a, b, c), (x, y, z) = normal.tolist(), arms[0].tolist()
    across = b * z - c * y, c * x - a * z, a * y - b * x  # `np.cross` is slow on one pair
    return [members[i] for i in np.arctan2(arms @ across, arms @ arms[0]).argsort().tolist()]
