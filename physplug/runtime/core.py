"""Puts a world's parts together. Only what steps, saves or loads the whole world takes a Core."""

from collections.abc import Iterator
from typing import Any

from physplug.api.world import AnyWorld
from physplug.driver.backend import Backend
from physplug.driver.specs import GROUND
from physplug.model.scene import Scene
from physplug.runtime.affectors.active import Affectors
from physplug.runtime.contacts import Contacts
from physplug.runtime.events import Events, Hook
from physplug.runtime.objects.actors import LiveActor
from physplug.runtime.queries import Queries
from physplug.runtime.spawning import Spawner
from physplug.runtime.state.registry import Registry
from physplug.runtime.state.requirements import Requirements
from physplug.runtime.state.simulation import Simulation
from physplug.runtime.state.tables import Table


class Core:
    def __init__(
        self,
        world: AnyWorld,
        backend: Backend,
        settings: Scene[Any],
        threads: int,
        requirements: Requirements | None,
    ) -> None:
        actors: Table[LiveActor] = Table(first_id=GROUND + 1)
        requirements = requirements or Requirements(backend, settings)
        self.sim = sim = Simulation(backend, settings, threads, requirements, actors)
        self.registry = registry = Registry(world, sim, actors)
        self.events = registry.events = Events(registry)
        self.spawner = Spawner(registry)
        self.queries = registry.queries = Queries(registry)
        self.contacts = registry.contacts = Contacts(self.events, self.queries)
        self.fields = Affectors(sim, registry.affectors)
        self.stepping = False
        self.moved = False
        """Whether the step under way has been taken by the engine, and counted."""
        self.collected = self.observed = True
        """Whether its contact events have been queued, and whether all its events have."""
        self.hooks_due: Iterator[Hook] | None = None
        """Those after the step under way that have not been called yet."""
        self.framed = False
        """Whether the last `step` call was for a frame's elapsed time."""
