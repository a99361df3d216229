"""Golden recordings: a run that was right once, and that later runs must repeat."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path

from physplug.api.world import AnyWorld
from physplug.compare import Recording, first_difference, load_recording, record
from physplug.model.errors import InvalidValueError, file_error


class Golden:
    """The `golden` fixture. Each call in a test has a file of its own."""

    def __init__(self, folder: Path, test: str, *, update: bool = False) -> None:
        self._folder, self._test, self._update = folder, test, update
        self._calls = 0

    def __call__(
        self,
        run: AnyWorld | Recording,
        *,
        seconds: float | None = None,
        steps: int | None = None,
        tolerance: float | None = None,
    ) -> Recording:
        """Run a world, or take a recording, and fail if an actor leaves its stored path.

        `tolerance` is a distance, by default 1 mm.
        """
        __tracebackhide__ = True
        if not isinstance(run, Recording):
            run = record(run, seconds=seconds, steps=steps)
        elif seconds is not None or steps is not None:
            raise InvalidValueError("A recording has run already: leave out seconds and steps.")
        path = self._next_path(run.backend)
        if self._update:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise file_error(path.parent, error) from None
            # An unchanged run keeps its file, so that version control shows only real changes.
            if not _is_stored(run, path):
                run.save(path)
        elif not path.exists():
            raise AssertionError(f"There is no golden recording {path}. --update-golden makes it.")
        elif difference := first_difference(_stored(path), run, tolerance=tolerance):
            raise AssertionError(
                f"The run on {run.backend} differs from {path}: {difference}\n"
                "If the change is intended, run pytest with --update-golden."
            )
        return run

    def _next_path(self, backend: str) -> Path:
        self._calls += 1
        name = re.sub(r"::|\[", ".", self._test).removesuffix("]")
        plain = re.sub(r"[^\w.-]", "_", name)[:120]
        if plain != name:
            plain += "-" + hashlib.sha256(name.encode()).hexdigest()[:8]
        if backend not in re.split(r"[.-]", plain):
            plain += f".{backend}"
        return self._folder / (f"{plain}.npz" if self._calls == 1 else f"{plain}.{self._calls}.npz")


def _is_stored(run: Recording, path: Path) -> bool:
    from physplug.model.errors import FileError

    try:
        return first_difference(_stored(path), run, tolerance=0) is None
    except FileError:
        return False


def _stored(path: Path) -> Recording:
    # Only its poses are compared, so the files that it names are never read, wherever they are.
    return load_recording(path, allow=path.absolute().anchor)
