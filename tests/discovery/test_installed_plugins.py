"""Other people's packages, installed by pip, are found with no change to physplug."""

import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

GUIDE = Path(__file__).resolve().parents[2] / "docs/writing-a-backend.md"
EXTRAS = """
import physplug as pp
from physplug.formats import SceneFormat
from physplug.plugin import hookimpl

class Lift:
    def __init__(self, up):
        self.up = up

    def apply(self, bodies):
        bodies.add_acceleration((0, self.up), steady=True)

def read(content, path):
    heights = map(float, content.split()[1:])
    ball = pp.ShapeDef(pp.Circle(radius=0.1))
    return pp.Scene(actors=[pp.ActorDef(shapes=[ball], position=(0, y)) for y in heights])

@hookimpl
def physplug_affectors():
    return {"lift": Lift}

@hookimpl
def physplug_formats():
    return [SceneFormat(name="heights", recognizes=lambda c: c.startswith(b"HEIGHTS"), read=read)]
"""
BROKEN = {
    "unloadable": "raise RuntimeError('no licence')",
    "quitting": "raise SystemExit('no licence')",
    "raising": """
from physplug.plugin import hookimpl

@hookimpl
def physplug_backends():
    raise RuntimeError('no licence')
""",
}
BALL = """
gravity = [0, -10]
[[actors]]
shapes = [{ type = "circle", radius = 0.5 }]
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment of a process that has the plugins installed."""
    folder = tmp_path_factory.mktemp("plugins")
    marbles = re.search(r"```python\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)[1]
    modules = {"marbles": marbles, "extras": EXTRAS, **BROKEN}
    files = {f"their_{name}.py": source for name, source in modules.items()} | {
        "theirs-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: theirs\nVersion: 1\n",
        "theirs-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        "theirs-1.dist-info/entry_points.txt": "[physplug]\n"
        + "".join(f"{name} = their_{name}\n" for name in modules),
        "theirs-1.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(wheel := folder / "theirs-1-py3-none-any.whl", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--target", folder / "site", wheel]
    subprocess.run(pip, check=True, capture_output=True)
    paths = filter(None, [str(folder / "site"), os.environ.get("PYTHONPATH")])
    return {**os.environ, "PYTHONPATH": os.pathsep.join(paths)}


@pytest.fixture
def run(physplug_command, installed, tmp_path):
    def run(scene, *arguments):
        (tmp_path / "scene").write_text(scene)
        return physplug_command("run", tmp_path / "scene", "--json", *arguments, env=installed)

    return run


def test_a_backend_runs_a_scene(run):
    result = json.loads(run(BALL, "--backend", "marbles", "--seconds", 1).stdout)
    assert result["backend"] == "marbles"
    assert result["actors"][0]["velocity"] == pytest.approx([0, -10])


def test_what_it_does_not_declare_is_refused_by_name(run):
    done = run(BALL + '[[joints]]\ntype = "weld"\nname = "glue"\nsecond = 0', "--backend=marbles")
    assert done.returncode == 3
    assert re.search("marbles.*weld.*glue.*builtin", done.stderr)


def test_a_scene_names_its_affector(run):
    lift = '[[affectors]]\ntype = "plugin"\nname = "lift"\nparameters = { up = 13 }'
    [ball] = json.loads(run(BALL + lift, "--seconds", 1).stdout)["actors"]
    assert ball["velocity"] == pytest.approx([0, 13 - 10], abs=1e-3)


def test_its_format_is_known_by_content(run):
    actors = json.loads(run("HEIGHTS 2 5", "--steps", 0).stdout)["actors"]
    assert [actor["position"] for actor in actors] == [[0, 2], [0, 5]]


def test_a_broken_plugin_costs_only_its_own_row(physplug_command, installed, run):
    done = physplug_command("backends", "--json", env=installed)
    rows = {row["name"]: row for row in json.loads(done.stdout)}
    assert (done.returncode, rows["marbles"]["version"]) == (0, "1.0")
    assert all("no licence" in rows[name]["problem"] for name in BROKEN)
    done = run(BALL, "--backend", "unloadable")
    assert (done.returncode, "no licence" in done.stderr) == (3, True)
