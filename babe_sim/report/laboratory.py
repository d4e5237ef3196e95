"""What a replay's report says about its interventions and about hindsight."""

from typing import Any

import pandas as pd

from babe_sim.environment.knowledge import Knowledge
from babe_sim.report.columns import Column
from babe_sim.report.verdict import amount
from babe_sim.simulation.results import Results
from babe_sim.studies.hindsight import flattery
from babe_sim.studies.recovery import recovery


def laboratory(results: Results) -> dict[str, Any]:
    """What `laboratory.html` is filled with."""
    settings = results.scenario.settings
    unit = settings.data.unit
    return {
        "recoveries": _recoveries(results) if settings.interventions else None,
        "recovery_columns": {
            "what": Column("Change"),
            "when": Column("From", lambda date: f"{date.day} {date:%b %Y}"),
            "touched": Column("Series", "{:,}".format),
            **{f"of {model}": Column(model, str) for model in results.models},
        },
        "limits": _limits(settings.knowledge),
        "flattery": flattery(results),
        "flattery_columns": {
            "model": Column("Model"),
            "mae": Column("MAE as known", amount, unit),
            "hindsight_mae": Column("MAE with hindsight", amount, unit),
            "flattery": Column("Flattered by", _share, "share of the error"),
        },
    }


def _recoveries(results: Results) -> pd.DataFrame:
    """A row for each change, and a column for each model."""
    rows: dict[int, dict[str, Any]] = {}
    for each in recovery(results).to_dict("records"):
        head = {"what": each["intervention"], "when": each["date"], "touched": each["series"]}
        days = f"{each['days']:.0f} day{'' if each['days'] == 1 else 's'}"
        answer = days if each["outcome"] == "recovered" else each["outcome"]
        rows.setdefault(each["change"], head)[f"of {each['model']}"] = answer
    return pd.DataFrame(rows.values())


def _limits(knowledge: Knowledge) -> str:
    late, sentences = knowledge.late_days, []
    if late:
        sentences.append(f"Sales were reported {late} day{'' if late == 1 else 's'} late.")
    if knowledge.afterwards:
        sentences.append(f"Known only afterwards: {', '.join(knowledge.afterwards)}.")
    sentences += [f"Ahead of time, {by} stood in for {name}." for name, by in knowledge.forecasts.items()]
    return " ".join(sentences)


def _share(value: float) -> str:
    return "–" if pd.isna(value) else f"{value:z.1%}".replace("-", "−")
