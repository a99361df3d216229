"""The plugin, as a project outside this one meets it."""

import os
import re
import subprocess
import sys

import pytest

import physplug as pp

# These two take longer to load than the tests to run.
OTHERS_OFF = ("-pno:hypothesispytest", "-pno:anyio")

FALL = """
import physplug as pp

def test_fall(world):
    ball = world.create_dynamic_actor(pp.Circle(radius=0.2))
    world.run(seconds=1)
    assert -5.1 < ball.position.y < -4.7
"""

EXTRA_BACKENDS = """
from dataclasses import replace
import physplug_builtin
from physplug.plugin import approximate, hookimpl

def no_engine():
    raise ImportError("No module named 'absent'")

@hookimpl
def physplug_backends():
    (builtin,) = physplug_builtin.physplug_backends()
    gearless = {name: how for name, how in builtin.features[2].items() if name != "gear_joint"}
    return [
        replace(builtin, name="absent", engine_version=no_engine, install="pip install absent"),
        replace(builtin, name="gearless", features={2: gearless}),
        replace(builtin, name="rough", features={2: {**gearless, "gear_joint": approximate("so")}}),
    ]
"""


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.write("pytest.ini", "[pytest]\n")

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text)

    def add_backends(self):
        self.write("extra.py", EXTRA_BACKENDS)
        self.write("extra-1.dist-info/METADATA", "Name: extra\nVersion: 1\n")
        self.write("extra-1.dist-info/entry_points.txt", "[physplug]\nextra = extra\n")

    def run(self, *arguments):
        """The outcome of each test."""
        variables = {key: value for key, value in os.environ.items() if "PYTEST" not in key}
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-v", "--strict-markers", *OTHERS_OFF, *arguments],
            cwd=self.folder,
            env={**variables, "PYTHONDONTWRITEBYTECODE": "1"},
            capture_output=True,
            text=True,
        )
        self.output, self.status = done.stdout + done.stderr, done.returncode
        return dict(re.findall(r"::(\S+) (PASSED|FAILED|SKIPPED|ERROR)", self.output))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_five_lines_run_on_every_backend(project):
    project.write("test_fall.py", FALL)
    assert project.run() == {
        f"test_fall[{each.name}]": "PASSED" if each.available else "SKIPPED"
        for each in pp.backends()
        if 2 in each.dimensions
    }, project.output


def test_it_is_free_and_out_of_the_way_when_unused(project):
    project.write("conftest.py", "def pytest_addoption(parser):\n    parser.addoption('--backend')")
    project.write(
        "test_own.py",
        """
import sys, pytest

@pytest.fixture
def backend(request):
    return request.config.getoption("--backend")

def test_own(backend):
    assert backend == "postgres"
    assert "physplug.testing.plugin" in sys.modules
    assert not [name for name in sys.modules if name == "numpy" or name.startswith("physplug_")]
""",
    )
    assert project.run("--backend", "postgres") == {"test_own": "PASSED"}, project.output


def test_backends_are_narrowed_skipped_and_required(project):
    project.add_backends()
    project.write(
        "test_gears.py",
        """
import pytest

@pytest.mark.requires("gear_joint")
def test_gear(system):
    assert system.supports("gear_joint")

@pytest.mark.requires("gear_jiont")
@pytest.mark.parametrize("backend", ["builtin"])
def test_typo(world):
    pass
""",
    )
    assert project.run("--backend", "builtin,gearless", "--backend", "absent") == {
        "test_gear[builtin]": "PASSED",
        "test_gear[gearless]": "SKIPPED",
        "test_gear[absent]": "ERROR",
        "test_typo[builtin]": "ERROR",
    }
    assert "pip install absent" in project.output
    assert "Did you mean 'gear_joint'" in project.output
    assert project.run("-k", "absent") == {"test_gear[absent]": "SKIPPED"}
    assert project.run("-k", "absent", "--require-backend=all") == {"test_gear[absent]": "ERROR"}
    project.write("pytest.ini", "[pytest]\nphysplug_required_backends = absent uninstalled\n")
    assert set(project.run("-k", "absent or uninstalled").values()) == {"ERROR"}
    assert "test_gear[uninstalled]" in project.output
    assert project.run("--backend", "bultin") == {}
    assert "Did you mean 'builtin'" in project.output


