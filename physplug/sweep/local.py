"""Doing a sweep's runs in processes on this machine."""

from __future__ import annotations

import queue
import threading
from collections.abc import Generator, Sequence

from physplug.sweep.job import Job, Outcome, Run, Runner


def outcomes(job: Job, runs: Sequence[Run], workers: int) -> Generator[Outcome, None, None]:
    """Each as it comes. Closing the generator ends the processes."""
    waiting = iter(runs)
    finished: queue.SimpleQueue[Outcome | BaseException] = queue.SimpleQueue()
    taking, stopped = threading.Lock(), threading.Event()

    def work(runner: Runner) -> None:
        try:
            while not stopped.is_set():
                with taking:
                    run = next(waiting, None)
                if run is None:
                    break
                finished.put(runner.run(run))
        except BaseException as error:
            finished.put(error)
        finally:
            runner.close()

    runners = [Runner(job) for _ in range(min(workers, len(runs)))]
    threads = [threading.Thread(target=work, args=[runner], daemon=True) for runner in runners]
    for thread in threads:
        thread.start()
    try:
        for _ in runs:
            if isinstance(outcome := finished.get(), BaseException):
                raise outcome
            yield outcome
    finally:
        stopped.set()
        for runner in runners:
            runner.abort()
        for thread in threads:
            thread.join()
