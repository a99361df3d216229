"""Finding what has changed in a live world.

A change swaps a handle's record, so one comparison of two lists tells that a table is as it was.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any

from physplug.api.world import AnyWorld
from physplug.model.actors import ActorDef
from physplug.model.affectors import AffectorDef, AffectorType
from physplug.model.scene import Scene
from physplug.recording.changes import Change
from physplug.runtime.state.scenes import zone_position

_record = attrgetter("_record")
_OF_THE_MOMENT = frozenset(("shapes", "position", "rotation", "velocity", "angular_velocity"))


class _Table:
    """A table's records when it was last looked at."""

    def __init__(self, handles: Mapping[int, Any]) -> None:
        self._handles = handles
        self._records = list(map(_record, handles.values()))
        self._known = dict(zip(handles.values(), self._records, strict=True))

    def changed(self) -> list[Any]:
        """The handles that have come, gone or changed since."""
        records = list(map(_record, self._handles.values()))
        if records == self._records:
            return []
        before, now = self._known, dict(zip(self._handles.values(), records, strict=True))
        changed = [handle for handle, record in now.items() if before.get(handle) is not record]
        changed += [handle for handle in before if handle not in now]
        self._records, self._known = records, now
        return changed


class Watch:
    """`actors` and `joints` give the handles' columns, and are kept up to date by the caller."""

    def __init__(
        self,
        world: AnyWorld,
        start: Scene[Any],
        actors: Mapping[Any, int],
        joints: Mapping[Any, int],
    ) -> None:
        self._world, self._actors, self._joints = world, actors, joints
        self._core = core = world._core  # type: ignore[attr-defined]
        self._start_time = world.time
        self._tables = {
            name: _Table(getattr(core.registry, name))
            for name in ("actors", "shapes", "joints", "zones", "affectors")
        }
        self._described: dict[Any, tuple[Any, Any]] = {}
        """Each handle's definition, and its description in the recording."""
        self._shapes: dict[Any, dict[Any, Any]] = {}
        self._owners: dict[Any, Any] = {}
        self._settings = core.sim.settings
        self._lists = {part: getattr(start, part) for part in ("materials", "zones", "affectors")}

    def introduce(self, handle: Any, description: Any) -> None:
        self._described[handle] = handle._record.definition, description
        if isinstance(description, ActorDef):
            self._look_at_shapes(handle)

    def changes(self) -> Iterator[Change]:
        changed = {name: table.changed() for name, table in self._tables.items()}
        if self._core.sim.settings is not self._settings:
            self._settings = self._core.sim.settings
            yield Change("settings", None, (), ((0, self._settings),))
        for part, columns in (("actors", self._actors), ("joints", self._joints)):
            revised = ((each, self._revised(each)) for each in changed[part] if each.alive)
            if put := tuple((columns[each], new) for each, new in revised if new is not None):
                yield Change(part, None, (), put)
        owners = (s.actor if s.alive else self._owners.get(s) for s in changed["shapes"])
        for actor in dict.fromkeys(owners):
            if actor is not None and actor.alive:
                yield from self._of_shapes(actor)
        named = [each for same in self._core.registry.named_materials.values() for each in same]
        yield from self._of_list("materials", [_record(each).definition for each in named])
        if changed["zones"] or changed["affectors"]:
            yield from self._of_list("zones", list(self._zones()))
            yield from self._of_list("affectors", list(self._affectors()))

    def _revised(self, handle: Any) -> Any:
        """Only what changed is taken over, as a recorded joint has its whole turns built in."""
        (before, described), now = self._described[handle], handle._record.definition
        if now is before:
            return None
        new = _with_differences(described, before, now)
        self._described[handle] = now, new
        if new is described:
            return None
        return new.replace(shapes=()) if handle in self._actors else new

    def _look_at_shapes(self, actor: Any) -> dict[Any, Any]:
        now = self._shapes[actor] = {shape: shape._record.definition for shape in actor.shapes}
        self._owners.update(dict.fromkeys(now, actor))
        return now

    def _of_shapes(self, actor: Any) -> Iterator[Change]:
        before, now = self._shapes[actor], self._look_at_shapes(actor)
        removed = tuple(index for index, shape in enumerate(before) if shape not in now)
        put = _differing([old for shape, old in before.items() if shape in now], now.values())
        if removed or put:
            yield Change("shapes", self._actors[actor], removed, put)

    def _of_list(self, part: str, now: Sequence[Any]) -> Iterator[Change]:
        before, self._lists[part] = self._lists[part], now
        removed, put = tuple(range(len(now), len(before))), _differing(before, now)
        if removed or put:
            yield Change(part, None, removed, put)

    def _zones(self) -> Iterator[Any]:
        """Each where its velocity would have had it when the recording began."""
        core = self._core
        for record in map(_record, core.registry.zones.values()):
            followed = core.registry.actors.get(record.definition.follow)
            position = zone_position(core.sim.space, record, self._start_time)
            yield record.definition.replace(follow=self._actors.get(followed), position=position)

    def _affectors(self) -> Iterator[AffectorDef]:
        registry = self._core.registry
        zones = {id_: index for index, id_ in enumerate(registry.zones)}
        for record in map(_record, registry.affectors.values()):
            source: Any = record.source
            if isinstance(record.source, AffectorType):
                yield AffectorDef(source, zones.get(record.zone), record.mask)


def _differing(before: Sequence[Any], now: Iterable[Any]) -> tuple[tuple[int, Any], ...]:
    return tuple(
        (index, item)
        for index, item in enumerate(now)
        if index >= len(before) or (item is not before[index] and item != before[index])
    )


def _with_differences(described: Any, before: Any, now: Any) -> Any:
    differences = {}
    for field in now.__struct_fields__:
        old, new = getattr(before, field), getattr(now, field)
        if field not in _OF_THE_MOMENT and old != new:
            inner = field == "joint"
            differences[field] = _with_differences(described.joint, old, new) if inner else new
    return described.replace(**differences) if differences else described
