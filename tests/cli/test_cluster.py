import os
import signal
import socket
import sys
from pathlib import Path

import pytest
from distributed import LocalCluster

from babe_sim.errors import InputError
from babe_sim.execution import batch, cluster, workers
from babe_sim.execution.executor import WorkersLost
from babe_sim.execution.workers import run_jobs
from babe_sim.scenario import pools
from tests.models import own

RUN = ("run", "shop.csv", "--models", "naive")
OWN = ("--models", "mixed,latest", "--plugin", own.__file__)


def local_cluster(count):
    return LocalCluster(
        n_workers=count,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
    )


def contents(folder):
    files = (path for path in Path(folder).iterdir() if path.is_file())
    return {path.name: path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def address():
    with local_cluster(2) as started:
        yield started.scheduler_address


@pytest.fixture(autouse=True)
def three_shards(command, shop, monkeypatch):
    monkeypatch.setattr(pools, "POOL_SERIES", 2)
    shop(days=35, products=list("abcdef")).to_csv("shop.csv", index=False)


@pytest.mark.parametrize(("place", "model"), [("cluster", "dynamic"), ("local", "naive")])
def test_a_run_that_loses_a_worker_equals_one_in_a_single_process(
    command, address, monkeypatch, no_run_page, place, model
):
    run = ("run", "shop.csv", "--models", model)
    command(*run, "--out", "alone")
    killed = Path("killed").absolute()

    def dies_once(part, *rest):
        if part.history.series[0].product == "c" and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return batch._replay(part, *rest)

    monkeypatch.setattr(batch, "_replay", dies_once)
    where = ("--scheduler", address) if place == "cluster" else ("--workers", 2)
    assert command(*run, *where, "--out", "spread")[0] == 0
    assert killed.exists()
    assert contents("spread") == contents("alone")


@pytest.mark.parametrize(
    "arguments",
    [
        ("study", "folds", "shop.csv", "--folds", 2, *OWN),
        ("replicate", "small.toml", "--count", 2, "--models", "naive"),
        ("sweep", "shop.csv", "--vary", "test_days=7,8", *OWN),
    ],
)
def test_a_study_on_a_cluster_equals_one_in_a_single_process(command, address, small_market, arguments):
    command(*arguments, "--out", "alone")
    assert command(*arguments, "--scheduler", address, "--out", "spread")[0] == 0
    assert contents("spread") == contents("alone")


def test_bad_input_found_by_a_worker_is_one_message(command, address, monkeypatch):
    def refuses(*job):
        raise InputError("Too few pies.")

    monkeypatch.setattr(batch, "_replay", refuses)
    status, _, errors = command(*RUN, "--scheduler", address)
    assert (status, errors) == (2, "babe-sim: Too few pies.\n")


@pytest.mark.parametrize(("place", "most"), [("cluster", 4), ("local", 3)])
def test_jobs_are_handed_out_no_faster_than_results_are_taken(address, monkeypatch, place, most):
    monkeypatch.setattr(workers, "_prepare_worker", id)  # These jobs need none of the libraries.
    handed = []
    jobs = (handed.append(number) or (-number,) for number in range(12))
    for taken, result in enumerate(run_jobs(abs, jobs, 2, address if place == "cluster" else None)):
        assert result == taken
        assert len(handed) - taken <= most
    assert taken == 11


def test_a_run_that_loses_its_workers_says_how_to_resume(command, monkeypatch, no_run_page):
    def one_then_lost(work, jobs, *_):
        yield work(*next(jobs))
        raise WorkersLost("Gone.")

    with monkeypatch.context() as patch:
        patch.setattr(batch, "run_jobs", one_then_lost)
        status, _, errors = command(*RUN, "--out", "run")
    assert (status, errors) == (2, "babe-sim: Gone. To carry on, give the same command with --resume run\n")
    assert command(*RUN, "--resume", "run", "--out", "run")[0] == 0


def test_a_closed_port_is_refused(command, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        status, _, errors = command(*RUN, "--scheduler", f"127.0.0.1:{closed.getsockname()[1]}")
    assert status == 2
    assert "No Dask scheduler answers" in errors


def test_a_scheduler_without_workers_is_refused(command, monkeypatch):
    has_workers = cluster._has_workers
    monkeypatch.setattr(cluster, "_has_workers", lambda client, patience: has_workers(client, 0))
    with local_cluster(0) as empty:
        status, _, errors = command(*RUN, "--scheduler", empty.scheduler_address)
    assert status == 2
    assert "has no workers" in errors


@pytest.mark.parametrize("malformed", ["", "127.0.0.1", "127.0.0.1:port", "127.0.0.1:99999", "tcp://"])
def test_a_malformed_address_is_refused(command, malformed):
    status, _, errors = command(*RUN, "--scheduler", malformed)
    assert status == 2
    assert "tcp://HOST:PORT" in errors


def test_without_dask_the_message_names_the_extra(command, address, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "distributed", None)
        status, _, errors = command(*RUN, "--scheduler", address)
    assert status == 2
    assert ".[cluster]" in errors
