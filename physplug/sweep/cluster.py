"""Doing a sweep's runs on a Dask cluster.

Each of a Dask worker's threads hands its runs to a child process, as a local sweep does, so a
crash or a hang in an engine costs the cluster nothing.
"""

from __future__ import annotations

import itertools
import pickle
import threading
import uuid
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from physplug.model.errors import (
    BackendUnavailableError,
    InvalidValueError,
    PhysplugError,
    StateError,
    warn,
)
from physplug.sweep.job import Job, Outcome, Run, Runner

_MOST_IN_FLIGHT = 2000
_SECONDS_TO_CONNECT = 10
# Nobody tells a worker that a sweep was killed, so its child processes end when they fall idle.
_SECONDS_IDLE = 3.0

_idle: dict[Runner, tuple[str, threading.Timer]] = {}
_idle_lock = threading.Lock()


def outcomes(job: Job, runs: Sequence[Run], scheduler: Any) -> Generator[Outcome, None, None]:
    """Each as it comes. `scheduler` is an address, or a Dask client or cluster."""
    with _connected(scheduler) as client:
        from distributed import KilledWorker, as_completed

        sweep = uuid.uuid4().hex
        # As a task and not as scattered data, it is made again if the worker that has it is lost.
        content = client.submit(bytes, pickle.dumps(job), key=f"physplug-job-{sweep}")
        waiting, flying = iter(runs), dict[Any, Run]()
        finished: Any = as_completed(loop=client.loop, with_results=True, raise_errors=False)  # type: ignore[no-untyped-call]

        def submit(count: int) -> None:
            for run in itertools.islice(waiting, count):
                key = f"physplug-run-{sweep}-{run.number}"
                future = client.submit(_run, sweep, content, pickle.dumps(run), key=key)
                flying[future] = run
                finished.add(future)

        try:
            submit(_MOST_IN_FLIGHT)
            for future, result in finished:
                run = flying.pop(future)
                error = result[1] if future.status == "error" else result
                if isinstance(error, KilledWorker):
                    yield Outcome(run.number, "", "crashed", "Its Dask workers kept dying.", {})
                elif isinstance(error, BaseException):
                    raise _explained(error)
                else:
                    yield result
                future.release()
                submit(1)
        finally:
            for future in [*flying, content]:
                future.release()


def _explained(error: BaseException) -> BaseException:
    if isinstance(error, PhysplugError):
        return error
    if isinstance(error, CancelledError):
        return StateError("The Dask scheduler was lost. Started again, the sweep goes on.")
    return StateError(
        f"A Dask worker could not start a run ({type(error).__name__}: {error}). "
        "Each needs this version of Python and of physplug."
    )


@contextmanager
def _connected(scheduler: Any) -> Iterator[Any]:
    try:
        import distributed
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise BackendUnavailableError(
            'A sweep on a cluster needs Dask: pip install "physplug[cluster]"'
        ) from None
    connect: Any = distributed.Client
    if isinstance(scheduler, connect):
        yield scheduler
        return
    try:
        if isinstance(scheduler, str):
            # A client that fails on a malformed address hangs when it is collected.
            get_address_host_port(scheduler)
        client = connect(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError, NotImplementedError) as error:
        raise InvalidValueError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    try:
        if not client.nthreads():
            warn(f"The Dask scheduler at {scheduler} has no workers yet. The sweep waits for one.")
        yield client
    finally:
        client.close()


def _run(sweep: str, job: bytes, run: bytes) -> Outcome:
    with _idle_lock:
        runner = next((each for each, (its, _) in _idle.items() if its == sweep), None)
        if runner is not None:
            _idle.pop(runner)[1].cancel()
    runner = runner or Runner(pickle.loads(job))
    try:
        return runner.run(pickle.loads(run))
    finally:
        timer = threading.Timer(_SECONDS_IDLE, _retire, [runner])
        timer.daemon = True
        with _idle_lock:
            _idle[runner] = sweep, timer
            timer.start()


def _retire(runner: Runner) -> None:
    with _idle_lock:
        was_idle = _idle.pop(runner, None)
    if was_idle:
        runner.close()
