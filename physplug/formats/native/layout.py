"""Plain data as text to read and to compare: in JSON an object a line, in TOML a key a line."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from physplug.model.errors import InvalidValueError

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def _is_tables(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def as_json(data: Mapping[str, Any]) -> str:
    def entry(key: str, value: Any) -> str:
        if _is_tables(value):
            return f"  {_json(key)}: [\n    " + ",\n    ".join(map(_json, value)) + "\n  ]"
        return f"  {_json(key)}: {_json(value)}"

    return "{\n" + ",\n".join(entry(key, value) for key, value in data.items()) + "\n}\n"


def as_toml(data: Mapping[str, Any]) -> str:
    # Not left to tomli-w, which would spread every vector over four lines.
    sections = {k: v for k, v in data.items() if isinstance(v, dict) or _is_tables(v)}
    lines = list(_lines({key: value for key, value in data.items() if key not in sections}))
    for key, value in sections.items():
        if isinstance(value, dict):
            lines += ["", f"[{_key(key)}]", *_lines(value)]
        else:
            for item in value:
                lines += ["", f"[[{_key(key)}]]", *_lines(item)]
    return "\n".join(lines) + "\n"


def _lines(table: Mapping[str, Any]) -> Iterator[str]:
    for key, value in table.items():
        if _is_tables(value) and len(value) > 1:
            yield from (f"{_key(key)} = [", *(f"    {_inline(item)}," for item in value), "]")
        else:
            yield f"{_key(key)} = {_inline(value)}"


def _key(key: Any) -> str:
    return key if _BARE_KEY.fullmatch(str(key)) else _inline(str(key))


def _inline(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, dict):
        pairs = ", ".join(f"{_key(key)} = {_inline(item)}" for key, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if value is None:
        raise InvalidValueError("TOML has no way to write None. Save the scene as .json.")
    return repr(value) if type(value) is float else _json(value).replace("\x7f", "\\u007f")
