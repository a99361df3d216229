"""Damaged files are refused with our own errors, or they run and can be saved again.

PHYSPLUG_FUZZ and PHYSPLUG_FUZZ_SEED work as for the random calls.
"""

import contextlib
import os
import random
import re
import zipfile
from pathlib import Path

import pytest

import physplug as pp
from physplug.compare import load_recording

pytestmark = pytest.mark.filterwarnings("ignore::physplug.PhysplugWarning")

TESTS = Path(__file__).resolve().parents[1]
STORED = TESTS / "promises/stored/1"
SCENES = [*sorted((TESTS / "formats/samples").iterdir()), *sorted(STORED.glob("*.json"))]
ROUNDS = 10 * int(os.environ.get("PHYSPLUG_FUZZ", 30))

VALUE = re.compile(r'(?<=[:=,[ ])(?:"[^"\n]*"|[-\d.]+|true|\[[^\[\]]*\]|\{[^{}]*\})')
ODD_VALUES = [
    *("0", "-1", "2", "0.5", "300", "1e-6", "1e30", "1e999", "9" * 400, "1e-320", "null", "true"),
    *("nan", "[]", "{}", "[[]]", "[1, 2, 3]", "[null, 1]", '{"x": []}', '""', '"0"', '"-1"'),
    *('"0,0"', '"1e18,1e18"', '"1e300"', '"7F800000"', '"\\ud800"', '"\\u0000"', '"gear"'),
    *('"mouse"', '"ground"'),
]


@pytest.fixture
def rng(request):
    return random.Random(request.node.name + os.environ.get("PHYSPLUG_FUZZ_SEED", ""))


def mutated(source, rng):
    """The text with a value or two replaced, and now and then a few characters cut out."""
    for _ in range(rng.randint(1, 2)):
        start = rng.randrange(len(source))
        if value := VALUE.search(source, start):
            other = rng.choice(rng.choice([ODD_VALUES, VALUE.findall(source)]))
            if source.startswith("<"):
                other = '"{}"'.format(other.replace('"', ""))
            source = source[: value.start()] + other + source[value.end() :]
        if rng.random() < 0.1:
            source = source[:start] + source[start + rng.randint(1, 9) :]
    return source


def damaged(content, rng):
    """The bytes with one changed, or cut short."""
    at = rng.randrange(len(content))
    return content[:at] + rng.randbytes(1) + (content[at + 1 :] if rng.random() < 0.9 else b"")


def repacked(archive, target, rng):
    """A sound zip archive, of which one member is not."""
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(target, "w") as new:
        victim = rng.choice(old.namelist())
        for name in old.namelist():
            content = old.read(name)
            if name == victim:
                text = name.endswith(".json")
                content = mutated(content.decode(), rng).encode() if text else damaged(content, rng)
            new.writestr(name, content)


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
        (tmp_path / "scene").write_text(mutated(sample.read_text("utf-8"), rng), "utf-8")
        return tmp_path / "scene"

    def use(scene):
        pp.save(scene, tmp_path / "saved.json")
        assert len(pp.load(tmp_path / "saved.json").actors) == len(scene.actors)
        return play(scene, rng)

    assert outcomes(pp.load, write, use) >= {"refused", "used"}


@pytest.mark.parametrize("name", ["planar", "spatial"])
def test_snapshots(name, rng, tmp_path):
    # Made now, so that its engine part is one that this build takes.
    world = pp.system("builtin").create_world(pp.load(STORED / f"{name}.json"))
    world.run(steps=5)
    world.snapshot().save(tmp_path / "sound")

    def write():
        repacked(tmp_path / "sound", tmp_path / "snapshot", rng)
        return tmp_path / "snapshot"

    assert outcomes(pp.load_snapshot, write, lambda read: play(read, rng)) >= {"refused", "used"}


@pytest.mark.parametrize("name", ["planar", "spatial"])
def test_recordings(name, rng, tmp_path):
    def write():
        repacked(STORED / f"{name}.npz", tmp_path / "run.npz", rng)
        return tmp_path / "run.npz"

    def use(recording):
        with contextlib.suppress(pp.PhysplugError):
            return list(recording.replay())

    assert outcomes(load_recording, write, use) >= {"refused", "used"}
