import pytest

import physplug as pp


@pytest.fixture
def make_world():
    pytest.importorskip("pymunk")
    return lambda **options: pp.system("pymunk").create_world(**{"gravity": (0, -10), **options})


@pytest.fixture
def world(make_world):
    return make_world()


@pytest.fixture
def weightless(make_world):
    return make_world(gravity=(0, 0))
