from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.usefixtures("no_run_page")


def test_a_run_resumed_with_a_new_series_has_the_quantiles_and_edges_of_one_long_run(command, shop):
    sales = shop(days=50, products=["buns", "pies"]).query("product == 'pies' or date > '2024-02-12'")
    sales[sales.date <= "2024-02-09"].to_csv("sales.csv", index=False)
    run = ["run", "sales.csv", "--models", "classic", "--quantiles", "0.05,0.95"]
    command(*run, "--test-days", 20, "--out", "resumed")
    sales.to_csv("sales.csv", index=False)
    assert "first day" not in command(*run, "--test-days", 20, "--resume", "resumed", "--out", "resumed")[1]
    command(*run, "--test-days", 30, "--out", "long")
    resumed, long = (pd.read_parquet(f"{each}/forecasts.parquet") for each in ("resumed", "long"))
    pd.testing.assert_frame_equal(resumed, long)
    assert Path("resumed/edges.csv").read_bytes() == Path("long/edges.csv").read_bytes()
    first_dates = pd.read_csv("long/edges.csv").groupby("product").date.min()
    assert first_dates.to_dict() == {"pies": "2024-01-21", "buns": "2024-02-18"}
