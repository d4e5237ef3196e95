import numpy as np
import pandas as pd
import pytest

from babe_sim import InputError
from babe_sim.data.frequency import Frequency
from babe_sim.data.history import Series
from babe_sim.storage.tables import StoredTable


def issued(path, *series):
    return StoredTable(path).issued_before(
        np.datetime64("2024-01-02"), [Series(*each) for each in series], Frequency()
    )


def test_a_pool_reads_only_its_own_rows_though_anothers_have_the_same_names(tmp_path):
    names = {"branch": list("abab"), "product": list("xyyx")}
    table = pd.DataFrame({"date": pd.Timestamp("2024-01-02"), **names, "horizon": [2, 1, 2, 2]})
    table.to_parquet(path := tmp_path / "forecasts.parquet", row_group_size=2)
    assert issued(path, "ax", "by")[list(names)].to_numpy().tolist() == [["a", "x"]]
    assert issued(path, "cz").empty


def test_a_damaged_table_is_named(tmp_path):
    (path := tmp_path / "forecasts.parquet").write_text("cut short")
    with pytest.raises(InputError, match=r"forecasts\.parquet is damaged"):
        issued(path, "ax")
