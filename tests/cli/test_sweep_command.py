import json
from pathlib import Path

import pandas as pd
import pytest

PLUGIN = """
import numpy as np
from babe_sim import Forecast

class Zero:
    def learn(self, observation): pass
    def forecast(self, days): return Forecast.around(np.zeros(len(days)))
    def save(self): return {}
    def load(self, state): pass

FORECASTERS = {"zero": Zero}
"""


def test_a_sweep_of_a_plugins_model_writes_its_table_and_keeps_users_text_as_text(command, shop):
    (frame := shop()).to_csv("sales.csv", index=False)
    Path("mine.py").write_text(PLUGIN)
    vary = ("--vary", "test_days=7,14", "--vary", "data.unit=<b>kg,=A1")
    options = ("--models", "zero,naive", "--plugin", "mine.py", "--out", "out")
    status, output, _ = command("sweep", "sales.csv", *vary, *options)
    assert status == 0
    assert "naive has the least error in all 4 combinations" in output
    table = pd.read_csv("out/sweep.csv").query("model == 'zero'")
    assert table["data.unit"].tolist() == ["<b>kg", "'=A1"] * 2
    assert table.mae.iloc[0] == pytest.approx(frame.groupby("product").tail(7).sales.mean())
    assert "<b>kg" not in Path("out/report.html").read_text(encoding="utf-8")
    assert json.loads(Path("out/run.json").read_text(encoding="utf-8"))["vary"]["test_days"] == [7, 14]


@pytest.mark.parametrize(
    ("vary", "message"), [(["horizon"], "write a key and its values"), (["seed=1", "seed=2"], "seed=1,2")]
)
def test_a_badly_written_option_is_refused_with_its_right_form(command, vary, message):
    status, _, errors = command("sweep", "yaz", *(part for each in vary for part in ("--vary", each)))
    assert status == 2
    assert message in errors
