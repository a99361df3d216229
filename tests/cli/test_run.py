import json

import pytest

import physplug as pp

DROP = """
gravity = [0, -10]

[[actors]]
name = "floor"
kind = "static"
position = [0, -100]
shapes = [{ type = "box", size = [10, 1] }]

[[actors]]
name = "ball"
position = [1, 3]
shapes = [{ type = "box", size = [2, 1] }]

[[actors]]
name = "spare"
enabled = false
shapes = [{ type = "circle", radius = 1 }]
"""


@pytest.fixture
def drop(tmp_path):
    (tmp_path / "drop.toml").write_text(DROP)
    return tmp_path / "drop.toml"


@pytest.mark.slow("box2d3", "ode", "physx", "mujoco", "rapier")
def test_json_has_the_files_actors_in_order_after_a_free_fall(physplug_command, drop, backend):
    done = physplug_command("run", drop, "--backend", backend, "--seconds", 1, "--json")
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert (result["backend"], result["dimensions"], result["steps"]) == (backend, 2, 60)
    assert (result["time"], result["warnings"]) == (pytest.approx(1), [])
    assert result["step_seconds"] > 0
    floor, ball, spare = result["actors"]
    assert (floor["kind"], floor["position"], spare["position"]) == ("static", [0, -100], [0, 0])
    one_step = 10 / 60
    assert ball == {
        "name": "ball",
        "kind": "dynamic",
        "mass": pytest.approx(2),
        "position": pytest.approx([1, 3 - 10 / 2], abs=one_step),
        "rotation": pytest.approx(0, abs=1e-6),
        "velocity": pytest.approx([0, -10], abs=1e-3),
        "angular_velocity": pytest.approx(0, abs=1e-6),
        "sleeping": False,
    }


def test_no_steps_prints_the_scene_as_loaded(physplug_command, drop):
    done = physplug_command("run", drop, "--steps", 0)
    [row] = [line.split() for line in done.stdout.splitlines() if line.startswith("ball")]
    assert (done.returncode, row[:5]) == (0, ["ball", "dynamic", "2", "1.000", "3.000"])


@pytest.mark.parametrize(
    ("content", "arguments", "status", "words"),
    [
        (None, [], 2, ["scene.txt", "o such file"]),
        ('{"actors": [\n  {"kind" "static"}]}', [], 2, ["scene.txt", "line 2"]),
        ("<physix>\n<body>\n</physix>", [], 2, ["scene.txt", "line 3"]),
        (DROP, ["--backend", "pymonk"], 2, ["'pymonk'", "Did you mean 'pymunk'?"]),
        (DROP, ["--steps", 1, "--seconds", 1], 2, ["steps", "seconds"]),
        (DROP, ["--seconds", "nan"], 2, ["seconds"]),
        (DROP, ["--steps", -1], 2, ["steps"]),
        (DROP, ["--threads", 0], 2, ["threads"]),
    ],
    ids=["missing", "json", "xml", "backend", "both", "nan", "negative", "threads"],
)
def test_bad_input_gets_one_message(physplug_command, tmp_path, content, arguments, status, words):
    if content:
        (tmp_path / "scene.txt").write_text(content)
    done = physplug_command("run", "scene.txt", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (status, "")
    [message] = done.stderr.splitlines()
    assert [word for word in words if word not in message] == [], message


def test_a_missing_engine_says_what_to_install(physplug_command, tmp_path, monkeypatch):
    (tmp_path / "pymunk.py").write_text("raise ModuleNotFoundError(\"No module named 'pymunk'\")")
    monkeypatch.chdir(tmp_path)
    done = physplug_command("run", "tower", "--backend", "pymunk")
    [message] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (3, "")
    assert "pip install" in message
    rows = {row["name"]: row for row in json.loads(physplug_command("backends", "--json").stdout)}
    assert (rows["pymunk"]["available"], rows["builtin"]["available"]) == (False, True)


def test_the_version_is_the_packages(physplug_command):
    assert physplug_command("--version").stdout == f"physplug {pp.__version__}\n"


def test_an_interrupt_that_no_signal_caused_ends_it_quietly(physplug_command, tmp_path):
    (tmp_path / "pymunk.py").write_text("raise KeyboardInterrupt")
    done = physplug_command("run", "tower", "--backend", "pymunk", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (130, "")
