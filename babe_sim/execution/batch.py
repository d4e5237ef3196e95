"""A whole replay, pool by pool, so that memory holds one at a time and workers can share them."""

import gc
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from babe_sim.execution.sharing import require_unshared
from babe_sim.execution.workers import run_jobs
from babe_sim.models.state import State
from babe_sim.scenario.scenario import Scenario
from babe_sim.scenario.template import relative_path
from babe_sim.simulation.results import Results
from babe_sim.simulation.simulation import Coming, Simulation
from babe_sim.storage import checkpoint
from babe_sim.storage.archive import PoolContent
from babe_sim.storage.checkpoint import Checkpoint, saved_pools
from babe_sim.storage.differences import days_with_sales
from babe_sim.storage.saving import pool_content

SAVE_SECONDS = 30
"""A pool that takes longer is saved on the way, this often."""

CORRECTED_DAYS = 7
"""Anything on so many last days may be corrected without relearning. Every resume lives them again."""

AfterDay = Callable[[float, Callable[[], PoolContent | None]], None]


def replay_pools(
    scenario: Scenario,
    folder: Path,
    *,
    stop: int,
    resume: Checkpoint | None = None,
    saves: bool = True,
    workers: int = 1,
    scheduler: str | None = None,
    progress: Callable[[float], object] = lambda share: None,
) -> Generator[Results, None, None]:
    """Yield each pool's results after `stop` days, once any checkpoint that it `saves` is in the folder.

    In one process, Ctrl-C also saves the pool that is under way.
    """
    spare_the_libraries()
    series = len(scenario.history.series)
    # A forecast from the run folder reads the driver files again, wherever it is started.
    home = Path(relative_path(scenario.folder.resolve(), folder))
    count = len(scenario.shards)
    require_unshared(scenario)
    workers = min(workers, count)
    alone = workers == 1 and scheduler is None
    carried_on = resume and checkpoint.UNFINISHED in resume.stages and resume.folder.samefile(folder)
    stale = [] if carried_on else saved_pools(folder / checkpoint.UNFINISHED)

    def keep(pool: int, content: PoolContent | None) -> None:
        if not content:
            return
        # Another stopped run's pools would pass for ours. They stay until we have something in their place.
        while stale:
            stale.pop().unlink(missing_ok=True)
        checkpoint.keep(folder, pool, content)

    def watcher(pool: int, interrupted: threading.Event) -> AfterDay:
        saved_at = time.monotonic()

        def after_day(share: float, content: Callable[[], PoolContent | None]) -> None:
            nonlocal saved_at
            progress((pool + share) / count)
            if interrupted.is_set() or time.monotonic() - saved_at > SAVE_SECONDS:
                keep(pool, content())
                saved_at = time.monotonic()
            if interrupted.is_set():
                raise KeyboardInterrupt

        return after_day

    with _deferred_interrupt(alone) as interrupted:
        jobs = (
            (
                replace(scenario.part(rows), folder=home),
                series if saves else None,
                stop,
                *(resume.progress(scenario, pool, stop) if resume else (None, None)),
                watcher(pool, interrupted) if alone else None,
            )
            for pool, rows in enumerate(scenario.shards)
        )
        for pool, (results, content) in enumerate(run_jobs(_replay, jobs, workers, scheduler)):
            keep(pool, content)
            progress((pool + 1) / count)
            yield results


def _replay(
    part: Scenario,
    all_series: int | None,
    stop: int,
    state: State | None,
    issued: Coming | None,
    after_day: AfterDay | None,
) -> tuple[Results, PoolContent | None]:
    """The checkpoint is taken a few days before the sales end, if the replay gets that far.

    Agents look ahead at the drivers, so their last days would have gone otherwise had the data been longer.
    Living those again is what makes a resume on appended days equal one long run.

    The checkpoint is sent back, since only the process that holds the folder's lock may write there.
    Without the number of `all_series`, none is made.
    """
    spare_the_libraries()
    gc.collect()  # Agents and their model refer to each other, so the pool before would linger.
    simulation = Simulation(part)
    if state:
        simulation.model.load(state)
    if issued:
        simulation.model.ledger.enter(*issued)
    margin = part.lookahead + part.history.frequency.periods(CORRECTED_DAYS)
    if all_series:
        simulation.model.watch_errors(spare_days=margin)
    settled = min(stop, days_with_sales(part.history) - margin)
    saved = None

    def content(is_tried: bool = False) -> PoolContent | None:
        return saved or (pool_content(simulation, all_series, is_tried) if all_series else None)

    def report(_: float) -> None:
        if after_day:
            after_day(simulation.elapsed / stop, content)

    simulation.model.advance_to(max(settled, min(simulation.elapsed, stop)), report)
    saved = content(is_tried=True)
    simulation.model.advance_to(stop, report)
    return simulation.results(), saved


@cache
def spare_the_libraries() -> None:
    """Their objects stay for good, and walking them would take most of each garbage collection."""
    gc.collect()
    gc.freeze()


@contextmanager
def _deferred_interrupt(wanted: bool) -> Iterator[threading.Event]:
    """Turns Ctrl-C into a flag, so that a day is never saved half done."""
    interrupted = threading.Event()
    if not wanted or threading.current_thread() is not threading.main_thread():
        yield interrupted
        return
    usual = signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, usual)
    if interrupted.is_set():
        raise KeyboardInterrupt
