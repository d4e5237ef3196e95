from dataclasses import replace

import pandas as pd
import pytest

from babe_sim.data.drivers.public_holidays import add_holidays
from babe_sim.data.extension import extend_history
from babe_sim.data.read import read_history
from babe_sim.data.read.coming_drivers import with_holidays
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


def holiday_names(first, last, country):
    frame = pd.DataFrame({"date": pd.date_range(first, last), "sales": 5})
    return [level for driver in read_history(frame, country=country).drivers[:-3] for level in driver.levels]


def test_a_lunar_feast_whose_date_is_still_estimated_is_the_same_event():
    assert [name for name in holiday_names("2023", "2036", "PK") if "fitr" in name] == ["eid al-fitr"]


def test_a_country_has_the_holidays_of_most_of_its_regions():
    assert "easter monday" in holiday_names("2024", "2025", "GB")
    assert "easter monday" not in holiday_names("2024", "2025", "GB-SCT")


def test_a_coming_holiday_keeps_the_name_under_which_it_was_learnt():
    frame = pd.DataFrame({"date": pd.date_range("2023-01-01", "2024-04-29"), "sales": 5})
    history = read_history(frame, country="DE")
    old = replace(history.drivers[0], levels=tuple(f"old {name}" for name in history.drivers[0].levels))
    history = replace(history, drivers=(old, *history.drivers[1:]))
    coming = with_holidays(extend_history(history, len(frame) + 2), len(frame), "DE")
    assert coming.drivers[0].levels[int(coming.values[0, -1, 0])] == "old labor day"
