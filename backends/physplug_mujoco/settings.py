"""MuJoCo's own settings, which a scene gives as options and hints, for the stock profile."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from physplug.plugin import InvalidValueError
from physplug_mujoco.engine import mj

_CHOICES = {
    "integrator": mj.mjtIntegrator,
    "cone": mj.mjtCone,
    "jacobian": mj.mjtJacobian,
    "solver": mj.mjtSolver,
    "solmix": mj.mjtSolMix,
}
_SHAPE_HINTS = ("condim", "priority", "solref", "solimp", "margin", "gap", "friction")
_DOF_HINTS = ("solref_limit", "solimp_limit", "solref_friction", "solimp_friction", "margin", "ref")
_EQUALITY_HINTS = ("solref", "solimp")
_PAIR_HINT = re.compile(
    r"mujoco:(pair\d+[ab]):(condim|friction|solref|solreffriction|solimp|margin|gap)"
)
_WIDEST_FIELD = 10_000
_MARKS = ("massless", "equality")
_BLANK = mj.MjSpec()
_BLANK_BODY = _BLANK.worldbody.add_body()
_GEOM, _DOF, _EQUALITY = _BLANK_BODY.add_geom(), _BLANK_BODY.add_joint(), _BLANK.add_equality()
_PAIR = _BLANK.add_pair()


def _like(default: Any, value: Any, what: str) -> Any:
    """`value`, a number or a text of numbers, in the form of the attribute's default."""
    size = getattr(default, "size", 1)
    try:
        numbers = [float(part) for part in str(value).split()]
    except ValueError:
        numbers = []
    if not 0 < len(numbers) <= size or not all(map(math.isfinite, numbers)):
        wanted = "a number" if size == 1 else f"a text of up to {size} numbers"
        raise InvalidValueError(f"{what} must be {wanted}, not {value!r:.60}.")
    if size > 1:
        return [*numbers, *default[len(numbers) :]]
    if isinstance(default, int) and not (numbers[0].is_integer() and abs(numbers[0]) < 2**31):
        raise InvalidValueError(f"{what} must be a whole number, not {value!r:.60}.")
    return type(default)(numbers[0])


def _choice(name: str, value: Any) -> int:
    known = {key.partition("_")[2].lower(): int(v) for key, v in _CHOICES[name].__members__.items()}
    chosen = known.get(str(value).lower(), value)
    if chosen not in known.values():
        raise InvalidValueError(f"mujoco: {name} must be one of {', '.join(known)}, not {value!r}.")
    return int(chosen)


def solver_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """By the names of `MjOption`."""
    found = {}
    for given, value in options.items():
        name = given.removeprefix("solver_")
        if name in _CHOICES:
            found[name] = _choice(name, value)
        elif name != "stock":
            found[name] = _like(getattr(_BLANK.option, name), value, f"mujoco: {given}")
    if found.get("timestep", 1) <= 0:
        raise InvalidValueError(f"mujoco: timestep must be positive, not {found['timestep']:g}.")
    return found


def _hints(given: Iterable[tuple[str, Any]], blank: Any, names: Iterable[str]) -> dict[str, Any]:
    keys = {f"mujoco:{name}": name for name in names}
    return {
        keys[key]: _like(getattr(blank, keys[key]), value, f"the property {key}")
        for key, value in given
        if key in keys
    }


class ShapeHints:
    def __init__(self, given: Iterable[tuple[str, Any]] = ()) -> None:
        self.geom = _hints(given, _GEOM, _SHAPE_HINTS)
        self.ellipsoid = bool(dict(given).get("mujoco:ellipsoid"))
        """Whether its hull stands for one."""
        self.height_field: list[float] | None = None
        """Its rows and columns, and the depth of its base."""
        self.pairs: dict[str, dict[str, Any]] = {}
        """By side, such as `pair3a`, the settings of its contacts with the other side."""
        for key, value in given:
            if key == "mujoco:hfield":
                self.height_field = _like(np.array([2, 2, 1.0]), value, f"the property {key}")
                if not all(2 <= size <= _WIDEST_FIELD for size in self.height_field[:2]):
                    raise InvalidValueError(f"the property {key} is no grid: {value!r:.60}.")
            elif found := _PAIR_HINT.fullmatch(key):
                self.pairs.setdefault(found[1], {})[found[2]] = _like(
                    getattr(_PAIR, found[2]), value, f"the property {key}"
                )


class JointHints:
    def __init__(self, given: Iterable[tuple[str, Any]] = ()) -> None:
        self.dof = _hints(given, _DOF, _DOF_HINTS)
        self.equality = _hints(given, _EQUALITY, _EQUALITY_HINTS)
        self.massless, self.closes = (bool(dict(given).get(f"mujoco:{mark}")) for mark in _MARKS)
