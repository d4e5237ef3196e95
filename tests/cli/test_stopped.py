"""A folder that holds one run's finished checkpoint, and what another left when it stopped."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from babe_sim.execution import batch
from babe_sim.scenario import pools

NAIVE = ("--models", "naive")


@pytest.fixture(autouse=True)
def finished(command, shop, monkeypatch, no_run_page):
    monkeypatch.setattr(pools, "POOL_SERIES", 1)
    shop(days=40, products=list("abc")).to_csv("first.csv", index=False)
    shop(days=46, products=list("abc"), seed=1).to_csv("second.csv", index=False)
    command("run", "first.csv", *NAIVE, "--out", "run")


@pytest.fixture
def stop(command, monkeypatch):
    def after(shards_done, *arguments):
        def some_jobs(work, jobs, *_):
            yield from (work(*next(jobs)) for _ in range(shards_done))
            raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(batch, "run_jobs", some_jobs)
            assert command("run", *arguments, *NAIVE, "--out", "run")[0] == 130

    return after


def ledger(folder):
    return Path(folder, "forecasts.parquet").read_bytes()


def test_either_run_resumes_as_if_the_other_were_not_there(command, stop):
    stop(1, "second.csv")
    command("run", "second.csv", *NAIVE, "--out", "whole")
    for file, expected in (("first.csv", "run"), ("second.csv", "whole")):
        assert command("run", file, *NAIVE, "--resume", "run", "--out", "on")[0] == 0
        assert ledger("on") == ledger(expected)


def test_resuming_the_finished_run_drops_the_other_runs_shards(stop):
    stop(2, "second.csv")
    stop(1, "first.csv", "--resume", "run")
    assert {path.stem for path in Path("run/checkpoint.unfinished").iterdir()} == {"shard-0001"}


def test_a_forecast_after_a_kill_in_the_swap_is_the_old_runs(command, monkeypatch):
    command("forecast", "run", "--out", "before")
    replace = Path.replace

    def copied_midway(source, target):
        if target == Path("run/checkpoint/shard-0002.npz"):
            shutil.copytree("run", "killed")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", copied_midway)
    command("run", "second.csv", *NAIVE, "--out", "run")
    assert command("forecast", "killed", "--out", "after")[0] == 0
    assert Path("after/forecast.csv").read_bytes() == Path("before/forecast.csv").read_bytes()


def test_a_run_whose_tables_were_changed_is_resumed_from_the_first_day(command):
    expected = ledger("run")
    pd.read_parquet("run/forecasts.parquet").assign(forecast=0.0).to_parquet("run/forecasts.parquet")
    assert (
        "have been changed or removed"
        in command("run", "first.csv", *NAIVE, "--resume", "run", "--out", "on")[1]
    )
    assert ledger("on") == expected


def test_a_run_may_skip_its_checkpoint(command):
    expected = ledger("run")
    command("run", "first.csv", *NAIVE, "--no-checkpoint", "--out", "run")
    assert (ledger("run"), list(Path("run").glob("checkpoint*"))) == (expected, [])
