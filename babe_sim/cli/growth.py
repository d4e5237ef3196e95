"""`babe-sim growth`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from babe_sim.cli import options
from babe_sim.cli.output import output_folder, print_table, say


def growth(
    file: Annotated[Path, Argument(metavar="FILE", help="A CSV, Excel or Parquet table of dated sales.")],
    before: Annotated[str, Option(metavar="PERIOD", help="Such as 2023, 2023-Q2, 2023-03 or FROM..TO.")],
    after: Annotated[str, Option(metavar="PERIOD", help="The later period.")],
    attributes: Annotated[str, Option(metavar="A,B", help="The columns that might explain the growth.")],
    product: Annotated[str | None, Option(metavar="NAME", help="Just this product. By default, all.")] = None,
    category: Annotated[str | None, Option(metavar="NAME", help="Just this category.")] = None,
    unit: Annotated[
        str | None, Option(metavar="A,B", help="What grows. By default, the most detailed attribute.")
    ] = None,
    out: options.Out = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="Seeds the shuffles.")] = 0,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    date: options.Date = None,
    quantity: Annotated[str | None, options.reading(metavar="COLUMN", help="The quantities.")] = None,
    date_order: options.DateOrder = None,
    decimal: options.Decimal = None,
) -> None:
    """Compare two periods, and find the attribute that best explains where sales grew."""
    from babe_sim.mining.growth import analysis
    from babe_sim.report.pages.growth import RANKING, growth_page, growth_summary, ranking_findings
    from babe_sim.storage.folder import write_folder

    asked: dict[str, Any] = {
        "product": product,
        "category": category,
        "before": before,
        "after": after,
        "attributes": attributes,
        "unit": unit,
        "sheet": sheet,
        "encoding": encoding,
        "date": date,
        "quantity": quantity,
        "date_order": date_order,
        "decimal": decimal,
    }
    with output_folder(out, f"{file.stem}-growth", ["ranking.csv", "growth.csv"], file) as folder:
        found = analysis.growth(file, seed=seed, **asked)
        record = {
            "command": "growth",
            "settings": {"file": str(file), **asked, "unit": ",".join(found.unit)},
            "seed": seed,
            "input_hash": found.input_hash,
            "advice": found.advice,
            "scrubbed": found.scrubbed,
            "notes": found.notes,
        }
        page = growth_page(found)
        write_folder(
            folder, {"ranking.csv": found.ranking, "growth.csv": found.grid, "report.html": page}, record
        )

    say(f"{found.subject}: {growth_summary(found)}")
    shown = ranking_findings(found.ranking).drop(columns="gain")
    columns = {name: column for name, column in RANKING.items() if name in shown}
    print_table({column.heading: shown[name].map(column.write or str) for name, column in columns.items()})
    left_out = [f"Left out {reason}: {count:,}." for reason, count in found.scrubbed.items() if count]
    say(found.advice, *found.notes, *left_out, "", f"Report: {folder / 'report.html'}")
