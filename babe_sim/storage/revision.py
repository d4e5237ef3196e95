"""What an export does to the past of a run: the figures that it changes, and whether that can be meant."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from babe_sim.data.check.finding import counted, some
from babe_sim.data.history import History, Series
from babe_sim.data.records import Window
from babe_sim.storage.differences import AHEAD, CHANGE, changed_cells, days_with_sales, sentences

MOST_LISTED = 5

FREELY_CORRECTED = 7
"""An export may change all the sales of so many days. Beyond that, most of what it repeats has to stand."""


@dataclass(frozen=True, eq=False)
class Revision:
    saved: History
    now: History
    changes: pd.DataFrame
    """The cells of past days that rows now state otherwise."""

    @classmethod
    def of(cls, saved: History, now: History, reread: bool) -> "Revision":
        """A file that is `reread` by other rules may name its series and give its drivers differently."""
        changes = changed_cells(saved, now, days_with_sales(saved))
        told = changes.stated & ~changes.column.str.endswith(AHEAD)
        if reread:
            told &= (changes.column == "sales") & (now.rows_of(changes) >= 0)
        return cls(saved, now, changes[told])

    @property
    def table(self) -> pd.DataFrame:
        return self.changes[CHANGE]

    @property
    def newcomers(self) -> list[Series]:
        return sorted(self.now.row_of.keys() - set(self.saved.series))

    def excess(self) -> str:
        """Why it is too much for a correction, if it is."""
        saved, fewest = self.saved, max(self.saved.frequency.periods(FREELY_CORRECTED), 2)
        for name, changes in self.changes.groupby("column", sort=False):
            if changes.day.nunique() <= fewest:
                continue
            if name == "sales":
                # Slow sellers have their zeros in common with any other business.
                changed = int((changes.was > 0).sum())
                figures = int((saved.sales[self._window] > 0).sum())
            else:
                changed, figures = int(changes.was.notna().sum()), int(saved.has_row[:, : saved.past].sum())
            if 2 * changed > figures:
                what = "the sales that it repeats" if name == "sales" else f"the past values of {name!r}"
                (example,) = sentences(changes[:1])
                return f"it changes or drops {changed / figures:.0%} of {what}. For one, {example}"
        return ""

    def notes(self) -> list[str]:
        notes, changes = [], self.changes
        if len(changes):
            dropped = int(changes.now.isna().sum())
            # A driver that all series share would otherwise fill the list.
            shown = changes.sort_values("column", key=lambda names: names != "sales", kind="stable")
            shown = shown[(shown.column == "sales") | ~shown.duplicated(["column", "day"])][:MOST_LISTED]
            listed = "; ".join(each.removesuffix(".") for each in sentences(shown))
            notes.append(
                f"The data changes {counted(len(changes), 'past figure')}"
                f"{f', and leaves {dropped:,} of them empty' * bool(dropped)}: {listed}"
                f"{'; …' if len(shown) < len(changes) else '.'}"
            )
        if self.newcomers:
            notes.append(f"New since the checkpoint: {some(list(map(str, self.newcomers)))}.")
        if skipped := self._skipped():
            notes.append(f"No export has covered {some(skipped)}. One that does can be given at any time.")
        return notes

    @property
    def _export(self) -> Window | None:
        records = self.now.reading.records
        return records.window if records and records.spliced else None

    @property
    def _window(self) -> Any:
        """The saved cells that the export speaks for."""
        if not (window := self._export):
            return (...,)
        first, last = self.saved.frequency.positions(self.saved.dates[0], [window.first, window.last])
        return [each.branch in window.branches for each in self.saved.series], slice(max(first, 0), last + 1)

    def _skipped(self) -> list[str]:
        """The days between the saved sales and the export, but for weekly days off."""
        if not (window := self._export):
            return []
        saved, week = self.saved, self.saved.frequency.week
        start = days_with_sales(saved)
        days = np.arange(start, int(saved.frequency.positions(saved.dates[0], window.first)))
        traded = ~np.isnan(saved.sales[:, (start - week + (days - start) % week).clip(0)]).all(axis=0)
        return saved.frequency.after(saved.dates[0], days[traded]).astype(str).tolist()
