import json

import pandas as pd

from babe_sim.cli.growth import growth


def test_a_file_with_its_own_column_names_gives_a_run_folder(shop, tmp_path, capsys):
    sales, out = shop(days=91), tmp_path / "out"
    sales.rename(columns={"date": "Day", "sales": "Qty"}).to_csv(tmp_path / "sales.csv", index=False)
    growth(
        tmp_path / "sales.csv", "2024-01", "2024-03", "product,branch", out=out, date="Day", quantity="Qty"
    )
    assert json.loads((out / "run.json").read_text())["files"] == ["growth.csv", "ranking.csv", "report.html"]
    assert pd.read_csv(out / "growth.csv").recent.sum() == sales.sales[sales.date.dt.month == 3].sum()
    assert "cannot be assessed" in capsys.readouterr().out
