"""Vectors and quaternions along the last axis of arrays. A 2D world is seen as the plane z = 0."""

from typing import Any

import numpy as np

from physplug.driver.specs import BodyStates, Floats

_NEXT, _LAST = [1, 2, 0], [2, 0, 1]
# a * b = a @ (b[_PARTS] * _SIGNS)
_PARTS = np.array([[3, 2, 1, 0], [2, 3, 0, 1], [1, 0, 3, 2], [0, 1, 2, 3]])
_SIGNS = np.array([[1, -1, 1, -1], [1, 1, -1, -1], [-1, 1, 1, -1], [1, 1, 1, 1]])


def cross(a: Floats, b: Floats) -> Floats:
    """Several times as fast as numpy's, on arrays as small as a robot's."""
    return a[..., _NEXT] * b[..., _LAST] - a[..., _LAST] * b[..., _NEXT]


def rotated(rotations: Floats, vectors: Floats) -> Floats:
    twice = 2 * cross(rotations[..., :3], vectors)
    return vectors + rotations[..., 3:] * twice + cross(rotations[..., :3], twice)


def inverse(rotations: Floats) -> Floats:
    return rotations * (-1, -1, -1, 1)


def right_factor(rotations: Floats) -> Floats:
    """The matrices that multiply a row of quaternion parts by these, from the right."""
    factor: Floats = rotations[..., _PARTS] * _SIGNS
    return factor


def product(a: Floats, b: Floats) -> Floats:
    return (a[..., None, :] @ right_factor(b))[..., 0, :]


def widened(vector: Any) -> tuple[float, ...]:
    return (*vector, 0.0)[:3]


def in_space(states: BodyStates) -> BodyStates:
    p, r, v, w, sleeping = states
    if p.shape[-1] == 3:
        return states
    none = np.zeros_like(r)
    p, v = (np.concatenate((part, none[..., None]), -1) for part in (p, v))
    turns = np.stack((none, none, np.sin(r / 2), np.cos(r / 2)), -1)
    return BodyStates(p, turns, v, np.stack((none, none, w), -1), sleeping)


def in_plane(states: BodyStates) -> BodyStates:
    p, r, v, w, sleeping = states
    return BodyStates(
        p[..., :2], 2 * np.arctan2(r[..., 2], r[..., 3]), v[..., :2], w[..., 2], sleeping
    )
