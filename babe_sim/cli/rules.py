"""`babe-sim rules`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from babe_sim.cli import options
from babe_sim.cli.output import output_folder, say

PRINTED = 5


def rules(
    file: Annotated[Path, Argument(metavar="FILE", help="One basket a line, or a long table.")],
    out: options.Out = None,
    basket: Annotated[
        str | None, Option(metavar="COLUMN", help="A long table's column of baskets, or several: A,B.")
    ] = None,
    item: Annotated[str | None, Option(metavar="COLUMN", help="A long table's column of items.")] = None,
    min_support: Annotated[
        float, Option(metavar="S", help="The share of baskets that a rule needs, or above 1 their number.")
    ] = 0.03,
    min_probability: Annotated[float, Option(metavar="P", help="How often a rule must come true.")] = 0.4,
    max_items: Annotated[int, Option(metavar="N", help="The most items in a rule, on both sides.")] = 3,
    lines: Annotated[
        bool, Option("--lines", help="Read one basket a line, even if the file looks like a table.")
    ] = False,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
) -> None:
    """Find what is bought together: frequent itemsets and association rules."""
    from babe_sim.data.read.baskets import read_baskets
    from babe_sim.data.tables.sources import file_hash
    from babe_sim.mining.rules import association as mining
    from babe_sim.report.pages.rules import findings, write_rules

    with output_folder(out, f"{file.stem}-rules", ["itemsets.csv", "rules.csv"], file) as folder:
        baskets = read_baskets(file, basket.split(",") if basket else None, item, lines, sheet, encoding)
        say(f"{file.name}: {baskets.holds.shape[0]:,} baskets, {len(baskets.items):,} items.", *baskets.notes)
        found = mining.rules(
            baskets, min_support=min_support, min_probability=min_probability, max_items=max_items
        )

        reading = {
            "file": str(file),
            "sheet": sheet,
            "encoding": encoding,
            "basket": basket,
            "item": item,
            "lines": lines,
        }
        thresholds = {"min_support": min_support, "min_probability": min_probability, "max_items": max_items}
        write_rules(
            found, file.stem, folder, {"settings": reading | thresholds, "input_hash": file_hash(file)}
        )

    say(f"Itemsets: {len(found.itemsets):,}. Rules: {len(found.rules):,}.", "")
    for left, right, support, probability, _, lift in found.rules.head(PRINTED).to_numpy():
        say(f"{left} → {right} ({probability:.0%}, lift {lift:.2f}, support {support:,})")
    say("", *findings(found), "", f"Report: {folder / 'report.html'}")
