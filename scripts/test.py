"""Install every engine into `.venv` and run the tests. Any arguments go to pytest."""

import os
import shutil
import subprocess
import sys

from environment import (
    ENGINE_PACKAGES,
    EXTRAS,
    FOLDER,
    PYTHON,
    ROOT,
    installs_from_wheel,
    pip_install,
    prepare,
    run,
    say,
)


def _has_ode() -> bool:
    probe = (PYTHON, "-c", "import physplug; physplug.system('ode')")
    return subprocess.run(probe, capture_output=True).returncode == 0


def _ways_to_get_ode() -> list[list[list[str]]]:
    """Each way is some commands. Those that need no password come first."""
    apt = [["apt-get", "update", "-qq"], ["apt-get", "install", "-y", "-qq", "libode-dev"]]
    create = ["create", "-y", "-q", "-p", str(FOLDER / "ode"), "-c", "conda-forge", "libode"]
    ways = [[["brew", "install", "ode"]], *([[tool, *create]] for tool in ("micromamba", "conda"))]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        ways.insert(0, apt)
    elif shutil.which("apt-get"):
        ways.append([["sudo", *command] for command in apt])
    return [way for way in ways if shutil.which(way[0][0])]


def _install_ode() -> None:
    for way in _ways_to_get_ode():
        say(f"Installing libode: {' '.join(way[-1])}")
        if all(run(*command) == 0 for command in way) and _has_ode():
            return
    sys.exit("libode could not be installed. Get it from apt, Homebrew or conda-forge.")


def _run_native_tests() -> int:
    say("Building and running the engine's native tests")
    caches = (ROOT / "build").glob("cp*/CMakeCache.txt")
    folder = max(caches, key=lambda cache: cache.stat().st_mtime).parent
    return run("cmake", "--build", folder, "--target", "engine_tests") or run(
        folder / "engine_tests"
    )


def _install_packages(required: list[str]) -> None:
    """Adds to `required` each backend that it has installed."""
    say("Installing the test tools and the other engines")
    others = (name for name in EXTRAS if name not in (*ENGINE_PACKAGES, "all"))
    pip_install("--requirement", "requirements-dev.txt", *(r for n in others for r in EXTRAS[n]))
    for backend, package in ENGINE_PACKAGES.items():
        if installs_from_wheel(backend):
            required.append(backend)
        else:
            say(f"{package} has no wheel for this Python here, so the tests skip {backend}.")


def main() -> int:
    required = ["builtin", "ode"]
    prepare(os.environ.get("CI") == "true", lambda: _install_packages(required))
    if not _has_ode():
        _install_ode()
    if status := _run_native_tests():
        return status
    # The tests start hundreds of processes, which may be told not to keep what they compile.
    run(PYTHON, "-m", "compileall", "-q", "physplug", "backends", "builtin_engine")
    setting = f"physplug_required_backends={' '.join(required)}"
    options = ("--numprocesses=auto", "--dist=worksteal", "--override-ini", setting)
    return run(PYTHON, "-m", "pytest", *options, *sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
