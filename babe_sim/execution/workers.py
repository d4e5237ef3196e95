"""Independent jobs, run in this process, in several, or on a cluster."""

import os
import pickle
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import closing, contextmanager, suppress
from functools import cache
from importlib import import_module
from itertools import chain, islice, starmap
from math import inf
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, TypeVar

from joblib.externals.loky import ProcessPoolExecutor, cpu_count, process_executor

from babe_sim.errors import InputError
from babe_sim.execution.cluster import WorkersLost, run_on_cluster

Result = TypeVar("Result")
Job = tuple[Any, ...]

ATTEMPTS = 3
"""A job that loses its worker this often is probably the cause."""

WORKER_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    # With glibc, memory that one shard frees then serves the next, and is not fetched from the system again.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
}


_awake: list[ProcessPoolExecutor] = []


@contextmanager
def workers_waking(workers: int) -> Iterator[None]:
    """Start the processes for the next `run_jobs`, so that they load the libraries while we read the data."""
    if 1 < workers <= cpu_count():
        _awake.append(_new_pool(workers))
        _awake[-1].submit(int)  # A pool starts its processes with its first job.
    try:
        yield
    finally:
        while _awake:
            _awake.pop().shutdown(kill_workers=True)


def run_jobs(
    work: Callable[..., Result], jobs: Iterable[Job], workers: int, scheduler: str | None = None
) -> Iterator[Result]:
    """Yield `work(*job)` for each job, in the jobs' order wherever they run.

    With the address of a Dask `scheduler`, its workers are used instead of local ones.
    """
    if scheduler is not None:
        return run_on_cluster(work, jobs, scheduler)
    if workers < 1:
        raise InputError(f"{workers} workers cannot run anything. Ask for 1 or more.")
    return starmap(work, jobs) if workers == 1 else _through_files(work, jobs, workers)


def _through_files(work: Callable[..., Result], jobs: Iterable[Job], workers: int) -> Iterator[Result]:
    """A shard's results are tens of megabytes, and a worker would wait while a pipe takes them."""
    with TemporaryDirectory() as folder:
        addressed = ((Path(folder, str(number)), work, job) for number, job in enumerate(jobs))
        with closing(_in_processes(_answer, addressed, workers)) as paths:
            for path in paths:
                with path.open("rb") as file:
                    result = pickle.load(file)
                path.unlink()
                yield result


def _answer(path: Path, work: Callable[..., object], job: Job) -> Path:
    with path.open("wb") as file:
        pickle.dump(work(*job), file, pickle.HIGHEST_PROTOCOL)
    return path


def _in_processes(
    work: Callable[..., Result], jobs: Iterator[Job], workers: int
) -> Generator[Result, None, None]:
    """`joblib.Parallel` runs ahead of a slow reader and hoards the results, so this feeds its pool itself."""
    unanswered: deque[Job] = deque()
    losses = 0
    while losses < ATTEMPTS:
        pool = _awake.pop() if _awake else _new_pool(workers)
        futures: deque[Future[Result]] = deque()
        try:
            while True:
                # The spare job keeps every worker busy while the caller deals with a result.
                for job in islice(jobs, workers + 1 - len(futures)):
                    unanswered.append(job)
                    futures.append(pool.submit(work, *job))
                if not futures:
                    return
                yield futures.popleft().result()
                unanswered.popleft()
                losses = 0
        except BrokenExecutor:
            jobs, unanswered = chain(unanswered, jobs), deque()
            losses += 1
        finally:
            pool.shutdown(kill_workers=True)
    raise WorkersLost(
        f"A worker died {ATTEMPTS} times in a row, perhaps for lack of memory. Try fewer --workers."
    )


def _new_pool(workers: int) -> ProcessPoolExecutor:
    theirs, _ = _lifeline()
    return ProcessPoolExecutor(
        workers, initializer=_prepare_worker, initargs=(theirs,), env=WORKER_ENVIRONMENT
    )


@cache
def _lifeline() -> tuple[Connection, Connection]:
    """A pipe that carries nothing. The system closes our end when this process dies, however it dies."""
    return Pipe(duplex=False)


def _die_with_parent(lifeline: Connection) -> None:
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(1)


def _prepare_worker(lifeline: Connection) -> None:
    Thread(target=_die_with_parent, args=(lifeline,), daemon=True).start()
    # Ctrl-C reaches every process, and the parent deals with it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A worker keeps one shard's memory for the next. loky would take that for a leak, and restart it.
    process_executor._MAX_MEMORY_LEAK_SIZE = inf
    import_module("babe_sim.simulation.simulation")
