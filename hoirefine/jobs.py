"""Run independent jobs on all cores. A job that fails, or whose worker dies, costs only itself."""

import errno
import os
import signal
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Any, TypeVar

import loky
from loky.process_executor import TerminatedWorkerError
from threadpoolctl import threadpool_limits

from hoirefine.errors import ClipError, ConfigError, HoirefineError, cannot_write

Result = TypeVar("Result")
CRASHED = "crashed"
ATTEMPTS = 2  # a worker may be killed for reasons other than its job, such as a shortage of memory
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")} | {
    "VECLIB_MAXIMUM_THREADS": "1"
}


@dataclass(frozen=True)
class Failure:
    cause: str
    message: str
    frames: tuple[int, int] | None = None


def cores(requested: int | None = None) -> int:
    """`requested`, or all that this process may use under its affinity and its container's quota."""
    if requested is not None and requested < 1:
        raise ConfigError(f"jobs must be at least 1, got {requested}.")
    return requested or int(loky.cpu_count())


def run_here(jobs: Sequence[Callable[[], Result]]) -> Generator[tuple[int, Result | Failure]]:
    """Like `run`, in this process: for work that is shorter than starting a worker."""
    with threadpool_limits(1):
        for index, job in enumerate(jobs):
            yield index, attempt(job)


def run(jobs: Sequence[Callable[[], Result]], workers: int) -> Generator[tuple[int, Result | Failure]]:
    """Start the jobs in order, and yield each one's index and outcome as it ends.

    Every worker is a pool of its own: when it dies, its job is known and no other is disturbed.
    """
    waiting = deque((index, 1) for index in range(len(jobs)))
    idle: list[Any] = []
    running: dict[Future[Result | Failure], tuple[Any, int, int]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                index, tries = waiting.popleft()
                worker = idle.pop() if idle else _start_worker()
                running[_submit(worker, jobs[index])] = (worker, index, tries)
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker, index, tries = running.pop(future)
                if not isinstance(future.exception(), TerminatedWorkerError):
                    idle.append(worker)
                    yield index, future.result()
                elif tries < ATTEMPTS:
                    waiting.appendleft((index, tries + 1))
                else:
                    yield (
                        index,
                        Failure(CRASHED, "Its worker died twice, perhaps for lack of memory. Try fewer --jobs."),
                    )
    finally:
        for worker in (*idle, *(worker for worker, _, _ in running.values())):
            worker.shutdown(kill_workers=True)


def _submit(worker: Any, job: Callable[[], Result]) -> Future[Result | Failure]:
    future: Future[Result | Failure] = Future()
    try:
        with _interrupts_held():
            future = worker.submit(attempt, job)
    except TerminatedWorkerError as error:  # it died between two jobs
        future.set_exception(error)
    return future


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A worker that starts now inherits this, and so cannot meet Ctrl-C before `_serve` ignores it."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting it would lift the hold
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def attempt(job: Callable[[], Result]) -> Result | Failure:
    """The job's result, or why there is none."""
    try:
        return job()
    except ClipError as error:
        return Failure(error.cause, str(error), error.frames)
    except HoirefineError:
        raise  # such as a full disk, which every other job would meet too
    except Exception as error:
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            raise cannot_write(error.filename or "the workspace", error) from error
        place = traceback.extract_tb(error.__traceback__)[-1]
        return Failure(CRASHED, f"{type(error).__name__}: {error} ({Path(place.filename).name}, line {place.lineno})")


def _start_worker() -> Any:
    # loky, unlike multiprocessing, needs no `if __name__ == "__main__"` in the caller's script.
    return loky.ProcessPoolExecutor(1, env=ONE_THREAD, initializer=_serve, initargs=(os.getpid(),))


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, keep standard output for its summary, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    threading.Thread(target=_exit_after, args=(parent,), daemon=True).start()


def _exit_after(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
