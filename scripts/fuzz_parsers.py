"""Feed damaged files to each of our readers, side by side, under a cap on memory. POSIX only.

    .venv/bin/python scripts/fuzz_parsers.py [--minutes 10] [--seed 1] [READER ...]

A reader must give a result or raise `FileError`. Any other input is kept in `build/fuzz`.
"""

import argparse
import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any, NoReturn
from unittest import mock

import mutations
from environment import ROOT, say

_MEMORY = 2 * 2**30
_SECONDS_AN_INPUT = 60
_SAMPLES = ROOT / "tests/formats/samples"
_MESHES = ROOT / "tests/geometry/samples"
_STORED = sorted((ROOT / "tests/promises/stored").glob("*/*"))


def _stored(suffix: str) -> list[Path]:
    return [path for path in _STORED if path.suffix == suffix]


_SEEDS = {
    "json": [_SAMPLES / "cart.json", *_stored(".json")],
    "toml": [_SAMPLES / "cart.toml", *_stored(".toml"), *sorted(ROOT.glob("scenes/*.toml"))],
    "physix": [_SAMPLES / "cart.physix"],
    "rube": [_SAMPLES / "export.json"],
    "rube-editor": [_SAMPLES / "editor.rube"],
    "obj": sorted(_MESHES.glob("*.obj")),
    "stl": sorted(_MESHES.glob("*.stl")),
    "snapshot": _stored(".snapshot"),
    "recording": _stored(".npz"),
}


def _reader(name: str) -> Callable[[Path], object]:
    import physplug
    from physplug.compare import load_recording
    from physplug.geometry.meshes.forms import triangles_in

    special: dict[str, Callable[[Path], object]] = {
        "obj": triangles_in,
        "stl": triangles_in,
        "snapshot": physplug.load_snapshot,
        "recording": load_recording,
    }
    return special.get(name, physplug.load)


def _sparse_recording(folder: Path) -> bytes:
    """A real one of this layout would be too large to damage thousands of times."""
    from physplug.compare import load_recording

    with mock.patch("physplug.recording.archive.is_sparse", return_value=True):
        load_recording(_SEEDS["recording"][-1]).save(folder / "sparse.npz")
    return (folder / "sparse.npz").read_bytes()


def _damaged(content: bytes, rng: Random) -> bytes:
    if content.startswith(b"PK") and rng.random() < 0.9:
        return mutations.repacked(content, rng)
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        way = rng.random()
        if not content or len(content) > 2**20:
            break
        if way < 0.6:
            content = mutations.mutated(content.decode("latin-1"), rng).encode("latin-1")
        elif way < 0.97:
            content = (mutations.damaged if way < 0.8 else mutations.spliced)(content, rng)
        else:
            content = content.decode("latin-1").encode(rng.choice(["utf-16", "utf-8-sig"]))
    return content


def _too_slow(*details: Any) -> NoReturn:
    raise RuntimeError(f"an input took over {_SECONDS_AN_INPUT} s")


def _fuzz(name: str, minutes: float, seed: int) -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each reserves address space
    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    signal.signal(signal.SIGVTALRM, _too_slow)
    warnings.simplefilter("ignore")
    from physplug import FileError

    read, rng, tally = _reader(name), Random(f"{name} {seed}"), Counter[str]()
    places: set[tuple[str, int | None]] = set()
    with tempfile.TemporaryDirectory() as folder:
        seeds = [path.read_bytes() for path in _SEEDS[name]]
        if name == "recording":
            seeds.append(_sparse_recording(Path(folder)))
        end = time.monotonic() + 60 * minutes
        while time.monotonic() < end:
            # A name of its own, as meshes are cached by name, size and time.
            path = Path(folder, f"{name}-{seed}-{tally.total()}{_SEEDS[name][0].suffix}")
            path.write_bytes(content := _damaged(rng.choice(seeds), rng))
            signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS_AN_INPUT)
            try:
                read(path)
                tally["read"] += 1
            except FileError:
                tally["refused"] += 1
            except Exception as error:
                tally["failed"] += 1
                last = traceback.extract_tb(error.__traceback__)[-1]
                if (last.filename, last.lineno) not in places:
                    places.add((last.filename, last.lineno))
                    kept = ROOT / "build/fuzz" / path.name
                    kept.parent.mkdir(parents=True, exist_ok=True)
                    kept.write_bytes(content)
                    say(f"{kept}:\n{traceback.format_exc(limit=-4)}")
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            path.unlink()
    counts = ", ".join(f"{tally[word]:,} {word}" for word in ("read", "refused", "failed"))
    say(f"{name}: {counts}, in {time.process_time():.0f} s of processor time")
    sys.exit(bool(tally["failed"]))


def main() -> int:
    parser = argparse.ArgumentParser(description="Feed damaged files to our readers.")
    parser.add_argument("readers", nargs="*", metavar="READER", help=", ".join(_SEEDS))
    parser.add_argument("--minutes", type=float, default=10, help="for each reader")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for name in set(options.readers) - _SEEDS.keys():
        parser.error(f"there is no reader {name!r}")
    workers = [
        multiprocessing.Process(target=_fuzz, args=(name, options.minutes, options.seed), name=name)
        for name in options.readers or _SEEDS
    ]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    failed = [worker.name for worker in workers if worker.exitcode]
    say(f"Failed: {', '.join(failed)}." if failed else "Every reader survived.")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
