"""R.U.B.E's values: what is missing is zero, a vector may be 0, and a string is a float's bits."""

import re
import struct
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from physplug.formats.faults import Fault, Remarks, at, each, located, shown
from physplug.formats.text import repeated_key
from physplug.model import checks
from physplug.model.description import Color, PropertyValue, Vector
from physplug.model.errors import InvalidValueError, suggestion
from physplug.model.vectors import ZERO, Vec2

T = TypeVar("T")
Record: TypeAlias = dict[str, Any]

NAME_KEYS = "name path customProperties"
_HEX = re.compile(r"[0-9a-fA-F]{8}")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_LARGEST = checks.LARGEST
_new = tuple.__new__


def as_number(value: Any) -> float:
    if isinstance(value, str):
        if _HEX.fullmatch(value):
            value = struct.unpack(">f", bytes.fromhex(value))[0]
        elif re.fullmatch(r"\s*[-+]?\d*,\d+\s*", value):
            raise Fault(f"{value!r} has a decimal comma, where a point is needed.")
        elif re.fullmatch(r"\s*[-+]?(\d{1,6}|\d*\.\d+([eE][-+]?\d+)?)\s*", value):
            value = float(value)
        else:
            raise Fault(f"expected a number or the 8 hex digits of one, not {shown(value)}.")
    elif type(value) not in (int, float):
        raise Fault(f"expected a number, not {shown(value)}.")
    # Files say "no cap" with the largest float, and the model checks each field's own range.
    return checks.number(value, "it", largest=1e308)


def number(record: Record, key: str, default: float = 0.0) -> float:
    value = record.get(key, default)
    if type(value) is float and -_LARGEST <= value <= _LARGEST:
        return value
    try:
        return float(value) if type(value) is int and abs(value) < 2**53 else as_number(value)
    except (Fault, InvalidValueError) as error:
        raise located(error, key) from None


def integer(record: Record, key: str, default: int = 0) -> int:
    value = record.get(key, default)
    if type(value) is int:
        return value
    if isinstance(value, str) and re.fullmatch(r"-?\d{1,7}", value):
        return int(value)
    exact = number(record, key, default)
    if exact != int(exact):
        raise Fault(f"expected a whole number, not {shown(value)}.", key)
    return int(exact)


def flag(record: Record, key: str, default: bool = False) -> bool:
    value = record.get(key, default)
    if value is True or value is False:
        return value
    truth = default if value is None else _TRUTH.get(str(value).strip().lower())
    if truth is None:
        raise Fault(f"expected true or false, not {shown(value)}.", key)
    return truth


def string(record: Record, key: str) -> str:
    value = record.get(key)
    if value is not None and not isinstance(value, str):
        raise Fault(f"expected text, not {shown(value)}.", key)
    return value or ""


def table(value: Any) -> Record:
    if not isinstance(value, dict):
        raise Fault(f"expected a table of keys, not {shown(value)}.")
    return value


def _coordinates(value: Any) -> Record:
    found = {key.lower(): part for key, part in table(value).items()}
    if unknown := found.keys() - {"x", "y"}:
        raise Fault(f"expected the keys x and y, not {min(unknown)!r}.")
    return found


def vector(record: Record, key: str) -> Vec2:
    value = record.get(key)
    try:
        if type(value) is dict:
            if len(value) != 2 or "x" not in value or "y" not in value:
                value = _coordinates(value)
            return _new(Vec2, (number(value, "x"), number(value, "y")))
        if isinstance(value, list) and len(value) == 2:
            return Vec2(*each(value, "", as_number))
        if value is None or value == 0 or (isinstance(value, str) and as_number(value) == 0):
            return ZERO
        raise Fault(f"expected a vector with x and y, or 0, not {shown(value)}.")
    except (Fault, InvalidValueError) as error:
        raise located(error, key) from None


def point_record(point: Vector) -> Record:
    x, y = point
    return {"x": x, "y": y}


def items(record: Record, key: str, read: Callable[[Any], T]) -> list[T]:
    value = record.get(key)
    return [] if value is None else each(value, key, read)


def numbers(record: Record, key: str) -> list[float]:
    value = record.get(key)
    if type(value) is list and {float, int}.issuperset(map(type, value)):
        return value
    return items(record, key, as_number)


def points(record: Record, key: str) -> tuple[tuple[float, float], ...]:
    value = record.get(key)
    try:
        if type(value) is not dict or len(value) != 2 or "x" not in value or "y" not in value:
            value = _coordinates({} if value is None else value)
        xs, ys = numbers(value, "x"), numbers(value, "y")
        if len(xs) != len(ys):
            raise Fault(f"there are {len(xs)} x values but {len(ys)} y values.")
    except Fault as error:
        raise located(error, key) from None
    return tuple(zip(xs, ys, strict=True))


def color(record: Record, key: str) -> Color:
    parts = numbers(record, key)
    if len(parts) not in (3, 4) or not all(0 <= part <= 255 for part in parts):
        raise Fault("expected red, green, blue and alpha, each from 0 to 255.", key)
    return Color(*map(round, parts))


class Keys:
    """The keys that one kind of record may have."""

    def __init__(self, *words: str) -> None:
        self.known = frozenset(" ".join(words).split())
        self._by_lower_case = {key.lower(): key for key in self.known}

    def checked(self, value: Any, place: str, remarks: Remarks) -> Record:
        """The record with its keys in their usual case. An unknown key is remarked on."""
        if type(value) is dict and self.known.issuperset(value):
            return value
        record: Record = {}
        for key, item in table(value).items():
            if usual := self._by_lower_case.get(key.strip().lower()):
                if record.setdefault(usual, item) != item and record[usual] is not item:
                    raise repeated_key(usual, record[usual], item)
            else:
                remarks.add(place, f"ignored the unknown key {key!r:.60}.{self._near(key)}")
        return record

    def _near(self, key: str) -> str:
        return suggestion(key, sorted(self.known))


_PROPERTY_TYPES: dict[str, Callable[[Record, str], PropertyValue]] = {
    "int": integer,
    "float": number,
    "string": string,
    "bool": flag,
    "vec2": vector,
    "color": color,
}
_PROPERTY_KEYS = Keys("name", *_PROPERTY_TYPES)


def names(record: Record, place: str, remarks: Remarks) -> Record:
    """The name, path and custom properties, as keywords for a description."""
    found: Record = {"name": string(record, "name") or None}
    if "path" in record:
        found["path"] = string(record, "path") or None
    if "customProperties" in record:
        found["properties"] = properties = {}
        for i, given in enumerate(items(record, "customProperties", table)):
            step = f"customProperties[{i}]"
            with at(step):
                entry = _PROPERTY_KEYS.checked(given, f"{place}.{step}".lstrip("."), remarks)
                for kind in _PROPERTY_TYPES:
                    if kind in entry:
                        properties[string(entry, "name")] = _PROPERTY_TYPES[kind](entry, kind)
    return found
