import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest

from babe_sim.execution import batch
from babe_sim.scenario import pools
from babe_sim.simulation.model import ForecastModel
from babe_sim.storage.folder import Claim, claimed

NAIVE = ("--models", "naive")
PERIODS = ("--before", "2024-01", "--after", "2024-02")
COMMANDS = [
    ("run", "sales.csv", "--models", "dynamic", "--csv"),
    ("run", "sales.csv", *NAIVE),
    ("forecast", "sales.csv", *NAIVE),
    ("forecast", "sales.csv", *NAIVE, "--excel"),
    ("explain", "sales.csv", "--series", "pies"),
    ("check", "sales.csv"),
    ("study", "length", "sales.csv", *NAIVE, "--csv"),
    ("replicate", "small.toml", *NAIVE, "--count", 2),
    ("sweep", "sales.csv", *NAIVE, "--vary", "test_days=7,8"),
    ("compare", *[Path(__file__).parents[1] / "stored/run-1"] * 2),
    ("export", "sales.csv", "--series", "pies"),
    ("growth", "sales.csv", *PERIODS, "--attributes", "sky"),
    ("tree", "sales.csv", "--target", "sky", "--attributes", "promotion"),
    ("rules", "sales.csv", "--basket", "date", "--item", "product"),
    ("clusters", "sales.csv", "--clusters", 2),
]


@pytest.fixture(autouse=True)
def sales(command, shop, no_run_page):
    shop(days=45).to_csv("sales.csv", index=False)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("arguments", COMMANDS, ids=lambda arguments: arguments[0])
def test_a_command_is_refused_a_busy_folder_and_foresees_the_tables_that_it_writes(
    command, monkeypatch, small_market, arguments
):
    with ThreadPoolExecutor(1) as other:
        other.submit((stack := ExitStack()).enter_context, claimed(Path("out"))).result()
        status, _, errors = command(*arguments, "--out", "out")
        other.submit(stack.close).result()
    assert (status, "Another babe-sim command is writing to out" in errors) == (2, True)

    checked = []
    monkeypatch.setattr(Claim, "refuse_to_overwrite_inputs", lambda _, names: checked.append(set(names)))
    assert command(*arguments, "--out", "out")[0] == 0
    written = {path.name for path in Path("out").iterdir() if path.suffix in (".csv", ".parquet", ".xlsx")}
    assert checked[0] == written


def test_a_check_leaves_an_edited_forecast_and_the_next_forecast_moves_it_aside(command):
    command("forecast", "sales.csv", *NAIVE, "--out", "week")
    Path("week/forecast.csv").write_text("my order")
    before = contents("week")
    assert command("check", "sales.csv", "--out", "week")[0] == 0
    assert Path("week/forecast.csv").read_text() == "my order"
    assert set(before.values()) <= set(contents("week").values())
    output = command("forecast", "sales.csv", *NAIVE, "--out", "week")[1]
    assert "forecast.csv has been changed, so it is kept as forecast.kept.csv" in output
    assert Path("week/forecast.kept.csv").read_text() == "my order"


def test_a_checkpoint_outlives_another_commands_use_of_its_folder(command):
    command("run", "sales.csv", *NAIVE, "--out", "run")
    command("forecast", "run", "--out", "before")
    assert command("study", "holdout", "sales.csv", *NAIVE, "--out", "run")[0] == 0
    command("forecast", "run", "--out", "after")
    assert Path("after/forecast.csv").read_bytes() == Path("before/forecast.csv").read_bytes()


def test_a_run_on_its_own_earlier_output_leaves_that_where_it_is(command):
    command("run", "sales.csv", *NAIVE, "--csv", "--out", "led")
    ledger = Path("led/forecasts.csv").read_bytes()
    again = ("run", "led/forecasts.csv", *NAIVE, "--sales", "actual", "--drivers", "", "--out", "led")
    assert command(*again)[0] == 0
    assert Path("led/forecasts.csv").read_bytes() == ledger


