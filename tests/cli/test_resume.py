import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from babe_sim import Scenario, Simulation
from babe_sim.data.drivers import public_holidays
from babe_sim.execution import batch
from babe_sim.scenario import pools
from babe_sim.simulation.model import ForecastModel
from babe_sim.storage import packing
from babe_sim.storage.checkpoint import Checkpoint

pytestmark = pytest.mark.usefixtures("no_run_page")

RESULTS = ("forecasts.parquet", "receipts.parquet", "metrics.csv", "rankings.csv", "effects.csv")
LABORATORY = """
horizon = 3
[data]
file = "shop.csv"
[knowledge]
late_days = 2
afterwards = ["heat"]
[[interventions]]
kind = "shift"
start = 2024-03-22
factor = 0.6
[[interventions]]
kind = "closure"
start = 2024-03-29
end = 2024-03-31
"""


def assert_same_results(first, second):
    assert [
        name for name in RESULTS if Path(first, name).read_bytes() != Path(second, name).read_bytes()
    ] == []


@pytest.fixture
def sales(command, shop):
    frame = shop(days=100)
    frame.to_csv("shop.csv", index=False)
    return frame


def last_58_days(frame):
    """For tests that need no old agents. Cut off before 31 March, it is scored from 15 March."""
    return frame[frame.date >= "2024-02-12"]


def test_a_run_resumed_in_a_new_process_equals_one_that_never_stopped(command, sales):
    last_58_days(sales).to_csv("shop.csv", index=False)
    # A search would have the new process import pgmpy. Other tests resume one.
    Path("lab.toml").write_text(LABORATORY + '[classic]\nstructure = "naive"')
    command("run", "lab.toml", "--out", "whole")
    command("run", "lab.toml", "--until", "2024-03-24", "--out", "half")
    assert pd.read_parquet("half/forecasts.parquet").date.max() == pd.Timestamp("2024-03-26")
    arguments = ["run", "lab.toml", "--resume", "half", "--out", "half"]
    program = (
        "import gc; gc.disable(); from babe_sim.report.run import folder; folder.run_page = lambda *_: ''; "
    )
    program += f"from babe_sim.cli.app import app; app({arguments})"
    subprocess.run([sys.executable, "-c", program], check=True)
    assert_same_results("whole", "half")


def test_appended_days_carry_on_from_the_same_first_scored_day(command, sales):
    sales.loc[sales.date == "2024-04-05", "sky"] = "hail"
    sales[sales.date < "2024-03-31"].to_csv("short.csv", index=False)
    sales.to_csv("shop.csv", index=False)
    command("run", "short.csv", "--horizon", 3, "--out", "short")
    assert command("run", "shop.csv", "--horizon", 3, "--resume", "short", "--out", "long")[0] == 0
    whole = Simulation(Scenario.load("shop.csv", horizon=3, test_days=40)).run().forecasts
    assert_frame_equal(pd.read_parquet("long/forecasts.parquet"), whole)


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda f: f.assign(sales=f.sales + 1), [], "For one, sales for pies at Harbour on 2024-01-01 was"),
        (lambda f: f[f.date > "2024-03-20"].assign(sales=1), [], "100% of the sales that it repeats"),
        (lambda f: f.assign(sky="fog" + f.sky), [], "100% of the past values of 'sky'"),
        (lambda f: f.assign(product=f["product"] + "!"), [], "changes or drops 100%"),
        (lambda f: f.drop(columns="heat"), [], "'heat' is missing"),
        (lambda f: f, ["--horizon", 2], "horizon was 1, and is now 2"),
    ],
)
def test_a_mostly_changed_history_or_other_settings_are_refused_with_the_first_difference(
    command, sales, spoil, options, message
):
    command("run", "shop.csv", "--models", "naive", "--out", "first")
    spoil(sales).to_csv("shop.csv", index=False)
    status, _, errors = command("run", "shop.csv", "--models", "naive", "--resume", "first", *options)
    assert status == 2
    assert message in errors


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content[: len(content) // 2], "cut short"),
        (lambda content: b"", "cut short"),
        (lambda content: packing.pack(packing.unpack(content) | {"format_version": 99}), "Upgrade babe-sim"),
    ],
)
def test_a_damaged_or_newer_checkpoint_is_refused(command, sales, spoil, message):
    command("run", "shop.csv", "--models", "naive", "--out", "first")
    path = Path("first/checkpoint/shard-0001.npz")
    path.write_bytes(spoil(path.read_bytes()))
    status, _, errors = command("run", "shop.csv", "--models", "naive", "--resume", "first")
    assert status == 2
    assert message in errors


