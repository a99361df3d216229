"""Finds ODE's shared library, and binds the shim to it."""

import ctypes
import ctypes.util
import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from physplug_ode import _shim

VARIABLE = "PHYSPLUG_ODE_LIBRARY"
_FILE_NAMES = ("libode.so.8", "libode.so", "libode.8.dylib", "libode.dylib", "ode_double.dll")
_SYSTEM_NAMES = ("ode", "ode_double", "ode_single")


def candidates() -> Iterator[str]:
    """The libraries to try, best first. One that the user names is the only one."""
    if named := os.environ.get(VARIABLE):
        yield named
        return
    prefixes = (
        sys.prefix,
        os.path.join(sys.prefix, "ode"),
        os.environ.get("CONDA_PREFIX"),
        os.environ.get("HOMEBREW_PREFIX"),
        "/opt/homebrew",
        "/usr/local",
    )
    for prefix in filter(None, prefixes):
        for folder in ("lib", "Library/bin"):
            paths = (Path(prefix, folder, name) for name in _FILE_NAMES)
            yield from map(str, filter(os.path.isfile, paths))
    yield _FILE_NAMES[0]
    # This runs other programs, so it comes last.
    yield from filter(None, map(ctypes.util.find_library, _SYSTEM_NAMES))


@cache
def load() -> ctypes.CDLL:
    """The library that the backend runs on. Raises `OSError` if there is none that will do."""
    complaints = []
    for path in candidates():
        try:
            library = ctypes.CDLL(path)
            _bind(library)
        except (OSError, AttributeError, _shim.Failure) as error:
            complaints.append(str(error))
        else:
            return library
    where = f"the library that {VARIABLE} names" if os.environ.get(VARIABLE) else "libode"
    raise OSError(f"cannot load {where}, which must be ODE 0.16 or later ({complaints[0]})")


def _bind(library: ctypes.CDLL) -> None:
    _shim.load(lambda name: ctypes.cast(library[name], ctypes.c_void_p).value or 0)


def version() -> str:
    """ODE has no call for its version, so this is what the files beside the library say."""
    library = load()
    single = library.dCheckConfiguration(b"ODE_single_precision")
    precision = "single precision" if single else "double precision"
    for header in _version_headers(Path(library._name)):
        if header.is_file() and (found := re.search(r'"(\d[\d.]+)"', header.read_text())):
            return f"{found[1]}, {precision}"
    return f"libode, {precision}"


def _version_headers(library: Path) -> list[Path]:
    prefixes = library.parents[:3] if library.is_absolute() else [Path("/usr")]
    return [prefix / "include/ode/version.h" for prefix in prefixes]
