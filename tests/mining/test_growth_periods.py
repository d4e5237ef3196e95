import pandas as pd
import pytest

from babe_sim import growth


def grown(dates, before, after):
    frame = pd.DataFrame({"date": dates, "branch": "Harbour", "sales": 10})
    return growth(frame, before=before, after=after, attributes="branch")


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%Y-%m", "%b %Y", "%m/%Y"])
def test_two_years_of_monthly_rows_are_equally_long(form):
    found = grown(pd.date_range("2023-01-01", periods=24, freq="MS").strftime(form), 2023, 2024)
    assert (found.grid.recent.item(), found.notes) == (120, ())


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%G-W%V"])
def test_months_with_unequal_numbers_of_weekly_rows_get_a_note(form):
    found = grown(pd.date_range("2024-01-01", periods=9, freq="7D").strftime(form), "2024-01", "2024-02")
    assert "5 weeks of 2024-01 and 4 of 2024-02" in found.notes[0]
