"""The checkout's own virtual environment, `.venv`. It needs only the standard library."""

import os
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / ".venv"
PROGRAMS = FOLDER / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))

_PINS = ROOT / "requirements-dev.txt"
_BUILT = FOLDER / "physplug-built"


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run(*command: str | Path, folder: Path | None = ROOT) -> int:
    """Run a program with the environment active, and return its exit status."""
    path = f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"
    try:
        return subprocess.call(command, cwd=folder, env={**os.environ, "PATH": path})
    except KeyboardInterrupt:
        sys.exit(130)


def pip_install(*arguments: str | Path) -> None:
    options = ("--quiet", "--disable-pip-version-check", "--constraint", _PINS)
    if status := run(PYTHON, "-m", "pip", "install", *options, *arguments):
        sys.exit(status)


def prepare(warnings_are_errors: bool = False) -> None:
    """Make the environment, and build physplug into it unless that build is current."""
    if not PYTHON.exists():
        say(f"Creating {FOLDER}")
        venv.create(FOLDER, with_pip=True)
    sources = [ROOT / "pyproject.toml", ROOT / "CMakeLists.txt"]
    for pattern in ("*.cpp", "*.h", "*.hpp", "CMakeLists.txt"):
        sources += [*(ROOT / "builtin_engine").rglob(pattern), *(ROOT / "backends").rglob(pattern)]
    current = _BUILT.exists() and all(s.stat().st_mtime < _BUILT.stat().st_mtime for s in sources)
    if current and (_BUILT.read_text() == "ON" or not warnings_are_errors):
        return
    say("Building physplug, which takes a few minutes the first time")
    strict = "ON" if warnings_are_errors else "OFF"
    pip_install(*PROJECT["build-system"]["requires"], "cmake", "ninja")
    settings = (f"cmake.define.PHYSPLUG_WERROR={strict}", "build-dir=build/{wheel_tag}")
    options = [f"--config-settings={setting}" for setting in settings]
    pip_install("--no-build-isolation", *options, "--editable", ROOT)
    _BUILT.write_text(strict)
