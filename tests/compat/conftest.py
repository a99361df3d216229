import sys

import pytest

import physplug as pp
from physplug.compat import box2d


def _forget(package):
    for name in [name for name in sys.modules if name.startswith(package)]:
        del sys.modules[name]


@pytest.fixture
def real():
    """The real pybox2d."""
    try:
        pp.system("box2d")
    except pp.BackendUnavailableError as error:
        pytest.skip(str(error))
    from physplug_box2d.engine import b2

    return b2


@pytest.fixture
def install(monkeypatch):
    """`install`, undone after the test. It returns what `import Box2D` then gives."""

    def install(backend):
        box2d.install(backend)
        return sys.modules["Box2D"]

    monkeypatch.setattr(box2d.b2World, "_installed", None)
    _forget("gymnasium.envs.box2d")
    yield install
    _forget("gymnasium.envs.box2d")
    displaced = getattr(sys.modules.get("Box2D"), "__displaced__", None)
    if displaced is not None:
        _forget("Box2D")
        sys.modules.update(displaced)


@pytest.fixture
def both(real, install, backend):
    """Runs a program on the real pybox2d and on the stand-in, and returns both results."""
    return lambda program: (program(real), program(install(backend)))
