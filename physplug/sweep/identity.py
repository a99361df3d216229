"""Digests that tell whether a sweep is the one whose results are on disk."""

from __future__ import annotations

import copyreg
import functools
import hashlib
import itertools
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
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
    walk = _Walk()
    return _hashed(itertools.chain(walk.parts(thing), walk.parts_of_modules()))


def named_files(thing: object) -> list[str]:
    """The files that any text or path within a function's reach leads to."""
    walk = _Walk()
    _hashed(itertools.chain(walk.parts(thing), walk.parts_of_modules()))
    # A bare word is more likely a name in the code than that of a file.
    paths = (word for word in walk.words if "." in word or os.sep in word)
    return sorted(os.path.abspath(path) for path in paths if os.path.isfile(path))


def _hashed(parts: Iterable[bytes]) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(b"%d:%b" % (len(part), part))
    return total.hexdigest()


class _Walk:
    def __init__(self) -> None:
        self._seen: dict[int, object] = {}
        self._modules: dict[str, ModuleType] = {}
        self.words: set[str] = set()
        """All that the code so far may ask a module for."""
        self._once = False

    def parts(self, thing: Any) -> Iterator[bytes]:
        if thing is None or isinstance(thing, int | float | complex | str | range | PurePath):
            if isinstance(thing, str | PurePath):
                self.words.add(str(thing))
            yield repr(thing).encode()
        elif isinstance(thing, bytes):
            yield thing
        elif isinstance(thing, np.ndarray | np.generic):
            yield from self.parts(thing.tolist())
        elif isinstance(thing, set | frozenset):
            once, self._once = self._once, False
            yield from sorted(_hashed(self.parts(each)).encode() for each in thing)
            self._once = once
        elif id(thing) in self._seen:
            yield b"itself"
        else:
            self._seen[id(thing)] = thing
            if isinstance(thing, ModuleType) and is_users(thing):
                self._modules[thing.__name__] = thing
            yield b"(" + type(thing).__name__.encode()
            for each in _contents(thing):
                yield from self.parts(each)
            yield b")"
            if self._once and isinstance(thing, FunctionType | type):
                # A package's functions call each other in more ways than can be walked.
                yield thing.__qualname__.encode()
            else:
                del self._seen[id(thing)]

    def parts_of_modules(self) -> Iterator[bytes]:
        """What is reached through the name of a module of the user's, as in `config.GRAVITY`."""
        self._once, done = True, set[tuple[str, str]]()
        while wanted := sorted(set(self._attributes()) - done):
            done.update(wanted)
            for module, name in wanted:
                yield from self.parts((name, vars(self._modules[module])[name]))

    def _attributes(self) -> Iterator[tuple[str, str]]:
        any_name = not self.words.isdisjoint(("getattr", "vars", "__dict__"))
        for home, module in self._modules.items():
            for name in vars(module):
                if not name.startswith("__") and (any_name or name in self.words):
                    yield home, name


def _contents(thing: Any) -> list[Any]:
    match thing:
        case list() | tuple():
            return [*thing, *_own_attributes(thing)]

        case Mapping():
            return [*thing.items(), *_own_attributes(thing)]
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
            defaults = thing.__defaults__, thing.__kwdefaults__
            reached = [thing.__globals__[name] for name in used]
            return [thing.__code__, defaults, _cells(thing), reached, *_own_attributes(thing)]
        case type() if _is_users(thing):
            own = vars(thing).items()
            return [
                thing.__bases__,
                [
                    each
                    for each in own
                    if callable(each[1]) or not each[0].startswith(("__", "_abc_"))
                ],
            ]
        case FunctionType():
            # A library's decorator holds the user's function in its closure.
            return [thing.__module__, thing.__qualname__, *filter(_is_plain, _cells(thing))]
        case type():
            return [thing.__module__, thing.__qualname__]
    if _is_users(type(thing)) and not _has_hidden_state(type(thing)):
        return [type(thing), vars(thing)]
    return [type(thing), _state(thing), getattr(thing, "__wrapped__", None)]


def _has_hidden_state(kind: type) -> bool:
    """Whether its instances hold more than their `__dict__` shows."""
    return any("__slots__" in vars(base) or not _is_users(base) for base in kind.__mro__[:-1])


def _state(thing: object) -> object:
    """What a pickle would hold of it, which is what the function gets."""
    reduce: Any = copyreg.dispatch_table.get(type(thing))
    try:
        reduced = reduce(thing) if reduce else thing.__reduce_ex__(4)
    except Exception:  # such as a lock, which is made anew where its module is imported
        return None
    if isinstance(reduced, str):
        return getattr(thing, "__module__", None), reduced
    return [*reduced[:3], *(items and list(items) for items in reduced[3:5])]


def _own_attributes(thing: object) -> list[object]:
    if not getattr(thing, "__dict__", None):
        return []
    attributes = vars(thing) if _is_users(type(thing)) or callable(thing) else {}

    own = {name: each for name, each in attributes.items() if name != "__wrapped__"}
    return [own] if own else []


def _is_plain(held: object) -> bool:
    """A library's closure also holds its caches, which differ from one process to the next."""
    return isinstance(held, FunctionType | int | float | str | tuple | np.ndarray)


def _cells(function: FunctionType) -> list[object]:
    return [_held(cell) for cell in function.__closure__ or ()]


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
