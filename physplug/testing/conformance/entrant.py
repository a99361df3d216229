"""A backend as the suite runs it: with its options, and under a name that shows them."""

from collections.abc import Mapping
from typing import Any

import physplug as pp
from physplug.compare.runs.columns import columns_of, spelled
from physplug.discovery.registry import ready_backend
from physplug.driver.backend import Backend
from physplug.model.errors import suggestion
from physplug.model.scene import BackendOption

# The laws and their tolerances are written for the other settings as the cases have them.
_OF_WORLDS = ("substeps", "iterations")


class Entrant:
    def __init__(self, backend: str | Backend, settings: Mapping[str, BackendOption]) -> None:
        label = backend.name if isinstance(backend, Backend) else backend
        self.label = f"{label}:{spelled(settings)}" if settings else label
        if isinstance(backend, str) and ":" in backend:
            [column] = columns_of([backend])
            backend, settings = column.backend, {**column.settings, **settings}
        self.system, self.backend = pp.system(backend), ready_backend(backend)[0]
        known = [*_OF_WORLDS, *self.backend.options]
        for name in settings.keys() - known:
            raise pp.InvalidValueError(
                f"{self.label}: the suite cannot run with {name!r}.{suggestion(name, known)} "
                f"It takes: {', '.join(known)}."
            )
        own = {name: value for name, value in settings.items() if name not in _OF_WORLDS}
        self.world_options: dict[str, Any] = {n: settings[n] for n in settings.keys() - own.keys()}
        if own:
            self.world_options["backend_options"] = {self.backend.name: own}
        if settings:
            # A bad value is one error, and not a failure of every case.
            for dimensions in self.backend.features:
                self.system.create_world(gravity=(0,) * dimensions, **self.world_options)
