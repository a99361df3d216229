"""What a model has that no scene holds. It is refused if it moves anything, and else listed."""

from typing import Any

import numpy as np

from physplug.formats.robots.mjcf.values import SOLIMP, SOLREF, disabled
from physplug.formats.robots.reading import Reading

# The arrays of a model that are all zero unless it uses something that we lack.
_LACKING = {
    "geom_adhesion": ("adhesion", "geom", "it sticks"),
    "pair_adhesion": ("adhesion", "pair", "it sticks"),
    "geom_surfacevel": ("surface_velocity", "geom", "its surface moves"),
    "jnt_stiffnesspoly": ("nonlinear_joints", "joint", "its stiffness is a polynomial"),
    "jnt_springyield": ("nonlinear_joints", "joint", "its spring yields"),
    "actuator_dampingpoly": ("nonlinear_joints", "actuator", "its damping is a polynomial"),
}
_IDLE = {"ncam": "camera", "nsite": "site", "nsensor": "sensor"}
_IDLE |= {"nnumeric": "custom number", "ntext": "custom text", "ntuple": "custom tuple"}


def place_of(model: Any, kind: str, index: int) -> str:
    name = getattr(model, kind)(index).name
    return f"{kind} {name!r:.60}" if name else f"{kind} {index}"


def survey(model: Any, reading: Reading) -> None:
    if (model.opt.density or model.opt.viscosity) and not _no_passive_forces(model):
        reading.lack("fluid", "<option>", "a medium's density or viscosity")
    if model.nflex:
        reading.lack("deformables", "<flex>", "a soft body")
    if (model.body_plugin >= 0).any():
        place = place_of(model, "body", int(model.body_plugin.argmax()))
        reading.lack("plugins", place, "a plugin acts on it")
    for array, (feature, kind, what) in _LACKING.items():
        for index in _users(getattr(model, array)):
            reading.lack(feature, place_of(model, kind, index), what)
    for dof in _users(model.dof_dampingpoly):
        place = place_of(model, "joint", model.dof_jntid[dof])
        reading.lack("nonlinear_joints", place, "its damping is a polynomial")
    for joint in _users(model.jnt_actgravcomp & model.jnt_actfrclimited):
        remark = "its actuatorfrcrange limits its drive, and not gravity compensation too."
        reading.warn(place_of(model, "joint", joint), remark)
    for count, noun in _IDLE.items():
        if some := getattr(model, count):
            reading.skip("", f"{some:,} {noun}{'s' * (some > 1)}")
    soft = (model.geom_solref != SOLREF).any() or (model.geom_solimp != SOLIMP).any()
    if soft or model.geom_margin.any():
        reading.skip("", "the softness and margins of contacts, which only mujoco:stock uses")


def _no_passive_forces(model: Any) -> bool:
    return disabled(model, "SPRING") and disabled(model, "DAMPER")


def _users(array: Any) -> list[int]:
    users: list[int] = np.unique(np.nonzero(array)[0]).tolist()
    return users
