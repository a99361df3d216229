"""The JSON Schema of our format, made from the model. Run this module to write it anew."""

import inspect
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeAlias

import msgspec

from physplug.formats.native.descriptions import DEGREES, VERSION, angle_fields, choices_for
from physplug.formats.native.includes import Include
from physplug.formats.native.reader import (
    ACTOR_DEFAULTS,
    GROUP_LISTS,
    SHAPE_DEFAULTS,
    GroupFrame,
    Repetition,
)
from physplug.model.actors import ShapeDef
from physplug.model.affectors import AffectorDef
from physplug.model.appearance import Visual
from physplug.model.description import Description
from physplug.model.joints import JointDef
from physplug.model.scene import Scene

Schema: TypeAlias = dict[str, Any]

SCHEMA_FILE = Path(__file__).with_name("scene.schema.json")

_REFERENCE = {"type": ["string", "integer", "null"], "description": "A name or an index."}
_REFERENCES = {
    "JointDef": ("first", "second"),
    "ZoneDef": ("follow",),
    "AffectorDef": ("zone",),
    "Image": ("actor",),
}


def _ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _any_of(*choices: Schema) -> Schema:
    return {"anyOf": list(choices)}


def _list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _table(properties: Schema, **more: Any) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False, **more}


def _picked(definition: Schema, keys: Collection[str]) -> Schema:
    return {key: value for key, value in definition["properties"].items() if key in keys}


def _settled(part: Schema) -> Schema:
    """Versions of msgspec differ in where they put null, and in how they indent a docstring."""
    if "anyOf" in part:
        part["anyOf"].sort(key=lambda choice: choice == {"type": "null"})
    if isinstance(part.get("description"), str):
        part["description"] = inspect.cleandoc(part["description"])
    return part


def schema() -> Schema:
    _, found = msgspec.json.schema_components([Scene, GroupFrame, Repetition, Include])
    parts: Schema = json.loads(msgspec.json.encode(found), object_hook=_settled)
    for definition in parts.values():
        _allow_degrees(definition["properties"])
    for name, keys in _REFERENCES.items():
        parts[name]["properties"] |= dict.fromkeys(keys, _REFERENCE)
    shape, actor = parts["ShapeDef"], parts["ActorDef"]
    shape["properties"]["material"] = _any_of({"type": "string"}, _ref("MaterialDef"))
    shared = _picked(shape, SHAPE_DEFAULTS)
    _share_table(parts, Visual, "geometry")
    for holder, field in ((ShapeDef, "geometry"), (JointDef, "joint"), (AffectorDef, "affector")):
        _share_table(parts, holder, field)

    repeat = {"repeat": _any_of(_ref("Repetition"), _list_of(_ref("Repetition")))}
    defaults = {"defaults": _ref("Defaults")}
    parts["Defaults"] = _table(_picked(actor, ACTOR_DEFAULTS) | shared)
    actor["properties"] |= shared | repeat
    root = parts.pop("Scene")
    keys = root["properties"]
    del keys["folder"]
    included = _any_of({"type": "string"}, _ref("Include"))
    keys["include"] = _any_of(included, _list_of(included))
    keys["actors"] = _list_of(_any_of(_ref("ActorDef"), _ref("Group")))
    by_name = {"type": "object", "additionalProperties": _ref("MaterialDef")}
    keys["materials"] = _any_of(by_name, keys["materials"])
    parts["Group"] = _table(
        parts.pop("GroupFrame")["properties"] | repeat | defaults | _picked(root, GROUP_LISTS),
        anyOf=[{"required": ["actors"]}, {"required": ["joints"]}],
    )
    parts["Degrees"] = {"type": "string", "pattern": DEGREES}
    axis_angle = {
        "axis": _list_of({"type": "number"}),
        "angle": _any_of({"type": "number"}, _ref("Degrees")),
    }
    parts["AxisAngle"] = _table(axis_angle, required=["axis", "angle"])
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "physplug scene",
        **_table(
            {"$schema": {"type": "string"}, "physplug": {"enum": list(range(1, VERSION + 1))}}
            | keys
            | defaults
        ),
        "$defs": dict(sorted(parts.items())),
    }


def _allow_degrees(properties: Schema) -> None:
    for key in angle_fields() & properties.keys():
        is_point = key == "position" and properties[key].get("type") != "number"
        if "enum" not in properties[key] and not is_point:
            angles = _list_of(_any_of({"type": "number"}, _ref("Degrees")))
            forms = [_ref("Degrees"), angles, *[_ref("AxisAngle")] * key.endswith("rotation")]
            properties[key] = _any_of(properties[key], *forms)


def _share_table(parts: Schema, holder: type[Description], field: str) -> None:
    """Make the holder a choice among what it wraps, each with the holder's keys added."""
    own = parts[holder.__name__]["properties"]
    del own[field]
    names = [kind.__name__ for kind in choices_for(holder, field).values()]
    pointers = {key: _ref(f"{holder.__name__}Keys/properties/{key}") for key in own}
    for name in names:
        parts[f"{name}As{holder.__name__}"] = parts[name] | {
            "properties": parts[name]["properties"] | pointers
        }
    parts[f"{holder.__name__}Keys"] = {"properties": own}
    parts[holder.__name__] = _any_of(*(_ref(f"{name}As{holder.__name__}") for name in names))
    used = json.dumps(parts)
    for name in names:
        if json.dumps(_ref(name)) not in used:
            del parts[name]


def schema_text() -> str:
    """A definition a line."""
    whole = schema()
    lines = [f"{json.dumps(name)}: {json.dumps(part)}" for name, part in whole.pop("$defs").items()]
    return json.dumps(whole)[:-1] + ', "$defs": {\n' + ",\n".join(lines) + "\n}}\n"


if __name__ == "__main__":
    SCHEMA_FILE.write_text(schema_text(), encoding="utf-8")