@pytest.mark.parametrize("stop", ["ctrl-c", "crash while saving"])
def test_a_stopped_run_leaves_the_earlier_one_whole_and_can_be_resumed(command, sales, monkeypatch, stop):
    last_58_days(sales).to_csv("shop.csv", index=False)
    command("run", "shop.csv", "--out", "whole")
    command("run", "shop.csv", "--models", "naive", "--out", "run")
    earlier = Path("run/forecasts.parquet").read_bytes()
    adapt, write_bytes, days = ForecastModel.evening, Path.write_bytes, []

    def watched(model, evening):
        days.append(evening.day.start)
        if len(days) == 38 and stop == "ctrl-c":
            os.kill(os.getpid(), signal.SIGINT)
        elif len(days) == 37 and stop != "ctrl-c":
            crash.setattr(batch, "SAVE_SECONDS", 0)
        adapt(model, evening)

    def torn(path, content):
        write_bytes(path, content[: 100 if len(days) == 39 else None])
        if len(days) == 39:
            raise SystemExit(9)

    monkeypatch.setattr(ForecastModel, "evening", watched)
    with monkeypatch.context() as crash:
        if stop != "ctrl-c":
            crash.setattr(Path, "write_bytes", torn)
        assert command("run", "shop.csv", "--out", "run")[0] == (130 if stop == "ctrl-c" else 9)
    assert Path("run/forecasts.parquet").read_bytes() == earlier
    assert command("run", "shop.csv", "--resume", "run", "--out", "run")[0] == 0
    assert len(days) <= 59
    assert_same_results("whole", "run")


def test_pool_by_pool_and_in_workers_equals_all_series_in_step(command, shop, monkeypatch):
    monkeypatch.setattr(pools, "POOL_SERIES", 2)
    shop(days=45, products=list("abcde")).drop(range(35)).to_csv("shop.csv", index=False)
    for workers in (1, 2):
        command("run", "shop.csv", "--horizon", 2, "--workers", workers, "--out", workers)
    assert_same_results("1", "2")
    together = Simulation(Scenario.load("shop.csv", horizon=2)).run()
    ledger = pd.read_parquet("1/forecasts.parquet").sort_values(
        ["date", "product"], kind="stable", ignore_index=True
    )
    assert_frame_equal(ledger, together.forecasts, check_exact=True)
    assert Checkpoint("1").scenario().input_hash() == together.scenario.input_hash()
    np.testing.assert_allclose(pd.read_csv("1/metrics.csv").mae, together.metrics.mae, rtol=1e-14)


def test_planned_days_may_be_revised_and_get_their_sales(command, sales):
    sales = last_58_days(sales)
    sales.to_csv("shop.csv", index=False)
    planned = sales.date > "2024-03-20"
    sales.assign(sales=sales.sales.mask(planned), heat=sales.heat + 3 * planned).to_csv(
        "plan.csv", index=False
    )
    command("run", "plan.csv", "--test-days", 33, "--out", "plan")
    assert command("run", "shop.csv", "--test-days", 33, "--resume", "plan", "--out", "resumed")[0] == 0
    command("run", "shop.csv", "--test-days", 33, "--out", "whole")
    assert_same_results("whole", "resumed")


