"""Recording a world as it runs, into memory or into a file."""

from __future__ import annotations

import itertools
import os
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from types import TracebackType
from typing import Self

from physplug.api.world import AnyWorld
from physplug.model import checks
from physplug.model.errors import FileError, PhysplugError, StateError, file_error
from physplug.recording.archive import Run, writer_for
from physplug.recording.changes import Change
from physplug.recording.frames import Cast, Frame
from physplug.recording.recording import Recording, stacked


class _Camera:
    """Hands over the present frame, then one every few steps, and the last when it is stopped."""

    def __init__(self, world: AnyWorld, every: int, keep: Callable[[Frame, Cast], object]) -> None:
        self.cast = Cast(world)
        self._every, self._keep, self._steps = every, keep, 0
        keep(self.cast.frame(), self.cast)
        self.hook = world.after_step(self._stepped)

    def _stepped(self, world: AnyWorld) -> None:
        self._steps += 1
        if self._steps % self._every == 0:
            self._keep(self.cast.frame(), self.cast)

    def take_last(self) -> None:
        if self._steps % self._every:
            self._keep(self.cast.frame(), self.cast)


def _checked_every(every: int) -> int:
    return checks.integer(every, "every", 1, 2**31)


def record(
    world: AnyWorld, *, seconds: float | None = None, steps: int | None = None, every: int = 1
) -> Recording:
    """Run the world, keeping its start, one frame for `every` steps, and its end.

    An error or Ctrl-C that ends the run has the frames so far as its attribute `recording`.
    """
    frames: list[Frame] = []
    camera = _Camera(world, _checked_every(every), lambda frame, _: frames.append(frame))

    def so_far() -> Recording:
        return stacked(camera.cast.scene, world.backend, frames, camera.cast.changes)

    try:
        world.run(seconds=seconds, steps=steps)
        camera.take_last()
    except BaseException as error:
        if len(frames) > 1:
            vars(error)["recording"] = so_far()
        raise
    finally:
        camera.hook.cancel()
    return so_far()


def record_steps(world: AnyWorld, marks: Iterable[int]) -> Recording:
    """Run the world, keeping only its start and the frames after these numbers of steps."""
    cast, done = Cast(world), 0
    frames = [cast.frame()]
    for mark in sorted(set(marks) - {0}):
        world.run(steps=mark - done)
        frames.append(cast.frame())
        done = mark
    return stacked(cast.scene, world.backend, frames, cast.changes)


class Recorder:
    """Records whatever steps the world takes within a `with` block, to `.npz` or `.csv`.

    Frames wait on disk, so memory does not grow with time. The file appears when the block ends.
    If an error or Ctrl-C ends it, the frames so far do not replace an older file: they go beside
    it, as `run.partial.npz`, and a note on the exception says where.
    """

    def __init__(self, world: AnyWorld, path: str | os.PathLike[str], *, every: int = 1) -> None:
        self._world, self._path, self._every = world, Path(path), _checked_every(every)
        self._write = writer_for(path)
        self._spool: _Spool | None = None

    def __enter__(self) -> Self:
        if self._spool is not None:
            raise StateError("This recorder is already recording.")
        if self._path.is_dir():
            raise FileError(f"{self._path}: Is a directory.")
        # The working directory may change before the end.
        self._target = self._path.absolute()
        spool = _Spool(self._path)
        try:
            self._camera = _Camera(self._world, self._every, spool.add)
        except BaseException:
            spool.close()
            raise
        self._spool = spool
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        assert self._spool is not None
        spool, self._spool = self._spool, None
        with closing(spool):
            self._camera.hook.cancel()
            if error is not None:
                self._rescue(spool, error)
                return
            try:
                self._camera.take_last()
                self._save(spool, self._target)
            except BaseException as failure:
                self._rescue(spool, failure)
                raise

    def _save(self, spool: _Spool, path: Path) -> None:
        run = Run(self._camera.cast.scene, self._world.backend, spool.frames, spool.changes)
        self._write(path, run)

    def _rescue(self, spool: _Spool, error: BaseException) -> None:
        """If the disk is full, that of the temporary folder may not be."""
        for folder in (self._target.parent, Path(tempfile.gettempdir())):
            path = _unused(folder / self._target.name)
            with suppress(PhysplugError):
                self._save(spool, path)
                error.add_note(f"The {spool.count:,} frames so far are in {path}.")
                return


def _unused(path: Path) -> Path:
    marks = (f".partial{number if number > 1 else ''}" for number in itertools.count(1))
    others = (path.with_stem(path.stem + mark) for mark in marks)
    return next(each for each in itertools.chain([path], others) if not os.path.lexists(each))


class _Spool:
    """Frames and their changes on disk. A write that is cut short is written over by the next."""

    def __init__(self, target: Path) -> None:
        self._target = target
        self.count = self._end = 0
        try:
            # Beside the target, as the temporary folder may be in memory.
            self._file = tempfile.TemporaryFile(dir=target.parent, buffering=0)  # noqa: SIM115
        except OSError as error:
            raise file_error(target, error) from None

    def add(self, frame: Frame, cast: Cast) -> None:
        content = pickle.dumps((frame, cast.changes), pickle.HIGHEST_PROTOCOL)
        rest = memoryview(content)
        try:
            self._file.seek(self._end)
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            raise file_error(self._target, error) from None
        self.count, self._end = self.count + 1, self._end + len(content)
        cast.forget_changes()

    def frames(self) -> Iterator[Frame]:
        return (frame for frame, _ in self._entries())

    def changes(self) -> Iterator[Change]:
        given = 0
        for frame, changes in self._entries():
            # Ctrl-C may have kept the cast from forgetting some.
            yield from changes[len(changes) - (frame.revision - given) :]
            given = frame.revision

    def _entries(self) -> Iterator[tuple[Frame, list[Change]]]:
        with open(self._file.fileno(), "rb", closefd=False) as stream:
            stream.seek(0)
            for _ in range(self.count):
                yield pickle.load(stream)

    def close(self) -> None:
        self._file.close()
