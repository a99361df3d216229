import pytest


@pytest.fixture
def backend():
    return "ode"


@pytest.fixture
def make_world(system):
    def make(gravity=(0, -10), stepper=None, **options):
        chosen = {"stepper": stepper} if stepper else {}
        return system.create_world(gravity=gravity, backend_options={"ode": chosen}, **options)

    return make


@pytest.fixture
def world3d(make_world):
    return make_world((0, -10, 0))


@pytest.fixture(params=["exact", "iterative"])
def stepper(request):
    return request.param
