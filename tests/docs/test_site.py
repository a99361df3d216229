import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def test_the_site_builds_with_no_broken_link_and_no_page_left_out(tmp_path):
    pytest.importorskip("mkdocs")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert not list(tmp_path.rglob("*.py*"))


def test_the_reference_is_what_the_code_says():
    reference = runpy.run_path(str(ROOT / "docs/reference.py"))
    stored = reference["PAGE"].read_text(encoding="utf-8")
    assert stored == reference["page"](), "Run: python docs/reference.py"


def test_the_architecture_names_files_that_exist():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    paths = re.findall(r"`([\w/]+(?:/|\.py|\.h|\.hpp))`", page)
    homes = [ROOT / folder for folder in ("", "physplug", "physplug/runtime", "builtin_engine")]
    assert paths
    assert [path for path in paths if not any((home / path).exists() for home in homes)] == []


def test_the_plugin_in_the_manual_works_once_installed(physplug_command, tmp_path):
    page = (ROOT / "docs/plugins.md").read_text(encoding="utf-8")
    module, tables = (
        re.findall(rf"```{kind}\n(.*?)```", page, re.S) for kind in ("python", "toml")
    )
    (tmp_path / "physplug_weather.py").write_text("\n".join(module))
    (record := tmp_path / "physplug_weather-1.0.dist-info").mkdir()
    (record / "METADATA").write_text(
        "Metadata-Version: 2.1\nName: physplug-weather\nVersion: 1.0\n"
    )
    (record / "entry_points.txt").write_text("[physplug]\nweather = physplug_weather\n")
    (tmp_path / "windy.toml").write_text(f"[[actors]]\nmass = 1\n{tables[1]}")
    (tmp_path / "storm.hail").write_text("HAIL\n0 5 0.1\n1 5 -1\n")

    # Three newtons times sin², for one period of 2 s, on one kilogram.
    windy = physplug_command("run", "windy.toml", "--seconds", 2, "--json", cwd=tmp_path)
    assert json.loads(windy.stdout)["actors"][0]["velocity"][0] == pytest.approx(3, abs=1e-3)
    assert re.match(
        "storm.hail: line 3: .*radius", physplug_command("run", "storm.hail", cwd=tmp_path).stderr
    )
