"""The real pybox2d, and the numbers that it can take."""

import importlib
import sys
import warnings
from typing import Any

from physplug.plugin import InvalidValueError

LINEAR_SLOP = 0.005
POLYGON_RADIUS = 2 * LINEAR_SLOP

# Box2D computes in single precision, and squares lengths and speeds.
LARGEST = 1e18


def _swap_modules(modules: dict[str, Any]) -> dict[str, Any]:
    """Put `modules` in place of all that is imported as Box2D, which is returned."""
    names = [name for name in list(sys.modules) if name.partition(".")[0] == "Box2D"]
    taken = {name: sys.modules.pop(name) for name in names}
    sys.modules.update(modules)
    return taken


def _import_pybox2d() -> Any:
    # physplug.compat may answer to the name. It keeps the modules that it displaced.
    displaced = getattr(sys.modules.get("Box2D"), "__displaced__", None)
    stand_in = None if displaced is None else _swap_modules(displaced)
    try:
        with warnings.catch_warnings():
            # SWIG's types warn as they are made, and crash if the warning is an error.
            warnings.simplefilter("ignore", DeprecationWarning)
            return importlib.import_module("Box2D")
    finally:
        if displaced is not None and stand_in is not None:
            displaced.update(_swap_modules(stand_in))


b2 = _import_pybox2d()


def check_range(what: str, *numbers: float) -> None:
    for number in numbers:
        if not -LARGEST <= number <= LARGEST:
            raise InvalidValueError(
                f"box2d works in single precision, and cannot take {what} of {number:g}."
            )


def bounded(number: float) -> float:
    """For limits and efforts, where all huge numbers mean the same."""
    return max(-LARGEST, min(LARGEST, number))


def address(wrapper: Any) -> int:
    """What identifies an engine object: pybox2d wraps it anew each time it is asked for."""
    return int(wrapper.this)
