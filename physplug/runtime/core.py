"""The state of one world, which its handles and the parts of a step share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn
from weakref import WeakValueDictionary

import numpy as np

from physplug.model.appearance import Image
from physplug.model.checks import LARGEST
from physplug.model.errors import SimulationError, StateError
from physplug.model.scene import Scene
from physplug.model.space import Space
from physplug.plugins.backend import Backend
from physplug.runtime.clock import Clock
from physplug.runtime.driver import AnyDriver
from physplug.runtime.forces import Forces
from physplug.runtime.registry import Table
from physplug.runtime.requirements import Requirements
from physplug.runtime.specs import GROUND, BodyStates, Ids

if TYPE_CHECKING:
    from physplug.api.world import AnyWorld
    from physplug.runtime.actors import LiveActor
    from physplug.runtime.affectors import Affectors, LiveAffector
    from physplug.runtime.avatars import LiveAvatar
    from physplug.runtime.columns import Columns
    from physplug.runtime.contacts import Contacts
    from physplug.runtime.events import Events
    from physplug.runtime.joints import LiveJoint
    from physplug.runtime.materials import LiveMaterial
    from physplug.runtime.shapes import LiveShape
    from physplug.runtime.zones import LiveZone


class _FailedDriver:
    """Takes a driver's place after a blow-up, so that no other call pays for a check."""

    def __init__(self, message: str) -> None:
        self.message = message

    def __getattr__(self, name: str) -> NoReturn:
        raise SimulationError(self.message)


class Core:
    world: AnyWorld
    backend: Backend
    driver: AnyDriver
    requirements: Requirements
    events: Events
    contacts: Contacts
    fields: Affectors

    def __init__(self, settings: Scene[Any], space: Space, threads: int) -> None:
        self.settings = settings
        self.space = space
        self.threads = threads
        self.images: Sequence[tuple[Image, int | None]] = ()
        self.clock = Clock(settings.time_step)
        self.forces = Forces()

        self.actors: Table[LiveActor] = Table(first_id=GROUND + 1)
        self.shapes: Table[LiveShape] = Table()
        self.joints: Table[LiveJoint] = Table()
        self.zones: Table[LiveZone] = Table()
        self.affectors: Table[LiveAffector] = Table()
        # A material without a name lasts as long as a shape or the program holds it.
        self.materials: WeakValueDictionary[int, LiveMaterial] = WeakValueDictionary()
        self.named_materials: list[LiveMaterial] = []
        self.avatars: dict[int, LiveAvatar] = {}
        self.breakable: dict[int, LiveJoint] = {}
        self.serials = 0

        self.stepping = False
        self.locked = False
        """While the engine or an affector is at work, or after a blow-up, nothing may change."""
        self.in_engine = False
        self.failed = False
        self.framed = False
        """Whether the last `step` call was for a frame's elapsed time."""
        self.before_last_step: tuple[dict[LiveActor, int], BodyStates] | None = None
        """For interpolation: each actor's row, and the states."""
        self.cached_columns: Columns | None = None
        self.rows_by_kinds: dict[tuple[str, ...], tuple[int, Any, Ids]] = {}
        self._roster: tuple[tuple[LiveActor, ...], Ids] | None = None

    def next_serial(self) -> int:
        self.serials += 1
        return self.serials - 1

    def actors_changed(self) -> None:
        self._roster = self.cached_columns = None
        self.rows_by_kinds.clear()

    def roster(self) -> tuple[tuple[LiveActor, ...], Ids]:
        """All actors, and their ids."""
        if self._roster is None:
            self._roster = tuple(self.actors.values()), np.fromiter(self.actors, np.int32)
        return self._roster

    def refuse_change(self) -> NoReturn:
        if isinstance(self.driver, _FailedDriver):
            raise SimulationError(self.driver.message)
        raise StateError(
            "The world cannot change while it is being stepped, as from a pre-contact handler, "
            "an affector or another thread. Do this from an event handler or a step hook."
        )

    def refuse_inside_engine(self) -> None:
        """For reads that an engine cannot answer in the middle of its step."""
        if self.in_engine:
            raise StateError("Only poses and velocities can be read while the engine is stepping.")

    def fail(self, cause: str) -> NoReturn:
        message = (
            f"The simulation blew up on {self.backend.name} by {self.clock.time:g} s: "
            f"{cause.rstrip('.')}. The world is unusable until a snapshot is restored."
        )
        self.driver = _FailedDriver(message)  # type: ignore[assignment]
        self.locked = self.failed = True
        raise SimulationError(message) from None

    def blew_up(self, actor: LiveActor) -> NoReturn:
        self.fail(f"the state of {actor._label()} is no longer finite")

    def read(self, bodies: Ids) -> BodyStates:
        """The bodies' states, known to be finite."""
        if not len(bodies):
            space = self.space
            parts = (space.zero, space.identity, space.zero, space.still)
            p, r, v, w = (np.empty((0, *np.shape(part))) for part in parts)
            return BodyStates(p, r, v, w, np.empty(0, np.bool_))
        states = self.driver.read_bodies(bodies)
        for column in states[:4]:
            if not -LARGEST < column.min() <= column.max() < LARGEST:
                sane = (np.abs(column) < LARGEST).reshape(len(bodies), -1).all(axis=1)
                self.blew_up(self.actors[int(bodies[sane.argmin()])])
        return states
