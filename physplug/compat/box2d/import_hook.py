"""Answering to `import Box2D`."""

import dis
import sys
from collections.abc import Mapping
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from physplug.compat.box2d.gaps import MissingAttributeError, MissingImportError, missing


def refuse(module: str, name: str) -> Exception:
    """The error for a module's `__getattr__` to raise."""
    message = missing(f"{module}.{name}")
    # `from ... import` would replace an AttributeError's message with its own.
    caller = sys._getframe(2)
    importing = caller.f_code.co_code[caller.f_lasti] == dis.opmap["IMPORT_FROM"]
    return MissingImportError(message) if importing else MissingAttributeError(message)


def _module(name: str, names: Mapping[str, Any]) -> ModuleType:
    def __getattr__(attribute: str) -> Any:
        raise refuse(name, attribute)

    module = ModuleType(name, "physplug's stand-in for pybox2d.")
    spec = ModuleSpec(name, None, is_package=True)
    vars(module).update(
        names, __all__=list(names), __getattr__=__getattr__, __spec__=spec, __path__=[]
    )
    return module


def _alias(name: str) -> str:
    short = name.removeprefix("b2").removeprefix("_")
    return short if short[:3].isupper() else short[0].lower() + short[1:]


def aliases(names: Mapping[str, Any]) -> ModuleType:
    """`Box2D.b2`, where `b2Vec2` is `vec2` and `b2_pi` is `pi`."""
    return _module("Box2D.b2", {_alias(name): value for name, value in names.items()})


def take_over(names: Mapping[str, Any], b2: ModuleType) -> None:
    if hasattr(sys.modules.get("Box2D"), "__displaced__"):
        return
    real = PathFinder.find_spec("Box2D")
    taken = [name for name in list(sys.modules) if name.partition(".")[0] == "Box2D"]
    package = _module("Box2D", {**names, "b2": b2})
    vars(package).update(
        Box2D=package,
        # Where pybox2d is installed, its examples and tests can still be imported.
        __path__=list(real.submodule_search_locations or ()) if real else [],
        __version__="2.3.10",
        __version_info__=(2, 3, 10),
        # The `box2d` backend finds the real pybox2d here.
        __displaced__={name: sys.modules.pop(name) for name in taken},
    )
    sys.modules.update({"Box2D": package, "Box2D.Box2D": package, "Box2D.b2": b2})
