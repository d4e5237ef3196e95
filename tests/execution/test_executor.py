from concurrent.futures import BrokenExecutor
from contextlib import nullcontext
from functools import partial

import pytest

from babe_sim.execution.executor import Executor, WorkersLost, bounded_map


def opener(capacity):
    return lambda: nullcontext(Executor(lambda work, job: partial(work, *job), capacity))


def test_an_executor_that_breaks_twice_on_every_job_still_gives_each_result_once():
    tries = []

    def square(number):
        tries.append(number)
        if tries.count(number) <= 2:
            raise BrokenExecutor
        return number**2

    assert list(bounded_map(square, iter([(1,), (2,), (3,), (4,)]), opener(lambda: 3))) == [1, 4, 9, 16]


def test_a_job_that_always_breaks_its_executor_is_given_up_at_the_third_try():
    tries = []

    def fatal():
        tries.append(1)
        raise BrokenExecutor

    with pytest.raises(WorkersLost, match="died 3 times"):
        list(bounded_map(fatal, iter([()]), opener(lambda: 3)))
    assert len(tries) == 3


def test_a_capacity_that_shrinks_holds_back_new_jobs_and_drops_none():
    capacities, handed = iter([3, 1, 1, 1, 1, 1]), []
    jobs = (handed.append(number) or (-number,) for number in range(5))
    seen = [(result, len(handed)) for result in bounded_map(abs, jobs, opener(lambda: next(capacities)))]
    assert seen == [(0, 3), (1, 3), (2, 3), (3, 4), (4, 5)]
