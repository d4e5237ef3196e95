"""The folder and the page of a sweep."""

from pathlib import Path

import pandas as pd

from babe_sim.report.columns import Column, worded_units
from babe_sim.report.figures import theme
from babe_sim.report.figures.sweep import by_keys, gaps
from babe_sim.report.page import render
from babe_sim.report.pages.ranking import ranking_columns, with_gaps
from babe_sim.report.pages.savings import COST_COLUMNS, with_saved
from babe_sim.storage.folder import Content, scenario_record, write_folder
from babe_sim.studies.grid import described, written
from babe_sim.studies.sweep_verdict import along
from babe_sim.studies.sweeps import Sweep


def write_sweep(found: Sweep, folder: str | Path) -> None:
    """Write `sweep.csv`, `ranking.csv`, any `savings.csv`, `report.html` and `run.json`."""
    files: dict[str, Content] = {
        "sweep.csv": found.table,
        "ranking.csv": found.ranking,
        "report.html": sweep_page(found),
    }
    if found.savings is not None:
        files["savings.csv"] = found.savings
    record = {
        "command": "sweep",
        **scenario_record(found.scenario),
        "synthetic": found.is_synthetic,
        "vary": found.vary,
        "seeds": found.seeds,
        "verdict": [*found.verdict, *(each.sentence for each in found.cost_tunings + found.tunings)],
    }
    write_folder(Path(folder), files, record)


def sweep_page(found: Sweep) -> str:
    settings, table = found.scenario.settings, found.table
    columns = ranking_columns(settings.data.unit)
    is_contest = not found.censored and any(len(cell.ranking.table) > 1 for cell in found.cells)
    key = found.main_axis if found.axes else ""
    looks_further = (table.mae_all_horizons - table.mae).abs().gt(1e-9 * table.mae).any()
    return render(
        "sweep.html",
        found.frequency,
        title=found.scenario.title,
        synthetic=found.is_synthetic,
        censored=found.censored,
        settings=settings,
        found=found,
        key=key,
        basis=basis(found),
        is_contest=is_contest,
        lines=theme.model_lines(table.model.unique()),
        winners=along(found.cells, key) if key else [],
        error=by_keys(found, "mae"),
        further=by_keys(found, "mae_all_horizons") if looks_further else None,
        gaps=gaps(found) if key and is_contest else None,
        tunings=[
            (each, with_gaps(each.ranking.by_model()), columns | {"model": Column(each.keys)})
            for each in found.tunings
        ],
        rankings=[(cell, with_gaps(cell.ranking.by_model())) for cell in found.cells],
        columns=columns,
        savings=savings_tables(found),
        cost_columns=worded_units(COST_COLUMNS, found.frequency),
        money=[by_keys(found, name) for name in ("cost", "fill_rate", "waste_share") if found.cost_cells],
        described=described,
        written=written,
    )


def savings_tables(found: Sweep) -> list[tuple[str, pd.DataFrame]]:
    """Each combination that orders stock, in words, with its rows of the `savings`."""
    if found.savings is None:
        return []
    rows = with_saved(found.savings)
    headings = [described(cell.at) for cell in found.cost_cells for _ in cell.evidence.losses]
    return [(str(heading), own) for heading, own in rows.groupby(pd.Series(headings), sort=False)]


def basis(found: Sweep) -> str:
    """What the verdicts rest on."""
    if found.censored:
        return found.frequency.worded("Errors are one day ahead, against the sales.")
    seeds, units = len(found.seeds), {cell.ranking.unit for cell in found.cells}
    advice = max(cell.ranking.advice for cell in found.cells)
    if units == {"seed"}:
        over = f"{seeds} synthetic markets."
    elif "seed" in units:
        over = "the seeds, or over the scored days where every seed drew the same sales."
    elif seeds > 1:
        over = f"the scored days. The {seeds} seeds replay the same sales, so they count once."
    elif found.scenario.truth:
        over, advice = "the scored days of one synthetic market.", "To judge over several, raise --count."
    else:
        over = "the scored days."
    if "origin_every" not in found.vary and (every := found.scenario.settings.origin_every) > 1:
        is_one_weekday = found.frequency.is_daily and not every % 7
        over += f" Forecasts were made only every {every} days{', on one weekday' * is_one_weekday}."
    paired = "Errors are one day ahead" + (". They and the costs are" if found.cost_cells else ", and")
    return found.frequency.worded(f"{paired} paired over {over} {advice}").strip()
