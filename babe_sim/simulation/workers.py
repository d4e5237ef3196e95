"""Independent jobs, run in this process, in several, or on a cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from itertools import chain, islice, starmap
from typing import Any, TypeVar

from joblib.externals.loky import ProcessPoolExecutor

from babe_sim.errors import InputError
from babe_sim.simulation.cluster import WorkersLost, run_on_cluster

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
    return starmap(work, jobs) if workers == 1 else _in_processes(work, iter(jobs), workers)


def _in_processes(work: Callable[..., Result], jobs: Iterator[Job], workers: int) -> Iterator[Result]:
    """`joblib.Parallel` runs ahead of a slow reader and hoards the results, so this feeds its pool itself."""
    unanswered: deque[Job] = deque()
    losses = 0
    while losses < ATTEMPTS:
        pool = ProcessPoolExecutor(workers, env=WORKER_ENVIRONMENT)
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