@pytest.mark.parametrize(
    ("pool_size", "growth"), [(1, 4), (3, 1), (64, 4)], ids=["first pool of three", "new pool", "only pool"]
)
def test_a_new_series_moves_nobody_and_makes_nobody_relearn(command, shop, monkeypatch, pool_size, growth):
    monkeypatch.setattr(pools, "POOL_SERIES", pool_size)
    monkeypatch.setattr(pools, "GROWTH", growth)
    frame = last_58_days(shop(days=100, products=["a bun", "pies", "tarts", "wors"]))
    frame[["date", "heat", "sky"]].drop_duplicates().to_csv("weather.csv", index=False)
    frame = frame.drop(columns=["heat", "sky"])
    frame.loc[100:].to_csv("without.csv", index=False)
    frame.loc[100:].query("date < '2024-03-31'").to_csv("short.csv", index=False)
    frame.loc[92:].to_csv("shop.csv", index=False)
    options = ["--horizon", 2, "--driver-file", "weather.csv", "--models", "dynamic,regression"]
    command("run", "short.csv", *options, "--out", "run")
    lived, evening = [], ForecastModel.evening
    with monkeypatch.context() as watch:
        watch.setattr(
            ForecastModel,
            "evening",
            lambda model, report: (
                lived.append((len(report.sales), report.day.start)),
                evening(model, report),
            ),
        )
        status, output, _ = command("run", "shop.csv", *options, "--resume", "run", "--out", "run")
    assert (status, "relearn" in output) == (0, False)
    assert "New since the checkpoint: a bun at Harbour." in output
    assert min(day for series, day in lived if series > 1) == 32
    assert sum(day == 0 for _, day in lived) == (growth == 1)

    command("run", "shop.csv", *options, "--test-days", 26, "--out", "whole")
    command("run", "without.csv", *options, "--test-days", 26, "--out", "without")
    resumed, whole, without = (
        pd.read_parquet(f"{run}/forecasts.parquet") for run in ("run", "whole", "without")
    )
    assert_frame_equal(resumed, whole)
    for name in ("metrics.csv", "rankings.csv", "effects.csv"):
        assert_frame_equal(pd.read_csv(f"run/{name}"), pd.read_csv(f"whole/{name}"))
    assert_frame_equal(
        *(each.query("date < '2024-04-02'").reset_index(drop=True) for each in (whole, without))
    )
    assert 25 < whole.query("product == 'a bun'").forecast.iloc[0] < 45


def with_zeros_before_launch(frame):
    buns = frame[:100].replace("pies", "buns").assign(sales=lambda rows: rows.sales * (rows.index >= 92))
    return pd.concat([frame, buns])


@pytest.mark.parametrize(
    ("grown", "options", "news"),
    [
        (with_zeros_before_launch, [], "buns at Harbour is new, and begins before 2024-03-24"),
        (lambda f: f.assign(snow=(f.date > "2024-04-02") * f.heat), [], "the driver 'snow' is new"),
        (
            lambda f: f.drop(range(65, 95)),
            ["--sum-lines", "--models", "dynamic,classic"],
            "pies at Harbour is back after a gap",
        ),
    ],
)
def test_what_appended_days_bring_is_learnt_as_in_one_long_run(
    command, sales, monkeypatch, grown, options, news
):
    monkeypatch.setattr(pools, "POOL_SERIES", 2)
    frame, options = last_58_days(grown(sales)), ["--models", "dynamic", *options]
    frame.query("date < '2024-03-31' and product != 'buns'").to_csv("short.csv", index=False)
    frame.to_csv("shop.csv", index=False)
    command("run", "short.csv", *options, "--out", "run")
    status, output, _ = command("run", "shop.csv", *options, "--resume", "run", "--out", "run")
    assert (status, f"relearn from the first day, because {news}." in output) == (0, True)
    command("run", "shop.csv", *options, "--test-days", 26, "--out", "whole")
    assert_same_results("whole", "run")


