import importlib.util
import warnings
from pathlib import Path

import pytest

import physplug as pp


@pytest.fixture(scope="session")
def mujoco():
    return pytest.importorskip("mujoco")


def _folder_of(package):
    found = importlib.util.find_spec(package) or pytest.skip(f"needs {package}")
    return Path(found.submodule_search_locations[0])


@pytest.fixture(scope="session")
def gymnasium_file(mujoco):
    return lambda name: _folder_of("gymnasium") / "envs" / "mujoco" / "assets" / f"{name}.xml"


@pytest.fixture(scope="session")
def pybullet_file():
    return _folder_of("pybullet_data").joinpath


@pytest.fixture(scope="session")
def quietly_loaded():
    def load(path, **options):
        with warnings.catch_warnings(action="ignore"):
            return pp.load(path, **options)

    return load
