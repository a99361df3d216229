"""The energy of motion, and of height above the origin. Springs and affectors are left out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from physplug.api.types import Floats
from physplug.api.world import AnyWorld
from physplug.recording.recording import Recording
from physplug.recording.tracks import Body, orientations, rotated

_STATE = ("positions", "rotations", "velocities", "angular_velocities")


def energy_of(world: AnyWorld, known: dict[Any, Body] | None = None) -> float:
    """In joules. `known` keeps the actors' masses from call to call, as reading them is slow."""
    known = {} if known is None else known
    actors = [actor for actor in world.actors if actor.kind == "dynamic"]
    if not actors:
        return 0.0
    state = world.state(actors)
    frame = [getattr(state, array)[None] for array in _STATE]
    known.update({actor: Body.of(actor) for actor in actors if actor not in known})
    energies = _energies([known[actor] for actor in actors], world.gravity, *frame)
    return float(energies.sum()) / world.units_per_meter**2


def recorded_energy(recording: Recording, bodies: Sequence[Body]) -> Floats:
    """In joules, for each frame."""
    if not bodies:
        return np.zeros(len(recording))
    scene = recording.scene
    energies = _energies(bodies, scene.gravity, *(getattr(recording, array) for array in _STATE))
    return np.asarray(np.nansum(energies, axis=1) / scene.units_per_meter**2)


def _energies(
    bodies: Sequence[Body],
    gravity: Sequence[float],
    positions: Floats,
    rotations: Floats,
    velocities: Floats,
    spins: Floats,
) -> Floats:
    masses, centers, inertias, scales = (
        np.array(each, float) for each in zip(*bodies, strict=True)
    )
    turns = orientations(rotations)
    if len(gravity) == 2:
        turning = inertias * spins**2
    else:
        spins = rotated(spins, turns * (-1, -1, -1, 1))
        turning = np.einsum("fni,nij,fnj->fn", spins, inertias, spins)
    depths = (positions + rotated(centers, turns)) @ np.array(gravity)
    return np.asarray((masses * (velocities**2).sum(-1) + turning) / 2 - masses * scales * depths)
