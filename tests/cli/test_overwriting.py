"""An output replaces an earlier one of its kind, and nothing else without --force."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

import physplug as pp
from physplug.cli.application import application

SCENE = '# my notes\n[[actors]]\nshapes = [{ type = "circle", radius = 0.5 }]\n'
COMMANDS = {
    "out.json": "convert a.toml {}",
    "rube.json": "convert a.toml {} --to rube",
    "out.physix": "convert a.toml {}",
    "out.npz": "run a.toml --steps 1 --record {}",
    "run.csv": "run a.toml --steps 1 --record {}",
    "out.svg": "render a.toml -o {}",
    "out.png": "render a.toml -o {}",
    "out.gif": "render a.toml --seconds 0 -o {}",
    "out.html": "render a.toml --seconds 0 -o {}",
    "sweep.csv": "sweep a.toml --seconds 0 --workers 1 -o {}",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.toml").write_text(SCENE)


def run(line):
    assert CliRunner().invoke(application(), line.split(), catch_exceptions=False).exit_code == 0


def is_kept_until_forced(victim, line):
    before = Path(victim).read_bytes()
    with pytest.raises(pp.FileError, match="--force"):
        run(line)
    kept = Path(victim).read_bytes() == before
    run(f"{line} --force")
    return kept and Path(victim).read_bytes() != before


@pytest.mark.parametrize("output", COMMANDS)
def test_only_its_own_kind_is_replaced(output):
    Path(output).write_text('{"name": "my package"}')
    line = COMMANDS[output].format(output)
    assert is_kept_until_forced(output, line)
    run(line)


@pytest.mark.parametrize(
    ("one", "other"),
    [("rube.json", "out.json"), ("out.json", "rube.json"), ("sweep.csv", "run.csv")],
)
def test_one_extension_may_be_of_two_kinds(one, other):
    run(COMMANDS[one].format(one))
    assert is_kept_until_forced(one, COMMANDS[other].format(one))


def test_no_input_is_replaced():
    run("render a.toml -o sky.png")
    Path("b.toml").write_text(f'{SCENE}[[images]]\nfile = "sky.png"\n')
    assert is_kept_until_forced("sky.png", "render b.toml --dark -o sky.png")
    Path("link.toml").symlink_to("a.toml")
    assert is_kept_until_forced("a.toml", "convert a.toml link.toml")
    with pytest.raises(pp.FileError, match="--force"):
        run("compare a.toml --html a.toml")


def test_force_does_not_throw_a_sweeps_results_away():
    run(line := COMMANDS["sweep.csv"].format("t.csv"))
    with pytest.raises(pp.FileError, match="another sweep"):
        run(f"{line} --vary gravity.y=1 --force")


def test_save_keeps_a_scene_of_another_format():
    pp.save(scene := pp.load("a.toml"), "game.json", format="rube")
    with pytest.raises(pp.FileError, match=r"rube format.*force=True"):
        pp.save(scene, "game.json")
    pp.save(scene, "game.json", force=True)
    pp.save(scene, "game.json")
    assert pp.load("game.json") == scene


@pytest.mark.parametrize(
    "line",
    [
        "run {} --steps 1",
        "render {} -o a.svg",
        "convert {} a.json",
        "sweep {} --seconds 0 --workers 1",
    ],
)
def test_allow_admits_a_folder(line):
    Path("level").mkdir()
    Path("part.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 2 3\n")
    shapes = 'shapes = [{ type = "mesh", file = "../part.obj" }]'
    Path("level/b.toml").write_text(f'gravity = [0, -9, 0]\n[[actors]]\nkind = "static"\n{shapes}')
    with pytest.raises(pp.FileError, match="--allow"):
        run(line.format("level/b.toml"))
    run(line.format("level/b.toml --allow ."))
