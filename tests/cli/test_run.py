import os
import subprocess
import sys
from pathlib import Path

import pytest

from babe_sim.cli.app import app


def python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, check=True, capture_output=True, text=True
    )


def test_a_run_prints_a_table_and_a_verdict_and_writes_its_folder(command, shop):
    shop(days=42).to_csv("shop.csv", index=False)
    status, output, errors = command("run", "shop.csv", "--test-days", 14, "--models", "classic, naive")
    assert (status, errors) == (0, "")
    assert "classic-unadjusted" in output
    assert "same weekday last week" in output
    written = {path.name for path in Path("results/shop").iterdir()}
    assert written == {
        "edges.csv",
        "forecasts.parquet",
        "metrics.csv",
        "rankings.csv",
        "report.html",
        "run.json",
        "checkpoint",
        "history",
    }


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda frame: frame.drop(columns="sales"), ["sales"]),
        (lambda frame: frame.astype(str).replace("2024-01-05", "soon"), ["row 6", "soon"]),
        (lambda frame: frame.assign(sales=frame.sales.astype(str).mask(frame.index == 3, "lots")), ["row 5"]),
        (lambda frame: frame.iloc[[*range(70), 2]], ["4", "72", "--sum-lines"]),
        (lambda frame: frame.head(4), ["too little history", "Add more days"]),
    ],
)
def test_bad_input_exits_with_one_message_and_writes_nothing(command, shop, spoil, words):
    spoil(shop(products=["wors"])).to_csv("shop.csv", index=False)
    status, _, errors = command("run", "shop.csv")
    assert (status, errors.count("\n")) == (2, 1)
    assert [word for word in ["shop.csv", *words] if word not in errors] == []
    assert not Path("results").exists()


def test_two_processes_write_the_same_files(shop, tmp_path):
    shop().to_csv(tmp_path / "shop.csv", index=False)
    here, there = (
        ["run", str(tmp_path / "shop.csv"), "--horizon", "2", "--out", str(tmp_path / each)] for each in "12"
    )
    app(here, standalone_mode=False)
    python(
        f"import gc; gc.disable(); from babe_sim.cli.app import app; app({there})", PYTHONHASHSEED="random"
    )
    for path in (tmp_path / "1").glob("*.*"):
        assert path.read_bytes() == (tmp_path / "2" / path.name).read_bytes()


def test_help_needs_no_heavy_library():
    loaded = python("import sys, babe_sim.cli.app; print(*sys.modules)").stdout.split()
    assert not {"numpy", "pandas", "mesa", "pgmpy"} & set(loaded)