@pytest.mark.slow
def test_a_required_backend_must_run_something(project):
    project.add_backends()
    project.write(
        "test_solid.py", "def test_it(system3d):\n    assert system3d.supports('hulls', 3)"
    )
    both = ("--backend=builtin,gearless", "--require-backend=builtin,gearless")
    for more in ((), ("-n1",)):
        project.run(*both, *more)
        assert "1 passed" in project.output
        assert (project.status, project.output.count("ran nothing")) == (1, 1)
        assert "'gearless' ran nothing" in project.output
    project.write("pytest.ini", "[pytest]\nphysplug_required_backends = gearless\n")
    project.run("--backend=builtin,gearless")
    assert project.status == 1
    project.run("--backend=builtin,gearless", "test_solid.py")
    assert project.status == 0


def test_requires_passes_over_an_approximation_unless_told(project):
    project.add_backends()
    project.write(
        "test_gears.py",
        """
import pytest

@pytest.mark.requires("gear_joint")
def test_exact(system):
    pass

@pytest.mark.requires("gear_joint", approximate=True)
def test_any(system):
    pass
""",
    )
    outcomes = {"test_exact[rough]": "SKIPPED", "test_any[rough]": "PASSED"}
    assert project.run("--backend=rough", "-rs") == outcomes
    assert "rough only approximates gear_joint" in project.output


def test_golden_recordings_are_written_on_request_and_then_held_to(project):
    test = """
import physplug as pp

def test_throw(world, golden):
    world.create_dynamic_actor(pp.Circle(radius=0.2), velocity=({}, 0), name="ball")
    golden(world, seconds=0.5)
    golden(world, steps=3)
"""
    passed, failed = ({"test_throw[builtin]": outcome} for outcome in ("PASSED", "FAILED"))
    project.write("test_throw.py", test.format(1))
    assert project.run("--backend=builtin") == failed
    assert "--update-golden" in project.output
    assert project.run("--backend=builtin", "--update-golden") == passed
    assert sorted(path.name for path in project.folder.glob("golden/test_throw/*")) == [
        "test_throw.builtin.2.npz",
        "test_throw.builtin.npz",
    ]
    assert project.run("--backend=builtin") == passed
    project.write("test_throw.py", test.format(1.007))
    assert project.run("--backend=builtin") == failed
    assert "at 0.150 s, 'ball' is 0.00105 m off" in project.output


@pytest.mark.slow
def test_assert_backends_agree_fails_with_the_summary(project):
    project.add_backends()
    project.write(
        "test_agree.py",
        """
import os
import physplug as pp
from physplug.testing import assert_backends_agree

def throw(system, speed=1):
    world = system.create_world()
    world.create_dynamic_actor(pp.Circle(radius=0.2), velocity=(speed, 0), name="ball")
    return world

def test_same():
    assert list(assert_backends_agree(throw, seconds=1).engines) == ["builtin", "gearless"]

def test_different():
    assert_backends_agree(lambda system: throw(system, len(system.name)), seconds=1)

def test_crash():
    assert_backends_agree(lambda system: throw(system) if system.name == "builtin" else os._exit(7))

def test_left_alone():
    def gears(system):
        world = throw(system)
        wheels = [world.create_dynamic_actor(pp.Circle(0.1), position=(x, 9)) for x in (0, 1)]
        world.create_joint(pp.Gear(), *(world.create_joint(pp.Revolute(), w) for w in wheels))
        return world

    assert_backends_agree(gears, seconds=0.1)

def test_named_but_missing():
    assert_backends_agree(throw, ["builtin", "absent"], seconds=1)
""",
    )
    assert project.run("--backend=builtin,gearless") == {
        "test_same": "PASSED",
        "test_different": "FAILED",
        "test_crash": "FAILED",
        "test_left_alone": "FAILED",
        "test_named_but_missing": "FAILED",
    }, project.output
    for words in ("disagree: ", "First divergence: ball at", "status 7", "absent did not run"):
        assert words in project.output
