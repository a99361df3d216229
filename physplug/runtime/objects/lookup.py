"""Finding handles by name, tag and custom property."""

from collections.abc import Iterable, Mapping
from typing import Any

from physplug.api.world import SearchOptions
from physplug.model.errors import InvalidValueError, NotFoundError, suggestion
from physplug.runtime.handles import known_options


def the_one(handles: Iterable[Any], name: str, noun: str) -> Any:
    handles = list(handles)
    found = [handle for handle in handles if handle.name == name]
    if len(found) == 1:
        return found[0]
    if found:
        call = {"actor": "actors_named", "shape": "find_shapes", "joint": "find_joints"}.get(noun)
        advice = f" Use {call} to get them all." if call else ""
        raise NotFoundError(f"{len(found)} {noun}s are named {name!r}.{advice}")
    names = {handle.name for handle in handles if handle.name}
    raise NotFoundError(f"No {noun} is named {name!r}.{suggestion(str(name), names)}")


def matching(handles: Iterable[Any], wanted: Mapping[str, Any]) -> list[Any]:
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

    return [handle for handle in handles if matches(handle._record.definition)]
