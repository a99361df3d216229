"""How deep shapes of any kind are in each other."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from physplug.bench.quality import Floats, Poses, pairs_within
from physplug.geometry.pieces import pieces_of
from physplug.model.scene import Scene


class _Pieces(NamedTuple):
    actors: NDArray[np.intp]
    vertices: NDArray[np.complex128]
    """A row for each piece, which a repeat of its last vertex fills up."""
    radii: Floats


def _dynamic_pieces(scene: Scene) -> _Pieces:
    geometries = {id(s.geometry): s.geometry for actor in scene.actors for s in actor.shapes}
    cut = {key: pieces_of(geometry) for key, geometry in geometries.items()}
    found = [
        (row, piece)
        for row, actor in enumerate(scene.actors)
        if actor.kind == "dynamic"
        for shape in actor.shapes
        for piece in cut[id(shape.geometry)]
    ]
    most = max(len(piece.vertices) for _, piece in found)
    corners = [[*p.vertices, *[p.vertices[-1]] * (most - len(p.vertices))] for _, p in found]
    rows, radii = [row for row, _ in found], [piece.radius for _, piece in found]
    return _Pieces(np.array(rows), np.array(corners) @ np.array([1, 1j]), np.array(radii))


def depth(scene: Scene, poses: Poses) -> float:
    """The depth that one in a hundred of the corners and round ends inside another shape exceed.

    It is in metres, and leaves out what is not dynamic or is several times the usual size.
    """
    actors, vertices, radii = _dynamic_pieces(scene)
    places, turns = poses.as_complex()
    vertices = places[actors, None] + turns[actors, None] * vertices
    middles = vertices.mean(axis=1)
    reaches = np.abs(vertices - middles[:, None]).max(axis=1) + radii
    usual = np.flatnonzero(reaches < 3 * np.median(reaches))
    a, b = (usual[rows] for rows in pairs_within(middles[usual], 2 * reaches[usual].max()))
    near = (actors[a] != actors[b]) & (np.abs(middles[a] - middles[b]) < reaches[a] + reaches[b])
    a, b = np.concatenate((a[near], b[near])), np.concatenate((b[near], a[near]))
    depths = radii[a] + radii[b] - _signed_distances(vertices[a], vertices[b]).min(axis=1)
    return float(np.quantile(depths[depths > 0], 0.99)) if (depths > 0).any() else 0.0


def _signed_distances(points: NDArray[np.complex128], polygons: NDArray[np.complex128]) -> Floats:
    """From each row's points to that row's polygon, which may be a segment or a point."""
    distances, inside = np.full(points.shape, np.inf), np.ones(points.shape, np.bool_)
    edges = np.roll(polygons, -1, axis=1) - polygons
    for start, edge in zip(polygons.T[..., None], edges.T[..., None], strict=True):
        along = (points - start) * edge.conj() / np.maximum(np.abs(edge) ** 2, 1e-30)
        nearest = start + along.real.clip(0, 1) * edge
        distances = np.minimum(distances, np.abs(points - nearest))
        inside &= (along.imag > 0) | (edge == 0)
    return np.where(inside & edges.any(axis=1, keepdims=True), -distances, distances)
