import sys

from benchmarks.cost import history_and_export
from benchmarks.measure import measure
from benchmarks.synthetic import shops


def test_the_next_mornings_export_has_a_new_day_a_new_product_and_one_recent_correction():
    history, export = history_and_export(shops(series=3, days=100))
    assert (history.date.nunique(), export.date.nunique()) == (99, 90)
    both = export.merge(history, how="left", on=["date", "branch", "product"], suffixes=("", "_was"))
    assert both[both.sales_was.isna()]["product"].tolist() == ["all"] * 3 + ["new product"]
    (corrected,) = both.dropna().query("sales != sales_was").date
    assert (history.date.max() - corrected).days < 7


def test_a_commands_time_is_told_apart_before_and_after_its_first_line():
    cost = measure(sys.executable, "-uc", "from time import sleep; sleep(0.1); print(); sleep(0.3)")
    assert 0.1 < cost.silent_seconds < cost.wall_seconds
    assert cost.cpu_seconds < cost.wall_seconds - 0.3
