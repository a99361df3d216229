"""`physplug convert` and `physplug check`."""

import json
from pathlib import Path

from physplug.formats import load

SAMPLES = Path(__file__).with_name("samples")
HEAVY = {"actors": [{"shapes": [{"type": "circle", "radius": 20}]}]}


def test_convert_lists_what_is_lost(physplug_command, tmp_path):
    result = physplug_command(
        "convert", SAMPLES / "cart.toml", tmp_path / "game.json", "--to", "rube"
    )
    assert result.returncode == 0
    assert "cannot hold the affectors" in result.stderr
    assert len(json.loads((tmp_path / "game.json").read_bytes())["body"]) == 4


def test_convert_takes_the_format_from_the_extension(physplug_command, tmp_path):
    result = physplug_command("convert", SAMPLES / "editor.rube", tmp_path / "cart.toml")
    assert (result.returncode, result.stderr) == (0, "")
    assert load(tmp_path / "cart.toml").actors == load(SAMPLES / "export.json").actors


def test_check_says_where_a_scene_runs_and_what_may_go_wrong(physplug_command, write):
    result = physplug_command("check", write(HEAVY))
    assert result.returncode == 0
    assert "runs on: builtin" in result.stdout
    assert "warning: the sizes look like pixels" in result.stdout
    assert physplug_command("check", "--strict", write(HEAVY)).returncode == 1


def test_check_goes_on_after_a_bad_file_and_says_why_a_backend_cannot(physplug_command, write):
    spatial = write({"gravity": [0, 0, -1], "actors": []}, "spatial")
    result = physplug_command("check", "--json", write("<world>", "bad"), spatial)
    assert result.returncode == 2
    assert "bad: line 1" in result.stderr
    assert json.loads(result.stdout)[1]["backends"]["pymunk"]
