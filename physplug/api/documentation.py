"""Gives a live class the docstrings of the classes here, so that `help` shows them."""

import inspect
import re
from functools import cache
from typing import Any, TypeVar

_Class = TypeVar("_Class", bound=type)


@cache
def _docstrings(kind: type) -> dict[str, str]:
    """Python drops the docstring under an attribute, so those are read from the source."""
    module: Any = inspect.getmodule(kind)
    source = module.__loader__.get_source(module.__name__) or ""
    body = source.partition(f"\nclass {kind.__name__}(")[2].partition("\nclass ")[0]
    found = dict(re.findall(r'\n    (\w+): [^\n]*\n    """(.*?)"""', body, re.DOTALL))
    return found | {name: each.__doc__ for name, each in vars(kind).items() if name[0] != "_"}


def documented(live: _Class) -> _Class:
    bases = [base for base in live.__mro__ if base.__module__.startswith("physplug.api.")]
    nearest = next(base for base in live.__bases__ if base in bases)
    live.__doc__ = nearest.__doc__
    said = {name: text for base in bases[::-1] for name, text in _docstrings(base).items() if text}
    for name, member in vars(live).items():
        if name in said and not inspect.ismemberdescriptor(member):
            member.__doc__ = said[name]
        if name in said and inspect.isfunction(member):
            member.__wrapped__ = getattr(nearest, name)  # type: ignore[attr-defined]
    # `help` looks for a slot's docstring in a mapping here.
    live.__slots__ = {name: said.get(name) for name in live.__slots__}  # type: ignore[attr-defined]
    return live
