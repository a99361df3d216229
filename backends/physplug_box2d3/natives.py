"""The engine's objects as users get them. pyb2d3's own are bare ids, and crash once stale."""

from functools import cache
from typing import Any

from physplug.plugin import StateError
from physplug_box2d3.engine import Engine


def guarded(native: Any, engine: Engine) -> Any:
    """The same object, which keeps its world alive and refuses any use once it is destroyed."""
    base: Any = type(native)
    handle = _guarded_class(base)(native.id)
    handle._engine = engine
    return handle


@cache
def _guarded_class(base: Any) -> Any:
    def checked(handle: Any, name: str) -> None:
        valid = base.__getattribute__(handle, "is_valid")  # a property of joints, else a method
        if not (
            name.startswith("_") or name == "is_valid" or (valid() if callable(valid) else valid)
        ):
            raise StateError(
                f"This {base.__name__} was destroyed or replaced. Read `native` again."
            )

    def get(handle: Any, name: str) -> Any:
        checked(handle, name)
        return base.__getattribute__(handle, name)

    def put(handle: Any, name: str, value: Any) -> None:
        checked(handle, name)
        base.__setattr__(handle, name, value)

    return type(base.__name__, (base,), {"__getattribute__": get, "__setattr__": put})