@pytest.mark.parametrize(
    ("file", "arguments"),
    [
        ("forecasts.csv", ("run", "out/../out/forecasts.csv", "--csv")),
        ("metrics.csv", ("run", "shop.toml")),
        ("by_branch.csv", ("forecast", "plain.csv", "--driver-file", "out/by_branch.csv")),
        ("forecast.csv", ("forecast", "sales.csv", "--coming", "out/forecast.csv")),
        ("growth.csv", ("growth", "out/growth.csv", *PERIODS, "--attributes", "sky")),
        ("ranking.csv", ("tree", "out/ranking.csv", "--target", "sky")),
        ("rules.csv", ("rules", "out/rules.csv")),
        ("members.csv", ("clusters", "out/members.csv", "--of", "rows")),
        ("members.csv", ("clusters", "shop.toml")),
    ],
)
def test_an_input_that_would_be_overwritten_is_refused_before_the_work(command, monkeypatch, file, arguments):
    Path("out").mkdir()
    shutil.copy("sales.csv", f"out/{file}")
    Path("shop.toml").write_text(f'[data]\nfile = "out/{file}"')
    frame = pd.read_csv("sales.csv")
    frame[["date", "branch", "product", "sales"]].to_csv("plain.csv", index=False)
    if "--driver-file" in arguments:
        frame[["date", "heat"]].drop_duplicates().to_csv(f"out/{file}", index=False)
    before = contents("out")
    monkeypatch.setattr(ForecastModel, "evening", lambda *_: pytest.fail("The replay began."))
    status, _, errors = command(*arguments, "--out", "out")
    assert (status, f"{file} is an input" in errors, contents("out")) == (2, True, before)


def test_a_run_that_meets_a_locked_file_leaves_the_old_one_and_is_resumed(command, monkeypatch):
    command("run", "sales.csv", *NAIVE, "--out", "run")
    before, replace = contents("run"), Path.replace

    def locked(source, target):
        if source == Path("run/metrics.csv"):
            raise PermissionError(13, "In use", str(source))
        return replace(source, target)

    again = ("run", "sales.csv", *NAIVE, "--horizon", 2, "--out", "run")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", locked)
        status, _, errors = command(*again)
    assert status == 2
    assert [words for words in ("metrics.csv", "close it", "--resume run") if words not in errors] == []
    assert before.items() <= contents("run").items()
    assert command(*again, "--resume", "run")[0] == 0


def test_a_file_called_checkpoint_is_moved_aside(command):
    Path("checkpoint").write_text("mine")
    assert command("run", "sales.csv", *NAIVE, "--out", ".")[0] == 0
    assert Path("checkpoint.kept").read_text() == "mine"


def test_another_stopped_runs_shards_go_when_the_first_of_ours_is_saved(command, shop, monkeypatch):
    def stopped_after(shards_done, file):
        def some_jobs(work, jobs, *_):
            yield from (work(*next(jobs)) for _ in range(shards_done))
            raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(batch, "run_jobs", some_jobs)
            command("run", file, *NAIVE, "--out", "run")
        return len(list(Path("run/checkpoint.unfinished").glob("*.npz")))

    monkeypatch.setattr(pools, "POOL_SERIES", 1)
    shop(days=45, products=list("abcd"), seed=1).to_csv("other.csv", index=False)
    assert [stopped_after(3, "other.csv"), stopped_after(0, "sales.csv"), stopped_after(1, "sales.csv")] == [
        3,
        3,
        1,
    ]
    assert command("run", "sales.csv", *NAIVE, "--resume", "run", "--out", "run")[0] == 0
    assert sorted(path.as_posix() for path in Path("run").glob("*/*")) == [
        "run/checkpoint/shard-0001.npz",
        "run/checkpoint/shard-0002.npz",
        "run/history/latest.parquet",
    ]


def test_sigterm_saves_the_shard_under_way_and_leaves_nothing_else(command, monkeypatch):
    adapt = ForecastModel.evening

    def terminated(model, evening):
        os.kill(os.getpid(), signal.SIGTERM)
        adapt(model, evening)

    monkeypatch.setattr(ForecastModel, "evening", terminated)
    status, output, _ = command("run", "sales.csv", *NAIVE, "--out", "run")
    assert (status, "--resume run" in output) == (143, True)
    assert {path.stem for path in Path("run").rglob("*")} == {"checkpoint", "shard-0001"}


def test_sigterm_stops_a_command_in_which_a_library_swallows_ctrl_c(command, monkeypatch):
    went_on = []

    def swallowing(history):
        signal.signal(signal.SIGINT, lambda *_: None)
        os.kill(os.getpid(), signal.SIGTERM)
        went_on.append(True)

    monkeypatch.setattr("babe_sim.data.check.data_check", swallowing)
    usual = signal.getsignal(signal.SIGINT)
    try:
        assert (command("check", "sales.csv")[0], went_on) == (143, [])
    finally:
        signal.signal(signal.SIGINT, usual)


def test_escapes_in_names_are_spelt_out_in_tables_sentences_and_errors(command, shop):
    shop(days=45, products=["pies\x1b[2J", "wors\x9b1m"]).rename(columns={"heat": "heat\x07"}).to_csv(
        "sales.csv", index=False
    )
    printed = [
        command("forecast", "sales.csv", *NAIVE)[1],
        command("explain", "sales.csv", "--series", "pies\x1b[2J")[1],
        command("explain", "sales.csv")[2],
    ]
    for text in printed:
        assert r"pies\x1b[2J" in text
        assert not {"\x1b", "\x9b", "\x07"} & set(text)
