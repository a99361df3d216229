"""Finding plugins. Listing them imports no engine, and a broken one costs only its own row."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import metadata
from typing import Any

import pluggy

from physplug.discovery import hooks
from physplug.driver.backend import DRIVER_VERSION, Backend, Support
from physplug.model.errors import BackendUnavailableError, InvalidValueError, suggestion, warn

_GROUP = "physplug"
_OURS = ("builtin", "pymunk", "box2d", "box2d3", "ode", "physx", "mujoco", "rapier")


@dataclass(frozen=True, kw_only=True)
class BackendInfo:
    """A row of `physplug backends`. It has a `version`, or a `problem`."""

    name: str
    """What `physplug.system` calls the backend, such as `pymunk`."""
    description: str = ""
    """The engine, in a line."""
    version: str | None = None
    """The engine's version."""
    problem: str | None = None
    """Why it cannot run, if it cannot."""
    install: str = ""
    """How to get the engine."""
    features: Mapping[int, Mapping[str, Support]] = field(default_factory=dict, repr=False)
    """For each number of dimensions, how it has each feature."""

    @property
    def available(self) -> bool:
        """Whether its engine loads."""
        return self.problem is None

    @property
    def dimensions(self) -> tuple[int, ...]:
        """The numbers of dimensions that it runs."""
        return tuple(sorted(self.features))


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


@cache
def _plugins() -> tuple[pluggy.PluginManager, dict[str, str]]:
    """The manager, and why each plugin that did not load did not."""
    manager, broken = pluggy.PluginManager(_GROUP), {}
    manager.add_hookspecs(hooks)
    for entry in metadata.entry_points(group=_GROUP):
        try:
            plugin = entry.load()
            if not manager.is_registered(plugin):
                manager.register(plugin, f"{entry.name}={entry.value}")
        except (Exception, SystemExit) as error:
            broken[entry.name] = f"its plugin failed to load ({_describe(error)})"
    return manager, broken


def _answers(
    hook: str, collect: Callable[[Any], Any], failed: Callable[[str, str], object]
) -> Iterator[Any]:
    # Each plugin is called alone, as one that raises would end pluggy's own call of them all.
    for implementation in getattr(_plugins()[0].hook, hook).get_hookimpls():
        try:
            answer = collect(implementation.function() or ())
        except Exception as error:
            name = implementation.plugin_name.partition("=")[0]
            failed(name, f"its {hook} hook failed ({_describe(error)})")
        else:
            yield answer


@cache
def _declarations() -> dict[str, Backend | str]:
    found: dict[str, Backend | str] = {}
    for named in _answers(
        "physplug_backends", lambda all_: {each.name: each for each in all_}, found.setdefault
    ):
        for name, backend in named.items():
            if isinstance(found.get(name), Backend):
                warn(f"Two plugins declare the backend {name!r}; the first is used.")
            elif backend.driver_version != DRIVER_VERSION:
                found[name] = (
                    f"it is written for Driver version {backend.driver_version}, "
                    f"and this physplug has version {DRIVER_VERSION}"
                )
            else:
                found[name] = backend
    found = {**_plugins()[1], **found}
    order = sorted(found, key=lambda name: (_OURS.index(name) if name in _OURS else 99, name))
    return {name: found[name] for name in order}


def declared_backends() -> list[Backend]:
    """Every backend whose plugin loads, whether or not its engine is installed."""
    return [each for each in _declarations().values() if isinstance(each, Backend)]


def declared_backend(name: str) -> Backend | None:
    """The one of a name, which may end in a profile. It loads no engine."""
    engine, colon, profile = name.partition(":")
    backend = _declarations().get(engine)
    if not isinstance(backend, Backend) or (colon and profile not in backend.profiles):
        return None
    return replace(backend, name=name) if colon else backend


def _info(name: str, backend: Backend | str) -> BackendInfo:
    if isinstance(backend, str):
        return BackendInfo(name=name, problem=backend)
    version = problem = None
    try:
        version = backend.engine_version()
    except (ImportError, OSError) as error:
        problem = f"its engine is missing ({str(error).rstrip('.')})"
    except Exception as error:
        problem = f"its engine failed to load ({_describe(error)})"
    return BackendInfo(
        name=name,
        description=backend.description,
        version=version,
        problem=problem,
        install=backend.install,
        features=backend.features,
    )


def backends() -> list[BackendInfo]:
    """Every backend, with its engine's version or why it is missing. Loads the engines."""
    return [_info(name, backend) for name, backend in _declarations().items()]


_versions: dict[str, str] = {}


def ready_backend(name: str | Backend) -> tuple[Backend, str]:
    """A backend whose engine loads, and that engine's version."""
    if isinstance(name, Backend):
        return name, _version_of(name.name, name)
    known = _declarations()
    if isinstance(name, str) and ":" in name and (profile := declared_backend(name)):
        return profile, ready_backend(name.partition(":")[0])[1]
    if not isinstance(name, str) or name not in known:
        raise InvalidValueError(
            f"There is no backend {name!r}.{suggestion(str(name), known)} "
            f"The backends are: {', '.join(known)}."
        )
    backend = known[name]
    if name not in _versions:
        _versions[name] = _version_of(name, backend)
    assert isinstance(backend, Backend)
    return backend, _versions[name]


def _version_of(name: str, backend: Backend | str) -> str:
    info = _info(name, backend)
    if info.version is None:
        remedy = f" To get it: {info.install}" if info.install else ""
        raise BackendUnavailableError(f"The backend {name} cannot run: {info.problem}.{remedy}")
    return info.version


def _warn_of(plugin: str, problem: str) -> None:
    warn(f"The plugin {plugin!r} is left out: {problem}.")


def plugin_formats() -> list[Any]:
    return [each for some in _answers("physplug_formats", list, _warn_of) for each in some]


def plugin_affectors() -> dict[str, Callable[..., Any]]:
    answers = _answers("physplug_affectors", dict, _warn_of)
    return {name: factory for some in answers for name, factory in some.items()}
