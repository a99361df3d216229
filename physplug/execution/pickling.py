"""Packing a user's functions for another process, wherever they were defined."""

from __future__ import annotations

import functools
import io
import marshal
import os
import sys
import threading
from collections.abc import Iterable
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from physplug.model.errors import InvalidValueError

_registering = threading.Lock()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, thing: object) -> Any:
        # cloudpickle drops the name of a function's file, which a traceback needs.
        if isinstance(thing, CodeType):
            return marshal.loads, (marshal.dumps(thing),)
        return super().reducer_override(thing)


def packed(content: object, functions: Iterable[object]) -> bytes:
    """`content`, which holds `functions`, as bytes for `pickle.loads`.

    Their own modules travel as code, as importing a script would run it again. So does any module
    that no import would find, such as one of pytest's. The rest are imported on arrival.
    """
    homes = {_home(function) for function in functions if callable(function)}
    with _registering:
        registered = cloudpickle.list_registry_pickle_by_value()
        carried = [
            module
            for name, module in list(sys.modules.items())
            if name not in registered and _travels_as_code(name, module, name in homes)
        ]
        for module in carried:
            cloudpickle.register_pickle_by_value(module)
        try:
            stream = io.BytesIO()
            _Pickler(stream).dump(content)
            return stream.getvalue()
        except Exception as error:
            raise InvalidValueError(
                f"The function, or something that it uses, cannot be sent to another process "
                f"({error}). Create such things inside the function."
            ) from error
        finally:
            for module in carried:
                cloudpickle.unregister_pickle_by_value(module)


def _home(function: Any) -> str | None:
    while isinstance(function, functools.partial):
        function = function.func
    return getattr(function, "__module__", None)


def is_users(module: ModuleType) -> bool:
    """Whether it is Python source that belongs neither to Python nor to an installed package."""
    file = vars(module).get("__file__")
    if not isinstance(file, str) or not file.endswith(".py"):
        return False
    installed = file.startswith(os.path.dirname(os.__file__) + os.sep) or "-packages" in file
    return not installed and module.__name__.partition(".")[0] != "physplug"


def _travels_as_code(name: str, module: object, home: bool) -> bool:
    if type(module) is not ModuleType or module.__name__ != name or name == "__main__":
        return False
    if not is_users(module):
        return False
    if home:
        return True
    # Only a loose module can be out of reach: a package may be installed in ways of its own.
    if "__path__" in vars(module):
        return False
    relative = os.path.join(*name.split(".")) + ".py"
    if any(os.path.abspath(os.path.join(each, relative)) == module.__file__ for each in sys.path):
        return False
    return "." not in name or "@pytest_ar" in vars(module)
