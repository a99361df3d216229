"""Whatever can be shown, as films."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from physplug import compare, formats
from physplug.api.world import AnyWorld, World
from physplug.compare.comparison import Comparison
from physplug.model.errors import InvalidValueError
from physplug.model.scene import Scene
from physplug.recording.recorder import record_steps
from physplug.recording.recording import Recording
from physplug.render.film import Film
from physplug.render.projection.camera import FRAMING_FRAMES
from physplug.render.projection.compose import TRAIL_SECONDS
from physplug.runtime.system import system

Loaded: TypeAlias = Scene[Any] | AnyWorld | Recording | Comparison
Source: TypeAlias = str | os.PathLike[str] | Loaded

_MOST_FRAMES = 3600


def loaded(source: Source) -> Loaded:
    if isinstance(source, Scene | World | Recording | Comparison):
        return source
    if not isinstance(source, str | os.PathLike):
        raise InvalidValueError(
            f"A scene, a world, a recording or a path can be shown, but not {source!r:.60}."
        )
    return compare.load_recording(source) if _is_archive(Path(source)) else formats.load(source)


def _is_archive(path: Path) -> bool:
    try:
        if path.is_file() and path.suffix.lower() != ".npz":
            with path.open("rb") as stream:
                return stream.read(4) == b"PK\x03\x04"
    except (OSError, ValueError):
        return False
    return path.suffix.lower() == ".npz"


def title_of(source: Source, scene: Scene[Any]) -> str:
    if isinstance(source, str | os.PathLike):
        return scene.name or Path(source).stem
    return source.name if isinstance(source, Comparison) else scene.name or "physplug"


def _recordings(subject: Recording | Comparison) -> Mapping[str, Recording]:
    return subject.recordings if isinstance(subject, Comparison) else {subject.backend: subject}


def count_of(subject: Loaded, backends: Sequence[str]) -> int:
    """How many films `films_of` gives."""
    return len(backends or (subject.recordings if isinstance(subject, Comparison) else ())) or 1


def length_of(subject: Loaded, seconds: float | None) -> float:
    """How long they last."""
    if not isinstance(subject, Comparison | Recording):
        return seconds or 0.0
    whole = max((each.seconds for each in _recordings(subject).values()), default=0.0)
    return whole if seconds is None else min(whole, seconds)


def films_of(
    subject: Loaded, backends: Sequence[str], seconds: float | None, *, still: bool = False
) -> list[Film]:
    """A scene or world is run for `seconds`, on each backend, and a recording is cut to them."""
    if isinstance(subject, Comparison | Recording):
        recordings = _recordings(subject)
        if absent := [name for name in backends if name not in recordings]:
            raise InvalidValueError(
                f"This was recorded on {', '.join(recordings)}, so it cannot show {absent[0]}."
            )
        films = {name: Film.of_recording(recordings[name]) for name in backends or recordings}
        return [replace(film, label=name).cut(seconds) for name, film in films.items()]
    if not seconds and not backends:
        if isinstance(subject, Scene):
            return [Film.of_scene(subject)]
        return [Film.of_scene(subject.to_scene(), subject.backend, subject.time)]
    # All are made before any runs, so that a refusal comes at once.
    worlds = [_world_of(subject, backend) for backend in backends] or [_world_of(subject, None)]
    return [_filmed(world, seconds or 0.0, still) for world in worlds]


def _world_of(subject: Scene[Any] | AnyWorld, backend: str | None) -> AnyWorld:
    if isinstance(subject, Scene):
        return system(backend).create_world(subject)
    if backend in (None, subject.backend):
        return system(subject.backend).create_world(subject.snapshot())
    return system(backend).create_world(subject.to_scene())


def _filmed(world: AnyWorld, seconds: float, still: bool) -> Film:
    if still:
        return Film.of_recording(record_steps(world, _steps_of_a_still(world, seconds)))
    interval = max(1 / 100, seconds / _MOST_FRAMES)
    every = max(round(interval / world.time_step), 1)
    return Film.of_recording(compare.record(world, seconds=seconds, every=every))


def _steps_of_a_still(world: AnyWorld, seconds: float) -> Iterator[int]:
    """A few to frame the run by, and those of the trails."""
    last = round(min(seconds / world.time_step, 2.0**62))
    yield from (last * i // (FRAMING_FRAMES - 1) for i in range(FRAMING_FRAMES))
    if any("trail" in actor.tags for actor in world.actors):
        every = max(round(0.01 / world.time_step), 1)
        yield from range(last, max(last - round(TRAIL_SECONDS / world.time_step), 0), -every)
