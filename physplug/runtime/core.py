"""Puts a world's parts together. Only what steps, saves or loads the whole world takes a Core."""

from collections.abc import Sequence
from typing import Any

from physplug.api.world import AnyWorld
from physplug.driver.backend import Backend
from physplug.driver.specs import GROUND
from physplug.model.appearance import Image
from physplug.model.scene import Scene
from physplug.runtime.affectors.active import Affectors
from physplug.runtime.contacts import Contacts
from physplug.runtime.events import Events
from physplug.runtime.objects.actors import LiveActor
from physplug.runtime.state.registry import Registry, Table
from physplug.runtime.state.simulation import Simulation


class Core:
    def __init__(
        self, world: AnyWorld, backend: Backend, settings: Scene[Any], threads: int
    ) -> None:
        actors: Table[LiveActor] = Table(first_id=GROUND + 1)
        self.sim = sim = Simulation(backend, settings, threads, actors)
        self.registry = registry = Registry(world, sim, actors)
        self.events = registry.events = Events(registry)
        self.contacts = registry.contacts = Contacts(sim, registry.shapes, self.events)
        self.fields = Affectors(sim, registry.affectors)
        self.images: Sequence[tuple[Image, int | None]] = ()
        self.stepping = False
        self.framed = False
        """Whether the last `step` call was for a frame's elapsed time."""
