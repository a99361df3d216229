"""The checkout's own virtual environment, `.venv`. It needs only the standard library."""

import os
import re
import subprocess
import sys
import tomllib
import venv
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / ".venv"
PROGRAMS = FOLDER / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
EXTRAS = PROJECT["project"]["optional-dependencies"]
ENGINE_PACKAGES = {
    "pymunk": "pymunk",
    "box2d": "Box2D",
    "box2d3": "pyb2d3",
    "physx": "sapien",
    "mujoco": "mujoco-core",
    "rapier": "rapier3d",
}

_PINS = ROOT / "requirements-dev.txt"
_BUILT = FOLDER / "physplug-built"


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _variables() -> dict[str, str]:
    return {**os.environ, "PATH": f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"}


def run(*command: str | Path, folder: Path | None = ROOT) -> int:
    """Run a program with the environment active, and return its exit status."""
    try:
        return subprocess.call(command, cwd=folder, env=_variables())
    except KeyboardInterrupt:
        sys.exit(130)


def pip_install(*arguments: str | Path) -> None:
    options = ("--quiet", "--disable-pip-version-check", "--constraint", _PINS)
    if status := run(PYTHON, "-m", "pip", "install", *options, *arguments):
        sys.exit(status)


def installs_from_wheel(backend: str) -> bool:
    options = ("--only-binary", ENGINE_PACKAGES[backend], "--constraint", "requirements-dev.txt")
    command = (str(PYTHON), "-m", "pip", "install", "--quiet", *options, *EXTRAS[backend])
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    no_wheel = f"no matching distribution found for {ENGINE_PACKAGES[backend]}".lower()
    if done.returncode and no_wheel not in done.stderr.lower():
        sys.exit(done.stderr)
    # pip also succeeds where the extra's marker leaves the package out.
    probe = f"import importlib.metadata as m; m.version({ENGINE_PACKAGES[backend]!r})"
    return subprocess.run((PYTHON, "-c", probe), capture_output=True).returncode == 0


def _build(*arguments: str | Path) -> None:
    """As `pip_install`, but with a line for each tenth that is compiled."""
    options = ("--verbose", "--disable-pip-version-check", "--constraint", _PINS)
    command = (PYTHON, "-m", "pip", "install", *options, *arguments)
    lines, shown = [], -1
    with subprocess.Popen(
        command,
        cwd=ROOT,
        env=_variables(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as pip:
        for line in pip.stdout or ():
            lines.append(line)
            step = re.match(r"\s*\[(\d+)/(\d+)\] (Building|Linking)", line)
            if step and (tenths := 10 * int(step[1]) // int(step[2])) > shown:
                shown = tenths
                say(f"  compiled {step[1]} of {step[2]} files")
    if pip.returncode:
        say("".join(lines))
        sys.exit(pip.returncode)


def prepare(warnings_are_errors: bool = False, install: Callable[[], None] = lambda: None) -> None:
    """Make the environment, and build physplug into it unless that build is current.

    `install` adds other packages, while the compiler works.
    """
    if not PYTHON.exists():
        say(f"Creating {FOLDER}")
        venv.create(FOLDER, with_pip=True)
    sources = [ROOT / "pyproject.toml", ROOT / "CMakeLists.txt"]
    for pattern in ("*.cpp", "*.h", "*.hpp", "CMakeLists.txt"):
        sources += [*(ROOT / "builtin_engine").rglob(pattern), *(ROOT / "backends").rglob(pattern)]
    current = _BUILT.exists() and all(s.stat().st_mtime < _BUILT.stat().st_mtime for s in sources)
    if current and (_BUILT.read_text() == "ON" or not warnings_are_errors):
        install()
        return
    say("Building physplug, which takes a few minutes the first time")
    strict = "ON" if warnings_are_errors else "OFF"
    pip_install(*PROJECT["build-system"]["requires"], "cmake", "ninja")
    settings = (f"cmake.define.PHYSPLUG_WERROR={strict}", "build-dir=build/{wheel_tag}")
    options = [f"--config-settings={setting}" for setting in settings]
    try:
        with ThreadPoolExecutor(max_workers=1) as aside:
            needed = aside.submit(pip_install, *PROJECT["project"]["dependencies"])
            others = aside.submit(install)
            _build("--no-build-isolation", "--no-deps", *options, "--editable", ROOT)
            needed.result()
            others.result()
    except KeyboardInterrupt:
        sys.exit(130)
    _BUILT.write_text(strict)
