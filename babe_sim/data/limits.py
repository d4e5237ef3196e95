"""Limits on the size of the data. Each is far above real use, and turns a hang into a refusal."""

from dataclasses import dataclass

from babe_sim.errors import InputError


@dataclass(frozen=True)
class Limit:
    """The most there may be of something, and what to do about having more."""

    most: int
    what: str
    remedy: str

    def check(self, count: int, place: str) -> None:
        if count > self.most:
            raise InputError(f"{place}: over the limit of {self.most:,} {self.what}. {self.remedy}")


_SPLIT = "Split the data by branch, or keep fewer days."

TEXT_BYTES = Limit(2_000_000_000, "bytes of text", "Save the table as Parquet, or split it by branch.")
ROWS = Limit(20_000_000, "rows", _SPLIT)
SERIES = Limit(100_000, "series", "Check the 'branch' and 'product' columns, or split the data by branch.")
DRIVERS = Limit(200, "driver columns", "Choose some with --drivers (drivers under [data] in a scenario).")
LEVELS = Limit(
    1_000,
    "levels in one driver",
    "Group its values, or choose other drivers with --drivers (drivers under [data] in a scenario).",
)
DAYS = Limit(20_000, "days from the first date to the last", "Keep the recent years only.")
GRID_CELLS = Limit(250_000_000, "cells (series × days × drivers)", _SPLIT)
