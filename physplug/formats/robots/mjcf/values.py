"""MuJoCo's numbers as ours, and the settings that only MuJoCo can use."""

from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np

from physplug.formats.robots.tree import Frame
from physplug.model.description import PropertyValue
from physplug.model.scene import BackendOption
from physplug.model.vectors import Quaternion, Vec3

SOLREF, SOLIMP = (0.02, 1.0), (0.9, 0.95, 0.001, 0.5, 2.0)
_OPTIONS = (
    *("timestep", "integrator", "cone", "jacobian", "solver", "iterations", "impratio"),
    *("tolerance", "ls_tolerance", "ls_iterations", "noslip_iterations", "noslip_tolerance"),
    *("ccd_iterations", "ccd_tolerance", "sleep_tolerance", "density", "viscosity", "wind"),
    *("o_margin", "o_solref", "o_solimp", "o_friction", "disableflags", "enableflags", "solmix"),
)


def vector(parts: Any) -> Vec3:
    return Vec3(*parts.tolist())


def rotation(parts: Any) -> Quaternion:
    w, x, y, z = parts.tolist()
    return Quaternion(x, y, z, w)


def frame(position: Any, quaternion: Any) -> Frame:
    return Frame(vector(position), rotation(quaternion))


def disabled(model: Any, *flags: str) -> bool:
    bits = (int(getattr(mujoco.mjtDisableBit, f"mjDSBL_{flag}")) for flag in flags)
    return any(model.opt.disableflags & bit for bit in bits)


def enabled(model: Any, flag: str) -> bool:
    return bool(model.opt.enableflags & int(getattr(mujoco.mjtEnableBit, f"mjENBL_{flag}")))


def hints(**given: tuple[Any, Any]) -> dict[str, PropertyValue]:
    """Custom properties for `mujoco:stock`, of each value that is not the default beside it."""
    return {
        f"mujoco:{name}": _stored(value)
        for name, (value, usual) in given.items()
        if not np.array_equal(value, usual)
    }


def solver_options(model: Any) -> Mapping[str, BackendOption]:
    usual = mujoco.MjOption()
    return {
        "solver_iterations" if name == "iterations" else name: _stored(getattr(model.opt, name))
        for name in _OPTIONS
        if not np.array_equal(getattr(model.opt, name), getattr(usual, name))
    }


def _stored(value: Any) -> BackendOption:
    plain = np.asarray(value).tolist()
    return " ".join(map(repr, plain)) if isinstance(plain, list) else plain
