"""The pytest plugin. Until a test asks for one of its fixtures it imports nothing heavy."""

from __future__ import annotations

from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

from physplug.testing import selection
from physplug.testing.attendance import Attendance

if TYPE_CHECKING:
    from physplug.api.system import PhysicsSystem
    from physplug.api.world import World, World3D
    from physplug.testing.golden import Golden

# These are parametrized in place of `backend`, a name that a project may use for its own fixture.
_PARAMETERS = {"_physplug_backend": 2, "_physplug_backend3d": 3}

_OPTIONS: dict[str, dict[str, Any]] = {
    "backend": {
        "action": "append",
        "metavar": "NAME",
        "help": "run physplug's fixtures on these backends only (repeat, or use commas)",
    },
    "require-backend": {
        "action": "append",
        "metavar": "NAME",
        "help": "fail if this physplug backend is missing or runs no test ('all' for each)",
    },
    "update-golden": {"action": "store_true", "help": "write physplug's golden recordings anew"},
}


def _add_option(parser: pytest.Parser, name: str, prefix: str = "") -> None:
    destination = "physplug_" + name.replace("-", "_")
    parser.getgroup("physplug").addoption(f"--{prefix}{name}", dest=destination, **_OPTIONS[name])


def _is_free(parser: pytest.Parser, option: str) -> bool:
    try:
        return bool(parser.parse_known_and_unknown_args([f"{option}=x"])[1])
    except pytest.UsageError:
        return False


def pytest_addoption(parser: pytest.Parser) -> None:
    for name in _OPTIONS:
        _add_option(parser, name, "physplug-")
    parser.addini(
        "physplug_required_backends",
        "backends whose absence fails a test rather than skips it ('all' for each)",
        type="args",
    )


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    parser: pytest.Parser, args: list[str]
) -> Generator[None, object, object]:
    # A short name comes last, and only if it is used, so that a project may have its own --backend.
    try:
        return (yield)
    finally:
        used = {argument.partition("=")[0] for argument in args}
        for name in _OPTIONS:
            if used & {f"--{name}", "--help", "-h"} and _is_free(parser, f"--{name}"):
                _add_option(parser, name)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "requires(*features, approximate=False): skip the physplug backends that lack one of "
        "these, or only approximate it",
    )
    chosen = selection.split_names(config.getoption("physplug_backend") or ())
    required = config.getoption("physplug_require_backend") or []
    required = selection.split_names([*required, *config.getini("physplug_required_backends")])
    selection.running.append(selection.Selection(chosen, required))
    config.add_cleanup(selection.running.pop)  # type: ignore[arg-type]
    if chosen:
        _refuse_unknown(chosen)
    if required:
        config.pluginmanager.register(Attendance(selection.running[-1]))


def _refuse_unknown(names: tuple[str, ...]) -> None:
    from physplug.discovery.registry import declared_backends, ready_backend
    from physplug.model.errors import InvalidValueError

    for name in set(names) - {backend.name for backend in declared_backends()}:
        try:
            ready_backend(name)
        except InvalidValueError as error:
            raise pytest.UsageError(f"--backend: {error}") from None
        except Exception as error:
            raise pytest.UsageError(str(error)) from None


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    for parameter, dimensions in _PARAMETERS.items():
        if parameter in metafunc.fixturenames:
            metafunc.parametrize(parameter, selection.running[-1].names(dimensions), indirect=True)


def _usable(request: pytest.FixtureRequest, name: str, dimensions: int) -> str:
    """The name, once its engine has loaded and is known to have what the test requires."""
    from physplug.discovery.registry import ready_backend
    from physplug.driver.backend import FEATURES
    from physplug.model.errors import BackendUnavailableError, InvalidValueError, suggestion

    marks = list(request.node.iter_markers("requires"))
    features = [each for mark in marks for each in mark.args]
    exact = [each for mark in marks if not mark.kwargs.get("approximate") for each in mark.args]
    for keyword in {keyword for mark in marks for keyword in mark.kwargs} - {"approximate"}:
        pytest.fail(f"requires: it takes approximate, and not {keyword!r}.", pytrace=False)
    for feature in features:
        if feature not in FEATURES:
            near = suggestion(str(feature), FEATURES)
            pytest.fail(f"requires: there is no feature {feature!r}.{near}", pytrace=False)
    try:
        declared, _ = ready_backend(name)
    except (BackendUnavailableError, InvalidValueError) as error:
        problem = str(error)
        if not selection.running[-1].requires(name) and isinstance(error, BackendUnavailableError):
            pytest.skip(problem)
    else:
        if lacking := [each for each in features if not declared.supports(each, dimensions)]:
            pytest.skip(f"{name} lacks {', '.join(lacking)}")
        if rough := [f for f in exact if declared.support(f, dimensions).level == "approximate"]:
            pytest.skip(f"{name} only approximates {', '.join(rough)}")
        selection.running[-1].used.add((name, dimensions))
        return name
    pytest.fail(problem, pytrace=False)


@pytest.fixture
def _physplug_backend(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture
def _physplug_backend3d(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture
def backend(request: pytest.FixtureRequest, _physplug_backend: str) -> str:
    """The name of each physplug backend that runs 2D worlds."""
    return _usable(request, _physplug_backend, 2)


@pytest.fixture
def backend3d(request: pytest.FixtureRequest, _physplug_backend3d: str) -> str:
    """The name of each physplug backend that runs 3D worlds."""
    return _usable(request, _physplug_backend3d, 3)


@pytest.fixture
def system(request: pytest.FixtureRequest, backend: str) -> PhysicsSystem:
    """The physics system of each backend that runs 2D worlds."""
    import physplug

    # Checked again, as a test may have given `backend` values of its own.
    return physplug.system(_usable(request, backend, 2))


@pytest.fixture
def system3d(request: pytest.FixtureRequest, backend3d: str) -> PhysicsSystem:
    """The physics system of each backend that runs 3D worlds."""
    import physplug

    return physplug.system(_usable(request, backend3d, 3))


@pytest.fixture
def world(system: PhysicsSystem) -> World:
    """An empty 2D world with gravity (0, -9.81), on each backend."""
    return system.create_world(gravity=(0, -9.81))


@pytest.fixture
def world3d(request: pytest.FixtureRequest, backend3d: str) -> World3D:
    """An empty 3D world with gravity (0, -9.81, 0), on each backend."""
    import physplug

    # Not through `system3d`, which a project may have defined for itself.
    return physplug.system(_usable(request, backend3d, 3)).create_world(gravity=(0, -9.81, 0))


@pytest.fixture
def golden(request: pytest.FixtureRequest) -> Golden:
    """Checks a run against the recording stored for this test. `--update-golden` stores it."""
    from physplug.testing.golden import Golden

    folder = request.path.parent / "golden" / request.path.stem
    test = request.node.nodeid.partition("::")[2]
    return Golden(folder, test, update=request.config.getoption("physplug_update_golden"))
