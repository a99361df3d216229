"""Maps of the Tiled editor. The reader is imported only when a file needs it."""

from pathlib import Path
from typing import Any

from physplug.formats.access import Access
from physplug.formats.faults import Fault, Remarks
from physplug.formats.robots.elements import root_tag
from physplug.model.errors import missing_extra
from physplug.model.scene import Scene


def is_xml_map(content: bytes) -> bool:
    return _is_map((root_tag(content) or "").lower(), ("tileset", "template"))


def is_json_map(data: dict[str, Any]) -> bool:
    keys = {key.lower() for key in data}
    return keys >= {"layers", "tilewidth"} or _is_map(
        data.get("type"), ("tileset", "template", "world")
    )


def _is_map(kind: Any, others: tuple[str, ...]) -> bool:
    if kind in others:
        raise Fault(f"this is a Tiled {kind}, not a map. Open a .tmx or .tmj file that uses it.")
    return bool(kind == "map")


def read(data: bytes | dict[str, Any], file: Path, access: Access, remarks: Remarks) -> Scene[Any]:
    try:
        from physplug.formats.tiled import reader
    except ModuleNotFoundError as error:
        if error.name not in ("pytiled_parser", "zstandard", "PIL"):
            raise
        raise Fault(str(missing_extra("reading a Tiled map", error.name, "tiled"))) from None
    return reader.read(data, file, access, remarks)
