"""The examples and unit tests that come with pybox2d, unchanged, on the stand-in."""

import importlib
import importlib.util
import runpy
import sys
import unittest
from pathlib import Path
from types import SimpleNamespace

import pytest

_SPEC = importlib.util.find_spec("Box2D")
_FOLDER = Path(_SPEC.origin).parent if _SPEC else Path("absent")
# Parts of the testbed, and an example that draws with OpenCV.
_NO_EXAMPLES = ("__init__", "framework", "settings", "simple_cv")
EXAMPLES = [
    path.relative_to(_FOLDER / "examples").with_suffix("").as_posix()
    for pattern in ("*.py", "simple/*.py")
    for path in sorted((_FOLDER / "examples").glob(pattern))
    if path.stem not in _NO_EXAMPLES
]
UNIT_TESTS = sorted(path.stem for path in (_FOLDER / "tests").glob("[bt]*.py"))

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("frames", [3, pytest.param(300, marks=pytest.mark.slow)])
@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_runs(install, monkeypatch, example, frames):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    monkeypatch.setattr(sys, "argv", [example])
    pygame, b2, steps = pytest.importorskip("pygame"), install("builtin"), []

    def step(world, *arguments, real=b2.b2World.Step):
        real(world, *arguments)
        steps.append(world)
        if len(steps) == frames and pygame.display.get_init():
            pygame.event.post(pygame.event.Event(pygame.QUIT))

    monkeypatch.setattr(b2.b2World, "Step", step)
    unpaced = SimpleNamespace(tick=lambda rate=0: 0, get_fps=lambda: 0)
    monkeypatch.setattr(pygame.time, "Clock", lambda: unpaced)
    try:
        runpy.run_path(str(_FOLDER / "examples" / f"{example}.py"), run_name="__main__")
    finally:
        pygame.quit()
    assert len(steps) >= (60 if example == "hello" else frames)
    assert all(body.position.valid for body in steps[-1].bodies)


@pytest.mark.parametrize("name", UNIT_TESTS)
def test_a_module_of_unit_tests_passes(install, name):
    install("builtin")
    module = importlib.import_module(f"Box2D.tests.{name}")
    suite = unittest.defaultTestLoader.loadTestsFromModule(module)
    for key, value in vars(module).items():
        if key.startswith("test_") and callable(value) and not isinstance(value, type):
            suite.addTest(unittest.FunctionTestCase(value))
    result = suite.run(unittest.TestResult())
    assert result.testsRun
    assert not [trace for _, trace in result.errors + result.failures]
