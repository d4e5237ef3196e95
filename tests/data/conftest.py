import numpy as np
import pandas as pd
import pytest

from babe_sim.data.read import read_history


@pytest.fixture
def tables_read_once():
    """Not here, where reading is what is tested."""


@pytest.fixture
def read(tmp_path):
    """Save text as a file, and read it."""

    def read(text, *, name="sales.csv", encoding="utf-8", code_page=None, **options):
        path = tmp_path / name
        path.write_bytes(text.encode(encoding))
        return read_history(path, encoding=code_page, **options)

    return read


@pytest.fixture
def daily():
    """A frame of one series from 1 January 2024, with the given columns."""

    def daily(**columns):
        days = len(next(iter(columns.values())))
        return pd.DataFrame({"date": pd.date_range("2024-01-01", periods=days), "sales": 5} | columns)

    return daily


@pytest.fixture
def assert_same():
    def assert_same(history, expected):
        assert (history.series, history.drivers) == (expected.series, expected.drivers)
        for field in ("dates", "sales", "values", "open", "listed"):
            np.testing.assert_array_equal(getattr(history, field), getattr(expected, field), err_msg=field)

    return assert_same
