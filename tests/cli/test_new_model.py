"""A new model is one class and one line in the registry."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from babe_sim import Forecast
from babe_sim.models.registry import MODELS, Model
from babe_sim.models.state import Stateful, declare


class Latest(Stateful):
    """The rule `naive`, as a panel forecaster."""

    STATE = declare(sales="series")

    def __init__(self, setup):
        self.sales = np.zeros(len(setup.series))

    def forecast(self, window):
        return Forecast.around(np.repeat(self.sales[:, None], len(window), axis=1))

    def learn(self, period):
        np.copyto(self.sales, period.sales, where=~np.isnan(period.sales))


@pytest.mark.parametrize(
    "arguments", [("run", "--resume", "half"), ("study", "holdout"), ("forecast",)], ids=lambda each: each[0]
)
def test_a_registered_model_works_in_the_commands(command, shop, monkeypatch, arguments):
    monkeypatch.setitem(MODELS, "latest", Model(Latest, is_panel=True))
    frame = shop(40)
    frame.to_csv("shop.csv", index=False)
    options = ("shop.csv", "--models", "latest,naive")
    if "half" in arguments:
        command("run", *options, "--until", "2024-01-29", "--out", "half")
    assert command(*arguments, *options, "--out", "out")[0] == 0
    assert "latest" in Path("out/report.html").read_text(encoding="utf-8")
    if arguments == ("forecast",):
        assert set(pd.read_csv("out/forecast.csv").forecast) == set(frame.sales[[39, 79]])
    else:
        by_model = pd.read_parquet("out/forecasts.parquet").groupby("model").forecast.agg(list)
        assert by_model["latest"] == by_model["naive"]
