"""An earlier recording, taking part in a comparison as one more engine."""

from __future__ import annotations

import os
from pathlib import Path

import numpy as np

from physplug.compare.runs.trial import Trial
from physplug.execution.subject import SubjectLike
from physplug.model.errors import InvalidValueError
from physplug.recording.energy import recorded_energy
from physplug.recording.recording import Recording, load_recording
from physplug.recording.tracks import Body, identities


def stored_run(
    scene: SubjectLike | Recording, against: Recording | str | os.PathLike[str] | None
) -> tuple[SubjectLike, Recording | None, str | None]:
    """What to run, the recording to hold it against, and that one's name if it is the subject."""
    name = None
    if isinstance(scene, str | os.PathLike) and Path(scene).suffix.lower() == ".npz":
        name, scene = Path(scene).name, load_recording(scene)
    if isinstance(scene, Recording):
        against, scene = scene if against is None else against, scene.scene_at(0)
    if isinstance(against, str | os.PathLike):
        against = load_recording(against)
    if not isinstance(against, Recording | None):
        raise InvalidValueError(f"against must be a recording or its path, not {against!r:.60}.")
    return scene, against, name


def trial_of(recording: Recording, live: Trial) -> Trial:
    """The recording in the steps of a live run, which also tells the actors' masses."""
    if recording.dimensions != live.recording.dimensions:
        raise InvalidValueError(
            f"The recording is {recording.dimensions}D, and the scene {live.recording.dimensions}D."
        )
    step = live.recording.seconds / live.ticks[-1] if live.ticks[-1] else 1.0
    steps = (recording.times - recording.times[0]) / step
    if not np.allclose(steps, steps.round(), rtol=0, atol=0.01) or (np.diff(steps) <= 0).any():
        raise InvalidValueError(
            f"The recording's frames do not fall on this run's steps of {step:g} s."
        )
    known = dict(zip(identities(live.recording.scene.actors), live.bodies, strict=True))
    sizes = dict(zip(identities(live.recording.scene.actors), live.sizes, strict=True))
    stranger = Body.without_mass(recording.dimensions)
    bodies = [known.get(key, stranger) for key in identities(recording.scene.actors)]
    return Trial(
        recording=recording,
        ticks=steps.round().astype(np.intp),
        bodies=bodies,
        sizes=[sizes.get(key, 0.0) for key in identities(recording.scene.actors)],
        spent=np.zeros(len(recording)),
        joint_positions=np.empty((len(recording), 0)),
        motor_impulses=np.empty((len(recording), 0)),
        energy=recorded_energy(recording, bodies),
    )
