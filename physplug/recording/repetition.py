"""Whether one recording repeats another, with no allowance for chaos."""

from __future__ import annotations

import numpy as np

from physplug.model import checks
from physplug.recording.recording import Recording
from physplug.recording.tracks import chord, orientations

_MILLIMETRE = 0.001


def first_difference(
    expected: Recording, actual: Recording, *, tolerance: float | None = None
) -> str | None:
    """A sentence on the first way in which `actual` differs, or None if it does not.

    `tolerance` is a distance, by default 1 mm. A turn counts as the way it moves a point 1 m out.
    """
    meter = expected.scene.units_per_meter
    limit = (
        _MILLIMETRE * meter if tolerance is None else checks.non_negative(tolerance, "tolerance")
    )
    if actual.dimensions != expected.dimensions:
        return f"it is {actual.dimensions}D, not {expected.dimensions}D."
    names = expected.names
    if missing := set(names) - set(actual.names):
        return f"it has no actor {min(missing)!r}."
    if extra := set(actual.names) - set(names):
        return f"it has an extra actor {min(extra)!r}."
    if len(actual) != len(expected) or not np.allclose(actual.times, expected.times, 1e-9, 1e-9):
        return f"it has {_span(actual)}, not {_span(expected)}."

    place = {name: column for column, name in enumerate(actual.names)}
    columns = np.array([place[name] for name in names], np.intp)
    absent = actual.alive[:, columns] != expected.alive
    moved = np.linalg.norm(actual.positions[:, columns] - expected.positions, axis=-1)
    turned = chord(orientations(actual.rotations[:, columns]), orientations(expected.rotations))
    wrong = absent | (moved > limit) | (turned * meter > limit)
    if not wrong.any():
        return None
    frame, column = np.argwhere(wrong)[0]
    where = f"at {expected.times[frame]:.3f} s, {names[column]!r}"
    if absent[frame, column]:
        return f"{where} is {'not ' * bool(expected.alive[frame, column])}alive."
    unit = "m" if meter == 1 else "units"
    if moved[frame, column] > limit:
        return (
            f"{where} is {moved[frame, column]:.3g} {unit} off "
            f"(tolerance {limit:g}; at worst {np.nanmax(moved[:, column]):.3g})."
        )
    return f"{where} is turned {2 * np.arcsin(min(turned[frame, column] / 2, 1)):.3g} rad off."


def _span(recording: Recording) -> str:
    return f"{len(recording)} frames from {recording.times[0]:g} to {recording.times[-1]:g} s"
