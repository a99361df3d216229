"""Damaged files are refused with our own errors, or they run and can be saved again.

PHYSPLUG_FUZZ and PHYSPLUG_FUZZ_SEED work as for the random calls.
"""

import contextlib
import os
import random
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

import physplug as pp
from physplug.compare import load_recording

pytestmark = pytest.mark.filterwarnings("ignore::physplug.PhysplugWarning")

TESTS = Path(__file__).resolve().parents[1]
STORED = TESTS / "promises/stored/1"
SCENES = [*sorted((TESTS / "formats/samples").iterdir()), *sorted(STORED.glob("*.json"))]
ROUNDS = 10 * int(os.environ.get("PHYSPLUG_FUZZ", 20))

MUTATIONS = SimpleNamespace(**runpy.run_path(str(TESTS.parent / "scripts/mutations.py")))


@pytest.fixture
def rng(request):
    return random.Random(request.node.name + os.environ.get("PHYSPLUG_FUZZ_SEED", ""))


def play(source, rng):
    """Whether a backend, picked at random, got to the end."""
    backend = rng.choice([each.name for each in pp.backends() if each.available])
    print(backend, flush=True)
    with contextlib.suppress(pp.PhysplugError):
        world = pp.system(backend).create_world(source)
        world.run(steps=5)
        world.state()
        return True
    return False


def outcomes(read, write, use):
    """The last file stays in pytest's temporary folder, to reproduce a failure with."""
    seen = set()
    for _ in range(ROUNDS):
        path = write()
        try:
            content = read(path)
        except pp.FileError:
            seen.add("refused")
        else:
            seen.add("used" if use(content) else "read")
    return seen


@pytest.mark.parametrize("sample", SCENES, ids=lambda path: path.name)
def test_scenes(sample, rng, tmp_path):
    def write():
        (tmp_path / "scene").write_text(MUTATIONS.mutated(sample.read_text("utf-8"), rng), "utf-8")
        return tmp_path / "scene"

    def use(scene):
        pp.save(scene, tmp_path / "saved.json")
        assert len(pp.load(tmp_path / "saved.json").actors) == len(scene.actors)
        return play(scene, rng)

    assert outcomes(pp.load, write, use) >= {"refused", "used"}


@pytest.mark.parametrize("name", ["planar", "spatial"])
@pytest.mark.slow("planar")
def test_snapshots(name, rng, tmp_path):
    # Made now, so that its engine part is one that this build takes.
    world = pp.system("builtin").create_world(pp.load(STORED / f"{name}.json"))
    world.run(steps=5)
    world.snapshot().save(tmp_path / "sound")

    def write():
        content = MUTATIONS.repacked((tmp_path / "sound").read_bytes(), rng)
        (tmp_path / "snapshot").write_bytes(content)
        return tmp_path / "snapshot"

    assert outcomes(pp.load_snapshot, write, lambda read: play(read, rng)) >= {"refused", "used"}


@pytest.mark.parametrize("name", ["planar", "spatial"])
def test_recordings(name, rng, tmp_path):
    def write():
        content = MUTATIONS.repacked((STORED / f"{name}.npz").read_bytes(), rng)
        (tmp_path / "run.npz").write_bytes(content)
        return tmp_path / "run.npz"

    def use(recording):
        with contextlib.suppress(pp.PhysplugError):
            return list(recording.replay())

    assert outcomes(load_recording, write, use) >= {"refused", "used"}
