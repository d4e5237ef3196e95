import json

import numpy as np
import pandas as pd

from babe_sim.cli.tree import tree
from babe_sim.report.pages.tree import sales_tree


def copies_of_one_series(seed, copies=20):
    rng = np.random.default_rng(seed)
    dates = pd.date_range("2024-01-01", periods=200)
    days = pd.DataFrame({"date": dates, "weekday": dates.day_name(), "heat": rng.normal(size=200).cumsum()})
    days = days.assign(branch="", sales=1.0, level=rng.choice(["low", "middle", "high"], 200))
    return pd.concat([days.assign(product=f"p{copy}") for copy in range(copies)])


def test_copies_of_a_noisy_series_do_not_make_a_split():
    assert not any(sales_tree(copies_of_one_series(seed), 0).root.children for seed in range(4))


def test_high_saturdays_are_found_among_pooled_series():
    days = copies_of_one_series(0)
    days["level"] = days.level.mask(days.weekday == "Saturday", "high")
    assert sales_tree(days, 0).root.attribute.name == "weekday"


def test_a_few_days_give_no_tree():
    assert sales_tree(copies_of_one_series(0).head(30), 0) is None


def test_the_command_writes_its_folder_and_keeps_markup_as_text(tmp_path):
    (tmp_path / "a.csv").write_text("sky,play\n<img src=x>,<u>\n<img src=x>,<u>\nsun,no\nsun,no\n")
    tree(tmp_path / "a.csv", "play", out=tmp_path / "out")
    assert json.loads((tmp_path / "out/run.json").read_text())["files"] == ["ranking.csv", "report.html"]
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "sky = &lt;img src=x&gt;" in page
    assert "<img src=x>" not in page