def test_a_new_range_in_appended_days_is_learnt_without_a_replay(command, sales):
    sales.loc[sales.date > "2024-04-02", "heat"] += 60
    sales = last_58_days(sales)
    sales[sales.date < "2024-03-31"].to_csv("short.csv", index=False)
    sales.to_csv("shop.csv", index=False)
    command("run", "short.csv", "--models", "dynamic", "--out", "short")
    assert (
        "relearn"
        not in command("run", "shop.csv", "--models", "dynamic", "--resume", "short", "--out", "long")[1]
    )
    whole = Simulation(Scenario.load("shop.csv", models="dynamic", test_days=26)).run().forecasts
    assert pd.read_parquet("long/forecasts.parquet").estimate.tolist() == pytest.approx(
        whole.estimate.tolist(), rel=1e-9
    )


def test_numbers_saved_again_with_fewer_digits_are_the_same_history(command, sales):
    sales.assign(heat=sales.heat / 7).to_csv("exact.csv", index=False)
    sales.assign(heat=sales.heat / 7).to_csv("shop.csv", index=False, float_format="%.10g")
    command("run", "exact.csv", "--models", "naive", "--out", "first")
    assert command("run", "shop.csv", "--models", "naive", "--resume", "first")[0] == 0


def without_zero_rows(sales):
    slow = np.where(sales["product"] == "pies", sales.sales % 5 == 0, sales.sales)
    return sales.assign(sales=slow)[slow > 0]


def test_an_export_without_zero_rows_resumes_as_it_stands_also_with_a_late_row(command, sales):
    frame = without_zero_rows(sales)
    late = (frame["product"] == "pies") & (frame.date > "2024-03-24")
    frame[(frame.date < "2024-03-31") & ~late].to_csv("short.csv", index=False)
    frame.to_csv("shop.csv", index=False)
    command("run", "short.csv", "--models", "dynamic", "--out", "run")
    status, output, _ = command("run", "shop.csv", "--models", "dynamic", "--resume", "run", "--out", "run")
    assert (status, "relearn" in output) == (0, False)
    command("run", "shop.csv", "--models", "dynamic", "--test-days", 40, "--out", "whole")
    assert_same_results("whole", "run")


@pytest.mark.parametrize("change", ["absent rows", "holidays", "encoding"])
def test_a_file_that_now_reads_differently_is_relearnt_with_a_note(command, sales, monkeypatch, change):
    text = without_zero_rows(sales).replace("pies", "thé").to_csv(index=False)
    Path("shop.csv").write_bytes(text.encode("cp1252"))
    run = ["run", "shop.csv", "--models", "regression", "--country", "DE", "--encoding", "cp1252"]
    with monkeypatch.context() as earlier:
        if change == "holidays":
            earlier.setattr(public_holidays, "LANGUAGE", "de")
        options = {"absent rows": ["--absent", "unknown"], "encoding": ["--encoding", "cp1251"]}
        command(*run, *options.get(change, []), "--out", "run")
    status, output, _ = command(*run, "--resume", "run", "--out", "run")
    assert (status, "relearn from the first day, because the data now reads" in output) == (0, True)
    command(*run, "--out", "whole")
    assert Path("run/forecasts.parquet").read_bytes() == Path("whole/forecasts.parquet").read_bytes()


def test_planned_days_may_be_dropped_and_an_appended_day_may_disqualify_a_driver(command, sales):
    sales["cashier"] = np.where(sales.date.dt.day % 2, "first", "second")
    sales.assign(sales=sales.sales.mask(sales.date > "2024-04-02")).to_csv("plan.csv", index=False)
    later = sales[sales.date <= "2024-04-03"]
    pd.concat([later, later.tail(1).assign(cashier="third")]).to_csv("shop.csv", index=False)
    command("run", "plan.csv", "--models", "naive", "--out", "run")
    status, output, _ = command("run", "shop.csv", "--models", "naive", "--sum-lines", "--resume", "run")
    assert (status, "reads differently: the driver 'cashier'" in output) == (0, True)
