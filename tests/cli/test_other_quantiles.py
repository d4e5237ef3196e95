import pandas as pd
import pytest

pytestmark = pytest.mark.usefixtures("no_run_page")


def test_a_checkpoint_serves_quantiles_that_its_run_did_not_have(command, shop):
    shop(days=40).to_csv("sales.csv", index=False)
    data, wanted = ["sales.csv", "--models", "naive"], ["--quantiles", "0.025,0.95"]
    command("run", *data, "--out", "shop")
    command("forecast", "shop", *wanted, "--excel", "--out", "saved")
    command("forecast", *data, *wanted, "--out", "afresh")
    saved = pd.read_excel("saved/forecast.xlsx", engine="openpyxl")
    afresh = pd.read_csv("afresh/forecast.csv")
    pd.testing.assert_frame_equal(saved[["q2.5", "q95"]], afresh[["q2.5", "q95"]], check_dtype=False)

    assert "its q2.5, q95" in command("run", *data, *wanted, "--resume", "shop", "--out", "shop")[1]
    command("run", *data, *wanted, "--out", "long")
    pd.testing.assert_frame_equal(
        *(pd.read_parquet(f"{each}/forecasts.parquet") for each in ("shop", "long"))
    )
    assert command("run", *data, "--resume", "shop", "--out", "shop")[0] == 0
    assert "q95" not in pd.read_parquet("shop/forecasts.parquet")
