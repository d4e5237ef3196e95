"""`issued.parquet`: every forecast that a folder has held, as it was issued.

It cannot be made again, so rows are only ever added. It may outgrow memory, so it is read a batch at a time.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from shutil import copyfile
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from babe_sim.data.frequency import Frequency
from babe_sim.data.history import History, Series
from babe_sim.errors import InputError
from babe_sim.forecasting.forecast import ForecastResult
from babe_sim.forecasting.totals import DECIMALS
from babe_sim.scoring.losses import QUANTILES, origins
from babe_sim.storage.folder import Claim
from babe_sim.storage.record import BATCH_ROWS, recorded_frequency, recorded_outputs
from babe_sim.storage.spreadsheet import typed_text
from babe_sim.storage.swap import RECORD, spare_path

ISSUED = "issued.parquet"

COLUMNS = pa.schema(
    {
        "business": pa.int64(),
        "cutoff": pa.timestamp("ns"),
        "revision": pa.int64(),
        "model": pa.string(),
        "date": pa.timestamp("ns"),
        "branch": pa.string(),
        "product": pa.string(),
        "horizon": pa.int64(),
        **dict.fromkeys(["forecast", "mean", *QUANTILES], pa.float64()),
        "open": pa.bool_(),
        "fallback": pa.bool_(),
        "inferred": pa.string(),
        "on_sale": pa.float64(),
    }
)
"""Those that it always has. Further quantiles and `order` follow, and are empty where they were not asked."""

ISSUE = ["business", "cutoff", "revision"]
"""The columns that tell one issue, which is all that one command forecast, from another."""

SAMPLED_DAYS = 50
"""A business is known by a sale on each of its so many last days, and on as many through its history."""

_BUSINESSES = b"babe_sim.businesses"


class Business(NamedTuple):
    """Enough of a history to know it again after corrections. Names would not do, as many files have none."""

    frequency: dict[str, str]
    sample: list[tuple[Any, ...]]
    """Some of its sales, each with its branch, product and date."""

    @classmethod
    def of(cls, history: History) -> Self:
        sold = history.sales > 0
        sold = sold if sold.any() else ~np.isnan(history.sales)
        days, rng = np.flatnonzero(sold.any(axis=0)), np.random.default_rng(0)
        days = np.union1d(days[-SAMPLED_DAYS:], days[np.linspace(0, len(days) - 1, SAMPLED_DAYS, dtype=int)])
        rows = [rng.choice(np.flatnonzero(sold[:, day])) for day in days]
        sample = [
            (*history.series[row], str(history.dates[day]), float(history.sales[row, day]))
            for row, day in zip(rows, days, strict=True)
        ]
        return cls(asdict(history.frequency), sample)

    def likeness(self, history: History) -> int:
        """How many more of the sampled sales a history confirms than contradicts."""
        if self.frequency["unit"] != history.frequency.unit:
            return 0
        sample = pd.DataFrame(self.sample, columns=[*Series._fields, "date", "sales"])
        rows, days = history.rows_of(sample), pd.Index(history.dates.astype(str)).get_indexer(sample.date)
        sales = np.where((rows >= 0) & (days >= 0), history.sales[rows, days], np.nan)
        return int(2 * np.isclose(sales, sample.sales.astype(float)).sum() - np.isfinite(sales).sum())


class IssuedFile(NamedTuple):
    """The file, once it has been found whole."""

    path: Path
    columns: pa.Schema
    businesses: list[Business]
    """The column `business` counts them from 1."""
    issues: pd.DataFrame

    @classmethod
    def empty(cls, path: Path) -> Self:
        return cls(path, COLUMNS, [], COLUMNS.empty_table().select(ISSUE).to_pandas())

    @classmethod
    def open(cls, path: Path) -> Self:
        try:
            with pq.ParquetFile(path, page_checksum_verification=True) as file:
                columns = pa.unify_schemas([COLUMNS, file.schema_arrow])
                businesses = [Business(*each) for each in json.loads(file.schema_arrow.metadata[_BUSINESSES])]
                batches = file.iter_batches(BATCH_ROWS, use_threads=False)
                issues = pd.concat(batch.select(ISSUE).to_pandas().drop_duplicates() for batch in batches)
        except PermissionError:
            raise InputError(f"{path} cannot be read. If another program has it open, close it.") from None
        except (OSError, KeyError, TypeError, ValueError, pa.ArrowException):
            raise Damaged(f"{path} is damaged, or another program's") from None
        return cls(path, columns, businesses, issues)

    def business_of(self, history: History) -> int:
        """Its number here, or the next one if it is new."""
        return int(np.argmax([0, *(each.likeness(history) for each in self.businesses)])) or (
            len(self.businesses) + 1
        )

    def revisions(self, business: int) -> pd.Series:
        """The last one from each cutoff."""
        return self.issues[self.issues.business == business].groupby("cutoff").revision.max()

    def batches(self, columns: list[str] | None = None, categories: Iterable[str] = ()) -> Iterator[pa.Table]:
        if len(self.issues):
            with pq.ParquetFile(self.path, read_dictionary=list(categories), pre_buffer=False) as file:
                for batch in file.iter_batches(BATCH_ROWS, columns=columns):
                    yield pa.Table.from_batches([batch])

    def standing(self, history: History, columns: list[str]) -> Iterator[pd.DataFrame]:
        """The forecasts that count for a history: its business's, in their last revisions."""
        last = self.revisions(business := self.business_of(history))
        for batch in self.batches([*ISSUE, *columns], Series._fields):
            rows = batch.to_pandas()
            yield rows[(rows.business == business) & (rows.revision == last.reindex(rows.cutoff).to_numpy())]


