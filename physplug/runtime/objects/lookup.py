"""Finding handles by name, tag and custom property."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from physplug.api.world import SearchOptions
from physplug.model.errors import InvalidValueError, NotFoundError, suggestion
from physplug.runtime.handles import known_options
from physplug.runtime.state.tables import Table


def named(table: Table[Any], name: object) -> list[Any]:
    if isinstance(name, str):
        return table.having("name", name)
    return [handle for handle in table.values() if handle.name == name]


def only_one(table: Table[Any], name: str, noun: str) -> Any:
    return the_one(named(table, name), table.values(), name, noun)


def the_one(found: Sequence[Any], handles: Iterable[Any], name: str, noun: str) -> Any:
    """`handles` are looked at only for a suggestion."""
    if len(found) == 1:
        return found[0]
    if found:
        call = {"actor": "actors_named", "shape": "find_shapes", "joint": "find_joints"}.get(noun)
        advice = f" Use {call} to get them all." if call else ""
        raise NotFoundError(f"{len(found)} {noun}s are named {name!r}.{advice}")
    names = {handle.name for handle in handles if handle.name}
    raise NotFoundError(f"No {noun} is named {name!r}.{suggestion(str(name), names)}")


def matching(table: Table[Any], wanted: Mapping[str, Any]) -> list[Any]:
    known_options(wanted, SearchOptions.__optional_keys__, "A search")
    properties = wanted.get("properties", {})
    if not isinstance(properties, Mapping):
        raise InvalidValueError(f"properties must be a mapping, not {properties!r:.60}.")

    def matches(named: Any) -> bool:
        return (
            wanted.get("name", named.name) == named.name
            and ("tag" not in wanted or wanted["tag"] in named.tags)
            and all(
                key in named.properties and (value is None or named.properties[key] == value)
                for key, value in properties.items()
            )
        )

    field = next((each for each in ("name", "tag") if isinstance(wanted.get(each), str)), None)
    handles = table.values() if field is None else table.having(field, wanted[field])
    return [handle for handle in handles if matches(handle._record.definition)]
