"""Live zones."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from physplug.api.affector import Zone
from physplug.api.documentation import documented
from physplug.api.events import ZoneEnter, ZoneLeave
from physplug.api.handle import NameOptions
from physplug.api.types import VectorLike
from physplug.driver.specs import Flags, Floats
from physplug.geometry.space import Space
from physplug.model.affectors import Region, ZoneDef
from physplug.model.geometry import Box
from physplug.runtime.handles import ENDED, LiveNamed, known_options, own
from physplug.runtime.objects.actors import LiveActor
from physplug.runtime.state.columns import squares
from physplug.runtime.state.journal import whole
from physplug.runtime.state.records import ZoneRecord
from physplug.runtime.state.registry import Registry
from physplug.runtime.state.scenes import zone_position


@documented
class LiveZone(LiveNamed[ZoneRecord], Zone[Any, Any, Any]):
    __slots__ = ("_members",)

    _NOUN = "zone"

    def _adopt(self, record: ZoneRecord) -> None:
        super()._adopt(record)
        self._members: frozenset[LiveActor] = frozenset()
        """Those that have had their enter and not their leave."""

    def _keys(self) -> Iterator[tuple[str, Hashable]]:
        yield from super()._keys()
        yield "follow", self._record.definition.follow

    @property
    def regions(self) -> Sequence[Region]:
        return self._live().definition.regions

    @property
    def position(self) -> Any:
        return zone_position(self._sim.space, self._live(), self._sim.clock.time)

    @position.setter
    def position(self, position: VectorLike) -> None:
        self._change(position=self._sim.space.vector(position, "position"))

    @property
    def velocity(self) -> Any:
        return self._sim.space.widened(self._live().definition.velocity, "velocity")

    @velocity.setter
    def velocity(self, velocity: VectorLike) -> None:
        self._change(velocity=self._sim.space.vector(velocity, "velocity"))

    @property
    def follow(self) -> Any:
        followed = self._live().definition.follow
        return None if followed is None else self._registry.actors[followed]

    @follow.setter
    def follow(self, actor: Any) -> None:
        if actor is None:
            self._change(follow=None, position=self._origin())
        else:
            followed = own(self._registry, actor, LiveActor, "follow")
            self._change(follow=followed._id, position=self._sim.space.zero)

    @whole
    def _change(self, **changes: Any) -> None:
        sim = self._editing()
        definition = self._record.definition.replace(**{"position": self.position, **changes})
        sim.journal.keep_handle(self)
        self._record = replace(self._record, definition=definition, since=sim.clock.time)
        self._table.refile(self)

    def _origin(self) -> Any:
        return self.position if self.follow is None else self.position + self.follow.position

    def _holds(self, points: Floats) -> Flags:
        space, origin = self._sim.space, self._origin()
        inside = np.zeros(len(points), np.bool_)
        for region in self.regions:
            arms = points - (origin + space.widened(region.offset, "offset"))
            if not isinstance(region, Box):
                inside |= squares(arms) <= region.radius**2
                continue
            if region.rotation:
                arms = space.rotate_rows(np.array(space.inverse(region.rotation)), arms)
            inside |= (np.abs(arms) <= np.array(region.size) / 2).all(axis=1)
        return inside

    def _top(self, up: Any) -> float:
        """The height of its highest point."""
        space = self._sim.space
        heights = []
        for region in self.regions:
            if isinstance(region, Box):
                local = up.rotated(space.inverse(region.rotation or space.identity))
                reach = sum(abs(u) * size / 2 for u, size in zip(local, region.size, strict=True))
            else:
                reach = region.radius
            heights.append(up.dot(self._origin() + space.widened(region.offset, "offset")) + reach)
        return float(max(heights))

    @property
    def actors(self) -> Sequence[LiveActor]:
        columns = self._registry.columns()
        inside = self._holds(columns.centers(self._sim.read(columns.ids)))
        return sorted((columns.actors[row] for row in np.flatnonzero(inside)), key=_serial)

    def _take_members(self, members: frozenset[LiveActor]) -> None:
        before, queue = self._members, self._registry.events.queue
        left = [ZoneLeave(self, actor) for actor in sorted(before - members, key=_serial)]
        entered = [ZoneEnter(self, actor) for actor in sorted(members - before, key=_serial)]
        self._members = members
        queue += (*left, *entered)

    @whole
    def destroy(self) -> None:
        journal = self._editing().journal
        journal.keep_handle(self)
        journal.keep(self, "_members")
        journal.keep_length(self._registry.events.queue)
        for affector in self._registry.affectors.having("zone", self._id):
            affector.destroy()
        self._take_members(frozenset())
        self._registry.zones.release(self._id)
        self._id = ENDED


def _serial(actor: LiveActor) -> int:
    return actor._record.serial


def check_zone(space: Space, zone: ZoneDef) -> None:
    """Refuse a zone of the other dimension."""
    space.widened(zone.position, "a zone's position")
    space.widened(zone.velocity, "a zone's velocity")
    for region in zone.regions:
        space.pieces(region)


def create_zone(
    registry: Registry,
    regions: Sequence[Region],
    follow: object,
    options: dict[str, Any],
    **placing: Any,
) -> LiveZone:
    registry.sim.require_unlocked()
    known_options(options, NameOptions.__optional_keys__, "create_zone")
    user_data = options.pop("user_data", None)
    options.update({name: value for name, value in placing.items() if value is not None})
    if follow is not None:
        options["follow"] = own(registry, follow, LiveActor, "follow")._id
    definition = ZoneDef(regions, **options)
    check_zone(registry.sim.space, definition)
    zone = admit_zone(registry, definition)
    zone.user_data = user_data
    return zone


def admit_zone(registry: Registry, definition: ZoneDef) -> LiveZone:
    record = ZoneRecord(
        registry.next_serial(), registry.zones.next_id(), definition, registry.sim.clock.time
    )
    zone = LiveZone(registry, record)
    zone._newborn()
    registry.zones.admit(zone)
    return zone


def report_crossings(registry: Registry) -> None:
    columns = registry.columns()
    centers = columns.centers(registry.sim.read(columns.ids))
    for zone in registry.zones.values():
        rows = np.flatnonzero(zone._holds(centers)).tolist()
        zone._take_members(frozenset([columns.actors[row] for row in rows]))
