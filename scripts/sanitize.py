"""Run the built-in engine's tests in a checking build, and under sanitizers.

    python scripts/sanitize.py [checks] [address] [thread] [-- PYTEST_ARGUMENT...]

`checks` asserts the engine's invariants and validates each world at each step, and `address`
includes UndefinedBehaviorSanitizer. It needs Linux and GCC. Each build goes to
`build/sanitize-NAME`, and the installed engine is left as it is.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from environment import FOLDER, PYTHON, ROOT, pip_install, prepare, say

_THREADED = [
    "tests/batch",
    "tests/builtin/test_threads.py",
    "tests/builtin/test_repeatability.py",
    "tests/builtin/spatial/test_repeatability.py",
]
_ALL = [
    *("tests/batch", "tests/behaviour", "tests/builtin", "tests/safety"),
    "tests/testing/conformance/test_backends.py",
    # Instrumented, this one takes many minutes.
    *("-k", "not stands_for_ten_seconds"),
]
_SANITIZERS = {
    # CMake's setting, the runtime that must be loaded before Python, and the tests.
    "checks": ("CHECKS=ON", None, _ALL),
    "address": ("SANITIZE=address,undefined", "libasan.so", _ALL),
    "thread": ("SANITIZE=thread", "libtsan.so", _THREADED),
}
_OPTIONS = {
    # Python itself frees little when it exits.
    "ASAN_OPTIONS": "detect_leaks=0",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "TSAN_OPTIONS": "halt_on_error=1 die_after_fork=0",
}
# Python runs this as it starts, so the processes that tests start get the same engine.
_START_UP = """\
import importlib.machinery, sys

class Finder:
    def find_spec(self, name, path, target=None):
        if name == "physplug_builtin._engine":
            return importlib.machinery.PathFinder.find_spec(name, [{folder!r}])

sys.meta_path.insert(0, Finder())
"""


def _build(python: Path, setting: str, folder: Path) -> None:
    path = f"{python.parent}{os.pathsep}{os.environ['PATH']}"
    settings = (f"-DPython_EXECUTABLE={python}", f"-DPHYSPLUG_{setting}")
    optimisation = "-DCMAKE_CXX_FLAGS_RELEASE=-O1"
    for command in (
        ("cmake", "-S", str(ROOT), "-B", str(folder), "-G", "Ninja", *settings, optimisation),
        ("cmake", "--build", str(folder), "--target", "_engine", "-j", str(os.cpu_count())),
    ):
        if subprocess.call(command, env={**os.environ, "PATH": path}):
            sys.exit("The engine could not be built.")
    start_up = _START_UP.format(folder=str(folder / "builtin_engine"))
    (folder / "sitecustomize.py").write_text(start_up)


def _library(name: str) -> str:
    command = (os.environ.get("CXX", "c++"), f"-print-file-name={name}")
    return subprocess.check_output(command, text=True).strip()


def _test(python: Path, runtime: str | None, folder: Path, arguments: list[str]) -> int:
    environment = {
        **_OPTIONS,
        **os.environ,
        "PYTHONPATH": os.pathsep.join(filter(None, (str(folder), os.environ.get("PYTHONPATH")))),
        "OPENBLAS_NUM_THREADS": "1",
        "PHYSPLUG_SANITIZED": "1",
    }
    # The runtime hooks C++ exceptions, so it must find that library loaded.
    preload = f"LD_PRELOAD={_library(runtime) if runtime else ''} {_library('libstdc++.so')}"
    # A report ends the process, so pytest must not be holding standard error back.
    pytest = (str(python), "-m", "pytest", "--backend=builtin", "--capture=sys", "-q", *arguments)
    return subprocess.call(("env", preload, *pytest), cwd=ROOT, env=environment)


def main() -> int:
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sanitizers", nargs="*", help="checks, address or thread; by default, all")
    parser.add_argument("--python", type=Path, help=f"one with the test tools, instead of {FOLDER}")
    options = parser.parse_args(words[:split])
    for name in set(options.sanitizers) - set(_SANITIZERS):
        parser.error(f"{name!r} is not one of {', '.join(_SANITIZERS)}")
    if sys.platform != "linux":
        sys.exit("The sanitizers are set up for Linux only.")
    if options.python is None:
        prepare()
        pip_install("--requirement", "requirements-dev.txt")
    python = (options.python or PYTHON).absolute()
    for name in options.sanitizers or _SANITIZERS:
        setting, runtime, tests = _SANITIZERS[name]
        folder = ROOT / "build" / f"sanitize-{name}"
        say(f"Building and testing with {setting}")
        _build(python, setting, folder)
        if status := _test(python, runtime, folder, words[split + 1 :] or tests):
            return status
    return 0


if __name__ == "__main__":
    sys.exit(main())
