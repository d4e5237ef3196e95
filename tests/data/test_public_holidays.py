import pandas as pd
import pytest

from babe_sim.data.public_holidays import add_holidays
from babe_sim.data.read import read_history
from babe_sim.errors import InputError


def holidays_on(day, country, **columns):
    frame = pd.DataFrame({"date": pd.date_range(day, periods=2), "sales": 5} | columns)
    history = add_holidays(read_history(frame), country)
    today = zip(history.drivers[:-3], history.values[0, 0], strict=False)
    return {driver.name: driver.levels[int(value)] for driver, value in today if driver.levels}


def test_a_regional_holiday_counts_in_its_region_only_and_in_english(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "de")
    assert holidays_on("2024-01-06", "de-bw") == {"public_holiday": "epiphany"}
    assert holidays_on("2024-01-06", "DE") == {}


def test_two_holidays_on_one_day_both_count():
    assert set(holidays_on("2008-05-01", "DE").values()) == {"ascension day", "labor day"}


def test_a_column_of_the_same_name_is_kept():
    found = holidays_on("2024-12-25", "DE", public_holiday=["ours", "none"])
    assert found == {"official_public_holiday": "christmas day", "public_holiday": "ours"}


@pytest.mark.parametrize(("code", "offer"), [("Germany", "DE"), ("DE-BX", "DE-B"), ("DEE", "DE")])
def test_an_unknown_code_is_refused_with_near_matches(code, offer):
    with pytest.raises(InputError, match=f"Did you mean .*'{offer}"):
        holidays_on("2024-01-01", code)
