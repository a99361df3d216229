"""Our own format, as plain data that JSON and TOML both hold."""

from typing import Any

from physplug.formats.faults import Fault
from physplug.formats.native import reader
from physplug.formats.native.writer import to_data
from physplug.model.errors import InvalidValueError
from physplug.model.scene import Scene

__all__ = ["from_data", "to_data"]


def from_data(data: Any) -> Scene:
    """The scene that `to_data` gave, or that a file holds."""
    try:
        return reader.read(data)
    except Fault as fault:
        raise InvalidValueError(str(fault)) from None
