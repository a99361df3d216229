import csv
import os
import random
import subprocess
import sys
import time

import pytest

import physplug as pp
from physplug.sweep import sweep
from physplug.sweep.identity import digest
from physplug.sweep.job import job_of

GRID = {"ice.friction": [0.2, 0.4, 0.8], "box.velocity.x": [1, 2]}
OPTIONS = {"measures": ["box.position.x"], "seconds": 1.5, "backends": "builtin", "workers": 1}


def test_the_table_follows_coulomb_on_every_backend(slide):
    backends = [each.name for each in pp.backends() if each.available and each.name != "physx"]
    table = sweep(slide, GRID, **{**OPTIONS, "backends": backends, "workers": 2})
    assert table["run"] == list(range(6 * len(backends)))
    assert table["backend"] == 6 * backends
    for row in table:
        speed = row["box.velocity.x"]
        distance = speed**2 / (2 * row["ice.friction"] * 10)
        assert row["box.position.x"] == pytest.approx(distance, abs=speed / 60), row


def test_a_run_that_fails_is_a_row_that_says_so():
    def build(system, fate):
        if fate == "crash":
            os.abort()
        time.sleep(600 * (fate == "hang"))
        system.create_world().step()
        return {"share": 1 / (fate != "raise")}

    fates = ["crash", "hang", "raise", "live"]
    table = sweep(build, {"fate": fates}, timeout=1.5, workers=2, backends="builtin")
    assert table["status"] == ["crashed", "timed out", "error", "ok"]
    assert table["share"] == [None, None, None, 1]
    for message, words in zip(table["message"], ["SIGABRT", "1.5 s", "ZeroDiv"], strict=False):
        assert words in message


def test_a_run_does_not_depend_on_those_before_it():
    calls = []

    def build(system, point):
        calls.append(point)
        system.create_world().step()
        return {"calls": len(calls), "dice": random.random(), "point": -point}

    one, two = (sweep(build, {"point": range(6)}, workers=count) for count in (1, 2))
    assert one == two
    assert set(one["calls"]) == {1}
    assert len(set(one["dice"])) == 6
    assert one["final(point)"] == [-point for point in one["point"]]


def stop_after(count):
    def progress(done, total):
        if done == count:
            raise KeyboardInterrupt

    return progress


def test_started_again_it_does_only_what_is_missing(slide, tmp_path):
    output = tmp_path / "table.csv"
    with pytest.raises(KeyboardInterrupt):
        sweep(slide, GRID, **OPTIONS, output=output, progress=stop_after(4))
    assert len(output.read_text().splitlines()) == 1 + 4
    with open(f"{output}.journal", "ab") as journal:
        journal.write(b'{"run": 4, "vers')
    counts = []
    for _ in range(2):
        table = sweep(slide, GRID, **OPTIONS, output=output, progress=lambda n, _: counts.append(n))
    assert counts == [4, 5, 6, 6]
    assert output.read_text() == table.to_csv() == sweep(slide, GRID, **OPTIONS).to_csv()


def test_a_killed_sweep_leaves_no_scratch_behind(tmp_path):
    (tmp_path / "scratch").mkdir()
    script = """
import os, time
from physplug.sweep import sweep
def build(system):
    os.kill(os.getppid(), 9)
    time.sleep(20)
sweep(build, {})
"""
    variables = {**os.environ, "TMPDIR": str(tmp_path / "scratch")}
    assert subprocess.run([sys.executable, "-c", script], env=variables).returncode == -9
    deadline = time.monotonic() + 10
    while any((tmp_path / "scratch").iterdir()):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_retry_does_the_failed_runs_again(tmp_path):
    def build(system, name):
        system.create_world().step()
        return {"size": len((tmp_path / name).read_text())}

    def sizes(**options):
        output = tmp_path / "table.csv"
        return sweep(build, {"name": ["a", "b"]}, output=output, workers=1, **options)["size"]

    (tmp_path / "a").write_text("1")
    assert sizes() == [1, None]
    (tmp_path / "b").write_text("22")
    assert (sizes(), sizes(retry=True)) == ([1, None], [1, 2])
    (tmp_path / "a").write_text("22")
    with pytest.raises(pp.FileError, match="before the file a changed"):
        sizes()
    assert sizes(overwrite=True) == [2, 2]


