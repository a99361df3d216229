"""`physplug convert` and `physplug check`."""

import json
import subprocess
import sys
from pathlib import Path

from physplug.formats import load

SAMPLES = Path(__file__).with_name("samples")
HEAVY = {"actors": [{"shapes": [{"type": "circle", "radius": 20}]}]}


def physplug(*arguments):
    command = [sys.executable, "-m", "physplug", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def test_convert_lists_what_is_lost(tmp_path):
    result = physplug("convert", SAMPLES / "cart.toml", tmp_path / "game.json", "--to", "rube")
    assert result.returncode == 0
    assert "cannot hold the affectors" in result.stderr
    assert len(json.loads((tmp_path / "game.json").read_bytes())["body"]) == 4


def test_convert_takes_the_format_from_the_extension(tmp_path):
    result = physplug("convert", SAMPLES / "editor.rube", tmp_path / "cart.toml")
    assert (result.returncode, result.stderr) == (0, "")
    assert load(tmp_path / "cart.toml").actors == load(SAMPLES / "export.json").actors


def test_check_says_where_a_scene_runs_and_what_may_go_wrong(write):
    result = physplug("check", write(HEAVY))
    assert result.returncode == 0
    assert "runs on: builtin" in result.stdout
    assert "warning: the sizes look like pixels" in result.stdout
    assert physplug("check", "--strict", write(HEAVY)).returncode == 1


def test_check_goes_on_after_a_bad_file_and_says_why_a_backend_cannot(write):
    spatial = write({"gravity": [0, 0, -1], "actors": []}, "spatial")
    result = physplug("check", "--json", write("<world>", "bad"), spatial)
    assert result.returncode == 2
    assert "bad: line 1" in result.stderr
    assert json.loads(result.stdout)[1]["backends"]["pymunk"]
