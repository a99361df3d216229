import pytest


@pytest.fixture
def backend():
    return "rapier"


@pytest.fixture
def world3d(system):
    return system.create_world(gravity=(0, -10, 0))
