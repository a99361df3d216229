"""Robot descriptions: URDF and MJCF. Their readers are imported only when a file needs them."""

from pathlib import Path
from typing import Any

from physplug.formats.access import Access
from physplug.formats.faults import Fault, Remarks
from physplug.formats.robots import options
from physplug.formats.robots.elements import EXPAND_XACRO, root_tag
from physplug.formats.robots.reading import Reading
from physplug.model.errors import missing_extra
from physplug.model.scene import Scene


def format_of(content: bytes) -> str | None:
    """It is a fault if the file is of a kind that is easily taken for these."""
    match root_tag(content):
        case "robot":
            return "urdf"
        case "mujoco":
            return "mjcf"
        case "sdf":
            raise Fault("this is SDFormat, which is not read. Use the robot's URDF or MJCF.")
        case "mujocoinclude":
            raise Fault("this is a part of an MJCF model. Open the file that includes it.")
        case str(tag) if tag.startswith("xacro:"):
            raise Fault(EXPAND_XACRO)
    return None


def note_idle_options(name: str, remarks: Remarks) -> None:
    for option in ("floating", "self_collision"):
        if name != "urdf" and getattr(options.current(), option):
            remarks.add("", f"{option} has no effect, as only a URDF leaves that open.")


def read(name: str, content: bytes, file: Path, access: Access, remarks: Remarks) -> Scene[Any]:
    reading = Reading(file, access, remarks)
    if name == "urdf":
        from physplug.formats.robots.urdf import reader as urdf

        return urdf.read(content, reading)
    try:
        from physplug.formats.robots.mjcf import reader as mjcf
    except ModuleNotFoundError as error:
        if error.name != "mujoco":
            raise
        raise Fault(str(missing_extra("reading MJCF", "MuJoCo", "robots"))) from None
    return mjcf.read(content, reading)
