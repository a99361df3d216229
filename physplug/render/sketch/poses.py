"""Pose arrays, with the rows that a sketch expects."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from physplug.model.affectors import ZoneDef
from physplug.model.scene import Scene
from physplug.render.sketch.parts import Array


def padded(vector: Sequence[float], dimensions: int) -> Array:
    """A description's default of zero has two parts in either dimension."""
    return np.array([*vector, 0.0][:dimensions], dtype=float)


def pose(position: Sequence[float], rotation: Any, dimensions: int) -> Array:
    if dimensions == 2:
        return np.array([*position, rotation], dtype=float)
    if np.ndim(rotation) == 0:
        rotation = (0.0, 0.0, np.sin(rotation / 2), np.cos(rotation / 2))
    return np.concatenate([padded(position, 3), rotation])


def poses_of(positions: Array, rotations: Array, zones: Sequence[ZoneDef], times: Array) -> Array:
    """By time and row, from the actors' positions and rotations by time and actor."""
    frames, actors, dimensions = positions.shape
    at_rest = pose((0.0, 0.0), 0.0, dimensions)
    poses = np.tile(at_rest, (frames, actors + len(zones) + 1, 1))
    poses[:, :actors, :dimensions] = positions
    poses[:, :actors, dimensions:] = rotations.reshape(frames, actors, len(at_rest) - dimensions)
    for row, zone in enumerate(zones, actors):
        drift = np.outer(times, padded(zone.velocity, dimensions))
        followed = 0.0 if zone.follow is None else positions[:, zone.follow]
        poses[:, row, :dimensions] = padded(zone.position, dimensions) + drift + followed
    return poses


def starting_poses(scene: Scene[Any]) -> Array:
    """A single frame: the scene as it stands."""
    dimensions = scene.dimensions
    actors = np.array([pose(a.position, a.rotation, dimensions) for a in scene.actors])
    actors = actors.reshape(1, len(scene.actors), 3 if dimensions == 2 else 7)
    return poses_of(actors[..., :dimensions], actors[..., dimensions:], scene.zones, np.zeros(1))
