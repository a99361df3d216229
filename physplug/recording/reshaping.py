"""A run whose actors changed their shapes, as one in which only actors come and go."""

from collections import defaultdict
from typing import Any

import numpy as np

from physplug.api.types import Floats
from physplug.model.actors import ShapeDef
from physplug.model.scene import Scene
from physplug.recording.recording import Recording


def with_changing_shapes(recording: Recording) -> tuple[Scene[Any], Floats, Floats]:
    """A scene, positions and rotations, with a further actor for shapes that last only a while."""
    scene, whole = recording.scene, (0, len(recording))
    actors, guests = list(scene.actors), []
    for column, spans in _spans(recording).items():
        host = actors[column]
        actors[column] = host.replace(shapes=spans.pop(whole, ()))
        for span, shapes in spans.items():
            actors.append(host.replace(shapes=shapes, labels=(), tags=()))
            guests.append((column, *span))
    if not guests:
        return scene, recording.positions, recording.rotations
    columns = [*range(len(scene.actors)), *(column for column, _, _ in guests)]
    positions, rotations = recording.positions[:, columns], recording.rotations[:, columns]
    for row, (_, start, stop) in enumerate(guests, len(scene.actors)):
        for array in (positions, rotations):
            array[:start, row] = array[stop:, row] = np.nan
    return scene.replace(actors=actors), positions, rotations


def _spans(recording: Recording) -> dict[int, dict[tuple[int, int], list[ShapeDef]]]:
    """By column, the shapes that are there from one frame until another."""
    spans: dict[int, dict[tuple[int, int], list[ShapeDef]]] = defaultdict(lambda: defaultdict(list))
    present: dict[int, list[tuple[ShapeDef, int]]] = {}
    frames = np.searchsorted(recording.revisions, range(len(recording.changes)), side="right")
    for change, frame in zip(recording.changes, frames.tolist(), strict=True):
        if change.part != "shapes" or (column := change.actor) is None:
            continue
        if column not in present:
            present[column] = [(shape, 0) for shape in recording.scene.actors[column].shapes]
        shapes = present[column]
        ended = [shapes.pop(index) for index in sorted(change.removed, reverse=True)]
        for index, shape in change.put:
            replaced = shapes[index : index + 1]
            if [_looks(old) for old, _ in replaced] != [_looks(shape)]:
                ended += replaced
                shapes[index : index + 1] = [(shape, frame)]
        for shape, start in ended:
            spans[column][start, frame].append(shape)
    for column, shapes in present.items():
        for shape, start in shapes:
            spans[column][start, len(recording)].append(shape)
    return spans


def _looks(shape: ShapeDef) -> object:
    return shape.geometry, shape.style, shape.sensor
