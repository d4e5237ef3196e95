"""The run folder and the report of seeded replications."""

import json
from pathlib import Path

import pandas as pd

from babe_sim.report.columns import Column, amount
from babe_sim.report.figures import theme
from babe_sim.report.figures.theme import Figure, Lines
from babe_sim.report.page import render
from babe_sim.report.pages.ranking import ranking_columns, with_gaps
from babe_sim.report.pages.savings import COST_COLUMNS, with_saved
from babe_sim.storage.folder import Content, scenario_record, write_folder
from babe_sim.studies.ranking import CENSORED
from babe_sim.studies.replications import DAYS, EXCESS, Replications

INTERVAL = "mean (95% interval)"
RECOVERY_COLUMNS = {
    "model": Column("Model"),
    "excess": Column("Excess error", str, INTERVAL),
    "days": Column("Days to recover", str, INTERVAL),
    "count": Column("Recovered", str, "markets"),
    "not_disturbed": Column("Not disturbed", str, "markets"),
    "not_by_the_end": Column("Not by the end", str, "markets"),
    "cannot_tell": Column("Cannot tell", str, "markets"),
}


def write_replications(found: Replications, folder: str | Path) -> None:
    """Write `replications.csv`, `seeds.csv`, `ranking.csv`, any `savings.csv`, the report and its record."""
    files: dict[str, Content] = {
        "replications.csv": found.summary,
        "seeds.csv": found.seeds,
        "ranking.csv": found.ranking,
        "report.html": replications_page(found),
    }
    if found.savings is not None:
        files["savings.csv"] = found.savings
    record = {
        "command": "replicate",
        **scenario_record(found.scenario),
        "seeds": found.seeds.seed.unique().tolist(),
        "verdict": found.verdict,
        "summary": json.loads(found.summary.to_json(orient="records")),
    }
    write_folder(Path(folder), files, record)


def replications_page(found: Replications) -> str:
    settings = found.scenario.settings
    lines = theme.model_lines(found.seeds.model.unique())
    return render(
        "replications.html",
        title=found.scenario.title,
        synthetic=True,
        censored=(found.ranking.verdict == CENSORED).any(),
        settings=settings,
        seeds=found.seeds.seed.unique().tolist(),
        verdict=found.verdict,
        savings=None if found.savings is None else with_saved(found.savings),
        cost_columns=COST_COLUMNS,
        lines=lines,
        ranking=with_gaps(found.ranking),
        ranking_columns=ranking_columns(settings.data.unit),
        accuracy=accuracy_table(found),
        accuracy_columns={
            "model": Column("Model"),
            "mae": Column("MAE", str, f"{settings.data.unit}, {INTERVAL}"),
            "ratio": Column("Ratio to the noise floor", str, INTERVAL),
        },
        ratios=_ratios(found, lines),
        recoveries=recovery_tables(found),
        recovery_columns=RECOVERY_COLUMNS
        | {"excess": Column("Excess error", str, f"{settings.data.unit}, {INTERVAL}")},
    )


def accuracy_table(found: Replications) -> pd.DataFrame:
    """`model, mae, ratio`, as text, for the models in the order of their ranking."""
    mae, ratio = (
        found.summary[found.summary.measure == name].set_index("model").loc[found.ranking.model]
        for name in ("mae", "ratio_to_noise_floor")
    )
    return pd.DataFrame({"model": mae.index, "mae": _written(mae), "ratio": _written(ratio)})


def recovery_tables(found: Replications) -> list[tuple[str, pd.DataFrame]]:
    """Each change's label, and its rows of the summary with `excess` and `days` as text."""
    days, excess = (found.summary[found.summary.measure == name] for name in (DAYS, EXCESS))
    changes = days.assign(days=_written(days), excess=_written(excess)).groupby("change")
    return [(rows.intervention.iloc[0], rows) for _, rows in changes]


def _written(rows: pd.DataFrame) -> list[str]:
    return [
        amount(mean) + ("" if pd.isna(low) else f" ({amount(low)} to {amount(high)})")
        for mean, low, high in zip(rows["mean"], rows.low, rows.high, strict=True)
    ]


def _ratios(found: Replications, lines: Lines) -> Figure:
    ratios = found.seeds[found.seeds.measure == "ratio_to_noise_floor"]
    by_model = [(model, ratios[ratios.model == model]) for model in found.ranking.model]
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "x": theme.numbers(rows.value),
            "y": [theme.literal(model)] * len(rows),
            "customdata": rows.seed.tolist(),
            "marker": {"color": lines[str(model)]["color"], "size": 10, "opacity": 0.6},
            "hovertemplate": "seed %{customdata}: %{x:.2f}<extra></extra>",
        }
        for model, rows in by_model
    ]
    x, y = {"title": {"text": "MAE ÷ noise floor"}}, theme.name_axis([str(name) for name, _ in by_model])
    floor = theme.upright(1, dash="dash")
    return theme.figure(traces, x, y, 70 + 34 * len(traces), showlegend=False, shapes=[floor])
