"""A run's forecasts or receipts, read back a pool at a time."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from babe_sim.data.frequency import Frequency
from babe_sim.data.history import Series
from babe_sim.errors import InputError
from babe_sim.scoring.losses import origins


class StoredTable:
    """A Parquet file in which each pool has row groups of its own.

    Parquet's filters go by ranges of names. Where series have begun at different times, every pool has names
    from all over, and they would read the whole file for each.
    """

    def __init__(self, path: Path) -> None:
        self._path = path

    def issued_before(
        self, morning: np.datetime64, series: Iterable[Series], frequency: Frequency
    ) -> pd.DataFrame:
        """The rows that may be about these series. It is empty if the file has gone."""
        if not self._path.is_file():
            return pd.DataFrame()
        try:
            groups = sorted({group for each in series for group in self._groups[each]})
            with pq.ParquetFile(self._path, metadata=self._metadata) as file:
                table = file.read_row_groups(groups).to_pandas()
        except (OSError, ValueError, KeyError):
            remedy = "Restore it, or remove it to forecast its days again."
            raise InputError(f"{self._path} is damaged. {remedy}") from None
        return table[origins(table, frequency) < morning]

    @cached_property
    def _metadata(self) -> pq.FileMetaData:
        return pq.read_metadata(self._path)

    @cached_property
    def _groups(self) -> defaultdict[Series, list[int]]:
        """The row groups that hold each series."""
        names, groups = list(Series._fields), defaultdict(list)
        with pq.ParquetFile(self._path, metadata=self._metadata, read_dictionary=names) as file:
            for group in range(file.num_row_groups):
                pairs = file.read_row_group(group, names).to_pandas()[names].drop_duplicates()
                for pair in pairs.to_numpy():
                    groups[Series(*pair)].append(group)
        return groups