def test_results_of_another_sweep_are_not_mixed_in(slide, tmp_path):
    output = tmp_path / "table.csv"
    same = {"scene": slide, "parameters": GRID, **OPTIONS, "output": output}
    sweep(**same)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for part, other in {
        "scene": slide.replace(gravity=(0, -9)),
        "parameters": {**GRID, "box.velocity.x": [1, 3]},
        "measures": ["energy"],
        "backends": "pymunk",
        "seconds": 2,
    }.items():
        with pytest.raises(pp.FileError, match=f"differs in its {part}\\."):
            sweep(**{**same, part: other})
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_file_that_is_not_free_is_left_alone(slide, tmp_path):
    output = tmp_path / "table.csv"
    output.write_text("precious")
    with pytest.raises(pp.FileError, match="--overwrite"):
        sweep(slide, GRID, **OPTIONS, output=output)
    assert output.read_text() == "precious"

    def start_another(done, total):
        sweep(slide, GRID, **OPTIONS, output=output, overwrite=True)

    with pytest.raises(pp.FileError, match="another sweep is writing"):
        sweep(slide, GRID, **OPTIONS, output=output, overwrite=True, progress=start_another)


def test_a_function_is_known_by_what_it_does_and_not_by_its_place():
    def known(source):
        names = {"__name__": "__main__"}
        exec(source, names)
        return digest(names["build"])

    source = """
import math
SIZE = {"a", "b", 1}
class Rig:
    def mass(self): return 2
def helper(k): return lambda: helper and k + 3
def build(system, inner=helper(4)): return [SIZE for _ in "x"], Rig().mass(), math.pi * 5
"""
    assert known(source) == known("\n# moved\nUNUSED = 1\n" + source)
    assert len({known(source.replace(digit, "9")) for digit in "012345"}) == 6


def test_the_files_that_a_scene_names_travel_with_it(tmp_path):
    (tmp_path / "level").mkdir()
    (tmp_path / "sky.gif").write_bytes(b"GIF89a blue")
    (tmp_path / "notes.gif").write_bytes(b"no picture")
    images = [pp.Image(file=name) for name in ("..\\sky.gif", "../notes.gif", "lost.png")]
    job = job_of(pp.Scene(images=images, folder=str(tmp_path / "level")), {}, 1, None)
    assert [job.files.get(image.file) for image in job.scene.images] == [b"GIF89a blue", None, None]


def test_parquet_holds_the_same_table(slide, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    table = sweep(slide, GRID, **OPTIONS, output=tmp_path / "table.parquet")
    assert parquet.read_table(tmp_path / "table.parquet").to_pylist() == table.rows


def test_the_command_prints_csv(slide, tmp_path):
    pp.save(slide, tmp_path / "slide.toml")
    arguments = "sweep slide.toml --vary axle.motor.speed=1:3:3 --measure axle.angle --seconds 2"
    done = subprocess.run(
        [sys.executable, "-m", "physplug", *arguments.split()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.splitlines()[-1]) == (0, "3 runs: 3 ok")
    angles = [float(row["axle.angle"]) for row in csv.DictReader(done.stdout.splitlines())]
    assert angles == pytest.approx([2, 4, 6], rel=0.01)


def test_a_scene_with_a_mesh_file_is_swept_from_a_copy(backend3d, tmp_path):
    if not pp.system(backend3d).supports("meshes", 3):
        pytest.skip(f"{backend3d} lacks meshes")
    mesh = tmp_path / "shelf.obj"
    mesh.write_text("v -9 1 -9\nv 0 1 9\nv 9 1 -9\nf 1 2 3\n")
    shelf = pp.ActorDef(kind="static", shapes=[pp.ShapeDef(pp.Mesh(file=mesh.name))])
    ball = pp.ActorDef(name="ball", position=(0, 2, 0), shapes=[pp.ShapeDef(pp.Sphere(radius=1))])
    table = sweep(
        pp.Scene(gravity=(0, -10, 0), actors=[shelf, ball], folder=str(tmp_path)),
        {"ball.radius": [0.25, 0.5]},
        **{**OPTIONS, "backends": backend3d, "measures": "ball.position.y"},
        progress=lambda done, total: mesh.unlink(missing_ok=True),
    )
    assert table["ball.position.y"] == pytest.approx([1.25, 1.5], abs=0.01), table.rows
