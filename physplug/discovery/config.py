"""Which backend to use when the program names none."""

import json
import os
import tomllib
from pathlib import Path
from typing import Any

from physplug.model.errors import FileError, file_error, suggestion

_VARIABLE = "PHYSPLUG_BACKEND"


def configured_backend() -> tuple[str, str]:
    """The backend's name, and where that was found."""
    if name := os.environ.get(_VARIABLE, "").strip():
        return name, _VARIABLE
    try:
        here = Path.cwd()
    except OSError:
        return "builtin", "the default"
    for folder in (here, *here.parents):
        for path in (folder / "physplug.toml", folder / "pyproject.toml"):
            if os.path.isfile(path) and (found := _backend_in(path)):
                return found, str(path)
    return "builtin", "the default"


def _backend_in(path: Path) -> str | None:
    shared = path.name == "pyproject.toml"
    try:
        content = path.read_bytes()
        # Another project's broken file, somewhere above, is not ours to complain of.
        if shared and b"physplug" not in content:
            return None
        table: Any = tomllib.loads(content.decode(json.detect_encoding(content)))
    except OSError as error:
        raise file_error(path, error) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FileError(f"{path}: line {line}: the text is not UTF-8. Save it as UTF-8.") from None
    except ValueError as error:
        raise FileError(f"{path}: {error}.") from None
    if shared or "tool" in table:
        tools = table.get("tool", {})
        table = tools.get("physplug", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise FileError(f"{path}: tool.physplug must be a table.")
    for key in table.keys() - {"backend"}:
        raise FileError(f"{path}: there is no setting {key!r}.{suggestion(key, ['backend'])}")
    name = table.get("backend")
    if name is not None and not isinstance(name, str):
        raise FileError(f"{path}: backend must be a name in quotes, not {name!r}.")
    return name
