import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

HERE = Path(__file__).parent
surface = SimpleNamespace(**runpy.run_path(str(HERE / "surface.py")))


def test_nothing_that_was_released_is_removed_or_changed():
    assert surface.breaks(surface.recorded(), surface.current()) == []


def test_additions_are_recorded():
    recorded = surface.recorded()
    added = [name for name, entry in surface.promised().items() if recorded.get(name) != entry]
    assert added == [], "If these are meant to be public, run: python tests/promises/surface.py"


@pytest.mark.parametrize(
    ("name", "old", "new", "harmless"),
    [
        ("f()", ["a"], ["a=1", "b=2", "*", "c=3"], True),
        ("f()", ["*", "a=1"], ["a=1"], True),
        ("f()", ["a", "b"], ["b", "a"], False),
        ("f()", ["a"], ["a", "b"], False),
        ("f()", ["a=1"], ["a=2"], False),
        ("f()", ["a=1"], ["a"], False),
        ("f()", ["a"], ["*", "a"], False),
        ("f()", ["*", "--json=False"], ["*"], False),
        ("x", ["settable"], [], False),
        ("Driver must define", ["step"], ["step", "more"], False),
    ],
)
def test_the_check_tells_a_break_from_an_addition(name, old, new, harmless):
    assert (surface.breaks({name: old}, {name: new}) == []) == harmless
    assert surface.breaks({name: old}, {})


def test_a_users_program_runs(backend):
    runpy.run_path(str(HERE / "users_program.py"))["main"](backend)


def test_a_users_program_passes_strict_typing_and_a_misuse_does_not(tmp_path, monkeypatch):
    program = (HERE / "users_program.py").read_text(encoding="utf-8")
    push = "    ball.add_force((1, 0))\n"
    (tmp_path / "good.py").write_text(program)
    (tmp_path / "bad.py").write_text(program.replace(push, push.replace("ball", "floor")))
    # Type checkers cannot follow an editable install.
    monkeypatch.setenv("MYPYPATH", str(HERE.parents[1]))
    mypy = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent"]
    done = subprocess.run(
        [*mypy, "good.py", "bad.py"], cwd=tmp_path, capture_output=True, text=True
    )
    [error] = [line for line in done.stdout.splitlines() if ": error:" in line]
    assert error.startswith("bad.py")
    assert 'has no attribute "add_force"' in error
