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
    """ODE has no call for its version, so this is what was installed with the loaded file."""
    library = load()
    single = library.dCheckConfiguration(b"ODE_single_precision")
    return f"{version_of(_file_of(library))}, {'single' if single else 'double'} precision"


def version_of(file: Path) -> str:
    """By its pkg-config file, and else its own name, which has the version of its interface."""
    folder = file.parent.with_name("lib") if file.suffix == ".dll" else file.parent
    try:
        found = re.search(rb"^Version: *([\d.]+)", (folder / "pkgconfig/ode.pc").read_bytes(), re.M)
    except OSError:
        found = None
    return found[1].decode() if found else file.name


def _file_of(library: ctypes.CDLL) -> Path:
    """The loader finds a bare name by rules of its own, so it is asked where that led."""
    name = library._name
    if sys.platform != "win32":
        info = (ctypes.c_char_p * 4)()  # a Dl_info, which starts with the file's name
        address = ctypes.cast(library.dCheckConfiguration, ctypes.c_void_p)
        if ctypes.CDLL(None).dladdr(address, info):
            name = os.fsdecode(info[0] or name)
    return Path(name).resolve()
