"""What is run: a scene, or a function that builds a world and perhaps drives it."""

from __future__ import annotations

import inspect
import os
import random
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np

import physplug
from physplug.api.system import PhysicsSystem
from physplug.api.world import AnyWorld, World
from physplug.discovery.registry import declared_backends, ready_backend
from physplug.model.errors import InvalidValueError, PhysplugError
from physplug.model.scene import Scene

Builder: TypeAlias = Callable[..., object]
Subject: TypeAlias = Scene[Any] | Builder
Adjustment: TypeAlias = Callable[[Any, dict[str, Any]], dict[str, Any]]
"""From the scene and options that `create_world` is given, the options that it uses."""
SubjectLike: TypeAlias = Subject | str | os.PathLike[str]

DEFAULT_SECONDS = 5.0

_Watcher = TypeVar("_Watcher")


def resolved(subject: SubjectLike, parameters: Iterable[str] = ()) -> tuple[Subject, str]:
    """The scene or function, and what to call it."""
    if isinstance(subject, str | os.PathLike):
        return physplug.load(subject), Path(subject).name
    if isinstance(subject, Scene):
        return subject, subject.name or "the scene"
    if not callable(subject):
        hint = " For a world, pass world.to_scene()." if isinstance(subject, World) else ""
        raise InvalidValueError(
            f"Expected a scene, its path, or a function of a system, not {subject!r:.60}.{hint}"
        )
    name = getattr(getattr(subject, "func", subject), "__name__", "<lambda>")
    name = "the scene" if name == "<lambda>" else name
    try:
        inspect.signature(subject).bind(None, **dict.fromkeys(parameters))
    except TypeError as error:
        call = ", ".join(["system", *(f"{each}=..." for each in parameters)])
        raise InvalidValueError(f"The function must take ({call}): {error}.") from None
    except ValueError:
        pass  # it has no signature to check
    return subject, name


def backend_names(names: str | Iterable[str]) -> list[str]:
    """Checked names, from a list or from text with commas. It loads no engine."""
    parts = names.split(",") if isinstance(names, str) else names
    wanted = list(dict.fromkeys(name for part in parts if (name := str(part).strip())))
    if not wanted:
        raise InvalidValueError("backends is empty: name at least one.")
    known = [backend.name for backend in declared_backends()]
    for name in wanted:
        if name not in known:
            try:
                ready_backend(name)
            except InvalidValueError:
                raise
            except PhysplugError:
                pass  # a broken plugin, which gets a row that says so
    return wanted


class _WatchedSystem(PhysicsSystem, Generic[_Watcher]):
    """A system whose every world gets a watcher before anything else can touch it."""

    def __init__(
        self, backend: str, watch: Callable[[AnyWorld], _Watcher], adjust: Adjustment | None
    ) -> None:
        self._system, self._watch, self._adjust = physplug.system(backend), watch, adjust
        self.worlds: list[tuple[AnyWorld, _Watcher, int, float]] = []

    @property
    def name(self) -> str:
        return self._system.name

    @property
    def version(self) -> str:
        return self._system.version

    def supports(self, feature: str, dimensions: int = 2) -> bool:
        return self._system.supports(feature, dimensions)

    def create_world(self, scene: Any = None, **options: Any) -> AnyWorld:
        options = self._adjust(scene, options) if self._adjust else options
        world: AnyWorld = self._system.create_world(scene, **options)
        self.worlds.append((world, self._watch(world), world.steps, world.time))
        return world


def play(
    subject: Subject,
    backend: str,
    seconds: float | None,
    watch: Callable[[AnyWorld], _Watcher],
    *,
    parameters: Mapping[str, object] | None = None,
    seed: int = 0,
    adjust: Adjustment | None = None,
    built: Callable[[_Watcher], object] | None = None,
) -> tuple[_Watcher, Mapping[str, object]]:
    """Build and run a world. Returns its watcher, and the measures that a function returned.

    A world that the function has stepped is run on only if `seconds` asks for more. Before that,
    `built` is called with its watcher.
    """
    system = _WatchedSystem(backend, watch, adjust)
    if isinstance(subject, Scene):
        result: object = system.create_world(subject)
    else:
        # Every engine must be given the same world, even by a function that rolls dice.
        random.seed(seed)
        np.random.seed(seed)
        result = subject(system, **(parameters or {}))
    if not isinstance(result, World | Mapping | None):
        raise InvalidValueError(
            f"The function must return its world, a dict of measures or None, not {result!r:.60}."
        )
    own = [each for each in system.worlds if each[0] is result or not isinstance(result, World)]
    if not own:
        raise InvalidValueError(
            "The function must make its world with the system that it is given: "
            "system.create_world(...)."
        )
    world, watcher, first_step, start = own[-1]
    if built:
        built(watcher)
    if seconds is None and world.steps == first_step:
        seconds = DEFAULT_SECONDS
    if seconds is not None and start + seconds > world.time:
        world.run(seconds=start + seconds - world.time)
    world.state()  # a blow-up is raised when the state is read
    return watcher, result if isinstance(result, Mapping) else {}
