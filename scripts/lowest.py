"""Run the tests on the lowest versions that `pyproject.toml` allows. Any arguments go to pytest.

    python3.11 scripts/lowest.py

It builds into `build/lowest`. Old releases have wheels only for the oldest Python that we support.
"""

import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

from environment import PROJECT, PYTHON, ROOT, say

_FOLDER = ROOT / "build" / "lowest"
_PYTHON = _FOLDER / PYTHON.relative_to(PYTHON.parents[1])
# pip picks the pytest that goes with the lowest pluggy, and the rest of these are not for tests.
_LEFT_OUT = ("pytest", "nanobind", "scikit-build-core", "clang-format", "ruff", "import-linter")


def lowest(requirement: str) -> str:
    """`numpy>=1.26,<3` as `numpy==1.26`, with any marker kept."""
    pinned, count = re.subn(r"^([^;]*?)>=([\w.]+)[^;]*", r"\1==\2", requirement)
    if not count:
        sys.exit(f"pyproject.toml: {requirement!r} has no lower bound.")
    return pinned


def _run(*arguments: str | Path) -> None:
    environment = os.environ | {"PATH": f"{_PYTHON.parent}{os.pathsep}{os.environ['PATH']}"}
    if status := subprocess.call([_PYTHON, "-m", *arguments], cwd=ROOT, env=environment):
        sys.exit(status)


def main() -> None:
    project = PROJECT["project"]
    oldest = project["requires-python"].removeprefix(">=")
    if "{}.{}".format(*sys.version_info) != oldest:
        sys.exit(f"Run this with Python {oldest}, the oldest that physplug supports.")
    extras = [e for name, e in project["optional-dependencies"].items() if name != "all"]
    groups = [PROJECT["build-system"]["requires"], project["dependencies"], *extras]
    pins = [lowest(requirement) for group in groups for requirement in group]
    lines = (ROOT / "requirements-dev.txt").read_text(encoding="utf-8").splitlines()
    tools = [line for line in lines if "==" in line and not line.startswith(_LEFT_OUT)]

    if not _PYTHON.exists():
        venv.create(_FOLDER, with_pip=True)
    say(f"Installing {', '.join(pin.partition(';')[0] for pin in pins)}")
    install = ("pip", "install", "--quiet", "--disable-pip-version-check")

    _run(*install, *pins, *tools, "pytest", "pytest-xdist", "cmake", "ninja")
    say("Building physplug")
    settings = [f"build-dir={_FOLDER / 'cmake'}"]
    if shutil.which("ccache") and "CMAKE_CXX_COMPILER_LAUNCHER" not in os.environ:
        settings.append("cmake.define.CMAKE_CXX_COMPILER_LAUNCHER=ccache")
    options = [f"--config-settings={setting}" for setting in settings]
    _run(*install, "--no-build-isolation", "--no-deps", *options, "--editable", ROOT)
    _run("pytest", "--numprocesses=auto", "--dist=worksteal", *sys.argv[1:])


if __name__ == "__main__":
    main()
