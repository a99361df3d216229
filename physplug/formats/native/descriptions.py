"""Tables of keys as the model's descriptions. What a table may hold follows from the model."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar, get_args, get_origin

import msgspec
from msgspec.structs import FieldInfo, fields

from physplug.formats.faults import Fault, at, each, one_of, shown
from physplug.model import checks
from physplug.model.description import Description
from physplug.model.errors import suggestion
from physplug.model.scene import Scene
from physplug.model.units import units_of
from physplug.model.vectors import Quaternion

D = TypeVar("D", bound=Description)

VERSION = 2
DEGREES = r"^\s*([-+]?(?:\d+\.?\d*|\.\d+))\s*(?:deg|°)\s*$"
_TYPE_WORDS = {
    "float": "a number",
    "int": "a whole number",
    "str": "text",
    "bool": "true or false",
    "array": "a list",
    "object": "a table of keys",
}


_NESTED = {
    "material": ("density", "friction", "restitution"),
    "filter": ("category", "mask", "group"),
    "style": ("fill", "stroke", "stroke_width"),
    "motor": ("speed", "max_effort"),
    "spring": ("frequency", "damping_ratio", "stiffness", "damping"),
}
_OTHER_WORDS = {
    "position": ("offset", "anchor", "center"),
    "center": ("offset", "position"),
    "angle": ("rotation",),
    "static": ('kind = "static"',),
    "dynamic": ('kind = "dynamic"',),
    "kinematic": ('kind = "movable"',),
    "color": ("style = { fill = ... }", "fill"),
    "width": ("size = [width, height]",),
    "height": ("size = [width, height]",),
    "elasticity": ("restitution", "material = { restitution = ... }"),
    "bounce": ("restitution", "material = { restitution = ... }"),
    "points": ("vertices",),
    "body1": ("first",),
    "body2": ("second",),
    "bodies": ("actors", "first and second"),
    "dt": ("time_step",),
}
_SETTINGS = (
    "gravity",
    "time_step",
    "substeps",
    "iterations",
    "friction_mixing",
    "restitution_mixing",
    "sleep",
    "units_per_meter",
    "bounds",
    "window",
    "backend_options",
)


@cache
def fields_of(kind: type[Description]) -> dict[str, FieldInfo]:
    return {field.name: field for field in fields(kind)}


@cache
def choices_for(holder: type[Description], field: str) -> dict[str, type[Description]]:
    """The descriptions that a field can hold, by their `type` in a file."""
    return _tagged(described(fields_of(holder)[field].type))


def described(annotation: Any) -> list[type[Description]]:
    """The descriptions in a type, such as the Motor of `Motor | None`."""
    if isinstance(annotation, type) and issubclass(annotation, Description):
        return [annotation]
    return [kind for part in get_args(annotation) for kind in described(part)]


def _angle_fields(kind: type[Description]) -> Iterator[str]:
    for name, unit in units_of(kind).items():
        if unit is None:
            for part in described(fields_of(kind)[name].type):
                yield from _angle_fields(part)
        elif unit.kind in ("angle", "turn", "rotation") and not unit.mass:
            yield name


@cache
def angle_fields() -> frozenset[str]:
    """The keys that take degrees. `position` does only where it is one number, as in a drive."""
    return frozenset(_angle_fields(Scene))


def _tagged(kinds: Sequence[type[Description]]) -> dict[str, type[Description]]:
    return {str(kind.__struct_config__.tag): kind for kind in kinds}


def table(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Fault(f"expected a table of keys, not {shown(value)}.")
    return value


def refuse_unknown(data: Mapping[str, Any], known: Collection[str]) -> None:
    for key in data:
        if key not in known:
            hint = _where_it_belongs(str(key).lower(), known) or suggestion(str(key).lower(), known)
            hint = hint or f" The keys here are {', '.join(known)}."
            raise Fault(f"unknown key {key!r:.60}.{hint}")


def _where_it_belongs(key: str, known: Collection[str]) -> str:
    """For a key that is right elsewhere: in another table, in Python, or in another engine."""
    for holder, keys in _NESTED.items():
        if key in keys and holder in known:
            return f" It goes in the table {holder}: {holder} = {{ {key} = ... }}."
    for other in _OTHER_WORDS.get(key, ()):
        if other.partition(" ")[0] in known:
            return f" Here that is {other}."
    if "shapes" in known and key in ("type", "radius", "size", "vertices"):
        return " It goes in a shape: shapes = [{ type = ..., ... }]."
    if key in _SETTINGS and "gravity" not in known:
        return " It is a setting of the scene, which in TOML must stand above the first [table]."
    if "sensor" in known and "shapes" not in known and key in ("mass", "kind", "velocity"):
        return " It goes in the actor, not in its shape."
    return ""


def chosen(data: Mapping[str, Any], choices: Mapping[str, type[D]]) -> type[D]:
    name = data.get("type")
    if name is None:
        raise Fault(f"it needs a type: {one_of(choices)}.")
    return choices[_word(name, choices, "type")]


def _word(value: Any, options: Collection[str], place: str = "") -> str:
    word = value.strip().lower() if isinstance(value, str) else ""
    if word not in options:
        hint = suggestion(word, options)
        raise Fault(f"expected {one_of(options)}, not {shown(value)}.{hint}", place)
    return word


def build(kind: type[D], data: Any, also_known: Collection[str] = ()) -> D:
    """`also_known` are the keys that the caller took out, to be suggested for a wrong one."""
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError:
        pass
    # Field by field is slower, but it knows more ways to write a value, and says what is wrong.
    known = fields_of(kind)
    tag = ["type"] if kind.__struct_config__.tag else []
    refuse_unknown(table(data), [*tag, *known, *also_known])
    for name, field in known.items():
        if field.required and name not in data:
            raise Fault(f"the key {name!r} is missing.")
    given = {}
    for name, value in data.items():
        if name in known:
            with at(name):
                given[name] = converted(name, value, known[name].type)
    return kind(**given)


def converted(name: str, value: Any, annotation: Any) -> Any:
    kinds = described(annotation)
    if not kinds or value is None:
        turns = float in get_args(annotation) if name == "position" else name in angle_fields()
        return _plain(_angles(name, value) if turns else value, annotation)

    def one(item: Any) -> Any:
        if isinstance(item, Description):
            return item
        tagged = kinds[0].__struct_config__.tag
        return build(chosen(table(item), _tagged(kinds)) if tagged else kinds[0], item)

    return each(value, "", one) if get_origin(annotation) is Sequence else one(value)


def _angles(name: str, value: Any) -> Any:
    if isinstance(value, str) and (degrees := re.match(DEGREES, value)):
        return math.radians(float(degrees[1]))
    if isinstance(value, list):
        return [_angles("", part) if isinstance(part, str) else part for part in value]
    if isinstance(value, dict) and name.endswith("rotation"):
        refuse_unknown(value, ("axis", "angle"))
        axis = checks.vec3(checks.direction(value.get("axis"), "axis"), "axis")
        angle = checks.number(_angles("", value.get("angle")), "angle")
        return Quaternion.from_axis_angle(axis, angle)
    return value


def _plain(value: Any, annotation: Any) -> Any:
    try:
        return msgspec.convert(value, annotation, strict=False)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$")
    if isinstance(value, str) and (word := value.lower()) in ("yes", "no") and annotation is bool:
        return word == "yes"
    place = place.rstrip("`").replace("[...]", "")
    if options := [option for option in get_args(annotation) if isinstance(option, str)]:
        return _word(value, options)
    if types := re.fullmatch(r"Expected `(.*)`, got `(.*)`", cause):
        wanted = [_TYPE_WORDS[word] for word in types[1].split(" | ") if word in _TYPE_WORDS]
        found = _TYPE_WORDS.get(types[2], types[2]) if place else shown(value)
        cause = f"expected {one_of(wanted or [types[1]])}, not {found}"
    raise Fault(f"{cause[0].lower()}{cause[1:].replace('`', '')}.", place)
