"""What changes in a world apart from its poses, as edits to the lists of a scene."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import msgspec

from physplug.formats.native import description_from, description_to
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.affectors import AffectorDef, ZoneDef
from physplug.model.description import Description
from physplug.model.errors import InvalidValueError
from physplug.model.file_names import with_file
from physplug.model.joints import JointDef
from physplug.model.materials import MaterialDef
from physplug.model.scene import Scene

_PARTS: dict[str, type[Description]] = {
    "settings": Scene,
    "materials": MaterialDef,
    "actors": ActorDef,
    "shapes": ShapeDef,
    "joints": JointDef,
    "zones": ZoneDef,
    "affectors": AffectorDef,
}
_LISTS = ("materials", "actors", "joints", "zones", "affectors")


class Change(NamedTuple):
    """Items are taken out of a list, and then others are put at an index, or just past its end."""

    part: str
    """The list. `settings` has one item, and those of `actors` come without their shapes."""
    actor: int | None
    """Whose shapes they are."""
    removed: tuple[int, ...]
    put: tuple[tuple[int, Any], ...]

    def with_files(self, renamed: Callable[[Any], str]) -> Change:
        return self._replace(put=tuple((i, with_file(item, renamed)) for i, item in self.put))

    def to_line(self) -> bytes:
        put = [(index, description_to(item)) for index, item in self.put]
        return json.dumps(self._replace(put=tuple(put))._asdict()).encode() + b"\n"

    @staticmethod
    def from_line(line: bytes) -> Change:
        stored = msgspec.convert(json.loads(line), _Stored)
        if stored.part not in _PARTS:
            raise InvalidValueError(f"a change is to the unknown part {stored.part!r:.60}.")
        put = [(index, description_from(_PARTS[stored.part], data)) for index, data in stored.put]
        return Change(stored.part, stored.actor, stored.removed, tuple(put))


class _Stored(msgspec.Struct, forbid_unknown_fields=True):
    part: str
    actor: int | None
    removed: tuple[int, ...]
    put: list[tuple[int, dict[str, Any]]]


class Edition:
    """A recording's scene, with its first changes made."""

    def __init__(self, scene: Scene[Any]) -> None:
        self._first = scene
        self._lists: dict[str, list[Any]] = {part: list(getattr(scene, part)) for part in _LISTS}
        self._lists["settings"] = [scene]
        self._shapes: dict[int, list[ShapeDef]] = {}
        self._scene: Scene[Any] | None = scene
        self.revision = 0

    def advance(self, changes: Sequence[Change], revision: int) -> None:
        for change in changes[self.revision : revision]:
            items = self._items(change)
            for index in sorted(change.removed, reverse=True):
                del items[index]
            for index, item in change.put:
                items[index : index + 1] = [item]
            self._scene = None
        self.revision = revision

    def _items(self, change: Change) -> list[Any]:
        if change.part != "shapes":
            if change.part == "actors":
                for index, _ in change.put:
                    self._shapes_of(index)
            return self._lists[change.part]
        return self._shapes_of(change.actor or 0)

    def _shapes_of(self, column: int) -> list[ShapeDef]:
        if column not in self._shapes:
            self._shapes[column] = list(self._first.actors[column].shapes)
        return self._shapes[column]

    @property
    def scene(self) -> Scene[Any]:
        if self._scene is None:
            first, lists = self._first, {part: self._lists[part] for part in _LISTS}
            lists["actors"] = [
                actor.replace(shapes=self._shapes[column]) if column in self._shapes else actor
                for column, actor in enumerate(lists["actors"])
            ]
            (settings,) = self._lists["settings"]
            self._scene = settings.replace(**lists, images=first.images, folder=first.folder)
        return self._scene
