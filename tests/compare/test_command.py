import json
import shlex
import subprocess
import sys

import pytest

import physplug as pp


def physplug(*arguments):
    start = f"import sys; sys.path[:] = {sys.path}; from physplug.cli.main import main; main()"
    command = [sys.executable, "-c", start, "compare", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_crash_exits_with_4_and_writes_the_report(planted, stage, tmp_path):
    pp.save(stage.scene("slider"), tmp_path / "slide.json")
    done = physplug(
        *(tmp_path / "slide.json", "--backends", "builtin,faithful,crashing", "--seconds", 1),
        *("--html", tmp_path / "report.html"),
    )
    assert done.returncode == 4, done.stderr
    assert done.stdout.startswith("inconclusive: slide.json over 1 s")
    assert "crashing did not run (crashed)" in done.stdout
    assert "slider" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_agreement_exits_with_0_and_has_nothing_to_shrink(planted, stage, tmp_path):
    pp.save(stage.scene("slider"), tmp_path / "slide.json")
    out = tmp_path / "small.toml"
    done = physplug(tmp_path / "slide.json", "--backends", "builtin,faithful", "--shrink", out)
    assert (done.returncode, out.exists()) == (0, False)
    assert "no disagreement to shrink" in done.stderr


@pytest.mark.slow
def test_a_shrunk_scene_comes_with_the_command_that_shows_it(planted, stage, tmp_path):
    pp.save(stage.scene("slider", "pendulum"), tmp_path / "slide.json")
    out = tmp_path / "small one.toml"
    done = physplug(tmp_path / "slide.json", "--backends", "builtin,sticky", "--shrink", out)
    assert (done.returncode, len(pp.load(out).actors)) == (1, 2)
    assert physplug(*shlex.split(done.stderr.splitlines()[-1])[2:]).returncode == 1


def test_disagreement_exits_with_1(planted, stage, tmp_path):
    pp.save(stage.scene("slider"), tmp_path / "slide.json")
    done = physplug(
        *(tmp_path / "slide.json", "--backends", "builtin,sticky,faithful", "--json"),
        *("--measure", "slider.position.x"),
    )
    result = json.loads(done.stdout)
    assert (done.returncode, result["verdict"], result["odd_backend"]) == (1, "disagree", "sticky")
    assert result["first_divergence"]["actor"] == "slider"
    assert result["readings"][0]["odd_backend"] == "sticky"


def test_bad_input_exits_with_2_and_a_missing_engine_with_3(planted, stage, tmp_path):
    pp.save(stage.scene("slider"), tmp_path / "slide.json")
    for backend, status, words in [("nonesuch", 2, "no backend"), ("absent", 3, "pip install")]:
        done = physplug(tmp_path / "slide.json", "--backends", backend)
        assert (done.returncode, done.stdout) == (status, "")
        assert words in done.stderr
        assert "Traceback" not in done.stderr
