"""The arguments and options that commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

READING = "Reading the data"

Source = Annotated[
    str,
    Argument(
        metavar="SOURCE",
        help="A built-in scenario (yaz, yaz-morning, meatpackers, competitor, tired-promotion), "
        "a scenario file or a data file.",
    ),
]
Out = Annotated[
    Path | None,
    Option(metavar="DIR", file_okay=False, help="Where to write. By default, a new folder in results/."),
]
TestDays = Annotated[
    int | None, Option(metavar="N", help="Score the last N days. By default, the last third.")
]
Horizon = Annotated[int | None, Option(metavar="H", help="Forecast 1 to H days ahead. By default, 1.")]
Models = Annotated[
    str | None,
    Option(
        metavar="A,B", help="Any of dynamic, classic, regression, seasonal-naive and naive. By default, all."
    ),
]
Seed = Annotated[int | None, Option(metavar="N", help="Seeds a synthetic market and the analyst's shuffles.")]
Workers = Annotated[
    int, Option(min=1, metavar="N", help="Processes to use. Results are the same for any number.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Use this Dask cluster's workers, as in tcp://HOST:8786.")
]
Resume = Annotated[
    Path | None, Option(metavar="DIR", help="Carry on from the checkpoint in this run folder.")
]
Series = Annotated[str | None, Option(metavar="NAME", help='A product, a branch, or "product at branch".')]
Coming = Annotated[
    Path | None, Option(metavar="FILE", help="The coming days' drivers and `open`, joined by date.")
]
Csv = Annotated[bool, Option("--csv", help="Also write the ledger as forecasts.csv.")]
Drivers = Annotated[
    str | None, Option(metavar="A,B", help="Use just these columns as drivers.", rich_help_panel=READING)
]
SumLines = Annotated[
    bool | None, Option("--sum-lines", help="Add up till lines into daily sales.", rich_help_panel=READING)
]
Absent = Annotated[
    str | None,
    Option(
        metavar="MEANING",
        help="What a day without a row is: zero or unknown. By default, each is judged.",
        rich_help_panel=READING,
    ),
]
Encoding = Annotated[
    str | None,
    Option(metavar="NAME", help="The code page of text that is not Unicode.", rich_help_panel=READING),
]
DateOrder = Annotated[
    str | None, Option(metavar="ORDER", help="day-first or month-first.", rich_help_panel=READING)
]
Decimal = Annotated[
    str | None, Option(metavar="MARK", help="The decimal mark: '.' or ','.", rich_help_panel=READING)
]
Sheet = Annotated[
    str | None, Option(metavar="NAME", help="The sheet of a workbook.", rich_help_panel=READING)
]
Date = Annotated[str | None, Option(metavar="COLUMN", help="The dates.", rich_help_panel=READING)]
Branch = Annotated[str | None, Option(metavar="COLUMN", help="The branches.", rich_help_panel=READING)]
Product = Annotated[str | None, Option(metavar="COLUMN", help="The products.", rich_help_panel=READING)]
Sales = Annotated[
    str | None,
    Option(metavar="A,B", help="The column of sales, or one for each product.", rich_help_panel=READING),
]
Open = Annotated[
    str | None, Option(metavar="COLUMN", help="The flag that is 0 on closed days.", rich_help_panel=READING)
]
Categories = Annotated[
    str | None, Option(metavar="A,B", help="Drivers whose numbers are codes.", rich_help_panel=READING)
]
KnownAhead = Annotated[
    str | None,
    Option(metavar="A,B", help="Keep these drivers, which would be left out.", rich_help_panel=READING),
]
DriverFiles = Annotated[
    list[Path] | None,
    Option(
        "--driver-file",
        metavar="FILE",
        help="More drivers, joined by date. Repeatable.",
        rich_help_panel=READING,
    ),
]
Country = Annotated[
    str | None, Option(metavar="CODE", help="Add public holidays, such as DE's.", rich_help_panel=READING)
]
