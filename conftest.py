"""Fixtures for all tests. `backend`, `system` and the worlds come from our own pytest plugin."""

import gc
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytest_plugins = ["pytester"]

_SHARED = Path(__file__).resolve().parent.parent / "shared"

# Each of the tests' hundreds of processes would start a pool of threads that spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The collected tests are millions of objects, which every `gc.collect` would walk."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.collect()
        gc.freeze()
        gc.enable()


def _is_slow(item):
    values = item.callspec.params.values() if hasattr(item, "callspec") else ()
    names = {value for value in values if isinstance(value, str)}
    return any(not mark.args or names & set(mark.args) for mark in item.iter_markers("slow"))


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        slow = [item for item in items if _is_slow(item)]
        items[:] = [item for item in items if not _is_slow(item)]
        config.hook.pytest_deselected(items=slow)


@pytest.fixture(autouse=True, scope="session")
def _no_configured_backend():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PHYSPLUG_BACKEND", raising=False)
        yield


@pytest.fixture
def world(system):
    """An empty 2D world on each backend. A gravity of 10 keeps closed forms short."""
    return system.create_world(gravity=(0, -10))


@pytest.fixture(scope="session")
def shared():
    """The folder beside the checkout that has other people's scene files."""
    if not (_SHARED / "scenes").is_dir():
        pytest.skip("the folder ../shared, with real scene files, is absent")
    return _SHARED


@pytest.fixture(scope="session")
def physplug_command():
    """Runs the command in a new process, and returns the finished process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "physplug", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)

    return run


@pytest.fixture(scope="session")
def mujoco():
    """MuJoCo itself, kept from logging its warnings in the working directory."""
    module = pytest.importorskip("mujoco")
    log = module.MjLogConfig.get()
    log.logto_file = False
    log.set()
    return module
