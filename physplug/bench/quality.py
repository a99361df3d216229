"""How far a state is from what rigid bodies would do. Each measure is 0 at best."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from physplug.bench.scenes import TUMBLER_SIZE
from physplug.model.geometry import Box
from physplug.model.joints import Revolute
from physplug.model.scene import Scene

Floats = NDArray[np.float64]


class Poses(NamedTuple):
    """A row for each of a scene's actors."""

    positions: Floats
    rotations: Floats

    def as_complex(self) -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
        """The positions, and the rotations as factors."""
        # A matrix product would leave BLAS's threads spinning while the next engine is timed.
        return self.positions[:, 0] + 1j * self.positions[:, 1], np.exp(1j * self.rotations)


def sag(scene: Scene, poses: Poses) -> float:
    """The farthest that an actor has sunk, in metres."""
    return float(np.max([actor.position[1] for actor in scene.actors] - poses.positions[:, 1]))


def joint_gap(scene: Scene, poses: Poses) -> float:
    """The widest gap between a hinge's two anchors, in metres."""
    ends, anchors = [], []
    for entry in scene.joints:
        if isinstance(entry.joint, Revolute) and entry.joint.local_anchors:
            ends.append((entry.first, entry.second))
            anchors.append([complex(*anchor) for anchor in entry.joint.local_anchors])
    places, turns = poses.as_complex()
    rows = np.array(ends)
    points = places[rows] + turns[rows] * anchors
    return float(np.abs(points[:, 0] - points[:, 1]).max())


def overlap(scene: Scene, poses: Poses) -> float:
    """The deepest overlap, in metres, among the like squares that follow the first actor."""
    square = scene.actors[-1].shapes[0].geometry
    assert isinstance(square, Box)
    half = square.size[0] / 2
    places, turns = (column[1:] for column in poses.as_complex())
    a, b = pairs_within(places, 2 * half * 2**0.5)
    turn = turns[b] / turns[a]
    reach = half * (1 + np.abs(turn.real) + np.abs(turn.imag))
    # The least of the overlaps along each square's two axes.
    offsets = [(places[b] - places[a]) / turns[frame] for frame in (a, b)]
    apart = np.max([np.abs(part) for offset in offsets for part in (offset.real, offset.imag)], 0)
    return float(np.max(reach - apart, initial=0))


def escaped(scene: Scene, poses: Poses) -> float:
    """How many boxes are outside the tumbler."""
    places, turns = poses.as_complex()
    inside = (places[1:] - places[0]) / turns[0]
    return float(np.sum(np.maximum(np.abs(inside.real), np.abs(inside.imag)) > TUMBLER_SIZE / 2))


def pairs_within(
    places: NDArray[np.complex128], distance: float
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    order = np.argsort(places.real)
    ranked = places[order]
    firsts, seconds = [np.empty(0, np.intp)], [np.empty(0, np.intp)]
    for ahead in range(1, len(places)):
        offsets = ranked[ahead:] - ranked[:-ahead]
        if not np.any(offsets.real < distance):
            break
        near = np.flatnonzero(np.abs(offsets) < distance)
        firsts.append(order[near])
        seconds.append(order[near + ahead])
    return np.concatenate(firsts), np.concatenate(seconds)
