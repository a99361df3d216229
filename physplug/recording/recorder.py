"""Recording a world as it runs, into memory or into a file."""

from __future__ import annotations

import os
import pickle
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from types import TracebackType
from typing import IO, Self

from physplug.api.world import AnyWorld
from physplug.model import checks
from physplug.model.errors import FileError, StateError, file_error
from physplug.recording.archive import writer_for
from physplug.recording.frames import Cast, Frame
from physplug.recording.recording import Recording, stacked


class _Camera:
    """Hands over the present frame, then one every few steps, and the last when it is stopped."""

    def __init__(self, world: AnyWorld, every: int, keep: Callable[[Frame], object]) -> None:
        self.cast = Cast(world)
        self._every, self._keep, self._steps = every, keep, 0
        keep(self.cast.frame())
        self.hook = world.after_step(self._stepped)

    def _stepped(self, world: AnyWorld) -> None:
        self._steps += 1
        if self._steps % self._every == 0:
            self._keep(self.cast.frame())

    def take_last(self) -> None:
        if self._steps % self._every:
            self._keep(self.cast.frame())


def _checked_every(every: int) -> int:
    return checks.integer(every, "every", 1, 2**31)


def record(
    world: AnyWorld, *, seconds: float | None = None, steps: int | None = None, every: int = 1
) -> Recording:
    """Run the world, keeping its start, one frame for `every` steps, and its end."""
    frames: list[Frame] = []
    camera = _Camera(world, _checked_every(every), frames.append)
    try:
        world.run(seconds=seconds, steps=steps)
    finally:
        camera.hook.cancel()
    camera.take_last()
    return stacked(camera.cast.scene, world.backend, frames)


class Recorder:
    """Records whatever steps the world takes within a `with` block, to `.npz` or `.csv`.

    Frames wait on disk, so memory does not grow with time. The file appears when the block ends
    well; otherwise an older one is left as it was.
    """

    def __init__(self, world: AnyWorld, path: str | os.PathLike[str], *, every: int = 1) -> None:
        self._world, self._path, self._every = world, Path(path), _checked_every(every)
        self._write = writer_for(path)
        self._spool: IO[bytes] | None = None
        self._count = 0

    def __enter__(self) -> Self:
        if self._spool is not None:
            raise StateError("This recorder is already recording.")
        if self._path.is_dir():
            raise FileError(f"{self._path}: Is a directory.")
        try:
            # Beside the target, as the temporary folder may be in memory.
            self._spool = tempfile.TemporaryFile(dir=self._path.parent)
        except OSError as error:
            raise file_error(self._path, error) from None
        self._count = 0
        try:
            self._camera = _Camera(self._world, self._every, self._keep)
        except BaseException:
            self._close()
            raise
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._camera.hook.cancel()
        try:
            if error is None:
                self._camera.take_last()
                scene = self._camera.cast.scene
                self._write(self._path, scene, self._world.backend, self._count, self._rows)
        finally:
            self._close()

    def _close(self) -> None:
        spool, self._spool = self._spool, None
        if spool is not None:
            spool.close()

    def _keep(self, frame: Frame) -> None:
        assert self._spool is not None
        try:
            pickle.dump(frame, self._spool, pickle.HIGHEST_PROTOCOL)
        except OSError as error:
            raise file_error(self._path, error) from None
        self._count += 1

    def _rows(self) -> Iterator[Frame]:
        assert self._spool is not None
        self._spool.seek(0)
        for _ in range(self._count):
            yield pickle.load(self._spool)
