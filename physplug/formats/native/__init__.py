"""Our own format, as plain data that JSON and TOML both hold."""

from typing import Any

from physplug.formats.faults import Fault
from physplug.formats.native import reader
from physplug.formats.native.descriptions import build
from physplug.formats.native.writer import description_to, to_data
from physplug.model.description import Description
from physplug.model.errors import InvalidValueError
from physplug.model.scene import Scene

__all__ = ["description_from", "description_to", "from_data", "to_data"]


def from_data(data: Any) -> Scene:
    """The scene that `to_data` gave, or that a file holds."""
    try:
        return reader.read(data)
    except Fault as fault:
        raise InvalidValueError(str(fault)) from None


def description_from(kind: type[Description], data: Any) -> Description:
    """The description that `description_to` gave."""
    try:
        return build(kind, data)
    except Fault as fault:
        raise InvalidValueError(str(fault)) from None
