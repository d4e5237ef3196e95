import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

from babe_sim import InputError, Scenario, Simulation, write_run
from babe_sim.storage.folder import claimed, new_folder, write_folder
from babe_sim.storage.swap import reading, recover

pytestmark = pytest.mark.usefixtures("no_run_page")

STORED = Path(__file__).parents[1] / "stored"


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def write(folder, command="forecast", **texts):
    """Gives what is said about the files that are moved aside."""
    with claimed(folder, tell=(notes := []).append):
        write_folder(folder, {f"{name}.txt": text for name, text in texts.items()}, {"command": command})
    return notes


def texts(folder):
    return {path.stem: path.read_text() for path in folder.glob("*.txt")}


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


def test_a_failed_run_leaves_no_empty_folder(shop, replay, tmp_path, monkeypatch):
    results = replay(shop(), models="naive")

    def full_disk(*_, **__):
        raise OSError("No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_csv", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_run(results, tmp_path / "results/mine")
    assert not list(tmp_path.iterdir())


def test_a_users_own_file_that_is_in_the_way_is_kept_with_a_warning(shop, replay, tmp_path):
    (tmp_path / "metrics.csv").write_text("mine")
    with pytest.warns(UserWarning, match="kept as metrics.kept.csv"):
        write_run(replay(shop(), models="naive"), tmp_path)
    assert (tmp_path / "metrics.kept.csv").read_text() == "mine"
    assert "mae" in pd.read_csv(tmp_path / "metrics.csv")


def test_every_edit_is_kept_whether_or_not_its_file_is_written_again(tmp_path):
    write(tmp_path, a="1", b="1", c="1")
    (tmp_path / "a.txt").write_text("first edit")
    (tmp_path / "b.txt").write_text("other edit")
    assert len(write(tmp_path, a="2")) == 2
    (tmp_path / "a.txt").write_text("second edit")
    write(tmp_path, a="3")
    assert write(tmp_path, a="4") == []
    assert texts(tmp_path) == {
        "a": "4",
        "a.kept": "first edit",
        "a.kept-2": "second edit",
        "b.kept": "other edit",
    }


def test_an_edited_record_is_kept(tmp_path):
    write(tmp_path, a="1")
    edited = (tmp_path / "run.json").read_text().replace("{", '{"note": "for the auditor",', 1)
    (tmp_path / "run.json").write_text(edited)
    write(tmp_path, a="2")
    assert ((tmp_path / "run.kept.json").read_text(), texts(tmp_path)) == (edited, {"a": "2"})


def test_two_commands_that_share_a_folder_keep_each_others_files_and_pile_up_none(tmp_path):
    for day in "123":
        write(tmp_path, "forecast", week=day, report=f"forecast {day}")
        write(tmp_path, "check", rows=day, report=f"check {day}")
    assert texts(tmp_path) == {
        "week": "3",
        "rows": "3",
        "report": "check 3",
        "report.from-forecast": "forecast 3",
    }
    assert sorted(path.name for path in tmp_path.glob("*.json")) == ["run.from-forecast.json", "run.json"]


@pytest.mark.filterwarnings("ignore:.*may hold your own work")
def test_a_folder_without_hashes_loses_only_its_checkpoint_to_a_new_run(shop, replay, tmp_path):
    folder = shutil.copytree(STORED / "run-1", tmp_path / "run")
    before = contents(folder)
    write_run(replay(shop(), models="naive"), folder)
    after = contents(folder)
    assert [name for name in before if before[name] not in after.values()] == ["checkpoint/shard-0001.npz"]


def test_a_record_that_names_files_elsewhere_removes_none(tmp_path):
    (outside := tmp_path / "outside.txt").write_text("1")
    write(tmp_path / "out", a="1")
    record = tmp_path / "out/run.json"
    record.write_text(record.read_text().replace("a.txt", "../outside.txt"))
    write(tmp_path / "out", b="2")
    assert outside.read_text() == "1"


def test_python_refuses_to_write_over_the_scenarios_data(shop, tmp_path):
    shop().to_csv(data := tmp_path / "forecasts.csv", index=False)
    before = contents(tmp_path)
    with pytest.raises(InputError, match="is an input"):
        write_run(Simulation(Scenario.load(data, models="naive")).run(), tmp_path, csv=True)
    assert contents(tmp_path) == before


def test_a_claimed_folder_refuses_a_second_writer_until_it_is_free(tmp_path):
    with ThreadPoolExecutor(1) as other:
        with claimed(tmp_path), pytest.raises(InputError, match="Another babe-sim command"):
            other.submit(write, tmp_path, a="1").result()
        other.submit(write, tmp_path, a="2").result()
    assert sorted(contents(tmp_path)) == ["a.txt", "run.json"]


def test_a_new_folder_is_neither_used_nor_claimed_and_may_be_a_killed_commands(tmp_path, monkeypatch):
    def chosen():
        with new_folder("yaz") as claim:
            return claim.folder.name

    monkeypatch.chdir(tmp_path)
    write(Path("results/yaz"), a="1")
    for name in ("yaz", "yaz-2"):
        Path("results", name, ".writing-k3j2h1g0").mkdir(parents=True)
    with new_folder("yaz") as first, ThreadPoolExecutor(1) as other:
        assert (first.folder.name, other.submit(chosen).result()) == ("yaz-2", "yaz-3")
    assert not list(tmp_path.rglob(".writing-*"))


@pytest.fixture
def used(tmp_path):
    """A folder in which a swap has five files to clear away, and three to put in."""
    write(folder := tmp_path / "used", a="old", b="old", c="old", d="old")
    (folder / "c.txt").write_text("edited")
    return folder


def before_each_move(monkeypatch, action):
    replace, moves = Path.replace, []

    def watched(source, target):
        moves.append(source)
        action(len(moves))
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", watched)


@pytest.mark.parametrize("move", range(1, 10))
@pytest.mark.parametrize(("fault", "seen"), [(KeyboardInterrupt,) * 2, (PermissionError, InputError)])
def test_a_swap_that_is_interrupted_or_meets_a_locked_file_is_undone(used, monkeypatch, move, fault, seen):
    def fail(number):
        if number == move:
            raise fault

    before = contents(used)
    before_each_move(monkeypatch, fail)
    with pytest.raises(seen):
        write(used, a="new", e="new")
    assert contents(used) == before


@pytest.fixture
def killed(used, tmp_path, monkeypatch):
    """Copies of the folder as a kill would leave it before each move of a swap, and its content before."""
    before, copies = contents(used), []
    with monkeypatch.context() as patch:
        before_each_move(patch, lambda move: copies.append(shutil.copytree(used, tmp_path / str(move))))
        write(used, a="new", e="new")
    return copies[1:], before


def test_a_killed_swap_never_looks_whole_and_the_next_reader_undoes_it(killed):
    copies, before = killed
    assert [(copy / "run.json").exists() for copy in copies] == [True] + [False] * 7
    for copy in copies:
        recover(copy)
        assert contents(copy) == before


def test_the_next_writer_after_a_killed_swap_keeps_edits_from_before_and_since(killed):
    folder = killed[0][-1]
    (folder / "e.txt").write_text("edited since")
    write(folder, a="newer")
    assert texts(folder) == {"a": "newer", "c.kept": "edited", "e.kept": "edited since"}


def test_a_journal_that_names_files_elsewhere_moves_none(killed, tmp_path):
    folder = killed[0][-1]
    (outside := tmp_path / "outside.txt").write_text("mine")
    (journal,) = folder.rglob("moves.json")
    journal.write_text(json.dumps([["taken.txt", "../outside.txt", 0]]))
    with pytest.raises(InputError, match="damaged"):
        recover(folder)
    assert outside.read_text() == "mine"


def test_a_reader_notices_that_its_folder_was_replaced_meanwhile(used):
    with pytest.raises(InputError, match="while it was being read"), reading(used):
        write(used, a="new")
