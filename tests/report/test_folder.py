import json

import pandas as pd
import pytest

from babe_sim import InputError, write_run
from babe_sim.report.folder import new_folder, write_folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_run_folder_holds_the_tables_and_how_they_were_made(shop, replay, tmp_path):
    results = replay(shop(products=["0042", "=SUM(A1)"]), seed=3)
    write_run(results, tmp_path, csv=True)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "forecasts.parquet"), results.forecasts)
    for name in ("forecasts.csv", "metrics.csv", "rankings.csv"):
        assert set(pd.read_csv(tmp_path / name, dtype=str)["product"].dropna()) == {"0042", "'=SUM(A1)"}
    record = json.loads((tmp_path / "run.json").read_text())
    assert (record["format_version"], record["seed"], record["scenario"]["test_days"]) == (1, 3, 23)


def test_a_failure_while_writing_leaves_the_earlier_run_whole(shop, replay, tmp_path, monkeypatch):
    write_run(replay(shop(), models="naive"), tmp_path)
    earlier = contents(tmp_path)

    def full_disk(*_, **__):
        raise OSError("No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_csv", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_run(replay(shop(seed=1), models="naive"), tmp_path)
    assert contents(tmp_path) == earlier


def test_a_new_run_replaces_the_earlier_runs_files_and_keeps_the_users(shop, replay, tmp_path):
    results = replay(shop(), models="naive")
    write_run(results, tmp_path, csv=True)
    (tmp_path / "notes.txt").write_text("mine")
    write_run(results, tmp_path)
    assert "forecasts.csv" not in contents(tmp_path)
    assert contents(tmp_path)["notes.txt"] == b"mine"


def test_a_users_own_file_is_never_overwritten(shop, replay, tmp_path):
    (tmp_path / "metrics.csv").write_text("mine")
    with pytest.raises(InputError, match="not from an earlier run"):
        write_run(replay(shop(), models="naive"), tmp_path)
    assert contents(tmp_path) == {"metrics.csv": b"mine"}


def test_the_default_folder_is_a_new_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    new_folder("yaz").mkdir(parents=True)
    assert new_folder("yaz").as_posix() == "results/yaz-2"


def test_a_failed_run_leaves_no_empty_folder(shop, replay, tmp_path, monkeypatch):
    results = replay(shop(), models="naive")

    def full_disk(*_, **__):
        raise OSError("No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_csv", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_run(results, tmp_path / "results/mine")
    assert not list(tmp_path.iterdir())


def test_only_another_run_may_replace_a_run_with_a_checkpoint(tmp_path):
    (shard := tmp_path / "shard").write_text("saved")
    folder = tmp_path / "run"
    write_folder(folder, {"checkpoint/shard-0001.npz": shard}, {"command": "run"})
    with pytest.raises(InputError, match="checkpoint, which would be lost"):
        write_folder(folder, {"report.html": ""}, {"command": "study"})
    assert (folder / "checkpoint/shard-0001.npz").read_text() == "saved"
    write_folder(folder, {"report.html": ""}, {"command": "run"})
    write_folder(folder, {"report.html": ""}, {"command": "study"})
