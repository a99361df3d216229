"""One run of a scene on one backend, and how it ended."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from physplug.api.world import AnyWorld
from physplug.formats import load
from physplug.model import checks
from physplug.model.errors import FileError, InvalidValueError, PhysplugWarning
from physplug.output.tables import table
from physplug.recording.recorder import Recorder
from physplug.runtime.system import system

_DEFAULT_SECONDS = 5.0
_SECONDS_BETWEEN_REPORTS = 0.2
_STATE = ("position", "rotation", "velocity", "angular_velocity")


@dataclass(frozen=True)
class Outcome:
    backend: str
    dimensions: int
    steps: int
    time: float
    step_seconds: float
    warnings: list[str]
    actors: list[dict[str, Any]]

    def to_data(self) -> dict[str, Any]:
        return vars(self)

    def __str__(self) -> str:
        rows = [("actor", "kind", "mass", "position", "rotation", "velocity", "spin", "")]
        for index, actor in enumerate(self.actors):
            notes = [word for word in ("sleeping", "disabled", "destroyed") if actor.get(word)]
            mass = f"{actor['mass']:.4g}" if actor["mass"] else "-"
            state = (_numbers(actor[part]) for part in _STATE)
            row: Any = (actor["name"] or f"#{index}", actor["kind"], mass, *state, " ".join(notes))
            rows.append(row)
        summary = f"{self.backend}: {self.time:g} s in {self.steps} steps"
        if self.steps:
            summary += f", at {1000 * self.step_seconds / self.steps:.3g} ms a step"
        return f"{table(rows, right=range(2, 7))}\n\n{summary}"


def _numbers(value: Any) -> str:
    if value is None:
        return "-"
    return " ".join(f"{part:z7.3f}" for part in (value if isinstance(value, list) else [value]))


def run_scene(
    source: str,
    backend: str | None,
    steps: int | None,
    seconds: float | None,
    threads: int,
    record: os.PathLike[str] | None,
    progress: Callable[[int, int], None],
) -> Outcome:
    if steps is not None and seconds is not None:
        raise InvalidValueError("Give --steps or --seconds, not both.")
    threads = checks.integer(threads, "--threads", 1, 256)
    with _noted_warnings() as noted, ExitStack() as stack:
        engine, scene = system(backend), load(source)
        if steps is None:
            seconds = checks.non_negative(
                _DEFAULT_SECONDS if seconds is None else seconds, "--seconds"
            )
            steps = round(min(seconds / scene.time_step, 2.0**62))
        steps = checks.integer(steps, "--steps")
        try:
            world: AnyWorld = engine.create_world(scene, threads=threads)
        except InvalidValueError as error:
            raise FileError(f"{source}: {error}") from None
        actors = world.actors
        if record is not None:
            stack.enter_context(Recorder(world, record))
        spent = _run(world, steps, progress)
    rows = _rows(world, actors)
    return Outcome(world.backend, world.dimensions, steps, world.time, spent, noted, rows)


def _run(world: AnyWorld, steps: int, progress: Callable[[int, int], None]) -> float:
    done, batch, spent = 0, 1, 0.0
    while done < steps:
        batch, started = min(batch, steps - done), perf_counter()
        world.run(steps=batch)
        took = perf_counter() - started
        done, spent = done + batch, spent + took
        progress(done, steps)
        batch = max(1, min(8 * batch, int(batch * _SECONDS_BETWEEN_REPORTS / (took + 1e-9))))
    return spent


def _rows(world: AnyWorld, actors: Any) -> list[dict[str, Any]]:
    state = world.state()
    columns = (state.positions, state.rotations, state.velocities, state.angular_velocities)
    values = zip(*(column.tolist() for column in (*columns, state.sleeping)), strict=True)
    live = dict(zip(state.actors, values, strict=True))
    rows = []
    for actor in actors:
        *parts, sleeping = live.get(actor, (None, None, None, None, False))
        row = {"name": actor.name, "kind": actor.kind, "mass": actor.mass if actor.alive else 0.0}
        row.update(zip(_STATE, parts, strict=True), sleeping=sleeping)
        if not actor.alive:
            row["destroyed"] = True
        elif not actor.enabled:
            row["disabled"] = True
        rows.append(row)
    return rows


@contextmanager
def _noted_warnings() -> Iterator[list[str]]:
    """Our warnings, each once. They are still shown."""
    noted: list[str] = []
    with warnings.catch_warnings():
        warnings.simplefilter("always", PhysplugWarning)
        show = warnings.showwarning

        def note(message: Any, category: type[Warning], *place: Any, **more: Any) -> None:
            if issubclass(category, PhysplugWarning):
                if str(message) in noted:
                    return
                noted.append(str(message))
            show(message, category, *place, **more)

        warnings.showwarning = note
        yield noted
