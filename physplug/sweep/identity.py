"""Digests that tell whether a sweep is the one whose results are on disk."""

from __future__ import annotations

import functools
import hashlib
import sys
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import msgspec
import numpy as np

from physplug.execution.pickling import is_users


def digest(thing: object) -> str:
    """The same for equal data, and for a function with the same code and the same values in reach.

    A pickle will not do, as it also holds line numbers, paths and chance identifiers.
    """
    return _digest(thing, {})


def _digest(thing: object, seen: dict[int, object]) -> str:
    total = hashlib.sha256()
    for part in _parts(thing, seen):
        total.update(b"%d:%b" % (len(part), part))
    return total.hexdigest()


def _parts(thing: Any, seen: dict[int, object]) -> Iterator[bytes]:
    if thing is None or isinstance(thing, int | float | complex | str | range | PurePath):
        yield repr(thing).encode()
    elif isinstance(thing, bytes):
        yield thing
    elif isinstance(thing, np.ndarray | np.generic):
        yield from _parts(thing.tolist(), seen)
    elif isinstance(thing, set | frozenset):
        yield from sorted(_digest(each, seen).encode() for each in thing)
    elif id(thing) in seen:
        yield b"itself"
    else:
        seen[id(thing)] = thing
        yield b"(" + type(thing).__name__.encode()
        for each in _contents(thing):
            yield from _parts(each, seen)
        yield b")"
        del seen[id(thing)]


def _contents(thing: Any) -> list[Any]:
    match thing:
        case list() | tuple():
            return list(thing)
        case Mapping():
            return list(thing.items())
        case msgspec.Struct():
            # Defaults are left out, so that a later version's new field changes nothing.
            values = ((field, getattr(thing, field.name)) for field in _fields(type(thing)))
            return [
                (field.name, value)
                for field, value in values
                if type(value) is not type(field.default) or value != field.default
            ]
        case CodeType():
            return [thing.co_code, thing.co_consts, thing.co_names]
        case functools.partial():
            return [thing.func, thing.args, thing.keywords]
        case MethodType():
            return [thing.__func__, thing.__self__]
        case staticmethod() | classmethod():
            return [thing.__func__]
        case property():
            return [thing.fget]
        case ModuleType():
            return [thing.__name__]
        case FunctionType() if _is_users(thing):
            used = sorted(_names_in(thing.__code__) & thing.__globals__.keys())
            cells = [_held(cell) for cell in thing.__closure__ or ()]
            defaults = thing.__defaults__, thing.__kwdefaults__
            return [thing.__code__, defaults, cells, [thing.__globals__[name] for name in used]]
        case type() if _is_users(thing):
            own = vars(thing).items()
            return [
                thing.__bases__,
                [each for each in own if callable(each[1]) or each[0][0] != "_"],
            ]
        case FunctionType() | type():
            return [thing.__module__, thing.__qualname__]
    return [type(thing), getattr(thing, "__dict__", None) if _is_users(type(thing)) else None]


_fields = functools.cache(msgspec.structs.fields)


def _held(cell: Any) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return None


def _is_users(thing: Any) -> bool:
    module = sys.modules.get(thing.__module__)
    return module is None or module.__name__ == "__main__" or is_users(module)


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)