class Damaged(InputError):
    """A file of issued forecasts cannot be read as one."""


def stage_issued(result: ForecastResult, claim: Claim) -> tuple[Path, list[str]]:
    """The folder's file with this forecast added, ready for the swap, and what the user should know."""
    path, staged, history = claim.folder / ISSUED, claim.stage / ISSUED, result.scenario.history
    kept, notes = IssuedFile.empty(path), []
    if os.path.lexists(path):
        try:
            kept = IssuedFile.open(path)
        except Damaged as error:
            # The swap would discard it if its hash were as recorded.
            aside = path.replace(spare_path(path))
            notes.append(f"{error}, so it is kept as {aside.name}, and its forecasts are not scored.")

    business, businesses = kept.business_of(history), list(kept.businesses)
    businesses[business - 1 : business] = [Business.of(history)]
    if business > len(kept.businesses) > 0:
        notes.append(
            f"The earlier forecasts in {path} are of other sales, or of periods of another length. "
            "They stay there, and are not scored against these."
        )
    late_days = result.scenario.settings.knowledge.late_days
    new, added = _issue(result.table, result.model, history.frequency, late_days), []
    cutoff = new.cutoff.iloc[0]
    if revision := kept.revisions(business).get(cutoff, 0):
        wanted = [
            (name, "==", value) for name, value in zip(ISSUE, (business, cutoff, revision), strict=True)
        ]
        if _same(new, pq.read_table(path, filters=wanted).to_pandas()):
            return copyfile(path, staged), notes
    elif not kept.businesses and (former := _former(claim.folder)):
        rows, frequency = former
        is_ours = frequency == history.frequency and (history.rows_of(rows) >= 0).mean() > 0.5
        businesses += [] if is_ours else [Business(asdict(frequency), [])]
        if not _same(new, rows):
            added.append(rows.assign(business=len(businesses), revision=1))
            revision = int(is_ours and rows.cutoff.iloc[0] == cutoff)
    _write(staged, kept, [*added, new.assign(business=business, revision=revision + 1)], businesses)
    return staged, notes


def _issue(table: pd.DataFrame, model: str, frequency: Frequency, late_days: int) -> pd.DataFrame:
    cutoff = origins(table.head(1), frequency, earlier=1 + late_days).iloc[0]
    return table.assign(cutoff=cutoff, model=model)


def _same(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    tables = [
        _arrow(rows.drop(columns=["business", "revision"], errors="ignore")) for rows in (first, second)
    ]
    both = pa.concat_tables(tables, promote_options="default")
    return bool(both.slice(0, len(first)).equals(both.slice(len(first))))


def _arrow(rows: pd.DataFrame) -> pa.Table:
    table = pa.Table.from_pandas(rows, preserve_index=False)
    types = {name: pa.float64() for name in table.column_names} | {each.name: each.type for each in COLUMNS}
    return table.cast(pa.schema({name: types[name] for name in table.column_names}))


def _write(path: Path, kept: IssuedFile, added: list[pd.DataFrame], businesses: list[Business]) -> None:
    tables = list(map(_arrow, added))
    schema = pa.unify_schemas([kept.columns, *(table.schema for table in tables)])
    schema = schema.with_metadata({_BUSINESSES: json.dumps(businesses)})
    with path.open("wb") as file:
        with pq.ParquetWriter(file, schema, write_page_checksum=True) as writer:
            for table in chain(kept.batches(), tables):
                writer.write_table(pa.concat_tables([schema.empty_table(), table], promote_options="default"))
        # The old file is about to go, so this one has to outlast a power cut.
        file.flush()
        os.fsync(file.fileno())


def _former(folder: Path) -> tuple[pd.DataFrame, Frequency] | None:
    """The forecast in a folder that has no issued ones, unless it has been edited."""
    outputs, labels = recorded_outputs(folder), ["branch", "product", "inferred"]
    for path in (folder / "forecast.csv", folder / "forecast.xlsx"):
        if path.name not in outputs or not outputs[path.name].is_intact(path):
            continue
        with suppress(KeyError, TypeError, ValueError, CalamineError):
            record = json.loads((folder / RECORD).read_bytes())
            if path.suffix == ".csv":
                table = pd.read_csv(path, dtype=dict.fromkeys(labels, str), keep_default_na=False)
                table[labels] = table[labels].map(typed_text)
            else:
                with CalamineWorkbook.from_path(path) as book:
                    names, *cells = book.get_sheet_by_name("forecast", load_merged_cells=False).to_python()
                table = pd.DataFrame(cells, columns=names)
            numbers = table.drop(columns=[*labels, "date"]).apply(pd.to_numeric).round(DECIMALS)
            table = table.assign(**numbers, date=table.date.astype("datetime64[ns]"))
            frequency, late_days = recorded_frequency(record), record["scenario"]["knowledge"]["late_days"]
            return _issue(table, record["model"], frequency, late_days), frequency
    return None
