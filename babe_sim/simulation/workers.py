"""Independent jobs, run in this process or spread over several."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from joblib import Parallel, delayed

Result = TypeVar("Result")


def run_jobs(work: Callable[..., Result], jobs: Iterable[tuple[Any, ...]], workers: int) -> Iterator[Result]:
    """Yield `work(*job)` for each job, in the jobs' order however many workers there are."""
    parallel = Parallel(n_jobs=workers, return_as="generator")
    yield from parallel(delayed(work)(*job) for job in jobs)
