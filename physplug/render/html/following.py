"""Following a vehicle that would be a speck in a view of its whole track."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from physplug.compare.judging.noise import components
from physplug.model.joints import Gear, Revolute, Wheel
from physplug.model.scene import Scene
from physplug.render.film import Film, Shot
from physplug.render.sketch.parts import Array, place

_SPECK = 12.0
"""A view this many times as wide as a thing makes a speck of it."""
_ROOM = 2.0
"""From the middle of the view to its side, in the vehicle's lengths."""


def followed(films: Sequence[Film], shot: Shot) -> Shot:
    """The shot itself, unless it is left to us and shows the vehicle too small."""
    film = films[0]
    scene, dimensions = film.scene, film.sketch.dimensions
    if shot.follow is not None or scene.window is not None:
        return shot
    paths = film.poses[:, : len(scene.actors), :dimensions]
    travel = np.nan_to_num(np.linalg.norm(paths - paths[0], axis=2)).max(axis=0, initial=0.0)
    moving = np.flatnonzero(~film.sketch.fixed[: len(scene.actors)])
    # With no vehicle, all that moves may still keep together, as a sledge and its load do.
    groups = _vehicles(scene) or [moving.tolist()] * bool(len(moving))
    if not groups:
        return shot
    group = max(groups, key=lambda rows: travel[rows].min())
    start, end = (_corners(film, frame, group) for frame in (0, -1))
    if start is None:
        return shot
    size = max(float(np.ptp(box, axis=0).max()) for box in (start, start if end is None else end))
    if not size or np.ptp(shot.box, axis=0).max() < _SPECK * size:
        return shot
    middle = start.mean(axis=0)
    row = group[
        int(np.nan_to_num(np.linalg.norm(paths[0, group] - middle, axis=1), nan=np.inf).argmin())
    ]
    reach = _ROOM * size * np.array([1.0, 0.5] if dimensions == 2 else [0.6] * 3)
    box = np.array([middle - reach, middle + reach])
    return replace(shot, box=box, follow=row, start=paths[0, row])


def _corners(film: Film, frame: int, group: Sequence[int]) -> Array | None:
    rows, points = film.sketch.extents
    own = np.isin(rows, group)
    placed = place(film.poses[frame], rows[own], points[own])
    placed = placed[np.isfinite(placed).all(axis=1)]
    return np.array([placed.min(axis=0), placed.max(axis=0)]) if len(placed) else None


def _vehicles(scene: Scene[Any]) -> list[list[int]]:
    """The jointed groups that have a wheel or a motor, and are not tied to the ground."""
    ground = len(scene.actors)
    joints = [entry for entry in scene.joints if not isinstance(entry.joint, Gear)]

    def node(end: int | None) -> int:
        return ground if end is None or scene.actors[end].kind != "dynamic" else end

    edges = np.array([(node(e.first), node(e.second)) for e in joints], np.intp).reshape(-1, 2)
    labels = components(edges, ground + 1)
    driven = {
        labels[first]
        for (first, _), entry in zip(edges, joints, strict=True)
        if isinstance(entry.joint, Wheel)
        or (isinstance(entry.joint, Revolute) and entry.joint.motor is not None)
    }
    return [np.flatnonzero(labels == label).tolist() for label in sorted(driven - {labels[ground]})]
