"""Custom properties as one flat table, with the defaults of their classes."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from pytiled_parser.util import parse_color

from physplug.formats.access import folders_above, not_admitted
from physplug.formats.faults import Fault
from physplug.formats.tiled.files import Files, beside
from physplug.formats.tiled.nodes import Node, Property, json_property
from physplug.model import checks
from physplug.model.description import Color
from physplug.model.file_names import relative_name
from physplug.model.limits import MAX_NESTING

Table: TypeAlias = dict[str, Any]

_TRUTH = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False, "": False}


def flag(value: Any, name: str) -> bool:
    word = str(value).strip().lower()
    if word not in _TRUTH:
        raise Fault(f"the property {name!r:.60} must be true or false, not {value!r:.60}.")
    return _TRUTH[word]


def number(value: Any, name: str) -> float:
    try:
        return checks.number(float(value), name, largest=1e308)
    except (TypeError, ValueError):
        raise Fault(f"the property {name!r:.60} must be a number, not {value!r:.60}.") from None


def color(value: str) -> Color:
    """Tiled puts alpha first."""
    try:
        return Color(*parse_color(value.strip()))
    except ValueError:
        raise Fault(f"a colour must be #rrggbb or #aarrggbb, not {value!r:.60}.") from None


def class_of(node: Node) -> str:
    """Tiled 1.9 wrote that of an object or a tile as `class`, and the others write `type`."""
    return node.word("class") or node.word("type")


class Properties:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._defaults: dict[str, Table] = {}

    def of(self, node: Node, holder: str = "") -> Table:
        """Its own. `holder` is the file that it is in."""
        return self._flat(node.properties(), holder, 0)

    def with_class(self, node: Node, holder: str = "") -> Table:
        """For a map, a layer or a tileset."""
        return self.defaults(node.word("class")) | self.of(node, holder)

    def defaults(self, name: str, depth: int = 0) -> Table:
        if name and name not in self._defaults:
            holder, members = self._classes.get(name, ("", []))
            self._defaults[name] = self._flat(members, holder, depth + 1)
        return self._defaults.get(name, {})

    def _flat(self, properties: Iterable[Property], holder: str, depth: int) -> Table:
        if depth > MAX_NESTING:
            raise Fault(f"classes are nested beyond the limit of {MAX_NESTING} levels.")
        table: Table = {}
        for name, kind, value, custom_type in properties:
            if kind not in ("class", "list"):
                table[name] = _typed(name, kind, value, holder)
                continue
            defaults = self.defaults(custom_type, depth) if kind == "class" else {}
            self._files.count_copies(len(defaults))
            for member, given in (defaults | self._flat(value or (), holder, depth + 1)).items():
                # JSON does not give a member's type, and its class does.
                if isinstance(defaults.get(member), Color) and isinstance(given, str):
                    given = _typed(member, "color", given, holder)
                elif type(defaults.get(member)) is float and type(given) is int:
                    given = float(given)
                table[f"{name}.{member}"] = given
        return table

    @cached_property
    def _classes(self) -> dict[str, tuple[str, list[Property]]]:
        """From the nearest Tiled project, or else from the older file of object types."""
        files = self._files
        start = Path(os.path.realpath(files.folder))
        for folder in dict.fromkeys((start, *folders_above(start))):
            projects = sorted(folder.glob("*.tiled-project"))
            for path in projects[:1] or folder.glob("objecttypes.xml"):
                name = relative_name(path, start)
                if not files.admits(name):
                    outside = not_admitted(name, files.folder)
                    files.remarks.add("", f"classes have no defaults, as {outside}")
                    return {}
                if len(projects) > 1:
                    files.remarks.add("", f"of several Tiled projects, {name!r} gives the classes.")
                with files.opened(name, "project") as root:
                    return {kind: (name, members) for kind, members in _classes_in(root)}
        return {}


def _classes_in(root: Node) -> Iterator[tuple[str, list[Property]]]:
    if root.kind == "objecttypes":
        for each in root.parts("objecttype"):
            members = (member.attributes for member in each.parts("property"))
            given = [json_property(m | {"value": m.get("default", "")}) for m in members]
            yield each.word("name"), given
        return
    for each in root.parts("propertytypes"):
        if each.kind == "class":
            yield each.word("name"), [json_property(m.attributes) for m in each.parts("members")]


def _typed(name: str, kind: str, value: Any, holder: str) -> Any:
    match kind:
        case "bool":
            return flag(value, name)
        case "float":
            return number(value or 0, name)
        case "int" | "object":
            return round(number(value or 0, name))
        case "color" if value:
            return color(value)
        case "file":
            return beside(holder, checks.instance(value, str, name))
    return value
