"""A link's <inertial>, and what is done where no body could have it."""

from typing import Any

import numpy as np

from physplug.formats.faults import at
from physplug.formats.robots.elements import Element
from physplug.formats.robots.reading import Reading
from physplug.formats.robots.tree import listed
from physplug.formats.robots.urdf.shapes import origin_of
from physplug.geometry.polyhedra import Floats
from physplug.geometry.solid_mass import mass_of_solids, matrix_of
from physplug.geometry.solids import MeshPiece, PlanePiece, solids_of
from physplug.model import checks
from physplug.model.actors import ActorDef

# How far the three digits that files give may take a thin plate beyond the possible.
_ROUNDING = 0.02
# Of a point mass: the square of a radius of gyration of 0.1 mm.
POINT = 1e-8


def as_written(link: ActorDef, element: Element, reading: Reading) -> ActorDef:
    """The link with its mass, if its file gives it any."""
    inertial = element.first("inertial")
    mass = inertial.first("mass").number("value", 0.0)
    frame, inertia = origin_of(inertial), inertial.first("inertia")
    xx, xy, xz, yy, yz, zz = (
        inertia.number(f"i{axes}", 0.0) for axes in ("xx", "xy", "xz", "yy", "yz", "zz")
    )
    with at(element.place):
        checks.number(max(map(abs, (xx, xy, xz, yy, yz, zz))), "its inertia")
        if checks.non_negative(mass, "its mass") == 0:
            return link
        turn = matrix_of(frame.rotation)
        tensor = turn @ np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]) @ turn.T
        tensor = _possible(tensor, link.replace(mass=mass), element, reading)
        return link.replace(mass=mass, center_of_mass=frame.position, inertia=listed(tensor))


def weighed(link: ActorDef, folder: str) -> ActorDef | None:
    """The link with the mass that its shapes have, if they have any."""
    pieces = [
        (piece, shape.material.density)
        for shape in link.shapes
        for piece in solids_of(shape.geometry, folder)
        if not isinstance(piece, MeshPiece | PlanePiece)
    ]
    if not pieces:
        return None
    mass, center, tensor = mass_of_solids(link, pieces)
    return link.replace(mass=mass, center_of_mass=center, inertia=listed(np.array(tensor)))


def _possible(tensor: Floats, link: ActorDef, element: Element, reading: Reading) -> Floats:
    def say(remark: str) -> None:
        (reading.skip if link.kind == "static" else reading.warn)(element.place, remark)

    moments, axes = np.linalg.eigh(tensor)
    least, middle, most = moments
    if most <= 0 or least < -_ROUNDING * most or middle <= 1e-9 * most:
        fault = "is not positive" if tensor.any() else "is zero"
        if shaped := weighed(link, str(reading.folder)):
            say(f"its inertia {fault}, so that of its collision shapes is used.")
            inertia: Any = shaped.inertia
            return np.reshape(inertia, (3, 3)) if len(inertia) == 9 else np.diag(inertia)
        say(f"its inertia {fault}, so it is taken for a point mass.")
        return np.eye(3) * POINT * (link.mass or 1.0)
    if least > 1e-9 * most and least + middle >= most * (1 - 1e-12):
        return tensor
    if least + middle < most * (1 - _ROUNDING):
        say(
            "no body has its inertia, as one moment is more than the other two together. "
            "Each is made their mean, as MuJoCo's balanceinertia does."
        )
        return np.eye(3) * float(moments.mean())
    reading.skip(element.place, "the 2% or less by which no thin rod or plate has its inertia")
    least = max(least, 1e-6 * most)
    mended: Floats = axes @ np.diag([least, max(middle, most - least) * (1 + 1e-9), most]) @ axes.T
    return mended
