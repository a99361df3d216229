import importlib.util
import warnings
from pathlib import Path

import pytest

import physplug as pp


@pytest.fixture(params=[2, 3], ids=["2d", "3d"])
def dimensions(request, system):
    """Skips a backend that lacks them, or what the test's `requires` names in them."""
    features = [name for mark in request.node.iter_markers("requires") for name in mark.args]
    for feature in ("revolute_joint", *features):
        if not system.supports(feature, request.param):
            pytest.skip(f"{system.name} lacks {feature} in {request.param}D")
    return request.param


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
