"""The live physics system."""

from __future__ import annotations

from typing import Any

from physplug.api.documentation import documented
from physplug.api.system import PhysicsSystem, WorldOptions
from physplug.discovery.config import configured_backend
from physplug.discovery.registry import ready_backend
from physplug.driver.backend import FEATURES, Backend
from physplug.model import checks
from physplug.model.description import collector_paused
from physplug.model.errors import InvalidValueError
from physplug.model.scene import Scene
from physplug.runtime import loading
from physplug.runtime.handles import known_options
from physplug.runtime.snapshots import WorldSnapshot
from physplug.runtime.state import scenes
from physplug.runtime.state.requirements import require_scene
from physplug.runtime.world import LiveWorld


@documented
class LiveSystem(PhysicsSystem):
    __slots__ = ("_backend", "_version")

    def __init__(self, backend: str | Backend) -> None:
        self._backend, self._version = ready_backend(backend)

    @property
    def name(self) -> str:
        return self._backend.name

    @property
    def version(self) -> str:
        return self._version

    def supports(self, feature: str, dimensions: int = 2) -> bool:
        checks.choice(feature, list(FEATURES), "feature")
        return self._backend.supports(feature, dimensions)

    def create_world(self, scene: Any = None, *, gravity: Any = None, **options: Any) -> Any:
        if options:
            known_options(options, WorldOptions.__optional_keys__, "create_world")
        threads, record_events = options.pop("threads", 1), options.pop("record_events", False)
        if gravity is not None:
            options["gravity"] = gravity
        if isinstance(scene, WorldSnapshot):
            for name in options:
                raise InvalidValueError(f"A snapshot has its own {name}; change that afterwards.")
            world = LiveWorld(self._backend, scene.contents.settings, threads)
            loading.restore(world._core, scene)
        else:
            world = self._from_scene(_overridden(scene, options), threads)
            if options.get("continuous"):
                world._sim.requirements.feature("continuous_collision", "continuous=True")
        if record_events:
            world.record_events = True
        return world

    def _from_scene(self, scene: Scene[Any], threads: int) -> LiveWorld:
        requirements = require_scene(scene, self._backend)
        settings = scenes.settings_of(scene)
        world = LiveWorld(self._backend, settings, threads, requirements)
        space = world._sim.space
        for corner in scene.bounds or ():
            space.vector(corner, "Each corner of bounds")
        if settings is scene:
            loading.start_empty(world._core)
        else:
            with collector_paused():
                loading.start(world._core, scenes.contents_of(scene, space, settings=settings))
        return world

    def __reduce__(self) -> tuple[Any, ...]:
        return LiveSystem, (self.name,)

    def __repr__(self) -> str:
        return f"<physics system {self.name} {self.version}>"


def _overridden(scene: object, options: dict[str, Any]) -> Scene[Any]:
    if scene is None:
        if "gravity" not in options and "units_per_meter" in options:
            # Other units are nearly always a screen's, where y points down.
            down = 9.81 * checks.positive(options["units_per_meter"], "units_per_meter")
            options["gravity"] = (0.0, -9.81 if down == 9.81 else down)
        return Scene(**options)
    if not isinstance(scene, Scene):
        advice = " To open a file, pass physplug.load(path)." if hasattr(scene, "replace") else ""
        raise InvalidValueError(f"scene must be a Scene or a Snapshot, not {scene!r:.60}.{advice}")
    return scene.replace(**options) if options else scene


def system(backend: str | Backend | None = None) -> PhysicsSystem:
    """The physics system of a backend, such as `pymunk`.

    Without a name it is that of `PHYSPLUG_BACKEND`, else of the nearest `physplug.toml` or
    `pyproject.toml`, else `builtin`. A plugin's author can pass a `Backend` that is not installed.
    """
    if backend is not None:
        return LiveSystem(backend)
    name, source = configured_backend()
    try:
        return LiveSystem(name)
    except InvalidValueError as error:
        raise InvalidValueError(f"{source}: {error}") from None
