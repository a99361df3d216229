"""The errors for what pybox2d has and this layer lacks."""

from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

import physplug as pp

_Class = TypeVar("_Class", bound=type)


class MissingAttributeError(pp.PhysplugError, AttributeError):
    pass


class MissingImportError(pp.PhysplugError, ImportError):
    pass


def missing(name: str) -> str:
    return (
        f"physplug's stand-in for pybox2d lacks {name}. "
        "The manual's page 'Leaving pybox2d' lists what it has."
    )


def lacks(names: str) -> Callable[[_Class], _Class]:
    """Make it an error to read or set these, where a plain attribute would do nothing."""

    def refusal(name: str) -> property:
        def refuse(*_: object) -> NoReturn:
            raise MissingAttributeError(missing(name))

        return property(refuse, refuse)

    def mark(cls: _Class) -> _Class:
        for name in names.split():
            setattr(cls, name, refusal(f"{cls.__name__}.{name}"))
        return cls

    return mark


class Keywords:
    """Takes any of its attributes as a keyword, in the order given."""

    def __init__(self, **values: Any) -> None:
        if values:
            self._fill(values)

    def _fill(self, values: dict[str, Any]) -> None:
        kind = type(self)
        for name, value in values.items():
            if not hasattr(kind, name) and name not in vars(self):
                raise MissingAttributeError(f"{kind.__name__} has no keyword {name!r}.")
            setattr(self, name, value)
