"""Fewer triangles, by clustering vertices (Lindstrom, "Out-of-core simplification", 2000).

All the vertices in a cell of a grid become one, at the point nearest to the planes of their
triangles. That keeps edges and corners sharp.
"""

import numpy as np

from physplug.render.sketch.parts import Array, Indices

_TRIES = 5


def simplified(corners: Array, most: int) -> tuple[Array, Indices, Indices]:
    """Vertices, at most `most` triangles, and for each the one given that it stands for."""
    points = corners.reshape(-1, 3)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    area = float(np.linalg.norm(normals, axis=1).sum()) / 2
    size = float(np.ptp(points, axis=0).max()) or 1.0
    # A cell holds about two triangles of a finely divided surface.
    cell = size * 1e-6 if len(corners) <= most else max((2 * area / most) ** 0.5, size * 1e-6)
    cells, kept = _clustered(points, cell)
    for _ in range(_TRIES if len(corners) > most else 0):
        if 0.8 * most <= len(kept) <= most:
            break
        cell = max(cell * np.clip((len(kept) / (0.9 * most)) ** 0.6, 0.4, 2.5), size * 1e-6)
        cells, kept = _clustered(points, cell)
    while len(kept) > most:
        cells, kept = _clustered(points, cell := 1.3 * cell)
    return _nearest_to_planes(points, normals, cells, cell), cells.reshape(-1, 3)[kept], kept


def _clustered(points: Array, cell: float) -> tuple[Indices, Indices]:
    """Each point's cluster, and the triangles that still have three corners, once each."""
    places = ((points - points.min(axis=0)) / cell).astype(np.int64)
    cells = np.unique(places @ (1, 1 << 21, 1 << 42), return_inverse=True)[1]
    a, b, c = np.sort(cells.reshape(-1, 3), axis=1).T
    whole = np.flatnonzero((a < b) & (b < c))
    order = whole[np.lexsort((a[whole], b[whole], c[whole]))]
    repeated = (np.diff(np.column_stack([a, b, c])[order], axis=0, prepend=-1) == 0).all(axis=1)
    return cells, np.sort(order[~repeated])


def _nearest_to_planes(points: Array, normals: Array, cells: Indices, cell: float) -> Array:
    def summed(values: Array) -> Array:
        return np.column_stack([np.bincount(cells, column) for column in values.T])

    means: Array = summed(points) / np.bincount(cells)[:, None]
    # Each plane counts by its triangle's area.
    lengths = np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
    planes = np.repeat(normals / lengths**0.5, 3, axis=0)
    quadrics = summed(np.einsum("ni,nj->nij", planes, planes).reshape(-1, 9)).reshape(-1, 3, 3)
    pulls = summed(planes * np.einsum("ni,ni->n", planes, points - means[cells])[:, None])
    # Where the planes leave it free, as along a flat side, it stays at the mean.
    holding = 1e-3 * np.trace(quadrics, axis1=1, axis2=2) + 1e-300
    moves = np.linalg.solve(quadrics + holding[:, None, None] * np.eye(3), pulls[..., None])[..., 0]
    nearest: Array = means + np.clip(moves, -cell, cell)
    return nearest
