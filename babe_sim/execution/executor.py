"""An ordered map over any executor, which holds only a few jobs and results at a time."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager
from itertools import chain, islice
from typing import Any, NamedTuple

from babe_sim.errors import InputError

Work = Callable[..., Any]
Job = tuple[Any, ...]

ATTEMPTS = 3
"""A job that loses its worker this often is probably the cause."""


class WorkersLost(InputError):
    """The work stopped part of the way, through no fault of the data."""


class Executor(NamedTuple):
    submit: Callable[[Work, Job], Callable[[], Any]]
    """Starts `work(*job)`, and returns a function that waits for its result."""
    capacity: Callable[[], int]
    """How many jobs may be under way or waiting to be collected."""


def bounded_map(
    work: Work, jobs: Iterator[Job], open_executor: Callable[[], AbstractContextManager[Executor]]
) -> Iterator[Any]:
    """Yield `work(*job)` for each job. If the executor breaks, its jobs run again in a new one.

    The libraries' own maps run ahead of a slow reader, and hoard the results.
    """
    unanswered: deque[Job] = deque()
    losses = 0
    while losses < ATTEMPTS:
        waits: deque[Callable[[], Any]] = deque()
        try:
            with open_executor() as executor:
                while True:
                    for job in islice(jobs, max(executor.capacity() - len(waits), 0)):
                        unanswered.append(job)
                        waits.append(executor.submit(work, job))
                    if not waits:
                        return
                    yield waits.popleft()()
                    unanswered.popleft()
                    losses = 0
        except BrokenExecutor:
            jobs, unanswered = chain(unanswered, jobs), deque()
            losses += 1
    raise WorkersLost(
        f"A worker died {ATTEMPTS} times in a row, perhaps for lack of memory. Try fewer --workers."
    )
