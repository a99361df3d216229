"""How far apart two runs have an actor: the root mean square over its matter.

    distance² = |Δ centre|² + (gyration radius × 2 sin(Δ angle / 2))² + (Δ lifetime × 1 m/s)²

The last term tells an actor that one run destroyed from one that merely lies still.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from physplug.api.actor import DynamicActor
from physplug.api.types import Flags, Floats
from physplug.recording.frames import Indices
from physplug.recording.recording import Recording

_GYRATION_WITHOUT_MASS = 0.5


class Body(NamedTuple):
    """What is needed of an actor to measure with it."""

    mass: float
    center: Sequence[float]
    inertia: Any
    gravity_scale: float

    @staticmethod
    def of(actor: Any) -> Body:
        if not isinstance(actor, DynamicActor):
            return Body.without_mass(actor.world.dimensions)
        return Body(actor.mass, actor.center_of_mass, actor.inertia, actor.gravity_scale)

    @staticmethod
    def without_mass(dimensions: int) -> Body:
        return Body(0.0, (0.0,) * dimensions, 0.0 if dimensions == 2 else np.zeros((3, 3)), 0.0)

    def gyration(self, units_per_meter: float) -> float:
        if not self.mass:
            return _GYRATION_WITHOUT_MASS * units_per_meter
        return float(np.sqrt(np.atleast_2d(self.inertia).diagonal().mean() / self.mass))


def orientations(rotations: Floats) -> Floats:
    """A recording's rotations as unit quaternions, of which 2D needs only z and w."""
    if rotations.ndim == 3:
        return rotations
    return np.stack([np.sin(rotations / 2), np.cos(rotations / 2)], axis=-1)


def _squared(vectors: Floats) -> Floats:
    return np.asarray(np.einsum("...i,...i", vectors, vectors))


def chord(first: Floats, second: Floats) -> Floats:
    """2 sin(angle / 2) between orientations, in a form that keeps its digits near 0."""
    return np.sqrt(_squared(first - second) * _squared(first + second))


def rotated(vectors: Floats, orientation: Floats) -> Floats:
    w = orientation[..., -1:]
    if orientation.shape[-1] == 2:
        z = orientation[..., :1]
        turned: Floats = (w * w - z * z) * vectors + 2 * w * z * vectors[..., ::-1] * (-1, 1)
        return turned
    twice = 2 * np.cross(orientation[..., :3], vectors)
    return np.asarray(vectors + w * twice + np.cross(orientation[..., :3], twice))


class Track(NamedTuple):
    """One run, with a row for each shared frame and a column for each actor of any run."""

    points: Floats
    """The centre of mass, then the lifetime as a length."""
    orientations: Floats
    speeds: Floats
    gyration: Floats

    def distance(self, other: Track) -> Floats:
        turn = self.gyration * chord(self.orientations, other.orientations)
        return np.asarray(np.sqrt(_squared(self.points - other.points) + turn**2))


class Roster:
    """The actors that move in any of some runs, matched by name."""

    def __init__(self, runs: Sequence[tuple[Recording, Sequence[Body]]]) -> None:
        self.names: list[str] = []
        self.places: dict[Any, int] = {}
        bodies: list[Body] = []
        self._births: list[tuple[Floats, Floats]] = []
        for recording, its_bodies in runs:
            moved = _moves(recording)
            names = recording.names
            for column, key in enumerate(identities(recording.scene.actors)):
                if moved[column] and key not in self.places:
                    self.places[key] = len(self.names)
                    self.names.append(names[column])
                    bodies.append(its_bodies[column])
                    birth = recording.alive[:, column].argmax(), column
                    self._births.append((recording.positions[birth], recording.rotations[birth]))
        self._dimensions = runs[0][0].dimensions
        self._centers = np.reshape([body.center for body in bodies], (-1, self._dimensions))
        meter = runs[0][0].scene.units_per_meter
        self._gyration = np.array([body.gyration(meter) for body in bodies])
        self.dynamic = np.array([body.mass > 0 for body in bodies], bool)

    def places_of(self, recording: Recording) -> Indices:
        """The roster's column for each of a recording's, or -1."""
        keys = identities(recording.scene.actors)
        return np.array([self.places.get(key, -1) for key in keys], np.intp)

    def track(self, recording: Recording, frames: Indices) -> Track:
        """An actor waits where it is born, and stays where it ends."""
        shape = (len(frames), len(self.names))
        turn = recording.rotations.shape[2:]
        positions = np.empty((*shape, self._dimensions))
        rotations = np.empty((*shape, *turn))
        positions[:] = np.reshape([birth[0] for birth in self._births], positions.shape[1:])
        rotations[:] = np.reshape([birth[1] for birth in self._births], rotations.shape[1:])
        speeds, lifetimes = np.zeros(shape), np.zeros(shape)

        places = self.places_of(recording)
        columns = np.flatnonzero((places >= 0) & recording.alive.any(axis=0))
        places, alive = places[columns], recording.alive[:, columns]
        latest = np.maximum.accumulate(alive * np.arange(len(alive))[:, None], axis=0)
        rows = np.maximum(latest, alive.argmax(axis=0))[frames]
        positions[:, places] = recording.positions[rows, columns]
        rotations[:, places] = recording.rotations[rows, columns]
        spin = recording.angular_velocities[rows, columns]
        speeds[:, places] = alive[frames] * np.sqrt(
            _squared(recording.velocities[rows, columns])
            + self._gyration[places] ** 2 * (_squared(spin) if turn else spin**2)
        )
        intervals = np.abs(np.diff(recording.times, prepend=recording.times[0]))
        lifetimes[:, places] = np.cumsum(alive * intervals[:, None], axis=0)[frames]

        turns = orientations(rotations)
        centers = positions + rotated(self._centers, turns)
        ages = lifetimes[..., None] * recording.scene.units_per_meter
        return Track(np.concatenate([centers, ages], axis=-1), turns, speeds, self._gyration)


def identities(things: Sequence[Any]) -> list[tuple[str | None, int]]:
    """Each one's name, and how many before it had that name. Runs may differ in what they spawn."""
    counts: dict[str | None, int] = {}
    keys = []
    for thing in things:
        keys.append((thing.name, counts.get(thing.name, 0)))
        counts[thing.name] = keys[-1][1] + 1
    return keys


def _moves(recording: Recording) -> Flags:
    """A static actor counts too, once it has moved, come or gone."""
    static = np.array([actor.kind == "static" for actor in recording.scene.actors], bool)
    # An engine of single precision may round even what stands still.
    still = np.isclose(recording.positions, recording.positions[0], atol=1e-5).all(axis=(0, 2))
    return np.asarray(recording.alive.any(axis=0) & ~(static & still))
