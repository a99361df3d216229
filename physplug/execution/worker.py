"""A process of its own for an engine, so that a crash or a hang costs one result.

It is a fresh interpreter that never imports the caller's main module, so scripts need no guard.
"""

from __future__ import annotations

import contextlib
import faulthandler
import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from typing import IO, Literal, TypeAlias, TypeVar

import cloudpickle

from physplug.model.errors import (
    BackendUnavailableError,
    PhysplugError,
    SimulationError,
    UnsupportedFeatureError,
)

FailureKind: TypeAlias = Literal[
    "missing", "unsupported", "error", "blew up", "crashed", "timed out"
]
_Result = TypeVar("_Result")

_START = (
    "import sys; sys.path[:] = sys.argv[1:]; from physplug.execution.worker import serve; serve()"
)
_SECONDS_TO_LOAD = 120.0
_SECONDS_OF_GRACE = 30.0
_FOREVER = 4e6  # seconds, and about the most that a timer takes on Windows
_KINDS: dict[type[BaseException], FailureKind] = {
    BackendUnavailableError: "missing",
    UnsupportedFeatureError: "unsupported",
    SimulationError: "blew up",
}

parents_folders: set[os.PathLike[str]] = set()
"""In a child, the scratch folders that it removes if its parent cannot."""


class RunFailed(Exception):
    """`original` is what the run raised, if it raised and that could be sent back."""

    def __init__(self, kind: FailureKind, reason: str, original: BaseException | None = None):
        super().__init__(reason)
        self.kind, self.reason, self.original = kind, reason, original


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Worker:
    """Runs one call at a time. Its process starts on first use, and again after a crash."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._versions: dict[str, str] = {}
        self._lock = threading.Lock()
        self._closed = False

    def version(self, backend: str) -> str:
        """The engine's version. Loading it is not charged to the time of any run."""
        if backend not in self._versions:
            self._versions[backend] = self.call(_SECONDS_TO_LOAD, _load_engine, backend)
        return self._versions[backend]

    def call(
        self, timeout: float | None, function: Callable[..., _Result], *arguments: object
    ) -> _Result:
        process = self._running()
        assert process.stdin
        assert process.stdout
        self._log.seek(0)
        self._log.truncate()
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            process.kill()

        limit = min(timeout or _FOREVER, _FOREVER)
        timer = threading.Timer(limit, expire)
        timer.daemon = True
        timer.start()
        try:
            _send(process.stdin, pickle.dumps((limit, function, arguments)))
            answer = _receive(process.stdout)
        except OSError:
            answer = None
        except BaseException:
            self._stop()
            raise
        finally:
            timer.cancel()
        if answer is None or expired.is_set():
            ending = _ending(process, self._log)
            self._stop()
            if expired.is_set():
                raise RunFailed("timed out", f"It took more than the timeout of {timeout:g} s.")
            raise RunFailed("crashed", ending)
        result, failure = pickle.loads(answer)
        if failure is not None:
            raise _failed(*failure)
        return result  # type: ignore[no-any-return]

    def abort(self) -> None:
        """End the call that another thread is making, and refuse all later ones."""
        with self._lock:
            self._closed = True
            if self._process is not None:
                self._process.kill()

    def close(self) -> None:
        self.abort()
        self._stop()

    def _running(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._closed:
                raise RunFailed("crashed", "It was stopped.")
            if self._process is None:
                self._log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                self._process = subprocess.Popen(
                    [sys.executable, "-c", _START, *map(str, sys.path)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=self._log,
                    env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
                )
            return self._process

    def _stop(self) -> None:
        with self._lock:
            process, self._process, self._versions = self._process, None, {}
        if process is not None:
            process.kill()
            with contextlib.suppress(OSError), self._log, process:
                pass  # leaving it closes the pipes and waits


def _ending(process: subprocess.Popen[bytes], log: IO[bytes]) -> str:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(5)
    status = process.returncode or 0
    how = f"exited with status {status}"
    with contextlib.suppress(ValueError):
        how = f"was ended by {signal.Signals(-status).name}"
    log.seek(max(log.seek(0, os.SEEK_END) - 400, 0))
    last_words = log.read().decode(errors="replace").strip().splitlines()[-1:]
    return f"Its process {how}." + "".join(f" Its last words: {line}" for line in last_words)


def _failed(kind: FailureKind, reason: str, pickled: bytes, trace: str) -> RunFailed:
    try:
        original = pickle.loads(pickled)
        if not isinstance(original, PhysplugError):
            original.add_note(f"In the engine's process:\n{trace}")
    except Exception:
        original = None
    return RunFailed(kind, reason, original)


def _send(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(8, "big"))
    stream.write(message)
    stream.flush()


def _receive(stream: IO[bytes]) -> bytes | None:
    size = int.from_bytes(stream.read(8), "big")
    if not 0 < size < 2**40:  # the end, or text that something printed as Python started
        return None
    message = stream.read(size)
    return message if len(message) == size else None


def _load_engine(backend: str) -> str:
    from physplug.discovery.registry import ready_backend

    return ready_backend(backend)[1]


def serve() -> None:
    """The child's side. What an engine or a user's function prints goes to the log."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        while (request := _receive(requests)) is not None:
            waiting.put(request)
        # The parent has been killed, perhaps in the middle of a run.
        for folder in parents_folders:
            shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        request = waiting.get()
        try:
            limit, function, arguments = pickle.loads(request)
            # An engine that hangs with the GIL must end even if no parent is left to end it.
            faulthandler.dump_traceback_later(limit + _SECONDS_OF_GRACE, exit=True)
            answer = pickle.dumps((function(*arguments), None), pickle.HIGHEST_PROTOCOL)
        except BaseException as error:
            answer = pickle.dumps((None, _described(error)))
        faulthandler.cancel_dump_traceback_later()
        with contextlib.suppress(BrokenPipeError):
            _send(answers, answer)


def _described(error: BaseException) -> tuple[FailureKind, str, bytes, str]:
    kinds = (kind for cause, kind in _KINDS.items() if isinstance(error, cause))
    reason = str(error)
    if not isinstance(error, PhysplugError):
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{os.path.basename(place.filename)}, line {place.lineno}"
        reason = f"{type(error).__name__}: {error} ({where})"
    try:
        pickled = cloudpickle.dumps(error)
    except Exception:
        pickled = b""
    return next(kinds, "error"), reason, pickled, "".join(traceback.format_exception(error))
